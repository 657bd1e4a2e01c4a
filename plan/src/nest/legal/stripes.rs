//! Tells apart two blocks of one matrix, although each lies between the first and the last byte of the other.
//!
//! ```text
//! . . B B B      multiply(m, n, k, &a[k * ld], ld, &a[k], ld, &a[k * ld + k], ld);
//! A A C C C
//! A A C C C      The rows of A and C interleave.
//! ```
//!
//! Modulo the length of a row, each block is one interval, its *stripe*. Blocks whose stripes are disjoint share no byte.

use itertools::Itertools;

use super::subscripts;
use crate::analysis::guards::Extent;
use crate::analysis::poly::Poly;
use crate::ir::graph::{Graph, Value};
use crate::ir::op::{Binary, Compare};
use crate::nest::context::Nest;
use crate::nest::loops::Access;

/// The condition under which two groups of accesses keep to disjoint stripes. `None` if neither walks over rows.
pub fn are_disjoint(nest: &mut Nest, these: &[&Access], those: &[&Access]) -> Option<Value> {
    let own_row = row_bytes(nest, these);
    let their_row = row_bytes(nest, those);
    // A single row lies in a stripe of any matrix.
    let own_row = own_row.as_ref().or(their_row.as_ref())?;
    let their_row = their_row.as_ref().unwrap_or(own_row);
    if (own_row - their_row).as_constant().is_some_and(|difference| difference != 0) {
        return None;
    }
    let own = stripe(nest, these, own_row)?;
    let theirs = stripe(nest, those, their_row)?;
    let free_bytes = &(own_row - &own.length()) - &theirs.length();
    if nest.guards.proves_negative(&nest.graph, &free_bytes) {
        return None;
    }

    let graph = &mut nest.graph;
    let row = own_row.materialize(graph);
    let other_row = their_row.materialize(graph);
    let have_same_rows = graph.compare(Compare::Equal, row, other_row);
    // Measured from the end of their stripe, ours has to start within the free bytes.
    let gap = (&own.start - &theirs.end).materialize(graph);
    let gap = modulo(graph, gap, row);
    let free_bytes = free_bytes.materialize(graph);
    let collide = graph.less(free_bytes, gap);
    let is_row_empty = graph.less_than(row, 1);
    let fails = graph.or(collide, is_row_empty);
    Some(graph.and_not(have_same_rows, fails))
}

fn row_bytes(nest: &Nest, accesses: &[&Access]) -> Option<Poly> {
    let rows = accesses.iter().filter_map(|access| subscripts::row_bytes(&nest.guards, &access.address));
    rows.dedup().exactly_one().ok().filter(|row| !nest.guards.varies(&nest.graph, row))
}

/// The bytes that the accesses would touch if they never moved to another row. This assumes nothing new.
fn stripe(nest: &Nest, accesses: &[&Access], row_bytes: &Poly) -> Option<Extent> {
    let graph = &nest.graph;
    let mut trial = nest.guards.clone();
    let mut stripe: Option<Extent> = None;
    for access in accesses {
        let moving = access.address.filter(|atoms| atoms.iter().any(|&atom| trial.varies(graph, &atom.into())));
        let (rows, _) = subscripts::divide(&moving, row_bytes)?;
        let in_one_row = &access.address - &(&rows * row_bytes);
        let extent = trial.extent(graph, &in_one_row, access.scalar.bytes())?;
        stripe = Some(match stripe {
            Some(stripe) => trial.union(graph, &stripe, &extent)?,
            None => extent,
        });
    }
    stripe.filter(|_| trial.assumptions() == nest.guards.assumptions())
}

/// The remainder that is not negative, if the divisor is positive.
fn modulo(graph: &mut Graph, dividend: Value, divisor: Value) -> Value {
    let remainder = graph.binary(Binary::SRem, dividend, divisor);
    let is_negative = graph.less_than(remainder, 0);
    let raised = graph.add(remainder, divisor);
    graph.select(is_negative, raised, remainder)
}
