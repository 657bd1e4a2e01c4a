//! The way into a nest's new code, and back out of it.
//!
//! ```text
//! the prelude's loads
//! if a trip count is too small: decline
//! if a guard fails: decline
//! dispatch
//! the root
//! hand the carried values back; finish, or leave the last iteration to the original
//! ```

use super::{Emitter, Iterations, Purpose, State};
use crate::cost::nest::{self as cost, Estimate};
use crate::ir::builder::Builder;
use crate::ir::graph::Value;
use crate::ir::op::Binary;
use crate::ir::program::{Program, Statement, Variable};
use crate::lower::widen::Lanes;
use crate::nest::context::Nest;
use crate::nest::legal::Legal;
use crate::nest::loops::Loop;
use crate::nest::schedule::{Mode, vector_lanes};
use crate::nest::tree::Tree;
use crate::refusal::Refusal;
use crate::target::Target;

/// The tests of trip counts.
#[derive(Default)]
struct CountTests {
    /// The cheapest first.
    too_short: Vec<Value>,
    /// The counters of the loops in lanes that pass with half a vector.
    halved: Vec<Value>,
}

/// With `is_forced`, the new code is entered even for too little work to gain.
pub fn program(
    nest: &mut Nest,
    legal: &Legal,
    target: Target,
    estimate: Estimate,
    is_forced: bool,
) -> Result<Program, Refusal> {
    let tree = legal.tree();
    let deepest = deepest_loops(tree);
    let CountTests { mut too_short, halved } = count_tests(nest, legal, target, estimate.is_heavy(deepest.len()));
    if !is_forced {
        too_short.push(has_too_little_work(nest, tree, &deepest, estimate));
    }
    if too_short.iter().any(|&test| nest.graph.is_true(test)) {
        return Err(Refusal::TooShort);
    }
    let guard = legal.guard(nest)?;

    let carried = &nest.form.root.carried;
    let b = Builder::new(target, carried.iter().map(|carried| nest.graph[carried.phi].ty));
    let mut emitter = Emitter::new(nest, legal, b, Purpose::Running { halved });
    let mut top = emitter.prelude();
    enter(&mut emitter.b, &mut top, &too_short, guard);
    let state = emitter.enter_root(&mut top);
    let trips = &tree.root.trips - i128::from(tree.iterations_left_to_original(&tree.root));
    let trips = top.translate(&mut emitter.b, &trips);
    emitter.run_root(&mut top, &state, Iterations::up_to(trips));
    hand_over(&mut emitter.b, nest, tree, &mut top, &state);
    Ok(emitter.b.finish(carried.len()))
}

/// The loops around the access that has the most.
fn deepest_loops(tree: &Tree) -> Vec<&Loop> {
    let paths = tree.root.nested_accesses().into_iter().map(|nested| nested.loops);
    paths.max_by_key(Vec::len).unwrap_or_default()
}

/// For a loop in lanes the test is not just about speed: it has no remainder for less than its narrowest step.
/// A ragged loop has one, and needs no test.
fn count_tests(nest: &mut Nest, legal: &Legal, target: Target, is_heavy: bool) -> CountTests {
    let tree = legal.tree();
    let mut tests = CountTests::default();
    for lp in tree.root.loops().into_iter().filter(|lp| !tree.is_ragged(lp)) {
        let together = match legal.mode(lp) {
            Some(Mode::Lanes(width)) => {
                let lanes = vector_lanes(nest, lp, target).min(width);
                let is_outer_and_open = !lp.is_innermost() && lp.trips.as_constant().is_none();
                if is_heavy && is_outer_and_open && lanes >= cost::LEAST_LANES_TO_HALVE {
                    tests.halved.push(lp.counter);
                    lanes / 2
                } else {
                    lanes
                }
            }
            Some(Mode::Copies(_)) => 2,
            _ => continue,
        };
        let trips = lp.trips.materialize(&mut nest.graph);
        tests.too_short.push(nest.graph.less_than(trips, together + tree.iterations_left_to_original(lp)));
    }
    tests
}

/// A ragged loop is taken to be as long as the root.
fn has_too_little_work(nest: &mut Nest, tree: &Tree, deepest: &[&Loop], estimate: Estimate) -> Value {
    let graph = &mut nest.graph;
    let mut work = graph.int(1);
    for lp in deepest {
        let trips = if tree.is_ragged(lp) { &tree.root.trips } else { &lp.trips };
        let trips = trips.materialize(graph);
        work = graph.binary(Binary::Mul, work, trips);
    }
    let is_triangle = deepest.iter().any(|lp| tree.is_ragged(lp));
    graph.less_than(work, estimate.least_work(deepest.len(), is_triangle))
}

fn enter(b: &mut Builder, top: &mut Lanes, too_short: &[Value], guard: Value) {
    for &test in too_short {
        let is_short = top.scalar(b, test);
        b.decline_if(is_short);
    }
    let passes = top.scalar(b, guard);
    let fails = b.not(passes);
    b.decline_if(fails);
    b.push(Statement::Dispatch);
}

/// Sets the original loop's carried values to what they are after the iterations that have run.
fn hand_over(b: &mut Builder, nest: &Nest, tree: &Tree, top: &mut Lanes, state: &State) {
    let source_root = &nest.form.root;
    let left = tree.iterations_left_to_original(&tree.root);
    let done = top.translate(b, &(&nest.source_trips - i128::from(left)));
    let mut end = top.fork();
    end.set_counter(source_root.counter, done);
    for (carried, held) in tree.root.carried.iter().zip(state) {
        end.bind(carried.phi, held.get(b));
    }
    for (carried, number) in source_root.carried.iter().zip(0..) {
        let value = end.scalar(b, carried.phi);
        b.set(Variable(number), value);
    }
    if left == 0 {
        b.push(Statement::Finish);
    }
}
