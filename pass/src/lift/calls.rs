//! Lifts calls. The form has only those that always return and touch no memory but `errno`.

use itertools::Itertools;
use lanejam_plan::Refusal;
use lanejam_plan::ir::form::{Call, Item};
use lanejam_plan::ir::graph;
use lanejam_plan::ir::op::{Compare, Math, Op};

use super::{Lifter, intrinsics};
use crate::llvm::value::Value;

/// These compute nothing. `locals.rs` has made sure that the lifetime markers can be dropped.
const IGNORED: [&str; 6] = [
    "llvm.assume",
    "llvm.experimental.noalias.scope.decl",
    "llvm.lifetime.start",
    "llvm.lifetime.end",
    "llvm.prefetch",
    "llvm.pseudoprobe",
];

impl Lifter<'_> {
    pub(super) fn lift_call(&mut self, call: Value, when: graph::Value, body: &mut Vec<Item>) -> Result<(), Refusal> {
        match &*call.intrinsic() {
            "llvm.memset" | "llvm.memcpy" => self.lift_bulk(call, when, body),
            // They enclose an array of variable length, which no plan allocates.
            "llvm.stacksave" if call.users().all(|user| self.is_inside(user)) => Ok(()),
            "llvm.stackrestore" if self.is_saved_inside(call.operands()[0]) => Ok(()),
            // A known intrinsic is a pure value, and is lifted when something uses it.
            name if IGNORED.contains(&name) || intrinsics::is_known(name) => Ok(()),
            _ if self.is_complex_helper(call, when) => self.lift_complex_helper(call, when, body),
            _ => match self.rounding_to_integer(call) {
                Some(rounding) => self.lift_rounding_to_integer(call, rounding, when, body),
                None => self.lift_function_call(call, when, body),
            },
        }
    }

    fn is_saved_inside(&self, stack_pointer: Value) -> bool {
        self.is_inside(stack_pointer) && stack_pointer.intrinsic() == "llvm.stacksave"
    }

    fn lift_function_call(&mut self, call: Value, when: graph::Value, body: &mut Vec<Item>) -> Result<(), Refusal> {
        let effects = self.host.effects(call);
        let sets_errno = effects.touches_memory;
        let mut arguments = call.operands();
        arguments.pop();
        let is_supported = effects.is_simple
            && effects.only_errno
            && (!sets_errno || self.host.platform().has_errno_location())
            && call.scalar().is_some()
            && !arguments.iter().any(|argument| argument.is_pointer() || argument.scalar().is_none());
        let origin = self.origin(call);
        if !is_supported {
            return Err(match what_call_does(call) {
                Some(_) if call.is_vector() => Refusal::AlreadyVector,
                Some(what) => Refusal::Unsupported { what, at: origin },
                None if effects.is_simple && effects.only_errno => Refusal::ScalarCall(origin),
                None => Refusal::Call(origin),
            });
        }
        let args: Vec<_> = arguments.into_iter().map(|argument| self.value(argument)).try_collect()?;
        if !effects.is_square_root {
            let result = Some(self.define(call)?);
            body.push(Item::Call(Call { result, args, when, sets_errno, is_rare: false, origin }));
            return Ok(());
        }

        // The instruction gives the result; the library is needed only to report a negative argument.
        let scalar = self.graph.scalar(args[0]);
        let zero = self.graph.constant(scalar, scalar.float_bits(0.0));
        let negative = self.graph.constant(scalar, scalar.float_bits(-1.0));
        let root = self.node_for(call, Op::Math(Math::Sqrt), scalar, &args)?;
        self.values.insert(call, root);
        if sets_errno {
            let fails = self.graph.compare(Compare::FloatLess, args[0], zero);
            let when = self.graph.and(when, fails);
            body.push(Item::Call(Call {
                result: None,
                args: vec![negative],
                when,
                sets_errno,
                is_rare: false,
                origin,
            }));
        }
        Ok(())
    }
}

/// Describes a call that the source does not have, or not as one.
fn what_call_does(call: Value) -> Option<&'static str> {
    Some(match &*call.intrinsic() {
        "" if call.operands().pop().is_some_and(Value::is_assembly) => "inline assembly",
        "" => return None,
        "llvm.memmove" => "a copy between blocks of memory that may overlap",
        "llvm.stacksave" | "llvm.stackrestore" => "an array of variable length on the stack",
        name if name.ends_with(".with.overflow") => "arithmetic that tests for overflow",
        _ => "a built-in operation with no vector form",
    })
}
