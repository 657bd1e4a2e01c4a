//! Arrays of variable length that the outermost loop of a nest declares.
//!
//! ```text
//! for (i = 0; i < n; i++) { double work[m]; for (j...) work[j] = ...; for (j...) ... = work[j]; }
//! ```
//!
//! The form takes all iterations to share one array. No such array exists while a plan runs, so the form also lists it
//! as one that a plan may not use: it has to make private copies.

use lanejam_plan::Refusal;
use lanejam_plan::ir::types::Scalar;
use rustc_hash::FxHashSet;

use super::Lifter;
use crate::llvm::value::Value;

impl Lifter<'_> {
    pub(super) fn lift_variable_array(&mut self, array: Value) -> Result<(), Refusal> {
        let is_nest = !self.region.is_single_loop && self.region.loops.len() == 1;
        let is_in_root = array.block().and_then(|block| self.host.loop_of(block)) == Some(self.region.loops[0]);
        if !is_nest || !is_in_root || self.is_sanitized() || shows_its_address(array) {
            return self.unsupported("an array of variable length on the stack", array);
        }
        // A test for overlap may compare its address, for which any will do: a new array overlaps nothing.
        let address = self.input(array.null_like(), Scalar::I64);
        self.values.insert(array, address);
        let origin = self.origin(array);
        self.variable_arrays.push((address, origin));
        Ok(())
    }
}

/// Whether the source makes a number of an address in the array, or compares or mixes it with one outside.
fn shows_its_address(array: Value) -> bool {
    let mut addresses = FxHashSet::from_iter([array]);
    let mut pending = vec![array];
    while let Some(address) = pending.pop() {
        let derived = address.users().filter(|user| matches!(&*user.opcode(), "getelementptr" | "phi" | "select"));
        pending.extend(derived.filter(|&user| addresses.insert(user)));
    }
    addresses.iter().flat_map(|address| address.users()).any(|user| match &*user.opcode() {
        "icmp" | "phi" | "select" => {
            user.operands().iter().any(|other| other.is_pointer() && !addresses.contains(other))
        }
        "store" => addresses.contains(&user.operands()[0]),
        opcode => opcode.starts_with("ptrto"),
    })
}
