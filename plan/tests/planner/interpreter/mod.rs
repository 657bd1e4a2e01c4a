//! Runs forms and programs with LLVM's rules for poison, in a memory that knows what may be touched.

mod form;
mod memory;
mod operations;
mod program;

use lanejam_plan::ir::form::Origin;
use rustc_hash::FxHashSet;
use smallvec::SmallVec;

pub use self::form::{End, FormRun};
pub use self::memory::{Memory, PAGE};
pub use self::program::ProgramRun;
use crate::dice::Dice;

/// `None` is poison.
pub type Lane = Option<u64>;
pub type Lanes = SmallVec<[Lane; 4]>;

/// Undefined behaviour, or a broken promise of the pass.
#[derive(Debug, PartialEq, Eq)]
pub enum Fault {
    /// Poison decides a branch, a mask, an address or a count.
    Poison,
    OutsideObject(u64),
    /// A load from before the first or after the last byte of an object that the source touches.
    NewLoad(u64),
    NewPage(u64),
    NewStore(u64),
    OverlappingCopy,
    NoIterations,
    Endless,
}

/// What a form and its program both run in.
#[derive(Clone, Default)]
pub struct Machine {
    pub memory: Memory,
    pub inputs: Vec<u64>,
    /// Stands for whatever is unspecified, so that nothing can rely on it.
    junk: Dice,
    /// Passes through the bodies of the original loops.
    pub scalar_iterations: u64,
    /// The accesses that the original loops have made.
    reached: FxHashSet<Origin>,
}

fn known(lane: Lane) -> Result<u64, Fault> {
    lane.ok_or(Fault::Poison)
}

/// The result of the function that is called at `origin`.
fn call(origin: Origin, args: impl IntoIterator<Item = Lane>) -> Result<u64, Fault> {
    args.into_iter().try_fold(origin.0.into(), |sum: u64, arg| Ok(Dice(sum ^ known(arg)?).below(100)))
}
