//! Turns a form into a tree of counted loops, under assumptions that the guards will test.
//!
//! In this order, each relying on those before it:
//!
//! 1. [`hoist`] and [`rereads`]: a bound or a pointer that is loaded in the nest is the same throughout.
//! 2. [`entered`]: a loop with fixed bounds runs at least once.
//! 3. [`strides`]: an increment that is known only at run time is one element.
//! 4. [`divisions`]: an index that is divided by its loop's step counts that loop's iterations.
//! 5. [`checks`]: no bounds check fails. And no index wraps, which is what each polynomial *needs*.
//! 6. [`families`]: the accesses are sorted by array, and those to a [`ring`] buffer set apart.
//!
//! When *looking ahead*, more comes between the fourth step and the last. [`steering`] and [`ahead`] find what is known
//! before each iteration of the root, [`ends`] bounds a root without a count, and [`probing`] tests what that assumes.
//! After the last, [`scatters`], [`neighbours`] and [`columns`] join the families that no guard can keep apart.

mod ahead;
mod checks;
mod columns;
mod divisions;
mod ends;
mod entered;
mod families;
mod hoist;
mod needs;
mod neighbours;
mod probing;
mod rereads;
mod ring;
mod scatters;
mod steering;
mod strides;
mod windows;

use rustc_hash::{FxHashMap, FxHashSet};

use self::ends::End;
use self::needs::LocalNeeds;
use super::context::Nest;
use super::loops::{Access, Family, Loop, LoopResult, Statement};
use super::tree::{Parts, Tree};
use crate::analysis::affine::Affine;
use crate::analysis::guards::Guards;
use crate::analysis::poly::Poly;
use crate::analysis::trips::Claim;
use crate::ir::form::{self, Exit, ExitKind, Form, Item};
use crate::ir::graph::{Graph, Substitution, Value};
use crate::ir::op::Binary;
use crate::ir::types::Scalar;
use crate::refusal::Refusal;
use crate::rewrite::prelude::Prelude;

/// A count below two to this power cannot overflow when a step is added to it.
const COUNT_BITS: u32 = 62;
/// What stands for the trip count of a loop that has none, where the amount of work is judged.
const GUESSED_TRIPS: i64 = 16;

pub struct Counted<'f> {
    pub nest: Nest<'f>,
    /// The loops as the source has them.
    pub tree: Tree,
    /// The prelude's loads, which no store of the tree may reach.
    pub prelude_loads: Vec<Access>,
}

/// The form, as far as it has been specialized.
struct Source {
    graph: Graph,
    root: form::Loop,
    prelude: Prelude,
    /// The loads that the prelude has to make although they steer nothing.
    rereads: Vec<Value>,
    affine: Affine,
    guards: Guards,
    /// Polynomials that must not be negative. They become guards once every loop's bounds are known.
    needs: Vec<Poly>,
    local_needs: Vec<LocalNeeds>,
    /// Empty unless looking ahead; it then has at least the root's counter.
    known_ahead: FxHashSet<Value>,
    /// The counters of the inner loops that run until an exit is taken.
    uncounted: Vec<Value>,
    /// The exits that the probe has to watch.
    exits: Vec<Exit>,
    end: End,
}

/// What counting makes of an index that is not affine.
#[derive(Clone, Copy, PartialEq)]
enum Approach {
    Opaque,
    ExtendClamps,
    /// The same, and the bounds of inner loops may be clamped too.
    ClampedBounds,
    LookAhead,
}

/// Whether an address, an exit or the guard of a loop depends on something that the nest loads.
pub fn is_steered_by_data(form: &Form) -> bool {
    let steering = steering::leaves(&form.graph, &form.root);
    form.root.loops().iter().flat_map(|lp| lp.accesses()).any(|load| !load.is_store && steering.contains(&load.value))
}

pub fn count(form: &Form) -> Result<Counted<'_>, Refusal> {
    // Not every index that is made of counters can be bounded. As an atom, it needs no bounds.
    match count_loops(form, Approach::ExtendClamps) {
        Err(Refusal::GuardsFail | Refusal::TooLarge { .. }) => count_loops(form, Approach::Opaque),
        Err(refusal @ Refusal::Uncounted(_)) => count_loops(form, Approach::ClampedBounds).map_err(|_| refusal),
        counted => counted,
    }
}

/// The nest gets a [probe](super::probe), and its inner loops need no counts.
pub fn count_looking_ahead(form: &Form) -> Result<Counted<'_>, Refusal> {
    count_loops(form, Approach::LookAhead)
}

fn count_loops(form: &Form, approach: Approach) -> Result<Counted<'_>, Refusal> {
    let looks_ahead = approach == Approach::LookAhead;
    let mut source = Source::new(form);
    source.affine.extends_clamps = matches!(approach, Approach::ExtendClamps | Approach::ClampedBounds);
    rereads::hoist_symbols(&mut source, &form.aliases, looks_ahead)?;
    entered::assume_loops_are_entered(&mut source)?;
    let versioning = strides::assume_unit_strides(&mut source);
    divisions::count_quotients(&mut source);
    if approach == Approach::ClampedBounds {
        windows::allow_clamped_bounds(&mut source);
    }
    let mut hoisted = Vec::new();
    if looks_ahead {
        hoisted = steering::move_loads_out(&mut source, &form.aliases)?;
        ahead::find_what_is_known(&mut source)?;
    }

    // The bounds are found again, now that they are specialized.
    source.guards.counters.clear();
    let mut closed_forms = source.affine.closed_forms(&mut source.graph, &mut source.needs);
    let mut optimistic = source.analyse();
    optimistic.optimistic = true;
    let mut root = source.counted(&source.root.clone(), &closed_forms, &mut optimistic)?;
    // A closed form is computed wherever it is used, even below a loop that has been skipped.
    let atoms_of_closed_forms = Vec::from_iter(closed_forms.values().flat_map(Poly::atoms));
    if !root.loops()[1..].iter().all(|lp| lp.may_hand_out(&source.graph, atoms_of_closed_forms.iter().copied())) {
        return Err(Refusal::EarlyFlag);
    }
    let loads = source.prelude.loads().to_vec();
    let prelude_loads = loads.iter().map(|load| source.access(load, Family::Prelude)).collect();
    source.cover_hand_over(&closed_forms);
    source.check_needs_have_counts()?;
    if approach == Approach::ClampedBounds && !windows::settle(&mut source, &mut root, &mut closed_forms) {
        return Err(Refusal::NotCandidate);
    }
    let probe =
        looks_ahead.then(|| probing::start(form, &mut source, &mut root, &mut closed_forms, hoisted)).transpose()?;

    let always = source.graph.truth(true);
    let reached = needs::when_reached(&mut source.graph, &source.root, always);

    let Source { mut graph, prelude, affine, guards, needs, local_needs, end, .. } = source;
    let mut nest = Nest {
        form,
        new_lanes: graph.define(Scalar::Bool),
        graph,
        guards,
        affine,
        reached,
        prelude,
        probe,
        ring: None,
        is_open_ended: end != End::Latch,
        versioning,
        source_trips: root.trips.clone(),
        second_counters: FxHashMap::default(),
    };
    needs::assume(&mut nest, &needs, &local_needs)?;
    for (counter, last) in nest.guards.counters.clone() {
        nest.add_second_counter(counter, &last);
    }
    let unsorted = Tree::new(&nest, Parts { before: vec![], root, closed_forms, scratch: None, edges: vec![] });
    let tree = families::sort_accesses(&nest, &unsorted);
    let tree = if looks_ahead { scatters::prepare(&mut nest, &tree) } else { tree };
    let tree = neighbours::join_rows(&mut nest, &tree).unwrap_or(tree);
    let tree = ring::find(&mut nest, &tree).unwrap_or(tree);
    let tree = columns::join_tables(&mut nest, tree);
    Ok(Counted { nest, tree, prelude_loads })
}

impl Source {
    fn new(form: &Form) -> Self {
        let mut affine = Affine::for_loop(&form.root, []);
        affine.takes_any_step = true;
        Self {
            graph: form.graph.clone(),
            root: form.root.clone(),
            prelude: Prelude::default(),
            rereads: Vec::new(),
            guards: Guards::for_loop(affine.variance().clone()),
            affine,
            needs: Vec::new(),
            local_needs: Vec::new(),
            known_ahead: FxHashSet::default(),
            uncounted: Vec::new(),
            exits: Vec::new(),
            end: End::Latch,
        }
    }

    fn analyse(&self) -> Affine {
        let mut affine = Affine::for_loop(&self.root, self.prelude.leaves());
        affine.takes_any_step = true;
        affine.extends_clamps = self.affine.extends_clamps;
        affine.known_ahead = self.known_ahead.clone();
        for lp in self.root.loops().into_iter().filter(|lp| self.uncounted.contains(&lp.counter)) {
            affine.leave_uncounted(lp);
        }
        affine
    }

    fn looks_ahead(&self) -> bool {
        !self.known_ahead.is_empty()
    }

    fn substitute(&mut self, mut replacements: Substitution) {
        self.root.substitute(&mut self.graph, &mut replacements);
        self.affine = self.analyse();
        self.guards.variance = self.affine.variance().clone();
    }

    /// The last value of a loop's counter, which the guards are told too.
    fn last_iteration(&mut self, lp: &form::Loop) -> Result<Poly, Refusal> {
        let latch = lp.exits().last().ok_or(Refusal::NotCandidate)?;
        let last = self.affine.first_exit(&mut self.graph, latch.when, lp.counter);
        let last = last.filter(|_| latch.kind == ExitKind::Latch).ok_or(Refusal::Uncounted(latch.origin))?;
        self.needs.extend(last.needs);
        self.guards.counters.push((lp.counter, last.poly.clone()));
        Ok(last.poly)
    }

    /// The last value of a loop's counter. For a loop without a count it is a limit or a guess.
    fn bound(&mut self, lp: &form::Loop) -> Result<Poly, Refusal> {
        if self.uncounted.contains(&lp.counter) {
            // As an atom, no analysis takes the guess for a fact.
            let last = Poly::from(self.graph.int(GUESSED_TRIPS - 1));
            self.guards.counters.push((lp.counter, last.clone()));
            return Ok(last);
        }
        match self.last_iteration(lp) {
            Err(_) if self.looks_ahead() && lp.counter == self.root.counter => Ok(ends::bound_root(self, lp)),
            last => last,
        }
    }

    /// A need may have been found before its loop turned out to have no count. The guess must not bound it.
    fn check_needs_have_counts(&self) -> Result<(), Refusal> {
        let local_needs = self.local_needs.iter().flat_map(|local| &local.needs);
        let leaves = self.graph.leaves(self.needs.iter().chain(local_needs).flat_map(Poly::atoms));
        let is_needed = |lp: &&form::Loop| self.uncounted.contains(&lp.counter) && leaves.contains(&lp.counter);
        match self.root.loops().into_iter().find(is_needed).and_then(|lp| lp.exits().last()) {
            Some(latch) => Err(Refusal::Uncounted(latch.origin)),
            None => Ok(()),
        }
    }

    /// Sees to it that an exit is not taken in any iteration that a plan runs.
    fn rule_out(&mut self, exit: &Exit, optimistic: &mut Affine) -> Result<(), Refusal> {
        if let Some(needs) = checks::needs_to_pass(self, optimistic, exit) {
            self.local_needs.extend(needs);
            return Ok(());
        }
        if !self.looks_ahead() {
            return Err(Refusal::Uncounted(exit.origin));
        }
        let mut ways_out = self.graph.parts(exit.when, Binary::Or);
        ways_out.retain(|&way_out| self.end != End::Limit(way_out));
        self.exits.push(Exit { when: self.graph.any(ways_out), ..*exit });
        Ok(())
    }

    /// The code after the nest gets each closed form one iteration past the last, so the last update must not wrap.
    fn cover_hand_over(&mut self, closed_forms: &FxHashMap<Value, Poly>) {
        for carried in self.root.carried.iter().filter(|carried| closed_forms.contains_key(&carried.phi)) {
            self.needs.extend(self.affine.of(&mut self.graph, carried.next).needs);
        }
    }

    fn access(&mut self, access: &form::Access, family: Family) -> Access {
        let address = self.affine.of(&mut self.graph, access.address);
        self.local_needs.push(LocalNeeds { origin: access.origin, when: access.when, needs: address.needs });
        Access {
            is_store: access.is_store,
            address: address.poly,
            scalar: self.graph.scalar(access.value),
            value: access.value,
            when: access.when,
            family,
            origin: access.origin,
        }
    }

    /// Whether a condition says just that a ragged loop is not empty, as `i > 0` does before `for (j = 0; j < i; j++)`.
    fn only_tests_count(&mut self, condition: Value, last: &Poly) -> bool {
        let trips = last + 1;
        let claim = self.affine.claim(&mut self.graph, condition);
        match claim.filter(|_| !self.affine.is_invariant(&self.graph, last)) {
            Some(Claim::NotNegative(claim)) if claim.poly == *last => self.needs.extend(claim.needs),
            Some(Claim::NotZero(claim, bits)) if claim.poly == trips || claim.poly == -&trips => {
                self.needs.extend(claim.needs);
                self.needs.extend(fits(&trips, bits));
                self.needs.push(trips);
            }
            _ => return false,
        }
        true
    }

    fn counted(
        &mut self,
        lp: &form::Loop,
        closed_forms: &FxHashMap<Value, Poly>,
        optimistic: &mut Affine,
    ) -> Result<Loop, Refusal> {
        let last = self.bound(lp)?;
        let is_open_root = lp.counter == self.root.counter && self.end != End::Latch;
        let conditions = self.graph.parts(lp.guard, Binary::And);
        let (tests_of_count, others): (Vec<_>, Vec<_>) =
            conditions.into_iter().partition(|&condition| self.only_tests_count(condition, &last));
        let may_be_empty = !tests_of_count.is_empty();
        if may_be_empty {
            self.needs.extend(fits(&last, COUNT_BITS));
        } else {
            self.needs.push(last.clone());
        }

        let mut body = Vec::new();
        for item in &lp.body {
            match item {
                Item::Access(access) => body.push(Statement::Access(self.access(access, Family::Array(0)))),
                Item::Call(call) => body.push(Statement::Call(call.clone())),
                Item::Loop(inner) => body.push(Statement::Loop(self.counted(inner, closed_forms, optimistic)?)),
                Item::Exit(exit) if exit.kind == ExitKind::Latch && !is_open_root => {}
                Item::Exit(exit) => self.rule_out(exit, optimistic)?,
            }
        }
        let results = lp.results.iter().map(|&(after, inside)| LoopResult { after, inside });
        let latch = lp.exits().last().filter(|_| self.uncounted.contains(&lp.counter));
        let until = latch.map(|latch| ends::ways_out(&mut self.graph, latch.when));
        let counted = Loop {
            counter: lp.counter,
            trips: &last + 1,
            until,
            guard: self.graph.all(others),
            may_be_empty,
            entered: lp.guard,
            carried: lp.carried.iter().filter(|carried| !closed_forms.contains_key(&carried.phi)).copied().collect(),
            results: results.filter(|result| !closed_forms.contains_key(&result.after)).collect(),
            body,
            hints: lp.hints,
            bulk: lp.bulk,
            runs_in_turn: false,
        };
        match latch {
            Some(latch) if self.graph.leaves(counted.values()).contains(&lp.counter) => {
                Err(Refusal::Uncounted(latch.origin))
            }
            _ => Ok(counted),
        }
    }
}

/// The needs under which a polynomial's magnitude fits so many bits. It is then zero modulo `2^bits` only if it is zero.
fn fits(poly: &Poly, bits: u32) -> [Poly; 2] {
    let most = (1i128 << bits.min(63)) - 1;
    [poly + most, &-poly + most]
}
