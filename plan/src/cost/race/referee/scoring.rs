//! Turns the times of heats into a verdict, and decides how long that stands.

use super::Referee;
use crate::cost::race::shared::{Card, Slot};
use crate::cost::race::{FINAL, ORIGINAL, WATCHED};
use crate::ir::builder::Builder;
use crate::ir::graph::Value;
use crate::ir::op::{Binary, Compare};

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
/// The share against an original that branches on the data. Its few heats meet a predictor that is not trained: on Zen 5,
/// plans that won them narrowly ran at 0.8 of its lasting speed.
const HANDICAP_SHARE_AGAINST_BRANCHES: i64 = 4;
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
/// A program that repeats one input lets the branch predictor learn it, but only while the original runs. On Zen 5,
/// successive calls of a filter over 10,000 elements take 10.1, 10.7, 10.0, 4.0, 2.5 and at last 1.0 ticks for each.
const DUELS_TO_LEARN: i64 = 3;
/// After those, the original is still learning if its margin is below the race's mean by this share.
const LEARNING_SHARE: i64 = 4;
/// Rates are ticks for this much work.
const RATE_SCALE: i64 = 4096;

/// A heat that has ended.
struct Heat {
    version: Value,
    ticks: Value,
    work: Value,
}

/// Both times are in ticks, for the work of the second heat.
struct Duel {
    faster: Value,
    margin: Value,
    challenger_wins: Value,
    original_loses: Value,
}

impl Referee {
    pub(super) fn end_heat(&mut self, iterations: Value) {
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
        let is_against_branches = self.flag(Card::IsAgainstBranches);
        let divisor = self.choose(is_against_branches, HANDICAP_SHARE_AGAINST_BRANCHES, HANDICAP_SHARE);
        let b = &mut self.b;
        let share = b.binary(Binary::UDiv, heat.ticks, divisor);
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
        let duel = self.duel(second, second_rate);
        let worth = points(&mut self.b, duel.faster);
        let lead = self.lead_after(&duel, worth, heats);
        let wasted = self.wasted_after(&duel);

        let b = &mut self.b;
        let above_losing = b.with(Binary::Add, lead, WINNING_LEAD - 1);
        let width = b.int(2 * WINNING_LEAD - 1);
        let is_close = b.compare(Compare::UnsignedLess, above_losing, width);
        let played = b.binary(Binary::Mul, heats, worth);
        let has_time = b.less_than(played, 2 * MOST_POINTS);
        let goes_on = b.and(is_close, has_time);
        self.when(goes_on, |this| {
            this.set_slot(Slot::Lead, lead);
            this.set_slot(Slot::Wasted, wasted);
        });
        self.unless(goes_on, |this| {
            let has_strips = this.flag(Card::Strip);
            let is_brief = this.b.less_than(duel.faster, SHORT_CALL_TICKS);
            let is_short_call = this.b.and_not(is_brief, has_strips);
            this.settle(lead, wasted, is_short_call);
        });
    }

    fn duel(&mut self, second: &Heat, second_rate: Value) -> Duel {
        let first_rate = self.slot(Slot::FirstRate);
        let champion = self.champion();
        let challenger = self.challenger(champion);
        let b = &mut self.b;
        let [faster, slower] = [b.min(first_rate, second_rate), b.max(first_rate, second_rate)].map(|rate| {
            let scaled = b.binary(Binary::Mul, rate, second.work);
            b.with(Binary::UDiv, scaled, RATE_SCALE)
        });
        let second_wins = b.less(second_rate, first_rate);
        let second_is_champion = b.identical(second.version, champion);
        let challenger_wins = b.xor(second_wins, second_is_champion);
        let loser = b.select(challenger_wins, champion, challenger);
        let original_loses = b.equals(loser, ORIGINAL as i64);
        Duel { faster, margin: b.sub(slower, faster), challenger_wins, original_loses }
    }

    fn wasted_after(&mut self, duel: &Duel) -> Value {
        let wasted = self.slot(Slot::Wasted);
        let b = &mut self.b;
        let most = b.with(Binary::Mul, duel.faster, MOST_WASTE);
        let waste = b.min(duel.margin, most);
        let wasted = b.add(wasted, waste);
        b.with(Binary::Add, wasted, DUEL_OVERHEAD_TICKS)
    }

    fn lead_after(&mut self, duel: &Duel, worth: Value, heats: Value) -> Value {
        let lead = self.slot(Slot::Lead);
        let has_strips = self.flag(Card::Strip);
        let is_rout = self.is_rout(duel);
        let is_learning = self.may_original_be_learning(duel, heats);
        let b = &mut self.b;
        let is_rout = b.and_not(is_rout, is_learning);
        let is_first_duel = b.equals(heats, 2);
        let is_brief = b.less_than(duel.faster, COLD_TICKS);
        let is_cold = b.and(is_first_duel, is_brief);
        let is_cold = b.and_not(is_cold, has_strips);

        // Being half as fast again counts double.
        let twice_the_margin = b.add(duel.margin, duel.margin);
        let is_decisive = b.less(duel.faster, twice_the_margin);
        let double = b.add(worth, worth);
        let zero = b.int(0);
        let won = b.select(is_decisive, double, worth);
        let one = b.int(1);
        let won = b.select(is_learning, one, won);
        let won = b.select(is_cold, zero, won);

        let raised = b.add(lead, won);
        let lowered = b.sub(lead, won);
        let lead = b.select(duel.challenger_wins, raised, lowered);
        let lost = b.int(-WINNING_LEAD);
        b.select(is_rout, lost, lead)
    }

    /// Whether the original has lost this duel, but may win once it has had more practice.
    fn may_original_be_learning(&mut self, duel: &Duel, heats: Value) -> Value {
        let is_against_branches = self.flag(Card::IsAgainstBranches);
        let has_strips = self.flag(Card::Strip);
        let wasted = self.slot(Slot::Wasted);
        let b = &mut self.b;
        let earlier_duels = b.with(Binary::LShr, heats, 1);
        let earlier_duels = b.with(Binary::Sub, earlier_duels, 1);
        let is_early = b.less_than(earlier_duels, DUELS_TO_LEARN);

        let share = b.with(Binary::UDiv, wasted, LEARNING_SHARE);
        let less_waste = b.sub(wasted, share);
        let margin = b.with(Binary::Add, duel.margin, DUEL_OVERHEAD_TICKS);
        let waste_at_this_margin = b.binary(Binary::Mul, margin, earlier_duels);
        let is_catching_up = b.less(waste_at_this_margin, less_waste);

        let may_improve = b.or(is_early, is_catching_up);
        let may_repeat_input = b.and_not(is_against_branches, has_strips);
        b.all([duel.original_loses, may_improve, may_repeat_input])
    }

    /// A slot's first race has no rout, since its first heat may be the first to touch the arrays.
    fn is_rout(&mut self, duel: &Duel) -> Value {
        let deadline = self.slot(Slot::Deadline);
        let b = &mut self.b;
        let has_raced = b.nonzero(deadline);
        let is_slight = b.less_than(duel.margin, ROUT_TICKS);
        let is_doubled = b.less(duel.faster, duel.margin);
        let is_clear = b.and_not(is_doubled, is_slight);
        let is_defended = b.and_not(is_clear, duel.challenger_wins);
        b.and(is_defended, has_raced)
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
        self.set_slot(Slot::EarlyEnds, zero);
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
