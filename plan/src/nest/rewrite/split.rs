//! Index-set splitting: puts loops over consecutive ranges of a loop's iterations in its place.
//!
//! ```c
//! for (j = 0; j < n; j++) f(j);     =>     for (j = 0; j < k; j++) f(j);
//!                                          for (j = 0; j < n - k; j++) f(k + j);
//! ```
//!
//! The order of the iterations stays. What is gained is that more is known within each range.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use crate::analysis::poly::Poly;
use crate::analysis::variance::LoopTree;
use crate::ir::form::Hints;
use crate::ir::graph::{Substitution, Value};
use crate::nest::context::Nest;
use crate::nest::loops::{Loop, Statement};
use crate::nest::tree::{Parts, Tree};

/// The trip count for which an edge is priced, unless it is a constant.
const USUAL_EDGE: u32 = 2;

/// Some iterations of a loop.
pub struct Range<'a> {
    /// The loop, perhaps with a body that is right only within this range.
    pub lp: &'a Loop,
    pub first: Poly,
    /// Never negative.
    pub trips: Poly,
    /// It has too few iterations for lanes.
    pub is_edge: bool,
}

/// Whether the loop hands nothing from one range to the next, or to the original.
pub fn may_split(nest: &Nest, tree: &Tree, lp: &Loop) -> bool {
    // A probe goes through the source's root, and perhaps through the loops inside it, by their counters.
    let is_probed = nest.probe.as_ref().is_some_and(|probe| {
        tree.is_root(lp) || probe.is_unbounded || !probe.all_sources(&nest.graph).scanned.is_empty()
    });
    let is_counted = lp.loops().iter().all(|each| each.until.is_none()) && !lp.bulk && !lp.may_be_empty;
    lp.is_stateless() && is_counted && !is_probed && tree.iterations_left_to_original(lp) == 0
}

/// The ranges have to cover the loop with this counter exactly, in order.
pub fn split(nest: &mut Nest, tree: &Tree, counter: Value, ranges: &[Range]) -> Tree {
    let mut parts = tree.parts();
    let ranges = ranges.iter().filter(|range| !range.trips.is_zero());
    let loops = ranges.map(|range| Statement::Loop(copy(nest, &mut parts, range))).collect_vec();
    if counter == parts.root.counter {
        let once = Poly::from(1);
        let counter = nest.add_counter(&once);
        parts.root = Loop { counter, trips: once, body: loops, hints: Hints::default(), ..parts.root };
    } else {
        parts.root.replace(counter, &loops);
    }
    Tree::new(nest, parts)
}

/// A loop over the range, with leaves of its own.
fn copy(nest: &mut Nest, parts: &mut Parts, range: &Range) -> Loop {
    let mut lp = Loop { trips: range.trips.clone(), ..range.lp.clone() };
    let mut renamer = Renamer::default();
    renamer.add_leaves(nest, &lp, &range.first);
    renamer.add_closed_forms(nest, &mut parts.closed_forms, &lp);
    renamer.rename(nest, &mut lp);

    let is_never_empty = nest.guards.always_holds(&nest.graph, &(&lp.trips - 1));
    if !is_never_empty {
        let trips = lp.trips.materialize(&mut nest.graph);
        let is_empty = nest.graph.less_than(trips, 1);
        lp.entered = nest.graph.and_not(lp.entered, is_empty);
        lp.may_be_empty = true;
    }
    if range.is_edge {
        lp.hints.trips = Some(USUAL_EDGE);
        parts.edges.push(lp.counter);
    }
    lp
}

#[derive(Default)]
struct Renamer {
    /// Each old counter, in terms of its new one.
    positions: FxHashMap<Value, Poly>,
    new_counters: FxHashMap<Value, Value>,
    leaves: Substitution,
}

impl Renamer {
    fn add_leaves(&mut self, nest: &mut Nest, lp: &Loop, first: &Poly) {
        for leaf in lp.own_definitions() {
            self.leaves.insert(leaf, nest.graph.define_like(leaf));
        }
        let counter = nest.add_counter(&self.moved(&lp.trips));
        self.new_counters.insert(lp.counter, counter);
        self.positions.insert(lp.counter, first + &Poly::from(counter));
        for inner in lp.children() {
            self.add_leaves(nest, inner, &Poly::default());
        }
    }

    /// An old counter that is read as a value gets a closed form too.
    fn add_closed_forms(&mut self, nest: &mut Nest, closed_forms: &mut FxHashMap<Value, Poly>, lp: &Loop) {
        let bounds = lp.loops().into_iter().flat_map(|each| each.trips.atoms().chain([each.entered]));
        for value in nest.graph.cone(lp.values().into_iter().chain(bounds)) {
            let closed_form = closed_forms.get(&value).cloned().unwrap_or(value.into());
            if closed_form.atoms().any(|atom| self.positions.contains_key(&atom)) {
                let leaf = nest.graph.define_like(value);
                closed_forms.insert(leaf, self.moved(&closed_form));
                self.leaves.insert(value, leaf);
            }
        }
    }

    /// The polynomial in terms of the new counters.
    fn moved(&self, poly: &Poly) -> Poly {
        poly.map_atoms(|atom| self.positions.get(&atom).cloned().unwrap_or(atom.into()))
    }

    fn rename(mut self, nest: &mut Nest, lp: &mut Loop) {
        lp.change_accesses(&mut |access| access.address = self.moved(&access.address));
        lp.change_loops(&mut |each| each.trips = self.moved(&each.trips));
        lp.substitute(&mut nest.graph, &mut self.leaves);
        lp.change_loops(&mut |each| {
            each.counter = self.new_counters[&each.counter];
            for carried in &mut each.carried {
                carried.phi = self.leaves[&carried.phi];
            }
            for result in &mut each.results {
                result.after = self.leaves[&result.after];
            }
            for statement in &mut each.body {
                if let Statement::Call(call) = statement {
                    call.result = call.result.map(|result| self.leaves[&result]);
                }
            }
        });
    }
}
