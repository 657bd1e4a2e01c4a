//! Turns a builder's drafts into a program's body: drops what nothing uses, and puts each pure
//! operation where it is needed, or before the outermost loop in which it does not change.

use rustc_hash::{FxHashMap, FxHashSet};

use super::builder::Draft;
use super::graph::{Graph, Value};
use super::op::Op;
use super::program::{Statement, Variable};

struct Placer<'a> {
    graph: &'a Graph,
    drafts: &'a [Draft],
    homes: &'a FxHashMap<Value, usize>,
    placed: FxHashSet<(usize, Value)>,
    used: FxHashSet<Value>,
    read: FxHashSet<Variable>,
}

/// `read` are the variables that are read after the program.
pub(super) fn place(
    graph: &Graph,
    drafts: Vec<Draft>,
    homes: &FxHashMap<Value, usize>,
    read: FxHashSet<Variable>,
) -> Vec<Statement> {
    let mut placer = Placer { graph, drafts: &drafts, homes, placed: <_>::default(), used: <_>::default(), read };
    // A variable that turns out to be read makes its writes, and what they use, live in the next round.
    loop {
        let before = (placer.used.len(), placer.read.len());
        placer.mark(0);
        if before == (placer.used.len(), placer.read.len()) {
            break;
        }
    }
    let mut computed = vec![Vec::new(); drafts.len()];
    for &(draft, value) in &placer.placed {
        if !placer.enclosing(draft).skip(1).any(|outer| placer.placed.contains(&(outer, value))) {
            computed[draft].push(value);
        }
    }
    computed.iter_mut().for_each(|values| values.sort_unstable());
    placer.assemble(0, &computed)
}

impl Placer<'_> {
    fn enclosing(&self, draft: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(draft), |&draft| self.drafts[draft].parent)
    }

    fn is_live(&self, statement: &Statement) -> bool {
        match statement {
            Statement::Get(value, _) | Statement::Load { result: value, .. } => self.used.contains(value),
            Statement::Set(variable, _) => self.read.contains(variable),
            _ => true,
        }
    }

    fn mark(&mut self, draft: usize) {
        for (_, statement) in self.drafts[draft].statements.iter().rev() {
            if !self.is_live(statement) {
                continue;
            }
            match statement {
                Statement::Get(_, variable) => _ = self.read.insert(*variable),
                Statement::Block(block) => self.mark(block.label.0 as usize),
                _ => {}
            }
            statement.uses().into_iter().for_each(|value| self.demand(value, draft));
        }
    }

    fn demand(&mut self, value: Value, user: usize) {
        let mut pending = vec![(value, user)];
        while let Some((value, user)) = pending.pop() {
            let home = self.homes[&value];
            if matches!(self.graph[value].op, Op::Defined(_)) {
                assert!(self.enclosing(user).any(|draft| draft == home), "a value is used outside its block");
                self.used.insert(value);
                continue;
            }
            let loops = self.enclosing(user).take_while(|&draft| draft != home).filter(|&d| self.drafts[d].repeats);
            let draft = loops.last().and_then(|outermost| self.drafts[outermost].parent).unwrap_or(user);
            if self.placed.insert((draft, value)) {
                pending.extend(self.graph[value].args.iter().map(|&arg| (arg, draft)));
            }
        }
    }

    fn assemble(&self, draft: usize, computed: &[Vec<Value>]) -> Vec<Statement> {
        let mut body = Vec::new();
        let mut waiting = computed[draft].iter().copied().peekable();
        for (time, statement) in self.drafts[draft].statements.iter().filter(|(_, statement)| self.is_live(statement)) {
            body.extend(std::iter::from_fn(|| waiting.next_if(|value| value.0 < *time)).map(Statement::Compute));
            let mut statement = statement.clone();
            if let Statement::Block(block) = &mut statement {
                block.body = self.assemble(block.label.0 as usize, computed);
            }
            body.push(statement);
        }
        body
    }
}
