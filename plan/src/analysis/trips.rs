//! When exits are taken, and what conditions say about polynomials.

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
    pub fn claim(&mut self, graph: &mut Graph, condition: Value) -> Option<Claim> {
        let (test, a, b, holds) = graph.as_test(condition)?;
        let (x, y) = match test {
            Compare::Equal => (self.of(graph, a), self.of(graph, b)),
            Compare::SignedLess | Compare::UnsignedLess => {
                let signed = test == Compare::SignedLess;
                (self.exactly(graph, a, signed)?, self.exactly(graph, b, signed)?)
            }
            _ => return None,
        };
        let excess = &x.poly - &y.poly;
        let linear = |poly| Linear::congruent(poly, [x.needs, y.needs].concat());
        let bits = graph.scalar(a).bits();
        self.is_affine(graph, &excess).then(|| match (test, holds) {
            (Compare::Equal, true) => Claim::Zero(linear(excess), bits),
            (Compare::Equal, false) => Claim::NotZero(linear(excess), bits),
            (_, true) => Claim::NotNegative(linear(&-&excess - 1)),
            (_, false) => Claim::NotNegative(linear(excess)),
        })
    }

    /// The first iteration in which `condition` holds, provided that the result is not negative.
    pub fn first_exit(&mut self, graph: &mut Graph, condition: Value, counter: Value) -> Option<Linear> {
        let (mut linear, modulus) = match self.claim(graph, condition)? {
            Claim::NotNegative(linear) => (linear, None),
            Claim::Zero(linear, bits) => (linear, Some(bits)),
            Claim::NotZero(..) => return None,
        };
        let step =
            linear.poly.coefficient(counter).as_constant().filter(|&step| step > 0 || step < 0 && modulus.is_some())?;
        let mut distance = &linear.poly.substitute(counter, &Poly::default()) * -step.signum();
        if let Some(bits @ ..64) = modulus {
            if let Some(constant) = distance.as_constant() {
                distance = constant.rem_euclid(1 << bits).into();
            }
            linear.needs.push(&-&distance + ((1 << bits) - 1));
        }
        let step = step.abs();
        let variable = distance.filter(|atoms| !atoms.is_empty());
        linear.poly = match (variable.divide_exactly(step), modulus) {
            (Some(steps), None) => &steps + num_integer::div_ceil(distance.constant_term(), step),
            (Some(_), Some(_)) => distance.divide_exactly(step)?,
            (None, _) if self.is_invariant(graph, &distance) => {
                let rounded = if modulus.is_none() { &distance + (step - 1) } else { distance };
                let dividend = rounded.materialize(graph);
                let quotient = match step as u64 {
                    step if step.is_power_of_two() => graph.with(Binary::AShr, dividend, step.ilog2()),
                    step => graph.with(Binary::SDiv, dividend, step as i64),
                };
                // Computing the quotient may wrap; these needs hold only if it did not.
                let remainder = &rounded - &(&Poly::from(quotient) * step);
                linear.needs.push(&-&remainder + if modulus.is_none() { step - 1 } else { 0 });
                linear.needs.push(remainder);
                quotient.into()
            }
            (None, _) => return None,
        };
        Some(linear)
    }
}
