//! Emits a site's part in its race. `lanejam_plan::cost::race` has the rules.
//!
//! A call whose verdict is final pays one load and one comparison. One that is watched also reads the clock.

use inkwell::basic_block::BasicBlock;
use inkwell::module::Linkage;
use inkwell::values::{BasicValue, FunctionValue, InstructionValue, IntValue, PointerValue};
use inkwell::{AtomicOrdering, IntPredicate};
use lanejam_plan::cost::race::shared::{CARD_BYTES, Card, Event, NEVER, Slot};
use lanejam_plan::cost::race::{CHAMPION, Contest, FINAL, ORIGINAL, SLOT_BYTES, WATCHED};

use super::site::Site;
use super::statements::{LIKELY, UNLIKELY};
use super::{Emitted, Shared, memory, referee};
use crate::llvm::value::{Block, Value};

/// The values of `lanejam_plan::ir::program::Sizes`.
pub struct Sizes<'a> {
    pub class: IntValue<'a>,
    pub classes: u32,
    pub iterations: IntValue<'a>,
    pub work_each: IntValue<'a>,
    pub is_promising: bool,
}

/// Where to go when a version has paused in a race of strips.
#[derive(Clone, Copy)]
pub struct Pauses<'a> {
    pub after_plan: BasicBlock<'a>,
    pub after_fallback: BasicBlock<'a>,
}

pub struct Race<'a, 's> {
    site: &'s Site<'a, 's>,
    referee: FunctionValue<'a>,
    card: PointerValue<'a>,
    /// Not zero if the referee has chosen this call's version.
    is_refereed: PointerValue<'a>,
}

/// The slot that holds the verdict on one call.
pub struct Verdict<'a> {
    slot: PointerValue<'a>,
}

impl<'a> Verdict<'a> {
    /// Makes the site's slots, and finds the one for this call.
    pub fn find(site: &Site<'a, '_>, sizes: &Sizes<'a>) -> Emitted<Self> {
        let ir = site.ir;
        ir.allow_globals();
        let ty = ir.context.i8_type().array_type(sizes.classes * SLOT_BYTES);
        let slots = ir.module.add_global(ty, None, "lanejam.slots");
        slots.set_initializer(&ty.const_zero());
        slots.set_linkage(Linkage::Internal);
        slots.set_alignment(SLOT_BYTES);
        let offset = ir.builder.build_int_mul(sizes.class, site.int(SLOT_BYTES.into()), "")?;
        Ok(Self { slot: ir.offset(slots.as_pointer_value(), offset) })
    }

    /// Each step reads it anew, since a value that lives across a look at the clock costs short calls a saved register.
    fn read(&self, site: &Site<'a, '_>) -> Emitted<IntValue<'a>> {
        read_slot(site, self.slot, Slot::Verdict)
    }

    /// Goes to the original if that has won, and otherwise on in a new block.
    pub fn leave_if_lost(&self, site: &Site<'a, '_>) -> Emitted {
        let builder = &site.ir.builder;
        let entered = site.new_block();
        let bits = self.read(site)?;
        site.leave_if(site.equals(bits, FINAL | ORIGINAL)?, site.original, [1, 1])?;
        // An original that is the fallback is reached as soon through the start, which saves a look at the clock here.
        if !site.job.resumes_original() {
            site.leave_if(builder.build_not(site.equals(bits, WATCHED | ORIGINAL)?, "")?, entered, [1, 1])?;
            site.leave_if(self.is_before_deadline(site)?, site.original, LIKELY)?;
        }
        builder.build_unconditional_branch(entered)?;
        builder.position_at_end(entered);
        Ok(())
    }

    fn is_before_deadline(&self, site: &Site<'a, '_>) -> Emitted<IntValue<'a>> {
        let now = referee::clock(site.ir);
        let deadline = read_slot(site, self.slot, Slot::Deadline)?;
        site.ir.builder.build_int_compare(IntPredicate::ULT, now, deadline, "")
    }
}

fn field<'a>(site: &Site<'a, '_>, record: PointerValue<'a>, number: u64) -> PointerValue<'a> {
    site.ir.offset(record, site.int(8 * number))
}

fn read_slot<'a>(site: &Site<'a, '_>, slot: PointerValue<'a>, which: Slot) -> Emitted<IntValue<'a>> {
    site.get_shared(field(site, slot, which as u64))
}

fn card<'a>(site: &Site<'a, '_>, shared: &mut Shared) -> Emitted<PointerValue<'a>> {
    let ir = site.ir;
    let fields = ir.context.i64_type().array_type(CARD_BYTES / 8);
    if site.job.moves_with_its_race() {
        return ir.builder.build_alloca(fields, "lanejam.card");
    }
    // No two sites of a function run at once, so they share one card.
    if shared.card.is_none() {
        let entry = ir.function.get_first_basic_block().expect("a function with a loop has a block");
        shared.card = Some(Value::of(memory::builder_at_start(ir, entry).build_alloca(fields, "lanejam.card")?));
    }
    Ok(shared.card.expect("it has just been made").basic().into_pointer_value())
}

impl<'a, 's> Race<'a, 's> {
    pub fn new(site: &'s Site<'a, 's>, shared: &mut Shared) -> Emitted<Self> {
        let ir = site.ir;
        let referee = referee::function(ir)?;
        let card = card(site, shared)?;
        let is_refereed = shared.variable(ir, ir.context.i64_type().into())?;
        // A short call reaches the exits too, if the original is the fallback.
        memory::builder_at_start(ir, site.entry).build_store(is_refereed, site.int(0))?;
        Ok(Self { site, referee, card, is_refereed })
    }

    fn is_refereed(&self) -> Emitted<IntValue<'a>> {
        self.site.equals(self.site.get(self.is_refereed)?, 1)
    }

    fn set_card(&self, which: Card, value: impl BasicValue<'a>) -> Emitted {
        self.site.ir.builder.build_store(field(self.site, self.card, which as u64), value).map(drop)
    }

    /// Goes on to the start of a version.
    pub fn choose(&self, verdict: &Verdict<'a>, sizes: &Sizes<'a>) -> Emitted {
        let site = self.site;
        let builder = &site.ir.builder;
        let unsettled = site.new_block();
        let bits = verdict.read(site)?;
        site.set(site.version, builder.build_and(bits, site.int(CHAMPION), "")?)?;
        let is_at_least = |kind| builder.build_int_compare(IntPredicate::UGE, bits, site.int(kind), "");
        site.leave_if(is_at_least(FINAL)?, site.start, [1, 1])?;
        site.leave_if(builder.build_not(is_at_least(WATCHED)?, "")?, unsettled, UNLIKELY)?;
        site.leave_if(verdict.is_before_deadline(site)?, site.start, LIKELY)?;
        builder.build_unconditional_branch(unsettled)?;

        builder.position_at_end(unsettled);
        let is_against_branches = site.job.has_contest(Contest::AgainstBranches);
        let is_shifting = is_against_branches || site.job.has_contest(Contest::Shifting);
        self.set_card(Card::Slot, verdict.slot)?;
        self.set_card(Card::Plans, site.runnable_plans()?)?;
        self.set_card(Card::IsShifting, site.int(is_shifting.into()))?;
        self.set_card(Card::IsAgainstBranches, site.int(is_against_branches.into()))?;
        self.set_card(Card::IsPromising, site.int(sizes.is_promising.into()))?;
        self.set_card(Card::Iterations, sizes.iterations)?;
        self.set_card(Card::WorkEach, sizes.work_each)?;
        self.set_card(Card::Grain, site.int(site.job.grain().unwrap_or(0).into()))?;
        site.set(self.is_refereed, site.int(1))?;
        self.start_next(Event::Begin)
    }

    fn call_referee(&self, event: Event) -> Emitted<IntValue<'a>> {
        let site = self.site;
        let done = if let Event::Pause = event { site.get(site.done)? } else { site.int(0) };
        let args = [self.card.into(), site.int(event as u64).into(), done.into()];
        let call = site.ir.builder.build_call(self.referee, &args, "")?;
        call.set_call_convention(referee::PRESERVE_MOST);
        Ok(call.try_as_basic_value().unwrap_basic().into_int_value())
    }

    fn start_next(&self, event: Event) -> Emitted {
        let site = self.site;
        site.set(site.version, self.call_referee(event)?)?;
        if site.job.grain().is_some() {
            site.set(site.stop, site.get(field(self.site, self.card, Card::Stop as u64))?)?;
        }
        site.ir.builder.build_unconditional_branch(site.start).map(drop)
    }

    pub fn pauses(&self) -> Emitted<Pauses<'a>> {
        let site = self.site;
        let builder = &site.ir.builder;
        let [after_plan, after_fallback, next_strip] = [(); 3].map(|()| site.new_block());
        builder.position_at_end(after_plan);
        site.leave_if(site.equals(site.get(site.stop)?, NEVER as u64)?, site.fallback, LIKELY)?;
        builder.build_unconditional_branch(next_strip)?;

        // The card holds the stop while the fallback runs, which spares that a register.
        builder.position_at_end(after_fallback);
        site.set(site.done, site.get(field(self.site, self.card, Card::Stop as u64))?)?;
        builder.build_unconditional_branch(next_strip)?;

        builder.position_at_end(next_strip);
        self.start_next(Event::Pause)?;
        Ok(Pauses { after_plan, after_fallback })
    }

    /// Tells the referee when a plan or the fallback leaves the loop.
    pub fn end_at(&self, exits: &[Block]) -> Emitted {
        let site = self.site;
        let builder = &site.ir.builder;
        let untimed = if site.job.resumes_original() { &[][..] } else { &site.job.region.blocks };
        for &exit in exits {
            let Some(ours) = exit.split_off_predecessors_outside(untimed) else { continue };
            let [test, report, onward] = [(); 3].map(|()| site.new_block());
            ours.divert(exit, Block::of(test), Block::of(onward));
            builder.position_at_end(test);
            let branch = builder.build_conditional_branch(self.is_refereed()?, report, onward)?;
            super::statements::weigh(site.ir, branch, UNLIKELY);
            builder.position_at_end(report);
            self.call_referee(Event::End)?;
            builder.build_unconditional_branch(onward)?;
            builder.position_at_end(onward);
            builder.build_unconditional_branch(exit.basic())?;
        }
        Ok(())
    }
}

pub fn make_relaxed(access: InstructionValue) {
    access.set_alignment(8).expect("8 is a power of two");
    access.set_atomic_ordering(AtomicOrdering::Monotonic).expect("loads and stores can be monotonic");
}
