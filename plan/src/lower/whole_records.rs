//! Loads all the fields of neighbouring records at once.
//!
//! `re = z[2 * i]; im = z[2 * i + 1];` reads every byte of its records, so the fields can share their loads. AVX2 moves
//! lanes cheaply only within 16 bytes. So each half of a vector is loaded from the records that its lanes stand for:
//!
//! ```text
//! re0 im0 | re2 im2          re0 re1 | re2 re3
//! re1 im1 | re3 im3    ->    im0 im1 | im2 im3
//! ```

use itertools::Itertools;

use super::loads::Site;
use super::shuffles::Pick;
use super::widen::{Lanes, Wide};
use crate::ir::builder::Builder;
use crate::ir::program::LoadKind;

const HALF_BYTES: u32 = 16;

impl Lanes<'_> {
    /// One value for each field. `first` is the load of the lowest, and every lane makes them all.
    pub fn load_records(&mut self, b: &mut Builder, first: &Site, fields: u32) -> Vec<Wide> {
        let scalar = first.scalar;
        let place = self.place(b, &first.address, scalar);
        let mut pieces = vec![Vec::new(); fields as usize];
        for span in self.spans(b, scalar) {
            let group = if b.target.avx512 { span.lanes } else { span.lanes.min(HALF_BYTES / scalar.bytes()) };
            let mut vectors = Vec::new();
            for number in 0..fields {
                let mut parts = Vec::new();
                for lane in span.range().step_by(group as usize) {
                    let record = place.lane(b, lane);
                    let address = b.offset_by(record, number * group * scalar.bytes());
                    parts.push(b.read(scalar, group, address, LoadKind::Plain, None));
                }
                vectors.push(b.concat(&parts));
            }
            for (field, pieces) in (0..fields).zip(&mut pieces) {
                let pick = |lane: u32| {
                    let element = lane % group * fields + field;
                    Pick { vector: vectors[(element / group) as usize], lane: lane / group * group + element % group }
                };
                pieces.push(b.pick_lanes(&(0..span.lanes).map(pick).collect_vec()));
            }
        }
        pieces.into_iter().map(Wide::from).collect()
    }
}
