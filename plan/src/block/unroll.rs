//! Runs a block's iterations with symbols for its data, to find which cells it reads and what it writes.
//!
//! A load of a cell that the block has written takes that value, and stores to one cell merge. So both arms of
//!
//! ```text
//! if (flat) out[i] = in[0]; else out[i] = transform(in);
//! ```
//!
//! become one store. Cells at different polynomials are taken to be apart, which [`super::guards`] then makes sure of.

use std::collections::BTreeMap;

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::totals::{self, Total};
use crate::analysis::affine::{Affine, Linear};
use crate::analysis::logic::Logic;
use crate::analysis::poly::Poly;
use crate::analysis::trips::Claim;
use crate::cost::block as cost;
use crate::ir::form::{Access, ExitKind, Form, Loop};
use crate::ir::graph::{Graph, Substitution, Value};
use crate::ir::op::Binary;
use crate::ir::types::Scalar;

/// The most accesses that all iterations together may make.
const MOST_ACCESSES: usize = 2048;
/// How many choices of address one access may be split by.
const MOST_FORKS: u32 = 2;

/// The cells of a *row* are a constant number of bytes apart.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Address {
    pub row: Poly,
    pub offset: i128,
}

pub struct Cell {
    pub scalar: Scalar,
    /// What it holds before the block.
    pub leaf: Value,
    pub stored: Option<Stored>,
    /// The accesses of the source that touch it.
    pub accesses: Vec<Access>,
}

/// What a cell holds after the block, and which store left it there.
#[derive(Clone, Copy)]
pub struct Stored {
    pub value: Value,
    pub iteration: u32,
    pub position: usize,
}

pub struct Unrolled {
    pub graph: Graph,
    pub trips: u32,
    /// The source is certain to touch each cell, and to write it if it has a stored value.
    pub cells: BTreeMap<Address, Cell>,
    /// The leaves that stand for inductions and for entries of constant tables, with their values. As leaves they keep
    /// the iterations alike, where `x * 0` and `x * 1` would be simplified each in its own way.
    pub known: Substitution,
    /// The carried values after the last iteration; for a total, before the first.
    pub finals: Vec<Value>,
    pub totals: Vec<Total>,
    /// Polynomials that must not be negative in any iteration.
    pub needs: Vec<Poly>,
    pub has_conditions: bool,
    /// Every access moves by a few elements in each iteration.
    pub has_short_strides: bool,
}

/// What one iteration has done to a cell so far.
struct Effect {
    touched: Value,
    written: Value,
    /// What the cell holds where it has been `written`.
    latest_store: Option<Stored>,
}

struct Iteration {
    number: u32,
    /// From the loop's values to this iteration's, with its inductions as leaves.
    symbolic: Substitution,
    /// The same with the inductions' values, so that addresses and tests of the counter fold.
    concrete: Substitution,
    effects: FxHashMap<Address, Effect>,
}

struct Unroller {
    affine: Affine,
    unrolled: Unrolled,
}

/// `None` unless the count is a constant, each carried value is an induction or a total, and no address
/// depends on the data.
pub fn unroll(form: &Form) -> Option<Unrolled> {
    let lp = &form.root;
    let mut graph = form.graph.clone();
    let mut affine = Affine::for_loop(lp, []);
    let mut totals = Vec::new();
    for (position, carried) in lp.carried.iter().enumerate() {
        if !affine.is_induction(&mut graph, carried.phi) {
            totals.push(totals::read(&mut graph, lp, position)?);
        }
    }
    let mut needs = Vec::new();
    let trips = count(&mut graph, &mut affine, lp, &mut needs)?;
    let mut accesses = Vec::new();
    for &access in lp.accesses() {
        fork(&mut graph, lp, access, MOST_FORKS, &mut accesses);
    }
    if accesses.len() * trips as usize > MOST_ACCESSES {
        return None;
    }

    let unrolled = Unrolled {
        has_conditions: accesses.iter().any(|access| !graph.is_true(access.when)),
        has_short_strides: accesses.iter().all(|access| has_short_stride(&mut graph, &mut affine, lp, access)),
        finals: lp.carried.iter().map(|carried| carried.init).collect(),
        graph,
        totals,
        trips,
        cells: BTreeMap::new(),
        known: Substitution::default(),
        needs,
    };
    let mut unroller = Unroller { affine, unrolled };
    for number in 0..trips {
        unroller.run_iteration(lp, &accesses, number)?;
    }
    Some(unroller.unrolled)
}

/// The trip count. The `needs` make sure that no other exit is taken, as a bounds check might be.
fn count(graph: &mut Graph, affine: &mut Affine, lp: &Loop, needs: &mut Vec<Poly>) -> Option<u32> {
    let latch = lp.exits().find(|exit| exit.kind == ExitKind::Latch)?;
    let last = last_of_scaled_count(graph, affine, lp, latch.when)
        .or_else(|| affine.first_exit(graph, latch.when, lp.counter))?;
    let trips = u32::try_from(last.poly.as_constant()? + 1).ok()?;
    needs.extend(last.needs);
    for exit in lp.exits().filter(|exit| exit.kind != ExitKind::Latch) {
        for test in graph.parts(exit.when, Binary::Or) {
            let first = affine.first_exit(graph, test, lp.counter)?;
            needs.push(&first.poly - i128::from(trips));
            needs.extend(first.needs);
        }
    }
    (super::LEAST_TRIPS..=super::MOST_TRIPS).contains(&trips).then_some(trips)
}

/// The last iteration of `for (i = 0; i < 8 * step; i += step)`, with the need that the step is positive.
fn last_of_scaled_count(graph: &mut Graph, affine: &mut Affine, lp: &Loop, exit: Value) -> Option<Linear> {
    let Claim::NotNegative(mut claim) = affine.claim(graph, exit)? else { return None };
    let mut iterations = (0..i128::from(lp.hints.trips?)).map(Poly::from);
    let last = iterations.find(|last| claim.poly.substitute(lp.counter, last).is_zero())?;
    claim.needs.push(&claim.poly.coefficient(lp.counter) - 1);
    Some(Linear::congruent(last, claim.needs))
}

/// LLVM joins the last stores of two arms into one, at a choice of addresses. This splits it again.
fn fork(graph: &mut Graph, lp: &Loop, access: Access, depth: u32, forks: &mut Vec<Access>) {
    let is_loaded = |leaf: &Value| lp.accesses().any(|load| !load.is_store && load.value == *leaf);
    let mut conditions = graph.cone([access.address]).into_iter().rev().filter_map(|part| graph.as_select(part));
    let on_data = conditions.find(|&(condition, ..)| graph.leaves([condition]).iter().any(is_loaded));
    let Some((condition, ..)) = on_data.filter(|_| access.is_store && depth > 0) else {
        return forks.push(access);
    };
    let (yes, no) = graph.cofactors(access.address, condition);
    let otherwise = graph.not(condition);
    for (address, taken) in [(yes, condition), (no, otherwise)] {
        let when = graph.and(access.when, taken);
        let value = Logic::default().assuming(graph, access.value, when);
        fork(graph, lp, Access { address, when, value, ..access }, depth - 1, forks);
    }
}

fn has_short_stride(graph: &mut Graph, affine: &mut Affine, lp: &Loop, access: &Access) -> bool {
    let address = affine.of(graph, access.address).poly;
    let longest = cost::LONGEST_STRIDE_FOR_LLVM * i128::from(graph.scalar(access.value).bytes());
    let stride = address.coefficient(lp.counter).as_constant();
    affine.is_affine(graph, &address) && stride.is_some_and(|stride| stride.abs() <= longest)
}

impl Unroller {
    fn run_iteration(&mut self, lp: &Loop, accesses: &[Access], number: u32) -> Option<()> {
        let mut iteration = Iteration {
            number,
            symbolic: Substitution::default(),
            concrete: Substitution::default(),
            effects: FxHashMap::default(),
        };
        let counter = self.unrolled.graph.int(number);
        self.bind_known(&mut iteration, lp.counter, counter);
        for (carried, value) in lp.carried.iter().zip(self.unrolled.finals.clone()) {
            self.bind_known(&mut iteration, carried.phi, value);
        }
        for (position, access) in accesses.iter().enumerate() {
            self.access(&mut iteration, position, access)?;
        }

        let graph = &mut self.unrolled.graph;
        for (position, carried) in lp.carried.iter().enumerate() {
            match self.unrolled.totals.iter_mut().find(|total| total.position == position) {
                Some(total) => total.terms.push(graph.substitute(total.term, &mut iteration.symbolic)),
                None => self.unrolled.finals[position] = graph.substitute(carried.next, &mut iteration.concrete),
            }
        }
        if !graph.leaves(self.unrolled.finals.iter().copied()).is_empty() {
            return None;
        }
        self.commit(iteration.effects)
    }

    /// `None` if the iteration may skip a cell, which then might not exist, or belong to another thread.
    fn commit(&mut self, effects: FxHashMap<Address, Effect>) -> Option<()> {
        let mut logic = Logic::default();
        for (address, effect) in effects {
            let needed = if effect.latest_store.is_some() { effect.written } else { effect.touched };
            if !logic.set(&self.unrolled.graph, needed).is_everything() {
                return None;
            }
            let cell = self.unrolled.cells.get_mut(&address).expect("an effect is on a cell");
            cell.stored = effect.latest_store.or(cell.stored);
        }
        Some(())
    }

    fn bind_known(&mut self, iteration: &mut Iteration, source: Value, value: Value) {
        let leaf = self.unrolled.graph.define_like(source);
        self.unrolled.known.insert(leaf, value);
        iteration.symbolic.insert(source, leaf);
        iteration.concrete.insert(source, value);
    }

    fn access(&mut self, iteration: &mut Iteration, position: usize, access: &Access) -> Option<()> {
        let graph = &mut self.unrolled.graph;
        let scalar = graph.scalar(access.value);
        let mut when = graph.substitute(access.when, &mut iteration.concrete);
        if graph.is_false(when) {
            if !access.is_store {
                let unused = graph.constant(scalar, 0);
                self.bind_known(iteration, access.value, unused);
            }
            return Some(());
        }
        if !graph.is_true(when) {
            when = graph.substitute(access.when, &mut iteration.symbolic);
        }
        let address = self.address(iteration, access)?;
        if !access.is_store
            && let Some(entry) = table_entry(&mut self.unrolled.graph, &address, scalar)
        {
            self.bind_known(iteration, access.value, entry);
            return Some(());
        }

        let Unrolled { graph, cells, .. } = &mut self.unrolled;
        let new_cell = || Cell { scalar, leaf: graph.define(scalar), stored: None, accesses: Vec::new() };
        let cell = cells.entry(address.clone()).or_insert_with(new_cell);
        if cell.scalar != scalar {
            return None;
        }
        cell.accesses.push(*access);
        let never = graph.truth(false);
        let effect =
            iteration.effects.entry(address).or_insert(Effect { touched: never, written: never, latest_store: None });
        let may_touch = if access.readable { graph.truth(true) } else { when };
        effect.touched = graph.or(effect.touched, may_touch);
        if !access.is_store {
            let at_top = cell.stored.map_or(cell.leaf, |stored| stored.value);
            let stored = effect.latest_store.map_or(at_top, |stored| stored.value);
            iteration.symbolic.insert(access.value, graph.select(effect.written, stored, at_top));
            return Some(());
        }

        let new = graph.substitute(access.value, &mut iteration.symbolic);
        let old = effect.latest_store.map_or(new, |stored| stored.value);
        let value = graph.select(when, new, old);
        effect.written = graph.or(effect.written, when);
        effect.latest_store = Some(Stored { value, iteration: iteration.number, position });
        Some(())
    }

    fn address(&mut self, iteration: &mut Iteration, access: &Access) -> Option<Address> {
        let graph = &mut self.unrolled.graph;
        let address = graph.substitute(access.address, &mut iteration.concrete);
        if !graph.leaves([address]).is_empty() {
            return None;
        }
        let linear = self.affine.of(graph, address);
        self.unrolled.needs.extend(linear.needs);
        Some(Address { row: linear.poly.without_constant(), offset: linear.poly.constant_term() })
    }
}

fn table_entry(graph: &mut Graph, address: &Address, scalar: Scalar) -> Option<Value> {
    let table = address.row.atoms().exactly_one().ok().filter(|&table| address.row == table.into())?;
    let bytes = graph.tables.get(&table)?.get(usize::try_from(address.offset).ok()?..)?;
    let bits = bytes.get(..scalar.bytes() as usize)?.iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte));
    Some(graph.constant(scalar, bits))
}
