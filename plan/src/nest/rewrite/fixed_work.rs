//! Finds floating-point work that a plan would take out of a loop which may not run.
//!
//! ```c
//! for (k = 0; k < terms[i]; k++)
//!     for (j = 0; j < m; j++) c[i][j] += a[k][j] * (1 / total[j]);
//! ```
//!
//! With the loops swapped, `1 / total[j]` is fixed in the inner one. It is then computed above it, and raises a flag for a
//! row without terms. Lifting has given idle operands only to what is fixed in the source's own loops.

use rustc_hash::FxHashSet;

use crate::ir::graph::{Graph, Value};
use crate::nest::loops::{Access, Loop, Statement};
use crate::nest::tree::Tree;

/// Whether a rewrite leaves an operation fixed in such a loop, where it was not before.
pub fn grows(graph: &Graph, before: &Tree, after: &Tree) -> bool {
    let earlier = before.root.loops();
    may_be_skipped(graph, after).any(|lp| {
        let own = earlier.iter().find(|old| old.counter == lp.counter);
        // A loop with a new counter is a part of an old one.
        let old_loops = own.map_or(&earlier[..], std::slice::from_ref);
        let known: FxHashSet<_> = old_loops.iter().flat_map(|old| raisers(graph, before, old, false)).collect();
        raisers(graph, after, lp, false).iter().any(|raiser| !known.contains(raiser))
    })
}

/// Whether an operation becomes fixed once a load takes its value from a store.
pub fn grows_by_forwarding(graph: &Graph, tree: &Tree) -> bool {
    let grows = |lp: &Loop| raisers(graph, tree, lp, true).len() > raisers(graph, tree, lp, false).len();
    may_be_skipped(graph, tree).any(grows)
}

fn may_be_skipped<'a>(graph: &'a Graph, tree: &'a Tree) -> impl Iterator<Item = &'a Loop> {
    tree.root.loops().into_iter().skip(1).filter(|lp| !graph.is_true(lp.entered))
}

/// The operations in a loop that can raise a flag, and are the same in all its iterations.
fn raisers(graph: &Graph, tree: &Tree, lp: &Loop, forwards: bool) -> Vec<Value> {
    let mut raisers = graph.raisers(lp.values());
    if raisers.is_empty() {
        return raisers;
    }
    let mut changes = Changes { graph, tree, forwards, leaves: FxHashSet::default(), fixed_stores: Vec::new() };
    changes.visit(lp);
    raisers.retain(|&raiser| !changes.includes([raiser]));
    raisers
}

/// What changes in a loop, if each load from a fixed address is promoted.
struct Changes<'a> {
    graph: &'a Graph,
    tree: &'a Tree,
    forwards: bool,
    leaves: FxHashSet<Value>,
    fixed_stores: Vec<&'a Access>,
}

impl<'a> Changes<'a> {
    fn includes(&self, values: impl IntoIterator<Item = Value>) -> bool {
        self.graph.leaves(values).into_iter().any(|leaf| match self.tree.closed_forms.get(&leaf) {
            Some(form) => form.atoms().any(|atom| self.leaves.contains(&atom)),
            None => self.leaves.contains(&leaf),
        })
    }

    fn visit(&mut self, lp: &'a Loop) {
        self.leaves.insert(lp.counter);
        self.leaves.extend(lp.carried.iter().map(|carried| carried.phi));
        self.leaves.extend(lp.results.iter().map(|result| result.after));
        for statement in &lp.body {
            match statement {
                Statement::Access(store) if store.is_store => {
                    if self.forwards && !self.includes([store.value]) {
                        self.fixed_stores.push(store);
                    }
                }
                Statement::Access(load) => {
                    let is_forwarded = self.fixed_stores.iter().any(|store| store.address == load.address);
                    if !is_forwarded && self.includes(load.address.atoms()) {
                        self.leaves.insert(load.value);
                    }
                }
                Statement::Call(call) => self.leaves.extend(call.result),
                Statement::Loop(inner) => self.visit(inner),
                Statement::Check(_) => {}
            }
        }
    }
}
