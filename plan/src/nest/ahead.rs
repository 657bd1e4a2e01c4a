//! Prefetches for lanes that walk down columns, which the CPU's own prefetchers do not follow from page to page.

use itertools::Itertools;

use super::schedule::{Mode, Schedule};
use super::tree::{Counted, Facts};
use crate::ir::builder::Builder;
use crate::ir::graph::Value;
use crate::lower::loads::Site;
use crate::lower::widen::Lanes;

/// Rows closer than this, or fewer, are streams that the CPU follows.
const LEAST_ROW_BYTES: i128 = 512;
const LEAST_ROWS: u32 = 17;

/// Asks for this row's part of the columns that the lanes take next.
pub fn fetch_next_columns(
    b: &mut Builder,
    facts: &Facts,
    schedule: &Schedule,
    lp: &Counted,
    copies: &[Lanes],
    iteration: Value,
) {
    let (width, Some(across)) = (copies[0].width, copies[0].lane_counter) else { return };
    let is_main_level = schedule.get(&across) == Some(&Mode::Lanes(width));
    if !is_main_level || across == lp.counter || !lp.is_innermost() || lp.hints.trips.is_some_and(|n| n < LEAST_ROWS) {
        return;
    }
    let walks_down = |site: &&Site| {
        site.address.coefficient(lp.counter).as_constant().is_none_or(|bytes| bytes.abs() >= LEAST_ROW_BYTES)
            && !facts.changes_in(lp, site.address.atoms().filter(|&atom| atom != lp.counter))
    };
    let place = |(site, lanes): (&Site, &Lanes)| {
        let mut lanes = lanes.fork();
        lanes.set_counter(lp.counter, iteration.into());
        lanes.irregular_atoms(&site.address).is_empty().then(|| lanes.place(b, &site.address, site.scalar))
    };
    let sites = lp.touches().map(|touch| &touch.site).filter(walks_down);
    for place in sites.cartesian_product(copies).filter_map(place).unique().collect_vec() {
        // A line that the next columns share with these has been fetched already.
        let bytes = width * place.scalar.bytes();
        let first = match place.direction() {
            Some(1) => i64::from(2 * bytes - 1 - (bytes - 1) / 64 * 64),
            Some(_) => -i64::from(2 * bytes),
            None => continue,
        };
        let address = place.moved(&i128::from(first).into()).lane(b, 0);
        b.prefetch(address, bytes);
    }
}
