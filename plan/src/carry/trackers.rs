//! Each cycle's variables: set up before the vector loop, updated in each step, and merged after it.

use itertools::Itertools;

use super::Solved;
use super::cycles::{Cycle, Method, Solution};
use super::finals::{Best, Wanted};
use super::solve;
use super::update::Update;
use crate::ir::builder::Builder;
use crate::ir::form::Carried;
use crate::ir::graph::Value;
use crate::ir::op::{Binary, Cast, Compare, Math};
use crate::ir::program::Variable;
use crate::ir::types::Scalar;
use crate::lower::held::Held;
use crate::lower::scan::{Combine, Order};
use crate::lower::vectors::Span;
use crate::lower::widen::{Lanes, Wide};

pub enum Tracker {
    /// A carry for each member, and a spare of the same shape for guessing.
    Carries(Vec<Variable>, Vec<Variable>),
    /// The last step that had a definition, and its mask.
    Latest {
        position: Variable,
        bits: Variable,
    },
    Tally(Variable),
    /// A tally of what a compress or an expand counts anyway.
    Cursor(Variable),
    Reduction(Held),
    Best {
        keys: Held,
        stamps: Held,
        stamp: Variable,
        followers: Vec<Held>,
    },
    Follower,
}

/// The type in which [`Tracker::Best`] numbers its steps, from 1.
pub fn stamp_type(key: Scalar) -> Scalar {
    key.as_integer().max(Scalar::I16)
}

impl Solved {
    fn init_of(&self, phi: Value) -> Value {
        self.body.lp.carried.iter().find(|carried| carried.phi == phi).expect("a phi is carried").init
    }

    /// `start` is the episode's first iteration, in lanes. `counts` are conditions, and how often each has held.
    pub fn track(
        &self,
        b: &mut Builder,
        start: &mut Lanes,
        cycle: &Cycle,
        wanted: &Wanted,
        counts: &[(Value, Variable)],
    ) -> Tracker {
        let (init, width) = (cycle.members[0].init, start.width);
        match wanted {
            Wanted::EveryLane | Wanted::Carry => {
                let carry = |(at, member): (usize, &Carried)| {
                    let state = start.scalar(b, member.init);
                    match &cycle.solution {
                        Solution::Exact(method) => method.carry_from(b, state, width),
                        Solution::Guess(methods) => methods[at].carry_from(b, state, width),
                        Solution::Serial => state,
                    }
                };
                let carries = cycle.members.iter().enumerate().map(carry).collect_vec();
                let [carries, spares] = [(); 2].map(|_| carries.iter().map(|&carry| b.variable(carry)).collect());
                Tracker::Carries(carries, spares)
            }
            Wanted::Latest { .. } => Tracker::Latest { position: b.zeroed(Scalar::I64), bits: b.zeroed(Scalar::I64) },
            Wanted::Tally => {
                let applied = cycle.update().filter(|update| update.fresh.is_none()).map(|update| update.applied);
                if let Some(&(_, count)) = counts.iter().find(|count| Some(count.0) == applied) {
                    return Tracker::Cursor(count);
                }
                let state = start.scalar(b, init);
                Tracker::Tally(b.variable(state))
            }
            Wanted::Reduction { op, .. } => {
                let pieces = start.pieces(b, init).into_iter().map(|piece| {
                    let ty = b[piece].ty;
                    op.identity(b, ty)
                });
                let identities = pieces.collect_vec().into();
                Tracker::Reduction(Held::new(b, &identities))
            }
            Wanted::Best(best) => {
                let scalar = stamp_type(start.source.scalar(init));
                let none =
                    start.spans(b, scalar).iter().map(|span| b.constant(scalar.lanes(span.lanes), 0)).collect_vec();
                let mut everywhere = |b: &mut Builder, value| {
                    let pieces = start.pieces(b, value).into();
                    Held::new(b, &pieces)
                };
                let carried = best.followers.iter().filter(|follower| !follower.is_recomputed);
                let followers = carried.map(|follower| everywhere(b, self.init_of(follower.phi))).collect();
                Tracker::Best {
                    keys: everywhere(b, init),
                    stamp: b.variable(none[0]),
                    stamps: Held::new(b, &none.into()),
                    followers,
                }
            }
            Wanted::Follower => Tracker::Follower,
        }
    }

    /// One iteration's value, worked out again. If `is_real` fails, nothing is read and the result is arbitrary.
    fn recompute(&self, b: &mut Builder, start: &Lanes, value: Value, iteration: Value, is_real: Value) -> Value {
        let result = b.zeroed(start.source[value].ty);
        b.when(is_real, 1.0, |b| {
            let mut lanes = start.fork();
            lanes.set_counter(self.body.lp.counter, iteration.into());
            let sources = self.body.sources([value]);
            for stream in self.streams.iter().filter(|s| !s.access.is_store && sources.contains(&s.access.value)) {
                let loaded = lanes.load(b, &stream.site, true);
                lanes.bind(stream.access.value, loaded);
            }
            let value = lanes.scalar(b, value);
            b.set(result, value);
        });
        b.get(result)
    }

    /// The members' values after the steps run. `start` is the episode's first iteration, as scalars.
    pub fn merge(
        &self,
        b: &mut Builder,
        start: &mut Lanes,
        at: usize,
        tracker: &Tracker,
        width: u32,
    ) -> Vec<(Value, Value)> {
        let cycle = &self.cycles[at];
        let (phi, init) = (cycle.members[0].phi, start.scalar(b, cycle.members[0].init));
        match (tracker, &self.wanted[at]) {
            (Tracker::Carries(carries, _), _) => {
                let state = |(member, &carry): (&Carried, _)| {
                    let carry = b.get(carry);
                    (member.phi, solve::state_of(b, carry, start.source.scalar(member.phi)))
                };
                cycle.members.iter().zip(carries).map(state).collect()
            }
            (&Tracker::Latest { position, bits }, &Wanted::Latest { value, .. }) => {
                let (position, bits) = (b.get(position), b.get(bits));
                let (lane, any) = (b.highest_bit(bits), b.nonzero(bits));
                let iteration = b.add(position, lane);
                let value = self.recompute(b, start, value, iteration, any);
                vec![(phi, b.select(any, value, init))]
            }
            (&Tracker::Tally(count), _) => vec![(phi, b.get(count))],
            (&Tracker::Cursor(count), _) => {
                let (count, update) = (b.get(count), cycle.update().expect("a tally has an update"));
                vec![(phi, after_steps(b, start, update, init, count))]
            }
            (Tracker::Reduction(partial), &Wanted::Reduction { op, .. }) => {
                let pieces = partial.pieces(b);
                let total = b.reduce(&pieces, |b, x, y| op.apply(b, x, y));
                vec![(phi, op.apply(b, init, total))]
            }
            (Tracker::Best { keys, stamps, followers, .. }, Wanted::Best(best)) => {
                let (keys, stamps) = (keys.pieces(b), stamps.pieces(b));
                let (any, stamp, lane) = winner(b, best, &keys, &stamps, width);
                let step = b.with(Binary::Add, stamp, -1);
                let first = b.with(Binary::Mul, step, width);
                let iteration = b.add(first, lane);
                let mut merged = vec![(phi, b.pick(&keys, lane))];
                let mut carried = followers.iter();
                for follower in &best.followers {
                    let value = match (!follower.is_recomputed).then(|| carried.next()).flatten() {
                        Some(held) => {
                            let pieces = held.pieces(b);
                            b.pick(&pieces, lane)
                        }
                        None => self.recompute(b, start, follower.value, iteration, any),
                    };
                    let init = start.scalar(b, self.init_of(follower.phi));
                    merged.push((follower.phi, b.select(any, value, init)));
                }
                merged
            }
            _ => vec![],
        }
    }
}

/// A tally that has moved `count` times from `base`.
fn after_steps(b: &mut Builder, lanes: &mut Lanes, update: Update, base: Value, count: Value) -> Value {
    let (scalar, step) = (b.scalar(base), lanes.scalar(b, update.operand.expect("a sum has a step")));
    let count = b.cast(Cast::Trunc, count, scalar);
    let more = b.binary(Binary::Mul, count, step);
    b.add(base, more)
}

/// Whether any lane was replaced, and the stamp and lane of the iteration that the source would have kept.
fn winner(b: &mut Builder, best: &Best, keys: &[Value], stamps: &[Value], width: u32) -> (Value, Value, Value) {
    let (scalar, lanes, last_wins) = (b.scalar(stamps[0]), b.lanes_of(stamps[0]), best.order.ties_replace);
    let top = b.reduce(keys, |b, x, y| Combine::Extreme(best.order).apply(b, x, y));
    let equal = if b.scalar(top).is_float() { Compare::FloatEqual } else { Compare::Equal };
    let top = b.splat(top, lanes);
    // A lane that was never replaced holds the first value, and ties only where nothing was, or ties replace.
    let preferred = Combine::Extreme(Order { less: Compare::SignedLess, is_max: last_wins, ties_replace: false });
    let beaten = preferred.identity(b, scalar.lanes(lanes));
    let tied = Span::cut(width, lanes).zip(stamps).map(|(span, &stamps)| {
        let keys = b.take(keys, span);
        let ties = b.compare(equal, keys, top);
        b.select(ties, stamps, beaten)
    });
    let tied = tied.collect_vec();
    let stamp = b.reduce(&tied, |b, x, y| preferred.apply(b, x, y));
    let (everywhere, mut bits) = (b.splat(stamp, lanes), b.int(0));
    for (span, &tied) in Span::cut(width, lanes).zip(&tied) {
        let wins = b.compare(Compare::Equal, tied, everywhere);
        let piece = b.mask_bits(wins);
        let raised = b.with(Binary::Shl, piece, span.first);
        bits = b.or(bits, raised);
    }
    let lane = if last_wins { b.highest_bit(bits) } else { b.math(Math::TrailingZeros, &[bits]) };
    // No lane ties if the first value is NaN.
    let nobody = b.extract(beaten, 0);
    let (is_nobody, was_replaced) = (b.identical(stamp, nobody), b.nonzero(stamp));
    (b.and_not(was_replaced, is_nobody), b.cast(Cast::ZExt, stamp, Scalar::I64), lane)
}

impl Tracker {
    /// The step's work for a cycle of which only the final value is wanted; its inputs are known.
    pub fn advance(&self, b: &mut Builder, lanes: &mut Lanes, cycle: &Cycle, wanted: &Wanted, position: Value) {
        match (self, wanted, &cycle.solution) {
            (&Self::Latest { position: latest, bits: latest_bits }, &Wanted::Latest { defined, .. }, _) => {
                let bits = lanes.bits(b, defined);
                let any = b.nonzero(bits);
                for (variable, value) in [(latest, position), (latest_bits, bits)] {
                    let old = b.get(variable);
                    let new = b.select(any, value, old);
                    b.set(variable, new);
                }
            }
            (&Self::Tally(count), _, Solution::Exact(Method::Scan { update, .. })) => {
                let (mut base, mut counted) = (b.get(count), lanes.bits(b, update.applied));
                if let Some(fresh) = update.fresh {
                    let (resets, fresh) = (lanes.bits(b, update.replaced), lanes.scalar(b, fresh));
                    let (any, last) = (b.nonzero(resets), b.highest_bit(resets));
                    let (last, halved) = (b.with(Binary::And, last, 63), b.with(Binary::LShr, counted, 1));
                    let since = b.binary(Binary::LShr, halved, last);
                    (base, counted) = (b.select(any, fresh, base), b.select(any, since, counted));
                }
                let ones = b.count_ones(counted);
                let total = after_steps(b, lanes, *update, base, ones);
                b.set(count, total);
            }
            (Self::Reduction(partial), &Wanted::Reduction { op, operands }, _) => {
                let pairs = partial.pieces(b).into_iter().zip(lanes.pieces(b, operands));
                let combined = pairs.map(|(old, more)| op.apply(b, old, more)).collect_vec();
                partial.set(b, &combined.into());
            }
            (Self::Best { keys, stamps, stamp, followers }, Wanted::Best(best), _) => {
                let mut own = lanes.fork();
                own.bind(cycle.members[0].phi, keys.get(b));
                let one = b.get(*stamp);
                let now = b.with(Binary::Add, one, 1);
                b.set(*stamp, now);
                let mut blend = |b: &mut Builder, held: &Held, value: Option<Value>| {
                    let old = held.pieces(b);
                    let new = Span::cut(own.width, b.lanes_of(old[0])).zip(old).map(|(span, old)| {
                        let (taken, new) =
                            (own.vector(b, best.taken, span), value.map_or(now, |value| own.vector(b, value, span)));
                        b.select(taken, new, old)
                    });
                    let new: Wide = new.collect_vec().into();
                    held.set(b, &new);
                };
                blend(b, stamps, None);
                let carried = best.followers.iter().filter(|follower| !follower.is_recomputed);
                carried.zip(followers).for_each(|(follower, held)| blend(b, held, Some(follower.value)));
                let next = own.pieces(b, best.next).into();
                keys.set(b, &next);
            }
            _ => {}
        }
    }
}
