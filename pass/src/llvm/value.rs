//! Reading values and blocks. inkwell's readers panic on metadata operands and on opcodes that are new to them.

use std::borrow::Cow;
use std::iter::successors;

use itertools::Itertools;
use lanejam_plan::ir::types::Scalar;
use llvm_sys::core::*;
use llvm_sys::prelude::{LLVMBasicBlockRef, LLVMValueRef};
use llvm_sys::target::{LLVMABISizeOfType, LLVMGetModuleDataLayout};
use llvm_sys::{LLVMIntPredicate, LLVMLinkage, LLVMRealPredicate, LLVMTypeKind};

use super::ffi::{self, Flags};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub struct Value(pub(super) LLVMValueRef);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub struct Block(pub(super) LLVMBasicBlockRef);

pub(super) fn value(raw: LLVMValueRef) -> Option<Value> {
    (!raw.is_null()).then_some(Value(raw))
}

pub(super) fn block(raw: LLVMBasicBlockRef) -> Option<Block> {
    (!raw.is_null()).then_some(Block(raw))
}

impl Value {
    /// As in textual IR; empty for anything but an instruction.
    pub fn opcode(self) -> Cow<'static, str> {
        // SAFETY: opcode names are static.
        unsafe { ffi::bridge_opcode(self.0).read() }.unwrap_or_default()
    }

    /// The name without its types, if this is a call to an intrinsic; otherwise empty.
    pub fn intrinsic(self) -> Cow<'static, str> {
        // SAFETY: intrinsic names are static.
        unsafe { ffi::bridge_intrinsic(self.0).read() }.unwrap_or_default()
    }

    /// For a call, the callee is last.
    pub fn operands(self) -> Vec<Self> {
        // SAFETY: the indexes are below the count, which is asked only of users.
        unsafe {
            let count = if LLVMIsAUser(self.0).is_null() { 0 } else { LLVMGetNumOperands(self.0) as u32 };
            (0..count).map(|at| Self(LLVMGetOperand(self.0, at))).collect()
        }
    }

    pub fn users(self) -> impl Iterator<Item = Self> {
        // SAFETY: each use comes from the value's own list.
        unsafe {
            let uses = successors(Some(LLVMGetFirstUse(self.0)).filter(|u| !u.is_null()), |&u| {
                Some(LLVMGetNextUse(u)).filter(|u| !u.is_null())
            });
            uses.map(|each| Self(LLVMGetUser(each)))
        }
    }

    /// The block of an instruction.
    pub fn block(self) -> Option<Block> {
        // SAFETY: the parent is asked only of an instruction.
        unsafe { value(LLVMIsAInstruction(self.0)).map(|instruction| Block(LLVMGetInstructionParent(instruction.0))) }
    }

    fn kind(self) -> LLVMTypeKind {
        // SAFETY: every value has a type.
        unsafe { LLVMGetTypeKind(LLVMTypeOf(self.0)) }
    }

    /// The bytes that an `alloca` takes, if their number is fixed.
    pub fn allocated_bytes(self) -> Option<u64> {
        let block = self.block().filter(|_| self.opcode() == "alloca")?;
        // SAFETY: it is an `alloca`, in a function of a module.
        let element_bytes = unsafe {
            let module = LLVMGetGlobalParent(LLVMGetBasicBlockParent(block.0));
            LLVMABISizeOfType(LLVMGetModuleDataLayout(module), LLVMGetAllocatedType(self.0))
        };
        element_bytes.checked_mul(self.operands()[0].constant_bits()?)
    }

    /// The constant of this value's type whose bits are all zero.
    pub fn null_like(self) -> Self {
        // SAFETY: a value that is not void has a type with such a constant.
        Self(unsafe { LLVMConstNull(LLVMTypeOf(self.0)) })
    }

    pub fn is_argument(self) -> bool {
        // SAFETY: any value may be asked.
        !unsafe { LLVMIsAArgument(self.0) }.is_null()
    }

    pub fn is_constant(self) -> bool {
        // SAFETY: any value may be asked.
        !unsafe { LLVMIsAConstant(self.0) }.is_null()
    }

    pub fn is_indirect_function(self) -> bool {
        // SAFETY: any value may be asked.
        !unsafe { LLVMIsAGlobalIFunc(self.0) }.is_null()
    }

    /// Whether this is the address of a label.
    pub fn is_label_address(self) -> bool {
        // SAFETY: any value may be asked.
        !unsafe { LLVMIsABlockAddress(self.0) }.is_null()
    }

    /// Whether this is a global variable that only its own module can name.
    pub fn is_static_variable(self) -> bool {
        use LLVMLinkage::{LLVMInternalLinkage, LLVMPrivateLinkage};
        // SAFETY: the other questions are put only to a global variable.
        unsafe {
            !LLVMIsAGlobalVariable(self.0).is_null()
                && LLVMIsGlobalConstant(self.0) == 0
                && matches!(LLVMGetLinkage(self.0), LLVMInternalLinkage | LLVMPrivateLinkage)
        }
    }

    /// Whether this value, or a part of it if it is a constant expression, passes a test.
    pub fn mentions(self, test: impl Fn(Self) -> bool + Copy) -> bool {
        test(self)
            || self.is_constant() && !self.is_global() && self.operands().into_iter().any(|part| part.mentions(test))
    }

    pub fn is_pointer(self) -> bool {
        self.kind() == LLVMTypeKind::LLVMPointerTypeKind
    }

    pub fn is_vector(self) -> bool {
        self.kind() == LLVMTypeKind::LLVMVectorTypeKind
    }

    /// Whether it is a `__bf16`, or has one among its lanes, elements or fields.
    pub fn has_bfloat(self) -> bool {
        // SAFETY: any value has a type, and each question is put only to the kind of type that it is for.
        unsafe {
            let mut pending = vec![LLVMTypeOf(self.0)];
            while let Some(ty) = pending.pop() {
                match LLVMGetTypeKind(ty) {
                    LLVMTypeKind::LLVMBFloatTypeKind => return true,
                    LLVMTypeKind::LLVMVectorTypeKind | LLVMTypeKind::LLVMArrayTypeKind => {
                        pending.push(LLVMGetElementType(ty))
                    }
                    LLVMTypeKind::LLVMStructTypeKind => {
                        pending.extend((0..LLVMCountStructElementTypes(ty)).map(|at| LLVMStructGetTypeAtIndex(ty, at)));
                    }
                    _ => {}
                }
            }
        }
        false
    }

    pub fn scalar(self) -> Option<Scalar> {
        // SAFETY: each question is put only to the kind of type that it is for.
        unsafe {
            match self.kind() {
                LLVMTypeKind::LLVMIntegerTypeKind => Scalar::integer(LLVMGetIntTypeWidth(LLVMTypeOf(self.0))),
                LLVMTypeKind::LLVMPointerTypeKind => {
                    (LLVMGetPointerAddressSpace(LLVMTypeOf(self.0)) == 0).then_some(Scalar::I64)
                }
                LLVMTypeKind::LLVMFloatTypeKind => Some(Scalar::F32),
                LLVMTypeKind::LLVMDoubleTypeKind => Some(Scalar::F64),
                _ => None,
            }
        }
    }

    pub fn integer_bits(self) -> Option<u32> {
        // SAFETY: the width is asked only of an integer type.
        (self.kind() == LLVMTypeKind::LLVMIntegerTypeKind).then(|| unsafe { LLVMGetIntTypeWidth(LLVMTypeOf(self.0)) })
    }

    /// The type of both parts, if this is a vector or a struct of two floats or two doubles.
    pub fn complex_part(self) -> Option<Scalar> {
        // SAFETY: each question is put only to the kind of type that it is for.
        let kind = unsafe {
            let ty = LLVMTypeOf(self.0);
            let part = match self.kind() {
                LLVMTypeKind::LLVMVectorTypeKind if LLVMGetVectorSize(ty) == 2 => LLVMGetElementType(ty),
                LLVMTypeKind::LLVMStructTypeKind if LLVMCountStructElementTypes(ty) == 2 => {
                    [0, 1].map(|at| LLVMStructGetTypeAtIndex(ty, at)).into_iter().all_equal_value().ok()?
                }
                _ => return None,
            };
            LLVMGetTypeKind(part)
        };
        match kind {
            LLVMTypeKind::LLVMFloatTypeKind => Some(Scalar::F32),
            LLVMTypeKind::LLVMDoubleTypeKind => Some(Scalar::F64),
            _ => None,
        }
    }

    /// Which part of a pair this instruction extracts or inserts, if that is fixed.
    pub fn part_number(self) -> Option<u32> {
        let number = match &*self.opcode() {
            // SAFETY: these instructions have at least one index.
            "extractvalue" | "insertvalue" => unsafe {
                (LLVMGetNumIndices(self.0) == 1).then(|| *LLVMGetIndices(self.0))
            },
            "extractelement" | "insertelement" => self.operands().last()?.constant_bits()?.try_into().ok(),
            _ => None,
        };
        number.filter(|&number| number < 2)
    }

    /// One part of a constant vector or struct.
    pub fn constant_part(self, number: u32) -> Option<Self> {
        // SAFETY: only a constant is asked, and LLVM answers null if it has no such part.
        if self.is_constant() { value(unsafe { LLVMGetAggregateElement(self.0, number) }) } else { None }
    }

    /// The bytes of a constant global variable that has at most `limit`, all of them known.
    pub fn constant_bytes(self, limit: u32) -> Option<Vec<u8>> {
        let mut bytes = vec![0; limit as usize];
        // SAFETY: any value may be asked, and the bridge writes at most `limit` bytes.
        let count = unsafe { ffi::bridge_constant_bytes(self.0, bytes.as_mut_ptr(), limit) };
        bytes.truncate(count as usize);
        (count > 0).then_some(bytes)
    }

    /// The bits of a constant number. Undefined values may be anything, and are taken for zero.
    pub fn constant_bits(self) -> Option<u64> {
        if self.scalar().is_none() && self.integer_bits()? > u64::BITS {
            return None;
        }
        // SAFETY: the bits are asked only of numbers of at most 64 bits.
        unsafe {
            let is_number = !LLVMIsAConstantInt(self.0).is_null() || !LLVMIsAConstantFP(self.0).is_null();
            let is_zero = !LLVMIsAUndefValue(self.0).is_null() || !LLVMIsAConstantPointerNull(self.0).is_null();
            if is_number { Some(ffi::bridge_constant_bits(self.0)) } else { is_zero.then_some(0) }
        }
    }

    pub fn flags(self) -> Flags {
        assert!(self.block().is_some());
        // SAFETY: it is an instruction.
        unsafe { ffi::bridge_flags(self.0) }
    }

    pub fn int_predicate(self) -> LLVMIntPredicate {
        assert_eq!(self.opcode(), "icmp");
        // SAFETY: it is an integer comparison.
        unsafe { LLVMGetICmpPredicate(self.0) }
    }

    pub fn float_predicate(self) -> LLVMRealPredicate {
        assert_eq!(self.opcode(), "fcmp");
        // SAFETY: it is a floating-point comparison.
        unsafe { LLVMGetFCmpPredicate(self.0) }
    }

    pub fn incoming(self) -> Vec<(Block, Self)> {
        assert_eq!(self.opcode(), "phi");
        // SAFETY: it is a phi, with a block for each operand.
        self.operands()
            .into_iter()
            .zip(0..)
            .map(|(value, at)| (Block(unsafe { LLVMGetIncomingBlock(self.0, at) }), value))
            .collect()
    }

    pub fn incoming_from(self, from: Block) -> Self {
        self.incoming().into_iter().find(|edge| edge.0 == from).expect("a phi has a value for each predecessor").1
    }

    pub fn symbol(self) -> String {
        let mut length = 0;
        // SAFETY: LLVM returns the name's bytes with their length.
        String::from_utf8_lossy(unsafe {
            std::slice::from_raw_parts(LLVMGetValueName2(self.0, &mut length).cast(), length)
        })
        .into_owned()
    }

    /// A function's attribute; one without a value is empty.
    pub fn attribute(self, name: &str) -> Option<String> {
        // SAFETY: the attribute is asked only of a function, and copied at once.
        unsafe {
            value(LLVMIsAFunction(self.0))
                .and_then(|function| ffi::bridge_attribute(function.0, name.into()).read())
                .map(Cow::into_owned)
        }
    }
}

impl Block {
    pub fn instructions(self) -> impl Iterator<Item = Value> {
        // SAFETY: each instruction comes from the block's own list.
        unsafe {
            successors(value(LLVMGetFirstInstruction(self.0)), |instruction| {
                value(LLVMGetNextInstruction(instruction.0))
            })
        }
    }

    pub fn function(self) -> Value {
        // SAFETY: a block that the pass sees is in a function.
        Value(unsafe { LLVMGetBasicBlockParent(self.0) })
    }

    pub fn phis(self) -> impl Iterator<Item = Value> {
        self.instructions().take_while(|instruction| instruction.opcode() == "phi")
    }

    pub fn terminator(self) -> Value {
        // SAFETY: a finished block has one.
        value(unsafe { LLVMGetBasicBlockTerminator(self.0) }).expect("a block ends in a terminator")
    }

    pub fn successors(self) -> Vec<Self> {
        let terminator = self.terminator().0;
        // SAFETY: the indexes are below the count.
        unsafe { (0..LLVMGetNumSuccessors(terminator)).map(|at| Self(LLVMGetSuccessor(terminator, at))).collect() }
    }

    /// What a branch or switch with several successors tests.
    pub fn condition(self) -> Option<Value> {
        // SAFETY: it is a terminator.
        value(unsafe { ffi::bridge_condition(self.terminator().0) })
    }

    /// The constant that leads a switch to a successor other than its first, the default.
    pub fn case(self, successor: u32) -> Value {
        assert!(self.terminator().opcode() == "switch" && successor > 0);
        // SAFETY: it is a switch.
        Value(unsafe { ffi::bridge_case(self.terminator().0, successor) })
    }

    pub fn only_predecessor(self) -> Option<Self> {
        // SAFETY: every block is a value.
        let branch = Value(unsafe { LLVMBasicBlockAsValue(self.0) }).users().next()?;
        branch.block().filter(|_| self.predecessors() == 1)
    }

    /// The number of edges that lead here.
    pub fn predecessors(self) -> usize {
        // SAFETY: every block is a value.
        Value(unsafe { LLVMBasicBlockAsValue(self.0) }).users().count()
    }
}
