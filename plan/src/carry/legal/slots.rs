//! Several stores that fill consecutive elements at one cursor, as escaping and records do.
//!
//! In `if (c == '"') out[k++] = '\\'; out[k++] = c;` each iteration has two *slots*, each with a value and a condition.
//! Interleaved, they are an ordinary compaction of a sequence twice as long.

use itertools::Itertools;

use crate::analysis::affine::{Affine, Linear};
use crate::analysis::poly::Poly;
use crate::carry::body::{Body, define_count};
use crate::ir::form::{Access, Carried};
use crate::ir::graph::Value;

/// Every subset of the stores is examined.
const MOST_SLOTS: usize = 4;

pub struct Slots {
    /// In the order of their addresses.
    pub stores: Vec<Access>,
    /// Where the episode's first element goes.
    pub start: Poly,
}

/// `Some` if, whichever stores an iteration makes, they leave no gap and the cursor moves just past them.
pub fn find(body: &mut Body, cursor: Carried, needs: &mut Vec<Poly>) -> Option<Slots> {
    let mut stores = body.live_accesses();
    stores.retain(|access| access.is_store && body.graph.leaves([access.address]).contains(&cursor.phi));
    let size = i128::from(stores.iter().map(|store| body.size_of(store)).all_equal_value().ok()?);
    if !(2..=MOST_SLOTS).contains(&stores.len()) {
        return None;
    }

    // With a counter in its place, the cursor's arithmetic is analysed, and guarded, like that of any index.
    let mut affine = body.affine();
    let moved = define_count(&mut body.graph);
    let first = affine.of(&mut body.graph, cursor.init).poly;
    affine.declare(cursor.phi, Linear::congruent(&first + &moved.into(), vec![]), moved);
    let mut cases = Cases { body, affine, needs: Vec::new() };

    // The case that makes every store fixes their order.
    let all_made = cases.condition(&stores, |_| true)?;
    stores.sort_by_cached_key(|store| cases.poly(store.address, all_made).constant_term());
    let lowest = cases.poly(stores[0].address, all_made);
    let scale = lowest.coefficient(moved).as_constant().filter(|&scale| scale > 0 && size % scale == 0)?;
    let start = lowest.substitute(moved, &Poly::default());
    if !cases.affine.is_invariant(&cases.body.graph, &start) {
        return None;
    }

    for made in (0..stores.len()).powerset() {
        let Some(case) = cases.condition(&stores, |at| made.contains(&at)) else { continue };
        let is_dense =
            made.iter().zip(0..).all(|(&at, rank)| cases.poly(stores[at].address, case) == &lowest + rank * size);
        let advance = &cases.poly(cursor.next, case) - &cases.poly(cursor.phi, case);
        if !is_dense || &advance * scale != (made.len() as i128 * size).into() {
            return None;
        }
    }

    let farthest = &Poly::from(cases.body.lp.counter) * (stores.len() as i128 * size / scale);
    for need in cases.needs {
        needs.push(need.substitute(moved, &Poly::default()));
        needs.push(need.substitute(moved, &farthest));
    }
    Some(Slots { stores, start })
}

struct Cases<'a> {
    body: &'a mut Body,
    affine: Affine,
    /// Those of every polynomial that has been asked for.
    needs: Vec<Poly>,
}

impl Cases<'_> {
    /// The condition under which exactly these stores are made, unless it never holds.
    fn condition(&mut self, stores: &[Access], is_made: impl Fn(usize) -> bool) -> Option<Value> {
        let graph = &mut self.body.graph;
        let mut case = graph.truth(true);
        for (at, store) in stores.iter().enumerate() {
            case = if is_made(at) { graph.and(case, store.when) } else { graph.and_not(case, store.when) };
        }
        (!self.body.logic.set(graph, case).is_empty()).then_some(case)
    }

    fn poly(&mut self, value: Value, case: Value) -> Poly {
        let decided = self.body.logic.assuming(&mut self.body.graph, value, case);
        let linear = self.affine.of(&mut self.body.graph, decided);
        self.needs.extend(linear.needs);
        linear.poly
    }
}
