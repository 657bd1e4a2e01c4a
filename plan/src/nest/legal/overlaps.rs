//! Keeps apart, with guards, every pair of accesses whose subscripts the dependence tests do not compare.
//!
//! In `y[j] += a[i][j]` nothing says where `y` is relative to `a`. One guard tests that the bytes which the whole nest
//! may touch in each do not overlap. What only metadata rules out is tested too, and believed only if an address
//! depends on the data, so that there is nothing to test.

use itertools::Itertools;

use super::meetings::{Meetings, are_related};
use super::{extents, rows, stripes};
use crate::analysis::alias::{Aliases, Movement, Overlap};
use crate::analysis::errno;
use crate::analysis::guards::Extent;
use crate::nest::context::Nest;
use crate::nest::loops::{Access, Family};
use crate::nest::tree::Tree;
use crate::refusal::Refusal;

/// Loads, or stores, of one family that one extent covers.
pub(super) struct Group<'a> {
    pub accesses: Vec<&'a Access>,
    /// Over the whole nest.
    pub extent: Option<Extent>,
}

/// Asks the alias facts about the movements that a plan may make.
struct Overlaps<'a> {
    aliases: &'a Aliases,
    /// The accesses that stay below all others of their own iteration, and of all earlier ones.
    last: Vec<&'a Access>,
}

/// Runs on the source's tree, before any rewrite. A rewrite touches no other bytes, so the guards hold for its tree too.
pub fn keep_apart(nest: &mut Nest, tree: &Tree, prelude_loads: &[Access]) -> Result<(), Refusal> {
    let aliases = Overlaps::new(nest, tree);
    keep_fields_apart(nest, tree, &aliases)?;

    let accesses = tree.root.accesses().chain(prelude_loads).collect_vec();
    let sets_errno = tree.root.calls().any(|call| call.sets_errno);
    let may_be_errno = |access: &Access| sets_errno && errno::may_be_accessed_as(access.scalar);
    let mut groups = Vec::new();
    for &access in &accesses {
        if may_be_errno(access) || aliases.overlap_of_families(&[access], &accesses) != Overlap::Never {
            add_to_group(nest, &mut groups, access);
        }
    }
    for [a, b] in groups.iter().array_combinations() {
        separate(nest, tree, a, b, aliases.overlap_of_families(&a.accesses, &b.accesses))?;
    }
    for group in groups.iter().filter(|group| group.accesses.iter().any(|access| may_be_errno(access))) {
        errno::keep_outside(&mut nest.guards, &mut nest.graph, group.bounded_extent()?)?;
    }
    if nest.probe.is_some() {
        rows::keep_iterations_apart(nest, tree);
        rows::check_early_loads(nest, tree)?;
    }
    Ok(())
}

/// Handles the pairs within a family that metadata tells apart, such as accesses to two arrays in one struct.
fn keep_fields_apart(nest: &mut Nest, tree: &Tree, aliases: &Overlaps) -> Result<(), Refusal> {
    for [a, b] in tree.root.nested_accesses().iter().array_combinations() {
        if aliases.is_last(a.access) && aliases.is_last(b.access) && aliases.has_scatter(nest, tree, a.access.family) {
            continue;
        }
        let overlap = aliases.overlap(a.access, b.access);
        let is_unchecked = a.access.family == b.access.family && overlap != Overlap::Never && !are_related(nest, a, b);
        if is_unchecked && Meetings::of(nest, tree, a, b, 0).exist() {
            let [a, b] = [a.access, b.access].map(|access| Group::of(nest, access));
            separate(nest, tree, &a, &b, overlap)?;
        }
    }
    Ok(())
}

impl<'a> Overlaps<'a> {
    fn new(nest: &Nest<'a>, tree: &'a Tree) -> Self {
        // The rewrites of other nests may move these among the rest.
        let last = if nest.probe.is_some() { tree.root.last_accesses() } else { Vec::new() };
        Self { aliases: &nest.form.aliases, last }
    }

    fn is_last(&self, access: &Access) -> bool {
        self.last.iter().any(|last| last.origin == access.origin)
    }

    /// A store that may go anywhere rules out lanes, and copies keep the order of its family.
    fn has_scatter(&self, nest: &Nest, tree: &Tree, family: Family) -> bool {
        let mut stores = self.last.iter().filter(|access| access.is_store && access.family == family);
        stores.any(|store| rows::goes_anywhere(nest, tree, store))
    }

    /// What is known of two accesses, however a plan may reorder them.
    fn overlap(&self, a: &Access, b: &Access) -> Overlap {
        let stays_above =
            |load: &Access, store| load.family == Family::Prelude || self.is_last(store) && !self.is_last(load);
        let movements: &[Movement] = match (a.is_store, b.is_store) {
            (false, false) => &[],
            (true, true) => &[Movement::StorePastStore],
            (false, true) if stays_above(a, b) => &[Movement::LoadAboveStore],
            (true, false) if stays_above(b, a) => &[Movement::LoadAboveStore],
            _ => &[Movement::LoadAboveStore, Movement::LoadBelowStore],
        };
        let overlaps = movements.iter().map(|&movement| self.aliases.overlap(a.origin, b.origin, movement));
        overlaps.fold(Overlap::Never, Overlap::max)
    }

    /// The worst that is known of any pair whose families differ.
    fn overlap_of_families(&self, these: &[&Access], those: &[&Access]) -> Overlap {
        let pairs = these.iter().cartesian_product(those).filter(|(a, b)| a.family != b.family);
        pairs.map(|(a, b)| self.overlap(a, b)).fold(Overlap::Never, Overlap::max)
    }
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

fn separate(nest: &mut Nest, tree: &Tree, a: &Group, b: &Group, overlap: Overlap) -> Result<(), Refusal> {
    let can_be_tested = a.extent.is_some() && b.extent.is_some();
    match overlap {
        Overlap::Never => Ok(()),
        Overlap::Denied if !can_be_tested => Ok(()),
        _ if !can_be_tested && nest.probe.is_some() => rows::keep_apart(nest, tree, a, b),
        _ => {
            let excuse = stripes::are_disjoint(nest, &a.accesses, &b.accesses);
            nest.guards.keep_apart_unless(&nest.graph, a.bounded_extent()?, b.bounded_extent()?, excuse)
        }
    }
}

impl<'a> Group<'a> {
    pub fn of(nest: &mut Nest, access: &'a Access) -> Self {
        if nest.probe.as_ref().is_some_and(|probe| probe.has_no_limit(&access.address)) {
            return Self { accesses: vec![access], extent: None };
        }
        Self { accesses: vec![access], extent: extents::of(nest, access) }
    }

    fn bounded_extent(&self) -> Result<&Extent, Refusal> {
        self.extent.as_ref().ok_or(self.unbounded())
    }

    pub fn unbounded(&self) -> Refusal {
        let Access { is_store, origin, .. } = *self.accesses[0];
        if is_store { Refusal::Scatter(origin) } else { Refusal::UnboundedLoad(origin) }
    }
}
