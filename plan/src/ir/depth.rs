//! Limits the chains of operations that unrolling makes.
//!
//! Much of the planner follows operands by recursion. That is safe for the few instructions that a loop may have, but
//! `for (k = 0; k < 64; k++) x = mix(x);` unrolls to a chain 64 times as long as `mix`.

use super::graph::{Graph, Value};
use crate::MOST_INSTRUCTIONS;

/// The length of the longest chain that ends in each value of one growing graph.
#[derive(Default)]
pub struct Depths {
    of_values: Vec<usize>,
    greatest: usize,
}

impl Depths {
    /// Whether `chains` of the graph's longest chain, end to end, are no longer than one in a loop may be.
    pub fn are_within_limit(&mut self, graph: &Graph, chains: usize) -> bool {
        for number in self.of_values.len() as u32..graph.size() {
            let operands = graph[Value(number)].args.iter();
            let depth = operands.map(|operand| self.of_values[operand.0 as usize] + 1).max().unwrap_or(0);
            self.of_values.push(depth);
            self.greatest = self.greatest.max(depth);
        }
        self.greatest * chains <= MOST_INSTRUCTIONS
    }
}
