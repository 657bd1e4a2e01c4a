//! What must hold for a plan to be right, and the run-time test of it.
//!
//! Assumptions are over the integers. Their test runs in 64 bits, so it first bounds the symbols of
//! any polynomial that could overflow there.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::poly::Poly;
use super::range::{self, Range};
use crate::ir::graph::{Graph, Reach, Value};
use crate::ir::op::{Binary, Cast, Compare};
use crate::ir::types::Scalar;
use crate::refusal::Refusal;

const MOST_GUARDS: usize = 96;
/// An index from the data is bounded by its range if that is no larger than a lookup table.
const LARGEST_TABLE: i128 = 1 << 16;
const SAFE_MAGNITUDE: i128 = 1 << 62;

/// The bytes from `start` up to `end`.
#[derive(Clone, Debug, PartialEq)]
pub struct Extent {
    pub start: Poly,
    pub end: Poly,
}

#[derive(Clone, Default)]
pub struct Guards {
    /// Each counter with its last value, outer before inner. The first value is zero.
    pub counters: Vec<(Value, Poly)>,
    varying: Reach,
    assumed: Vec<Poly>,
    narrowed: FxHashMap<Value, Range>,
    /// Each address difference, less its lowest forbidden value, with the number of forbidden values.
    separations: Vec<(Poly, Poly)>,
}

impl Guards {
    /// `varying` are the leaves that change in the loop.
    pub fn new(varying: impl IntoIterator<Item = Value>) -> Self {
        Self { varying: Reach::from(varying), ..Self::default() }
    }

    pub fn overlap_checks(&self) -> usize {
        self.separations.len()
    }

    pub fn assumptions(&self) -> &[Poly] {
        &self.assumed
    }

    pub fn varies(&mut self, graph: &Graph, poly: &Poly) -> bool {
        poly.atoms()
            .any(|atom| self.counters.iter().any(|counter| counter.0 == atom) || self.varying.includes(graph, atom))
    }

    fn range(&self, graph: &Graph, poly: &Poly) -> Range {
        range::of_poly(poly, |atom| self.narrowed.get(&atom).copied().unwrap_or_else(|| range::of_value(graph, atom)))
    }

    /// Whether a loop-invariant polynomial is known not to be negative.
    pub fn proves(&self, graph: &Graph, poly: &Poly) -> bool {
        self.range(graph, poly).0 >= 0 || self.assumed.iter().any(|known| self.range(graph, &(poly - known)).0 >= 0)
    }

    /// Assumes that a polynomial is not negative in any iteration.
    pub fn assume(&mut self, graph: &Graph, poly: &Poly) -> Result<(), Refusal> {
        let least = self.least(graph, poly).ok_or(Refusal::GuardsFail)?;
        if self.proves(graph, &least) {
            return Ok(());
        }
        if self.proves(graph, &(&-&least - 1)) {
            return Err(Refusal::GuardsFail);
        }
        if let Ok((atoms, factor)) = least.terms().filter(|(atoms, _)| !atoms.is_empty()).exactly_one()
            && let [atom] = atoms[..]
        {
            let (low, high) = self.range(graph, &atom.into());
            let bound = num_integer::div_floor(least.constant_term(), factor.abs());
            self.narrowed.insert(atom, if factor > 0 { (low.max(-bound), high) } else { (low, high.min(bound)) });
        }
        self.assumed.retain(|weaker| (weaker - &least).as_constant().is_none());
        self.assumed.push(least);
        self.check_size()
    }

    pub fn assume_all<'a>(&mut self, graph: &Graph, needs: impl IntoIterator<Item = &'a Poly>) -> Result<(), Refusal> {
        needs.into_iter().try_for_each(|need| self.assume(graph, need))
    }

    fn check_size(&self) -> Result<(), Refusal> {
        let fits = self.assumed.len() + self.separations.len() <= MOST_GUARDS;
        fits.then_some(()).ok_or(Refusal::TooLarge { what: "run-time checks to make", limit: MOST_GUARDS })
    }

    /// A lower bound over all iterations. A stride of unknown sign is assumed to have the sign it is written with.
    pub fn least(&mut self, graph: &Graph, poly: &Poly) -> Option<Poly> {
        let mut least = poly.clone();
        let is_counter = |atom| self.counters.iter().any(|counter| counter.0 == atom);
        let data = poly.atoms().unique().filter(|&atom| !is_counter(atom)).collect_vec();
        let mut spans = Vec::new();
        for atom in data.into_iter().filter(|&atom| self.varying.includes(graph, atom)) {
            let (low, high) = range::of_value(graph, atom);
            spans.push((atom, Poly::from(low), Poly::from(Some(high).filter(|high| high - low < LARGEST_TABLE)?)));
        }
        spans.extend(self.counters.iter().rev().map(|(counter, last)| (*counter, Poly::default(), last.clone())));
        for (atom, first, last) in spans {
            if !least.has(atom) {
                continue;
            }
            let stride = least.coefficient(atom);
            let leading = stride.terms().max_by_key(|(atoms, _)| atoms.len())?.1;
            let rises = self.proves(graph, &stride) || leading > 0 && !self.proves(graph, &-&stride);
            self.assume(graph, &(&stride * if rises { 1 } else { -1 })).ok()?;
            least = least.substitute(atom, if rises { &first } else { &last });
        }
        Some(least)
    }

    pub fn greatest(&mut self, graph: &Graph, poly: &Poly) -> Option<Poly> {
        Some(-&self.least(graph, &-poly)?)
    }

    /// All the bytes that an access of this size may touch.
    pub fn extent(&mut self, graph: &Graph, address: &Poly, bytes: u32) -> Option<Extent> {
        Some(Extent { start: self.least(graph, address)?, end: &self.greatest(graph, address)? + i128::from(bytes) })
    }

    /// The least extent that holds both, if their order is known.
    pub fn union(&self, graph: &Graph, a: &Extent, b: &Extent) -> Option<Extent> {
        let ordered = |x: &Poly, y: &Poly| match () {
            _ if (x - y).atoms().any(|atom| graph.pointers.contains(&atom)) => None,
            _ if self.proves(graph, &(y - x)) => Some((x.clone(), y.clone())),
            _ => self.proves(graph, &(x - y)).then(|| (y.clone(), x.clone())),
        };
        Some(Extent { start: ordered(&a.start, &b.start)?.0, end: ordered(&a.end, &b.end)?.1 })
    }

    pub fn keep_apart(&mut self, graph: &Graph, a: &Extent, b: &Extent) -> Result<(), Refusal> {
        self.forbid(graph, &(&a.start - &b.start), &(&(&a.start - &a.end) + 1), &(&(&b.end - &b.start) - 1))
    }

    /// Requires an address difference to lie outside `low..=high`.
    pub fn forbid(&mut self, graph: &Graph, gap: &Poly, low: &Poly, high: &Poly) -> Result<(), Refusal> {
        let (above_low, below_high) = (gap - low, high - gap);
        if !gap.atoms().any(|atom| graph.pointers.contains(&atom)) {
            if self.proves(graph, &above_low) && self.proves(graph, &below_high) {
                return Err(Refusal::GuardsFail);
            }
            if gap.as_constant().is_some() && [&above_low, &below_high].iter().any(|p| self.proves(graph, &(&-*p - 1)))
            {
                return Ok(());
            }
        }
        let check = (above_low, &(high - low) + 1);
        if !self.separations.contains(&check) {
            self.separations.push(check);
        }
        self.check_size()
    }

    /// The condition under which all of this holds.
    pub fn test(&self, graph: &mut Graph) -> Result<Value, Refusal> {
        let assumed = self.assumed.iter().map(|poly| poly.filter(|atoms| !atoms.is_empty())).collect_vec();
        let exact = assumed.iter().chain(self.separations.iter().map(|(_, count)| count));
        let mut limits: FxHashMap<Value, u32> = FxHashMap::default();
        for poly in exact {
            let (low, high) = range::of_poly(poly, |atom| range::of_value(graph, atom));
            let is_plain =
                poly.terms().all(|(atoms, factor)| atoms.len() == 1 && factor == 1) && poly.terms().count() == 1;
            if is_plain || -SAFE_MAGNITUDE < low && high < SAFE_MAGNITUDE {
                continue;
            }
            let share = 62 - poly.terms().count().next_power_of_two().ilog2();
            for (atoms, factor) in poly.terms().filter(|(atoms, _)| !atoms.is_empty()) {
                let room = share.checked_sub(factor.unsigned_abs().ilog2() + 1).ok_or(Refusal::GuardsFail)?;
                for &atom in &atoms {
                    let limit = limits.entry(atom).or_insert(64);
                    *limit = (room / atoms.len() as u32).min(*limit);
                }
            }
        }
        let mut conditions = Vec::new();
        for (atom, bits) in limits.iter().map(|(&atom, &bits)| (atom, bits)).sorted() {
            let (low, high) = range::of_value(graph, atom);
            if low < -(1 << bits) || high >= 1 << bits {
                let wide = graph.cast(Cast::SExt, atom, Scalar::I64);
                let (raised, count) = (graph.with(Binary::Add, wide, 1i64 << bits), graph.int(2i64 << bits));
                conditions.push(graph.compare(Compare::UnsignedLess, raised, count));
            }
        }
        for (poly, variable) in self.assumed.iter().zip(&assumed) {
            // The constant stands alone, since it may be as large as the type allows.
            let variable = variable.materialize(graph);
            let floor = (-poly.constant_term()).clamp(i64::MIN.into(), i64::MAX.into());
            let below = graph.less_than(variable, floor as i64);
            conditions.push(graph.not(below));
        }
        for (gap, count) in &self.separations {
            if count.constant_term().abs() >= SAFE_MAGNITUDE {
                return Err(Refusal::GuardsFail);
            }
            let (gap, count) = (gap.materialize(graph), count.materialize(graph));
            let inside = graph.compare(Compare::UnsignedLess, gap, count);
            conditions.push(graph.not(inside));
        }
        let test = graph.all(conditions);
        if graph.is_false(test) { Err(Refusal::GuardsFail) } else { Ok(test) }
    }
}
