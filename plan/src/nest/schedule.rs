//! A schedule says which iterations of a tree's loops run together, and how.

use std::collections::BTreeMap;

use super::context::Nest;
use super::loops::Loop;
use crate::ir::graph::Value;
use crate::ir::types::Scalar;
use crate::target::Target;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Mode {
    /// Unroll-and-jam: this many iterations share each inner loop. Only for the root.
    Copies(u32),
    /// This many iterations run in lanes, in one or more vectors.
    Lanes(u32),
    /// The root's copies run this loop as lanes, while the code around it stays scalar.
    Across,
    /// Each of the root's copies runs this loop so many iterations behind the copy before it.
    Skewed(u32),
    /// The same, with a copy in each lane.
    Diagonal(u32),
    /// The loop is serial, but priced as LLVM will vectorize it, by this factor. Only for pricing the original.
    Stock(u32),
}

/// A mode for some counters. The other loops are serial.
pub type Schedule = BTreeMap<Value, Mode>;

/// The lanes of one vector of the loop's widest data. Computed 64-bit integers do not count: most are indexes.
pub fn vector_lanes(nest: &Nest, lp: &Loop, target: Target) -> u32 {
    let carried = lp.loops().into_iter().flat_map(|lp| &lp.carried).map(|carried| carried.next);
    let values = nest.graph.cone(lp.accesses().map(|access| access.value).chain(carried));
    let computed = values.into_iter().map(|value| nest.graph.scalar(value)).filter(|&scalar| scalar != Scalar::I64);
    let scalars = computed.chain(lp.accesses().map(|access| access.scalar));
    scalars.map(|scalar| target.lanes(scalar)).min().unwrap_or(Target::AVX2.lanes(Scalar::I64))
}
