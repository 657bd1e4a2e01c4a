//! Idles an operation that moves in front of a loop which may not run.
//!
//! ```c
//! for (k = 0; k < terms[i]; k++)
//!     for (j = 0; j < m; j++) c[i][j] += a[k][j] * (1 / total[j]);
//! ```
//!
//! With the loops swapped, `1 / total[j]` is the same throughout the inner one. It is computed above it, and would raise a
//! flag for a row without terms. Assumptions and forwarded stores fix operations too, so this looks at the program.

use itertools::Itertools;

use super::may_raise;
use crate::ir::builder::Builder;
use crate::ir::graph::Value;
use crate::ir::op::Op;
use crate::ir::program::Label;

/// A block that holds a loop, and the condition under which that has an iteration.
pub(crate) struct OptionalLoop {
    pub block: Label,
    pub runs: Value,
}

impl Builder {
    /// Leaves the operands as they are wherever the loops around them run.
    pub(super) fn idle_for_empty_loops(&mut self, op: &Op, operands: &mut [Value]) {
        if self.optional_loops.is_empty() || !may_raise(op) {
            return;
        }
        let home = operands.iter().map(|&operand| self.home(operand)).max().expect("an operation has operands");
        let left_loops = self.optional_loops.iter().filter(|lp| lp.block.0 as usize > home);
        let conditions = left_loops.map(|lp| lp.runs).collect_vec();
        let all_run = self.all(conditions);
        if self.is_true(all_run) {
            return;
        }
        let hidden = self.hide_condition(all_run);
        let lanes = self.lanes_of(operands[0]);
        let active = self.splat(hidden, lanes);
        let idled = self.idle_unless(active, op, operands);
        operands.copy_from_slice(&idled);
    }
}
