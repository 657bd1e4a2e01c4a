//! Analyses that single loops and nests share.

pub mod affine;
pub mod alias;
pub mod cyclic;
pub mod errno;
pub mod guards;
pub mod inequalities;
pub mod logic;
pub mod poly;
pub mod range;
pub mod trips;
pub mod variance;
