//! The cycles that an innermost loop waits for cache lines, if its arrays come from the second level.
//!
//! `y[j] += a[i][j]` along `j` fetches a line of `a` in every 16 iterations, and finds `y` in the first level. Along `i`
//! it fetches a line in every iteration, which the prefetchers do not see coming.

use itertools::Itertools;

use crate::analysis::poly::Poly;
use crate::ir::builder::Builder;
use crate::ir::graph::Value;
use crate::lower::widen::Lanes;
use crate::nest::loops::{Access, Family, Loop};

pub const LINE_BYTES: u32 = 64;
const LINE: f64 = LINE_BYTES as f64;
/// The cycles between two lines that stream in from the second level.
const CYCLES_PER_LINE: f64 = 2.2;
/// How much more a line costs on a walk down a column, which defeats the prefetchers and the TLB.
const COLUMN_PENALTY: f64 = 1.4;
/// The lines that each row of such a walk costs beyond its bytes: for a vector, which may straddle two.
const EXTRA_LINES_FOR_A_VECTOR: f64 = 0.7;
/// And for a single element, whose line the next columns may still find.
const EXTRA_LINES_FOR_AN_ELEMENT: f64 = 0.4;
/// The prefetchers follow about this many rows at once.
const MOST_STREAMS: f64 = 9.0;
/// Accesses whose constant offsets fall within one stretch of this many bytes share their lines.
const SHARED_BYTES: i128 = 256;
/// Rows fewer bytes apart than this are one stream to the CPU's own prefetchers.
const LEAST_ROW_BYTES_TO_PREFETCH: i128 = 512;
/// And they follow fewer rows than this by themselves.
const LEAST_ROWS_TO_PREFETCH: u32 = 17;

/// One step of a loop.
pub struct Step<'a> {
    /// The loop, after those around it.
    pub loops: &'a [&'a Loop],
    /// The counter at the start of the step, in the program.
    pub start: Value,
    /// The iterations of the source that the step stands for.
    pub iterations: f64,
    /// How often the step repeats the body.
    pub unrolled: u32,
}

/// Accesses with equal streams fetch the same lines.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Stream {
    family: Family,
    is_store: bool,
    variable_offset: Poly,
    rough_constant_offset: i128,
}

/// Whether an access walks down a column in this loop, through rows that the CPU would not fetch ahead.
pub fn needs_prefetch(lp: &Loop, access: &Access) -> bool {
    let row_bytes = access.address.coefficient(lp.counter).as_constant();
    lp.hints.trips.is_none_or(|rows| rows >= LEAST_ROWS_TO_PREFETCH)
        && row_bytes.is_none_or(|bytes| bytes.abs() >= LEAST_ROW_BYTES_TO_PREFETCH)
}

pub fn cycles(b: &mut Builder, step: &Step, copies: &[Lanes]) -> f64 {
    let [.., parent, lp] = *step.loops else { return 0.0 };
    if !lp.is_innermost() {
        return 0.0;
    }
    let mut copies = copies.iter().map(Lanes::fork).collect_vec();
    let number = copies.len();
    let mut streams = Vec::new();
    for access in lp.accesses() {
        for lanes in &mut copies {
            lanes.set_counter(lp.counter, step.start.into());
            streams.push((stream(b, step, lanes, access), lines(step, parent, lp, lanes, number, access)));
        }
    }
    let distinct = streams.into_iter().unique_by(|(stream, _)| stream.clone());
    let lines = distinct.map(|(_, lines)| lines).filter(|&lines| lines > 0.0).collect_vec();
    let walks_along_rows = copies[0].lane_counter == Some(lp.counter);
    let crowding = if walks_along_rows { (lines.len() as f64 / MOST_STREAMS).max(1.0).sqrt() } else { 1.0 };
    CYCLES_PER_LINE * lines.iter().sum::<f64>() * crowding
}

/// The lines that one copy's access fetches in a step, with those of the copies that share its stream.
fn lines(step: &Step, parent: &Loop, lp: &Loop, lanes: &Lanes, copies: usize, access: &Access) -> f64 {
    let stride = |counter| {
        let bytes = access.address.coefficient(counter).as_constant();
        bytes.map_or(LINE, |bytes| (bytes.abs() as f64).min(LINE))
    };
    let along = stride(lp.counter);
    let across = lanes.lane_counter.filter(|&counter| counter != lp.counter).map_or(0.0, stride);
    let width = f64::from(lanes.width);
    if along >= LINE {
        // Copies in neighbouring columns fetch what lanes there would.
        let between_copies = stride(step.loops[0].counter);
        let are_neighbours = copies > 1 && between_copies < LINE;
        let bytes = across * width + if are_neighbours { between_copies * copies as f64 } else { 0.0 };
        let extra = if bytes > 0.0 { EXTRA_LINES_FOR_A_VECTOR } else { EXTRA_LINES_FOR_AN_ELEMENT };
        return (bytes / LINE + extra) * COLUMN_PENALTY * step.iterations.max(step.unrolled.into());
    }
    // What the enclosing loop reads again and again stays in the first level.
    if stride(parent.counter) < LINE && across < LINE {
        return 0.0;
    }
    let rows = if across < LINE { 1.0 } else { width };
    along * step.iterations / LINE * rows
}

/// Offsets that are loaded are left out, as if they were zero.
fn stream(b: &mut Builder, step: &Step, lanes: &mut Lanes, access: &Access) -> Stream {
    let is_counter = |atom: &Value| step.loops.iter().any(|lp| lp.counter == *atom);
    let is_loaded = |atom: &Value| !lanes.source.leaves([*atom]).is_empty();
    let known = access.address.filter(|atoms| atoms.iter().any(is_counter) || !atoms.iter().any(is_loaded));
    let offset = lanes.translate(b, &known);
    Stream {
        family: access.family,
        is_store: access.is_store,
        variable_offset: offset.without_constant(),
        rough_constant_offset: num_integer::div_floor(offset.constant_term() + SHARED_BYTES / 2, SHARED_BYTES),
    }
}
