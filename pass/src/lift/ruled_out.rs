//! Finds the integers that a branch above the region has shown not to be 1.
//!
//! ```c
//! if (step == 1) { ... } else for (i...) for (j...) y[j * step] += a[i][j];
//! ```
//!
//! A version of that nest for a step of 1 would never run.

use llvm_sys::LLVMIntPredicate::{LLVMIntEQ, LLVMIntNE};

use crate::llvm::value::{Block, Value};

/// How many blocks above the region are looked at.
const MOST_BLOCKS: usize = 16;

pub fn is_never_one(integer: Value, preheader: Block) -> bool {
    let mut block = preheader;
    for _ in 0..MOST_BLOCKS {
        let Some(above) = block.only_predecessor() else { break };
        if successor_unless_one(above, integer) == Some(block) {
            return true;
        }
        block = above;
    }
    false
}

/// Where a block that compares the integer with 1 goes if they differ.
fn successor_unless_one(block: Block, integer: Value) -> Option<Block> {
    let test = block.condition().filter(|test| block.terminator().opcode() == "br" && test.opcode() == "icmp")?;
    let operands = test.operands();
    if operands[0] != integer || operands[1].constant_bits() != Some(1) {
        return None;
    }
    match (test.int_predicate(), &block.successors()[..]) {
        (LLVMIntEQ, &[_, unequal]) | (LLVMIntNE, &[unequal, _]) => Some(unequal),
        _ => None,
    }
}
