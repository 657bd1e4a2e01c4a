//! Writes the program for a [`Legal`]. It reorders nothing that the `Legal` does not allow.
//!
//! A list of [`Lanes`] stands for the copies that run together. Each *segment*, the statements between two inner loops,
//! is emitted for one copy after another. An inner loop is emitted once, for all of them:
//!
//! ```text
//! for (i = 0; i + 2 <= n; i += 2) {     main loop, of two copies
//!     above(i); above(i + 1);
//!     for (j...) { body(i, j); body(i + 1, j); }
//!     below(i); below(i + 1);
//! }
//! for (; i < n; i++) ...                remainder
//! ```

mod across;
mod blocks;
mod body;
mod diagonal;
pub mod entry;
mod levels;
mod loops;
mod memory;
pub mod panels;
mod prefetch;
mod probe;
mod skew;
mod strips;
mod sums;
mod until;

use self::panels::Panel;
use super::context::Nest;
use super::legal::Legal;
use super::loops::Loop;
use super::probe::Probe;
use crate::analysis::poly::Poly;
use crate::ir::builder::Builder;
use crate::ir::graph::Value;
use crate::ir::program::{Label, Program, Variable};
use crate::ir::types::Scalar;
use crate::lower::held::Held;
use crate::lower::widen::{Lanes, Wide};
use crate::target::Target;

struct Emitter<'a> {
    nest: &'a Nest<'a>,
    legal: &'a Legal<'a>,
    b: Builder,
    purpose: Purpose,
    /// The loops being emitted, outermost first.
    around: Vec<&'a Loop>,
    /// Set while a probed strip is being emitted.
    strip: Option<Strip>,
    /// Set while a panel is being emitted.
    panel: Option<Panel>,
    /// The panels of all loops share one buffer.
    panel_buffer: Option<Value>,
    /// Some step moves back over finished lanes, which may then compare numbers that the source does not.
    reloads_finished_lanes: bool,
}

#[derive(Clone, Copy)]
struct Strip {
    /// A check that fails leaves this block.
    label: Label,
    /// The first iteration of the root that no step has completed.
    reached: Variable,
}

enum Purpose {
    /// Only the main loops are emitted.
    Pricing,
    Running {
        /// The counters of the loops in lanes that may have as few iterations as half a vector.
        halved: Vec<Value>,
    },
}

/// One copy's carried values of a loop, followed by its results.
type State = Vec<Held>;

/// The iterations from `from` up to `to`, as polynomials of the program.
#[derive(Clone)]
struct Iterations {
    from: Poly,
    to: Poly,
    /// They are what one copy has beyond the count that all copies share. So they are mostly few, and the other copies
    /// have run since this one's earlier iterations.
    is_tail: bool,
}

impl Iterations {
    fn new(from: Poly, to: Poly) -> Self {
        Self { from, to, is_tail: false }
    }

    fn up_to(to: Poly) -> Self {
        Self::new(Poly::default(), to)
    }
}

/// The main loops of a schedule, for pricing. This program leaves out iterations, and must not be run.
pub fn main_loops(nest: &Nest, legal: &Legal, target: Target) -> Program {
    let mut emitter = Emitter::new(nest, legal, Builder::new(target, []), Purpose::Pricing);
    let mut top = emitter.prelude();
    let state = emitter.enter_root(&mut top);
    let trips = top.translate(&mut emitter.b, &legal.tree().root.trips);
    emitter.run_root(&mut top, &state, Iterations::up_to(trips));
    emitter.b.finish(0)
}

impl<'a> Emitter<'a> {
    fn new(nest: &'a Nest<'a>, legal: &'a Legal<'a>, mut b: Builder, purpose: Purpose) -> Self {
        // LLVM narrows a frozen mask and widens it again, which would delay each iteration of a loop that masks steer.
        b.freezes_loads = legal.tree().root.loops().iter().any(|lp| lp.until.is_some());
        Self {
            nest,
            legal,
            b,
            purpose,
            around: Vec::new(),
            strip: None,
            panel: None,
            panel_buffer: None,
            reloads_finished_lanes: false,
        }
    }

    fn is_pricing(&self) -> bool {
        matches!(self.purpose, Purpose::Pricing)
    }

    /// Makes the loads that the guards need, and returns the values as they are outside all loops.
    fn prelude(&mut self) -> Lanes<'a> {
        let mut top = Lanes::new(&self.nest.graph, &self.legal.tree().closed_forms);
        self.nest.prelude.emit(&mut self.b, &mut top);
        top
    }

    /// Emits what comes between the guards and the root, and returns the root's state before its first iteration.
    fn enter_root(&mut self, top: &mut Lanes<'a>) -> State {
        let tree = self.legal.tree();
        if let Some(scratch) = &tree.scratch {
            top.bind_scalar(scratch.buffer, self.b.buffer(scratch.bytes));
        }
        self.segment(&tree.before, std::slice::from_mut(top), &[]);
        self.initial_state(&tree.root, top)
    }

    /// Runs some iterations of the root, from and to `state`. All before them must be done, by this code or another.
    ///
    /// If the root is in lanes, its last step may move back over those. So `iterations.to` has to be no less than the
    /// least trip count that [`entry`] tests for.
    fn run_root(&mut self, top: &mut Lanes<'a>, state: &State, iterations: Iterations) {
        match self.probe() {
            Some(probe) => self.run_probed_strips(probe, top, state, iterations),
            None => self.iterate_root(top, state, iterations),
        }
    }

    fn iterate_root(&mut self, top: &mut Lanes<'a>, state: &State, iterations: Iterations) {
        self.iterate(&self.legal.tree().root, std::slice::from_mut(top), std::slice::from_ref(state), iterations);
    }

    /// The probe, if the root runs in strips. A schedule that leaves the root serial stands for the original's price.
    fn probe(&self) -> Option<&'a Probe> {
        let is_original = self.is_pricing() && self.legal.mode(&self.legal.tree().root).is_none();
        self.nest
            .probe
            .as_ref()
            .filter(|probe| (probe.has_tests() || self.legal.tree().root.has_checks()) && !is_original)
    }

    /// Nothing uses what a result starts as: the code after a loop that is not entered selects another value. If it starts
    /// as the carried value that it follows, LLVM keeps both in one register.
    fn initial_state(&mut self, lp: &Loop, lanes: &mut Lanes<'a>) -> State {
        let b = &mut self.b;
        let mut values = Vec::from_iter(lp.carried.iter().map(|carried| in_every_lane(b, lanes, carried.init)));
        for result in &lp.results {
            if let Some(followed) = lp.carried.iter().position(|carried| carried.next == result.inside) {
                values.push(values[followed].clone());
                continue;
            }
            let mut zeroed = lanes.fork();
            zeroed.bind_scalar(result.after, b.constant(lanes.source[result.after].ty, 0));
            values.push(in_every_lane(b, &mut zeroed, result.after));
        }
        values.iter().map(|value| Held::new(b, value)).collect()
    }
}

/// A value in the shape that a [`State`] holds, which has all lanes even while they are equal.
fn in_every_lane(b: &mut Builder, lanes: &mut Lanes, value: Value) -> Wide {
    match lanes.source.scalar(value) {
        _ if lanes.width == 1 => Wide::Uniform(lanes.scalar(b, value)),
        Scalar::Bool => Wide::Bits(lanes.bits(b, value)),
        _ => lanes.pieces(b, value).into(),
    }
}
