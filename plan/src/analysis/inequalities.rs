//! Proves that a system of linear inequalities has no integer solution, by Fourier-Motzkin elimination.
//!
//! `x - y - 1 >= 0` bounds `x` from below and `y - x >= 0` from above. Their sum, `-1 >= 0`, is without `x` and holds
//! whenever both do. Variables are eliminated like this until such a contradiction shows, or none are left.

use itertools::Itertools;

use super::poly::{Monomial, Poly};
use crate::budget::Budget;

/// Each elimination can square the number of rows, so the search gives up beyond this many.
const MOST_ROWS: usize = 160;
/// Numbers below this can be multiplied and added in 128 bits.
const LARGEST_NUMBER: i128 = 1 << 56;
/// The rows that are tightened and sorted in one step of the budget.
const ROWS_PER_STEP: usize = 8;

/// `coefficients . variables + constant >= 0`. Of rows with the same coefficients, the tightest sorts first.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct Row {
    coefficients: Vec<i128>,
    constant: i128,
}

impl Row {
    fn new(poly: &Poly, variables: &[Monomial]) -> Self {
        let mut coefficients = vec![0; variables.len()];
        for (atoms, coefficient) in poly.terms() {
            if let Some(at) = variables.iter().position(|variable| *variable == atoms) {
                coefficients[at] = coefficient;
            }
        }
        Self { coefficients, constant: poly.constant_term() }
    }

    fn is_small(&self) -> bool {
        self.coefficients.iter().chain([&self.constant]).all(|number| number.abs() < LARGEST_NUMBER)
    }

    fn is_contradiction(&self) -> bool {
        self.constant < 0 && self.coefficients.iter().all(|&coefficient| coefficient == 0)
    }

    /// The variables are integers, so `2x - 1 >= 0` means `x - 1 >= 0`.
    fn tighten(&mut self) {
        let divisor = self.coefficients.iter().copied().fold(0, num_integer::gcd);
        if divisor > 1 {
            for number in self.coefficients.iter_mut().chain([&mut self.constant]) {
                *number = num_integer::div_floor(*number, divisor);
            }
        }
    }

    /// The sum of multiples of a lower and an upper bound in which their variable cancels.
    fn cancelling(lower: &Self, upper: &Self, variable: usize) -> Self {
        let sum = |x: &i128, y: &i128| x * -upper.coefficients[variable] + y * lower.coefficients[variable];
        Self {
            coefficients: lower.coefficients.iter().zip(&upper.coefficients).map(|(x, y)| sum(x, y)).collect(),
            constant: sum(&lower.constant, &upper.constant),
        }
    }
}

/// Whether the polynomials cannot all be zero or more at once. `false` means "not proved".
/// A product of atoms counts as a variable of its own.
pub fn is_contradictory<'a>(budget: &Budget, system: impl IntoIterator<Item = &'a Poly>) -> bool {
    let system = system.into_iter().collect_vec();
    let products = system.iter().flat_map(|poly| poly.terms()).map(|(atoms, _)| atoms);
    let variables = products.filter(|atoms| !atoms.is_empty()).unique().collect_vec();
    let mut rows = system.iter().map(|poly| Row::new(poly, &variables)).collect_vec();
    while budget.spend(rows.len().div_ceil(ROWS_PER_STEP) as u64).is_ok() {
        simplify(&mut rows);
        if rows.iter().any(Row::is_contradiction) {
            return true;
        }
        match easiest_variable(&rows, variables.len()) {
            Some(variable) if rows.len() <= MOST_ROWS => rows = eliminate(&rows, variable),
            _ => break,
        }
    }
    false
}

fn simplify(rows: &mut Vec<Row>) {
    // Leaving a row out can only make the system easier to satisfy.
    rows.retain(Row::is_small);
    for row in rows.iter_mut() {
        row.tighten();
    }
    rows.sort();
    rows.dedup_by(|looser, tighter| looser.coefficients == tighter.coefficients);
}

/// The rows in which a variable has this sign: 1 for its lower bounds, -1 for its upper ones, and 0 for the rest.
fn with_sign(rows: &[Row], variable: usize, sign: i128) -> impl Iterator<Item = &Row> + Clone {
    rows.iter().filter(move |row| row.coefficients[variable].signum() == sign)
}

/// Prefers a variable whose elimination loses nothing, and then one that makes few rows.
fn easiest_variable(rows: &[Row], variables: usize) -> Option<usize> {
    let count = |variable, sign| with_sign(rows, variable, sign).count();
    // With a coefficient of 1 in all bounds on one side, there is an integer between the bounds if there is a number.
    let is_exact =
        |variable: usize| [1, -1].iter().any(|sign| rows.iter().all(|row| row.coefficients[variable] * sign <= 1));
    let present = (0..variables).filter(|&variable| count(variable, 0) < rows.len());
    present.min_by_key(|&variable| (!is_exact(variable), count(variable, 1) * count(variable, -1)))
}

fn eliminate(rows: &[Row], variable: usize) -> Vec<Row> {
    let pairs = with_sign(rows, variable, 1).cartesian_product(with_sign(rows, variable, -1));
    let sums = pairs.map(|(lower, upper)| Row::cancelling(lower, upper, variable));
    with_sign(rows, variable, 0).cloned().chain(sums).collect()
}
