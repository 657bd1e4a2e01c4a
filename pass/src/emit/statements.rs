//! Emits control flow, variables, and the copy of the original loop.

use inkwell::IntPredicate;
use inkwell::basic_block::BasicBlock;
use inkwell::values::{BasicValueEnum, InstructionValue};
use itertools::Itertools;
use lanejam_plan::ir::form::Origin;
use lanejam_plan::ir::graph;
use lanejam_plan::ir::program::{self, Statement, Variable};

use super::outline::Outline;
use super::{DONE, Emitted, Emitter, cpu};
use crate::llvm::value::{Block, Value};

/// Keeps this pass, the vectorizer and the unroller off the loop that has this latch.
fn seal(latch: Block) {
    for option in [DONE, "llvm.loop.isvectorized", "llvm.loop.unroll.disable"] {
        latch.set_loop_option(option, 1, option);
    }
}

impl<'a> Emitter<'a, '_> {
    fn new_block(&mut self) -> BasicBlock<'a> {
        let block = self.ir.context.prepend_basic_block(self.resume, "lanejam");
        self.outlined.iter_mut().for_each(|blocks| blocks.push(Block::of(block)));
        block
    }

    fn current(&self) -> Block {
        Block::of(self.ir.builder.get_insert_block().expect("the builder has a position"))
    }

    /// Returns whether control can reach the end.
    pub(super) fn statements(&mut self, statements: &[Statement]) -> Emitted<bool> {
        let (builder, was_outlined, mut falls_through) = (&self.ir.builder, self.outlined.is_some(), true);
        for statement in statements {
            match *statement {
                Statement::Compute(value) => {
                    let result = self.operation(value)?;
                    self.values.insert(value, result);
                }
                Statement::Get(value, variable) => {
                    let result = self.get(variable, self.ty(self.graph[value].ty))?;
                    self.values.insert(value, result);
                }
                Statement::Set(variable, value) => {
                    let value = match self.job.links.state.get(variable.0 as usize) {
                        Some(phi) if phi.is_pointer() => self.pointer(value)?.into(),
                        _ => self.number(value)?,
                    };
                    builder.build_store(self.variables[variable.0 as usize], value)?;
                }
                Statement::Block(ref block) => falls_through = self.block(block)?,
                Statement::Scalar { iterations, ref witnesses } => self.scalar_run(iterations, witnesses)?,
                Statement::Dispatch => self.dispatch()?,
                Statement::Decline => {
                    falls_through = builder.build_unconditional_branch(self.declined).map(|_| false)?
                }
                Statement::Break(label) => {
                    falls_through = builder.build_unconditional_branch(self.ends[&label]).map(|_| false)?
                }
                Statement::Finish => falls_through = self.finish().map(|()| false)?,
                _ => self.memory(statement)?,
            }
            if !falls_through {
                break;
            }
        }
        if !was_outlined && let Some(blocks) = self.outlined.take() {
            self.shared.outlines.push(Outline { blocks, level: self.level });
        }
        Ok(falls_through)
    }

    /// The original loop's state keeps its own type, so that a pointer stays one.
    fn get(&self, variable: Variable, ty: inkwell::types::BasicTypeEnum<'a>) -> Emitted<BasicValueEnum<'a>> {
        let ty = self.job.links.state.get(variable.0 as usize).map_or(ty, |phi| phi.basic().get_type());
        self.ir.builder.build_load(ty, self.variables[variable.0 as usize], "")
    }

    /// Returns whether control can reach what follows the block.
    fn block(&mut self, block: &program::Block) -> Emitted<bool> {
        let (builder, body, end) = (&self.ir.builder, self.new_block(), self.new_block());
        self.ends.insert(block.label, end);
        if self.graph.is_true(block.when) {
            builder.build_unconditional_branch(body)?;
        } else {
            let branch = builder.build_conditional_branch(self.number(block.when)?.into_int_value(), body, end)?;
            if self.outlined.is_none() {
                // The original loop keeps its place and its registers if it is the likely way.
                self.weigh(branch, [200, 1]);
            } else if !block.repeats && block.frequency < 0.1 {
                self.weigh(branch, [1, 40]);
            }
        }
        builder.position_at_end(body);
        if self.statements(&block.body)? {
            builder.build_unconditional_branch(if block.repeats { body } else { end })?;
            if block.repeats {
                seal(self.current());
            }
        }
        builder.position_at_end(end);
        if Block::of(end).predecessors() > 0 {
            return Ok(true);
        }
        self.outlined.iter_mut().for_each(|blocks| blocks.retain(|&block| block != Block::of(end)));
        builder.build_unreachable().map(|_| false)
    }

    fn weigh(&self, branch: InstructionValue<'a>, weights: [u64; 2]) {
        let context = self.ir.context;
        let [taken, not_taken] = weights.map(|weight| context.i32_type().const_int(weight, false).into());
        let weights = context.metadata_node(&[context.metadata_string("branch_weights").into(), taken, not_taken]);
        branch.set_metadata(weights, context.get_kind_id("prof")).expect("the weights are a node");
    }

    fn dispatch(&mut self) -> Emitted {
        let (builder, found) = (&self.ir.builder, self.level.map(|_| cpu::level(self.ir, self.resume)).transpose()?);
        self.outlined = Some(Vec::new());
        let supported = self.new_block();
        let Some((found, level)) = found.zip(self.level) else {
            builder.build_unconditional_branch(supported)?;
            builder.position_at_end(supported);
            return Ok(());
        };
        let needed = found.get_type().const_int(level.number.into(), false);
        builder.build_conditional_branch(
            builder.build_int_compare(IntPredicate::UGE, found, needed, "")?,
            supported,
            self.otherwise,
        )?;
        builder.position_at_end(supported);
        Ok(())
    }

    fn finish(&mut self) -> Emitted {
        let (region, state) = (&self.job.region, &self.job.links.state);
        let exit = region.exit.expect("only a loop with an exit can finish");
        for phi in exit.phis() {
            let last = phi.incoming_from(region.latch);
            let value = match state.iter().position(|carried| carried.incoming_from(region.latch) == last) {
                Some(at) => self.get(Variable(at as u32), last.basic().get_type())?,
                None => last.basic(),
            };
            phi.add_incoming(self.current(), value);
        }
        self.ir.builder.build_unconditional_branch(exit.basic()).map(drop)
    }

    fn scalar_run(&mut self, iterations: graph::Value, witnesses: &[(Origin, Variable, graph::Value)]) -> Emitted {
        let (ir, builder, region, state) = (self.ir, &self.ir.builder, &self.job.region, &self.job.links.state);
        let (entry, count) = (self.current(), self.number(iterations)?.into_int_value());
        let nexts = state.iter().map(|phi| phi.incoming_from(region.latch));
        let watched = witnesses.iter().map(|witness| self.job.links.origins[witness.0.0 as usize]);
        let mut copies =
            state.iter().copied().chain(nexts).chain(watched).chain([region.latch.terminator()]).collect_vec();
        let blocks = ir.copy_loop(&region.blocks, Block::of(self.declined), entry, &mut copies);
        self.outlined.iter_mut().for_each(|outlined| outlined.extend(&blocks));
        let (phis, rest) = copies.split_at(state.len());
        let (nexts, watched) = rest.split_at(state.len());
        let (header, latch) = (blocks[0], copies[copies.len() - 1].block().expect("a terminator is in a block"));

        let left = self.shared.variable(ir, count.get_type().into())?;
        builder.build_store(left, count)?;
        for (&phi, at) in phis.iter().zip(0..) {
            phi.set_incoming(entry, self.get(Variable(at), phi.basic().get_type())?);
        }
        builder.build_unconditional_branch(header.basic())?;
        for (access, &(_, seen, address)) in watched.iter().zip(witnesses) {
            builder.position_before(&access.instruction());
            let accessed = access.address().expect("a witness is a load or a store").basic().into_pointer_value();
            let is_here = builder.build_int_compare(IntPredicate::EQ, accessed, self.pointer(address)?, "")?;
            let seen = self.variables[seen.0 as usize];
            let was_seen = builder.build_load(is_here.get_type(), seen, "")?.into_int_value();
            builder.build_store(seen, builder.build_or(was_seen, is_here, "")?)?;
        }

        let (again, out) = (self.new_block(), self.new_block());
        latch.divert(header, Block::of(again), Block::of(again));
        builder.position_at_end(again);
        ir.locate_at(region.latch.terminator());
        let before = builder.build_load(count.get_type(), left, "")?.into_int_value();
        let after = builder.build_int_sub(before, count.get_type().const_int(1, false), "")?;
        builder.build_store(left, after)?;
        builder.build_conditional_branch(
            builder.build_int_compare(IntPredicate::NE, after, count.get_type().const_zero(), "")?,
            header.basic(),
            out,
        )?;
        seal(Block::of(again));
        builder.position_at_end(out);
        nexts
            .iter()
            .zip(&self.variables)
            .try_for_each(|(next, &variable): (&Value, _)| builder.build_store(variable, next.basic()).map(drop))
    }
}
