//! Proves that a system of linear inequalities has no integer solution, by Fourier-Motzkin elimination.

use itertools::Itertools;

use super::poly::Poly;

const MOST_ROWS: usize = 160;
const LARGEST: i128 = 1 << 56;

/// `coefficients . variables + constant >= 0`, with the constant last.
type Row = Vec<i128>;

/// Each polynomial is not negative. A product of atoms counts as a variable of its own. `true` means "not disproved".
pub fn may_hold<'a>(system: impl IntoIterator<Item = &'a Poly>) -> bool {
    let system = system.into_iter().collect_vec();
    let variables = system.iter().flat_map(|poly| poly.terms()).map(|term| term.0).filter(|atoms| !atoms.is_empty());
    let variables = variables.unique().collect_vec();
    let row = |poly: &&Poly| {
        let mut row = vec![0; variables.len() + 1];
        for (atoms, coefficient) in poly.terms() {
            row[variables.iter().position(|variable| *variable == atoms).unwrap_or(variables.len())] = coefficient;
        }
        row
    };
    let mut rows = system.iter().map(row).collect_vec();
    loop {
        // Leaving a row out can only make the system easier to satisfy.
        rows.retain(|row| row.iter().all(|number| number.abs() < LARGEST));
        rows.iter_mut().for_each(tighten);
        rows.sort();
        rows.dedup_by(|looser, tighter| looser[..variables.len()] == tighter[..variables.len()]);
        if rows.iter().any(|row| row[..variables.len()].iter().all(|&c| c == 0) && row[variables.len()] < 0) {
            return false;
        }
        let count = |at: usize, sign: i128| rows.iter().filter(|row| row[at].signum() == sign).count();
        let present = (0..variables.len()).filter(|&at| count(at, 0) < rows.len());
        // Eliminating a variable loses nothing if all its bounds on one side have the coefficient 1.
        let is_exact = |at: usize| [1, -1].iter().any(|sign| rows.iter().all(|row| row[at] * sign <= 1));
        let Some(at) =
            present.min_by_key(|&at| (!is_exact(at), count(at, 1) * count(at, -1))).filter(|_| rows.len() <= MOST_ROWS)
        else {
            return true;
        };
        let [lower, upper, rest] = [1, -1, 0].map(|sign| rows.iter().filter(move |row| row[at].signum() == sign));
        let combined =
            lower.cartesian_product(upper).map(|(a, b)| a.iter().zip(b).map(|(x, y)| x * -b[at] + y * a[at]).collect());
        rows = rest.cloned().chain(combined).collect();
    }
}

/// Integer variables let a common factor round the constant down.
fn tighten(row: &mut Row) {
    let divisor = row[..row.len() - 1].iter().fold(0, |divisor, &coefficient| num_integer::gcd(divisor, coefficient));
    if divisor > 1 {
        row.iter_mut().for_each(|number| *number = num_integer::div_floor(*number, divisor));
    }
}
