//! Finds the cheapest legal schedule, by emitting the main loops of each and pricing them.
//!
//! For each tree and each number of copies of the root, the inner loops are settled one at a time from the innermost
//! outwards. Lanes on a loop replace all that was chosen inside it.
//!
//! Schedules are compared by a score that counts their code as well as their cycles. Copies and widths are tried in
//! rising order, until a doubling no longer improves the score.

use std::fmt;

use itertools::Itertools;
use lanejam_formats::Options;
use rustc_hash::FxHashMap;

use super::context::Nest;
use super::emit;
use super::legal::{Checker, Legal, skew};
use super::loops::Loop;
use super::schedule::{Mode, Schedule, vector_lanes};
use super::tree::Tree;
use crate::cost::code;
use crate::cost::nest as cost;
use crate::cost::price::price;
use crate::ir::form::JamHint;
use crate::ir::graph::Value;
use crate::refusal::Refusal;
use crate::target::Target;

/// A mask has to fit an integer.
const MOST_LANES: u32 = 64;

pub struct Candidate<'t> {
    pub legal: Legal<'t>,
    pub cycles: f64,
    /// The cycles with a surcharge for the code. The lowest wins.
    score: f64,
}

pub struct Search<'a> {
    target: Target,
    options: &'a Options,
    /// Every schedule so far, with its cycles and the size of its code.
    priced: Vec<(Schedule, f64, f64)>,
    /// What the nest costs without any vectors, once [`Self::price_stock`] has run.
    pub scalar_cycles: f64,
    /// For each innermost loop of the tree, the widest lanes that fewer copies of the root have gained from.
    widest: FxHashMap<Value, u32>,
}

impl fmt::Display for Search<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let lines = self.priced.iter().format_with("\n", |(schedule, cycles, size), write| {
            write(&format_args!("{schedule:?}: size {size:.0}, {cycles:.0} cycles"))
        });
        write!(f, "{lines}")
    }
}

impl<'a> Search<'a> {
    pub fn new(target: Target, options: &'a Options) -> Self {
        Self { target, options, priced: Vec::new(), scalar_cycles: f64::INFINITY, widest: FxHashMap::default() }
    }

    /// What the nest costs once LLVM's own vectorizer has had its innermost loops.
    pub fn price_stock(&mut self, nest: &mut Nest, tree: &Tree) -> Result<f64, Refusal> {
        let mut checker = Checker::new(tree);
        let mut vectorized = Legal::serial(tree);
        for lp in tree.root.loops().into_iter().filter(|lp| lp.is_innermost() && !lp.bulk) {
            if cost::fails_llvms_overlap_check(nest, tree, lp) {
                continue;
            }
            let lanes = vector_lanes(nest, lp, self.target);
            let modes = if cost::llvm_vectorizes_carried_values(nest, lp) {
                vec![Mode::Stock(lanes)]
            } else {
                vec![Mode::Lanes((cost::STOCK_VECTORS * lanes).min(MOST_LANES)), Mode::Lanes(lanes)]
            };
            let schedules = modes.into_iter().map(|mode| with_mode(vectorized.schedule(), lp, mode));
            if let Some(legal) = schedules.filter_map(|schedule| checker.check(nest, schedule).ok()).next() {
                vectorized = legal;
            }
        }
        let vectorized = self.price(nest, vectorized)?;
        let scalar = self.price(nest, Legal::serial(tree))?;
        self.scalar_cycles = scalar.cycles;
        Ok(vectorized.cycles.min(scalar.cycles))
    }

    pub fn best<'t>(&mut self, nest: &mut Nest, trees: &'t [Tree]) -> Result<Candidate<'t>, Refusal> {
        if !nest.form.is_run {
            return self.best_for_root(nest, trees);
        }
        let fused = trees.first().ok_or(Refusal::NotCandidate)?;
        let best = self.settle_inner_loops(nest, &mut Checker::new(fused), Legal::serial(fused), 1)?;
        if best.legal.schedule().is_empty() { Err(Refusal::NotCandidate) } else { Ok(best) }
    }

    /// The best schedule that involves the root. If one that does not is as good, this refuses, and the inner loops are
    /// then planned by themselves.
    fn best_for_root<'t>(&mut self, nest: &mut Nest, trees: &'t [Tree]) -> Result<Candidate<'t>, Refusal> {
        let source_root = &trees[0].root;
        let must_jam =
            self.asked_copies(source_root).is_some_and(|copies| copies > 1) || source_root.hints.jam == JamHint::Wanted;
        let mut best = None;
        let mut cycles_without_root = f64::INFINITY;
        let mut obstacle = None;
        for tree in trees.iter().filter(|tree| !must_jam || tree.is_root(source_root)) {
            let mut checker = Checker::new(tree);
            if !tree.edges.is_empty() {
                // Splitting is a gain by itself, and has multiplied the code already.
                let split = self.settle_inner_loops(nest, &mut checker, Legal::serial(tree), 1)?;
                let has_lanes = !split.legal.schedule().is_empty();
                best = cheaper(best, Some(split).filter(|_| has_lanes && !must_jam), cost::SPLIT_MUST_GAIN);
                continue;
            }
            if !must_jam {
                let without_root = self.settle_inner_loops(nest, &mut checker, Legal::serial(tree), 1)?;
                cycles_without_root = cycles_without_root.min(without_root.cycles);
                let in_lanes = self.settle_loop(nest, &mut checker, None, &tree.root, 1)?;
                best = cheaper(best, in_lanes, cost::MORE_MUST_GAIN);
            }
            let jammed = self.best_jam(nest, &mut checker, source_root, &mut obstacle)?;
            best = cheaper(best, jammed, cost::MORE_MUST_GAIN);
            best = cheaper(best, self.best_diagonal(nest, &mut checker)?, cost::MORE_MUST_GAIN);
        }
        let best = best.ok_or(obstacle.unwrap_or(Refusal::NotCandidate))?;
        let would_stay_scalar = source_root.children().any(|lp| cost::fails_llvms_overlap_check(nest, &trees[0], lp));
        if best.cycles * cost::MORE_MUST_GAIN > cycles_without_root && !would_stay_scalar && !self.options.force {
            return Err(Refusal::NoGain(cycles_without_root / best.cycles));
        }
        Ok(best)
    }

    /// The best number of copies of the root. `obstacle` gets the first refusal, unless it has one.
    fn best_jam<'t>(
        &mut self,
        nest: &mut Nest,
        checker: &mut Checker<'t>,
        source_root: &Loop,
        obstacle: &mut Option<Refusal>,
    ) -> Result<Option<Candidate<'t>>, Refusal> {
        let tree = checker.tree();
        let mut best: Option<Candidate> = None;
        for copies in self.copies_to_try(source_root) {
            let jammed = match checker.check(nest, Schedule::from([(tree.root.counter, Mode::Copies(copies))])) {
                Ok(_) if !cost::may_copy(size(nest, tree), copies) => break,
                Ok(jammed) => self.settle_inner_loops(nest, checker, jammed, copies)?,
                Err(refusal) => {
                    if matches!(refusal, Refusal::ReversedDependence { .. }) {
                        best = cheaper(best, self.best_wavefront(nest, checker)?, cost::MORE_MUST_GAIN);
                    }
                    obstacle.get_or_insert(refusal);
                    break;
                }
            };
            self.note_widths(&jammed.legal);
            best = cheaper(best, Some(jammed), cost::MORE_MUST_GAIN);
            let best_copies = best.as_ref().map_or(copies, |best| best.legal.copies());
            if cost::has_enough_copies(&tree.root, copies, best_copies) {
                break;
            }
        }
        self.widest.clear();
        Ok(best)
    }

    /// More copies have more independent work and fewer registers, so they gain nothing from wider inner loops.
    fn note_widths(&mut self, jammed: &Legal) {
        for lp in jammed.tree().main_loops().into_iter().filter(|lp| lp.is_innermost()) {
            if let Some(Mode::Lanes(width)) = jammed.mode(lp) {
                self.widest.insert(lp.counter, width);
            }
        }
    }

    fn best_wavefront<'t>(
        &mut self,
        nest: &mut Nest,
        checker: &mut Checker<'t>,
    ) -> Result<Option<Candidate<'t>>, Refusal> {
        let tree = checker.tree();
        let Some((inner, lag)) = skew::lagging_loop(nest, tree).zip(checker.least_lag(nest)) else { return Ok(None) };
        // Scalar copies are no match for an inner loop in lanes.
        if checker.check(nest, Schedule::from([(inner.counter, Mode::Lanes(2))])).is_ok() {
            return Ok(None);
        }
        let mut best = None;
        for copies in self.copies_to_try(&tree.root) {
            let schedule = [(tree.root.counter, Mode::Copies(copies)), (inner.counter, Mode::Skewed(lag))];
            if cost::may_skew(size(nest, tree), copies)
                && let Ok(legal) = checker.check(nest, Schedule::from(schedule))
            {
                best = cheaper(best, Some(self.price(nest, legal)?), cost::MORE_SKEWED_MUST_GAIN);
            }
        }
        Ok(best)
    }

    /// A wavefront in lanes, for a nest in which neither loop has lanes otherwise.
    fn best_diagonal<'t>(
        &mut self,
        nest: &mut Nest,
        checker: &mut Checker<'t>,
    ) -> Result<Option<Candidate<'t>>, Refusal> {
        let root = &checker.tree().root;
        let Some(inner) = skew::inner_loop(nest, checker.tree()) else { return Ok(None) };
        let jammed = |copies, mode| Schedule::from([(root.counter, Mode::Copies(copies)), (inner.counter, mode)]);
        let is_dependent =
            matches!(checker.check(nest, jammed(2, Mode::Across)), Err(Refusal::ReversedDependence { .. }));
        if !is_dependent || checker.check(nest, Schedule::from([(inner.counter, Mode::Lanes(2))])).is_ok() {
            return Ok(None);
        }
        let Some(lag) = checker.diagonal(nest).map(|diagonal| diagonal.lag) else { return Ok(None) };
        let mut best = None;
        for copies in self.copies_to_try(root).into_iter().filter(|copies| cost::DIAGONAL_LANES.contains(copies)) {
            if let Ok(legal) = checker.check(nest, jammed(copies, Mode::Diagonal(lag))) {
                best = cheaper(best, Some(self.price(nest, legal)?), cost::MORE_SKEWED_MUST_GAIN);
            }
        }
        Ok(best)
    }

    fn asked_copies(&self, root: &Loop) -> Option<u32> {
        let asked = match root.hints.jam {
            JamHint::Factor(copies) => copies.min(cost::MOST_COPIES),
            _ => self.options.jam?,
        };
        Some(asked)
    }

    /// In rising order.
    fn copies_to_try(&self, root: &Loop) -> Vec<u32> {
        let short_count = cost::short_count(root);
        let mut factors = match self.asked_copies(root) {
            Some(asked) => vec![asked.min(short_count.unwrap_or(asked))],
            None => cost::COPIES.into_iter().chain(short_count).sorted().dedup().collect(),
        };
        factors.retain(|&copies| copies > 1);
        factors
    }

    /// `start` has a mode for the root at most.
    fn settle_inner_loops<'t>(
        &mut self,
        nest: &mut Nest,
        checker: &mut Checker<'t>,
        start: Legal<'t>,
        copies: u32,
    ) -> Result<Candidate<'t>, Refusal> {
        let mut best = Some(self.price(nest, start)?);
        for lp in checker.tree().main_loops()[1..].iter().rev() {
            best = self.settle_loop(nest, checker, best, lp, copies)?;
        }
        Ok(best.expect("a candidate is only ever replaced"))
    }

    /// Tries each mode for one loop, and keeps it if it is better than the best so far.
    fn settle_loop<'t>(
        &mut self,
        nest: &mut Nest,
        checker: &mut Checker<'t>,
        mut best: Option<Candidate<'t>>,
        lp: &Loop,
        copies: u32,
    ) -> Result<Option<Candidate<'t>>, Refusal> {
        if !lp.is_innermost() && self.has_better_lanes_inside(nest, checker, lp, lp) {
            return Ok(best);
        }
        let outside = best.as_ref().map(|best| best.legal.schedule().clone()).unwrap_or_default();
        let mut lowest_score = f64::INFINITY;
        for width in self.widths_to_try(nest, checker.tree(), lp, copies) {
            let Ok(legal) = checker.check(nest, with_mode(&outside, lp, Mode::Lanes(width))) else { continue };
            let in_lanes = self.price(nest, legal)?;
            // Such a loop is a small part of the price, but not of a nest whose search is short.
            if lp.runs_in_turn {
                return Ok(Some(in_lanes));
            }
            let is_too_wide = in_lanes.score >= lowest_score && width.is_power_of_two();
            lowest_score = lowest_score.min(in_lanes.score);
            best = cheaper(best, Some(in_lanes), cost::MORE_MUST_GAIN);
            if is_too_wide {
                break;
            }
        }
        let tree = checker.tree();
        let may_go_across = copies > 1
            && copies.is_power_of_two()
            && !cost::is_cold(tree, lp)
            && !self.has_better_lanes_inside(nest, checker, lp, &tree.root);
        if may_go_across && let Ok(legal) = checker.check(nest, with_mode(&outside, lp, Mode::Across)) {
            best = cheaper(best, Some(self.price(nest, legal)?), cost::ACROSS_MUST_GAIN);
        }
        Ok(best)
    }

    /// Whether every innermost loop of `scope` can have lanes of its own that beat lanes from the iterations of `source`.
    /// Those are the dearest to price, since they gather every element.
    fn has_better_lanes_inside(&self, nest: &mut Nest, checker: &mut Checker, scope: &Loop, source: &Loop) -> bool {
        if self.options.force || self.options.width.or(scope.hints.width).is_some() {
            return false;
        }
        let mut innermost = checker.tree().main_loops();
        innermost.retain(|lp| lp.is_innermost() && scope.counters_inside_out().contains(&lp.counter));
        !innermost.is_empty()
            && innermost.into_iter().all(|lp| {
                let lanes = vector_lanes(nest, lp, self.target);
                cost::prefers_own_lanes(lp, source, lanes)
                    && checker.check(nest, Schedule::from([(lp.counter, Mode::Lanes(lanes))])).is_ok()
            })
    }

    /// In rising order.
    fn widths_to_try(&self, nest: &Nest, tree: &Tree, lp: &Loop, copies: u32) -> Vec<u32> {
        if let Some(asked) = self.options.width.or(lp.hints.width) {
            return vec![asked];
        }
        let lanes = vector_lanes(nest, lp, self.target);
        let is_tile = copies > 1 && !lp.is_innermost();
        let size = size(nest, tree);
        let mut widths = Vec::new();
        if lp.trips.as_constant().is_some_and(|trips| trips < lanes.into()) {
            widths.push(lanes / 2);
        }
        for &vectors in cost::vectors_to_try(tree, lp, copies) {
            // Values of another size would be cut into pieces that three vectors cannot be divided into.
            let can_be_cut = vectors.is_power_of_two() || is_tile && self.has_one_size(nest, tree, lp, lanes);
            if can_be_cut && vectors * lanes <= MOST_LANES && cost::may_widen(size, vectors * copies, self.target) {
                widths.push(vectors * lanes);
            }
        }
        if let Some(&widest) = self.widest.get(&lp.counter) {
            widths.retain(|&width| width <= widest);
        }
        widths
    }

    /// Whether all that changes in the loop, apart from counters, are floats of which a vector holds so many.
    fn has_one_size(&self, nest: &Nest, tree: &Tree, lp: &Loop, lanes: u32) -> bool {
        let is_data = |&value: &Value| tree.changes_in(nest, lp, [value]) && !tree.is_counter(value);
        let mut scalars =
            nest.graph.cone(lp.values()).into_iter().filter(is_data).map(|value| nest.graph.scalar(value));
        scalars.all(|scalar| scalar.is_float() && self.target.lanes(scalar) == lanes)
    }

    fn price<'t>(&mut self, nest: &Nest, legal: Legal<'t>) -> Result<Candidate<'t>, Refusal> {
        let main_loops = emit::main_loops(nest, &legal, self.target);
        nest.graph.budget.spend(main_loops.graph.size().into())?;
        let cycles = price(&main_loops, self.target);
        let size = code::size(&main_loops) + code::size_of_tails(&legal);
        self.priced.push((legal.schedule().clone(), cycles, size));
        Ok(Candidate { legal, cycles, score: cycles * code::surcharge(size) })
    }
}

/// The number of operations in a tree.
fn size(nest: &Nest, tree: &Tree) -> usize {
    nest.graph.cone(tree.root.values()).len()
}

/// The schedule with a mode for this loop, and none for those inside it.
fn with_mode(schedule: &Schedule, lp: &Loop, mode: Mode) -> Schedule {
    let mut schedule = schedule.clone();
    for inner in lp.loops() {
        schedule.remove(&inner.counter);
    }
    schedule.insert(lp.counter, mode);
    schedule
}

/// The challenger wins only if its score is better by the margin.
fn cheaper<'t>(holder: Option<Candidate<'t>>, challenger: Option<Candidate<'t>>, margin: f64) -> Option<Candidate<'t>> {
    match (holder, challenger) {
        (Some(holder), Some(challenger)) if challenger.score * margin < holder.score => Some(challenger),
        (holder, challenger) => holder.or(challenger),
    }
}
