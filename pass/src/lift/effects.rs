//! Lifts what a block does to memory, in order.

use lanejam_plan::Refusal;
use lanejam_plan::ir::form::{self, Access, Item};
use lanejam_plan::ir::graph;
use lanejam_plan::ir::op::Binary;
use lanejam_plan::ir::types::Scalar;

use super::Lifter;
use super::triples::Triple;
use crate::llvm::value::{Block, Value};

impl Lifter<'_> {
    pub(super) fn lift_effects(
        &mut self,
        block: Block,
        when: graph::Value,
        body: &mut Vec<Item>,
    ) -> Result<(), Refusal> {
        self.reached.insert(block, when);
        for instruction in block.instructions() {
            self.graph.budget.spend(1)?;
            if !instruction.flags().is_plain_access {
                return self.unsupported("a volatile or atomic access", instruction);
            }
            match &*instruction.opcode() {
                "load" => self.lift_load(instruction, when, body)?,
                "store" => self.lift_store(instruction, when, body)?,
                "call" => self.lift_call(instruction, when, body)?,
                "alloca" => self.lift_variable_array(instruction)?,
                "va_arg" | "landingpad" => return self.unsupported("a stack operation", instruction),
                _ => {}
            }
        }
        Ok(())
    }

    fn lift_load(&mut self, load: Value, when: graph::Value, body: &mut Vec<Item>) -> Result<(), Refusal> {
        let address = load.operands()[0];
        if self.is_local(address) {
            return self.load_local(load, address);
        }
        if let Some(triple) = Triple::of(load) {
            return self.load_triple(load, triple, when, body);
        }
        if let Some(part) = load.complex_part() {
            return self.load_pair(load, part, when, body);
        }
        let address = self.value(address)?;
        let mut loaded = None;
        for (address, when) in self.forks_of_load(address, when) {
            let value = self.define(load)?;
            body.push(self.access(load, address, value, when)?);
            loaded = Some(loaded.map_or(value, |other| self.graph.select(when, value, other)));
        }
        self.values.insert(load, loaded.expect("a load has an address"));
        Ok(())
    }

    fn lift_store(&mut self, store: Value, when: graph::Value, body: &mut Vec<Item>) -> Result<(), Refusal> {
        let operands = store.operands();
        if self.is_local(operands[1]) {
            return self.store_local(store, operands[1], when);
        }
        if let Some(triple) = Triple::of(operands[0]) {
            return self.store_triple(store, triple, when, body);
        }
        if operands[0].complex_part().is_some() {
            return self.store_pair(store, when, body);
        }
        let address = self.value(operands[1])?;
        for (address, when) in self.forks(address, when) {
            let value = self.value(operands[0])?;
            body.push(self.access(store, address, value, when)?);
        }
        Ok(())
    }

    /// The share of one field in the load or store of a record whose fields are all alike.
    pub(super) fn field_access(
        &mut self,
        instruction: Value,
        number: u32,
        field: graph::Value,
        when: graph::Value,
    ) -> Result<Item, Refusal> {
        self.moves_records = true;
        let record = self.value(instruction.address().expect("it is a load or a store"))?;
        let address = self.graph.with(Binary::Add, record, number * self.graph.scalar(field).bytes());
        self.access(instruction, address, field, when)
    }

    fn access(
        &mut self,
        instruction: Value,
        address: graph::Value,
        value: graph::Value,
        when: graph::Value,
    ) -> Result<Item, Refusal> {
        if self.graph.scalar(value) == Scalar::Bool {
            return self.unsupported("a one-bit access", instruction);
        }
        let is_store = instruction.opcode() == "store";
        Ok(Item::Access(Access { is_store, address, value, when, readable: false, origin: self.origin(instruction) }))
    }

    /// Asks of the loads that a single loop may skip whether they could be made anyway, which takes LLVM long.
    pub(super) fn mark_readable(&self, root: &mut form::Loop) {
        // A sanitizer may have poisoned part of an object.
        if !self.region.is_single_loop || self.is_sanitized() {
            return;
        }
        let mut is_below_exit = false;
        for item in &mut root.body {
            is_below_exit |= matches!(item, Item::Exit(_));
            if let Item::Access(access) = item
                && (is_below_exit || !self.graph.is_true(access.when))
            {
                access.readable = self.is_readable(access);
            }
        }
    }

    /// LLVM answers for the instruction's address, which is not that of one of its forks.
    fn is_readable(&self, access: &Access) -> bool {
        let load = self.links.instruction(access.origin);
        let is_whole = load.address().is_some_and(|address| self.values.get(&address) == Some(&access.address));
        is_whole && self.host.always_readable(load, self.region.loops[0])
    }
}
