//! What emitted code and the referee share: its parameters, and the fields of a card and of a slot.

use crate::ir::program::Variable;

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
    IsAgainstBranches,
    IsPromising,
    Iterations,
    WorkEach,
    /// What the length of a strip has to be a multiple of, or 0 if some version cannot run in strips.
    Grain,
    /// The clock when the referee last returned.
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
    /// The calls in a row that have left the loop before a timed strip was over.
    EarlyEnds,
}

/// The version to run is left in the program's first variable.
pub const ANSWER: Variable = Variable(0);
