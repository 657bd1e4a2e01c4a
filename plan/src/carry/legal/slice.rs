//! The part of the graph that depends on one carried value, for the readers of updates.

use itertools::Itertools;

use crate::ir::graph::{Graph, Reach, Value};
use crate::ir::op::{Binary, Op};
use crate::ir::types::Scalar;

/// Each split may double the work, so one update is split at most this often.
const MOST_SPLITS: usize = 400;

pub struct Slice<'a> {
    pub graph: &'a mut Graph,
    pub phi: Value,
    reach: Reach,
    splits: usize,
}

/// Two operands, of which one depends on the state.
#[derive(Clone, Copy)]
pub struct Sides {
    pub inside: Value,
    pub outside: Value,
    pub outside_is_first: bool,
}

impl<'a> Slice<'a> {
    pub fn new(graph: &'a mut Graph, phi: Value) -> Self {
        Self { graph, phi, reach: Reach::from([phi]), splits: 0 }
    }

    pub fn has(&mut self, value: Value) -> bool {
        self.reach.includes(self.graph, value)
    }

    pub fn sides(&mut self, first: Value, second: Value) -> Option<Sides> {
        match (self.has(first), self.has(second)) {
            (true, false) => Some(Sides { inside: first, outside: second, outside_is_first: false }),
            (false, true) => Some(Sides { inside: second, outside: first, outside_is_first: true }),
            _ => None,
        }
    }

    /// Splits a select into two cases on a condition that does not depend on the state: `p && s < x ? x : s` on `p`.
    pub fn split(&mut self, value: Value) -> Option<(Value, Value, Value)> {
        let (condition, yes, no) = self.graph.as_select(value)?;
        if !self.has(condition) {
            return Some((condition, yes, no));
        }
        self.splits += 1;
        if self.splits > MOST_SPLITS {
            return None;
        }
        let mut inner = self.graph.cone([condition]);
        self.graph.budget.spend(inner.len() as u64).ok()?;
        inner.retain(|&node| self.has(node));
        let operands = inner.iter().rev().flat_map(|&node| self.graph[node].args.clone()).collect_vec();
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
        let with_arm = |arm| if choice == b { self.graph.binary(op, a, arm) } else { self.graph.binary(op, arm, b) };
        let [yes, no] = [yes, no].map(with_arm);
        Some(self.graph.select(condition, yes, no))
    }

    /// A choice between values that are not always needed.
    pub fn either(&mut self, condition: Value, yes: Option<Value>, no: Option<Value>) -> Option<Value> {
        match (yes, no) {
            (Some(yes), Some(no)) => Some(self.graph.select(condition, yes, no)),
            _ => yes.or(no),
        }
    }
}
