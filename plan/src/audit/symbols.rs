//! What each input and each load is used for, so that invented values make sense: a count is small, a row is long.
//!
//! A wrong guess here only makes the audit less sharp.

use std::rc::Rc;

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::analysis::alias::Evidence;
use crate::analysis::variance::LoopTree;
use crate::ir::form::{Access, ExitKind, Form, Loop, Origin};
use crate::ir::graph::{Graph, Value};
use crate::ir::op::{Binary, Compare, Op};
use crate::ir::program::{Program, Statement, walk};
use crate::ir::types::Scalar;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Pointer,
    /// A pointer that decides a trip count, as `end` does.
    PointerBound,
    /// An integer that decides a trip count.
    Bound,
    /// It multiplies an index, or is the step of one.
    Stride,
    /// An index wraps round at it, as in `i & mask` and `i % length`.
    Period,
    /// An index is checked against it.
    Limit,
    /// It is added to an address.
    Offset,
    Data,
}

/// An input, or a load.
pub struct Symbol {
    pub role: Role,
    pub scalar: Scalar,
    /// What LLVM knows of its signed value.
    pub range: Option<(i128, i128)>,
    /// Whether it is one value for the whole region, and not the elements of an array.
    pub is_fixed: bool,
    /// The value that the program has been specialized to.
    pub versioned: Option<u64>,
}

pub struct Symbols {
    pub all: Vec<Symbol>,
    /// The symbol of each input number.
    pub inputs: Vec<(u32, usize)>,
    /// The input numbers that are addresses of constant tables, with their bytes.
    pub tables: Vec<(u32, Rc<[u8]>)>,
    pub loads: FxHashMap<Origin, usize>,
    /// Pairs of pointers through which the same bytes may be reached, once to be written.
    pub neighbours: Vec<(usize, usize)>,
    /// The constants that the loop compares values of each type with.
    pub landmarks: FxHashMap<Scalar, Vec<u64>>,
    pub depth: usize,
    /// The iterations that the source runs whatever its input is, as far as that is plain to see.
    pub fixed_iterations: u64,
}

/// Follows values through operations, carried values and the results of inner loops.
struct Flow<'a> {
    graph: &'a Graph,
    feeds: FxHashMap<Value, Vec<Value>>,
    /// The leaves that change from one iteration to another.
    moving: FxHashSet<Value>,
}

impl<'a> Flow<'a> {
    fn new(form: &'a Form) -> Self {
        let mut flow = Self { graph: &form.graph, feeds: FxHashMap::default(), moving: FxHashSet::default() };
        flow.moving.extend(form.root.definitions());
        for lp in form.root.loops() {
            flow.feeds.extend(lp.carried.iter().map(|carried| (carried.phi, vec![carried.init, carried.next])));
            flow.feeds.extend(lp.results.iter().map(|&(after, last)| (after, vec![last])));
        }
        for load in accesses(form).filter(|access| !access.is_store).sorted_by_key(|access| access.value) {
            if !flow.moves(load.address) {
                flow.moving.remove(&load.value);
            }
        }
        flow
    }

    fn moves(&self, value: Value) -> bool {
        self.graph.leaves([value]).iter().any(|leaf| self.moving.contains(leaf))
    }

    /// All that the roots are computed from, but for the tests of data that choose between integers.
    fn sources(&self, roots: impl IntoIterator<Item = Value>) -> FxHashSet<Value> {
        let mut seen = FxHashSet::default();
        let mut pending = Vec::from_iter(roots);
        while let Some(value) = pending.pop() {
            if self.graph.scalar(value).is_float() || !seen.insert(value) {
                continue;
            }
            let node = &self.graph[value];
            pending.extend(&node.args[usize::from(node.op == Op::Select)..]);
            pending.extend(self.feeds.get(&value).into_iter().flatten());
        }
        seen
    }

    /// The operands that stay fixed while they scale or advance a part of an address.
    fn strides(&self, addresses: &FxHashSet<Value>) -> Vec<Value> {
        let mut strides = Vec::new();
        for &value in addresses {
            let is_step = |phi| self.feeds.get(&phi).is_some_and(|feeds| feeds.last() == Some(&value));
            let operands = match self.graph[value].op {
                Op::Binary(Binary::Mul | Binary::Add | Binary::Sub, _) => &self.graph[value].args,
                _ => continue,
            };
            for (&fixed, &other) in operands.iter().zip(operands.iter().rev()) {
                let scales = self.graph.as_binary(value, Binary::Mul).is_some() && self.moves(other);
                if (scales || is_step(other)) && !self.moves(fixed) {
                    strides.push(fixed);
                }
            }
        }
        strides
    }

    fn periods(&self, addresses: &FxHashSet<Value>) -> Vec<Value> {
        let wraps = |value: &&Value| {
            let is_remainder =
                matches!(self.graph[**value].op, Op::Binary(Binary::And | Binary::URem | Binary::SRem, _));
            is_remainder && self.moves(**value)
        };
        let operands = addresses.iter().filter(wraps).flat_map(|&value| self.graph[value].args.clone());
        operands.filter(|&operand| !self.moves(operand)).collect()
    }
}

fn accesses(form: &Form) -> impl Iterator<Item = &Access> {
    form.root.loops().into_iter().flat_map(Loop::accesses)
}

fn depth(lp: &Loop) -> usize {
    1 + lp.loops()[1..].iter().map(|inner| depth(inner)).max().unwrap_or(0)
}

/// Those of the deepest loops that always run, and whose ends depend on nothing but their own counters.
fn fixed_iterations(flow: &Flow, lp: &Loop) -> u64 {
    let is_own = |leaf: &Value| *leaf == lp.counter || lp.carried.iter().any(|carried| carried.phi == *leaf);
    let is_fixed = |value: &Value| match flow.graph[*value].op {
        Op::Defined(_) => is_own(value),
        Op::Input(_) => false,
        _ => true,
    };
    let tested = flow.graph.cone(lp.exits().map(|exit| exit.when));
    let has_fixed_end = tested.iter().all(is_fixed) && flow.sources(tested).iter().all(is_fixed);
    let Some(trips) = lp.hints.trips.filter(|_| flow.graph.is_true(lp.guard) && has_fixed_end) else {
        return 0;
    };
    let inside = lp.inner_loops().into_iter().map(|inner| fixed_iterations(flow, inner)).fold(0, u64::saturating_add);
    inside.max(1).saturating_mul(trips.into())
}

/// The inputs and the loads that the program compares with a constant other than zero, each with that constant.
fn versioned(program: &Program) -> (FxHashMap<u32, u64>, FxHashMap<Origin, u64>) {
    let graph = &program.graph;
    let mut origins = FxHashMap::default();
    let mut inputs = FxHashMap::default();
    let mut loads = FxHashMap::default();
    walk(&program.body, &mut |statement| match *statement {
        Statement::Load { result, origin: Some(origin), .. } => _ = origins.insert(result, origin),
        Statement::Compute(test) if graph[test].op == Op::Compare(Compare::Equal) => {
            let Some(constant @ 1..=64) = graph.bits_of(graph[test].args[1]) else { return };
            let mut tested = graph[test].args[0];
            while matches!(graph[tested].op, Op::Freeze | Op::Cast(..)) {
                tested = graph[tested].args[0];
            }
            if let Op::Input(number) = graph[tested].op {
                inputs.insert(number, constant);
            } else if let Some(&origin) = origins.get(&tested) {
                loads.insert(origin, constant);
            }
        }
        _ => {}
    });
    (inputs, loads)
}

fn tables(graph: &Graph) -> Vec<(u32, Rc<[u8]>)> {
    let numbered = |(&input, bytes): (&Value, &Rc<[u8]>)| match graph[input].op {
        Op::Input(number) => Some((number, Rc::clone(bytes))),
        _ => None,
    };
    graph.tables.iter().filter_map(numbered).collect()
}

impl Symbols {
    pub fn new(form: &Form, program: &Program) -> Self {
        let graph = &form.graph;
        let flow = Flow::new(form);
        let exits = form.root.loops().into_iter().flat_map(Loop::exits).collect_vec();
        let addresses = flow.sources(accesses(form).map(|access| access.address));
        let strides = flow.sources(flow.strides(&addresses));
        let periods = flow.sources(flow.periods(&addresses));
        let bounds = flow.sources(exits.iter().filter(|exit| exit.kind == ExitKind::Latch).map(|exit| exit.when));
        let limits = flow.sources(exits.iter().filter(|exit| exit.kind != ExitKind::Latch).map(|exit| exit.when));
        let symbol = |value: Value, versioned| {
            let is_fixed = !flow.moving.contains(&value);
            let role = match graph.pointers.contains(&value) {
                true if bounds.contains(&value) || limits.contains(&value) => Role::PointerBound,
                true => Role::Pointer,
                false if graph.scalar(value) == Scalar::Bool => Role::Data,
                false if bounds.contains(&value) => Role::Bound,
                false if strides.contains(&value) => Role::Stride,
                false if periods.contains(&value) && is_fixed => Role::Period,
                false if addresses.contains(&value) => Role::Offset,
                false if limits.contains(&value) && is_fixed => Role::Limit,
                false => Role::Data,
            };
            Symbol { role, scalar: graph.scalar(value), range: graph.ranges.get(&value).copied(), is_fixed, versioned }
        };

        let (versioned_inputs, versioned_loads) = versioned(program);
        let mut symbols = Self {
            all: Vec::new(),
            inputs: Vec::new(),
            tables: tables(graph),
            loads: FxHashMap::default(),
            neighbours: Vec::new(),
            landmarks: FxHashMap::default(),
            depth: depth(&form.root),
            fixed_iterations: fixed_iterations(&flow, &form.root),
        };
        let mut values = Vec::new();
        for value in (0..graph.size()).map(Value) {
            match graph[value].op {
                Op::Input(number) => {
                    symbols.inputs.push((number, values.len()));
                    symbols.all.push(symbol(value, versioned_inputs.get(&number).copied()));
                    values.push(value);
                }
                Op::Compare(_) => {
                    for &arg in &graph[value].args {
                        symbols.landmarks.entry(graph.scalar(arg)).or_default().extend(graph.bits_of(arg));
                    }
                }
                _ => {}
            }
        }
        for load in accesses(form).filter(|access| !access.is_store) {
            symbols.loads.insert(load.origin, values.len());
            symbols.all.push(symbol(load.value, versioned_loads.get(&load.origin).copied()));
            values.push(load.value);
        }
        symbols.neighbours = neighbours(form, &flow, &values);
        symbols
    }
}

/// `values` has each symbol's value in the form.
fn neighbours(form: &Form, flow: &Flow, values: &[Value]) -> Vec<(usize, usize)> {
    let base_of = |access: &Access| {
        let sources = flow.sources([access.address]);
        values.iter().position(|value| form.graph.pointers.contains(value) && sources.contains(value))
    };
    let based = accesses(form).filter_map(|access| Some((access, base_of(access)?))).collect_vec();
    let mut pairs = Vec::new();
    for [(a, first), (b, second)] in based.into_iter().array_combinations() {
        let may_meet = matches!(form.aliases.evidence(a.origin, b.origin), None | Some(Evidence::Types));
        if first != second && (a.is_store || b.is_store) && may_meet {
            pairs.push((first, second));
        }
    }
    pairs.into_iter().unique().collect()
}
