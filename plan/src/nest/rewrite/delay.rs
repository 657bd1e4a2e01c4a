//! Moves the root's stores below its checks, so that a step which fails one has stored nothing.
//!
//! ```c
//! y[i] = 0;                               for (e...) sum += value[e] * x[column[e]];
//! for (e...) sum += ...;            =>    y[i] = 0;
//! if (there were any) y[i] = sum;         if (there were any) y[i] = sum;
//! ```
//!
//! That is what scalar promotion leaves of a sum in memory. A store passes only the accesses of other families.

use crate::nest::context::Nest;
use crate::nest::loops::{Access, Statement};
use crate::nest::tree::Tree;

pub fn delay_stores(nest: &mut Nest, tree: &Tree) -> Option<Tree> {
    if !tree.root.has_checks() {
        return None;
    }
    let mut parts = tree.parts();
    let body = &mut parts.root.body;
    let mut end = body.len() - tree.root.last_segment().len();
    let mut has_moved = false;
    for position in (0..end).rev() {
        let Some(store) = body[position].as_access().filter(|access| access.is_store) else { continue };
        if !body[position + 1..end].iter().any(|below| has_family_of(below, store)) {
            body[position..end].rotate_left(1);
            end -= 1;
            has_moved = true;
        }
    }
    has_moved.then(|| Tree::new(nest, parts))
}

fn has_family_of(statement: &Statement, store: &Access) -> bool {
    match statement {
        Statement::Access(access) => access.family == store.family,
        Statement::Loop(inner) => inner.accesses().any(|access| access.family == store.family),
        Statement::Call(_) | Statement::Check(_) => false,
    }
}
