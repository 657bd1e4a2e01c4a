//! Finds the iterations in which stock LLVM may skip a floating-point operation, so that no lane raises a flag there.
//!
//! It skips what is in a block that is not reached. It may also turn `x != 0 ? 1 / x : y` back into a branch, so it
//! may skip an operation wherever the conditions that all of its uses have in common do not hold.

use itertools::Itertools;
use lanejam_plan::ir::graph;
use lanejam_plan::ir::op::Op;
use lanejam_plan::ir::types::Scalar;
use lanejam_plan::{Refusal, environment};
use llvm_sys::LLVMRealPredicate::*;
use rustc_hash::FxHashSet;

use super::rounding::fusion;
use super::{Lifter, intrinsics};
use crate::llvm::value::{Block, Value};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Condition {
    Reached(Block),
    Taken { from: Block, to: Block },
    Is(Value, bool),
}

impl Lifter<'_> {
    /// The node for an instruction, with idle operands in the iterations that may skip it.
    pub(super) fn node_for(
        &mut self,
        instruction: Value,
        op: Op,
        scalar: Scalar,
        args: &[graph::Value],
    ) -> Result<graph::Value, Refusal> {
        if !environment::may_raise(&op) {
            return Ok(self.graph.node(op, scalar, args));
        }
        let active = self.active(instruction)?;
        let idled = self.graph.idle_unless(active, &op, args);
        Ok(self.graph.node(op, scalar, &idled))
    }

    /// The iterations that need an instruction.
    fn active(&mut self, instruction: Value) -> Result<graph::Value, Refusal> {
        let mut all = Vec::new();
        for condition in self.needed_when(instruction) {
            all.push(match condition {
                Condition::Reached(block) => self.reached[&block],
                Condition::Taken { from, to } => self.edges[&(from, to)],
                Condition::Is(test, true) => self.value(test)?,
                Condition::Is(test, false) => {
                    let test = self.value(test)?;
                    self.graph.not(test)
                }
            });
        }
        all.extend(self.guards_of_hoisted(instruction));
        let active = self.graph.all(all);
        Ok(self.logic.tidy(&mut self.graph, active))
    }

    /// The guards of the inner loops that an instruction may be hoisted out of, and so run although they do not.
    fn guards_of_hoisted(&self, instruction: Value) -> Vec<graph::Value> {
        let mut guards = Vec::new();
        let mut block = instruction.block();
        while let Some(lp) = block.and_then(|block| self.host.loop_of(block))
            && let Some((preheader, _)) = lp.ends()
            && let Some(&guard) = self.reached.get(&preheader)
            && fusion::may_be_hoisted(lp, instruction)
        {
            guards.push(guard);
            block = Some(preheader);
        }
        guards
    }

    /// What holds whenever an instruction is needed. None of it depends on the instruction's own result.
    fn needed_when(&mut self, instruction: Value) -> Vec<Condition> {
        if let Some(known) = self.conditions.get(&instruction) {
            return known.clone();
        }
        let block = instruction.block().expect("an instruction is in a block");
        let of_uses = if is_pure(instruction) { self.common_to_uses(instruction) } else { Vec::new() };
        let conditions = [Condition::Reached(block)].into_iter().chain(of_uses).unique().collect_vec();
        self.conditions.insert(instruction, conditions.clone());
        conditions
    }

    /// Whether LLVM finds no condition to move an instruction under.
    pub(super) fn is_needed_wherever_made(&mut self, instruction: Value) -> bool {
        let own = instruction.block().map(Condition::Reached);
        self.common_to_uses(instruction).into_iter().all(|condition| Some(condition) == own)
    }

    fn common_to_uses(&mut self, instruction: Value) -> Vec<Condition> {
        let uses = instruction.users().collect_vec();
        let of_each = uses.into_iter().map(|user| self.conditions_of_use(instruction, user));
        let common = of_each.reduce(|mut common, other| {
            common.retain(|condition| other.contains(condition));
            common
        });
        common.unwrap_or_default()
    }

    fn conditions_of_use(&mut self, value: Value, user: Value) -> Vec<Condition> {
        let block = user.block().expect("only instructions use an instruction");
        let lp = self.host.loop_of(block);
        let is_carried = user.opcode() == "phi" && lp.is_some_and(|lp| lp.header() == block);
        // What joins the ways out of an inner loop is lifted with that loop, before the conditions below it.
        let leaves_loop = |&(from, _): &(Block, Value)| self.host.loop_of(from) != lp;
        let joins_breaks = user.opcode() == "phi" && user.incoming().iter().any(leaves_loop);
        if is_carried
            || joins_breaks
            || !self.is_inside(user)
            || lp != value.block().and_then(|own| self.host.loop_of(own))
        {
            return Vec::new();
        }
        let mut conditions = self.needed_when(user);
        let operands = user.operands();
        let Ok(at) = operands.iter().positions(|&operand| operand == value).exactly_one() else { return conditions };
        let is_test = user.scalar() == Some(Scalar::Bool);
        match (&*user.opcode(), at) {
            ("phi", _) => {
                let from = user.incoming()[at].0;
                conditions.extend([Condition::Reached(from), Condition::Taken { from, to: block }]);
            }
            ("select", 1 | 2) => add_parts(&mut conditions, operands[0], at == 1),
            ("and", 1) if is_test => add_parts(&mut conditions, operands[0], true),
            ("or", 1) if is_test => add_parts(&mut conditions, operands[0], false),
            _ => {}
        }
        conditions
    }

    /// Whether stock LLVM raises invalid for every NaN that the region tests with `<` and the like. It does where each
    /// such test becomes a minimum or maximum instruction that every iteration runs.
    pub(super) fn signals_on_nan(&mut self, instructions: &[Value]) -> bool {
        let leaves = |block: &&Block| block.successors().iter().any(|next| !self.region.blocks.contains(next));
        if self.region.blocks.iter().filter(leaves).count() > 1 || self.may_mask_inner_loop() {
            return false;
        }
        // Lifting adds a test of its own to a square root that may set `errno`.
        if instructions.iter().any(|call| call.opcode() == "call" && call.intrinsic().is_empty()) {
            return false;
        }
        let is_extreme = |call: &&Value| matches!(&*call.intrinsic(), "llvm.minnum" | "llvm.maxnum");
        if !instructions.iter().filter(is_extreme).all(|&call| self.is_never_skipped(call)) {
            return false;
        }
        instructions.iter().filter(|test| test.opcode() == "fcmp").all(|&test| match test.float_predicate() {
            LLVMRealOLT | LLVMRealOGT | LLVMRealULE | LLVMRealUGE => {
                test.users().any(|select| selects_an_operand(select, test) && self.is_never_skipped(select))
            }
            LLVMRealOLE | LLVMRealOGE | LLVMRealULT | LLVMRealUGT => false,
            _ => true,
        })
    }

    fn may_mask_inner_loop(&self) -> bool {
        !self.region.is_single_loop && !self.graph.leaves(self.reached.values().copied()).is_empty()
    }

    fn is_never_skipped(&mut self, instruction: Value) -> bool {
        let is_always = |lifter: &Self, condition| match condition {
            Condition::Reached(block) => lifter.graph.is_true(lifter.reached[&block]),
            _ => false,
        };
        self.is_inside(instruction)
            && self.needed_when(instruction).into_iter().all(|condition| is_always(self, condition))
    }
}

/// Whether an instruction is lifted only when something uses it.
fn is_pure(instruction: Value) -> bool {
    match &*instruction.opcode() {
        "load" => false,
        "call" => intrinsics::is_known(&instruction.intrinsic()),
        _ => true,
    }
}

/// Adds that a test has this outcome: `a && b` as its two parts, since other uses may share only one.
fn add_parts(conditions: &mut Vec<Condition>, whole: Value, outcome: bool) {
    let mut pending = vec![whole];
    let mut seen = FxHashSet::default();
    while let Some(test) = pending.pop() {
        if !seen.insert(test) {
            continue;
        }
        let operands = test.operands();
        let is = |at: usize, truth: bool| operands[at].constant_bits() == Some(truth.into());
        match (&*test.opcode(), outcome) {
            ("and", true) | ("or", false) => pending.extend([operands[1], operands[0]]),
            ("select", true) if is(2, false) => pending.extend([operands[1], operands[0]]),
            ("select", false) if is(1, true) => pending.extend([operands[2], operands[0]]),
            _ => conditions.push(Condition::Is(test, outcome)),
        }
    }
}

fn selects_an_operand(select: Value, test: Value) -> bool {
    let (arms, compared) = (select.operands(), test.operands());
    select.opcode() == "select"
        && (arms[1..] == compared || arms[1..] == [compared[1], compared[0]])
        && !fusion::may_become_branch(select)
}
