//! Text for the `print` option.

use std::fmt::{self, Display, Formatter};

use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::form::{Form, Item, Loop};
use super::graph::{Graph, Value};
use super::op::Op;
use super::program::{Program, Statement};
use super::types::Type;

impl Display for Value {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        write!(f, "v{}", self.0)
    }
}

impl Display for Type {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let scalar = format!("{:?}", self.scalar).to_lowercase();
        if self.is_vector() { write!(f, "{scalar}x{}", self.lanes) } else { write!(f, "{scalar}") }
    }
}

fn definition(graph: &Graph, value: Value) -> String {
    let node = &graph[value];
    let op = match &node.op {
        Op::Const(bits) if node.ty.scalar.is_float() => format!("{:?}", super::fold::float(node.ty.scalar, *bits)),
        Op::Const(bits) => node.ty.scalar.signed(*bits).to_string(),
        Op::Binary(op, _) => format!("{op:?}"),
        Op::Cast(op, _) => format!("{op:?}"),
        Op::Compare(op) => format!("{op:?}"),
        Op::Math(op) => format!("{op:?}"),
        Op::Table(bytes) => format!("Table({} bytes)", bytes.len()),
        op => format!("{op:?}"),
    };
    format!("{value}: {} = {op} {}", node.ty, node.args.iter().join(", "))
}

impl Display for Form {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        FormPrinter { graph: &self.graph, shown: FxHashSet::default(), f }.show(&self.root, 0)
    }
}

struct FormPrinter<'a, 'f> {
    graph: &'a Graph,
    shown: FxHashSet<Value>,
    f: &'a mut Formatter<'f>,
}

impl FormPrinter<'_, '_> {
    /// Writes a line, after the operations that it is the first to use.
    fn line(&mut self, depth: usize, uses: &[Value], text: String) -> fmt::Result {
        for value in self.graph.cone(uses.iter().copied()) {
            if !matches!(self.graph[value].op, Op::Defined(_)) && self.shown.insert(value) {
                writeln!(self.f, "{}{}", "  ".repeat(depth), definition(self.graph, value))?;
            }
        }
        writeln!(self.f, "{}{text}", "  ".repeat(depth))
    }

    fn show(&mut self, lp: &Loop, depth: usize) -> fmt::Result {
        let inits = lp.carried.iter().map(|carried| carried.init).chain([lp.guard]).collect_vec();
        let carried = lp.carried.iter().map(|carried| format!(", {} from {}", carried.phi, carried.init)).join("");
        self.line(depth, &inits, format!("loop {} if {}{carried}", lp.counter, lp.guard))?;
        for item in &lp.body {
            let (uses, text) = match item {
                Item::Access(a) if a.is_store => {
                    (vec![a.address, a.when, a.value], format!("store {} at {} if {}", a.value, a.address, a.when))
                }
                Item::Access(a) => {
                    let ty = self.graph[a.value].ty;
                    (vec![a.address, a.when], format!("{}: {ty} = load {} if {}", a.value, a.address, a.when))
                }
                Item::Call(call) => {
                    let (result, args) = (call.result.iter().join(""), call.args.iter().join(", "));
                    ([&call.args[..], &[call.when]].concat(), format!("{result} = call {args} if {}", call.when))
                }
                Item::Exit(exit) => (vec![exit.when], format!("exit ({:?}) if {}", exit.kind, exit.when)),
                Item::Loop(inner) => {
                    self.show(inner, depth + 1)?;
                    continue;
                }
            };
            self.line(depth + 1, &uses, text)?;
        }
        for carried in &lp.carried {
            self.line(depth + 1, &[carried.next], format!("next {} = {}", carried.phi, carried.next))?;
        }
        lp.results.iter().try_for_each(|&(after, last)| self.line(depth + 1, &[last], format!("{after} = last {last}")))
    }
}

impl Display for Program {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        show_statements(&self.graph, &self.body, 0, f)
    }
}

fn show_statements(graph: &Graph, statements: &[Statement], depth: usize, f: &mut Formatter) -> fmt::Result {
    for statement in statements {
        let uses = statement.uses().iter().join(", ");
        let text = match statement {
            Statement::Compute(value) => definition(graph, *value),
            Statement::Get(value, variable) => format!("{value} = get ${}", variable.0),
            Statement::Set(variable, value) => format!("set ${} = {value}", variable.0),
            Statement::Load { result, .. } => format!("{result}: {} = load {uses}", graph[*result].ty),
            Statement::Store { .. } => format!("store {uses}"),
            Statement::Prefetch(_) => format!("prefetch {uses}"),
            Statement::SaveFlags(_) => format!("save flags {uses}"),
            Statement::RestoreFlags(_) => format!("restore flags {uses}"),
            Statement::Copy { .. } => format!("copy {uses}"),
            Statement::Fill { .. } => format!("fill {uses}"),
            Statement::Call { result, .. } => format!("{} = call {uses}", result.iter().join("")),
            Statement::Block(block) => {
                format!("{} @{} if {uses}", if block.repeats { "loop" } else { "block" }, block.label.0)
            }
            Statement::Break(label) => format!("break @{}", label.0),
            Statement::Scalar { .. } => format!("run the original loop {uses} times"),
            Statement::Dispatch(_) => format!("dispatch {uses}"),
            Statement::Reached(milestone) => format!("reached {milestone:?}"),
            Statement::Decline => "decline".to_owned(),
            Statement::Finish => "finish".to_owned(),
        };
        writeln!(f, "{}{text}", "  ".repeat(depth))?;
        if let Statement::Block(block) = statement {
            show_statements(graph, &block.body, depth + 1, f)?;
        }
    }
    Ok(())
}
