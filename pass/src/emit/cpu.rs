//! The run-time CPU test. It needs no library, so it works in static binaries and in constructors.

use inkwell::basic_block::BasicBlock;
use inkwell::module::Linkage;
use inkwell::values::{BasicValue, GlobalValue, IntValue};
use inkwell::{AtomicOrdering, GlobalVisibility, IntPredicate};

use super::Emitted;
use super::assembly::assembly;
use crate::llvm::edit::Editor;

const CACHE: &str = "lanejam.cpu_level";

/// Leaves 1 in `esi`, or 2 with AVX2, or 3 with AVX-512, each only if the operating system saves its registers.
/// It keeps `rbx`, which may be the frame's base pointer and so cannot be named as clobbered.
const TEST: &str = "
    movq %rbx, %rdi
    movl $$1, %esi
    xorl %eax, %eax
    cpuid
    cmpl $$7, %eax
    jb 9f
    movl $$1, %eax
    cpuid
    notl %ecx
    testl $$0x38801000, %ecx  # FMA, POPCNT, OSXSAVE, AVX, F16C
    jnz 9f
    movl $$0x80000001, %eax
    cpuid
    testl $$0x20, %ecx  # LZCNT
    jz 9f
    movl $$7, %eax
    xorl %ecx, %ecx
    cpuid
    xorl %ecx, %ecx
    xgetbv
    notl %eax
    notl %ebx
    testl $$0x6, %eax  # XMM and YMM state
    jnz 9f
    testl $$0x128, %ebx  # BMI1, AVX2, BMI2
    jnz 9f
    incl %esi
    testl $$0xe0, %eax  # mask and ZMM state
    jnz 9f
    testl $$0xd0030000, %ebx  # AVX-512 F, DQ, CD, BW, VL
    jnz 9f
    incl %esi
9:  movq %rdi, %rbx";

fn cache<'a>(ir: &Editor<'a>) -> GlobalValue<'a> {
    ir.module.get_global(CACHE).unwrap_or_else(|| {
        let cache = ir.module.add_global(ir.context.i32_type(), None, CACHE);
        cache.set_initializer(&ir.context.i32_type().const_zero());
        // In a comdat it could be discarded from under an object whose hidden symbols were made local.
        cache.set_linkage(Linkage::LinkOnceODR);
        cache.set_visibility(GlobalVisibility::Hidden);
        cache
    })
}

/// The CPU's level. Threads that race to find it all store the same number.
pub fn level<'a>(ir: &Editor<'a>, before: BasicBlock<'a>) -> Emitted<IntValue<'a>> {
    let builder = &ir.builder;
    let int = ir.context.i32_type();
    let cache = cache(ir).as_pointer_value();
    ir.allow_globals();
    let start = builder.get_insert_block().expect("the builder has a position");
    let [unknown, known] = ["lanejam.cpuid", "lanejam.cpu"].map(|name| ir.context.prepend_basic_block(before, name));
    let cached = builder.build_load(int, cache, "")?;
    builder.build_conditional_branch(
        builder.build_int_compare(IntPredicate::EQ, cached.into_int_value(), int.const_zero(), "")?,
        unknown,
        known,
    )?;

    builder.position_at_end(unknown);
    let ty = int.fn_type(&[], false);
    let test = assembly(ir, ty, TEST, "={si},~{ax},~{di},~{cx},~{dx},~{flags}", true);
    let found = builder.build_indirect_call(ty, test, &[], "")?.try_as_basic_value().unwrap_basic();
    let store = builder.build_store(cache, found)?;
    builder.build_unconditional_branch(known)?;
    for access in cached.as_instruction_value().into_iter().chain([store]) {
        access.set_atomic_ordering(AtomicOrdering::Monotonic).expect("loads and stores can be monotonic");
    }

    builder.position_at_end(known);
    let level = builder.build_phi(int, "")?;
    level.add_incoming(&[(&cached, start), (&found, unknown)]);
    Ok(level.as_basic_value().into_int_value())
}
