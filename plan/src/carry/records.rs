//! Stores to neighbouring fields of a small struct become one wider store, so that arrays of them are plain vectors.

use itertools::Itertools;

use super::body::Body;
use crate::ir::form::Access;
use crate::ir::op::{Binary, Cast};
use crate::ir::types::Scalar;

impl Body {
    pub fn join_fields(&mut self) {
        while let Some((low, high, joined)) = self.neighbouring_stores() {
            let graph = &mut self.graph;
            let [low_bits, high_bits] = [low, high].map(|store| {
                let bits = graph.reinterpret(store.value, graph.scalar(store.value).as_integer());
                graph.cast(Cast::ZExt, bits, joined)
            });
            let raised = graph.with(Binary::Shl, high_bits, joined.bits() / 2);
            // The later store takes over, and the earlier is left for the overlap checks.
            let (earlier, later) = (low.origin.min(high.origin), low.origin.max(high.origin));
            let value = graph.or(low_bits, raised);
            *self.access(later) = Access { value, origin: later, ..low };
            self.absorb(earlier, later);
        }
    }

    fn neighbouring_stores(&mut self) -> Option<(Access, Access, Scalar)> {
        let (mut affine, accesses) = (self.affine(), self.live_accesses());
        let placed =
            accesses.iter().map(|&access| (access, affine.of(&mut self.graph, access.address).poly)).collect_vec();
        let stores = placed.iter().filter(|access| access.0.is_store);
        stores.clone().cartesian_product(stores).find_map(|((low, below), (high, above))| {
            let size = self.graph[low.value].ty.bytes();
            let is_pair = (above - below).as_constant() == Some(size.into())
                && self.graph[high.value].ty.bytes() == size
                && self.logic.equivalent(&self.graph, low.when, high.when)
                && below
                    .coefficient(self.lp.counter)
                    .as_constant()
                    .is_some_and(|stride| stride % i128::from(2 * size) == 0);
            // Any other access to the record would see the stores in a different order.
            let is_near = |(other, address): &&(Access, _)| {
                let gap = (address - below).as_constant();
                gap.is_some_and(|gap| (-7..i128::from(2 * size)).contains(&gap))
                    && !other.is_store
                    && other.origin > low.origin.min(high.origin)
            };
            let joined =
                Scalar::integer(16 * size).filter(|_| is_pair && !placed.iter().any(|access| is_near(&access)))?;
            Some((*low, *high, joined))
        })
    }
}
