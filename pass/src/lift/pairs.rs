//! Lifts the parts of values that hold two numbers: a complex number, or a result with its overflow flag.
//!
//! C++ keeps a `std::complex<float>` in a `<2 x float>`, and flang keeps a `complex` in a `{ float, float }`. The form has
//! only the parts, and a load or store for each.

use itertools::Itertools;
use lanejam_plan::Refusal;
use lanejam_plan::ir::form::{Call, Item};
use lanejam_plan::ir::graph;
use lanejam_plan::ir::op::{Binary, Cast};
use lanejam_plan::ir::types::Scalar;

use super::Lifter;
use super::overflow::Checked;
use crate::llvm::value::Value;

const PARTS: [u32; 2] = [0, 1];

impl Lifter<'_> {
    pub(super) fn load_pair(
        &mut self,
        load: Value,
        scalar: Scalar,
        when: graph::Value,
        body: &mut Vec<Item>,
    ) -> Result<(), Refusal> {
        for number in PARTS {
            let part = self.graph.define(scalar);
            body.push(self.field_access(load, number, part, when)?);
            self.parts.insert((load, number), part);
        }
        Ok(())
    }

    pub(super) fn store_pair(&mut self, store: Value, when: graph::Value, body: &mut Vec<Item>) -> Result<(), Refusal> {
        for number in PARTS {
            let part = self.part(store.operands()[0], number)?;
            body.push(self.field_access(store, number, part, when)?);
        }
        Ok(())
    }

    /// Whether this is the call with which a product of complex numbers recovers its infinities.
    pub(super) fn is_complex_helper(&self, call: Value, when: graph::Value) -> bool {
        let is_helper = |callee: &Value| matches!(&*callee.symbol(), "__mulsc3" | "__muldc3");
        !self.graph.is_true(when)
            && call.complex_part().is_some()
            && matches!(&call.operands()[..], [_, _, _, _, callee] if is_helper(callee))
    }

    /// The form has a call for each part of the result.
    pub(super) fn lift_complex_helper(
        &mut self,
        call: Value,
        when: graph::Value,
        body: &mut Vec<Item>,
    ) -> Result<(), Refusal> {
        let scalar = call.complex_part().expect("the helper gives a complex number");
        let mut arguments = call.operands();
        arguments.pop();
        let args: Vec<_> = arguments.into_iter().map(|argument| self.value(argument)).try_collect()?;
        for number in PARTS {
            let part = self.graph.define(scalar);
            self.parts.insert((call, number), part);
            let origin = self.origin(call);
            self.links.call_parts.insert(origin, number);
            let args = args.clone();
            body.push(Item::Call(Call { result: Some(part), args, when, sets_errno: false, is_rare: true, origin }));
        }
        Ok(())
    }

    /// The result of an `extractvalue` or an `extractelement`.
    pub(super) fn extracted(&mut self, extraction: Value) -> Result<graph::Value, Refusal> {
        match extraction.part_number() {
            Some(number) => self.part(extraction.operands()[0], number),
            None => Err(Refusal::AlreadyVector),
        }
    }

    fn part(&mut self, pair: Value, number: u32) -> Result<graph::Value, Refusal> {
        if let Some(&known) = self.parts.get(&(pair, number)) {
            return Ok(known);
        }
        let part = match (Checked::named(&pair.intrinsic()), pair.complex_part()) {
            (Some(checked), _) => self.checked_part(pair, checked, number)?,
            (None, Some(scalar)) => self.complex_part(pair, scalar, number)?,
            (None, None) if pair.is_vector() => return Err(Refusal::AlreadyVector),
            (None, None) => return self.unsupported("a struct that is held in registers", pair),
        };
        self.parts.insert((pair, number), part);
        Ok(part)
    }

    fn complex_part(&mut self, pair: Value, scalar: Scalar, number: u32) -> Result<graph::Value, Refusal> {
        if let Some(constant) = pair.constant_part(number) {
            return self.value(constant);
        }
        let operands = pair.operands();
        match (&*pair.opcode(), pair.part_number()) {
            ("insertvalue" | "insertelement", Some(inserted)) if inserted == number => self.value(operands[1]),
            ("insertvalue" | "insertelement", Some(_)) => self.part(operands[0], number),
            ("phi", _) if self.is_inside(pair) => self.join_by(pair, |lifter, arm| lifter.part(arm, number)),
            ("bitcast", _) if operands[0].scalar() == Some(Scalar::I64) => {
                let both = self.value(operands[0])?;
                let shifted = self.graph.with(Binary::LShr, both, number * scalar.bits());
                let bits = self.graph.cast(Cast::Trunc, shifted, scalar.as_integer());
                Ok(self.graph.reinterpret(bits, scalar))
            }
            _ => Err(Refusal::AlreadyVector),
        }
    }
}
