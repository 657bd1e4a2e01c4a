//! Turns a form into a tree of counted loops, under assumptions that the guards will test.
//!
//! In this order, each relying on those before it:
//!
//! 1. [`hoist`]: a bound or a pointer that is loaded in the nest is the same throughout.
//! 2. [`entered`]: a loop with fixed bounds runs at least once.
//! 3. [`strides`]: an increment that is known only at run time is one element.
//! 4. [`divisions`]: an index that is divided by its loop's step counts that loop's iterations.
//! 5. [`checks`]: no bounds check fails. And no index wraps, which is what each polynomial *needs*.
//! 6. [`families`]: the accesses are sorted by array.

mod checks;
mod divisions;
mod entered;
mod families;
mod hoist;
mod needs;
mod strides;

use rustc_hash::FxHashMap;

use self::needs::LocalNeeds;
use super::context::Nest;
use super::loops::{Access, Family, Loop, LoopResult, Statement};
use super::tree::{Parts, Tree};
use crate::analysis::affine::Affine;
use crate::analysis::guards::Guards;
use crate::analysis::poly::Poly;
use crate::analysis::trips::Claim;
use crate::ir::form::{self, ExitKind, Form, Item};
use crate::ir::graph::{Graph, Substitution, Value};
use crate::ir::op::Binary;
use crate::ir::types::Scalar;
use crate::refusal::Refusal;
use crate::rewrite::prelude::Prelude;

/// A count below two to this power cannot overflow when a step is added to it.
const COUNT_BITS: u32 = 62;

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
    affine: Affine,
    guards: Guards,
    /// Polynomials that must not be negative. They become guards once every loop's bounds are known.
    needs: Vec<Poly>,
    local_needs: Vec<LocalNeeds>,
}

pub fn count(form: &Form) -> Result<Counted<'_>, Refusal> {
    // Not every index that is made of counters can be bounded. As an atom, it needs no bounds.
    match count_loops(form, true) {
        Err(Refusal::GuardsFail | Refusal::TooLarge { .. }) => count_loops(form, false),
        counted => counted,
    }
}

fn count_loops(form: &Form, extends_clamps: bool) -> Result<Counted<'_>, Refusal> {
    let mut source = Source::new(form);
    source.affine.extends_clamps = extends_clamps;
    hoist::hoist_symbols(&mut source, &form.aliases)?;
    entered::assume_loops_are_entered(&mut source)?;
    let versioning = strides::assume_unit_strides(&mut source);
    divisions::count_quotients(&mut source);

    // The bounds are found again, now that they are specialized.
    source.guards.counters.clear();
    let closed_forms = source.affine.closed_forms(&mut source.graph, &mut source.needs);
    let mut optimistic = source.analyse();
    optimistic.optimistic = true;
    let root = source.counted(&source.root.clone(), &closed_forms, &mut optimistic)?;
    let loads = source.prelude.loads().to_vec();
    let prelude_loads = loads.iter().map(|load| source.access(load, Family::Prelude)).collect();
    source.cover_hand_over(&closed_forms);

    let always = source.graph.truth(true);
    let reached = needs::when_reached(&mut source.graph, &source.root, always);

    let Source { mut graph, prelude, affine, guards, needs, local_needs, .. } = source;
    let mut nest = Nest {
        form,
        new_lanes: graph.define(Scalar::Bool),
        graph,
        guards,
        affine,
        reached,
        prelude,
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
            guards: Guards::for_loop(affine.variance().clone()),
            affine,
            needs: Vec::new(),
            local_needs: Vec::new(),
        }
    }

    fn analyse(&self) -> Affine {
        let mut affine = Affine::for_loop(&self.root, self.prelude.leaves());
        affine.takes_any_step = true;
        affine.extends_clamps = self.affine.extends_clamps;
        affine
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
        let last = self.last_iteration(lp)?;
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
                Item::Exit(exit) if exit.kind == ExitKind::Latch => {}
                Item::Exit(exit) => {
                    let needs = checks::needs_to_pass(self, optimistic, exit);
                    self.local_needs.extend(needs.ok_or(Refusal::Uncounted(exit.origin))?);
                }
            }
        }
        let results = lp.results.iter().map(|&(after, inside)| LoopResult { after, inside });
        Ok(Loop {
            counter: lp.counter,
            trips: &last + 1,
            guard: self.graph.all(others),
            may_be_empty,
            entered: lp.guard,
            carried: lp.carried.iter().filter(|carried| !closed_forms.contains_key(&carried.phi)).copied().collect(),
            results: results.filter(|result| !closed_forms.contains_key(&result.after)).collect(),
            body,
            hints: lp.hints,
            bulk: lp.bulk,
        })
    }
}

/// The needs under which a polynomial's magnitude fits so many bits. It is then zero modulo `2^bits` only if it is zero.
fn fits(poly: &Poly, bits: u32) -> [Poly; 2] {
    let most = (1i128 << bits.min(63)) - 1;
    [poly + most, &-poly + most]
}
