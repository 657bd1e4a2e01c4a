//! Polynomials with integer coefficients. Each atom is a value, read as a signed integer.
//!
//! Equal polynomials have one spelling, so `a[i + 1]` and `(a + 1)[i]` are seen to be one address. Coefficients have 128
//! bits. Arithmetic that overflows even those panics, which leaves the loop as it is.

use std::fmt;
use std::ops::{Add, Mul, Neg, Sub};

use itertools::Itertools;
use smallvec::SmallVec;

use crate::ir::graph::{Graph, Value};
use crate::ir::op::{Binary, Cast};
use crate::ir::types::Scalar;

/// A sorted product of atoms; empty for the constant term.
pub type Monomial = SmallVec<[Value; 3]>;

/// Its terms are sorted, distinct and not zero.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Poly(Vec<(Monomial, i128)>);

impl From<i128> for Poly {
    fn from(number: i128) -> Self {
        if number == 0 { Self::default() } else { Self(vec![(Monomial::new(), number)]) }
    }
}

impl From<Value> for Poly {
    fn from(atom: Value) -> Self {
        Self(vec![(Monomial::from_slice(&[atom]), 1)])
    }
}

impl FromIterator<(Monomial, i128)> for Poly {
    fn from_iter<T: IntoIterator<Item = (Monomial, i128)>>(terms: T) -> Self {
        let mut sum = Vec::from_iter(terms);
        sum.sort_unstable_by(|a, b| a.0.cmp(&b.0));
        sum.dedup_by(|(atoms, coefficient), (earlier_atoms, total)| {
            let is_alike = atoms == earlier_atoms;
            if is_alike {
                *total = total.strict_add(*coefficient);
            }
            is_alike
        });
        sum.retain(|&(_, coefficient)| coefficient != 0);
        Self(sum)
    }
}

impl Poly {
    pub fn terms(&self) -> impl Iterator<Item = (Monomial, i128)> + '_ {
        self.0.iter().map(|(monomial, coefficient)| (Monomial::from_slice(monomial), *coefficient))
    }

    pub fn atoms(&self) -> impl Iterator<Item = Value> + '_ {
        self.0.iter().flat_map(|(atoms, _)| atoms).copied()
    }

    /// The sign of the term with the most atoms.
    pub fn leading_sign(&self) -> i128 {
        self.0.iter().max_by_key(|(atoms, _)| atoms.len()).map_or(0, |(_, factor)| factor.signum())
    }

    pub fn has(&self, atom: Value) -> bool {
        self.atoms().any(|each| each == atom)
    }

    pub fn is_zero(&self) -> bool {
        self.0.is_empty()
    }

    pub fn degree(&self) -> usize {
        self.0.iter().map(|(atoms, _)| atoms.len()).max().unwrap_or(0)
    }

    pub fn constant_term(&self) -> i128 {
        match self.0.first() {
            Some((atoms, coefficient)) if atoms.is_empty() => *coefficient,
            _ => 0,
        }
    }

    pub fn as_constant(&self) -> Option<i128> {
        (self.degree() == 0).then(|| self.constant_term())
    }

    pub fn without_constant(&self) -> Self {
        self.filter(|atoms| !atoms.is_empty())
    }

    /// The terms whose atoms `keep` accepts.
    pub fn filter(&self, mut keep: impl FnMut(&Monomial) -> bool) -> Self {
        Self(self.terms().filter(|(monomial, _)| keep(monomial)).collect())
    }

    /// What multiplies `atom`, which must occur at most once in each term.
    pub fn coefficient(&self, atom: Value) -> Self {
        let without = |(mut monomial, coefficient): (Monomial, i128)| {
            monomial.remove(monomial.iter().position(|&each| each == atom)?);
            Some((monomial, coefficient))
        };
        self.terms().filter_map(without).collect()
    }

    /// Replaces every atom with a polynomial.
    pub fn map_atoms(&self, mut image: impl FnMut(Value) -> Self) -> Self {
        let mut terms = Vec::with_capacity(2 * self.0.len());
        for (atoms, coefficient) in &self.0 {
            let images = atoms.iter().map(|&atom| image(atom));
            let product = images.reduce(|product, factor| &product * &factor).unwrap_or_else(|| Self::from(1));
            terms.extend(product.0.into_iter().map(|(atoms, factor)| (atoms, factor.strict_mul(*coefficient))));
        }
        Self::from_iter(terms)
    }

    pub fn substitute(&self, atom: Value, replacement: &Self) -> Self {
        self.map_atoms(|each| if each == atom { replacement.clone() } else { each.into() })
    }

    /// `None` unless the divisor divides every coefficient.
    pub fn divide_exactly(&self, divisor: i128) -> Option<Self> {
        self.terms().map(|(monomial, factor)| (factor % divisor == 0).then(|| (monomial, factor / divisor))).collect()
    }

    /// The greatest common divisor of the coefficients.
    pub fn content(&self) -> i128 {
        self.0.iter().map(|&(_, coefficient)| coefficient).fold(0, num_integer::gcd)
    }

    /// The sum of the coefficients' magnitudes, or the largest number if that overflows.
    pub fn norm(&self) -> i128 {
        self.0.iter().map(|&(_, coefficient)| coefficient.saturating_abs()).fold(0, i128::saturating_add)
    }

    /// Computes the polynomial, modulo 2^64.
    pub fn materialize(&self, graph: &mut Graph) -> Value {
        let zero = graph.int(0);
        self.terms().fold(zero, |sum, (monomial, coefficient)| {
            let term = Self::product(graph, &monomial, coefficient);
            graph.add(sum, term)
        })
    }

    /// Computes one term, modulo 2^64.
    pub fn product(graph: &mut Graph, atoms: &[Value], coefficient: i128) -> Value {
        let factor = graph.int(coefficient as i64);
        atoms.iter().fold(factor, |product, &atom| {
            let atom = graph.cast(Cast::SExt, atom, Scalar::I64);
            graph.binary(Binary::Mul, product, atom)
        })
    }
}

impl Add for &Poly {
    type Output = Poly;

    fn add(self, other: Self) -> Poly {
        self.terms().chain(other.terms()).collect()
    }
}

impl Sub for &Poly {
    type Output = Poly;

    fn sub(self, other: Self) -> Poly {
        self.terms().chain(other.terms().map(|(atoms, coefficient)| (atoms, -coefficient))).collect()
    }
}

impl Neg for &Poly {
    type Output = Poly;

    fn neg(self) -> Poly {
        self * -1
    }
}

impl Mul for &Poly {
    type Output = Poly;

    fn mul(self, other: Self) -> Poly {
        let mut terms = Vec::with_capacity(self.0.len() * other.0.len());
        for (a, x) in &self.0 {
            for (b, y) in &other.0 {
                let mut atoms = Monomial::from_slice(a);
                atoms.extend_from_slice(b);
                atoms.sort_unstable();
                terms.push((atoms, x.strict_mul(*y)));
            }
        }
        Poly::from_iter(terms)
    }
}

impl Add<i128> for &Poly {
    type Output = Poly;

    fn add(self, number: i128) -> Poly {
        self + &Poly::from(number)
    }
}

impl Sub<i128> for &Poly {
    type Output = Poly;

    fn sub(self, number: i128) -> Poly {
        self + &Poly::from(-number)
    }
}

impl Mul<i128> for &Poly {
    type Output = Poly;

    fn mul(self, number: i128) -> Poly {
        if number == 0 {
            return Poly::default();
        }
        Poly(self.terms().map(|(atoms, coefficient)| (atoms, coefficient.strict_mul(number))).collect())
    }
}

impl fmt::Display for Poly {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let term = |(atoms, factor): (Monomial, i128)| {
            let factor = (factor != 1 || atoms.is_empty()).then(|| factor.to_string());
            factor.into_iter().chain(atoms.iter().map(Value::to_string)).join("*")
        };
        if self.is_zero() { f.write_str("0") } else { f.write_str(&self.terms().map(term).join(" + ")) }
    }
}
