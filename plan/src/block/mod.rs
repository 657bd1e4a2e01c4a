//! Vectorizes a *block*: loops with small constant counts, as in image and audio codecs.
//!
//! ```text
//! for (r = 0; r < 8; r++)
//!     for (c = 0; c < 8; c++) out[zigzag[8 * r + c]] = round(in[r * pitch + c] * scale[8 * r + c]);
//! ```
//!
//! With the loops unrolled, every address is known but for a few symbols. The program loads whole rows, computes in
//! lanes, and shuffles the results into whole rows. A block is a whole loop, or each iteration of a longer one.
//!
//! | Stage | Module | Result |
//! |---|---|---|
//! | unroll | [`unroll`], [`cells`], [`exits`], [`totals`] | The cells that the block reads, and what it leaves in others |
//! | check | [`guards`] | The test that the rows do not overlap |
//! | pack | [`packs`], [`shapes`] | Values that are computed alike, as one expression in lanes |
//! | emit | [`emit`], [`columns`], [`rows`] | The program |

mod cells;
mod columns;
mod emit;
mod exits;
mod guards;
mod packs;
mod rows;
mod shapes;
mod totals;
mod unroll;

use itertools::Itertools;

use self::emit::Emitted;
use self::packs::{Layout, Packed};
use self::unroll::{Scope, Unrolled};
use crate::analysis::alias::{Movement, Overlap};
use crate::cost::price::price;
use crate::cost::race::Contest;
use crate::cost::{block as cost, original};
use crate::ir::form::{Access, Form, Item, JamHint, Loop};
use crate::ir::graph::Value;
use crate::{Note, Plan, Planner, Target};

/// The most iterations of a loop that is unrolled.
pub const MOST_TRIPS: u32 = 64;

impl Planner<'_> {
    /// The whole loop as one block. `None` leaves it to another planner, which also finds the reason to refuse it.
    pub(crate) fn plan_block(&mut self, form: &Form) -> Option<Plan> {
        let has_large_body = unrolled_accesses(&form.root)? >= cost::LEAST_ACCESSES_IN_BODY;
        let least_trips = if has_large_body { cost::LEAST_TRIPS_OF_LARGE_BODY } else { cost::LEAST_TRIPS };
        let is_short = form.root.hints.trips.is_some_and(|trips| (least_trips..=MOST_TRIPS).contains(&trips));
        if !is_short || !self.may_unroll(form) {
            return None;
        }
        self.plan_unrolled(form, unroll::whole_loop(form)?, self.contest(form))
    }

    /// A loop that stands for code which LLVM has unrolled completely. That is over too soon for a race to time it, or
    /// to repay a look at MXCSR. So it has to be integer code, in which something hinders LLVM's SLP vectorizer.
    pub(crate) fn plan_straight_code(&mut self, form: &Form) -> Option<Plan> {
        if has_floats(form) || !self.may_unroll(form) {
            return None;
        }
        let unrolled = unroll::whole_loop(form)?;
        if !rows::has_gaps(&unrolled) && !may_reload_a_store(form) {
            return None;
        }
        self.plan_unrolled(form, unrolled, Contest::None)
    }

    /// For a loop that the other planners have refused. A single one has been tried as one block before them.
    pub(crate) fn plan_as_blocks(&mut self, form: &Form) -> Option<Plan> {
        let as_one = inner_loops(&form.root).next().and_then(|_| self.plan_block(form));
        as_one.or_else(|| self.plan_loop_of_blocks(form))
    }

    /// Each iteration of the loop as a block.
    fn plan_loop_of_blocks(&mut self, form: &Form) -> Option<Plan> {
        if form.is_run
            || form.root.runs_once(&form.graph)
            || unrolled_accesses(&form.root)? < cost::LEAST_ACCESSES_IN_BODY
            || !self.may_unroll(form)
        {
            return None;
        }
        self.plan_unrolled(form, unroll::each_iteration(form)?, self.contest(form))
    }

    /// The quick tests, which nearly all loops fail.
    fn may_unroll(&self, form: &Form) -> bool {
        let loops = form.root.loops();
        let is_wanted = match loops.len() {
            1 => !self.options.no_carry,
            _ => !self.options.no_jam && self.options.jam.is_none() && form.root.hints.jam == JamHint::Free,
        };
        is_wanted
            && form.can_finish
            && loops.iter().all(|lp| !lp.hints.no_vectors && lp.calls().next().is_none())
            && loops.iter().flat_map(|lp| lp.accesses()).any(|access| !access.is_store)
    }

    fn contest(&self, form: &Form) -> Contest {
        if self.may_race(form) { Contest::Steady } else { Contest::None }
    }

    fn plan_unrolled(&mut self, form: &Form, mut unrolled: Unrolled, contest: Contest) -> Option<Plan> {
        let guards = guards::find(&unrolled, form).ok()?;
        let guard = guards.test(&mut unrolled.graph).ok()?;
        let guard = unrolled.graph.all(unrolled.tests.iter().copied().chain([guard]));
        if !unrolled.is_shallow() {
            return None;
        }
        let overlap_checks = guards.overlap_checks();
        let target = Target { vector_bytes: cost::VECTOR_BYTES, ..self.target };
        let original = cycles_of_iteration(form, &form.root, target) * f64::from(unrolled.expected_trips(form));
        let is_raced = contest != Contest::None;
        let is_whole_loop = matches!(unrolled.scope, Scope::Whole { .. });
        let is_brief = is_whole_loop && cost::is_too_brief_to_time(original);

        let mut best: Option<Plan> = None;
        for layout in Layout::worth_trying(&unrolled) {
            let Some(packed) = packs::pack(&mut unrolled, layout, target) else { continue };
            let Ok(emitted) = emit::program(&unrolled, &packed, guard, form, target) else { continue };
            if is_ordinary(&unrolled, &packed, &emitted, overlap_checks, is_raced || self.options.force) {
                return None;
            }
            let gain = original / (price(&emitted.program, target) + cost::CYCLES_TO_ENTER);
            self.log(|| format!("{layout:?} in lanes: an estimated {gain:.2}x of {original:.2} cycles"));
            if best.as_ref().is_none_or(|best| gain > best.gain) {
                let headline = format!("vectorized with width {}", packed.width);
                let notes = vec![Note::plain(unrolled.scope.name())];
                // The price leaves out the look at MXCSR that floats need.
                let is_certain = gain >= cost::CERTAIN_GAIN
                    && !has_floats(form)
                    && !is_ordinary(&unrolled, &packed, &emitted, overlap_checks, false);
                let contest = if is_brief && is_certain { Contest::None } else { contest };
                best = Some(Plan { program: emitted.program, headline, notes, overlap_checks, gain, contest });
            }
        }
        let least_gain = cost::least_gain(is_raced && !is_brief, is_whole_loop);
        best.filter(|plan| plan.gain >= least_gain || self.options.force)
    }
}

fn has_floats(form: &Form) -> bool {
    (0..form.graph.size()).any(|number| form.graph.scalar(Value(number)).is_float())
}

fn inner_loops(lp: &Loop) -> impl Iterator<Item = &Loop> {
    lp.body.iter().filter_map(|item| if let Item::Loop(inner) = item { Some(inner) } else { None })
}

/// The most accesses in one iteration, if all the loops in it are short.
fn unrolled_accesses(lp: &Loop) -> Option<usize> {
    let mut accesses = lp.accesses().count();
    for inner in inner_loops(lp) {
        let trips = inner.hints.trips.filter(|&trips| trips <= MOST_TRIPS)?;
        accesses += trips as usize * unrolled_accesses(inner)?;
    }
    Some(accesses)
}

fn cycles_of_iteration(form: &Form, lp: &Loop, target: Target) -> f64 {
    let of_inner = |inner: &Loop| cycles_of_iteration(form, inner, target) * f64::from(inner.hints.trips.unwrap_or(1));
    original::cycles(&form.graph, lp, target) + inner_loops(lp).map(of_inner).sum::<f64>()
}

/// Whether for all that LLVM knows many loads may read what a store above them has written.
fn may_reload_a_store(form: &Form) -> bool {
    let accesses = form.root.accesses().collect_vec();
    let is_held_back = |&(position, load): &(usize, &&Access)| {
        let mut stores = accesses[..position].iter().filter(|access| access.is_store);
        stores
            .any(|store| form.aliases.overlap(load.origin, store.origin, Movement::LoadAboveStore) == Overlap::Possible)
    };
    let loads = accesses.iter().enumerate().filter(|(_, access)| !access.is_store);
    loads.filter(is_held_back).count() >= cost::LEAST_LOADS_IN_FUNCTION / 2
}

/// Whether one of LLVM's own vectorizers does as well.
fn is_ordinary(unrolled: &Unrolled, packed: &Packed, emitted: &Emitted, overlap_checks: usize, may_try: bool) -> bool {
    if unrolled.has_conditions || unrolled.totals.iter().any(|total| !total.is_plain) {
        return false;
    }
    let Scope::Whole { trips } = unrolled.scope else { return !emitted.moves_lanes };
    let is_long = trips >= cost::LEAST_TRIPS_FOR_LLVM && packed.layout == Layout::Iterations;
    // LLVM cannot tell that the rows of one array are apart if a variable says how far.
    let has_variable_pitch = unrolled.stores().any(|(address, _)| address.row.terms().count() > 1);
    // It reads records with gaps well at times, and at times one element after another.
    let fills_vectors = is_long && unrolled.has_short_strides && !(may_try && rows::has_gaps(unrolled));
    fills_vectors || !emitted.moves_lanes && overlap_checks == 0 && !has_variable_pitch
}
