//! Keeps operations that can raise a flag out of a plan's guards.
//!
//! In `if (x[i] < 0) break; if (i >= (long)(s->total / s->step)) break;` the quotient bounds the trip count, but the source
//! may leave before it divides. Before the guards have passed, its operands may also be stale or not loaded at all.

use super::may_raise;
use crate::ir::builder::Builder;
use crate::ir::form::Origin;
use crate::ir::graph::Value;
use crate::ir::program::{Label, Statement};
use crate::refusal::Refusal;

impl Builder {
    /// To be called when all that precedes a plan's first step has been built, and nothing else.
    pub fn check_guards_raise_no_flag(&self) -> Result<(), Refusal> {
        let mut operations = (0..self.size()).map(|number| &self[Value(number)].op);
        if operations.any(may_raise) { Err(Refusal::EarlyFlag) } else { Ok(()) }
    }

    /// Refuses if an operation from number `first` on, or one of these calls, could be moved out of a loop and so above
    /// the tests in it.
    pub fn check_work_stays_in(&mut self, lp: Label, first: u32, pure_calls: &[Origin]) -> Result<(), Refusal> {
        let raisers = (first..self.size()).map(Value).filter(|&value| may_raise(&self[value].op));
        let mut operands = Vec::from_iter(raisers.map(|raiser| vec![raiser]));
        for statement in self.statements_in(lp) {
            if let Statement::Call { args, origin, .. } = statement
                && pure_calls.contains(origin)
            {
                operands.push(args.clone());
            }
        }
        let mut is_fixed = |values: Vec<Value>| values.into_iter().all(|value| self.home(value) < lp.0 as usize);
        if operands.into_iter().any(&mut is_fixed) { Err(Refusal::EarlyFlag) } else { Ok(()) }
    }
}
