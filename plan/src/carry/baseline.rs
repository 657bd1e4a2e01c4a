//! What an iteration of the original loop costs when its branches are predicted well.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use crate::analysis::affine::Affine;
use crate::cost::price::{self, Work};
use crate::ir::form::{Form, Loop};
use crate::ir::graph::{Graph, Substitution, Value};
use crate::ir::op::{Binary, Op};
use crate::ir::types::Scalar;
use crate::target::Target;

/// A branch on the data is taken now and then, and mispredicted then, even in the best case.
const PER_CONDITION: f64 = 0.5;
/// The loop is at its best when a test always skips its dearest arm. Even then, that is taken now and then.
const FOR_THE_OTHER_ARM: f64 = 1.3;
const TESTS_TRIED: usize = 4;
/// Unrolling decides the tests of the counter, and much of the arithmetic on it.
const AFTER_UNROLLING: f64 = 0.5;

/// The choices between floats that the back end makes blends of, and those that it makes branches of.
fn float_choices(form: &Form) -> (Vec<Value>, Vec<Value>) {
    let (graph, nodes) = (&form.graph, form.graph.cone(roots(&form.graph, &form.root)));
    let users = nodes.iter().flat_map(|&node| &graph[node].args).counts();
    let choices = nodes.iter().filter(|&&node| graph[node].op == Op::Select && graph.scalar(node).is_float());
    choices.partition(|&&choice| {
        let test = graph[choice].args[0];
        let is_alike = graph.as_test(test).is_some_and(|(_, compared, ..)| graph[compared].ty == graph[choice].ty);
        is_alike && users[&test] == 1 && !form.root.hints.branches
    })
}

/// Whether the machine code of the original loop branches on its data.
pub fn has_branches(form: &Form) -> bool {
    form.root.hints.branches && !is_periodic(form) || !float_choices(form).1.is_empty()
}

fn roots(graph: &Graph, lp: &Loop) -> impl Iterator<Item = Value> {
    let accessed =
        lp.accesses().filter(|access| !graph.is_false(access.when)).flat_map(|access| [access.value, access.when]);
    lp.carried.iter().map(|carried| carried.next).chain(lp.exits().map(|exit| exit.when)).chain(accessed)
}

pub fn scalar_cycles(form: &Form, target: Target) -> f64 {
    let (blends, _) = float_choices(form);
    let every_arm = cycles(&form.graph, &form.root, &blends, None, target);
    let mut graph = form.graph.clone();
    let is_test = |&node: &Value| match graph[node].op {
        Op::Binary(Binary::Xor, _) => graph.scalar(node) == Scalar::Bool && graph.as_not(node).is_none(),
        ref op => matches!(op, Op::Compare(_)),
    };
    let tests = graph.cone(roots(&graph, &form.root)).into_iter().filter(is_test);
    let exits = graph.cone(form.root.exits().map(|exit| exit.when));
    let tests = tests.filter(|test| form.root.hints.branches && !exits.contains(test)).take(TESTS_TRIED).collect_vec();
    let one_arm = tests.into_iter().cartesian_product([false, true]).map(|(test, holds)| {
        let (mut lp, outcome) = (form.root.clone(), graph.truth(holds));
        lp.substitute(&mut graph, &mut Substitution::from_iter([(test, outcome)]));
        cycles(&graph, &lp, &[], Some(test), target) * FOR_THE_OTHER_ARM
    });
    one_arm.fold(every_arm, f64::min) * if is_periodic(form) { AFTER_UNROLLING } else { 1.0 }
}

/// Whether the counter alone decides when some store is made, as in every eighth iteration.
fn is_periodic(form: &Form) -> bool {
    let (mut graph, mut affine) = (form.graph.clone(), Affine::new(&form.root));
    form.root.accesses().filter(|access| access.is_store).any(|store| {
        let leaves = graph.leaves([store.when]);
        !leaves.is_empty() && leaves.into_iter().all(|leaf| affine.is_induction(&mut graph, leaf))
    })
}

/// `decided` is a test that has to be made, although nothing in the loop still uses it.
fn cycles(graph: &Graph, lp: &Loop, blends: &[Value], decided: Option<Value>, target: Target) -> f64 {
    let mut work = Work::default();
    for access in lp.accesses().filter(|access| !graph.is_false(access.when)) {
        work.add_scaled(Work::of_access(access.is_store), if graph.is_true(access.when) { 1.0 } else { 0.5 });
    }
    let (nodes, mut conditions) = (graph.cone(roots(graph, lp).chain(decided)), 0.0);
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
