//! Predicates as sets of iterations, held as binary decision diagrams.
//!
//! In `if (a && b) t = x; if (b && a && c) use(t);` the two conditions share no node of the graph, yet the second implies
//! the first. Each comparison is a variable that is independent of all others, so `x < 0` is not known to imply `x < 1`.
//!
//! The diagrams only answer questions. Masks are always built from the source's own conditions.

use std::sync::LazyLock;

use biodivine_lib_bdd::{Bdd, BddVariable, BddVariableSet, op_function};
use itertools::Itertools;
use rustc_hash::FxHashMap;

use crate::ir::graph::{Graph, Value};
use crate::ir::op::{Binary, Op};
use crate::ir::types::Scalar;

/// Nothing is proved of a predicate with a later comparison than these, or with a larger diagram.
pub const MOST_CONDITIONS: usize = 96;
const MOST_NODES: usize = 2000;
/// The nodes of a diagram that an operation visits in one step of the budget.
const NODES_PER_STEP: usize = 8;
/// A larger diagram is not spelled out in an explanation.
const MOST_NODES_DESCRIBED: usize = 16;

/// A truth table, in which `None` is an operand that is not known yet.
type Connective = fn(Option<bool>, Option<bool>) -> Option<bool>;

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

    fn combine(&self, other: &Self, connective: Connective) -> Self {
        match (&self.0, &other.0) {
            (Some(a), Some(b)) => Self(Bdd::binary_op_with_limit(MOST_NODES, a, b, connective)),
            _ => Self(None),
        }
    }

    /// What an operation on this set takes from the budget.
    fn steps(&self) -> u64 {
        self.0.as_ref().map_or(0, |diagram| diagram.size().div_ceil(NODES_PER_STEP) as u64)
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
    /// The predicate that each variable stands for.
    conditions: Vec<Value>,
    sets: FxHashMap<Value, Set>,
}

impl Logic {
    /// Operands wait on a stack of their own, since a chain of conditions can be as long as the loop.
    pub fn set(&mut self, graph: &Graph, predicate: Value) -> Set {
        let mut pending = vec![predicate];
        while let Some(&next) = pending.last() {
            let operands = if connective_of(graph, next).is_some() { &graph[next].args[..] } else { &[] };
            if self.sets.contains_key(&next) {
                pending.pop();
            } else if let Some(&operand) = operands.iter().find(|operand| !self.sets.contains_key(operand)) {
                pending.push(operand);
            } else {
                let set = self.derive(graph, next);
                self.sets.insert(next, set);
            }
        }
        self.sets[&predicate].clone()
    }

    fn derive(&mut self, graph: &Graph, predicate: Value) -> Set {
        if let Some(connective) = connective_of(graph, predicate) {
            let [a, b] = [0, 1].map(|at| &self.sets[&graph[predicate].args[at]]);
            return match graph.budget.spend(a.steps() + b.steps()) {
                Ok(()) => a.combine(b, connective),
                Err(_) => Set(None),
            };
        }
        match graph.bits_of(predicate) {
            Some(0) => Set::nothing(),
            Some(_) => Set::everything(),
            None if self.conditions.len() == MOST_CONDITIONS => Set(None),
            None => {
                let variable = BddVariable::from_index(self.conditions.len());
                self.conditions.push(predicate);
                Set(Some(VARIABLES.mk_var(variable)))
            }
        }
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
        for candidate in graph.cone([predicate]) {
            let Some(known) = self.sets.get(&candidate) else { continue };
            if graph.budget.spend(known.steps() + set.steps()).is_err() {
                break;
            }
            if known.equals(&set) {
                return candidate;
            }
            let agreement = known.combine(&set, op_function::iff);
            if agreement.is_empty() {
                return graph.not(candidate);
            }
        }
        predicate
    }

    /// `value` in the iterations where `context` holds, without the selects that this decides.
    /// Those within floating-point operations stay.
    pub fn assuming(&mut self, graph: &mut Graph, value: Value, context: Value) -> Value {
        if graph.is_true(context) {
            return value;
        }
        let context = self.set(graph, context);
        let mut decided = graph.keeping_raisers(value);
        for condition in graph.cone([value]) {
            if graph.scalar(condition) != Scalar::Bool {
                continue;
            }
            let set = self.set(graph, condition);
            if graph.budget.spend(context.steps() + set.steps()).is_err() {
                break;
            }
            if context.is_within(&set) {
                decided.insert(condition, graph.truth(true));
            } else if context.and(&set).is_empty() {
                decided.insert(condition, graph.truth(false));
            }
        }
        graph.substitute(value, &mut decided)
    }

    /// A set in words, for explanations. `words` says that a condition holds, or that it does not.
    pub fn describe(&self, set: &Set, words: impl Fn(Value, bool) -> String) -> String {
        let clause = |clause: biodivine_lib_bdd::BddPartialValuation| {
            let literal = |(variable, holds): (BddVariable, bool)| words(self.conditions[variable.to_index()], holds);
            clause.to_values().into_iter().map(literal).join(" && ")
        };
        match &set.0 {
            _ if set.is_empty() => "never".to_owned(),
            _ if set.is_everything() => "always".to_owned(),
            Some(diagram) if diagram.size() <= MOST_NODES_DESCRIBED => diagram.sat_clauses().map(clause).join(" || "),
            _ => "a long predicate".to_owned(),
        }
    }
}

fn connective_of(graph: &Graph, predicate: Value) -> Option<Connective> {
    match graph[predicate].op {
        Op::Binary(Binary::And, _) => Some(op_function::and),
        Op::Binary(Binary::Or, _) => Some(op_function::or),
        Op::Binary(Binary::Xor, _) => Some(op_function::xor),
        _ => None,
    }
}
