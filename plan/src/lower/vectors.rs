//! Making, cutting and joining vectors.
//!
//! A step may have more lanes than a register holds. A value is then a list of equal *pieces*, each a [`Span`] of the lanes.
//! A vector of one lane is a scalar.

use itertools::Itertools;

use crate::ir::builder::Builder;
use crate::ir::graph::Value;
use crate::ir::op::Op;
use crate::ir::program::LoadKind;
use crate::ir::types::Scalar;

/// Consecutive lanes of a vector step.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Span {
    pub first: u32,
    pub lanes: u32,
}

impl Span {
    /// Cuts `width` lanes into spans of at most `lanes`.
    pub fn cut(width: u32, lanes: u32) -> impl DoubleEndedIterator<Item = Self> + Clone {
        let lanes = lanes.min(width);
        (0..width / lanes).map(move |at| Self { first: at * lanes, lanes })
    }

    pub fn range(self) -> std::ops::Range<u32> {
        self.first..self.first + self.lanes
    }
}

impl Builder {
    pub fn lanes_of(&self, vector: Value) -> u32 {
        self[vector].ty.lanes
    }

    pub fn splat(&mut self, scalar: Value, lanes: u32) -> Value {
        let ty = self.scalar(scalar).lanes(lanes);
        self.node(Op::Splat, ty, &[scalar])
    }

    pub fn lane_constants(&mut self, scalar: Scalar, numbers: impl IntoIterator<Item = i64>) -> Value {
        let bits = numbers.into_iter().map(|number| number as u64 & scalar.all_ones()).collect_vec();
        let ty = scalar.lanes(bits.len() as u32);
        if bits.iter().all_equal() { self.constant(ty, bits[0]) } else { self.node(Op::Lanes(bits.into()), ty, &[]) }
    }

    /// Each lane's own number within the step.
    pub fn lane_numbers(&mut self, scalar: Scalar, span: Span) -> Value {
        self.lane_constants(scalar, span.range().map(i64::from))
    }

    /// Picks lanes by number, from `a` and `b` laid end to end.
    pub fn shuffle(&mut self, a: Value, b: Value, lanes: impl IntoIterator<Item = u32>) -> Value {
        let picks = lanes.into_iter().collect_vec();
        let ty = self.scalar(a).lanes(picks.len() as u32);
        match (self[a].op.clone(), &picks[..]) {
            (_, &[lane]) if lane < self.lanes_of(a) => self.extract(a, lane),
            (Op::Const(bits), _) if a == b => self.constant(ty, bits),
            (Op::Splat, _) if a == b => self.splat(self[a].args[0], ty.lanes),
            _ if picks.iter().copied().eq(0..self.lanes_of(a)) => a,
            _ => self.node(Op::Shuffle(picks.into()), ty, &[a, b]),
        }
    }

    pub fn rearrange(&mut self, vector: Value, lanes: impl IntoIterator<Item = u32>) -> Value {
        self.shuffle(vector, vector, lanes)
    }

    pub fn slice(&mut self, vector: Value, span: Span) -> Value {
        self.rearrange(vector, span.range())
    }

    /// With zeros added, if it has fewer bytes.
    pub fn padded(&mut self, vector: Value, bytes: u32) -> Value {
        let ty = self[vector].ty;
        let lanes = ty.lanes.max(bytes / ty.scalar.bytes());
        let zero = self.constant(ty, 0);
        self.shuffle(vector, zero, (0..lanes).map(|at| at.min(ty.lanes)))
    }

    pub fn reverse(&mut self, vector: Value) -> Value {
        self.rearrange(vector, (0..self.lanes_of(vector)).rev())
    }

    pub fn splat_last(&mut self, vector: Value) -> Value {
        let lanes = self.lanes_of(vector);
        self.rearrange(vector, (0..lanes).map(|_| lanes - 1))
    }

    /// Moves every lane up by one; the first takes the last lane of `previous`.
    pub fn shift_in(&mut self, previous: Value, vector: Value) -> Value {
        let lanes = self.lanes_of(vector);
        self.shuffle(previous, vector, lanes - 1..2 * lanes - 1)
    }

    /// Joins a power-of-two number of equal vectors, or scalars.
    pub fn concat(&mut self, parts: &[Value]) -> Value {
        if let [whole] = *parts {
            return whole;
        }
        if self.lanes_of(parts[0]) == 1 {
            return self.build(parts);
        }
        let (low, high) = parts.split_at(parts.len() / 2);
        let low = self.concat(low);
        let high = self.concat(high);
        self.shuffle(low, high, 0..2 * self.lanes_of(low))
    }

    /// The first lane of each vector, then the second of each, and so on, in as many vectors: a power of two.
    pub fn interleave(&mut self, vectors: &[Value]) -> Vec<Value> {
        let lanes = self.lanes_of(vectors[0]);
        let mut vectors = vectors.to_vec();
        for _ in 0..vectors.len().ilog2() {
            let (low, high) = vectors.split_at(vectors.len() / 2);
            let halves = low.iter().zip(high).cartesian_product([0, lanes / 2]);
            vectors = halves
                .map(|((&a, &b), first)| self.shuffle(a, b, (0..lanes).map(|at| first + at / 2 + at % 2 * lanes)))
                .collect();
        }
        vectors
    }

    /// A span of the lanes that equal pieces hold between them.
    pub fn take(&mut self, pieces: &[Value], span: Span) -> Value {
        let lanes = self.lanes_of(pieces[0]);
        let at = (span.first / lanes) as usize;
        if span.lanes >= lanes {
            return self.concat(&pieces[at..][..(span.lanes / lanes) as usize]);
        }
        self.slice(pieces[at], Span { first: span.first % lanes, ..span })
    }

    pub fn extract(&mut self, vector: Value, lane: u32) -> Value {
        let scalar = self.scalar(vector);
        match self[vector].op {
            _ if self.lanes_of(vector) == 1 => vector,
            Op::Const(bits) => self.constant(scalar, bits),
            Op::Splat => self[vector].args[0],
            Op::Build => self[vector].args[lane as usize],
            _ => self.node(Op::Extract(lane), scalar, &[vector]),
        }
    }

    pub fn extract_last(&mut self, vector: Value) -> Value {
        self.extract(vector, self.lanes_of(vector) - 1)
    }

    /// A vector with a scalar in each lane. Scalars that all came out of one vector, in order, give that vector back.
    pub fn build(&mut self, scalars: &[Value]) -> Value {
        let ty = self.scalar(scalars[0]).lanes(scalars.len() as u32);
        if scalars.iter().all_equal() {
            return self.splat(scalars[0], ty.lanes);
        }
        let source = self[scalars[0]].args.first().copied().filter(|&source| self[source].ty == ty);
        let is_in_place =
            |(&scalar, lane)| self[scalar].op == Op::Extract(lane) && Some(self[scalar].args[0]) == source;
        match source {
            Some(source) if scalars.iter().zip(0..).all(is_in_place) => source,
            _ => self.node(Op::Build, ty, scalars),
        }
    }

    /// Combines all lanes of all pieces, in no particular order.
    pub fn reduce(&mut self, pieces: &[Value], combine: impl Fn(&mut Self, Value, Value) -> Value) -> Value {
        let mut vector = pieces[1..].iter().fold(pieces[0], |a, &b| combine(self, a, b));
        while self.lanes_of(vector) > 1 {
            let lanes = self.lanes_of(vector) / 2;
            let [low, high] = [0, lanes].map(|first| self.slice(vector, Span { first, lanes }));
            vector = combine(self, low, high);
        }
        vector
    }

    /// The lane with a run-time number, which must be that of a lane. It goes by way of the stack.
    pub fn pick(&mut self, pieces: &[Value], lane: Value) -> Value {
        let ty = self[pieces[0]].ty;
        let buffer = self.buffer(ty.bytes() * pieces.len() as u32);
        for (&piece, at) in pieces.iter().zip(0..) {
            let address = self.offset_by(buffer, at * ty.bytes());
            self.store(address, piece, None);
        }
        let address = self.element(buffer, lane, ty.scalar.bytes());
        self.load(ty.scalar, address, LoadKind::Plain, None)
    }
}
