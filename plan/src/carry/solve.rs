//! Emits the code that finds a cycle's values in every lane of a step.

use itertools::Itertools;

use super::cycles::Method;
use super::update::Update;
use crate::ir::builder::Builder;
use crate::ir::form::Carried;
use crate::ir::graph::{Reach, Value};
use crate::ir::op::Cast;
use crate::ir::types::Scalar;
use crate::lower::clamp::{self, Clamped};
use crate::lower::scan::{Combine, Scanned};
use crate::lower::vectors::Span;
use crate::lower::widen::{Lanes, Wide};

/// One carried value in every lane, before and after its iteration, and what the next step starts from.
#[derive(Clone)]
pub struct Found {
    pub before: Wide,
    pub after: Wide,
    pub carry: Value,
}

impl Method {
    /// A state in the shape that passes from step to step.
    pub fn carry_from(&self, b: &mut Builder, state: Value, width: u32) -> Value {
        let state = match self {
            Self::Bit(..) => return b.cast(Cast::ZExt, state, Scalar::I64),
            Self::Scan { .. } => state,
            Self::Clamp(sum) => {
                let working = clamp::working_type(b.scalar(state));
                b.resize(state, working, sum.extension)
            }
        };
        let lanes = b.scan_lanes(b.scalar(state)).min(width);
        b.splat(state, lanes)
    }

    pub fn find(&self, b: &mut Builder, lanes: &mut Lanes, state: Scalar, mut carry: Value) -> Found {
        if let Self::Bit(outcomes, moves) = *self {
            let outcomes = outcomes.map(|outcome| lanes.bits(b, outcome));
            let scanned = b.scan_bit(outcomes, moves, lanes.width, carry);
            return Found {
                before: Wide::Bits(scanned.before),
                after: Wide::Bits(scanned.after),
                carry: scanned.carry,
            };
        }
        let (mut before, mut after) = (Vec::new(), Vec::new());
        for span in Span::cut(lanes.width, b.lanes_of(carry)) {
            let scanned = match *self {
                Self::Scan { update, operands, .. } => scan(b, lanes, update, operands, span, carry),
                Self::Clamp(sum) => {
                    let steps: Clamped = sum.steps.map(|part, _| lanes.vector(b, part, span));
                    b.scan_clamped(steps, carry)
                }
                Self::Bit(..) => unreachable!("bits are solved for the whole step"),
            };
            before.push(b.cast(Cast::Trunc, scanned.before, state));
            after.push(b.cast(Cast::Trunc, scanned.after, state));
            carry = scanned.carry;
        }
        Found { before: before.into(), after: after.into(), carry }
    }
}

/// The state that a carry stands for.
pub fn state_of(b: &mut Builder, carry: Value, state: Scalar) -> Value {
    let last = b.extract_last(carry);
    b.cast(Cast::Trunc, last, state)
}

fn scan(b: &mut Builder, lanes: &mut Lanes, update: Update, operands: Value, span: Span, carry: Value) -> Scanned {
    let replaced = lanes.mask(b, update.replaced, span);
    let resets = (!lanes.source.is_false(update.replaced)).then_some(replaced);
    let values = lanes.vector(b, operands, span);
    match (update.op, update.operand) {
        (None, _) if lanes.source.is_true(update.replaced) => {
            Scanned { before: b.shift_in(carry, values), after: values, carry: values }
        }
        (None, _) => b.propagate(values, replaced, carry),
        (Some(Combine::ADD), Some(step)) if !lanes.varies(step) => {
            let (step, counted) = (lanes.scalar(b, step), lanes.mask(b, update.applied, span));
            let restarts = update.fresh.map(|fresh| lanes.vector(b, fresh, span));
            b.count(step, counted, resets.zip(restarts), carry)
        }
        (Some(op), _) => b.scan(op, values, resets, carry),
    }
}

/// Runs a cycle one lane after another, on inputs taken out of their vectors. Its carries are scalars.
pub fn in_turn(b: &mut Builder, lanes: &mut Lanes, members: &[Carried], carries: &[Value]) -> Vec<Found> {
    let source = lanes.source;
    let mut reach = Reach::from(members.iter().map(|member| member.phi));
    let inner = source.cone(members.iter().map(|member| member.next));
    let inner = inner.into_iter().filter(|&node| reach.includes(source, node)).collect_vec();
    let inputs = inner.iter().flat_map(|&node| &source[node].args).filter(|arg| !inner.contains(arg)).collect_vec();
    let mut states = vec![carries.to_vec()];
    for lane in 0..lanes.width {
        let mut one = lanes.fork();
        one.width = 1;
        inputs.iter().for_each(|&&input| one.bind_scalar(input, lanes.lane(b, input, lane)));
        members.iter().zip(&states[lane as usize]).for_each(|(member, &state)| one.bind_scalar(member.phi, state));
        states.push(members.iter().map(|member| one.scalar(b, member.next)).collect());
    }
    let found = |at: usize| {
        let history = states.iter().map(|state| state[at]).collect_vec();
        let piece = b.target.lanes(b.scalar(history[0])) as usize;
        let [before, after] = [&history[..history.len() - 1], &history[1..]]
            .map(|scalars| scalars.chunks(piece).map(|scalars| b.build(scalars)).collect_vec().into());
        Found { before, after, carry: history[history.len() - 1] }
    };
    (0..members.len()).map(found).collect()
}
