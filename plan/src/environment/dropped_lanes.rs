//! Keeps an operation off the lanes that a shuffle or a select of its operands has dropped.
//!
//! `for (k = 0; k < 3; k++) out[k] = a[k] / b[k]` on records of four fields shuffles `a` and `b` alike. LLVM would divide
//! first and shuffle once, and the fourth fields might raise a flag. It moves a shuffle past casts, integer arithmetic
//! and an operation with a constant too, but not past a fence. Likewise it would make `x / (y != 0 ? y : 1)` a
//! division by `y` in all lanes, and choose afterwards.

use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::may_raise;
use crate::ir::graph::{Graph, Value};
use crate::ir::op::{Math, Op};

impl Graph {
    /// The same float, fit to be an operand of an operation that may raise a flag.
    pub fn fence_dropped_lanes(&mut self, operand: Value) -> Value {
        if !self.follows_dropped_lanes(operand) {
            return operand;
        }
        // A negation is free only next to the multiply-add that uses it.
        if self[operand].op == Op::Math(Math::Negate) {
            let fenced = self.fence_dropped_lanes(self[operand].args[0]);
            return self.math(Math::Negate, &[fenced]);
        }
        self.math(Math::Fence, &[operand])
    }

    /// The search ends at operations that may raise, since their own operands have been fenced.
    fn follows_dropped_lanes(&self, operand: Value) -> bool {
        let mut pending = vec![operand];
        let mut seen = FxHashSet::default();
        while let Some(value) = pending.pop() {
            let node = &self[value];
            if node.op == Op::Math(Math::Fence) || may_raise(&node.op) || !seen.insert(value) {
                continue;
            }
            if self.drops_lanes(value) {
                return true;
            }
            pending.extend(&node.args);
        }
        false
    }

    fn drops_lanes(&self, value: Value) -> bool {
        let node = &self[value];
        match &node.op {
            Op::Shuffle(picks) => {
                let lanes: u32 = node.args.iter().unique().map(|&source| self[source].ty.lanes).sum();
                picks.iter().map(|pick| pick % lanes).unique().count() < lanes as usize
            }
            Op::Extract(_) => true,
            // A quiet minimum or maximum is emitted as selects.
            Op::Select | Op::Math(Math::MinNum | Math::MaxNum) => true,
            // LLVM repeats a scalar by shuffling a vector whose other lanes are undefined.
            Op::Build => !node.args.iter().all_unique(),
            _ => false,
        }
    }
}
