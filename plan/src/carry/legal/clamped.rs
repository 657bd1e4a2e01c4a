//! Reads an update as a sum between bounds: limit counters, countdowns, leaky buckets, saturation.
//!
//! `level = min(max(level + x[i], 0), top)` is one. The reading only has to be right in the usual case, since what it
//! predicts is checked in every lane.

use rustc_hash::FxHashMap;

use super::slice::Slice;
use crate::ir::graph::{Graph, Node, Value};
use crate::ir::op::{Binary, Cast, Compare, Math, Op};
use crate::ir::types::Scalar;
use crate::lower::clamp::{self, Clamped};

/// The sides of a sum, as [`clamp::far`] and [`Clamped::map`] number them.
const BELOW: i64 = -1;
const ABOVE: i64 = 1;

#[derive(Clone, Copy, Debug)]
pub struct ClampedSum {
    pub steps: Clamped,
    /// How the state is brought to the working type.
    pub extension: Cast,
}

/// `replaced ? fresh : steps(state)`, in the working type.
#[derive(Clone, Copy)]
struct Sum {
    replaced: Value,
    fresh: Option<Value>,
    steps: Clamped,
}

pub fn read(graph: &mut Graph, phi: Value, next: Value) -> Option<ClampedSum> {
    let state = graph.scalar(phi);
    if state.is_float() {
        return None;
    }
    let mut slice = Slice::new(graph, phi);
    let extension = if is_signed(&mut slice, next) { Cast::SExt } else { Cast::ZExt };
    let mut reader = Reader { slice, working: clamp::working_type(state), extension, known: FxHashMap::default() };
    let Sum { replaced, fresh, mut steps } = reader.read(next)?;
    if steps.low.is_none() && steps.high.is_none() {
        return None;
    }
    if let Some(fresh) = fresh {
        // A step far beyond a bound lands on it.
        let leap = clamp::far(graph, graph[fresh].ty, if steps.low.is_some() { BELOW } else { ABOVE });
        steps = steps.map(|part, side| graph.select(replaced, if side == 0 { leap } else { fresh }, part));
    }
    Some(ClampedSum { steps, extension })
}

/// Whether the source treats the state as a signed number.
fn is_signed(slice: &mut Slice, next: Value) -> bool {
    let mut nodes = slice.graph.cone([next]);
    nodes.retain(|&node| slice.has(node));
    let graph = &*slice.graph;
    nodes.into_iter().any(|node| match graph[node].op {
        Op::Cast(Cast::SExt, _) | Op::Math(Math::SignedAddSat | Math::SignedSubSat) => true,
        Op::Compare(Compare::SignedLess) => graph.scalar(graph[node].args[0]) == graph.scalar(slice.phi),
        _ => false,
    })
}

struct Reader<'a> {
    slice: Slice<'a>,
    working: Scalar,
    extension: Cast,
    known: FxHashMap<Value, Option<Sum>>,
}

impl Reader<'_> {
    fn read(&mut self, value: Value) -> Option<Sum> {
        if let Some(&known) = self.known.get(&value) {
            return known;
        }
        self.slice.graph.budget.spend(1).ok()?;
        let sum = self.derive(value);
        self.known.insert(value, sum);
        sum
    }

    fn in_working_type(&mut self, value: Value, extension: Cast) -> Value {
        self.slice.graph.resize(value, self.working, extension)
    }

    fn idle(&mut self) -> Clamped {
        Clamped { add: self.slice.graph.constant(self.working, 0), low: None, high: None }
    }

    /// The sum that `value` is, and then one more step.
    fn followed_by(&mut self, value: Value, step: Clamped) -> Option<Sum> {
        let sum = self.read(value)?;
        let graph = &mut *self.slice.graph;
        let fresh = sum.fresh.map(|fresh| step.apply(graph, fresh));
        Some(Sum { fresh, steps: sum.steps.then(graph, step), ..sum })
    }

    fn derive(&mut self, value: Value) -> Option<Sum> {
        let node = self.slice.graph[value].clone();
        let idle = self.idle();
        if node.ty.scalar.is_float() || node.ty.scalar == Scalar::Bool {
            return None;
        }
        if value == self.slice.phi {
            return Some(Sum { replaced: self.slice.graph.truth(false), fresh: None, steps: idle });
        }
        if !self.slice.has(value) {
            let fresh = Some(self.in_working_type(value, self.extension));
            return Some(Sum { replaced: self.slice.graph.truth(true), fresh, steps: idle });
        }
        if let Some(choice) = self.slice.distribute(value) {
            return self.read(choice);
        }
        match node.op {
            Op::Cast(Cast::ZExt | Cast::SExt | Cast::Trunc, _) => self.read(node.args[0]),
            Op::Select => self.bound(node.args[0], node.args[1], node.args[2]).or_else(|| self.choice(value)),
            _ => self.addition(&node),
        }
    }

    fn addition(&mut self, node: &Node) -> Option<Sum> {
        let subtracts = match node.op {
            Op::Binary(Binary::Add, _) | Op::Math(Math::SignedAddSat | Math::UnsignedAddSat) => false,
            Op::Binary(Binary::Sub, _) | Op::Math(Math::SignedSubSat | Math::UnsignedSubSat) => true,
            _ => return None,
        };
        let is_signed = !matches!(node.op, Op::Math(Math::UnsignedAddSat | Math::UnsignedSubSat));
        let sides = self.slice.sides(node.args[0], node.args[1])?;
        if subtracts && sides.outside_is_first {
            return None;
        }
        let amount = self.in_working_type(sides.outside, if is_signed { Cast::SExt } else { Cast::ZExt });
        let mut step = self.idle();
        let graph = &mut *self.slice.graph;
        step.add = if subtracts { graph.sub(step.add, amount) } else { amount };
        if matches!(node.op, Op::Math(_)) {
            let scalar = node.ty.scalar;
            let (least, most) = if is_signed { scalar.signed_range() } else { (0, scalar.all_ones().into()) };
            let most = most.min(self.working.signed_range().1);
            let [low, high] = [least, most].map(|end| graph.constant(self.working, end as u64));
            step.low = (subtracts || is_signed).then_some(low);
            step.high = (!subtracts || is_signed).then_some(high);
        }
        self.followed_by(sides.inside, step)
    }

    fn choice(&mut self, value: Value) -> Option<Sum> {
        let (condition, yes, no) = self.slice.split(value)?;
        let yes = self.read(yes)?;
        let no = self.read(no)?;
        let graph = &mut *self.slice.graph;
        let mut either_bound = |side, yes: Option<Value>, no: Option<Value>| {
            let far = clamp::far(graph, self.working.into(), side);
            yes.or(no).map(|_| graph.select(condition, yes.unwrap_or(far), no.unwrap_or(far)))
        };
        let low = either_bound(BELOW, yes.steps.low, no.steps.low);
        let high = either_bound(ABOVE, yes.steps.high, no.steps.high);
        let both = Clamped { add: graph.select(condition, yes.steps.add, no.steps.add), low, high };
        let steps = match (graph.is_true(yes.replaced), graph.is_true(no.replaced)) {
            (true, _) => no.steps,
            (_, true) => yes.steps,
            _ => both,
        };
        let replaced = graph.select(condition, yes.replaced, no.replaced);
        Some(Sum { replaced, fresh: self.slice.either(condition, yes.fresh, no.fresh), steps })
    }

    /// A select on a comparison of the sum with a limit.
    fn bound(&mut self, condition: Value, yes: Value, no: Value) -> Option<Sum> {
        let (compare, a, b, true) = self.slice.graph.as_test(condition)? else { return None };
        let tested = self.slice.sides(a, b)?;
        let yes_is_small = match compare {
            Compare::SignedLess | Compare::UnsignedLess => !tested.outside_is_first,
            // A countdown stops at its limit from above.
            Compare::Equal => {
                let add = self.read(no)?.steps.add;
                self.slice.graph.signed_of(add)? < 0
            }
            _ => return None,
        };
        let (if_small, if_large) = if yes_is_small { (yes, no) } else { (no, yes) };
        let limit = self.in_working_type(tested.outside, self.extension);
        let idle = self.idle();

        // One arm is the bound itself, as in `s < 0 ? 0 : s`.
        if let Some(arms) = self.slice.sides(if_small, if_large) {
            let is_low = arms.outside_is_first;
            if !is_at_limit(self.slice.graph, arms.outside, tested.outside, is_low) {
                return None;
            }
            let bound = Some(self.in_working_type(arms.outside, self.extension));
            let step = if is_low { Clamped { low: bound, ..idle } } else { Clamped { high: bound, ..idle } };
            return self.followed_by(arms.inside, step);
        }

        // One arm leaves the sum as it is, as in `s < top ? s + 1 : s`.
        let strictness = i64::from(compare != Compare::Equal);
        if if_small == tested.inside {
            let low = self.slice.graph.with(Binary::Add, limit, if tested.outside_is_first { 0 } else { -strictness });
            self.followed_by(if_large, Clamped { low: Some(low), ..idle })
        } else if if_large == tested.inside {
            let high = self.slice.graph.with(Binary::Add, limit, if tested.outside_is_first { strictness } else { 0 });
            self.followed_by(if_small, Clamped { high: Some(high), ..idle })
        } else {
            None
        }
    }
}

/// Whether a sum that is set to `bound` when it passes `limit` stays there. A counter that wraps round does not.
fn is_at_limit(graph: &Graph, bound: Value, limit: Value, is_low: bool) -> bool {
    let is_near = graph.signed_of(bound).zip(graph.signed_of(limit)).is_some_and(|(x, y)| x.abs_diff(y) <= 1);
    let is_floor = is_low && graph.is_false(bound);
    let is_related = graph.cone([limit]).contains(&bound) || graph.cone([bound]).contains(&limit);
    is_near || is_floor || is_related && graph.bits_of(bound).is_none()
}
