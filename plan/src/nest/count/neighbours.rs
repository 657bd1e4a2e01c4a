//! Makes one family of the rows behind neighbouring pointers, which one iteration stores and the next one loads.
//!
//! ```c
//! for (i...) for (j...) row[i][j] = (row[i - 1][j] + row[i][j - 1]) / 2;
//! ```
//!
//! No probe can keep such rows apart. It tests instead that they are *aligned*: any two are disjoint, or the very same.
//! Two accesses then meet only if their offsets within the row do, so their subscripts can be compared.

use itertools::Itertools;

use crate::analysis::guards::Extent;
use crate::analysis::poly::Poly;
use crate::ir::graph::Value;
use crate::ir::types::Scalar;
use crate::nest::context::Nest;
use crate::nest::legal::extents::{Extreme, extreme};
use crate::nest::loops::Access;
use crate::nest::probe::{Crossing, Exception, Layout};
use crate::nest::tree::Tree;

/// Joins the first such rows that an inner loop stores to.
pub(super) fn join_rows(nest: &mut Nest, tree: &Tree) -> Option<Tree> {
    let pointers = tree.root.accesses().filter_map(|access| row_pointer(nest, tree, access)).unique().collect_vec();
    let inner_stores = tree.root.children().flat_map(|lp| lp.accesses()).filter(|access| access.is_store);
    let (family, rows) = inner_stores.into_iter().find_map(|store| {
        let rows = with_neighbours(nest, tree, row_pointer(nest, tree, store)?, &pointers);
        (rows.len() > 1).then_some((store.family, rows))
    })?;
    let is_in_a_row = |access: &&Access| rows.iter().any(|&row| access.address.has(row));
    let families = tree.root.accesses().filter(is_in_a_row).map(|access| access.family).collect_vec();
    let members = tree.root.accesses().filter(|access| families.contains(&access.family)).collect_vec();

    let mut offsets = Vec::new();
    for access in &members {
        let pointer = row_pointer(nest, tree, access).filter(|pointer| rows.contains(pointer))?;
        offsets.push((&access.address - &Poly::from(pointer), access.scalar));
    }
    let Extent { start, end } = extent_within_rows(nest, &offsets)?;
    let mut ends_of =
        |row: Value| [&start, &end].map(|offset| (offset + &Poly::from(row)).materialize(&mut nest.graph));
    let is_stored = |row: &&Value| members.iter().any(|access| access.is_store && access.address.has(**row));
    let probe = nest.probe.as_mut()?;
    for (&stored, &other) in rows.iter().filter(is_stored).cartesian_product(&rows) {
        let exception = Some(Exception::SameStart);
        probe.add_crossing(Crossing { stored: ends_of(stored), other: ends_of(other), exception });
    }
    probe.layouts.insert(family, Layout::Aligned);

    let mut parts = tree.parts();
    parts.root.change_accesses(&mut |access| {
        if families.contains(&access.family) {
            access.family = family;
        }
    });
    Some(Tree::new(nest, parts))
}

/// The pointer in an address, if it changes with the root, and nothing else in the address does.
fn row_pointer(nest: &Nest, tree: &Tree, access: &Access) -> Option<Value> {
    let graph = &nest.graph;
    let pointer = access.address.atoms().filter(|atom| graph.pointers.contains(atom)).exactly_one().ok()?;
    let offset = &access.address - &Poly::from(pointer);
    let is_row = tree.changes_in(nest, &tree.root, [pointer]) && nest.probe.as_ref()?.knows(graph, pointer);
    (is_row && tree.is_affine(nest, &offset) && !offset.has(tree.root.counter)).then_some(pointer)
}

/// A pointer, and all that a chain of neighbours leads to from it.
fn with_neighbours(nest: &Nest, tree: &Tree, first: Value, pointers: &[Value]) -> Vec<Value> {
    let mut rows = vec![first];
    while let Some(&next) = pointers
        .iter()
        .find(|each| !rows.contains(each) && rows.iter().any(|&row| are_neighbours(nest, tree, row, **each)))
    {
        rows.push(next);
    }
    rows
}

/// Whether two pointers come from one table that the root walks along, or the root hands one on to the other.
fn are_neighbours(nest: &Nest, tree: &Tree, a: Value, b: Value) -> bool {
    let is_handed_on = tree.root.carried.iter().any(|carried| [(a, b), (b, a)].contains(&(carried.phi, carried.next)));
    let slot = |pointer: Value| {
        let load = tree.root.accesses().find(|access| !access.is_store && access.value == pointer)?;
        Some(load.address.without_constant()).filter(|slot| tree.is_affine(nest, slot))
    };
    is_handed_on || slot(a).is_some_and(|own| Some(own) == slot(b))
}

/// The bytes of a row that accesses of these types reach, at these offsets from its pointer.
pub(super) fn extent_within_rows(nest: &mut Nest, offsets: &[(Poly, Scalar)]) -> Option<Extent> {
    let mut starts = Vec::new();
    let mut ends = Vec::new();
    for (offset, scalar) in offsets {
        let extent = nest.guards.extent(&nest.graph, offset, scalar.bytes())?;
        starts.push(extent.start);
        ends.push(extent.end);
    }
    // The extremes are computed in 64 bits too.
    for offset in starts.iter().chain(&ends) {
        nest.guards.bound_offset(&nest.graph, offset)?;
    }
    Some(Extent { start: extreme(nest, Extreme::Least, starts)?, end: extreme(nest, Extreme::Greatest, ends)? })
}
