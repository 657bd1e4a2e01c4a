//! Lifts records of three bytes or three words that are passed by value, which LLVM holds in an `i24` or an `i48`.
//!
//! ```text
//! let Rgb([r, g, b]) = image.pixel(x, y);
//! ```
//!
//! Such a load or store becomes one for each field. The record itself is the next wider integer, with zeros on top, and
//! the shifts that take it apart again are resolved here, so that usually nothing computes it.

use itertools::Itertools;
use lanejam_plan::Refusal;
use lanejam_plan::ir::form::Item;
use lanejam_plan::ir::graph::{self, Graph};
use lanejam_plan::ir::op::{Binary, Cast, Op};
use lanejam_plan::ir::types::{Scalar, low_bits};

use super::Lifter;
use crate::llvm::value::Value;

const FIELDS: u32 = 3;

/// How many operations are looked through to find a field.
const DEPTH: u32 = 12;

#[derive(Clone, Copy)]
pub struct Triple {
    field: Scalar,
    holder: Scalar,
}

impl Triple {
    pub fn of(value: Value) -> Option<Self> {
        match value.integer_bits()? {
            24 => Some(Self { field: Scalar::I8, holder: Scalar::I32 }),
            48 => Some(Self { field: Scalar::I16, holder: Scalar::I64 }),
            _ => None,
        }
    }

    fn mask(self, graph: &mut Graph, value: graph::Value) -> graph::Value {
        graph.with(Binary::And, value, low_bits(FIELDS * self.field.bits()) as i64)
    }

    /// The field of an integer that starts at this bit, if the integer was put together from fields.
    fn find(self, graph: &mut Graph, value: graph::Value, bit: u32, depth: u32) -> Option<graph::Value> {
        let node = graph[value].clone();
        if bit >= node.ty.scalar.bits() {
            return Some(graph.constant(self.field, 0));
        }
        if node.ty.scalar == self.field {
            return Some(value);
        }
        let depth = depth.checked_sub(1)?;
        let constant = node.args.get(1).and_then(|&operand| graph.bits_of(operand));
        let shift = constant.and_then(|shift| u8::try_from(shift).ok()).map(u32::from);
        let shift = shift.filter(|shift| shift % self.field.bits() == 0);
        match node.op {
            _ if node.ty.scalar < self.field => None,
            Op::Const(bits) => Some(graph.constant(self.field, bits >> bit)),
            Op::Cast(Cast::ZExt | Cast::Trunc, _) => self.find(graph, node.args[0], bit, depth),
            Op::Binary(Binary::LShr, _) => self.find(graph, node.args[0], bit + shift?, depth),
            Op::Binary(Binary::Shl, _) => match bit.checked_sub(shift?) {
                Some(lower) => self.find(graph, node.args[0], lower, depth),
                None => Some(graph.constant(self.field, 0)),
            },
            Op::Binary(op, _) if op.is_logic() => {
                let a = self.find(graph, node.args[0], bit, depth)?;
                let b = self.find(graph, node.args[1], bit, depth)?;
                Some(graph.binary(op, a, b))
            }
            _ => None,
        }
    }

    fn field(self, graph: &mut Graph, record: graph::Value, number: u32) -> graph::Value {
        let bit = number * self.field.bits();
        self.find(graph, record, bit, DEPTH).unwrap_or_else(|| {
            let shifted = graph.with(Binary::LShr, record, bit);
            graph.cast(Cast::Trunc, shifted, self.field)
        })
    }

    /// The same integer as one field, extended with zeros, if that is all it is.
    pub fn as_one_field(self, graph: &mut Graph, value: graph::Value) -> Option<graph::Value> {
        let node = graph[value].clone();
        let scalar = node.ty.scalar;
        if !matches!(node.op, Op::Binary(Binary::And | Binary::LShr, _) | Op::Cast(Cast::Trunc | Cast::ZExt, _)) {
            return None;
        }
        if scalar == self.field && matches!(node.op, Op::Cast(Cast::Trunc, _)) {
            return self.find(graph, node.args[0], 0, DEPTH);
        }
        for number in 1..scalar.bits() / self.field.bits() {
            let upper = self.find(graph, value, number * self.field.bits(), DEPTH)?;
            if !graph.is_false(upper) {
                return None;
            }
        }
        let lowest = self.find(graph, value, 0, DEPTH)?;
        Some(graph.cast(Cast::ZExt, lowest, scalar))
    }
}

impl Lifter<'_> {
    pub(super) fn load_triple(
        &mut self,
        load: Value,
        triple: Triple,
        when: graph::Value,
        body: &mut Vec<Item>,
    ) -> Result<(), Refusal> {
        let mut record = self.graph.constant(triple.holder, 0);
        for number in 0..FIELDS {
            let field = self.graph.define(triple.field);
            body.push(self.field_access(load, number, field, when)?);
            let extended = self.graph.cast(Cast::ZExt, field, triple.holder);
            let raised = self.graph.with(Binary::Shl, extended, number * triple.field.bits());
            record = self.graph.or(record, raised);
        }
        self.values.insert(load, record);
        self.loaded_triple = Some(triple);
        Ok(())
    }

    pub(super) fn store_triple(
        &mut self,
        store: Value,
        triple: Triple,
        when: graph::Value,
        body: &mut Vec<Item>,
    ) -> Result<(), Refusal> {
        let record = self.value(store.operands()[0])?;
        for number in 0..FIELDS {
            let field = triple.field(&mut self.graph, record, number);
            body.push(self.field_access(store, number, field, when)?);
        }
        Ok(())
    }

    /// An operation that gives a triple.
    pub(super) fn triple(&mut self, value: Value, triple: Triple) -> Result<graph::Value, Refusal> {
        if let Some(bits) = value.constant_bits() {
            return Ok(self.graph.constant(triple.holder, bits));
        }
        let opcode = value.opcode();
        if !self.is_inside(value) {
            return self.unsupported("a record of three fields that is made before the loop", value);
        }
        if opcode == "phi" {
            return self.join(value);
        }
        // The zeros on top change none of these.
        if matches!(&*value.intrinsic(), "llvm.umin" | "llvm.umax" | "llvm.usub.sat") {
            return self.intrinsic(value, triple.holder, 0);
        }
        let args: Vec<_> = value.operands().into_iter().map(|operand| self.value(operand)).try_collect()?;
        let graph = &mut self.graph;
        let unmasked = match &*opcode {
            "select" => return Ok(graph.select(args[0], args[1], args[2])),
            "and" => return Ok(graph.and(args[0], args[1])),
            "or" => return Ok(graph.or(args[0], args[1])),
            "xor" => return Ok(graph.xor(args[0], args[1])),
            "lshr" => return Ok(graph.binary(Binary::LShr, args[0], args[1])),
            "udiv" => return Ok(graph.binary(Binary::UDiv, args[0], args[1])),
            "urem" => return Ok(graph.binary(Binary::URem, args[0], args[1])),
            "zext" | "trunc" | "freeze" => graph.resize(args[0], triple.holder, Cast::ZExt),
            "shl" => graph.binary(Binary::Shl, args[0], args[1]),
            "add" => graph.add(args[0], args[1]),
            "sub" => graph.sub(args[0], args[1]),
            "mul" => graph.binary(Binary::Mul, args[0], args[1]),
            _ => return self.unsupported("arithmetic on a whole record of three fields", value),
        };
        Ok(triple.mask(graph, unmasked))
    }

    /// Refuses an operation with another result that would take a triple's top bit for a sign, or needs its width.
    pub(super) fn check_use_of_triples(&mut self, user: Value) -> Result<(), Refusal> {
        let ignores_width = match &*user.opcode() {
            "zext" | "trunc" | "uitofp" => true,
            "icmp" => !super::arithmetic::is_signed_comparison(user),
            _ => false,
        };
        if ignores_width || user.operands().into_iter().all(|operand| Triple::of(operand).is_none()) {
            return Ok(());
        }
        self.unsupported("arithmetic on a whole record of three fields", user)
    }
}
