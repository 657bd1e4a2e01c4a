//! Predicates as sets of iterations, held as binary decision diagrams.
//!
//! The diagrams only answer questions. Masks are always built from the source's own conditions.

use std::sync::LazyLock;

use biodivine_lib_bdd::{Bdd, BddVariable, BddVariableSet, op_function};
use itertools::Itertools;
use rustc_hash::FxHashMap;

use crate::ir::graph::{Graph, Node, Value};
use crate::ir::op::{Binary, Op};
use crate::ir::types::Scalar;

pub const MOST_CONDITIONS: usize = 96;
const MOST_NODES: usize = 2000;

static VARIABLES: LazyLock<BddVariableSet> = LazyLock::new(|| BddVariableSet::new_anonymous(MOST_CONDITIONS as u16));

/// A set of iterations; `None` once it has grown too intricate to reason about.
#[derive(Clone, Debug)]
pub struct Set(Option<Bdd>);

impl Set {
    pub fn nothing() -> Self {
        Self(Some(VARIABLES.mk_false()))
    }

    pub fn everything() -> Self {
        Self(Some(VARIABLES.mk_true()))
    }

    fn combine(&self, other: &Self, op: fn(Option<bool>, Option<bool>) -> Option<bool>) -> Self {
        Self(self.0.as_ref().zip(other.0.as_ref()).and_then(|(a, b)| Bdd::binary_op_with_limit(MOST_NODES, a, b, op)))
    }

    pub fn and(&self, other: &Self) -> Self {
        self.combine(other, op_function::and)
    }

    pub fn or(&self, other: &Self) -> Self {
        self.combine(other, op_function::or)
    }

    pub fn without(&self, other: &Self) -> Self {
        self.combine(other, op_function::and_not)
    }

    pub fn is_empty(&self) -> bool {
        self.0.as_ref().is_some_and(Bdd::is_false)
    }

    pub fn is_everything(&self) -> bool {
        self.0.as_ref().is_some_and(Bdd::is_true)
    }

    pub fn is_within(&self, other: &Self) -> bool {
        self.without(other).is_empty()
    }

    pub fn equals(&self, other: &Self) -> bool {
        self.combine(other, op_function::xor).is_empty()
    }
}

/// Every answer errs towards "not proved".
#[derive(Default)]
pub struct Logic {
    conditions: Vec<Value>,
    sets: FxHashMap<Value, Set>,
}

impl Logic {
    pub fn set(&mut self, graph: &Graph, predicate: Value) -> Set {
        if let Some(known) = self.sets.get(&predicate) {
            return known.clone();
        }
        let Node { op, args, .. } = &graph[predicate];
        let set = match *op {
            Op::Const(0) => Set::nothing(),
            Op::Const(_) => Set::everything(),
            Op::Binary(joint, _) if joint.is_logic() => {
                let op = match joint {
                    Binary::And => op_function::and,
                    Binary::Or => op_function::or,
                    _ => op_function::xor,
                };
                self.set(graph, args[0]).combine(&self.set(graph, args[1]), op)
            }
            _ if self.conditions.len() == MOST_CONDITIONS => Set(None),
            _ => {
                self.conditions.push(predicate);
                Set(Some(VARIABLES.mk_var(BddVariable::from_index(self.conditions.len() - 1))))
            }
        };
        self.sets.insert(predicate, set.clone());
        set
    }

    pub fn implies(&mut self, graph: &Graph, premise: Value, conclusion: Value) -> bool {
        premise == conclusion
            || graph.is_true(conclusion)
            || self.set(graph, premise).is_within(&self.set(graph, conclusion))
    }

    pub fn equivalent(&mut self, graph: &Graph, a: Value, b: Value) -> bool {
        a == b || self.set(graph, a).equals(&self.set(graph, b))
    }

    pub fn exclusive(&mut self, graph: &Graph, a: Value, b: Value) -> bool {
        self.set(graph, a).and(&self.set(graph, b)).is_empty()
    }

    /// The oldest, and so usually the simplest, predicate that means the same.
    pub fn tidy(&mut self, graph: &mut Graph, predicate: Value) -> Value {
        let set = self.set(graph, predicate);
        if set.is_empty() || set.is_everything() {
            return graph.truth(set.is_everything());
        }
        let known = graph.cone([predicate]).into_iter().filter(|value| self.sets.contains_key(value));
        for candidate in known.collect_vec() {
            if self.sets[&candidate].equals(&set) {
                return candidate;
            }
            if self.sets[&candidate].combine(&set, op_function::iff).is_empty() {
                return graph.not(candidate);
            }
        }
        predicate
    }

    /// `value` in the iterations where `context` holds, with the selects that this decides removed.
    pub fn assuming(&mut self, graph: &mut Graph, value: Value, context: Value) -> Value {
        if graph.is_true(context) {
            return value;
        }
        let context = self.set(graph, context);
        let mut decided = FxHashMap::default();
        for condition in graph.cone([value]) {
            if graph.scalar(condition) == Scalar::Bool {
                let set = self.set(graph, condition);
                if context.is_within(&set) || context.and(&set).is_empty() {
                    decided.insert(condition, graph.truth(context.is_within(&set)));
                }
            }
        }
        graph.substitute(value, &mut decided)
    }

    pub fn describe(&self, set: &Set) -> String {
        let clause = |clause: biodivine_lib_bdd::BddPartialValuation| {
            let literal = |(variable, holds): (BddVariable, bool)| {
                format!("{}{}", if holds { "" } else { "!" }, self.conditions[variable.to_index()])
            };
            clause.to_values().into_iter().map(literal).join(" & ")
        };
        match &set.0 {
            _ if set.is_empty() => "never".to_owned(),
            _ if set.is_everything() => "always".to_owned(),
            Some(diagram) if diagram.size() <= 16 => diagram.sat_clauses().map(clause).join(" | "),
            _ => "a long predicate".to_owned(),
        }
    }
}
