//! Pure operations. None of them traps, so each may run in lanes that the source would skip.

use std::rc::Rc;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    /// These bits, in every lane.
    Const(u64),
    /// A value from before the loop, numbered by whoever lifted it.
    Input(u32),
    /// A value that a statement defines: a carried value, a counter, a load or a call.
    Defined(u32),
    /// The address of `errno`.
    Errno,
    Binary(Binary, NoWrap),
    Cast(Cast, NoWrap),
    Compare(Compare),
    Select,
    Math(Math),

    // The rest occur only in emitted programs.
    /// Replaces poison with some fixed value.
    Freeze,
    /// Whether any of these bits of MXCSR differs from its default.
    UnusualMode(u16),
    /// An address plus a number of bytes; it points into the same object.
    Offset,
    /// The address of these constant bytes.
    Table(Rc<[u8]>),
    /// The address of a stack buffer.
    Buffer {
        number: u32,
        bytes: u32,
    },
    /// A constant for each lane.
    Lanes(Rc<[u64]>),
    Splat,
    /// A vector from one scalar per lane.
    Build,
    Extract(u32),
    /// Fixed lanes of two vectors laid end to end.
    Shuffle(Rc<[u32]>),
    /// Lane `i` takes the lane that the low bits of index `i` name.
    Permute,
    /// `pshufb`: a permute of bytes within each 16, giving zero for a negative index.
    PermuteBytes,
    /// `vpacksswb`: words saturated to bytes. Each 16 bytes come from the same 16 of both operands.
    PackWords,
    /// `vpmaddwd`: of signed words, the sum of each two neighbouring products, as an `I32`.
    MultiplyPairs,
    /// `vblendvps`: of eight `I32` lanes, the second operand's where the first is negative, and elsewhere the third's.
    Blend,
    /// The lanes that a mask selects, moved to the front; the others are unspecified.
    Compress,
    /// A mask as the low bits of an `I64`.
    ToBits,
    /// `vpmovmskb`: the signs of 16 or 32 bytes of `I8`, `I32` or `I64` lanes, as the low bits of an `I64`.
    SignBits,
    FromBits,
}

/// Division by zero, and of the least integer by -1, divides by 1 instead.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Binary {
    Add,
    Sub,
    Mul,
    SDiv,
    UDiv,
    SRem,
    URem,
    And,
    Or,
    Xor,
    Shl,
    LShr,
    AShr,
    FAdd,
    FSub,
    FMul,
    FDiv,
}

impl Binary {
    pub fn divides_integers(self) -> bool {
        matches!(self, Self::SDiv | Self::UDiv | Self::SRem | Self::URem)
    }

    pub fn is_logic(self) -> bool {
        matches!(self, Self::And | Self::Or | Self::Xor)
    }
}

/// What the source promises about overflow. Only the address analysis reads it; it is never emitted.
/// On `ZExt`, `signed` says that the operand is not negative.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct NoWrap {
    pub signed: bool,
    pub unsigned: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Cast {
    Trunc,
    ZExt,
    SExt,
    FpTrunc,
    FpExt,
    FpToSi,
    FpToUi,
    SiToFp,
    UiToFp,
    Bits,
}

/// Every other comparison is one of these, swapped or negated, so that equal tests share a node.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Compare {
    Equal,
    SignedLess,
    UnsignedLess,
    FloatEqual,
    FloatLess,
    FloatLessOrEqual,
    FloatLessOrGreater,
    FloatOrdered,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Math {
    Negate,
    Fma,
    /// Its operand, hidden from LLVM, which might fuse a product into a sum, remove the select of an idle operand, or
    /// derive further counters from a counter.
    Fence,
    FloatAbs,
    Sqrt,
    Floor,
    Ceil,
    Truncate,
    Rint,
    NearbyInt,
    Round,
    RoundEven,
    CopySign,
    MinNum,
    MaxNum,
    Minimum,
    Maximum,
    Abs,
    CountOnes,
    LeadingZeros,
    TrailingZeros,
    SwapBytes,
    ReverseBits,
    FunnelLeft,
    FunnelRight,
    SignedAddSat,
    SignedSubSat,
    UnsignedAddSat,
    UnsignedSubSat,
    ToSignedSat,
    ToUnsignedSat,
}
