//! The function under the pass, with LLVM's analyses of it.

use std::iter::successors;

use itertools::Itertools;
use llvm_sys::core::{LLVMCountBasicBlocks, LLVMGetFirstFunction, LLVMGetGlobalParent, LLVMGetNextFunction};

use super::debug::Location;
use super::ffi::{self, Effects, Platform};
use super::value::{self, Block, Value};

#[derive(Clone, Copy)]
pub struct Host {
    pub(super) raw: ffi::Host,
    pub function: Value,
    /// Link-time optimization will work on the function again, and may inline it anywhere.
    pub is_before_link: bool,
}

/// Describes the IR as it was before the pass changed it.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Loop(pub(super) ffi::Loop);

impl Platform {
    /// Linux, outside the kernel.
    pub fn is_hosted(self) -> bool {
        self.is_linux && !self.is_kernel
    }

    /// Whether `errno` is found by calling `__errno_location`.
    pub fn has_errno_location(self) -> bool {
        self.is_hosted() && !self.is_android
    }
}

impl Host {
    pub fn loops_in(self, parent: Option<Loop>) -> Vec<Loop> {
        // SAFETY: the bridge takes null for the whole function.
        ffi::listed(|list| unsafe { ffi::bridge_loops(self.raw, parent.map_or(std::ptr::null_mut(), |lp| lp.0), list) })
            .map(Loop)
            .collect()
    }

    /// Each block comes after those that lead to it within an iteration.
    pub fn blocks(self, lp: Loop) -> Vec<Block> {
        // SAFETY: the loop is this function's.
        ffi::listed(|list| unsafe { ffi::bridge_loop_blocks(self.raw, lp.0, list) }).map(Block).collect()
    }

    pub fn block_count(self) -> usize {
        // SAFETY: it is a function.
        unsafe { LLVMCountBasicBlocks(self.function.0) as usize }
    }

    pub fn calls_itself(self) -> bool {
        self.function.users().any(|user| user.block().is_some_and(|block| block.function() == self.function))
    }

    pub fn calling_convention(self) -> u32 {
        // SAFETY: it is a function.
        unsafe { llvm_sys::core::LLVMGetFunctionCallConv(self.function.0) }
    }

    pub fn loop_of(self, block: Block) -> Option<Loop> {
        // SAFETY: the block is this function's.
        Some(Loop(unsafe { ffi::bridge_loop_of(self.raw, block.0) })).filter(|lp| !lp.0.is_null())
    }

    /// The least of ScalarEvolution's bound and a profile's estimate.
    pub fn expected_trips(self, lp: Loop) -> Option<u32> {
        // SAFETY: the loop is this function's.
        unsafe { [ffi::bridge_most_trips(self.raw, lp.0), ffi::bridge_profiled_trips(lp.0)] }
            .into_iter()
            .filter(|&trips| trips > 0)
            .min()
    }

    /// Whether a profile shows that the function was never called.
    pub fn never_ran(self) -> bool {
        // SAFETY: the host is live.
        unsafe { ffi::bridge_never_ran(self.raw) }
    }

    pub fn is_induction(self, phi: Value) -> bool {
        // SAFETY: any value may be asked.
        unsafe { ffi::bridge_is_induction(self.raw, phi.0) }
    }

    pub fn signed_range(self, integer: Value) -> (i128, i128) {
        assert!(integer.scalar().is_some_and(|scalar| !scalar.is_float()));
        let mut ends = [0; 2];
        // SAFETY: it is an integer of at most 64 bits.
        unsafe { ffi::bridge_signed_range(self.raw, integer.0, &mut ends) };
        (ends[0].into(), ends[1].into())
    }

    pub fn always_readable(self, load: Value, lp: Loop) -> bool {
        // SAFETY: it is a load.
        load.opcode() == "load" && unsafe { ffi::bridge_always_readable(self.raw, load.0, lp.0) }
    }

    /// The indexes of a `getelementptr`, each with its scale, and its constant offset.
    pub fn address_terms(self, address: Value) -> Option<(Vec<[Value; 2]>, Value)> {
        // SAFETY: any value may be asked.
        let terms: Vec<_> =
            ffi::listed(|list| unsafe { ffi::bridge_address_terms(self.raw, address.0, list) }).map(Value).collect();
        let (&offset, indexes) = terms.split_last()?;
        Some((indexes.as_chunks().0.to_vec(), offset))
    }

    pub fn effects(self, call: Value) -> Effects {
        assert_eq!(call.opcode(), "call");
        // SAFETY: it is a call.
        unsafe { ffi::bridge_call_effects(self.raw, call.0) }
    }

    pub fn has_feature(self, feature: &str) -> bool {
        // SAFETY: the text outlives the call.
        unsafe { ffi::bridge_has_feature(self.raw, format!("+{feature}").as_str().into()) }
    }

    /// The vector width that the function's target prefers.
    pub fn vector_bits(self) -> u32 {
        // SAFETY: the host is live.
        unsafe { ffi::bridge_vector_bits(self.raw) }
    }

    pub fn platform(self) -> Platform {
        // SAFETY: it is a function.
        unsafe { ffi::bridge_platform(self.function.0) }
    }

    /// Whether the function is one of several versions that an ifunc chooses from.
    pub fn is_version(self) -> bool {
        // SAFETY: it is a function.
        unsafe { ffi::bridge_is_version(self.function.0) }
    }

    pub fn module_functions(self) -> impl Iterator<Item = Value> {
        // SAFETY: each function comes from the module's own list.
        unsafe {
            successors(value::value(LLVMGetFirstFunction(LLVMGetGlobalParent(self.function.0))), |f| {
                value::value(LLVMGetNextFunction(f.0))
            })
        }
    }

    pub fn wants_remarks(self) -> bool {
        // SAFETY: the host is live.
        unsafe { ffi::bridge_wants_remarks(self.raw) }
    }

    pub fn remark(self, lp: Loop, location: Option<Location>, transformed: bool, message: &str) {
        let location = location.map_or(std::ptr::null_mut(), Location::raw);
        // SAFETY: the text outlives the call, and the location may be null.
        unsafe { ffi::bridge_remark(self.raw, lp.0, location, transformed, message.into()) }
    }

    pub fn diagnose(self, is_error: bool, message: &str) {
        // SAFETY: the text outlives the call.
        unsafe { ffi::bridge_diagnose(self.raw, is_error, message.into()) }
    }

    pub fn abort(self, message: &str) -> ! {
        // SAFETY: the text outlives the call.
        unsafe { ffi::bridge_abort(message.into()) }
    }
}

impl Loop {
    pub fn contains(self, block: Block) -> bool {
        // SAFETY: both handles are live.
        unsafe { ffi::bridge_loop_contains(self.0, block.0) }
    }

    pub fn header(self) -> Block {
        // SAFETY: the handle is live.
        Block(unsafe { ffi::bridge_loop_header(self.0) })
    }

    /// The preheader and the latch, if the loop has one of each and exit blocks of its own.
    pub fn ends(self) -> Option<(Block, Block)> {
        // SAFETY: the handle is live.
        unsafe { value::block(ffi::bridge_loop_preheader(self.0)).zip(value::block(ffi::bridge_loop_latch(self.0))) }
    }

    /// The one block outside the loop that its latch leads to.
    pub fn latch_exit(self) -> Option<Block> {
        let (_, latch) = self.ends()?;
        latch.successors().into_iter().filter(|&next| !self.contains(next)).exactly_one().ok()
    }

    /// The value of a piece of loop metadata; 1 if it has none.
    pub fn option(self, name: &str) -> Option<u32> {
        // SAFETY: the text outlives the call.
        unsafe { ffi::bridge_loop_option(self.0, name.into()) }.try_into().ok()
    }
}
