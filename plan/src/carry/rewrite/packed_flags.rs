//! Finds words whose bits are one test of consecutive elements.
//!
//! `bits[i] = (x[8 * i] > 0) | (x[8 * i + 1] > 0) << 1 | ... | (x[8 * i + 7] > 0) << 7;` stores the lane mask of `x > 0`.
//! The word is taken apart into a condition for each bit, so it does not matter how it was put together.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use crate::Note;
use crate::analysis::poly::Poly;
use crate::carry::body::{Body, PackedFlags};
use crate::carry::notes::PACKED_FLAGS;
use crate::ir::form::{Access, Item};
use crate::ir::graph::{Graph, Node, Substitution, Value};
use crate::ir::op::{Binary, Cast, Compare, Op};
use crate::ir::types::Scalar;

/// An unconditional load that moves on by as many elements as the word has bits.
struct Element {
    load: Access,
    address: Poly,
}

pub fn find(body: &mut Body) {
    for store in body.live_accesses().into_iter().filter(|access| access.is_store) {
        let Some(elements) = elements_of(body, store.value) else { continue };
        let mut word = read_word(body, store.value, &elements, &[]);
        if word.is_none() {
            word = read_word_of_bools(body, store.value, &elements);
        }
        if let Some(word) = word {
            body.access(store.origin).value = word;
            body.notes.push(Note::of(PACKED_FLAGS, store.origin));
        }
    }
}

/// `Some` if nothing else that the word is made of changes in the loop.
fn elements_of(body: &mut Body, word: Value) -> Option<Vec<Element>> {
    let scalar = body.graph.scalar(word);
    let leaves = body.graph.leaves([word]);
    if scalar.is_float() || leaves.len() < scalar.bits() as usize {
        return None;
    }
    let mut affine = body.affine();
    let loads = body.live_accesses();
    let mut elements = Vec::new();
    for leaf in leaves {
        if !affine.varies(&body.graph, leaf) {
            continue;
        }
        let load = *loads.iter().find(|load| !load.is_store && load.value == leaf)?;
        let address = affine.of(&mut body.graph, load.address).poly;
        let group_bytes = i128::from(scalar.bits() * body.size_of(&load));
        let moves_by_groups =
            affine.is_affine(&body.graph, &address) && address.coefficient(body.lp.counter) == group_bytes.into();
        if !moves_by_groups || !body.graph.is_true(load.when) {
            return None;
        }
        elements.push(Element { load, address });
    }
    Some(elements)
}

/// A `bool` is shifted into place without a test. Scalar code takes the steps in which a byte is neither 0 nor 1.
fn read_word_of_bools(body: &mut Body, word: Value, elements: &[Element]) -> Option<Value> {
    let bools = elements.iter().map(|element| element.load.value).collect_vec();
    let is_one_array = bools.len() == body.graph.scalar(word).bits() as usize;
    if !is_one_array || bools.iter().any(|&element| body.graph.scalar(element) != Scalar::I8) {
        return None;
    }
    let packed = read_word(body, word, elements, &bools)?;
    let loads = body.packed.last()?.loads.clone();
    let one = body.graph.constant(Scalar::I8, 1);
    let test = body.graph.compare(Compare::UnsignedLess, one, loads[0]);
    let others = define_word(body, PackedFlags { word, test, loads, is_reversed: false });
    body.assumptions.doubts.push(body.graph.nonzero(others));
    Some(packed)
}

/// The leaf that stands for the word, if its bits follow the elements in either order.
fn read_word(body: &mut Body, word: Value, elements: &[Element], bools: &[Value]) -> Option<Value> {
    let mut bits = BitReader { graph: &mut body.graph, bools, known: FxHashMap::default() }.read(word);
    for is_reversed in [false, true] {
        if let Some(loads) = loads_of_first(body, &bits, elements) {
            return Some(define_word(body, PackedFlags { word, test: bits[0], loads, is_reversed }));
        }
        bits.reverse();
    }
    None
}

/// The loads that the first bit tests, if each later bit is the same test of the next elements.
fn loads_of_first(body: &mut Body, bits: &[Value], elements: &[Element]) -> Option<Vec<Value>> {
    let leaves = body.graph.leaves([bits[0]]);
    let firsts = elements.iter().filter(|element| leaves.contains(&element.load.value)).collect_vec();
    for (&bit, place) in bits.iter().zip(0..) {
        let mut moved = Substitution::default();
        for first in &firsts {
            let ty = body.graph[first.load.value].ty;
            let address = &first.address + place * i128::from(ty.bytes());
            let later =
                elements.iter().find(|later| later.address == address && body.graph[later.load.value].ty == ty)?;
            moved.insert(first.load.value, later.load.value);
        }
        let expected = body.graph.substitute(bits[0], &mut moved);
        if expected != bit && !body.logic.equivalent(&body.graph, expected, bit) {
            return None;
        }
    }
    (!firsts.is_empty()).then(|| firsts.iter().map(|first| first.load.value).collect())
}

/// Adds a load that defines a leaf for the word. The loads of the elements stay beside it, for the overlap checks.
fn define_word(body: &mut Body, flags: PackedFlags) -> Value {
    let word = body.graph.define_like(flags.word);
    let first = *body.loads().find(|load| load.value == flags.loads[0]).expect("an element is loaded");
    let position = body.position(first.origin);
    body.lp.body.insert(position, Item::Access(Access { value: word, ..first }));
    body.packed.push(PackedFlags { word, ..flags });
    word
}

/// Takes integers apart into a condition for each bit, the lowest first.
struct BitReader<'a> {
    graph: &'a mut Graph,
    /// The values that are taken to be 0 or 1.
    bools: &'a [Value],
    known: FxHashMap<Value, Vec<Value>>,
}

impl BitReader<'_> {
    fn read(&mut self, value: Value) -> Vec<Value> {
        if let Some(known) = self.known.get(&value) {
            return known.clone();
        }
        let mut bits = self.derive(value).unwrap_or_else(|| self.test_each_bit(value));
        bits.resize(self.graph.scalar(value).bits() as usize, self.graph.truth(false));
        self.known.insert(value, bits.clone());
        bits
    }

    fn test_each_bit(&mut self, value: Value) -> Vec<Value> {
        let mut bits = Vec::new();
        for at in 0..self.graph.scalar(value).bits() - 1 {
            let bit = self.graph.with(Binary::And, value, 1i64 << at);
            bits.push(self.graph.nonzero(bit));
        }
        bits.push(self.graph.less_than(value, 0));
        bits
    }

    /// There may be more bits than the value has, or fewer if the others are clear.
    fn derive(&mut self, value: Value) -> Option<Vec<Value>> {
        if self.bools.contains(&value) {
            return Some(vec![self.graph.nonzero(value)]);
        }
        let Node { op, ty, args } = self.graph[value].clone();
        match op {
            Op::Cast(Cast::ZExt | Cast::Trunc, _) => Some(self.read(args[0])),
            Op::Select => {
                let pairs = self.read(args[1]).into_iter().zip(self.read(args[2]));
                Some(pairs.map(|(yes, no)| self.graph.select(args[0], yes, no)).collect())
            }
            Op::Binary(op @ (Binary::Shl | Binary::LShr), _) => {
                let distance = self.graph.bits_of(args[1]).filter(|&by| by < ty.scalar.bits().into())? as usize;
                let bits = self.read(args[0]);
                let clear = vec![self.graph.truth(false); distance];
                Some(if op == Binary::Shl { [clear, bits].concat() } else { bits[distance..].to_vec() })
            }
            Op::Binary(op, _) if op.is_logic() || op == Binary::Add => {
                let pairs = self.read(args[0]).into_iter().zip(self.read(args[1])).collect_vec();
                let never_carries = pairs.iter().all(|&(a, b)| self.graph.is_false(a) || self.graph.is_false(b));
                (op.is_logic() || never_carries)
                    .then(|| pairs.iter().map(|&(a, b)| self.graph.binary(op, a, b)).collect())
            }
            _ => None,
        }
    }
}
