//! Emits `Statement::Scalar`: a copy of the original loop that stops after a given number of iterations.

use inkwell::IntPredicate;
use inkwell::values::IntValue;
use itertools::Itertools;
use lanejam_plan::ir::form::Origin;
use lanejam_plan::ir::graph;
use lanejam_plan::ir::program::Variable;

use super::statements::seal;
use super::{Emitted, Emitter};
use crate::llvm::value::{Block, Value};

/// An access, the variable that is set once it is made, and the address at which it must be made.
type Witness = (Origin, Variable, graph::Value);

/// The parts of a copy of the original loop.
struct CopiedLoop {
    header: Block,
    latch: Block,
    phis: Vec<Value>,
    /// What each phi is in the next iteration.
    nexts: Vec<Value>,
    /// The access of each witness.
    accesses: Vec<Value>,
}

impl<'a> Emitter<'a, '_> {
    pub(super) fn scalar_run(&mut self, iterations: graph::Value, witnesses: &[Witness]) -> Emitted {
        let builder = &self.ir.builder;
        let entry = self.current();
        let count = self.number(iterations)?.into_int_value();
        let copy = self.copy_original(entry, witnesses);
        for (&phi, at) in copy.phis.iter().zip(0..) {
            phi.set_incoming(entry, self.get(Variable(at), phi.basic().get_type())?);
        }
        self.run_at_most(&copy, count)?;
        for (next, &variable) in copy.nexts.iter().zip(&self.variables) {
            builder.build_store(variable, next.basic())?;
        }

        let after = self.current();
        for (&access, witness) in copy.accesses.iter().zip(witnesses) {
            self.watch(access, witness)?;
        }
        builder.position_at_end(after.basic());
        self.ir.locate_at(self.job.region.latch.terminator());
        Ok(())
    }

    fn copy_original(&mut self, entry: Block, witnesses: &[Witness]) -> CopiedLoop {
        let region = &self.job.region;
        let links = &self.job.links;
        let mut values = vec![region.latch.terminator()];
        values.extend(&links.state);
        values.extend(links.state.iter().map(|phi| phi.incoming_from(region.latch)));
        values.extend(witnesses.iter().map(|&(origin, ..)| links.instruction(origin)));
        let blocks = self.ir.copy_loop(&region.blocks, Block::of(self.declined), entry, &mut values);
        if let Some(outlined) = &mut self.outlined {
            outlined.extend(&blocks);
        }
        let mut copies = values.into_iter();
        CopiedLoop {
            header: blocks[0],
            latch: copies.next().and_then(Value::block).expect("a terminator is in a block"),
            phis: copies.by_ref().take(links.state.len()).collect_vec(),
            nexts: copies.by_ref().take(links.state.len()).collect_vec(),
            accesses: copies.collect_vec(),
        }
    }

    /// Enters the copy, and leaves the builder where it ends up after `count` iterations without an exit.
    fn run_at_most(&mut self, copy: &CopiedLoop, count: IntValue<'a>) -> Emitted {
        let builder = &self.ir.builder;
        let ty = count.get_type();
        let left = self.shared.variable(self.ir, ty.into())?;
        builder.build_store(left, count)?;
        builder.build_unconditional_branch(copy.header.basic())?;

        let again = self.new_block();
        let out = self.new_block();
        copy.latch.divert(copy.header, Block::of(again), Block::of(again));
        builder.position_at_end(again);
        let before = builder.build_load(ty, left, "")?.into_int_value();
        let after = builder.build_int_sub(before, ty.const_int(1, false), "")?;
        builder.build_store(left, after)?;
        let goes_on = builder.build_int_compare(IntPredicate::NE, after, ty.const_zero(), "")?;
        builder.build_conditional_branch(goes_on, copy.header.basic(), out)?;
        seal(Block::of(again));
        builder.position_at_end(out);
        Ok(())
    }

    fn watch(&self, access: Value, &(_, seen, address): &Witness) -> Emitted {
        let builder = &self.ir.builder;
        builder.position_before(&access.instruction());
        let accessed = access.address().expect("a witness is a load or a store").basic().into_pointer_value();
        let is_here = builder.build_int_compare(IntPredicate::EQ, accessed, self.pointer(address)?, "")?;
        let seen = self.variables[seen.0 as usize];
        let was_seen = builder.build_load(is_here.get_type(), seen, "")?.into_int_value();
        builder.build_store(seen, builder.build_or(was_seen, is_here, "")?)?;
        Ok(())
    }
}
