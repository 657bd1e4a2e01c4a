//! Emits one transformed loop: the choice among its versions, the versions, and the ways back.
//!
//! ```text
//! entry:     the tests of trip counts, and cheap guards  failed: original
//! choice:    the verdict of the race, or the CPU's level no plan: original
//! start:     switch (version)
//!   a plan:  call it; it runs from `done` up to `stop`   all done: exit
//!   0:       go to fallback
//! paused:    in a race of strips, ask the referee and go to start
//! fallback:  scalar code runs from `done` up to `stop`   all done: exit
//! ```

use inkwell::IntPredicate;
use inkwell::basic_block::BasicBlock;
use inkwell::values::{BasicValue, IntValue, PointerValue};
use itertools::Itertools;
use lanejam_plan::cost::race::shared::NEVER;
use lanejam_plan::cost::race::{Contest, ORIGINAL};
use lanejam_plan::environment::unused_lanes;
use lanejam_plan::ir::program::{Program, Statement};
use rustc_hash::FxHashSet;

use super::bound::Bound;
use super::counters::Counters;
use super::outline::Outline;
use super::race::{Race, Sizes, Verdict};
use super::{Emitted, Emitter, Job, Shared, Version, cpu, floats};
use crate::llvm::debug::Location;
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
    /// How the fallback can be made to pause.
    pub bound: Option<Bound>,
    pub entry: BasicBlock<'a>,
    pub start: BasicBlock<'a>,
    pub fallback: BasicBlock<'a>,
    pub original: BasicBlock<'a>,
}

/// Where a plan goes when it does not finish the loop.
#[derive(Clone, Copy)]
struct WaysOut<'a> {
    /// It has done nothing, since a test of trip counts has failed.
    too_short: BasicBlock<'a>,
    /// It has done nothing, since a guard has failed.
    declined: BasicBlock<'a>,
    /// It has done only some iterations.
    paused: BasicBlock<'a>,
}

impl Job {
    pub fn is_raced(&self) -> bool {
        self.versions.iter().any(|version| version.plan.contest != Contest::None)
    }

    pub fn has_contest(&self, contest: Contest) -> bool {
        self.versions.iter().any(|version| version.plan.contest == contest)
    }

    /// Whether the race and the fallback move into the plan's function. A short call of a single loop then saves no
    /// register that the original does not need. Under dispatch, that function has instructions that they may not use.
    pub fn moves_with_its_race(&self) -> bool {
        self.is_raced() && self.region.is_single_loop && !self.resumes_original() && self.versions[0].level.is_none()
    }

    /// The blocks that the loop leaves to, and from which the function goes on.
    fn exits(&self) -> Vec<Block> {
        let blocks = &self.region.blocks;
        let exits = blocks.iter().flat_map(|block| block.successors()).filter(|block| !blocks.contains(block));
        exits.unique().filter(|exit| exit.terminator().opcode() != "unreachable").collect()
    }

    /// What the length of a strip has to be a multiple of, if all versions can run in strips.
    pub fn grain(&self) -> Option<u32> {
        let mut strips = self.versions.iter().map(|version| version.plan.program.strips);
        strips.try_fold(1, |common, strips| Some(num_integer::lcm(common, strips?.grain)))
    }
}

pub fn emit<'a>(ir: &Editor<'a>, shared: &mut Shared, job: &Job, bound: Option<Bound>) -> Emitted {
    let region = &job.region;
    let original = ir.context.prepend_basic_block(region.header.basic(), "lanejam.original");
    let [entry, start, fallback] =
        ["lanejam", "lanejam.start", "lanejam.fallback"].map(|name| ir.context.prepend_basic_block(original, name));
    region.preheader.divert(region.header, Block::of(entry), Block::of(original));
    ir.locate_at(region.latch.terminator());
    ir.builder.position_at_end(original);
    ir.builder.build_unconditional_branch(region.header.basic())?;

    let state = job.links.state.iter().map(|phi| shared.variable(ir, phi.basic().get_type())).try_collect()?;
    let mut counter = || shared.variable(ir, ir.context.i64_type().into());
    let [version, done, stop] = [counter()?, counter()?, counter()?];
    let site = Site { ir, job, state, version, done, stop, bound, entry, start, fallback, original };
    ir.builder.position_at_end(entry);
    for (phi, &variable) in job.links.state.iter().zip(&site.state) {
        ir.builder.build_store(variable, phi.incoming_from(Block::of(original)).basic())?;
    }
    site.set(site.done, site.int(0))?;
    site.set(site.stop, site.int(NEVER as u64))?;
    let counters = Counters::enter(&site, shared)?;
    let sizes = site.test_on_entry(shared, &counters)?;
    counters.passes_entry()?;
    if job.is_raced() { site.raced(shared, &counters, &sizes) } else { site.unraced(shared, &counters) }
}

impl<'a, 'e> Site<'a, 'e> {
    pub fn int(&self, number: u64) -> IntValue<'a> {
        self.ir.context.i64_type().const_int(number, false)
    }

    pub fn get(&self, variable: PointerValue<'a>) -> Emitted<IntValue<'a>> {
        Ok(self.ir.builder.build_load(self.ir.context.i64_type(), variable, "")?.into_int_value())
    }

    /// Reads a global that other threads may write.
    pub fn get_shared(&self, global: PointerValue<'a>) -> Emitted<IntValue<'a>> {
        let value = self.get(global)?;
        super::race::make_relaxed(value.as_instruction_value().expect("a load is an instruction"));
        Ok(value)
    }

    pub fn set(&self, variable: PointerValue<'a>, value: IntValue<'a>) -> Emitted {
        self.ir.builder.build_store(variable, value).map(drop)
    }

    pub fn equals(&self, value: IntValue<'a>, number: u64) -> Emitted<IntValue<'a>> {
        self.ir.builder.build_int_compare(IntPredicate::EQ, value, self.int(number), "")
    }

    pub fn new_block(&self) -> BasicBlock<'a> {
        self.ir.context.prepend_basic_block(self.fallback, "lanejam")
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
        let found = cpu::level(self.ir, self.fallback)?;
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
        let ways_out = WaysOut { too_short: self.original, declined: self.original, paused: self.fallback };
        self.versions(shared, counters, self.original, ways_out)?;
        self.ir.builder.position_at_end(self.fallback);
        if Block::of(self.fallback).predecessors() == 0 {
            return self.ir.builder.build_unreachable().map(drop);
        }
        self.run_to_the_end()
    }

    fn raced(&self, shared: &mut Shared, counters: &Counters<'a, '_>, sizes: &Sizes<'a>) -> Emitted {
        let verdict = Verdict::find(self, sizes)?;
        verdict.leave_if_lost(self)?;
        if !self.job.moves_with_its_race() {
            return self.race(shared, counters, &verdict, sizes);
        }
        let all_blocks = || self.ir.function.get_basic_block_iter().map(Block::of);
        let earlier: FxHashSet<_> = all_blocks().collect();
        let mut blocks = vec![self.ir.current_block(), Block::of(self.start), Block::of(self.fallback)];
        self.race(shared, counters, &verdict, sizes)?;
        blocks.extend(all_blocks().filter(|block| !earlier.contains(block)));
        let outline = shared.outlines.last_mut().expect("the plan has just been emitted");
        outline.blocks = blocks;
        outline.runs_scalar = true;
        outline.holds_fallback = true;
        Ok(())
    }

    fn race(
        &self,
        shared: &mut Shared,
        counters: &Counters<'a, '_>,
        verdict: &Verdict<'a>,
        sizes: &Sizes<'a>,
    ) -> Emitted {
        let race = Race::new(self, shared)?;
        let exits = self.job.exits();
        race.choose(verdict, sizes)?;

        let pauses = self.job.grain().map(|_| race.pauses()).transpose()?;
        let paused = pauses.map_or(self.fallback, |pauses| pauses.after_plan);
        // A heat that a guard turns away goes on in the fallback, and so counts as lost.
        self.versions(shared, counters, self.fallback, WaysOut { too_short: paused, declined: paused, paused })?;
        self.ir.builder.position_at_end(self.fallback);
        match pauses {
            Some(pauses) => self.run_to_the_stop(shared, pauses.after_fallback)?,
            None => self.run_to_the_end()?,
        }
        race.end_at(&exits)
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
            Emitter::new(self.ir, shared, &program.graph, &self.job.links.inputs, variables, self.fallback);
        emitter.site = Some((self, declined));
        emitter.may_signal = floats::may_signal(&self.job.links, program);
        emitter.partly_used = unused_lanes::partly_used(program);
        Ok(emitter)
    }

    /// The narrowest plan asks for the fewest iterations, so its tests stand for all.
    fn test_on_entry(&self, shared: &mut Shared, counters: &Counters<'a, '_>) -> Emitted<Sizes<'a>> {
        let program = &self.job.versions[0].plan.program;
        let (tests, sizes) = program.entry();
        let mut emitter = self.emitter(shared, program, self.original)?;
        for part in tests.split(Statement::is_milestone) {
            assert!(emitter.statements(part)?, "a plan that always declines is refused");
            counters.passes_count_tests()?;
        }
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
        let mut ways_out = WaysOut { declined: counters.declined(ways_out.declined)?, ..ways_out };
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
            self.plan(shared, counters, version, first, ways_out)?;
            // The next plan is wider, and leaves to this one the calls that are too short for it.
            ways_out.too_short = first;
            self.ir.builder.position_at_end(onward);
        }
        Ok(())
    }

    fn plan(
        &self,
        shared: &mut Shared,
        counters: &Counters<'a, '_>,
        version: &Version,
        first: BasicBlock<'a>,
        ways_out: WaysOut<'a>,
    ) -> Emitted {
        let program = &version.plan.program;
        let mut emitter = self.emitter(shared, program, ways_out.too_short)?;
        emitter.counters = Some(*counters);
        emitter.outlined = Some(vec![Block::of(first)]);
        self.ir.builder.position_at_end(first);
        assert!(emitter.statements(self.untested_entry(version))?, "a plan that always declines is refused");
        emitter.site = Some((self, ways_out.declined));
        if emitter.statements(&program.body[program.entry().0.len()..])? {
            self.ir.builder.build_unconditional_branch(ways_out.paused)?;
        }
        let blocks = emitter.outlined.take().expect("it has just been set");
        let place = self.job.region.latch.terminator().location().and_then(Location::place);
        let runs_scalar = program.runs_scalar();
        shared.outlines.push(Outline { blocks, level: version.level, place, runs_scalar, holds_fallback: false });
        Ok(())
    }

    /// A version's statements before its dispatch, without the tests that the site has made and whose outcome stays the same.
    fn untested_entry<'v>(&self, version: &'v Version) -> impl Iterator<Item = &'v Statement> + use<'v> {
        let program = &version.plan.program;
        let is_narrowest = std::ptr::eq(version, &self.job.versions[0]);
        // A single loop tests the count that is left, which changes from strip to strip.
        let is_tested = is_narrowest && !(self.job.region.is_single_loop && program.strips.is_some());
        let tests = program.entry().0.iter().filter(|statement| !statement.is_milestone());
        tests.filter(move |statement| !(is_tested && statement.only_declines()))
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
