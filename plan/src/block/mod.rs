//! Vectorizes a *block*: a single loop with a small constant count, as in image and audio codecs.
//!
//! ```text
//! for (r = 0; r < 8; r++)
//!     for (c = 0; c < 8; c++) out[zigzag[8 * r + c]] = round(in[r * pitch + c] * scale[8 * r + c]);
//! ```
//!
//! LLVM has unrolled the inner loop by now. With the outer one unrolled too, every address is known but for a few
//! symbols. The program has no loop: it loads whole rows, computes in lanes, and shuffles the results into whole rows.
//!
//! | Stage | Module | Result |
//! |---|---|---|
//! | unroll | [`unroll`] | The cells that the loop reads, and what it leaves in those that it writes |
//! | check | [`guards`] | The test that the rows do not overlap |
//! | pack | [`packs`] | Stores that are computed alike, as one expression in lanes |
//! | emit | [`emit`] | The program |

mod emit;
mod guards;
mod packs;
mod totals;
mod unroll;

use self::packs::{Layout, Packed};
use self::unroll::Unrolled;
use crate::cost::price::price;
use crate::cost::race::Contest;
use crate::cost::{block as cost, original};
use crate::ir::form::Form;
use crate::{Note, Plan, Planner, Target};

/// The most iterations of a block.
pub const MOST_TRIPS: u32 = 64;
const LEAST_TRIPS: u32 = 4;

impl Planner<'_> {
    /// `None` leaves the loop to the planner of single loops, which also finds the reason to refuse it.
    pub(crate) fn plan_block(&mut self, form: &Form) -> Option<Plan> {
        if !may_be_block(form) || self.options.no_carry || form.root.hints.no_vectors {
            return None;
        }
        let mut unrolled = unroll::unroll(form)?;
        let guards = guards::find(&unrolled, form).ok()?;
        let guard = guards.test(&mut unrolled.graph).ok()?;
        let overlap_checks = guards.overlap_checks();
        let target = Target { vector_bytes: cost::VECTOR_BYTES, ..self.target };
        let original = original::cycles(&form.graph, &form.root, target) * f64::from(unrolled.trips);

        let mut best: Option<Plan> = None;
        for layout in [Layout::Iterations, Layout::Copies] {
            let Some(packed) = packs::pack(&mut unrolled, layout, target) else { continue };
            let emitted = emit::program(&unrolled, &packed, guard, form, target);
            if is_ordinary(&unrolled, &packed, emitted.moves_lanes, overlap_checks) {
                return None;
            }
            let gain = original / (price(&emitted.program, target) + cost::CYCLES_TO_ENTER);
            self.log(|| format!("{layout:?} in lanes: an estimated {gain:.2}x of {original:.2} cycles"));
            if best.as_ref().is_none_or(|best| gain > best.gain) {
                let headline = format!("vectorized with width {}", packed.width);
                let notes = vec![Note::plain("unrolled block")];
                let contest = if self.may_race(form) { Contest::Steady } else { Contest::None };
                best = Some(Plan { program: emitted.program, headline, notes, overlap_checks, gain, contest });
            }
        }
        let least_gain = if self.may_race(form) { cost::LEAST_GAIN_IF_RACED } else { cost::LEAST_GAIN };
        best.filter(|plan| plan.gain >= least_gain || self.options.force)
    }
}

/// The quick tests, which nearly all loops fail.
fn may_be_block(form: &Form) -> bool {
    let lp = &form.root;
    lp.hints.trips.is_some_and(|trips| (LEAST_TRIPS..=MOST_TRIPS).contains(&trips))
        && form.can_finish
        && lp.calls().next().is_none()
        && lp.accesses().any(|access| !access.is_store)
}

/// Whether one of LLVM's own vectorizers does as well.
fn is_ordinary(unrolled: &Unrolled, packed: &Packed, moves_lanes: bool, overlap_checks: usize) -> bool {
    if unrolled.has_conditions {
        return false;
    }
    let is_long = unrolled.trips >= cost::LEAST_TRIPS_FOR_LLVM && packed.layout == Layout::Iterations;
    // LLVM cannot tell that the rows of one array are apart if a variable says how far.
    let mut written = unrolled.cells.iter().filter(|(_, cell)| cell.stored.is_some());
    let has_variable_pitch = written.any(|(address, _)| address.row.terms().count() > 1);
    is_long && unrolled.has_short_strides || !moves_lanes && overlap_checks == 0 && !has_variable_pitch
}
