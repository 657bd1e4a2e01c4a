//! Runs forms and programs with LLVM's rules for poison, in a memory that knows what may be touched.

mod form;
mod memory;
mod operations;
mod program;

pub use self::form::{End, FormRun, Source};
pub use self::memory::{Memory, PAGE};
pub use self::program::ProgramRun;
use super::dice::Dice;
use super::invent::Contents;
use crate::ir::form::Origin;
use crate::ir::graph::{Graph, Value};
use crate::ir::types::Scalar;

/// So few that a call often sets `errno` to what it already is.
const ERROR_CODES: u64 = 3;

/// `None` is poison.
pub type Lane = Option<u64>;

/// Why a run stopped: undefined behaviour, a broken promise of the pass, or the end of its fuel.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fault {
    /// Poison decides a branch, a mask, an address or a count.
    Poison,
    OutsideObject(u64),
    /// A load of a byte that the source neither touches nor steps over.
    NewLoad(u64),
    NewPage(u64),
    NewStore(u64),
    OverlappingCopy,
    NoIterations,
    OutOfFuel,
    /// Not a fault: a scouting run has got past the guards.
    Arrived,
}

/// One load or store of the source.
#[derive(Clone, Copy, Debug)]
pub struct Event {
    pub origin: Origin,
    pub is_store: bool,
    pub address: u64,
    pub bytes: u32,
}

/// What a form and its program both run in.
#[derive(Clone)]
pub struct Machine {
    pub memory: Memory,
    pub inputs: Vec<u64>,
    /// Fills memory as it is first read. Without it, only the objects placed in memory exist.
    pub(super) contents: Option<Contents>,
    /// The operations on single lanes that may still be run.
    pub fuel: u64,
    /// Passes through the bodies of the original loops.
    pub scalar_iterations: u64,
    pub errno: u64,
    /// The accesses that the original loops have made, in order.
    pub events: Vec<Event>,
    /// Stands for whatever is unspecified, so that nothing can rely on it.
    junk: Dice,
}

impl Default for Machine {
    fn default() -> Self {
        Self {
            memory: Memory::default(),
            inputs: Vec::new(),
            contents: None,
            fuel: 1 << 40,
            scalar_iterations: 0,
            errno: 0,
            events: Vec::new(),
            junk: Dice(0),
        }
    }
}

impl Machine {
    /// The machine as it was before the source ran, confined to what the source touched.
    pub fn rewound(&self) -> Self {
        Self { memory: self.memory.rewound(), inputs: self.inputs.clone(), ..Self::default() }
    }

    /// A scalar that is computed from inputs alone.
    pub fn value_of(&mut self, graph: &Graph, value: Value) -> Lane {
        let mut values = vec![None; graph.size() as usize];
        for part in graph.cone([value]) {
            values[part.0 as usize] = self.evaluate_scalar(graph, part, &values);
        }
        values[value.0 as usize]
    }

    fn burn(&mut self, fuel: usize) -> Result<(), Fault> {
        self.fuel = self.fuel.checked_sub(fuel as u64).ok_or(Fault::OutOfFuel)?;
        Ok(())
    }

    fn load(&mut self, address: u64, scalar: Scalar, origin: Option<Origin>) -> Result<Lane, Fault> {
        if address == operations::ERRNO && origin.is_none() {
            return Ok(Some(self.errno));
        }
        let Some(contents) = &mut self.contents else {
            return self.memory.load(address, scalar);
        };
        self.memory.load_or_fill(address, scalar, || contents.invent(address, scalar, origin))
    }

    fn store(&mut self, address: u64, scalar: Scalar, value: Lane) -> Result<(), Fault> {
        if self.contents.is_some() {
            return self.memory.store_anywhere(address, scalar, value);
        }
        self.memory.store(address, scalar, value)
    }

    /// A call gives a hash of its arguments. One without a result always sets `errno`, and the others now and then.
    fn call(&mut self, call: &crate::ir::form::Call, args: &[Lane], result: Option<Scalar>) -> Result<Lane, Fault> {
        let mut hash = u64::from(call.origin.0);
        for &arg in args {
            hash = Dice(hash ^ known(arg)?).bits();
        }
        let Some(scalar) = result else {
            self.errno = 1;
            return Ok(None);
        };
        if call.sets_errno && hash % 8 == 0 {
            self.errno = 1 + hash / 8 % ERROR_CODES;
        }
        let number = (hash >> 8) % 100;
        Ok(Some(if scalar.is_float() { scalar.float_bits(number as f64 / 8.0) } else { number & scalar.all_ones() }))
    }
}

fn known(lane: Lane) -> Result<u64, Fault> {
    lane.ok_or(Fault::Poison)
}
