//! Prefetches for loops with a cursor, whose pauses and masked loads keep the CPU's own prefetchers from running ahead.

use super::Solved;
use super::body::Role;
use crate::ir::builder::Builder;
use crate::ir::program::Variable;
use crate::lower::widen::Lanes;

const BYTES_AHEAD: i64 = 4096;

impl Solved {
    /// Only 8-byte elements come so fast that scalar code keeps up with memory. `advanced` are the cursors' positions.
    pub(super) fn fetch_ahead(&self, b: &mut Builder, lanes: &Lanes, advanced: &[Variable]) {
        if self.streams.iter().all(|stream| stream.cursor().is_none()) {
            return;
        }
        for stream in self.streams.iter().filter(|stream| !stream.is_delayed() && stream.role == Role::Live) {
            let (mut here, mut counter) = (lanes.fork(), vec![self.body.lp.counter]);
            if let Some(at) = stream.cursor() {
                counter = vec![self.cursors[at].before, self.cursors[at].after];
                let position = b.get(advanced[at]);
                counter.iter().for_each(|&counter| here.set_counter(counter, position.into()));
            } else if stream.site.address != stream.bounded || !here.irregular_atoms(&stream.bounded).is_empty() {
                continue;
            }
            let is_dense = counter.iter().any(|&counter| stream.bounded.coefficient(counter) == 8.into());
            if is_dense && stream.site.scalar.bytes() == 8 {
                let address = here.place(b, &stream.bounded, stream.site.scalar).lane(b, 0);
                let ahead = b.offset_by(address, BYTES_AHEAD);
                b.prefetch(ahead, 8 * lanes.width);
            }
        }
    }
}
