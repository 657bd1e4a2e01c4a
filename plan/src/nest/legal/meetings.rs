//! Finds the pairs of iterations in which two accesses touch the same byte.
//!
//! `a[i + 1][j]` and `a[i][j + 1]` meet where the second access's `i` is one more than the first's and its `j` one less.
//! Such pairs are the solutions of a system of inequalities, in which the second access has counters of its own. Every
//! question about a dependence adds some inequalities and asks whether a solution may remain.

use itertools::Itertools;

use super::cases::{self, Case};
use super::subscripts;
use crate::Budget;
use crate::analysis::inequalities::is_contradictory;
use crate::analysis::poly::Poly;
use crate::analysis::range;
use crate::ir::op::Binary;
use crate::nest::context::Nest;
use crate::nest::loops::{Loop, NestedAccess};
use crate::nest::probe::Layout;
use crate::nest::tree::Tree;

/// What comparing two accesses takes from the budget.
const STEPS_PER_PAIR: u64 = 50;
/// A guard with a larger constant only says that something does not wrap, which is of no use here.
const LARGEST_USEFUL_CONSTANT: i128 = 1 << 24;

/// Every polynomial here stands for the claim that it is not negative.
pub struct Meetings {
    /// What holds in any pair of iterations.
    known: Vec<Poly>,
    /// The accesses meet where all of one of these lists hold.
    ways: Vec<Vec<Poly>>,
    budget: Budget,
}

/// Whether subscripts decide if two accesses depend on each other. [`overlaps`](super::overlaps) keeps all other
/// pairs apart.
pub fn are_related(nest: &Nest, a: &NestedAccess, b: &NestedAccess) -> bool {
    let (a, b) = (a.access, b.access);
    a.family == b.family && (a.is_store || b.is_store) && nest.form.aliases.evidence(a.origin, b.origin).is_none()
}

/// Whether the statements at these positions of a loop's body depend on no other while that loop runs once.
pub fn stand_alone(nest: &mut Nest, tree: &Tree, lp: &Loop, positions: &[usize]) -> bool {
    let accesses = tree.root.nested_accesses();
    let inside = accesses.iter().filter_map(|nested| Some((nested, nested.depth_of(lp.counter)?)));
    let (chosen, others): (Vec<_>, Vec<_>) =
        inside.partition(|&(nested, depth)| positions.contains(&nested.positions[depth]));
    let mut pairs = chosen.into_iter().cartesian_product(others);
    pairs.all(|((a, depth), (b, _))| !are_related(nest, a, b) || !Meetings::of(nest, tree, a, b, depth).exist())
}

impl Meetings {
    /// The outermost `shared` loops are in the same iteration for both. In the others, `b` has the second counters.
    ///
    /// This may add guards, such as that a row is no longer than the distance between rows.
    pub fn of(nest: &mut Nest, tree: &Tree, a: &NestedAccess, b: &NestedAccess, shared: usize) -> Self {
        // `a[i * ld + j]` and `a[i * ld + ld + j]` show that `ld` is the length of a row only if each has its own `i`.
        let are_rows_apart = |lp: &&Loop| {
            let row = a.access.address.coefficient(lp.counter);
            row.degree() > 0 && (&a.access.address - &b.access.address).atoms().any(|atom| row.has(atom))
        };
        let are_affine = tree.is_affine(nest, &a.access.address) && tree.is_affine(nest, &b.access.address);
        if let Some(depth) = a.loops[..shared].iter().position(are_rows_apart).filter(|_| are_affine) {
            let mut meetings = Self::of(nest, tree, a, b, depth);
            let distances = a.loops[depth..shared].iter().map(|lp| nest.distance(lp.counter));
            meetings.known.extend(distances.flat_map(|distance| between(&distance, 0, 0)));
            return meetings;
        }

        let [when_a, when_b] = [a, b].map(|nested| conditions(nest, tree, nested));
        let own_loops = &b.loops[shared..];
        let for_b = |poly: &Poly| {
            let is_own = |atom| own_loops.iter().any(|lp| lp.counter == atom);
            poly.map_atoms(|atom| Poly::from(if is_own(atom) { nest.second_counter(atom) } else { atom }))
        };
        // A count from the data may be another for each access.
        let bounds = |lp: &Loop| bounds(lp).into_iter().filter(|bound| tree.is_affine(nest, bound));
        let mut known = a.loops.iter().flat_map(|lp| bounds(lp)).collect_vec();
        known.extend(own_loops.iter().flat_map(|lp| bounds(lp)).map(|bound| for_b(&bound)));
        known.extend(when_a.into_iter().chain(when_b.iter().map(for_b)));

        let budget = nest.graph.budget.clone();
        let layout = nest.probe.as_ref().and_then(|probe| probe.layouts.get(&a.access.family).copied());
        let mut can_be_compared = are_affine || layout.is_some() || are_in_one_row(nest, tree, a, b, shared);
        match layout {
            Some(Layout::RowPerIteration) if shared == 0 => {
                known.extend(between(&nest.distance(tree.root.counter), 0, 0));
            }
            Some(Layout::RowPerSlot) => match [a, b].map(|nested| tree.load_of_row(nest, nested.access)) {
                [Some(of_a), Some(of_b)] => known.extend(between(&(&of_a.address - &for_b(&of_b.address)), 0, 0)),
                _ => can_be_compared = false,
            },
            _ => {}
        }
        if !can_be_compared || budget.spend(STEPS_PER_PAIR).is_err() {
            let in_any_iterations = Vec::new();
            return Self { known, ways: vec![in_any_iterations], budget };
        }
        let mut gap = &a.access.address - &for_b(&b.access.address);
        if matches!(layout, Some(Layout::Aligned | Layout::RowPerSlot)) {
            gap = gap.filter(|atoms| !atoms.iter().any(|atom| nest.graph.pointers.contains(atom)));
        }
        let overlapping = 1 - i128::from(a.access.scalar.bytes())..=i128::from(b.access.scalar.bytes()) - 1;
        let ways = subscripts::ways_to_lie_in(&nest.graph, &mut nest.guards, &gap, &overlapping);
        let mut meetings = Self { known, ways, budget };
        meetings.add_facts_about_symbols(nest);
        meetings
    }

    fn add_facts_about_symbols(&mut self, nest: &Nest) {
        let system = self.known.iter().chain(self.ways.iter().flatten());
        let symbols = system.flat_map(Poly::atoms).unique().collect_vec();
        for fact in nest.guards.assumptions() {
            let is_relevant = fact.atoms().all(|atom| symbols.contains(&atom));
            if is_relevant && fact.degree() == 1 && fact.constant_term().abs() < LARGEST_USEFUL_CONSTANT {
                self.known.push(fact.clone());
            }
        }
        for symbol in symbols {
            let (lowest, _) = range::of_value(&nest.graph, symbol);
            if lowest >= 0 {
                self.known.push(symbol.into());
            }
        }
    }

    /// Whether the accesses may meet at all.
    pub fn exist(&self) -> bool {
        self.include(&[])
    }

    /// Whether they may meet in iterations in which none of these polynomials is negative.
    pub fn include(&self, conditions: &[Poly]) -> bool {
        self.ways.iter().any(|way| !is_contradictory(&self.budget, self.known.iter().chain(way).chain(conditions)))
    }
}

/// Whether all that the data add to two addresses is the same, and fixed in one iteration of the `shared` loops.
fn are_in_one_row(nest: &Nest, tree: &Tree, a: &NestedAccess, b: &NestedAccess, shared: usize) -> bool {
    let from_data =
        |address: &Poly| address.filter(|atoms| atoms.iter().any(|&atom| !tree.is_affine(nest, &atom.into())));
    let row = from_data(&a.access.address);
    let is_fixed =
        |nested: &NestedAccess| nested.loops[shared..].iter().all(|lp| !tree.changes_in(nest, lp, row.atoms()));
    row == from_data(&b.access.address) && is_fixed(a) && is_fixed(b)
}

/// The conditions for a polynomial to lie in `low..=high`.
pub fn between(poly: &Poly, low: i128, high: i128) -> [Poly; 2] {
    [poly - low, &-poly + high]
}

/// What the condition of an access says of the counters. `if (j > 0) use(a[i][j - 1]);` never reaches the row before.
fn conditions(nest: &mut Nest, tree: &Tree, nested: &NestedAccess) -> Vec<Poly> {
    let bounds = nested.loops.iter().flat_map(|lp| bounds(lp)).collect_vec();
    let mut conditions = Vec::new();
    for condition in nest.graph.parts(nested.access.when, Binary::And) {
        let negated = nest.graph.as_not(condition);
        let Some(choice) = cases::of(nest, negated.unwrap_or(condition)) else { continue };
        let is_possible = |case: &Case| {
            nest.graph.is_true(case.outcome) == negated.is_none()
                && !is_contradictory(&nest.graph.budget, bounds.iter().chain(&case.conditions))
        };
        // A rewrite may have given the loops other counters than those that the cases are in.
        let is_own = |atom| !nest.guards.is_counter(atom) || nested.depth_of(atom).is_some();
        let mut polys = choice.cases.iter().flat_map(|case| &case.conditions);
        if polys.all(|poly| poly.atoms().all(is_own) && tree.is_affine(nest, poly))
            && choice.needs.iter().all(|need| nest.guards.always_holds(&nest.graph, need))
            && let Ok(case) = choice.cases.into_iter().filter(is_possible).exactly_one()
        {
            conditions.extend(case.conditions);
        }
    }
    conditions
}

fn bounds(lp: &Loop) -> [Poly; 2] {
    let counter = Poly::from(lp.counter);
    let iterations_left = &(&lp.trips - &counter) - 1;
    [counter, iterations_left]
}
