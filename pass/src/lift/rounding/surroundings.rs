//! Finds arithmetic outside a region whose rounding depends on LLVM unrolling that region whole.
//!
//! ```c
//! for (i = 0; i < 128; i++) total += weights[i];
//! return total * 0.1f + z;
//! ```
//!
//! Unrolled, the loop leaves a constant, and the product is rounded. A product above such a loop may also meet a sum below
//! it. A transformed loop stays a loop, so the whole function has to be free of both.

use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::folding::Folding;
use super::{Doubt, fusion, is_inexact_call};
use crate::lift::Region;
use crate::llvm::host::{Host, Loop};
use crate::llvm::value::Value;

/// LLVM unrolls no more iterations than this whole, even after vectorizing them.
const MOST_UNROLLED_ITERATIONS: u32 = 4096;

pub(super) fn may_be_unrolled_whole(host: Host, region: &Region) -> bool {
    region.loops.iter().any(|&lp| iterations(host, lp).is_some_and(|count| count <= MOST_UNROLLED_ITERATIONS))
}

/// At most how often its busiest body runs.
fn iterations(host: Host, lp: Loop) -> Option<u32> {
    let mut inner = host.loops_in(Some(lp)).into_iter();
    let each = inner.try_fold(1, |most, inner| Some(iterations(host, inner)?.max(most)))?;
    host.expected_trips(lp)?.checked_mul(each)
}

/// Whether floating-point work uses a result of the region that may become a constant. Folded, that work raises no flag
/// and obeys no mode.
pub(super) fn may_fold_results(host: Host, region: &Region) -> bool {
    let mut folding = Folding::new(host);
    let is_outside = |value: &Value| value.block().is_some_and(|block| !region.blocks.contains(&block));
    let mut waiting = region.blocks.iter().flat_map(|block| block.instructions()).collect_vec();
    let mut seen = FxHashSet::default();
    while let Some(value) = waiting.pop() {
        let users = value.users().filter(is_outside).collect_vec();
        if users.is_empty() || !folding.may_fold(value) {
            continue;
        }
        for user in users.into_iter().filter(|&user| seen.insert(user)) {
            if user.opcode() != "phi" && (user.is_float() || user.is_vector()) {
                return true;
            }
            waiting.push(user);
        }
    }
    false
}

/// LLVM converts a `__bf16` that crosses blocks to a float and back, which may flush it or need a library. Stock code may
/// have no such blocks once the loop is unrolled.
pub(super) fn has_bfloats(host: Host) -> bool {
    host.instructions().flat_map(|instruction| instruction.operands()).any(Value::has_bfloat)
}

/// A product or a call anywhere in the function whose operands may become constants.
pub(super) fn doubt(host: Host) -> Option<Doubt> {
    let mut folding = Folding::new(host);
    host.instructions().filter(|instruction| instruction.is_float()).find_map(|instruction| {
        if is_inexact_call(instruction) {
            folding.doubt_about_call(instruction)
        } else {
            folding.doubt(instruction).or_else(|| fusion::doubt_about_quotient(host, &mut folding, instruction))
        }
    })
}
