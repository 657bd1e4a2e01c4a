//! What a nest's code costs to compile, to store and to fetch, as a share of its running time.
//!
//! Sixteen copies of a triangular solve are estimated 10% faster than eight, and take LLVM twice as long. A size counts
//! the statements that become instructions.

use crate::ir::op::{Math, Op};
use crate::ir::program::{Program, Statement, walk};
use crate::nest::legal::Legal;

/// LLVM analyses, rotates and strength-reduces each loop, which takes as long as this many statements do.
const LOOP: f64 = 20.0;
/// Main loops up to this size take less time to compile than the guards and the copies of the original do.
const FREE_SIZE: f64 = 300.0;
/// For so much more code, a schedule has to be twice as fast.
const SIZE_THAT_DOUBLES: f64 = 2000.0;

pub fn size(program: &Program) -> f64 {
    let mut size = 0.0;
    walk(&program.body, &mut |statement| {
        size += match statement {
            Statement::Get(..) | Statement::Set(..) | Statement::Reached(_) => 0.0,
            Statement::Compute(value) if program.graph[*value].op == Op::Math(Math::Fence) => 0.0,
            Statement::Block(block) if block.repeats => LOOP,
            _ => 1.0,
        }
    });
    size
}

/// In a triangle each copy finishes its row in a loop of its own. The main loops that are priced leave those out.
pub fn size_of_tails(legal: &Legal) -> f64 {
    let tree = legal.tree();
    if legal.copies() == 1 {
        return 0.0;
    }
    let ragged = tree.root.loops().into_iter().filter(|lp| tree.is_ragged(lp) || tree.is_divergent(lp));
    let of_one_copy: f64 = ragged.map(|lp| LOOP * lp.loops().len() as f64).sum();
    of_one_copy * f64::from(legal.copies())
}

/// The factor by which main loops of this size count as slower than they are.
pub fn surcharge(size: f64) -> f64 {
    1.0 + (size - FREE_SIZE).max(0.0) / SIZE_THAT_DOUBLES
}

/// The least estimated gain that pays for a whole program, with its guards and remainders.
pub fn least_gain(program: &Program) -> f64 {
    surcharge(size(program))
}
