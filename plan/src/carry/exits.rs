//! Sorts exits into those that only bound the trip count and those that the data decide.

use itertools::Itertools;

use super::body::Body;
use super::cycles::Cycle;
use crate::analysis::affine::Affine;
use crate::ir::op::{Cast, Compare};
use crate::ir::types::Scalar;
use crate::lower::scan::Combine;

use crate::analysis::logic::Logic;
use crate::analysis::poly::Poly;
use crate::ir::form::ExitKind;
use crate::ir::graph::{Graph, Value};
use crate::ir::op::{Binary, Op};

pub struct Exits {
    /// How many iterations are certain to pass every countable exit, if there is one.
    pub count: Option<Value>,
    /// The count at which the loop is complete, if the program may then skip the original.
    pub complete: Option<Value>,
    pub checked: Vec<Check>,
}

/// An exit that is decided for a whole step before any of its stores.
#[derive(Clone, Copy)]
pub struct Check {
    /// Its place among all exits.
    pub place: usize,
    pub kind: ExitKind,
    /// No lane may have this; or, if there is `room`, only that many in all.
    pub when: Value,
    pub room: Option<Value>,
}

/// Conditions of which one holds exactly when `exit` does, with every comparison that suffices standing alone.
fn alternatives(graph: &mut Graph, logic: &mut Logic, exit: Value) -> Vec<Value> {
    let tests = graph.cone([exit]).into_iter().filter(|&value| matches!(graph[value].op, Op::Compare(_))).collect_vec();
    let mut sufficient = tests.into_iter().flat_map(|test| [test, graph.not(test)]).collect_vec();
    sufficient.retain(|&test| logic.implies(graph, test, exit));
    let any = graph.any(sufficient.iter().copied());
    let none = graph.not(any);
    let rest = logic.assuming(graph, exit, none);
    sufficient.into_iter().chain(graph.parts(rest, Binary::Or)).collect()
}

impl Body {
    /// Turns a test of a cursor against its capacity into a count of its advances, so that no lane needs the cursor.
    pub fn count_room(&mut self, check: &mut Check, cycles: &[Cycle], affine: &mut Affine) -> Option<()> {
        let (graph, logic) = (&mut self.graph, &mut self.logic);
        let tests = graph.parts(check.when, Binary::And);
        let (advances, room) = cycles.iter().cartesian_product(tests).find_map(|(cycle, test)| {
            let (member, update) = (cycle.members[0], cycle.update()?);
            let counts = update.op == Some(Combine::ADD) && update.fresh.is_none() && graph.is_true(update.operand?);
            let (test, a, b, holds) = graph.as_test(test).filter(|_| counts)?;
            let (cursor, limit) = if test == Compare::Equal && affine.varies(graph, b) { (b, a) } else { (a, b) };
            let is_advanced = graph.as_with(cursor, Binary::Add) == Some((member.phi, 1));
            let is_full = holds == (test == Compare::Equal) && !affine.varies(graph, limit);
            (is_full && (is_advanced || [member.phi, member.next].contains(&cursor))).then_some(())?;
            // How far beyond its last advance the tested value can be.
            let only_advancing = cursor != member.next && logic.implies(graph, check.when, update.applied);
            let margin = i64::from(is_advanced) + i64::from(!only_advancing);
            let (gap, none) = (graph.sub(limit, member.init), graph.int(-1));
            let gap = graph.cast(Cast::ZExt, gap, Scalar::I64);
            let halved = graph.with(Binary::LShr, gap, 1);
            let is_huge = graph.less_than(gap, 0);
            let gap = graph.select(is_huge, halved, gap);
            let (room, is_past) = (
                graph.with(Binary::Sub, gap, margin),
                if test == Compare::Equal { graph.truth(false) } else { graph.compare(test, limit, member.init) },
            );
            Some((update.applied, graph.select(is_past, none, room)))
        })?;
        (check.when, check.room) = (advances, Some(room));
        Some(())
    }
    pub fn exits(&mut self, can_finish: bool, needs: &mut Vec<Poly>) -> Exits {
        let mut affine = self.affine();
        let (graph, counter) = (&mut self.graph, self.lp.counter);
        let (mut limits, mut ends, mut checked, mut never) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
        for (place, &exit) in self.lp.exits().enumerate() {
            let mut unknown = Vec::new();
            for part in alternatives(graph, &mut self.logic, exit.when) {
                // A bounds check under a condition is taken for one that is always made.
                let tests = if exit.kind == ExitKind::Fatal { graph.parts(part, Binary::And) } else { vec![part] };
                let Some((test, first)) =
                    tests.into_iter().rev().find_map(|test| Some((test, affine.first_exit(graph, test, counter)?)))
                else {
                    unknown.push(part);
                    continue;
                };
                let finishes = can_finish && exit.kind == ExitKind::Latch;
                never.extend((exit.kind != ExitKind::Latch).then_some(test));
                if finishes { &mut ends } else { &mut limits }
                    .push((&first.poly + i128::from(finishes)).materialize(graph));
                needs.extend(first.needs.into_iter().chain([&first.poly + 1]));
            }
            let when = graph.any(unknown);
            checked.extend((!graph.is_false(when)).then_some(Check { place, kind: exit.kind, when, room: None }));
        }
        let complete = ends.into_iter().reduce(|a, b| graph.min(a, b));
        let count = limits.into_iter().chain(complete).unique().reduce(|a, b| graph.min(a, b));
        // No step reaches an iteration in which these tests hold, so whatever else they guard is unconditional.
        for test in never {
            let inner = self.graph.as_not(test);
            let outcome = self.graph.truth(inner.is_some());
            self.replace(inner.unwrap_or(test), outcome);
            checked
                .iter_mut()
                .for_each(|exit| exit.when = self.graph.replace(exit.when, inner.unwrap_or(test), outcome));
        }
        Exits { count, complete, checked }
    }
}
