//! The way into a nest's new code, and back out of it.
//!
//! ```text
//! the prelude's loads
//! if a trip count is too small: decline
//! dispatch
//! if a guard fails: decline
//! the root, or a strip of it
//! hand the carried values back; finish, pause, or leave the last iteration to the original
//! ```

use super::{Emitter, Iterations, Purpose, State};
use crate::analysis::poly::Poly;
use crate::cost::nest::{self as cost, Estimate};
use crate::cost::race::{Call, GAIN_TO_TRUST};
use crate::ir::builder::Builder;
use crate::ir::form::Carried;
use crate::ir::graph::Value;
use crate::ir::op::Binary;
use crate::ir::program::{Program, Statement, Strips, Variable};
use crate::lower::widen::{Lanes, Wide};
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

/// How a nest's new code is chosen at run time.
#[derive(Clone, Copy, PartialEq)]
pub enum Entry {
    /// Whenever it is legal, even for too little work to gain.
    Forced,
    /// By the amount of work alone.
    Estimated,
    /// Likewise, and only if each loop has the iterations for a step of its main loop, since remainders may lose.
    InFullSteps,
    Raced,
}

pub fn program(
    nest: &mut Nest,
    legal: &Legal,
    target: Target,
    estimate: Estimate,
    entry: Entry,
) -> Result<Program, Refusal> {
    let tree = legal.tree();
    let deepest = deepest_loops(tree);
    let CountTests { mut too_short, halved } = count_tests(nest, legal, target, estimate.is_heavy(deepest.len()));
    let counts = Counts::of(nest, tree, &deepest);
    if entry != Entry::Forced {
        let is_triangle = deepest.iter().any(|lp| tree.is_ragged(lp));
        let work = nest.graph.binary(Binary::Mul, counts.root, counts.work_each);
        too_short.push(nest.graph.less_than(work, estimate.least_work(deepest.len(), is_triangle)));
    }
    if entry == Entry::InFullSteps {
        too_short.extend(lacks_full_steps(nest, legal));
    }
    if too_short.iter().any(|&test| nest.graph.is_true(test)) {
        return Err(Refusal::TooShort);
    }
    let guard = legal.guard(nest)?;

    let carried = &nest.form.root.carried;
    let mut b = Builder::new(target, carried.iter().map(|carried| nest.graph[carried.phi].ty));
    let grain = grain(nest, legal).filter(|_| entry == Entry::Raced);
    let strips = grain.map(|grain| b.strips(grain));
    let mut emitter = Emitter::new(nest, legal, b, Purpose::Running { halved });
    let mut top = emitter.prelude();
    let b = &mut emitter.b;
    for test in too_short {
        let is_short = top.scalar(b, test);
        b.decline_if(is_short);
    }
    let [iterations, work_each, row] = [counts.root, counts.work_each, counts.row].map(|count| top.scalar(b, count));
    // Short inner loops do not repay a probe, and in strips it costs little to find that out.
    let is_doubtful = grain.is_some() && nest.probe.as_ref().is_some_and(|probe| probe.has_tests());
    let is_promising = estimate.gain() >= GAIN_TO_TRUST && !is_doubtful;
    let sizes = Call { iterations, inner: Some((work_each, row)), is_promising }.sizes(b);
    b.push(Statement::Dispatch(sizes));
    let passes = top.scalar(b, guard);
    let fails = b.not(passes);
    b.decline_if(fails);
    b.check_guards_raise_no_flag()?;

    // Whatever is the same throughout the nest would be computed above the probe, whose first test may fail.
    let below_probe = b.next_label();
    let state = emitter.enter_root(&mut top);
    let left = tree.iterations_left_to_original(&tree.root);
    let trips = top.translate(&mut emitter.b, &(&tree.root.trips - i128::from(left)));
    match strips {
        Some(strips) => run_strip(&mut emitter, nest, tree, &mut top, &state, strips, &trips),
        None => {
            emitter.run_root(&mut top, &state, Iterations::up_to(trips));
            let b = &mut emitter.b;
            let done = top.translate(b, &(&nest.source_trips - i128::from(left)));
            hand_over(b, nest, tree, &top, &state, done);
            if left == 0 {
                b.push(Statement::Finish);
            }
        }
    }
    if nest.probe.as_ref().is_some_and(|probe| probe.has_tests()) {
        emitter.b.check_work_stays_in(below_probe, 0, &nest.form.root.pure_calls())?;
    }
    Ok(Program { compares_more: emitter.reloads_finished_lanes, ..emitter.b.finish(carried.len()) })
}

/// The iterations that the root takes at a time, if the original can take over between any two such steps.
fn grain(nest: &Nest, legal: &Legal) -> Option<u32> {
    if nest.must_finish_in_original(legal.tree()) {
        return None;
    }
    let root = &legal.tree().root;
    let source = &nest.form.root;
    let is_the_sources = |carried: &Carried| source.carried.iter().any(|own| own.phi == carried.phi);
    if root.counter != source.counter || nest.form.is_run || !root.carried.iter().all(is_the_sources) {
        return None;
    }
    match legal.mode(root) {
        Some(Mode::Lanes(together) | Mode::Copies(together)) => Some(together),
        _ => Some(1),
    }
}

fn run_strip<'a>(
    emitter: &mut Emitter<'a>,
    nest: &Nest,
    tree: &Tree,
    top: &mut Lanes<'a>,
    state: &State,
    strips: Strips,
    trips: &Poly,
) {
    let b = &mut emitter.b;
    take_over(b, nest, tree, state);
    let from = b.get(strips.done);
    let stop = b.get(strips.stop);
    let trips = b.sum(trips);
    let to = b.min(trips, stop);
    emitter.run_root(top, state, Iterations::new(from.into(), to.into()));

    let b = &mut emitter.b;
    hand_over(b, nest, tree, top, state, to.into());
    b.set(strips.done, to);
    if tree.iterations_left_to_original(&tree.root) == 0 {
        let is_complete = b.identical(to, trips);
        b.when(is_complete, 1.0, |b| b.push(Statement::Finish));
    }
}

/// The loops around the access that has the most.
fn deepest_loops(tree: &Tree) -> Vec<&Loop> {
    let paths = tree.root.nested_accesses().into_iter().map(|nested| nested.loops);
    paths.filter(|path| !path.iter().any(|lp| tree.is_edge(lp))).max_by_key(Vec::len).unwrap_or_default()
}

/// For a loop in lanes the test is not just about speed: it has no remainder for less than its narrowest step.
/// A loop that is ragged or runs in turn has one, and needs no test.
fn count_tests(nest: &mut Nest, legal: &Legal, target: Target, is_heavy: bool) -> CountTests {
    let tree = legal.tree();
    let mut tests = CountTests::default();
    for lp in tree.root.loops().into_iter().filter(|lp| !tree.is_ragged(lp) && !lp.runs_in_turn) {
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

/// For each loop in lanes or copies, whether its main loop would not run.
fn lacks_full_steps(nest: &mut Nest, legal: &Legal) -> Vec<Value> {
    let mut tests = Vec::new();
    for lp in legal.tree().root.loops().into_iter().filter(|lp| !legal.tree().is_ragged(lp)) {
        if let Some(Mode::Lanes(together) | Mode::Copies(together)) = legal.mode(lp) {
            let trips = lp.trips.materialize(&mut nest.graph);
            tests.push(nest.graph.less_than(trips, together));
        }
    }
    tests
}

/// How much a nest has to do. A ragged loop is taken to be as long as the root.
struct Counts {
    root: Value,
    /// The innermost iterations in one of the root's.
    work_each: Value,
    /// The innermost loop's.
    row: Value,
}

impl Counts {
    fn of(nest: &mut Nest, tree: &Tree, deepest: &[&Loop]) -> Self {
        let graph = &mut nest.graph;
        let root = tree.root.trips.materialize(graph);
        let mut counts = Self { root, work_each: graph.int(1), row: root };
        for lp in deepest.iter().skip(1) {
            counts.row = if tree.is_ragged(lp) { root } else { lp.trips.materialize(graph) };
            counts.work_each = graph.binary(Binary::Mul, counts.work_each, counts.row);
        }
        counts
    }
}

/// Gives the root the carried values that the original loop has.
pub(super) fn take_over(b: &mut Builder, nest: &Nest, tree: &Tree, state: &State) {
    for (carried, held) in tree.root.carried.iter().zip(state) {
        let number = nest.form.root.carried.iter().position(|own| own.phi == carried.phi);
        let value = b.get(Variable(number.expect("the root carries only what the source does") as u32));
        held.set(b, &Wide::Uniform(value));
    }
}

/// Sets the original loop's carried values to what they are after `done` iterations.
pub(super) fn hand_over(b: &mut Builder, nest: &Nest, tree: &Tree, top: &Lanes, state: &State, done: Poly) {
    let source_root = &nest.form.root;
    let mut end = top.fork();
    end.set_counter(source_root.counter, done);
    for (carried, held) in tree.root.carried.iter().zip(state) {
        end.bind(carried.phi, held.get(b));
    }
    for (carried, number) in source_root.carried.iter().zip(0..) {
        let value = end.scalar(b, carried.phi);
        b.set(Variable(number), value);
    }
}
