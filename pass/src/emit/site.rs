//! Emits one transformed loop: the choice among its versions, the versions, and the ways back.
//!
//! ```text
//! entry:     the tests of trip counts                    too short: original
//! choice:    the verdict of the race, or the CPU's level no plan: original
//! start:     switch (version)
//!   a plan:  call it; it runs from `done` up to `stop`   all done: exit
//!   0:       a copy of the original runs a strip
//! paused:    in a race of strips, ask the referee and go to start
//! remainder: a copy of the original runs the rest
//! ```
//!
//! The original itself is entered only from its start, so that LLVM compiles it as it would have without the plugin.

use inkwell::IntPredicate;
use inkwell::basic_block::BasicBlock;
use inkwell::values::{IntValue, PointerValue};
use itertools::Itertools;
use lanejam_plan::cost::race::shared::NEVER;
use lanejam_plan::cost::race::{Contest, ORIGINAL};
use lanejam_plan::ir::program::Program;

use super::counters::Counters;
use super::outline::Outline;
use super::race::{Race, Sizes};
use super::scalar::CopiedLoop;
use super::{Emitted, Emitter, Job, Shared, Version, cpu, floats};
use crate::llvm::edit::Editor;
use crate::llvm::value::{Block, Value};

pub struct Site<'a, 'e> {
    pub ir: &'e Editor<'a>,
    pub job: &'e Job,
    /// The original loop's carried values.
    pub state: Vec<PointerValue<'a>>,
    /// The version to start, the iterations that have run, and the one at which to pause.
    pub version: PointerValue<'a>,
    pub done: PointerValue<'a>,
    pub stop: PointerValue<'a>,
    pub start: BasicBlock<'a>,
    pub remainder: BasicBlock<'a>,
    pub original: BasicBlock<'a>,
}

/// Where a plan goes when it has done nothing, and when it has done only some iterations.
#[derive(Clone, Copy)]
struct WaysOut<'a> {
    declined: BasicBlock<'a>,
    paused: BasicBlock<'a>,
}

impl Job {
    pub fn is_raced(&self) -> bool {
        self.versions.iter().any(|version| version.plan.contest != Contest::None)
    }

    /// What the length of a strip has to be a multiple of, if all versions can run in strips.
    pub fn grain(&self) -> Option<u32> {
        let mut strips = self.versions.iter().map(|version| version.plan.program.strips);
        strips.try_fold(1, |common, strips| Some(num_integer::lcm(common, strips?.grain)))
    }
}

pub fn emit<'a>(ir: &Editor<'a>, shared: &mut Shared, job: &Job) -> Emitted {
    let region = &job.region;
    let original = ir.context.prepend_basic_block(region.header.basic(), "lanejam.original");
    let [entry, start, remainder] =
        ["lanejam", "lanejam.start", "lanejam.remainder"].map(|name| ir.context.prepend_basic_block(original, name));
    region.preheader.divert(region.header, Block::of(entry), Block::of(original));
    ir.locate_at(region.latch.terminator());
    ir.builder.position_at_end(original);
    ir.builder.build_unconditional_branch(region.header.basic())?;

    let state = job.links.state.iter().map(|phi| shared.variable(ir, phi.basic().get_type())).try_collect()?;
    let mut counter = || shared.variable(ir, ir.context.i64_type().into());
    let site =
        Site { ir, job, state, version: counter()?, done: counter()?, stop: counter()?, start, remainder, original };
    ir.builder.position_at_end(entry);
    for (phi, &variable) in job.links.state.iter().zip(&site.state) {
        ir.builder.build_store(variable, phi.incoming_from(Block::of(original)).basic())?;
    }
    site.set(site.done, site.int(0))?;
    site.set(site.stop, site.int(NEVER as u64))?;
    let counters = Counters::enter(&site, shared)?;
    let sizes = site.entry(shared)?;
    counters.passes_count_tests()?;
    if job.is_raced() { site.raced(shared, &counters, &sizes) } else { site.unraced(shared, &counters) }
}

impl<'a, 'e> Site<'a, 'e> {
    pub fn int(&self, number: u64) -> IntValue<'a> {
        self.ir.context.i64_type().const_int(number, false)
    }

    pub fn get(&self, variable: PointerValue<'a>) -> Emitted<IntValue<'a>> {
        Ok(self.ir.builder.build_load(self.ir.context.i64_type(), variable, "")?.into_int_value())
    }

    pub fn set(&self, variable: PointerValue<'a>, value: IntValue<'a>) -> Emitted {
        self.ir.builder.build_store(variable, value).map(drop)
    }

    pub fn equals(&self, value: IntValue<'a>, number: u64) -> Emitted<IntValue<'a>> {
        self.ir.builder.build_int_compare(IntPredicate::EQ, value, self.int(number), "")
    }

    pub fn new_block(&self) -> BasicBlock<'a> {
        self.ir.context.prepend_basic_block(self.remainder, "lanejam")
    }

    /// Leaves for `target` if the condition holds, and otherwise goes on in a new block.
    pub fn leave_if(&self, condition: IntValue<'a>, target: BasicBlock<'a>, weights: [u64; 2]) -> Emitted {
        let onward = self.new_block();
        let branch = self.ir.builder.build_conditional_branch(condition, target, onward)?;
        super::statements::weigh(self.ir, branch, weights);
        self.ir.builder.position_at_end(onward);
        Ok(())
    }

    /// How many of the plans this CPU can run, which is also the number of the widest of those.
    pub fn runnable_plans(&self) -> Emitted<IntValue<'a>> {
        let builder = &self.ir.builder;
        let levels = self.job.versions.iter().filter_map(|version| version.level).collect_vec();
        if levels.is_empty() {
            return Ok(self.int(1));
        }
        let found = cpu::level(self.ir, self.remainder)?;
        let mut count = self.int(0);
        for level in levels {
            let needed = found.get_type().const_int(level.number.into(), false);
            let can_run = builder.build_int_compare(IntPredicate::UGE, found, needed, "")?;
            count = builder.build_int_add(count, builder.build_int_z_extend(can_run, count.get_type(), "")?, "")?;
        }
        Ok(count)
    }

    fn unraced(&self, shared: &mut Shared, counters: &Counters<'a, '_>) -> Emitted {
        self.set(self.version, self.runnable_plans()?)?;
        self.ir.builder.build_unconditional_branch(self.start)?;
        self.versions(shared, counters, self.original, WaysOut { declined: self.original, paused: self.remainder })?;
        // A program that never gives scalar code a long stretch leaves it less than one step.
        let is_short = !self.job.versions.iter().any(|version| version.plan.program.runs_scalar());
        self.remainder(is_short)
    }

    fn raced(&self, shared: &mut Shared, counters: &Counters<'a, '_>, sizes: &Sizes<'a>) -> Emitted {
        let builder = &self.ir.builder;
        let has_strips = self.job.grain().is_some();
        let race = Race::new(self, shared)?;
        race.choose(sizes)?;

        let paused = if has_strips { race.after_strip()? } else { self.remainder };
        let copied = self.new_block();
        // A heat that a guard turns away goes on in the copy, and so counts as lost.
        self.versions(shared, counters, copied, WaysOut { declined: paused, paused })?;
        builder.position_at_end(copied);
        if !has_strips {
            builder.build_unconditional_branch(self.remainder)?;
        } else {
            // The rest runs in a copy of its own. LLVM lets the addresses that it checks overflow for a huge count.
            let stop = self.get(self.stop)?;
            self.leave_if(self.equals(stop, NEVER as u64)?, self.remainder, [1, 1])?;
            self.strip_of_the_original(shared, stop, paused)?;
        }
        self.remainder(false)?;
        race.end_at_exits()
    }

    fn emitter<'s>(
        &'s self,
        shared: &'s mut Shared,
        program: &'s Program,
        declined: BasicBlock<'a>,
    ) -> Emitted<Emitter<'a, 's>> {
        let mut variables = self.state.clone();
        for (&ty, number) in program.variables.iter().zip(0..).skip(self.state.len()) {
            variables.push(match program.strips {
                Some(strips) if strips.done.0 == number => self.done,
                Some(strips) if strips.stop.0 == number => self.stop,
                _ => shared.variable(self.ir, super::operations::llvm_type(self.ir, ty))?,
            });
        }
        let mut emitter =
            Emitter::new(self.ir, shared, &program.graph, &self.job.links.inputs, variables, self.remainder);
        emitter.site = Some((self, declined));
        emitter.may_signal = floats::may_signal(&self.job.links, &program.graph);
        Ok(emitter)
    }

    /// The narrowest plan asks for the fewest iterations, so its tests stand for all.
    fn entry(&self, shared: &mut Shared) -> Emitted<Sizes<'a>> {
        let program = &self.job.versions[0].plan.program;
        let (tests, sizes) = program.entry();
        let mut emitter = self.emitter(shared, program, self.original)?;
        assert!(emitter.statements(tests)?, "a plan that always declines is refused");
        let number = |value| -> Emitted<IntValue<'a>> { Ok(emitter.number(value)?.into_int_value()) };
        Ok(Sizes {
            class: number(sizes.class)?,
            classes: sizes.classes,
            iterations: number(sizes.iterations)?,
            work_each: number(sizes.work_each)?,
            is_promising: sizes.is_promising,
        })
    }

    fn versions(
        &self,
        shared: &mut Shared,
        counters: &Counters<'a, '_>,
        original: BasicBlock<'a>,
        ways_out: WaysOut<'a>,
    ) -> Emitted {
        let ways_out = WaysOut { declined: counters.declined(ways_out.declined)?, ..ways_out };
        self.ir.builder.position_at_end(self.start);
        let chosen = self.get(self.version)?;
        counters.starts(chosen)?;
        let is_native = self.job.versions[0].level.is_none();
        if self.job.is_raced() || !is_native {
            self.leave_if(self.equals(chosen, ORIGINAL)?, original, [1, 8])?;
        }
        for (version, number) in self.job.versions.iter().zip(1..) {
            let first = self.new_block();
            let is_last = number == self.job.versions.len() as u64;
            if is_last {
                self.ir.builder.build_unconditional_branch(first)?;
            } else {
                self.leave_if(self.equals(chosen, number)?, first, [1, 1])?;
            }
            let onward = self.ir.builder.get_insert_block().expect("the builder has a position");
            self.plan(shared, version, first, ways_out)?;
            self.ir.builder.position_at_end(onward);
        }
        Ok(())
    }

    fn plan(&self, shared: &mut Shared, version: &Version, first: BasicBlock<'a>, ways_out: WaysOut<'a>) -> Emitted {
        let program = &version.plan.program;
        let mut emitter = self.emitter(shared, program, ways_out.declined)?;
        emitter.outlined = Some(vec![Block::of(first)]);
        self.ir.builder.position_at_end(first);
        if emitter.statements(&program.body)? {
            self.ir.builder.build_unconditional_branch(ways_out.paused)?;
        }
        let blocks = emitter.outlined.take().expect("it has just been set");
        shared.outlines.push(Outline { blocks, level: version.level });
        Ok(())
    }

    fn strip_of_the_original(&self, shared: &mut Shared, stop: IntValue<'a>, paused: BasicBlock<'a>) -> Emitted {
        let builder = &self.ir.builder;
        let count = builder.build_int_sub(stop, self.get(self.done)?, "")?;
        let copy = CopiedLoop::new(self, &[])?;
        copy.run_at_most(self, shared, count)?;
        self.set(self.done, stop)?;
        builder.build_unconditional_branch(paused).map(drop)
    }

    fn remainder(&self, is_short: bool) -> Emitted {
        let builder = &self.ir.builder;
        builder.position_at_end(self.remainder);
        if Block::of(self.remainder).predecessors() == 0 {
            return builder.build_unreachable().map(drop);
        }
        let copy = CopiedLoop::new(self, &[])?;
        if is_short {
            super::statements::seal(copy.latch);
        }
        builder.build_unconditional_branch(copy.blocks[0].basic()).map(drop)
    }

    /// Skips the original loop, whose carried values have their final values.
    pub fn finish(&self) -> Emitted {
        let builder = &self.ir.builder;
        let region = &self.job.region;
        let exit = region.exit.expect("only a loop with an exit can finish");
        for phi in exit.phis() {
            let last = phi.incoming_from(region.latch);
            let is_its_next = |carried: &Value| carried.incoming_from(region.latch) == last;
            let value = match self.job.links.state.iter().position(is_its_next) {
                Some(at) => builder.build_load(last.basic().get_type(), self.state[at], "")?,
                None => last.basic(),
            };
            phi.add_incoming(self.ir.current_block(), value);
        }
        builder.build_unconditional_branch(exit.basic()).map(drop)
    }
}
