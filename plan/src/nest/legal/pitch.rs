//! Shows that each iteration of a loop keeps to a row of its own, although its subscripts are clamped.
//!
//! ```c
//! for (r...) for (i...) for (k = max(i - band, 0); k < i; k++) x[r * ld + i] -= a[i][k] * x[r * ld + k];
//! ```
//!
//! Clamps cannot be compared as subscripts are, but [`extents`] can bound them. If all that is added to `r * ld` spans no
//! more than `ld`, the *pitch*, no two iterations of `r` meet. That becomes a guard.

use itertools::Itertools;

use super::extents;
use super::subscripts::LEAST_ROW;
use crate::analysis::poly::Poly;
use crate::ir::graph::Value;
use crate::nest::context::Nest;
use crate::nest::loops::{Access, NestedAccess};
use crate::nest::tree::Tree;

/// Whether `b` never meets what `a` has accessed in an earlier iteration of the loop at this depth, while the loops
/// around that stand still. Adds guards only if so.
pub fn keeps_apart(nest: &mut Nest, tree: &Tree, a: &NestedAccess, b: &NestedAccess, depth: usize) -> bool {
    let is_rearranged = nest.probe.is_some() || nest.ring.is_some() || tree.scratch.is_some();
    let has_clamps = has_clamp(nest, tree, a) || has_clamp(nest, tree, b);
    if is_rearranged || !has_clamps || !is_as_in_source(nest, a) || !is_as_in_source(nest, b) {
        return false;
    }
    let counters = a.loops[..=depth].iter().map(|lp| lp.counter).collect_vec();
    let guards = nest.guards.clone();
    let are_apart = assume_rows_apart(nest, a.access, b.access, &counters).is_some();
    if !are_apart {
        nest.guards = guards;
    }
    are_apart
}

fn has_clamp(nest: &Nest, tree: &Tree, nested: &NestedAccess) -> bool {
    !tree.is_affine(nest, &nested.access.address) || nested.loops.iter().any(|lp| !tree.is_affine(nest, &lp.trips))
}

/// Extents know only the source's loops and values.
fn is_as_in_source(nest: &Nest, nested: &NestedAccess) -> bool {
    let counters = nested.loops.iter().map(|lp| lp.counter);
    counters.chain(nested.access.address.atoms()).all(|value| nest.affine.variance().covers(&nest.graph, value))
}

/// The `counters` choose the row, and the last of them moves by the pitch.
fn assume_rows_apart(nest: &mut Nest, a: &Access, b: &Access, counters: &[Value]) -> Option<()> {
    let within_row = |access: &Access| Access {
        address: access.address.filter(|atoms| !atoms.iter().any(|atom| counters.contains(atom))),
        ..access.clone()
    };
    let a_within = within_row(a);
    let b_within = within_row(b);
    let row = &a.address - &a_within.address;
    let pitch = row.coefficient(*counters.last()?);
    let is_same_row = row == &b.address - &b_within.address
        && counters.iter().all(|&counter| !nest.guards.varies(&nest.graph, &row.coefficient(counter)));
    if !is_same_row || !is_length_of_row(nest, &pitch, &a_within, &b_within) {
        return None;
    }
    let of_a = extents::of_any_tree(nest, &a_within)?;
    let of_b = extents::of_any_tree(nest, &b_within)?;
    let (distance, needed) =
        if pitch.leading_sign() > 0 { (pitch, &of_a.end - &of_b.start) } else { (-&pitch, &of_b.end - &of_a.start) };
    nest.guards.assume_all(&nest.graph, [&distance, &(&distance - &needed)]).ok()
}

/// The guard would turn every call away if the pitch were a few elements, or if the accesses went to other rows too.
fn is_length_of_row(nest: &Nest, pitch: &Poly, a: &Access, b: &Access) -> bool {
    let short = LEAST_ROW * i128::from(a.scalar.bytes());
    let varies = |atom: &Value| nest.guards.varies(&nest.graph, &(*atom).into());
    let takes_short_steps = [a, b].iter().all(|access| {
        let moving = access.address.filter(|atoms| atoms.iter().any(varies));
        moving.terms().all(|(atoms, bytes)| atoms.len() == 1 && bytes.abs() < short)
    });
    let gap = &a.address - &b.address;
    let is_long = match pitch.as_constant() {
        Some(bytes) => bytes.abs() >= short && gap.constant_term().abs() < bytes.abs() / 2,
        None => !gap.atoms().any(|atom| pitch.has(atom)),
    };
    takes_short_steps && is_long
}
