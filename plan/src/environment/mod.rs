//! Keeps the floating-point environment as the original loop finds and leaves it.
//!
//! | Hazard | Answer | In |
//! |---|---|---|
//! | An operation runs in a lane that the source skips | it gets operands that raise no flag | `idle` |
//! | It runs before anyone knows whether the source gets there | scalar code takes a step that could raise one | `speculation` |
//! | LLVM would move it above a block's check, out of the loop | an operand depends on the counter | `anchors` |
//! | It moves in front of an inner loop that may not run | it is idle unless that loop runs | `empty_loops` |
//! | A guard needs it | the loop is left alone | `guards` |
//! | LLVM would run it on lanes that a shuffle or a select has dropped | a fence stands between the two | `dropped_lanes` |
//! | LLVM would change the operands of lanes whose results are not used | a fence follows it | `unused_lanes` |
//! | Its vector form raises a flag that the scalar one does not | it is spelled another way | `conversion` |
//! | The program has changed the rounding mode, or unmasked an exception | the original loop runs | `modes` |
//!
//! The flags in question are invalid, overflow and divide-by-zero. Emission adds comparisons that are quiet on a NaN,
//! and makes `fmin` and `fmax` from those. It also fills a register with the operands of a shorter vector.

mod anchors;
mod conversion;
mod dropped_lanes;
pub(crate) mod empty_loops;
mod guards;
pub(crate) mod idle;
pub mod modes;
mod speculation;
pub mod unused_lanes;

use crate::ir::op::{Binary, Cast, Compare, Math, Op};

/// How an operation that can raise a flag treats a quiet NaN.
#[derive(Clone, Copy, PartialEq)]
enum OnNan {
    /// It returns it and raises nothing, whatever its other operands are.
    Passes,
    Raises,
}

fn on_nan(op: &Op) -> Option<OnNan> {
    match op {
        Op::Binary(Binary::FAdd | Binary::FSub | Binary::FMul | Binary::FDiv, _)
        | Op::Math(Math::Fma | Math::Sqrt)
        | Op::Cast(Cast::FpTrunc, _) => Some(OnNan::Passes),
        Op::Cast(Cast::FpToSi | Cast::FpToUi, _) | Op::Math(Math::ToSignedSat | Math::ToUnsignedSat) => {
            Some(OnNan::Raises)
        }
        Op::Math(Math::Minimum | Math::Maximum) => Some(OnNan::Raises),
        _ => None,
    }
}

/// Whether an operation raises a flag for some operands that are not signalling NaNs.
pub fn may_raise(op: &Op) -> bool {
    on_nan(op).is_some()
}

/// Whether an operation raises invalid for a NaN in a plan that need not compare quietly.
pub fn may_signal(op: &Op) -> bool {
    matches!(op, Op::Compare(Compare::FloatLess | Compare::FloatLessOrEqual) | Op::Math(Math::MinNum | Math::MaxNum))
}
