//! Each cycle's variables: set up before the vector loop, advanced in each step, and merged after it.

use itertools::Itertools;

use super::best::BestLanes;
use super::{Job, solve};
use crate::carry::legal::Analysis;
use crate::carry::legal::cycles::{Cycle, Definition, Solution};
use crate::carry::legal::finals::Wanted;
use crate::carry::legal::linear::Recurrence;
use crate::carry::legal::update::Update;
use crate::ir::builder::Builder;
use crate::ir::graph::Value;
use crate::ir::op::{Binary, Cast};
use crate::ir::program::Variable;
use crate::ir::types::Scalar;
use crate::lower::held::Held;
use crate::lower::scan::Combine;
use crate::lower::widen::Lanes;

/// A variable that counts the iterations in which a condition has held, as a compress or an expand keeps anyway.
#[derive(Clone, Copy)]
pub struct Count {
    pub condition: Value,
    pub variable: Variable,
}

pub enum Tracker<'a> {
    /// A carry for each member, and a spare of the same shape for guessing.
    Carries {
        carries: Vec<Variable>,
        spares: Vec<Variable>,
    },
    /// The last step that had a definition, and its mask.
    Latest {
        definition: Definition,
        position: Variable,
        bits: Variable,
    },
    Tally {
        update: Update,
        total: Variable,
    },
    /// A tally that follows from a [`Count`].
    Counted {
        update: Update,
        count: Variable,
    },
    Reduction {
        op: Combine,
        operands: Value,
        partial: Held,
    },
    Horner {
        recurrence: Recurrence,
        partial: Held,
    },
    Best(BestLanes<'a>),
    Follower,
}

impl<'a> Tracker<'a> {
    /// `start` is the episode's first iteration, in lanes.
    pub fn new(b: &mut Builder, start: &mut Lanes, cycle: &'a Cycle, counts: &[Count]) -> Self {
        let init = cycle.first().init;
        match cycle.wanted {
            Wanted::EveryLane | Wanted::Carry => {
                let first = first_carries(b, start, cycle);
                let carries = first.iter().map(|&carry| b.variable(carry)).collect();
                let spares = first.iter().map(|&carry| b.variable(carry)).collect();
                Self::Carries { carries, spares }
            }
            Wanted::Latest(definition) => {
                Self::Latest { definition, position: b.zeroed(Scalar::I64), bits: b.zeroed(Scalar::I64) }
            }
            Wanted::Tally => {
                let update = cycle.update().expect("a tally has an update");
                if let Some(count) = counts.iter().find(|count| count.condition == update.applied)
                    && update.fresh.is_none()
                {
                    return Self::Counted { update, count: count.variable };
                }
                let state = start.scalar(b, init);
                Self::Tally { update, total: b.variable(state) }
            }
            Wanted::Reduction { op, operands } => {
                let types = start.pieces(b, init).into_iter().map(|piece| b[piece].ty).collect_vec();
                let identities = types.into_iter().map(|ty| op.identity(b, ty)).collect_vec();
                Self::Reduction { op, operands, partial: Held::new(b, &identities.into()) }
            }
            Wanted::Horner(recurrence) => {
                let pieces = in_last_lane(b, start, init);
                Self::Horner { recurrence, partial: Held::new(b, &pieces.into()) }
            }
            Wanted::Best(ref best) => Self::Best(BestLanes::new(b, start, best, init)),
            Wanted::Follower => Self::Follower,
        }
    }

    /// The step's work for a cycle of which only the final value is wanted. Its inputs are known.
    pub fn advance(&self, b: &mut Builder, lanes: &mut Lanes, cycle: &Cycle, step_position: Value) {
        match *self {
            Self::Latest { definition, position, bits } => {
                let step_bits = lanes.bits(b, definition.when);
                let any = b.nonzero(step_bits);
                for (variable, value) in [(position, step_position), (bits, step_bits)] {
                    let old = b.get(variable);
                    let new = b.select(any, value, old);
                    b.set(variable, new);
                }
            }
            Self::Tally { update, total } => advance_tally(b, lanes, update, total),
            Self::Reduction { op, operands, ref partial } => {
                let pairs = partial.pieces(b).into_iter().zip(lanes.pieces(b, operands));
                let combined = pairs.map(|(old, more)| op.apply(b, old, more)).collect_vec();
                partial.set(b, &combined.into());
            }
            Self::Horner { recurrence, ref partial } => {
                let factor = lanes.scalar(b, recurrence.map.factor);
                let pairs = partial.pieces(b).into_iter().zip(lanes.pieces(b, recurrence.map.addend));
                let sums = pairs.map(|(old, more)| b.horner_step(old, factor, lanes.width, more)).collect_vec();
                partial.set(b, &sums.into());
            }
            Self::Best(ref best) => best.advance(b, lanes, cycle.first().phi),
            Self::Carries { .. } | Self::Counted { .. } | Self::Follower => {}
        }
    }

    /// Binds, in `end`, the members' values after the steps run. `start` is the episode's first iteration, as scalars.
    pub fn bind_final_values(&self, b: &mut Builder, job: Job, cycle: &Cycle, start: &mut Lanes, end: &mut Lanes) {
        let phi = cycle.first().phi;
        let init = start.scalar(b, cycle.first().init);
        match *self {
            Self::Carries { ref carries, .. } => {
                for (member, &carry) in cycle.members.iter().zip(carries) {
                    let carry = b.get(carry);
                    end.bind_scalar(member.phi, solve::state_of(b, carry, start.source.scalar(member.phi)));
                }
            }
            Self::Latest { definition, position, bits } => {
                let position = b.get(position);
                let bits = b.get(bits);
                let lane = b.highest_bit(bits);
                let any = b.nonzero(bits);
                let iteration = b.add(position, lane);
                let value = recompute(b, job.analysis, start, definition.value, iteration, any);
                end.bind_scalar(phi, b.select(any, value, init));
            }
            Self::Tally { total, .. } => end.bind_scalar(phi, b.get(total)),
            Self::Counted { update, count } => {
                let count = b.get(count);
                end.bind_scalar(phi, tally_after(b, start, update, init, count));
            }
            Self::Reduction { op, ref partial, .. } => {
                let pieces = partial.pieces(b);
                let total = b.reduce(&pieces, |b, x, y| op.apply(b, x, y));
                end.bind_scalar(phi, op.apply(b, init, total));
            }
            Self::Horner { recurrence, ref partial } => {
                let factor = start.scalar(b, recurrence.map.factor);
                let pieces = partial.pieces(b);
                let total = b.horner_total(&pieces, factor);
                let kept = start.scalar(b, recurrence.kept);
                end.bind_scalar(phi, b.and(total, kept));
            }
            Self::Best(ref best) => best.bind_final_values(b, job, phi, start, end),
            Self::Follower => {}
        }
    }
}

/// A uniform value in the last lane of a step, and zero in the others.
fn in_last_lane(b: &mut Builder, start: &mut Lanes, value: Value) -> Vec<Value> {
    let everywhere = start.pieces(b, value);
    let zero = b.constant_like(everywhere[0], 0);
    let lanes = b.lanes_of(zero);
    let mut pieces = vec![zero; everywhere.len() - 1];
    pieces.push(b.shuffle(zero, everywhere[0], 1..=lanes));
    pieces
}

fn first_carries(b: &mut Builder, start: &mut Lanes, cycle: &Cycle) -> Vec<Value> {
    let mut carries = Vec::new();
    for (at, member) in cycle.members.iter().enumerate() {
        let state = start.scalar(b, member.init);
        carries.push(match &cycle.solution {
            Solution::Exact(method) => solve::carry_of(b, method, state, start.width),
            Solution::Guess(methods) => solve::carry_of(b, &methods[at], state, start.width),
            Solution::Serial => state,
        });
    }
    carries
}

fn advance_tally(b: &mut Builder, lanes: &mut Lanes, update: Update, total: Variable) {
    let mut base = b.get(total);
    let mut counted = lanes.bits(b, update.applied);
    if let Some(fresh) = update.fresh {
        let resets = lanes.bits(b, update.replaced);
        let fresh = lanes.scalar(b, fresh);
        let any = b.nonzero(resets);
        // Only the lanes above the last reset count. That takes two shifts, since it may be the last of 64.
        let last = b.highest_bit(resets);
        let last = b.with(Binary::And, last, u64::BITS - 1);
        let halved = b.with(Binary::LShr, counted, 1);
        let since = b.binary(Binary::LShr, halved, last);
        base = b.select(any, fresh, base);
        counted = b.select(any, since, counted);
    }
    let ones = b.count_ones(counted);
    let new = tally_after(b, lanes, update, base, ones);
    b.set(total, new);
}

/// A tally that has moved `count` times from `base`.
fn tally_after(b: &mut Builder, lanes: &mut Lanes, update: Update, base: Value, count: Value) -> Value {
    let scalar = b.scalar(base);
    let amount = lanes.scalar(b, update.operand.expect("a sum has an operand"));
    let count = b.cast(Cast::Trunc, count, scalar);
    let more = b.binary(Binary::Mul, count, amount);
    b.add(base, more)
}

/// One iteration's value, worked out again. If `is_real` fails, nothing is read and the result is arbitrary.
pub fn recompute(
    b: &mut Builder,
    analysis: &Analysis,
    start: &Lanes,
    value: Value,
    iteration: Value,
    is_real: Value,
) -> Value {
    let result = b.zeroed(start.source[value].ty);
    b.when(is_real, 1.0, |b| {
        let mut lanes = start.fork();
        lanes.set_counter(analysis.body.lp.counter, iteration.into());
        let sources = analysis.body.sources([value]);
        let loads = analysis.accesses.iter().filter(|access| !access.is_store());
        for load in loads.filter(|load| sources.contains(&load.source.value)) {
            let loaded = lanes.load(b, &load.site, true);
            lanes.bind(load.source.value, loaded);
        }
        let value = lanes.scalar(b, value);
        b.set(result, value);
    });
    b.get(result)
}
