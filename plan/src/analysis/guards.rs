//! What must hold for a plan to be right, and the run-time test of it.
//!
//! A plan for `for (i = 0; i < n; i++) y[i + k] = x[i];` with `unsigned` indexes relies on two kinds of fact. An
//! *assumption* says that a polynomial is never negative: `2^32 - 1 - (i + k)`, so that the index does not wrap. It is
//! tested at the iteration in which it is least. A *separation* says that the distance between two addresses lies
//! outside an interval, so that the arrays do not overlap.
//!
//! Both speak of integers without bounds. Their test runs in 64 bits, so it first bounds the symbols of any polynomial
//! that could overflow there.

use std::collections::BTreeMap;

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::poly::Poly;
use super::range::{self, Range};
use super::variance::Variance;
use crate::ir::graph::{Graph, Value};
use crate::ir::op::{Binary, Cast, Compare};
use crate::ir::types::Scalar;
use crate::refusal::Refusal;

const MOST_GUARDS: usize = 96;
/// An index from the data is bounded by its range if that is no larger than a lookup table.
const LARGEST_TABLE: i128 = 1 << 16;
/// Numbers below two to this power can be added and subtracted once more in 64 bits.
const SAFE_BITS: u32 = 62;
const SAFE_MAGNITUDE: i128 = 1 << SAFE_BITS;
/// No process has more bytes of addresses.
const LONGEST_EXTENT: i128 = 1 << 56;

/// The bytes from `start` up to `end`.
#[derive(Clone, Debug, PartialEq)]
pub struct Extent {
    pub start: Poly,
    pub end: Poly,
}

impl Extent {
    pub fn length(&self) -> Poly {
        &self.end - &self.start
    }

    /// Negative if the extent is longer than any that a process can have.
    pub fn room(&self) -> Poly {
        &-&self.length() + LONGEST_EXTENT
    }
}

/// Holds if `offset`, modulo 2^64, is not below `count`.
#[derive(Clone, PartialEq)]
struct Separation {
    /// An address difference, less its lowest forbidden value.
    offset: Poly,
    /// The number of forbidden values.
    count: Poly,
    /// A condition under which the separation is not needed.
    excuse: Option<Value>,
}

/// An atom that varies, with its first and last values.
struct Span {
    atom: Value,
    first: Poly,
    last: Poly,
}

#[derive(Clone, Default)]
pub struct Guards {
    /// Each counter with its last value, outer before inner. The first value is zero.
    pub counters: Vec<(Value, Poly)>,
    /// Answers for the atoms that are not among the `counters`. Replace it after a rewrite.
    pub variance: Variance,
    assumed: Vec<Poly>,
    /// The ranges that the assumptions give to single symbols.
    narrowed: FxHashMap<Value, Range>,
    separations: Vec<Separation>,
}

impl Guards {
    pub fn for_loop(variance: Variance) -> Self {
        Self { variance, ..Self::default() }
    }

    pub fn overlap_checks(&self) -> usize {
        self.separations.len()
    }

    pub fn assumptions(&self) -> &[Poly] {
        &self.assumed
    }

    /// Whether a polynomial has one of the `counters`, or anything else that changes in the loop.
    pub fn varies(&self, graph: &Graph, poly: &Poly) -> bool {
        poly.atoms().any(|atom| self.is_counter(atom) || self.variance.varies(graph, atom))
    }

    pub fn is_counter(&self, atom: Value) -> bool {
        self.counters.iter().any(|&(counter, _)| counter == atom)
    }

    fn range(&self, graph: &Graph, poly: &Poly) -> Range {
        range::of_poly(poly, |atom| self.narrowed.get(&atom).copied().unwrap_or_else(|| range::of_value(graph, atom)))
    }

    /// Whether a loop-invariant polynomial is known not to be negative.
    pub fn proves(&self, graph: &Graph, poly: &Poly) -> bool {
        if graph.budget.spend(1 + self.assumed.len() as u64 / 4).is_err() {
            return false;
        }
        let is_never_negative = |poly: &Poly| self.range(graph, poly).0 >= 0;
        is_never_negative(poly)
            || self.assumed.iter().any(|known| is_never_negative(&(poly - known)))
            || poly.degree() > 1 && self.has_no_negative_term(graph, poly)
    }

    /// With each symbol counted from its least value. For a positive `m`, that makes `m * k - k` into `(m - 1) * k`.
    fn has_no_negative_term(&self, graph: &Graph, poly: &Poly) -> bool {
        let least = |atom: Value| self.range(graph, &atom.into()).0;
        let is_small = poly.atoms().all(|atom| (0..LARGEST_TABLE).contains(&least(atom)));
        is_small && poly.map_atoms(|atom| &Poly::from(atom) + least(atom)).terms().all(|(_, factor)| factor > 0)
    }

    /// Whether a polynomial is not negative in any iteration, without any further assumption.
    pub fn always_holds(&self, graph: &Graph, poly: &Poly) -> bool {
        // Nothing is known of a leaf that a rewrite has added, such as a promoted load.
        if !poly.atoms().all(|atom| self.is_counter(atom) || self.variance.covers(graph, atom)) {
            return false;
        }
        let mut trial = self.clone();
        trial.assume(graph, poly).is_ok() && trial.assumed == self.assumed
    }

    pub fn proves_negative(&self, graph: &Graph, poly: &Poly) -> bool {
        self.proves(graph, &(&-poly - 1))
    }

    /// Assumes that a polynomial is not negative in any iteration.
    pub fn assume(&mut self, graph: &Graph, poly: &Poly) -> Result<(), Refusal> {
        let least = self.least(graph, poly).ok_or(Refusal::GuardsFail)?;
        if self.proves(graph, &least) {
            return Ok(());
        }
        if self.proves_negative(graph, &least) {
            return Err(Refusal::GuardsFail);
        }
        graph.budget.check()?;
        self.narrow(graph, &least);
        // One that differs only in its constant is weaker, or it would have proved this one.
        self.assumed.retain(|other| (other - &least).as_constant().is_none());
        self.assumed.push(least);
        self.check_size()
    }

    pub fn assume_all<'a>(&mut self, graph: &Graph, needs: impl IntoIterator<Item = &'a Poly>) -> Result<(), Refusal> {
        for need in needs {
            self.assume(graph, need)?;
        }
        Ok(())
    }

    /// Learns the range of `x` from the assumption `factor * x + constant >= 0`.
    fn narrow(&mut self, graph: &Graph, assumption: &Poly) {
        let variable = assumption.without_constant();
        let Ok((atoms, factor)) = variable.terms().exactly_one() else { return };
        let [atom] = atoms[..] else { return };
        let (least, most) = self.range(graph, &atom.into());
        let bound = num_integer::div_floor(assumption.constant_term(), factor.abs());
        let narrowed = if factor > 0 { (least.max(-bound), most) } else { (least, most.min(bound)) };
        self.narrowed.insert(atom, narrowed);
    }

    /// Why an assumption could not be made.
    pub fn obstacle(&self) -> Refusal {
        self.check_size().err().unwrap_or(Refusal::GuardsFail)
    }

    fn check_size(&self) -> Result<(), Refusal> {
        if self.assumed.len() + self.separations.len() > MOST_GUARDS {
            return Err(Refusal::TooLarge { what: "run-time checks to make", limit: MOST_GUARDS });
        }
        Ok(())
    }

    /// A lower bound over all iterations, which does not vary. A stride of unknown sign is assumed to have the sign it
    /// is written with.
    pub fn least(&mut self, graph: &Graph, poly: &Poly) -> Option<Poly> {
        let mut least = poly.clone();
        for Span { atom, first, last } in self.spans(graph, poly)? {
            if !least.has(atom) {
                continue;
            }
            // Only a line is sure to be least at one of its ends. This also ends the recursion through `assume`.
            let stride = least.coefficient(atom);
            if stride.has(atom) {
                return None;
            }
            let (_, leading) = stride.terms().max_by_key(|(atoms, _)| atoms.len())?;
            let rises = self.proves(graph, &stride) || leading > 0 && !self.proves(graph, &-&stride);
            let end = if rises { first } else { last };
            // Each loop of a nest may multiply the coefficients again.
            if stride.norm().saturating_mul(end.norm()) > range::HUGE {
                return None;
            }
            self.assume(graph, &if rises { stride } else { -&stride }).ok()?;
            least = least.substitute(atom, &end);
        }
        // A counter's last value can bring in an atom that has no span.
        if self.varies(graph, &least) { None } else { Some(least) }
    }

    /// The indexes that a polynomial takes from the data, and then all counters, from the inside out.
    fn spans(&self, graph: &Graph, poly: &Poly) -> Option<Vec<Span>> {
        let mut spans = Vec::new();
        for atom in poly.atoms().unique() {
            if self.is_counter(atom) || !self.variance.varies(graph, atom) {
                continue;
            }
            let (least, most) = range::of_value(graph, atom);
            if most - least >= LARGEST_TABLE {
                return None;
            }
            spans.push(Span { atom, first: least.into(), last: most.into() });
        }
        for (counter, last) in self.counters.iter().rev() {
            spans.push(Span { atom: *counter, first: Poly::default(), last: last.clone() });
        }
        Some(spans)
    }

    pub fn greatest(&mut self, graph: &Graph, poly: &Poly) -> Option<Poly> {
        Some(-&self.least(graph, &-poly)?)
    }

    /// All the bytes that an access of this size may touch.
    pub fn extent(&mut self, graph: &Graph, address: &Poly, bytes: u32) -> Option<Extent> {
        let start = self.least(graph, address)?;
        let end = &self.greatest(graph, address)? + i128::from(bytes);
        Some(Extent { start, end })
    }

    /// Makes sure that an extent does not wrap round the address space, for whoever compares its ends without a separation.
    pub fn bound_length(&mut self, graph: &Graph, extent: &Extent) -> Option<()> {
        self.assume(graph, &extent.room()).ok()
    }

    /// The same for an offset from a pointer, of either sign.
    pub fn bound_offset(&mut self, graph: &Graph, offset: &Poly) -> Option<()> {
        self.assume_all(graph, &[offset + LONGEST_EXTENT, &-offset + LONGEST_EXTENT]).ok()
    }

    /// The least extent that holds both, if their order is known.
    pub fn union(&self, graph: &Graph, a: &Extent, b: &Extent) -> Option<Extent> {
        let [start, _] = self.ordered(graph, &a.start, &b.start)?;
        let [_, end] = self.ordered(graph, &a.end, &b.end)?;
        Some(Extent { start: start.clone(), end: end.clone() })
    }

    /// Two addresses in one array, the lower first.
    fn ordered<'a>(&self, graph: &Graph, a: &'a Poly, b: &'a Poly) -> Option<[&'a Poly; 2]> {
        let gap = b - a;
        if has_pointer(graph, &gap) {
            None
        } else if self.proves(graph, &gap) {
            Some([a, b])
        } else {
            self.proves(graph, &-&gap).then_some([b, a])
        }
    }

    /// Requires two extents to share no byte.
    pub fn keep_apart(&mut self, graph: &Graph, a: &Extent, b: &Extent) -> Result<(), Refusal> {
        self.keep_apart_unless(graph, a, b, None)
    }

    /// The same, except where the `excuse` holds.
    pub fn keep_apart_unless(
        &mut self,
        graph: &Graph,
        a: &Extent,
        b: &Extent,
        excuse: Option<Value>,
    ) -> Result<(), Refusal> {
        let gap = &a.start - &b.start;
        let low = &-&a.length() + 1;
        let high = &b.length() - 1;
        match excuse {
            Some(_) => {
                self.add_separation(graph, Separation { offset: &gap - &low, count: &(&high - &low) + 1, excuse })
            }
            None => self.forbid(graph, &gap, &low, &high),
        }
    }

    /// Requires an address difference to lie outside `low..=high`. None of the three may vary.
    pub fn forbid(&mut self, graph: &Graph, gap: &Poly, low: &Poly, high: &Poly) -> Result<(), Refusal> {
        let above_low = gap - low;
        let below_high = high - gap;
        if !has_pointer(graph, gap) && self.proves(graph, &above_low) && self.proves(graph, &below_high) {
            return Err(Refusal::GuardsFail);
        }
        let is_constant = gap.as_constant().is_some();
        if is_constant && (self.proves_negative(graph, &above_low) || self.proves_negative(graph, &below_high)) {
            return Ok(());
        }
        self.add_separation(graph, Separation { offset: above_low, count: &(high - low) + 1, excuse: None })
    }

    fn add_separation(&mut self, graph: &Graph, mut separation: Separation) -> Result<(), Refusal> {
        while let Some((at, joined)) = self.find_joinable(graph, &separation) {
            self.separations.remove(at);
            separation = joined;
        }
        if !self.separations.contains(&separation) {
            self.separations.push(separation);
        }
        self.check_size()
    }

    fn find_joinable(&self, graph: &Graph, separation: &Separation) -> Option<(usize, Separation)> {
        self.separations.iter().enumerate().find_map(|(at, other)| Some((at, self.joined(graph, separation, other)?)))
    }

    /// One that forbids exactly what the two do, if their intervals touch. Those of the fields of a record do.
    fn joined(&self, graph: &Graph, a: &Separation, b: &Separation) -> Option<Separation> {
        let b_start = (&a.offset - &b.offset).as_constant().filter(|_| a.excuse == b.excuse)?;
        let b_end = &b.count + b_start;
        let b_beyond_a = (&b_end - &a.count).as_constant()?;
        let touch = self.range(graph, &a.count).0 >= b_start && self.range(graph, &b_end).0 >= 0;
        let start = b_start.min(0);
        let count = &a.count + (b_beyond_a.max(0) - start);
        touch.then(|| Separation { offset: &a.offset - start, count, excuse: a.excuse })
    }

    /// The condition under which all of this holds.
    pub fn test(&self, graph: &mut Graph) -> Result<Value, Refusal> {
        let mut conditions = Vec::new();
        for (symbol, bits) in self.symbol_limits(graph)? {
            conditions.extend(fits(graph, symbol, bits));
        }
        for assumption in &self.assumed {
            conditions.push(is_not_negative(graph, assumption)?);
        }
        for Separation { offset, count, excuse } in &self.separations {
            if count.constant_term().abs() >= SAFE_MAGNITUDE {
                return Err(Refusal::GuardsFail);
            }
            let offset = offset.materialize(graph);
            let count = count.materialize(graph);
            let is_forbidden = graph.compare(Compare::UnsignedLess, offset, count);
            let is_apart = graph.not(is_forbidden);
            conditions.push(graph.any(excuse.iter().copied().chain([is_apart])));
        }
        let test = graph.all(conditions);
        if graph.is_false(test) { Err(Refusal::GuardsFail) } else { Ok(test) }
    }

    /// For each symbol that could make the test overflow, how many bits its magnitude may have. The offset of a
    /// separation is not among the reasons: like the addresses that it is made from, it may wrap.
    fn symbol_limits(&self, graph: &Graph) -> Result<BTreeMap<Value, u32>, Refusal> {
        let assumed = self.assumed.iter().map(Poly::without_constant);
        let counts = self.separations.iter().map(|separation| separation.count.clone());
        let mut limits = BTreeMap::new();
        for poly in assumed.chain(counts).filter(|poly| may_overflow(graph, poly)) {
            let bits_per_term = SAFE_BITS - poly.terms().count().next_power_of_two().ilog2();
            for (atoms, factor) in poly.without_constant().terms() {
                let factor_bits = factor.unsigned_abs().ilog2() + 1;
                let bits = bits_per_term.checked_sub(factor_bits).ok_or(Refusal::GuardsFail)? / atoms.len() as u32;
                for atom in atoms {
                    let limit = limits.entry(atom).or_insert(bits);
                    *limit = bits.min(*limit);
                }
            }
        }
        Ok(limits)
    }
}

fn has_pointer(graph: &Graph, poly: &Poly) -> bool {
    poly.atoms().any(|atom| graph.pointers.contains(&atom))
}

fn may_overflow(graph: &Graph, poly: &Poly) -> bool {
    let is_one_symbol = poly.atoms().next().is_some_and(|atom| *poly == atom.into());
    let (least, most) = range::of_poly(poly, |atom| range::of_value(graph, atom));
    !is_one_symbol && (least <= -SAFE_MAGNITUDE || most >= SAFE_MAGNITUDE)
}

/// The test that a symbol lies in `-2^bits..2^bits`, unless it is known to.
fn fits(graph: &mut Graph, symbol: Value, bits: u32) -> Option<Value> {
    let (least, most) = range::of_value(graph, symbol);
    if -(1 << bits) <= least && most < 1 << bits {
        return None;
    }
    let wide = graph.cast(Cast::SExt, symbol, Scalar::I64);
    let raised = graph.with(Binary::Add, wide, 1i64 << bits);
    let count = graph.int(2i64 << bits);
    Some(graph.compare(Compare::UnsignedLess, raised, count))
}

/// The constant stands alone on one side of the test, since it may be as large as the type allows, or larger.
fn is_not_negative(graph: &mut Graph, poly: &Poly) -> Result<Value, Refusal> {
    let floor = (-poly.constant_term()).max(i64::MIN.into());
    let floor = i64::try_from(floor).map_err(|_| Refusal::GuardsFail)?;
    let variable = poly.without_constant().materialize(graph);
    let is_below = graph.less_than(variable, floor);
    Ok(graph.not(is_below))
}
