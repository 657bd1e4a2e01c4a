//! Checks that a form or a program is well formed. A failure is a fault in lanejam, so it panics.

use rustc_hash::FxHashSet;

use super::form::{Item, Loop};
use super::graph::{Graph, Value};
use super::op::Op;
use super::program::{Label, Program, Statement};
use super::types::Scalar;

/// The leaves that are defined at one point of a walk through a tree of loops.
pub struct Scope<'a> {
    graph: &'a Graph,
    /// The visible leaves, and the values already seen to need no others.
    visible: FxHashSet<Value>,
    /// The order in which `visible` was filled, so that a loop's own values can be taken out again.
    history: Vec<Value>,
}

impl<'a> Scope<'a> {
    /// `outside` are the leaves that are defined before the tree.
    pub fn new(graph: &'a Graph, outside: impl IntoIterator<Item = Value>) -> Self {
        Self { graph, visible: outside.into_iter().collect(), history: Vec::new() }
    }

    pub fn define(&mut self, leaf: Value) {
        assert!(matches!(self.graph[leaf].op, Op::Defined(_)), "{leaf} is defined, but is not a leaf");
        assert!(self.visible.insert(leaf), "{leaf} is defined twice");
        self.history.push(leaf);
    }

    pub fn read(&mut self, value: Value) {
        let mut pending = vec![value];
        while let Some(part) = pending.pop() {
            if self.visible.contains(&part) {
                continue;
            }
            let node = &self.graph[part];
            assert!(!matches!(node.op, Op::Defined(_)), "{value} needs {part}, which is not defined above it");
            self.visible.insert(part);
            self.history.push(part);
            pending.extend(&node.args);
        }
    }

    pub fn read_as(&mut self, value: Value, scalar: Scalar) {
        assert_eq!(self.graph.scalar(value), scalar, "{value} has the wrong type");
        self.read(value);
    }

    /// Walks a loop, whose definitions are not visible after it.
    pub fn nested(&mut self, walk: impl FnOnce(&mut Self)) {
        let mark = self.history.len();
        walk(self);
        for value in self.history.split_off(mark) {
            self.visible.remove(&value);
        }
    }
}

/// Every leaf is defined once and above its uses. `outside` are the leaves that are defined before the loop.
pub fn form(graph: &Graph, root: &Loop, outside: impl IntoIterator<Item = Value>) {
    check_loop(&mut Scope::new(graph, outside), root);
}

fn check_loop(scope: &mut Scope, lp: &Loop) {
    let graph = scope.graph;
    scope.read_as(lp.guard, Scalar::Bool);
    for carried in &lp.carried {
        scope.read_as(carried.init, graph.scalar(carried.phi));
    }
    scope.nested(|scope| {
        scope.define(lp.counter);
        for carried in &lp.carried {
            scope.define(carried.phi);
        }
        for item in &lp.body {
            check_item(scope, item);
        }
        for carried in &lp.carried {
            scope.read_as(carried.next, graph.scalar(carried.phi));
        }
        for &(after, last) in &lp.results {
            scope.read_as(last, graph.scalar(after));
        }
    });
    for &(after, _) in &lp.results {
        scope.define(after);
    }
}

fn check_item(scope: &mut Scope, item: &Item) {
    match item {
        Item::Access(access) => {
            scope.read_as(access.address, Scalar::I64);
            scope.read_as(access.when, Scalar::Bool);
            if access.is_store {
                scope.read(access.value);
            } else {
                scope.define(access.value);
            }
        }
        Item::Call(call) => {
            scope.read_as(call.when, Scalar::Bool);
            for &arg in &call.args {
                scope.read(arg);
            }
            if let Some(result) = call.result {
                scope.define(result);
            }
        }
        Item::Exit(exit) => scope.read_as(exit.when, Scalar::Bool),
        Item::Loop(inner) => check_loop(scope, inner),
    }
}

/// Every value is computed before it is used, in the same block or one around it, and every break has its block.
pub fn program(program: &Program) {
    let mut is_computed = vec![false; program.graph.size() as usize];
    check_statements(program, &program.body, &mut is_computed, &mut Vec::new());
}

fn check_statements(program: &Program, statements: &[Statement], is_computed: &mut [bool], labels: &mut Vec<Label>) {
    let graph = &program.graph;
    let mut own = Vec::new();
    for statement in statements {
        let uses = match *statement {
            Statement::Compute(value) => graph[value].args.to_vec(),
            _ => statement.uses(),
        };
        for value in uses {
            assert!(is_computed[value.0 as usize], "{value} is used before it is computed");
        }
        match *statement {
            Statement::Get(value, variable) | Statement::Set(variable, value) => {
                assert_eq!(graph[value].ty, program.variables[variable.0 as usize], "{value} has the wrong type");
            }
            Statement::Break(label) => assert!(labels.contains(&label), "{label:?} is not an enclosing block"),
            Statement::Block(ref block) => {
                labels.push(block.label);
                check_statements(program, &block.body, is_computed, labels);
                labels.pop();
            }
            _ => {}
        }
        if let Some(result) = statement.result()
            && !std::mem::replace(&mut is_computed[result.0 as usize], true)
        {
            own.push(result);
        }
    }
    for value in own {
        is_computed[value.0 as usize] = false;
    }
}
