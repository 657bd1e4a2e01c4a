//! Keeps the operands of an operation whole where some lanes of its result are not used.
//!
//! `for (k = 0; k < 3; k++) out[k] = a[k] / b[k]` divides four lanes, the last of which repeats the third, and stores
//! three. LLVM would leave anything in the fourth lane of the operands, and the division might raise a flag. It takes
//! all lanes of a fence's operand for used, so the result gets one.

use rustc_hash::FxHashSet;

use super::may_raise;
use crate::ir::graph::{Reach, Value};
use crate::ir::op::{Math, Op};
use crate::ir::program::{Program, Statement};

/// The vectors of floats that need a fence behind them: results of operations that may raise a flag, and the contents of
/// variables, which may be such results.
pub fn partly_used(program: &Program) -> FxHashSet<Value> {
    let graph = &program.graph;
    let lane_constants = (0..graph.size()).map(Value).filter(|&value| matches!(graph[value].op, Op::Lanes(_)));
    let mut may_be_known = Reach::from(lane_constants);
    let mut pending = Vec::new();
    let mut from_variables = FxHashSet::default();
    let mut statements = Vec::from_iter(&program.body);
    while let Some(statement) = statements.pop() {
        match *statement {
            Statement::Block(ref block) => statements.extend(&block.body),
            Statement::Store { value, .. } => pending.push(value),
            Statement::Get(value, _) => {
                from_variables.insert(value);
            }
            Statement::Compute(value) => {
                let node = &graph[value];
                let uses_all_lanes = match node.op {
                    Op::Select => !may_be_known.includes(graph, node.args[0]),
                    ref op => may_raise(op) || matches!(op, Op::Math(Math::Fence | Math::Negate)),
                };
                if !uses_all_lanes {
                    pending.extend(&node.args);
                }
            }
            _ => {}
        }
    }

    let mut found = FxHashSet::default();
    while let Some(value) = pending.pop() {
        let node = &graph[value];
        let is_floats = node.ty.is_vector() && node.ty.scalar.is_float();
        if is_floats && found.insert(value) && matches!(node.op, Op::Select | Op::Math(Math::Negate)) {
            pending.extend(&node.args);
        }
    }
    found.retain(|value| may_raise(&graph[*value].op) || from_variables.contains(value));
    found
}
