//! Narrow fields that are computed with as 32-bit lanes, as the channels of a pixel are.
//!
//! Packing the fields into a vector of their own, and widening that, moves them across the halves of a register twice.
//! One `vpshufb` puts them straight into their lanes:
//!
//! ```text
//! r0 g0 b0 r1 g1 b1 r2 .. | .. b4 r5 g5 b5 r6 ..    ->    r0 0 0 0 r1 0 0 0 .. | r4 0 0 0 r5 0 0 0 ..
//! ```
//!
//! On the way back, shifts join the fields of each record within its lane.

use itertools::Itertools;

use super::vectors::Span;
use crate::ir::builder::Builder;
use crate::ir::graph::Value;
use crate::ir::op::{Binary, Cast, Op};
use crate::ir::types::Scalar;

const LANE: Scalar = Scalar::I32;
const LANES_IN_HALF: usize = 4;
const HALF_BYTES: u32 = 16;

impl Builder {
    /// `ZExt` or `UiToFp` of eight fields that have been picked from vectors.
    pub(super) fn widen_fields(&mut self, op: Cast, fields: Value, to: Scalar) -> Option<Value> {
        let node = self[fields].clone();
        let Op::Shuffle(picks) = &node.op else { return None };
        let is_narrow = matches!(node.ty.scalar, Scalar::I8 | Scalar::I16);
        if picks.len() != 2 * LANES_IN_HALF || !is_narrow || to.bytes() != LANE.bytes() {
            return None;
        }
        let group = HALF_BYTES / node.ty.scalar.bytes();
        let source_lanes = self.lanes_of(node.args[0]);
        if source_lanes < group {
            return None;
        }
        let mut halves = Vec::new();
        for half in picks.chunks(LANES_IN_HALF) {
            let first = half.iter().map(|pick| pick / group * group).all_equal_value().ok()?;
            let source = node.args[(first / source_lanes) as usize];
            halves.push((source, Span { first: first % source_lanes, lanes: group }));
        }
        let both = match halves[..] {
            [(low, Span { first: 0, .. }), (high, Span { first: 1.., .. })]
                if low == high && source_lanes == 2 * group =>
            {
                low
            }
            _ => {
                let halves = halves.into_iter().map(|(source, span)| self.slice(source, span)).collect_vec();
                self.concat(&halves)
            }
        };
        let zero = self.constant_like(both, 0);
        let per_lane = LANE.bytes() / node.ty.scalar.bytes();
        let source_of = |at: u32| match at % per_lane {
            0 => at / group * group + picks[(at / per_lane) as usize] % group,
            _ => 2 * group + at,
        };
        let spread = self.shuffle(both, zero, (0..2 * group).map(source_of));
        let integers = self.reinterpret(spread, LANE);
        Some(if op == Cast::UiToFp { self.cast(Cast::SiToFp, integers, to) } else { integers })
    }

    /// The records as the low bytes of 32-bit lanes, if each field has been cut down from such lanes and all fit one.
    pub(super) fn join_fields(&mut self, fields: &[Value]) -> Option<Value> {
        let field = self.scalar(fields[0]);
        let wide_form = |&value: &Value| {
            let node = &self[value];
            (matches!(node.op, Op::Cast(Cast::Trunc, _)) && self.scalar(node.args[0]) == LANE).then(|| node.args[0])
        };
        let wide: Vec<_> = fields.iter().map(wide_form).collect();
        if wide.iter().flatten().count() * 2 <= fields.len() || fields.len() as u32 * field.bytes() > LANE.bytes() {
            return None;
        }
        let ty = LANE.lanes(self.lanes_of(fields[0]));
        let mut records = self.constant(ty, 0);
        for ((&narrow, wide), number) in fields.iter().zip(wide).zip(0..) {
            let alone = match wide {
                Some(wide) => self.with(Binary::And, wide, field.all_ones() as i64),
                None => self.cast(Cast::ZExt, narrow, LANE),
            };
            // Poison in one field must not spread to the others.
            let frozen = self.freeze(alone);
            let placed = self.with(Binary::Shl, frozen, number * field.bits());
            records = self.or(records, placed);
        }
        Some(records)
    }
}
