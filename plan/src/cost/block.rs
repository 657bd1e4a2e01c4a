//! The tuning constants of blocks.

/// The rows of a block seldom fill a wider vector, and narrower ones need no second version for AVX-512.
pub const VECTOR_BYTES: u32 = 32;
/// The cycles of the call, and of the first loads, which may have to wait for narrower stores.
pub const CYCLES_TO_ENTER: f64 = 8.0;
/// The estimated speed-up that covers the model's errors, and what LLVM's SLP vectorizer may gain in the original.
pub const LEAST_GAIN: f64 = 1.5;
/// The same where the race catches a plan that loses.
pub const LEAST_GAIN_IF_RACED: f64 = 1.2;
/// LLVM's loop vectorizer makes no overlap checks for a shorter loop.
pub const LEAST_TRIPS_FOR_LLVM: u32 = 16;
/// It takes apart records of up to this many elements as well as a block does.
pub const LONGEST_STRIDE_FOR_LLVM: i128 = 4;
