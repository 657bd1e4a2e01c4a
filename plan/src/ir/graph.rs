//! Pure operations, numbered so that equal ones are one node and operands come before their users.

use std::collections::BinaryHeap;
use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::op::{Binary, Cast, Compare, Math, NoWrap, Op};
use super::types::{Scalar, Type};
use crate::budget::Budget;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Value(pub u32);

pub type Substitution = FxHashMap<Value, Value>;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Node {
    pub op: Op,
    pub ty: Type,
    pub args: SmallVec<[Value; 3]>,
}

#[derive(Clone, Debug, Default)]
pub struct Graph {
    nodes: Vec<Node>,
    numbers: FxHashMap<Node, Value>,
    /// The leaves that are addresses.
    pub pointers: FxHashSet<Value>,
    /// What is known of a leaf's signed value, both ends included.
    pub ranges: FxHashMap<Value, (i128, i128)>,
    /// The inputs that the source has tested not to be 1.
    pub never_one: FxHashSet<Value>,
    /// The inputs that are addresses of constant tables, with their bytes.
    pub tables: FxHashMap<Value, Rc<[u8]>>,
    pub budget: Budget,
}

impl std::ops::Index<Value> for Graph {
    type Output = Node;

    fn index(&self, value: Value) -> &Node {
        &self.nodes[value.0 as usize]
    }
}

impl Graph {
    pub fn with_capacity(nodes: usize) -> Self {
        let mut graph = Self::default();
        graph.nodes.reserve(nodes);
        graph.numbers.reserve(nodes);
        graph
    }

    pub fn size(&self) -> u32 {
        self.nodes.len() as u32
    }

    pub fn node(&mut self, op: Op, ty: impl Into<Type>, args: &[Value]) -> Value {
        let node = Node { op, ty: ty.into(), args: SmallVec::from_slice(args) };
        if let Some(&known) = self.numbers.get(&node) {
            return known;
        }
        let value = self.simplify(&node).unwrap_or_else(|| {
            self.nodes.push(node.clone());
            Value(self.size() - 1)
        });
        self.numbers.insert(node, value);
        value
    }

    /// A new leaf, for a statement to define.
    pub fn define(&mut self, ty: impl Into<Type>) -> Value {
        self.node(Op::Defined(self.size()), ty, &[])
    }

    /// A new leaf that stands for the same kind of thing as `model`.
    pub fn define_like(&mut self, model: Value) -> Value {
        let value = self.define(self[model].ty);
        if self.pointers.contains(&model) {
            self.pointers.insert(value);
        }
        value
    }

    pub fn scalar(&self, value: Value) -> Scalar {
        self[value].ty.scalar
    }

    pub fn constant(&mut self, ty: impl Into<Type>, bits: u64) -> Value {
        let ty = ty.into();
        self.node(Op::Const(bits & ty.scalar.all_ones()), ty, &[])
    }

    pub fn constant_like(&mut self, model: Value, number: i64) -> Value {
        self.constant(self[model].ty, number as u64)
    }

    pub fn int(&mut self, number: impl Into<i64>) -> Value {
        self.constant(Scalar::I64, number.into() as u64)
    }

    pub fn truth(&mut self, truth: bool) -> Value {
        self.constant(Scalar::Bool, truth.into())
    }

    pub fn bits_of(&self, value: Value) -> Option<u64> {
        if let Op::Const(bits) = self[value].op { Some(bits) } else { None }
    }

    pub fn signed_of(&self, value: Value) -> Option<i64> {
        self.bits_of(value).map(|bits| self.scalar(value).signed(bits))
    }

    pub fn is_true(&self, value: Value) -> bool {
        self.bits_of(value) == Some(1)
    }

    pub fn is_false(&self, value: Value) -> bool {
        self.bits_of(value) == Some(0)
    }

    pub fn binary(&mut self, op: Binary, a: Value, b: Value) -> Value {
        self.node(Op::Binary(op, NoWrap::default()), self[a].ty, &[a, b])
    }

    /// `a op number`.
    pub fn with(&mut self, op: Binary, a: Value, number: impl Into<i64>) -> Value {
        let b = self.constant_like(a, number.into());
        self.binary(op, a, b)
    }

    pub fn add(&mut self, a: Value, b: Value) -> Value {
        self.binary(Binary::Add, a, b)
    }

    pub fn sub(&mut self, a: Value, b: Value) -> Value {
        self.binary(Binary::Sub, a, b)
    }

    pub fn and(&mut self, a: Value, b: Value) -> Value {
        self.binary(Binary::And, a, b)
    }

    pub fn or(&mut self, a: Value, b: Value) -> Value {
        self.binary(Binary::Or, a, b)
    }

    pub fn xor(&mut self, a: Value, b: Value) -> Value {
        self.binary(Binary::Xor, a, b)
    }

    pub fn not(&mut self, a: Value) -> Value {
        self.with(Binary::Xor, a, -1)
    }

    pub fn and_not(&mut self, a: Value, b: Value) -> Value {
        let b = self.not(b);
        self.and(a, b)
    }

    pub fn all(&mut self, conditions: impl IntoIterator<Item = Value>) -> Value {
        let always = self.truth(true);
        conditions.into_iter().fold(always, |a, b| self.and(a, b))
    }

    pub fn any(&mut self, conditions: impl IntoIterator<Item = Value>) -> Value {
        let never = self.truth(false);
        conditions.into_iter().fold(never, |a, b| self.or(a, b))
    }

    pub fn compare(&mut self, op: Compare, a: Value, b: Value) -> Value {
        self.node(Op::Compare(op), Scalar::Bool.lanes(self[a].ty.lanes), &[a, b])
    }

    pub fn less(&mut self, a: Value, b: Value) -> Value {
        self.compare(Compare::SignedLess, a, b)
    }

    pub fn less_than(&mut self, a: Value, number: impl Into<i64>) -> Value {
        let b = self.constant_like(a, number.into());
        self.less(a, b)
    }

    pub fn equals(&mut self, a: Value, number: i64) -> Value {
        let b = self.constant_like(a, number);
        self.compare(Compare::Equal, a, b)
    }

    pub fn nonzero(&mut self, a: Value) -> Value {
        let zero = self.equals(a, 0);
        self.not(zero)
    }

    /// Whether two values have the same bits, also where they are NaNs or zeros.
    pub fn identical(&mut self, a: Value, b: Value) -> Value {
        let integer = self.scalar(a).as_integer();
        let (a, b) = (self.reinterpret(a, integer), self.reinterpret(b, integer));
        self.compare(Compare::Equal, a, b)
    }

    pub fn select(&mut self, condition: Value, yes: Value, no: Value) -> Value {
        self.node(Op::Select, self[yes].ty, &[condition, yes, no])
    }

    pub fn min(&mut self, a: Value, b: Value) -> Value {
        let less = self.less(a, b);
        self.select(less, a, b)
    }

    pub fn max(&mut self, a: Value, b: Value) -> Value {
        let less = self.less(a, b);
        self.select(less, b, a)
    }

    pub fn math(&mut self, op: Math, args: &[Value]) -> Value {
        self.node(Op::Math(op), self[args[0]].ty, args)
    }

    pub fn cast(&mut self, op: Cast, a: Value, to: Scalar) -> Value {
        self.node(Op::Cast(op, NoWrap::default()), to.lanes(self[a].ty.lanes), &[a])
    }

    /// Truncates, or extends with `extension`.
    pub fn resize(&mut self, a: Value, to: Scalar, extension: Cast) -> Value {
        self.cast(if to.bits() < self.scalar(a).bits() { Cast::Trunc } else { extension }, a, to)
    }

    /// The same bits as elements of another type.
    pub fn reinterpret(&mut self, a: Value, to: Scalar) -> Value {
        let from = self[a].ty;
        self.node(Op::Cast(Cast::Bits, NoWrap::default()), to.lanes(from.lanes * from.scalar.bits() / to.bits()), &[a])
    }

    pub fn as_binary(&self, value: Value, wanted: Binary) -> Option<(Value, Value)> {
        let node = &self[value];
        matches!(node.op, Op::Binary(op, _) if op == wanted).then(|| (node.args[0], node.args[1]))
    }

    /// The operands of `a op constant`.
    pub fn as_with(&self, value: Value, wanted: Binary) -> Option<(Value, i64)> {
        let (a, b) = self.as_binary(value, wanted)?;
        Some((a, self.signed_of(b)?))
    }

    /// `x` and `shift`, if the value is `(uint32_t)x >> shift` as LLVM spells it in 64 bits.
    pub fn as_shifted_low_half(&self, value: Value) -> Option<(Value, i64)> {
        let (shifted, mask) = self.as_with(value, Binary::And)?;
        self.as_with(shifted, Binary::LShr)
            .filter(|&(_, shift)| (0..32).contains(&shift) && mask == 0xffff_ffff >> shift)
    }

    pub fn as_not(&self, value: Value) -> Option<Value> {
        self.as_with(value, Binary::Xor).filter(|&(_, bits)| bits == -1).map(|(inner, _)| inner)
    }

    pub fn as_select(&self, value: Value) -> Option<(Value, Value, Value)> {
        let node = &self[value];
        (node.op == Op::Select).then(|| (node.args[0], node.args[1], node.args[2]))
    }

    /// A comparison or its negation: the test, its operands, and whether it is meant to hold.
    pub fn as_test(&self, value: Value) -> Option<(Compare, Value, Value, bool)> {
        let negated = self.as_not(value);
        let node = &self[negated.unwrap_or(value)];
        let Op::Compare(op) = node.op else { return None };
        Some((op, node.args[0], node.args[1], negated.is_none()))
    }

    /// The conditions that `value` joins with `joint`, which is `And` or `Or`.
    pub fn parts(&mut self, value: Value, joint: Binary) -> Vec<Value> {
        let dual = if joint == Binary::And { Binary::Or } else { Binary::And };
        let (mut parts, mut seen, mut pending) = (Vec::new(), FxHashSet::default(), vec![value]);
        while let Some(value) = pending.pop() {
            if !seen.insert(value) {
                continue;
            }
            if let Some((a, b)) = self.as_binary(value, joint) {
                pending.extend([b, a]);
            } else if let Some((a, b)) = self.as_not(value).and_then(|inner| self.as_binary(inner, dual)) {
                pending.extend([self.not(b), self.not(a)]);
            } else {
                parts.push(value);
            }
        }
        parts
    }

    /// The roots and all that they are computed from, operands first.
    pub fn cone(&self, roots: impl IntoIterator<Item = Value>) -> Vec<Value> {
        // Users have higher numbers than their operands, so the repeats of a value leave the heap together.
        let mut pending = BinaryHeap::from_iter(roots);
        let mut cone = Vec::new();
        while let Some(value) = pending.pop() {
            if cone.last() != Some(&value) {
                cone.push(value);
                pending.extend(&self[value].args);
            }
        }
        cone.reverse();
        cone
    }

    /// The statement-defined leaves that the roots are computed from.
    pub fn leaves(&self, roots: impl IntoIterator<Item = Value>) -> Vec<Value> {
        self.cone(roots).into_iter().filter(|&value| matches!(self[value].op, Op::Defined(_))).collect()
    }

    /// Rebuilds `value` with the replacements in `map`, which also collects the nodes rebuilt.
    pub fn substitute(&mut self, value: Value, map: &mut Substitution) -> Value {
        if let Some(&known) = map.get(&value) {
            return known;
        }
        let Node { op, ty, args } = self[value].clone();
        let args: SmallVec<[Value; 3]> = args.into_iter().map(|arg| self.substitute(arg, map)).collect();
        let rebuilt = self.node(op, ty, &args);
        map.insert(value, rebuilt);
        rebuilt
    }

    pub fn replace(&mut self, value: Value, old: Value, new: Value) -> Value {
        self.substitute(value, &mut Substitution::from_iter([(old, new)]))
    }

    /// `value` where `condition` holds, and where it does not. Floating-point operations within it stay as they are.
    pub fn cofactors(&mut self, value: Value, condition: Value) -> (Value, Value) {
        let [yes, no] = [true, false].map(|outcome| {
            let mut decided = self.keeping_raisers(value);
            decided.insert(condition, self.truth(outcome));
            self.substitute(value, &mut decided)
        });
        (yes, no)
    }
}

/// Remembers which values are computed from a set of leaves.
#[derive(Clone, Debug, Default)]
pub struct Reach(FxHashMap<Value, bool>);

impl Reach {
    pub fn from(seeds: impl IntoIterator<Item = Value>) -> Self {
        Self(seeds.into_iter().map(|seed| (seed, true)).collect())
    }

    pub fn includes(&mut self, graph: &Graph, value: Value) -> bool {
        if let Some(&known) = self.0.get(&value) {
            return known;
        }
        let reached = graph[value].args.iter().any(|&arg| self.includes(graph, arg));
        self.0.insert(value, reached);
        reached
    }
}
