//! Stores for all lanes of a step. No byte is written that the source does not write.

use itertools::Itertools;

use super::loads::Site;
use super::widen::Lanes;
use crate::ir::builder::Builder;
use crate::ir::graph::Value;
use crate::ir::program::Statement;

impl Lanes<'_> {
    /// Stores register-sized pieces. Lanes that share an address are written in order.
    pub fn store(&mut self, b: &mut Builder, site: &Site, pieces: &[Value]) {
        let (always, origin) = (self.source.is_true(site.when), Some(site.origin));
        let place = self.irregular_atoms(&site.address).is_empty().then(|| self.place(b, &site.address, site.scalar));
        let is_whole = !self.varies(site.when);
        match place {
            Some(place) if self.width == 1 || place.direction().is_some() && is_whole => {
                let when = self.scalar(b, site.when);
                let spans = self.spans(b, site.scalar);
                b.when(when, 0.5, |b| {
                    for (span, &piece) in spans.into_iter().zip(pieces) {
                        let (address, value) = (place.lowest(b, span), place.oriented(b, piece));
                        b.store(address, value, origin);
                    }
                });
            }
            Some(place) if place.direction().is_some() && b.target.has_masked_access(site.scalar.lanes(self.width)) => {
                for (span, &piece) in self.spans(b, site.scalar).into_iter().zip(pieces) {
                    let (address, value) = (place.lowest(b, span), place.oriented(b, piece));
                    let mask = self.vector(b, site.when, span);
                    let mask = Some(place.oriented(b, mask));
                    b.push(Statement::Store { address, value, mask, origin });
                }
            }
            _ => {
                let lanes = b.lanes_of(pieces[0]);
                let addresses = self.addresses(b, &site.address, site.scalar);
                for (address, lane) in addresses.into_iter().zip(0..).collect_vec() {
                    let wanted = self.lane(b, site.when, lane);
                    let (address, value) =
                        (b.address_if(wanted, address), b.extract(pieces[(lane / lanes) as usize], lane % lanes));
                    b.store(address, value, origin.filter(|_| always));
                }
            }
        }
    }
}
