//! Finds the arms of choices that are worth a branch, so that a step in which no lane takes one can skip it.
//!
//! In `limiter = a * b > 0 ? (a / dx + b / dy) / 6 : 0;` the divisions take most of a step's time, and in a smooth field
//! few lanes need them.

use rustc_hash::FxHashSet;

use super::Analysis;
use crate::carry::body::Role;
use crate::cost::carry::DIVISIONS_WORTH_A_BRANCH;
use crate::ir::graph::{Graph, Value};
use crate::ir::op::{Binary, Math, Op};

pub struct CostlyArm {
    pub choice: Value,
    pub condition: Value,
    /// The outcome of the condition that takes this arm.
    pub outcome: bool,
    pub other_arm: Value,
}

/// Those of the stored values, inner before outer.
pub fn costly(analysis: &Analysis) -> Vec<CostlyArm> {
    let graph = &analysis.body.graph;
    let stores = analysis.accesses.iter().filter(|access| access.is_store() && access.role == Role::Live);
    let stored: Vec<_> = stores.map(|store| store.source.value).collect();
    let mut choices = graph.cone(stored.iter().copied());
    if choices.iter().filter(|&&value| divides(graph, value)).count() < DIVISIONS_WORTH_A_BRANCH {
        return Vec::new();
    }
    choices.retain(|&value| graph[value].op == Op::Select && graph.scalar(value).is_float());

    let mut arms: Vec<CostlyArm> = Vec::new();
    for choice in choices {
        let (condition, yes, no) = graph.as_select(choice).expect("it is a select");
        if !analysis.depends_on_data(condition) {
            continue;
        }
        for (outcome, arm, other_arm) in [(true, yes, no), (false, no, yes)] {
            let earlier = arms.iter().map(|earlier| earlier.choice);
            let mut needed_anyway = cone_without(graph, &stored, choice);
            needed_anyway.extend(graph.cone(earlier.chain([condition, other_arm])));
            let is_own = |&value: &Value| divides(graph, value) && !needed_anyway.contains(&value);
            if graph.cone([arm]).into_iter().filter(is_own).count() >= DIVISIONS_WORTH_A_BRANCH {
                arms.push(CostlyArm { choice, condition, outcome, other_arm });
                break;
            }
        }
    }
    arms
}

/// A square root takes the same unit.
fn divides(graph: &Graph, value: Value) -> bool {
    matches!(graph[value].op, Op::Binary(Binary::FDiv, _) | Op::Math(Math::Sqrt))
}

/// What the roots are computed from, by other ways than through one node.
fn cone_without(graph: &Graph, roots: &[Value], node: Value) -> FxHashSet<Value> {
    let mut reached = FxHashSet::from_iter(roots.iter().copied());
    for value in graph.cone(roots.iter().copied()).into_iter().rev() {
        if value != node && reached.contains(&value) {
            reached.extend(&graph[value].args);
        }
    }
    reached
}
