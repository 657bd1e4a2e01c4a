//! The function that runs races. A program or library has one copy.
//!
//! A site calls it when its slot has no settled verdict, after each strip, and when it leaves the loop. It scores the
//! heat that has just ended and returns the version to run next.
//!
//! It takes no lock. Threads, or a signal handler, may race in one slot at once and garble its scores, but whatever the
//! fields hold, the answer is a version that this CPU can run.

mod scoring;

use super::shared::{ANSWER, Card, Event, NEVER, Parameter, Slot};
use super::{CHAMPION, FINAL, ORIGINAL, WATCHED};
use crate::ir::builder::Builder;
use crate::ir::graph::Value;
use crate::ir::op::{Binary, Op};
use crate::ir::program::{LoadKind, Program};
use crate::ir::types::Scalar;
use crate::target::Target;

/// A strip has at least this many innermost iterations, so that its start and its end hardly count.
const LEAST_STRIP_WORK: i64 = 8192;
/// It has at least this share of its call's work, so that it too leaves the cache if the call does.
const STRIPS_IN_A_LARGE_CALL: u32 = 256;
/// A call is raced in strips only if it has this many, which is enough for a race.
const LEAST_STRIPS: i64 = 8;
/// Once so many calls in a row have left too soon for strips, their count is taken for a mere limit. They are timed whole.
const MOST_EARLY_ENDS: i64 = 8;
/// A call with this much work that cannot run in strips is not worth one heat of a version that is expected to lose.
const WORK_TO_TRUST: i64 = 1 << 20;
/// A promising plan is not challenged in calls that start this soon after its first. Where it wins by far, the original's
/// heats would take longer than a program that makes few calls spends in the loop.
const GRACE_TICKS: i64 = 4_000_000;

struct Referee {
    b: Builder,
    card: Value,
    slot: Value,
    done: Value,
    clock: Value,
}

pub fn program() -> Program {
    let mut b = Builder::new(Target::AVX2, [Scalar::I64.into()]);
    let parameters = [Parameter::Card, Parameter::Event, Parameter::Done, Parameter::Clock];
    let [card, event, done, clock] = parameters.map(|parameter| b.node(Op::Input(parameter as u32), Scalar::I64, &[]));
    let slot = read(&mut b, card, Card::Slot as u32);
    let mut referee = Referee { b, card, slot, done, clock };

    let [begins, pauses, ends] =
        [Event::Begin, Event::Pause, Event::End].map(|each| referee.b.equals(event, each as i64));
    referee.b.set_int(ANSWER, ORIGINAL as i64);
    referee.when(begins, Referee::begin);
    referee.unless(begins, |this| this.after_run(pauses));
    referee.when(pauses, Referee::pause);
    referee.when(ends, Referee::end);
    referee.b.finish(1)
}

fn read(b: &mut Builder, record: Value, field: u32) -> Value {
    let address = b.offset_by(record, 8 * field);
    b.load(Scalar::I64, address, LoadKind::Plain, None)
}

impl Referee {
    fn card(&mut self, field: Card) -> Value {
        read(&mut self.b, self.card, field as u32)
    }

    fn slot(&mut self, field: Slot) -> Value {
        read(&mut self.b, self.slot, field as u32)
    }

    fn set_card(&mut self, field: Card, value: Value) {
        let address = self.b.offset_by(self.card, 8 * field as u32);
        self.b.store(address, value, None);
    }

    fn set_slot(&mut self, field: Slot, value: Value) {
        let address = self.b.offset_by(self.slot, 8 * field as u32);
        self.b.store(address, value, None);
    }

    fn flag(&mut self, field: Card) -> Value {
        let number = self.card(field);
        self.b.nonzero(number)
    }

    fn choose(&mut self, condition: Value, yes: i64, no: i64) -> Value {
        let yes = self.b.int(yes);
        let no = self.b.int(no);
        self.b.select(condition, yes, no)
    }

    fn when(&mut self, condition: Value, body: impl FnOnce(&mut Self)) {
        let label = self.b.open(false);
        body(self);
        self.b.close_if(label, condition, 0.5);
    }

    fn unless(&mut self, condition: Value, body: impl FnOnce(&mut Self)) {
        let otherwise = self.b.not(condition);
        self.when(otherwise, body);
    }

    fn is_racing(&mut self) -> Value {
        let verdict = self.slot(Slot::Verdict);
        self.b.less_than(verdict, WATCHED as i64)
    }

    fn champion(&mut self) -> Value {
        let verdict = self.slot(Slot::Verdict);
        self.b.with(Binary::And, verdict, CHAMPION as i64)
    }

    /// The other versions take turns: first the next narrower one, which for the original means the widest plan.
    fn challenger(&mut self, champion: Value) -> Value {
        let plans = self.card(Card::Plans);
        let streak = self.slot(Slot::Streak);
        let b = &mut self.b;
        let turn = b.binary(Binary::URem, streak, plans);
        let ahead = b.sub(plans, turn);
        let number = b.add(champion, ahead);
        let versions = b.with(Binary::Add, plans, 1);
        b.binary(Binary::URem, number, versions)
    }

    /// Whose heat it is. The order is ABBA, so that neither a trend nor a caller that alternates favours one version.
    fn due(&mut self) -> Value {
        let champion = self.champion();
        let challenger = self.challenger(champion);
        let heats = self.slot(Slot::Heats);
        let b = &mut self.b;
        let shifted = b.with(Binary::Add, heats, 1);
        let phase = b.with(Binary::And, shifted, 2);
        let is_challengers = b.equals(phase, 0);
        b.select(is_challengers, challenger, champion)
    }

    fn answer(&mut self, version: Value, stop: Value, is_timed: bool) {
        let timed = if is_timed { version } else { self.b.int(-1) };
        self.b.set(ANSWER, version);
        self.set_card(Card::Stop, stop);
        self.set_card(Card::Timed, timed);
        self.set_card(Card::Before, self.done);
    }

    fn run_to_the_end(&mut self, version: Value) {
        let never = self.b.int(NEVER);
        self.answer(version, never, false);
    }

    fn set_strip(&mut self) {
        let grain = self.card(Card::Grain);
        let iterations = self.card(Card::Iterations);
        let work_each = self.card(Card::WorkEach);
        let ends_early = self.calls_end_early();
        let b = &mut self.b;
        let none = b.int(0);
        let one = b.int(1);
        let least_work = b.int(LEAST_STRIP_WORK);
        let least = b.binary(Binary::UDiv, least_work, work_each);
        let share = b.with(Binary::UDiv, iterations, STRIPS_IN_A_LARGE_CALL);
        let wanted = b.max(least, share);
        let divisor = b.max(grain, one);
        let grains = b.binary(Binary::UDiv, wanted, divisor);
        let grains = b.add(grains, one);
        let strip = b.binary(Binary::Mul, grains, grain);
        let enough = b.with(Binary::Mul, strip, LEAST_STRIPS);
        let is_short = b.less(iterations, enough);
        let is_short = b.or(is_short, ends_early);
        let strip = b.select(is_short, none, strip);
        self.set_card(Card::Strip, strip);
    }

    fn calls_end_early(&mut self) -> Value {
        let early_ends = self.slot(Slot::EarlyEnds);
        let are_few = self.b.less_than(early_ends, MOST_EARLY_ENDS);
        self.b.not(are_few)
    }

    fn is_trusted(&mut self) -> Value {
        let ends_early = self.calls_end_early();
        let is_promising = self.flag(Card::IsPromising);
        let has_strips = self.flag(Card::Strip);
        let iterations = self.card(Card::Iterations);
        let work_each = self.card(Card::WorkEach);
        let b = &mut self.b;
        let work = b.binary(Binary::Mul, iterations, work_each);
        let is_small = b.less_than(work, WORK_TO_TRUST);
        let can_race = b.any([is_small, has_strips, ends_early]);
        b.and_not(is_promising, can_race)
    }

    fn is_promising_and_new(&mut self) -> Value {
        let is_promising = self.flag(Card::IsPromising);
        let deadline = self.slot(Slot::Deadline);
        let has_run = self.b.nonzero(deadline);
        self.b.and_not(is_promising, has_run)
    }

    fn begin(&mut self) {
        self.set_strip();
        let plans = self.card(Card::Plans);
        let is_trusted = self.is_trusted();
        let is_alone = self.b.equals(plans, 0);
        let is_new = self.is_promising_and_new();
        let needs_no_race = self.b.or(is_trusted, is_alone);
        let needs_no_race = self.b.or(needs_no_race, is_new);
        self.when(is_new, |this| {
            let deadline = this.b.with(Binary::Add, this.clock, GRACE_TICKS);
            let verdict = this.b.with(Binary::Or, plans, WATCHED as i64);
            this.set_slot(Slot::Deadline, deadline);
            this.set_slot(Slot::Verdict, verdict);
        });
        self.when(needs_no_race, |this| this.run_to_the_end(plans));
        self.when(is_alone, |this| {
            let verdict = this.b.int((FINAL | ORIGINAL) as i64);
            this.set_slot(Slot::Verdict, verdict);
        });
        self.unless(needs_no_race, Self::begin_to_race);
    }

    fn begin_to_race(&mut self) {
        let champion = self.champion();
        let is_racing = self.is_racing();
        self.unless(is_racing, |this| this.set_slot(Slot::Verdict, champion));

        let strip = self.card(Card::Strip);
        let is_whole = self.b.equals(strip, 0);
        self.when(is_whole, |this| {
            let due = this.due();
            let never = this.b.int(NEVER);
            this.answer(due, never, true);
        });
        // A plan runs the first strip, so that its guards see memory before the original has changed any of it.
        self.unless(is_whole, |this| {
            let challenger = this.challenger(champion);
            let is_original = this.b.equals(champion, ORIGINAL as i64);
            let plan = this.b.select(is_original, challenger, champion);
            this.answer(plan, strip, false);
        });
    }

    /// The iterations since the last answer.
    fn ran(&mut self) -> Value {
        let before = self.card(Card::Before);
        self.b.sub(self.done, before)
    }

    /// Scores a strip or a whole call. A strip that leaves the loop has run an unknown number of iterations, and does
    /// not count.
    fn after_run(&mut self, pauses: Value) {
        let ran = self.ran();
        let iterations = self.card(Card::Iterations);
        let has_strips = self.flag(Card::Strip);
        let b = &mut self.b;
        let none = b.int(0);
        let whole = b.select(has_strips, none, iterations);
        let iterations = b.select(pauses, ran, whole);
        let counts = b.nonzero(iterations);
        self.when(counts, |this| this.end_heat(iterations));
    }

    fn pause(&mut self) {
        let ran = self.ran();
        let is_stuck = self.b.equals(ran, 0);
        self.when(is_stuck, |this| {
            let original = this.b.int(ORIGINAL as i64);
            this.run_to_the_end(original);
        });
        self.unless(is_stuck, Self::next_strip);
    }

    fn next_strip(&mut self) {
        let strip = self.card(Card::Strip);
        let iterations = self.card(Card::Iterations);
        let is_racing = self.is_racing();
        let stop = self.b.add(self.done, strip);
        let next_stop = self.b.add(stop, strip);
        let has_room = self.b.less(next_stop, iterations);
        let goes_on = self.b.and(is_racing, has_room);
        self.when(goes_on, |this| {
            let due = this.due();
            this.answer(due, stop, true);
        });
        self.unless(goes_on, |this| {
            let champion = this.champion();
            let challenger = this.challenger(champion);
            let lead = this.slot(Slot::Lead);
            let is_ahead = this.b.less_than(lead, 1);
            let leader = this.b.select(is_ahead, champion, challenger);
            this.run_to_the_end(leader);
        });
    }

    fn end(&mut self) {
        let has_strips = self.flag(Card::Strip);
        let is_racing = self.is_racing();
        let is_racing_in_strips = self.b.and(has_strips, is_racing);
        self.when(is_racing_in_strips, Self::count_early_end);
    }

    /// The first timed strip is the call's second.
    fn count_early_end(&mut self) {
        let strip = self.card(Card::Strip);
        let before = self.card(Card::Before);
        let early_ends = self.slot(Slot::EarlyEnds);
        let b = &mut self.b;
        let two_strips = b.add(strip, strip);
        let is_early = b.less(before, two_strips);
        let more = b.with(Binary::Add, early_ends, 1);
        let none = b.int(0);
        let early_ends = b.select(is_early, more, none);
        self.set_slot(Slot::EarlyEnds, early_ends);
    }
}
