//! What a kernel takes: all that is needed to invent inputs for it.

use serde::{Deserialize, Serialize};

use crate::scalar::Type;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Signature {
    /// Decides the inputs.
    pub seed: u64,
    /// How many extents multiply to give the work.
    pub depth: usize,
    pub parameters: Vec<Parameter>,
    pub arrays: Vec<Array>,
    pub partners: Vec<Partners>,
}

/// Two arrays that many inputs put at one address.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Partners {
    /// The one that decides what the memory holds at first.
    pub host: usize,
    pub guest: usize,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Parameter {
    pub ty: Type,
    pub role: Role,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Role {
    /// The trip count along this axis.
    Extent(usize),
    /// The distance between rows that run along this axis; at times too small, zero or negative.
    Leading(usize),
    /// Usually 1.
    Stride,
    /// A dependence distance of either sign.
    Distance,
    /// Values exceed it about as often as the density says.
    Threshold,
    /// A limit, a band or a switch: from 0 to a few.
    Small,
    /// From 1 to 17.
    Step,
    /// A positive dependence distance, from less than a vector to several vectors.
    Lag,
    /// An index that may be negative, and so needs a clamp.
    Channel,
    /// The start of a counter that wraps around at about the end of this axis.
    NearLimit(usize),
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Array {
    pub ty: Type,
    pub element: Element,
    pub content: Content,
    pub storage: Storage,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Element {
    Scalar,
    /// A struct of this many fields of the array's type.
    Struct(usize),
    /// The same with a floating-point type, but the even fields are integers of its size.
    MixedStruct(usize),
    /// Fields 0 and 1 have the array's type; the later ones are their bytes.
    Union,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Storage {
    Argument,
    Restricted,
    /// An argument that is null in some inputs.
    Optional,
    /// These three belong to the kernel, and have this many elements.
    Local(usize),
    Static(usize),
    /// Constants. Integers are a permutation of the subscripts.
    Table(usize),
}

impl Array {
    pub fn fields(&self) -> usize {
        match self.element {
            Element::Scalar => 1,
            Element::Struct(fields) | Element::MixedStruct(fields) => fields,
            Element::Union => 2 + self.element_bytes(),
        }
    }

    pub fn field_type(&self, field: usize) -> Type {
        match self.element {
            Element::MixedStruct(_) if field.is_multiple_of(2) => self.ty.as_integer(),
            Element::Union if field >= 2 => Type::U8,
            _ => self.ty,
        }
    }

    pub fn element_bytes(&self) -> usize {
        let scalars = if self.element == Element::Union { 2 } else { self.fields() };
        scalars * self.ty.bytes()
    }

    pub fn is_argument(&self) -> bool {
        matches!(self.storage, Storage::Argument | Storage::Restricted | Storage::Optional)
    }

    /// The array that the elements point into, if they are pointers.
    pub fn pointee(&self) -> Option<usize> {
        match self.content {
            Content::Rows { array, .. } => Some(array),
            _ => None,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Content {
    Values,
    /// Non-zero as often as the density says.
    Flags,
    /// Floats that are present as often as the density says, and otherwise NaN.
    Holes,
    /// Eight flags to the byte.
    Bitmap,
    /// Subscripts along this axis.
    Indexes(usize),
    /// The trip count along this axis.
    Count(usize),
    /// Ascending: where each sparse row starts.
    Offsets,
    /// Small subscripts at first, then wild ones that the kernel must overwrite before it follows them.
    Links,
    /// Pointers to rows that run along the axis in another array. If optional, some are null.
    Rows {
        array: usize,
        axis: usize,
        optional: bool,
    },
}
