//! Reads an update as `state * factor + addend`, in integers that wrap: hashes, checksums and random generators.
//!
//! `h = (h << 5) - h + s[i]` has the factor 31. Two such updates in a row are one more of the kind, so a scan finds them.

use rustc_hash::FxHashMap;

use super::slice::Slice;
use crate::ir::graph::{Graph, Node, Value};
use crate::ir::op::{Binary, Op};
use crate::lower::linear::LinearMap;

#[derive(Clone, Copy, Debug)]
pub struct Recurrence {
    pub map: LinearMap,
    /// The low bits that the state is cut to, as in `(h * 31 + c) & 0x7fffffff`; all of them if it is not.
    pub kept: Value,
}

pub fn read(graph: &mut Graph, phi: Value, next: Value) -> Option<Recurrence> {
    if graph.scalar(phi).is_float() || graph.pointers.contains(&phi) {
        return None;
    }
    let (whole, kept) = as_masked(graph, next).unwrap_or((next, graph.constant_like(phi, -1)));
    let recurrence =
        Recurrence { map: Reader { slice: Slice::new(graph, phi), known: FxHashMap::default() }.read(whole)?, kept };
    let is_possible = recurrence.keeps_low_bits(graph);
    (!graph.is_false(is_possible)).then_some(recurrence)
}

/// The value under a mask that is known before the loop, and the mask.
fn as_masked(graph: &Graph, value: Value) -> Option<(Value, Value)> {
    let (a, b) = graph.as_binary(value, Binary::And)?;
    [(a, b), (b, a)].into_iter().find(|&(_, mask)| graph.leaves([mask]).is_empty())
}

impl Recurrence {
    /// Cutting once does for cutting in every iteration only if this holds.
    pub fn keeps_low_bits(self, graph: &mut Graph) -> Value {
        let above = graph.with(Binary::Add, self.kept, 1);
        let common = graph.and(self.kept, above);
        graph.equals(common, 0)
    }
}

struct Reader<'a> {
    slice: Slice<'a>,
    known: FxHashMap<Value, LinearMap>,
}

impl Reader<'_> {
    fn read(&mut self, value: Value) -> Option<LinearMap> {
        if let Some(&known) = self.known.get(&value) {
            return Some(known);
        }
        self.slice.graph.budget.spend(1).ok()?;
        let map = self.derive(value)?;
        self.known.insert(value, map);
        Some(map)
    }

    fn derive(&mut self, value: Value) -> Option<LinearMap> {
        let Node { op, ty, args } = self.slice.graph[value].clone();
        if value == self.slice.phi {
            return Some(LinearMap::identity(self.slice.graph, ty));
        }
        if !self.slice.has(value) {
            return Some(LinearMap { factor: self.slice.graph.constant(ty, 0), addend: value });
        }
        match op {
            Op::Binary(op @ (Binary::Add | Binary::Sub), _) => {
                let left = self.read(args[0])?;
                let right = self.read(args[1])?;
                Some(left.zip(right, |a, b| self.slice.graph.binary(op, a, b)))
            }
            Op::Binary(op @ (Binary::Mul | Binary::Shl), _) => {
                let sides = self.slice.sides(args[0], args[1])?;
                if op == Binary::Shl && sides.outside_is_first {
                    return None;
                }
                Some(self.read(sides.inside)?.map(|part| self.slice.graph.binary(op, part, sides.outside)))
            }
            Op::Select if !self.slice.has(args[0]) => {
                let yes = self.read(args[1])?;
                let no = self.read(args[2])?;
                Some(yes.zip(no, |a, b| self.slice.graph.select(args[0], a, b)))
            }
            _ => None,
        }
    }
}
