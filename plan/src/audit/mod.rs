//! Runs a plan against the form that was lifted, on invented inputs, before the plan is emitted.
//!
//! An unknown fault in the planner then costs a user some speed, and not a result. The audit shares no code with the
//! rewrites or the legality tests. It cannot see faults of lifting or of emission.
//!
//! Most random inputs fail some guard, and prove nothing. So each is *scouted* first: the program runs only until it
//! does some work or gives up. An input that gets through is then pushed, one value at a time, as near to the guards'
//! edges as they let it go: rows draw closer, arrays begin to overlap, counters start near their limits.

pub mod compare;
pub mod dice;
pub mod interpreter;
mod invent;
mod symbols;

use std::rc::Rc;

use self::compare::{Expected, Mismatch};
use self::dice::Dice;
use self::interpreter::{Fault, FormRun, ProgramRun, Source};
use self::invent::{Contents, Flavour};
use self::symbols::Symbols;
use crate::ir::form::Form;
use crate::ir::program::Program;

// Fuel counts operations on one lane, each of which takes a few nanoseconds.
/// What an audit of effort 1 burns once it has reached the vector code.
const FUEL: u64 = 640_000;
/// What it burns at most in trying to reach it.
const FUEL_TO_REACH: u64 = 4 * FUEL;
/// What the source may burn on one input. It doubles whenever that was too little, since counts may be constants.
const FIRST_TRIAL_FUEL: u64 = FUEL / 8;
/// An iteration counts, makes an access and tests its end. Counts that are constants may need more fuel than there is.
const LEAST_FUEL_PER_ITERATION: u64 = 6;
const SCOUT_FUEL: u64 = 4000;
/// What setting up a run costs.
const FUEL_TO_START: u64 = 200;
/// Inputs that reach the vector code, after which an audit of effort 1 stops although it has fuel left.
const ENOUGH_INPUTS: u32 = 40;
/// The most values that are changed in one input.
const PUSHES: u64 = 12;
/// The inputs in a row that the program turns away before their counts are doubled.
const PATIENCE: u32 = 32;

/// How thorough an audit was.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Coverage {
    pub compared: u32,
    /// The inputs on which the program did some of the loop's iterations.
    pub reached: u32,
}

enum Scouted {
    Arrived,
    /// It has undefined behaviour, which is a fault unless the source has too.
    Faulted,
    /// It gave up, but only after loads that the source might not make.
    Loaded,
    Declined,
}

struct Audit<'a> {
    source: &'a Source<'a>,
    program: &'a Program,
    dice: Dice,
    burnt: u64,
    trial_fuel: u64,
    coverage: Coverage,
}

/// `effort` multiplies the time that it may take.
pub fn audit(form: &Form, program: &Program, effort: u32) -> Result<Coverage, Mismatch> {
    let source = Source::new(form);
    let symbols = Rc::new(Symbols::new(form, program));
    if symbols.fixed_iterations.saturating_mul(LEAST_FUEL_PER_ITERATION) > FUEL_TO_REACH * u64::from(effort) {
        return Ok(Coverage::default());
    }
    let mut audit = Audit {
        source: &source,
        program,
        dice: Dice(0),
        burnt: 0,
        trial_fuel: FIRST_TRIAL_FUEL,
        coverage: Coverage::default(),
    };
    let mut refusals = 0;
    let mut arrivals = 0;
    while !audit.is_over(effort) {
        let flavour = match arrivals % ENOUGH_INPUTS {
            // The program may want more iterations than usual before it starts.
            _ if refusals >= PATIENCE => Flavour::Longer(1 << (refusals / PATIENCE % 6)),
            4 if symbols.depth == 1 => Flavour::Longer(16),
            turn if turn % 3 == 2 => Flavour::Odd,
            _ => Flavour::Plain,
        };
        let contents = Contents::new(&symbols, flavour, &mut audit.dice);
        if let Scouted::Arrived = audit.scout(&contents) {
            audit.explore(contents)?;
            arrivals += 1;
            refusals = 0;
        } else {
            refusals += 1;
        }
    }
    Ok(audit.coverage)
}

impl Audit<'_> {
    fn is_over(&self, effort: u32) -> bool {
        let fuel = if self.coverage.reached == 0 { FUEL_TO_REACH } else { FUEL };
        self.burnt >= fuel * u64::from(effort) || self.coverage.reached >= ENOUGH_INPUTS * effort
    }

    /// Compares on an input that gets past the guards, or on one near it.
    fn explore(&mut self, mut contents: Contents) -> Result<(), Mismatch> {
        let pushes = if self.coverage.reached == 0 { 0 } else { 1 + self.dice.below(PUSHES) };
        let mut declined = None;
        for _ in 0..pushes {
            let mut pushed = contents.clone();
            pushed.push_to_an_edge(&mut self.dice);
            match self.scout(&pushed) {
                Scouted::Arrived => contents = pushed,
                Scouted::Faulted => self.compare_on(&pushed)?,
                Scouted::Loaded => declined = Some(pushed),
                Scouted::Declined => {}
            }
        }
        declined.iter().chain([&contents]).try_for_each(|contents| self.compare_on(contents))
    }

    fn scout(&mut self, contents: &Contents) -> Scouted {
        let mut machine = contents.machine(SCOUT_FUEL);
        let initial = FormRun::new(self.source, &mut machine).initial_state();
        let mut run = ProgramRun::new(self.program, Some(self.source), &mut machine);
        run.is_scouting = true;
        run.set_state(initial);
        let scouted = match run.run() {
            Err(Fault::Arrived) => Scouted::Arrived,
            // Long guards use the fuel up too, but a long stretch of scalar iterations means that they failed.
            Err(Fault::OutOfFuel) if run.machine.scalar_iterations < 32 => Scouted::Arrived,
            Err(Fault::OutOfFuel) => Scouted::Declined,
            Err(_) => Scouted::Faulted,
            _ if run.has_loaded => Scouted::Loaded,
            _ => Scouted::Declined,
        };
        self.burnt += SCOUT_FUEL - machine.fuel + FUEL_TO_START;
        scouted
    }

    fn compare_on(&mut self, contents: &Contents) -> Result<(), Mismatch> {
        let fuel = self.trial_fuel;
        let mut machine = contents.machine(fuel);
        let outcome = match Expected::new(self.source, &mut machine) {
            Ok(expected) => self.judge(&expected),
            Err(Fault::OutOfFuel) if self.coverage.reached == 0 => {
                self.trial_fuel *= 2;
                Ok(())
            }
            // The source's behaviour is undefined on this input, so the program may do anything.
            Err(_) => Ok(()),
        };
        self.burnt += fuel - machine.fuel + FUEL_TO_START;
        outcome
    }

    fn judge(&mut self, expected: &Expected) -> Result<(), Mismatch> {
        let comparison = expected.compare(self.program, self.dice.pick(&[0, 0, 0, 1, 2]));
        self.burnt += comparison.fuel;
        match comparison.share {
            Ok(share) => {
                self.coverage.compared += 1;
                self.coverage.reached += u32::from(share > 0.0);
                Ok(())
            }
            Err(mismatch) if expected.respects_aliases() => Err(mismatch),
            Err(_) => Ok(()),
        }
    }
}
