//! The loads of a step, among them those that read what the source might not.
//!
//! In `while (s[i] != 0) i++;` a step reads lanes beyond the zero. That cannot fault while they share a page with the
//! first lane, so a step that would cross a page misses.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::packed_flags;
use crate::analysis::poly::Poly;
use crate::carry::body::{Bitmap, Role};
use crate::carry::legal::Analysis;
use crate::carry::legal::accesses::{Motion, VectorAccess};
use crate::ir::builder::Builder;
use crate::ir::graph::Value;
use crate::ir::op::{Binary, Cast, Compare};
use crate::ir::program::{Label, LoadKind, Variable};
use crate::ir::types::{Scalar, low_bits};
use crate::lower::loads::{LONGEST_RECORD, PAGE, Site};
use crate::lower::pack::Reading;
use crate::lower::records::MOST_FIELDS;
use crate::lower::vectors::Span;
use crate::lower::widen::{Lanes, Wide};
use crate::refusal::Refusal;

fn bitmap_of<'a>(analysis: &'a Analysis, load: &VectorAccess) -> Option<&'a Bitmap> {
    analysis.body.bitmaps.iter().find(|bitmap| bitmap.bit == load.source.value)
}

/// The values that must be known before a load is made.
pub fn inputs(analysis: &Analysis, load: &VectorAccess) -> Vec<Value> {
    match load.cursor() {
        _ if bitmap_of(analysis, load).is_some() => Vec::new(),
        Some(cursor) => vec![analysis.cursors[cursor].advances],
        None => load.site.address.atoms().chain([load.site.when]).collect(),
    }
}

/// The loads of all the fields of the record that `load` reads, in the order of their addresses, if all are made.
pub fn whole_record<'a>(analysis: &'a Analysis, load: &VectorAccess) -> Option<Vec<&'a VectorAccess>> {
    let body = &analysis.body;
    let size = i128::from(load.size());
    let stride = load.site.address.coefficient(body.lp.counter).as_constant()?;
    let fields = stride / size;
    // Narrower fields are better shuffled straight into the width that their users have.
    let is_record =
        load.size() >= Scalar::I32.bytes() && stride % size == 0 && (2..=MOST_FIELDS as i128).contains(&fields);
    if !is_record || !body.packed.is_empty() || !analysis.variance.is_affine(&body.graph, &load.site.address) {
        return None;
    }

    let mut neighbours = BTreeMap::new();
    for other in analysis.accesses.iter().filter(|other| !other.is_store() && other.role == Role::Live) {
        if other.site.scalar == load.site.scalar
            && body.graph.is_true(other.site.when)
            && let Some(gap) = (&other.site.address - &load.site.address).as_constant()
        {
            neighbours.insert(gap, other);
        }
    }
    let (&lowest, _) = neighbours.first_key_value()?;
    let start = -(-lowest).rem_euclid(stride);
    let record: Option<Vec<_>> = (0..fields).map(|field| neighbours.get(&(start + field * size)).copied()).collect();
    record.filter(|record| record.iter().any(|field| field.source.value == load.source.value))
}

pub struct Loader<'a, 'b> {
    pub analysis: &'a Analysis,
    pub b: &'b mut Builder,
    pub lanes: &'b mut Lanes<'a>,
    /// Leaving this block is a miss.
    pub steps: Label,
    /// The first exit that some lane may yet take.
    pub open_exit: Option<usize>,
    /// How far each cursor has moved, and where to note how far the step moves it.
    pub advanced: &'b [Variable],
    pub updates: &'b mut Vec<(Variable, Value)>,
}

impl Loader<'_, '_> {
    pub fn load(&mut self, load: &VectorAccess) -> Result<Wide, Refusal> {
        let is_sanitized = self.analysis.is_sanitized;
        let loaded = if let Some(bitmap) = bitmap_of(self.analysis, load) {
            self.open_exit.is_none().then(|| self.bits(bitmap))
        } else if let Some(flags) = self.analysis.body.packed.iter().find(|flags| flags.word == load.source.value) {
            Some(packed_flags::words(self.b, self.analysis, self.lanes, flags))
        } else if let Motion::AtCursor { cursor, reading } = load.motion {
            // Narrow elements are expanded from a whole vector.
            let reads_too_much = is_sanitized && load.size() < Scalar::I32.bytes();
            (self.open_exit.is_none() && !reads_too_much).then(|| self.expand(load, cursor, reading))
        } else if self.analysis.body.roles.speculated.contains(&load.origin()) {
            Some(self.speculate(&load.site))
        } else if let Some(exit) = self.open_exit {
            self.ahead_of_exit(&load.site, exit)
        } else {
            Some(self.lanes.load(self.b, &load.site, is_sanitized))
        };
        loaded.ok_or(Refusal::ReadAhead(load.origin()))
    }

    fn ahead_of_exit(&mut self, site: &Site, exit: usize) -> Option<Wide> {
        let body = &self.analysis.body;
        let Self { b, lanes, .. } = self;
        let first_lane_is_read = body.graph.is_true(site.when) && body.exits_above(site.origin) <= exit;
        if !first_lane_is_read || self.analysis.is_sanitized || !lanes.irregular_atoms(&site.address).is_empty() {
            return None;
        }
        let place = lanes.place(b, &site.address, site.scalar);
        if place.stride.is_zero() {
            return Some(lanes.load(b, site, true));
        }
        let size = site.scalar.bytes();
        let fields = place.stride.divide_exactly(size.into())?.as_constant()?;
        if place.direction().is_none() && !(2..=LONGEST_RECORD).contains(&fields) {
            return None;
        }
        let fields = fields.unsigned_abs() as u32;
        let lowest = place.lowest(b, Span { first: 0, lanes: lanes.width });
        let crosses = b.crosses_page(lowest, lanes.width * fields * size);
        b.leave_if(crosses, self.steps);
        Some(match fields {
            1 => lanes.load_within_page(b, &place),
            _ => lanes.load_field(b, &place, fields, LoadKind::WithinPage),
        })
    }

    /// Only the episode's first iteration is certain to make the load, so every step must stay in its page.
    fn speculate(&mut self, site: &Site) -> Wide {
        let Self { b, lanes, .. } = self;
        let mut start = lanes.fork();
        start.set_counter(self.analysis.body.lp.counter, Poly::default());
        let first = start.place(b, &site.address, site.scalar).lane(b, 0);
        let place = lanes.place(b, &site.address, site.scalar);
        let last_in_page = b.with(Binary::Or, first, PAGE - 1);
        let beyond = place.lane(b, lanes.width);
        let last = b.with(Binary::Add, beyond, -1);
        let leaves_page = b.compare(Compare::UnsignedLess, last_in_page, last);
        b.leave_if(leaves_page, self.steps);
        lanes.load_within_page(b, &place)
    }

    fn expand(&mut self, load: &VectorAccess, at: usize, reading: Reading) -> Wide {
        let Self { b, lanes, .. } = self;
        let cursor = self.analysis.cursors[at];
        let scalar = load.site.scalar;
        let mut advanced = b.get(self.advanced[at]);
        let mut pieces = Vec::new();
        for span in Span::cut(lanes.width, b.unpack_lanes(scalar, reading)).collect_vec() {
            let mut here = lanes.fork();
            here.set_counter(cursor.before, advanced.into());
            here.set_counter(cursor.after, advanced.into());
            let address = here.place(b, &load.bounded, scalar).lane(b, 0);
            let advances = lanes.mask(b, cursor.advances, span);
            let more = b.count_ones(advances.bits);
            advanced = b.add(advanced, more);
            pieces.push(b.unpack(scalar, address, advances, reading, load.origin()));
        }
        self.updates.push((self.advanced[at], advanced));
        pieces.into()
    }

    /// Reads just the bytes that hold the lanes' bits: as many as the step has, and then the one with its last bit.
    fn bits(&mut self, bitmap: &Bitmap) -> Wide {
        let Self { b, lanes, .. } = self;
        let width = lanes.width;
        let index = lanes.evaluate(b, &bitmap.index);
        let base = lanes.place(b, &bitmap.base, Scalar::I8).lane(b, 0);
        let mut read_at_lane = |lane: u32, scalar: Scalar| {
            let bit = b.with(Binary::Add, index, lane);
            let byte = b.with(Binary::LShr, bit, u8::BITS.ilog2());
            let address = b.offset(base, byte);
            let loaded = b.read(scalar, 1, address, LoadKind::Plain, None);
            b.cast(Cast::ZExt, loaded, Scalar::I64)
        };
        let head_bits = width.max(u8::BITS);
        let head = read_at_lane(0, Scalar::integer(head_bits).expect("a width is a power of two"));
        let tail = read_at_lane(width - 1, Scalar::I8);

        // The tail goes up by `head_bits - skipped`, in two shifts since that can be 64.
        let skipped = b.with(Binary::And, index, u8::BITS - 1);
        let rest = b.with(Binary::Xor, skipped, u8::BITS - 1);
        let tail = b.with(Binary::Shl, tail, head_bits - (u8::BITS - 1));
        let head = b.binary(Binary::LShr, head, skipped);
        let tail = b.binary(Binary::Shl, tail, rest);
        let bits = b.or(head, tail);
        Wide::Bits(b.with(Binary::And, bits, low_bits(width) as i64))
    }
}
