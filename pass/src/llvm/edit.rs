//! Changing the IR: inkwell's builder, and the edits that it lacks.

use std::mem::ManuallyDrop;

use inkwell::basic_block::BasicBlock;
use inkwell::builder::Builder;
use inkwell::context::ContextRef;
use inkwell::module::Module;
use inkwell::types::{AsTypeRef, BasicTypeEnum};
use inkwell::values::{AsValueRef, BasicValueEnum, FunctionValue, InstructionValue, IntValue, PointerValue};
use llvm_sys::core::*;
use llvm_sys::debuginfo::LLVMInstructionGetDebugLoc;

use super::ffi;
use super::host::{Host, Loop};
use super::value::{Block, Value};

pub struct Editor<'a> {
    pub context: ContextRef<'a>,
    /// The host owns the module, so it must not be dropped.
    pub module: ManuallyDrop<Module<'a>>,
    pub function: FunctionValue<'a>,
    pub builder: Builder<'a>,
}

impl Value {
    pub fn of(value: impl AsValueRef) -> Self {
        Self(value.as_value_ref())
    }

    pub fn basic<'a>(self) -> BasicValueEnum<'a> {
        // SAFETY: the handle is live; inkwell checks that its type is a basic one.
        unsafe { BasicValueEnum::new(self.0) }
    }

    pub fn instruction<'a>(self) -> InstructionValue<'a> {
        assert!(self.block().is_some());
        // SAFETY: it is an instruction.
        unsafe { InstructionValue::new(self.0) }
    }

    /// The instructions of a function.
    pub fn body(self) -> impl Iterator<Item = Self> {
        // SAFETY: the handle is live; inkwell checks that it is a function.
        let function = unsafe { FunctionValue::new(self.0) }.expect("the value is a function");
        function.get_basic_block_iter().flat_map(|block| Block::of(block).instructions())
    }

    pub fn set_operand(self, at: usize, operand: impl AsValueRef) {
        assert!(at < self.operands().len());
        // SAFETY: the operand exists.
        unsafe { LLVMSetOperand(self.0, at as u32, operand.as_value_ref()) }
    }

    pub fn set_incoming(self, from: Block, value: impl AsValueRef) {
        self.set_operand(
            self.incoming().iter().position(|edge| edge.0 == from).expect("the block leads to the phi"),
            value,
        );
    }

    pub fn add_incoming(self, mut from: Block, value: impl AsValueRef) {
        assert_eq!(self.opcode(), "phi");
        // SAFETY: it is a phi, and each list has one element.
        unsafe { LLVMAddIncoming(self.0, &mut value.as_value_ref(), &mut from.0, 1) }
    }

    /// Moves this instruction and the rest of its block into a new one, which the old one then leads to.
    pub fn split_block(self) -> Block {
        assert!(self.block().is_some() && self.opcode() != "phi");
        // SAFETY: it is an instruction that may start a block.
        Block(unsafe { ffi::bridge_split_block(self.0) })
    }

    /// Gives an instruction the source position of the one that it stands for.
    pub fn locate_at(self, original: Self) {
        assert!(self.block().is_some() && original.block().is_some());
        // SAFETY: both are instructions.
        unsafe { ffi::bridge_copy_position(original.0, self.0) }
    }
}

impl Host {
    /// Makes LLVM work out anew which static variables have their address taken. This reads the whole module.
    pub fn reanalyze_globals(self) {
        // SAFETY: the host is live.
        unsafe { ffi::bridge_reanalyze_globals(self.raw) }
    }

    /// Makes LLVM find the loops anew, and give each value that leaves one a phi. No `Loop` from before may be used again.
    pub fn reanalyze_loops(self) {
        // SAFETY: the host is live.
        unsafe { ffi::bridge_reanalyze_loops(self.raw) }
    }

    /// Changes nothing that the loop computes. The analyses must still be valid.
    pub fn exit_on_equality(self, lp: Loop) {
        // SAFETY: the loop is this function's.
        unsafe { ffi::bridge_exit_on_equality(self.raw, lp.0) }
    }
}

impl Block {
    pub fn of(block: BasicBlock) -> Self {
        Self(block.as_mut_ptr())
    }

    pub fn basic<'a>(self) -> BasicBlock<'a> {
        // SAFETY: the handle is live.
        unsafe { BasicBlock::new(self.0) }.expect("a handle is not null")
    }

    /// Makes the edge to `to` enter `first` instead; the phis of `to` then expect `last`.
    pub fn divert(self, to: Self, first: Self, last: Self) {
        // SAFETY: all four are blocks of one function.
        unsafe { ffi::bridge_divert(self.0, to.0, first.0, last.0) }
    }

    /// Does nothing unless the block is the only successor of its only predecessor.
    pub fn merge_into_predecessor(self) {
        // SAFETY: the handle is live, and is consumed.
        unsafe { ffi::bridge_merge_into_predecessor(self.0) }
    }

    /// Leads the edges that come from outside `region` through one new block. `None` if there are none.
    pub fn split_off_predecessors_outside(self, region: &[Self]) -> Option<Self> {
        // SAFETY: the handles are transparent, and the slice comes with its length.
        super::value::block(unsafe { ffi::bridge_split_off_predecessors(self.0, region.as_ptr().cast(), region.len()) })
    }

    /// Adds an option to the loop of which this is the latch, and drops those that start with any of `dropped`.
    pub fn set_loop_option(self, name: &str, value: u32, dropped: &[&str]) {
        let dropped = dropped.join(" ");
        // SAFETY: the texts outlive the call.
        unsafe { ffi::bridge_set_loop_option(self.terminator().0, name.into(), value, dropped.as_str().into()) }
    }
}

impl<'a> Editor<'a> {
    pub fn new(host: Host) -> Self {
        // SAFETY: the function and its module are live, and the module is never dropped.
        let (function, module) =
            unsafe { (FunctionValue::new(host.function.0), Module::new(LLVMGetGlobalParent(host.function.0))) };
        let (context, module) = (module.get_context(), ManuallyDrop::new(module));
        Self {
            builder: context.create_builder(),
            context,
            module,
            function: function.expect("the pass runs on a function"),
        }
    }

    /// An editor for another function of the same module.
    pub fn for_function(&self, function: FunctionValue<'a>) -> Self {
        // SAFETY: the module is live, and is never dropped.
        let module = ManuallyDrop::new(unsafe { Module::new(self.module.as_mut_ptr()) });
        Self { builder: self.context.create_builder(), context: self.context, module, function }
    }

    pub fn current_block(&self) -> Block {
        Block::of(self.builder.get_insert_block().expect("the builder has a position"))
    }

    /// New instructions take this one's source position.
    pub fn locate_at(&self, instruction: Value) {
        assert!(instruction.block().is_some());
        // SAFETY: it is an instruction; a null location is allowed.
        unsafe { LLVMSetCurrentDebugLocation2(self.builder.as_mut_ptr(), LLVMInstructionGetDebugLoc(instruction.0)) }
    }

    pub fn freeze(&self, value: BasicValueEnum<'a>) -> BasicValueEnum<'a> {
        // SAFETY: the builder has a position, as for every other instruction.
        Value(unsafe { LLVMBuildFreeze(self.builder.as_mut_ptr(), value.as_value_ref(), c"".as_ptr()) }).basic()
    }

    /// Inserts a copy of a call, without the promises that held only in its own place.
    pub fn copy_call(&self, call: Value) -> Value {
        assert_eq!(call.opcode(), "call");
        // SAFETY: it is a call, and the builder has a position.
        unsafe {
            let copy = ffi::bridge_copy_call(call.0);
            LLVMInsertIntoBuilder(self.builder.as_mut_ptr(), copy);
            Value(copy)
        }
    }

    /// Inserts a call of the overload that fits. The arguments are those that it takes in LLVM 22.
    pub fn call_intrinsic(
        &self,
        name: &str,
        result: Option<BasicTypeEnum<'a>>,
        arguments: &[BasicValueEnum<'a>],
    ) -> Value {
        self.call_intrinsic_with_words(name, result, arguments, &[])
    }

    /// The words follow the arguments, as metadata.
    pub fn call_intrinsic_with_words(
        &self,
        name: &str,
        result: Option<BasicTypeEnum<'a>>,
        arguments: &[BasicValueEnum<'a>],
        words: &[&str],
    ) -> Value {
        let result = result.map_or(self.context.void_type().as_type_ref(), |ty| ty.as_type_ref());
        let words = words.iter().map(|word| self.context.metadata_string(word).as_value_ref());
        let arguments: Vec<_> = arguments.iter().map(AsValueRef::as_value_ref).chain(words).collect();
        // SAFETY: the builder has a position, the text outlives the call, and the list comes with its length.
        Value(unsafe {
            ffi::bridge_call_intrinsic(
                self.builder.as_mut_ptr(),
                name.into(),
                result,
                arguments.as_ptr(),
                arguments.len(),
            )
        })
    }

    /// Makes no promise about bounds, so it is never poison.
    pub fn offset(&self, address: PointerValue<'a>, bytes: IntValue<'a>) -> PointerValue<'a> {
        // SAFETY: one index into bytes is always well formed.
        unsafe { self.builder.build_gep(self.context.i8_type(), address, &[bytes], "") }
            .expect("the builder has a position")
    }

    /// Copies a loop, to be entered from `entry`. Replaces `values` with their copies, and returns the new blocks.
    pub fn copy_loop(&self, blocks: &[Block], preheader: Block, entry: Block, values: &mut [Value]) -> Vec<Block> {
        // SAFETY: the handles are transparent, and each slice comes with its length.
        let copy = |list| unsafe {
            ffi::bridge_copy_loop(
                blocks.as_ptr().cast(),
                blocks.len(),
                preheader.0,
                entry.0,
                values.as_mut_ptr().cast(),
                values.len(),
                list,
            );
        };
        ffi::listed(copy).map(Block).collect()
    }

    /// Turns stack slots that are only loaded and stored into SSA values.
    pub fn promote(&self, variables: Vec<Value>) {
        // SAFETY: the handles are transparent; the slots are deleted, and their handles consumed.
        unsafe { ffi::bridge_promote(self.function.as_value_ref(), variables.as_ptr().cast(), variables.len()) }
    }

    /// Moves blocks, entered only through the first, into a function of their own.
    pub fn outline(&self, blocks: &[Block], suffix: &str, saves_registers: bool) -> Option<FunctionValue<'a>> {
        // SAFETY: the handles are transparent, the text outlives the call, and the result is a function or null.
        unsafe {
            FunctionValue::new(ffi::bridge_outline(
                blocks.as_ptr().cast(),
                blocks.len(),
                suffix.into(),
                saves_registers,
            ))
        }
    }

    /// Keeps LLVM from fitting the function to the calls that it has now.
    pub fn expect_more_calls(&self) {
        // SAFETY: the function is live.
        unsafe { ffi::bridge_mark_used(self.function.as_value_ref()) }
    }

    /// Lets the function read and write global variables, whatever LLVM has inferred of it.
    pub fn allow_globals(&self) {
        // SAFETY: the function is live.
        unsafe { ffi::bridge_allow_globals(self.function.as_value_ref()) }
    }

    pub fn writes_intel_syntax(&self) -> bool {
        // SAFETY: the function is live.
        unsafe { ffi::bridge_writes_intel_syntax(self.function.as_value_ref()) }
    }
}

/// Whether two functions have the same attributes and instructions. Most metadata is not compared.
pub fn are_identical(a: FunctionValue, b: FunctionValue) -> bool {
    // SAFETY: both functions are live.
    unsafe { ffi::bridge_are_identical(a.as_value_ref(), b.as_value_ref()) }
}

/// Deletes `old`, whose callers call `new` instead. The handle of `old` must not be used again.
pub fn replace_function(old: FunctionValue, new: FunctionValue) {
    old.replace_all_uses_with(new);
    // SAFETY: nothing uses it any more, and no analysis has seen it.
    unsafe { old.delete() }
}

/// Runs LLVM's verifier, which prints what it objects to.
pub fn is_valid(function: FunctionValue) -> bool {
    // SAFETY: the function is live.
    unsafe { ffi::bridge_is_valid(function.as_value_ref()) }
}
