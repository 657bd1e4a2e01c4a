//! Splits the distance between two flat addresses into one equation for each dimension.
//!
//! `i * ld + j` is two-dimensional only if `ld` covers the span of `j`. That becomes a guard.

use std::ops::RangeInclusive;

use itertools::Itertools;

use super::meetings::between;
use crate::analysis::guards::Guards;
use crate::analysis::poly::{Monomial, Poly};
use crate::ir::graph::Graph;

/// A constant stride this many times the next smaller one is taken for the length of a row.
pub(super) const LEAST_ROW: i128 = 16;
const MOST_ROWS_APART: i128 = 3;
const MOST_DIMENSIONS: u32 = 4;
/// A remainder is right after any number of steps, so a long division may stop here.
const MOST_DIVISION_STEPS: u32 = 32;

/// A distance as `rows * row_bytes + within_row`.
struct Split {
    rows: Poly,
    row_bytes: Poly,
    within_row: Poly,
    /// The only values of `rows` for which the distance can be in the range that was asked about.
    possible_rows: RangeInclusive<i128>,
}

/// The ways in which `gap` can lie in a range, each a list of polynomials that are not negative.
pub fn ways_to_lie_in(graph: &Graph, guards: &mut Guards, gap: &Poly, range: &RangeInclusive<i128>) -> Vec<Vec<Poly>> {
    ways(graph, guards, gap, range, MOST_DIMENSIONS)
}

fn ways(graph: &Graph, guards: &mut Guards, gap: &Poly, range: &RangeInclusive<i128>, splits: u32) -> Vec<Vec<Poly>> {
    let split = if splits > 0 { split(graph, guards, gap, range) } else { None };
    let Some(Split { rows, row_bytes, within_row, possible_rows }) = split else {
        return vec![between(gap, *range.start(), *range.end()).into()];
    };
    let mut all = Vec::new();
    for row in possible_rows {
        let gap = &within_row + &(&row_bytes * row);
        for mut way in ways(graph, guards, &gap, range, splits - 1) {
            way.extend(between(&rows, row, row));
            all.push(way);
        }
    }
    all
}

/// Adds guards only if it succeeds.
fn split(graph: &Graph, guards: &mut Guards, gap: &Poly, range: &RangeInclusive<i128>) -> Option<Split> {
    let row_bytes = row_bytes(guards, gap)?;
    let (rows, within_row) = divide(gap, &row_bytes)?;
    let mut trial = guards.clone();
    let reach_up = &-&trial.least(graph, &within_row)? + *range.end();
    let reach_down = &trial.greatest(graph, &within_row)? - *range.start();
    trial.assume(graph, &(&row_bytes - 1)).ok()?;
    let rows_up = rows_to_exceed(graph, &mut trial, &row_bytes, &reach_up)?;
    let rows_down = rows_to_exceed(graph, &mut trial, &row_bytes, &reach_down)?;
    *guards = trial;
    Some(Split { rows, row_bytes, within_row, possible_rows: 1 - rows_down..=rows_up - 1 })
}

/// The fewest rows that can be assumed to be longer than `reach`, which this then assumes.
fn rows_to_exceed(graph: &Graph, guards: &mut Guards, row_bytes: &Poly, reach: &Poly) -> Option<i128> {
    (1..=MOST_ROWS_APART).find(|&rows| {
        let spare = &(&(row_bytes * rows) - reach) - 1;
        // A guard that long rows would always fail is of no use.
        let only_shrinks = spare.degree() > 0 && spare.terms().all(|(atoms, factor)| atoms.is_empty() || factor < 0);
        let is_hopeless = row_bytes.degree() > 0 && only_shrinks;
        !is_hopeless && guards.assume(graph, &spare).is_ok()
    })
}

/// The longest stride that the counters move by. Where several are multiples of one polynomial, their common divisor.
pub(super) fn row_bytes(guards: &Guards, gap: &Poly) -> Option<Poly> {
    let mut strides = Vec::new();
    for &(counter, _) in &guards.counters {
        let stride = gap.coefficient(counter);
        if let Some((_, factor)) = leading_term(&stride) {
            strides.push(without_diagonal(&stride * factor.signum(), gap));
        }
    }
    let rank = |stride: &&Poly| (stride.degree(), std::cmp::Reverse(stride.terms().count()), stride.content());
    let longest = strides.iter().max_by_key(rank)?;
    let unit = longest.divide_exactly(longest.content())?;
    let multiples = strides.iter().filter(|stride| stride.divide_exactly(stride.content()).as_ref() == Some(&unit));
    let mut factors = multiples.map(Poly::content).sorted().rev().collect_vec();
    if longest.degree() == 0 {
        let last_row = factors.iter().tuple_windows().position(|(&long, &short)| long >= short * LEAST_ROW)?;
        factors.truncate(last_row + 1);
    }
    Some(&unit * factors.into_iter().fold(0, num_integer::gcd))
}

/// `a[j][j]` moves by a row and an element. Where those are constants, only another term of the gap shows which is which.
fn without_diagonal(stride: Poly, gap: &Poly) -> Poly {
    let Some(bytes) = stride.as_constant() else { return stride };
    let factors = gap.terms().filter(|(atoms, _)| !atoms.is_empty()).map(|(_, factor)| factor.abs());
    let nearly_as_long = factors.filter(|&factor| (bytes - factor) * LEAST_ROW <= factor);
    nearly_as_long.fold(bytes, i128::min).into()
}

fn leading_term(poly: &Poly) -> Option<(Monomial, i128)> {
    poly.terms().max_by_key(|(atoms, _)| atoms.len())
}

/// The quotient and the remainder.
pub(super) fn divide(dividend: &Poly, divisor: &Poly) -> Option<(Poly, Poly)> {
    let leading = leading_term(divisor)?;
    let mut quotient = Poly::default();
    let mut remainder = dividend.clone();
    for _ in 0..MOST_DIVISION_STEPS {
        let Some(term) = remainder.terms().find_map(|term| divide_term(term, &leading)) else { break };
        let part = Poly::from_iter([term]);
        quotient = &quotient + &part;
        remainder = &remainder - &(&part * divisor);
    }
    Some((quotient, remainder))
}

/// The quotient by a constant is the nearest integer, and that by any other term has to be exact. `None` stands for zero.
fn divide_term(term: (Monomial, i128), divisor: &(Monomial, i128)) -> Option<(Monomial, i128)> {
    let (mut atoms, factor) = term;
    let (divisor_atoms, divisor_factor) = divisor;
    if divisor_atoms.is_empty() {
        let nearest = num_integer::div_floor(factor + divisor_factor / 2, *divisor_factor);
        return (nearest != 0).then_some((atoms, nearest));
    }
    for atom in divisor_atoms {
        let position = atoms.iter().position(|each| each == atom)?;
        atoms.remove(position);
    }
    (factor % divisor_factor == 0).then_some((atoms, factor / divisor_factor))
}
