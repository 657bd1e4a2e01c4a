//! Lets an inner loop read the samples of a ring buffer from a plain row on the stack.
//!
//! ```c
//! ring[at] = x[i];                                 row[n - 1 + i - first] = x[i];
//! for (t = 0; t < n; t++)                  =>      if (i == first) copy the n - 1 older samples from ring to row;
//!     use(ring[(at + n - t) % n]);                 for (t = 0; t < n; t++) use(row[n - 1 + i - first - t]);
//!                                                  ring[at] = x[i];
//! ```
//!
//! `first` is the first of the iterations that run together. In the ring, each of them overwrites a sample that the one
//! before it still needs. In the row none does, and what they load lies side by side.

use crate::analysis::poly::Poly;
use crate::cost::nest::MOST_COPIES;
use crate::ir::form::Hints;
use crate::ir::graph::Graph;
use crate::nest::context::{Nest, Ring};
use crate::nest::loops::{Access, Family, Loop, Statement};
use crate::nest::tree::{Scratch, Tree};

pub fn unwrap_ring(nest: &mut Nest, tree: &Tree) -> Option<Tree> {
    let ring = nest.ring.clone()?;
    let mut parts = tree.parts();
    let is_in_ring = |statement: &Statement| statement.as_access().is_some_and(|access| access.family == Family::Ring);
    let store = parts.root.body.remove(parts.root.body.iter().position(is_in_ring)?).as_access()?.clone();
    let load = tree.root.accesses().find(|access| access.family == Family::Ring && !access.is_store)?;
    let size = i128::from(store.scalar.bytes());
    let used = &(&ring.oldest + i128::from(MOST_COPIES)) * size;
    let mut scratch = Scratch::new(&mut nest.graph, MOST_COPIES);
    scratch.reserve(&used)?;

    let own_copy = &Poly::from(tree.root.counter) - &Poly::from(scratch.first_iteration);
    let first_sample = &Poly::from(scratch.buffer) + &(&ring.oldest * size);
    let newest = &first_sample + &(&own_copy * size);
    parts.root.change_accesses(&mut |access| {
        if access.family == Family::Ring {
            access.address = &newest - &(&ring.age * size);
            access.family = Family::Unwrapped;
        }
    });
    parts.root.change_loops(&mut |lp| {
        if lp.is_innermost() && lp.accesses().any(|access| access.family == Family::Unwrapped) {
            drop_unused_carried(&nest.graph, lp);
        }
    });

    let new_store = Access { address: newest, family: Family::Unwrapped, ..store.clone() };
    let fills = fill_loops(nest, &ring, load, &first_sample);
    scratch.fills = fills.iter().map(|lp| lp.counter).collect();
    let first_loop = parts.root.first_segment().len();
    let inserted = [Statement::Access(new_store)].into_iter().chain(fills.map(Statement::Loop));
    parts.root.body.splice(first_loop..first_loop, inserted);
    parts.root.body.push(Statement::Access(store));
    parts.scratch = Some(scratch);
    Some(Tree::new(nest, parts))
}

/// Such as the index with which the loop went round the ring.
fn drop_unused_carried(graph: &Graph, lp: &mut Loop) {
    for carried in lp.carried.clone() {
        let mut without = lp.clone();
        without.carried.retain(|other| other.phi != carried.phi);
        if !graph.leaves(without.values()).contains(&carried.phi) {
            *lp = without;
        }
    }
}

/// The loops that copy the older samples to just below `first_sample`: those on this side of the ring's end, and the rest.
fn fill_loops(nest: &mut Nest, ring: &Ring, load: &Access, first_sample: &Poly) -> [Loop; 2] {
    let size = i128::from(load.scalar.bytes());
    let step = ring.direction * size;
    let graph = &mut nest.graph;
    let before_end = if ring.direction > 0 { ring.slot.clone() } else { &(&ring.length - &ring.slot) - 1 };
    let before_end = before_end.materialize(graph);
    let oldest = ring.oldest.materialize(graph);
    let near = Poly::from(graph.min(before_end, oldest));
    let far = &ring.oldest - &near;

    let own_cell = &ring.cells.start + &(&ring.slot * size);
    let wrapped_cell = &own_cell + &(&ring.length * step);
    let mut fill = |count: Poly, cell_of_age_zero: &Poly, first_age: &Poly, age_step: i128| {
        let counter = nest.add_counter(&count);
        let age = first_age + &(&Poly::from(counter) * age_step);
        let graph = &mut nest.graph;
        let from =
            Access { address: cell_of_age_zero - &(&age * step), value: graph.define_like(load.value), ..load.clone() };
        let to = Access {
            is_store: true,
            address: first_sample - &(&age * size),
            family: Family::Unwrapped,
            ..from.clone()
        };
        let trips = count.materialize(graph);
        let is_empty = graph.less_than(trips, 1);
        Loop {
            counter,
            trips: count,
            until: None,
            guard: graph.truth(true),
            may_be_empty: true,
            entered: graph.not(is_empty),
            carried: vec![],
            results: vec![],
            body: vec![Statement::Access(from), Statement::Access(to)],
            hints: Hints::default(),
            bulk: false,
            runs_in_turn: false,
        }
    };
    [fill(near, &own_cell, &1.into(), 1), fill(far, &wrapped_cell, &ring.oldest, -1)]
}
