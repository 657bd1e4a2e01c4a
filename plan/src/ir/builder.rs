//! Writes a program. Pure operations float until [`Builder::finish`] places those that are used.

use std::ops::{Deref, DerefMut};

use rustc_hash::{FxBuildHasher, FxHashMap};

use super::form::Origin;
use super::graph::{Graph, Value};
use super::op::Op;
use super::place;
use super::program::{Block, Label, LoadKind, Program, Statement, Strips, Variable};
use super::types::{Scalar, Type};
use crate::environment::empty_loops::OptionalLoop;
use crate::target::Target;

/// How often a block that handles the unusual is expected to run.
pub const RARELY: f64 = 0.001;

/// A search writes hundreds of programs, whose tables should not have to grow each time.
const USUAL_NODES: usize = 800;

/// A list of statements being written. Each has the graph's size at its time, which orders it among the nodes.
#[derive(Default)]
pub(super) struct Draft {
    pub parent: Option<usize>,
    pub repeats: bool,
    pub statements: Vec<(u32, Statement)>,
}

pub struct Builder {
    graph: Graph,
    pub target: Target,
    /// Loads are frozen where values move between lanes. Elsewhere comparisons are, which costs less.
    pub freezes_loads: bool,
    /// For each speculation under way, the lanes in which its operations could have raised a flag.
    pub(crate) risks: Vec<Vec<Value>>,
    /// A zero that seems to change in each iteration, if operations that may raise a flag have to stay in their loop.
    pub(crate) anchor: Option<Value>,
    /// The loops being written that may have no iteration, outermost first.
    pub(crate) optional_loops: Vec<OptionalLoop>,
    /// The values of the form that have been operands of an operation which may signal.
    pub(crate) compared: Vec<Value>,
    variables: Vec<Type>,
    /// Indexed by label; a block's statement is written with an empty body.
    drafts: Vec<Draft>,
    current: usize,
    /// The draft in which each value first becomes computable.
    homes: FxHashMap<Value, usize>,
    buffers: u32,
    strips: Option<Strips>,
}

impl Deref for Builder {
    type Target = Graph;

    fn deref(&self) -> &Graph {
        &self.graph
    }
}

impl DerefMut for Builder {
    fn deref_mut(&mut self) -> &mut Graph {
        &mut self.graph
    }
}

impl Builder {
    /// Starts a program for a loop whose carried values have these types.
    pub fn new(target: Target, state: impl IntoIterator<Item = Type>) -> Self {
        let (variables, drafts) = (state.into_iter().collect(), vec![Draft::default()]);
        Self {
            graph: Graph::with_capacity(USUAL_NODES),
            target,
            freezes_loads: true,
            risks: Vec::new(),
            anchor: None,
            optional_loops: Vec::new(),
            compared: Vec::new(),
            variables,
            drafts,
            current: 0,
            homes: FxHashMap::with_capacity_and_hasher(USUAL_NODES, FxBuildHasher),
            buffers: 0,
            strips: None,
        }
    }

    pub fn finish(mut self, state: usize) -> Program {
        (0..self.graph.size()).for_each(|number| _ = self.home(Value(number)));
        let results = (0..state as u32).map(Variable).chain(self.strips.map(|strips| strips.done)).collect();
        let body = place::place(&self.graph, self.drafts, &self.homes, results);
        Program { graph: self.graph, variables: self.variables, body, strips: self.strips, compares_more: false }
    }

    /// Declares that the program can run in strips.
    pub fn strips(&mut self, grain: u32) -> Strips {
        let [done, stop] = [(); 2].map(|()| {
            self.variables.push(Scalar::I64.into());
            Variable(self.variables.len() as u32 - 1)
        });
        *self.strips.insert(Strips { done, stop, grain })
    }

    /// Grows with the nesting of the block that a value needs.
    pub fn home(&mut self, value: Value) -> usize {
        if let Some(&home) = self.homes.get(&value) {
            return home;
        }
        let home = self.graph[value].args.clone().into_iter().map(|arg| self.home(arg)).max().unwrap_or(0);
        self.homes.insert(value, home);
        home
    }

    /// The label that the next block will get.
    pub fn next_label(&self) -> Label {
        Label(self.drafts.len() as u32)
    }

    /// What has been written into this block and those opened since.
    pub fn statements_in(&self, block: Label) -> impl Iterator<Item = &Statement> {
        self.drafts[block.0 as usize..].iter().flat_map(|draft| &draft.statements).map(|(_, statement)| statement)
    }

    pub fn push(&mut self, statement: Statement) {
        if let Some(result) = statement.result() {
            self.homes.insert(result, self.current);
        }
        self.drafts[self.current].statements.push((self.graph.size(), statement));
    }

    pub fn variable(&mut self, initial: Value) -> Variable {
        self.variables.push(self.graph[initial].ty);
        let variable = Variable(self.variables.len() as u32 - 1);
        self.set(variable, initial);
        variable
    }

    pub fn zeroed(&mut self, ty: impl Into<Type>) -> Variable {
        let zero = self.constant(ty, 0);
        self.variable(zero)
    }

    pub fn get(&mut self, variable: Variable) -> Value {
        let value = self.graph.define(self.variables[variable.0 as usize]);
        self.push(Statement::Get(value, variable));
        value
    }

    pub fn set(&mut self, variable: Variable, value: Value) {
        assert_eq!(self.variables[variable.0 as usize], self.graph[value].ty);
        self.push(Statement::Set(variable, value));
    }

    pub fn set_int(&mut self, variable: Variable, number: impl Into<i64>) {
        let value = self.graph.constant(self.variables[variable.0 as usize], number.into() as u64);
        self.set(variable, value);
    }

    pub fn increase(&mut self, variable: Variable, amount: Value) {
        let old = self.get(variable);
        let new = self.add(old, amount);
        self.set(variable, new);
    }

    pub fn load(&mut self, ty: impl Into<Type>, address: Value, kind: LoadKind, origin: Option<Origin>) -> Value {
        let result = self.define(ty);
        self.push(Statement::Load { result, address, kind, origin });
        result
    }

    pub fn store(&mut self, address: Value, value: Value, origin: Option<Origin>) {
        let ty = self[value].ty;
        assert!(!ty.is_vector() || ty.scalar != Scalar::Bool, "LLVM would pack the lanes of a mask");
        self.push(Statement::Store { address, value, mask: None, origin });
    }

    pub fn prefetch(&mut self, address: Value, bytes: u32) {
        for line in (0..bytes).step_by(64) {
            let line = self.offset_by(address, line);
            self.push(Statement::Prefetch(line));
        }
    }

    pub fn freeze(&mut self, value: Value) -> Value {
        self.graph.node(Op::Freeze, self.graph[value].ty, &[value])
    }

    pub fn offset(&mut self, address: Value, bytes: Value) -> Value {
        self.node(Op::Offset, Scalar::I64, &[address, bytes])
    }

    pub fn offset_by(&mut self, address: Value, bytes: impl Into<i64>) -> Value {
        let bytes = self.int(bytes);
        self.offset(address, bytes)
    }

    /// The address of element `index` of an array.
    pub fn element(&mut self, array: Value, index: Value, stride: impl Into<i64>) -> Value {
        let bytes = self.with(super::op::Binary::Mul, index, stride);
        self.offset(array, bytes)
    }

    pub fn buffer(&mut self, bytes: u32) -> Value {
        self.buffers += 1;
        self.graph.node(Op::Buffer { number: self.buffers, bytes }, Scalar::I64, &[])
    }

    /// Harmless memory for accesses that must not happen, so that they need no branch.
    pub fn dump(&mut self) -> Value {
        self.node(Op::Buffer { number: 0, bytes: 64 }, Scalar::I64, &[])
    }

    /// Starts a block; statements go into it until [`Self::close`].
    pub fn open(&mut self, repeats: bool) -> Label {
        self.drafts.push(Draft { parent: Some(self.current), repeats, statements: Vec::new() });
        self.current = self.drafts.len() - 1;
        Label(self.current as u32)
    }

    pub fn close_if(&mut self, label: Label, when: Value, frequency: f64) {
        self.close_loop(label, when, frequency, 0.0);
    }

    pub fn close_loop(&mut self, label: Label, when: Value, frequency: f64, traffic: f64) {
        assert_eq!(label.0 as usize, self.current);
        let Draft { parent, repeats, .. } = self.drafts[self.current];
        self.current = parent.expect("an open block has a parent");
        if !self.is_false(when) {
            self.push(Statement::Block(Block { label, when, repeats, frequency, traffic, body: Vec::new() }));
        }
    }

    pub fn close(&mut self, label: Label, frequency: f64) {
        let always = self.truth(true);
        self.close_if(label, always, frequency);
    }

    pub fn when<T>(&mut self, condition: Value, frequency: f64, body: impl FnOnce(&mut Self) -> T) -> T {
        if self.is_true(condition) {
            return body(self);
        }
        let label = self.open(false);
        let result = body(self);
        self.close_if(label, condition, frequency);
        result
    }

    pub fn leave(&mut self, label: Label) {
        self.push(Statement::Break(label));
    }

    /// Whether anything written so far leaves this block.
    pub fn is_left(&self, label: Label) -> bool {
        let mut statements = self.drafts[label.0 as usize..].iter().flat_map(|draft| &draft.statements);
        statements.any(|(_, statement)| matches!(*statement, Statement::Break(left) if left == label))
    }

    pub fn leave_if(&mut self, condition: Value, label: Label) {
        self.when(condition, RARELY, |b| b.leave(label));
    }

    /// Short loops take this way out, so it is not laid out as cold code.
    pub fn decline_if(&mut self, condition: Value) {
        self.when(condition, 0.5, |b| b.push(Statement::Decline));
    }

    pub fn leave_unless(&mut self, condition: Value, label: Label) {
        let otherwise = self.not(condition);
        self.leave_if(otherwise, label);
    }
}
