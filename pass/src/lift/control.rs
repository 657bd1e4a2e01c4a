//! Turns branches into predicates, and loops into the form's loops.

use itertools::Itertools;
use lanejam_plan::Refusal;
use lanejam_plan::ir::form::{self, Carried, Exit, ExitKind, Hints, Item, JamHint};
use lanejam_plan::ir::graph;
use lanejam_plan::ir::types::Scalar;

use super::{Lifter, first_iteration};
use crate::llvm::host::Loop;
use crate::llvm::value::Block;

/// Whether all that can follow is a panic or an abort.
fn is_fatal(block: Block) -> bool {
    let onward = |block: &Block| match block.successors()[..] {
        [next] => Some(next),
        [next, _] if block.terminator().opcode() == "invoke" => Some(next),
        _ => None,
    };
    std::iter::successors(Some(block), onward).take(4).any(|block| block.terminator().opcode() == "unreachable")
}

impl Lifter<'_> {
    pub(super) fn lift_loop(&mut self, lp: Loop, guard: graph::Value) -> Result<form::Loop, Refusal> {
        let header = lp.header();
        let Some((preheader, latch)) = lp.ends() else {
            return self.unsupported("a computed jump", header.terminator());
        };
        let counter = self.counter();
        let phis: Vec<_> = header.phis().map(|phi| Ok((phi, self.define(phi)?))).try_collect()?;
        let (mut body, mut seen) = (Vec::new(), Vec::new());
        for block in self.host.blocks(lp) {
            let owner = self.host.loop_of(block).expect("the block is in a loop");
            let is_inner_header = owner.header() == block && self.host.loops_in(Some(lp)).contains(&owner);
            if owner != lp && !is_inner_header {
                continue;
            }
            let when = if block == header { self.graph.truth(true) } else { self.reached(block, &seen) };
            if is_inner_header {
                body.push(Item::Loop(self.lift_inner(owner, when)?));
                seen.extend(owner.ends().map(|ends| ends.1));
                continue;
            }
            self.lift_effects(block, when, &mut body)?;
            if block.successors().iter().any(|next| *next != header && (seen.contains(next) || *next == block)) {
                return self.unsupported("jumps that form a cycle with two entries", block.terminator());
            }
            body.extend(self.branch(lp, block, when, block == latch)?);
            seen.push(block);
        }
        let mut carried = Vec::new();
        for (instruction, phi) in phis {
            let (init, next) =
                (self.value(instruction.incoming_from(preheader))?, self.value(instruction.incoming_from(latch))?);
            carried.push(Carried { phi, init, next, origin: self.origin(instruction) });
        }
        let nodes = (counter.0..self.graph.size()).map(graph::Value);
        if let Some(culprit) = first_iteration::rounds_differently(&mut self.graph, &carried, nodes) {
            return Err(Refusal::UncertainRounding(culprit.origin));
        }
        Ok(form::Loop { counter, guard, carried, body, results: vec![], hints: self.hints(lp), bulk: false })
    }

    /// A run of loops is the body of a loop that runs once.
    pub(super) fn lift_run(&mut self) -> Result<form::Loop, Refusal> {
        let (counter, always, mut body) = (self.counter(), self.graph.truth(true), Vec::new());
        let loops = &self.region.loops;
        for (at, &lp) in loops.iter().enumerate() {
            body.push(Item::Loop(self.lift_inner(lp, always)?));
            let latch = lp.ends().expect("a lifted loop has a latch").1;
            let mut block =
                latch.successors().into_iter().find(|&next| !lp.contains(next)).expect("a lifted loop has an exit");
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
        let Ok(exit) = latch.successors().into_iter().filter(|&next| !lp.contains(next)).exactly_one() else {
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

    /// Records the block's edges, and returns its exits.
    fn branch(&mut self, lp: Loop, block: Block, when: graph::Value, is_latch: bool) -> Result<Vec<Item>, Refusal> {
        let (terminator, targets) = (block.terminator(), block.successors());
        let tested = block.condition().map(|condition| self.value(condition));
        let conditions = match (&*terminator.opcode(), tested) {
            ("br" | "switch", None) => vec![self.graph.truth(true)],
            ("br", Some(tested)) => vec![tested.clone()?, self.graph.not(tested?)],
            ("switch", Some(tested)) => {
                let tested = tested?;
                let cases = (1..targets.len() as u32)
                    .map(|at| self.value(block.case(at)).map(|case| self.graph.identical(tested, case)));
                let cases: Vec<_> = cases.try_collect()?;
                let any = self.graph.any(cases.iter().copied());
                [self.graph.not(any)].into_iter().chain(cases).collect()
            }
            ("invoke", _) => return Err(Refusal::Call(self.origin(terminator))),
            _ => return self.unsupported("a computed jump", terminator),
        };
        // Once its exits are passed, they may as well lead to a block that stays, which keeps predicates simple.
        let stays = *targets.iter().find(|&&target| lp.contains(target)).expect("a loop's block leads on within it");
        let mut exits = Vec::new();
        for target in targets.iter().copied().unique() {
            let is_taken = |other: Block| other == target || target == stays && !lp.contains(other);
            let taken =
                targets.iter().zip(&conditions).filter(|edge| is_taken(*edge.0)).map(|edge| *edge.1).collect_vec();
            let taken = if taken.len() == targets.len() { self.graph.truth(true) } else { self.graph.any(taken) };
            let (when, origin) = (self.graph.and(when, taken), self.origin(terminator));
            let leaves_region = !self.region.blocks.contains(&target);
            let is_own = is_latch && targets.len() == 2;
            let kind = match () {
                _ if lp.contains(target) => {
                    self.edges.insert((block, target), when);
                    continue;
                }
                // An exhaustive switch has an exit that is never taken.
                _ if target.instructions().count() == 1 && target.terminator().opcode() == "unreachable" => continue,
                _ if is_own => ExitKind::Latch,
                _ if !leaves_region => return Err(Refusal::Uncounted(origin)),
                _ if is_fatal(target) => ExitKind::Fatal,
                _ => ExitKind::Early,
            };
            exits.push(Item::Exit(Exit { when, kind, origin }));
        }
        Ok(exits)
    }

    fn hints(&self, lp: Loop) -> Hints {
        let option = |name: &str| lp.option(&format!("llvm.loop.{name}"));
        let jam =
            match (option("unroll_and_jam.disable"), option("unroll_and_jam.count"), option("unroll_and_jam.enable")) {
                (Some(_), ..) | (_, Some(0 | 1), _) => JamHint::Forbidden,
                (_, Some(factor), _) => JamHint::Factor(factor),
                (.., Some(_)) => JamHint::Wanted,
                _ => JamHint::Free,
            };
        let width = option("vectorize.width");
        let no_vectors =
            width == Some(1) || option("vectorize.enable") == Some(0) || option("vectorize.disable").is_some();
        let width = width.filter(|width| (2..=64).contains(width) && width.is_power_of_two());
        let forks =
            |block: &Block| block.successors().into_iter().filter(|&next| lp.contains(next)).unique().count() > 1;
        Hints {
            branches: self.host.blocks(lp).iter().any(forks),
            jam,
            no_vectors,
            width,
            trips: self.host.expected_trips(lp),
        }
    }
}
