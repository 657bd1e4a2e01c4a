//! Tests of the planner without LLVM: plans run in an interpreter, and analyses are checked by brute force.

mod affine;
mod code;
mod comparison;
mod cycles;
mod dependences;
mod dice;
mod fields;
mod guards;
mod hazards;
mod imperfect;
mod inequalities;
mod irregular;
mod logic;
mod loops;
mod nests;
mod planted_faults;
mod poly;
mod primitives;
mod race;
mod rows;
mod sketch;
mod variance;
