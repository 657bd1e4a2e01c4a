//! Answers every question of the form "can this value change in that loop?".
//!
//! ```c
//! for (i = 0; i < n; i++) {
//!     t = x[i];
//!     for (j = 0; j < m; j++) y[j] += t * a[i * m + j];
//! }
//! ```
//!
//! `t` changes in the outer loop only, `a[i * m + j]` in both, and `m` in neither. A leaf changes in the loop that
//! defines it and in every loop around that one. An operation changes wherever one of its operands does.
//!
//! The answers describe one tree, so compute them again after a rewrite. A leaf that the tree does not define has to be
//! declared fixed. Any other leaf is a panic: taking it for an invariant would turn a stale analysis into a wrong result.

use std::cell::RefCell;

use rustc_hash::FxHashMap;

use super::poly::Poly;
use crate::ir::form::{Item, Loop};
use crate::ir::graph::{Graph, Value};
use crate::ir::op::Op;

/// A loop with the loops inside it.
pub trait LoopTree {
    /// The leaf that counts the iterations. It also names the loop.
    fn counter(&self) -> Value;

    /// The loops directly in the body.
    fn inner_loops(&self) -> Vec<&Self>;

    /// The leaves that get a value in this loop's own body: its carried values, its loads, the results of its calls, and
    /// the results of the loops directly inside it.
    fn own_definitions(&self) -> Vec<Value>;
}

/// A bit for each loop. The lowest stands for the outermost.
type LoopSet = u64;

const NO_LOOP: LoopSet = 0;
const OUTERMOST: LoopSet = 1;
/// Marks what is computed from a leaf that is neither in the tree nor fixed.
const UNKNOWN: LoopSet = 1 << 63;

#[derive(Clone, Debug, Default)]
pub struct Variance {
    /// The bit of each counter's own loop.
    counters: FxHashMap<Value, LoopSet>,
    /// The loops in which each leaf changes.
    leaves: FxHashMap<Value, LoopSet>,
    /// The same for the operations that have been asked about.
    operations: RefCell<FxHashMap<Value, LoopSet>>,
}

impl Variance {
    /// `fixed` are the leaves that get their values before the outermost loop starts.
    pub fn new(root: &impl LoopTree, fixed: impl IntoIterator<Item = Value>) -> Self {
        let mut variance = Self::default();
        for leaf in fixed {
            variance.leaves.insert(leaf, NO_LOOP);
        }
        variance.add_loop(root, NO_LOOP);
        variance
    }

    fn add_loop(&mut self, lp: &impl LoopTree, around: LoopSet) {
        let own = OUTERMOST << self.counters.len();
        assert_ne!(own, UNKNOWN, "a nest has too many loops");
        let loops = around | own;
        self.counters.insert(lp.counter(), own);
        self.leaves.insert(lp.counter(), loops);
        for leaf in lp.own_definitions() {
            self.leaves.insert(leaf, loops);
        }
        for inner in lp.inner_loops() {
            self.add_loop(inner, loops);
        }
    }

    /// Declares a leaf that gets its value before the outermost loop starts.
    pub fn add_fixed(&mut self, leaf: Value) {
        self.leaves.entry(leaf).or_insert(NO_LOOP);
        self.operations.get_mut().clear();
    }

    /// The answers for a stretch of the nest in which these leaves keep their values.
    pub fn with_fixed(&self, leaves: impl IntoIterator<Item = Value>) -> Self {
        let mut fixed = Self { counters: self.counters.clone(), leaves: self.leaves.clone(), ..Self::default() };
        fixed.leaves.extend(leaves.into_iter().map(|leaf| (leaf, NO_LOOP)));
        fixed
    }

    /// Declares one more count that grows in the outermost loop, such as the position of a cursor.
    pub fn add_counter(&mut self, counter: Value) {
        self.counters.entry(counter).or_insert(OUTERMOST);
        self.leaves.entry(counter).or_insert(OUTERMOST);
        self.operations.get_mut().clear();
    }

    /// Declares the leaves that are computed from a polynomial. Each changes only where its polynomial does.
    pub fn add_closed_forms(&mut self, graph: &Graph, closed_forms: &FxHashMap<Value, Poly>) {
        for (&value, form) in closed_forms {
            if matches!(graph[value].op, Op::Defined(_)) {
                let loops = form.atoms().fold(NO_LOOP, |loops, atom| loops | self.loops_of(graph, atom));
                self.leaves.insert(value, loops);
            }
        }
        self.operations.get_mut().clear();
    }

    pub fn is_counter(&self, value: Value) -> bool {
        self.counters.contains_key(&value)
    }

    /// Whether every leaf of a value is in the tree or fixed, so that the other questions may be asked of it.
    pub fn covers(&self, graph: &Graph, value: Value) -> bool {
        self.loops_of(graph, value) & UNKNOWN == NO_LOOP
    }

    /// Whether a value can change in any loop of the tree.
    pub fn varies(&self, graph: &Graph, value: Value) -> bool {
        self.loops_of_all(graph, [value]) != NO_LOOP
    }

    /// Whether any of the values can change while the loop with this counter runs.
    pub fn changes_in(&self, graph: &Graph, counter: Value, values: impl IntoIterator<Item = Value>) -> bool {
        let own = self.counters.get(&counter).unwrap_or_else(|| panic!("{counter} counts no loop of the tree"));
        self.loops_of_all(graph, values) & own != NO_LOOP
    }

    /// Whether a polynomial is the same throughout the tree.
    pub fn is_invariant(&self, graph: &Graph, poly: &Poly) -> bool {
        self.loops_of_all(graph, poly.atoms()) == NO_LOOP
    }

    /// Whether only counters make a polynomial change.
    pub fn is_affine(&self, graph: &Graph, poly: &Poly) -> bool {
        poly.atoms().all(|atom| self.is_counter(atom) || !self.varies(graph, atom))
    }

    /// Whether a polynomial has a counter in it, as the trip count of a triangle's row does.
    pub fn has_counter(&self, poly: &Poly) -> bool {
        poly.atoms().any(|atom| self.is_counter(atom))
    }

    fn loops_of_all(&self, graph: &Graph, values: impl IntoIterator<Item = Value>) -> LoopSet {
        let mut loops = NO_LOOP;
        for value in values {
            loops |= self.loops_of(graph, value);
            assert_eq!(loops & UNKNOWN, NO_LOOP, "{value} has a leaf that is neither in the tree nor declared fixed");
        }
        loops
    }

    /// Keeps its own stack, since a chain of operations can be as long as the loop.
    fn loops_of(&self, graph: &Graph, value: Value) -> LoopSet {
        let mut operations = self.operations.borrow_mut();
        let known = |operations: &FxHashMap<Value, LoopSet>, value: Value| match graph[value].op {
            Op::Defined(_) => Some(self.loops_of_leaf(value)),
            _ => operations.get(&value).copied(),
        };
        if let Some(loops) = known(&operations, value) {
            return loops;
        }
        let mut pending = vec![value];
        while let Some(&operation) = pending.last() {
            let waiting = pending.len();
            let mut loops = NO_LOOP;
            for &operand in &graph[operation].args {
                match known(&operations, operand) {
                    Some(more) => loops |= more,
                    None => pending.push(operand),
                }
            }
            if pending.len() == waiting {
                operations.insert(operation, loops);
                pending.pop();
            }
        }
        operations[&value]
    }

    fn loops_of_leaf(&self, leaf: Value) -> LoopSet {
        self.leaves.get(&leaf).copied().unwrap_or(UNKNOWN)
    }
}

impl LoopTree for Loop {
    fn counter(&self) -> Value {
        self.counter
    }

    fn inner_loops(&self) -> Vec<&Self> {
        self.body.iter().filter_map(|item| if let Item::Loop(inner) = item { Some(inner) } else { None }).collect()
    }

    fn own_definitions(&self) -> Vec<Value> {
        let mut leaves = Vec::from_iter(self.carried.iter().map(|carried| carried.phi));
        for item in &self.body {
            match item {
                Item::Access(load) if !load.is_store => leaves.push(load.value),
                Item::Call(call) => leaves.extend(call.result),
                Item::Loop(inner) => leaves.extend(inner.results.iter().map(|&(after, _)| after)),
                Item::Access(_) | Item::Exit(_) => {}
            }
        }
        leaves
    }
}
