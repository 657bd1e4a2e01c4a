//! Prefetches for loops with a cursor, whose pauses and masked loads keep the CPU's own prefetchers from running ahead.

use crate::carry::body::Role;
use crate::carry::legal::Analysis;
use crate::cost::carry::{BYTES_AHEAD, PREFETCHED_ELEMENT_BYTES};
use crate::ir::builder::Builder;
use crate::ir::program::Variable;
use crate::lower::widen::Lanes;

/// `advanced` are the cursors' positions.
pub fn ahead(b: &mut Builder, analysis: &Analysis, lanes: &Lanes, advanced: &[Variable]) {
    if analysis.accesses.iter().all(|access| access.cursor().is_none()) {
        return;
    }
    for access in &analysis.accesses {
        if access.is_delayed() || access.role != Role::Live || access.size() != PREFETCHED_ELEMENT_BYTES {
            continue;
        }
        let mut here = lanes.fork();
        let counters = if let Some(at) = access.cursor() {
            let cursor = analysis.cursors[at];
            let position = b.get(advanced[at]);
            here.set_counter(cursor.before, position.into());
            here.set_counter(cursor.after, position.into());
            vec![cursor.before, cursor.after]
        } else if access.site.address == access.bounded && analysis.is_regular(access) {
            vec![analysis.body.lp.counter]
        } else {
            continue;
        };
        let is_dense = |&counter: &_| access.bounded.coefficient(counter) == i128::from(access.size()).into();
        if counters.iter().any(is_dense) {
            let address = here.place(b, &access.bounded, access.site.scalar).lane(b, 0);
            let ahead = b.offset_by(address, BYTES_AHEAD);
            b.prefetch(ahead, access.size() * lanes.width);
        }
    }
}
