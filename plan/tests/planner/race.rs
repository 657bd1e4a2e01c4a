//! The referee, in the interpreter, against a site whose versions take invented times.

use itertools::iproduct;
use lanejam_plan::audit::interpreter::{Machine, ProgramRun};
use lanejam_plan::cost::race::shared::{ANSWER, CARD_BYTES, Card, Event, NEVER, Slot};
use lanejam_plan::cost::race::{CHAMPION, FINAL, ORIGINAL, SLOT_BYTES, WATCHED, referee};
use lanejam_plan::ir::program::Program;
use lanejam_plan::ir::types::Scalar::I64;

use crate::dice::Dice;

const GRAIN: u64 = 16;
const REFEREE_TICKS: u64 = 100;
/// Iterations of a call that is timed whole, and of one that is raced in strips.
const SHORT: u64 = 4000;
const LONG: u64 = 10_000_000;

/// Does what emitted code does.
struct Site {
    referee: Program,
    machine: Machine,
    card: u64,
    slot: u64,
    clock: u64,
    /// The iterations that each version has run.
    ran: [u64; 3],
    consultations: u32,
}

impl Site {
    fn new(plans: u64, is_shifting: bool) -> Self {
        let mut machine = Machine::default();
        let card = machine.memory.place(I64, &[Some(0); CARD_BYTES as usize / 8], 0);
        let slot = machine.memory.place(I64, &[Some(0); SLOT_BYTES as usize / 8], 0);
        let mut site =
            Self { referee: referee::program(), machine, card, slot, clock: 1, ran: [0; 3], consultations: 0 };
        site.set_card(Card::Slot, slot);
        site.set_card(Card::Plans, plans);
        site.set_card(Card::IsShifting, is_shifting.into());
        site.set_card(Card::WorkEach, 1);
        site.set_card(Card::Grain, GRAIN);
        site
    }

    fn against_branches() -> Self {
        let mut site = Self::new(1, true);
        site.set_card(Card::IsAgainstBranches, 1);
        site
    }

    fn read(&mut self, record: u64, field: u64) -> u64 {
        self.machine.memory.load(record + 8 * field, I64).unwrap().unwrap()
    }

    fn write(&mut self, record: u64, field: u64, value: u64) {
        self.machine.memory.store(record + 8 * field, I64, Some(value)).unwrap();
    }

    fn set_card(&mut self, field: Card, value: u64) {
        self.write(self.card, field as u64, value);
    }

    fn verdict(&mut self) -> u64 {
        self.read(self.slot, Slot::Verdict as u64)
    }

    /// The version to run, and where it has to pause.
    fn consult(&mut self, event: Event, done: u64) -> (u64, u64) {
        self.machine.inputs = vec![self.card, event as u64, done, self.clock];
        let mut run = ProgramRun::new(&self.referee, None, &mut self.machine);
        run.run().expect("the referee has no undefined behaviour");
        let version = run.variables[ANSWER.0 as usize][0].unwrap();
        self.consultations += 1;
        self.clock += REFEREE_TICKS;
        self.set_card(Card::Started, self.clock);
        (version, self.read(self.card, Card::Stop as u64))
    }

    fn run(&mut self, version: u64, iterations: u64, ticks_each: &[f64]) {
        self.ran[version as usize] += iterations;
        self.clock += (iterations as f64 * ticks_each[version as usize]) as u64;
    }

    fn call(&mut self, iterations: u64, ticks_each: &[f64]) {
        self.call_with_limit(iterations, iterations, ticks_each);
    }

    /// A call that leaves its loop after so many iterations.
    fn call_with_limit(&mut self, iterations: u64, limit: u64, ticks_each: &[f64]) {
        let verdict = self.verdict();
        let deadline = self.read(self.slot, Slot::Deadline as u64);
        if verdict >= FINAL || (verdict >= WATCHED && self.clock < deadline) {
            return self.run(verdict & CHAMPION, iterations, ticks_each);
        }
        self.set_card(Card::Iterations, limit);
        let mut done = 0;
        let mut event = Event::Begin;
        while done < iterations {
            let (version, stop) = self.consult(event, done);
            assert!(stop == NEVER as u64 || (done < stop && stop < limit && (stop - done) % GRAIN == 0));
            let end = stop.min(iterations);
            self.run(version, end - done, ticks_each);
            done = end;
            event = Event::Pause;
        }
        self.consult(Event::End, 0);
    }

    /// The time that some calls take, as a multiple of the best version's.
    fn slowdown(&mut self, calls: u64, iterations: u64, ticks_each: &[f64]) -> f64 {
        let start = self.clock;
        for _ in 0..calls {
            self.call(iterations, ticks_each);
        }
        let best = ticks_each.iter().copied().fold(f64::INFINITY, f64::min);
        (self.clock - start) as f64 / (best * (calls * iterations) as f64)
    }
}

#[test]
fn the_fastest_version_runs_nearly_always() {
    let speeds: [&[f64]; 6] =
        [&[1.0, 4.0], &[8.0, 1.0], &[1.0, 1.2], &[3.0, 1.0, 2.0], &[3.0, 2.0, 1.0], &[1.0, 2.0, 3.0]];
    for (ticks_each, is_shifting) in iproduct!(speeds, [false, true]) {
        for (calls, iterations) in [(100_000, 200), (20_000, SHORT), (20, LONG)] {
            let slowdown = Site::new(ticks_each.len() as u64 - 1, is_shifting).slowdown(calls, iterations, ticks_each);
            assert!(slowdown < 1.03, "{slowdown} for {ticks_each:?} and {iterations} iterations");
        }
    }
}

#[test]
fn one_long_call_is_decided_on_its_way() {
    for ticks_each in [[1.0, 4.0], [4.0, 1.0]] {
        let slowdown = Site::new(1, true).slowdown(1, LONG, &ticks_each);
        assert!(slowdown < 1.05, "{slowdown} for {ticks_each:?}");
    }
}

#[test]
fn calls_that_leave_long_before_their_limit_are_raced_too() {
    for (ticks_each, faster) in [([1.0, 2.0], 0), ([2.0, 1.0], 1)] {
        let mut site = Site::new(1, false);
        site.set_card(Card::IsPromising, 1);
        for _ in 0..10_000 {
            site.call_with_limit(SHORT, LONG, &ticks_each);
        }
        assert!(site.ran[faster] > 9 * site.ran[1 - faster], "{:?} for {ticks_each:?}", site.ran);
    }
}

#[test]
fn the_winner_follows_the_data() {
    let mut site = Site::new(1, true);
    for ticks_each in [[1.0, 2.0], [8.0, 2.0]].iter().cycle().take(6) {
        let slowdown = site.slowdown(30_000, SHORT, ticks_each);
        assert!(slowdown < 1.1, "{slowdown} for {ticks_each:?}");
    }
}

#[test]
fn an_original_that_learns_a_repeated_input_gets_the_practice_to_win() {
    let learning_curve = [10.1, 10.7, 10.0, 4.0, 2.5, 2.0, 1.8, 1.0];
    let mut site = Site::against_branches();
    for _ in 0..40 {
        let practice = (site.ran[ORIGINAL as usize] / SHORT) as usize;
        site.call(SHORT, &[learning_curve[practice.min(learning_curve.len() - 1)], 2.9]);
    }
    assert_eq!(site.verdict(), WATCHED | ORIGINAL);
}

#[test]
fn an_original_that_learns_nothing_gets_little_practice() {
    let mut site = Site::against_branches();
    site.slowdown(100, SHORT, &[10.5, 2.9]);
    assert!(site.ran[ORIGINAL as usize] <= 5 * SHORT, "{:?}", site.ran);
}

#[test]
fn a_promising_plan_runs_its_first_call_alone_and_is_challenged_later() {
    let mut site = Site::new(1, false);
    site.set_card(Card::IsPromising, 1);
    site.call(LONG, &[1.0, 2.0]);
    assert_eq!(site.ran, [0, LONG, 0]);
    site.call(LONG, &[1.0, 2.0]);
    assert_eq!(site.verdict() & CHAMPION, ORIGINAL);
}

#[test]
fn a_tie_goes_to_the_original() {
    let mut site = Site::new(1, false);
    site.slowdown(1000, SHORT, &[1.0, 1.0]);
    assert_eq!(site.verdict() & CHAMPION, ORIGINAL);
}

#[test]
fn a_plan_has_to_beat_untrained_branches_clearly() {
    for (original_ticks, winner) in [(1.15, ORIGINAL), (1.4, 1)] {
        let mut site = Site::against_branches();
        site.slowdown(40, SHORT, &[original_ticks, 1.0]);
        assert_eq!(site.verdict(), WATCHED | winner);
    }
}

#[test]
fn short_calls_end_with_a_verdict_that_needs_no_clock() {
    let mut site = Site::new(1, false);
    site.slowdown(100_000, 100, &[4.0, 1.0]);
    assert_eq!(site.verdict(), FINAL | 1);
}

#[test]
fn a_cpu_that_can_run_no_plan_is_asked_once() {
    let mut site = Site::new(0, false);
    site.slowdown(100, LONG, &[1.0]);
    assert_eq!(site.ran, [100 * LONG, 0, 0]);
    assert_eq!(site.consultations, 2);
}

#[test]
fn a_plan_runs_the_first_strip() {
    let mut site = Site::new(1, true);
    site.slowdown(3, LONG, &[1.0, 9.0]);
    assert_eq!(site.verdict(), WATCHED | ORIGINAL);
    site.set_card(Card::Iterations, LONG);
    assert_eq!(site.consult(Event::Begin, 0).0, 1);
}

#[test]
fn a_plan_that_does_nothing_leaves_the_call_to_the_original() {
    let mut site = Site::new(1, true);
    site.set_card(Card::Iterations, LONG);
    site.consult(Event::Begin, 0);
    assert_eq!(site.consult(Event::Pause, 0), (ORIGINAL, NEVER as u64));
}

/// Other threads may write any field at any time, though never a champion that the CPU cannot run.
#[test]
fn garbled_scores_still_give_a_version_that_can_run() {
    let mut dice = Dice(1);
    for plans in [1, 2] {
        let mut site = Site::new(plans, true);
        for _ in 0..300 {
            for field in Slot::Deadline as u64..=Slot::Wasted as u64 {
                let bits = dice.bits() >> dice.below(64);
                site.write(site.slot, field, bits);
            }
            // A version that is not listed has no time, so that choosing it panics.
            site.call([SHORT, LONG][dice.below(2) as usize], &[1.0, 2.0, 3.0][..=plans as usize]);
        }
    }
}
