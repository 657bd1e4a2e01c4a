//! The tuning constants of single loops. They were fitted to `bench/kernels` with `yardstick time`, on Zen 4.

use crate::ir::form::Hints;

// Choosing a width.

/// The iterations in one step that are tried.
pub const WIDTHS: [u32; 5] = [4, 8, 16, 32, 64];
/// The trip count for which a plan is priced, if nothing better is known.
pub const USUAL_TRIPS: u32 = 1024;
/// The iterations charged for the scalar remainder, in steps.
pub const REMAINDER_IN_STEPS: f64 = 0.25;
/// A wider step leaves a longer remainder and makes more code, so it has to be this many times as fast.
pub const WIDER_MUST_GAIN: f64 = 1.04;
/// The vectors that a table of permutes serves. It moves eight lanes for less than half of what sixteen take without it.
pub const TABLE_VECTOR_BYTES: u32 = 32;

/// From this width on, a second vector loop runs most of the remainder.
const LEAST_WIDTH_WITH_VECTOR_REMAINDER: u32 = 32;
/// The width of that loop. A step that stores flags has to fill a byte.
const REMAINDER_WIDTH: u32 = 8;

pub fn remainder_width(width: u32) -> Option<u32> {
    (width >= LEAST_WIDTH_WITH_VECTOR_REMAINDER).then_some(REMAINDER_WIDTH)
}

pub fn expected_trips(hints: Hints) -> u32 {
    hints.trips.unwrap_or(USUAL_TRIPS).min(USUAL_TRIPS)
}

// Margins.

// Gains are estimated against the original at its best, with every branch predicted.

/// A plan that is raced cannot lose, so its gain only has to be worth the code.
const LEAST_RACED_GAIN: f64 = 1.15;
/// The gain that covers the model's errors where there is no race.
pub const LEAST_UNRACED_GAIN: f64 = 1.5;
/// A plan that may stop at any time, or guess wrong, often gets less than its estimate, and needs this multiple.
const UNKNOWN_COST_FACTOR: f64 = 1.6;
/// From this gain on, no data are expected to make the original faster. The race only looks for errors of the model.
pub const STEADY_GAIN: f64 = 2.0;

/// What the rest of a loop must promise beside calls that are made lane by lane, much of which overlaps with them anyway.
pub const LEAST_GAIN_WITH_CALLS: f64 = 1.25;

pub fn least_gain(is_raced: bool, has_unknown_cost: bool) -> f64 {
    let least = if is_raced { LEAST_RACED_GAIN } else { LEAST_UNRACED_GAIN };
    if has_unknown_cost { least * UNKNOWN_COST_FACTOR } else { least }
}

/// The cycles that each iteration loses to a branch that goes either way at random.
const CYCLES_LOST_TO_RANDOM_BRANCH: f64 = 6.0;
/// What a plan has to gain on such data, if it gains little or nothing on others.
pub const LEAST_GAIN_ON_RANDOM_BRANCHES: f64 = 1.6;
/// The iterations from which such a plan is raced.
pub const LEAST_TRIPS_FOR_MISPREDICTIONS: u32 = 64;

/// `original` is the cycles of one iteration at its best.
pub fn gain_on_random_branches(gain: f64, original: f64) -> f64 {
    gain * (original + CYCLES_LOST_TO_RANDOM_BRANCH) / original
}

/// With fewer iterations than this, no call is raced in strips, so the code for that is left out.
const LEAST_TRIPS_FOR_STRIPS: u32 = 1 << 16;

pub fn may_be_long(hints: Hints) -> bool {
    hints.trips.is_none_or(|trips| trips >= LEAST_TRIPS_FOR_STRIPS)
}

/// What an iteration loses by loading what was stored about three iterations before it.
pub const CYCLES_WAITING_FOR_A_STORE: f64 = 3.5;

/// LLVM counts in lanes as wide as the counter. Counting mask bits wins where the data are this many times narrower.
pub const NARROW_DATA_RATIO: u32 = 4;

// The trip-count test.

/// The fewest iterations for which vector code is entered.
pub const LEAST_TRIPS: u32 = 24;
/// The same where an episode ends by copying delayed stores or by finding the lane of an extreme.
pub const LEAST_TRIPS_TO_MERGE: u32 = 48;
/// The loops around one row of a window: over the rows and the columns of a picture, and over the rows of the window.
pub const LOOPS_AROUND_A_WINDOW: usize = 3;
/// The cycles of the call and the guards.
pub const CYCLES_TO_ENTER: f64 = 24.0;
/// The same with such an end, or with the scalar steps around an exit.
pub const CYCLES_TO_ENTER_AND_MERGE: f64 = 70.0;
/// The share of the expected saving that remains when the original is at its best.
const SURE_SHARE: f64 = 0.55;
/// The most iterations that the test asks for, however small the saving.
const MOST_TRIPS_TO_REPAY: f64 = 256.0;

/// The iterations that repay `overhead` cycles, if each is expected to save `saved`.
pub fn trips_to_repay(overhead: f64, saved: f64) -> u32 {
    (overhead / (SURE_SHARE * saved).max(0.0)).min(MOST_TRIPS_TO_REPAY) as u32
}

// Episodes.

/// The iterations that scalar code runs first in a search. Many searches end at once, and should not pay for set-up.
pub const ITERATIONS_BEFORE_SEARCH: u32 = 12;
/// The most iterations in an episode with delayed stores, whose buffers should stay in the first-level cache.
pub const LONGEST_STAGED_EPISODE: u32 = 2048;
/// The most iterations in an episode whose guards have to assume the worst of a cursor or an exit.
pub const LONGEST_OPEN_EPISODE: u32 = 4096;
/// An index that goes round in fewer iterations than this would leave most of them to scalar code.
pub const SHORTEST_PERIOD: u64 = 256;
/// The same for a period that is tested at run time. It is mostly the trip count, so the index goes round only once.
pub const SHORTEST_VARIABLE_PERIOD: u64 = 64;
/// After such guards have failed, the next attempt is this many times shorter.
pub const EPISODE_SHRINKS_BY: u32 = 4;
/// The iterations that must be left, after failed guards, to wait for the accesses to draw apart.
pub const LEAST_TRIPS_TO_WAIT: u32 = 1024;

// Misses: steps that scalar code has to take. Each vector step earns its iterations as credit.

/// What a miss costs, in the gains of vector steps.
pub const MISS_COST: u32 = 5;
/// The misses that the first credit pays for.
pub const MISSES_FORGIVEN: u32 = 3;
/// The fewest iterations that scalar code runs once the credit is spent.
pub const LEAST_PAUSE: u32 = 8192;

// Guessed states.

/// How often a wrong guess is improved before the step counts as a miss.
pub const MOST_RETRIES: u32 = 3;
/// The share of steps whose first guess is expected to be wrong.
pub const RETRY_FREQUENCY: f64 = 0.03;
/// The retries that such a step is expected to take.
pub const USUAL_RETRIES: f64 = 1.5;
/// The time of one retry in steps, with the branch that it mispredicts.
const RETRY_IN_STEPS: f64 = 5.0;
/// The least credit that a retry costs, in steps.
pub const LEAST_RETRY_COST: f64 = 1.0;

/// The steps whose gain one retry takes.
pub fn retry_cost(gain: f64) -> f64 {
    (RETRY_IN_STEPS / (gain - 1.0).max(0.0)).clamp(LEAST_RETRY_COST, MISS_COST.into())
}

// Costly arms.

/// The divisions and square roots that an arm must have to itself, for a step to test whether any lane takes it.
pub const DIVISIONS_WORTH_A_BRANCH: usize = 2;
/// The share of steps that take such an arm when the original is at its best.
pub const COSTLY_ARM_FREQUENCY: f64 = 0.2;

// Delayed stores and prefetching.

/// The elements that one turn of a copying loop moves.
pub const COPIES_PER_TURN: u32 = 4;
/// The share of iterations that are listed when the original is at its best: when nearly all store, or nearly none.
pub const LISTED_DENSITY: f64 = 0.12;
/// How far ahead of an access a loop with a cursor prefetches.
pub const BYTES_AHEAD: i64 = 4096;
/// The size of the elements that are prefetched. Only these come so fast that scalar code keeps up with memory.
pub const PREFETCHED_ELEMENT_BYTES: u32 = 8;
