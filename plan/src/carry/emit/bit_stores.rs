//! Stores a step's bits of a bitmap. A byte in which no lane stores is neither read nor written.

use crate::carry::body::BitStore;
use crate::ir::builder::Builder;
use crate::ir::graph::Value;
use crate::ir::op::{Binary, Cast, Math};
use crate::ir::program::LoadKind;
use crate::ir::types::Scalar;
use crate::lower::vectors::Span;
use crate::lower::widen::Lanes;

pub fn store(b: &mut Builder, lanes: &mut Lanes, store: &BitStore) {
    let is_always = lanes.source.is_true(store.when);
    let stored = lanes.bits(b, store.when);
    let [if_clear, if_set] = store.outcomes.map(|outcome| lanes.bits(b, outcome));
    let raised = b.and(stored, if_clear);
    let lowered = b.and_not(stored, if_set);

    let index = lanes.evaluate(b, &store.bitmap.index);
    let base = lanes.place(b, &store.bitmap.base, Scalar::I8).lane(b, 0);
    let first_byte = b.with(Binary::LShr, index, u8::BITS.ilog2());
    let start = b.offset(base, first_byte);
    // Only a step of less than a byte can start within one.
    let skipped = if lanes.width < u8::BITS { b.with(Binary::And, index, u8::BITS - 1) } else { b.int(0) };

    for span in Span::cut(lanes.width, if is_always { lanes.width } else { u8::BITS }) {
        let unit = Scalar::integer(span.lanes.max(u8::BITS)).expect("a width is a power of two");
        let [stored, raised, lowered] = [stored, raised, lowered].map(|bits| {
            let own = b.bits_in(bits, span);
            let placed = b.binary(Binary::Shl, own, skipped);
            b.cast(Cast::Trunc, placed, unit)
        });
        let is_written = if is_always { b.truth(true) } else { b.nonzero(stored) };
        let address = b.offset_by(start, span.first / u8::BITS);
        let address = b.address_if(is_written, address);
        let [raised, lowered] =
            [raised, lowered].map(|bits| if store.is_reversed { mirror_bytes(b, bits) } else { bits });

        let old = b.read(unit, 1, address, LoadKind::Plain, None);
        let gained = b.and_not(raised, old);
        let kept = b.and_not(old, lowered);
        let new = b.or(kept, gained);
        b.store(address, new, None);
    }
}

/// Reverses the bits within each byte.
fn mirror_bytes(b: &mut Builder, bits: Value) -> Value {
    let reversed = b.math(Math::ReverseBits, &[bits]);
    if b.scalar(bits) == Scalar::I8 { reversed } else { b.math(Math::SwapBytes, &[reversed]) }
}
