//! The intrinsics that are one operation of the form, for lifting and for emitting.

use lanejam_plan::ir::op::Math;

pub const MATH: [(Math, &str); 30] = [
    (Math::Fma, "llvm.fma"),
    (Math::Fence, "llvm.arithmetic.fence"),
    (Math::FloatAbs, "llvm.fabs"),
    (Math::Sqrt, "llvm.sqrt"),
    (Math::Floor, "llvm.floor"),
    (Math::Ceil, "llvm.ceil"),
    (Math::Truncate, "llvm.trunc"),
    (Math::Rint, "llvm.rint"),
    (Math::NearbyInt, "llvm.nearbyint"),
    (Math::Round, "llvm.round"),
    (Math::RoundEven, "llvm.roundeven"),
    (Math::CopySign, "llvm.copysign"),
    (Math::MinNum, "llvm.minnum"),
    (Math::MaxNum, "llvm.maxnum"),
    (Math::Minimum, "llvm.minimum"),
    (Math::Maximum, "llvm.maximum"),
    (Math::Abs, "llvm.abs"),
    (Math::CountOnes, "llvm.ctpop"),
    (Math::LeadingZeros, "llvm.ctlz"),
    (Math::TrailingZeros, "llvm.cttz"),
    (Math::SwapBytes, "llvm.bswap"),
    (Math::ReverseBits, "llvm.bitreverse"),
    (Math::FunnelLeft, "llvm.fshl"),
    (Math::FunnelRight, "llvm.fshr"),
    (Math::SignedAddSat, "llvm.sadd.sat"),
    (Math::SignedSubSat, "llvm.ssub.sat"),
    (Math::UnsignedAddSat, "llvm.uadd.sat"),
    (Math::UnsignedSubSat, "llvm.usub.sat"),
    (Math::ToSignedSat, "llvm.fptosi.sat"),
    (Math::ToUnsignedSat, "llvm.fptoui.sat"),
];

/// Whether the intrinsic has a last argument that allows poison; the form's operation never gives any.
pub fn has_poison_flag(op: Math) -> bool {
    matches!(op, Math::Abs | Math::LeadingZeros | Math::TrailingZeros)
}
