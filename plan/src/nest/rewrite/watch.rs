//! Checks, as the nest runs, the loads whose addresses no guard can foresee.
//!
//! ```c
//! for (i...) { for (e...) s += value[e] * x[column[e]]; y[i] = s; }
//! ```
//!
//! Each address in `x` is compared with the extent of `y` before it is read. No step stores until all its checks have
//! passed, so the original can run a step that fails from its start.

use crate::analysis::guards::Extent;
use crate::ir::form::Origin;
use crate::ir::graph::{Graph, Value};
use crate::ir::op::Compare;
use crate::nest::context::Nest;
use crate::nest::loops::{Access, Loop, Statement};
use crate::nest::tree::Tree;

pub fn check_watched_loads(nest: &mut Nest, tree: &Tree) -> Option<Tree> {
    let watched = &nest.probe.as_ref().filter(|probe| !probe.watched.is_empty())?.watched;
    let mut parts = tree.parts();
    add_checks(&mut nest.graph, &mut parts.root, watched);
    Some(Tree::new(nest, parts))
}

fn add_checks(graph: &mut Graph, lp: &mut Loop, watched: &[(Origin, Extent)]) {
    for mut statement in std::mem::take(&mut lp.body) {
        match &mut statement {
            Statement::Loop(inner) => add_checks(graph, inner, watched),
            Statement::Access(load) => {
                for (_, stored) in watched.iter().filter(|(origin, _)| *origin == load.origin) {
                    lp.body.push(Statement::Check(touches(graph, load, stored)));
                }
            }
            _ => {}
        }
        lp.body.push(statement);
    }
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
