//! Makes one family of the rows behind a table of pointers that inner loops walk down, and store to.
//!
//! ```c
//! for (j...) {
//!     for (i...) mean += row[i][j] / n;
//!     for (i...) row[i][j] -= mean;
//! }
//! ```
//!
//! Every iteration of the root stores to every row, so no two iterations are apart. But if the rows are, two accesses
//! meet only if their pointers come from one slot of the table, and their subscripts can be compared.
//!
//! The probe tests that each row lies outside the hull of those before it. That takes one pass, and it holds for rows
//! that were allocated one after another.

use itertools::Itertools;

use super::neighbours;
use crate::analysis::guards::Extent;
use crate::analysis::poly::Poly;
use crate::ir::graph::Value;
use crate::nest::context::Nest;
use crate::nest::loops::Access;
use crate::nest::tree::Tree;

/// The slots of a table that one loop loads.
#[derive(PartialEq)]
struct Slots {
    first: Poly,
    stride: Poly,
    count: Poly,
}

pub(super) fn join_tables(nest: &mut Nest, mut tree: Tree) -> Tree {
    let stores = tree.root.accesses().filter(|access| access.is_store);
    for family in stores.map(|store| store.family).unique().collect_vec() {
        let store = tree.root.accesses().find(|access| access.is_store && access.family == family);
        if let Some(joined) = store.and_then(|store| join_table(nest, &tree, store)) {
            tree = joined;
        }
    }
    tree
}

fn join_table(nest: &mut Nest, tree: &Tree, store: &Access) -> Option<Tree> {
    let (pointer, slots) = row_of(nest, tree, store)?;
    let pointer_into_table = |access: &Access| {
        let (pointer, own_slots) = row_of(nest, tree, access)?;
        (own_slots == slots).then_some(pointer)
    };
    let in_table = tree.root.accesses().filter(|access| pointer_into_table(access).is_some());
    let families = in_table.map(|access| access.family).collect_vec();
    let mut offsets = Vec::new();
    for access in tree.root.accesses().filter(|access| families.contains(&access.family)) {
        offsets.push((&access.address - &Poly::from(pointer_into_table(access)?), access.scalar));
    }

    let Extent { start, end } = neighbours::extent_within_rows(nest, &offsets)?;
    let row = Extent { start: &start + &Poly::from(pointer), end: &end + &Poly::from(pointer) };
    nest.probe.as_mut()?.keep_rows_apart(&mut nest.graph, store.family, &row);

    let mut parts = tree.parts();
    parts.root.change_accesses(&mut |access| {
        if families.contains(&access.family) {
            access.family = store.family;
        }
    });
    Some(Tree::new(nest, parts))
}

/// The pointer in an address, if an inner loop loads it from the same slots in every iteration of the root.
fn row_of(nest: &Nest, tree: &Tree, access: &Access) -> Option<(Value, Slots)> {
    let graph = &nest.graph;
    let probe = nest.probe.as_ref()?;
    let load = tree.load_of_row(nest, access)?;
    let sources = probe.sources(graph, [load.value]);
    let ([number], [counter]) = (&sources.loads[..], &sources.scanned[..]) else { return None };
    if sources.has_unknown || sources.changes_with_root || !graph.is_true(probe.loads[*number].when) {
        return None;
    }
    let lp = tree.root.find(*counter);
    let slots = Slots {
        first: load.address.substitute(lp.counter, &Poly::default()),
        stride: load.address.coefficient(lp.counter),
        count: lp.trips.clone(),
    };
    Some((load.value, slots))
}
