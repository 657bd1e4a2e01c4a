//! Turns branches into predicates, and loops into the form's loops.

use itertools::Itertools;
use lanejam_plan::Refusal;
use lanejam_plan::ir::form::{self, Carried, Exit, ExitKind, Hints, Item, Origin};
use lanejam_plan::ir::graph;
use lanejam_plan::ir::types::Scalar;
use rustc_hash::FxHashSet;

use super::Lifter;
use super::breaks::Edge;
use super::hints::hints;
use crate::llvm::host::Loop;
use crate::llvm::value::Block;

/// Whether all that can follow is a panic or an abort.
pub fn is_fatal(block: Block) -> bool {
    let onward = |block: &Block| match block.successors()[..] {
        [next] => Some(next),
        [next, _] if block.terminator().opcode() == "invoke" => Some(next),
        _ => None,
    };
    std::iter::successors(Some(block), onward).take(4).any(|block| block.terminator().opcode() == "unreachable")
}

/// An exhaustive switch has such a block as its default.
pub(super) fn is_never_reached(block: Block) -> bool {
    block.instructions().next().is_some_and(|first| first.opcode() == "unreachable")
}

impl Lifter<'_> {
    /// Lifting follows phis to their operands, and would never get out of a cycle that is no loop.
    pub(super) fn check_cycles_are_loops(&mut self, outermost: Loop) -> Result<(), Refusal> {
        let mut seen = FxHashSet::default();
        for block in self.host.blocks(outermost) {
            seen.insert(block);
            let repeats_loop =
                |next: Block| self.host.loop_of(next).is_some_and(|lp| lp.header() == next && lp.contains(block));
            if block.successors().into_iter().any(|next| seen.contains(&next) && !repeats_loop(next)) {
                return self.unsupported("jumps that form a cycle with two entries", block.terminator());
            }
        }
        Ok(())
    }

    pub(super) fn lift_loop(&mut self, lp: Loop, guard: graph::Value) -> Result<form::Loop, Refusal> {
        let header = lp.header();
        let Some((preheader, latch)) = lp.ends() else {
            return self.unsupported("a computed jump", header.terminator());
        };
        let counter = self.counter();
        let phis: Vec<_> = header.phis().map(|phi| Ok((phi, self.define(phi)?))).try_collect()?;
        let breaks = self.breaks(lp);
        self.phis.extend(phis.iter().map(|&(instruction, phi)| (phi, instruction)));
        self.is_in_innermost_loop = self.host.loops_in(Some(lp)).is_empty();
        let mut body = Vec::new();
        let mut seen = Vec::new();
        for block in self.host.blocks(lp) {
            let owner = self.host.loop_of(block).expect("the block is in a loop");
            let is_inner_header = owner.header() == block && self.host.loops_in(Some(lp)).contains(&owner);
            if owner != lp && !is_inner_header {
                continue;
            }
            self.graph.budget.spend(1)?;
            let when = if block == header { self.graph.truth(true) } else { self.reached(block, &seen) };
            if is_inner_header {
                body.push(Item::Loop(self.lift_inner(owner, when)?));
                seen.extend(self.ways_out(owner).into_iter().map(|(from, _)| from).unique());
                continue;
            }
            self.lift_effects(block, when, &mut body)?;
            body.extend(self.branch(lp, block, when, block == latch && breaks.is_empty(), &breaks)?);
            seen.push(block);
        }
        if !breaks.is_empty() {
            let when = self.taken(&breaks);
            body.push(Item::Exit(Exit { when, kind: ExitKind::Latch, origin: self.origin(latch.terminator()) }));
        }
        let mut carried = Vec::new();
        for (instruction, phi) in phis {
            let init = self.value(instruction.incoming_from(preheader))?;
            let next = self.value(instruction.incoming_from(latch))?;
            carried.push(Carried { phi, init, next, origin: self.origin(instruction) });
        }
        self.is_in_innermost_loop = false;
        let hints = Hints { forks_load: std::mem::take(&mut self.has_forked_load), ..hints(self.host, lp) };
        Ok(form::Loop { counter, guard, carried, body, results: vec![], hints, bulk: false })
    }

    /// A run of loops is the body of a loop that runs once.
    pub(super) fn lift_run(&mut self) -> Result<form::Loop, Refusal> {
        let counter = self.counter();
        let always = self.graph.truth(true);
        let mut body = Vec::new();
        let loops = &self.region.loops;
        for (at, &lp) in loops.iter().enumerate() {
            body.push(Item::Loop(self.lift_inner(lp, always)?));
            let mut block = lp.latch_exit().expect("a lifted loop has an exit");
            while loops.get(at + 1).is_some_and(|next| !next.contains(block)) {
                self.lift_effects(block, always, &mut body)?;
                self.edges.insert((block, block.successors()[0]), always);
                block = block.successors()[0];
            }
        }
        let when = self.graph.equals(counter, 0);
        body.push(Item::Exit(Exit {
            when,
            kind: ExitKind::Latch,
            origin: self.origin(self.region.latch.terminator()),
        }));
        Ok(form::Loop {
            counter,
            guard: always,
            carried: vec![],
            body,
            results: vec![],
            hints: Hints::default(),
            bulk: false,
        })
    }

    pub(super) fn counter(&mut self) -> graph::Value {
        let counter = self.graph.define(Scalar::I64);
        self.graph.ranges.insert(counter, (0, i64::MAX.into()));
        counter
    }

    fn lift_inner(&mut self, lp: Loop, guard: graph::Value) -> Result<form::Loop, Refusal> {
        let mut inner = self.lift_loop(lp, guard)?;
        let latch = lp.ends().expect("a lifted loop has a latch").1;
        let breaks = self.breaks(lp);
        if !breaks.is_empty() {
            self.leave_by_breaks(lp, &mut inner, &breaks)?;
            return Ok(inner);
        }
        let Some(exit) = lp.latch_exit() else {
            return Err(Refusal::Uncounted(self.origin(latch.terminator())));
        };
        self.edges.insert((latch, exit), guard);
        for phi in exit.phis() {
            let last = self.value(phi.incoming_from(latch))?;
            if phi.incoming_from(latch).block().is_some_and(|block| lp.contains(block)) {
                inner.results.push((self.define(phi)?, last));
            }
        }
        Ok(inner)
    }

    fn reached(&mut self, block: Block, earlier: &[Block]) -> graph::Value {
        let edges = earlier.iter().filter_map(|&from| self.edges.get(&(from, block)).copied()).collect_vec();
        let when = self.graph.any(edges);
        self.logic.tidy(&mut self.graph, when)
    }

    /// For each successor of a block, when its branch goes there.
    fn conditions(&mut self, block: Block) -> Result<Vec<graph::Value>, Refusal> {
        let terminator = block.terminator();
        match (&*terminator.opcode(), block.condition()) {
            ("br" | "switch", None) => Ok(vec![self.graph.truth(true)]),
            ("br", Some(tested)) => {
                let tested = self.value(tested)?;
                Ok(vec![tested, self.graph.not(tested)])
            }
            ("switch", Some(tested)) => {
                let tested = self.value(tested)?;
                let mut cases = Vec::new();
                for successor in 1..block.successors().len() as u32 {
                    let case = self.value(block.case(successor))?;
                    cases.push(self.graph.identical(tested, case));
                }
                let any_case = self.graph.any(cases.iter().copied());
                Ok([self.graph.not(any_case)].into_iter().chain(cases).collect())
            }
            ("invoke", _) => Err(Refusal::Call(self.origin(terminator))),
            _ => self.unsupported("a computed jump", terminator),
        }
    }

    /// Records the block's edges, and returns its exits.
    fn branch(
        &mut self,
        lp: Loop,
        block: Block,
        when: graph::Value,
        is_latch: bool,
        breaks: &[Edge],
    ) -> Result<Vec<Item>, Refusal> {
        let is_predicate = |target: Block| lp.contains(target) || breaks.contains(&(block, target));
        let targets = block.successors();
        let conditions = self.conditions(block)?;
        // Once its exits are passed, they may as well lead to a block that stays, which keeps predicates simple.
        let stays = *targets.iter().find(|&&target| lp.contains(target)).expect("a loop's block leads on within it");
        let mut exits = Vec::new();
        for target in targets.iter().copied().unique() {
            let is_taken = |other: Block| other == target || target == stays && !is_predicate(other);
            let taken =
                targets.iter().zip(&conditions).filter(|edge| is_taken(*edge.0)).map(|edge| *edge.1).collect_vec();
            let taken = if taken.len() == targets.len() { self.graph.truth(true) } else { self.graph.any(taken) };
            let when = self.graph.and(when, taken);
            if is_predicate(target) {
                self.edges.insert((block, target), when);
            } else if !is_never_reached(target) {
                let origin = self.origin(block.terminator());
                let kind =
                    if is_latch && targets.len() == 2 { ExitKind::Latch } else { self.early_exit(target, origin)? };
                exits.push(Item::Exit(Exit { when, kind, origin }));
            }
        }
        Ok(exits)
    }

    fn early_exit(&self, target: Block, origin: Origin) -> Result<ExitKind, Refusal> {
        if self.region.blocks.contains(&target) {
            return Err(Refusal::Uncounted(origin));
        }
        Ok(if is_fatal(target) { ExitKind::Fatal } else { ExitKind::Early })
    }
}
