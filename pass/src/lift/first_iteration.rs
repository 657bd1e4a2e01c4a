//! Finds multiply-adds whose bits depend on whether LLVM later splits off the first iteration.
//!
//! With `s` starting at 0.1, `s * 0.7 + x` is fused in the loop. In a copy of the first iteration the product
//! is a constant, and so is rounded.

use lanejam_plan::ir::form::Carried;
use lanejam_plan::ir::graph::{Graph, Substitution, Value};
use lanejam_plan::ir::op::{Math, Op};
use lanejam_plan::ir::types::Scalar;

/// Whether a value is made of constants alone.
fn is_known(graph: &Graph, value: Value) -> bool {
    graph.cone([value]).into_iter().all(|part| !matches!(graph[part].op, Op::Input(_) | Op::Defined(_)))
}

fn magnitude(graph: &Graph, value: Value) -> Option<f64> {
    let unsigned = if graph[value].op == Op::Math(Math::Negate) { graph[value].args[0] } else { value };
    let bits = graph.bits_of(unsigned)?;
    Some(if graph.scalar(value) == Scalar::F32 { f32::from_bits(bits as u32).into() } else { f64::from_bits(bits) })
}

fn may_round(graph: &Graph, factors: [Value; 2]) -> bool {
    match factors.map(|factor| magnitude(graph, factor)) {
        [Some(0.0), _] | [_, Some(0.0)] => false,
        [Some(a), Some(b)] if graph.scalar(factors[0]) == Scalar::F32 => f64::from((a * b) as f32) != a * b,
        [Some(a), Some(b)] => a.mul_add(b, -(a * b)) != 0.0,
        _ => factors.iter().all(|&factor| is_known(graph, factor)),
    }
}

/// The carried value that brings such a multiply-add about. `nodes` are all that the loop has made.
pub fn rounds_differently(
    graph: &mut Graph,
    carried: &[Carried],
    mut nodes: impl Iterator<Item = Value>,
) -> Option<Carried> {
    let starts = carried.iter().filter(|each| graph.bits_of(each.init).is_some());
    let mut starts: Substitution = starts.map(|each| (each.phi, each.init)).collect();
    nodes.find_map(|node| {
        let &[a, b, _] = &graph[node].args[..] else { return None };
        (graph[node].op == Op::Math(Math::Fma)).then_some(())?;
        let (leaves, first) = (graph.leaves([a, b]), [a, b].map(|factor| graph.substitute(factor, &mut starts)));
        carried.iter().copied().find(|each| leaves.contains(&each.phi) && may_round(graph, first))
    })
}
