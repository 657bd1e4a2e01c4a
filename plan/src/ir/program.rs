//! The code to emit: structured statements over mutable variables.
//!
//! A program runs just before the original loop. It advances the loop's carried values, which are
//! its first variables, by any number of iterations. The original loop then runs the rest, unless
//! the program reaches [`Statement::Finish`].

use rustc_hash::FxHashMap;

use super::form::Origin;
use super::graph::{Graph, Value};
use super::op::Op;
use super::types::Type;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Variable(pub u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Label(pub u32);

#[derive(Clone, Debug)]
pub struct Program {
    pub graph: Graph,
    pub variables: Vec<Type>,
    pub body: Vec<Statement>,
    pub strips: Option<Strips>,
    /// It may compare floats that the source never does, such as those past an exit.
    pub compares_more: bool,
}

/// The variables through which a program runs a part of its loop. Whoever starts it sets both.
///
/// The first part must be the program's. After that, the original may run any iterations between two of its parts.
#[derive(Clone, Copy, Debug)]
pub struct Strips {
    /// The iterations that have run. The program adds its own.
    pub done: Variable,
    /// It pauses once about this many have. From `done`, that is a multiple of `grain`.
    pub stop: Variable,
    pub grain: u32,
}

/// What the [race](crate::cost::race) needs to know of one call.
#[derive(Clone, Copy, Debug)]
pub struct Sizes {
    /// Calls of one class share a verdict. It is less than `classes`.
    pub class: Value,
    pub classes: u32,
    /// The iterations of the root, and the innermost iterations in each.
    pub iterations: Value,
    pub work_each: Value,
    /// The plan is expected to win clearly on a large call.
    pub is_promising: bool,
}

#[derive(Clone, Debug)]
pub enum Statement {
    /// Evaluates a pure operation.
    Compute(Value),
    Get(Value, Variable),
    Set(Variable, Value),
    Load {
        result: Value,
        address: Value,
        kind: LoadKind,
        origin: Option<Origin>,
    },
    Store {
        address: Value,
        value: Value,
        mask: Option<Value>,
        origin: Option<Origin>,
    },
    Copy {
        to: Value,
        from: Value,
        bytes: Value,
    },
    Fill {
        to: Value,
        byte: Value,
        bytes: Value,
    },
    /// A hint that the line at this address will soon be used; it cannot fault.
    Prefetch(Value),
    /// Stores MXCSR, which has the floating-point flags, in the four bytes at this address.
    SaveFlags(Value),
    RestoreFlags(Value),
    /// Calls what the source calls at `origin`.
    Call {
        result: Option<Value>,
        args: Vec<Value>,
        origin: Origin,
    },
    /// A nested list of statements, entered if `when` holds.
    Block(Block),
    /// Leaves a block.
    Break(Label),
    /// Runs a copy of the original loop for a positive number of iterations, or until it exits for good.
    /// Each witness's variable is set to true when the access at its origin is made at its address. The address tells
    /// apart the forks of one instruction.
    Scalar {
        iterations: Value,
        witnesses: Vec<(Origin, Variable, Value)>,
    },
    /// Ends the tests on entry, which need no vector instructions and change nothing. They run before a version is
    /// chosen, and may run again as a part of it. It is not inside any block.
    Dispatch(Sizes),
    /// Tells a build that counts how far the program has come. It does nothing else.
    Reached(Milestone),
    /// The program has done nothing since it was started, and leaves all the rest to the original.
    Decline,
    /// All iterations are done: skips the original loop.
    Finish,
}

#[derive(Clone, Copy, Debug)]
pub enum Milestone {
    /// The scalar iterations before the first episode.
    WarmUp,
    /// The guards are tested, or the plan waits for a witness. Before the dispatch, it ends the tests of trip counts.
    Guards,
    /// The guards have let an episode run.
    Episode,
}

#[derive(Clone, Debug)]
pub struct Block {
    pub label: Label,
    pub when: Value,
    /// The body runs again and again, until a break.
    pub repeats: bool,
    /// How often the body is expected to run each time the block is reached.
    pub frequency: f64,
    /// The cycles that each pass through a loop is expected to wait for memory.
    pub traffic: f64,
    pub body: Vec<Statement>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LoadKind {
    Plain,
    /// Reads only the lanes of the mask; the others are zero.
    Masked(Value),
    /// Spreads consecutive elements over the lanes of the mask.
    Expanding(Value),
    /// May reach outside any object, but not outside a readable page.
    WithinPage,
}

impl Statement {
    /// The values that the statement reads, apart from those in a block's body.
    pub fn uses(&self) -> Vec<Value> {
        match *self {
            Self::Compute(_) | Self::Get(..) | Self::Break(_) | Self::Reached(_) | Self::Decline | Self::Finish => {
                vec![]
            }
            Self::Set(_, value) | Self::Prefetch(value) | Self::Block(Block { when: value, .. }) => {
                vec![value]
            }
            Self::SaveFlags(address) | Self::RestoreFlags(address) => vec![address],
            Self::Dispatch(sizes) => {
                vec![sizes.class, sizes.iterations, sizes.work_each]
            }
            Self::Load { address, kind: LoadKind::Masked(mask) | LoadKind::Expanding(mask), .. } => vec![address, mask],
            Self::Load { address, .. } => vec![address],
            Self::Store { address, value, mask, .. } => [address, value].into_iter().chain(mask).collect(),
            Self::Copy { to, from: source, bytes } | Self::Fill { to, byte: source, bytes } => vec![to, source, bytes],
            Self::Call { ref args, .. } => args.clone(),
            Self::Scalar { iterations, ref witnesses } => {
                witnesses.iter().map(|&(_, _, address)| address).chain([iterations]).collect()
            }
        }
    }

    /// Whether it declines under some condition, and does nothing else.
    pub fn only_declines(&self) -> bool {
        matches!(self, Self::Block(block) if matches!(block.body[..], [Self::Decline]))
    }

    pub fn is_milestone(&self) -> bool {
        matches!(self, Self::Reached(_))
    }

    pub fn result(&self) -> Option<Value> {
        match *self {
            Self::Compute(value) | Self::Get(value, _) | Self::Load { result: value, .. } => Some(value),
            Self::Call { result, .. } => result,
            _ => None,
        }
    }
}

/// Visits statements in order, a block before its body.
pub fn walk<'a>(statements: &'a [Statement], visit: &mut impl FnMut(&'a Statement)) {
    for statement in statements {
        visit(statement);
        if let Statement::Block(block) = statement {
            walk(&block.body, visit);
        }
    }
}

impl Program {
    /// The statements before the dispatch, and what they find out.
    pub fn entry(&self) -> (&[Statement], Sizes) {
        let found = self.body.iter().enumerate().find_map(|(at, statement)| match statement {
            Statement::Dispatch(sizes) => Some((&self.body[..at], *sizes)),
            _ => None,
        });
        found.expect("a plan dispatches")
    }

    /// The size of all the buffers that it uses.
    pub fn stack_bytes(&self) -> u32 {
        let mut buffers = FxHashMap::default();
        walk(&self.body, &mut |statement| {
            if let Statement::Compute(value) = *statement
                && let Op::Buffer { number, bytes } = self.graph[value].op
            {
                buffers.insert(number, bytes);
            }
        });
        buffers.values().sum()
    }

    /// Whether one of its tests of trip counts can never pass.
    pub fn always_declines(&self) -> bool {
        self.entry().0.iter().any(|statement| match statement {
            Statement::Block(block) => statement.only_declines() && self.graph.is_true(block.when),
            other => matches!(other, Statement::Decline),
        })
    }

    /// Whether it runs either all the iterations or none.
    pub fn always_finishes(&self) -> bool {
        self.strips.is_none() && matches!(self.body.last(), Some(Statement::Finish))
    }

    /// Whether it leaves unusual floating-point modes to the original before a version is chosen.
    pub fn tests_mode_on_entry(&self) -> bool {
        let mut values = self.entry().0.iter().filter_map(Statement::result);
        values.any(|value| matches!(self.graph[value].op, Op::UnusualMode(_)))
    }

    pub fn runs_scalar(&self) -> bool {
        let mut found = false;
        walk(&self.body, &mut |statement| found |= matches!(statement, Statement::Scalar { .. }));
        found
    }
}
