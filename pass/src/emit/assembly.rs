//! Inline assembly, for the few things that IR cannot say or that LLVM would undo.

use inkwell::attributes::{Attribute, AttributeLoc};
use inkwell::types::{AnyType, BasicType, BasicTypeEnum, FunctionType};
use inkwell::values::{BasicValueEnum, CallSiteValue, PointerValue};
use lanejam_plan::ir::types::{Scalar, Type};

use super::{Emitted, Emitter};
use crate::llvm::edit::Editor;

/// LLVM's encodings of `memory(none)` and `memory(argmem: read)`.
const TOUCHES_NOTHING: u64 = 0;
const READS_ARGUMENTS: u64 = 1;

/// The callee for a piece of assembly in AT&T syntax. All assembly is made here, so that any assembler accepts it.
pub fn assembly<'a>(
    ir: &Editor<'a>,
    signature: FunctionType<'a>,
    text: &str,
    constraints: &str,
    has_side_effects: bool,
) -> PointerValue<'a> {
    // An external assembler gets the text as it is, amid the compiler's own.
    let text =
        if ir.writes_intel_syntax() { format!(".att_syntax\n{text}\n.intel_syntax noprefix") } else { text.to_owned() };
    ir.context.create_inline_asm(signature, text, constraints.to_owned(), has_side_effects, false, None, false)
}

impl<'a> Emitter<'a, '_> {
    /// An IR load wider than its object would let LLVM conclude that it reads some other one.
    pub(super) fn load_within_page(&mut self, ty: Type, address: PointerValue<'a>) -> Emitted<BasicValueEnum<'a>> {
        let context = self.ir.context;
        if ty.bytes() > 32 {
            let half = ty.scalar.lanes(ty.lanes / 2);
            let upper = self.ir.offset(address, context.i64_type().const_int(32, false));
            let low = self.load_within_page(half, address)?;
            let high = self.load_within_page(half, upper)?;
            return self.shuffle(low, high, 0..ty.lanes);
        }
        let call = if ty.bytes() >= 16 {
            let register = self.ty(Scalar::I32.lanes(ty.bytes() / 4));
            instruction(self.ir, "vmovdqu $1, $0", "=x,*m", register, address.into(), READS_ARGUMENTS)?
        } else {
            let register = self.ty(Scalar::integer(8 * ty.bytes()).expect("up to 8 bytes").into());
            instruction(self.ir, "mov $1, $0", "=r,*m", register, address.into(), READS_ARGUMENTS)?
        };
        let element_type = Attribute::get_named_enum_kind_id("elementtype");
        let bytes = context.create_type_attribute(element_type, context.i8_type().as_any_type_enum());
        call.add_attribute(AttributeLoc::Param(0), bytes);
        self.ir.builder.build_bit_cast(call.try_as_basic_value().unwrap_basic(), self.ty(ty), "")
    }

    /// LLVM would move the integer operations that follow its own intrinsic into the vectors, where they cost more.
    pub(super) fn sign_bits(&self, scalar: Scalar, vector: BasicValueEnum<'a>) -> Emitted<BasicValueEnum<'a>> {
        let context = self.ir.context;
        let text = match scalar {
            Scalar::I8 => "vpmovmskb $1, $0",
            Scalar::I32 => "vmovmskps $1, $0",
            _ => "vmovmskpd $1, $0",
        };
        let call = instruction(self.ir, text, "=r,x", context.i32_type().into(), vector, TOUCHES_NOTHING)?;
        let bits = call.try_as_basic_value().unwrap_basic().into_int_value();
        Ok(self.ir.builder.build_int_z_extend(bits, context.i64_type(), "")?.into())
    }

    /// LLVM 22 merges its own `kmov` with a `vpmovd2m` above it, even where the mask has other users, which then read
    /// a register that nothing has set.
    pub(super) fn mask_bits(&self, lanes: u32, mask: BasicValueEnum<'a>) -> Emitted<BasicValueEnum<'a>> {
        let (text, moved_lanes, result) = match lanes {
            ..=8 => ("kmovb $1, $0", 8, Scalar::I32),
            9..=16 => ("kmovw $1, $0", 16, Scalar::I32),
            17..=32 => ("kmovd $1, $0", 32, Scalar::I32),
            _ => ("kmovq $1, $0", 64, Scalar::I64),
        };
        let padded = self.shuffle(mask, mask.get_type().const_zero(), (0..moved_lanes).map(|lane| lane.min(lanes)))?;
        let call = instruction(self.ir, text, "=r,k", self.ty(result.into()), padded, TOUCHES_NOTHING)?;
        let bits = call.try_as_basic_value().unwrap_basic().into_int_value();
        Ok(self.ir.builder.build_int_z_extend_or_bit_cast(bits, self.ir.context.i64_type(), "")?.into())
    }
}

/// The same value, of which LLVM knows nothing if it could be a counter or an address.
pub fn hide<'a>(ir: &Editor<'a>, value: BasicValueEnum<'a>) -> Emitted<BasicValueEnum<'a>> {
    let ty = value.get_type();
    let is_word = ty.is_int_type() && [32, 64].contains(&ty.into_int_type().get_bit_width());
    if !is_word && !ty.is_pointer_type() {
        return Ok(value);
    }
    Ok(instruction(ir, "", "=r,0", ty, value, TOUCHES_NOTHING)?.try_as_basic_value().unwrap_basic())
}

/// The same scalar, from an instruction that LLVM neither moves nor merges with another.
pub fn pin<'a>(ir: &Editor<'a>, value: BasicValueEnum<'a>) -> Emitted<BasicValueEnum<'a>> {
    let ty = value.get_type();
    let constraints = match ty {
        BasicTypeEnum::FloatType(_) => "=x,0",
        BasicTypeEnum::IntType(integer) if integer.get_bit_width() >= 8 => "=r,0",
        _ => return Ok(value),
    };
    let signature = ty.fn_type(&[ty.into()], false);
    let callee = assembly(ir, signature, "", constraints, true);
    Ok(ir.builder.build_indirect_call(signature, callee, &[value.into()], "")?.try_as_basic_value().unwrap_basic())
}

/// One instruction with one operand, which LLVM may move or drop but cannot see into.
fn instruction<'a>(
    ir: &Editor<'a>,
    text: &str,
    constraints: &str,
    result: BasicTypeEnum<'a>,
    operand: BasicValueEnum<'a>,
    effects: u64,
) -> Emitted<CallSiteValue<'a>> {
    let signature = result.fn_type(&[operand.get_type().into()], false);
    let callee = assembly(ir, signature, text, constraints, false);
    let call = ir.builder.build_indirect_call(signature, callee, &[operand.into()], "")?;
    for (name, value) in [("memory", effects), ("nounwind", 0), ("willreturn", 0)] {
        let attribute = ir.context.create_enum_attribute(Attribute::get_named_enum_kind_id(name), value);
        call.add_attribute(AttributeLoc::Function, attribute);
    }
    Ok(call)
}
