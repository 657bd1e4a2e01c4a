//! Lifts what a block does to memory: loads, stores, fills, copies, and calls that may set `errno`.

use lanejam_plan::Refusal;
use lanejam_plan::ir::form::{self, Access, Call, Exit, ExitKind, Hints, Item};
use lanejam_plan::ir::graph;
use lanejam_plan::ir::op::{Binary, Cast, Compare, Math};
use lanejam_plan::ir::types::Scalar;

use super::{Lifter, intrinsics};
use crate::llvm::value::{Block, Value};

/// A copy up to this long is of a struct, and becomes loads and stores of its fields.
const LONGEST_STRUCT: u64 = 32;

impl Lifter<'_> {
    pub(super) fn lift_effects(
        &mut self,
        block: Block,
        when: graph::Value,
        body: &mut Vec<Item>,
    ) -> Result<(), Refusal> {
        for instruction in block.instructions() {
            let opcode = instruction.opcode();
            if !instruction.flags().is_plain_access {
                return self.unsupported("a volatile or atomic access", instruction);
            }
            match &*opcode {
                "load" | "store" => self.lift_access(instruction, when, body)?,
                "call" => self.lift_call(instruction, when, body)?,
                "alloca" | "va_arg" | "landingpad" => return self.unsupported("a stack operation", instruction),
                _ => {}
            }
        }
        Ok(())
    }

    fn lift_access(&mut self, access: Value, when: graph::Value, body: &mut Vec<Item>) -> Result<(), Refusal> {
        let (operands, is_store) = (access.operands(), access.opcode() == "store");
        if self.access_local(access, operands[usize::from(is_store)], when)? {
            return Ok(());
        }

        let (address, mut loaded) = (self.value(operands[usize::from(is_store)])?, None);
        for (address, when) in self.forks(address, when) {
            let value = if is_store { self.value(operands[0])? } else { self.define(access)? };
            if self.graph.scalar(value) == Scalar::Bool {
                return self.unsupported("a one-bit access", access);
            }
            let origin = self.origin(access);
            body.push(Item::Access(Access { is_store, address, value, when, readable: false, origin }));
            loaded = (!is_store).then(|| loaded.map_or(value, |other| self.graph.select(when, value, other)));
        }
        self.values.extend(loaded.map(|loaded| (access, loaded)));
        Ok(())
    }

    /// Asks of the loads that a single loop may skip whether they could be made anyway, which takes LLVM long.
    pub(super) fn mark_readable(&self, root: &mut form::Loop) {
        let (&[lp], 1) = (&self.region.loops[..], root.loops().len()) else { return };
        let mut is_below_exit = false;
        for item in &mut root.body {
            is_below_exit |= matches!(item, Item::Exit(_));
            if let Item::Access(access) = item
                && (is_below_exit || !self.graph.is_true(access.when))
            {
                access.readable = self.host.always_readable(self.links.origins[access.origin.0 as usize], lp);
            }
        }
    }

    fn lift_call(&mut self, call: Value, when: graph::Value, body: &mut Vec<Item>) -> Result<(), Refusal> {
        let (name, effects, operands) = (call.intrinsic(), self.host.effects(call), call.operands());
        match &*name {
            "llvm.assume" | "llvm.experimental.noalias.scope.decl" | "llvm.pseudoprobe" | "llvm.prefetch" => {}
            "llvm.lifetime.start" | "llvm.lifetime.end" => self.mark_local(call)?,
            "llvm.memset" | "llvm.memcpy" => self.lift_bulk(call, name == "llvm.memcpy", when, body)?,
            _ if intrinsics::is_known(&name) => {}
            _ if !effects.is_simple
                || !effects.only_errno
                || operands.iter().rev().skip(1).any(|arg| arg.is_pointer()) =>
            {
                return Err(Refusal::Call(self.origin(call)));
            }
            _ if effects.touches_memory && !self.host.platform().is_hosted => {
                return Err(Refusal::Call(self.origin(call)));
            }
            _ if effects.is_square_root => {
                // The instruction gives the result; the library is needed only to report a negative argument.
                let argument = self.value(operands[0])?;
                let scalar = self.graph.scalar(argument);
                let [zero, negative] = [0.0, -1.0].map(|number| self.graph.constant(scalar, scalar.float_bits(number)));
                let (root, fails) =
                    (self.graph.math(Math::Sqrt, &[argument]), self.graph.compare(Compare::FloatLess, argument, zero));
                self.values.insert(call, root);
                let (when, origin) = (self.graph.and(when, fails), self.origin(call));
                body.extend(
                    effects.touches_memory.then(|| {
                        Item::Call(Call { result: None, args: vec![negative], when, sets_errno: true, origin })
                    }),
                );
            }
            _ if call.scalar().is_none() => return Err(Refusal::Call(self.origin(call))),
            _ => {
                let args =
                    operands[..operands.len() - 1].iter().map(|&arg| self.value(arg)).collect::<Result<_, _>>()?;
                let (result, origin) = (Some(self.define(call)?), self.origin(call));
                body.push(Item::Call(Call { result, args, when, sets_errno: effects.touches_memory, origin }));
            }
        }
        Ok(())
    }

    fn lift_bulk(
        &mut self,
        call: Value,
        copies: bool,
        when: graph::Value,
        body: &mut Vec<Item>,
    ) -> Result<(), Refusal> {
        let operands = call.operands();
        let (to, source, length) = (self.value(operands[0])?, self.value(operands[1])?, self.value(operands[2])?);
        let length = self.graph.cast(Cast::ZExt, length, Scalar::I64);
        let move_one = |lifter: &mut Self, scalar: Scalar, offset, when| {
            let value = if copies {
                lifter.graph.define(scalar)
            } else {
                let byte = lifter.graph.cast(Cast::ZExt, source, scalar);
                lifter.graph.with(Binary::Mul, byte, 0x0101_0101_0101_0101_i64)
            };
            [(false, source), (true, to)]
                .into_iter()
                .skip(usize::from(!copies))
                .map(|(is_store, array)| {
                    let (address, origin) = (lifter.graph.add(array, offset), lifter.origin(call));
                    Item::Access(Access { is_store, address, value, when, readable: false, origin })
                })
                .collect::<Vec<_>>()
        };
        if let Some(bytes @ 1..=LONGEST_STRUCT) = self.graph.bits_of(length) {
            let size = 1 << bytes.trailing_zeros().min(3);
            for offset in (0..bytes).step_by(size as usize) {
                let offset = self.graph.int(offset as i64);
                body.extend(move_one(self, Scalar::integer(8 * size).expect("up to 8 bytes"), offset, when));
            }
            return Ok(());
        }
        let (counter, always, any) = (self.counter(), self.graph.truth(true), self.graph.nonzero(length));
        let mut bytewise = move_one(self, Scalar::I8, counter, always);
        let moved = self.graph.with(Binary::Add, counter, 1);
        bytewise.push(Item::Exit(Exit {
            when: self.graph.identical(moved, length),
            kind: ExitKind::Latch,
            origin: self.origin(call),
        }));
        let guard = self.graph.and(when, any);
        body.push(Item::Loop(form::Loop {
            counter,
            guard,
            carried: vec![],
            body: bytewise,
            results: vec![],
            hints: Hints::default(),
            bulk: true,
        }));
        Ok(())
    }
}
