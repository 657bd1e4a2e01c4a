//! The boundary with LLVM, and the only module with `unsafe` code.
//!
//! Every handle comes from the function that the pass is running on and is dropped before the pass
//! returns. The pass deletes nothing that it holds a handle to, so a handle is always valid.

pub mod aliases;
pub mod debug;
pub mod edit;
mod entry;
mod ffi;
pub mod floats;
pub mod host;
pub mod preview;
pub mod value;
