//! lanejam's planner: from a loop in the [form](ir::form) to the [program](ir::program) that replaces it.
//!
//! It knows nothing of LLVM. The stages are analyse, propose, widen, lower and price; `carry` runs them
//! for a single loop, `block` for one with a small constant count, and `nest` for a nest.

#![forbid(unsafe_code)]

pub mod analysis;
pub mod audit;
mod block;
mod budget;
mod carry;
pub mod cost;
mod diagnosis;
pub mod environment;
mod explanation;
pub mod ir;
pub mod lower;
mod nest;
mod refusal;
pub mod rewrite;
mod target;

use lanejam_formats::Options;

use crate::audit::Coverage;
pub use crate::block::MOST_TRIPS as MOST_BLOCK_TRIPS;
pub use crate::budget::Budget;
use crate::cost::race::Contest;
pub use crate::explanation::{Explanation, Mention};
use crate::ir::form::{Form, Origin};
use crate::ir::program::Program;
pub use crate::refusal::Refusal;
pub use crate::target::Target;

pub const MOST_INSTRUCTIONS: usize = 2000;
pub const MOST_ACCESSES: usize = 128;
/// A block may have more, since its inner loops have been unrolled and its overlap checks are few.
pub const MOST_BLOCK_ACCESSES: usize = 320;
pub const MOST_CARRIED: usize = 32;
pub const MOST_DEPTH: usize = 6;
pub const MOST_LOOPS: usize = 16;
/// All the buffers of one plan together, since threads and fibres may have small stacks.
pub const MOST_STACK_BYTES: u32 = 8192;

#[derive(Clone, Debug)]
pub struct Plan {
    pub program: Program,
    /// The schedule, in words.
    pub headline: String,
    pub notes: Vec<Note>,
    pub overlap_checks: usize,
    /// The estimated speed-up.
    pub gain: f64,
    pub contest: Contest,
}

/// One thing that a plan does.
#[derive(Clone, Debug)]
pub struct Note {
    pub kind: &'static str,
    pub how: String,
    pub about: Option<Origin>,
}

impl Note {
    fn plain(kind: &'static str) -> Self {
        Self { kind, how: String::new(), about: None }
    }

    fn of(kind: &'static str, about: Origin) -> Self {
        Self { about: Some(about), ..Self::plain(kind) }
    }
}

pub struct Planner<'a> {
    target: Target,
    options: &'a Options,
    /// Whether someone will read the explanation, parts of which are costly.
    explains: bool,
    pub explanation: Explanation,
    /// What each stage made, if the `print` option is set.
    pub transcript: Vec<String>,
}

impl<'a> Planner<'a> {
    pub fn new(target: Target, options: &'a Options, explains: bool) -> Self {
        Self { target, options, explains: explains || options.print, explanation: vec![], transcript: vec![] }
    }

    pub fn plan(&mut self, form: &Form) -> Result<Plan, Refusal> {
        let plan = self.unaudited_plan(form)?;
        self.audit(form, &plan.program)?;
        Ok(plan)
    }

    /// A plan that is estimated to gain more than `gain`. One that is not costs no audit.
    pub fn plan_to_beat(&mut self, form: &Form, gain: f64) -> Option<Plan> {
        let plan = self.unaudited_plan(form).ok().filter(|plan| plan.gain > gain)?;
        self.audit(form, &plan.program).ok()?;
        Some(plan)
    }

    fn unaudited_plan(&mut self, form: &Form) -> Result<Plan, Refusal> {
        let loops = form.root.loops();
        if loops.iter().any(|lp| lp.carried.len() > MOST_CARRIED) {
            return Err(Refusal::TooLarge { what: "carried values", limit: MOST_CARRIED });
        }
        self.log(|| form.to_string());
        ir::verify::form(&form.graph, &form.root, []);
        let plan = self.first_plan(form);
        form.graph.budget.check()?;
        let mut plan = plan?;
        environment::modes::test_on_entry(form, &mut plan.program);
        self.log(|| plan.program.to_string());
        ir::verify::program(&plan.program);
        if plan.program.always_declines() {
            return Err(Refusal::TooShort);
        }
        if plan.program.stack_bytes() > MOST_STACK_BYTES {
            return Err(Refusal::TooLarge { what: "bytes to keep on the stack", limit: MOST_STACK_BYTES as usize });
        }
        Ok(plan)
    }

    /// Asks each planner that can take the form, until one has a plan.
    fn first_plan(&mut self, form: &Form) -> Result<Plan, Refusal> {
        let is_nest = form.root.loops().len() > 1;
        // Only the nest planner makes the private copies that replace an array of variable length.
        if let Some(&(_, array)) = form.variable_arrays.first() {
            let plan = if is_nest { Some(self.plan_nest(form)?) } else { None };
            // Scalar iterations would allocate it in the frame of the vector code, which an exit leaves.
            return plan.filter(|plan| !plan.program.runs_scalar()).ok_or(Refusal::Local(array));
        }
        let plan = if is_nest {
            self.plan_flattened(form).map_or_else(|| self.plan_nest(form), Ok)
        } else {
            self.plan_innermost(form)
        };
        plan.or_else(|refusal| self.plan_as_blocks(form).ok_or(refusal))
    }

    fn plan_innermost(&mut self, form: &Form) -> Result<Plan, Refusal> {
        if form.root.runs_once(&form.graph) {
            return self.plan_straight_code(form).ok_or(Refusal::NotCandidate);
        }
        if let Some(plan) = self.plan_block(form) {
            return Ok(plan);
        }
        if form.root.accesses().count() > MOST_ACCESSES {
            return Err(Refusal::TooLarge { what: "loads and stores", limit: MOST_ACCESSES });
        }
        self.plan_single(form)
    }

    /// Only versions with the same bits may race, or the results would change from one run to the next.
    fn may_race(&self, form: &Form) -> bool {
        !self.options.no_race && !self.options.force && !form.has_open_bits
    }

    fn audit(&mut self, form: &Form, program: &Program) -> Result<(), Refusal> {
        let Coverage { compared, reached } = match audit::audit(form, program, self.options.audit.unwrap_or(1)) {
            Ok(coverage) => coverage,
            Err(mismatch) => {
                self.log(|| format!("{mismatch:x?}"));
                return Err(Refusal::FailedAudit(mismatch.describe()));
            }
        };
        self.explanation.push(format!("audit: {reached} of {compared} inputs reached the vector code"));
        Ok(())
    }

    fn log(&mut self, text: impl FnOnce() -> String) {
        if self.options.print {
            self.transcript.push(text());
        }
    }
}
