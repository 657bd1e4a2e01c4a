//! Keeps LLVM's SLP vectorizer off the functions that hold plans.
//!
//! It spends up to a fifth of a file's compile time on their guards and on the lanes that they load one by one, and
//! makes them no faster. A fallback is another matter: it has to be as fast as the original.

use crate::llvm::value::Value;

/// The attribute of a function that holds a plan and no fallback.
pub const ONLY_PLAN: &str = "lanejam.only-plan";

pub fn skips(function: Value, pass: &str) -> bool {
    pass == "SLPVectorizerPass" && function.attribute(ONLY_PLAN).is_some()
}
