//! A value as a polynomial, with the conditions under which the two are equal.

use crate::analysis::poly::Poly;
use crate::analysis::range;
use crate::ir::graph::{Graph, Value};
use crate::ir::op::NoWrap;

pub(super) const MAY_WRAP: NoWrap = NoWrap { signed: false, unsigned: false };
pub(super) const SIGNED: NoWrap = NoWrap { signed: true, unsigned: false };
pub(super) const UNSIGNED: NoWrap = NoWrap { signed: false, unsigned: true };
pub(super) const BOTH_WAYS: NoWrap = NoWrap { signed: true, unsigned: true };

/// A polynomial that equals a value modulo the size of its type.
#[derive(Clone, Debug)]
pub struct Linear {
    pub poly: Poly,
    /// Whether it also equals the value read as signed, and read as unsigned.
    pub(super) exact: NoWrap,
    /// Polynomials that must not be negative in any iteration.
    pub needs: Vec<Poly>,
}

impl Linear {
    /// Claims no more than equality modulo the size of the type.
    pub fn congruent(poly: Poly, needs: Vec<Poly>) -> Self {
        Self { poly, exact: MAY_WRAP, needs }
    }

    /// A constant, or a value that stands for itself.
    pub(super) fn atom(graph: &Graph, value: Value) -> Self {
        let poly = match graph.signed_of(value) {
            Some(number) => Poly::from(i128::from(number)),
            None => Poly::from(value),
        };
        let (least, _) = range::of_value(graph, value);
        let exact = if least >= 0 { BOTH_WAYS } else { SIGNED };
        Self { poly, exact, needs: vec![] }
    }

    pub(super) fn is_exact(&self, signed: bool) -> bool {
        if signed { self.exact.signed } else { self.exact.unsigned }
    }

    /// The result of an operation on `self` and `other`. It is exact where both are and the operation does not wrap.
    pub(super) fn join(&self, other: &Self, poly: Poly, promised: NoWrap) -> Self {
        let exact = NoWrap {
            signed: promised.signed && self.exact.signed && other.exact.signed,
            unsigned: promised.unsigned && self.exact.unsigned && other.exact.unsigned,
        };
        let mut needs = [&self.needs[..], &other.needs].concat();
        needs.sort();
        needs.dedup();
        Self { poly, exact, needs }
    }

    /// Adds the needs under which the polynomial is the value of a `bits`-wide integer.
    pub(super) fn fitted(mut self, bits: u32, signed: bool) -> Self {
        let half = 1i128 << (bits - 1);
        // Guards compute with signed 64-bit integers, so they give up the upper half of the unsigned ones.
        let (least, most) = if signed { (-half, half - 1) } else { (0, (2 * half - 1).min(i64::MAX.into())) };
        self.needs.push(&self.poly - least);
        self.needs.push(&-&self.poly + most);
        self.exact = if signed { SIGNED } else { UNSIGNED };
        self
    }
}
