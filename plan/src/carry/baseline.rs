//! What an iteration of the original loop costs when its branches are predicted well.

use rustc_hash::FxHashMap;

use crate::ir::form::Form;
use crate::ir::op::Op;
use crate::ir::types::Scalar;
use crate::lower::price::{self, Work};
use crate::target::Target;

/// A branch on the data is taken now and then, and mispredicted then, even in the best case.
const PER_CONDITION: f64 = 0.5;

pub fn scalar_cycles(form: &Form, target: Target) -> f64 {
    let (graph, lp) = (&form.graph, &form.root);
    let mut work = Work::default();
    let mut roots =
        Vec::from_iter(lp.carried.iter().map(|carried| carried.next).chain(lp.exits().map(|exit| exit.when)));
    for access in lp.accesses() {
        work.add_scaled(Work::of_access(access.is_store), if graph.is_true(access.when) { 1.0 } else { 0.5 });
        roots.extend([access.value, access.when]);
    }
    let (nodes, mut conditions) = (graph.cone(roots), 0.0);
    for &node in &nodes {
        let is_branch = graph[node].op == Op::Select || graph.scalar(node) == Scalar::Bool;
        work.add_scaled(price::operation(graph, target, node).0, if is_branch { 0.6 } else { 1.0 });
        conditions += f64::from(u8::from(matches!(graph[node].op, Op::Compare(_))));
    }
    let latency = lp.carried.iter().filter_map(|carried| {
        let mut path = FxHashMap::from_iter([(carried.phi, 0.0)]);
        for &node in &nodes {
            let through = graph[node].args.iter().map(|arg| path.get(arg).copied());
            let longest = match graph[node].op {
                // A predicted branch hides its condition, and may take the shorter arm.
                Op::Select => through.skip(1).flatten().reduce(f64::min),
                _ => through.flatten().reduce(f64::max).map(|before| before + price::operation(graph, target, node).1),
            };
            path.extend(longest.map(|longest| (node, longest)));
        }
        path.get(&carried.next).copied()
    });
    latency.fold(work.cycles().max(1.0), f64::max) + PER_CONDITION * f64::min(conditions - 1.0, 3.0).max(0.0)
}
