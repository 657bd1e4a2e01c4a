//! When exits are taken, and what conditions say about polynomials.
//!
//! The exit of `for (i = 0; i < n; i += 4)` claims that `4 * counter + 4 - n` is not negative, which it first is in
//! iteration `(n - 1) / 4`. The exit of `for (p = a; p != end; p++)` claims that a polynomial is zero, but only modulo
//! the size of its type, so its iteration comes with the need that nothing wraps on the way there.

use super::affine::{Affine, Linear};
use super::poly::Poly;
use crate::ir::graph::{Graph, Value};
use crate::ir::op::{Binary, Compare};
use crate::ir::types::Scalar;

/// No array has this many bytes.
const LARGEST_INDEX: i128 = 1 << 56;

/// What an integer comparison says of a polynomial.
pub enum Claim {
    NotNegative(Linear),
    /// Modulo two to this power.
    Zero(Linear, u32),
    NotZero(Linear, u32),
}

impl Affine {
    /// `None` unless the condition compares integers whose difference is [foreseeable](Self::is_foreseeable).
    pub fn claim(&mut self, graph: &mut Graph, condition: Value) -> Option<Claim> {
        let (test, a, b, holds) = graph.as_test(condition)?;
        if test == Compare::UnsignedLess && graph.scalar(b) == Scalar::I64 {
            match (graph.signed_of(a), graph.signed_of(b)) {
                (_, Some(..0)) => return self.claim_of_no_wrap(graph, a, holds),
                (Some(..0), _) => return self.claim_of_no_wrap(graph, b, !holds),
                _ => {}
            }
        }
        let mut side = |value| match test {
            Compare::Equal => Some(self.of(graph, value)),
            Compare::SignedLess => self.exactly(graph, value, true),
            Compare::UnsignedLess => self.exactly(graph, value, false),
            _ => None,
        };
        let x = side(a)?;
        let y = side(b)?;
        let excess = &x.poly - &y.poly;
        if !self.is_foreseeable(graph, &excess) {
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

    /// `i < -3`, unsigned, is how Rust tests that `i + 3` does not wrap. Guards cannot compute with such a limit, so a
    /// lower one stands for it, with the need that `i` stays below that too.
    fn claim_of_no_wrap(&mut self, graph: &mut Graph, index: Value, holds: bool) -> Option<Claim> {
        let mut index = self.exactly(graph, index, false).filter(|index| self.is_affine(graph, &index.poly))?;
        let room = &-&index.poly + LARGEST_INDEX;
        let claimed = if holds { room.clone() } else { &-&room - 1 };
        index.needs.push(room);
        Some(Claim::NotNegative(Linear::congruent(claimed, index.needs)))
    }

    /// The first iteration in which `condition` holds, provided that the result is not negative.
    pub fn first_exit(&mut self, graph: &mut Graph, condition: Value, counter: Value) -> Option<Linear> {
        let claim = self.claim(graph, condition)?;
        let (Claim::NotNegative(linear) | Claim::Zero(linear, _) | Claim::NotZero(linear, _)) = &claim;
        let data = linear.poly.atoms().filter(|&atom| !self.variance().is_counter(atom));
        if self.variance().changes_in(graph, counter, data) {
            return None;
        }
        match claim {
            Claim::NotNegative(claim) => self.first_not_negative(graph, claim, counter),
            Claim::Zero(claim, bits) => self.first_zero(graph, claim, bits, counter),
            Claim::NotZero(..) => None,
        }
    }

    fn first_not_negative(&self, graph: &mut Graph, claim: Linear, counter: Value) -> Option<Linear> {
        let step = claim.poly.coefficient(counter);
        let distance = -&claim.poly.substitute(counter, &Poly::default());
        let mut needs = claim.needs;
        let whole_steps = step.as_constant().filter(|&step| step > 0).and_then(|step| {
            let steps = distance.without_constant().divide_exactly(step)?;
            Some(&steps + num_integer::div_ceil(distance.constant_term(), step))
        });
        let most_left = &step - 1;
        let first = match whole_steps {
            Some(first) => first,
            None => self.quotient(graph, &(&distance + &most_left), &step, &most_left, &mut needs)?,
        };
        Some(Linear::congruent(first, needs))
    }

    fn first_zero(&self, graph: &mut Graph, claim: Linear, bits: u32, counter: Value) -> Option<Linear> {
        let step = claim.poly.coefficient(counter);
        // A step from a variable is taken to have the sign that it is written with.
        let sign = step.terms().last()?.1.signum();
        let step = &step * sign;
        let modulus = 1i128 << bits;
        let mut distance = &claim.poly.substitute(counter, &Poly::default()) * -sign;
        if let Some(constant) = distance.as_constant().filter(|_| bits < 64) {
            distance = constant.rem_euclid(modulus).into();
        }
        // From any further away, the polynomial would pass another multiple of the modulus first.
        let mut needs = claim.needs;
        needs.push(&-&distance + (modulus - 1));
        let first = match step.as_constant() {
            Some(step) if distance.without_constant().divide_exactly(step).is_some() => {
                distance.divide_exactly(step)?
            }
            _ => self.quotient(graph, &distance, &step, &Poly::default(), &mut needs)?,
        };
        Some(Linear::congruent(first, needs))
    }

    /// A division by a positive number that is made at run time, and leaves a remainder of at most `most_left`.
    pub fn quotient(
        &self,
        graph: &mut Graph,
        dividend: &Poly,
        divisor: &Poly,
        most_left: &Poly,
        needs: &mut Vec<Poly>,
    ) -> Option<Poly> {
        if !dividend.atoms().all(|atom| self.is_known_ahead(graph, atom)) {
            return None;
        }
        match divisor.as_constant() {
            Some(1..) => {}
            None if self.takes_any_step => needs.push(divisor - 1),
            _ => return None,
        }
        let computed = dividend.materialize(graph);
        let by = divisor.materialize(graph);
        let quotient = Poly::from(match graph.bits_of(by) {
            Some(by) if by.is_power_of_two() => graph.with(Binary::AShr, computed, by.ilog2()),
            _ => graph.binary(Binary::SDiv, computed, by),
        });
        // Computing the dividend may wrap; these needs hold only if it did not.
        let remainder = dividend - &(&quotient * divisor);
        needs.push(most_left - &remainder);
        needs.push(remainder);
        Some(quotient)
    }
}
