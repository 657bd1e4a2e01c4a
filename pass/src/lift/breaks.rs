//! Lifts an inner loop that is left elsewhere than at its latch.
//!
//! ```c
//! for (n = 0; n < limit; n++) { if (u * u > 4) break; u = f(u); }
//! ```
//!
//! A `break` becomes a predicate on the rest of the iteration, and the form's loop has one exit, at the bottom, which is
//! taken if any break was. Which one it was is among the loop's results.

use itertools::Itertools;
use lanejam_plan::Refusal;
use lanejam_plan::ir::types::Scalar;
use lanejam_plan::ir::{form, graph};

use super::Lifter;
use super::control::is_never_reached;
use crate::llvm::host::Loop;
use crate::llvm::value::Block;

/// From one block to another.
pub(super) type Edge = (Block, Block);

impl Lifter<'_> {
    /// The edges from an inner loop to the rest of the region.
    pub(super) fn ways_out(&self, lp: Loop) -> Vec<Edge> {
        let edges =
            self.host.blocks(lp).into_iter().flat_map(|from| from.successors().into_iter().map(move |to| (from, to)));
        edges
            .filter(|&(_, to)| !lp.contains(to) && self.region.blocks.contains(&to) && !is_never_reached(to))
            .unique()
            .collect()
    }

    /// The ways out of an inner loop, unless the only one is its latch's.
    pub(super) fn breaks(&self, lp: Loop) -> Vec<Edge> {
        if self.region.loops.contains(&lp) {
            return Vec::new();
        }
        let ways_out = self.ways_out(lp);
        let latch = lp.ends().map(|(_, latch)| latch);
        let is_plain = matches!(ways_out[..], [(from, _)] if Some(from) == latch && from.successors().len() == 2);
        if is_plain { Vec::new() } else { ways_out }
    }

    /// When any of these edges is taken.
    pub(super) fn taken(&mut self, edges: &[Edge]) -> graph::Value {
        let conditions = edges.iter().filter_map(|edge| self.edges.get(edge).copied()).collect_vec();
        let any = self.graph.any(conditions);
        self.logic.tidy(&mut self.graph, any)
    }

    /// Gives a lifted loop its results, and says of each break when it has been taken once the loop is over.
    pub(super) fn leave_by_breaks(
        &mut self,
        lp: Loop,
        lifted: &mut form::Loop,
        breaks: &[Edge],
    ) -> Result<(), Refusal> {
        let around = lp.ends().and_then(|(preheader, _)| self.host.loop_of(preheader));
        let crosses_a_level =
            |&&(from, to): &&Edge| self.host.loop_of(from) != Some(lp) || self.host.loop_of(to) != around;
        if let Some((from, _)) = breaks.iter().find(crosses_a_level) {
            return Err(Refusal::Uncounted(self.origin(from.terminator())));
        }
        let targets = breaks.iter().map(|&(_, to)| to).unique().collect_vec();
        for phi in targets.iter().flat_map(|target| target.phis()) {
            if let Some((from, _)) = phi.incoming().into_iter().find(|&(from, _)| !lp.contains(from)) {
                return Err(Refusal::Uncounted(self.origin(from.terminator())));
            }
            let last = self.join(phi)?;
            lifted.results.push((self.define(phi)?, last));
        }

        let mut elsewhere = lifted.guard;
        for (number, &target) in targets.iter().enumerate() {
            let edges = breaks.iter().copied().filter(|&(_, to)| to == target).collect_vec();
            let mut is_reached = elsewhere;
            if number + 1 < targets.len() {
                let went_there = self.graph.define(Scalar::Bool);
                lifted.results.push((went_there, self.taken(&edges)));
                is_reached = self.graph.and(elsewhere, went_there);
                elsewhere = self.graph.and_not(elsewhere, went_there);
            }
            self.edges.extend(edges.into_iter().map(|edge| (edge, is_reached)));
        }
        Ok(())
    }
}
