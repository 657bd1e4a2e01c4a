//! A tree: one arrangement of a nest's loops.
//!
//! A tree cannot be changed. A rewrite edits a copy of its [`Parts`] and makes a new tree of them, so a rewrite that
//! gives up leaves nothing behind, and no answer about what changes in a loop can be stale.

use std::ops::Deref;

use rustc_hash::FxHashMap;

use super::context::Nest;
use super::loops::{Access, Loop, Statement};
use crate::MOST_STACK_BYTES;
use crate::analysis::poly::Poly;
use crate::analysis::variance::{LoopTree, Variance};
use crate::ir::form::Carried;
use crate::ir::graph::{Graph, Value};
use crate::ir::types::Scalar;

#[derive(Clone)]
pub struct Parts {
    /// Loads of what is the same throughout. They are made once the guards have passed.
    pub before: Vec<Statement>,
    pub root: Loop,
    /// Inductions and the like, as polynomials in the counters. No statement defines them.
    pub closed_forms: FxHashMap<Value, Poly>,
    pub scratch: Option<Scratch>,
    /// The counters of the loops that run the few iterations which have been split off a longer one.
    pub edges: Vec<Value>,
}

/// The buffer on the stack that holds private copies of scratch rows, or the samples of a ring buffer in order.
#[derive(Clone)]
pub struct Scratch {
    /// The leaf for its address.
    pub buffer: Value,
    pub bytes: u32,
    /// The leaf for the first of the outer iterations that are running together.
    pub first_iteration: Value,
    /// No more outer iterations than this may run together.
    pub copies: u32,
    /// Not negative if the copies fit the buffer.
    pub room: Poly,
    /// The counters of the loops that fill the buffer for all those iterations. Only the first of them runs these.
    pub fills: Vec<Value>,
}

impl Scratch {
    /// The rest of the stack's allowance is for spills, the race, and the small buffers that masked accesses need.
    const MOST_BYTES: u32 = MOST_STACK_BYTES - 2048;

    /// An empty buffer.
    pub fn new(graph: &mut Graph, copies: u32) -> Self {
        let buffer = graph.define(Scalar::I64);
        graph.pointers.insert(buffer);
        let first_iteration = graph.define(Scalar::I64);
        Self { buffer, bytes: 0, first_iteration, copies, room: Poly::default(), fills: Vec::new() }
    }

    /// Gives it its size. `None` if so many bytes can never fit.
    pub fn reserve(&mut self, used: &Poly) -> Option<()> {
        self.bytes = match used.as_constant() {
            Some(bytes) => u32::try_from(bytes).ok().filter(|&bytes| bytes <= Self::MOST_BYTES)?,
            None => Self::MOST_BYTES,
        };
        self.room = &-used + i128::from(self.bytes);
        Some(())
    }
}

#[derive(Clone)]
pub struct Tree {
    parts: Parts,
    variance: Variance,
    /// The leaves that keep one value, and that a guard may mention.
    symbols: Vec<Value>,
    /// The counters of the ragged loops.
    ragged: Vec<Value>,
    /// And those of the divergent ones.
    divergent: Vec<Value>,
    leaves_last_iteration: bool,
}

impl Deref for Tree {
    type Target = Parts;

    fn deref(&self) -> &Parts {
        &self.parts
    }
}

impl Parts {
    /// Puts loads, a loop and stores in the place of the loop with this counter. No store can follow the root.
    pub fn replace(&mut self, counter: Value, mut before: Vec<Statement>, lp: Loop, after: Vec<Statement>) {
        if counter == self.root.counter {
            assert!(after.is_empty(), "nothing follows the root");
            self.before.append(&mut before);
            self.root = lp;
        } else {
            self.root.replace(counter, &[before, vec![Statement::Loop(lp)], after].concat());
        }
    }
}

impl Tree {
    pub fn new(nest: &Nest, parts: Parts) -> Self {
        let mut symbols = Vec::from_iter(nest.prelude.leaves());
        if let Some(scratch) = &parts.scratch {
            // The first iteration changes from step to step, but not between iterations that run together.
            symbols.extend([scratch.buffer, scratch.first_iteration]);
        }
        // So do the ends of a hull, from strip to strip.
        symbols.extend(nest.probe.iter().flat_map(|probe| &probe.hulls).flat_map(|hull| hull.ends));
        let loaded_before = parts.before.iter().filter_map(Statement::as_access).map(|load| load.value);
        let mut variance = Variance::new(&parts.root, symbols.iter().copied().chain(loaded_before));
        variance.add_closed_forms(&nest.graph, &parts.closed_forms);
        let leaves_last_iteration = !nest.form.can_finish || parts.scratch.is_some() || nest.is_open_ended;
        let is_ragged = |lp: &&Loop| nest.graph.leaves(lp.trips.atoms()).iter().any(|leaf| !symbols.contains(leaf));
        let ragged = parts.root.loops().into_iter().filter(is_ragged).map(|lp| lp.counter).collect();
        let is_divergent = |lp: &&Loop| {
            !lp.bulk && !lp.runs_in_turn && variance.changes_in(&nest.graph, parts.root.counter, [lp.guard])
        };
        let divergent = parts.root.loops().into_iter().skip(1).filter(is_divergent).map(|lp| lp.counter).collect();
        Self { parts, variance, symbols, ragged, divergent, leaves_last_iteration }
    }

    /// A copy for a rewrite to edit.
    pub fn parts(&self) -> Parts {
        self.parts.clone()
    }

    pub fn symbols(&self) -> &[Value] {
        &self.symbols
    }

    pub fn is_root(&self, lp: &Loop) -> bool {
        lp.counter == self.root.counter
    }

    pub fn is_edge(&self, lp: &Loop) -> bool {
        self.edges.contains(&lp.counter)
    }

    /// Whether the loop is one of those that [fill](Scratch::fills) the scratch buffer.
    pub fn is_fill(&self, lp: &Loop) -> bool {
        self.scratch.as_ref().is_some_and(|scratch| scratch.fills.contains(&lp.counter))
    }

    /// Whether anything that the tree computes, or hands to the original, depends on a value.
    pub fn uses(&self, nest: &Nest, value: Value) -> bool {
        let handed_over = nest.form.root.carried.iter().map(|carried| carried.phi);
        let before = self.before.iter().flat_map(Statement::values);
        let values = nest.graph.cone(self.root.values().into_iter().chain(before).chain(handed_over));
        let closed_forms = values.iter().filter_map(|value| self.closed_forms.get(value));
        values.contains(&value) || nest.graph.cone(closed_forms.flat_map(Poly::atoms)).contains(&value)
    }

    /// The loops that are neither edges nor inside one, outer before inner.
    pub fn main_loops(&self) -> Vec<&Loop> {
        let mut loops = self.root.loops();
        let edges = loops.iter().filter(|lp| self.is_edge(lp));
        let in_edges = Vec::from_iter(edges.flat_map(|edge| edge.counters_inside_out()));
        loops.retain(|lp| !in_edges.contains(&lp.counter));
        loops
    }

    pub fn is_counter(&self, value: Value) -> bool {
        self.variance.is_counter(value)
    }

    /// Whether any of the values can change from one iteration of the loop to the next.
    pub fn changes_in(&self, nest: &Nest, lp: &Loop, values: impl IntoIterator<Item = Value>) -> bool {
        self.variance.changes_in(&nest.graph, lp.counter, values)
    }

    /// Whether nothing but the loop's own counter moves an address while the loop runs.
    pub fn is_strided_in(&self, nest: &Nest, lp: &Loop, address: &Poly) -> bool {
        !self.changes_in(nest, lp, address.atoms().filter(|&atom| atom != lp.counter))
    }

    /// Whether an address is made of counters and of what the guards can read, so that they can reason about it.
    pub fn is_affine(&self, nest: &Nest, address: &Poly) -> bool {
        let others = address.atoms().filter(|&atom| !self.is_counter(atom));
        nest.graph.leaves(others).iter().all(|leaf| self.symbols.contains(leaf))
    }

    /// The load of `row[i]` for an access to `row[i][j]`, if both subscripts are affine.
    pub fn load_of_row(&self, nest: &Nest, access: &Access) -> Option<&Access> {
        let is_row = |load: &&Access| {
            let offset = &access.address - &Poly::from(load.value);
            // Subscripts are compared without the terms that have pointers, so a stride must not be a difference of two.
            let has_other_pointer = offset.atoms().any(|atom| nest.graph.pointers.contains(&atom));
            nest.graph.pointers.contains(&load.value) && self.is_affine(nest, &offset) && !has_other_pointer
        };
        let mut loads = self.root.accesses().filter(|load| !load.is_store && access.address.has(load.value));
        loads.find(is_row).filter(|load| self.is_affine(nest, &load.address))
    }

    /// Whether the loop's trip count depends on an outer loop or on the data, as that of a triangle's row does.
    pub fn is_ragged(&self, lp: &Loop) -> bool {
        self.ragged.contains(&lp.counter)
    }

    /// Whether the root's copies would share this loop, although some may reach it while others skip it.
    pub fn is_divergent(&self, lp: &Loop) -> bool {
        self.divergent.contains(&lp.counter)
    }

    /// The root's carried values whose next values are known above its first inner loop, and then the others.
    pub fn early_and_late_carried(&self, nest: &Nest) -> (Vec<Carried>, Vec<Carried>) {
        let root = &self.root;
        let above = Loop { body: root.first_segment().to_vec(), ..root.clone() }.own_definitions();
        let mut late_leaves = root.own_definitions();
        late_leaves.retain(|leaf| !above.contains(leaf));
        let mut early = root.carried.clone();
        let mut late = Vec::new();
        while let Some(position) = early
            .iter()
            .position(|carried| nest.graph.leaves([carried.next]).iter().any(|leaf| late_leaves.contains(leaf)))
        {
            late_leaves.push(early[position].phi);
            late.push(early.remove(position));
        }
        (early, late)
    }

    /// How many of the loop's iterations are left to the original. It runs the root's last one if the code after the
    /// nest needs more than the carried values, or if a scratch row has to be left as the source leaves it.
    pub fn iterations_left_to_original(&self, lp: &Loop) -> u32 {
        u32::from(self.is_root(lp) && self.leaves_last_iteration)
    }
}
