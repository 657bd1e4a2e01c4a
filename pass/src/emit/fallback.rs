//! The scalar code of a site. It runs what a plan leaves over, and the original's heats in a race.
//!
//! It starts from the site's carried values and may have to pause, which takes a few registers and instructions around
//! the loop. A nest does not feel those, and is costly to compile, so its original is also its fallback. A single loop
//! may be over in a few cycles, so its original stays as it is, and its fallback is a copy.

use inkwell::basic_block::BasicBlock;
use inkwell::values::{BasicValueEnum, IntValue};
use itertools::Itertools;
use lanejam_plan::cost::race::shared::NEVER;
use lanejam_plan::ir::program::Program;

use super::assembly::hide;
use super::bound::Bound;
use super::scalar::CopiedLoop;
use super::site::Site;
use super::statements::{LIKELY, UNLIKELY, seal, weigh};
use super::{Emitted, Job, Shared};
use crate::llvm::value::{Block, Value};

/// The original or its copy, as far as it has to be changed for a pause.
struct Ending {
    latch: Block,
    /// What the latch compares with the bound.
    tested: Value,
    /// What each carried value is in the next iteration.
    nexts: Vec<Value>,
}

impl Job {
    /// Whether the original is its own fallback. One that is never entered in the middle can be so for nothing.
    pub fn resumes_original(&self) -> bool {
        let programs = || self.versions.iter().map(|version| &version.plan.program);
        // Such a test is there because only an original with its own start and bound folds constants as stock LLVM does.
        let needs_untouched_original = programs().any(Program::tests_mode_on_entry);
        programs().all(Program::always_finishes) || !(self.region.is_single_loop || needs_untouched_original)
    }
}

impl<'a> Site<'a, '_> {
    /// A fallback that runs to the end of the loop, from the builder's position.
    pub(super) fn run_to_the_end(&self) -> Emitted {
        if self.job.resumes_original() {
            return self.resume_original();
        }
        let copy = CopiedLoop::new(self, &[])?;
        // A program that never gives scalar code a long stretch leaves it less than one step, unless it loses a race.
        if !self.job.is_raced() && !self.job.versions.iter().any(|version| version.plan.program.runs_scalar()) {
            seal(copy.latch);
        }
        self.ir.builder.build_unconditional_branch(copy.blocks[0].basic()).map(drop)
    }

    /// A fallback that runs up to the site's `stop`, from the builder's position, and then goes `onward`.
    pub(super) fn run_to_the_stop(&self, shared: &mut Shared, onward: BasicBlock<'a>) -> Emitted {
        let builder = &self.ir.builder;
        let stop = self.get(self.stop)?;
        let count = builder.build_int_sub(stop, self.get(self.done)?, "")?;
        match self.bound {
            Some(bound) if self.job.resumes_original() => self.run_original_up_to(shared, bound, count)?,
            Some(bound) => self.run_copy_up_to(bound, count)?,
            // The rest runs apart from the strips. LLVM lets the addresses that it checks overflow for a huge count.
            None => {
                let rest = self.new_block();
                self.leave_if(self.equals(stop, NEVER as u64)?, rest, LIKELY)?;
                let paused = CopiedLoop::new(self, &[])?.run_at_most(self, shared, count)?[1];
                builder.position_at_end(rest);
                self.run_to_the_end()?;
                builder.position_at_end(paused.basic());
            }
        }
        builder.build_unconditional_branch(onward).map(drop)
    }

    fn resume_original(&self) -> Emitted {
        let builder = &self.ir.builder;
        builder.build_unconditional_branch(self.original)?;
        builder.position_before(&Block::of(self.original).terminator().instruction());
        for (phi, &variable) in self.job.links.state.iter().zip(&self.state) {
            phi.set_incoming(Block::of(self.original), builder.build_load(phi.basic().get_type(), variable, "")?);
        }
        Ok(())
    }

    fn run_original_up_to(&self, shared: &mut Shared, bound: Bound, count: IntValue<'a>) -> Emitted {
        let builder = &self.ir.builder;
        let ty = bound.value.basic().get_type();
        let variable = shared.variable(self.ir, ty)?;
        builder.build_store(variable, bound.after(self, count)?)?;
        self.resume_original()?;
        let limit = builder.build_load(ty, variable, "")?;
        // A short call goes straight to the original, and keeps its bound.
        builder.position_before(&Block::of(self.entry).terminator().instruction());
        builder.build_store(variable, bound.value.basic())?;

        let latch = self.job.region.latch;
        let nexts = self.job.links.state.iter().map(|phi| phi.incoming_from(latch)).collect_vec();
        self.pause_at(bound, limit, &Ending { latch, tested: bound.tested, nexts })
    }

    fn run_copy_up_to(&self, bound: Bound, count: IntValue<'a>) -> Emitted {
        // LLVM does not unroll a loop whose count takes many operations to compute.
        let limit = hide(self.ir, bound.after(self, count)?)?;
        let copy = CopiedLoop::new(self, &[bound.tested])?;
        self.ir.builder.build_unconditional_branch(copy.blocks[0].basic())?;
        self.pause_at(bound, limit, &Ending { latch: copy.latch, tested: copy.wanted[0], nexts: copy.nexts })
    }

    /// Leaves the builder where the loop has paused, with its carried values handed back.
    fn pause_at(&self, bound: Bound, limit: BasicValueEnum<'a>, ending: &Ending) -> Emitted {
        let builder = &self.ir.builder;
        let exit = self.job.region.exit.expect("a latch with a bound has an exit");
        bound.replace(self.ir, ending.latch, ending.tested, limit)?;

        let [ended, paused] = [self.new_block(), self.new_block()];
        ending.latch.divert(exit, Block::of(ended), Block::of(ended));
        builder.position_at_end(ended);
        self.ir.locate_at(self.job.region.latch.terminator());
        let branch = builder.build_conditional_branch(bound.differs_from(self.ir, limit)?, paused, exit.basic())?;
        weigh(self.ir, branch, UNLIKELY);

        builder.position_at_end(paused);
        for (next, &variable) in ending.nexts.iter().zip(&self.state) {
            builder.build_store(variable, next.basic())?;
        }
        Ok(())
    }
}
