//! Writes the program of a block: the guard, the block, and the loop around it if there is one.

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::cells::Address;
use super::packs::{Column, Packed};
use super::rows::{self, Run};
use super::unroll::{Scope, Unrolled};
use crate::analysis::poly::Poly;
use crate::cost::block as cost;
use crate::cost::race::Call;
use crate::ir::builder::{Builder, RARELY};
use crate::ir::form::Form;
use crate::ir::graph::Value;
use crate::ir::op::Binary;
use crate::ir::program::{Label, Program, Statement, Variable};
use crate::lower::widen::Lanes;
use crate::refusal::Refusal;
use crate::target::Target;

pub struct Emitted {
    pub program: Program,
    /// Some vector is loaded, used or stored in another order than it is computed in.
    pub moves_lanes: bool,
}

pub(super) struct Emitter<'a> {
    pub b: Builder,
    pub unrolled: &'a Unrolled,
    pub packed: &'a Packed,
    pub lanes: Lanes<'a>,
    /// The templates whose columns the widener has.
    pub bound: FxHashSet<Value>,
    pub readable: Vec<Run>,
    pub loaded: FxHashMap<(Address, u32), Value>,
    pub moves_lanes: bool,
}

pub fn program(
    unrolled: &Unrolled,
    packed: &Packed,
    guard: Value,
    form: &Form,
    target: Target,
) -> Result<Emitted, Refusal> {
    let graph = &unrolled.graph;
    let closed_forms = FxHashMap::default();
    let mut emitter = Emitter {
        b: Builder::new(target, unrolled.finals.iter().map(|&value| graph[value].ty)),
        unrolled,
        packed,
        lanes: Lanes::new(graph, &closed_forms).widened(packed.lane_counter, packed.width),
        bound: FxHashSet::default(),
        readable: rows::readable(unrolled, form.sanitized),
        loaded: FxHashMap::default(),
        moves_lanes: false,
    };
    let trips = emitter.enter(guard);
    emitter.b.check_guards_raise_no_flag()?;
    match unrolled.scope {
        Scope::Whole { .. } => {
            emitter.block();
            emitter.b.push(Statement::Finish);
        }
        Scope::Iteration { .. } => emitter.repeat(form, trips),
    }
    // LLVM may leave anything in the lanes that pad a pack.
    let program = Program { compares_more: true, ..emitter.b.finish(unrolled.finals.len()) };
    Ok(Emitted { program, moves_lanes: emitter.moves_lanes })
}

impl Emitter<'_> {
    /// Returns the trip count.
    fn enter(&mut self, guard: Value) -> Value {
        let b = &mut self.b;
        let iterations = self.lanes.evaluate(b, &(&self.unrolled.last() + 1));
        if let Scope::Iteration { .. } = self.unrolled.scope {
            let is_short = b.less_than(iterations, cost::LEAST_TRIPS);
            b.decline_if(is_short);
        }
        let sizes = Call { iterations, inner: None, is_promising: false }.sizes(b);
        b.push(Statement::Dispatch(sizes));
        let is_safe = self.lanes.scalar(b, guard);
        let is_unsafe = b.not(is_safe);
        b.decline_if(is_unsafe);
        iterations
    }

    fn block(&mut self) {
        let finals = self.packed.finals.iter().map(|&template| self.scalar(template)).collect_vec();
        self.store();
        for (value, at) in finals.into_iter().zip(0..) {
            self.b.set(Variable(at), value);
        }
    }

    /// The original takes over at an iteration whose checks fail.
    fn repeat(&mut self, form: &Form, trips: Value) {
        self.load_invariants(form.root.counter);
        let b = &mut self.b;
        let strips = b.strips(1);
        let stop = b.get(strips.stop);
        let end = b.min(trips, stop);
        let iterations = b.open(true);
        let number = b.get(strips.done);
        let goes_on = b.less(number, end);
        b.leave_unless(goes_on, iterations);
        self.lanes.set_counter(form.root.counter, Poly::from(number));
        for (carried, at) in form.root.carried.iter().zip(0..) {
            let state = b.get(Variable(at));
            let is_pointer = self.unrolled.graph.pointers.contains(&carried.phi);
            self.lanes.bind_scalar(carried.phi, if is_pointer { state } else { b.freeze(state) });
        }
        self.check(iterations);
        if !self.packed.checks.is_empty() {
            self.b.anchor_raisers_to(number);
        }
        self.block();

        let b = &mut self.b;
        let next = b.with(Binary::Add, number, 1);
        b.set(strips.done, next);
        b.close(iterations, self.unrolled.expected_trips(form).into());
        let done = b.get(strips.done);
        let is_complete = b.identical(done, trips);
        b.when(is_complete, RARELY, |b| b.push(Statement::Finish));
    }

    /// The guards keep the stores of all iterations away from an array that is only read.
    fn load_invariants(&mut self, counter: Value) {
        let graph = &self.unrolled.graph;
        let written = self.unrolled.stores().map(|(address, _)| address.array(graph)).unique().collect_vec();
        let is_invariant = |cell: &Address| !cell.row.has(counter) && !written.contains(&cell.array(graph));
        for (&leaf, column) in &self.packed.columns {
            if matches!(column, Column::Cells(cells) if cells.iter().all(is_invariant)) {
                self.bind_columns(leaf);
            }
        }
    }

    /// The operands of one check are computed before the source would have passed another, and so are speculated.
    fn check(&mut self, iterations: Label) {
        if self.packed.checks.is_empty() {
            return;
        }
        for &template in &self.packed.unchecked {
            self.bind_columns(template);
            self.lanes.wide(&mut self.b, template);
        }
        self.b.begin_speculation();
        let mut failures = Vec::new();
        for &check in &self.packed.checks {
            self.bind_columns(check);
            failures.push(self.lanes.any(&mut self.b, check));
        }
        self.b.end_speculation(iterations);
        let fails = self.b.any(failures);
        self.b.leave_if(fails, iterations);
    }
}
