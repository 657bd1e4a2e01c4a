//! Carries a state that only ever has two values as one bit.
//!
//! In `int inside = 0; ... if (c == '"') inside = !inside;` the state is an `int`, but one mask holds it for all lanes.

use itertools::Itertools;

use crate::carry::body::Body;
use crate::ir::form::Carried;
use crate::ir::graph::{Graph, Reach, Value};
use crate::ir::op::Op;
use crate::ir::types::Scalar;

pub fn narrow(body: &mut Body) {
    let mut affine = body.affine();
    for state in body.states(&mut affine) {
        let at = body.lp.carried.iter().position(|carried| carried.phi == state.phi).expect("a state is carried");
        if let Some(values) = two_values(body, at) {
            carry_as_bit(body, at, values);
        }
    }
}

/// Two constants, each of which an iteration can only turn into one of the two.
fn two_values(body: &mut Body, at: usize) -> Option<[Value; 2]> {
    let Carried { phi, next, .. } = body.lp.carried[at];
    let graph = &mut body.graph;
    let ty = graph[phi].ty;
    if ty.scalar == Scalar::Bool {
        return None;
    }
    let known_start = body.entry.values.get(at).and_then(|value| graph.bits_of(value.source_init));
    let mut values = vec![known_start.unwrap_or(0)];
    for tried in 0..2 {
        let value = graph.constant(ty, *values.get(tried)?);
        let outcome = graph.replace(next, phi, value);
        values = values.into_iter().chain(graph.choices(outcome)?).unique().collect();
    }
    let values: [u64; 2] = values.into_iter().sorted().collect_array()?;
    Some(values.map(|bits| graph.constant(ty, bits)))
}

fn carry_as_bit(body: &mut Body, at: usize, [clear, set]: [Value; 2]) {
    let Carried { phi, init, next, origin } = body.lp.carried[at];
    let graph = &mut body.graph;
    let bit = graph.define(Scalar::Bool);
    let starts_clear = graph.identical(init, clear);
    let starts_set = graph.identical(init, set);
    body.assumptions.passing.push(graph.or(starts_clear, starts_set));

    let old_state = graph.select(bit, set, clear);
    let becomes_set = |graph: &mut Graph, state| {
        let outcome = graph.replace(next, phi, state);
        graph.identical(outcome, set)
    };
    // Arithmetic on the value that the state does not have could raise a floating-point flag.
    let next_bit = if graph.has_raiser_of(next, phi) {
        becomes_set(graph, old_state)
    } else {
        let if_clear = becomes_set(graph, clear);
        let if_set = becomes_set(graph, set);
        graph.select(bit, if_set, if_clear)
    };
    body.lp.carried[at] = Carried { phi: bit, init: starts_set, next: next_bit, origin };

    // Users of the new value then read the solved bit, instead of working it out again.
    if graph[next].op == Op::Select && Reach::from([phi]).includes(graph, next) {
        let new_state = graph.select(next_bit, set, clear);
        body.replace(next, new_state);
    }
    body.replace(phi, old_state);
}
