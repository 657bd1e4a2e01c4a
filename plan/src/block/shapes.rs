//! The *shape* of a value: its operations, whatever cells and constants they work on.
//!
//! `a[0] * 3 + b[0]` and `b[1] + a[1] * 5` have one shape, so they can be lanes of one vector.

use itertools::Itertools;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::ir::graph::{Graph, Value};
use crate::ir::op::{Binary, Compare, NoWrap, Op};
use crate::ir::types::Type;

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Shape(u32);

/// Where the value of a leaf comes from.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Source {
    Cell,
    /// It needs no data.
    Known,
    /// The total with this number, at the top of an iteration or after the last.
    Running(usize),
    Result(usize),
}

#[derive(PartialEq, Eq, Hash)]
enum Description {
    Leaf(Source, Type),
    Operation(Op, Type, SmallVec<[Shape; 3]>),
}

#[derive(Default)]
pub struct Shapes {
    /// Any other leaf is known.
    pub sources: FxHashMap<Value, Source>,
    numbers: FxHashMap<Description, Shape>,
    /// Each value's shape, and the newest leaf in it that is not known.
    found: FxHashMap<Value, (Shape, Option<Value>)>,
}

/// Promises about overflow may differ between copies, and are never emitted.
pub fn without_promises(op: &Op) -> Op {
    match *op {
        Op::Binary(op, _) => Op::Binary(op, NoWrap::default()),
        Op::Cast(op, _) => Op::Cast(op, NoWrap::default()),
        ref other => other.clone(),
    }
}

/// The order of two floats decides which NaN comes out, so it is kept.
pub fn commutes(op: &Op) -> bool {
    match *op {
        Op::Binary(op, _) => op.is_logic() || matches!(op, Binary::Add | Binary::Mul),
        _ => *op == Op::Compare(Compare::Equal),
    }
}

impl Shapes {
    pub fn source(&self, leaf: Value) -> Source {
        self.sources.get(&leaf).copied().unwrap_or(Source::Known)
    }

    pub fn of(&mut self, graph: &Graph, value: Value) -> Shape {
        self.find(graph, value).0
    }

    pub fn is_known(&mut self, graph: &Graph, value: Value) -> bool {
        self.find(graph, value).1.is_none()
    }

    /// Sorts values by their shapes, and those of one shape in the order of their loads.
    pub fn groups(&mut self, graph: &Graph, values: impl IntoIterator<Item = Value>) -> Vec<Vec<Value>> {
        let mut found = values.into_iter().map(|value| (self.find(graph, value), value)).collect_vec();
        found.sort_by_key(|&(key, _)| key);
        let groups = found.chunk_by(|(a, _), (b, _)| a.0 == b.0);
        groups.map(|group| group.iter().map(|&(_, value)| value).collect()).collect()
    }

    fn find(&mut self, graph: &Graph, value: Value) -> (Shape, Option<Value>) {
        if let Some(&found) = self.found.get(&value) {
            return found;
        }
        let node = &graph[value];
        let operands = node.args.iter().map(|&operand| self.find(graph, operand)).collect_vec();
        let own = self.sources.contains_key(&value).then_some(value);
        let newest = operands.iter().map(|operand| operand.1).fold(own, Option::max);
        let description = if operands.is_empty() || newest.is_none() {
            Description::Leaf(self.source(value), node.ty)
        } else {
            let mut shapes: SmallVec<_> = operands.iter().map(|operand| operand.0).collect();
            if commutes(&node.op) {
                shapes.sort();
            }
            Description::Operation(without_promises(&node.op), node.ty, shapes)
        };
        let unused = Shape(self.numbers.len() as u32);
        let found = (*self.numbers.entry(description).or_insert(unused), newest);
        self.found.insert(value, found);
        found
    }
}
