//! Splits the distance between two flat addresses into one equation for each dimension.
//!
//! `i * ld + j` is two-dimensional only if `ld` covers the span of `j`. That becomes a guard.

use itertools::Itertools;

use super::tree::Facts;
use crate::analysis::poly::{Monomial, Poly};

/// A constant stride this many times the next smaller one is taken for the length of a row.
const LEAST_ROW: i128 = 16;
const MOST_ROWS_APART: i128 = 3;

fn leading(poly: &Poly) -> Option<(Monomial, i128)> {
    poly.terms().max_by_key(|term| term.0.len())
}

/// The quotient and the remainder.
fn divide(poly: &Poly, stride: &Poly) -> Option<(Poly, Poly)> {
    let (lead, factor) = leading(stride)?;
    let (mut quotient, mut rest) = (Poly::default(), poly.clone());
    let part = |rest: &Poly| {
        rest.terms().find_map(|(mut atoms, coefficient)| {
            if atoms.is_empty() && lead.is_empty() {
                return Some((atoms, num_integer::div_floor(coefficient + factor / 2, factor)))
                    .filter(|term| term.1 != 0);
            }
            lead.iter()
                .try_for_each(|atom| atoms.iter().position(|each| each == atom).map(|at| _ = atoms.remove(at)))?;
            (coefficient % factor == 0).then_some((atoms, coefficient / factor))
        })
    };
    for _ in 0..32 {
        let Some(part) = part(&rest).map(|term| Poly::from_iter([term])) else { break };
        (quotient, rest) = (&quotient + &part, &rest - &(&part * stride));
    }
    Some((quotient, rest))
}

impl Facts {
    /// The ways in which `gap` can lie in `low..=high`, each a list of polynomials that are not negative.
    pub fn ways_to_overlap(&mut self, gap: &Poly, low: i128, high: i128, dimensions: u32) -> Vec<Vec<Poly>> {
        let Some((rows, within, stride, apart)) = dimensions.checked_sub(1).and_then(|_| self.split(gap, low, high))
        else {
            return vec![vec![gap - low, &-gap + high]];
        };
        let mut ways = Vec::new();
        for row in apart {
            for mut way in self.ways_to_overlap(&(&within + &(&stride * row)), low, high, dimensions - 1) {
                way.extend([&rows - row, &-&rows + row]);
                ways.push(way);
            }
        }
        ways
    }

    /// The longest stride that the counters move by.
    fn row_stride(&self, gap: &Poly) -> Option<Poly> {
        let strides =
            self.guards.counters.iter().map(|counter| gap.coefficient(counter.0)).filter(|stride| !stride.is_zero());
        let strides = strides.map(|stride| &stride * leading(&stride).map_or(1, |lead| lead.1.signum())).collect_vec();
        let longest = strides
            .iter()
            .max_by_key(|stride| (stride.degree(), -(stride.terms().count() as i32), stride.content()))?;
        let shape = longest.divide_exactly(longest.content())?;
        let multiples =
            strides.iter().filter(|stride| stride.divide_exactly(stride.content()).as_ref() == Some(&shape));
        let mut multiples = multiples.map(Poly::content).sorted().rev().collect_vec();
        if longest.degree() == 0 {
            let rows = multiples.iter().tuple_windows().position(|(long, short)| *long >= short * LEAST_ROW)?;
            multiples.truncate(rows + 1);
        }
        Some(&shape * multiples.into_iter().fold(0, num_integer::gcd))
    }

    /// `gap` as rows and bytes within a row, the row's length, and how many rows apart an overlap can be.
    fn split(
        &mut self,
        gap: &Poly,
        low: i128,
        high: i128,
    ) -> Option<(Poly, Poly, Poly, std::ops::RangeInclusive<i128>)> {
        let (stride, graph, mut guards) = (self.row_stride(gap)?, &self.graph, self.guards.clone());
        let (rows, within) = divide(gap, &stride)?;
        let reaches = [&-&guards.least(graph, &within)? + high, &guards.greatest(graph, &within)? - low];
        guards.assume(graph, &(&stride - 1)).ok()?;
        let [above, below] = reaches.map(|reach| {
            (1..=MOST_ROWS_APART).find(|&rows| {
                let spare = &(&(&stride * rows) - &reach) - 1;
                // A guard that long rows would always fail is of no use.
                let is_hopeless = stride.degree() > 0
                    && spare.degree() > 0
                    && spare.terms().all(|(atoms, c)| atoms.is_empty() || c < 0);
                !is_hopeless && guards.assume(graph, &spare).is_ok()
            })
        });
        let apart = 1 - below?..=above? - 1;
        self.guards = guards;
        Some((rows, within, stride, apart))
    }
}
