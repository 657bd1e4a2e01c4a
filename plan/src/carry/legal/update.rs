//! Reads what an iteration does to one carried value, in terms that do not depend on the value itself.
//!
//! `s = start[i] ? x[i] : s + x[i]` is replaced where `start[i]` holds, and elsewhere has `x[i]` added. In that form a
//! scan can find it in all lanes at once.

use rustc_hash::FxHashMap;

use super::slice::{Sides, Slice};
use crate::ir::graph::{Graph, Node, Value};
use crate::ir::op::{Binary, Compare, Math, Op};
use crate::lower::scan::{Combine, Order};

/// `next = replaced ? fresh : applied ? state op operand : state`.
#[derive(Clone, Copy, Debug)]
pub struct Update {
    pub replaced: Value,
    pub fresh: Option<Value>,
    pub applied: Value,
    pub op: Option<Combine>,
    pub operand: Option<Value>,
    pub caveats: Option<Caveats>,
    /// The iterations in which the caveats apply to one of the several values that `operand` is the extreme of.
    odd_parts: Value,
}

/// Floating-point values for which the source's minimum or maximum differs from an [`Order`].
/// A state that is NaN always does.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Caveats {
    nan_operand: bool,
    negative_zero: bool,
}

impl Caveats {
    pub fn applies_to_state(self, graph: &mut Graph, state: Value) -> Value {
        Self { nan_operand: true, ..self }.applies_to_operand(graph, state)
    }

    fn applies_to_operand(self, graph: &mut Graph, operand: Value) -> Value {
        let mut cases = Vec::new();
        if self.nan_operand {
            let is_number = graph.compare(Compare::FloatOrdered, operand, operand);
            cases.push(graph.not(is_number));
        }
        if self.negative_zero {
            let zero = graph.constant(graph[operand].ty, graph.scalar(operand).float_bits(-0.0));
            cases.push(graph.identical(operand, zero));
        }
        graph.any(cases)
    }
}

impl Update {
    pub fn inputs(&self) -> impl Iterator<Item = Value> + use<> {
        [self.replaced, self.applied].into_iter().chain(self.fresh).chain(self.operand)
    }

    /// The operand, or the operation's identity where nothing is applied.
    pub fn neutral_operand(&self, graph: &mut Graph) -> Option<Value> {
        let op = self.op?;
        let operand = self.operand?;
        let identity = op.identity(graph, graph[operand].ty);
        // This turns a NaN, which an extreme passes over, into the identity.
        let operand = if graph.scalar(operand).is_float() { op.apply(graph, identity, operand) } else { operand };
        Some(graph.select(self.applied, operand, identity))
    }

    /// The iterations in which the update may not describe the source.
    pub fn doubt(&self, graph: &mut Graph) -> Option<Value> {
        let caveats = self.caveats?;
        let mut cases = vec![self.odd_parts];
        if let Some(operand) = self.operand {
            let is_odd = caveats.applies_to_operand(graph, operand);
            cases.push(graph.and(self.applied, is_odd));
        }
        if let Some(fresh) = self.fresh {
            let is_odd = caveats.applies_to_state(graph, fresh);
            cases.push(graph.and(self.replaced, is_odd));
        }
        Some(graph.any(cases))
    }
}

pub fn read(graph: &mut Graph, phi: Value, next: Value) -> Option<Update> {
    Reader { slice: Slice::new(graph, phi), is_guessing: false, known: FxHashMap::default() }.read(next)
}

/// Like [`read`], but whatever is not understood is taken as an input, although it depends on the state.
pub fn guess(graph: &mut Graph, phi: Value, next: Value) -> Option<Update> {
    Reader { slice: Slice::new(graph, phi), is_guessing: true, known: FxHashMap::default() }.read(next)
}

/// One operation on the state.
struct Operation {
    op: Combine,
    operand: Value,
    caveats: Option<Caveats>,
}

struct Reader<'a> {
    slice: Slice<'a>,
    is_guessing: bool,
    known: FxHashMap<Value, Option<Update>>,
}

impl Reader<'_> {
    fn read(&mut self, value: Value) -> Option<Update> {
        if let Some(&known) = self.known.get(&value) {
            return known;
        }
        self.slice.graph.budget.spend(1).ok()?;
        let never = self.slice.graph.truth(false);
        let kept = Update {
            replaced: never,
            fresh: None,
            applied: never,
            op: None,
            operand: None,
            caveats: None,
            odd_parts: never,
        };
        let replaced = Update { replaced: self.slice.graph.truth(true), fresh: Some(value), ..kept };
        let update = if value == self.slice.phi {
            Some(kept)
        } else if !self.slice.has(value) {
            Some(replaced)
        } else {
            self.combination(value).or_else(|| self.choice(value)).or(self.is_guessing.then_some(replaced))
        };
        self.known.insert(value, update);
        update
    }

    fn choice(&mut self, value: Value) -> Option<Update> {
        let value = self.slice.distribute(value).unwrap_or(value);
        let (condition, yes, no) =
            if self.is_guessing { self.slice.graph.as_select(value)? } else { self.slice.split(value)? };
        let yes = self.read(yes)?;
        let no = self.read(no)?;
        if yes.op.is_some() && no.op.is_some() && (yes.op != no.op || yes.caveats != no.caveats) {
            return None;
        }
        Some(Update {
            replaced: self.slice.graph.select(condition, yes.replaced, no.replaced),
            fresh: self.slice.either(condition, yes.fresh, no.fresh),
            applied: self.slice.graph.select(condition, yes.applied, no.applied),
            op: yes.op.or(no.op),
            operand: self.slice.either(condition, yes.operand, no.operand),
            caveats: yes.caveats.or(no.caveats),
            odd_parts: self.slice.graph.select(condition, yes.odd_parts, no.odd_parts),
        })
    }

    /// An associative operation on the result of another update.
    fn combination(&mut self, value: Value) -> Option<Update> {
        let node = self.slice.graph[value].clone();
        let &[.., a, b] = &node.args[..] else { return None };
        let sides = self.slice.sides(a, b)?;
        let Operation { op, operand, caveats } = Operation::of(self.slice.graph, &node, sides)?;
        let before = self.read(sides.inside)?;
        let is_chain = before.op.is_some();
        let differs = before.op != Some(op) || before.caveats != caveats;
        if is_chain && (differs || caveats.is_some() && before.fresh.is_some()) {
            return None;
        }

        let graph = &mut *self.slice.graph;
        let mut odd_parts = before.odd_parts;
        if let Some(caveats) = caveats.filter(|_| is_chain) {
            let is_odd = caveats.applies_to_operand(graph, operand);
            let was_odd = before.doubt(graph)?;
            odd_parts = graph.or(was_odd, is_odd);
        }
        let fresh = before.fresh.map(|fresh| combine_with_fresh(graph, value, sides, fresh));
        let identity = op.identity(graph, node.ty);
        let is_idle = |arm: Value| arm == identity && !node.ty.scalar.is_float();
        let (applied, operand) = match (before.neutral_operand(graph), graph.as_select(operand)) {
            (Some(earlier), _) => (graph.truth(true), op.apply(graph, earlier, operand)),
            (None, Some((when, yes, no))) if is_idle(no) => (when, yes),
            (None, Some((unless, yes, no))) if is_idle(yes) => (graph.not(unless), no),
            _ => (graph.truth(true), operand),
        };
        Some(Update {
            replaced: before.replaced,
            fresh,
            applied,
            op: Some(op),
            operand: Some(operand),
            caveats,
            odd_parts,
        })
    }
}

/// What `combination` gives where the state has just been replaced by `fresh`.
///
/// It is computed in the other lanes too. There `fresh` may be a NaN that the source never compares, so a floating-point
/// extreme is taken only of numbers.
fn combine_with_fresh(graph: &mut Graph, combination: Value, sides: Sides, fresh: Value) -> Value {
    if !graph.scalar(fresh).is_float() {
        return graph.replace(combination, sides.inside, fresh);
    }
    let is_number = graph.compare(Compare::FloatOrdered, fresh, fresh);
    let number = if graph.is_true(is_number) { fresh } else { graph.replace_unless(is_number, fresh, 0) };
    let extreme = graph.replace(combination, sides.inside, number);
    // Any other extreme keeps the NaN, or has caveats that leave it to scalar code.
    let skips_nan = matches!(graph[combination].op, Op::Math(Math::MinNum | Math::MaxNum));
    graph.select(is_number, extreme, if skips_nan { sides.outside } else { fresh })
}

impl Operation {
    fn of(graph: &mut Graph, node: &Node, sides: Sides) -> Option<Self> {
        let operand = sides.outside;
        let library_extreme = |is_max, nan_operand| Self {
            op: Combine::Extreme(Order { less: Compare::FloatLess, is_max, ties_replace: false }),
            operand,
            caveats: Some(Caveats { nan_operand, negative_zero: true }),
        };
        match node.op {
            Op::Binary(op @ (Binary::Add | Binary::And | Binary::Or | Binary::Xor), _) => {
                Some(Self { op: Combine::Plain(op), operand, caveats: None })
            }
            Op::Binary(Binary::Sub, _) if !sides.outside_is_first => {
                let zero = graph.constant(node.ty, 0);
                Some(Self { op: Combine::ADD, operand: graph.sub(zero, operand), caveats: None })
            }
            Op::Math(op @ (Math::MinNum | Math::MaxNum)) => Some(library_extreme(op == Math::MaxNum, false)),
            Op::Math(op @ (Math::Minimum | Math::Maximum)) => Some(library_extreme(op == Math::Maximum, true)),
            Op::Select => Self::of_select(graph, node.args[0], sides),
            _ => None,
        }
    }

    /// A select between the best so far and a later value, on a comparison of the two.
    fn of_select(graph: &Graph, condition: Value, arms: Sides) -> Option<Self> {
        let Sides { inside: best, outside: later, outside_is_first: holds_for_later } = arms;
        let (compare, a, b, true) = graph.as_test(condition)? else { return None };
        if (a, b) != (best, later) && (a, b) != (later, best) {
            return None;
        }
        let less = match compare {
            Compare::SignedLess | Compare::UnsignedLess | Compare::FloatLess => compare,
            Compare::FloatLessOrEqual => Compare::FloatLess,
            _ => return None,
        };
        let is_strict = less == compare;
        let is_float = less == Compare::FloatLess;
        let is_max = (b == later) == holds_for_later;
        let order = Order { less, is_max, ties_replace: is_float && is_strict != holds_for_later };
        // Taking the later value when the test fails also takes it when either is NaN.
        let caveats = (is_float && !holds_for_later).then_some(Caveats { nan_operand: true, negative_zero: false });
        Some(Self { op: Combine::Extreme(order), operand: later, caveats })
    }
}
