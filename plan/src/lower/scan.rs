//! Running sums, extremes and bitwise combinations across lanes, with or without resets.
//!
//! `s += x[i]; y[i] = s;` takes log2(lanes) rounds. In each, a lane combines with a partial result from further back:
//!
//! ```text
//! a    b     c      d
//! a    a+b   b+c    c+d
//! a    a+b   a+b+c  a+b+c+d
//! ```

use super::masks::Mask;
use super::tables::{MOST_TABLE_LANES, Move};
use super::vectors::Span;
use crate::ir::builder::Builder;
use crate::ir::graph::{Graph, Value};
use crate::ir::op::{Binary, Cast, Compare};
use crate::ir::types::{Scalar, Type};

/// A carried value in the lanes of one vector.
#[derive(Clone, Copy)]
pub struct Scanned {
    /// As each iteration finds it: the exclusive form.
    pub before: Value,
    /// As each iteration leaves it: the inclusive form.
    pub after: Value,
    /// As the last leaves it, in every lane.
    pub carry: Value,
}

/// A scan of one vector, without the carry.
struct Running {
    running: Value,
    /// Its last lane, in every lane.
    total: Value,
}

/// An associative operation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Combine {
    /// `Add`, `And`, `Or` or `Xor`.
    Plain(Binary),
    Extreme(Order),
}

/// When a later value replaces the best so far. A NaN never replaces, nor is it replaced.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Order {
    /// `SignedLess`, `UnsignedLess` or `FloatLess`.
    pub less: Compare,
    pub is_max: bool,
    pub ties_replace: bool,
}

impl Order {
    /// Whether `later` replaces `best`.
    pub fn replaces(self, graph: &mut Graph, best: Value, later: Value) -> Value {
        let (low, high) = if self.is_max { (best, later) } else { (later, best) };
        match (self.ties_replace, self.less) {
            (false, less) => graph.compare(less, low, high),
            (true, Compare::FloatLess) => graph.compare(Compare::FloatLessOrEqual, low, high),
            (true, less) => {
                let worse = graph.compare(less, high, low);
                graph.not(worse)
            }
        }
    }

    /// The bits of the value that every other is at least as good as.
    fn worst(self, scalar: Scalar) -> u64 {
        let (least, greatest) = scalar.signed_range();
        match (self.less, self.is_max) {
            (Compare::UnsignedLess, true) => 0,
            (Compare::UnsignedLess, false) => u64::MAX,
            (Compare::SignedLess, true) => least as u64,
            (Compare::SignedLess, false) => greatest as u64,
            (_, true) => scalar.float_bits(f64::NEG_INFINITY),
            (_, false) => scalar.float_bits(f64::INFINITY),
        }
    }
}

impl Combine {
    pub const ADD: Self = Self::Plain(Binary::Add);

    pub fn apply(self, graph: &mut Graph, earlier: Value, later: Value) -> Value {
        match self {
            Self::Plain(op) => graph.binary(op, earlier, later),
            Self::Extreme(order) => {
                let replaces = order.replaces(graph, earlier, later);
                graph.select(replaces, later, earlier)
            }
        }
    }

    /// The value that changes nothing it is combined with.
    pub fn identity(self, graph: &mut Graph, ty: Type) -> Value {
        let bits = match self {
            Self::Plain(Binary::And) => u64::MAX,
            Self::Plain(_) => 0,
            Self::Extreme(order) => order.worst(ty.scalar),
        };
        graph.constant(ty, bits)
    }

    /// Whether combining a value with itself changes nothing.
    fn is_idempotent(self) -> bool {
        !matches!(self, Self::Plain(Binary::Add | Binary::Xor))
    }
}

impl Builder {
    /// Completes a scan of which only the values after each iteration are known.
    pub(super) fn scanned_from(&mut self, carry: Value, after: Value) -> Scanned {
        let before = self.shift_in(carry, after);
        let carry = self.splat_last(after);
        Scanned { before, after, carry }
    }

    /// One of the log2(lanes) rounds of a scan: the partial result that each lane combines with.
    /// A lane with none gets `fill`, or itself. Rounds stay within 16 bytes while they can, as that is cheaper.
    pub fn scan_partner(&mut self, vector: Value, round: u32, fill: Option<Value>) -> Value {
        let ty = self[vector].ty;
        let distance = 1 << round;
        let group = 16 / ty.scalar.bytes();
        let partner = |lane: u32| {
            if fill.is_some() && distance < group {
                // A shift within each 16 bytes.
                (lane % group >= distance).then(|| lane - distance)
            } else {
                // The upper half of each run of `2 * distance` lanes takes the last lane of the lower half.
                (lane & distance != 0).then(|| lane / distance * distance - 1)
            }
        };
        let alone = if fill.is_some() { ty.lanes } else { 0 };
        self.shuffle(vector, fill.unwrap_or(vector), (0..ty.lanes).map(|lane| partner(lane).unwrap_or(alone + lane)))
    }

    /// Combines each lane with all before it, and with `carry`. A lane of `resets` starts afresh from its own operand.
    pub fn scan(&mut self, op: Combine, operands: Value, resets: Option<Mask>, carry: Value) -> Scanned {
        let ty = self[operands].ty;
        // A sum has a cheaper way with resets. For the rest, `flags` mark the lanes that have one in their partial result.
        let separate_resets = resets.filter(|_| op != Combine::ADD);
        let fill = (!op.is_idempotent()).then(|| self.constant(ty, 0));
        let mut flags = separate_resets.map(|resets| self.cast(Cast::SExt, resets.vector, ty.scalar.as_integer()));
        let mut running = operands;
        let has_halves = fill.is_some() && flags.is_none() && ty.bytes() == 32;
        for round in 0..ty.lanes.ilog2() - u32::from(has_halves) {
            let earlier = self.scan_partner(running, round, fill);
            running = self.combine_unless(op, flags, earlier, running);
            flags = flags.map(|flags| {
                let earlier = self.scan_partner(flags, round, fill);
                self.or(flags, earlier)
            });
        }
        let Running { running, total } =
            if has_halves { self.join_halves(op, running) } else { self.with_total(running) };
        if op == Combine::ADD {
            return self.finish_sum(operands, Running { running, total }, resets, carry);
        }
        let after = self.combine_unless(op, flags, carry, running);
        // The next carry is made from this one directly, which keeps permutes off the carried path.
        let was_reset = flags.map(|flags| self.splat_last(flags));
        let before = self.shift_in(carry, after);
        let carry = self.combine_unless(op, was_reset, carry, total);
        Scanned { before, after, carry }
    }

    fn with_total(&mut self, running: Value) -> Running {
        Running { running, total: self.splat_last(running) }
    }

    /// The last round, for a commutative operation. The halves exchange their totals, which takes one shuffle across
    /// them. Given a shuffle that fills only the upper half, LLVM may make it wait for an unrelated register.
    fn join_halves(&mut self, op: Combine, halves: Value) -> Running {
        let lanes = self.lanes_of(halves);
        let half = lanes / 2;
        let own = self.rearrange(halves, (0..lanes).map(|lane| lane | (half - 1)));
        let other = self.rearrange(own, (0..lanes).map(|lane| lane ^ half));
        let joined = op.apply(self, other, halves);
        let running = self.shuffle(halves, joined, (0..half).chain(lanes + half..2 * lanes));
        Running { running, total: op.apply(self, own, other) }
    }

    /// The lanes in which `resets` is negative ignore `earlier`.
    fn combine_unless(&mut self, op: Combine, resets: Option<Value>, earlier: Value, later: Value) -> Value {
        let combined = op.apply(self, earlier, later);
        let Some(resets) = resets else { return combined };
        let is_reset = self.less_than(resets, 0);
        self.select(is_reset, later, combined)
    }

    /// A sum of `step` in the lanes of `counted`, which for a reset lane is replaced by `restart`.
    pub fn count(&mut self, step: Value, counted: Mask, resets: Option<(Mask, Value)>, carry: Value) -> Scanned {
        let ty = self[carry].ty;
        let steps = self.splat(step, ty.lanes);
        let zero = self.constant(ty, 0);
        let operands = self.select(counted.vector, steps, zero);
        let ranks = if self.is_true(counted.vector) {
            self.lane_numbers(ty.scalar, Span { first: 1, lanes: ty.lanes })
        } else if ty.lanes <= MOST_TABLE_LANES {
            self.lane_sources(Move::RankAfter, ty.lanes, counted.bits, ty.scalar)
        } else {
            let ones = self.cast(Cast::ZExt, counted.vector, ty.scalar);
            self.scan(Combine::ADD, ones, None, zero).after
        };
        let running = self.binary(Binary::Mul, ranks, steps);
        let running = self.with_total(running);
        match resets {
            Some((resets, restart)) => self.finish_sum(restart, running, Some(resets), carry),
            None => self.finish_sum(operands, running, None, carry),
        }
    }

    /// A sum with resets is the plain sum plus a correction that each reset defines and the others propagate.
    fn finish_sum(&mut self, operands: Value, sums: Running, resets: Option<Mask>, carry: Value) -> Scanned {
        let Running { running, total } = sums;
        let Some(resets) = resets else {
            let after = self.add(running, carry);
            let before = self.sub(after, operands);
            let carry = self.add(carry, total);
            return Scanned { before, after, carry };
        };
        let corrections = self.sub(operands, running);
        let held = self.propagate(corrections, resets, carry);
        let after = self.add(running, held.after);
        let before = self.shift_in(carry, after);
        let carry = self.add(held.carry, total);
        Scanned { before, after, carry }
    }
}
