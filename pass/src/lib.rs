//! The lanejam pass plugin: lifts loops into the planner's form, emits the winning plans, and reports both.

#![deny(unsafe_code)]

#[cfg(feature = "llvm21")]
extern crate llvm_sys_211 as llvm_sys;

mod emit;
mod later_passes;
mod lift;
#[allow(unsafe_code)]
mod llvm;
mod machine;
mod math;
mod planning;
mod report;
mod run;
mod runs;
mod straight;
