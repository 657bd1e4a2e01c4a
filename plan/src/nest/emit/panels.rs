//! Cuts the inner loop of a register tile into *panels*, and computes once for each what every tile in it needs.
//!
//! ```text
//! for (each panel of k) {
//!     for (k in the panel) packed[k][copy] = alpha * a[i + copy][k];
//!     for (j..., in lanes)
//!         for (k in the panel) c[i + copy][j] += packed[k][copy] * b[k][j];
//! }
//! ```
//!
//! A walk down all the rows of `b` would leave the first-level cache and the TLB before the next columns could use what
//! it has fetched. And the products with `alpha` would take a third of the multiplier's time.

use itertools::Itertools;

use super::loops::at_iteration;
use super::{Emitter, Iterations, State};
use crate::analysis::poly::Poly;
use crate::cost::{nest as cost, traffic};
use crate::environment::empty_loops::OptionalLoop;
use crate::environment::may_raise;
use crate::ir::builder::Builder;
use crate::ir::graph::{Reach, Value};
use crate::ir::op::{Binary, Math, Op};
use crate::ir::program::LoadKind;
use crate::lower::place::Place;
use crate::lower::widen::Lanes;
use crate::nest::context::Nest;
use crate::nest::legal::Legal;
use crate::nest::loops::{Access, Loop, Statement};
use crate::nest::tree::Tree;

/// How a loop is cut.
pub struct Panels<'a> {
    sums: &'a Loop,
    /// The values of `sums` that are computed ahead.
    packed: Vec<Value>,
    /// The most iterations in one panel.
    length: u32,
}

/// The panel that is being emitted.
pub(super) struct Panel {
    counter: Value,
    iterations: Iterations,
    packed: Vec<Value>,
    /// Holds a record for each iteration, with a slot for each copy and packed value.
    buffer: Value,
    slot_bytes: u32,
    copies: u32,
}

impl Panel {
    fn slot(&self, b: &mut Builder, lanes: &Lanes, iteration: &Poly, copy: usize, number: usize) -> Value {
        let record = &(iteration - &self.iterations.from) * (i128::from(self.copies) * self.packed.len() as i128);
        let slot = &record + (copy * self.packed.len() + number) as i128;
        let start = Place::row(self.buffer, lanes.source.scalar(self.packed[number]));
        start.moved(&(&slot * i128::from(self.slot_bytes))).lane(b, 0)
    }
}

impl<'a> Panels<'a> {
    /// `None` unless panels are legal and gain something.
    pub fn plan(nest: &Nest, legal: &Legal, row: &'a Loop) -> Option<Self> {
        // A probe or a scratch row may need the stack.
        let has_stack = nest.probe.is_none() && legal.tree().scratch.is_none();
        if !legal.may_run_in_panels(row) || !has_stack {
            return None;
        }
        let sums = row.children().next()?;
        let packed = worth_packing(nest, legal.tree(), row, sums);
        let length = cost::panel_length(slot_bytes(nest, &packed) * packed.len() as u32 * legal.copies())?;
        let walks_down_columns = |load: &Access| load.address.has(row.counter) && traffic::needs_prefetch(sums, load);
        let is_long = sums.trips.as_constant().is_none_or(|trips| trips > length.into());
        let gains = !packed.is_empty() || is_long && sums.accesses().any(walks_down_columns);
        gains.then_some(Self { sums, packed, length })
    }
}

/// The largest floating-point computations in `sums` that are the same in every iteration of `row`.
fn worth_packing(nest: &Nest, tree: &Tree, row: &Loop, sums: &Loop) -> Vec<Value> {
    let graph = &nest.graph;
    let is_shared = |load: &&Access| !load.address.has(row.counter) && graph.is_true(load.when);
    let shared = sums.accesses().filter(is_shared).map(|load| load.value).collect_vec();
    let mut others = graph.leaves(sums.outputs());
    others.retain(|leaf| !shared.contains(leaf) && tree.changes_in(nest, row, [*leaf]));
    let mut varying = Reach::from(others);
    let mut loaded = Reach::from(shared);

    let mut packed = Vec::new();
    for user in graph.cone(sums.outputs()) {
        if !varying.includes(graph, user) {
            continue;
        }
        for &operand in &graph[user].args {
            // A negation is a part of its user's instruction, which leaves the sign of a NaN alone.
            let is_negation = graph[operand].op == Op::Math(Math::Negate);
            let value = if is_negation { graph[operand].args[0] } else { operand };
            if graph.scalar(value).is_float()
                && !varying.includes(graph, value)
                && graph
                    .cone([value])
                    .into_iter()
                    .any(|part| may_raise(&graph[part].op) && loaded.includes(graph, part))
            {
                packed.push(value);
            }
        }
    }
    packed.into_iter().unique().collect()
}

fn slot_bytes(nest: &Nest, packed: &[Value]) -> u32 {
    packed.iter().map(|&value| nest.graph.scalar(value).bytes()).max().unwrap_or(0)
}

impl<'a> Emitter<'a> {
    /// Runs the iterations of `row` once for each panel, and at least once.
    pub(super) fn iterate_in_panels(
        &mut self,
        row: &'a Loop,
        Panels { sums, packed, length }: Panels<'a>,
        copies: &mut [Lanes<'a>],
        states: &[State],
        iterations: Iterations,
    ) {
        let slot_bytes = slot_bytes(self.nest, &packed);
        let b = &mut self.b;
        let buffer = *self.panel_buffer.get_or_insert_with(|| b.buffer(cost::PANEL_BYTES));
        let zero = b.int(0);
        // The count of a loop that is not reached may be anything.
        let is_reached = is_reached(b, sums, &mut copies[0], &iterations);
        let trips = copies[0].evaluate(b, &sums.trips);
        let end = b.select(is_reached, trips, zero);
        let next = b.variable(zero);
        let label = b.open(true);
        let from = b.get(next);
        let to = end_of_panel(b, from, end, length);
        let panel = Panel {
            counter: sums.counter,
            iterations: Iterations::new(b.math(Math::Fence, &[from]).into(), to.into()),
            packed,
            buffer,
            slot_bytes,
            copies: copies.len() as u32,
        };
        self.pack(&panel, sums, copies, &iterations);

        self.panel = Some(panel);
        self.iterate(row, copies, states, iterations);
        self.panel = None;

        let b = &mut self.b;
        b.set(next, to);
        let goes_on = b.less(to, end);
        b.leave_unless(goes_on, label);
        b.close(label, 1.0);
    }

    /// Fills the buffer. Like the source, this loads nothing unless both loops are entered.
    fn pack(&mut self, panel: &Panel, sums: &'a Loop, copies: &mut [Lanes<'a>], row: &Iterations) {
        if panel.packed.is_empty() {
            return;
        }
        let b = &mut self.b;
        let is_needed = is_reached(b, sums, &mut copies[0], row);
        let [from, to] = [&panel.iterations.from, &panel.iterations.to].map(|bound| b.sum(bound));
        let runs = self.condition_to_run(sums, is_needed, &panel.iterations);
        let b = &mut self.b;
        let next = b.variable(from);
        let label = b.open(true);
        b.optional_loops.push(OptionalLoop { block: label, runs });
        let iteration = b.get(next);
        let goes_on = b.less(iteration, to);
        b.leave_unless(goes_on, label);

        let needed = self.nest.graph.leaves(panel.packed.iter().copied());
        let is_needed_load = |load: &&Statement| load.as_access().is_some_and(|load| needed.contains(&load.value));
        for (copy, outside) in copies.iter().enumerate() {
            let mut lanes = at_iteration(sums, outside, &iteration.into(), &[]);
            for load in sums.body.iter().filter(is_needed_load) {
                self.segment(std::slice::from_ref(load), std::slice::from_mut(&mut lanes), &[]);
            }
            for (number, &packed) in panel.packed.iter().enumerate() {
                let value = lanes.scalar(&mut self.b, packed);
                let slot = panel.slot(&mut self.b, &lanes, &iteration.into(), copy, number);
                self.b.store(slot, value, None);
            }
        }
        let after = self.b.with(Binary::Add, iteration, 1);
        self.b.set(next, after);
        self.b.optional_loops.pop();
        self.b.close_if(label, is_needed, cost::steps(self.legal.tree(), sums, 1.0));
    }

    /// The iterations of a loop that are to run now, if it is the one that has been cut.
    pub(super) fn iterations_in_panel(&self, lp: &Loop) -> Option<Iterations> {
        self.panel.as_ref().filter(|panel| panel.counter == lp.counter).map(|panel| panel.iterations.clone())
    }

    /// Gives the copies what has been packed for this iteration of the loop.
    pub(super) fn unpack(&mut self, lp: &Loop, copies: &mut [Lanes], iteration: &Poly) {
        let Some(panel) = self.panel.as_ref().filter(|panel| panel.counter == lp.counter) else { return };
        for (copy, lanes) in copies.iter_mut().enumerate() {
            for (number, &packed) in panel.packed.iter().enumerate() {
                let slot = panel.slot(&mut self.b, lanes, iteration, copy, number);
                let value = self.b.load(lanes.source.scalar(packed), slot, LoadKind::Plain, None);
                lanes.bind_scalar(packed, value);
            }
        }
    }
}

/// Whether these iterations of the row get to the loop of sums.
fn is_reached(b: &mut Builder, sums: &Loop, lanes: &mut Lanes, row: &Iterations) -> Value {
    let [from, to] = [&row.from, &row.to].map(|bound| b.sum(bound));
    let has_row = b.less(from, to);
    let passes_guard = lanes.scalar(b, sums.guard);
    b.and(has_row, passes_guard)
}

/// The last two panels share what is left, so that neither is too short to pay for loading and storing its sums.
fn end_of_panel(b: &mut Builder, from: Value, end: Value, length: u32) -> Value {
    let left = b.sub(end, from);
    let half = b.with(Binary::AShr, left, 1);
    let longest = b.int(length);
    let count = b.min(half, longest);
    let split = b.add(from, count);
    let is_last = b.less_than(left, length + 1);
    b.select(is_last, end, split)
}
