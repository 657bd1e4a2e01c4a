//! Sorts exits into those that only bound the trip count and those that the data decide.

use itertools::Itertools;

use super::body::Body;

use crate::analysis::logic::Logic;
use crate::analysis::poly::Poly;
use crate::ir::form::{Exit, ExitKind};
use crate::ir::graph::{Graph, Value};
use crate::ir::op::{Binary, Op};

pub struct Exits {
    /// How many iterations are certain to pass every countable exit, if there is one.
    pub count: Option<Value>,
    /// The count at which the loop is complete, if the program may then skip the original.
    pub complete: Option<Value>,
    /// Each is decided for a whole step before any of its stores, and comes with its place among all exits.
    pub checked: Vec<(usize, Exit)>,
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
            checked.extend((!graph.is_false(when)).then_some((place, Exit { when, ..exit })));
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
                .for_each(|(_, exit)| exit.when = self.graph.replace(exit.when, inner.unwrap_or(test), outcome));
        }
        Exits { count, complete, checked }
    }
}
