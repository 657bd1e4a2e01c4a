//! When exits are taken, and what conditions say about polynomials.
//!
//! The exit of `for (i = 0; i < n; i += 4)` claims that `4 * counter + 4 - n` is not negative, which it first is in
//! iteration `(n - 1) / 4`. The exit of `for (p = a; p != end; p++)` claims that a polynomial is zero, but only modulo
//! the size of its type, so its iteration comes with the need that nothing wraps on the way there.

use super::affine::{Affine, Linear};
use super::poly::Poly;
use crate::ir::graph::{Graph, Value};
use crate::ir::op::{Binary, Compare};

/// What an integer comparison says of a polynomial.
pub enum Claim {
    NotNegative(Linear),
    /// Modulo two to this power.
    Zero(Linear, u32),
    NotZero(Linear, u32),
}

impl Affine {
    /// `None` unless the condition compares integers whose difference only counters change.
    pub fn claim(&mut self, graph: &mut Graph, condition: Value) -> Option<Claim> {
        let (test, a, b, holds) = graph.as_test(condition)?;
        let mut side = |value| match test {
            Compare::Equal => Some(self.of(graph, value)),
            Compare::SignedLess => self.exactly(graph, value, true),
            Compare::UnsignedLess => self.exactly(graph, value, false),
            _ => None,
        };
        let x = side(a)?;
        let y = side(b)?;
        let excess = &x.poly - &y.poly;
        if !self.is_affine(graph, &excess) {
            return None;
        }
        let linear = |poly| Linear::congruent(poly, [x.needs, y.needs].concat());
        let bits = graph.scalar(a).bits();
        Some(match (test, holds) {
            (Compare::Equal, true) => Claim::Zero(linear(excess), bits),
            (Compare::Equal, false) => Claim::NotZero(linear(excess), bits),
            (_, true) => Claim::NotNegative(linear(&-&excess - 1)),
            (_, false) => Claim::NotNegative(linear(excess)),
        })
    }

    /// The first iteration in which `condition` holds, provided that the result is not negative.
    pub fn first_exit(&mut self, graph: &mut Graph, condition: Value, counter: Value) -> Option<Linear> {
        match self.claim(graph, condition)? {
            Claim::NotNegative(claim) => self.first_not_negative(graph, claim, counter),
            Claim::Zero(claim, bits) => self.first_zero(graph, claim, bits, counter),
            Claim::NotZero(..) => None,
        }
    }

    fn first_not_negative(&self, graph: &mut Graph, claim: Linear, counter: Value) -> Option<Linear> {
        let step = claim.poly.coefficient(counter).as_constant().filter(|&step| step > 0)?;
        let distance = -&claim.poly.substitute(counter, &Poly::default());
        let mut needs = claim.needs;
        let first = match distance.without_constant().divide_exactly(step) {
            Some(steps) => &steps + num_integer::div_ceil(distance.constant_term(), step),
            None => self.quotient(graph, &(&distance + (step - 1)), step, step - 1, &mut needs)?,
        };
        Some(Linear::congruent(first, needs))
    }

    fn first_zero(&self, graph: &mut Graph, claim: Linear, bits: u32, counter: Value) -> Option<Linear> {
        let step = claim.poly.coefficient(counter).as_constant().filter(|&step| step != 0)?;
        let modulus = 1i128 << bits;
        let mut distance = &claim.poly.substitute(counter, &Poly::default()) * -step.signum();
        if let Some(constant) = distance.as_constant().filter(|_| bits < 64) {
            distance = constant.rem_euclid(modulus).into();
        }
        // From any further away, the polynomial would pass another multiple of the modulus first.
        let mut needs = claim.needs;
        needs.push(&-&distance + (modulus - 1));
        let first = match distance.without_constant().divide_exactly(step.abs()) {
            Some(_) => distance.divide_exactly(step.abs())?,
            None => self.quotient(graph, &distance, step.abs(), 0, &mut needs)?,
        };
        Some(Linear::congruent(first, needs))
    }

    /// A division that is made at run time, and leaves a remainder of at most `most_left`.
    fn quotient(
        &self,
        graph: &mut Graph,
        dividend: &Poly,
        divisor: i128,
        most_left: i128,
        needs: &mut Vec<Poly>,
    ) -> Option<Poly> {
        if !self.is_invariant(graph, dividend) {
            return None;
        }
        let computed = dividend.materialize(graph);
        let quotient = Poly::from(if (divisor as u64).is_power_of_two() {
            graph.with(Binary::AShr, computed, divisor.ilog2())
        } else {
            graph.with(Binary::SDiv, computed, divisor as i64)
        });
        // Computing the dividend may wrap; these needs hold only if it did not.
        let remainder = dividend - &(&quotient * divisor);
        needs.push(&-&remainder + most_left);
        needs.push(remainder);
        Some(quotient)
    }
}
