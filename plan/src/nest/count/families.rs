//! Sorts accesses by array.
//!
//! A family is a pointer, with any offset that has nothing to do with the loops. So `a[i * n + j]` and `a[i * n + n + j]`
//! are one family, whose subscripts can be compared, but `a[first + j]` is another, which a guard keeps apart from it.

use itertools::Itertools;

use crate::analysis::poly::Poly;
use crate::ir::graph::Value;
use crate::nest::context::Nest;
use crate::nest::loops::{Family, Loop, Statement};
use crate::nest::rewrite::pivot::iteration_that_stores;
use crate::nest::tree::Tree;

pub(super) fn sort_accesses(nest: &Nest, tree: &Tree) -> Tree {
    let dimensions = dimensions(nest, &tree.root);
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

/// The counters, the atoms of all trip counts and strides, and the columns of pivots.
fn dimensions(nest: &Nest, root: &Loop) -> Vec<Value> {
    let mut atoms = Vec::from_iter(root.loops().into_iter().flat_map(|lp| pivot_columns(nest, lp)));
    for lp in root.loops() {
        atoms.push(lp.counter);
        atoms.extend(lp.trips.atoms());
        for access in root.accesses() {
            atoms.extend(access.address.coefficient(lp.counter).atoms());
        }
    }
    atoms
}

/// The `k` of a loop that loads `d[i][k]` and stores `d[i][j]`. Its load lies within the stored row.
fn pivot_columns(nest: &Nest, lp: &Loop) -> Vec<Value> {
    let own = lp.body.iter().filter_map(Statement::as_access);
    let (stores, loads): (Vec<_>, Vec<_>) = own.partition(|access| access.is_store);
    let pairs = loads.into_iter().cartesian_product(stores);
    let columns = pairs.filter_map(|(load, store)| iteration_that_stores(lp, load, store)?.atoms().exactly_one().ok());
    columns.filter(|column| !nest.graph.pointers.contains(column)).collect()
}
