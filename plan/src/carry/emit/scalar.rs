//! The iterations that a copy of the original loop runs between episodes.
//!
//! It runs a few before the first episode, and takes each step that *misses*: one that exits, crosses a page while it
//! reads ahead, or guesses wrong. Vector steps earn credit and misses cost it. Once it is spent, scalar code runs a long
//! stretch.

use super::Job;
use crate::carry::legal::{Analysis, calls, order};
use crate::cost::carry as cost;
use crate::ir::builder::{Builder, RARELY};
use crate::ir::graph::Value;
use crate::ir::op::Binary;
use crate::ir::program::{Label, Milestone, Statement, Variable};
use crate::ir::types::Scalar;
use crate::lower::widen::Lanes;

/// The iterations that scalar code runs before the first episode.
pub fn warm_up(analysis: &Analysis) -> u32 {
    let early = &analysis.body.early;
    if analysis.exits.may_stop_early() || !early.witnesses.is_empty() {
        cost::ITERATIONS_BEFORE_SEARCH
    } else {
        early.need_scalar_iterations().into()
    }
}

fn first_credit(width: u32) -> u32 {
    width * cost::MISS_COST * cost::MISSES_FORGIVEN
}

pub struct ScalarRuns<'a> {
    job: Job<'a>,
    /// In iterations.
    pub credit: Variable,
    /// The iterations to run before the next episode.
    pending: Variable,
    /// For each witness, whether it has been seen.
    seen: Vec<Variable>,
}

impl<'a> ScalarRuns<'a> {
    pub fn new(b: &mut Builder, job: Job<'a>) -> Self {
        let [credit, pending] = [first_credit(job.width), warm_up(job.analysis)].map(|initial| {
            let initial = b.int(initial);
            b.variable(initial)
        });
        let seen = job.analysis.body.early.witnesses.iter().map(|_| b.zeroed(Scalar::Bool)).collect();
        Self { job, credit, pending, seen }
    }

    pub fn are_used(&self) -> bool {
        warm_up(self.job.analysis) > 0 || self.can_miss()
    }

    /// Whether a step or an episode can fail in a way that a few scalar iterations get past.
    pub fn can_miss(&self) -> bool {
        let analysis = self.job.analysis;
        let assumptions = &analysis.body.assumptions;
        !analysis.exits.checked.is_empty()
            || !assumptions.doubts.is_empty()
            || !assumptions.passing.is_empty()
            || assumptions.wraps
            || analysis.guesses()
            || calls::watch_errno(analysis)
            || order::crossing(analysis).is_some()
            || analysis.accesses.iter().any(|access| access.cursor().is_some())
    }

    /// While a witness is missing, this leaves `attempt` with twice as many iterations pending.
    pub fn run_pending(&self, b: &mut Builder, start: &mut Lanes, done: Variable, attempt: Label) {
        let mut witnesses = Vec::new();
        for (witness, &seen) in self.job.analysis.body.early.witnesses.iter().zip(&self.seen) {
            let address = start.scalar(b, witness.address);
            witnesses.extend(witness.accesses.iter().map(|&origin| (origin, seen, address)));
        }
        let iterations = b.get(self.pending);
        let any = b.nonzero(iterations);
        b.when(any, RARELY, |b| {
            b.push(Statement::Scalar { iterations, witnesses });
            b.increase(done, iterations);
            let seen: Vec<_> = self.seen.iter().map(|&seen| b.get(seen)).collect();
            let all_seen = b.all(seen);
            let twice = b.with(Binary::Shl, iterations, 1);
            b.set(self.pending, twice);
            let is_any_missing = b.not(all_seen);
            b.when(is_any_missing, RARELY, |b| {
                b.push(Statement::Reached(Milestone::Guards));
                b.leave(attempt);
            });
            b.set_int(self.pending, 0);
        });
    }

    /// Gives scalar code the step that missed; or, when too many have, a long stretch or all the rest.
    pub fn after_miss(&self, b: &mut Builder, done: Variable, count: Option<Value>, whole: Label) {
        let width = self.job.width;
        let charge = b.int(-i64::from(width * cost::MISS_COST));
        b.increase(self.credit, charge);
        b.set_int(self.pending, width);
        let credit = b.get(self.credit);
        let is_spent = b.less_than(credit, 0);
        b.when(is_spent, RARELY, |b| {
            let done = b.get(done);
            let pause = b.with(Binary::Add, done, cost::LEAST_PAUSE);
            if let Some(count) = count {
                let is_last = b.less(count, pause);
                b.leave_if(is_last, whole);
            }
            b.set(self.pending, pause);
            b.set_int(self.credit, first_credit(width));
        });
    }
}
