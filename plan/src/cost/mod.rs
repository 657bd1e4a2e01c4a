//! What code costs: the models that choose among legal plans, and their tuning constants.
//!
//! Nothing here bears on whether a plan is right.

pub mod operations;
pub mod price;
mod registers;
pub mod work;
