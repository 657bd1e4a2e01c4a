//! The function that runs races. Each object file with a raced site has one copy.
//!
//! A site calls it when its slot has no settled verdict, after each strip, and when it leaves the loop. It scores the
//! heat that has just ended and returns the version to run next.
//!
//! It takes no lock. Threads, or a signal handler, may race in one slot at once and garble its scores, but whatever the
//! fields hold, the answer is a version that this CPU can run.

use super::{CHAMPION, FINAL, ORIGINAL, WATCHED};
use crate::ir::builder::Builder;
use crate::ir::graph::Value;
use crate::ir::op::{Binary, Compare, Op};
use crate::ir::program::{LoadKind, Program, Variable};
use crate::ir::types::Scalar;
use crate::target::Target;

/// A strip has at least this many innermost iterations, so that its start and its end hardly count.
const LEAST_STRIP_WORK: i64 = 8192;
/// It has at least this share of its call's work, so that it too leaves the cache if the call does.
const STRIPS_IN_A_LARGE_CALL: u32 = 256;
/// A call is raced in strips only if it has this many, which is enough for a race.
const LEAST_STRIPS: i64 = 8;
/// A call with this much work that cannot run in strips is not worth one heat of a version that is expected to lose.
const WORK_TO_TRUST: i64 = 1 << 20;

// Times are in ticks of `rdtsc`, which on Zen 5 itself takes 22.

/// The lead, in points, that ends a race. Without one it ends once this many points have been played for.
const WINNING_LEAD: i64 = 12;
const MOST_POINTS: i64 = 48;
/// What a duel is worth, by the least that its shorter heat takes. The clock is too coarse for very short ones.
const POINTS: [(i64, i64); 3] = [(0, 1), (400, 4), (20_000, 6)];
/// A heat shorter than this is slowed much by cold caches and predictors, so a race's first duel does not count.
const COLD_TICKS: i64 = 200_000;
/// A tie goes to the original: a plan's heat counts as longer by this share, and by what its verdict costs to read.
const HANDICAP_SHARE: i64 = 32;
const HANDICAP_TICKS: i64 = 4;
const CLOCK_TICKS: i64 = 30;
/// A call shorter than this loses over 2% by looking at the clock.
const SHORT_CALL_TICKS: i64 = 1500;
/// What the referee and the clock add to a duel.
const DUEL_OVERHEAD_TICKS: i64 = 300;
/// The pause after a race is this multiple of the time that it wasted.
const FIRST_PAUSE: i64 = 64;
/// Unless the winner may change at any time, the pause doubles each time that it wins again, this often at most.
const MOST_DOUBLINGS: i64 = 6;
/// A heat that takes more than this multiple of its rival's time may have been interrupted, and wastes only this much.
const MOST_WASTE: i64 = 16;
/// No cold cache explains a margin of this many ticks. A challenger that loses by so much, and by half, has lost the race.
const ROUT_TICKS: i64 = 8000;
/// Rates are ticks for this much work.
const RATE_SCALE: i64 = 4096;

/// The referee's parameters.
#[derive(Clone, Copy)]
pub enum Parameter {
    /// The address of a [`Card`].
    Card,
    Event,
    /// The iterations that the call has run.
    Done,
    Clock,
}

pub const PARAMETERS: usize = 4;

#[derive(Clone, Copy)]
pub enum Event {
    /// A call begins.
    Begin,
    /// A version has stopped where it was told to, or has given up.
    Pause,
    /// The loop has been left.
    End,
}

/// The 64-bit fields of what one call and the referee share, on that call's stack.
#[derive(Clone, Copy)]
pub enum Card {
    // The site fills these in before it begins.
    Slot,
    /// How many plans this CPU can run.
    Plans,
    IsShifting,
    IsPromising,
    Iterations,
    WorkEach,
    /// What the length of a strip has to be a multiple of, or 0 if some version cannot run in strips.
    Grain,
    /// The site sets this to the clock whenever it starts a version.
    Started,
    /// The referee sets this to the iteration at which the version has to pause, or to [`NEVER`].
    Stop,
    // The referee's own.
    /// The iterations in a strip, or 0 if the call is timed whole.
    Strip,
    /// The version being timed, or -1.
    Timed,
    /// The iterations done before it.
    Before,
}

pub const CARD_BYTES: u32 = 8 * (Card::Before as u32 + 1);
pub const NEVER: i64 = i64::MAX;

/// The 64-bit fields of a slot, which starts as zeros.
#[derive(Clone, Copy)]
pub enum Slot {
    Verdict,
    Deadline,
    /// The races in a row that the champion has defended.
    Streak,
    /// The rest describe the race that is on.
    Heats,
    /// The challenger's points less the champion's.
    Lead,
    /// The rate of the duel's first heat.
    FirstRate,
    Wasted,
}

/// The version to run is left in the program's first variable.
pub const ANSWER: Variable = Variable(0);

struct Referee {
    b: Builder,
    card: Value,
    slot: Value,
    done: Value,
    clock: Value,
}

/// A heat that has ended.
struct Heat {
    version: Value,
    ticks: Value,
    work: Value,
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
        let strip = b.select(is_short, none, strip);
        self.set_card(Card::Strip, strip);
    }

    fn is_trusted(&mut self) -> Value {
        let is_promising = self.flag(Card::IsPromising);
        let has_strips = self.flag(Card::Strip);
        let iterations = self.card(Card::Iterations);
        let work_each = self.card(Card::WorkEach);
        let b = &mut self.b;
        let work = b.binary(Binary::Mul, iterations, work_each);
        let is_small = b.less_than(work, WORK_TO_TRUST);
        let can_race = b.or(is_small, has_strips);
        b.and_not(is_promising, can_race)
    }

    fn begin(&mut self) {
        self.set_strip();
        let plans = self.card(Card::Plans);
        let is_trusted = self.is_trusted();
        let is_alone = self.b.equals(plans, 0);
        let needs_no_race = self.b.or(is_trusted, is_alone);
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

    fn pause(&mut self) {
        let before = self.card(Card::Before);
        let ran = self.b.sub(self.done, before);
        let is_stuck = self.b.equals(ran, 0);
        self.when(is_stuck, |this| {
            let original = this.b.int(ORIGINAL as i64);
            this.run_to_the_end(original);
        });
        self.unless(is_stuck, |this| {
            this.end_heat(ran);
            this.next_strip();
        });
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

    /// A strip that leaves the loop has run an unknown number of iterations, and does not count.
    fn end(&mut self) {
        let has_strips = self.flag(Card::Strip);
        self.unless(has_strips, |this| {
            let iterations = this.card(Card::Iterations);
            this.end_heat(iterations);
        });
    }

    fn end_heat(&mut self, iterations: Value) {
        let version = self.card(Card::Timed);
        let started = self.card(Card::Started);
        let work_each = self.card(Card::WorkEach);
        // Another thread may have run this heat meanwhile, or ended the race.
        let due = self.due();
        let is_due = self.b.identical(version, due);
        let is_racing = self.is_racing();
        let counts = self.b.and(is_due, is_racing);
        self.when(counts, |this| {
            let ticks = this.b.sub(this.clock, started);
            let work = this.b.binary(Binary::Mul, iterations, work_each);
            this.score(&Heat { version, ticks, work });
        });
    }

    fn rate(&mut self, heat: &Heat) -> Value {
        let is_shifting = self.flag(Card::IsShifting);
        let fixed = self.choose(is_shifting, CLOCK_TICKS, HANDICAP_TICKS);
        let b = &mut self.b;
        let share = b.with(Binary::UDiv, heat.ticks, HANDICAP_SHARE);
        let handicap = b.add(share, fixed);
        let handicapped = b.add(heat.ticks, handicap);
        let is_original = b.equals(heat.version, ORIGINAL as i64);
        let ticks = b.select(is_original, heat.ticks, handicapped);
        let scaled = b.with(Binary::Mul, ticks, RATE_SCALE);
        // The work may have overflowed to 0.
        let one = b.int(1);
        let work = b.max(heat.work, one);
        b.binary(Binary::UDiv, scaled, work)
    }

    fn score(&mut self, heat: &Heat) {
        let rate = self.rate(heat);
        let heats = self.slot(Slot::Heats);
        let next = self.b.with(Binary::Add, heats, 1);
        self.set_slot(Slot::Heats, next);
        let parity = self.b.with(Binary::And, heats, 1);
        let is_first = self.b.equals(parity, 0);
        self.when(is_first, |this| this.set_slot(Slot::FirstRate, rate));
        self.unless(is_first, |this| this.end_duel(heat, rate, next));
    }

    /// `heats` counts those of this duel too.
    fn end_duel(&mut self, second: &Heat, second_rate: Value, heats: Value) {
        let first_rate = self.slot(Slot::FirstRate);
        let champion = self.champion();
        let has_strips = self.flag(Card::Strip);
        let wasted = self.slot(Slot::Wasted);
        let lead = self.slot(Slot::Lead);
        let deadline = self.slot(Slot::Deadline);

        let b = &mut self.b;
        let [faster, slower] = [b.min(first_rate, second_rate), b.max(first_rate, second_rate)].map(|rate| {
            let scaled = b.binary(Binary::Mul, rate, second.work);
            b.with(Binary::UDiv, scaled, RATE_SCALE)
        });
        let margin = b.sub(slower, faster);
        let most = b.with(Binary::Mul, faster, MOST_WASTE);
        let waste = b.min(margin, most);
        let wasted = b.add(wasted, waste);
        let wasted = b.with(Binary::Add, wasted, DUEL_OVERHEAD_TICKS);

        let is_first_duel = b.equals(heats, 2);
        let is_brief = b.less_than(faster, COLD_TICKS);
        let is_cold = b.and(is_first_duel, is_brief);
        let is_cold = b.and_not(is_cold, has_strips);
        let worth = points(b, faster);
        // Being half as fast again counts double.
        let twice_the_margin = b.add(margin, margin);
        let is_decisive = b.less(faster, twice_the_margin);
        let double = b.add(worth, worth);
        let zero = b.int(0);
        let won = b.select(is_decisive, double, worth);
        let won = b.select(is_cold, zero, won);

        let second_wins = b.less(second_rate, first_rate);
        let second_is_champion = b.identical(second.version, champion);
        let challenger_wins = b.xor(second_wins, second_is_champion);
        let raised = b.add(lead, won);
        let lowered = b.sub(lead, won);
        let lead = b.select(challenger_wins, raised, lowered);

        // A first race is too cold to end so: its first heat may be the first to touch the arrays.
        let has_raced = b.nonzero(deadline);
        let is_slight = b.less_than(margin, ROUT_TICKS);
        let is_doubled = b.less(faster, margin);
        let is_rout = b.and_not(is_doubled, is_slight);
        let is_rout = b.and_not(is_rout, challenger_wins);
        let is_rout = b.and(is_rout, has_raced);
        let lost = b.int(-WINNING_LEAD);
        let lead = b.select(is_rout, lost, lead);

        let is_close = b.with(Binary::Add, lead, WINNING_LEAD - 1);
        let width = b.int(2 * WINNING_LEAD - 1);
        let is_close = b.compare(Compare::UnsignedLess, is_close, width);
        let played = b.binary(Binary::Mul, heats, worth);
        let has_time = b.less_than(played, 2 * MOST_POINTS);
        let goes_on = b.and(is_close, has_time);
        self.when(goes_on, |this| {
            this.set_slot(Slot::Lead, lead);
            this.set_slot(Slot::Wasted, wasted);
        });
        self.unless(goes_on, |this| {
            let is_brief = this.b.less_than(faster, SHORT_CALL_TICKS);
            let is_short_call = this.b.and_not(is_brief, has_strips);
            this.settle(lead, wasted, is_short_call);
        });
    }

    fn settle(&mut self, lead: Value, wasted: Value, is_short_call: Value) {
        let champion = self.champion();
        let challenger = self.challenger(champion);
        let streak = self.slot(Slot::Streak);
        let plans = self.card(Card::Plans);
        let is_shifting = self.flag(Card::IsShifting);

        let b = &mut self.b;
        let zero = b.int(0);
        let is_defended = b.less_than(lead, 1);
        let winner = b.select(is_defended, champion, challenger);
        let longer = b.with(Binary::Add, streak, 1);
        let streak = b.select(is_defended, longer, zero);
        let is_original = b.equals(winner, ORIGINAL as i64);

        // A plan that the data may turn against is watched however short its calls are: it has paid for that.
        let enough = b.add(plans, plans);
        let is_proven = b.less(enough, streak);
        let may_turn_slower = b.and_not(is_shifting, is_original);
        let is_final = b.and(is_short_call, is_proven);
        let is_final = b.and_not(is_final, may_turn_slower);
        // The original may have won only because some guard failed.
        let may_change = b.or(is_shifting, is_original);

        let most = self.choose(may_change, 0, MOST_DOUBLINGS);
        let kind = self.choose(is_final, FINAL as i64, WATCHED as i64);
        let b = &mut self.b;
        let doublings = b.min(streak, most);
        let pause = b.with(Binary::Mul, wasted, FIRST_PAUSE);
        let pause = b.binary(Binary::Shl, pause, doublings);
        let deadline = b.add(self.clock, pause);
        let settled = b.or(winner, kind);

        // The race goes on while there is a version that the winner has not met.
        let met = b.with(Binary::Add, streak, 1);
        let goes_on = b.less(met, plans);
        let verdict = b.select(goes_on, winner, settled);
        let wasted = b.select(goes_on, wasted, zero);
        self.set_slot(Slot::Heats, zero);
        self.set_slot(Slot::Lead, zero);
        self.set_slot(Slot::Wasted, wasted);
        self.set_slot(Slot::Streak, streak);
        self.set_slot(Slot::Deadline, deadline);
        self.set_slot(Slot::Verdict, verdict);
    }
}

fn points(b: &mut Builder, ticks: Value) -> Value {
    let mut points = b.int(POINTS[0].1);
    for (least_ticks, worth) in POINTS {
        let is_shorter = b.less_than(ticks, least_ticks);
        let worth = b.int(worth);
        points = b.select(is_shorter, points, worth);
    }
    points
}
