//! One episode: sets up the variables, runs the vector loop, and hands the carried values back.

use itertools::Itertools;

use super::Job;
use super::calls::Caller;
use super::staging::Staged;
use super::step;
use super::trackers::{Count, Tracker};
use crate::carry::body::Role;
use crate::carry::legal::accesses::VectorAccess;
use crate::carry::legal::fixed_work;
use crate::ir::builder::Builder;
use crate::ir::graph::Value;
use crate::ir::op::Binary;
use crate::ir::program::Variable;
use crate::ir::types::Scalar;
use crate::lower::vectors::Span;
use crate::lower::widen::Lanes;
use crate::refusal::Refusal;

/// The variables that last from one step to the next.
pub struct Episode<'a> {
    pub job: Job<'a>,
    /// The values that are the same in every step.
    pub lanes: Lanes<'a>,
    pub caller: Caller,
    pub staged: Vec<Staged<'a>>,
    /// How far each cursor has moved, if a load reads at it.
    pub advanced: Vec<Variable>,
    /// One for each cycle.
    pub trackers: Vec<Tracker<'a>>,
    /// The lanes' iterations, as a vector of each integer type.
    pub ramps: [(Scalar, Variable); 4],
    /// For each checked exit that has room, how much is left.
    pub rooms: Vec<Option<Variable>>,
    pub credit: Variable,
}

impl<'a> Episode<'a> {
    /// `start` has the values of the episode's first iteration.
    pub fn start(b: &mut Builder, job: Job<'a>, start: &mut Lanes<'a>, credit: Variable) -> Self {
        let analysis = job.analysis;
        let caller = Caller::new(b, analysis, start);
        let mut lanes = start.widened(analysis.body.lp.counter, job.width);
        lanes.moves_by_tables = analysis.moves_by_tables();
        let delayed = analysis.accesses.iter().filter(|access| access.is_delayed() && access.role == Role::Live);
        let staged = delayed.map(|store| Staged::new(b, job, store)).collect_vec();
        let advanced = analysis.cursors.iter().map(|_| b.zeroed(Scalar::I64)).collect_vec();

        let mut counts = staged.iter().filter_map(Staged::count).collect_vec();
        for cursor in analysis.accesses.iter().filter_map(VectorAccess::expands) {
            counts.push(Count { condition: analysis.cursors[cursor].advances, variable: advanced[cursor] });
        }
        let trackers = analysis.cycles.iter().map(|cycle| Tracker::new(b, &mut lanes, cycle, &counts)).collect();

        let ramps = [Scalar::I8, Scalar::I16, Scalar::I32, Scalar::I64].map(|scalar| {
            let numbers = b.lane_numbers(scalar, Span { first: 0, lanes: b.target.lanes(scalar).min(job.width) });
            (scalar, b.variable(numbers))
        });
        let mut rooms = Vec::new();
        for check in &analysis.exits.checked {
            let room = check.room.map(|room| start.scalar(b, room));
            rooms.push(room.map(|room| b.variable(room)));
        }
        Self { job, lanes, caller, staged, advanced, trackers, ramps, rooms, credit }
    }

    /// Runs up to `length` iterations, and returns how many it ran.
    pub fn run_steps(&self, b: &mut Builder, length: Value, expected: f64) -> Result<Value, Refusal> {
        let width = self.job.width;
        let run = b.zeroed(Scalar::I64);
        let steps = b.open(true);
        let position = b.get(run);
        let first_of_step = b.size();
        step::emit(b, self, position, steps)?;
        let analysis = self.job.analysis;
        if fixed_work::is_hazardous(&analysis.body, &analysis.exits) {
            b.check_work_stays_in(steps, first_of_step, &analysis.body.lp.pure_calls())?;
        }
        let next = b.with(Binary::Add, position, width);
        b.set(run, next);
        let may_miss = b.is_left(steps);
        let is_end = b.identical(next, length);
        b.leave_if(is_end, steps);
        b.close(steps, expected / f64::from(width));
        // LLVM gives each later use of the position a counter of its own in the loop.
        Ok(if may_miss { b.get(run) } else { length })
    }

    /// Makes the stores that have waited, and sets the original loop's carried values to those after `run` iterations.
    pub fn hand_back(&self, b: &mut Builder, start: &mut Lanes<'a>, run: Value, expected: f64) {
        let body = &self.job.analysis.body;
        let mut end = start.fork();
        end.set_counter(body.lp.counter, run.into());
        for (tracker, cycle) in self.trackers.iter().zip(&self.job.analysis.cycles) {
            tracker.bind_final_values(b, self.job, cycle, start, &mut end);
        }
        for staged in &self.staged {
            staged.flush(b, start, expected);
        }
        for store in &body.sunk {
            let address = end.scalar(b, store.address);
            let value = end.scalar(b, store.value);
            let written = end.scalar(b, store.written);
            b.when(written, 1.0, |b| b.store(address, value, Some(store.origin)));
        }
        for (value, at) in body.entry.values.iter().zip(0..) {
            let state = end.scalar(b, value.at_top);
            b.set(Variable(at), state);
        }
    }
}
