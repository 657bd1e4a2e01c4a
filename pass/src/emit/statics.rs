//! Finds out whether the new code lets the address of a static variable escape.
//!
//! ```c
//! static float rows[64][256];
//! for (i = 0; i < n; i++) rows[k][i] = sum += x[i];
//! ```
//!
//! LLVM believes that no loaded pointer leads to a static variable whose address was never stored. But `rows[k]` is now
//! stored in the struct that an outlined function takes. Correcting that belief takes a pass over the whole module, which
//! not every function can afford.

use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::DONE;
use crate::llvm::host::Host;
use crate::llvm::value::Value;

/// The static variables that the function names. Asked before it is changed, this leaves out the verdicts of its races.
pub fn named(host: Host) -> FxHashSet<Value> {
    let mut named = FxHashSet::default();
    let mut pending = host.instructions().flat_map(Value::operands).collect_vec();
    while let Some(value) = pending.pop() {
        if value.is_static_variable() {
            named.insert(value);
        } else if value.mentions(Value::is_static_variable) {
            pending.extend(value.operands());
        }
    }
    named
}

/// Whether the function, or one outlined from it, stores the address of such a variable or passes it to a call.
pub fn may_escape(host: Host, variables: &FxHashSet<Value>) -> bool {
    let callees = host.instructions().filter(|call| call.opcode() == "call").filter_map(|call| call.operands().pop());
    let outlined = callees.filter(|callee| callee.attribute(DONE).is_some()).unique();
    let instructions = host.instructions().chain(outlined.flat_map(Value::body));
    let mut pending = instructions.flat_map(handed_on).collect_vec();
    let mut seen = FxHashSet::default();
    while let Some(value) = pending.pop() {
        if value.mentions(|part| variables.contains(&part)) {
            return true;
        }
        if value.block().is_some() && value.opcode() != "load" && seen.insert(value) {
            pending.extend(value.operands());
        }
    }
    false
}

fn handed_on(instruction: Value) -> Vec<Value> {
    match &*instruction.opcode() {
        "store" => vec![instruction.operands()[0]],
        "call" => instruction.operands(),
        _ => vec![],
    }
}
