//! Finds a ring buffer: the root stores one sample in each iteration, and an inner loop goes through the latest ones.
//!
//! ```c
//! for (i...) {
//!     ring[at] = x[i];
//!     for (t...) sum += tap[t] * ring[(at + n - t) % n];
//!     at = (at + 1) % n;
//! }
//! ```
//!
//! The *age* of a load is the number of the root's iterations since its cell was stored, here `t`. Guards test that
//! `at` starts within the ring, and each iteration is [proved](crate::analysis::cyclic) to keep it there.

use itertools::Itertools;

use crate::analysis::cyclic::Cyclic;
use crate::analysis::guards::Extent;
use crate::analysis::poly::Poly;
use crate::ir::form::Carried;
use crate::ir::graph::Value;
use crate::ir::op::{Binary, Op};
use crate::ir::types::Scalar;
use crate::nest::context::{Nest, Ring};
use crate::nest::loops::{Access, Family, Loop, Statement};
use crate::nest::tree::Tree;

/// The indexes of a longer ring might overflow.
const LONGEST_RING: i128 = 1 << 24;
/// The cells by which a position may lie below and above the ring. It does if it wraps just before it is used.
const OVERHANGS: [(i128, i128); 3] = [(0, 0), (0, 1), (1, 0)];

/// The accesses and the loop that may make a ring.
struct Shape<'t> {
    store: &'t Access,
    load: &'t Access,
    reader: &'t Loop,
    position: Position,
}

/// What the stored cell is found from.
#[derive(Clone, Copy)]
enum Position {
    /// The root carries it, and wraps it.
    Carried(Carried),
    /// This operation wraps a count that only grows or only falls, as in `ring[i % n]`.
    Counted(Value),
}

/// Sets `nest.ring`, and gives its accesses a family of their own.
pub(super) fn find(nest: &mut Nest, tree: &Tree) -> Option<Tree> {
    let shape = Shape::of(nest, tree)?;
    let mut guesses = shape.possible_lengths(nest).into_iter().cartesian_product(OVERHANGS);
    let ring = guesses.find_map(|(length, overhang)| {
        let guards = nest.guards.clone();
        let ring = shape.prove(nest, length, overhang);
        if ring.is_none() {
            nest.guards = guards;
        }
        ring
    })?;
    nest.ring = Some(ring);
    let mut parts = tree.parts();
    parts.root.change_accesses(&mut |access| {
        if [shape.store.origin, shape.load.origin].contains(&access.origin) {
            access.family = Family::Ring;
        }
    });
    Some(Tree::new(nest, parts))
}

impl<'t> Shape<'t> {
    fn of(nest: &Nest, tree: &'t Tree) -> Option<Self> {
        let graph = &nest.graph;
        let is_irregular = |access: &&Access| !tree.is_affine(nest, &access.address);
        let above = tree.root.first_segment().iter().filter_map(Statement::as_access);
        let store = above.filter(|access| access.is_store).find(is_irregular)?;
        let others =
            tree.root.accesses().filter(|access| access.family == store.family && !std::ptr::eq(*access, store));
        let load = others.filter(is_irregular).exactly_one().ok()?;
        let reader =
            tree.root.children().find(|lp| lp.is_innermost() && lp.accesses().any(|own| std::ptr::eq(own, load)))?;
        let position = Position::of(nest, tree, store)?;
        let is_plain = nest.probe.is_none()
            && !load.is_store
            && load.scalar == store.scalar
            && !tree.is_ragged(reader)
            && [store.when, load.when, reader.guard].iter().all(|&condition| graph.is_true(condition));
        is_plain.then_some(Self { store, load, reader, position })
    }

    /// The invariants that the position is compared with, divided by or reset to, and the numbers next to those.
    fn possible_lengths(&self, nest: &mut Nest) -> Vec<Poly> {
        let Nest { graph, affine, .. } = nest;
        let (Position::Carried(Carried { next: wrap, .. }) | Position::Counted(wrap)) = self.position;
        let mut lengths = Vec::new();
        for value in graph.cone([wrap]) {
            if matches!(graph.scalar(value), Scalar::I32 | Scalar::I64) && !affine.varies(graph, value) {
                let poly = affine.of(graph, value).poly;
                lengths.extend([poly.clone(), &poly + 1, &poly + 2]);
            }
        }
        lengths.retain(|length| length.as_constant().is_none_or(|length| length > 2));
        lengths.into_iter().unique().collect()
    }

    fn prove(&self, nest: &mut Nest, length: Poly, overhang: (i128, i128)) -> Option<Ring> {
        let fixed = self.store.address.filter(|atoms| !atoms.iter().any(|&atom| nest.affine.varies(&nest.graph, atom)));
        let size = i128::from(self.store.scalar.bytes());
        let taps = &self.reader.trips;
        let bounds = vec![taps - 1, &length - taps, &-&length + LONGEST_RING];
        let mut cyclic = Cyclic::new(&mut nest.graph, &mut nest.affine, length.clone(), bounds);
        let (position, direction) = self.position.advance(&mut cyclic, overhang)?;

        // In `ring[at - 1]` the constant is part of the index, and in `filter->ring[at]` it is not.
        let last = &length - 1;
        let moving = (&self.store.address - &fixed).divide_exactly(size)?;
        let mut slots = [0, -1, 1].into_iter().map(|offset| &moving + offset);
        let (stored, slot) = slots.find_map(|slot| Some((cyclic.residue(&slot, &Poly::default(), &last)?, slot)))?;
        let start = &self.store.address - &(&slot * size);
        let index = (&self.load.address - &start).divide_exactly(size)?;
        let loaded = self.loaded_cell(&mut cyclic, &index)?;
        let age = cyclic.reduced(&(&(&stored - &loaded) * direction), &Poly::default(), &last)?;

        let needs = cyclic.into_needs();
        nest.guards.assume_all(&nest.graph, &needs).ok()?;
        let oldest = self.oldest_age(nest, &age).filter(|_| stored.coefficient(position) == Poly::from(1))?;
        let cells = Extent { end: &start + &(&length * size), start };
        Some(Ring { cells, length, slot, direction, age, oldest })
    }

    /// The load's index modulo the length, in terms of the position and the inner counter.
    fn loaded_cell(&self, cyclic: &mut Cyclic, index: &Poly) -> Option<Poly> {
        let counter = Poly::from(self.reader.counter);
        let zero = Poly::default();
        let last = &cyclic.period - 1;
        cyclic.facts.extend([counter.clone(), &(&self.reader.trips - &counter) - 1]);
        let leaves = cyclic.graph.leaves(index.atoms());
        let Some(&cursor) = self.reader.carried.iter().find(|carried| leaves.contains(&carried.phi)) else {
            return cyclic.residue(index, &zero, &last);
        };
        let facts = cyclic.facts.clone();
        OVERHANGS.into_iter().find_map(|(below, above)| {
            cyclic.facts = facts.clone();
            let least = Poly::from(-below);
            let most = &last + above;
            let first = cyclic.residue(&cursor.init.into(), &least, &most)?;
            let direction = step(cyclic, cursor, &least, &most)?;
            Some(cyclic.residue(index, &zero, &last)?.substitute(cursor.phi, &(&first + &(&counter * direction))))
        })
    }

    /// `None` unless the inner loop reads every earlier sample up to that age, so that all their cells exist.
    fn oldest_age(&self, nest: &Nest, age: &Poly) -> Option<Poly> {
        let counter = self.reader.counter;
        let at_first = age.substitute(counter, &Poly::default());
        let at_last = age.substitute(counter, &(&self.reader.trips - 1));
        let (youngest, oldest) = match age.coefficient(counter).as_constant()? {
            1 => (at_first, at_last),
            -1 => (at_last, at_first),
            _ => return None,
        };
        let has_no_gap =
            nest.affine.is_invariant(&nest.graph, &oldest) && nest.guards.proves(&nest.graph, &(&-&youngest + 1));
        has_no_gap.then_some(oldest)
    }
}

impl Position {
    fn of(nest: &Nest, tree: &Tree, store: &Access) -> Option<Self> {
        let values = nest.graph.cone(store.address.atoms());
        if let Some(&carried) = tree.root.carried.iter().find(|carried| values.contains(&carried.phi)) {
            return Some(Self::Carried(carried));
        }
        let may_wrap = |value: &Value| {
            matches!(nest.graph[*value].op, Op::Binary(Binary::And | Binary::SRem | Binary::URem, _))
                && tree.changes_in(nest, &tree.root, [*value])
        };
        values.into_iter().find(may_wrap).map(Self::Counted)
    }

    /// The atom for the position, and its step modulo the period. Its range becomes a fact.
    fn advance(self, cyclic: &mut Cyclic, (below, above): (i128, i128)) -> Option<(Value, i128)> {
        match self {
            Self::Carried(carried) => {
                let least = Poly::from(-below);
                let most = &cyclic.period + (above - 1);
                let first = cyclic.affine.exactly(cyclic.graph, carried.init, true)?;
                cyclic.needs.extend(first.needs);
                cyclic.needs.extend([&first.poly - &least, &most - &first.poly]);
                Some((carried.phi, step(cyclic, carried, &least, &most)?))
            }
            Self::Counted(wrap) => {
                let count = cyclic.anchor_at(wrap)?;
                let counters = count.atoms().filter(|&atom| cyclic.affine.variance().is_counter(atom));
                let step = count.coefficient(counters.exactly_one().ok()?).as_constant()?;
                (step.abs() == 1).then_some((wrap, step))
            }
        }
    }
}

/// The step of a carried value, if that is 1 or -1 modulo the period, and keeps it in `least..=most`.
///
/// That it lies there becomes a fact, so the caller has to see to its first value.
fn step(cyclic: &mut Cyclic, carried: Carried, least: &Poly, most: &Poly) -> Option<i128> {
    let phi = Poly::from(carried.phi);
    cyclic.facts.extend([&phi - least, most - &phi]);
    let step = &cyclic.residue(&carried.next.into(), least, most)? - &phi;
    [1, -1].into_iter().find(|&number| cyclic.reduced(&step, &number.into(), &number.into()).is_some())
}
