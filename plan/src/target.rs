//! What the CPU that runs the plan can do. AVX2 is the least.

use crate::ir::types::{Scalar, Type};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Target {
    /// 32 or 64.
    pub vector_bytes: u32,
    /// AVX-512 F, VL, BW, DQ and CD: mask registers, compress and expand, and 32 vector registers.
    pub avx512: bool,
    /// Compress and expand work on bytes and words too.
    pub vbmi2: bool,
    /// The code is tuned for a CPU on which `vmaskmov` stores are fast; on Zen they are not.
    pub fast_masked_stores: bool,
}

impl Target {
    pub const AVX2: Self = Self { vector_bytes: 32, avx512: false, vbmi2: false, fast_masked_stores: false };
    pub const AVX512: Self = Self { vector_bytes: 64, avx512: true, vbmi2: false, fast_masked_stores: true };

    /// How many elements fill a register.
    pub fn lanes(self, scalar: Scalar) -> u32 {
        self.vector_bytes / scalar.bytes()
    }

    pub fn registers(self) -> u32 {
        if self.avx512 { 32 } else { 16 }
    }

    /// LLVM 22 widens a shorter access to 16 bytes, and can lose the zeros that it pads the mask with when it spills it.
    pub fn has_masked_access(self, ty: Type) -> bool {
        ty.scalar.bytes() >= 4 || self.avx512 && ty.bytes() >= 16
    }

    pub fn has_compress(self, scalar: Scalar) -> bool {
        self.vbmi2 || self.avx512 && scalar.bytes() >= 4
    }

    /// LLVM 22 crashes on a compress of eight bytes, so bytes and words have to fill a 16-byte register.
    pub fn compresses(self, ty: Type) -> bool {
        self.has_compress(ty.scalar) && (ty.scalar.bytes() >= 4 || ty.bytes() >= 16)
    }
}
