//! Runs a loop as it is and as planned, on one input, and compares the two.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::interpreter::{End, Event, Fault, FormRun, Lane, Machine, ProgramRun, Source};
use crate::analysis::alias::{Aliases, Evidence};
use crate::ir::form::{Item, Loop, Origin};
use crate::ir::program::Program;

/// A program that runs this many times as long as its source, and then some, is taken to hang.
const FUEL_FACTOR: u64 = 200;
const LEAST_FUEL: u64 = 1 << 20;

#[derive(Debug, PartialEq, Eq)]
pub enum Mismatch {
    Fault(Fault),
    End { expected: End, found: End },
    Memory(u64),
    Errno,
}

impl Mismatch {
    pub fn describe(&self) -> &'static str {
        match self {
            Self::Fault(Fault::NewStore(_)) => "it writes where the source does not",
            Self::Fault(Fault::NewLoad(_) | Fault::NewPage(_) | Fault::OutsideObject(_)) => {
                "it reads where the source does not"
            }
            Self::Fault(Fault::OutOfFuel) => "it does not finish",
            Self::Fault(_) => "its behaviour is undefined",
            Self::End { .. } => "it ends with other values",
            Self::Memory(_) => "it stores other values",
            Self::Errno => "it leaves another errno",
        }
    }
}

/// What the source did with one input.
pub struct Expected<'a> {
    source: &'a Source<'a>,
    machine: &'a Machine,
    initial: Vec<Lane>,
    end: End,
    fuel: u64,
}

/// How a program's run compared.
pub struct Comparison {
    /// The share of the iterations that the program took from the original loop.
    pub share: Result<f64, Mismatch>,
    pub fuel: u64,
}

impl<'a> Expected<'a> {
    /// Fails if the source has undefined behaviour, or runs out of fuel.
    pub fn new(source: &'a Source<'a>, machine: &'a mut Machine) -> Result<Self, Fault> {
        let before = machine.fuel;
        let mut run = FormRun::new(source, machine);
        let initial = run.initial_state();
        let mut end = run.finish(initial.clone())?;
        forget_unused(&source.form.root, &mut end);
        Ok(Self { source, fuel: before - machine.fuel, machine, initial, end })
    }

    /// If the program can run in strips, it does so unless `strip_grains` is zero.
    pub fn compare(&self, program: &Program, strip_grains: u64) -> Comparison {
        let allowance = FUEL_FACTOR * self.fuel + LEAST_FUEL;
        let mut machine = self.machine.rewound();
        machine.fuel = allowance;
        let share = self.check(program, strip_grains, &mut machine);
        Comparison { share, fuel: allowance - machine.fuel }
    }

    fn check(&self, program: &Program, strip_grains: u64, machine: &mut Machine) -> Result<f64, Mismatch> {
        let mut run = ProgramRun::new(program, Some(self.source), machine);
        run.set_state(self.initial.clone());
        let end = match program.strips {
            Some(strips) if strip_grains > 0 => run.run_in_strips(strip_grains * u64::from(strips.grain)),
            _ => run.run(),
        };
        let end = end.map_err(Mismatch::Fault)?;
        let state = run.state();
        let found = match end {
            Some(end) => end,
            None => FormRun::new(self.source, machine).finish(state).map_err(Mismatch::Fault)?,
        };
        let agrees = |(expected, found): (&Lane, &Lane)| expected.is_none() || expected == found;
        if found.exit != self.end.exit || !self.end.state.iter().zip(&found.state).all(agrees) {
            let expected = End { exit: self.end.exit, state: self.end.state.clone() };
            return Err(Mismatch::End { expected, found });
        }
        if let Some(address) = self.machine.memory.difference(&machine.memory) {
            return Err(Mismatch::Memory(address));
        }
        if machine.errno != self.machine.errno {
            return Err(Mismatch::Errno);
        }
        Ok(1.0 - machine.scalar_iterations as f64 / self.machine.scalar_iterations as f64)
    }

    /// Whether the input is one that a caller could give, as far as `restrict` and the rules for types go.
    pub fn respects_aliases(&self) -> bool {
        let mut histories: FxHashMap<u64, History> = FxHashMap::default();
        self.machine.events.iter().all(|event| {
            let mut bytes = event.address..event.address + u64::from(event.bytes);
            bytes.all(|byte| histories.entry(byte).or_default().admits(event, &self.source.form.aliases))
        })
    }
}

/// Nothing after the root can see a carried value that only its inner loop takes over.
fn forget_unused(root: &Loop, end: &mut End) {
    let Some(Item::Loop(inner)) = root.body.first().filter(|_| end.exit.is_some()) else { return };
    for (carried, lane) in root.carried.iter().zip(&mut end.state) {
        if inner.hints.takes_over && inner.carried.iter().any(|taker| taker.init == carried.phi) {
            *lane = None;
        }
    }
}

/// The accesses that have touched one byte.
#[derive(Default)]
struct History {
    origins: SmallVec<[Origin; 4]>,
    stores: SmallVec<[Origin; 2]>,
}

impl History {
    fn admits(&mut self, event: &Event, aliases: &Aliases) -> bool {
        let evidence = |&earlier: &Origin| aliases.evidence(earlier, event.origin);
        if self.origins.iter().filter_map(evidence).any(|evidence| evidence != Evidence::Types) {
            return false;
        }
        // A store may give memory a new type, but a load has to take it as it was stored.
        if !event.is_store && self.stores.iter().filter_map(evidence).next().is_some() {
            return false;
        }
        if !self.origins.contains(&event.origin) {
            self.origins.push(event.origin);
        }
        if event.is_store && !self.stores.contains(&event.origin) {
            self.stores.push(event.origin);
        }
        true
    }
}
