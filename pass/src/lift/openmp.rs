//! Recognizes the bounds that an OpenMP runtime fills in.
//!
//! ```c
//! __kmpc_for_static_init_4(..., &first, &last, ...);
//! for (i = first; i <= last; i++) count[bin[i]]++;
//! ```
//!
//! LLVM takes `last` to have escaped, so any store of an `int` might change it. But the runtime keeps no such address.

use crate::llvm::value::Value;

/// Each has a version for each type of index.
const SCHEDULERS: [&str; 2] = ["__kmpc_for_static_init_", "__kmpc_dispatch_next_"];

/// Whether this is the address of such a bound, which no other pointer can reach.
pub(super) fn is_bound(address: Value) -> bool {
    address.opcode() == "alloca"
        && address.users().any(is_scheduler)
        && address.users().all(|user| is_scheduler(user) || only_accesses(user, address))
}

fn is_scheduler(instruction: Value) -> bool {
    let callee = instruction.operands().pop().filter(|_| instruction.opcode() == "call");
    callee.is_some_and(|callee| SCHEDULERS.iter().any(|name| callee.symbol().starts_with(name)))
}

fn only_accesses(user: Value, address: Value) -> bool {
    match &*user.opcode() {
        "load" => true,
        "store" => user.operands()[0] != address,
        _ => user.intrinsic().starts_with("llvm.lifetime."),
    }
}
