//! Sorts accesses by array.
//!
//! A family is a pointer, with any offset that has nothing to do with the loops. So `a[i * n + j]` and `a[i * n + n + j]`
//! are one family, whose subscripts can be compared, but `a[first + j]` is another, which a guard keeps apart from it.

use crate::analysis::poly::Poly;
use crate::ir::graph::Value;
use crate::nest::context::Nest;
use crate::nest::loops::{Family, Loop};
use crate::nest::tree::Tree;

pub(super) fn sort_accesses(nest: &Nest, tree: &Tree) -> Tree {
    let dimensions = dimensions(&tree.root);
    let is_part_of_base = |&atom: &Value| {
        let is_offset = !dimensions.contains(&atom) && tree.is_affine(nest, &atom.into());
        is_offset || nest.graph.pointers.contains(&atom)
    };
    let mut bases: Vec<Poly> = Vec::new();
    let mut parts = tree.parts();
    parts.root.change_accesses(&mut |access| {
        let base = access.address.filter(|atoms| atoms.iter().any(is_part_of_base));
        let number = bases.iter().position(|known| *known == base).unwrap_or(bases.len());
        if number == bases.len() {
            bases.push(base);
        }
        access.family = Family::Array(number);
    });
    Tree::new(nest, parts)
}

/// The counters, and the atoms of all trip counts and strides.
fn dimensions(root: &Loop) -> Vec<Value> {
    let mut atoms = Vec::new();
    for lp in root.loops() {
        atoms.push(lp.counter);
        atoms.extend(lp.trips.atoms());
        for access in root.accesses() {
            atoms.extend(access.address.coefficient(lp.counter).atoms());
        }
    }
    atoms
}
