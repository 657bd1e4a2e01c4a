//! Validity bitmaps: `bits[i >> 3] >> (i & 7) & 1` is already a lane mask.

use itertools::Itertools;

use super::body::Body;
use crate::analysis::affine::Affine;
use crate::analysis::guards::Extent;
use crate::analysis::poly::Poly;
use crate::ir::builder::Builder;
use crate::ir::form::{Access, Item, Origin};
use crate::ir::graph::{Graph, Value};
use crate::ir::op::{Binary, Cast, Compare, Op};
use crate::ir::program::LoadKind;
use crate::ir::types::{Scalar, low_bits};
use crate::lower::widen::Lanes;

pub struct Bitmap {
    pub bit: Value,
    pub origin: Origin,
    base: Poly,
    /// The number of the bit, which grows by one in each iteration.
    index: Poly,
    pub needs: Vec<Poly>,
}

/// The value under a chain of integer casts, and how many of its low bits come through all of them.
fn uncast(graph: &Graph, mut value: Value) -> (Value, u32) {
    let mut kept = graph.scalar(value).bits();
    while let Op::Cast(Cast::ZExt | Cast::SExt | Cast::Trunc, _) = graph[value].op {
        value = graph[value].args[0];
        kept = kept.min(graph.scalar(value).bits());
    }
    (value, kept)
}

impl Body {
    pub fn find_bitmaps(&mut self) -> Vec<Bitmap> {
        let uses = self.lp.accesses().flat_map(|access| [access.when, access.value]);
        let uses = uses.chain(self.lp.carried.iter().map(|carried| carried.next)).collect_vec();
        let mut affine = self.affine();
        let mut bitmaps = Vec::new();
        for value in self.graph.cone(uses) {
            let Some((word, position)) = tested_bit(&self.graph, value) else { continue };
            let Some(load) = self.live_accesses().into_iter().find(|load| !load.is_store && load.value == word) else {
                continue;
            };
            let Some(bitmap) = self.bitmap(&mut affine, load, position) else { continue };
            let is_test = self.graph.scalar(value) == Scalar::Bool;
            let meaning = if is_test {
                self.graph.not(bitmap.bit)
            } else {
                self.graph.cast(Cast::ZExt, bitmap.bit, self.graph.scalar(value))
            };
            self.replace(value, meaning);
            // The bit takes the word's place as the load's result, unless the word has other uses.
            let at = self.lp.body.iter().position(|item| matches!(item, Item::Access(a) if a.origin == load.origin));
            self.lp
                .body
                .insert(at.expect("the load is in the loop"), Item::Access(Access { value: bitmap.bit, ..load }));
            bitmaps.push(bitmap);
        }
        bitmaps
    }

    fn bitmap(&mut self, affine: &mut Affine, load: Access, position: Value) -> Option<Bitmap> {
        let graph = &mut self.graph;
        let (word, address) = (graph.scalar(load.value), affine.of(graph, load.address));
        let atom = address.poly.atoms().filter(|&atom| affine.varies(graph, atom)).exactly_one().ok()?;
        let (shifted, index_bits) = uncast(graph, atom);
        let (index, shift) = graph.as_with(shifted, Binary::AShr).or(graph.as_with(shifted, Binary::LShr))?;
        let (low, mask) = graph.as_with(position, Binary::And)?;
        let index = affine.exactly(graph, index, graph.as_with(shifted, Binary::AShr).is_some())?;
        let low = affine.of(graph, low);
        let fits = graph.is_true(load.when)
            && graph.scalar(atom).bits() >= 32
            && (shift, mask) == (word.bits().ilog2().into(), (word.bits() - 1).into())
            && address.poly.coefficient(atom) == i128::from(word.bytes()).into()
            && affine.is_affine(graph, &index.poly)
            && index.poly.coefficient(self.lp.counter) == 1.into()
            && index.poly == low.poly;
        let base = address.poly.filter(|atoms| !atoms.contains(&atom));
        // Within these bounds, no extension or truncation on the way to the address changes the index.
        let bounds = [index.poly.clone(), &-&index.poly + (1 << index_bits.saturating_sub(2))];
        let needs = [address.needs, index.needs, low.needs, bounds.into()].concat();
        fits.then(|| Bitmap { bit: graph.define(Scalar::Bool), origin: load.origin, base, index: index.poly, needs })
    }
}

/// The word and the position, if `value` is `word >> position & 1` or `(word & 1 << position) == 0`.
fn tested_bit(graph: &Graph, value: Value) -> Option<(Value, Value)> {
    let (word, position, mask_bits) = match graph.as_test(value) {
        Some((Compare::Equal, masked, zero, true)) if graph.is_false(zero) => {
            let (a, b) = graph.as_binary(masked, Binary::And)?;
            [(a, b), (b, a)].into_iter().find_map(|(word, mask)| {
                let (shifted, mask_bits) = uncast(graph, mask);
                let (one, position) = graph.as_binary(shifted, Binary::Shl)?;
                graph.is_true(one).then_some((word, position, mask_bits))
            })?
        }
        _ => {
            let (shifted, _) = graph.as_with(value, Binary::And).filter(|&(_, mask)| mask == 1)?;
            let (word, position) = graph.as_binary(uncast(graph, shifted).0, Binary::LShr)?;
            (word, position, u64::BITS)
        }
    };
    let (word, word_bits) = uncast(graph, word);
    let (position, position_bits) = uncast(graph, position);
    let is_whole = word_bits.min(mask_bits) >= graph.scalar(word).bits() && position_bits >= u8::BITS;
    is_whole.then_some((word, position))
}

impl Bitmap {
    /// The words read in `length` iterations, with a margin for their size.
    pub fn extent(&self, graph: &mut Graph, counter: Value, length: Value) -> Extent {
        let first = self.index.substitute(counter, &Poly::default()).materialize(graph);
        let [skipped, bytes] = [first, length].map(|bits| Poly::from(graph.with(Binary::LShr, bits, 3)));
        let start = &self.base + &skipped;
        Extent { end: &(&start + &bytes) + 9, start: &start - 7 }
    }

    /// Reads just the bytes that hold the lanes' bits.
    pub fn load(&self, b: &mut Builder, lanes: &mut Lanes) -> Value {
        let (width, index) = (lanes.width, lanes.evaluate(b, &self.index));
        let base = lanes.place(b, &self.base, Scalar::I8).lane(b, 0);
        let whole = width.max(8);
        let [head, tail] = [(0, whole), (width - 1, 8)].map(|(lane, bits)| {
            let bit = b.with(Binary::Add, index, lane);
            let byte = b.with(Binary::LShr, bit, 3);
            let (address, scalar) = (b.offset(base, byte), Scalar::integer(bits).expect("a width is a power of two"));
            let loaded = b.read(scalar, 1, address, LoadKind::Plain, None);
            b.cast(Cast::ZExt, loaded, Scalar::I64)
        });
        let skip = b.with(Binary::And, index, 7);
        let (room, raised) = (b.with(Binary::Xor, skip, 7), b.with(Binary::Shl, tail, whole - 7));
        let (head, tail) = (b.binary(Binary::LShr, head, skip), b.binary(Binary::Shl, raised, room));
        let bits = b.or(head, tail);
        b.with(Binary::And, bits, low_bits(width) as i64)
    }
}
