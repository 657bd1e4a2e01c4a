//! Scalars that live on the stack for one iteration, which LLVM leaves there when a select chooses between their addresses.

use lanejam_plan::Refusal;
use lanejam_plan::ir::graph;

use super::Lifter;
use crate::llvm::value::Value;

impl Lifter<'_> {
    /// Handles a lifetime marker. New code would touch the variable outside its lifetime, so it must become a value.
    pub(super) fn mark_local(&mut self, marker: Value) -> Result<(), Refusal> {
        let slot = marker.operands()[0];
        let is_innermost = matches!(self.region.loops[..], [only] if self.host.loops_in(Some(only)).is_empty());
        if slot.users().all(|user| !self.is_inside(user) || user.intrinsic().starts_with("llvm.lifetime")) {
            return Ok(());
        }
        if marker.intrinsic().ends_with("start")
            && marker.block() == Some(self.region.header)
            && is_innermost
            && self.is_only_accessed(slot, 2)
        {
            self.locals.insert(slot, None);
        }
        if self.locals.contains_key(&slot) { Ok(()) } else { Err(Refusal::Local(self.origin(slot))) }
    }

    fn is_only_accessed(&self, address: Value, depth: u32) -> bool {
        address.users().filter(|&user| self.is_inside(user)).all(|user| match &*user.opcode() {
            "load" => user.operands()[0].opcode() == "alloca",
            "store" => user.operands()[0] != address,
            "phi" => depth > 0 && user.block() != Some(self.region.header) && self.is_only_accessed(user, depth - 1),
            _ => user.intrinsic().starts_with("llvm.lifetime"),
        })
    }

    /// Lifts a load or store if it is of such a variable.
    pub(super) fn access_local(&mut self, access: Value, address: Value, when: graph::Value) -> Result<bool, Refusal> {
        let mut slots = vec![(address, when)];
        while let Some(at) = slots.iter().position(|slot| {
            slot.0.opcode() == "phi" && self.is_inside(slot.0) && slot.0.block() != Some(self.region.header)
        }) {
            if self.locals.is_empty() || slots.len() > 16 {
                return if self.locals.is_empty() { Ok(false) } else { Err(Refusal::Local(self.origin(access))) };
            }
            let (join, when) = slots.swap_remove(at);
            let block = join.block().expect("a phi is in a block");
            slots.extend(
                join.incoming()
                    .into_iter()
                    .map(|(from, slot)| (slot, self.graph.and(when, self.edges[&(from, block)]))),
            );
        }
        if !slots.iter().any(|slot| self.locals.contains_key(&slot.0)) {
            return Ok(false);
        }
        let is_store = access.opcode() == "store";
        let scalar = self.scalar(if is_store { access.operands()[0] } else { access })?;
        for (slot, when) in slots {
            let zero = self.graph.constant(scalar, 0);
            let old =
                self.locals.get(&slot).map(|old| old.unwrap_or(zero)).filter(|&old| self.graph.scalar(old) == scalar);
            let Some(old) = old else { return Err(Refusal::Local(self.origin(access))) };
            if is_store {
                let (stored, when) = (self.value(access.operands()[0])?, self.logic.tidy(&mut self.graph, when));
                let stored = self.logic.assuming(&mut self.graph, stored, when);
                self.locals.insert(slot, Some(self.graph.select(when, stored, old)));
            } else {
                self.values.insert(access, old);
            }
        }
        Ok(true)
    }
}
