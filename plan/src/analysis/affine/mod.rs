//! Integers and addresses as polynomials in the loop counters.
//!
//! `a[i * n + j]` with `int` indexes is `a + 4*i*n + 4*j` only while `i * n + j` fits 32 bits. Where
//! the source does not promise that, the polynomial comes with *needs*, which guards check at run time.
//! Whatever is not understood becomes an atom, so every value has a polynomial.
//!
//! The source's promises, such as `nsw`, are believed. An operation that breaks one gives poison, which the source may
//! not use. So a polynomial describes a value wherever the source uses it, and may differ from it anywhere else.

mod inductions;
mod linear;
mod operations;

use rustc_hash::{FxHashMap, FxHashSet};

pub use self::linear::Linear;
use super::poly::Poly;
use super::range;
use super::variance::{LoopTree, Variance};
use crate::ir::form::{Carried, ExitKind, Loop};
use crate::ir::graph::{Graph, Value};
use crate::ir::op::{Cast, NoWrap, Op};
use crate::ir::types::Scalar;

// A polynomial beyond these limits becomes an atom, since no guard could evaluate it in 64 bits or at a fair price.
const MOST_TERMS: usize = 24;
const HIGHEST_DEGREE: usize = 4;
const LARGEST_COEFFICIENT: i128 = 1 << 34;
const LARGEST_CONSTANT: i128 = 1 << 62;

/// A leaf that may have a closed form.
#[derive(Clone, Copy)]
enum Definition {
    /// A carried value of the loop with this counter.
    Carried { counter: Value },
    /// What `value` is in the iteration in which `exit` first holds.
    Last { value: Value, counter: Value, exit: Value },
}

#[derive(Clone)]
struct LoopHeader {
    /// The counter of the loop around this one.
    parent: Option<Value>,
    carried: Vec<Carried>,
}

#[derive(Clone)]
pub struct Affine {
    variance: Variance,
    /// Each loop, by its counter.
    headers: FxHashMap<Value, LoopHeader>,
    definitions: FxHashMap<Value, Definition>,
    known: FxHashMap<Value, Linear>,
    /// The order in which `known` was filled, so that a trial can be undone.
    log: Vec<Value>,
    /// Inductions that have already run for this many iterations when their counter is zero.
    pub head_starts: FxHashMap<Value, Value>,
    /// Assume that clamps against a loop-invariant are idle, as in a bounds check that passes.
    pub optimistic: bool,
    /// See through the extension of an index such as `min(i, last) * n + j`. The needs that this brings are not affine.
    pub extends_clamps: bool,
    /// Count a loop whose step is known only at run time, at the price of a division.
    pub takes_any_step: bool,
    /// Leaves that change, but whose values are found before the iterations that use them, so that needs may have them.
    /// Fill it before asking anything.
    pub known_ahead: FxHashSet<Value>,
}

impl Affine {
    /// `fixed` are the leaves that get their values before the loop starts.
    pub fn for_loop(root: &Loop, fixed: impl IntoIterator<Item = Value>) -> Self {
        let mut affine = Self {
            variance: Variance::new(root, fixed),
            headers: FxHashMap::default(),
            definitions: FxHashMap::default(),
            known: FxHashMap::default(),
            log: Vec::new(),
            head_starts: FxHashMap::default(),
            optimistic: false,
            extends_clamps: false,
            takes_any_step: false,
            known_ahead: FxHashSet::default(),
        };
        affine.add_loop(root, None);
        affine
    }

    fn add_loop(&mut self, lp: &Loop, parent: Option<Value>) {
        let counter = lp.counter;
        self.headers.insert(counter, LoopHeader { parent, carried: lp.carried.clone() });
        for carried in &lp.carried {
            self.definitions.insert(carried.phi, Definition::Carried { counter });
        }
        if let Some(latch) = lp.exits().find(|exit| exit.kind == ExitKind::Latch) {
            for &(after, value) in &lp.results {
                self.definitions.insert(after, Definition::Last { value, counter, exit: latch.when });
            }
        }
        for inner in lp.inner_loops() {
            self.add_loop(inner, Some(counter));
        }
    }

    pub fn variance(&self) -> &Variance {
        &self.variance
    }

    pub fn varies(&self, graph: &Graph, value: Value) -> bool {
        self.variance.varies(graph, value)
    }

    pub fn is_invariant(&self, graph: &Graph, poly: &Poly) -> bool {
        self.variance.is_invariant(graph, poly)
    }

    /// Whether only counters make the polynomial change.
    pub fn is_affine(&self, graph: &Graph, poly: &Poly) -> bool {
        self.variance.is_affine(graph, poly)
    }

    /// Whether only counters and what is known ahead make the polynomial change.
    pub fn is_foreseeable(&self, graph: &Graph, poly: &Poly) -> bool {
        poly.atoms().all(|atom| self.variance.is_counter(atom) || self.is_known_ahead(graph, atom))
    }

    /// Whether a value is computed from invariants and from the leaves that are known ahead.
    pub fn is_known_ahead(&self, graph: &Graph, value: Value) -> bool {
        let is_known = |leaf: &Value| self.known_ahead.contains(leaf) || !self.varies(graph, *leaf);
        !self.varies(graph, value) || !self.known_ahead.is_empty() && graph.leaves([value]).iter().all(is_known)
    }

    /// Gives no closed form to what this loop carries or leaves. Do so before asking anything.
    pub fn leave_uncounted(&mut self, lp: &Loop) {
        self.headers.remove(&lp.counter);
        for header in self.headers.values_mut().filter(|header| header.parent == Some(lp.counter)) {
            header.parent = None;
        }
        for leaf in lp.carried.iter().map(|carried| carried.phi).chain(lp.results.iter().map(|result| result.0)) {
            self.definitions.remove(&leaf);
        }
    }

    /// Declares what a value is, in terms of a new counter. Do so before asking about anything computed from it.
    pub fn declare(&mut self, value: Value, linear: Linear, counter: Value) {
        self.variance.add_counter(counter);
        self.known.insert(value, linear);
    }

    /// Operands wait on a stack of their own, so only loops make this recurse, however long a chain of operations is.
    pub fn of(&mut self, graph: &mut Graph, value: Value) -> Linear {
        let mut pending = vec![value];
        while let Some(&next) = pending.last() {
            if self.known.contains_key(&next) {
                pending.pop();
            } else if let Some(&operand) = operands(graph, next).iter().find(|arg| !self.known.contains_key(arg)) {
                pending.push(operand);
            } else {
                let derived = self.derive(graph, next).filter(|linear| self.is_tame(graph, &linear.poly));
                self.remember(next, derived.unwrap_or_else(|| Linear::atom(graph, next)));
            }
        }
        self.known[&value].clone()
    }

    /// The polynomial as the value's true signed or unsigned number.
    pub fn exactly(&mut self, graph: &mut Graph, value: Value, signed: bool) -> Option<Linear> {
        let mut linear = self.of(graph, value);
        if linear.is_exact(signed) {
            return Some(linear);
        }
        let bits = graph.scalar(value).bits();
        let (least, most) = range::of_poly(&linear.poly, |atom| range::of_value(graph, atom));
        if least >= 0 && most < 1 << (bits - u32::from(signed)) {
            linear.exact = NoWrap { signed, unsigned: true };
            return Some(linear);
        }
        // Narrow integers often use their whole range, so nothing is assumed of one that is merely read.
        let is_data = |atom| !self.variance.is_counter(atom) && self.is_known_ahead(graph, atom);
        let is_merely_read = bits < 32 && linear.poly.atoms().all(is_data);
        if is_merely_read || !self.can_be_bounded(graph, &linear.poly) {
            return None;
        }
        if linear.exact.signed {
            linear.needs.push(linear.poly.clone());
            linear.exact.unsigned = true;
            return Some(linear);
        }
        Some(linear.fitted(bits, signed))
    }

    fn can_be_bounded(&mut self, graph: &mut Graph, poly: &Poly) -> bool {
        self.is_foreseeable(graph, poly) || self.extends_clamps && self.is_made_of_counters(graph, poly)
    }

    /// Whether a polynomial depends on no data, though perhaps on clamps and wraps of the counters.
    pub fn is_made_of_counters(&mut self, graph: &mut Graph, poly: &Poly) -> bool {
        graph.leaves(poly.atoms()).into_iter().all(|leaf| self.is_induction(graph, leaf))
    }

    /// Whether a carried value moves by the same step in every iteration.
    pub fn is_induction(&mut self, graph: &mut Graph, phi: Value) -> bool {
        let poly = self.of(graph, phi).poly;
        self.is_affine(graph, &poly)
    }

    /// The values that are cheaper to compute from their polynomials, or can be computed in no other way.
    ///
    /// If the `needs` hold in the iterations that a plan runs, a carried value's closed form is right at the top of
    /// each of them and of the one after the last, where the plan hands it back.
    pub fn closed_forms(&mut self, graph: &mut Graph, needs: &mut Vec<Poly>) -> FxHashMap<Value, Poly> {
        let mut forms = FxHashMap::default();
        for value in (0..graph.size()).map(Value) {
            let is_leaf = self.definitions.contains_key(&value);
            // The graph also holds what rewrites have left behind.
            let is_narrow_index = matches!(graph[value].op, Op::Cast(Cast::Trunc, _))
                && self.variance.covers(graph, value)
                && self.varies(graph, value);
            if !is_leaf && !is_narrow_index {
                continue;
            }
            let linear = self.of(graph, value);
            let has_form = if is_leaf {
                self.is_foreseeable(graph, &linear.poly) && !linear.poly.has(value)
            } else {
                self.is_affine(graph, &linear.poly) && linear.needs.is_empty()
            };
            if has_form {
                needs.extend(linear.needs);
                forms.insert(value, linear.poly);
            }
        }
        forms
    }

    /// The invariants, among the values asked about so far, that have this atom in their polynomials.
    pub fn invariants_with(&self, graph: &Graph, atom: Value) -> Vec<Value> {
        let is_wanted = |value: &Value| self.known[value].poly.has(atom) && !self.varies(graph, *value);
        self.log.iter().copied().filter(is_wanted).collect()
    }

    fn remember(&mut self, value: Value, linear: Linear) {
        if self.known.insert(value, linear).is_none() {
            self.log.push(value);
        }
    }

    /// Whether the polynomial is within the limits, and linear in what varies.
    fn is_tame(&self, graph: &Graph, poly: &Poly) -> bool {
        poly.terms().count() <= MOST_TERMS
            && poly.terms().all(|(atoms, coefficient)| {
                let largest = if atoms.is_empty() { LARGEST_CONSTANT } else { LARGEST_COEFFICIENT };
                let varying = atoms.iter().filter(|&&atom| self.varies(graph, atom)).count();
                coefficient.abs() <= largest && atoms.len() <= HIGHEST_DEGREE && varying <= 1
            })
    }

    fn derive(&mut self, graph: &mut Graph, value: Value) -> Option<Linear> {
        if !is_integer(graph, value) {
            return None;
        }
        graph.budget.spend(1).ok()?;
        match self.definitions.get(&value) {
            Some(&Definition::Carried { counter }) => {
                self.solve_carried(graph, counter);
                self.known.get(&value).cloned()
            }
            Some(&Definition::Last { value, counter, exit }) => self.last(graph, value, counter, exit),
            None => self.operation(graph, value),
        }
    }
}

fn is_integer(graph: &Graph, value: Value) -> bool {
    let scalar = graph.scalar(value);
    !scalar.is_float() && scalar != Scalar::Bool
}

/// The operands whose polynomials may go into a value's.
fn operands(graph: &Graph, value: Value) -> &[Value] {
    if is_integer(graph, value) { &graph[value].args } else { &[] }
}
