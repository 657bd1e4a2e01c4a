//! The memory of a block while it is unrolled: one *cell* for each element that it reads or writes.
//!
//! A load of a cell that the block has written takes that value, and stores to one cell merge. So both arms of
//!
//! ```text
//! if (flat) out[i] = in[0]; else out[i] = transform(in);
//! ```
//!
//! become one store. Cells at different polynomials are taken to be apart, which [`super::guards`] then makes sure of.

use itertools::Itertools;

use super::unroll::{Iteration, Unrolled, Unroller};
use crate::analysis::logic::Logic;
use crate::analysis::poly::Poly;
use crate::ir::form::{Access, Item, Loop};
use crate::ir::graph::{Graph, Value};
use crate::ir::types::Scalar;

/// How many choices of address one access may be split by.
const MOST_FORKS: u32 = 2;

/// The cells of a *row* are a constant number of bytes apart.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Address {
    pub row: Poly,
    pub offset: i128,
}

impl Address {
    /// The terms that have pointers in them.
    pub fn array(&self, graph: &Graph) -> Poly {
        self.row.filter(|atoms| atoms.iter().any(|atom| graph.pointers.contains(atom)))
    }
}

pub struct Cell {
    pub scalar: Scalar,
    /// What it holds before the block.
    pub leaf: Value,
    pub stored: Option<Stored>,
    /// The source first touches it after a check, so it may not exist if that fails.
    pub is_behind_check: bool,
    /// The accesses of the source that touch it.
    pub accesses: Vec<Access>,
}

/// A statement of the source: the counter of its loop, and its place in that loop's body.
pub type Position = (Value, usize);

/// What a cell holds after the block, and which store left it there.
#[derive(Clone, Copy)]
pub struct Stored {
    pub value: Value,
    pub position: Position,
    /// How many stores the block has made before it.
    pub order: u32,
}

/// What one iteration has done to a cell so far.
pub struct Effect {
    touched: Value,
    written: Value,
    /// What the cell holds where it has been `written`.
    latest_store: Option<Stored>,
}

/// LLVM joins the last stores of two arms into one, at a choice of addresses. This gives the body with them split again.
pub fn forked(graph: &mut Graph, lp: &Loop) -> Vec<Item> {
    let mut body = Vec::new();
    for item in &lp.body {
        match *item {
            Item::Access(store) if store.is_store => fork(graph, lp, store, MOST_FORKS, &mut body),
            _ => body.push(item.clone()),
        }
    }
    body
}

fn fork(graph: &mut Graph, lp: &Loop, store: Access, depth: u32, body: &mut Vec<Item>) {
    let is_loaded = |leaf: &Value| lp.accesses().any(|load| !load.is_store && load.value == *leaf);
    let mut conditions = graph.cone([store.address]).into_iter().rev().filter_map(|part| graph.as_select(part));
    let on_data = conditions.find(|&(condition, ..)| graph.leaves([condition]).iter().any(is_loaded));
    let Some((condition, ..)) = on_data.filter(|_| depth > 0) else {
        return body.push(Item::Access(store));
    };
    let (yes, no) = graph.cofactors(store.address, condition);
    let otherwise = graph.not(condition);
    for (address, taken) in [(yes, condition), (no, otherwise)] {
        let when = graph.and(store.when, taken);
        let value = Logic::default().assuming(graph, store.value, when);
        fork(graph, lp, Access { address, when, value, ..store }, depth - 1, body);
    }
}

impl Unroller<'_> {
    /// `None` if the iteration may skip a cell, which then might not exist, or belong to another thread.
    pub fn commit(&mut self) -> Option<()> {
        let mut logic = Logic::default();
        for (address, effect) in self.effects.drain() {
            let needed = if effect.latest_store.is_some() { effect.written } else { effect.touched };
            if !logic.set(&self.unrolled.graph, needed).is_everything() {
                return None;
            }
            let cell = self.unrolled.cells.get_mut(&address).expect("an effect is on a cell");
            cell.stored = effect.latest_store.or(cell.stored);
        }
        Some(())
    }

    pub fn access(&mut self, iteration: &mut Iteration, position: Position, access: &Access) -> Option<()> {
        let graph = &mut self.unrolled.graph;
        let scalar = graph.scalar(access.value);
        self.unrolled.has_conditions |= !graph.is_true(access.when);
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
        if !access.is_store && !self.unrolled.checks.is_empty() {
            return None;
        }
        self.touch(iteration, position, &Access { when, ..*access }, address)
    }

    /// The access's condition is already that of this iteration.
    fn touch(
        &mut self,
        iteration: &mut Iteration,
        position: Position,
        access: &Access,
        address: Address,
    ) -> Option<()> {
        let Unrolled { graph, cells, checks, .. } = &mut self.unrolled;
        let is_behind_check = !checks.is_empty();
        let scalar = graph.scalar(access.value);
        let new_cell =
            || Cell { scalar, leaf: graph.define(scalar), stored: None, is_behind_check, accesses: Vec::new() };
        let cell = cells.entry(address.clone()).or_insert_with(new_cell);
        if cell.scalar != scalar {
            return None;
        }
        cell.accesses.push(*access);
        let never = graph.truth(false);
        let effect =
            self.effects.entry(address).or_insert(Effect { touched: never, written: never, latest_store: None });
        let may_touch = if access.readable { graph.truth(true) } else { access.when };
        effect.touched = graph.or(effect.touched, may_touch);
        if !access.is_store {
            let at_top = cell.stored.map_or(cell.leaf, |stored| stored.value);
            let stored = effect.latest_store.map_or(at_top, |stored| stored.value);
            iteration.symbolic.insert(access.value, graph.select(effect.written, stored, at_top));
            return Some(());
        }

        let new = graph.substitute(access.value, &mut iteration.symbolic);
        let old = effect.latest_store.map_or(new, |stored| stored.value);
        let value = graph.select(access.when, new, old);
        effect.written = graph.or(effect.written, access.when);
        effect.latest_store = Some(Stored { value, position, order: self.stores_made });
        self.stores_made += 1;
        Some(())
    }

    fn address(&mut self, iteration: &mut Iteration, access: &Access) -> Option<Address> {
        let address = self.unrolled.graph.substitute(access.address, &mut iteration.concrete);
        if !self.is_known(address) {
            return None;
        }
        let graph = &mut self.unrolled.graph;
        let linear = self.affine.of(graph, address);
        self.unrolled.needs.extend(linear.needs);
        let is_affine = self.affine.is_affine(graph, &linear.poly);
        is_affine.then(|| Address { row: linear.poly.without_constant(), offset: linear.poly.constant_term() })
    }
}

fn table_entry(graph: &mut Graph, address: &Address, scalar: Scalar) -> Option<Value> {
    let table = address.row.atoms().exactly_one().ok().filter(|&table| address.row == table.into())?;
    let bytes = graph.tables.get(&table)?.get(usize::try_from(address.offset).ok()?..)?;
    let bits = bytes.get(..scalar.bytes() as usize)?.iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte));
    Some(graph.constant(scalar, bits))
}
