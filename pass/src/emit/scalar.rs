//! Copies of the original loop, which start from the site's carried values and may stop after a number of iterations.

use inkwell::IntPredicate;
use inkwell::values::{IntValue, PointerValue};
use itertools::Itertools;
use lanejam_plan::ir::form::Origin;
use lanejam_plan::ir::graph;
use lanejam_plan::ir::program::Variable;

use super::assembly::pin;
use super::site::Site;
use super::statements::seal;
use super::{DONE, Emitted, Emitter, Shared};
use crate::lift::rounding::computes_float;
use crate::llvm::value::{Block, Value};

/// An access, the variable that is set once it is made, and the address at which it must be made.
type Witness = (Origin, Variable, graph::Value);

pub struct CopiedLoop {
    /// The header comes first.
    pub blocks: Vec<Block>,
    pub latch: Block,
    /// What each carried value is in the next iteration.
    pub nexts: Vec<Value>,
    /// The copies of the instructions that were asked for.
    pub wanted: Vec<Value>,
}

impl CopiedLoop {
    /// The copy expects to be entered from the current block.
    pub fn new(site: &Site, wanted: &[Value]) -> Emitted<Self> {
        let region = &site.job.region;
        let state = &site.job.links.state;
        let entry = site.ir.current_block();
        let mut values = vec![region.latch.terminator()];
        values.extend(state);
        values.extend(state.iter().map(|phi| phi.incoming_from(region.latch)));
        values.extend(wanted);
        let blocks = site.ir.copy_loop(&region.blocks, Block::of(site.original), entry, &mut values);

        let mut copies = values.into_iter();
        let latch = copies.next().and_then(Value::block).expect("a terminator is in a block");
        for (phi, &variable) in copies.by_ref().take(state.len()).zip(&site.state) {
            phi.set_incoming(entry, site.ir.builder.build_load(phi.basic().get_type(), variable, "")?);
        }
        Ok(Self { blocks, latch, nexts: copies.by_ref().take(state.len()).collect_vec(), wanted: copies.collect_vec() })
    }

    /// Enters the copy. After `count` iterations without an exit, it hands the carried values back and goes on where the
    /// builder is left. Returns the new latch, and that block.
    pub fn run_at_most<'a>(
        &self,
        site: &Site<'a, '_>,
        shared: &mut Shared,
        count: IntValue<'a>,
    ) -> Emitted<[Block; 2]> {
        let builder = &site.ir.builder;
        let header = self.blocks[0];
        let left = shared.variable(site.ir, count.get_type().into())?;
        site.set(left, count)?;
        builder.build_unconditional_branch(header.basic())?;

        let again = site.new_block();
        let out = site.new_block();
        self.latch.divert(header, Block::of(again), Block::of(again));
        builder.position_at_end(again);
        let after = builder.build_int_sub(site.get(left)?, site.int(1), "")?;
        site.set(left, after)?;
        let goes_on = builder.build_int_compare(IntPredicate::NE, after, site.int(0), "")?;
        builder.build_conditional_branch(goes_on, header.basic(), out)?;
        Block::of(again).set_loop_option(DONE, 1, &[DONE]);

        builder.position_at_end(out);
        for (next, &variable) in self.nexts.iter().zip(&site.state) {
            builder.build_store(variable, next.basic())?;
        }
        Ok([again, out].map(Block::of))
    }
}

impl<'a> Emitter<'a, '_> {
    /// Emits `Statement::Scalar`.
    pub(super) fn scalar_run(&mut self, iterations: graph::Value, witnesses: &[Witness]) -> Emitted {
        let site = self.site();
        let count = self.number(iterations)?.into_int_value();
        let accesses = witnesses.iter().map(|&(origin, ..)| site.job.links.instruction(origin)).collect_vec();
        let copy = CopiedLoop::new(site, &accesses)?;
        let [latch, after] = copy.run_at_most(site, self.shared, count)?;
        seal(latch);
        if site.job.versions.iter().any(|version| version.level.is_some()) {
            self.keep_branches(&copy)?;
        }
        let outlined = self.outlined.as_mut().expect("the tests on entry run no iterations");
        outlined.extend(&copy.blocks);
        outlined.extend([latch, after]);

        for (&access, witness) in copy.wanted.iter().zip(witnesses) {
            self.watch(access, witness)?;
        }
        self.ir.builder.position_at_end(after.basic());
        self.ir.locate_at(site.job.region.latch.terminator());
        Ok(())
    }

    /// With the instructions of a newer CPU, LLVM would speculate work that the original does only under a condition.
    fn keep_branches(&self, copy: &CopiedLoop) -> Emitted {
        for block in copy.blocks.iter().filter(|&&block| block != copy.blocks[0] && block != copy.latch) {
            let is_work = |instruction: &Value| {
                computes_float(*instruction)
                    || instruction.opcode().starts_with("fpto")
                    || instruction.opcode() == "call" && instruction.operands().into_iter().any(Value::is_float)
            };
            if let Some(work) = block.instructions().find(is_work) {
                self.ir.builder.position_before(&work.instruction());
                pin(self.ir, self.ir.context.i32_type().const_zero().into())?;
            }
        }
        Ok(())
    }

    fn watch(&self, access: Value, &(_, seen, address): &Witness) -> Emitted {
        let builder = &self.ir.builder;
        builder.position_before(&access.instruction());
        let is_here = self.is_made_at(access, self.pointer(address)?)?;
        let seen = self.variables[seen.0 as usize];
        let was_seen = builder.build_load(is_here.get_type(), seen, "")?.into_int_value();
        builder.build_store(seen, builder.build_or(was_seen, is_here, "")?)?;
        Ok(())
    }

    /// An access that is no load or store is the `memcpy` or `memset` of a struct.
    fn is_made_at(&self, access: Value, address: PointerValue<'a>) -> Emitted<IntValue<'a>> {
        let builder = &self.ir.builder;
        if let Some(accessed) = access.address() {
            return builder.build_int_compare(IntPredicate::EQ, accessed.basic().into_pointer_value(), address, "");
        }
        let operands = access.operands();
        let length = operands[2].basic().into_int_value();
        let mut is_within = self.ir.context.bool_type().const_zero();
        for start in operands[..2].iter().filter(|operand| operand.is_pointer()) {
            let word = self.ir.context.i64_type();
            let start = builder.build_ptr_to_int(start.basic().into_pointer_value(), word, "")?;
            let offset = builder.build_int_sub(builder.build_ptr_to_int(address, word, "")?, start, "")?;
            let length = builder.build_int_z_extend_or_bit_cast(length, word, "")?;
            let is_below_end = builder.build_int_compare(IntPredicate::ULT, offset, length, "")?;
            is_within = builder.build_or(is_within, is_below_end, "")?;
        }
        Ok(is_within)
    }
}
