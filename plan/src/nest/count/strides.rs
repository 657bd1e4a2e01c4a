//! Versions a nest on increments of one element.
//!
//! In `y[i * incy] += a[j * lda + i] * t` no loop makes `y` a vector unless `incy` is 1. Not every symbol in a stride is
//! such an increment: `lda` is the length of a row.

use itertools::Itertools;

use super::Source;
use crate::ir::form::Access;
use crate::ir::graph::Substitution;
use crate::rewrite::versioning::{UnitStride, Versioning};

pub(super) fn assume_unit_strides(source: &mut Source) -> Versioning {
    let mut versioning = Versioning::default();
    while let Some(replacements) = assume_one(source, &mut versioning) {
        source.substitute(replacements);
    }
    versioning
}

fn assume_one(source: &mut Source, versioning: &mut Versioning) -> Option<Substitution> {
    let root = source.root.clone();
    for lp in root.loops().into_iter().filter(|lp| lp.loops().len() == 1) {
        for access in lp.accesses() {
            if let Some(stride) = UnitStride::of(&mut source.graph, &mut source.affine, access, lp.counter)
                && is_increment(source, access, stride)
                && let Some(replacements) = versioning.assume(&mut source.graph, &mut source.affine, stride)
            {
                return Some(replacements);
            }
        }
    }
    None
}

fn is_increment(source: &mut Source, access: &Access, stride: UnitStride) -> bool {
    let address = source.affine.of(&mut source.graph, access.address).poly;
    let counters = &source.guards.counters;
    let strides = counters.iter().map(|&(counter, _)| address.coefficient(counter));
    let strides = strides.filter(|stride| !stride.is_zero()).collect_vec();
    let has_constant_stride = strides.iter().any(|stride| stride.degree() == 0);
    let is_bound = counters.iter().any(|(_, last)| last.has(stride.symbol));
    // A load that moves with one loop only can be broadcast, whatever its stride.
    let needs_vector = access.is_store || strides.len() > 1;
    needs_vector && !has_constant_stride && !is_bound
}
