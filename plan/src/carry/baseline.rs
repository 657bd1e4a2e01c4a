//! What an iteration of the original loop costs when its branches are predicted well.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use crate::ir::form::Form;
use crate::ir::graph::Value;
use crate::ir::op::Op;
use crate::ir::types::Scalar;
use crate::lower::price::{self, Work};
use crate::target::Target;

/// A branch on the data is taken now and then, and mispredicted then, even in the best case.
const PER_CONDITION: f64 = 0.5;

/// The choices between floats that the back end makes blends of, and those that it makes branches of.
fn float_choices(form: &Form) -> (Vec<Value>, Vec<Value>) {
    let (graph, nodes) = (&form.graph, form.graph.cone(roots(form)));
    let users = nodes.iter().flat_map(|&node| &graph[node].args).counts();
    let choices = nodes.iter().filter(|&&node| graph[node].op == Op::Select && graph.scalar(node).is_float());
    choices.partition(|&&choice| {
        let test = graph[choice].args[0];
        let is_alike = graph.as_test(test).is_some_and(|(_, compared, ..)| graph[compared].ty == graph[choice].ty);
        is_alike && users[&test] == 1 && !form.root.hints.branches
    })
}

/// Whether the machine code of the original loop has branches besides its exits.
pub fn has_branches(form: &Form) -> bool {
    form.root.hints.branches || !float_choices(form).1.is_empty()
}

fn roots(form: &Form) -> impl Iterator<Item = Value> {
    let lp = &form.root;
    let accessed = lp.accesses().flat_map(|access| [access.value, access.when]);
    lp.carried.iter().map(|carried| carried.next).chain(lp.exits().map(|exit| exit.when)).chain(accessed)
}

pub fn scalar_cycles(form: &Form, target: Target) -> f64 {
    let (graph, lp) = (&form.graph, &form.root);
    let mut work = Work::default();

    for access in lp.accesses() {
        work.add_scaled(Work::of_access(access.is_store), if graph.is_true(access.when) { 1.0 } else { 0.5 });
    }
    let (nodes, mut conditions) = (graph.cone(roots(form)), 0.0);
    let (blends, _) = float_choices(form);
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
                Op::Select if !blends.contains(&node) => through.skip(1).flatten().reduce(f64::min),
                _ => through.flatten().reduce(f64::max).map(|before| before + price::operation(graph, target, node).1),
            };
            path.extend(longest.map(|longest| (node, longest)));
        }
        path.get(&carried.next).copied()
    });
    latency.fold(work.cycles().max(1.0), f64::max) + PER_CONDITION * f64::min(conditions - 1.0, 3.0).max(0.0)
}
