//! What an iteration of an innermost loop costs as scalar code, when its branches are predicted well.
//!
//! That is the original at its best, which a plan has to beat. The loop may lie inside a nest.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::operations;
use super::price::CYCLES_PER_CALL;
use super::work::Work;
use crate::analysis::affine::Affine;
use crate::ir::form::{Access, Call, Carried, Loop};
use crate::ir::graph::{Graph, Substitution, Value};
use crate::ir::op::{Binary, Op};
use crate::ir::types::Scalar;
use crate::target::Target;

/// The cycles for each comparison but the latch's. Even at best, a branch on the data is mispredicted now and then.
const CYCLES_PER_CONDITION: f64 = 0.5;
const MOST_CONDITIONS_CHARGED: usize = 3;
/// The loop is at its best when a test always skips its dearest arm. The arm's rare turns cost this factor.
const FOR_THE_OTHER_ARM: f64 = 1.3;
/// For how many tests each outcome is priced.
const TESTS_TRIED: usize = 4;
/// The share of the time that is left once unrolling has decided the tests of the counter.
const AFTER_UNROLLING: f64 = 0.5;
/// The share of iterations that make a conditional access.
const CONDITIONAL_ACCESS: f64 = 0.5;
/// The share of the work of selects and logic that is left where they are branches.
const AS_BRANCH: f64 = 0.6;
/// No loop runs more than one iteration in a cycle.
const LEAST_CYCLES: f64 = 1.0;

pub fn cycles(graph: &Graph, lp: &Loop, target: Target) -> f64 {
    let mut least = cycles_of_path(graph, lp, &FloatChoices::of(graph, lp).blends, None, target);
    let mut graph = graph.clone();
    for (test, holds) in branch_tests(&graph, lp).into_iter().cartesian_product([false, true]) {
        let mut decided = lp.clone();
        let outcome = graph.truth(holds);
        decided.substitute(&mut graph, &mut Substitution::from_iter([(test, outcome)]));
        least = least.min(cycles_of_path(&graph, &decided, &[], Some(test), target) * FOR_THE_OTHER_ARM);
    }
    if is_periodic(&mut graph, lp) { least * AFTER_UNROLLING } else { least }
}

/// Whether the machine code of the loop branches on its data.
pub fn has_branches(graph: &Graph, lp: &Loop) -> bool {
    lp.hints.branches && !is_periodic(&mut graph.clone(), lp) || !FloatChoices::of(graph, lp).branches.is_empty()
}

/// The selects between floats, by what the back end makes of them.
struct FloatChoices {
    blends: Vec<Value>,
    branches: Vec<Value>,
}

impl FloatChoices {
    fn of(graph: &Graph, lp: &Loop) -> Self {
        let nodes = graph.cone(roots(graph, lp));
        let users = nodes.iter().flat_map(|&node| &graph[node].args).counts();
        let choices = nodes.iter().filter(|&&node| graph[node].op == Op::Select && graph.scalar(node).is_float());
        let (blends, branches) = choices.partition(|&&choice| {
            let test = graph[choice].args[0];
            let is_alike = graph.as_test(test).is_some_and(|(_, compared, ..)| graph[compared].ty == graph[choice].ty);
            is_alike && users[&test] == 1 && !lp.hints.branches
        });
        Self { blends, branches }
    }
}

fn made_accesses<'a>(graph: &Graph, lp: &'a Loop) -> impl Iterator<Item = &'a Access> {
    lp.accesses().filter(|access| !graph.is_false(access.when))
}

/// The values that an iteration has to compute.
fn roots(graph: &Graph, lp: &Loop) -> impl Iterator<Item = Value> {
    let carried = lp.carried.iter().map(|carried| carried.next);
    let exits = lp.exits().map(|exit| exit.when);
    let calls = lp.calls().flat_map(Call::operands);
    carried.chain(exits).chain(calls).chain(made_accesses(graph, lp).flat_map(|access| [access.value, access.when]))
}

/// The first few tests that may be branches within the body.
fn branch_tests(graph: &Graph, lp: &Loop) -> Vec<Value> {
    if !lp.hints.branches {
        return Vec::new();
    }
    let is_test = |node: Value| match graph[node].op {
        Op::Binary(Binary::Xor, _) => graph.scalar(node) == Scalar::Bool && graph.as_not(node).is_none(),
        Op::Compare(_) => true,
        _ => false,
    };
    let of_exits = graph.cone(lp.exits().map(|exit| exit.when));
    let nodes = graph.cone(roots(graph, lp)).into_iter();
    nodes.filter(|&node| is_test(node) && !of_exits.contains(&node)).take(TESTS_TRIED).collect()
}

/// Whether the counter alone decides when some store is made, as in every eighth iteration.
fn is_periodic(graph: &mut Graph, lp: &Loop) -> bool {
    let own = lp.definitions();
    let mut outside = graph.leaves((0..graph.size()).map(Value));
    outside.retain(|leaf| !own.contains(leaf));
    let mut affine = Affine::for_loop(lp, outside);
    lp.accesses().filter(|access| access.is_store).any(|store| {
        let leaves = graph.leaves([store.when]);
        leaves.iter().any(|leaf| own.contains(leaf)) && leaves.into_iter().all(|leaf| affine.is_induction(graph, leaf))
    })
}

/// `decided` is a test that has to be made, although nothing in the loop still uses it.
fn cycles_of_path(graph: &Graph, lp: &Loop, blends: &[Value], decided: Option<Value>, target: Target) -> f64 {
    let mut work = Work::default();
    for access in made_accesses(graph, lp) {
        let share = if graph.is_true(access.when) { 1.0 } else { CONDITIONAL_ACCESS };
        work.add_scaled(Work::of_access(access.is_store), share);
    }
    let nodes = graph.cone(roots(graph, lp).chain(decided));
    for &node in &nodes {
        let is_branch = graph[node].op == Op::Select || graph.scalar(node) == Scalar::Bool;
        work.add_scaled(operations::work(graph, target, node), if is_branch { AS_BRANCH } else { 1.0 });
    }
    let latencies = lp.carried.iter().filter_map(|carried| recurrence(graph, &nodes, carried, blends, target));
    let calls = lp.calls().filter(|call| call.result.is_some() && !call.is_rare && !graph.is_false(call.when)).count();
    let bound = latencies.fold(work.cycles().max(LEAST_CYCLES), f64::max) + CYCLES_PER_CALL * calls as f64;

    let comparisons = nodes.iter().filter(|&&node| matches!(graph[node].op, Op::Compare(_))).count();
    bound + CYCLES_PER_CONDITION * comparisons.saturating_sub(1).min(MOST_CONDITIONS_CHARGED) as f64
}

/// The latency from a carried value to its next, if there is a path. `nodes` have their operands first.
fn recurrence(graph: &Graph, nodes: &[Value], carried: &Carried, blends: &[Value], target: Target) -> Option<f64> {
    let mut latencies = FxHashMap::from_iter([(carried.phi, 0.0)]);
    for &node in nodes {
        let operands = graph[node].args.iter().map(|arg| latencies.get(arg).copied());
        let latency = if graph[node].op == Op::Select && !blends.contains(&node) {
            // A predicted branch hides its condition, and may take the shorter arm.
            operands.skip(1).flatten().reduce(f64::min)
        } else {
            operands.flatten().reduce(f64::max).map(|before| before + operations::latency(graph, target, node))
        };
        if let Some(latency) = latency {
            latencies.insert(node, latency);
        }
    }
    latencies.get(&carried.next).copied()
}
