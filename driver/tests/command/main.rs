//! Runs the real command, with the real plugin and compilers, in temporary folders.

mod compare;
mod compile;
mod docs;
mod install;
mod report;
mod sandbox;
