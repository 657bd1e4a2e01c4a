//! Keeps operations that can raise a flag out of a plan's guards.
//!
//! In `if (x[i] < 0) break; if (i >= (long)(s->total / s->step)) break;` the quotient bounds the trip count, but the source
//! may leave before it divides. Before the guards have passed, its operands may also be stale or not loaded at all.

use super::may_raise;
use crate::ir::builder::Builder;
use crate::ir::graph::Value;
use crate::ir::program::Label;
use crate::refusal::Refusal;

impl Builder {
    /// To be called when all that precedes a plan's first step has been built, and nothing else.
    pub fn check_guards_raise_no_flag(&self) -> Result<(), Refusal> {
        let mut operations = (0..self.size()).map(|number| &self[Value(number)].op);
        if operations.any(may_raise) { Err(Refusal::EarlyFlag) } else { Ok(()) }
    }

    /// Refuses if an operation from number `first` on would be moved out of this loop, and so above its tests.
    pub fn check_raisers_stay_in(&mut self, lp: Label, first: u32) -> Result<(), Refusal> {
        for value in (first..self.size()).map(Value) {
            if may_raise(&self[value].op) && self.home(value) < lp.0 as usize {
                return Err(Refusal::EarlyFlag);
            }
        }
        Ok(())
    }
}
