//! The probe: guards whose operands are known only as the root advances.
//!
//! ```c
//! for (i = 0; i < n; i++)
//!     for (j = 0; j < m; j++) y[j] += row[i][j];
//! ```
//!
//! No test before the nest can keep `y` apart from the rows. So the root runs in *strips*, and before each a scalar loop
//! goes through its iterations. It makes only the loads that steer, here `row[i]`, follows the carried *positions*, and
//! tests each iteration. The strip ends at the first that fails, and the original runs that one.
//!
//! A test that needs a load from an inner loop, such as `b[k]` in a product of matrices, *scans* that loop.
//!
//! A strip is right if these three things hold:
//!
//! | Claim | Seen to by |
//! |---|---|
//! | The probe reads only what the source does | the order of its tests, which is that of their loads (`emit/probe.rs`) |
//! | It finds what the source would, so no store of the strip reaches its loads | `legal/rows.rs::check_early_loads` |
//! | Accesses meet only where legality has assumed that they may | tests, crossings and hulls, which give the [`Layout`]s |

use rustc_hash::{FxHashMap, FxHashSet};

use super::loops::Family;
use crate::analysis::guards::{Extent, Guards};
use crate::analysis::poly::Poly;
use crate::analysis::variance::Variance;
use crate::ir::form::{Access, Carried, Origin};
use crate::ir::graph::{Graph, Value};
use crate::ir::types::Scalar;
use crate::refusal::Refusal;

pub struct Probe {
    /// Each counter with its last value, outer before inner.
    pub counters: Vec<(Value, Poly)>,
    /// For the counter of each inner loop, conditions without which that loop is not reached.
    pub reached: FxHashMap<Value, Vec<Value>>,
    /// For the counter of each inner loop, its first access or exit in the source, before any load was hoisted.
    pub starts: FxHashMap<Value, Origin>,
    /// Nothing bounds the root's counter, so only the probe can test what depends on it.
    pub is_unbounded: bool,
    pub closed_forms: FxHashMap<Value, Poly>,
    pub variance: Variance,
    /// The loads that it may make, in source order. Their conditions include that their loops are entered.
    pub loads: Vec<Access>,
    /// The root's carried values that it can follow.
    pub positions: Vec<Carried>,
    /// The loads that have been moved up, out of their loops or onto an earlier load of the same thing, or that it makes
    /// once for a whole inner loop.
    pub hoisted: Vec<Origin>,
    /// What has to hold in each iteration.
    pub tests: Vec<Value>,
    pub crossings: Vec<Crossing>,
    /// What has been tested of the rows within a family.
    pub layouts: FxHashMap<Family, Layout>,
    /// Accesses that it cannot foresee, each with an extent that the nest itself has to check it against.
    pub watched: Vec<(Origin, Extent)>,
    /// The families that later copies may read before a store to them fails its check, each with such a store.
    pub stale_families: FxHashMap<Family, Origin>,
    pub hulls: Vec<Hull>,
    /// What has to hold of the hulls, or the strip fails as a whole.
    pub tests_of_hulls: Vec<Value>,
}

/// The least extent around all the rows that an access has in a strip.
pub struct Hull {
    /// The first byte and the end of one row.
    pub row: [Value; 2],
    /// The leaves for the first byte and the end of the hull.
    pub ends: [Value; 2],
    /// Each row is tested to lie outside the hull of those before it.
    pub rows_are_apart: bool,
}

/// Where two accesses of a family can meet within a strip, although their addresses come from the data.
#[derive(Clone, Copy, PartialEq)]
pub enum Layout {
    /// Only within one iteration of the root.
    RowPerIteration,
    /// Only at one offset in their rows, since any two rows are apart or the very same.
    Aligned,
    /// Only at one offset in the row from one slot of a table.
    RowPerSlot,
}

/// Two extents that both move with the root. Neither may touch the other in any two iterations of a strip.
#[derive(Clone, Copy, PartialEq)]
pub struct Crossing {
    /// The first byte and the end. These need no scan.
    pub stored: [Value; 2],
    pub other: [Value; 2],
    pub exception: Option<Exception>,
}

/// When the two extents of a crossing may touch after all.
#[derive(Clone, Copy, PartialEq)]
pub enum Exception {
    SameIteration,
    SameStart,
}

/// What the probe needs to compute some values.
#[derive(Default, PartialEq)]
pub struct Sources {
    /// The numbers of the loads, in order.
    pub loads: Vec<usize>,
    /// The inner loops to scan, outer before inner.
    pub scanned: Vec<Value>,
    pub positions: Vec<Value>,
    pub changes_with_root: bool,
    /// Something is needed that the probe cannot know.
    pub has_unknown: bool,
}

impl Sources {
    fn is_part_of(&self, whole: &Self) -> bool {
        !self.has_unknown
            && self.loads.iter().all(|load| whole.loads.contains(load))
            && self.positions.iter().all(|position| whole.positions.contains(position))
            && (whole.changes_with_root || !self.changes_with_root)
    }
}

impl Probe {
    pub fn root(&self) -> Value {
        self.counters[0].0
    }

    pub fn has_tests(&self) -> bool {
        !self.tests.is_empty() || !self.crossings.is_empty() || !self.hulls.is_empty()
    }

    pub fn watches(&self, access: Origin) -> bool {
        self.watched.iter().any(|&(watched, _)| watched == access)
    }

    pub fn last_of(&self, counter: Value) -> Option<&Poly> {
        self.counters.iter().find(|(each, _)| *each == counter).map(|(_, last)| last)
    }

    pub fn sources(&self, graph: &Graph, values: impl IntoIterator<Item = Value>) -> Sources {
        let mut sources = Sources::default();
        let mut seen = FxHashSet::default();
        let mut pending = graph.leaves(values);
        while let Some(leaf) = pending.pop() {
            if !seen.insert(leaf) || !self.variance.varies(graph, leaf) {
                continue;
            }
            if let Some(closed_form) = self.closed_forms.get(&leaf) {
                pending.extend(graph.leaves(closed_form.atoms()));
            } else if let Some(last) = self.last_of(leaf) {
                pending.extend(graph.leaves(last.atoms()));
            } else if let Some(number) = self.loads.iter().position(|load| load.value == leaf) {
                sources.loads.push(number);
                pending.extend(graph.leaves([self.loads[number].address, self.loads[number].when]));
            } else if self.positions.iter().any(|position| position.phi == leaf) {
                sources.positions.push(leaf);
            } else {
                sources.has_unknown = true;
            }
        }
        sources.loads.sort_unstable();
        sources
            .scanned
            .extend(self.counters[1..].iter().map(|&(counter, _)| counter).filter(|each| seen.contains(each)));
        sources.changes_with_root = seen.contains(&self.root()) || !sources.positions.is_empty();
        sources
    }

    /// Whether each scan can tell that its loop is not reached. The count of such a loop may be anything.
    pub fn scans_only_reached_loops(&self, graph: &Graph) -> bool {
        self.tested().into_iter().all(|value| {
            let scan = self.sources(graph, [value]);
            scan.scanned.iter().enumerate().all(|(depth, counter)| {
                let is_at_hand = |&condition: &Value| {
                    let own = self.sources(graph, [condition]);
                    own.is_part_of(&scan)
                        && own.scanned.iter().all(|needed| scan.scanned[..depth].contains(needed))
                        && graph.raisers([condition]).is_empty()
                };
                self.reached[counter].iter().all(is_at_hand)
            })
        })
    }

    /// Whether the probe can compute a value for an iteration of the root, without a scan.
    pub fn knows(&self, graph: &Graph, value: Value) -> bool {
        let sources = self.sources(graph, [value]);
        !sources.has_unknown && sources.scanned.is_empty()
    }

    /// The origin of the last load that some values need. Tests run in this order, so that each load comes after the
    /// bounds checks that protect it.
    pub fn last_load(&self, graph: &Graph, values: impl IntoIterator<Item = Value>) -> Option<Origin> {
        self.sources(graph, values).loads.last().map(|&number| self.loads[number].origin)
    }

    /// What it computes in order to test an iteration.
    fn tested(&self) -> Vec<Value> {
        let mut values = self.tests.clone();
        values.extend(self.crossings.iter().flat_map(|crossing| [crossing.stored, crossing.other].concat()));
        values.extend(self.hulls.iter().flat_map(|hull| hull.row));
        values
    }

    /// Whether it has an operation that can raise a floating-point flag.
    pub fn may_raise(&self, graph: &Graph) -> bool {
        let mut values = self.tested();
        values.extend(self.loads.iter().flat_map(|load| [load.address, load.when]));
        values.extend(self.positions.iter().map(|position| position.next));
        values.extend(self.counters.iter().flat_map(|(_, last)| last.atoms()));
        values.extend(self.closed_forms.values().flat_map(Poly::atoms));
        !graph.raisers(values).is_empty()
    }

    /// The positions that it has to follow, and the loads that it makes.
    pub fn all_sources(&self, graph: &Graph) -> Sources {
        let mut values = self.tested();
        let mut followed = 0;
        loop {
            let sources = self.sources(graph, values.iter().copied());
            if sources.positions.len() == followed {
                return sources;
            }
            followed = sources.positions.len();
            let positions = self.positions.iter().filter(|position| sources.positions.contains(&position.phi));
            values.extend(positions.map(|position| position.next));
        }
    }

    /// The atoms that bounds on a polynomial may have: its own, and those of its counters' last values.
    pub fn atoms_of_bounds(&self, poly: &Poly) -> Vec<Value> {
        let mut atoms = Vec::from_iter(poly.atoms());
        for (counter, last) in self.counters.iter().rev() {
            if atoms.contains(counter) {
                atoms.extend(last.atoms());
            }
        }
        atoms
    }

    /// Whether a polynomial grows with a root that nothing bounds.
    pub fn has_no_limit(&self, poly: &Poly) -> bool {
        self.is_unbounded && self.atoms_of_bounds(poly).contains(&self.root())
    }

    /// Whether a polynomial can be bounded only from what the probe finds.
    pub fn is_needed_for(&self, graph: &Graph, poly: &Poly) -> bool {
        let is_found = |&atom: &Value| {
            self.last_of(atom).is_none()
                && self.variance.varies(graph, atom)
                && !self.sources(graph, [atom]).has_unknown
        };
        self.has_no_limit(poly) || self.atoms_of_bounds(poly).iter().any(is_found)
    }

    /// Adds a test, unless it is there already.
    pub fn add_test(&mut self, graph: &Graph, test: Value) -> Result<(), Refusal> {
        if graph.is_false(test) {
            return Err(Refusal::GuardsFail);
        }
        if !graph.is_true(test) && !self.tests.contains(&test) {
            self.tests.push(test);
        }
        Ok(())
    }

    /// Assumes that a polynomial is never negative, and tests that as far out as possible.
    pub fn assume(&mut self, graph: &mut Graph, guards: &mut Guards, need: &Poly) -> Result<(), Refusal> {
        let mut local = self.local_guards(graph, guards, need);
        local.assume(graph, need)?;
        self.adopt(graph, guards, &local)
    }

    /// The bytes that an access may touch for one value of all that the probe knows of it.
    pub fn extent(&mut self, graph: &mut Graph, guards: &mut Guards, address: &Poly, bytes: u32) -> Option<Extent> {
        let mut local = self.local_guards(graph, guards, address);
        let extent = local.extent(graph, address, bytes)?;
        local.bound_length(graph, &extent)?;
        self.adopt(graph, guards, &local).ok()?;
        Some(extent)
    }

    /// An extent that holds every row that an access has in a strip. No guard and no other test can use it.
    pub fn hull(&mut self, graph: &mut Graph, row: &Extent) -> Extent {
        let [start, end] = self.find_or_add_hull(graph, row).ends;
        Extent { start: start.into(), end: end.into() }
    }

    /// Tests that no two of the rows which a scan finds share a byte. They have to hold all accesses of the family.
    pub fn keep_rows_apart(&mut self, graph: &mut Graph, family: Family, row: &Extent) {
        self.find_or_add_hull(graph, row).rows_are_apart = true;
        self.layouts.insert(family, Layout::RowPerSlot);
    }

    /// Adds a crossing, unless it is there already.
    pub fn add_crossing(&mut self, crossing: Crossing) {
        if !self.crossings.contains(&crossing) {
            self.crossings.push(crossing);
        }
    }

    /// Tests that no row of one access shares a byte with any row of another, anywhere in a strip.
    pub fn keep_hulls_apart(&mut self, graph: &mut Graph, a: &Extent, b: &Extent) -> Result<(), Refusal> {
        let a = self.hull(graph, a);
        let b = self.hull(graph, b);
        if a == b {
            return Err(Refusal::GuardsFail);
        }
        let overlap = overlap(graph, &a, &b);
        self.tests_of_hulls.push(graph.not(overlap));
        Ok(())
    }

    fn find_or_add_hull(&mut self, graph: &mut Graph, row: &Extent) -> &mut Hull {
        let row = [&row.start, &row.end].map(|end| end.materialize(graph));
        let number = self.hulls.iter().position(|hull| hull.row == row).unwrap_or_else(|| {
            let ends = row.map(|_| graph.define(Scalar::I64));
            self.hulls.push(Hull { row, ends, rows_are_apart: false });
            self.hulls.len() - 1
        });
        &mut self.hulls[number]
    }

    /// Tests in each iteration that two extents share no byte.
    pub fn keep_apart(&mut self, graph: &mut Graph, a: &Extent, b: &Extent) -> Result<(), Refusal> {
        let mut alone = Guards::for_loop(self.all_fixed(graph, [&a.start, &a.end, &b.start, &b.end]));
        alone.keep_apart(graph, a, b)?;
        let test = alone.test(graph)?;
        self.add_test(graph, test)
    }

    /// Guards for which all that the probe knows of a polynomial is fixed, and only the other counters vary.
    fn local_guards(&self, graph: &Graph, guards: &Guards, poly: &Poly) -> Guards {
        let mut atoms = self.atoms_of_bounds(poly);
        atoms.retain(|&atom| self.last_of(atom).is_none() && !self.sources(graph, [atom]).has_unknown);
        let sources = self.sources(graph, atoms.iter().copied());
        let mut fixed = [graph.leaves(atoms), sources.scanned].concat();
        if sources.changes_with_root || self.is_unbounded {
            fixed.push(self.root());
        }
        let mut local = guards.clone();
        local.counters.retain(|(counter, _)| !fixed.contains(counter));
        local.variance = self.variance.with_fixed(fixed);
        local
    }

    /// Takes over what the local guards have assumed.
    fn adopt(&mut self, graph: &mut Graph, guards: &mut Guards, local: &Guards) -> Result<(), Refusal> {
        for assumption in local.assumptions() {
            if guards.assumptions().contains(assumption) {
                continue;
            }
            if !guards.varies(graph, assumption) {
                guards.assume(graph, assumption)?;
                continue;
            }
            let mut alone = Guards::for_loop(self.all_fixed(graph, [assumption]));
            alone.assume(graph, assumption)?;
            let test = alone.test(graph)?;
            self.add_test(graph, test)?;
        }
        Ok(())
    }

    fn all_fixed<'p>(&self, graph: &Graph, polys: impl IntoIterator<Item = &'p Poly>) -> Variance {
        self.variance.with_fixed(graph.leaves(polys.into_iter().flat_map(Poly::atoms)))
    }
}

/// The test that two extents of memory share a byte.
pub fn overlap(graph: &mut Graph, a: &Extent, b: &Extent) -> Value {
    let [starts_before_its_end, ends_after_its_start] = [(&a.start, &b.end), (&b.start, &a.end)].map(|(start, end)| {
        let start = start.materialize(graph);
        let end = end.materialize(graph);
        graph.less(start, end)
    });
    graph.and(starts_before_its_end, ends_after_its_start)
}
