//! Takes the choice off the serial path of a floating-point sum.
//!
//! `c ? s + x : s` becomes `s + (c ? x : -0.0)`. Adding `-0.0` keeps every number, but may change the bits of a NaN that
//! the source only copies. Any later NaN is the result of a sum, so only the first value has to be tested.

use crate::carry::body::Body;
use crate::ir::form::Carried;
use crate::ir::graph::{Graph, Value};
use crate::ir::op::{Binary, Compare};

pub fn mask(body: &mut Body) {
    for at in 0..body.lp.carried.len() {
        let carried = body.lp.carried[at];
        let Some(sum) = masked_sum(&mut body.graph, carried) else { continue };
        let starts_as_number = body.graph.compare(Compare::FloatOrdered, carried.init, carried.init);
        body.assumptions.lasting.push(starts_as_number);
        body.replace(carried.next, sum);
    }
}

fn masked_sum(graph: &mut Graph, Carried { phi, next, .. }: Carried) -> Option<Value> {
    let (when, sum) = match graph.as_select(next)? {
        (condition, sum, kept) if kept == phi => (condition, sum),
        (condition, kept, sum) if kept == phi => (graph.not(condition), sum),
        _ => return None,
    };
    let (left, right) = graph.as_binary(sum, Binary::FAdd)?;
    let term = if left == phi { right } else { left };
    if left != phi && right != phi || graph.leaves([when, term]).contains(&phi) {
        return None;
    }
    let nothing = graph.constant(graph[phi].ty, graph.scalar(phi).float_bits(-0.0));
    let masked = graph.select(when, term, nothing);
    Some(if left == phi { graph.binary(Binary::FAdd, phi, masked) } else { graph.binary(Binary::FAdd, masked, phi) })
}
