//! Stops a loop early by moving the bound that its latch tests, so that LLVM compiles it as it does the original.
//!
//! ```c
//! do { ... } while (++i != n);                        // the source
//! limit = count < n - i ? i + count : n;              // at most `count` iterations
//! do { ... } while (++i != limit);
//! ```
//!
//! A second counter would be a second exit, and LLVM unrolls and vectorizes few loops that have two.

use inkwell::IntPredicate;
use inkwell::values::{BasicValueEnum, IntValue};

use super::site::Site;
use super::{Emitted, Job};
use crate::llvm::edit::Editor;
use crate::llvm::host::Host;
use crate::llvm::value::{Block, Value};

/// A latch that goes on while `counter + offset`, perhaps truncated, stands in some relation to a fixed value.
#[derive(Clone, Copy)]
pub struct Bound {
    /// The counter's place among the carried values.
    counter: usize,
    step: i64,
    offset: i64,
    relation: IntPredicate,
    /// The left side of the relation.
    pub tested: Value,
    pub value: Value,
}

impl Bound {
    pub fn find(host: Host, job: &Job) -> Option<Self> {
        let region = &job.region;
        let test = region.latch.condition().filter(|test| test.opcode() == "icmp")?;
        let [tested, value] = test.operands().try_into().ok()?;
        let changes = value.block().is_some_and(|block| region.blocks.contains(&block));
        if changes || tested.scalar().is_none() || region.loops.len() > 1 || region.exit.is_none() {
            return None;
        }
        let wide = if tested.opcode() == "trunc" { tested.operands()[0] } else { tested };
        let offset_from = |(counter, &phi)| Some((counter, distance(host, phi, wide)?));
        let (counter, offset) = job.links.state.iter().enumerate().find_map(offset_from)?;
        let phi = job.links.state[counter];
        let step = distance(host, phi, phi.incoming_from(region.latch))?;

        let goes_on_if_true = region.latch.successors()[0] == region.header;
        let relation = match (IntPredicate::from(test.int_predicate()), goes_on_if_true, step.signum()) {
            (IntPredicate::NE, true, -1 | 1) | (IntPredicate::EQ, false, -1 | 1) => IntPredicate::NE,
            (less @ (IntPredicate::SLT | IntPredicate::ULT), true, 1) => less,
            (greater @ (IntPredicate::SGT | IntPredicate::UGT), true, -1) => greater,
            _ => return None,
        };
        Some(Self { counter, step, offset, relation, tested, value })
    }

    /// The bound at which a loop that starts from the site's carried values ends after `count` iterations, unless it
    /// would end by then anyway. `count` is not zero.
    pub fn after<'a>(&self, site: &Site<'a, '_>, count: IntValue<'a>) -> Emitted<BasicValueEnum<'a>> {
        let ir = site.ir;
        let builder = &ir.builder;
        let phi = site.job.links.state[self.counter];
        let counter = builder.build_load(phi.basic().get_type(), site.state[self.counter], "")?;
        let first = self.advance(ir, counter, site.int(self.offset as u64))?;
        let repeats = builder.build_int_sub(count, site.int(1), "")?;
        let last = self.advance(ir, first, builder.build_int_mul(repeats, site.int(self.step as u64), "")?)?;

        let first = as_integer(ir, first)?;
        let end = as_integer(ir, self.value.basic())?;
        let (low, high) = if self.step > 0 { (first, end) } else { (end, first) };
        let room = builder.build_int_sub(high, low, "")?;
        let room = builder.build_int_z_extend_or_bit_cast(room, count.get_type(), "")?;
        let steps = builder.build_int_unsigned_div(room, site.int(self.step.unsigned_abs()), "")?;
        let has_room = builder.build_int_compare(IntPredicate::ULT, repeats, steps, "")?;
        let goes_on = builder.build_int_compare(self.relation, first, end, "")?;
        builder.build_select(builder.build_and(goes_on, has_room, "")?, last, self.value.basic(), "")
    }

    /// Makes `latch`, of the original or of a copy, compare `tested` with `limit` instead.
    pub fn replace<'a>(&self, ir: &Editor<'a>, latch: Block, tested: Value, limit: BasicValueEnum<'a>) -> Emitted {
        let old = latch.condition().expect("the latch tests a bound");
        ir.builder.position_before(&latch.terminator().instruction());
        let new = compare(ir, old.int_predicate().into(), tested.basic(), limit)?;
        latch.terminator().set_operand(0, new);
        Ok(())
    }

    pub fn differs_from<'a>(&self, ir: &Editor<'a>, limit: BasicValueEnum<'a>) -> Emitted<IntValue<'a>> {
        compare(ir, IntPredicate::NE, limit, self.value.basic())
    }

    /// The sum has the type of the bound.
    fn advance<'a>(&self, ir: &Editor<'a>, from: BasicValueEnum<'a>, by: IntValue<'a>) -> Emitted<BasicValueEnum<'a>> {
        if let BasicValueEnum::PointerValue(pointer) = from {
            return Ok(ir.offset(pointer, by).into());
        }
        let ty = self.value.basic().get_type().into_int_type();
        let from = ir.builder.build_int_truncate_or_bit_cast(from.into_int_value(), ty, "")?;
        let by = ir.builder.build_int_truncate_or_bit_cast(by, ty, "")?;
        Ok(ir.builder.build_int_add(from, by, "")?.into())
    }
}

/// The constant by which `to` is greater than `from`, if one instruction at most adds it.
fn distance(host: Host, from: Value, to: Value) -> Option<i64> {
    if to == from {
        return Some(0);
    }
    let constant = match (&*to.opcode(), &to.operands()[..]) {
        ("add", &[base, constant]) if base == from => constant,
        ("getelementptr", &[base, ..]) if base == from => host.address_terms(to).filter(|terms| terms.0.is_empty())?.1,
        _ => return None,
    };
    constant.basic().into_int_value().get_sign_extended_constant()
}

fn as_integer<'a>(ir: &Editor<'a>, value: BasicValueEnum<'a>) -> Emitted<IntValue<'a>> {
    match value {
        BasicValueEnum::PointerValue(pointer) => ir.builder.build_ptr_to_int(pointer, ir.context.i64_type(), ""),
        integer => Ok(integer.into_int_value()),
    }
}

fn compare<'a>(
    ir: &Editor<'a>,
    relation: IntPredicate,
    left: BasicValueEnum<'a>,
    right: BasicValueEnum<'a>,
) -> Emitted<IntValue<'a>> {
    match left {
        BasicValueEnum::PointerValue(left) => {
            ir.builder.build_int_compare(relation, left, right.into_pointer_value(), "")
        }
        _ => ir.builder.build_int_compare(relation, left.into_int_value(), right.into_int_value(), ""),
    }
}
