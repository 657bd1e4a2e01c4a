//! Turns a `memset` or a `memcpy` of a work row back into the loop over elements that LLVM made it from.
//!
//! ```c
//! memset(sums, 0, 4 * n);     =>     for (j = 0; j < n; j++) sums[j] = 0.0f;
//! ```
//!
//! Only as elements can the row be interleaved with its private copies, and be cleared in lanes.

use itertools::Itertools;

use crate::analysis::poly::Poly;
use crate::ir::types::Scalar;
use crate::nest::context::Nest;
use crate::nest::loops::{Access, Loop, Statement};
use crate::nest::tree::Tree;

pub fn spell_out_bulk_loops(nest: &mut Nest, tree: &Tree) -> Option<Tree> {
    super::inside_out(nest, tree, spell_out)
}

fn spell_out(nest: &mut Nest, tree: &Tree, lp: &Loop) -> Option<Tree> {
    if !lp.bulk || tree.is_ragged(lp) {
        return None;
    }
    let scalar = element_type(tree, lp)?;
    let size = i128::from(scalar.bytes());
    let trips = lp.trips.divide_exactly(size)?;
    let value = match lp.accesses().collect_vec()[..] {
        [store] if nest.graph.bits_of(store.value) == Some(0) => nest.graph.constant(scalar, 0),
        // The two sides of a `memcpy` are the same or disjoint, so it can go in pieces of any size.
        [_, _] => nest.graph.define(scalar),
        _ => return None,
    };
    let counter = nest.add_counter(&trips);
    let offset = &Poly::from(counter) * size;
    let by_elements = |access: &Access| {
        let address = access.address.substitute(lp.counter, &offset);
        Statement::Access(Access { address, scalar, value, ..access.clone() })
    };
    let body = lp.accesses().map(by_elements).collect();
    let mut parts = tree.parts();
    parts.replace(lp.counter, vec![], Loop { counter, trips, body, bulk: false, ..lp.clone() }, vec![]);
    Some(Tree::new(nest, parts))
}

/// The one type as which the other loops access the arrays of a bulk loop.
fn element_type(tree: &Tree, lp: &Loop) -> Option<Scalar> {
    let families = lp.accesses().map(|access| access.family).collect_vec();
    let others = tree.root.loops().into_iter().filter(|other| !other.bulk).flat_map(|other| &other.body);
    let accesses = others.filter_map(Statement::as_access).filter(|access| families.contains(&access.family));
    accesses.map(|access| access.scalar).all_equal_value().ok()
}
