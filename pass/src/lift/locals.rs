//! Stack variables whose lifetime starts or ends inside the region.
//!
//! Vector code has no lifetime markers and runs several iterations at once, so it must not touch such a variable in
//! memory. One kind becomes a value instead: a scalar that LLVM left on the stack because a reference chooses it.
//!
//! ```text
//! for (i = 0; i < n; i++) { int v = x[i]; y[i] = top = std::max(top, v); }
//! ```
//!
//! A work array that is declared inside a nest loses its markers instead, and so lives as long as the function.

use itertools::Itertools;
use lanejam_plan::Refusal;
use lanejam_plan::ir::graph;

use super::Lifter;
use super::control::is_fatal;
use crate::llvm::value::{Block, Value};

/// How many joins of addresses may lie between a variable and a store to it.
const MOST_JOINS: u32 = 2;
/// Without markers a variable shares its stack slot with no other, so the frame may grow by its size.
const MOST_BYTES_TO_KEEP_ALIVE: u64 = 16 << 10;

/// The variable whose lifetime an instruction starts or ends.
fn marked_variable(instruction: Value) -> Option<Value> {
    if !is_marker(instruction) {
        return None;
    }
    instruction.operands().into_iter().find(|operand| operand.opcode() == "alloca")
}

fn is_marker(instruction: Value) -> bool {
    instruction.intrinsic().starts_with("llvm.lifetime.")
}

/// The instructions of a block that use a variable directly, in order.
fn users_in(block: Block, variable: Value) -> impl Iterator<Item = Value> {
    block.instructions().filter(move |instruction| instruction.operands().contains(&variable))
}

impl Lifter<'_> {
    /// Finds the variables that become values, and refuses any other whose markers could not be dropped.
    pub(super) fn find_locals(&mut self) -> Result<(), Refusal> {
        // In LLVM 21 a marker may name any address, and so any variable.
        let is_vague = |&instruction: &Value| is_marker(instruction) && marked_variable(instruction).is_none();
        let vague_marker = self.region.instructions().find(is_vague);
        if let Some(marker) = vague_marker {
            return Err(Refusal::Local(self.origin(marker)));
        }
        let variables = self.region.instructions().filter_map(marked_variable).unique().collect_vec();
        for variable in variables {
            let is_used_inside = variable.users().any(|user| self.is_inside(user) && !is_marker(user));
            if (is_used_inside || !self.is_confined(variable)) && self.may_keep_alive(variable) {
                self.links.needless_markers.extend(variable.users().filter(|&user| is_marker(user)));
                continue;
            }
            if !self.is_confined(variable) || is_used_inside && !self.can_be_value(variable) {
                return Err(Refusal::Local(self.origin(variable)));
            }
            if is_used_inside {
                self.locals.insert(variable, None);
            }
        }
        Ok(())
    }

    /// A sanitizer needs the markers, to report a use outside the variable's scope.
    fn may_keep_alive(&self, variable: Value) -> bool {
        let is_nest = !self.region.is_single_loop && self.region.loops.len() == 1;
        let is_small = variable.allocated_bytes().is_some_and(|bytes| bytes <= MOST_BYTES_TO_KEEP_ALIVE);
        is_nest && is_small && !self.is_sanitized() && !self.host.calls_itself()
    }

    /// Whether no address of the variable comes into the region, and no code after the vector code needs it. A panic may
    /// use it, since only the original code leaves that way.
    fn is_confined(&self, variable: Value) -> bool {
        let last = users_in(self.region.latch, variable).last();
        let ends_with_iteration = last.is_some_and(|user| user.intrinsic() == "llvm.lifetime.end");
        let mut outside = variable.users().filter(|&user| !self.is_inside(user) && !is_marker(user));
        outside.all(|user| ends_with_iteration && user.block().is_some_and(is_fatal))
    }

    /// Whether each iteration starts the variable anew, and then only loads and stores it.
    fn can_be_value(&self, variable: Value) -> bool {
        let first = users_in(self.region.header, variable).next();
        let starts_with_iteration = first.is_some_and(|user| user.intrinsic() == "llvm.lifetime.start");
        let mut inside = variable.users().filter(|&user| self.is_inside(user));
        self.region.is_single_loop
            && starts_with_iteration
            && inside
                .all(|user| is_marker(user) || user.opcode() == "load" || self.only_stores(user, variable, MOST_JOINS))
    }

    /// Whether this user of an address stores to it, or is a join of addresses whose own users all do.
    fn only_stores(&self, user: Value, address: Value, joins: u32) -> bool {
        if self.is_join(user) {
            return joins > 0 && user.users().all(|next| self.only_stores(next, user, joins - 1));
        }
        self.is_inside(user) && user.opcode() == "store" && user.operands()[0] != address
    }

    fn is_join(&self, value: Value) -> bool {
        value.opcode() == "phi" && self.is_inside(value) && value.block() != Some(self.region.header)
    }

    /// Whether an address may be that of a variable that became a value.
    pub(super) fn is_local(&self, address: Value) -> bool {
        self.may_be_local(address, MOST_JOINS)
    }

    fn may_be_local(&self, address: Value, joins: u32) -> bool {
        if joins > 0 && self.is_join(address) {
            return address.operands().into_iter().any(|arm| self.may_be_local(arm, joins - 1));
        }
        self.locals.contains_key(&address)
    }

    pub(super) fn load_local(&mut self, load: Value, variable: Value) -> Result<(), Refusal> {
        let held = self.held(variable, load, load)?;
        self.values.insert(load, held);
        Ok(())
    }

    pub(super) fn store_local(&mut self, store: Value, address: Value, when: graph::Value) -> Result<(), Refusal> {
        self.graph.budget.spend(1)?;
        if self.is_join(address) {
            let block = address.block().expect("a phi is in a block");
            for (from, arm) in address.incoming() {
                let when = self.graph.and(when, self.edges[&(from, block)]);
                self.store_local(store, arm, when)?;
            }
            return Ok(());
        }
        let stored = store.operands()[0];
        let old = self.held(address, stored, store)?;
        let stored = self.value(stored)?;
        let when = self.logic.tidy(&mut self.graph, when);
        let stored = self.logic.assuming(&mut self.graph, stored, when);
        self.locals.insert(address, Some(self.graph.select(when, stored, old)));
        Ok(())
    }

    /// What a variable holds, which must have the type of `like`. Before the first store any value will do.
    fn held(&mut self, variable: Value, like: Value, access: Value) -> Result<graph::Value, Refusal> {
        let scalar = self.scalar(like)?;
        match self.locals.get(&variable) {
            Some(None) => Ok(self.graph.constant(scalar, 0)),
            Some(&Some(held)) if self.graph.scalar(held) == scalar => Ok(held),
            _ => Err(Refusal::Local(self.origin(access))),
        }
    }
}
