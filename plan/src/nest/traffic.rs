//! The cycles that an innermost loop waits for cache lines, if its arrays come from the second level.

use itertools::Itertools;

use super::tree::Counted;
use crate::analysis::poly::Poly;
use crate::ir::builder::Builder;
use crate::ir::graph::Value;
use crate::lower::widen::Lanes;

const LINE: f64 = 64.0;
const CYCLES_PER_LINE: f64 = 2.2;
/// A walk down a column defeats the prefetchers and the TLB.
const COLUMN_PENALTY: f64 = 1.4;
/// The prefetchers follow about this many rows at once.
const MOST_STREAMS: f64 = 9.0;

/// For one pass through the last of the `loops`, which runs `iterations` of the source.
pub fn cycles(
    b: &mut Builder,
    loops: &[&Counted],
    copies: &mut [Lanes],
    start: Value,
    turns: u32,
    iterations: f64,
) -> f64 {
    let [.., parent, lp] = *loops else { return 0.0 };
    let mut rows = Vec::new();
    for (touch, lanes) in lp.touches().filter(|_| lp.is_innermost()).cartesian_product(0..copies.len()) {
        let (address, lanes) = (&touch.site.address, &mut copies[lanes]);
        let counters = address.filter(|atoms| atoms.iter().any(|&atom| loops.iter().any(|lp| lp.counter == atom)));
        let stride =
            |counter| address.coefficient(counter).as_constant().map_or(LINE, |stride| (stride.abs() as f64).min(LINE));
        let across = lanes.lane_counter.filter(|&counter| counter != lp.counter).map_or(0.0, stride);
        let (along, width) = (stride(lp.counter), f64::from(lanes.width));
        let lines = match along < LINE {
            // What the enclosing loop reads again and again stays in the first level.
            true if stride(parent.counter) < LINE && across < LINE => 0.0,
            true => along * iterations / LINE * if across < LINE { 1.0 } else { width },
            false => {
                (across * width / LINE + if across > 0.0 { 0.7 } else { 0.4 })
                    * COLUMN_PENALTY
                    * iterations.max(turns.into())
            }
        };
        lanes.set_counter(lp.counter, Poly::from(start));
        let row = lanes.translate(b, &counters);
        let offset = address
            .filter(|atoms| !atoms.is_empty() && !atoms.iter().any(|&atom| loops.iter().any(|lp| lp.counter == atom)));
        let fixed = offset.filter(|atoms| lanes.source.leaves(atoms.iter().copied()).is_empty());
        let row = &(&row + &lanes.translate(b, &fixed)) + address.constant_term();
        let line = num_integer::div_floor(row.constant_term() + 128, 256);
        rows.push(((touch.family, row.filter(|atoms| !atoms.is_empty()), line, touch.is_store), lines));
    }
    let rows =
        rows.into_iter().unique_by(|row| row.0.clone()).map(|row| row.1).filter(|&lines| lines > 0.0).collect_vec();
    let crowding =
        if copies[0].lane_counter == Some(lp.counter) { (rows.len() as f64 / MOST_STREAMS).max(1.0) } else { 1.0 };
    CYCLES_PER_LINE * rows.iter().sum::<f64>() * crowding.sqrt()
}
