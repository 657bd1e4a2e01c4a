//! Runs an index that wraps round as an induction, from one wrap to the next.
//!
//! ```text
//! while (y < height) { out[y * width + x] = f(in[y * width + x]); if (++x == width) x = 0, y++; }
//! ```
//!
//! That is an iterator over the pixels of an image, or without `y` a ring buffer. An episode stops before the wrap, so
//! in it `x` counts and `y` is fixed. Scalar code takes the step with the wrap.

use crate::Note;
use crate::analysis::affine::{Affine, Linear};
use crate::carry::body::Body;
use crate::cost::carry::SHORTEST_PERIOD;
use crate::ir::form::{Carried, Item, Loop};
use crate::ir::graph::{Graph, Substitution, Value};
use crate::ir::op::Op;

pub fn assume(body: &mut Body) {
    let addresses = body.graph.leaves(body.lp.accesses().map(|access| access.address));
    for at in 0..body.lp.carried.len() {
        let index = body.lp.carried[at];
        if addresses.contains(&index.phi)
            && let Some(wrap) = Wrap::of(&mut body.graph, index)
            && let Some(first) = wrap.first_iteration(body)
        {
            body.substitute(&mut wrap.never());
            body.assumptions.pause_after(first.poly.materialize(&mut body.graph));
            body.assumptions.needs.extend(first.needs);
            // The guard allows for the count being too large to compute.
            body.assumptions.needs.push(&(&first.poly - &body.lp.counter.into()) - 1);
            body.notes.push(Note::of("index that wraps", index.origin));
            return test_fixed_exits_first(body);
        }
    }
}

/// The choice with which an index starts again.
struct Wrap {
    comparison: Value,
    /// The outcome of the comparison while the index moves on.
    usual: Value,
    when: Value,
}

impl Wrap {
    fn of(graph: &mut Graph, index: Carried) -> Option<Self> {
        let (comparison, yes, no) = graph.as_select(index.next)?;
        if !matches!(graph[comparison].op, Op::Compare(_)) || graph.leaves([comparison]) != [index.phi] {
            return None;
        }
        let constants = [yes, no].into_iter().chain(graph[comparison].args.clone()).map(|value| graph.bits_of(value));
        let constants = Vec::from_iter(constants.flatten());
        if constants.len() == 2 && constants[0].abs_diff(constants[1]) < SHORTEST_PERIOD {
            return None;
        }
        match [yes, no].map(|arm| graph.leaves([arm]).is_empty()) {
            [true, false] => Some(Self { comparison, usual: graph.truth(false), when: comparison }),
            [false, true] => Some(Self { comparison, usual: graph.truth(true), when: graph.not(comparison) }),
            _ => None,
        }
    }

    fn never(&self) -> Substitution {
        Substitution::from_iter([(self.comparison, self.usual)])
    }

    /// Up to its first wrap the index is what it would be without any.
    fn first_iteration(&self, body: &mut Body) -> Option<Linear> {
        let mut unwrapped: Loop = body.lp.clone();
        unwrapped.substitute(&mut body.graph, &mut self.never());
        Affine::for_loop(&unwrapped, body.fixed_leaves()).first_exit(&mut body.graph, self.when, unwrapped.counter)
    }
}

/// Takes `y` out of the loop, and tests once for each episode the exits that need nothing else.
fn test_fixed_exits_first(body: &mut Body) {
    let fixed = body.lp.carried.iter().filter(|carried| carried.next == carried.phi);
    let mut first_values: Substitution = fixed.map(|carried| (carried.phi, carried.init)).collect();
    body.substitute(&mut first_values);
    let affine = body.affine();
    for item in &mut body.lp.body {
        if let Item::Exit(exit) = item
            && !affine.varies(&body.graph, exit.when)
            && body.graph.raisers([exit.when]).is_empty()
        {
            body.assumptions.passing.push(body.graph.not(exit.when));
            exit.when = body.graph.truth(false);
        }
    }
}
