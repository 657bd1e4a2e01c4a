//! Runs a block's iterations with symbols for its data, to find what it computes from which [cells](super::cells).
//!
//! ```text
//! for (i = 0; i < 4; i++) out[3 - i] = in[i] * i;
//! ```
//!
//! Each value is followed twice. Its *concrete* form has the numbers of the iteration in it, so that addresses and exits
//! fold. Its *symbolic* form has a leaf for each such number, which keeps the iterations alike, where `x * 0` and `x * 1`
//! would be simplified each in its own way.

use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};

use super::cells::{self, Address, Cell, Effect, Stored};
use super::totals::{self, Reader, Total};
use super::{MOST_TRIPS, exits, inner_loops, unrolled_accesses};
use crate::analysis::affine::Affine;
use crate::analysis::poly::Poly;
use crate::cost::{block as cost, carry};
use crate::ir::depth::Depths;
use crate::ir::form::{Access, ExitKind, Form, Item, Loop};
use crate::ir::graph::{Graph, Substitution, Value};

/// The most accesses that all iterations together may make.
const MOST_ACCESSES: usize = 2048;

/// How much of the outermost loop a block is.
pub enum Scope {
    Whole {
        trips: u32,
    },
    /// One iteration. The loop's counter goes up to `last`.
    Iteration {
        last: Poly,
    },
}

pub struct Unrolled {
    pub graph: Graph,
    depths: Depths,
    pub scope: Scope,
    /// Unless a check fails, the source is certain to touch each cell, and to write it if it has a stored value.
    pub cells: BTreeMap<Address, Cell>,
    /// The leaves that stand for inductions and for entries of constant tables, with their values.
    pub known: Substitution,
    /// The outermost loop's carried values after the block.
    pub finals: Vec<Value>,
    pub totals: Vec<Total>,
    /// Polynomials that must not be negative in any iteration.
    pub needs: Vec<Poly>,
    /// Conditions that must hold before the loop.
    pub tests: Vec<Value>,
    /// Conditions on the data under which the source panics. No load follows them.
    pub checks: Vec<Value>,
    /// Results of inner loops, which the source computes before it makes any of the checks.
    pub unchecked: FxHashSet<Value>,
    pub has_conditions: bool,
    /// Every access moves by a few elements in each iteration.
    pub has_short_strides: bool,
}

/// What the values of the loops are in one iteration.
#[derive(Clone, Default)]
pub(super) struct Iteration {
    pub symbolic: Substitution,
    pub concrete: Substitution,
}

/// One value in both forms.
#[derive(Clone, Copy)]
struct Both {
    symbolic: Value,
    concrete: Value,
}

pub(super) struct Unroller<'a> {
    pub root: &'a Loop,
    pub affine: Affine,
    pub unrolled: Unrolled,
    /// The counter and the inductions of a loop that is not unrolled.
    inductions: Vec<Value>,
    /// What has happened to the cells since the last start or end of an iteration.
    pub effects: FxHashMap<Address, Effect>,
    pub stores_made: u32,
}

/// `None` unless the counts are constants, each carried value is known or a total, and no address depends on the data.
pub fn whole_loop(form: &Form) -> Option<Unrolled> {
    let root = &form.root;
    if unrolled_accesses(root)? * root.hints.trips? as usize > MOST_ACCESSES {
        return None;
    }
    let mut unroller = Unroller::new(form);
    let last = unroller.last_iteration()?.as_constant()?;
    let trips = u32::try_from(last + 1).ok().filter(|trips| (1..=MOST_TRIPS).contains(trips))?;
    unroller.unrolled.scope = Scope::Whole { trips };
    unroller.unrolled.has_short_strides = unroller.has_short_strides();
    let finals = unroller.run_loop(root, &mut Iteration::default(), true)?;
    unroller.unrolled.finals = finals.into_iter().map(|value| value.symbolic).collect();
    unroller.finish()
}

/// `None` unless the loop has a count, and no address depends on the data.
pub fn each_iteration(form: &Form) -> Option<Unrolled> {
    let root = &form.root;
    let mut unroller = Unroller::new(form);
    // LLVM puts the iterations of a plain loop into lanes, which is better than the parts of one iteration.
    let is_plain = root.exits().count() == 1 && unroller.has_short_strides();
    if is_plain || unrolled_accesses(root)? > MOST_ACCESSES {
        return None;
    }
    let last = unroller.last_iteration()?;
    unroller.unrolled.needs.push(last.clone());
    unroller.unrolled.scope = Scope::Iteration { last };
    let Unroller { affine, unrolled: Unrolled { graph, .. }, inductions, .. } = &mut unroller;
    inductions.extend(root.carried.iter().map(|carried| carried.phi).filter(|&phi| affine.is_induction(graph, phi)));
    inductions.push(root.counter);

    let mut iteration = Iteration::default();
    let body = cells::forked(graph, root);
    unroller.run_body(root, &body, &mut iteration, true)?;
    let finals = root.carried.iter().map(|carried| unroller.both(&mut iteration, carried.next).symbolic).collect();
    unroller.unrolled.finals = finals;
    unroller.finish()
}

impl Scope {
    pub fn name(&self) -> &'static str {
        match self {
            Self::Whole { .. } => "unrolled block",
            Self::Iteration { .. } => "a block in each iteration",
        }
    }
}

impl Unrolled {
    pub fn stores(&self) -> impl Iterator<Item = (&Address, Stored)> {
        self.cells.iter().filter_map(|(address, cell)| Some((address, cell.stored?)))
    }

    /// Whether the values may be followed by recursion, which goes on from a total's result to its terms.
    pub fn is_shallow(&mut self) -> bool {
        self.depths.are_within_limit(&self.graph, self.totals.len() + 1)
    }

    /// The last value of the outermost loop's counter.
    pub fn last(&self) -> Poly {
        match self.scope {
            Scope::Whole { trips } => i128::from(trips - 1).into(),
            Scope::Iteration { ref last } => last.clone(),
        }
    }

    pub fn expected_trips(&self, form: &Form) -> u32 {
        match self.scope {
            Scope::Whole { trips } => trips,
            Scope::Iteration { .. } => carry::expected_trips(form.root.hints),
        }
    }
}

impl<'a> Unroller<'a> {
    fn new(form: &'a Form) -> Self {
        let unrolled = Unrolled {
            graph: form.graph.clone(),
            depths: Depths::default(),
            scope: Scope::Whole { trips: 1 },
            cells: BTreeMap::new(),
            known: Substitution::default(),
            finals: Vec::new(),
            totals: Vec::new(),
            needs: Vec::new(),
            tests: Vec::new(),
            checks: Vec::new(),
            unchecked: FxHashSet::default(),
            has_conditions: false,
            has_short_strides: false,
        };
        let root = &form.root;
        let affine = Affine::for_loop(root, []);
        Self { root, affine, unrolled, inductions: Vec::new(), effects: FxHashMap::default(), stores_made: 0 }
    }

    fn finish(self) -> Option<Unrolled> {
        totals::can_be_ordered(&self.unrolled.graph, &self.unrolled.totals).then_some(self.unrolled)
    }

    fn last_iteration(&mut self) -> Option<Poly> {
        let last = exits::last_iteration(&mut self.unrolled.graph, &mut self.affine, self.root)?;
        self.unrolled.needs.extend(last.needs);
        self.affine.is_invariant(&self.unrolled.graph, &last.poly).then_some(last.poly)
    }

    fn has_short_strides(&mut self) -> bool {
        let Self { root, affine, unrolled: Unrolled { graph, .. }, .. } = self;
        let is_short = |access: &Access| {
            let address = affine.of(graph, access.address).poly;
            let longest = cost::LONGEST_STRIDE_FOR_LLVM * i128::from(graph.scalar(access.value).bytes());
            let stride = address.coefficient(root.counter).as_constant();
            affine.is_affine(graph, &address) && stride.is_some_and(|stride| stride.abs() <= longest)
        };
        inner_loops(root).next().is_none() && root.accesses().all(is_short)
    }

    /// Whether a concrete value needs no data.
    pub fn is_known(&self, value: Value) -> bool {
        self.unrolled.graph.leaves([value]).iter().all(|leaf| self.inductions.contains(leaf))
    }

    /// A leaf for a value that needs no data.
    pub fn known_leaf(&mut self, value: Value) -> Value {
        let leaf = self.unrolled.graph.define_like(value);
        self.unrolled.known.insert(leaf, value);
        leaf
    }

    pub fn bind_known(&mut self, iteration: &mut Iteration, source: Value, value: Value) {
        iteration.symbolic.insert(source, self.known_leaf(value));
        iteration.concrete.insert(source, value);
    }

    fn bind(&mut self, iteration: &mut Iteration, source: Value, value: Both) {
        if self.is_known(value.concrete) {
            self.bind_known(iteration, source, value.concrete);
        } else {
            iteration.symbolic.insert(source, value.symbolic);
        }
    }

    fn both(&mut self, iteration: &mut Iteration, source: Value) -> Both {
        let symbolic = self.unrolled.graph.substitute(source, &mut iteration.symbolic);
        let concrete = self.unrolled.graph.substitute(source, &mut iteration.concrete);
        Both { symbolic, concrete }
    }

    /// Returns the carried values after the loop. Only an outermost loop has totals: the lanes that an inner one would
    /// need for them are those of the loop around it.
    fn run_loop(&mut self, lp: &Loop, around: &mut Iteration, is_outermost: bool) -> Option<Vec<Both>> {
        let is_root = lp.counter == self.root.counter;
        let trips = if is_root { self.unrolled.last().as_constant()? as u32 + 1 } else { lp.hints.trips? };
        let mut state: Vec<_> = lp.carried.iter().map(|carried| self.both(around, carried.init)).collect();
        let mut readers = if is_outermost && trips > 1 { self.totals_of(lp, &state, trips)? } else { Vec::new() };
        let body = cells::forked(&mut self.unrolled.graph, lp);

        let mut iteration = Iteration::default();
        for number in 0..trips {
            iteration = around.clone();
            let counter = self.unrolled.graph.int(number);
            self.bind_known(&mut iteration, lp.counter, counter);
            for reader in &mut readers {
                let running = reader.start_iteration(&mut self.unrolled.graph);
                state[reader.position] = Both { symbolic: running, concrete: lp.carried[reader.position].phi };
            }
            for (carried, &value) in lp.carried.iter().zip(&state) {
                self.bind(&mut iteration, carried.phi, value);
            }
            self.run_body(lp, &body, &mut iteration, false)?;
            if !is_root {
                self.assume_count(lp, &mut iteration, number + 1 == trips)?;
            }
            for reader in &mut readers {
                reader.end_iteration(self, &mut iteration, trips - 1 - number);
            }
            state = lp.carried.iter().map(|carried| self.both(&mut iteration, carried.next)).collect();
            let values = iteration.symbolic.len() - around.symbolic.len();
            self.unrolled.graph.budget.spend((body.len() + values) as u64).ok()?;
        }

        for reader in readers {
            state[reader.position].symbolic = reader.total.result;
            iteration.symbolic.insert(lp.carried[reader.position].next, reader.total.result);
            self.unrolled.totals.push(reader.total);
        }
        self.bind_results(lp, &mut iteration, around, is_outermost);
        Some(state)
    }

    /// `None` if the whole block would wait for a chain of scalar operations.
    fn totals_of(&mut self, lp: &Loop, first: &[Both], trips: u32) -> Option<Vec<Reader>> {
        let graph = &mut self.unrolled.graph;
        let mut readers = Vec::new();
        for (position, carried) in lp.carried.iter().enumerate() {
            if !totals::depends_on_data(graph, lp, carried) {
                continue;
            }
            match Reader::new(graph, lp, position, first[position].symbolic, trips) {
                Some(reader) => readers.push(reader),
                None if lp.counter == self.root.counter => return None,
                None => {}
            }
        }
        Some(readers)
    }

    fn bind_results(&mut self, lp: &Loop, last: &mut Iteration, around: &mut Iteration, is_outermost: bool) {
        for &(after, inside) in &lp.results {
            let result = self.both(last, inside);
            self.bind(around, after, result);
            // That of a deeper loop may read a running total, whose scan has terms from below the checks.
            if is_outermost && self.unrolled.checks.is_empty() {
                self.unrolled.unchecked.insert(result.symbolic);
            }
        }
    }

    /// `body` is the loop's, with its stores forked.
    fn run_body(&mut self, lp: &Loop, body: &[Item], iteration: &mut Iteration, is_rolled: bool) -> Option<()> {
        for (position, item) in body.iter().enumerate() {
            if !self.unrolled.is_shallow() {
                return None;
            }
            match item {
                Item::Access(access) => self.access(iteration, (lp.counter, position), access)?,
                Item::Exit(exit) if exit.kind == ExitKind::Latch => {}
                Item::Exit(exit) => self.rule_out(exit, iteration)?,
                Item::Loop(inner) => {
                    self.commit()?;
                    self.assume_entered(inner, iteration)?;
                    self.run_loop(inner, iteration, is_rolled)?;
                }
                Item::Call(_) => return None,
            }
        }
        self.commit()
    }
}
