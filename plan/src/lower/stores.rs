//! Stores for the active lanes of a step. No byte is written that the source does not write.

use super::active::Predicate;
use super::loads::Site;
use super::place::Place;
use super::widen::Lanes;
use crate::ir::builder::Builder;
use crate::ir::graph::Value;
use crate::ir::program::{LoadKind, Statement};

/// How often a store is expected to be made if all lanes share its condition.
const EVEN_ODDS: f64 = 0.5;

impl Lanes<'_> {
    /// Stores register-sized pieces. Lanes that share an address are written in order.
    pub fn store(&mut self, b: &mut Builder, site: &Site, pieces: &[Value]) {
        let predicate = self.predicate(site.when);
        let place = self.regular_place(b, &site.address, site.scalar);
        let Some(place) = place.filter(|place| self.width == 1 || place.direction().is_some()) else {
            return self.scatter(b, site, pieces, &predicate);
        };
        // Before AVX-512, a masked store is slower than loading, blending and storing.
        let may_blend = self.skips_only_finished() && !self.varies(site.when) && !b.target.avx512;
        if may_blend || !predicate.varies(self) {
            self.store_whole(b, site, &place, pieces, &predicate);
        } else if b.target.has_masked_access(site.scalar.lanes(self.width)) {
            self.store_masked(b, site, &place, pieces, &predicate);
        } else {
            self.scatter(b, site, pieces, &predicate);
        }
    }

    /// Finished lanes get back what they hold. The loop itself has written them, so this invents no store.
    fn store_whole(&mut self, b: &mut Builder, site: &Site, place: &Place, pieces: &[Value], predicate: &Predicate) {
        let when = self.scalar(b, site.when);
        b.when(when, EVEN_ODDS, |b| {
            for (span, &piece) in self.spans(b, site.scalar).into_iter().zip(pieces) {
                let address = place.lowest(b, span);
                let mut value = piece;
                if predicate.varies(self) {
                    let old = b.read(site.scalar, span.lanes, address, LoadKind::Plain, Some(site.origin));
                    let old = place.oriented(b, old);
                    let is_active = predicate.vector(self, b, span);
                    value = b.select(is_active, piece, old);
                }
                let value = place.oriented(b, value);
                b.store(address, value, Some(site.origin));
            }
        });
    }

    fn store_masked(&mut self, b: &mut Builder, site: &Site, place: &Place, pieces: &[Value], predicate: &Predicate) {
        for (span, &piece) in self.spans(b, site.scalar).into_iter().zip(pieces) {
            let address = place.lowest(b, span);
            let value = place.oriented(b, piece);
            let mask = predicate.vector(self, b, span);
            let mask = place.oriented(b, mask);
            b.push(Statement::Store { address, value, mask: Some(mask), origin: Some(site.origin) });
        }
    }

    fn scatter(&mut self, b: &mut Builder, site: &Site, pieces: &[Value], predicate: &Predicate) {
        let origin = predicate.is_always(self).then_some(site.origin);
        let lanes_per_piece = b.lanes_of(pieces[0]);
        for (address, lane) in self.addresses(b, &site.address, site.scalar).into_iter().zip(0..) {
            let is_wanted = predicate.lane(self, b, lane);
            let address = b.address_if(is_wanted, address);
            let value = b.extract(pieces[(lane / lanes_per_piece) as usize], lane % lanes_per_piece);
            b.store(address, value, origin);
        }
    }
}
