//! A schedule says which loop supplies lanes and which is copied, and this module whether it may.

use std::collections::BTreeMap;

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::dependence::{Limit, Together};
use super::scratch::{self, Scratch};
use super::tree::{Counted, Facts, Step};
use crate::ir::form::{Form, JamHint, Origin};
use crate::ir::graph::Value;
use crate::lower::transpose::block_columns;
use crate::refusal::Refusal;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Mode {
    /// Unroll-and-jam: this many iterations share each inner loop. Only for the root.
    Copies(u32),
    /// This many iterations run in lanes, in one or more vectors.
    Lanes(u32),
    /// The root's copies run this loop as lanes.
    Across,
    /// For pricing the original only: LLVM will vectorize the loop by this factor.
    Stock(u32),
}

/// A mode for some counters. Their loops are otherwise serial.
pub type Schedule = BTreeMap<Value, Mode>;

/// One arrangement of the nest's loops.
pub struct Shape {
    /// Loads of what is the same throughout.
    pub before: Vec<Step>,
    pub root: Counted,
    pub scratch: Option<Scratch>,
    /// The original loop runs the last outer iteration.
    pub holds_back: bool,
    /// For each loop tried in lanes, whether running its latest iterations again changes nothing.
    pub repeatable: FxHashMap<Value, bool>,
    /// For a lane counter and a store, whether the store can wait for the end of a block.
    pub may_wait: FxHashMap<(Value, Origin), bool>,
    pub(super) limits: FxHashMap<(Value, Together), Option<Limit>>,
}

impl Shape {
    pub fn new(facts: &mut Facts, form: &Form, mut root: Counted, scratch: Option<Scratch>) -> Self {
        let (before, _) = facts.promote(form, &mut root, &[]);
        Self {
            before,
            root,
            holds_back: !form.can_finish || scratch.is_some(),
            scratch,
            repeatable: FxHashMap::default(),
            may_wait: FxHashMap::default(),
            limits: FxHashMap::default(),
        }
    }

    fn allows(
        &mut self,
        facts: &mut Facts,
        form: &Form,
        counter: Value,
        together: Together,
        factor: u32,
    ) -> Result<(), Refusal> {
        if self.scratch.is_some() && counter == self.root.counter && i128::from(factor) > scratch::COPIES {
            return Err(Refusal::TooLarge { what: "copies of a scratch row", limit: scratch::COPIES as usize });
        }
        match *self
            .limits
            .entry((counter, together))
            .or_insert_with(|| facts.limit(form, &self.root, counter, together))
        {
            Some(Limit { most, culprit }) if most < factor => {
                Err(Refusal::ReversedDependence { at: culprit, factor, limit: most })
            }
            _ => Ok(()),
        }
    }

    pub fn check_copies(&mut self, facts: &mut Facts, form: &Form, factor: u32) -> Result<(), Refusal> {
        let root = &self.root;
        if root.trips.as_constant().is_some_and(|trips| trips < i128::from(factor) + i128::from(self.holds_back)) {
            return Err(Refusal::TooShort);
        }
        if root.loops()[1..].iter().any(|inner| !inner.bulk && facts.changes_in(root, [inner.guard])) {
            return Err(Refusal::DivergentLoop);
        }
        // Below the last inner loop the copies run one after another, so values can pass between them there.
        let above =
            &root.body[..=root.body.iter().rposition(|step| step.as_loop().is_some()).ok_or(Refusal::NotCandidate)?];
        let early = facts.graph.leaves(above.iter().flat_map(Step::uses));
        if let Some(carried) = root.carried.iter().find(|carried| early.contains(&carried.phi)) {
            return Err(Refusal::CarriedThroughNest(carried.origin));
        }
        // Which call sets `errno` last must not change.
        let setters = root.steps().filter_map(|step| {
            if let Step::Call(call) = step { Some(call).filter(|call| call.sets_errno) } else { None }
        });
        let in_order = |step: &Step| matches!(step, Step::Call(call) if call.sets_errno);
        let ordered = root
            .body
            .split(|step| step.as_loop().is_some())
            .map(|run| run.iter().filter(|step| in_order(step)).count())
            .max();
        let setters = setters.collect_vec();
        if let Some(call) = setters.iter().find(|call| call.result.is_some() && Some(setters.len()) != ordered) {
            return Err(Refusal::ScalarCall(call.origin));
        }
        self.allows(facts, form, self.root.counter, Together::Copies, factor)
    }

    /// Whether the body of `lp` can run in lanes that come from the iterations of `source`.
    fn check_widening(facts: &Facts, lp: &Counted, source: &Counted) -> Result<(), Refusal> {
        if let Some(Step::Call(call)) =
            lp.steps().find(|step| matches!(step, Step::Call(call) if call.result.is_some()))
        {
            return Err(Refusal::ScalarCall(call.origin));
        }
        let is_forbidden = |each: &Counted| each.hints.no_vectors || each.bulk;
        if lp.loops().into_iter().any(is_forbidden) || !source.is_innermost() && source.hints.jam == JamHint::Forbidden
        {
            return Err(Refusal::Disabled("a pragma forbids vectors"));
        }
        let diverges = |inner: &&Counted| {
            inner.trips.has(source.counter) || !inner.is_masked && facts.changes_in(source, [inner.guard])
        };
        if lp.loops()[1..].iter().any(diverges) { Err(Refusal::DivergentLoop) } else { Ok(()) }
    }

    /// `copies` is the root's factor.
    pub fn check(
        &mut self,
        facts: &mut Facts,
        form: &Form,
        counter: Value,
        mode: Mode,
        copies: u32,
    ) -> Result<(), Refusal> {
        let (root, loops) = (self.root.counter, self.root.loops());
        let lp = *loops.iter().find(|lp| lp.counter == counter).expect("the loop is in the nest");
        let Mode::Lanes(width) = mode else {
            Self::check_widening(facts, lp, &self.root)?;
            self.allows(facts, form, root, Together::Lanes(counter), copies)?;
            self.check_blocks(facts, root);
            return Ok(());
        };
        if let Some(carried) = lp.carried.first() {
            return Err(Refusal::CarriedThroughNest(carried.origin));
        }
        let held_back = i128::from(counter == root && self.holds_back);
        if !lp.results.is_empty() || lp.trips.as_constant().is_some_and(|trips| trips < i128::from(width) + held_back) {
            return Err(Refusal::TooShort);
        }
        Self::check_widening(facts, lp, lp)?;
        self.repeatable.entry(counter).or_insert_with(|| facts.is_repeatable(form, &self.root, counter));
        if copies > 1 && !lp.is_innermost() {
            self.allows(facts, form, root, Together::AroundLanes(counter), copies)?;
        }
        self.allows(facts, form, counter, Together::Lanes(counter), width)?;
        self.check_blocks(facts, counter);
        Ok(())
    }

    fn check_blocks(&mut self, facts: &mut Facts, across: Value) {
        for store in self.root.located().iter().filter(|located| located.touch.is_store) {
            let site = &store.touch.site;
            if store.path.iter().rev().skip(1).any(|(lp, _)| lp.counter == across) {
                let reach = block_columns(site.scalar) - 1;
                self.may_wait
                    .entry((across, site.origin))
                    .or_insert_with(|| !facts.lanes_meet_within(store, across, reach));
            }
        }
    }
}
