//! Checks, as the nest runs, the accesses whose addresses no guard can foresee.
//!
//! ```c
//! for (i...) { for (e...) s += value[e] * x[column[e]]; y[i] = s; }
//! ```
//!
//! Each address in `x` is compared with the extent of `y` before it is read. No step stores until all its checks have
//! passed, so the original can run a step that fails from its start.
//!
//! A store is checked at the place that counting has left for it, above the last segment. One that stands in a loop is
//! checked for its whole row.

use crate::analysis::guards::Extent;
use crate::analysis::poly::Poly;
use crate::ir::form::Origin;
use crate::ir::graph::{Graph, Value};
use crate::ir::op::Compare;
use crate::nest::context::Nest;
use crate::nest::loops::{Access, Loop, Statement};
use crate::nest::probe::overlap;
use crate::nest::tree::Tree;

pub fn check_watched_accesses(nest: &mut Nest, tree: &Tree) -> Option<Tree> {
    let watched = &nest.probe.as_ref().filter(|probe| !probe.watched.is_empty())?.watched;
    let mut parts = tree.parts();
    check_loads(&mut nest.graph, &mut parts.root, watched);
    check_stores(&mut nest.graph, &mut parts.root, watched);
    Some(Tree::new(nest, parts))
}

fn check_loads(graph: &mut Graph, lp: &mut Loop, watched: &[(Origin, Extent)]) {
    for mut statement in std::mem::take(&mut lp.body) {
        match &mut statement {
            Statement::Loop(inner) => check_loads(graph, inner, watched),
            Statement::Access(load) if !load.is_store => {
                for (_, stored) in watched.iter().filter(|(origin, _)| *origin == load.origin) {
                    lp.body.push(Statement::Check(touches(graph, load, stored)));
                }
            }
            _ => {}
        }
        lp.body.push(statement);
    }
}

fn check_stores(graph: &mut Graph, root: &mut Loop, watched: &[(Origin, Extent)]) {
    let mut checks = Vec::new();
    for nested in root.nested_accesses().iter().filter(|nested| nested.access.is_store) {
        let store = nested.access;
        let mut row = Extent { start: store.address.clone(), end: &store.address + i128::from(store.scalar.bytes()) };
        if let [_, lp] = nested.loops[..] {
            row.start = row.start.substitute(lp.counter, &Poly::default());
            row.end = row.end.substitute(lp.counter, &(&lp.trips - 1));
        }
        for (_, other) in watched.iter().filter(|(origin, _)| *origin == store.origin) {
            checks.push(Statement::Check(overlap(graph, &row, other)));
        }
    }
    let position = root.body.len() - root.last_segment().len();
    root.body.splice(position..position, checks);
}

fn touches(graph: &mut Graph, load: &Access, extent: &Extent) -> Value {
    let reach = i128::from(load.scalar.bytes()) - 1;
    let offset = &(&load.address - &extent.start) + reach;
    let count = &extent.length() + reach;
    // Summed apart, the terms that no iteration changes leave the loop.
    let moving = offset.filter(|atoms| !graph.leaves(atoms.iter().copied()).is_empty());
    let fixed = (&offset - &moving).materialize(graph);
    let moving = moving.materialize(graph);
    let offset = graph.add(moving, fixed);
    let count = count.materialize(graph);
    let is_within = graph.compare(Compare::UnsignedLess, offset, count);
    graph.and(load.when, is_within)
}
