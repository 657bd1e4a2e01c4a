//! Lifts pure values, when something first uses them.

use itertools::Itertools;
use lanejam_plan::Refusal;
use lanejam_plan::ir::graph;
use lanejam_plan::ir::op::{Binary, Cast, Compare, Math, NoWrap, Op};
use lanejam_plan::ir::types::Scalar;
use llvm_sys::LLVMIntPredicate::*;
use llvm_sys::LLVMRealPredicate::*;

use super::Lifter;
use super::rounding::fusion::{self, Term};
use super::triples::Triple;
use crate::llvm::value::Value;

/// How far index arithmetic from before the loop is followed, to relate bounds, strides and pointers.
const DEPTH_OUTSIDE: u32 = 8;

const BINARIES: [(&str, Binary); 17] = [
    ("add", Binary::Add),
    ("sub", Binary::Sub),
    ("mul", Binary::Mul),
    ("sdiv", Binary::SDiv),
    ("udiv", Binary::UDiv),
    ("srem", Binary::SRem),
    ("urem", Binary::URem),
    ("and", Binary::And),
    ("or", Binary::Or),
    ("xor", Binary::Xor),
    ("shl", Binary::Shl),
    ("lshr", Binary::LShr),
    ("ashr", Binary::AShr),
    ("fadd", Binary::FAdd),
    ("fsub", Binary::FSub),
    ("fmul", Binary::FMul),
    ("fdiv", Binary::FDiv),
];

const CASTS: [(&str, Cast); 10] = [
    ("trunc", Cast::Trunc),
    ("zext", Cast::ZExt),
    ("sext", Cast::SExt),
    ("fptrunc", Cast::FpTrunc),
    ("fpext", Cast::FpExt),
    ("fptosi", Cast::FpToSi),
    ("fptoui", Cast::FpToUi),
    ("sitofp", Cast::SiToFp),
    ("uitofp", Cast::UiToFp),
    ("bitcast", Cast::Bits),
];

pub(super) fn is_signed_comparison(comparison: Value) -> bool {
    matches!(comparison.int_predicate(), LLVMIntSLT | LLVMIntSGT | LLVMIntSLE | LLVMIntSGE)
}

impl Lifter<'_> {
    pub(super) fn scalar(&mut self, value: Value) -> Result<Scalar, Refusal> {
        if value.is_vector() {
            return Err(Refusal::AlreadyVector);
        }
        value.scalar().map_or_else(
            || self.unsupported("a value that is not a plain integer, float, double or pointer", value),
            Ok,
        )
    }

    pub(super) fn value(&mut self, value: Value) -> Result<graph::Value, Refusal> {
        self.value_within(value, DEPTH_OUTSIDE)
    }

    pub(super) fn value_within(&mut self, value: Value, depth: u32) -> Result<graph::Value, Refusal> {
        if let Some(&known) = self.values.get(&value) {
            return Ok(known);
        }
        let mut lifted = match Triple::of(value) {
            Some(triple) => self.triple(value, triple)?,
            None => self.plain_value(value, depth)?,
        };
        if let Some(triple) = self.loaded_triple.filter(|_| self.is_inside(value)) {
            lifted = triple.as_one_field(&mut self.graph, lifted).unwrap_or(lifted);
        }
        self.values.insert(value, lifted);
        Ok(lifted)
    }

    fn plain_value(&mut self, value: Value, depth: u32) -> Result<graph::Value, Refusal> {
        let scalar = self.scalar(value)?;
        match value.constant_bits() {
            Some(bits) => Ok(self.graph.constant(scalar, bits)),
            None if self.is_inside(value) => self.operation(value, scalar, DEPTH_OUTSIDE),
            None if depth > 0 && self.is_index_arithmetic(value) => self.operation(value, scalar, depth - 1),
            None => Ok(self.input(value, scalar)),
        }
    }

    fn may_come_from_pointer(&self, integer: graph::Value) -> bool {
        let parts = self.graph.cone([integer]);
        parts.iter().any(|part| self.graph.pointers.contains(part) || self.phis.contains_key(part))
    }

    fn is_index_arithmetic(&self, value: Value) -> bool {
        let operands = value.operands();
        let is_linear = match &*value.opcode() {
            "add" | "sub" | "mul" | "shl" | "sext" | "zext" | "trunc" | "icmp" | "ptrtoint" | "xor" => true,
            "or" | "and" | "select" if value.scalar() == Some(Scalar::Bool) => true,
            "or" => value.flags().no_signed_wrap,
            "and" => operands[1].constant_bits() == Some(0xffff_ffff),
            "ashr" => operands[0].opcode() == "shl",
            "select" => !value.is_pointer() && operands[2].constant_bits() == Some(0),
            "call" => matches!(&*value.intrinsic(), "llvm.smax" | "llvm.umax" | "llvm.usub.sat"),
            _ => self.host.address_terms(value).is_some(),
        };
        is_linear && operands.iter().all(|operand| operand.scalar().is_some())
    }

    pub(super) fn input(&mut self, value: Value, scalar: Scalar) -> graph::Value {
        self.links.inputs.push(value);
        let input = self.graph.node(Op::Input(self.links.inputs.len() as u32 - 1), scalar, &[]);
        if value.is_pointer() {
            self.graph.pointers.insert(input);
        } else if !scalar.is_float() {
            self.graph.ranges.insert(input, self.host.signed_range(value));
            if super::ruled_out::is_never_one(value, self.region.preheader) {
                self.graph.never_one.insert(input);
            }
        }
        input
    }

    fn operation(&mut self, value: Value, scalar: Scalar, depth: u32) -> Result<graph::Value, Refusal> {
        let (opcode, operands) = (value.opcode(), value.operands());
        self.check_use_of_triples(value)?;
        if let Some((indexes, offset)) = self.host.address_terms(value) {
            let mut address = self.value_within(operands[0], depth)?;
            for [index, scale] in indexes {
                let (index, scale) = (self.value_within(index, depth)?, self.value(scale)?);
                let index = self.graph.cast(Cast::SExt, index, Scalar::I64);
                let bytes = self.graph.binary(Binary::Mul, index, scale);
                address = self.graph.add(address, bytes);
            }
            let offset = self.value(offset)?;
            return Ok(self.graph.add(address, offset));
        }
        let flags = value.flags();
        match &*opcode {
            "phi" => return self.join(value),
            "extractvalue" | "extractelement" => return self.extracted(value),
            "call" => return self.intrinsic(value, scalar, depth),
            "fadd" | "fsub" if self.has_fma => {
                if let Some(&term) = fusion::terms(value).first() {
                    return self.fused(value, term);
                }
            }
            _ => {}
        }
        let args: Vec<_> = operands.iter().map(|&operand| self.value_within(operand, depth)).try_collect()?;
        let promised = NoWrap { signed: flags.no_signed_wrap, unsigned: flags.no_unsigned_wrap };
        if let Some(&(_, op)) = BINARIES.iter().find(|binary| binary.0 == opcode) {
            let op = if op == Binary::Or && promised.signed { Binary::Add } else { op };
            let result = self.node_for(value, Op::Binary(op, promised), scalar, &args)?;
            return Ok(if op == Binary::FMul && value.may_contract() {
                self.graph.math(Math::Fence, &[result])
            } else {
                result
            });
        }
        if let Some(&(_, op)) = CASTS.iter().find(|cast| cast.0 == opcode) {
            // A promise about a triple does not speak of the wider integer that holds it.
            let promised = if Triple::of(operands[0]).is_some() { NoWrap::default() } else { promised };
            return self.node_for(value, Op::Cast(op, promised), scalar, &args);
        }
        Ok(match &*opcode {
            // The planner would take the address to lie in that pointer's object, which it may have left.
            "inttoptr" if self.may_come_from_pointer(args[0]) => {
                return self.unsupported("a pointer that is made from another by way of an integer", value);
            }
            "ptrtoint" | "ptrtoaddr" | "inttoptr" | "freeze" => self.graph.resize(args[0], scalar, Cast::ZExt),
            "select" => self.graph.select(args[0], args[1], args[2]),
            "fneg" => self.graph.math(Math::Negate, &args),
            "icmp" | "fcmp" => self.comparison(value, args[0], args[1]),
            _ => return self.unsupported("an operation with no vector form", value),
        })
    }

    pub(super) fn join(&mut self, phi: Value) -> Result<graph::Value, Refusal> {
        self.join_by(phi, Self::value)
    }

    /// A phi within an iteration, as selects between what `lift` makes of its arms.
    pub(super) fn join_by(
        &mut self,
        phi: Value,
        lift: impl Fn(&mut Self, Value) -> Result<graph::Value, Refusal>,
    ) -> Result<graph::Value, Refusal> {
        let block = phi.block().expect("a phi is in a block");
        let mut arms: Vec<(graph::Value, graph::Value)> = Vec::new();
        for (from, incoming) in phi.incoming() {
            let (value, taken) = (lift(self, incoming)?, self.edges[&(from, block)]);
            match arms.iter_mut().find(|arm| arm.0 == value) {
                Some(arm) => arm.1 = self.graph.or(arm.1, taken),
                None => arms.push((value, taken)),
            }
        }
        // The oldest value that is not a constant is most likely the one kept, so it needs no condition.
        arms.sort_by_key(|arm| (self.graph.bits_of(arm.0).is_some(), arm.0));
        Ok(arms[1..].iter().fold(arms[0].0, |otherwise, &(value, taken)| {
            let taken = self.logic.tidy(&mut self.graph, taken);
            self.graph.select(taken, value, otherwise)
        }))
    }

    /// Fusing here what the back end would fuse in the original keeps the bits, whatever happens to the code later.
    fn fused(&mut self, sum: Value, term: Term) -> Result<graph::Value, Refusal> {
        let factors = term.product.operands();
        let mut first = self.value(factors[0])?;
        let second = self.value(factors[1])?;
        let mut addend = self.value(sum.operands()[1 - term.side])?;
        let subtracts = sum.opcode() == "fsub";
        if term.is_negated != (subtracts && term.side == 1) {
            first = self.graph.math(Math::Negate, &[first]);
        }
        if subtracts && term.side == 0 {
            addend = self.graph.math(Math::Negate, &[addend]);
        }
        self.node_for(sum, Op::Math(Math::Fma), self.graph.scalar(addend), &[first, second, addend])
    }

    fn comparison(&mut self, comparison: Value, a: graph::Value, b: graph::Value) -> graph::Value {
        use Compare::*;
        let (test, swapped, negated) = if comparison.opcode() == "icmp" {
            match comparison.int_predicate() {
                LLVMIntEQ => (Equal, false, false),
                LLVMIntNE => (Equal, false, true),
                LLVMIntSLT => (SignedLess, false, false),
                LLVMIntSGT => (SignedLess, true, false),
                LLVMIntSGE => (SignedLess, false, true),
                LLVMIntSLE => (SignedLess, true, true),
                LLVMIntULT => (UnsignedLess, false, false),
                LLVMIntUGT => (UnsignedLess, true, false),
                LLVMIntUGE => (UnsignedLess, false, true),
                LLVMIntULE => (UnsignedLess, true, true),
            }
        } else {
            match comparison.float_predicate() {
                LLVMRealOEQ => (FloatEqual, false, false),
                LLVMRealUNE => (FloatEqual, false, true),
                LLVMRealOLT => (FloatLess, false, false),
                LLVMRealOGT => (FloatLess, true, false),
                LLVMRealUGE => (FloatLess, false, true),
                LLVMRealULE => (FloatLess, true, true),
                LLVMRealOLE => (FloatLessOrEqual, false, false),
                LLVMRealOGE => (FloatLessOrEqual, true, false),
                LLVMRealUGT => (FloatLessOrEqual, false, true),
                LLVMRealULT => (FloatLessOrEqual, true, true),
                LLVMRealONE => (FloatLessOrGreater, false, false),
                LLVMRealUEQ => (FloatLessOrGreater, false, true),
                LLVMRealORD => (FloatOrdered, false, false),
                LLVMRealUNO => (FloatOrdered, false, true),
                constant => return self.graph.truth(constant == LLVMRealPredicateTrue),
            }
        };
        let holds = if swapped { self.graph.compare(test, b, a) } else { self.graph.compare(test, a, b) };
        if negated { self.graph.not(holds) } else { holds }
    }
}
