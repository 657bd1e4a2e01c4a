//! Addresses in the program, kept as polynomials so that copies can see which they share.

use itertools::Itertools;

use super::vectors::Span;
use super::widen::Lanes;
use crate::analysis::poly::Poly;
use crate::ir::builder::Builder;
use crate::ir::graph::Value;
use crate::ir::types::Scalar;

/// Where the lanes of an access lie.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Place {
    pub scalar: Scalar,
    base: Value,
    /// Bytes from the base to the first lane.
    pub offset: Poly,
    /// Bytes from one lane to the next.
    pub stride: Poly,
}

impl Place {
    /// Consecutive elements from an address.
    pub fn row(base: Value, scalar: Scalar) -> Self {
        Self { scalar, base, offset: Poly::default(), stride: i128::from(scalar.bytes()).into() }
    }

    /// 1 or -1 if the lanes are neighbours in memory.
    pub fn direction(&self) -> Option<i128> {
        self.stride.as_constant().filter(|stride| stride.abs() == self.scalar.bytes().into()).map(i128::signum)
    }

    /// The same lanes from another address.
    pub fn starting_at(&self, base: Value) -> Self {
        Self { base, offset: Poly::default(), ..self.clone() }
    }

    pub fn moved(&self, bytes: &Poly) -> Self {
        Self { offset: &self.offset + bytes, ..self.clone() }
    }

    /// Whether no byte of `width` lanes here is also in those of `other`.
    pub fn is_clear_of(&self, other: &Self, width: u32) -> bool {
        if self.is_another_field_than(other) {
            return true;
        }
        let reach = |place: &Self| {
            let last = place.stride.as_constant()? * i128::from(width - 1);
            Some((last.min(0), last.max(0) + i128::from(place.scalar.bytes())))
        };
        match ((&self.offset - &other.offset).as_constant(), reach(self), reach(other)) {
            (Some(gap), Some(own), Some(theirs)) if self.base == other.base => {
                gap + own.1 <= theirs.0 || theirs.1 <= gap + own.0
            }
            _ => false,
        }
    }

    fn is_another_field_than(&self, other: &Self) -> bool {
        let gap = (&self.offset - &other.offset).as_constant();
        let Some((gap, record)) = gap.zip(self.stride.as_constant().filter(|&record| record > 0)) else { return false };
        let beside = i128::from(other.scalar.bytes())..=record - i128::from(self.scalar.bytes());
        self.base == other.base && self.stride == other.stride && beside.contains(&gap.rem_euclid(record))
    }

    pub fn lane(&self, b: &mut Builder, lane: u32) -> Value {
        let offset = &self.offset + &(&self.stride * i128::from(lane));
        // An offset from a null pointer could not be accessed, so an address without a base stays a number.
        if b.bits_of(self.base).is_some() {
            return b.sum(&offset);
        }
        b.partial_sums(&offset).into_iter().fold(self.base, |address, bytes| b.offset(address, bytes))
    }

    /// The lowest address of a span of neighbouring lanes.
    pub fn lowest(&self, b: &mut Builder, span: Span) -> Value {
        self.lane(b, if self.direction() == Some(-1) { span.first + span.lanes - 1 } else { span.first })
    }

    /// Turns lane order into memory order, and back.
    pub fn oriented(&self, b: &mut Builder, vector: Value) -> Value {
        if self.direction() == Some(-1) { b.reverse(vector) } else { vector }
    }
}

impl Builder {
    /// The terms of a polynomial, summed by the loop that they change in: outermost first, the constant last.
    fn partial_sums(&mut self, poly: &Poly) -> Vec<Value> {
        let mut terms = Vec::new();
        for (mut atoms, factor) in poly.terms() {
            atoms.sort_by_key(|&atom| self.home(atom));
            let product = Poly::product(self, &atoms, factor);
            terms.push((if atoms.is_empty() { usize::MAX } else { self.home(product) }, product));
        }
        terms.sort();
        let groups = terms.chunk_by(|a, b| a.0 == b.0);
        groups.map(|group| group[1..].iter().fold(group[0].1, |sum, term| self.add(sum, term.1))).collect()
    }

    pub fn sum(&mut self, poly: &Poly) -> Value {
        let zero = self.int(0);
        self.partial_sums(poly).into_iter().fold(zero, |sum, part| self.add(sum, part))
    }
}

impl Lanes<'_> {
    /// The atoms of an address that differ between lanes in no regular way.
    pub fn irregular_atoms(&mut self, address: &Poly) -> Vec<Value> {
        address.atoms().unique().filter(|&atom| Some(atom) != self.lane_counter && self.varies(atom)).collect()
    }

    /// `None` if the address has irregular atoms.
    pub fn regular_place(&mut self, b: &mut Builder, address: &Poly, scalar: Scalar) -> Option<Place> {
        self.irregular_atoms(address).is_empty().then(|| self.place(b, address, scalar))
    }

    /// The place of an address that has no irregular atoms.
    pub fn place(&mut self, b: &mut Builder, address: &Poly, scalar: Scalar) -> Place {
        // In `to + (cursor - from)` nothing says which pointer the address belongs to.
        let pointer = address.atoms().filter(|atom| self.source.pointers.contains(atom)).exactly_one().ok();
        let (base, offset) = match pointer.filter(|&pointer| address.coefficient(pointer) == Poly::from(1)) {
            Some(base) => (self.scalar(b, base), address - &base.into()),
            None => (b.int(0), address.clone()),
        };
        let stride = self.lane_counter.map_or(Poly::default(), |counter| address.coefficient(counter));
        Place { scalar, base, offset: self.translate(b, &offset), stride: self.translate(b, &stride) }
    }

    /// For each lane, a place whose first lane is that one.
    pub fn lane_places(&mut self, b: &mut Builder, address: &Poly, scalar: Scalar) -> Vec<Place> {
        let irregular = self.irregular_atoms(address);
        let regular = self.regular_place(b, address, scalar);
        let mut places = Vec::new();
        for lane in 0..self.width {
            let place = regular.clone().unwrap_or_else(|| {
                let mut alone = self.fork();
                for &atom in &irregular {
                    alone.bind_scalar(atom, self.lane(b, atom, lane));
                }
                alone.place(b, address, scalar)
            });
            places.push(place.moved(&(&place.stride * i128::from(lane))));
        }
        places
    }

    /// Each lane's own address.
    pub fn addresses(&mut self, b: &mut Builder, address: &Poly, scalar: Scalar) -> Vec<Value> {
        let width = self.width;
        let irregular = self.irregular_atoms(address);
        let regular =
            self.place(b, &address.filter(|atoms| !atoms.iter().any(|atom| irregular.contains(atom))), scalar);
        let is_based =
            b.bits_of(regular.base).is_none() && !irregular.iter().any(|atom| self.source.pointers.contains(atom));
        let each = |lane| {
            let mut rest = Poly::default();
            for &atom in &irregular {
                rest = &rest + &(&self.translate(b, &address.coefficient(atom)) * &self.lane(b, atom, lane).into());
            }
            let start = regular.lane(b, lane);
            let rest = b.sum(&rest);
            if is_based { b.offset(start, rest) } else { b.add(start, rest) }
        };
        (0..width).map(each).collect()
    }
}
