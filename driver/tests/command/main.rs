//! Runs the real command, with the real plugin and compilers, in temporary folders.

mod caches;
mod cargo;
mod compare;
mod compile;
mod docs;
mod install;
mod profile;
mod remarks;
mod report;
mod sandbox;
mod vocl;
