//! Reads what an iteration does to one carried value, in terms that do not depend on the value itself.

use rustc_hash::FxHashMap;

use crate::ir::graph::{Graph, Reach, Value};
use crate::ir::op::{Binary, Compare, Math, Op};
use crate::ir::types::Scalar;
use crate::lower::scan::{Combine, Order};

const MOST_CASES: usize = 400;

/// `next = replaced ? fresh : applied ? state op operand : state`.
#[derive(Clone, Copy, Debug)]
pub struct Update {
    pub replaced: Value,
    pub fresh: Option<Value>,
    pub applied: Value,
    pub op: Option<Combine>,
    pub operand: Option<Value>,
    pub caveats: Option<Caveats>,
}

/// Floating-point values for which the source's minimum or maximum differs from an [`Order`].
/// A state that is NaN always does.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Caveats {
    nan_operand: bool,
    negative_zero: bool,
}

impl Caveats {
    pub fn applies(self, graph: &mut Graph, value: Value, is_operand: bool) -> Value {
        let ordered = graph.compare(Compare::FloatOrdered, value, value);
        let nan = if is_operand && !self.nan_operand { graph.truth(false) } else { graph.not(ordered) };
        let zero = graph.constant(graph[value].ty, graph.scalar(value).float_bits(-0.0));
        let is_zero = graph.identical(value, zero);
        if self.negative_zero { graph.or(nan, is_zero) } else { nan }
    }
}

impl Update {
    pub fn inputs(&self) -> impl Iterator<Item = Value> + use<> {
        [self.replaced, self.applied].into_iter().chain(self.fresh).chain(self.operand)
    }

    /// The operand, or the operation's identity where nothing is applied.
    pub fn neutral_operand(&self, graph: &mut Graph) -> Option<Value> {
        let (op, operand) = self.op.zip(self.operand)?;
        let identity = op.identity(graph, graph[operand].ty);
        let operand = if graph.scalar(operand).is_float() { op.apply(graph, identity, operand) } else { operand };
        Some(graph.select(self.applied, operand, identity))
    }

    /// The iterations in which the update may not describe the source.
    pub fn doubt(&self, graph: &mut Graph) -> Option<Value> {
        let caveats = self.caveats?;
        let cases = [(self.applied, self.operand, true), (self.replaced, self.fresh, false)];
        let cases = cases.map(|(when, value, is_operand)| {
            let odd = caveats.applies(graph, value?, is_operand);
            Some(graph.and(when, odd))
        });
        Some(graph.any(cases.into_iter().flatten()))
    }
}

/// With `guessing`, whatever is not understood is taken as an input, although it depends on the state.
pub fn read(graph: &mut Graph, phi: Value, next: Value, guessing: bool) -> Option<Update> {
    Reader { cycle: Cycle::new(graph, phi), guessing, known: FxHashMap::default() }.read(next)
}

/// The part of the graph that depends on one carried value.
pub struct Cycle<'a> {
    pub graph: &'a mut Graph,
    pub phi: Value,
    reach: Reach,
    cases: usize,
}

impl<'a> Cycle<'a> {
    pub fn new(graph: &'a mut Graph, phi: Value) -> Self {
        Self { graph, phi, reach: Reach::from([phi]), cases: 0 }
    }

    pub fn has(&mut self, value: Value) -> bool {
        self.reach.includes(self.graph, value)
    }

    /// Orders a pair as the one in the cycle and the one outside, and says whether that swapped them.
    pub fn one_side(&mut self, a: Value, b: Value) -> Option<(Value, Value, bool)> {
        match (self.has(a), self.has(b)) {
            (true, false) => Some((a, b, false)),
            (false, true) => Some((b, a, true)),
            _ => None,
        }
    }

    /// Splits `value` into two cases on a condition that does not depend on the state.
    pub fn split(&mut self, value: Value) -> Option<(Value, Value, Value)> {
        let (condition, yes, no) = self.graph.as_select(value)?;
        if !self.has(condition) {
            return Some((condition, yes, no));
        }
        self.cases += 1;
        let mut inner = self.graph.cone([condition]);
        inner.retain(|&node| self.has(node) && self.cases <= MOST_CASES);
        let operands: Vec<_> = inner.iter().rev().flat_map(|&node| self.graph[node].args.clone()).collect();
        let is_free = |&mask: &Value| {
            self.graph.scalar(mask) == Scalar::Bool && self.graph.bits_of(mask).is_none() && !self.has(mask)
        };
        let mask = operands.into_iter().find(is_free)?;
        let mask = self.graph.as_not(mask).unwrap_or(mask);
        let (yes, no) = self.graph.cofactors(value, mask);
        Some((mask, yes, no))
    }

    /// `s + (c ? 1 : 0)` as `c ? s + 1 : s`, where `c` depends on the state.
    pub fn distribute(&mut self, value: Value) -> Option<Value> {
        let Op::Binary(op @ (Binary::Add | Binary::Sub), _) = self.graph[value].op else { return None };
        let (a, b) = self.graph.as_binary(value, op)?;
        let choice = [b, a].into_iter().find(|&side| self.graph.choices(side).is_some() && self.has(side))?;
        let (condition, yes, no) = self.graph.as_select(choice)?;
        let [yes, no] = [yes, no]
            .map(|arm| if choice == b { self.graph.binary(op, a, arm) } else { self.graph.binary(op, arm, b) });
        Some(self.graph.select(condition, yes, no))
    }

    /// A choice between values that are not always needed.
    pub fn either(&mut self, condition: Value, yes: Option<Value>, no: Option<Value>) -> Option<Value> {
        yes.zip(no).map(|(yes, no)| self.graph.select(condition, yes, no)).or(yes).or(no)
    }
}

struct Reader<'a> {
    cycle: Cycle<'a>,
    guessing: bool,
    known: FxHashMap<Value, Option<Update>>,
}

impl Reader<'_> {
    fn read(&mut self, value: Value) -> Option<Update> {
        if let Some(&known) = self.known.get(&value) {
            return known;
        }
        let never = self.cycle.graph.truth(false);
        let kept = Update { replaced: never, fresh: None, applied: never, op: None, operand: None, caveats: None };
        let replaced = Update { replaced: self.cycle.graph.truth(true), fresh: Some(value), ..kept };
        let update = match () {
            _ if value == self.cycle.phi => Some(kept),
            _ if !self.cycle.has(value) => Some(replaced),
            _ => self.operation(value).or_else(|| self.choice(value)).or(self.guessing.then_some(replaced)),
        };
        self.known.insert(value, update);
        update
    }

    fn choice(&mut self, value: Value) -> Option<Update> {
        let value = self.cycle.distribute(value).unwrap_or(value);
        let (condition, yes, no) =
            if self.guessing { self.cycle.graph.as_select(value)? } else { self.cycle.split(value)? };
        let (yes, no) = (self.read(yes)?, self.read(no)?);
        if yes.op.is_some() && no.op.is_some() && (yes.op, yes.caveats) != (no.op, no.caveats) {
            return None;
        }
        Some(Update {
            replaced: self.cycle.graph.select(condition, yes.replaced, no.replaced),
            fresh: self.cycle.either(condition, yes.fresh, no.fresh),
            applied: self.cycle.graph.select(condition, yes.applied, no.applied),
            op: yes.op.or(no.op),
            operand: self.cycle.either(condition, yes.operand, no.operand),
            caveats: yes.caveats.or(no.caveats),
        })
    }

    fn operation(&mut self, value: Value) -> Option<Update> {
        let node = self.cycle.graph[value].clone();
        let library = |is_max, nan_operand| {
            let order = Order { less: Compare::FloatLess, is_max, ties_replace: false };
            (Combine::Extreme(order), Some(Caveats { nan_operand, negative_zero: true }))
        };
        let &[.., a, b] = &node.args[..] else { return None };
        let (inner, mut operand, swapped) = self.cycle.one_side(a, b)?;
        let (op, caveats) = match node.op {
            Op::Binary(op @ (Binary::Add | Binary::And | Binary::Or | Binary::Xor), _) => (Combine::Plain(op), None),
            Op::Binary(Binary::Sub, _) if !swapped => {
                let zero = self.cycle.graph.constant(node.ty, 0);
                operand = self.cycle.graph.sub(zero, operand);
                (Combine::ADD, None)
            }
            Op::Math(op @ (Math::MinNum | Math::MaxNum)) => library(op == Math::MaxNum, false),
            Op::Math(op @ (Math::Minimum | Math::Maximum)) => library(op == Math::Maximum, true),
            Op::Select => extreme(self.cycle.graph, node.args[0], inner, operand, swapped)?,
            _ => return None,
        };
        let before = self.read(inner)?;
        if before.op.is_some_and(|earlier| earlier != op || caveats.or(before.caveats).is_some()) {
            return None;
        }
        let graph = &mut *self.cycle.graph;
        let fresh = before.fresh.map(|fresh| graph.replace(value, inner, fresh));
        let identity = op.identity(graph, node.ty);
        let (applied, operand) = match (before.neutral_operand(graph), graph.as_select(operand)) {
            (Some(earlier), _) => (graph.truth(true), op.apply(graph, earlier, operand)),
            (_, Some((when, operand, otherwise))) if otherwise == identity && !node.ty.scalar.is_float() => {
                (when, operand)
            }
            (_, Some((unless, otherwise, operand))) if otherwise == identity && !node.ty.scalar.is_float() => {
                (graph.not(unless), operand)
            }
            _ => (graph.truth(true), operand),
        };
        Some(Update { replaced: before.replaced, fresh, applied, op: Some(op), operand: Some(operand), caveats })
    }
}

/// The order of a select between the best so far and a later value, which is its first arm if `later_first`.
fn extreme(
    graph: &Graph,
    test: Value,
    best: Value,
    later: Value,
    later_first: bool,
) -> Option<(Combine, Option<Caveats>)> {
    let (test, a, b, true) = graph.as_test(test)? else { return None };
    let (less, strict) = match test {
        Compare::SignedLess | Compare::UnsignedLess | Compare::FloatLess => (test, true),
        Compare::FloatLessOrEqual => (Compare::FloatLess, false),
        _ => return None,
    };
    let is_float = less == Compare::FloatLess;
    let order = Order { less, is_max: (b == later) == later_first, ties_replace: is_float && strict != later_first };
    // Taking the later value when the test fails also takes it when either is NaN.
    let caveats = (is_float && !later_first).then_some(Caveats { nan_operand: true, negative_zero: false });
    ((a, b) == (best, later) || (a, b) == (later, best)).then_some((Combine::Extreme(order), caveats))
}
