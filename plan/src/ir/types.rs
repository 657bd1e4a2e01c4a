//! Value types. A pointer is an `I64`.

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Scalar {
    Bool,
    I8,
    I16,
    I32,
    I64,
    F32,
    F64,
}

impl Scalar {
    pub fn integer(bits: u32) -> Option<Self> {
        [Self::Bool, Self::I8, Self::I16, Self::I32, Self::I64].into_iter().find(|scalar| scalar.bits() == bits)
    }

    pub fn bits(self) -> u32 {
        match self {
            Self::Bool => 1,
            Self::I8 => 8,
            Self::I16 => 16,
            Self::I32 | Self::F32 => 32,
            Self::I64 | Self::F64 => 64,
        }
    }

    pub fn bytes(self) -> u32 {
        self.bits().div_ceil(8)
    }

    pub fn is_float(self) -> bool {
        matches!(self, Self::F32 | Self::F64)
    }

    /// The integer type of the same width.
    pub fn as_integer(self) -> Self {
        match self {
            Self::F32 => Self::I32,
            Self::F64 => Self::I64,
            integer => integer,
        }
    }

    pub fn all_ones(self) -> u64 {
        low_bits(self.bits())
    }

    pub fn signed(self, bits: u64) -> i64 {
        let spare = 64 - self.bits();
        (bits << spare) as i64 >> spare
    }

    pub fn signed_range(self) -> (i128, i128) {
        let half = 1i128 << (self.bits() - 1);
        (-half, half - 1)
    }

    /// The bits of a number in this floating-point type.
    pub fn float_bits(self, number: f64) -> u64 {
        if self == Self::F32 { (number as f32).to_bits().into() } else { number.to_bits() }
    }

    pub fn lanes(self, lanes: u32) -> Type {
        Type { scalar: self, lanes }
    }
}

/// A scalar, or with more than one lane a vector.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Type {
    pub scalar: Scalar,
    pub lanes: u32,
}

impl Type {
    pub fn is_vector(self) -> bool {
        self.lanes > 1
    }

    pub fn bytes(self) -> u32 {
        self.scalar.bytes() * self.lanes
    }
}

impl From<Scalar> for Type {
    fn from(scalar: Scalar) -> Self {
        scalar.lanes(1)
    }
}

pub fn low_bits(count: u32) -> u64 {
    u64::MAX.checked_shr(64 - count).unwrap_or(0)
}
