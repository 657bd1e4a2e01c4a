//! An extreme in each lane, and the search for the lane that the source would have kept.
//!
//! In `if (x[i] > best) best = x[i], at = i;` the first of equal elements wins. So each lane has a *stamp*, the number of
//! the step that last replaced its extreme. Steps are numbered from 1, and 0 means never.

use itertools::Itertools;

use super::{Job, trackers};
use crate::carry::legal::finals::Best;
use crate::ir::builder::Builder;
use crate::ir::graph::Value;
use crate::ir::op::{Binary, Cast, Compare, Math};
use crate::ir::program::Variable;
use crate::ir::types::Scalar;
use crate::lower::held::Held;
use crate::lower::scan::{Combine, Order};
use crate::lower::vectors::Span;
use crate::lower::widen::Lanes;

fn stamp_type(key: Scalar) -> Scalar {
    key.as_integer().max(Scalar::I16)
}

/// The iterations that an episode may run without its stamps overflowing.
pub fn most_iterations(key: Scalar, width: u32) -> Option<u32> {
    match stamp_type(key) {
        Scalar::I16 => Some(width << (i16::BITS - 2)),
        Scalar::I32 => Some(1 << (i32::BITS - 2)),
        _ => None,
    }
}

pub struct BestLanes<'a> {
    best: &'a Best,
    keys: Held,
    stamps: Held,
    /// The number of the last step, in every lane.
    stamp: Variable,
    /// One for each follower that is not recomputed.
    followers: Vec<Held>,
}

/// The iteration that the source would have kept.
struct Winner {
    /// Whether any iteration has replaced the extreme.
    exists: Value,
    stamp: Value,
    lane: Value,
}

impl<'a> BestLanes<'a> {
    pub fn new(b: &mut Builder, start: &mut Lanes, best: &'a Best, init: Value) -> Self {
        let scalar = stamp_type(start.source.scalar(init));
        let never = start.spans(b, scalar).iter().map(|span| b.constant(scalar.lanes(span.lanes), 0)).collect_vec();
        let mut in_every_lane = |value| {
            let pieces = start.pieces(b, value);
            Held::new(b, &pieces.into())
        };
        let followers = best.kept_followers().map(|follower| in_every_lane(follower.init)).collect();
        let keys = in_every_lane(init);
        let stamp = b.variable(never[0]);
        Self { best, keys, stamps: Held::new(b, &never.into()), stamp, followers }
    }

    pub fn advance(&self, b: &mut Builder, lanes: &Lanes, phi: Value) {
        let mut own = lanes.fork();
        own.bind(phi, self.keys.get(b));
        let last = b.get(self.stamp);
        let now = b.with(Binary::Add, last, 1);
        b.set(self.stamp, now);
        self.replace_where_taken(b, &mut own, &self.stamps, |_, _, _| now);
        for (follower, held) in self.best.kept_followers().zip(&self.followers) {
            self.replace_where_taken(b, &mut own, held, |b, own, span| own.vector(b, follower.value, span));
        }
        let next = own.pieces(b, self.best.next);
        self.keys.set(b, &next.into());
    }

    fn replace_where_taken(
        &self,
        b: &mut Builder,
        own: &mut Lanes,
        held: &Held,
        replacement: impl Fn(&mut Builder, &mut Lanes, Span) -> Value,
    ) {
        let mut pieces = held.pieces(b);
        for (span, piece) in Span::cut(own.width, b.lanes_of(pieces[0])).zip(&mut pieces) {
            let taken = own.vector(b, self.best.taken, span);
            let new = replacement(b, own, span);
            *piece = b.select(taken, new, *piece);
        }
        held.set(b, &pieces.into());
    }

    pub fn bind_final_values(&self, b: &mut Builder, job: Job, phi: Value, start: &mut Lanes, end: &mut Lanes) {
        let keys = self.keys.pieces(b);
        let winner = self.winner(b, &keys, job.width);
        let steps_before = b.with(Binary::Add, winner.stamp, -1);
        let position = b.with(Binary::Mul, steps_before, job.width);
        let iteration = b.add(position, winner.lane);
        end.bind_scalar(phi, b.pick(&keys, winner.lane));

        let mut kept = self.followers.iter();
        for follower in &self.best.followers {
            let value = if follower.is_recomputed {
                trackers::recompute(b, job.analysis, start, follower.value, iteration, winner.exists)
            } else {
                let pieces = kept.next().expect("a kept follower has variables").pieces(b);
                b.pick(&pieces, winner.lane)
            };
            let init = start.scalar(b, follower.init);
            end.bind_scalar(follower.phi, b.select(winner.exists, value, init));
        }
    }

    /// Of the lanes with the best key, those of the first or last step; and of these, the first or last.
    fn winner(&self, b: &mut Builder, keys: &[Value], width: u32) -> Winner {
        let order = self.best.order;
        let stamps = self.stamps.pieces(b);
        let stamps_type = b[stamps[0]].ty;
        let spans = Span::cut(width, stamps_type.lanes).collect_vec();
        let top = b.reduce(keys, |b, x, y| Combine::Extreme(order).apply(b, x, y));
        let equal = if b.scalar(top).is_float() { Compare::FloatEqual } else { Compare::Equal };
        let top = b.splat(top, stamps_type.lanes);

        // A lane that was never replaced holds the first value, and ties only where nothing was, or ties replace.
        let preferred =
            Combine::Extreme(Order { less: Compare::SignedLess, is_max: order.ties_replace, ties_replace: false });
        let beaten = preferred.identity(b, stamps_type);
        let mut tied = Vec::new();
        for (&span, &stamps) in spans.iter().zip(&stamps) {
            let keys = b.take(keys, span);
            let ties = b.compare(equal, keys, top);
            tied.push(b.select(ties, stamps, beaten));
        }
        let stamp = b.reduce(&tied, |b, x, y| preferred.apply(b, x, y));

        let everywhere = b.splat(stamp, stamps_type.lanes);
        let mut bits = b.int(0);
        for (span, &tied) in spans.iter().zip(&tied) {
            let wins = b.compare(Compare::Equal, tied, everywhere);
            let piece = b.mask_bits(wins);
            let raised = b.with(Binary::Shl, piece, span.first);
            bits = b.or(bits, raised);
        }
        let lane = if order.ties_replace { b.highest_bit(bits) } else { b.math(Math::TrailingZeros, &[bits]) };

        // No lane ties if the first value is NaN.
        let nobody = b.extract(beaten, 0);
        let is_nobody = b.identical(stamp, nobody);
        let was_replaced = b.nonzero(stamp);
        Winner { exists: b.and_not(was_replaced, is_nobody), stamp: b.cast(Cast::ZExt, stamp, Scalar::I64), lane }
    }
}
