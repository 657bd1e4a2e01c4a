//! What later passes and the back end may do to floating-point code.

use llvm_sys::core::{
    LLVMCanValueUseFastMathFlags, LLVMGetAggregateElement, LLVMGetFastMathFlags, LLVMIsAGlobalVariable,
    LLVMIsGlobalConstant,
};
use llvm_sys::prelude::LLVMValueRef;
use llvm_sys::{LLVMFastMathAllowContract, LLVMFastMathAllowReassoc, LLVMFastMathFlags, LLVMFastMathNone};

use super::ffi;
use super::host::{Host, Loop};
use super::value::Value;

unsafe extern "C" {
    safe fn bridge_fuses_unmarked() -> bool;
    fn bridge_has_vector_variant(host: ffi::Host, call: LLVMValueRef) -> bool;
    fn bridge_distance(host: ffi::Host, from: LLVMValueRef, to: LLVMValueRef) -> i64;
    fn bridge_stride(host: ffi::Host, load: LLVMValueRef, lp: ffi::Loop) -> i64;
    fn bridge_has_profile(instruction: LLVMValueRef) -> bool;
}

impl Value {
    pub fn is_float(self) -> bool {
        self.scalar().is_some_and(|scalar| scalar.is_float())
    }

    /// The first lane of a constant vector. Any other value stands for itself.
    pub fn first_lane(self) -> Self {
        if !self.is_vector() || !self.is_constant() {
            return self;
        }
        // SAFETY: it is a constant. The answer is null for one whose lanes are not known.
        let lane = unsafe { LLVMGetAggregateElement(self.0, 0) };
        if lane.is_null() { self } else { Self(lane) }
    }

    fn fast_math_flags(self) -> LLVMFastMathFlags {
        // SAFETY: the flags are asked only of an instruction that can have them.
        unsafe {
            let has_flags = self.block().is_some() && LLVMCanValueUseFastMathFlags(self.0) != 0;
            if has_flags { LLVMGetFastMathFlags(self.0) } else { LLVMFastMathNone }
        }
    }

    /// Whether the instruction may be fused with another, which under `-ffp-contract=fast` any may.
    pub fn may_contract(self) -> bool {
        bridge_fuses_unmarked() || self.fast_math_flags() & LLVMFastMathAllowContract != 0
    }

    pub fn may_reassociate(self) -> bool {
        self.fast_math_flags() & LLVMFastMathAllowReassoc != 0
    }

    pub fn may_use_reciprocal(self) -> bool {
        self.fast_math_flags() & llvm_sys::LLVMFastMathAllowReciprocal != 0
    }

    /// Whether the instruction has a fast-math flag other than `contract`.
    pub fn is_relaxed(self) -> bool {
        self.fast_math_flags() & !LLVMFastMathAllowContract != 0
    }

    pub fn is_constant_global(self) -> bool {
        // SAFETY: only a global variable is asked whether it is constant.
        unsafe { !LLVMIsAGlobalVariable(self.0).is_null() && LLVMIsGlobalConstant(self.0) != 0 }
    }

    /// Whether a select has branch weights.
    pub fn has_profile(self) -> bool {
        assert!(self.block().is_some());
        // SAFETY: it is an instruction.
        unsafe { bridge_has_profile(self.0) }
    }
}

impl Host {
    /// Whether `-fveclib` names a vector function to replace the callee.
    pub fn has_vector_variant(self, call: Value) -> bool {
        assert_eq!(call.opcode(), "call");
        // SAFETY: it is a call.
        unsafe { bridge_has_vector_variant(self.raw, call.0) }
    }

    /// How many elements one load or store lies beyond another, if that is a constant.
    pub fn distance(self, from: Value, to: Value) -> Option<i64> {
        assert!(from.address().is_some() && to.address().is_some());
        // SAFETY: both are loads or stores.
        Some(unsafe { bridge_distance(self.raw, from.0, to.0) }).filter(|&elements| elements != i64::MIN)
    }

    /// How many elements a load moves in each iteration, if that is a constant other than zero.
    pub fn stride(self, load: Value, lp: Loop) -> Option<i64> {
        assert!(load.opcode() == "load" && load.scalar().is_some());
        // SAFETY: it is a load, and the loop is this function's.
        Some(unsafe { bridge_stride(self.raw, load.0, lp.0) }).filter(|&elements| elements != 0)
    }
}
