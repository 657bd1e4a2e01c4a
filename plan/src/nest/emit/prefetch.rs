//! Prefetches for lanes that walk down columns, which the CPU's own prefetchers do not follow from page to page.
//!
//! With `j` in lanes, `for (j...) for (i...) s += a[i][j];` visits each row once in every step of `j`. While it is in a
//! row, it asks for the columns that the next step will take.

use itertools::Itertools;

use crate::analysis::poly::Poly;
use crate::cost::traffic::{self, LINE_BYTES};
use crate::ir::builder::Builder;
use crate::ir::graph::Value;
use crate::lower::place::Place;
use crate::lower::widen::Lanes;
use crate::nest::context::Nest;
use crate::nest::legal::Legal;
use crate::nest::loops::Loop;
use crate::nest::schedule::Mode;

pub fn next_columns(b: &mut Builder, nest: &Nest, legal: &Legal, lp: &Loop, copies: &[Lanes], iteration: Value) {
    let width = copies[0].width;
    let Some(lane_counter) = copies[0].lane_counter.filter(|&counter| counter != lp.counter) else { return };
    let is_in_main_loop = legal.schedule().get(&lane_counter) == Some(&Mode::Lanes(width));
    if !is_in_main_loop || !lp.is_innermost() {
        return;
    }
    let mut places = Vec::new();
    for access in lp.accesses() {
        if traffic::needs_prefetch(lp, access) && legal.tree().is_strided_in(nest, lp, &access.address) {
            for copy in copies {
                let mut lanes = copy.fork();
                lanes.set_counter(lp.counter, iteration.into());
                places.extend(lanes.regular_place(b, &access.address, access.scalar));
            }
        }
    }
    for place in places.iter().unique() {
        fetch_beyond(b, place, width);
    }
}

fn fetch_beyond(b: &mut Builder, place: &Place, width: u32) {
    let bytes = width * place.scalar.bytes();
    let first = match place.direction() {
        // The lines are counted back from the last byte, since one that these columns share has been fetched already.
        Some(1) => i128::from(2 * bytes - 1 - (bytes - 1) / LINE_BYTES * LINE_BYTES),
        Some(_) => -i128::from(2 * bytes),
        None => return,
    };
    let address = place.moved(&Poly::from(first)).lane(b, 0);
    b.prefetch(address, bytes);
}
