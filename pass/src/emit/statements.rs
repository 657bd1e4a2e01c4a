//! Emits control flow and variables.

use inkwell::basic_block::BasicBlock;
use inkwell::values::{BasicValueEnum, InstructionValue};
use lanejam_plan::ir::program::{self, Statement, Variable};

use super::{DONE, Emitted, Emitter};
use crate::llvm::edit::Editor;
use crate::llvm::value::{Block, Value};

/// Weights of a branch that is taken and not taken.
pub(super) const LIKELY: [u64; 2] = [200, 1];
pub(super) const UNLIKELY: [u64; 2] = [1, 40];

/// A block that runs less often than this is laid out away from the rest.
const RARE: f64 = 0.1;

/// Keeps this pass, the vectorizer and the unroller off the loop that has this latch.
pub(super) fn seal(latch: Block) {
    for option in [DONE, "llvm.loop.isvectorized", "llvm.loop.unroll.disable"] {
        latch.set_loop_option(option, 1, &[option]);
    }
}

pub(super) fn weigh<'a>(ir: &Editor<'a>, branch: InstructionValue<'a>, weights: [u64; 2]) {
    let context = ir.context;
    let [taken, not_taken] = weights.map(|weight| context.i32_type().const_int(weight, false).into());
    let weights = context.metadata_node(&[context.metadata_string("branch_weights").into(), taken, not_taken]);
    branch.set_metadata(weights, context.get_kind_id("prof")).expect("the weights are a node");
}

impl<'a> Emitter<'a, '_> {
    pub(super) fn new_block(&mut self) -> BasicBlock<'a> {
        let block = self.ir.context.prepend_basic_block(self.next_block, "lanejam");
        if let Some(blocks) = &mut self.outlined {
            blocks.push(Block::of(block));
        }
        block
    }

    /// The phi of the original loop that a variable stands for.
    fn carried(&self, variable: Variable) -> Option<Value> {
        self.site?.0.job.links.state.get(variable.0 as usize).copied()
    }

    /// Returns whether control can reach the end.
    pub(super) fn statements<'s>(&mut self, statements: impl IntoIterator<Item = &'s Statement>) -> Emitted<bool> {
        let builder = &self.ir.builder;
        let mut falls_through = true;
        for statement in statements {
            match *statement {
                Statement::Compute(value) => {
                    let result = self.operation(value)?;
                    self.define(value, result)?;
                }
                Statement::Get(value, variable) => {
                    let result = self.get(variable, self.ty(self.graph[value].ty))?;
                    self.define(value, result)?;
                }
                Statement::Set(variable, value) => {
                    let value = match self.carried(variable) {
                        Some(phi) if phi.is_pointer() => self.pointer(value)?.into(),
                        _ => self.number(value)?,
                    };
                    builder.build_store(self.variables[variable.0 as usize], value)?;
                }
                Statement::Block(ref block) => falls_through = self.block(block)?,
                Statement::Scalar { iterations, ref witnesses } => self.scalar_run(iterations, witnesses)?,
                Statement::Dispatch(_) => {}
                Statement::Reached(milestone) => self.counters.expect("only a plan has guards").reached(milestone)?,
                Statement::Decline => {
                    builder.build_unconditional_branch(self.site.expect("only a loop is declined").1)?;
                    falls_through = false;
                }
                Statement::Break(label) => {
                    builder.build_unconditional_branch(self.ends[&label])?;
                    falls_through = false;
                }
                Statement::Finish => {
                    self.site().finish()?;
                    falls_through = false;
                }
                _ => self.memory(statement)?,
            }
            if !falls_through {
                break;
            }
        }
        Ok(falls_through)
    }

    /// The original loop's state keeps its own type, so that a pointer stays one.
    pub(super) fn get(&self, variable: Variable, ty: inkwell::types::BasicTypeEnum<'a>) -> Emitted<BasicValueEnum<'a>> {
        let ty = self.carried(variable).map_or(ty, |phi| phi.basic().get_type());
        self.ir.builder.build_load(ty, self.variables[variable.0 as usize], "")
    }

    /// Returns whether control can reach what follows the block.
    fn block(&mut self, block: &program::Block) -> Emitted<bool> {
        let builder = &self.ir.builder;
        let body = self.new_block();
        let end = self.new_block();
        self.ends.insert(block.label, end);
        if self.graph.is_true(block.when) {
            builder.build_unconditional_branch(body)?;
        } else {
            let branch = builder.build_conditional_branch(self.number(block.when)?.into_int_value(), body, end)?;
            let declines = matches!(block.body.last(), Some(Statement::Decline));
            if declines && self.outlined.is_none() {
                // The original loop keeps its place and its registers if it is the likely way.
                weigh(self.ir, branch, LIKELY);
            } else if !block.repeats && block.frequency < RARE {
                weigh(self.ir, branch, UNLIKELY);
            }
        }
        builder.position_at_end(body);
        if self.statements(&block.body)? {
            builder.build_unconditional_branch(if block.repeats { body } else { end })?;
            if block.repeats {
                seal(self.ir.current_block());
            }
        }
        builder.position_at_end(end);
        if Block::of(end).predecessors() > 0 {
            return Ok(true);
        }
        if let Some(blocks) = &mut self.outlined {
            blocks.retain(|&block| block != Block::of(end));
        }
        builder.build_unreachable().map(|_| false)
    }
}
