//! Keeps operations that can raise a flag out of a plan's guards.
//!
//! In `if (x[i] < 0) break; if (i >= (long)(s->total / s->step)) break;` the quotient bounds the trip count, but the source
//! may leave before it divides. Before the guards have passed, its operands may also be stale or not loaded at all.

use super::may_raise;
use crate::ir::builder::Builder;
use crate::ir::graph::Value;
use crate::refusal::Refusal;

impl Builder {
    /// To be called when all that precedes a plan's first step has been built, and nothing else.
    pub fn check_guards_raise_no_flag(&self) -> Result<(), Refusal> {
        let mut operations = (0..self.size()).map(|number| &self[Value(number)].op);
        if operations.any(may_raise) { Err(Refusal::EarlyFlag) } else { Ok(()) }
    }
}
