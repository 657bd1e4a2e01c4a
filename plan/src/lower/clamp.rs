//! A running sum that is clamped in every iteration, as in `level = max(level + x[i] - leak, 0)`.
//!
//! `min(max(s + add, low), high)` composed with another such function is again one, so it scans.
//! Partial sums may wrap where the source's do not, so the result is only a guess until it is checked.

use super::scan::Scanned;
use crate::ir::builder::Builder;
use crate::ir::graph::{Graph, Value};
use crate::ir::types::{Scalar, Type};

/// The top bits that [`far`] leaves free, so that it can be added up over a vector without wrapping.
const SPARE_BITS: u32 = 6;

/// The function `min(max(s + add, low), high)`.
#[derive(Clone, Copy, Debug)]
pub struct Clamped {
    pub add: Value,
    pub low: Option<Value>,
    pub high: Option<Value>,
}

/// Stands for infinity with this sign. It is zero if the sign is.
pub fn far(graph: &mut Graph, ty: Type, sign: i64) -> Value {
    graph.constant(ty, (sign << (ty.scalar.bits() - SPARE_BITS)) as u64)
}

/// Narrow sums are scanned in lanes with room to spare.
pub fn working_type(state: Scalar) -> Scalar {
    state.max(Scalar::I32)
}

impl Clamped {
    pub fn apply(self, graph: &mut Graph, state: Value) -> Value {
        let sum = graph.add(state, self.add);
        let raised = self.low.map_or(sum, |low| graph.max(sum, low));
        self.high.map_or(raised, |high| graph.min(raised, high))
    }

    /// `self`, and after it `later`.
    pub fn then(self, graph: &mut Graph, later: Self) -> Self {
        let low = self.low.map(|low| Self { high: None, ..later }.apply(graph, low)).or(later.low);
        let high = self.high.map(|high| later.apply(graph, high)).or(later.high);
        let add = graph.add(self.add, later.add);
        Self { add, low, high }
    }

    /// Changes each part. `each` is also told the part's side: -1 for `low`, 0 for `add` and 1 for `high`.
    pub fn map(self, mut each: impl FnMut(Value, i64) -> Value) -> Self {
        Self {
            add: each(self.add, 0),
            low: self.low.map(|low| each(low, -1)),
            high: self.high.map(|high| each(high, 1)),
        }
    }
}

impl Builder {
    /// Applies the lanes' functions one after another, starting from `carry`.
    pub fn scan_clamped(&mut self, steps: Clamped, carry: Value) -> Scanned {
        let ty = self[carry].ty;
        let mut running = steps;
        for round in 0..ty.lanes.ilog2() {
            let earlier = running.map(|part, side| {
                let neutral = far(self, ty, side);
                self.scan_partner(part, round, Some(neutral))
            });
            running = earlier.then(self, running);
        }
        let after = running.apply(self, carry);
        self.scanned_from(carry, after)
    }
}
