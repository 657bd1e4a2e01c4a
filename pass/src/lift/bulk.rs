//! Lifts `memset` and `memcpy`: a short one as a few loads and stores, and any other as a loop over bytes.

use lanejam_plan::Refusal;
use lanejam_plan::ir::form::{self, Access, Exit, ExitKind, Hints, Item};
use lanejam_plan::ir::graph;
use lanejam_plan::ir::op::{Binary, Cast};
use lanejam_plan::ir::types::Scalar;

use super::Lifter;
use crate::llvm::value::Value;

/// A copy up to this long is of a struct, and becomes loads and stores of its fields.
const LONGEST_STRUCT: u64 = 32;

#[derive(Clone, Copy)]
enum Source {
    Byte(graph::Value),
    Address(graph::Value),
}

#[derive(Clone, Copy)]
struct Bulk {
    call: Value,
    to: graph::Value,
    source: Source,
}

impl Lifter<'_> {
    pub(super) fn lift_bulk(&mut self, call: Value, when: graph::Value, body: &mut Vec<Item>) -> Result<(), Refusal> {
        let operands = call.operands();
        let to = self.value(operands[0])?;
        let source = self.value(operands[1])?;
        let source = if operands[1].is_pointer() { Source::Address(source) } else { Source::Byte(source) };
        let length = self.value(operands[2])?;
        let length = self.graph.cast(Cast::ZExt, length, Scalar::I64);
        let bulk = Bulk { call, to, source };
        match self.graph.bits_of(length) {
            Some(bytes @ 1..=LONGEST_STRUCT) => self.move_fields(bulk, bytes, when, body),
            _ => body.push(Item::Loop(self.move_bytes(bulk, length, when))),
        }
        Ok(())
    }

    /// The fields are the widest integers that divide the length.
    fn move_fields(&mut self, bulk: Bulk, bytes: u64, when: graph::Value, body: &mut Vec<Item>) {
        let size = 1 << bytes.trailing_zeros().min(3);
        let scalar = Scalar::integer(8 * size).expect("up to 8 bytes");
        // A pixel of three bytes or three words.
        self.moves_records |= bytes == 3 * u64::from(size) && size < Scalar::I32.bytes();
        for offset in (0..bytes).step_by(size as usize) {
            let offset = self.graph.int(offset as i64);
            self.move_one(bulk, scalar, offset, when, body);
        }
    }

    fn move_bytes(&mut self, bulk: Bulk, length: graph::Value, when: graph::Value) -> form::Loop {
        let counter = self.counter();
        let always = self.graph.truth(true);
        let has_bytes = self.graph.nonzero(length);
        let mut body = Vec::new();
        self.move_one(bulk, Scalar::I8, counter, always, &mut body);
        let moved = self.graph.with(Binary::Add, counter, 1);
        let is_done = self.graph.identical(moved, length);
        body.push(Item::Exit(Exit { when: is_done, kind: ExitKind::Latch, origin: self.origin(bulk.call) }));
        let guard = self.graph.and(when, has_bytes);
        form::Loop { counter, guard, carried: vec![], body, results: vec![], hints: Hints::default(), bulk: true }
    }

    fn move_one(&mut self, bulk: Bulk, scalar: Scalar, offset: graph::Value, when: graph::Value, body: &mut Vec<Item>) {
        let mut access = |lifter: &mut Self, is_store, array, value| {
            let address = lifter.graph.add(array, offset);
            let origin = lifter.origin(bulk.call);
            body.push(Item::Access(Access { is_store, address, value, when, readable: false, origin }));
        };
        let value = match bulk.source {
            Source::Address(from) => {
                let loaded = self.graph.define(scalar);
                access(self, false, from, loaded);
                loaded
            }
            Source::Byte(byte) => {
                let byte = self.graph.cast(Cast::ZExt, byte, scalar);
                self.graph.with(Binary::Mul, byte, 0x0101_0101_0101_0101_i64)
            }
        };
        access(self, true, bulk.to, value);
    }
}
