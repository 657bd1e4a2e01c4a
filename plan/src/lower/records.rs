//! Arrays of small records, moved as whole vectors and shuffled: pixels, points and complex numbers.
//!
//! `p[i].x = a; p[i].y = b; p[i].z = c;` writes every byte of its records, so eight lanes make three whole vectors. A
//! load of one field reads the others too, and picks its own.

use itertools::Itertools;

use super::loads::Site;
use super::place::Place;
use super::shuffles::{Pick, cover};
use super::vectors::Span;
use super::widen::{Lanes, Wide};
use crate::ir::builder::Builder;
use crate::ir::graph::Value;
use crate::ir::program::LoadKind;
use crate::ir::types::Scalar;

/// The most fields in a record whose stores are joined.
pub const MOST_FIELDS: usize = 8;

/// A store, with its value in register-sized pieces.
#[derive(Clone)]
pub struct WideStore {
    pub site: Site,
    pub pieces: Vec<Value>,
}

impl Lanes<'_> {
    /// Makes stores in order, but those that follow one another to fill a record together.
    pub fn store_all(&mut self, b: &mut Builder, mut stores: &[WideStore]) {
        while let Some(first) = stores.first() {
            let record = self.fields_of_record(b, &first.site).and_then(|fields| stores.get(..fields));
            let made = match record {
                Some(record) if self.store_record(b, record) => record.len(),
                _ => {
                    self.store(b, &first.site, &first.pieces);
                    1
                }
            };
            stores = &stores[made..];
        }
    }

    /// How many fields like its own each record has, if every lane makes a store to one field of neighbouring records.
    pub fn fields_of_record(&mut self, b: &mut Builder, store: &Site) -> Option<usize> {
        if self.width == 1 || !self.predicate(store.when).is_always(self) {
            return None;
        }
        let place = self.regular_place(b, &store.address, store.scalar)?;
        let fields = place.stride.divide_exactly(store.scalar.bytes().into())?.as_constant()?;
        usize::try_from(fields).ok().filter(|fields| (2..=MOST_FIELDS).contains(fields))
    }

    /// Returns whether the stores are to all the fields of one record. If not, it makes none.
    pub fn store_record(&mut self, b: &mut Builder, stores: &[WideStore]) -> bool {
        let fields = stores.iter().sorted_by_key(|store| store.site.address.constant_term()).collect_vec();
        let first = &fields[0].site;
        let size = i128::from(first.scalar.bytes());
        for (field, number) in fields.iter().zip(0..) {
            let is_in_place = field.site.scalar == first.scalar && field.site.address == &first.address + number * size;
            if !is_in_place || self.fields_of_record(b, &field.site) != Some(fields.len()) {
                return false;
            }
        }
        let start = self.place(b, &first.address, first.scalar).lane(b, 0);
        let count = fields.len() as u32;
        let lanes = b.lanes_of(fields[0].pieces[0]);
        let joined = (0..fields[0].pieces.len()).map(|at| {
            let pieces = fields.iter().map(|field| field.pieces[at]).collect_vec();
            b.join_fields(&pieces)
        });
        if let Some(records) = joined.collect::<Option<Vec<_>>>() {
            b.store_joined(start, &records, first, count);
            return true;
        }
        for span in cover(count * self.width, lanes) {
            let picks = span.range().map(|at| Pick::of(b, &fields[(at % count) as usize].pieces, at / count));
            let picks = picks.collect_vec();
            let vector = b.pick_lanes(&picks);
            let address = b.offset_by(start, span.first * first.scalar.bytes());
            b.store(address, vector, Some(first.origin));
        }
        true
    }

    /// One field of records with `fields` elements. It offers a cut for each width of its users.
    pub fn load_field(&mut self, b: &mut Builder, place: &Place, fields: u32, kind: LoadKind) -> Wide {
        let users = [Scalar::I8, Scalar::I16, Scalar::I32, Scalar::I64].into_iter();
        let users = users.filter(|user| user.bytes() >= place.scalar.bytes());
        let cuts = users.map(|user| self.spans(b, user)).dedup().collect_vec();
        let mut load_cut =
            |spans: Vec<Span>| spans.into_iter().map(|span| b.load_field(place, fields, span, kind)).collect();
        Wide::Cuts(cuts.into_iter().map(&mut load_cut).collect())
    }
}

impl Builder {
    /// Stores records that each lie in the low bytes of a lane. `first` is the store of the first of their fields.
    fn store_joined(&mut self, start: Value, records: &[Value], first: &Site, fields: u32) {
        let ty = self[records[0]].ty;
        let per_lane = ty.scalar.bytes() / first.scalar.bytes();
        let mut address = start;
        for (&piece, span) in records.iter().cartesian_product(Span::cut(ty.lanes, self.target.lanes(ty.scalar))) {
            let piece = self.slice(piece, span);
            let elements = self.reinterpret(piece, first.scalar);
            let packed = self.close_gaps(elements, fields, per_lane);
            let length = fields * span.lanes;
            let mut stored = 0;
            while stored < length {
                let lanes = 1 << (length - stored).ilog2();
                let part = self.slice(packed, Span { first: stored, lanes });
                self.store(address, part, Some(first.origin));
                address = self.offset_by(address, lanes * first.scalar.bytes());
                stored += lanes;
            }
        }
    }

    /// Of every `per_lane` elements, moves the first `fields` to the front: within each 16 bytes, and then as whole lanes.
    fn close_gaps(&mut self, elements: Value, fields: u32, per_lane: u32) -> Value {
        let ty = self[elements].ty;
        let group = (16 / ty.scalar.bytes()).min(ty.lanes);
        let used = group / per_lane * fields;
        let near = |at: u32| at / group * group + at % group % used / fields * per_lane + at % group % used % fields;
        let within = self.rearrange(elements, (0..ty.lanes).map(near));
        self.rearrange(within, (0..ty.lanes).map(|at| (at / used * group + at % used) % ty.lanes))
    }

    /// Nothing is read before the first lane's field, or after the last's.
    fn load_field(&mut self, place: &Place, fields: u32, records: Span, kind: LoadKind) -> Value {
        let first = place.lane(self, records.first);
        let length = (records.lanes - 1) * fields + 1;
        let mut vectors = Vec::new();
        for span in cover(length, self.target.lanes(place.scalar)) {
            let address = self.offset_by(first, span.first * place.scalar.bytes());
            vectors.push((span, self.read(place.scalar, span.lanes, address, kind, None)));
        }
        let pick = |lane: u32| {
            let element = lane * fields;
            // Where two vectors have it, each half of the lanes keeps to its own end, which saves shuffles.
            let mut holders = vectors.iter().filter(|(span, _)| span.range().contains(&element));
            let holder = if lane < records.lanes / 2 { holders.next() } else { holders.next_back() };
            let &(span, vector) = holder.expect("the vectors cover the records");
            Pick { vector, lane: element - span.first }
        };
        let picks = (0..records.lanes).map(pick).collect_vec();
        self.pick_lanes(&picks)
    }
}
