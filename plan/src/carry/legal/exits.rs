//! Sorts exits into those that only bound the trip count and those that the data decide.
//!
//! In `for (i = 0; i < n; i++) { if (i >= size) abort(); if (x[i] == 0) break; ... }` the vector loop stops short of `n`
//! and `size`, and only the last test is made in each step.

use itertools::Itertools;

use super::cycles::Cycle;
use crate::analysis::logic::Logic;
use crate::analysis::poly::Poly;
use crate::analysis::variance::Variance;
use crate::carry::body::Body;
use crate::ir::form::ExitKind;
use crate::ir::graph::{Graph, Value};
use crate::ir::op::{Binary, Cast, Compare, Op};
use crate::ir::types::Scalar;
use crate::lower::scan::Combine;

pub struct Exits {
    /// How many iterations are certain to pass every countable exit, if there is one.
    pub count: Option<Value>,
    /// The count at which the loop is complete, if the program may then skip the original.
    pub complete: Option<Value>,
    /// The iterations that the loop has left, as far as is known. Unlike `count`, they go on past a wrap.
    pub left: Option<Value>,
    /// The same if no bounds check fails. Every entry computes this, and it is much cheaper.
    pub expected: Option<Value>,
    pub checked: Vec<Check>,
}

/// An exit that is decided for a whole step before any of its stores.
#[derive(Clone, Copy)]
pub struct Check {
    /// How many exits stand above it.
    pub position: usize,
    pub kind: ExitKind,
    /// No lane may have this; or, if there is `room`, only that many in an episode.
    pub when: Value,
    pub room: Option<Value>,
}

impl Exits {
    pub fn may_stop_early(&self) -> bool {
        self.checked.iter().any(|check| check.kind != ExitKind::Fatal)
    }
}

pub fn sort(body: &mut Body, can_finish: bool, needs: &mut Vec<Poly>) -> Exits {
    let mut affine = body.affine();
    let mut limits = body.assumptions.limits.clone();
    let Body { graph, logic, lp, .. } = body;
    let mut ordinary_limits = limits.clone();
    let mut ends = Vec::new();
    let mut checked = Vec::new();
    let mut never_true = Vec::new();
    for (position, exit) in lp.exits().enumerate() {
        let mut uncounted = Vec::new();
        for alternative in alternatives(graph, logic, exit.when) {
            // A bounds check under a condition is taken for one that is always made.
            let is_fatal = exit.kind == ExitKind::Fatal;
            let tests = if is_fatal { graph.parts(alternative, Binary::And) } else { vec![alternative] };
            let counted =
                tests.into_iter().rev().find_map(|test| Some((test, affine.first_exit(graph, test, lp.counter)?)));
            let Some((test, first)) = counted else {
                uncounted.push(alternative);
                continue;
            };
            if exit.kind != ExitKind::Latch {
                never_true.push(test);
            }
            let trips = &first.poly + 1;
            if exit.kind == ExitKind::Latch {
                ends.push(trips.materialize(graph));
            }
            if !can_finish || exit.kind != ExitKind::Latch {
                let limit = first.poly.materialize(graph);
                limits.push(limit);
                if !is_fatal {
                    ordinary_limits.push(limit);
                }
            }
            needs.extend(first.needs);
            needs.push(trips);
        }
        let when = graph.any(uncounted);
        if !graph.is_false(when) {
            checked.push(Check { position, kind: exit.kind, when, room: None });
        }
    }
    let end = ends.into_iter().reduce(|a, b| graph.min(a, b));
    let complete = end.filter(|_| can_finish);
    let mut least = |limits: Vec<Value>| limits.into_iter().chain(complete).unique().reduce(|a, b| graph.min(a, b));
    let count = least(limits);
    let past_wraps = end.filter(|_| body.assumptions.wraps);
    let left = past_wraps.or(count);
    let expected = past_wraps.or(least(ordinary_limits)).or(count);
    for test in never_true {
        assume_false(body, &mut checked, test);
    }
    Exits { count, complete, left, expected, checked }
}

/// Conditions of which one holds exactly when `exit` does, with every comparison that suffices standing alone.
fn alternatives(graph: &mut Graph, logic: &mut Logic, exit: Value) -> Vec<Value> {
    let mut tests = graph.cone([exit]);
    tests.retain(|&value| matches!(graph[value].op, Op::Compare(_)));
    let mut sufficient = tests.into_iter().flat_map(|test| [test, graph.not(test)]).collect_vec();
    sufficient.retain(|&test| logic.implies(graph, test, exit));
    let any = graph.any(sufficient.iter().copied());
    let none = graph.not(any);
    let rest = logic.assuming(graph, exit, none);
    sufficient.into_iter().chain(graph.parts(rest, Binary::Or)).collect()
}

/// No step reaches an iteration in which `test` holds, so whatever else it decides is unconditional.
fn assume_false(body: &mut Body, checked: &mut [Check], test: Value) {
    let negated = body.graph.as_not(test);
    let comparison = negated.unwrap_or(test);
    let outcome = body.graph.truth(negated.is_some());
    body.replace(comparison, outcome);
    for check in checked {
        check.when = body.graph.replace(check.when, comparison, outcome);
    }
}

impl Check {
    /// Turns `if (k == capacity) break;` into a count of the cursor's advances, so that no lane needs the cursor.
    pub fn count_room(&mut self, body: &mut Body, cycles: &[Cycle], variance: &Variance) {
        let tests = body.graph.parts(self.when, Binary::And);
        for (cycle, test) in cycles.iter().cartesian_product(tests) {
            if let Some(counted) = self.as_capacity_test(body, variance, cycle, test) {
                *self = counted;
                return;
            }
        }
    }

    fn as_capacity_test(self, body: &mut Body, variance: &Variance, cycle: &Cycle, test: Value) -> Option<Self> {
        let graph = &mut body.graph;
        let cursor = cycle.first();
        let update = cycle.update()?;
        let counts_by_one = update.op == Some(Combine::ADD) && update.fresh.is_none() && graph.is_true(update.operand?);
        let (compare, a, b, holds) = graph.as_test(test)?;
        let is_equality = compare == Compare::Equal;
        let (tested, limit) = if is_equality && variance.varies(graph, b) { (b, a) } else { (a, b) };
        let is_one_ahead = graph.as_with(tested, Binary::Add) == Some((cursor.phi, 1));
        let tests_cursor = is_one_ahead || tested == cursor.phi || tested == cursor.next;
        let means_full = holds == is_equality && !variance.varies(graph, limit);
        if !(counts_by_one && tests_cursor && means_full) {
            return None;
        }

        // How far beyond its last advance the tested value can be.
        let only_when_advancing = tested != cursor.next && body.logic.implies(graph, self.when, update.applied);
        let margin = i64::from(is_one_ahead) + i64::from(!only_when_advancing);
        let gap = graph.sub(limit, cursor.init);
        let no_room = graph.int(-1);
        let gap = graph.cast(Cast::ZExt, gap, Scalar::I64);
        let halved = graph.with(Binary::LShr, gap, 1);
        let is_huge = graph.less_than(gap, 0);
        let gap = graph.select(is_huge, halved, gap);
        let room = graph.with(Binary::Sub, gap, margin);
        let is_past = if is_equality { graph.truth(false) } else { graph.compare(compare, limit, cursor.init) };
        Some(Self { when: update.applied, room: Some(graph.select(is_past, no_room, room)), ..self })
    }
}
