//! Under the option `count=FILE`, counts what becomes of each entry into a transformed loop.
//!
//! A loop has many ways out, so nothing is counted there. An entry counts as too short at first, and its count moves
//! as it gets further. In a race of strips, it so ends up with the version that ran last.

use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

use inkwell::basic_block::BasicBlock;
use inkwell::module::Linkage;
use inkwell::values::{BasicValue, IntValue, PointerValue};
use inkwell::{AtomicOrdering, AtomicRMWBinOp, IntPredicate};
use lanejam_formats::counts::{COUNT_BYTES, SLOT_BYTES, Way};
use lanejam_plan::cost::race::ORIGINAL;
use lanejam_plan::ir::program::Milestone;

use super::assembly::assembly;
use super::race::make_relaxed;
use super::site::Site;
use super::statements::LIKELY;
use super::{Emitted, Shared};

const PAGE_BYTES: u64 = 4096;

// The numbers of x86-64 Linux. The system is called directly, so that `errno` keeps its value.
const OPEN: u64 = 2;
const CLOSE: u64 = 3;
const LSEEK: u64 = 8;
const MMAP: u64 = 9;
const OPEN_READ_WRITE: u64 = 2;
const PROTECT_READ_WRITE: u64 = 3;
const MAP_SHARED: u64 = 1;
const SEEK_END: u64 = 2;

/// Where a loop's counts are kept.
pub struct Slot {
    pub file: PathBuf,
    pub number: u64,
}

/// Does nothing for a job without a slot.
#[derive(Clone, Copy)]
pub struct Counters<'a, 's> {
    site: &'s Site<'a, 's>,
    counting: Option<Counting<'a>>,
}

#[derive(Clone, Copy)]
struct Counting<'a> {
    /// The address of the slot.
    counts: IntValue<'a>,
    /// The [`Way`] under which this entry is counted so far.
    way: PointerValue<'a>,
    /// A global with the [`Way`] of an entry that the race gives to the original. A plan that never gets to its vector
    /// code loses the race too, so this is the reason why its latest try did not, if there is one.
    loss: PointerValue<'a>,
    /// The [`Way`] of the furthest [`Milestone`] that this entry has reached.
    progress: PointerValue<'a>,
}

impl<'a, 's> Counters<'a, 's> {
    /// Counts an entry.
    pub fn enter(site: &'s Site<'a, 's>, shared: &mut Shared) -> Emitted<Self> {
        let mut counters = Self { site, counting: None };
        let Some(slot) = &site.job.slot else { return Ok(counters) };
        site.ir.allow_globals();
        let way = shared.variable(site.ir, site.ir.context.i64_type().into())?;
        let loss = counters.global(counters.number(Way::LostRace));
        let progress = shared.variable(site.ir, site.ir.context.i64_type().into())?;
        let counting = Counting { counts: counters.address_of(slot, shared)?, way, loss, progress };
        site.set(way, counters.number(Way::TooShort))?;
        site.set(progress, counters.number(Way::TooShort))?;
        counters.add(counting, AtomicRMWBinOp::Add)?;
        counters.counting = Some(counting);
        Ok(counters)
    }

    /// The tests on entry that follow are guards.
    pub fn passes_count_tests(&self) -> Emitted {
        self.recount(|_| Ok(self.number(Way::FailedGuard)))
    }

    pub fn passes_entry(&self) -> Emitted {
        let Some(counting) = self.counting else { return Ok(()) };
        self.recount(|_| {
            let is_old = self.site.equals(self.site.runnable_plans()?, 0)?;
            self.select(is_old, self.number(Way::OldCpu), self.site.get_shared(counting.loss)?)
        })
    }

    /// This version is about to run the loop, or a strip of it.
    pub fn starts(&self, version: IntValue<'a>) -> Emitted {
        let Some(counting) = self.counting else { return Ok(()) };
        let is_original = self.site.equals(version, ORIGINAL)?;
        let loss = self.select(is_original, self.site.get_shared(counting.loss)?, self.number(Way::LostRace))?;
        self.write(counting.loss, loss)?;
        self.recount(|way| self.select(is_original, self.if_original_runs(way)?, self.number(Way::Vector)))
    }

    /// A plan may go on in scalar code, so an entry counts by the furthest milestone that any of its strips has reached.
    pub fn reached(&self, milestone: Milestone) -> Emitted {
        let Some(counting) = self.counting else { return Ok(()) };
        let before = self.site.get(counting.progress)?;
        let progress = match milestone {
            Milestone::WarmUp => before,
            Milestone::Guards => self.select(self.is_vector(before)?, before, self.number(Way::FailedGuard))?,
            Milestone::Episode => self.number(Way::Vector),
        };
        self.site.set(counting.progress, progress)?;
        self.write(counting.loss, self.if_original_runs(progress)?)?;
        self.recount(|_| Ok(progress))
    }

    /// What becomes of an entry's [`Way`] when the original takes over.
    fn if_original_runs(&self, way: IntValue<'a>) -> Emitted<IntValue<'a>> {
        self.select(self.is_vector(way)?, self.number(Way::LostRace), way)
    }

    fn is_vector(&self, way: IntValue<'a>) -> Emitted<IntValue<'a>> {
        self.site.equals(way, Way::Vector as u64)
    }

    /// A block that counts a plan's refusal to run, on the way to `onward`.
    pub fn declined(&self, onward: BasicBlock<'a>) -> Emitted<BasicBlock<'a>> {
        if self.counting.is_none() {
            return Ok(onward);
        }
        let block = self.site.new_block();
        self.site.ir.builder.position_at_end(block);
        self.reached(Milestone::Guards)?;
        self.site.ir.builder.build_unconditional_branch(onward)?;
        Ok(block)
    }

    fn recount(&self, new_way: impl FnOnce(IntValue<'a>) -> Emitted<IntValue<'a>>) -> Emitted {
        let Some(counting) = self.counting else { return Ok(()) };
        self.add(counting, AtomicRMWBinOp::Sub)?;
        self.site.set(counting.way, new_way(self.site.get(counting.way)?)?)?;
        self.add(counting, AtomicRMWBinOp::Add)
    }

    fn add(&self, counting: Counting<'a>, operation: AtomicRMWBinOp) -> Emitted {
        let site = self.site;
        let builder = &site.ir.builder;
        let offset = builder.build_int_mul(site.get(counting.way)?, site.int(COUNT_BYTES), "")?;
        let counts = builder.build_int_to_ptr(counting.counts, site.ir.context.ptr_type(Default::default()), "")?;
        builder.build_atomicrmw(operation, site.ir.offset(counts, offset), site.int(1), AtomicOrdering::Monotonic)?;
        Ok(())
    }

    fn write(&self, global: PointerValue<'a>, value: IntValue<'a>) -> Emitted {
        self.site.ir.builder.build_store(global, value).map(make_relaxed)
    }

    fn number(&self, way: Way) -> IntValue<'a> {
        self.site.int(way as u64)
    }

    fn select(&self, condition: IntValue<'a>, yes: IntValue<'a>, no: IntValue<'a>) -> Emitted<IntValue<'a>> {
        Ok(self.site.ir.builder.build_select(condition, yes, no, "")?.into_int_value())
    }

    /// Maps the slot on the first entry. Threads that race to do so each get a mapping of the same bytes.
    fn address_of(&self, slot: &Slot, shared: &mut Shared) -> Emitted<IntValue<'a>> {
        let site = self.site;
        let builder = &site.ir.builder;
        let cache = self.global(site.int(0));
        let address = shared.variable(site.ir, site.ir.context.i64_type().into())?;
        let cached = self.site.get_shared(cache)?;
        site.set(address, cached)?;
        let known = site.new_block();
        site.leave_if(builder.build_not(site.equals(cached, 0)?, "")?, known, LIKELY)?;

        let mapped = self.map(slot)?;
        self.write(cache, mapped)?;
        site.set(address, mapped)?;
        builder.build_unconditional_branch(known)?;
        builder.position_at_end(known);
        site.get(address)
    }

    /// If the file has gone, the counts go to memory that nobody reads.
    fn map(&self, slot: &Slot) -> Emitted<IntValue<'a>> {
        let site = self.site;
        let context = site.ir.context;
        let builder = &site.ir.builder;
        let address = |global| builder.build_ptr_to_int(global, context.i64_type(), "");
        let path = address(self.global(context.const_string(slot.file.as_os_str().as_bytes(), true)))?;
        let offset = slot.number * SLOT_BYTES;
        let in_page = offset % PAGE_BYTES;

        let file = self.system_call(OPEN, &[path, site.int(OPEN_READ_WRITE)])?;
        let [anywhere, length, protection, sharing, start] =
            [0, PAGE_BYTES, PROTECT_READ_WRITE, MAP_SHARED, offset - in_page].map(|number| site.int(number));
        let page = self.system_call(MMAP, &[anywhere, length, protection, sharing, file, start])?;
        let file_bytes = self.system_call(LSEEK, &[file, site.int(0), site.int(SEEK_END)])?;
        self.system_call(CLOSE, &[file])?;

        let spare = context.i64_type().array_type((SLOT_BYTES / COUNT_BYTES) as u32).const_zero();
        let has_failed = builder.build_int_compare(IntPredicate::SLT, page, site.int(0), "")?;
        let is_short = builder.build_int_compare(IntPredicate::SLT, file_bytes, site.int(offset + SLOT_BYTES), "")?;
        let has_failed = builder.build_or(has_failed, is_short, "")?;
        self.select(has_failed, address(self.global(spare))?, builder.build_int_add(page, site.int(in_page), "")?)
    }

    fn system_call(&self, number: u64, arguments: &[IntValue<'a>]) -> Emitted<IntValue<'a>> {
        let ir = self.site.ir;
        let word = ir.context.i64_type();
        let registers = ["{ax}", "{di}", "{si}", "{dx}", "{r10}", "{r8}", "{r9}"][..=arguments.len()].join(",");
        let constraints = format!("={{ax}},{registers},~{{cx}},~{{r11}},~{{memory}},~{{flags}}");
        let operands: Vec<_> = [self.site.int(number)].iter().chain(arguments).map(|&operand| operand.into()).collect();
        let signature = word.fn_type(&vec![word.into(); operands.len()], false);
        let callee = assembly(ir, signature, "syscall", &constraints, true);
        let call = ir.builder.build_indirect_call(signature, callee, &operands, "")?;
        Ok(call.try_as_basic_value().unwrap_basic().into_int_value())
    }

    fn global(&self, contents: impl BasicValue<'a>) -> PointerValue<'a> {
        let ty = contents.as_basic_value_enum().get_type();
        let global = self.site.ir.module.add_global(ty, None, "lanejam.counts");
        global.set_initializer(&contents);
        global.set_linkage(Linkage::Internal);
        global.as_pointer_value()
    }
}
