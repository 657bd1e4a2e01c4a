//! Takes the choice off the serial path of a floating-point sum.
//!
//! `c ? s + x : s` becomes `s + (c ? x : -0.0)`. Adding `-0.0` keeps every value but a signalling NaN, which no sum
//! produces, so only the first value has to be tested.

use crate::carry::body::Body;
use crate::ir::form::Carried;
use crate::ir::graph::{Graph, Value};
use crate::ir::op::Binary;

pub fn mask(body: &mut Body) {
    for at in 0..body.lp.carried.len() {
        let carried = body.lp.carried[at];
        let Some(sum) = masked_sum(&mut body.graph, carried) else { continue };
        let is_signalling = is_signalling_nan(&mut body.graph, carried.init);
        body.assumptions.lasting.push(body.graph.not(is_signalling));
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

fn is_signalling_nan(graph: &mut Graph, number: Value) -> Value {
    let scalar = graph.scalar(number);
    let infinity = scalar.float_bits(f64::INFINITY) as i64;
    let quiet_bit = 1 << (infinity.trailing_zeros() - 1);
    let bits = graph.reinterpret(number, scalar.as_integer());
    let magnitude = graph.with(Binary::And, bits, (scalar.all_ones() >> 1) as i64);
    let is_number = graph.less_than(magnitude, infinity + 1);
    let is_below_quiet = graph.less_than(magnitude, infinity | quiet_bit);
    graph.and_not(is_below_quiet, is_number)
}
