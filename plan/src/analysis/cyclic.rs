//! Proves that an index which wraps around a period equals a polynomial modulo that period.
//!
//! `(at + 1) % n`, `(at + 1) & (n - 1)` and `at + 1 < n ? at + 1 : 0` are all `at + 1` modulo `n`, provided that `at` lies
//! in `0..n`. Each is taken apart into *pieces*, polynomials under linear conditions, about which
//! [elimination](super::inequalities) can reason. No spelling is matched as a whole.

use itertools::Itertools;

use super::affine::Affine;
use super::inequalities::is_contradictory;
use super::poly::Poly;
use crate::ir::graph::{Graph, Node, Value};
use crate::ir::op::{Binary, Cast, Compare, Op};
use crate::ir::types::Scalar;

/// An index is no more than this many periods from zero before it wraps.
const MOST_PERIODS: i128 = 3;
/// A piece of a smaller magnitude is the same number in 32 and in 64 bits.
const LARGEST_NUMBER: i128 = 1 << 30;
const MOST_PIECES: usize = 16;
const MOST_OPERATIONS: usize = 32;

/// What a value is, as a signed number, where none of the conditions is negative. A truth is 1 or 0.
#[derive(Clone)]
struct Piece {
    conditions: Vec<Poly>,
    poly: Poly,
}

pub struct Cyclic<'a> {
    pub graph: &'a mut Graph,
    pub affine: &'a mut Affine,
    pub period: Poly,
    /// None of these is negative. They have to bound every leaf and symbol of an index.
    pub facts: Vec<Poly>,
    /// The answers are right only if none of these is negative either.
    pub needs: Vec<Poly>,
    /// Whether they also rely on the period being a power of two.
    needs_power_of_two: bool,
    /// An operation that wraps a count of any size, and that count.
    anchor: Option<(Value, Poly)>,
}

impl<'a> Cyclic<'a> {
    /// The `bounds` are both facts and needs.
    pub fn new(graph: &'a mut Graph, affine: &'a mut Affine, period: Poly, bounds: Vec<Poly>) -> Self {
        Self { graph, affine, period, facts: bounds.clone(), needs: bounds, needs_power_of_two: false, anchor: None }
    }

    /// All that the answers so far rely on.
    pub fn into_needs(mut self) -> Vec<Poly> {
        if self.needs_power_of_two {
            self.needs.push(need_for_power_of_two(self.graph, &self.period));
        }
        self.needs
    }

    /// Makes an atom of `i % n`, by which `(i + n - t) % n` can be told however large `i` is. Returns the count.
    pub fn anchor_at(&mut self, wrap: Value) -> Option<Poly> {
        let count = self.wrapped_count(wrap)?;
        self.facts.extend([wrap.into(), less(&wrap.into(), &self.period)]);
        self.anchor = Some((wrap, count.clone()));
        Some(count)
    }

    /// The affine count that an operation reduces modulo the period.
    fn wrapped_count(&mut self, wrap: Value) -> Option<Poly> {
        let Node { op: Op::Binary(op, _), args, ty } = self.graph[wrap].clone() else { return None };
        let is_mask = op == Binary::And;
        if !is_mask && !matches!(op, Binary::SRem | Binary::URem) || ty.scalar.bits() < 32 {
            return None;
        }
        let is_count_first = self.affine.varies(self.graph, args[0]) || !is_mask;
        let (count, modulus) = if is_count_first { (args[0], args[1]) } else { (args[1], args[0]) };
        let modulus = self.affine.exactly(self.graph, modulus, true)?;
        // A mask does not mind if the count overflows.
        let count =
            if is_mask { self.affine.of(self.graph, count) } else { self.affine.exactly(self.graph, count, true)? };
        if &modulus.poly + i128::from(is_mask) != self.period || !self.affine.is_affine(self.graph, &count.poly) {
            return None;
        }
        self.needs.extend(modulus.needs.into_iter().chain(count.needs));
        if is_mask {
            self.needs_power_of_two = true;
        } else {
            self.needs.push(count.poly.clone());
        }
        Some(count.poly)
    }

    /// A polynomial that equals the index modulo the period, if the index always lies in `least..=most`.
    pub fn residue(&mut self, index: &Poly, least: &Poly, most: &Poly) -> Option<Poly> {
        if self.graph.cone(index.atoms()).len() > MOST_OPERATIONS || index.degree() > 1 {
            return None;
        }
        let mut pieces = vec![Piece::always(index.constant_term().into())];
        for atom in index.atoms() {
            let factor = index.coefficient(atom);
            let terms = self.pieces(atom)?;
            pieces = self.combine(&pieces, &terms, |sum, term| vec![Piece::always(sum + &(term * &factor))])?;
        }
        let varying = |piece: &&Piece| piece.poly.atoms().filter(|&atom| self.affine.varies(self.graph, atom)).count();
        let residue = &pieces.iter().max_by_key(varying)?.poly;
        let agrees = |piece: &Piece| {
            let differs_by = |periods| {
                let expected = residue + &(&self.period * periods);
                self.lies_in(piece, &expected, &expected)
            };
            self.lies_in(piece, least, most) && (-MOST_PERIODS..=MOST_PERIODS).any(differs_by)
        };
        pieces.iter().all(agrees).then(|| residue.clone())
    }

    /// The polynomial plus so many periods that it always lies in `least..=most`.
    pub fn reduced(&self, poly: &Poly, least: &Poly, most: &Poly) -> Option<Poly> {
        let mut candidates = (-MOST_PERIODS..=MOST_PERIODS).map(|periods| poly + &(&self.period * periods));
        candidates.find(|candidate| self.lies_in(&Piece::always(candidate.clone()), least, most))
    }

    fn lies_in(&self, piece: &Piece, least: &Poly, most: &Poly) -> bool {
        let outside = [less(&piece.poly, least), less(most, &piece.poly)];
        outside.into_iter().all(|condition| !self.may_hold(&[&piece.conditions[..], &[condition]].concat()))
    }

    fn may_hold(&self, conditions: &[Poly]) -> bool {
        !is_contradictory(&self.graph.budget, self.facts.iter().chain(conditions))
    }

    /// One of the pieces always applies.
    fn pieces(&mut self, value: Value) -> Option<Vec<Piece>> {
        self.graph.budget.spend(1).ok()?;
        let pieces = match self.graph.scalar(value) {
            Scalar::Bool => self.of_test(value)?,
            Scalar::I32 | Scalar::I64 => self.of_integer(value)?,
            _ => return None,
        };
        let is_small = |piece: &Piece| self.lies_in(piece, &(-LARGEST_NUMBER).into(), &LARGEST_NUMBER.into());
        pieces.iter().all(is_small).then_some(pieces)
    }

    fn of_integer(&mut self, value: Value) -> Option<Vec<Piece>> {
        let linear = self.affine.exactly(self.graph, value, true);
        if let Some(linear) = linear.filter(|linear| self.affine.is_affine(self.graph, &linear.poly)) {
            self.needs.extend(linear.needs);
            return Some(vec![Piece::always(linear.poly)]);
        }
        if let Some((anchor, anchored_count)) = self.anchor.clone()
            && let Some(count) = self.wrapped_count(value)
        {
            return self.wrapped(&[Piece::always(&Poly::from(anchor) + &(&count - &anchored_count))]);
        }
        // This is how LLVM extends the low half.
        if let Some((whole, 0xffff_ffff)) = self.graph.as_with(value, Binary::And) {
            return self.pieces(whole).filter(|pieces| self.are_never_negative(pieces));
        }
        let Node { op, args, .. } = self.graph[value].clone();
        let operands: Vec<Vec<Piece>> = args.iter().map(|&arg| self.pieces(arg)).collect::<Option<_>>()?;
        match (op, &operands[..]) {
            (Op::Defined(_), []) => Some(vec![Piece::always(value.into())]),
            (Op::Cast(Cast::SExt, _), [truths]) if self.graph.scalar(args[0]) == Scalar::Bool => {
                Some(truths.iter().map(|truth| Piece { poly: -&truth.poly, ..truth.clone() }).collect())
            }
            (Op::Cast(Cast::SExt | Cast::Trunc, _), [pieces]) => Some(pieces.clone()),
            (Op::Cast(Cast::ZExt, _), [pieces]) => self.are_never_negative(pieces).then(|| pieces.clone()),
            (Op::Binary(op, _), [left, right]) => self.of_binary(op, left, right),
            (Op::Select, [tests, yes, no]) => {
                let (holds, fails): (Vec<_>, Vec<_>) = tests.iter().cloned().partition(|test| !test.poly.is_zero());
                let chosen = |_: &Poly, arm: &Poly| vec![Piece::always(arm.clone())];
                Some([self.combine(&holds, yes, chosen)?, self.combine(&fails, no, chosen)?].concat())
            }
            _ => None,
        }
    }

    fn of_binary(&mut self, op: Binary, left: &[Piece], right: &[Piece]) -> Option<Vec<Piece>> {
        let is_always = |pieces: &[Piece], poly: &Poly| pieces.iter().all(|piece| piece.poly == *poly);
        let mask = &self.period - 1;
        match op {
            Binary::Add => self.combine(left, right, |a, b| vec![Piece::always(a + b)]),
            Binary::Sub => self.combine(left, right, |a, b| vec![Piece::always(a - b)]),
            Binary::Xor if is_always(right, &Poly::from(-1)) => {
                self.combine(left, right, |a, b| vec![Piece::always(b - a)])
            }
            Binary::SRem | Binary::URem if is_always(right, &self.period) && self.are_never_negative(left) => {
                self.wrapped(left)
            }
            Binary::And if is_always(left, &mask) || is_always(right, &mask) => {
                self.needs_power_of_two = true;
                self.wrapped(if is_always(right, &mask) { left } else { right })
            }
            _ => None,
        }
    }

    fn of_test(&mut self, value: Value) -> Option<Vec<Piece>> {
        let (test, a, b, holds) = self.graph.as_test(value)?;
        let left = self.pieces(a)?;
        let right = self.pieces(b)?;
        let outcome = |conditions, is_true: bool| Piece { conditions, poly: i128::from(is_true == holds).into() };
        match test {
            Compare::Equal => self.combine(&left, &right, |a, b| {
                let unequal = [less(a, b), less(b, a)].map(|condition| outcome(vec![condition], false));
                [&unequal[..], &[outcome(vec![a - b, b - a], true)]].concat()
            }),
            Compare::UnsignedLess if !self.are_never_negative(&left) || !self.are_never_negative(&right) => None,
            Compare::SignedLess | Compare::UnsignedLess => {
                self.combine(&left, &right, |a, b| vec![outcome(vec![less(a, b)], true), outcome(vec![a - b], false)])
            }
            _ => None,
        }
    }

    fn are_never_negative(&self, pieces: &[Piece]) -> bool {
        pieces.iter().all(|piece| self.lies_in(piece, &Poly::default(), &LARGEST_NUMBER.into()))
    }

    /// The remainders that are not negative.
    fn wrapped(&self, pieces: &[Piece]) -> Option<Vec<Piece>> {
        let reach = &self.period * MOST_PERIODS;
        if !pieces.iter().all(|piece| self.lies_in(piece, &-&reach, &reach)) {
            return None;
        }
        self.combine(pieces, &[Piece::always(self.period.clone())], |index, period| {
            let remainders = (-MOST_PERIODS..=MOST_PERIODS).map(|periods| index - &(period * periods));
            remainders.map(|poly| Piece { conditions: vec![poly.clone(), less(&poly, period)], poly }).collect()
        })
    }

    /// The pieces of an operation that may apply, for each pair of pieces of its operands.
    fn combine(&self, left: &[Piece], right: &[Piece], of: impl Fn(&Poly, &Poly) -> Vec<Piece>) -> Option<Vec<Piece>> {
        let mut pieces = Vec::new();
        for (a, b) in left.iter().cartesian_product(right) {
            for mut piece in of(&a.poly, &b.poly) {
                piece.conditions.extend(a.conditions.iter().chain(&b.conditions).cloned());
                if self.may_hold(&piece.conditions) {
                    pieces.push(piece);
                }
            }
        }
        (pieces.len() <= MOST_PIECES).then_some(pieces)
    }
}

impl Piece {
    fn always(poly: Poly) -> Self {
        Self { conditions: Vec::new(), poly }
    }
}

/// Not negative if a positive period is a power of two.
pub fn need_for_power_of_two(graph: &mut Graph, period: &Poly) -> Poly {
    let period = period.materialize(graph);
    let mask = graph.with(Binary::Sub, period, 1);
    let higher_bits = graph.and(period, mask);
    let has_one_bit = graph.equals(higher_bits, 0);
    match graph.bits_of(has_one_bit) {
        Some(truth) => Poly::from(i128::from(truth) - 1),
        None => &Poly::from(graph.cast(Cast::ZExt, has_one_bit, Scalar::I64)) - 1,
    }
}

/// Not negative if `a < b`.
fn less(a: &Poly, b: &Poly) -> Poly {
    &(b - a) - 1
}
