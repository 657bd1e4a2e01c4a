//! Loads for all lanes of a step. No page is touched that the source's own loads leave alone.

use itertools::Itertools;

use super::active::Predicate;
use super::place::Place;
use super::vectors::Span;
use super::widen::{Lanes, Wide};
use crate::analysis::poly::Poly;
use crate::ir::builder::Builder;
use crate::ir::form::{Access, Origin};
use crate::ir::graph::Value;
use crate::ir::op::{Binary, Math};
use crate::ir::program::LoadKind;
use crate::ir::types::Scalar;

pub const PAGE: u32 = 4096;
/// Records up to this many elements long are read whole and taken apart with shuffles.
pub const LONGEST_RECORD: i128 = 4;

/// A load or store of the form, with its address analysed.
#[derive(Clone, Debug)]
pub struct Site {
    pub address: Poly,
    pub scalar: Scalar,
    pub when: Value,
    pub origin: Origin,
}

impl Builder {
    pub fn read(
        &mut self,
        scalar: Scalar,
        lanes: u32,
        address: Value,
        kind: LoadKind,
        origin: Option<Origin>,
    ) -> Value {
        let loaded = self.load(scalar.lanes(lanes), address, kind, origin);
        if self.freezes_loads { self.freeze(loaded) } else { loaded }
    }

    /// `address` if `when` holds, and otherwise somewhere harmless.
    pub fn address_if(&mut self, when: Value, address: Value) -> Value {
        let dump = self.dump();
        self.select(when, address, dump)
    }

    pub fn read_if(&mut self, when: Value, scalar: Scalar, address: Value, origin: Origin) -> Value {
        if self.is_true(when) {
            return self.read(scalar, 1, address, LoadKind::Plain, Some(origin));
        }
        // What the dump holds may reach a condition, once a choice on `when` has become mask logic.
        let address = self.address_if(when, address);
        let loaded = self.load(scalar.lanes(1), address, LoadKind::Plain, None);
        self.freeze(loaded)
    }

    pub fn crosses_page(&mut self, address: Value, bytes: u32) -> Value {
        let within = self.with(Binary::And, address, PAGE - 1);
        let last = self.int(PAGE - bytes);
        self.less(last, within)
    }

    /// A loop over the numbers of the bits that are set, of which there are about `expected`.
    pub(super) fn for_each_bit(&mut self, bits: Value, expected: f64, body: impl FnOnce(&mut Self, Value)) {
        let left = self.variable(bits);
        let each = self.open(true);
        let bits = self.get(left);
        let done = self.equals(bits, 0);
        self.leave_if(done, each);
        let number = self.math(Math::TrailingZeros, &[bits]);
        body(self, number);
        let below = self.with(Binary::Add, bits, -1);
        let rest = self.and(bits, below);
        self.set(left, rest);
        self.close(each, expected);
    }

    /// Where `lanes` elements, `stride` bytes apart, can be read with [`LoadKind::WithinPage`], of which only those in
    /// `bits` are known to exist: at `address` itself if they share a page, and otherwise in a copy.
    pub fn readable_copy(&mut self, address: Value, scalar: Scalar, stride: u32, lanes: u32, bits: Value) -> Value {
        let bytes = (lanes - 1) * stride + scalar.bytes();
        let copy = self.buffer(bytes);
        let any = self.nonzero(bits);
        let chosen = self.select(any, address, copy);
        let from = self.variable(chosen);
        let crosses = self.crosses_page(address, bytes);
        self.when(crosses, f64::from(bytes) / f64::from(PAGE), |b| {
            b.for_each_bit(bits, f64::from(lanes) / 2.0, |b, lane| {
                let [source, target] = [address, copy].map(|array| b.element(array, lane, stride));
                let element = b.load(scalar, source, LoadKind::Plain, None);
                b.store(target, element, None);
            });
            b.set(from, copy);
        });
        self.get(from)
    }
}

impl Lanes<'_> {
    /// Makes a scalar load for a guard, and binds its leaf. If its condition fails, the value is arbitrary.
    pub fn load_ahead(&mut self, b: &mut Builder, load: &Access) {
        let when = self.scalar(b, load.when);
        let address = self.scalar(b, load.address);
        let loaded = b.read_if(when, self.source.scalar(load.value), address, load.origin);
        let frozen = b.freeze(loaded);
        self.bind_scalar(load.value, frozen);
    }

    /// Loads for the active lanes. With `exact`, not even the bytes between or beside the elements are read.
    pub fn load(&mut self, b: &mut Builder, site: &Site, exact: bool) -> Wide {
        let Site { scalar, when, origin, .. } = *site;
        if !self.irregular_atoms(&site.address).is_empty() {
            return self.gather(b, site, &self.predicate(when));
        }
        let predicate = self.predicate_of_regular_load(when);
        let place = self.place(b, &site.address, scalar);
        if place.stride.is_zero() {
            let is_wanted = predicate.any(self, b);
            let address = place.lane(b, 0);
            return Wide::Uniform(b.read_if(is_wanted, scalar, address, origin));
        }
        let always = predicate.is_always(self);
        let record = place.stride.divide_exactly(scalar.bytes().into()).and_then(|elements| elements.as_constant());
        match record {
            Some(1 | -1) if always => self.load_neighbours(b, &place, Some(origin), |_, _, _| LoadKind::Plain),
            Some(1 | -1) if b.target.has_masked_access(scalar.lanes(self.width)) => {
                self.load_neighbours(b, &place, Some(origin), |lanes, b, span| {
                    let mask = predicate.vector(lanes, b, span);
                    LoadKind::Masked(place.oriented(b, mask))
                })
            }
            Some(1) if !exact => {
                let bits = predicate.bits(self, b);
                let address = place.lane(b, 0);
                let from = b.readable_copy(address, scalar, scalar.bytes(), self.width, bits);
                self.load_within_page(b, &Place::row(from, scalar))
            }
            Some(length @ 2..=LONGEST_RECORD) if always && !exact => {
                self.load_field(b, &place, length as u32, LoadKind::Plain)
            }
            Some(length @ 2..=LONGEST_RECORD) if !exact && self.width > 1 => {
                self.load_field_if(b, &place, length as u32, &predicate)
            }
            _ => self.gather(b, site, &predicate),
        }
    }

    /// A field of records that only some lanes read, as in `if (shows[i]) red = pixels[i].red;`.
    fn load_field_if(&mut self, b: &mut Builder, place: &Place, fields: u32, predicate: &Predicate) -> Wide {
        let bits = predicate.bits(self, b);
        let address = place.lane(b, 0);
        let from = b.readable_copy(address, place.scalar, fields * place.scalar.bytes(), self.width, bits);
        self.load_field(b, &place.starting_at(from), fields, LoadKind::WithinPage)
    }

    /// Neighbouring lanes that lie in a page of which at least one byte is readable.
    pub fn load_within_page(&mut self, b: &mut Builder, place: &Place) -> Wide {
        self.load_neighbours(b, place, None, |_, _, _| LoadKind::WithinPage)
    }

    /// Offers every cut that a user of wider elements might want; the unused ones are dropped later.
    pub fn load_neighbours(
        &mut self,
        b: &mut Builder,
        place: &Place,
        origin: Option<Origin>,
        kind: impl Fn(&mut Self, &mut Builder, Span) -> LoadKind,
    ) -> Wide {
        let users = [Scalar::I8, Scalar::I16, Scalar::I32, Scalar::I64].into_iter();
        let users = users.filter(|user| user.bytes() >= place.scalar.bytes());
        let mut cuts = users.map(|user| self.spans(b, user)).dedup().collect_vec();
        if matches!(kind(self, b, cuts[0][0]), LoadKind::Masked(_)) {
            cuts.retain(|spans| b.target.has_masked_access(place.scalar.lanes(spans[0].lanes)));
        }
        let mut piece = |span| {
            let address = place.lowest(b, span);
            let kind = kind(self, b, span);
            let loaded = b.read(place.scalar, span.lanes, address, kind, origin);
            place.oriented(b, loaded)
        };
        Wide::Cuts(cuts.into_iter().map(|spans| spans.into_iter().map(&mut piece).collect()).collect())
    }

    fn gather(&mut self, b: &mut Builder, site: &Site, predicate: &Predicate) -> Wide {
        let addresses = self.addresses(b, &site.address, site.scalar);
        let element = |(address, lane)| {
            let wanted = predicate.lane(self, b, lane);
            b.read_if(wanted, site.scalar, address, site.origin)
        };
        let elements = addresses.into_iter().zip(0..).map(element).collect_vec();
        let lanes = b.target.lanes(site.scalar) as usize;
        elements.chunks(lanes).map(|piece| b.build(piece)).collect_vec().into()
    }
}
