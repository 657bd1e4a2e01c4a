//! What all trees of one nest share: the graph that their values are in, and the guards that they may rely on.

use rustc_hash::FxHashMap;

use super::probe::Probe;
use super::tree::Tree;
use crate::analysis::affine::Affine;
use crate::analysis::guards::{Extent, Guards};
use crate::analysis::poly::Poly;
use crate::ir::form::{Carried, Form, Origin};
use crate::ir::graph::{Graph, Value};
use crate::ir::op::{Binary, Op};
use crate::ir::types::Scalar;
use crate::rewrite::prelude::Prelude;
use crate::rewrite::versioning::Versioning;

pub struct Nest<'f> {
    pub form: &'f Form,
    /// The form's graph, with all that planning has added.
    pub graph: Graph,
    /// An analysis may add an assumption here and then rely on it. Nothing is ever taken back.
    pub guards: Guards,
    /// Finds polynomials for the values of the source's tree. It does not know the leaves that rewrites add.
    pub affine: Affine,
    /// For each access and exit of the source, the condition under which its loops are entered.
    pub reached: FxHashMap<Origin, Value>,
    pub prelude: Prelude,
    /// The guards that are tested as the root advances. `None` if planning does not look ahead.
    pub probe: Option<Probe>,
    pub ring: Option<Ring>,
    /// The root's trip count is only a limit, and the original has to find its end.
    pub is_open_ended: bool,
    pub versioning: Versioning,
    /// The trip count of the source's outermost loop, which a rewrite may have moved inwards.
    pub source_trips: Poly,
    /// A leaf for emission to bind: the lanes of a step that no earlier step has run.
    pub new_lanes: Value,
    /// A dependence is between two iterations, so each counter has a second one to name the other iteration.
    pub(super) second_counters: FxHashMap<Value, Value>,
}

/// A buffer in which each iteration of the root stores one sample, over the oldest.
#[derive(Clone)]
pub struct Ring {
    pub cells: Extent,
    /// The number of cells.
    pub length: Poly,
    /// The number of the cell that an iteration stores to.
    pub slot: Poly,
    /// 1 or -1: how that changes from one iteration to the next, unless it wraps.
    pub direction: i128,
    /// How many iterations ago the sample was stored that the inner loop loads.
    pub age: Poly,
    /// The greatest age. It is less than the length.
    pub oldest: Poly,
}

impl Nest<'_> {
    /// The counter of a loop that a rewrite adds.
    pub fn add_counter(&mut self, trips: &Poly) -> Value {
        let counter = self.graph.define(Scalar::I64);
        let last = trips - 1;
        self.guards.counters.push((counter, last.clone()));
        self.add_second_counter(counter, &last);
        counter
    }

    /// The counters that `last` depends on must have theirs already.
    pub(super) fn add_second_counter(&mut self, counter: Value, last: &Poly) {
        let second = self.graph.define(Scalar::I64);
        self.second_counters.insert(counter, second);
        let last = last.map_atoms(|atom| self.second_counters.get(&atom).copied().unwrap_or(atom).into());
        self.guards.counters.push((second, last));
    }

    /// Whether the plan cannot go on after the original has run an iteration.
    ///
    /// What planning has found holds only in the iterations that pass the probe. Any other may change what has been
    /// loaded before the root, depart from a closed form, or go on past the trip count.
    pub fn must_finish_in_original(&self, tree: &Tree) -> bool {
        let has_early_loads = !self.prelude.loads().is_empty() || !tree.before.is_empty();
        self.probe.is_some() && (has_early_loads || !self.closed_forms_always_hold(tree) || !self.count_always_holds())
    }

    /// Whether the source just adds an invariant to each carried value that the tree does not take over.
    fn closed_forms_always_hold(&self, tree: &Tree) -> bool {
        let Form { graph, root, .. } = self.form;
        let is_taken_over = |carried: &Carried| tree.root.carried.iter().any(|own| own.phi == carried.phi);
        root.carried.iter().all(|carried| is_taken_over(carried) || has_fixed_step(graph, carried))
    }

    /// Whether the source's latch reads nothing but the root's own carried values, if the plan relies on its count.
    fn count_always_holds(&self) -> bool {
        let Form { graph, root, .. } = self.form;
        let is_roots = |leaf: Value| leaf == root.counter || root.carried.iter().any(|carried| carried.phi == leaf);
        let latch = root.exits().last().map(|latch| latch.when);
        self.is_open_ended || graph.leaves(latch).into_iter().all(is_roots)
    }

    pub fn second_counter(&self, counter: Value) -> Value {
        self.second_counters[&counter]
    }

    /// The second access's iteration of a loop, less the first's.
    pub fn distance(&self, counter: Value) -> Poly {
        &Poly::from(self.second_counter(counter)) - &Poly::from(counter)
    }
}

/// Whether the next value is the carried one plus or minus invariants.
fn has_fixed_step(graph: &Graph, carried: &Carried) -> bool {
    let is_invariant = |value: Value| graph.leaves([value]).is_empty();
    let mut rest = carried.next;
    while rest != carried.phi {
        rest = match (&graph[rest].op, &graph[rest].args[..]) {
            (Op::Binary(Binary::Add | Binary::Sub, _), &[left, right]) if is_invariant(right) => left,
            (Op::Binary(Binary::Add, _), &[left, right]) if is_invariant(left) => right,
            _ => return false,
        };
    }
    true
}
