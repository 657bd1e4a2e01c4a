//! The race: a running program times the versions of a loop, and keeps the fastest.
//!
//! Every version gives the same bits, so nobody can tell which one ran. That settles what no model can know at compile
//! time: the data, the CPU, and what LLVM makes of the original.
//!
//! | Word | Meaning |
//! |---|---|
//! | site | One transformed loop, with a *slot* in static memory for each class of sizes |
//! | version | 0 is the original as stock LLVM compiles it; the plans follow, the narrowest first |
//! | heat | One timed run of one version: a whole call, or a *strip* of a long call's iterations |
//! | duel | A heat of the champion and a heat of its challenger |
//! | race | Duels, until one version has a clear lead |
//!
//! A slot whose verdict is settled is only read. The [`referee`] does everything else.

pub mod referee;
pub mod shared;

use crate::ir::builder::Builder;
use crate::ir::graph::Value;
use crate::ir::op::{Binary, Math};
use crate::ir::program::Sizes;

pub const ORIGINAL: u64 = 0;
/// The bits of a verdict that name its champion. With no other bit set, a race is on.
pub const CHAMPION: u64 = 3;
/// The champion runs until the clock reaches the slot's deadline, and then there is another race.
pub const WATCHED: u64 = 4;
/// The champion runs for good, since the calls are too short to pay for a look at the clock.
pub const FINAL: u64 = 8;

/// One cache line, so that a race in one class does not disturb the readers of another.
pub const SLOT_BYTES: u32 = 64;

/// Calls share a class if their work has the same logarithm, between these two.
const LEAST_LOGARITHM: u32 = 4;
const GREATEST_LOGARITHM: u32 = 23;
const WORK_CLASSES: u32 = GREATEST_LOGARITHM - LEAST_LOGARITHM + 1;
/// A nest's calls are also told apart by whether its innermost loop has fewer iterations than each of these.
const SHORT_ROWS: [u32; 2] = [8, 32];

/// The estimated speed-up from which a nest's plan is expected to win a large call.
pub const GAIN_TO_TRUST: f64 = 3.0;

/// How a plan takes part in its site's race.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Contest {
    /// It is chosen at compile time.
    None,
    /// The CPU and the sizes decide.
    Steady,
    /// The data decide too, so the winner may change at any time.
    Shifting,
    /// Likewise, and the original branches on the data, so that it gets faster as the processor learns them.
    AgainstBranches,
}

/// What is known of one call when it starts.
pub struct Call {
    /// The iterations of the root.
    pub iterations: Value,
    /// For a nest: the innermost iterations in each of those, and in one run of the innermost loop.
    pub inner: Option<(Value, Value)>,
    /// The plan is expected to win clearly on a large call.
    pub is_promising: bool,
}

impl Call {
    pub fn sizes(&self, b: &mut Builder) -> Sizes {
        let one = b.int(1);
        let work_each = self.inner.map_or(one, |(work_each, _)| b.max(work_each, one));
        let work = b.binary(Binary::Mul, self.iterations, work_each);
        let mut class = work_class(b, work);
        let mut classes = WORK_CLASSES;
        if let Some((_, row)) = self.inner {
            for short in SHORT_ROWS {
                let is_short = b.less_than(row, short);
                let next_set = b.with(Binary::Add, class, WORK_CLASSES);
                class = b.select(is_short, next_set, class);
                classes += WORK_CLASSES;
            }
        }
        Sizes { class, classes, iterations: self.iterations, work_each, is_promising: self.is_promising }
    }
}

/// Any bits give a valid class, so it does not matter that the work may have overflowed.
fn work_class(b: &mut Builder, work: Value) -> Value {
    let work = b.freeze(work);
    let work = b.with(Binary::Or, work, 1 << LEAST_LOGARITHM);
    let zeros = b.math(Math::LeadingZeros, &[work]);
    let fewest = b.int(63 - GREATEST_LOGARITHM);
    let zeros = b.max(zeros, fewest);
    b.with(Binary::Sub, zeros, 63 - GREATEST_LOGARITHM)
}
