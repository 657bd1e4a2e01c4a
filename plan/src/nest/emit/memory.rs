//! The loads and stores of one segment, for all copies.
//!
//! No later pass numbers values, so this does: a load that another copy has made is reused, a stored vector is
//! forwarded to the copy that reads it, and a store that the next copy overwrites is dropped. Four copies of
//! `y[j] += a[i][j]` load and store `y[j]` once. A store waits only until an access that might meet it.

use crate::analysis::poly::Poly;
use crate::ir::builder::Builder;
use crate::ir::graph::Value;
use crate::lower::loads::Site;
use crate::lower::place::Place;
use crate::lower::records::WideStore;
use crate::lower::widen::{Lanes, Wide};
use crate::nest::loops::Access;

/// What the active lanes of a place are known to hold.
struct Known<'a> {
    place: Place,
    access: &'a Access,
    contents: Wide,
    waiting_store: Option<WaitingStore>,
}

struct WaitingStore {
    copy: usize,
    pieces: Vec<Value>,
}

pub struct Memory<'a> {
    known: Vec<Known<'a>>,
    /// The counters that differ from one copy to the next, and by how much.
    between_copies: Vec<(Value, i128)>,
    /// No byte may be read that the source does not read.
    reads_exactly: bool,
}

pub(super) fn site(access: &Access) -> Site {
    Site { address: access.address.clone(), scalar: access.scalar, when: access.when, origin: access.origin }
}

impl Known<'_> {
    /// `place` is that of `access`, if it is regular.
    fn may_meet(&self, access: &Access, place: Option<&Place>, width: u32) -> bool {
        self.access.family == access.family && !place.is_some_and(|place| place.is_clear_of(&self.place, width))
    }

    fn flush(&mut self, b: &mut Builder, copies: &mut [Lanes]) {
        if let Some(WaitingStore { copy, pieces }) = self.waiting_store.take() {
            copies[copy].store(b, &site(self.access), &pieces);
        }
    }
}

impl<'a> Memory<'a> {
    pub fn new(between_copies: Vec<(Value, i128)>, reads_exactly: bool) -> Self {
        Self { known: Vec::new(), between_copies, reads_exactly }
    }

    pub fn load(&mut self, b: &mut Builder, copies: &mut [Lanes], copy: usize, load: &'a Access) {
        let place = copies[copy].regular_place(b, &load.address, load.scalar);
        if let Some(known) = self.known.iter().find(|known| Some(&known.place) == place.as_ref()) {
            return copies[copy].bind(load.value, known.contents.clone());
        }
        self.flush_before(b, copies, load, place.as_ref());
        let lanes = &mut copies[copy];
        let contents = lanes.load(b, &site(load), self.reads_exactly);
        lanes.bind(load.value, contents.clone());
        if let Some(place) = place.filter(|_| lanes.source.is_true(load.when)) {
            self.known.push(Known { place, access: load, contents, waiting_store: None });
        }
    }

    pub fn store(&mut self, b: &mut Builder, copies: &mut [Lanes], copy: usize, store: &'a Access) {
        let place = copies[copy].regular_place(b, &store.address, store.scalar);
        let is_always = copies[copy].source.is_true(store.when);
        if is_always {
            self.known.retain(|overwritten| Some(&overwritten.place) != place.as_ref());
        }
        self.flush_before(b, copies, store, place.as_ref());
        let lanes = &mut copies[copy];
        self.known.retain(|known| !known.may_meet(store, place.as_ref(), lanes.width));

        let pieces = lanes.pieces(b, store.value);
        let Some(place) = place.filter(|_| is_always) else { return lanes.store(b, &site(store), &pieces) };
        // A store that no other copy overwrites would only keep its value live.
        let is_each_copys_own = !self.bytes_between_copies(store).is_zero();
        let fields = lanes.fields_of_record(b, &site(store));
        let waiting_store = if is_each_copys_own && fields.is_none() {
            lanes.store(b, &site(store), &pieces);
            None
        } else {
            Some(WaitingStore { copy, pieces })
        };
        self.known.push(Known { place, access: store, contents: lanes.wide(b, store.value), waiting_store });
        if let Some(fields) = fields {
            self.complete_record(b, lanes, copy, fields);
        }
    }

    fn bytes_between_copies(&self, access: &Access) -> Poly {
        let parts = self.between_copies.iter().map(|&(counter, step)| &access.address.coefficient(counter) * step);
        parts.fold(Poly::default(), |sum, part| &sum + &part)
    }

    /// Stores the newest field together with the others of its record, if they are all waiting.
    fn complete_record(&mut self, b: &mut Builder, lanes: &mut Lanes, copy: usize, fields: usize) {
        let newest = self.known.last().expect("a field has just been stored").access;
        let mut waiting = Vec::new();
        let mut stores = Vec::new();
        for known in self.known.iter_mut().rev() {
            let is_in_row = (&known.access.address - &newest.address).as_constant().is_some();
            if let Some(store) = known.waiting_store.as_ref().filter(|store| store.copy == copy && is_in_row)
                && stores.len() < fields
            {
                stores.push(WideStore { site: site(known.access), pieces: store.pieces.clone() });
                waiting.push(known);
            }
        }
        if lanes.store_record(b, &stores) {
            for known in waiting {
                known.waiting_store = None;
            }
        }
    }

    /// Makes the waiting stores that an access might meet.
    fn flush_before(&mut self, b: &mut Builder, copies: &mut [Lanes], access: &Access, place: Option<&Place>) {
        let width = copies[0].width;
        for known in self.known.iter_mut().filter(|known| known.may_meet(access, place, width)) {
            known.flush(b, copies);
        }
    }

    pub fn flush(mut self, b: &mut Builder, copies: &mut [Lanes]) {
        for known in &mut self.known {
            known.flush(b, copies);
        }
    }
}
