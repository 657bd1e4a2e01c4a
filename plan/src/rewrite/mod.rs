//! The parts of rewrites that single loops and nests share.

pub mod prelude;
pub mod promotion;
pub mod versioning;
