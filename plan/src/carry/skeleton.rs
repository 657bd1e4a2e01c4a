//! The code around the vector loop: the trip-count test, guards, episodes, and the ways back to scalar code.
//!
//! An episode starts from the original loop's carried values, checks its guards, runs whole steps, and
//! hands the values back. Between episodes a copy of the original loop can run any number of iterations.

use itertools::Itertools;

use super::Solved;
use super::body::Role;
use super::cycles::{Cycle, Solution};
use super::finals::Wanted;
use super::staging::SLACK_BYTES;
use super::streams::Motion;
use super::trackers;
use crate::MOST_STACK_BYTES;
use crate::analysis::poly::Poly;
use crate::ir::builder::{Builder, RARELY};
use crate::ir::form::ExitKind;
use crate::ir::graph::Value;
use crate::ir::op::Binary;
use crate::ir::program::{Label, Program, Statement, Variable};
use crate::ir::types::Scalar;
use crate::lower::widen::Lanes;
use crate::refusal::Refusal;
use crate::target::Target;

/// The trip count for which a plan is priced, if nothing better is known.
pub const USUAL_TRIPS: u32 = 1024;
/// Many searches end at once, and should not pay for any set-up.
const ITERATIONS_BEFORE_SEARCH: u32 = 12;
/// Each step earns its iterations as credit; a step handed to scalar code costs this many steps' worth.
pub const MISS_COST: u32 = 5;
const MISSES_FORGIVEN: u32 = 3;
const LEAST_PAUSE: u32 = 8192;

/// A wager is first judged by this many iterations, or by fewer once it is some flips behind.
pub const TRIAL: u32 = 128;
pub const FLIPS_BEHIND: u32 = 2;
pub const LEAST_WAGER_TRIPS: u32 = 256;

/// A plan that beats the original only where that mispredicts a branch often. It counts how often the
/// branch's condition changes, and gives way while it changes less than this many times in 256 iterations.
#[derive(Clone, Copy)]
pub struct Wager {
    pub condition: Value,
    pub least_flips: u32,
}

impl Wager {
    pub fn is_lost(self, b: &mut Builder, flips: Variable, run: Value, forgiven: u32) -> Value {
        let flips = b.get(flips);
        let flips = b.with(Binary::Add, flips, forgiven);
        let (seen, needed) = (b.with(Binary::Mul, flips, 256), b.with(Binary::Mul, run, self.least_flips));
        b.less(seen, needed)
    }
}

pub struct Skeleton<'a> {
    pub(super) solved: &'a Solved,
    pub(super) b: Builder,
    pub(super) width: u32,
    /// The most iterations in an episode, if there is a limit.
    pub(super) strip: Option<u32>,
    pub(super) sanitized: bool,
    pub(super) done: Variable,
    pub(super) credit: Variable,
}

impl Solved {
    /// The most iterations whose delayed stores fit the stack, if there are any.
    fn staged_strip(&self, width: u32) -> Option<u32> {
        let mut per_iteration = 0;
        let mut fixed = 64;
        for stream in self.streams.iter().filter(|stream| stream.role == Role::Live) {
            let size = stream.site.scalar.bytes();
            if stream.is_delayed() {
                per_iteration +=
                    size * stream.slots.len().max(1) as u32 + 2 * u32::from(stream.motion == Motion::Listed);
                fixed += 2 * SLACK_BYTES;
            } else if size < 4 && (stream.cursor().is_some() || !self.body.graph.is_true(stream.access.when)) {
                fixed += 2 * width * size;
            }
        }
        for wanted in &self.wanted {
            if let Wanted::Best(best) = wanted {
                fixed += 8 * width * (1 + best.followers.len() as u32);
            }
        }
        let fitting = MOST_STACK_BYTES.saturating_sub(fixed).checked_div(per_iteration)?;
        Some(fitting.min(2048) / width * width)
    }

    fn strip(&self, width: u32) -> Option<u32> {
        let stamped = self.cycles.iter().zip(&self.wanted).filter(|(_, wanted)| matches!(wanted, Wanted::Best(_)));
        let stamps = stamped.map(|(cycle, _)| trackers::stamp_type(self.body.graph.scalar(cycle.members[0].phi)));
        let limits = [
            self.staged_strip(width),
            (self.is_open_ended() || self.wager.is_some()).then_some(4096),
            stamps
                .min()
                .filter(|&stamp| stamp < Scalar::I64)
                .map(|stamp| if stamp == Scalar::I16 { width << 14 } else { 1 << 30 }),
        ];
        limits.into_iter().flatten().min()
    }

    /// Whether the trip count says too little about how much memory the loop touches.
    fn is_open_ended(&self) -> bool {
        self.exits.count.is_none()
            || !self.exits.checked.is_empty()
            || self.streams.iter().any(|stream| stream.motion != Motion::Direct)
    }

    pub fn may_stop_early(&self) -> bool {
        self.exits.checked.iter().any(|exit| exit.kind != ExitKind::Fatal)
    }

    /// The iterations that scalar code runs before the first episode.
    fn warm_up(&self) -> u32 {
        if self.may_stop_early() || !self.body.witnesses.is_empty() {
            ITERATIONS_BEFORE_SEARCH
        } else {
            (!self.body.from_previous.is_empty()).into()
        }
    }

    /// Whether a step or an episode can fail in a way that a few scalar iterations get past.
    fn can_miss(&self) -> bool {
        let is_uncertain = |cycle: &Cycle| matches!(cycle.solution, Solution::Guess(_));
        !(self.exits.checked.is_empty() && self.body.doubts.is_empty() && self.body.required.is_empty())
            || self.wager.is_some()
            || self.cycles.iter().any(is_uncertain)
            || self.streams.iter().any(|stream| stream.cursor().is_some())
    }

    pub fn is_costly_to_end(&self) -> bool {
        self.wanted.iter().any(|wanted| matches!(wanted, Wanted::Best(_)))
            || self.streams.iter().any(|s| s.is_delayed())
    }

    /// The fewest iterations that repay setting up and merging.
    pub fn least_trips(&self, width: u32) -> u32 {
        let least = match self.wager {
            Some(_) => LEAST_WAGER_TRIPS,
            None if self.is_costly_to_end() => 48,
            None => 24,
        };
        least.max(width).max(self.break_even)
    }
}

impl<'a> Skeleton<'a> {
    /// `test` is the guards' condition.
    pub fn emit(
        solved: &'a Solved,
        target: Target,
        width: u32,
        test: Value,
        sanitized: bool,
    ) -> Result<Program, Refusal> {
        if solved.strip(width) == Some(0) {
            return Err(Refusal::TooLarge { what: "bytes of stores to hold back", limit: MOST_STACK_BYTES as usize });
        }
        let body = &solved.body;
        let mut b = Builder::new(target, body.entries.iter().map(|&entry| body.graph[entry].ty));
        let (done, allowance) = (b.zeroed(Scalar::I64), b.int(width * MISS_COST * MISSES_FORGIVEN));
        let credit = b.variable(allowance);
        let mut skeleton = Self { solved, b, width, strip: solved.strip(width), sanitized, done, credit };
        skeleton.episodes(test)?;
        Ok(skeleton.b.finish(body.entries.len()))
    }

    /// The values at the start of an episode, and how many iterations it may run.
    fn enter(&mut self) -> (Lanes<'a>, Option<Value>) {
        let (b, body) = (&mut self.b, &self.solved.body);
        let mut lanes = Lanes::new(&body.graph, &self.solved.closed_forms);
        lanes.set_counter(body.lp.counter, Poly::default());
        lanes.bind_scalar(body.done, b.get(self.done));
        for (&entry, at) in body.entries.iter().zip(0..) {
            let state = b.get(Variable(at));
            lanes.bind_scalar(entry, if body.graph.pointers.contains(&entry) { state } else { b.freeze(state) });
        }
        body.prelude.emit(b, &mut lanes);
        let count = self.solved.exits.count.map(|count| lanes.scalar(b, count));
        (lanes, count)
    }

    fn is_short(&mut self, count: Option<Value>, least: u32) -> Value {
        count.map_or(self.b.truth(false), |count| self.b.less_than(count, least))
    }

    /// Gives all the remaining iterations to scalar code: to the untouched original, if none have run yet.
    fn give_up(b: &mut Builder, done: Variable, whole: Label) {
        let done = b.get(done);
        let is_fresh = b.equals(done, 0);
        b.decline_if(is_fresh);
        b.leave(whole);
    }

    fn episodes(&mut self, test: Value) -> Result<(), Refusal> {
        let (solved, body, width) = (self.solved, &self.solved.body, self.width);
        let (warm_up, least) = (solved.warm_up(), solved.least_trips(width));
        let uses_scalar = warm_up > 0 || solved.can_miss();
        let whole = self.b.open(false);
        let waits = |leaf| body.from_previous.contains(&leaf) || body.witnesses.iter().any(|w| w.leaf == leaf);
        if !body.prelude.steering(&body.graph, solved.exits.count).iter().any(|load| waits(load.value)) {
            let (_, count) = self.enter();
            let is_short = self.is_short(count, least + warm_up);
            self.b.decline_if(is_short);
        }
        let b = &mut self.b;
        b.push(Statement::Dispatch);
        let [pending, cap] = [warm_up, self.strip.unwrap_or(0)].map(|initial| {
            let initial = b.int(initial);
            b.variable(initial)
        });
        let seen = body.witnesses.iter().map(|_| b.zeroed(Scalar::Bool)).collect_vec();
        let episodes = b.open(uses_scalar || self.strip.is_some());
        let attempt = b.open(false);
        if uses_scalar {
            self.run_scalar(pending, &seen, attempt);
        }
        let (mut start, count) = self.enter();
        let (is_short, b, done) = (self.is_short(count, width), &mut self.b, self.done);
        b.leave_if(is_short, whole);
        let versioned = [body.versioning.tests(), body.prelude.tests(), &body.preconditions].concat();
        let [versioned, required] =
            [&versioned, &body.required].map(|all| all.iter().map(|&each| start.scalar(b, each)).collect_vec());
        let (versioned, required) = (b.all(versioned), b.all(required));
        let differs = b.not(versioned);
        b.when(differs, RARELY, |b| Self::give_up(b, done, whole));

        let vectors = b.open(false);
        b.leave_unless(required, vectors);
        let limit = self.strip.map(|_| b.get(cap));
        let most = count.into_iter().chain(limit).reduce(|x, y| b.min(x, y)).expect("an uncounted loop has strips");
        let length = b.with(Binary::And, most, -i64::from(width));
        start.bind_scalar(solved.length, length);
        let is_safe = start.scalar(b, test);
        let is_unsafe = b.not(is_safe);
        b.when(is_unsafe, RARELY, |b| {
            // The worst case may run into the next allocation although its real path does not.
            if solved.is_open_ended() {
                let (quarter, step) = (b.with(Binary::LShr, length, 2), b.int(width));
                let (shorter, can_shrink) = (b.max(quarter, step), b.less(step, length));
                b.set(cap, shorter);
                b.leave_if(can_shrink, attempt);
            }
            // The accesses may draw apart, but only a long loop is worth the wait.
            let is_brief = count.map_or(b.truth(false), |count| b.less_than(count, USUAL_TRIPS));
            b.when(is_brief, RARELY, |b| Self::give_up(b, done, whole));
            if uses_scalar && limit.is_some() { b.leave(vectors) } else { Self::give_up(b, done, whole) }
        });
        let trips = f64::from(body.lp.hints.trips.unwrap_or(USUAL_TRIPS).min(USUAL_TRIPS));
        let per_episode = self.strip.map_or(trips, |strip| trips.min(strip.into()));
        solved.wager.map_or(Ok(()), |wager| self.trial(wager, &mut start, length))?;
        let flips = solved.wager.map(|wager| (wager.condition, self.b.zeroed(Scalar::I64)));
        let run = self.episode(&mut start, length, per_episode, flips, false)?;
        let b = &mut self.b;
        if let Some(complete) = solved.exits.complete {
            let complete = start.scalar(b, complete);
            let is_complete = b.identical(run, complete);
            b.when(is_complete, RARELY, |b| b.push(Statement::Finish));
        }
        if let Some((wager, (_, flips))) = solved.wager.zip(flips) {
            let is_lost = wager.is_lost(b, flips, run, 0);
            b.when(is_lost, RARELY, |b| {
                b.set_int(self.credit, 0);
                b.leave(vectors);
            });
        }
        let is_full = if solved.can_miss() { b.identical(run, length) } else { b.truth(true) };
        b.when(is_full, 1.0, |b| match self.strip {
            Some(strip) => {
                let (longer, strip) = (b.with(Binary::Shl, length, 1), b.int(strip));
                let longer = b.min(longer, strip);
                b.set(cap, longer);
                b.leave(attempt);
            }
            None => b.leave(whole),
        });
        b.close(vectors, 1.0);
        if uses_scalar {
            self.after_miss(pending, count, whole);
        }
        self.b.close(attempt, 1.0);
        self.b.close(episodes, trips / per_episode);
        self.b.close(whole, 1.0);
        Ok(())
    }

    /// Looks at the first iterations without running them, so that the untouched original can still have them all.
    fn trial(&mut self, wager: Wager, start: &mut Lanes<'a>, length: Value) -> Result<(), Refusal> {
        let done = self.b.get(self.done);
        let (is_first, label) = (self.b.equals(done, 0), self.b.open(false));
        let (flips, b) = (self.b.zeroed(Scalar::I64), &mut self.b);
        let most = b.int(TRIAL);
        let length = b.min(length, most);
        let run = self.episode(start, length, f64::from(TRIAL / 2), Some((wager.condition, flips)), true)?;
        let (is_lost, is_cut_short) = (wager.is_lost(&mut self.b, flips, run, 0), self.b.less(run, length));
        let fails = self.b.or(is_lost, is_cut_short);
        self.b.decline_if(fails);
        self.b.close_if(label, is_first, 1.0);
        Ok(())
    }

    fn run_scalar(&mut self, pending: Variable, seen: &[Variable], attempt: Label) {
        let (mut start, _) = self.enter();
        let (b, done) = (&mut self.b, self.done);
        let mut witnesses = Vec::new();
        for (witness, &seen) in self.solved.body.witnesses.iter().zip(seen) {
            let address = start.scalar(b, witness.address);
            witnesses.extend(witness.accesses.iter().map(|&origin| (origin, seen, address)));
        }
        let iterations = b.get(pending);
        let any = b.nonzero(iterations);
        b.when(any, RARELY, |b| {
            b.push(Statement::Scalar { iterations, witnesses });
            b.increase(done, iterations);
            let seen = seen.iter().map(|&seen| b.get(seen)).collect_vec();
            let (all_seen, twice) = (b.all(seen), b.with(Binary::Shl, iterations, 1));
            b.set(pending, twice);
            b.leave_unless(all_seen, attempt);
            b.set_int(pending, 0);
        });
    }

    /// Scalar code takes the step that failed; or, when too many have, a long stretch or all the rest.
    fn after_miss(&mut self, pending: Variable, count: Option<Value>, whole: Label) {
        let (b, width) = (&mut self.b, self.width);
        let cost = b.int(-i64::from(width * MISS_COST));
        b.increase(self.credit, cost);
        b.set_int(pending, width);
        let credit = b.get(self.credit);
        let is_spent = b.less_than(credit, 0);
        b.when(is_spent, RARELY, |b| {
            let done = b.get(self.done);
            let pause = b.with(Binary::Add, done, LEAST_PAUSE);
            let is_last = count.map_or(b.truth(false), |count| b.less(count, pause));
            b.leave_if(is_last, whole);
            b.set(pending, pause);
            b.set_int(self.credit, width * MISS_COST * MISSES_FORGIVEN);
        });
    }
}
