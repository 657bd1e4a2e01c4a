//! The integer sums, extremes and bitwise combinations that a block returns.
//!
//! ```text
//! for (i = 0; i < 64; i++) { out[zigzag[i]] = level[i]; nonzero += level[i] != 0; }
//! ```

use crate::carry::legal::update;
use crate::ir::form::{Carried, Loop};
use crate::ir::graph::{Graph, Value};
use crate::lower::scan::Combine;

pub struct Total {
    /// Its place among the loop's carried values.
    pub position: usize,
    pub op: Combine,
    /// What an iteration of the loop contributes.
    pub term: Value,
    /// The same for each iteration that has been unrolled.
    pub terms: Vec<Value>,
}

/// `None` unless the value is only combined with terms, in an order that does not matter, and nothing else reads it.
pub fn read(graph: &mut Graph, lp: &Loop, position: usize) -> Option<Total> {
    let Carried { phi, next, .. } = lp.carried[position];
    let accessed = lp.accesses().flat_map(|access| [access.address, access.when, access.value]);
    let others = lp.carried.iter().filter(|other| other.phi != phi).map(|other| other.next);
    let readers = accessed.chain(others).chain(lp.exits().map(|exit| exit.when));
    if graph.scalar(phi).is_float() || graph.scalar(phi).bits() == 1 || graph.leaves(readers).contains(&phi) {
        return None;
    }
    let update = update::read(graph, phi, next).filter(|update| graph.is_false(update.replaced))?;
    Some(Total { position, op: update.op?, term: update.neutral_operand(graph)?, terms: Vec::new() })
}
