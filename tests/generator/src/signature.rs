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
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Array {
    pub ty: Type,
    /// More than one makes it an array of structs, whose fields all have the type `ty`.
    pub fields: usize,
    pub content: Content,
    pub restrict: bool,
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
}
