//! Keeps apart, with tests in the [probe](crate::nest::probe), the accesses that no guard before the nest can bound.
//!
//! In `out[i][j] = in[i][j] * scale[j]` with rows behind pointers, each row of `out` is tested against all of `scale`,
//! and *crossed* with every row of `in` and every other row of `out` in its strip. Rows from `malloc` interleave, so one
//! range around them would not do. Only where an iteration stores to many rows is there no better test than of such ranges.

use itertools::Itertools;

use super::meetings::{Meetings, are_related};
use super::overlaps::Group;
use crate::analysis::alias::{Movement, Overlap};
use crate::analysis::guards::Extent;
use crate::ir::form::{self, ExitKind, Origin};
use crate::ir::graph::Graph;
use crate::nest::context::Nest;
use crate::nest::loops::{Access, Family, NestedAccess, Statement};
use crate::nest::probe::{Crossing, Exception, Layout, Probe};
use crate::nest::tree::Tree;
use crate::refusal::Refusal;

fn probe<'n>(nest: &'n Nest) -> &'n Probe {
    nest.probe.as_ref().expect("the nest has a probe")
}

fn probe_mut<'n>(nest: &'n mut Nest) -> &'n mut Probe {
    nest.probe.as_mut().expect("the nest has a probe")
}

/// Whether an address depends on data that turns up only as the nest runs.
pub fn goes_anywhere(nest: &Nest, tree: &Tree, access: &Access) -> bool {
    !tree.is_affine(nest, &access.address) && probe(nest).sources(&nest.graph, access.address.atoms()).has_unknown
}

/// One of the groups stores, and at least one has no extent over the whole nest.
pub(super) fn keep_apart(nest: &mut Nest, tree: &Tree, a: &Group, b: &Group) -> Result<(), Refusal> {
    for (one, other) in [(a, b), (b, a)] {
        if let [access] = one.accesses[..]
            && goes_anywhere(nest, tree, access)
            && let Some(extent) = extent_to_watch(nest, tree, access, other)
        {
            let probe = probe_mut(nest);
            probe.watched.push((access.origin, extent));
            if access.is_store {
                let loads = other.accesses.iter().filter(|load| !load.is_store);
                probe.stale_families.extend(loads.map(|load| (load.family, access.origin)));
            }
            return Ok(());
        }
    }
    let mut extent = |group: &Group| {
        let extent = group.extent.clone().or_else(|| row(nest, tree, group.accesses[0]));
        extent.ok_or(group.unbounded())
    };
    let of_a = extent(a)?;
    let of_b = extent(b)?;
    if a.extent.is_some() || b.extent.is_some() {
        let Nest { graph, probe, .. } = nest;
        let probe = probe.as_mut().expect("the nest has a probe");
        return probe.keep_apart(graph, &of_a, &of_b);
    }
    let crossing = if a.accesses[0].is_store { cross(nest, &of_a, &of_b) } else { cross(nest, &of_b, &of_a) };
    match crossing {
        Some(crossing) => probe_mut(nest).add_crossing(crossing),
        None => nest.probe.as_mut().expect("the nest has a probe").keep_hulls_apart(&mut nest.graph, &of_a, &of_b)?,
    }
    Ok(())
}

/// What the nest has to check an access against, to keep it apart from a group. `None` if no check would do.
fn extent_to_watch(nest: &mut Nest, tree: &Tree, access: &Access, other: &Group) -> Option<Extent> {
    if let Some(extent) = &other.extent {
        nest.guards.bound_length(&nest.graph, extent)?;
    }
    if !access.is_store {
        return other.extent.clone();
    }
    let is_last = tree.root.last_accesses().iter().any(|last| last.origin == access.origin);
    let has_room_for_check = tree.root.body.iter().any(Statement::is_check);
    let is_in_prelude = other.accesses.iter().any(|load| load.family == Family::Prelude);
    if !is_last || !has_room_for_check || is_in_prelude {
        return None;
    }
    other.extent.clone().or_else(|| {
        let row = row(nest, tree, other.accesses[0])?;
        Some(nest.probe.as_mut()?.hull(&mut nest.graph, &row))
    })
}

/// Where an inner loop stores to rows that the data choose, lets no two iterations of a strip meet in that family.
pub(super) fn keep_iterations_apart(nest: &mut Nest, tree: &Tree) {
    let shared_loops = tree.root.children().filter(|lp| !lp.runs_in_turn);
    let inner_stores = shared_loops.flat_map(|lp| lp.accesses()).filter(|access| access.is_store);
    let has_layout = |store: &Access| probe(nest).layouts.contains_key(&store.family);
    let moving = inner_stores.filter(|store| !tree.is_affine(nest, &store.address) && !has_layout(store));
    for family in moving.map(|store| store.family).unique().collect_vec() {
        let Some(crossings) = crossings_within(nest, tree, family) else { continue };
        for crossing in crossings {
            probe_mut(nest).add_crossing(Crossing { exception: Some(Exception::SameIteration), ..crossing });
        }
        probe_mut(nest).layouts.insert(family, Layout::RowPerIteration);
    }
}

fn crossings_within(nest: &mut Nest, tree: &Tree, family: Family) -> Option<Vec<Crossing>> {
    let members = tree.root.accesses().filter(|access| access.family == family).collect_vec();
    let is_fixed_in_an_iteration = |atom| tree.is_counter(atom) || probe(nest).knows(&nest.graph, atom);
    if !members.iter().all(|access| access.address.atoms().all(is_fixed_in_an_iteration)) {
        return None;
    }
    let rows: Vec<Extent> = members.iter().map(|access| row(nest, tree, access)).collect::<Option<_>>()?;
    let union = |whole: Extent, more: &Extent| nest.guards.union(&nest.graph, &whole, more);
    if let Some(whole) = rows[1..].iter().try_fold(rows[0].clone(), union) {
        nest.probe.as_mut()?.assume(&mut nest.graph, &mut nest.guards, &whole.room()).ok()?;
        return Some(vec![cross(nest, &whole, &whole)?]);
    }
    let mut crossings = Vec::new();
    for (_, stored) in members.iter().zip(&rows).filter(|(access, _)| access.is_store) {
        for other in &rows {
            crossings.push(cross(nest, stored, other)?);
        }
    }
    Some(crossings)
}

/// The extent of an access in one iteration, with those of its neighbours in the same row, so that they share a test.
fn row(nest: &mut Nest, tree: &Tree, access: &Access) -> Option<Extent> {
    let Nest { graph, guards, probe, .. } = nest;
    let probe = probe.as_mut().expect("the nest has a probe");
    let mut row = probe.extent(graph, guards, &access.address, access.scalar.bytes())?;
    let is_neighbour = |other: &&Access| {
        other.is_store == access.is_store
            && other.origin != access.origin
            && (&other.address - &access.address).as_constant().is_some()
    };
    for neighbour in tree.root.accesses().filter(is_neighbour) {
        let more = probe.extent(graph, guards, &neighbour.address, neighbour.scalar.bytes())?;
        row = guards.union(graph, &row, &more).unwrap_or(row);
    }
    Some(row)
}

/// `None` if one iteration stores to many rows.
fn cross(nest: &mut Nest, stored: &Extent, other: &Extent) -> Option<Crossing> {
    let [stored, other] =
        [stored, other].map(|extent| [&extent.start, &extent.end].map(|end| end.materialize(&mut nest.graph)));
    let is_one_row = stored.iter().all(|&end| probe(nest).knows(&nest.graph, end));
    is_one_row.then_some(Crossing { stored, other, exception: None })
}

/// The loads that the probe makes, or that have been hoisted, must find what the source's own would.
pub(super) fn check_early_loads(nest: &mut Nest, tree: &Tree) -> Result<(), Refusal> {
    check_scans(nest)?;
    let hoisted = probe(nest).hoisted.clone();
    let numbers = probe(nest).all_sources(&nest.graph).loads;
    let probed = numbers.iter().map(|&number| probe(nest).loads[number].origin).collect_vec();
    let accesses = tree.root.nested_accesses();
    let (stores, loads): (Vec<_>, Vec<_>) = accesses.iter().partition(|nested| nested.access.is_store);
    for store in stores.iter().filter(|store| may_be_tested_after_a_scan(nest, store.access)) {
        if let Some(load) = nest.prelude.loads().iter().find(|load| may_overlap(nest, load.origin, store.access)) {
            return Err(Refusal::UnboundedLoad(load.origin));
        }
    }
    for (load, store) in loads.into_iter().cartesian_product(stores) {
        let origin = load.access.origin;
        let is_hoisted = hoisted.contains(&origin);
        let is_probed = probed.contains(&origin);
        let has_left_its_check = is_hoisted && probe(nest).watches(origin);
        if has_left_its_check
            || (is_hoisted || is_probed) && may_overwrite(nest, tree, store, load, is_hoisted)
            || is_probed && is_tested_too_late(nest, store.access, load.access, &probed)
        {
            return Err(Refusal::UnboundedLoad(origin));
        }
    }
    Ok(())
}

/// The probe must not read past an inner loop's exit. Tests that scan different loops run one after the other, and a
/// hoisted load is made after only the first iteration of a scan.
fn check_scans(nest: &Nest) -> Result<(), Refusal> {
    let probe = probe(nest);
    if !probe.scans_only_reached_loops(&nest.graph) {
        return Err(Refusal::DivergentLoop);
    }
    let scans = count_scans(nest);
    let sources = probe.all_sources(&nest.graph);
    let is_probed = |load: &form::Access| sources.loads.iter().any(|&number| probe.loads[number].origin == load.origin);
    for lp in nest.form.root.loops().into_iter().skip(1) {
        // What a loop loads for its own count or steps is tested late, after another scan has run up to that count.
        if let Some(latch) = lp.exits().last().filter(|_| scans > 1 && sources.scanned.contains(&lp.counter))
            && loads_behind_counting(&nest.graph, lp).into_iter().any(is_probed)
        {
            return Err(Refusal::Uncounted(latch.origin));
        }
        let Some(exit) = lp.exits().find(|exit| exit.kind != ExitKind::Latch) else { continue };
        let inside = lp.loops().into_iter().flat_map(|lp| lp.accesses()).map(|access| access.origin).collect_vec();
        let is_hoisted_from_below = |load: &Origin| *load > exit.origin && !inside.contains(load);
        if scans > 1 || scans == 1 && probe.hoisted.iter().any(is_hoisted_from_below) {
            return Err(Refusal::Uncounted(exit.origin));
        }
    }
    Ok(())
}

/// The loads in a loop that its latches, carried values and results are computed from, at any depth.
fn loads_behind_counting<'a>(graph: &Graph, lp: &'a form::Loop) -> Vec<&'a form::Access> {
    let loops = lp.loops();
    let latches = loops.iter().filter_map(|lp| lp.exits().last()).map(|latch| latch.when);
    let carried = loops.iter().flat_map(|lp| &lp.carried).flat_map(|each| [each.init, each.next]);
    let results = loops.iter().flat_map(|lp| &lp.results).map(|&(_, inside)| inside);
    let leaves = graph.leaves(latches.chain(carried).chain(results));
    let accesses = loops.into_iter().flat_map(|lp| lp.accesses());
    accesses.filter(|load| !load.is_store && leaves.contains(&load.value)).collect()
}

/// Whether a store may reach a load of its own family that follows it.
fn may_overwrite(nest: &mut Nest, tree: &Tree, store: &NestedAccess, load: &NestedAccess, is_hoisted: bool) -> bool {
    let is_below = !is_hoisted && store.positions[0] > load.positions[0];
    let follows = &nest.distance(tree.root.counter) - i128::from(is_below);
    // The layout of a family is tested only after the loads.
    let is_row = probe(nest).layouts.contains_key(&load.access.family);
    are_related(nest, store, load) && (is_row || Meetings::of(nest, tree, store, load, 0).include(&[follows]))
}

/// The probe must not follow a stale value. It tests each iteration's stores against the whole of a table before it
/// goes on to the next, but crossings only at the end and watched stores not at all. And it cannot test a store before
/// the loads below it, and some stores only after a whole scan.
fn is_tested_too_late(nest: &mut Nest, store: &Access, load: &Access, probed: &[Origin]) -> bool {
    let is_late = may_be_tested_after_a_scan(nest, store);
    let is_followed_below_store = probed.iter().any(|&later| later > load.origin && (is_late || later > store.origin));
    let bounds_late_scan = is_late && bounds_a_scan(nest, load.origin);
    may_overlap(nest, load.origin, store)
        && store.family != load.family
        && (is_followed_below_store
            || bounds_late_scan
            || probe(nest).watches(store.origin)
            || Group::of(nest, load).extent.is_none())
}

/// Whether the count of a scanned loop needs this load, which the source may make at that loop's end.
fn bounds_a_scan(nest: &Nest, load: Origin) -> bool {
    let probe = probe(nest);
    let scanned = probe.all_sources(&nest.graph).scanned;
    let atoms = scanned.into_iter().filter_map(|counter| probe.last_of(counter)).flat_map(|last| last.atoms());
    probe.sources(&nest.graph, atoms).loads.into_iter().any(|number| probe.loads[number].origin == load)
}

/// Whether the probe finds a store's rows only by a scan, or may finish one scan to begin another.
fn may_be_tested_after_a_scan(nest: &Nest, access: &Access) -> bool {
    let probe = probe(nest);
    let mut from_data = probe.atoms_of_bounds(&access.address);
    from_data.retain(|&atom| probe.last_of(atom).is_none());
    !probe.sources(&nest.graph, from_data).scanned.is_empty() || count_scans(nest) > 1
}

/// The different sets of inner loops that the probe's tests go through.
fn count_scans(nest: &Nest) -> usize {
    let probe = probe(nest);
    let scans = probe.tests.iter().map(|&test| probe.sources(&nest.graph, [test]).scanned);
    scans.filter(|scan| !scan.is_empty()).unique().count()
}

fn may_overlap(nest: &Nest, load: Origin, store: &Access) -> bool {
    nest.form.aliases.overlap(load, store.origin, Movement::LoadAboveStore) == Overlap::Possible
}
