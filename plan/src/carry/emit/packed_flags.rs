//! The words of flags of one step: a test runs over the elements of all its groups, and the mask's bits are the words.

use itertools::Itertools;

use crate::carry::body::PackedFlags;
use crate::carry::legal::Analysis;
use crate::ir::builder::Builder;
use crate::ir::graph::Value;
use crate::ir::op::Cast;
use crate::ir::program::LoadKind;
use crate::ir::types::Scalar;
use crate::lower::loads::Site;
use crate::lower::vectors::Span;
use crate::lower::widen::{Lanes, Wide};

pub fn words(b: &mut Builder, analysis: &Analysis, lanes: &mut Lanes, flags: &PackedFlags) -> Wide {
    let word = lanes.source.scalar(flags.word);
    let mut pieces = Vec::new();
    for span in lanes.spans(b, word) {
        let mut masks = Vec::new();
        for run in Span::cut(span.lanes * word.bits(), u64::BITS) {
            let elements = Span { first: span.first * word.bits() + run.first, ..run };
            masks.push(mask_of(b, analysis, lanes, flags, elements));
        }
        let piece = b.build(&masks);
        pieces.push(b.reinterpret(piece, word));
    }
    pieces.into()
}

/// An integer with a bit for each of these elements of the step.
fn mask_of(b: &mut Builder, analysis: &Analysis, lanes: &mut Lanes, flags: &PackedFlags, elements: Span) -> Value {
    // A group has a power of two of elements, so flipping the low bits of their numbers reverses it.
    let flipped = if flags.is_reversed { lanes.source.scalar(flags.word).bits() - 1 } else { 0 };
    let mut flat = lanes.with_other_lanes(elements.lanes);
    for &leaf in &flags.loads {
        let site = &analysis.load_of(leaf).expect("an element is loaded").site;
        flat.bind(leaf, load_elements(b, lanes, site, elements, flipped));
    }
    let bits = flat.bits(b, flags.test);
    b.cast(Cast::Trunc, bits, Scalar::integer(elements.lanes).expect("a mask has whole words"))
}

/// Lane `i` gets element `i ^ flipped`.
fn load_elements(b: &mut Builder, lanes: &mut Lanes, site: &Site, elements: Span, flipped: u32) -> Vec<Value> {
    let start = lanes.place(b, &site.address, site.scalar).lane(b, 0);
    let spans = Span::cut(elements.lanes, b.target.lanes(site.scalar));
    let load = |span: Span| {
        let within = flipped % span.lanes;
        let first = (elements.first + span.first) ^ (flipped - within);
        let address = b.offset_by(start, first * site.scalar.bytes());
        let loaded = b.read(site.scalar, span.lanes, address, LoadKind::Plain, None);
        b.rearrange(loaded, (0..span.lanes).map(|lane| lane ^ within))
    };
    spans.map(load).collect_vec()
}
