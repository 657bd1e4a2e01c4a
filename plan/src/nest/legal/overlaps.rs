//! Keeps apart, with guards, every pair of accesses whose subscripts the dependence tests do not compare.
//!
//! In `y[j] += a[i][j]` nothing says where `y` is relative to `a`. One guard tests that the bytes which the whole nest
//! may touch in each do not overlap. What only metadata rules out is tested too, and believed only if an address
//! depends on the data, so that there is nothing to test.

use itertools::Itertools;

use super::meetings::{Meetings, are_related};
use super::{extents, stripes};
use crate::analysis::alias::{Aliases, Movement, Overlap};
use crate::analysis::errno;
use crate::analysis::guards::Extent;
use crate::nest::context::Nest;
use crate::nest::loops::{Access, Family};
use crate::nest::tree::Tree;
use crate::refusal::Refusal;

/// Loads, or stores, of one family that one extent covers.
struct Group<'a> {
    accesses: Vec<&'a Access>,
    extent: Option<Extent>,
}

/// Runs on the source's tree, before any rewrite. A rewrite touches no other bytes, so the guards hold for its tree too.
pub fn keep_apart(nest: &mut Nest, tree: &Tree, prelude_loads: &[Access]) -> Result<(), Refusal> {
    keep_fields_apart(nest, tree)?;

    let aliases = &nest.form.aliases;
    let accesses = tree.root.accesses().chain(prelude_loads).collect_vec();
    let sets_errno = tree.root.calls().any(|call| call.sets_errno);
    let may_be_errno = |access: &Access| sets_errno && errno::may_be_accessed_as(access.scalar);
    let mut groups = Vec::new();
    for &access in &accesses {
        if may_be_errno(access) || overlap_of_families(aliases, &[access], &accesses) != Overlap::Never {
            add_to_group(nest, &mut groups, access);
        }
    }
    for [a, b] in groups.iter().array_combinations() {
        separate(nest, a, b, overlap_of_families(aliases, &a.accesses, &b.accesses))?;
    }
    for group in groups.iter().filter(|group| group.accesses.iter().any(|access| may_be_errno(access))) {
        errno::keep_outside(&mut nest.guards, &mut nest.graph, group.bounded_extent()?)?;
    }
    Ok(())
}

/// Handles the pairs within a family that metadata tells apart, such as accesses to two arrays in one struct.
fn keep_fields_apart(nest: &mut Nest, tree: &Tree) -> Result<(), Refusal> {
    for [a, b] in tree.root.nested_accesses().iter().array_combinations() {
        let overlap = overlap(&nest.form.aliases, a.access, b.access);
        let is_unchecked = a.access.family == b.access.family && overlap != Overlap::Never && !are_related(nest, a, b);
        if is_unchecked && Meetings::of(nest, tree, a, b, 0).exist() {
            let [a, b] = [a.access, b.access].map(|access| Group::of(nest, access));
            separate(nest, &a, &b, overlap)?;
        }
    }
    Ok(())
}

/// What is known of two accesses, however a plan may reorder them.
fn overlap(aliases: &Aliases, a: &Access, b: &Access) -> Overlap {
    let movements: &[Movement] = match (a.is_store, b.is_store) {
        (false, false) => &[],
        (true, true) => &[Movement::StorePastStore],
        _ if [a.family, b.family].contains(&Family::Prelude) => &[Movement::LoadAboveStore],
        _ => &[Movement::LoadAboveStore, Movement::LoadBelowStore],
    };
    let overlaps = movements.iter().map(|&movement| aliases.overlap(a.origin, b.origin, movement));
    overlaps.fold(Overlap::Never, Overlap::max)
}

/// The worst that is known of any pair whose families differ.
fn overlap_of_families(aliases: &Aliases, these: &[&Access], those: &[&Access]) -> Overlap {
    let pairs = these.iter().cartesian_product(those).filter(|(a, b)| a.family != b.family);
    pairs.map(|(a, b)| overlap(aliases, a, b)).fold(Overlap::Never, Overlap::max)
}

fn add_to_group<'a>(nest: &mut Nest, groups: &mut Vec<Group<'a>>, access: &'a Access) {
    let alone = Group::of(nest, access);
    for group in groups.iter_mut() {
        let first = group.accesses[0];
        if first.family == access.family
            && first.is_store == access.is_store
            && let (Some(own), Some(more)) = (&group.extent, &alone.extent)
            && let Some(union) = nest.guards.union(&nest.graph, own, more)
        {
            group.accesses.push(access);
            group.extent = Some(union);
            return;
        }
    }
    groups.push(alone);
}

fn separate(nest: &mut Nest, a: &Group, b: &Group, overlap: Overlap) -> Result<(), Refusal> {
    let can_be_tested = a.extent.is_some() && b.extent.is_some();
    match overlap {
        Overlap::Never => Ok(()),
        Overlap::Denied if !can_be_tested => Ok(()),
        _ => {
            let excuse = stripes::are_disjoint(nest, &a.accesses, &b.accesses);
            nest.guards.keep_apart_unless(&nest.graph, a.bounded_extent()?, b.bounded_extent()?, excuse)
        }
    }
}

impl<'a> Group<'a> {
    fn of(nest: &mut Nest, access: &'a Access) -> Self {
        Self { accesses: vec![access], extent: extents::of(nest, access) }
    }

    fn bounded_extent(&self) -> Result<&Extent, Refusal> {
        let Access { is_store, origin, .. } = *self.accesses[0];
        self.extent.as_ref().ok_or(if is_store { Refusal::Scatter(origin) } else { Refusal::UnboundedLoad(origin) })
    }
}
