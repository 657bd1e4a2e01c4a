//! Finds validity bitmaps: the bits that `words[i >> 3] >> (i & 7) & 1` reads are already a lane mask.

use itertools::Itertools;

use crate::analysis::poly::Poly;
use crate::carry::body::{Bitmap, Body};
use crate::ir::form::{Access, Item};
use crate::ir::graph::{Graph, Value};
use crate::ir::op::{Binary, Cast, Compare, Op};
use crate::ir::types::Scalar;

pub fn find(body: &mut Body) {
    let accessed = body.lp.accesses().flat_map(|access| [access.when, access.value]);
    let carried = body.lp.carried.iter().map(|carried| carried.next);
    for value in body.graph.cone(accessed.chain(carried)) {
        let Some(test) = BitTest::of(&body.graph, value) else { continue };
        let is_word =
            |access: &Access| !access.is_store && access.value == test.word && body.graph.is_true(access.when);
        let Some(load) = body.live_accesses().into_iter().find(is_word) else { continue };
        let Some(bitmap) = read_bitmap(body, load, test.position) else { continue };

        let meaning = match body.graph.scalar(value) {
            Scalar::Bool => body.graph.not(bitmap.bit),
            scalar => body.graph.cast(Cast::ZExt, bitmap.bit, scalar),
        };
        body.replace(value, meaning);
        // The load of the word stays beside that of the bit, in case the word has other uses.
        let position = body.position(load.origin);
        body.lp.body.insert(position, Item::Access(Access { value: bitmap.bit, ..load }));
        body.bitmaps.push(bitmap);
    }
}

/// `Some` if the access and the position in its word go through consecutive bits.
pub fn read_bitmap(body: &mut Body, access: Access, position: Value) -> Option<Bitmap> {
    let mut affine = body.affine();
    let graph = &mut body.graph;
    let word = graph.scalar(access.value);
    let address = affine.of(graph, access.address);
    let subscript = address.poly.atoms().filter(|&atom| affine.varies(graph, atom)).exactly_one().ok()?;
    let (shifted, index_bits) = match graph.as_shifted_low_half(subscript) {
        Some(_) => (graph[subscript].args[0], u32::BITS),
        None => uncast(graph, subscript),
    };
    let signed_shift = graph.as_with(shifted, Binary::AShr);
    let (index, shift) = signed_shift.or(graph.as_with(shifted, Binary::LShr))?;
    let (low_index, mask) = graph.as_with(position, Binary::And)?;
    let index = affine.exactly(graph, index, signed_shift.is_some())?;
    let low_index = affine.of(graph, low_index);

    let is_word_array =
        graph.scalar(subscript).bits() >= 32 && address.poly.coefficient(subscript) == i128::from(word.bytes()).into();
    let splits_index = shift == word.bits().ilog2().into() && mask == (word.bits() - 1).into();
    let is_consecutive = affine.is_affine(graph, &index.poly) && index.poly.coefficient(body.lp.counter) == 1.into();
    if !(is_word_array && splits_index && is_consecutive && index.poly == low_index.poly) {
        return None;
    }

    // Within these bounds, no extension or truncation on the way to the address changes the index.
    let greatest = Poly::from(1 << index_bits.saturating_sub(2));
    let bounds = vec![index.poly.clone(), &greatest - &index.poly];
    Some(Bitmap {
        bit: graph.define(Scalar::Bool),
        origin: access.origin,
        base: address.poly.filter(|atoms| !atoms.contains(&subscript)),
        index: index.poly,
        needs: [address.needs, index.needs, low_index.needs, bounds].concat(),
    })
}

struct BitTest {
    word: Value,
    position: Value,
}

impl BitTest {
    /// Reads `word >> position & 1` and `(word & 1 << position) == 0`.
    fn of(graph: &Graph, value: Value) -> Option<Self> {
        if let Some((Compare::Equal, masked, zero, true)) = graph.as_test(value)
            && graph.is_false(zero)
        {
            let (a, b) = graph.as_binary(masked, Binary::And)?;
            return Self::of_mask(graph, a, b).or_else(|| Self::of_mask(graph, b, a));
        }
        let (shifted, 1) = graph.as_with(value, Binary::And)? else { return None };
        let (shifted, _) = uncast(graph, shifted);
        let (word, position) = graph.as_binary(shifted, Binary::LShr)?;
        Self::without_casts(graph, word, position)
    }

    fn of_mask(graph: &Graph, word: Value, mask: Value) -> Option<Self> {
        let (shifted, mask_bits) = uncast(graph, mask);
        let (one, position) = graph.as_binary(shifted, Binary::Shl)?;
        let test = Self::without_casts(graph, word, position)?;
        (graph.is_true(one) && mask_bits >= graph.scalar(test.word).bits()).then_some(test)
    }

    fn without_casts(graph: &Graph, word: Value, position: Value) -> Option<Self> {
        let (word, word_bits) = uncast(graph, word);
        let (position, position_bits) = uncast(graph, position);
        let is_whole = word_bits == graph.scalar(word).bits() && position_bits >= u8::BITS;
        is_whole.then_some(Self { word, position })
    }
}

/// The value under a chain of integer casts, and how many of its low bits come through all of them.
pub fn uncast(graph: &Graph, mut value: Value) -> (Value, u32) {
    let mut kept = graph.scalar(value).bits();
    while let Op::Cast(Cast::ZExt | Cast::SExt | Cast::Trunc, _) = graph[value].op {
        value = graph[value].args[0];
        kept = kept.min(graph.scalar(value).bits());
    }
    (value, kept)
}
