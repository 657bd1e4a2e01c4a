//! Recurrences of the form `h = h * a + x[i]`, in integers that wrap.
//!
//! A scan composes the iterations' maps, and then applies each to the value that the step starts from. Whatever part of
//! that does not change from step to step, such as the powers of a constant `a`, is computed before the loop.
//!
//! If only the last value is wanted, each of `w` lanes sums every `w`th element with the factor `a^w`, as in Horner's rule.

use super::vectors::Span;
use crate::ir::builder::Builder;
use crate::ir::graph::{Graph, Value};
use crate::ir::op::Binary;
use crate::ir::types::Type;

/// Takes `h` to `h * factor + addend`.
#[derive(Clone, Copy, Debug)]
pub struct LinearMap {
    pub factor: Value,
    pub addend: Value,
}

impl LinearMap {
    pub fn identity(graph: &mut Graph, ty: Type) -> Self {
        Self { factor: graph.constant(ty, 1), addend: graph.constant(ty, 0) }
    }

    pub fn map(self, mut change: impl FnMut(Value) -> Value) -> Self {
        Self { factor: change(self.factor), addend: change(self.addend) }
    }

    pub fn zip(self, other: Self, mut join: impl FnMut(Value, Value) -> Value) -> Self {
        Self { factor: join(self.factor, other.factor), addend: join(self.addend, other.addend) }
    }

    pub fn apply(self, graph: &mut Graph, state: Value) -> Value {
        let product = graph.binary(Binary::Mul, state, self.factor);
        graph.add(product, self.addend)
    }

    /// The map that does what this one does, and then what `later` does.
    pub fn then(self, graph: &mut Graph, later: Self) -> Self {
        Self { factor: graph.binary(Binary::Mul, self.factor, later.factor), addend: later.apply(graph, self.addend) }
    }
}

impl Builder {
    /// For each lane of each piece, the map from the start of the step to the end of that lane's iteration.
    pub fn scan_linear(&mut self, pieces: &[LinearMap]) -> Vec<LinearMap> {
        let ty = self[pieces[0].addend].ty;
        let identity = LinearMap::identity(self, ty);
        let mut scanned: Vec<LinearMap> = Vec::new();
        for &piece in pieces {
            let mut running = piece;
            for round in 0..ty.lanes.ilog2() {
                let earlier = running.zip(identity, |part, fill| self.scan_partner(part, round, Some(fill)));
                running = earlier.then(self, running);
            }
            if let Some(previous) = scanned.last() {
                running = previous.map(|part| self.splat_last(part)).then(self, running);
            }
            scanned.push(running);
        }
        scanned
    }

    /// `earlier * factor^distance + later` in each lane. `factor` is a scalar, and `distance` a power of two.
    pub fn horner_step(&mut self, earlier: Value, factor: Value, distance: u32, later: Value) -> Value {
        let power = (0..distance.ilog2()).fold(factor, |power, _| self.binary(Binary::Mul, power, power));
        let factor = self.splat(power, self.lanes_of(later));
        LinearMap { factor, addend: later }.apply(self, earlier)
    }

    /// The sum of all lanes, each multiplied by `factor` once for every lane after it.
    pub fn horner_total(&mut self, pieces: &[Value], factor: Value) -> Value {
        let mut lanes = self.lanes_of(pieces[0]);
        let mut total =
            pieces[1..].iter().fold(pieces[0], |total, &piece| self.horner_step(total, factor, lanes, piece));
        while lanes > 1 {
            lanes /= 2;
            let [low, high] = [0, lanes].map(|first| self.slice(total, Span { first, lanes }));
            total = self.horner_step(low, factor, lanes, high);
        }
        total
    }
}
