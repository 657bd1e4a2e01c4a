//! The tuning constants of blocks.

/// The rows of a block seldom fill a wider vector, and narrower ones need no second version for AVX-512.
pub const VECTOR_BYTES: u32 = 32;
/// The cycles of the call, and of the first loads, which may have to wait for narrower stores.
pub const CYCLES_TO_ENTER: f64 = 8.0;
/// The estimated speed-up that covers the model's errors, and what LLVM's SLP vectorizer may gain in the original.
const LEAST_GAIN: f64 = 1.5;
/// The same where the race catches a plan that loses.
const LEAST_GAIN_IF_RACED: f64 = 1.2;
/// LLVM's loop vectorizer makes no overlap checks for a shorter loop.
pub const LEAST_TRIPS_FOR_LLVM: u32 = 16;
/// It takes apart records of up to this many elements as well as a block does.
pub const LONGEST_STRIDE_FOR_LLVM: i128 = 4;
/// The fewest iterations that repay the call.
pub const LEAST_TRIPS: u32 = 4;
/// The same where one iteration is a block by itself, as in a loop over the three channels of 16 pixels.
pub const LEAST_TRIPS_OF_LARGE_BODY: u32 = 3;
/// An iteration with fewer accesses is no block.
pub const LEAST_ACCESSES_IN_BODY: usize = 16;
/// Nor is a function without loops that has fewer loads of one type.
pub const LEAST_LOADS_IN_FUNCTION: usize = 16;
/// The greatest bound that an inner loop is assumed to reach. A longer loop could have a plan of its own.
pub const MOST_TRIPS_ASSUMED: u32 = 16;
/// Fewer terms of one shape do not repay the reduction of a vector.
pub const LEAST_TERMS_IN_TREE: usize = 6;
/// The most neighbouring stores that are tried as the lanes of one vector. Only a row of a transform is computed alike.
pub const ROW_LENGTHS: [usize; 2] = [4, 32];
/// Within one iteration LLVM's SLP vectorizer gains something too, which the price of the original leaves out.
const FOR_SLP: f64 = 1.25;
/// The race times a call to within about 80 cycles, so it gives a block this brief to the original unless that loses by far.
const MOST_CYCLES_TOO_BRIEF_TO_TIME: f64 = 160.0;
/// From this estimate on, such a block runs without a race. LLVM's SLP vectorizer has been seen to halve the estimate.
pub const CERTAIN_GAIN: f64 = 2.2;

/// `original` is the cycles of the whole block.
pub fn is_too_brief_to_time(original: f64) -> bool {
    original <= MOST_CYCLES_TOO_BRIEF_TO_TIME
}

pub fn least_gain(is_raced: bool, is_whole_loop: bool) -> f64 {
    let least = if is_raced { LEAST_GAIN_IF_RACED } else { LEAST_GAIN };
    if is_whole_loop { least } else { least * FOR_SLP }
}
