//! Emits pure operations, without any flag that could make one poison.

use inkwell::types::{BasicType, BasicTypeEnum, IntType, VectorType};
use inkwell::values::{BasicValue, BasicValueEnum, InstructionOpcode, IntValue, PointerValue};
use inkwell::{FloatPredicate, IntPredicate};
use itertools::Itertools;
use lanejam_plan::environment::may_raise;
use lanejam_plan::ir::graph::{self, Node};
use lanejam_plan::ir::op::{Binary, Cast, Compare, Math, Op};
use lanejam_plan::ir::types::{Scalar, Type};

use super::assembly::hide;
use super::{Emitted, Emitter};
use crate::llvm::edit::Editor;
use crate::llvm::value::Value;
use crate::math::{self, MATH};

pub(super) fn llvm_type<'a>(ir: &Editor<'a>, ty: Type) -> BasicTypeEnum<'a> {
    let integer = match ty.scalar {
        Scalar::F32 | Scalar::F64 => {
            let float = if ty.scalar == Scalar::F32 { ir.context.f32_type() } else { ir.context.f64_type() };
            return if ty.is_vector() { float.vec_type(ty.lanes).into() } else { float.into() };
        }
        integer => integer_type(ir, integer.bits()),
    };
    if ty.is_vector() { integer.vec_type(ty.lanes).into() } else { integer.into() }
}

fn integer_type<'a>(ir: &Editor<'a>, bits: u32) -> IntType<'a> {
    ir.context.custom_width_int_type(bits.try_into().expect("a width is not zero")).expect("a width is small")
}

impl<'a> Emitter<'a, '_> {
    pub(super) fn ty(&self, ty: Type) -> BasicTypeEnum<'a> {
        llvm_type(self.ir, ty)
    }

    fn integer(&self, bits: u32) -> IntType<'a> {
        integer_type(self.ir, bits)
    }

    /// An address stays a pointer until arithmetic needs it, which keeps what LLVM knows about it.
    pub(super) fn number(&self, value: graph::Value) -> Emitted<BasicValueEnum<'a>> {
        match self.values[&value] {
            BasicValueEnum::PointerValue(pointer) => {
                Ok(self.ir.builder.build_ptr_to_int(pointer, self.integer(64), "")?.into())
            }
            number => Ok(number),
        }
    }

    pub(super) fn pointer(&self, value: graph::Value) -> Emitted<PointerValue<'a>> {
        match self.values[&value] {
            BasicValueEnum::PointerValue(pointer) => Ok(pointer),
            number => self.ir.builder.build_int_to_ptr(
                number.into_int_value(),
                self.ir.context.ptr_type(Default::default()),
                "",
            ),
        }
    }

    fn constant(&self, ty: Type, lanes: impl Iterator<Item = u64>) -> Emitted<BasicValueEnum<'a>> {
        let lanes = lanes
            .take(ty.lanes as usize)
            .map(|bits| self.integer(ty.scalar.bits()).const_int(bits, false))
            .collect_vec();
        let bits: BasicValueEnum =
            if ty.is_vector() { VectorType::const_vector(&lanes).into() } else { lanes[0].into() };
        self.ir.builder.build_bit_cast(bits, self.ty(ty), "")
    }

    fn splat_constant(&self, ty: Type, bits: u64) -> Emitted<BasicValueEnum<'a>> {
        self.constant(ty, std::iter::repeat(bits & ty.scalar.all_ones()))
    }

    pub(super) fn index(&self, lane: u32) -> IntValue<'a> {
        self.integer(32).const_int(lane.into(), false)
    }

    pub(super) fn shuffle(
        &self,
        a: BasicValueEnum<'a>,
        b: BasicValueEnum<'a>,
        picks: impl Iterator<Item = u32>,
    ) -> Emitted<BasicValueEnum<'a>> {
        let picks = VectorType::const_vector(&picks.map(|pick| self.index(pick)).collect_vec());
        Ok(self.ir.builder.build_shuffle_vector(a.into_vector_value(), b.into_vector_value(), picks, "")?.into())
    }

    fn vector_of(
        &self,
        ty: Type,
        scalars: impl IntoIterator<Item = BasicValueEnum<'a>>,
    ) -> Emitted<BasicValueEnum<'a>> {
        let insert =
            |vector, (scalar, lane)| self.ir.builder.build_insert_element(vector, scalar, self.index(lane), "");
        Ok(scalars.into_iter().zip(0..).try_fold(self.ty(ty).into_vector_type().get_poison(), insert)?.into())
    }

    pub(super) fn intrinsic(
        &self,
        name: &str,
        result: Option<BasicTypeEnum<'a>>,
        args: &[BasicValueEnum<'a>],
    ) -> Emitted<Value> {
        Ok(self.ir.call_intrinsic(name, result, args))
    }

    pub(super) fn select(
        &self,
        condition: BasicValueEnum<'a>,
        yes: BasicValueEnum<'a>,
        no: BasicValueEnum<'a>,
    ) -> Emitted<BasicValueEnum<'a>> {
        match condition {
            BasicValueEnum::VectorValue(mask) => self.ir.builder.build_select(mask, yes, no, ""),
            _ => self.select_without_branch(condition.into_int_value(), yes, no),
        }
    }

    /// A plan is priced without mispredictions, so the back end must not turn its selects into branches.
    fn select_without_branch(
        &self,
        condition: IntValue<'a>,
        yes: BasicValueEnum<'a>,
        no: BasicValueEnum<'a>,
    ) -> Emitted<BasicValueEnum<'a>> {
        let context = &self.ir.context;
        let chosen = self.ir.builder.build_select(condition, yes, no, "")?;
        if let Some(select) = chosen.as_instruction_value() {
            let kind = context.get_kind_id("unpredictable");
            select.set_metadata(context.metadata_node(&[]), kind).expect("the mark is a node");
        }
        Ok(chosen)
    }

    fn is_quiet_test(&self, condition: graph::Value, of: Scalar) -> bool {
        let Node { op, args, .. } = &self.graph[condition];
        let orders_floats = matches!(op, Op::Compare(Compare::FloatLess | Compare::FloatLessOrEqual));
        orders_floats && !self.may_signal && self.graph.scalar(args[0]) == of
    }

    /// The back end has only a branch for a choice of floats on a quiet test of scalars.
    fn select_in_a_vector(
        &self,
        condition: graph::Value,
        scalar: Scalar,
        yes: BasicValueEnum<'a>,
        no: BasicValueEnum<'a>,
    ) -> Emitted<BasicValueEnum<'a>> {
        let Node { op: Op::Compare(test), ref args, .. } = self.graph[condition] else { unreachable!("it is a test") };
        let ty = scalar.lanes(128 / scalar.bits());
        let splat = |number| self.vector_of(ty, std::iter::repeat_n(number, ty.lanes as usize));
        let operands = [splat(self.number(args[0])?)?, splat(self.number(args[1])?)?];
        let mask = self.compare_quietly(test, Scalar::Bool.lanes(ty.lanes), &operands);
        let chosen = self.select(mask, splat(yes)?, splat(no)?)?;
        self.ir.builder.build_extract_element(chosen.into_vector_value(), self.index(0), "")
    }

    pub(super) fn compare(
        &self,
        test: Compare,
        a: BasicValueEnum<'a>,
        b: BasicValueEnum<'a>,
    ) -> Emitted<BasicValueEnum<'a>> {
        let builder = &self.ir.builder;
        let predicate = match test {
            Compare::Equal => Ok(IntPredicate::EQ),
            Compare::SignedLess => Ok(IntPredicate::SLT),
            Compare::UnsignedLess => Ok(IntPredicate::ULT),
            Compare::FloatEqual => Err(FloatPredicate::OEQ),
            Compare::FloatLess => Err(FloatPredicate::OLT),
            Compare::FloatLessOrEqual => Err(FloatPredicate::OLE),
            Compare::FloatLessOrGreater => Err(FloatPredicate::ONE),
            Compare::FloatOrdered => Err(FloatPredicate::ORD),
        };
        Ok(match (predicate, a.is_vector_value()) {
            (Ok(integer), true) => {
                builder.build_int_compare(integer, a.into_vector_value(), b.into_vector_value(), "")?.into()
            }
            (Ok(integer), false) => {
                builder.build_int_compare(integer, a.into_int_value(), b.into_int_value(), "")?.into()
            }
            (Err(float), true) => {
                builder.build_float_compare(float, a.into_vector_value(), b.into_vector_value(), "")?.into()
            }
            (Err(float), false) => {
                builder.build_float_compare(float, a.into_float_value(), b.into_float_value(), "")?.into()
            }
        })
    }

    pub(super) fn operation(&mut self, value: graph::Value) -> Emitted<BasicValueEnum<'a>> {
        let Node { ref op, ty, ref args } = self.graph[value];
        let are_pointers = |at: usize| args[at..].iter().all(|arg| self.values[arg].is_pointer_value());
        match *op {
            Op::Offset => {
                return Ok(self.ir.offset(self.pointer(args[0])?, self.number(args[1])?.into_int_value()).into());
            }
            Op::Select if are_pointers(1) => {
                return self.select(self.number(args[0])?, self.values[&args[1]], self.values[&args[2]]);
            }
            _ => {}
        }
        let numbers: Vec<_> = args.iter().map(|&arg| self.number(arg)).try_collect()?;
        if ty.is_vector() && may_raise(op) { self.raiser(value, numbers) } else { self.apply(value, ty, numbers) }
    }

    /// The operation of `value` on these operands, with a result of this type.
    pub(super) fn apply(
        &mut self,
        value: graph::Value,
        ty: Type,
        numbers: Vec<BasicValueEnum<'a>>,
    ) -> Emitted<BasicValueEnum<'a>> {
        let builder = &self.ir.builder;
        let Node { ref op, ref args, .. } = self.graph[value];
        let result = self.ty(ty);
        Ok(match *op {
            Op::Const(bits) => self.splat_constant(ty, bits)?,
            Op::Lanes(ref lanes) => self.constant(ty, lanes.iter().copied())?,
            Op::Input(number) => self.inputs[number as usize].basic(),
            Op::Errno => self.errno()?,
            Op::Table(ref bytes) => self.table(bytes).into(),
            Op::Buffer { number, bytes } => self.buffer(number, bytes)?.into(),
            Op::Binary(op, _) => self.binary(op, ty, numbers[0], numbers[1], self.graph.signed_of(args[1]))?,
            Op::Cast(op, _) => builder.build_cast(cast_opcode(op), numbers[0], result, "")?,
            Op::UnusualMode(bits) => self.is_unusual_mode(bits)?,
            Op::Compare(test @ (Compare::FloatLess | Compare::FloatLessOrEqual)) if self.must_be_quiet(args[0]) => {
                self.compare_quietly(test, ty, &numbers)
            }
            Op::Math(op @ (Math::MinNum | Math::MaxNum)) if self.must_be_quiet(args[0]) => {
                self.extreme_quietly(op, ty, &numbers)?
            }
            Op::Compare(test) => self.compare(test, numbers[0], numbers[1])?,
            Op::Select if ty.lanes == 1 && ty.scalar.is_float() && self.is_quiet_test(args[0], ty.scalar) => {
                self.select_in_a_vector(args[0], ty.scalar, numbers[1], numbers[2])?
            }
            Op::Select => self.select(numbers[0], numbers[1], numbers[2])?,
            Op::Math(op) => self.math(op, result, numbers)?,
            Op::Freeze => self.ir.freeze(numbers[0]),
            Op::Build => self.vector_of(ty, numbers)?,
            Op::Splat => {
                let first = self.vector_of(ty, numbers)?;
                self.shuffle(first, first, (0..ty.lanes).map(|_| 0))?
            }
            Op::Extract(lane) => builder.build_extract_element(numbers[0].into_vector_value(), self.index(lane), "")?,
            Op::Shuffle(ref picks) => self.shuffle(numbers[0], numbers[1], picks.iter().copied())?,
            Op::Permute if ty.bytes() == 32 => self.intrinsic("llvm.x86.avx2.permd", Some(result), &numbers)?.basic(),
            Op::Permute => self.permute(ty, numbers[0], numbers[1])?,
            Op::PermuteBytes => {
                let name = if ty.bytes() == 32 { "llvm.x86.avx2.pshuf.b" } else { "llvm.x86.ssse3.pshuf.b.128" };
                self.intrinsic(name, Some(result), &numbers)?.basic()
            }
            // Zen 4 waits for the destination of a zeroing compress, so the spare lanes come from the source.
            Op::Compress => self
                .intrinsic("llvm.experimental.vector.compress", Some(result), &[numbers[0], numbers[1], numbers[0]])?
                .basic(),
            Op::ToBits => self.mask_bits(self.graph[args[0]].ty.lanes, numbers[0])?,
            Op::Blend => {
                let floats = self.ty(Scalar::F32.lanes(ty.lanes));
                let args: Vec<_> =
                    numbers.iter().rev().map(|&arg| builder.build_bit_cast(arg, floats, "")).try_collect()?;
                builder.build_bit_cast(
                    self.intrinsic("llvm.x86.avx.blendv.ps.256", Some(floats), &args)?.basic(),
                    result,
                    "",
                )?
            }
            Op::PackWords => self.intrinsic("llvm.x86.avx2.packsswb", Some(result), &numbers)?.basic(),
            Op::MultiplyPairs => {
                let name = match ty.bytes() {
                    16 => "llvm.x86.sse2.pmadd.wd",
                    32 => "llvm.x86.avx2.pmadd.wd",
                    _ => "llvm.x86.avx512.pmaddw.d.512",
                };
                self.intrinsic(name, Some(result), &numbers)?.basic()
            }
            Op::SignBits => self.sign_bits(self.graph.scalar(args[0]), numbers[0])?,
            Op::FromBits => {
                let bits =
                    builder.build_int_truncate_or_bit_cast(numbers[0].into_int_value(), self.integer(ty.lanes), "")?;
                builder.build_bit_cast(bits, result, "")?
            }
            Op::Defined(_) | Op::Offset => unreachable!("a leaf is defined by its statement"),
        })
    }

    fn binary(
        &self,
        op: Binary,
        ty: Type,
        mut a: BasicValueEnum<'a>,
        mut b: BasicValueEnum<'a>,
        constant: Option<i64>,
    ) -> Emitted<BasicValueEnum<'a>> {
        let builder = &self.ir.builder;
        if op.divides_integers() && constant.is_none_or(|divisor| divisor == 0 || divisor == -1) {
            // A lane that the source would skip must not trap.
            a = self.ir.freeze(a);
            b = self.ir.freeze(b);
            let equals = |value, bits| self.compare(Compare::Equal, value, self.splat_constant(ty, bits)?);
            let mut traps = equals(b, 0)?;
            if matches!(op, Binary::SDiv | Binary::SRem) {
                let overflows = builder.build_binop(
                    InstructionOpcode::And,
                    equals(a, 1 << (ty.scalar.bits() - 1))?,
                    equals(b, u64::MAX)?,
                    "",
                )?;
                traps = builder.build_binop(InstructionOpcode::Or, traps, overflows, "")?;
            }
            b = self.select(traps, self.splat_constant(ty, 1)?, b)?;
        }
        builder.build_binop(binary_opcode(op), a, b, "")
    }

    fn math(
        &self,
        op: Math,
        result: BasicTypeEnum<'a>,
        mut args: Vec<BasicValueEnum<'a>>,
    ) -> Emitted<BasicValueEnum<'a>> {
        let is_integer = |ty: BasicTypeEnum| ty.is_int_type();
        let has_integer_lanes = result.is_vector_type() && is_integer(result.into_vector_type().get_element_type());
        if op == Math::Fence && (is_integer(result) || has_integer_lanes) {
            return hide(self.ir, args[0]);
        }
        let Some((_, name)) = MATH.iter().find(|math| math.0 == op) else {
            return Ok(match args[0] {
                BasicValueEnum::VectorValue(vector) => self.ir.builder.build_float_neg(vector, "")?.into(),
                scalar => self.ir.builder.build_float_neg(scalar.into_float_value(), "")?.into(),
            });
        };

        args.extend(math::has_poison_flag(op).then(|| self.integer(1).as_basic_type_enum().const_zero()));
        Ok(self.intrinsic(name, Some(result), &args)?.basic())
    }

    /// Generic IR that selects as one `vpermd` or `vpermq`, and still runs where 512 bits are split.
    fn permute(
        &self,
        ty: Type,
        values: BasicValueEnum<'a>,
        sources: BasicValueEnum<'a>,
    ) -> Emitted<BasicValueEnum<'a>> {
        let builder = &self.ir.builder;
        let limit = self.splat_constant(ty.scalar.as_integer().lanes(ty.lanes), (ty.lanes - 1).into())?;
        let sources = builder.build_binop(InstructionOpcode::And, sources, limit, "")?.into_vector_value();
        let lanes = (0..ty.lanes).map(|lane| {
            let source = builder.build_extract_element(sources, self.index(lane), "")?;
            builder.build_extract_element(values.into_vector_value(), source.into_int_value(), "")
        });
        self.vector_of(ty, lanes.try_collect::<_, Vec<_>, _>()?)
    }
}

fn binary_opcode(op: Binary) -> InstructionOpcode {
    match op {
        Binary::Add => InstructionOpcode::Add,
        Binary::Sub => InstructionOpcode::Sub,
        Binary::Mul => InstructionOpcode::Mul,
        Binary::SDiv => InstructionOpcode::SDiv,
        Binary::UDiv => InstructionOpcode::UDiv,
        Binary::SRem => InstructionOpcode::SRem,
        Binary::URem => InstructionOpcode::URem,
        Binary::And => InstructionOpcode::And,
        Binary::Or => InstructionOpcode::Or,
        Binary::Xor => InstructionOpcode::Xor,
        Binary::Shl => InstructionOpcode::Shl,
        Binary::LShr => InstructionOpcode::LShr,
        Binary::AShr => InstructionOpcode::AShr,
        Binary::FAdd => InstructionOpcode::FAdd,
        Binary::FSub => InstructionOpcode::FSub,
        Binary::FMul => InstructionOpcode::FMul,
        Binary::FDiv => InstructionOpcode::FDiv,
    }
}

fn cast_opcode(op: Cast) -> InstructionOpcode {
    match op {
        Cast::Trunc => InstructionOpcode::Trunc,
        Cast::ZExt => InstructionOpcode::ZExt,
        Cast::SExt => InstructionOpcode::SExt,
        Cast::FpTrunc => InstructionOpcode::FPTrunc,
        Cast::FpExt => InstructionOpcode::FPExt,
        Cast::FpToSi => InstructionOpcode::FPToSI,
        Cast::FpToUi => InstructionOpcode::FPToUI,
        Cast::SiToFp => InstructionOpcode::SIToFP,
        Cast::UiToFp => InstructionOpcode::UIToFP,
        Cast::Bits => InstructionOpcode::BitCast,
    }
}
