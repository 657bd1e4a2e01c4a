//! What code costs: the models that choose among legal plans, and their tuning constants.
//!
//! Nothing here bears on whether a plan is right.

pub mod block;
pub(crate) mod carry;
pub mod code;
pub(crate) mod nest;
pub mod operations;
pub(crate) mod original;
pub mod price;
pub mod race;
mod registers;
pub(crate) mod traffic;
pub mod work;
