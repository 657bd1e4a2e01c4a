//! Rewrites that bring out what a loop does, whatever types and tests it was written with.

use itertools::Itertools;

use super::body::Body;
use super::update::{self, Update};
use crate::ir::form::Carried;
use crate::ir::graph::{Graph, Reach, Substitution, Value};
use crate::ir::op::{Binary, Cast, Op};
use crate::ir::types::Scalar;
use crate::lower::scan::{Combine, Order};
use crate::rewrite::versioning::UnitStride;

impl Body {
    /// Versions the loop on each run-time stride being one element.
    pub fn assume_unit_strides(&mut self) {
        while let Some(mut replacements) = self.assume_unit_stride() {
            self.substitute(&mut replacements);
        }
    }

    fn assume_unit_stride(&mut self) -> Option<Substitution> {
        let mut affine = self.affine();
        self.live_accesses().iter().find_map(|access| {
            let stride = UnitStride::of(&mut self.graph, &mut affine, access, self.lp.counter)?;
            self.versioning.assume(&mut self.graph, &mut affine, stride)
        })
    }

    /// Carries a state that only ever has two values as one bit.
    pub fn narrow_flags(&mut self) {
        let mut affine = self.affine();
        for phi in self.states(&mut affine).iter().map(|carried| carried.phi).collect_vec() {
            let at = self.lp.carried.iter().position(|carried| carried.phi == phi).expect("a state is carried");
            let Some([clear, set]) = self.two_values(self.lp.carried[at]) else { continue };
            let (bit, init) = (self.graph.define(Scalar::Bool), self.lp.carried[at].init);
            let (was_clear, was_set) = (self.graph.identical(init, clear), self.graph.identical(init, set));
            self.required.push(self.graph.or(was_clear, was_set));
            let next = self.lp.carried[at].next;
            let [if_clear, if_set] = [clear, set].map(|value| {
                let outcome = self.graph.replace(next, phi, value);
                self.graph.identical(outcome, set)
            });
            let next_bit = self.graph.select(bit, if_set, if_clear);
            self.lp.carried[at] = Carried { phi: bit, init: was_set, next: next_bit, ..self.lp.carried[at] };
            // Users of the new value then read the solved bit, instead of working it out again.
            if self.graph[next].op == Op::Select && Reach::from([phi]).includes(&self.graph, next) {
                let widened = self.graph.select(next_bit, set, clear);
                self.replace(next, widened);
            }
            let widened = self.graph.select(bit, set, clear);
            self.replace(phi, widened);
        }
    }

    fn two_values(&mut self, Carried { phi, next, .. }: Carried) -> Option<[Value; 2]> {
        let (ty, graph) = (self.graph[phi].ty, &mut self.graph);
        let known_start = self.source_inits.get(&phi).and_then(|&init| graph.bits_of(init));
        let mut values = vec![known_start.unwrap_or(0)];
        for at in 0..2 {
            let value = graph.constant(ty, *values.get(at)?);
            let outcome = graph.replace(next, phi, value);
            values = values.into_iter().chain(graph.choices(outcome)?).unique().collect();
        }
        let [clear, set] = values.into_iter().sorted().collect_array()?;
        (ty.scalar != Scalar::Bool).then(|| [clear, set].map(|bits| graph.constant(ty, bits)))
    }

    /// In `if (x < lo) lo = x; else if (x > hi) hi = x;` the `else` changes nothing once `lo <= hi`.
    pub fn separate_extremes(&mut self) {
        let extreme = |update: Option<Update>, graph: &Graph| match update? {
            Update { op: Some(Combine::Extreme(order)), operand: Some(operand), replaced, caveats, .. }
                if graph.is_false(replaced) && caveats.is_none() =>
            {
                Some((order, operand))
            }
            _ => None,
        };
        let mut affine = self.affine();
        let states = self.states(&mut affine);
        for first in &states {
            let graph = &mut self.graph;
            let Some((order, operand)) = extreme(update::read(graph, first.phi, first.next, false), graph) else {
                continue;
            };
            let strict = Order { ties_replace: false, ..order };
            let taken = strict.replaces(graph, first.phi, operand);
            for second in self.lp.carried.iter_mut().filter(|second| second.phi != first.phi) {
                let (if_taken, otherwise) = graph.cofactors(second.next, taken);
                let is_opposite = |(other, same): (Order, Value)| {
                    other.is_max != order.is_max && other.less == order.less && same == operand
                };
                if if_taken == second.phi
                    && extreme(update::read(graph, second.phi, otherwise, false), graph).is_some_and(is_opposite)
                {
                    second.next = otherwise;
                    let crossed = strict.replaces(graph, first.init, second.init);
                    self.required.push(graph.not(crossed));
                }
            }
        }
    }

    /// A load that a state turns on and off cannot wait for that state if the state depends on it. Bytes in a
    /// page that the source is about to read are safe to load regardless.
    pub fn speculate_steered_loads(&mut self) {
        let mut affine = self.affine();
        let states = self.states(&mut affine);
        let mut inits = states.iter().map(|carried| (carried.phi, carried.init)).collect::<Substitution>();
        for load in self.live_accesses().into_iter().filter(|load| !load.is_store) {
            let (steering, size) = (self.graph.leaves([load.when]), i128::from(self.graph[load.value].ty.bytes()));
            let is_in_cycle = states
                .iter()
                .any(|state| steering.contains(&state.phi) && self.sources([state.next]).contains(&load.value));
            let address = affine.of(&mut self.graph, load.address).poly;
            let is_forward =
                affine.is_affine(&self.graph, &address) && address.coefficient(self.lp.counter) == size.into();
            let at_first = self.graph.substitute(load.when, &mut inits);
            if is_in_cycle && is_forward && self.exits_above(load.origin) == 0 && !affine.varies(&self.graph, at_first)
            {
                self.required.push(at_first);
                self.access(load.origin).when = self.graph.truth(true);
                self.speculated.insert(load.origin);
            }
        }
    }

    /// `c ? s + x : s` as `s + (c ? x : -0.0)`, which is exact and takes the choice off the serial path.
    pub fn mask_float_sums(&mut self) {
        for at in 0..self.lp.carried.len() {
            let (Carried { phi, init, next, .. }, graph) = (self.lp.carried[at], &mut self.graph);
            let Some((condition, yes, no)) = graph.as_select(next) else { continue };
            let (when, sum) = if no == phi { (condition, yes) } else { (graph.not(condition), no) };
            let Some((a, b)) = graph.as_binary(sum, Binary::FAdd).filter(|_| yes == phi || no == phi) else { continue };
            let term = if a == phi { b } else { a };
            if (a == phi || b == phi) && !graph.leaves([when, term]).contains(&phi) {
                let nothing = graph.constant(graph[phi].ty, graph.scalar(phi).float_bits(-0.0));
                let masked = graph.select(when, term, nothing);
                let (a, b) = if a == phi { (phi, masked) } else { (masked, phi) };
                let sum = graph.binary(Binary::FAdd, a, b);
                let is_signalling = is_signalling_nan(graph, init);
                self.preconditions.push(graph.not(is_signalling));
                self.replace(next, sum);
            }
        }
    }

    /// AVX2 cannot convert 64-bit integers, but those made from indexes nearly always fit 32 bits.
    pub fn narrow_conversions(&mut self) {
        let stores = self.lp.accesses().filter(|access| access.is_store).flat_map(|store| [store.value, store.when]);
        let loads = self.lp.accesses().filter(|access| !access.is_store).flat_map(|load| [load.address, load.when]);
        // Only the stores come after the check, so nothing else may depend on the conversion.
        let early = loads.chain(self.lp.exits().map(|exit| exit.when)).chain(self.lp.carried.iter().map(|c| c.next));
        let (early, candidates) = (self.graph.cone(early), self.graph.cone(stores));
        for value in candidates.into_iter().rev().filter(|value| !early.contains(value)) {
            let Op::Cast(Cast::SiToFp | Cast::UiToFp, _) = self.graph[value].op else { continue };
            let (wide, to) = (self.graph[value].args[0], self.graph.scalar(value));
            let leaves = self.graph.leaves([wide]);
            if self.graph.scalar(wide) == Scalar::I64 && self.resumed.iter().any(|index| leaves.contains(index)) {
                let narrow = self.graph.cast(Cast::Trunc, wide, Scalar::I32);
                let converted = self.graph.cast(Cast::SiToFp, narrow, to);
                self.replace(value, converted);
                let excess = self.graph.with(Binary::LShr, wide, 31);
                self.doubts.push(self.graph.nonzero(excess));
            }
        }
    }
}

fn is_signalling_nan(graph: &mut Graph, number: Value) -> Value {
    let scalar = graph.scalar(number);
    let infinity = scalar.float_bits(f64::INFINITY) as i64;
    let quiet_bit = 1 << (infinity.trailing_zeros() - 1);
    let bits = graph.reinterpret(number, scalar.as_integer());
    let magnitude = graph.with(Binary::And, bits, (scalar.all_ones() >> 1) as i64);
    let is_number = graph.less_than(magnitude, infinity + 1);
    let is_below_quiet = graph.less_than(magnitude, infinity | quiet_bit);
    graph.and_not(is_below_quiet, is_number)
}
