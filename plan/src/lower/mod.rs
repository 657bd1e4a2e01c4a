//! From the form's scalar operations to vector code.

mod active;
pub mod bits;
pub mod calls;
pub mod clamp;
pub mod emulated;
pub mod held;
pub mod linear;
pub mod loads;
pub mod masks;
mod narrow_fields;
pub mod pack;
pub mod place;
pub mod propagate;
pub mod records;
pub mod scan;
pub mod shuffles;
pub mod stores;
pub mod tables;
pub mod transpose;
pub mod vectors;
mod whole_records;
pub mod widen;
