//! Keeps a loop's own accesses away from `errno`.
//!
//! In `y[i] = sqrtf(x[i]); count[i]++;` the call may set `errno`, and a plan makes its calls earlier or later than the
//! source does. That is invisible unless `count` happens to hold `errno`, so a guard rules that out.

use super::guards::{Extent, Guards};
use super::poly::Poly;
use crate::ir::graph::Graph;
use crate::ir::op::Op;
use crate::ir::types::Scalar;
use crate::refusal::Refusal;

/// Whether an access of this type needs the guard. `errno` is an `int`, so no floating-point access reaches it.
pub fn may_be_accessed_as(scalar: Scalar) -> bool {
    !scalar.is_float()
}

/// Whether a load of this type may give what a call has put in `errno`.
pub fn may_be_loaded_as(scalar: Scalar) -> bool {
    may_be_accessed_as(scalar) && scalar.bytes() <= Scalar::I32.bytes()
}

/// Requires `errno` to lie outside an extent.
pub fn keep_outside(guards: &mut Guards, graph: &mut Graph, extent: &Extent) -> Result<(), Refusal> {
    let start = Poly::from(graph.node(Op::Errno, Scalar::I64, &[]));
    let end = &start + i128::from(Scalar::I32.bytes());
    guards.keep_apart(graph, &Extent { start, end }, extent)
}
