//! Estimates what a nest would gain if it were left alone, and its inner loops planned by themselves.
//!
//! Counting the commas outside quotes row by row can be done with a row in each lane. But the inner loop's one bit of
//! state is solved for 64 bytes at a time, which is faster still.

use lanejam_formats::Options;

use crate::analysis::variance::LoopTree;
use crate::ir::form::{Form, Loop};
use crate::ir::graph::{Substitution, Value};
use crate::ir::op::Op;
use crate::{Budget, Note, Planner, Target};

/// The least gain of any of the deepest loops, since those take the time. It is 1 for a loop that would be refused.
pub fn gain_of_inner_loops(form: &Form, target: Target, options: &Options) -> f64 {
    let mut deepest = vec![&form.root];
    let mut loops_around = form.loops_around;
    loop {
        let inside = Vec::from_iter(deepest.iter().flat_map(|lp| lp.inner_loops()).filter(|lp| !lp.bulk));
        if inside.is_empty() {
            break;
        }
        deepest = inside;
        loops_around += 1;
    }
    let gain = |lp: &Loop| {
        let single = Form { loops_around, ..by_itself(form, lp) };
        let plan = Planner::new(target, options, false).plan_single(&single).ok();
        // A plan that runs its cycle lane by lane gains only from mispredictions, and so would the nest's.
        // A stride or distance that is unknown in a nest is more often the length of a row than one element.
        let is_doubtful = |note: &Note| ["serial cycle", "unit stride assumed", "short distance"].contains(&note.kind);
        plan.filter(|plan| !plan.notes.iter().any(is_doubtful)).map_or(1.0, |plan| plan.gain)
    };
    deepest.into_iter().map(gain).fold(f64::INFINITY, f64::min)
}

/// The form of an innermost loop. What the loops around it define becomes its input.
fn by_itself(form: &Form, lp: &Loop) -> Form {
    let mut graph = form.graph.clone();
    graph.budget = Budget::default();
    let own = lp.definitions();
    let mut inputs = Substitution::default();
    for leaf in form.root.definitions().into_iter().filter(|leaf| !own.contains(leaf)) {
        let Value(number) = leaf;
        let input = graph.node(Op::Input(form.graph.size() + number), graph[leaf].ty, &[]);
        if graph.pointers.contains(&leaf) {
            graph.pointers.insert(input);
        }
        inputs.insert(leaf, input);
    }
    let mut root = Loop { guard: graph.truth(true), results: vec![], ..lp.clone() };
    root.substitute(&mut graph, &mut inputs);
    Form { graph, root, is_run: false, can_finish: true, is_incidental: true, ..form.clone() }
}
