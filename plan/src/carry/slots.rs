//! Several stores that fill consecutive elements at one cursor, as escaping and records do.
//!
//! Each iteration has a few *slots*, each with a value and a condition. Interleaved, they are an
//! ordinary compaction of a longer sequence.

use itertools::Itertools;

use super::body::{Body, MOST_ITERATIONS};
use crate::analysis::affine::Linear;
use crate::analysis::poly::Poly;
use crate::ir::form::{Access, Carried};
use crate::ir::types::Scalar;

pub const MOST_SLOTS: usize = 4;

pub struct Slots {
    /// In the order of their addresses.
    pub stores: Vec<Access>,
    /// Where the episode's first element goes.
    pub start: Poly,
}

impl Body {
    pub fn slots(&mut self, Carried { phi, init, next, .. }: Carried, needs: &mut Vec<Poly>) -> Option<Slots> {
        let stores = self
            .live_accesses()
            .into_iter()
            .filter(|access| access.is_store && self.graph.leaves([access.address]).contains(&phi));
        let stores = stores.collect_vec();
        let scalar = self.graph.scalar(stores.first()?.value);
        let is_alike = stores.iter().all(|store| self.graph[store.value].ty.bytes() == scalar.bytes());
        ((2..=MOST_SLOTS).contains(&stores.len()) && is_alike).then_some(())?;
        let mut affine = self.affine();
        let (graph, logic, size) = (&mut self.graph, &mut self.logic, i128::from(scalar.bytes()));
        // With the cursor at a counter's value, its arithmetic is analysed, and guarded, like any index.
        let stand_in = graph.define(Scalar::I64);
        graph.ranges.insert(stand_in, (0, MOST_ITERATIONS));

        let start = affine.of(graph, init);
        affine.declare(phi, Linear::congruent(&start.poly + &stand_in.into(), vec![]), stand_in);
        let (mut order, mut first, mut found) = (Vec::new(), None, Vec::new());
        for made in (0..1 << stores.len()).rev() {
            let cases = stores
                .iter()
                .enumerate()
                .map(|(at, store)| if made >> at & 1 == 1 { store.when } else { graph.not(store.when) });
            let cases = cases.collect_vec();
            let case = graph.all(cases);
            if logic.set(graph, case).is_empty() {
                continue;
            }
            let mut in_case = |value| {
                let decided = logic.assuming(graph, value, case);
                let linear = affine.of(graph, decided);
                found.extend(linear.needs);
                linear.poly
            };
            let written = stores
                .iter()
                .enumerate()
                .filter(|(at, _)| made >> at & 1 == 1)
                .map(|(at, store)| (at, in_case(store.address)))
                .collect_vec();
            if order.is_empty() {
                // The first case has every store, and fixes their order.
                (written.len() == stores.len()).then_some(())?;
                order = written.iter().sorted_by_key(|slot| slot.1.constant_term()).map(|slot| slot.0).collect();
                first = Some(written[order[0]].clone());
            }
            let (_, lowest) = first.as_ref()?;
            let ranked = order.iter().filter_map(|at| written.iter().find(|slot| slot.0 == *at));
            let moved = &(&in_case(next) - &in_case(phi)) * &lowest.coefficient(stand_in);
            let is_dense = ranked.zip(0..).all(|(slot, rank)| slot.1 == lowest + rank * size);
            (is_dense && moved == (written.len() as i128 * size).into()).then_some(())?;
        }
        let (_, lowest) = first?;
        let scale = lowest.coefficient(stand_in).as_constant().filter(|scale| *scale > 0 && size % scale == 0)?;
        let start = lowest.substitute(stand_in, &Poly::default());
        affine.is_invariant(graph, &start).then_some(())?;
        let farthest = &Poly::from(self.lp.counter) * (stores.len() as i128 * size / scale);
        needs.extend(
            found
                .iter()
                .flat_map(|need| [Poly::default(), farthest.clone()].map(|end| need.substitute(stand_in, &end))),
        );
        Some(Slots { stores: order.into_iter().map(|at| stores[at]).collect(), start })
    }
}
