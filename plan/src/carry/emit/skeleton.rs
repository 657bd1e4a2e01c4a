//! The code around the vector loop: the trip-count test, the guards, and the loop of episodes.
//!
//! ```text
//! if count < least_trips: decline                  the untouched original runs
//! unless the assumed strides hold: decline
//! dispatch                                         what follows needs vector instructions
//! whole: {
//!     episodes: repeat attempt: {
//!         run the pending scalar iterations        scalar.rs
//!         if count < width, or the race's strip is over: leave whole
//!         unless the lasting assumptions hold: give up
//!         vectors: {
//!             unless the passing assumptions hold: leave vectors
//!             length = min(count, cap), in whole steps
//!             unless the guard holds: try a shorter episode, leave vectors, or give up
//!             run = one episode of up to length iterations          episode.rs
//!             if the loop is complete: finish
//!             if run == length: leave attempt, for the next episode
//!         }
//!         a miss: make some scalar iterations pending               scalar.rs
//!     }
//! }
//! if the guard still holds: one episode in narrower steps       only after very wide ones
//! a copy of the original runs the remainder
//! ```
//!
//! `count` is what is left of the trip count. To give up is to decline if nothing has run, and else to leave `whole`.

use super::Job;
use super::episode::Episode;
use super::lag::LagLoops;
use super::scalar::{self, ScalarRuns};
use crate::analysis::poly::Poly;
use crate::carry::body::Body;
use crate::cost::carry as cost;
use crate::cost::race::Call;
use crate::ir::builder::{Builder, RARELY};
use crate::ir::graph::Value;
use crate::ir::op::Binary;
use crate::ir::program::{Label, Milestone, Statement, Variable};
use crate::ir::types::Scalar;
use crate::lower::widen::Lanes;
use crate::refusal::Refusal;

pub fn emit(b: &mut Builder, job: Job) -> Result<(), Refusal> {
    let body = &job.analysis.body;
    let first_count = job.analysis.exits.left.filter(|&count| body.early.is_known_at_once(&body.graph, count));
    let has_whole_count = first_count.is_some() && !body.assumptions.wraps;
    let strips = (job.tuning.has_strips && has_whole_count).then(|| b.strips(job.width));
    let done = strips.map_or_else(|| b.zeroed(Scalar::I64), |strips| strips.done);
    let expected_count = first_count.and(job.analysis.exits.expected);
    let iterations = match expected_count {
        Some(count) => test_trip_count(b, job, done, count),
        None => b.int(cost::USUAL_TRIPS),
    };
    test_plain_guards(b, job, done);
    let sizes = Call { iterations, inner: None, is_promising: false }.sizes(b);
    b.push(Statement::Dispatch(sizes));
    b.push(Statement::Reached(Milestone::WarmUp));

    let whole = b.open(false);
    let scalar = ScalarRuns::new(b, job);
    let longest = b.int(job.longest_episode.unwrap_or(0));
    let cap = b.variable(longest);
    let trips = f64::from(cost::expected_trips(job.analysis.body.lp.hints));
    let expected = job.longest_episode.map_or(trips, |longest| trips.min(longest.into()));

    let repeats = scalar.are_used() || job.longest_episode.is_some();
    let episodes = b.open(repeats);
    let attempt = b.open(false);
    let stop = strips.map(|strips| strips.stop);
    Attempt { job, scalar, done, stop, cap, expected, whole, attempt }.emit(b)?;
    b.close(attempt, 1.0);
    if repeats {
        b.check_work_stays_in(episodes, 0, &body.lp.pure_calls())?;
    }
    b.close(episodes, trips / expected);
    b.close(whole, 1.0);

    // After a warm-up, the early loads may depend on what scalar code has seen.
    if let Some(width) = job.tuning.remainder_width.filter(|_| scalar::warm_up(job.analysis) == 0) {
        let wide_step = job.width;
        let expected = f64::from(wide_step) / 2.0;
        let job = Job { width, ..job };
        let whole = b.open(false);
        let scalar = ScalarRuns::new(b, job);
        Attempt { job, scalar, done, stop, cap, expected, whole, attempt: whole }.emit_for_remainder(b, wide_step)?;
        b.close(whole, 1.0);
    }
    Ok(())
}

/// Returns the count.
fn test_trip_count(b: &mut Builder, job: Job, done: Variable, count: Value) -> Value {
    let count = enter(b, job, done).scalar(b, count);
    let is_short = b.less_than(count, job.tuning.least_trips + scalar::warm_up(job.analysis));
    b.decline_if(is_short);
    count
}

/// Most distances are long, and many strides are not 1. Such calls get to the original at once, and leave the race to the
/// calls that the plan can run.
fn test_plain_guards(b: &mut Builder, job: Job, done: Variable) {
    let body = &job.analysis.body;
    let needs_no_load = |&test: &Value| body.early.prelude.steering(&body.graph, [test]).is_empty();
    let mut guards: Vec<_> = body.assumptions.versioning.tests().iter().copied().take_while(needs_no_load).collect();
    let is_short_lag = job.analysis.lag.map(|lag| lag.is_short);
    guards.extend(is_short_lag.filter(|&test| body.early.is_known_at_once(&body.graph, test)));
    for guard in guards {
        b.push(Statement::Reached(Milestone::Guards));
        let holds = enter(b, job, done).scalar(b, guard);
        let fails = b.not(holds);
        b.decline_if(fails);
    }
}

/// The values at the start of an episode. Only the early loads that are used end up in the program.
fn enter<'a>(b: &mut Builder, job: Job<'a>, done: Variable) -> Lanes<'a> {
    let body = &job.analysis.body;
    let mut start = Lanes::new(&body.graph, &job.analysis.closed_forms);
    start.set_counter(body.lp.counter, Poly::default());
    start.bind_scalar(body.entry.done, b.get(done));
    for (value, at) in body.entry.values.iter().zip(0..) {
        let state = b.get(Variable(at));
        let is_pointer = body.graph.pointers.contains(&value.leaf);
        start.bind_scalar(value.leaf, if is_pointer { state } else { b.freeze(state) });
    }
    body.early.prelude.emit(b, &mut start);
    start
}

fn lasting_tests(body: &Body) -> Vec<Value> {
    [body.assumptions.versioning.tests(), body.early.prelude.tests(), &body.assumptions.lasting].concat()
}

fn all_hold(b: &mut Builder, start: &mut Lanes, conditions: &[Value]) -> Value {
    let conditions: Vec<_> = conditions.iter().map(|&condition| start.scalar(b, condition)).collect();
    b.all(conditions)
}

/// Whether fewer than `least` iterations are left. A loop without a count never seems short.
fn is_short(b: &mut Builder, count: Option<Value>, least: u32) -> Value {
    count.map_or(b.truth(false), |count| b.less_than(count, least))
}

/// One pass of the loop of episodes.
struct Attempt<'a> {
    job: Job<'a>,
    scalar: ScalarRuns<'a>,
    /// The iterations run so far.
    done: Variable,
    /// Where a race wants the loop to pause.
    stop: Option<Variable>,
    /// The most iterations in the next episode, if they are limited.
    cap: Variable,
    /// The iterations that an episode is expected to run.
    expected: f64,
    whole: Label,
    attempt: Label,
}

impl<'a> Attempt<'a> {
    fn emit(&self, b: &mut Builder) -> Result<(), Refusal> {
        let analysis = self.job.analysis;
        let assumptions = &analysis.body.assumptions;
        if self.scalar.are_used() {
            let mut before = enter(b, self.job, self.done);
            self.scalar.run_pending(b, &mut before, self.done, self.attempt);
        }
        let mut start = enter(b, self.job, self.done);
        let count = analysis.exits.count.map(|count| start.scalar(b, count));
        let wanted = count.map(|count| self.up_to_the_stop(b, count));
        let is_remainder = is_short(b, wanted, self.job.width);
        if !assumptions.wraps {
            b.leave_if(is_remainder, self.whole);
        }

        b.push(Statement::Reached(Milestone::Guards));
        let lasting = all_hold(b, &mut start, &lasting_tests(&analysis.body));
        let passing = all_hold(b, &mut start, &assumptions.passing);
        let is_hopeless = b.not(lasting);
        b.when(is_hopeless, RARELY, |b| self.give_up(b));

        let vectors = b.open(false);
        b.leave_unless(passing, vectors);
        if assumptions.wraps {
            b.leave_if(is_remainder, vectors);
        }
        let length = self.length(b, wanted);
        start.bind_scalar(analysis.length, length);
        let is_safe = start.scalar(b, self.job.guard);
        let is_unsafe = b.not(is_safe);
        b.when(is_unsafe, RARELY, |b| self.after_failed_guard(b, count, length, vectors));
        b.check_guards_raise_no_flag()?;
        self.run_episode(b, &mut start, length)?;
        b.close(vectors, 1.0);

        if self.scalar.are_used() {
            self.scalar.after_miss(b, self.done, count.filter(|_| !assumptions.wraps), self.whole);
        }
        Ok(())
    }

    /// One episode for less than a wide step. If a test fails or a step misses, the original runs the rest.
    fn emit_for_remainder(&self, b: &mut Builder, wide_step: u32) -> Result<(), Refusal> {
        let analysis = self.job.analysis;
        let mut start = enter(b, self.job, self.done);
        let count = analysis.exits.count.map(|count| start.scalar(b, count));
        let wanted = count.map(|count| self.up_to_the_stop(b, count));
        let is_remainder = is_short(b, wanted, wide_step);
        let is_too_short = is_short(b, wanted, self.job.width);
        let has_steps = b.and_not(is_remainder, is_too_short);
        b.leave_unless(has_steps, self.whole);
        b.push(Statement::Reached(Milestone::Guards));
        for tests in [&lasting_tests(&analysis.body), &analysis.body.assumptions.passing] {
            let hold = all_hold(b, &mut start, tests);
            b.leave_unless(hold, self.whole);
        }
        let length = self.length(b, wanted);
        start.bind_scalar(analysis.length, length);
        let is_safe = start.scalar(b, self.job.guard);
        b.leave_unless(is_safe, self.whole);
        self.run_episode(b, &mut start, length)
    }

    fn up_to_the_stop(&self, b: &mut Builder, count: Value) -> Value {
        let Some(stop) = self.stop else { return count };
        let stop = b.get(stop);
        let done = b.get(self.done);
        let room = b.sub(stop, done);
        b.min(count, room)
    }

    fn length(&self, b: &mut Builder, count: Option<Value>) -> Value {
        let cap = self.job.longest_episode.map(|_| b.get(self.cap));
        let most = count.into_iter().chain(cap).reduce(|x, y| b.min(x, y)).expect("an uncounted loop has a cap");
        b.with(Binary::And, most, -i64::from(self.job.width))
    }

    fn give_up(&self, b: &mut Builder) {
        let done = b.get(self.done);
        let is_untouched = b.equals(done, 0);
        b.decline_if(is_untouched);
        b.leave(self.whole);
    }

    fn after_failed_guard(&self, b: &mut Builder, count: Option<Value>, length: Value, vectors: Label) {
        // The worst case may run into the next allocation although the loop's real path does not.
        if self.job.analysis.is_open_ended() {
            let fraction = b.with(Binary::LShr, length, cost::EPISODE_SHRINKS_BY.ilog2());
            let one_step = b.int(self.job.width);
            let shorter = b.max(fraction, one_step);
            let can_shrink = b.less(one_step, length);
            b.set(self.cap, shorter);
            b.leave_if(can_shrink, self.attempt);
        }
        // The accesses may draw apart, but only a long loop is worth the wait.
        let ends_soon = is_short(b, count, cost::LEAST_TRIPS_TO_WAIT);
        b.when(ends_soon, RARELY, |b| self.give_up(b));
        if self.scalar.are_used() && self.job.longest_episode.is_some() { b.leave(vectors) } else { self.give_up(b) }
    }

    /// Falls through only after a miss.
    fn run_episode(&self, b: &mut Builder, start: &mut Lanes<'a>, length: Value) -> Result<(), Refusal> {
        b.push(Statement::Reached(Milestone::Episode));
        let credit = self.scalar.credit;
        let episode = Episode::start(b, self.job, start, credit);
        let run = match self.job.analysis.lag {
            Some(lag) => LagLoops { analysis: self.job.analysis, lag, start }.run(b, length, self.expected),
            None => episode.run_steps(b, length, self.expected)?,
        };
        episode.hand_back(b, start, run, self.expected);
        b.increase(self.done, run);
        b.increase(credit, run);

        if let Some(complete) = self.job.analysis.exits.complete {
            let complete = start.scalar(b, complete);
            let is_complete = b.identical(run, complete);
            b.when(is_complete, RARELY, |b| b.push(Statement::Finish));
        }
        let is_full = if self.scalar.can_miss() { b.identical(run, length) } else { b.truth(true) };
        b.when(is_full, 1.0, |b| self.after_full_episode(b, length));
        Ok(())
    }

    fn after_full_episode(&self, b: &mut Builder, length: Value) {
        let Some(longest) = self.job.longest_episode else { return b.leave(self.whole) };
        let twice = b.with(Binary::Shl, length, 1);
        let longest = b.int(longest);
        let longer = b.min(twice, longest);
        b.set(self.cap, longer);
        b.leave(self.attempt);
    }
}
