//! C's arithmetic types, and its rules for mixing them.

use std::fmt;

use serde::{Deserialize, Serialize};

/// Ordered so that the larger of two promoted types is their common type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Type {
    Bool,
    I8,
    U8,
    I16,
    U16,
    I32,
    U32,
    I64,
    U64,
    F32,
    F64,
}

impl Type {
    pub const INTEGERS: [Type; 8] =
        [Type::I8, Type::U8, Type::I16, Type::U16, Type::I32, Type::U32, Type::I64, Type::U64];

    pub fn bytes(self) -> usize {
        match self {
            Type::Bool | Type::I8 | Type::U8 => 1,
            Type::I16 | Type::U16 => 2,
            Type::I32 | Type::U32 | Type::F32 => 4,
            Type::I64 | Type::U64 | Type::F64 => 8,
        }
    }

    pub fn is_float(self) -> bool {
        matches!(self, Type::F32 | Type::F64)
    }

    pub fn is_unsigned(self) -> bool {
        matches!(self, Type::Bool | Type::U8 | Type::U16 | Type::U32 | Type::U64)
    }

    /// A signed integer of a float's size; an integer stays as it is.
    pub fn as_integer(self) -> Type {
        match self {
            Type::F32 => Type::I32,
            Type::F64 => Type::I64,
            integer => integer,
        }
    }

    pub fn promoted(self) -> Type {
        self.max(Type::I32)
    }

    /// The type in which C adds or compares the two.
    pub fn common(self, other: Type) -> Type {
        self.promoted().max(other)
    }

    /// The lowest and highest value of an integer type, as bit patterns.
    pub fn limits(self) -> (i64, i64) {
        let spare = 64 - 8 * self.bytes();
        if self.is_unsigned() { (0, (u64::MAX >> spare) as i64) } else { (i64::MIN >> spare, i64::MAX >> spare) }
    }

    /// Whether C lets pointers to the two types reach the same bytes. Floats stay apart even from
    /// bytes, which would expose a NaN's payload.
    pub fn may_alias(self, other: Type) -> bool {
        let integers = !self.is_float() && !other.is_float();
        self == other || integers && (self.bytes() == other.bytes() || self.bytes().min(other.bytes()) == 1)
    }
}

impl fmt::Display for Type {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Type::Bool => out.write_str("_Bool"),
            Type::F32 => out.write_str("float"),
            Type::F64 => out.write_str("double"),
            _ => write!(out, "{}int{}_t", if self.is_unsigned() { "u" } else { "" }, 8 * self.bytes()),
        }
    }
}
