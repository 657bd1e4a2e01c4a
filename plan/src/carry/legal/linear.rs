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
    pub kept: i64,
}

pub fn read(graph: &mut Graph, phi: Value, next: Value) -> Option<Recurrence> {
    if graph.scalar(phi).is_float() || graph.pointers.contains(&phi) {
        return None;
    }
    let is_low_bits = |&(_, mask): &(Value, i64)| mask & mask.wrapping_add(1) == 0;
    let (whole, kept) = graph.as_with(next, Binary::And).filter(is_low_bits).unwrap_or((next, -1));
    let map = Reader { slice: Slice::new(graph, phi), known: FxHashMap::default() }.read(whole)?;
    Some(Recurrence { map, kept })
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
