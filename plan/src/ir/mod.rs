//! The two representations: the loop form that is lifted, and the program that is emitted.
//! Both keep their pure operations in a [`graph::Graph`].

pub mod builder;
pub mod depth;
pub mod fold;
pub mod form;
pub mod graph;
pub mod op;
mod overflow;
mod place;
mod print;
pub mod program;
mod simplify;
pub mod types;
pub mod verify;
