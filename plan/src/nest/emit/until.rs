//! An inner loop without a count, which each lane or copy leaves in an iteration of its own.
//!
//! ```c
//! while (low < high) { middle = (low + high) / 2; if (table[middle] < key) low = middle + 1; else high = middle; }
//! ```
//!
//! The loop goes on until all are through. One that is through keeps the values with which it began its last iteration,
//! and so runs that iteration again. It loads what it has loaded before, raises no new flag, and comes to the same
//! results, so nothing has to be masked.
//!
//! A limit such as `steps < most` stops all lanes that are still going at once, so it is tested on scalars.
//!
//! In `while (norm(z) < 4) z = z * z + c;` the update has to wait for the test, which gives idle operands to the lanes that
//! leave. So until the first lane is through, such a loop runs in a version whose test is a branch that the CPU predicts.

use itertools::Itertools;

use super::loops::at_iteration;
use super::{Emitter, State, in_every_lane};
use crate::analysis::poly::Poly;
use crate::cost::nest as cost;
use crate::ir::builder::{Builder, RARELY};
use crate::ir::form::Carried;
use crate::ir::graph::{Graph, Value};
use crate::ir::op::Binary;
use crate::ir::program::Variable;
use crate::ir::types::Scalar;
use crate::lower::widen::{Lanes, Wide};
use crate::nest::loops::Loop;

/// A way out that is taken in the same iteration by all lanes that get so far.
struct Limit {
    is_reached: Value,
    /// The other ways out.
    breaks: Value,
    /// The carried value that it tests, an integer, so that counting on raises no flag.
    counter: Carried,
    /// What that is in the lanes that are still going.
    count: Variable,
}

impl<'a> Emitter<'a> {
    pub(super) fn iterate_until(&mut self, lp: &'a Loop, until: Value, copies: &[Lanes<'a>], states: &[State]) {
        let limit = if let [lanes] = copies { self.limit(lp, until, &mut lanes.fork()) } else { None };
        let together = copies.len() as u32 * copies[0].width;
        let mut steps = cost::steps_until_exit(together);
        let gains_by_branch = together > 1 && lp.body.is_empty() && updates_wait_for_test(&self.nest.graph, lp, until);
        if gains_by_branch && self.work_stays_below_test(lp, until) {
            let steps_with_all = cost::steps_until_first_exit(together);
            self.iterate_while_all_go_on(lp, until, copies, states, limit.as_ref(), steps_with_all);
            steps -= steps_with_all;
        }
        let until = limit.as_ref().map_or(until, |limit| limit.breaks);
        let label = self.b.open(true);
        let mut inside = begin_iteration(&mut self.b, lp, copies, states);
        if lp.is_innermost() {
            self.innermost_body(lp, &mut inside, None);
        } else {
            self.outer_body(lp, &mut inside, &[], &[]);
        }

        let b = &mut self.b;
        for (lanes, state) in inside.iter_mut().zip(states) {
            for (carried, held) in lp.carried.iter().zip(state) {
                let value = if together == 1 {
                    in_every_lane(b, lanes, carried.next)
                } else {
                    next_unless_through(b, lanes, carried, until)
                };
                held.set(b, &value);
            }
        }

        // The test comes last, since LLVM packs and unpacks a mask that is used beyond its own block.
        let are_through = inside.iter_mut().map(|lanes| lanes.all(b, until)).collect_vec();
        let mut all_are_through = b.all(are_through);
        if let Some(limit) = limit {
            let is_reached = limit.is_reached(b, &copies[0]);
            limit.advance(b, &copies[0]);
            all_are_through = b.or(all_are_through, is_reached);
        }
        let leaving = b.open(false);
        for (lanes, state) in inside.iter().zip(states) {
            let mut lanes = lanes.clone();
            for (result, held) in lp.results.iter().zip(&state[lp.carried.len()..]) {
                let value = in_every_lane(b, &mut lanes, result.inside);
                held.set(b, &value);
            }
        }
        b.leave(label);
        b.close_if(leaving, all_are_through, RARELY);
        b.close(label, steps);
    }

    /// The conditions that have the same outcome in every iteration that is the last for no lane.
    fn decided(&self, lp: &Loop, until: Value) -> Vec<(Value, bool)> {
        let mut decided = consequences(&self.nest.graph, until, false);
        // One that is fixed may also say which lanes are active, and the outcome holds only for those.
        decided.retain(|&(condition, _)| self.legal.tree().changes_in(self.nest, lp, [condition]));
        decided
    }

    /// Without its idle operand, an operation such as `1 / scale` would be fixed, and move in front of the loop.
    fn work_stays_below_test(&self, lp: &Loop, until: Value) -> bool {
        let mut graph = self.nest.graph.clone();
        let decided = self.decided(lp, until);
        let mut outcomes = decided.into_iter().map(|(condition, outcome)| (condition, graph.truth(outcome))).collect();
        let updates = lp.carried.iter().map(|carried| carried.next).collect_vec();
        let idled = graph.raisers(updates.iter().copied());
        let updates = updates.into_iter().map(|next| graph.substitute(next, &mut outcomes)).collect_vec();
        let is_carried = |leaf: &Value| lp.carried.iter().any(|carried| carried.phi == *leaf);
        let stays = |raiser: Value| idled.contains(&raiser) || graph.leaves([raiser]).iter().any(is_carried);
        graph.raisers(updates).into_iter().all(stays)
    }

    /// Runs the iterations that are the last for no lane. There the exit's conditions are constants.
    fn iterate_while_all_go_on(
        &mut self,
        lp: &Loop,
        until: Value,
        copies: &[Lanes<'a>],
        states: &[State],
        limit: Option<&Limit>,
        steps: f64,
    ) {
        let decided = self.decided(lp, until);
        let b = &mut self.b;
        let label = b.open(true);
        let mut inside = begin_iteration(b, lp, copies, states);
        let is_reached = limit.map(|limit| limit.is_reached(b, &copies[0]));
        let breaks = limit.map_or(until, |limit| limit.breaks);
        let are_through = inside.iter_mut().map(|lanes| lanes.any(b, breaks)).collect_vec();
        let is_one_through = b.any(are_through.into_iter().chain(is_reached));
        b.leave_if(is_one_through, label);
        if let Some(limit) = limit {
            limit.advance(b, &copies[0]);
        }
        for (lanes, state) in inside.iter().zip(states) {
            let mut lanes = lanes.fork();
            for &(condition, outcome) in &decided {
                lanes.bind_scalar(condition, b.truth(outcome));
            }
            for (carried, held) in lp.carried.iter().zip(state) {
                let value = in_every_lane(b, &mut lanes, carried.next);
                held.set(b, &value);
            }
        }
        b.close(label, steps);
    }

    fn limit(&mut self, lp: &Loop, until: Value, lanes: &mut Lanes) -> Option<Limit> {
        let nest = self.nest;
        let (left, right) = nest.graph.as_binary(until, Binary::Or).filter(|_| lanes.width > 1)?;
        let mut is_uniform = |value: Value, counter: Value| {
            let mut others = nest.graph.leaves([value]).into_iter().filter(|&leaf| leaf != counter);
            others.all(|leaf| !self.legal.tree().changes_in(nest, lp, [leaf]) && !lanes.varies(leaf))
        };
        let ways = [(left, right), (right, left)].into_iter().cartesian_product(&lp.carried);
        let ((is_reached, breaks), counter) = ways.into_iter().find(|&((way_out, _), counter)| {
            let values = [way_out, counter.init, counter.next];
            let has_floats = nest.graph.cone(values).into_iter().any(|value| nest.graph.scalar(value).is_float());
            !has_floats && values.into_iter().all(|value| is_uniform(value, counter.phi))
        })?;
        let start = lanes.scalar(&mut self.b, counter.init);
        Some(Limit { is_reached, breaks, counter: *counter, count: self.b.variable(start) })
    }
}

impl Limit {
    /// Whether this iteration is the last.
    fn is_reached(&self, b: &mut Builder, outside: &Lanes) -> Value {
        self.in_this_iteration(b, outside, self.is_reached)
    }

    fn advance(&self, b: &mut Builder, outside: &Lanes) {
        let next = self.in_this_iteration(b, outside, self.counter.next);
        b.set(self.count, next);
    }

    fn in_this_iteration(&self, b: &mut Builder, outside: &Lanes, value: Value) -> Value {
        let mut scalars = outside.fork();
        scalars.bind_scalar(self.counter.phi, b.get(self.count));
        scalars.scalar(b, value)
    }
}

/// The copies, with the carried values that their states hold.
fn begin_iteration<'a>(b: &mut Builder, lp: &Loop, copies: &[Lanes<'a>], states: &[State]) -> Vec<Lanes<'a>> {
    let mut inside = Vec::new();
    for (lanes, state) in copies.iter().zip(states) {
        let values = state[..lp.carried.len()].iter().map(|held| held.get(b)).collect_vec();
        inside.push(at_iteration(lp, lanes, &Poly::default(), &values));
    }
    inside
}

/// Whether floating-point updates stand below the exit, so that their operands are chosen by its test.
fn updates_wait_for_test(graph: &Graph, lp: &Loop, until: Value) -> bool {
    let updates = lp.carried.iter().map(|carried| carried.next).filter(|&next| graph.scalar(next).is_float());
    let needed = graph.cone(updates);
    consequences(graph, until, false).iter().any(|(condition, _)| needed.contains(condition))
}

/// A condition with its outcome, and the parts of it that this settles with theirs.
fn consequences(graph: &Graph, condition: Value, outcome: bool) -> Vec<(Value, bool)> {
    let mut decided = vec![(condition, outcome)];
    let joint = if outcome { Binary::And } else { Binary::Or };
    if let Some((left, right)) = graph.as_binary(condition, joint) {
        decided.extend(consequences(graph, left, outcome));
        decided.extend(consequences(graph, right, outcome));
    } else if let Some(opposite) = graph.as_not(condition) {
        decided.extend(consequences(graph, opposite, !outcome));
    }
    decided
}

fn next_unless_through(b: &mut Builder, lanes: &mut Lanes, carried: &Carried, until: Value) -> Wide {
    let scalar = lanes.source.scalar(carried.phi);
    let operands = [until, carried.phi, carried.next];
    if lanes.width == 1 {
        let [is_through, old, new] = operands.map(|value| lanes.scalar(b, value));
        return Wide::Uniform(b.select(is_through, old, new));
    }
    if scalar == Scalar::Bool {
        let [through, old, new] = operands.map(|value| lanes.bits(b, value));
        let kept = b.and(old, through);
        let changed = b.and_not(new, through);
        return Wide::Bits(b.or(kept, changed));
    }
    let mut pieces = Vec::new();
    for span in lanes.spans(b, scalar) {
        let [is_through, old, new] = operands.map(|value| lanes.vector(b, value, span));
        pieces.push(b.select(is_through, old, new));
    }
    pieces.into()
}
