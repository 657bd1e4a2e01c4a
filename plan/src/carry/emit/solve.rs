//! Emits the code that finds a cycle's values in every lane of a step.

use itertools::Itertools;

use crate::carry::legal::cycles::Method;
use crate::carry::legal::linear::Recurrence;
use crate::carry::legal::update::Update;
use crate::ir::builder::Builder;
use crate::ir::form::Carried;
use crate::ir::graph::{Reach, Value};
use crate::ir::op::Cast;
use crate::ir::types::Scalar;
use crate::lower::clamp;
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

/// A state in the shape that passes from step to step.
pub fn carry_of(b: &mut Builder, method: &Method, state: Value, width: u32) -> Value {
    let state = match method {
        Method::Bit(..) => return b.cast(Cast::ZExt, state, Scalar::I64),
        // A vector product of 64-bit lanes takes three times as long as a scalar one, and each step waits for it.
        Method::Linear(_) if b.scalar(state) == Scalar::I64 => return state,
        Method::Scan { .. } | Method::Linear(_) => state,
        Method::Clamp(sum) => {
            let working = clamp::working_type(b.scalar(state));
            b.resize(state, working, sum.extension)
        }
    };
    let lanes = b.scan_lanes(b.scalar(state)).min(width);
    b.splat(state, lanes)
}

/// The state that a carry stands for.
pub fn state_of(b: &mut Builder, carry: Value, state: Scalar) -> Value {
    let last = b.extract_last(carry);
    b.cast(Cast::Trunc, last, state)
}

pub fn by_method(b: &mut Builder, lanes: &mut Lanes, method: &Method, phi: Value, carry: Value) -> Found {
    match *method {
        Method::Bit(outcomes, moves) => {
            let outcomes = outcomes.map(|outcome| lanes.bits(b, outcome));
            let scanned = b.scan_bit(outcomes, moves, lanes.width, carry);
            Found { before: Wide::Bits(scanned.before), after: Wide::Bits(scanned.after), carry: scanned.carry }
        }
        Method::Scan { update, operands, .. } => {
            piece_by_piece(b, lanes, phi, carry, |b, lanes, span, carry| scan(b, lanes, update, operands, span, carry))
        }
        Method::Clamp(sum) => piece_by_piece(b, lanes, phi, carry, |b, lanes, span, carry| {
            let steps = sum.steps.map(|part, _| lanes.vector(b, part, span));
            b.scan_clamped(steps, carry)
        }),
        Method::Linear(recurrence) => linear(b, lanes, recurrence, carry),
    }
}

/// Every piece starts from the step's own carry, so that one product is all that the next step waits for.
fn linear(b: &mut Builder, lanes: &mut Lanes, recurrence: Recurrence, carry: Value) -> Found {
    let piece = Span { first: 0, lanes: b.scan_lanes(b.scalar(carry)).min(lanes.width) };
    let spans = Span::cut(lanes.width, piece.lanes);
    let maps = spans.map(|span| recurrence.map.map(|part| lanes.vector(b, part, span))).collect_vec();
    let maps = b.scan_linear(&maps);
    let of_step = maps[maps.len() - 1];

    let kept = lanes.vector(b, recurrence.kept, piece);
    let is_scalar = b.lanes_of(carry) == 1;
    let first = if is_scalar { b.splat(carry, piece.lanes) } else { carry };
    let mut states = vec![first];
    for map in maps {
        let whole = map.apply(b, first);
        states.push(b.and(whole, kept));
    }
    let mut last_lane = |vector| if is_scalar { b.extract_last(vector) } else { b.splat_last(vector) };
    let of_step = of_step.map(&mut last_lane);
    let kept = last_lane(kept);
    let whole = of_step.apply(b, carry);
    let carry = b.and(whole, kept);
    let before = states.windows(2).map(|pair| b.shift_in(pair[0], pair[1])).collect_vec();
    Found { before: before.into(), after: states[1..].to_vec().into(), carry }
}

/// Scans as many lanes at a time as the carry has, and passes it on from each piece to the next.
fn piece_by_piece(
    b: &mut Builder,
    lanes: &mut Lanes,
    phi: Value,
    mut carry: Value,
    scan_piece: impl Fn(&mut Builder, &mut Lanes, Span, Value) -> Scanned,
) -> Found {
    let state = lanes.source.scalar(phi);
    let mut before = Vec::new();
    let mut after = Vec::new();
    for span in Span::cut(lanes.width, b.lanes_of(carry)) {
        let scanned = scan_piece(b, lanes, span, carry);
        before.push(b.cast(Cast::Trunc, scanned.before, state));
        after.push(b.cast(Cast::Trunc, scanned.after, state));
        carry = scanned.carry;
    }
    Found { before: before.into(), after: after.into(), carry }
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
        (Some(Combine::ADD), Some(amount)) if !lanes.varies(amount) => {
            let amount = lanes.scalar(b, amount);
            let counted = lanes.mask(b, update.applied, span);
            let restarts = update.fresh.map(|fresh| lanes.vector(b, fresh, span));
            b.count(amount, counted, resets.zip(restarts), carry)
        }
        (Some(op), _) => b.scan(op, values, resets, carry),
    }
}

/// Runs a cycle one lane after another, on inputs taken out of their vectors. Its carries are scalars.
pub fn in_turn(b: &mut Builder, lanes: &mut Lanes, members: &[Carried], carries: &[Value]) -> Vec<Found> {
    let source = lanes.source;
    let mut reach = Reach::from(members.iter().map(|member| member.phi));
    let mut inner = source.cone(members.iter().map(|member| member.next));
    inner.retain(|&node| reach.includes(source, node));
    let inputs = inner.iter().flat_map(|&node| &source[node].args).filter(|arg| !inner.contains(arg)).collect_vec();

    // For each member, its value at the top of each lane's iteration and after the last.
    let mut histories = carries.iter().map(|&carry| vec![carry]).collect_vec();
    for lane in 0..lanes.width {
        let mut one = lanes.fork();
        one.width = 1;
        for &&input in &inputs {
            one.bind_scalar(input, lanes.lane(b, input, lane));
        }
        for (member, history) in members.iter().zip(&histories) {
            one.bind_scalar(member.phi, history[lane as usize]);
        }
        for (member, history) in members.iter().zip(&mut histories) {
            history.push(one.scalar(b, member.next));
        }
    }
    let width = lanes.width as usize;
    let found = |history: &Vec<Value>| Found {
        before: in_vectors(b, &history[..width]),
        after: in_vectors(b, &history[1..]),
        carry: history[width],
    };
    histories.iter().map(found).collect()
}

fn in_vectors(b: &mut Builder, scalars: &[Value]) -> Wide {
    let lanes = b.target.lanes(b.scalar(scalars[0])) as usize;
    scalars.chunks(lanes).map(|piece| b.build(piece)).collect_vec().into()
}
