//! Integers and addresses as polynomials in the loop counters.
//!
//! `a[i * n + j]` with `int` indexes is `a + 4*i*n + 4*j` only while `i * n + j` fits 32 bits. Where
//! the source does not promise that, the polynomial comes with *needs*, which guards check at run time.
//! Whatever is not understood becomes an atom, so every value has a polynomial.

use rustc_hash::{FxHashMap, FxHashSet};

use super::poly::Poly;
use super::range;
use crate::ir::form::{Carried, ExitKind, Loop};
use crate::ir::graph::{Graph, Node, Reach, Value};
use crate::ir::op::{Binary, Cast, Compare, Math, NoWrap, Op};
use crate::ir::types::Scalar;

const LARGEST_COEFFICIENT: i128 = 1 << 34;

/// A polynomial that equals a value modulo the size of its type.
#[derive(Clone, Debug)]
pub struct Linear {
    pub poly: Poly,
    /// Whether it also equals the value read as signed, and read as unsigned.
    exact: NoWrap,
    /// Polynomials that must not be negative in any iteration.
    pub needs: Vec<Poly>,
}

#[derive(Clone, Copy)]
enum Definition {
    Carried { carried: Carried, counter: Value },
    Last { value: Value, counter: Value, exit: Value },
}

#[derive(Clone, Default)]
pub struct Affine {
    known: FxHashMap<Value, Linear>,
    /// The order in which `known` was filled, so that a trial can be undone.
    log: Vec<Value>,
    definitions: FxHashMap<Value, Definition>,
    varying: Reach,
    /// The atoms that change in the loop and whose range a guard can compute.
    counters: FxHashSet<Value>,
    /// Inductions that have already run for this many iterations when their counter is zero.
    pub head_starts: FxHashMap<Value, Value>,
    /// Assume that clamps against a loop-invariant are idle, as in a bounds check that passes.
    pub optimistic: bool,
}

impl Linear {
    pub fn congruent(poly: Poly, needs: Vec<Poly>) -> Self {
        Self { poly, exact: NoWrap::default(), needs }
    }

    fn atom(graph: &Graph, value: Value) -> Self {
        let poly = graph.signed_of(value).map_or(value.into(), |number| Poly::from(i128::from(number)));
        Self { poly, exact: NoWrap { signed: true, unsigned: range::of_value(graph, value).0 >= 0 }, needs: vec![] }
    }

    fn join(&self, other: &Self, poly: Poly, flags: NoWrap) -> Self {
        let exact = NoWrap {
            signed: flags.signed && self.exact.signed && other.exact.signed,
            unsigned: flags.unsigned && self.exact.unsigned && other.exact.unsigned,
        };
        let mut needs = [&self.needs[..], &other.needs].concat();
        needs.sort();
        needs.dedup();
        Self { poly, exact, needs }
    }

    /// Adds the needs under which the polynomial is the value of a `bits`-wide integer.
    fn fitted(mut self, bits: u32, signed: bool) -> Self {
        let low = if signed { -(1i128 << (bits - 1)) } else { 0 };
        self.needs.push(&self.poly - low);
        self.needs.push(&-&self.poly + (low + (1i128 << bits.min(63 + u32::from(signed))) - 1));
        self.exact = NoWrap { signed, unsigned: !signed };
        self
    }
}

impl Affine {
    pub fn new(root: &Loop) -> Self {
        let mut affine = Self { varying: Reach::from(root.definitions()), ..Self::default() };
        for lp in root.loops() {
            let counter = lp.counter;
            affine.counters.insert(counter);
            affine
                .definitions
                .extend(lp.carried.iter().map(|&carried| (carried.phi, Definition::Carried { carried, counter })));
            if let Some(exit) = lp.exits().find(|exit| exit.kind == ExitKind::Latch).map(|exit| exit.when) {
                let last = |&(after, value)| (after, Definition::Last { value, counter, exit });
                affine.definitions.extend(lp.results.iter().map(last));
            }
        }
        affine
    }

    pub fn varies(&mut self, graph: &Graph, value: Value) -> bool {
        self.counters.contains(&value) || self.varying.includes(graph, value)
    }

    pub fn is_invariant(&mut self, graph: &Graph, poly: &Poly) -> bool {
        !poly.atoms().any(|atom| self.varies(graph, atom))
    }

    /// Whether only counters make the polynomial change.
    pub fn is_affine(&mut self, graph: &Graph, poly: &Poly) -> bool {
        poly.atoms().all(|atom| self.counters.contains(&atom) || !self.varies(graph, atom))
    }

    /// Declares what a value is, in terms of a new counter.
    pub fn declare(&mut self, value: Value, linear: Linear, counter: Value) {
        self.counters.insert(counter);
        self.known.insert(value, linear);
    }

    pub fn of(&mut self, graph: &mut Graph, value: Value) -> Linear {
        if let Some(known) = self.known.get(&value) {
            return known.clone();
        }
        let derived = self.derive(graph, value).filter(|linear| self.is_tame(graph, &linear.poly));
        let linear = derived.unwrap_or_else(|| Linear::atom(graph, value));
        self.remember(value, linear.clone());
        linear
    }

    /// The polynomial as the value's true signed or unsigned number.
    pub fn exactly(&mut self, graph: &mut Graph, value: Value, signed: bool) -> Option<Linear> {
        let mut linear = self.of(graph, value);
        if if signed { linear.exact.signed } else { linear.exact.unsigned } {
            return Some(linear);
        }
        let bits = graph.scalar(value).bits();
        let (low, high) = range::of_poly(&linear.poly, |atom| range::of_value(graph, atom));
        if low >= 0 && high < 1 << (bits - u32::from(signed)) {
            linear.exact = NoWrap { signed, unsigned: true };
            return Some(linear);
        }
        // Narrow integers often use their whole range, so nothing is assumed of one that is merely read.
        let plain_narrow = bits < 32 && self.is_invariant(graph, &linear.poly);
        if plain_narrow || !self.is_affine(graph, &linear.poly) {
            return None;
        }
        if linear.exact.signed {
            linear.needs.push(linear.poly.clone());
            linear.exact.unsigned = true;
            return Some(linear);
        }
        Some(linear.fitted(bits, signed))
    }

    /// Whether a carried value moves by the same step in every iteration.
    pub fn is_induction(&mut self, graph: &mut Graph, phi: Value) -> bool {
        let poly = self.of(graph, phi).poly;
        self.is_affine(graph, &poly)
    }

    /// The values that are cheaper to compute from their polynomials, or can be computed in no other way.
    pub fn closed_forms(&mut self, graph: &mut Graph, needs: &mut Vec<Poly>) -> FxHashMap<Value, Poly> {
        let mut forms = FxHashMap::default();
        for value in (0..graph.size()).map(Value) {
            let defined = self.definitions.contains_key(&value);
            if defined || matches!(graph[value].op, Op::Cast(Cast::Trunc, _)) && self.varies(graph, value) {
                let linear = self.of(graph, value);
                if self.is_affine(graph, &linear.poly) && (defined || linear.needs.is_empty()) {
                    needs.extend(linear.needs);
                    forms.insert(value, linear.poly);
                }
            }
        }
        forms
    }

    fn remember(&mut self, value: Value, linear: Linear) {
        self.log.push(value);
        self.known.insert(value, linear);
    }

    fn is_tame(&mut self, graph: &Graph, poly: &Poly) -> bool {
        poly.terms().count() <= 24
            && poly.terms().all(|(atoms, coefficient)| {
                let largest = if atoms.is_empty() { 1 << 62 } else { LARGEST_COEFFICIENT };
                let varying = atoms.iter().filter(|&&atom| self.varies(graph, atom)).count();
                coefficient.abs() <= largest && atoms.len() <= 4 && varying <= 1
            })
    }

    fn derive(&mut self, graph: &mut Graph, value: Value) -> Option<Linear> {
        let Node { op, ty, args } = graph[value].clone();
        if ty.scalar.is_float() || ty.scalar == Scalar::Bool {
            return None;
        }
        match op {
            Op::Defined(_) => match *self.definitions.get(&value)? {
                Definition::Carried { carried, counter } => {
                    self.induction(graph, carried, counter).or_else(|| self.lagging(graph, carried, counter))
                }
                Definition::Last { value, counter, exit } => {
                    let inside = self.of(graph, value);
                    let ranges_over_loop =
                        |leaf| leaf != counter && self.varies(graph, leaf) && !self.is_outer(leaf, counter);
                    let hides_counter =
                        inside.poly.atoms().any(|atom| atom != counter && graph.leaves([atom]).contains(&counter));
                    if hides_counter || graph.leaves(inside.poly.atoms()).into_iter().any(ranges_over_loop) {
                        return None;
                    }
                    let last = self.first_exit(graph, exit, counter)?;
                    let poly = inside.poly.substitute(counter, &last.poly);
                    let mut linear = inside.join(&last, poly, NoWrap::default());
                    linear.needs.push(last.poly);
                    Some(linear)
                }
            },
            Op::Binary(op, flags) => self.binary(graph, op, flags, args[0], args[1]),
            Op::Cast(Cast::SExt, _) => self.exactly(graph, args[0], true),
            Op::Cast(Cast::ZExt, flags) => {
                let promised = Some(self.of(graph, args[0])).filter(|inner| flags.signed && inner.exact.signed);
                let inner = promised.or_else(|| self.exactly(graph, args[0], false))?;
                Some(Linear { exact: NoWrap { signed: true, unsigned: true }, ..inner })
            }
            Op::Cast(Cast::Trunc, flags) => {
                let mut inner = self.of(graph, args[0]);
                // Truncation undoes an extension, also one of a value that is not understood.
                let extended = |atom: Value| {
                    matches!(graph[atom].op, Op::Cast(Cast::SExt | Cast::ZExt, _)).then(|| graph[atom].args[0])
                };
                let narrow = |atom| {
                    extended(atom)
                        .filter(|&narrow| graph[narrow].ty == ty && matches!(graph[narrow].op, Op::Defined(_)))
                };
                if let Some((atom, narrow)) = inner.poly.clone().atoms().find_map(|atom| Some((atom, narrow(atom)?))) {
                    let original = self.of(graph, narrow);
                    inner = inner.join(&original, inner.poly.substitute(atom, &original.poly), NoWrap::default());
                }
                // A truncated invariant is as good a symbol as any, and needs no guard.
                (flags.signed || self.varies(graph, value)).then(|| inner.join(&inner, inner.poly.clone(), flags))
            }
            Op::Math(Math::UnsignedSubSat) if self.optimistic => {
                let (a, b) = (self.exactly(graph, args[0], false)?, self.exactly(graph, args[1], false)?);
                let mut difference = a.join(&b, &a.poly - &b.poly, NoWrap { signed: false, unsigned: true });
                difference.needs.push(difference.poly.clone());
                Some(difference)
            }
            Op::Select => self.choice(graph, value, args[0], args[1], args[2]),
            _ => None,
        }
    }

    /// Whether `atom` keeps its value while the loop of `counter` runs. Leaves are numbered in source order.
    fn is_outer(&self, atom: Value, counter: Value) -> bool {
        atom < counter && (self.counters.contains(&atom) || self.definitions.contains_key(&atom))
    }

    fn binary(&mut self, graph: &mut Graph, op: Binary, flags: NoWrap, a: Value, b: Value) -> Option<Linear> {
        let bits = graph.scalar(a).bits();
        let (x, y) = (self.of(graph, a), self.of(graph, b));
        let narrowed = |affine: &mut Self, graph: &mut Graph, value, bits, signed| {
            let narrow = graph.cast(Cast::Trunc, value, Scalar::integer(bits).filter(|_| bits == 32)?);
            let linear = affine.exactly(graph, narrow, signed)?;
            Some(Linear { exact: NoWrap { signed: true, unsigned: !signed }, ..linear })
        };
        match (op, graph.signed_of(b)) {
            (Binary::Add, _) => Some(x.join(&y, &x.poly + &y.poly, flags)),
            (Binary::Sub, _) => Some(x.join(&y, &x.poly - &y.poly, flags)),
            (Binary::Mul, _) => Some(x.join(&y, &x.poly * &y.poly, flags)),
            (Binary::Shl, Some(shift @ 0..34)) => Some(x.join(&y, &x.poly * (1 << shift), flags)),
            (Binary::Xor, Some(-1)) => Some(x.join(&y, &-&x.poly - 1, NoWrap { signed: true, unsigned: false })),
            // Extensions of the low half, as instcombine spells them.
            (Binary::And, Some(0xffff_ffff)) => narrowed(self, graph, a, 32, false),
            (Binary::AShr, Some(shift @ 24..=32)) if bits == 64 => {
                let (inner, _) = graph.as_with(a, Binary::Shl).filter(|&(_, up)| up == 32)?;
                let low = narrowed(self, graph, inner, 32, true)?;
                Some(Linear { poly: &low.poly * (1 << (32 - shift)), ..low })
            }
            _ => None,
        }
    }

    fn choice(&mut self, graph: &mut Graph, value: Value, condition: Value, yes: Value, no: Value) -> Option<Linear> {
        let (x, y) = (self.of(graph, yes), self.of(graph, no));
        if x.poly == y.poly {
            return Some(x.join(&y, x.poly.clone(), NoWrap { signed: true, unsigned: true }));
        }
        // Fortran extents are `max(n, 0)`; taking them for `n` relates strides to trip counts.
        let (test, a, b, true) = graph.as_test(condition)? else { return None };
        let is_max = matches!(test, Compare::SignedLess | Compare::UnsignedLess) && (b, a) == (yes, no);
        let is_floor = |value| matches!(graph.signed_of(value), Some(0 | 1));
        let (kept, floor) = match () {
            _ if !is_max => return None,
            _ if is_floor(yes) => (no, yes),
            _ if is_floor(no) => (yes, no),
            _ if self.optimistic && self.varies(graph, yes) => (no, yes),
            _ if self.optimistic => (yes, no),
            _ => return None,
        };
        if self.varies(graph, value) && !self.optimistic {
            return None;
        }
        let signed = test == Compare::SignedLess;
        let (mut kept, floor) = (self.exactly(graph, kept, signed)?, self.exactly(graph, floor, signed)?);
        kept.needs.push(&kept.poly - &floor.poly);
        kept.needs.extend(floor.needs);
        kept.exact.unsigned |= floor.poly.as_constant().is_some();
        Some(kept)
    }

    /// A value that an induction hands on, such as a 64-bit copy of an `unsigned` counter, or `i` where `i + 1` is tested.
    fn lagging(
        &mut self,
        graph: &mut Graph,
        Carried { phi, init, next, .. }: Carried,
        counter: Value,
    ) -> Option<Linear> {
        let (start, mark) = (self.of(graph, init), self.log.len());
        let is_copy = matches!(graph[next].op, Op::Cast(Cast::SExt | Cast::ZExt | Cast::Trunc, _) | Op::Defined(_))
            && !graph.leaves([next]).contains(&phi);
        is_copy.then(|| self.remember(phi, Linear::congruent(phi.into(), vec![])))?;
        let after = self.of(graph, next);
        self.forget_since(mark);
        let earlier = |poly: &Poly| poly.substitute(counter, &(&Poly::from(counter) - 1));
        let poly = earlier(&after.poly);
        let is_zero = |atom| atom == counter || self.head_starts.values().any(|&done| done == atom);
        let at_first = poly.map_atoms(|atom| if is_zero(atom) { Poly::default() } else { atom.into() });
        let needs = after.needs.iter().map(earlier).chain(start.needs).collect();
        (at_first == start.poly && self.is_affine(graph, &poly)).then(|| Linear::congruent(poly, needs))
    }

    fn forget_since(&mut self, mark: usize) {
        for value in self.log.split_off(mark) {
            self.known.remove(&value);
        }
    }

    fn induction(&mut self, graph: &mut Graph, carried: Carried, counter: Value) -> Option<Linear> {
        let Carried { phi, init, next, .. } = carried;
        let start = self.of(graph, init);
        // The update is read with the loop's undecided carried values as atoms, and all of that forgotten again.
        let mark = self.log.len();
        let siblings = self.definitions.iter().filter_map(|(&value, definition)| match definition {
            Definition::Carried { counter: other, .. } if *other == counter => Some(value),
            _ => None,
        });
        for sibling in siblings.filter(|value| !self.known.contains_key(value)).collect::<Vec<_>>() {
            self.remember(sibling, Linear::congruent(sibling.into(), vec![]));
        }
        let after = self.of(graph, next);
        self.forget_since(mark);
        let step = &after.poly - &phi.into();
        let plain_needs = after.needs.iter().all(|need| !need.has(phi));
        // The start may be an outer loop's carried value that is itself on trial.
        let start_is_known = graph
            .leaves(start.poly.atoms())
            .into_iter()
            .all(|leaf| !self.varies(graph, leaf) || self.is_outer(leaf, counter));
        if !self.is_invariant(graph, &step) || !plain_needs || !start_is_known {
            return None;
        }
        let mut flags = NoWrap::default();
        if let (Op::Binary(Binary::Add, promised), &[a, b]) = (graph[next].op.clone(), &graph[next].args[..])
            && (a == phi || b == phi)
        {
            let exact = self.of(graph, if a == phi { b } else { a }).exact;
            flags = NoWrap { signed: promised.signed && exact.signed, unsigned: promised.unsigned && exact.unsigned };
        }
        let iterations =
            &Poly::from(counter) + &self.head_starts.get(&phi).map_or(Poly::default(), |&done| done.into());
        let after = Linear { exact: flags, ..after };
        Some(start.join(&after, &start.poly + &(&step * &iterations), flags))
    }
}
