//! Splits the edges off a loop, so that no index has to be clamped, wrapped or tested in its interior.
//!
//! ```c
//! for (j = 0; j < n; j++)                         y[0] = x[0] + x[1];
//!     y[j] = x[max(j - 1, 0)]             =>      for (j = 1; j < n - 1; j++) y[j] = x[j - 1] + x[j + 1];
//!          + x[min(j + 1, n - 1)];                y[n - 1] = x[n - 2] + x[n - 1];
//! ```
//!
//! Only loops that walk along a stored row are split, since only those will be in lanes. A clamp of the row's number is
//! the same in all lanes, and stays.
//!
//! Which case of a test is the interior's, and how wide the edges are, is a guess. Guards confirm it.

use itertools::Itertools;

use super::prune;
use super::split::{self, Range};
use crate::analysis::poly::Poly;
use crate::cost::nest::USUAL_CHANNELS;
use crate::ir::graph::{Substitution, Value};
use crate::nest::context::Nest;
use crate::nest::legal::cases::{self, Case};
use crate::nest::legal::extents::{self, Extreme};
use crate::nest::loops::{Access, Loop, Statement};
use crate::nest::tree::Tree;

/// A test that changes its outcome further from either end is not about a border.
const WIDEST_EDGE: i128 = 32;
/// The most elements from one stored pixel to the next.
const LONGEST_PIXEL: i128 = 4;

/// The iterations that have to be left out at either end of a loop for some conditions to hold. Each list has lower
/// bounds for that number, which may be negative.
#[derive(Default)]
struct Edges {
    front: Vec<Poly>,
    back: Vec<Poly>,
}

/// What holds in the interior of a loop.
#[derive(Default)]
struct Interior {
    decided: Substitution,
    /// Not negative in any of its iterations.
    needs: Vec<Poly>,
    edges: Edges,
}

pub fn split_borders(nest: &mut Nest, tree: &Tree) -> Option<Tree> {
    super::inside_out(nest, tree, split_if_along_a_row)
}

/// Adds guards only if it succeeds.
fn split_if_along_a_row(nest: &mut Nest, tree: &Tree, lp: &Loop) -> Option<Tree> {
    let has_edges = lp.loops().iter().any(|inner| tree.is_edge(inner));
    if has_edges || !split::may_split(nest, tree, lp) || tree.is_ragged(lp) || !walks_along_a_stored_row(lp) {
        return None;
    }
    let guards = nest.guards.clone();
    let split = split_loop(nest, tree, lp);
    if split.is_none() {
        nest.guards = guards;
    }
    split
}

fn walks_along_a_stored_row(lp: &Loop) -> bool {
    let is_along = |store: &Access| {
        let stride = store.address.coefficient(lp.counter).as_constant();
        stride.is_some_and(|bytes| (1..=LONGEST_PIXEL * i128::from(store.scalar.bytes())).contains(&bytes.abs()))
    };
    lp.accesses().filter(|access| access.is_store).any(is_along) || has_channels(lp)
}

/// Whether the body is one loop, which stores the elements of a pixel and has loops of its own.
fn has_channels(lp: &Loop) -> bool {
    let [Statement::Loop(channels)] = &lp.body[..] else { return false };
    let fills_pixel =
        |store: &Access| store.address.coefficient(lp.counter) == &channels.trips * i128::from(store.scalar.bytes());
    !channels.is_innermost() && channels.accesses().filter(|access| access.is_store).any(fills_pixel)
}

/// The loop as its edges are priced. The interior will take its channels as part of the row.
fn with_few_channels(lp: &Loop) -> Loop {
    let mut edge = lp.clone();
    if let [Statement::Loop(channels)] = &mut edge.body[..]
        && has_channels(lp)
    {
        channels.hints.trips = Some(USUAL_CHANNELS);
    }
    edge
}

fn split_loop(nest: &mut Nest, tree: &Tree, lp: &Loop) -> Option<Tree> {
    let mut interior = Interior::of(nest, tree, lp);
    let [front, back] = [&interior.edges.front, &interior.edges.back]
        .map(|bounds| extents::extreme(nest, Extreme::Greatest, [&[Poly::default()], &bounds[..]].concat()));
    let (front, back) = front.zip(back).filter(|(front, back)| !front.is_zero() || !back.is_zero())?;
    let inside = interior.specialize(nest, lp);

    let trips = &(&lp.trips - &front) - &back;
    nest.guards.assume(&nest.graph, &(&trips - 1)).ok()?;
    let position = &front + &Poly::from(nest.add_counter(&trips));
    for need in interior.needs.iter().unique() {
        extents::assume(nest, &need.substitute(lp.counter, &position))?;
    }
    let edge = with_few_channels(lp);
    let ranges = [
        Range { lp: &edge, first: Poly::default(), trips: front.clone(), is_edge: true },
        Range { lp: &inside, first: front, trips, is_edge: false },
        Range { lp: &edge, first: &lp.trips - &back, trips: back, is_edge: true },
    ];
    Some(split::split(nest, tree, lp.counter, &ranges))
}

impl Interior {
    /// Operands come first, so `min(max(j, 0), n)` has a polynomial to compare by the time that its turn comes.
    fn of(nest: &mut Nest, tree: &Tree, lp: &Loop) -> Self {
        let mut interior = Self::default();
        let counts = lp.loops().into_iter().flat_map(|each| each.trips.atoms());
        for value in nest.graph.cone(lp.values().into_iter().chain(counts)) {
            if !tree.changes_in(nest, lp, [value]) {
                continue;
            }
            let current = nest.graph.substitute(value, &mut interior.decided);
            let Some(choice) = cases::of(nest, current) else { continue };
            let Some((case, edges)) = interior.likeliest_case(nest, tree, lp, value, choice.cases) else { continue };
            interior.decided.insert(value, case.outcome);
            interior.needs.extend(choice.needs.into_iter().chain(case.conditions));
            interior.edges.front.extend(edges.front);
            interior.edges.back.extend(edges.back);
        }
        interior
    }

    /// The case that applies in all but a few iterations. If only symbols say how few, it is the one in which most
    /// accesses move along with the loop: `j - radius` is taken to be positive, and `j - width` negative.
    fn likeliest_case(
        &self,
        nest: &mut Nest,
        tree: &Tree,
        lp: &Loop,
        value: Value,
        cases: Vec<Case>,
    ) -> Option<(Case, Edges)> {
        let mut candidates = Vec::new();
        for case in cases {
            let edges = Edges::of(nest, lp, &case.conditions)?;
            if edges.are_narrow(lp) || case.is_usual {
                return Some((case, edges));
            }
            let moving = self.moving_accesses(nest, tree, lp, value, case.outcome);
            candidates.push((case, edges, moving));
        }
        let is_telling = !candidates.iter().map(|(.., moving)| moving).all_equal();
        let addresses = lp.accesses().flat_map(|access| access.address.atoms());
        let counts = lp.loops().into_iter().flat_map(|each| each.trips.atoms());
        let is_in_index = nest.graph.cone(addresses.chain(counts)).contains(&value);
        let rank = |(_, edges, moving): &(Case, Edges, usize)| (*moving, !edges.grow_with(lp), -edges.constant_part());
        let (case, edges, _) = candidates.into_iter().max_by_key(rank)?;
        // The input of a convolution may have another width than its output.
        let has_window = lp.loops()[1..].iter().any(|inner| case.conditions.iter().any(|each| each.has(inner.counter)));
        let is_border = if edges.grow_with(lp) { is_telling && has_window } else { is_telling || is_in_index };
        (is_border && edges.constant_part() <= WIDEST_EDGE).then_some((case, edges))
    }

    /// How many accesses are made, at addresses that change in the loop, if a value has this outcome.
    fn moving_accesses(&self, nest: &mut Nest, tree: &Tree, lp: &Loop, value: Value, outcome: Value) -> usize {
        let mut decided = self.decided.clone();
        decided.insert(value, outcome);
        let mut count = 0;
        for nested in lp.nested_accesses() {
            let conditions = nested.loops.iter().map(|each| each.guard).chain([nested.access.when]);
            let conditions = conditions.map(|each| nest.graph.substitute(each, &mut decided)).collect_vec();
            let atoms =
                nested.access.address.atoms().map(|atom| nest.graph.substitute(atom, &mut decided)).collect_vec();
            let leaves = nest.graph.leaves(atoms);
            let follows = |leaf: &Value| {
                *leaf == lp.counter || tree.closed_forms.get(leaf).is_some_and(|form| form.has(lp.counter))
            };
            let is_made = !conditions.iter().any(|&each| nest.graph.is_false(each));
            count += usize::from(is_made && leaves.iter().any(follows));
        }
        count
    }

    /// The loop as it is in the interior.
    fn specialize(&mut self, nest: &mut Nest, lp: &Loop) -> Loop {
        let Self { decided, needs, .. } = self;
        let mut inside = lp.clone();
        inside.change_accesses(&mut |access| access.address = cases::refine(nest, &access.address, decided, needs));
        inside.change_loops(&mut |each| each.trips = cases::refine(nest, &each.trips, decided, needs));
        inside.substitute(&mut nest.graph, decided);
        prune::remove_dead_statements(&mut nest.graph, &mut inside);
        inside
    }
}

impl Edges {
    /// `None` unless the loop's counter moves each condition. A step that is a symbol is taken to be positive.
    fn of(nest: &Nest, lp: &Loop, conditions: &[Poly]) -> Option<Self> {
        let mut edges = Self::default();
        for condition in conditions {
            let (_, step) = condition.coefficient(lp.counter).terms().exactly_one().ok()?;
            if is_diagonal(nest, lp, condition, step) {
                return None;
            }
            let worst = if step > 0 { Poly::default() } else { &lp.trips - 1 };
            let deficit = -&nest.guards.clone().least(&nest.graph, &condition.substitute(lp.counter, &worst))?;
            let width = match deficit.as_constant() {
                Some(deficit) => num_integer::div_ceil(deficit, step.abs()).into(),
                None => deficit,
            };
            if step > 0 { edges.front.push(width) } else { edges.back.push(width) }
        }
        Some(edges)
    }

    fn widths(&self) -> impl Iterator<Item = &Poly> {
        self.front.iter().chain(&self.back)
    }

    fn constant_part(&self) -> i128 {
        self.widths().map(|width| width.constant_term().max(0)).sum()
    }

    /// Whether they are constants, and a small part of the loop.
    fn are_narrow(&self, lp: &Loop) -> bool {
        let widest = lp.trips.as_constant().map_or(WIDEST_EDGE, |trips| WIDEST_EDGE.min(trips / 4));
        let is_known = |width: &Poly| {
            width.terms().all(|(atoms, factor)| atoms.is_empty() || factor < 0 && lp.trips.has(atoms[0]))
        };
        self.widths().all(is_known) && self.constant_part() <= widest
    }

    /// Whether a longer loop has wider edges.
    fn grow_with(&self, lp: &Loop) -> bool {
        let grows = |width: &Poly, atom| {
            width.coefficient(atom).constant_term() * lp.trips.coefficient(atom).constant_term() > 0
        };
        self.widths().any(|width| lp.trips.atoms().any(|atom| grows(width, atom)))
    }
}

/// Whether a condition is like `j <= i`, for an outer `i`: it has no interior that all rows share.
fn is_diagonal(nest: &Nest, lp: &Loop, condition: &Poly, step: i128) -> bool {
    let own = lp.counters_inside_out();
    let mut outer = nest.guards.counters.iter().map(|&(counter, _)| counter).filter(|counter| !own.contains(counter));
    outer.any(|counter| condition.coefficient(counter).terms().any(|(_, factor)| factor.signum() != step.signum()))
}
