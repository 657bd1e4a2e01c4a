//! Reads an update as a sum between bounds: limit counters, countdowns, leaky buckets, saturation.
//!
//! The reading only has to be right in the usual case, since what it predicts is checked in every lane.

use rustc_hash::FxHashMap;

use super::update::Cycle;
use crate::ir::graph::{Graph, Value};
use crate::ir::op::{Binary, Cast, Compare, Math, Op};
use crate::ir::types::Scalar;
use crate::lower::clamp::{self, Clamped};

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
    let state = Some(graph.scalar(phi)).filter(|state| !state.is_float())?;
    let mut cycle = Cycle::new(graph, phi);
    let mut nodes = cycle.graph.cone([next]);
    nodes.retain(|&node| cycle.has(node));
    let is_signed = nodes.iter().any(|&node| {
        let op = &cycle.graph[node].op;
        matches!(op, Op::Cast(Cast::SExt, _) | Op::Math(Math::SignedAddSat | Math::SignedSubSat))
            || *op == Op::Compare(Compare::SignedLess) && cycle.graph.scalar(cycle.graph[node].args[0]) == state
    });
    let extension = if is_signed { Cast::SExt } else { Cast::ZExt };
    let mut reader = Reader { cycle, working: clamp::working_type(state), extension, known: FxHashMap::default() };
    let Sum { replaced, fresh, mut steps } = reader.read(next)?;
    steps.low.or(steps.high)?;
    if let Some(fresh) = fresh {
        // A step far beyond a bound lands on it.
        let leap = clamp::far(graph, graph[fresh].ty, if steps.low.is_some() { -1 } else { 1 });
        steps = steps.map(|part, side| graph.select(replaced, if side == 0 { leap } else { fresh }, part));
    }
    Some(ClampedSum { steps, extension })
}

struct Reader<'a> {
    cycle: Cycle<'a>,
    working: Scalar,
    extension: Cast,
    known: FxHashMap<Value, Option<Sum>>,
}

impl Reader<'_> {
    fn read(&mut self, value: Value) -> Option<Sum> {
        if let Some(&known) = self.known.get(&value) {
            return known;
        }
        let sum = self.derive(value);
        self.known.insert(value, sum);
        sum
    }

    fn work(&mut self, value: Value, extension: Cast) -> Value {
        self.cycle.graph.resize(value, self.working, extension)
    }

    fn idle(&mut self) -> Clamped {
        Clamped { add: self.cycle.graph.constant(self.working, 0), low: None, high: None }
    }

    fn followed(&mut self, value: Value, later: Clamped) -> Option<Sum> {
        let (sum, graph) = (self.read(value)?, &mut *self.cycle.graph);
        Some(Sum {
            fresh: sum.fresh.map(|fresh| later.apply(graph, fresh)),
            steps: sum.steps.then(graph, later),
            ..sum
        })
    }

    fn derive(&mut self, value: Value) -> Option<Sum> {
        let (node, idle) = (self.cycle.graph[value].clone(), self.idle());
        if node.ty.scalar.is_float() || node.ty.scalar == Scalar::Bool {
            return None;
        }
        if value == self.cycle.phi || !self.cycle.has(value) {
            let fresh = (value != self.cycle.phi).then(|| self.work(value, self.extension));
            return Some(Sum { replaced: self.cycle.graph.truth(fresh.is_some()), fresh, steps: idle });
        }
        if let Some(choice) = self.cycle.distribute(value) {
            return self.read(choice);
        }
        let (subtracts, extension, saturates) = match node.op {
            Op::Cast(Cast::ZExt | Cast::SExt | Cast::Trunc, _) => return self.read(node.args[0]),
            Op::Select => return self.bound(node.args[0], node.args[1], node.args[2]).or_else(|| self.choice(value)),
            Op::Binary(op @ (Binary::Add | Binary::Sub), _) => (op == Binary::Sub, Cast::SExt, false),
            Op::Math(op @ (Math::SignedAddSat | Math::SignedSubSat)) => (op == Math::SignedSubSat, Cast::SExt, true),
            Op::Math(op @ (Math::UnsignedAddSat | Math::UnsignedSubSat)) => {
                (op == Math::UnsignedSubSat, Cast::ZExt, true)
            }
            _ => return None,
        };
        let (inner, amount, _) =
            self.cycle.one_side(node.args[0], node.args[1]).filter(|side| !(subtracts && side.2))?;
        let amount = self.work(amount, extension);
        let graph = &mut *self.cycle.graph;
        let mut step = Clamped { add: if subtracts { graph.sub(idle.add, amount) } else { amount }, ..idle };
        if saturates {
            let (least, most) = node.ty.scalar.signed_range();
            let (least, most) = if extension == Cast::ZExt { (0, 2 * most + 1) } else { (least, most) };
            let most = most.min(self.working.signed_range().1);
            let [low, high] = [least, most].map(|end| graph.constant(self.working, end as u64));
            step.low = (subtracts || extension == Cast::SExt).then_some(low);
            step.high = (!subtracts || extension == Cast::SExt).then_some(high);
        }
        self.followed(inner, step)
    }

    fn choice(&mut self, value: Value) -> Option<Sum> {
        let (condition, yes, no) = self.cycle.split(value)?;
        let (yes, no) = (self.read(yes)?, self.read(no)?);
        let [only_no, only_yes] = [yes, no].map(|arm| self.cycle.graph.is_true(arm.replaced));
        let graph = &mut *self.cycle.graph;
        let mut bound = |side, a: Option<Value>, b: Option<Value>| {
            let far = clamp::far(graph, self.working.into(), side);
            a.or(b).map(|_| graph.select(condition, a.unwrap_or(far), b.unwrap_or(far)))
        };
        let (low, high) = (bound(-1, yes.steps.low, no.steps.low), bound(1, yes.steps.high, no.steps.high));
        let both = Clamped { add: graph.select(condition, yes.steps.add, no.steps.add), low, high };
        let steps = if only_no {
            no.steps
        } else if only_yes {
            yes.steps
        } else {
            both
        };
        let replaced = graph.select(condition, yes.replaced, no.replaced);
        Some(Sum { replaced, fresh: self.cycle.either(condition, yes.fresh, no.fresh), steps })
    }

    /// A select on a comparison of the sum with a limit.
    fn bound(&mut self, condition: Value, yes: Value, no: Value) -> Option<Sum> {
        let (test, a, b, true) = self.cycle.graph.as_test(condition)? else { return None };
        let (tested, limit, swapped) = self.cycle.one_side(a, b)?;
        let yes_is_small = match test {
            Compare::SignedLess | Compare::UnsignedLess => !swapped,
            Compare::Equal => {
                let add = self.read(no)?.steps.add;
                self.cycle.graph.signed_of(add)? < 0
            }
            _ => return None,
        };
        let (small, large) = if yes_is_small { (yes, no) } else { (no, yes) };
        let (wide_limit, idle) = (self.work(limit, self.extension), self.idle());
        let strict = i64::from(test != Compare::Equal);
        let (moving, is_low, bound) = match self.cycle.one_side(small, large) {
            Some((moving, fixed, is_low)) => {
                let graph = &self.cycle.graph;
                let near = graph.signed_of(fixed).zip(graph.signed_of(limit)).is_some_and(|(x, y)| x.abs_diff(y) <= 1);
                // A counter that wraps round is not clamped.
                let related = graph.cone([limit]).contains(&fixed) || graph.cone([fixed]).contains(&limit);
                let is_floor = is_low && graph.is_false(fixed);
                (near || is_floor || related && graph.bits_of(fixed).is_none()).then_some(())?;
                (moving, is_low, self.work(fixed, self.extension))
            }
            None if small == tested => {
                (large, true, self.cycle.graph.with(Binary::Add, wide_limit, if swapped { 0 } else { -strict }))
            }
            None if large == tested => {
                (small, false, self.cycle.graph.with(Binary::Add, wide_limit, if swapped { strict } else { 0 }))
            }
            None => return None,
        };
        self.followed(
            moving,
            if is_low { Clamped { low: Some(bound), ..idle } } else { Clamped { high: Some(bound), ..idle } },
        )
    }
}
