//! Decides whether a single loop is worth vectorizing, at which width, and whether its data must say so at run time.

use std::ops::Range;

use super::body::Role;
use super::cycles::{Cycle, Solution};
use super::finals::Wanted;
use super::skeleton::{LEAST_WAGER_TRIPS, MISS_COST, USUAL_TRIPS, Wager};
use super::streams::{Motion, Stream};
use super::{Solved, baseline};
use crate::cost::price::price;
use crate::ir::form::{Access, ExitKind, Form};
use crate::ir::graph::{Reach, Value};
use crate::{Plan, Planner, Refusal, Target};

const LEAST_GAIN: f64 = 1.25;
/// A loop that may stop at any time is often short, and then only grows.
const LEAST_GAIN_WITH_EXIT: f64 = 2.0;
/// Between these estimates, a loop with a branch is vectorized only while the data make that branch hard to predict.
const WAGERS: Range<f64> = 0.45..1.4;

/// What a change of a branch's direction costs on average, and the fewest in 256 iterations that count as hard.
const CYCLES_PER_FLIP: f64 = 12.0;
const LEAST_FLIPS: u32 = 24;
/// Improving a wrong guess takes as long as this many steps, with the branch that it mispredicts.
const RETRY_IN_STEPS: f64 = 5.0;
/// The call and the guards; and with them, copying staged stores, finding the lane of an extreme, or scalar steps around exits.
const CYCLES_TO_ENTER: f64 = 24.0;
const CYCLES_TO_ENTER_AND_MERGE: f64 = 70.0;
/// The share of the expected saving that remains when the original is at its best.
const SURE_SHARE: f64 = 0.55;
/// A wider step leaves a longer remainder and makes more code, so it has to be this much faster.
const WIDER_MUST_GAIN: f64 = 1.04;

/// Most of the loops that [`Solved::is_likely_short`] would find, found without any analysis.
pub fn is_incidental_search(form: &Form) -> bool {
    let (graph, lp) = (&form.graph, &form.root);
    let tested = graph.leaves(lp.exits().filter(|exit| exit.kind != ExitKind::Fatal).map(|exit| exit.when));
    let is_element = |load: &Access| tested.contains(&load.value) && !graph.leaves([load.address]).is_empty();
    form.is_incidental && lp.accesses().all(|access| !access.is_store) && lp.accesses().any(is_element)
}

fn usual_trips(form: &Form) -> u32 {
    form.root.hints.trips.unwrap_or(USUAL_TRIPS).min(USUAL_TRIPS)
}

impl Planner<'_> {
    pub(super) fn choose(&mut self, form: &Form, solved: &mut Solved) -> Result<Plan, Refusal> {
        let (options, hints) = (self.options, form.root.hints);
        let scalar = baseline::scalar_cycles(form, self.target);
        let mut best = self.best_width(form, solved, self.target, scalar);
        // Tables move eight lanes for less than half of what it takes to move sixteen without them.
        if self.target.vector_bytes > 32 && solved.moves_by_tables() && options.width.or(hints.width).is_none() {
            let narrow = self.best_width(form, solved, Target { vector_bytes: 32, ..self.target }, scalar);
            if let (Ok(wide), Ok(narrow)) = (&mut best, narrow)
                && narrow.0 * WIDER_MUST_GAIN > wide.0
            {
                *wide = narrow;
            }
        }
        let (mut gain, target, width) = best?;
        solved.retry_cost = (RETRY_IN_STEPS / (gain - 1.0).max(0.0)).clamp(1.0, MISS_COST.into());
        if usual_trips(form) == USUAL_TRIPS && !options.force {
            solved.break_even = solved.trips_to_repay(scalar * (1.0 - 1.0 / gain));
        }
        let branch = solved.branch(form).filter(|_| {
            WAGERS.contains(&gain)
                && usual_trips(form) >= LEAST_WAGER_TRIPS
                && !solved.may_stop_early()
                && !options.force
        });
        if let Some(condition) = branch {
            let deficit = scalar * (WAGERS.end / gain - 1.0);
            let least_flips = ((256.0 * deficit / CYCLES_PER_FLIP).ceil() as u32).max(LEAST_FLIPS);
            solved.wager = Some(Wager { condition, least_flips });
            gain += 0.5 * CYCLES_PER_FLIP * gain / scalar;
        } else if gain < if solved.may_stop_early() { LEAST_GAIN_WITH_EXIT } else { LEAST_GAIN } && !options.force {
            let serial = solved.cycles.iter().find(|cycle| matches!(cycle.solution, Solution::Serial));
            return Err(serial.map_or(Refusal::NoGain(gain), |cycle| Refusal::Serial(cycle.members[0].origin)));
        }
        Ok(Plan { gain, ..solved.at_width(form, target, width)? })
    }

    /// The gain comes first. `scalar` is the cycles of one original iteration.
    fn best_width(
        &mut self,
        form: &Form,
        solved: &mut Solved,
        target: Target,
        scalar: f64,
    ) -> Result<(f64, Target, u32), Refusal> {
        let (options, trips) = (self.options, usual_trips(form));
        let mut best: Result<(f64, Target, u32), Refusal> = Err(Refusal::TooShort);
        for width in options.width.or(form.root.hints.width).map_or(vec![4, 8, 16, 32, 64], |width| vec![width]) {
            if trips < solved.least_trips(width) && !(options.force && trips >= width) {
                break;
            }
            let plan = match solved.at_width(form, target, width) {
                Ok(plan) => plan,
                Err(refusal) => return best.or(Err(refusal)),
            };
            let remainder = scalar * f64::from(width) / 4.0;
            let gain = scalar * f64::from(trips) / (price(&plan.program, target) + remainder);
            self.log(|| format!("width {width}: an estimated {gain:.2}x of {scalar:.2} cycles"));
            if !best.as_ref().is_ok_and(|best| gain < best.0 * WIDER_MUST_GAIN) {
                best = Ok((gain, target, width));
            }
        }
        best
    }
}

impl Solved {
    /// Whether LLVM's own vectorizer does the loop as well, or there is nothing in it to gain from.
    pub(super) fn is_ordinary(&self, form: &Form) -> bool {
        let graph = &self.body.graph;
        let narrowest = self.streams.iter().map(|stream| stream.site.scalar.bytes()).min().unwrap_or(8);
        let is_ordinary = |(cycle, wanted): (&Cycle, &Wanted)| {
            let state = graph.scalar(cycle.members[0].phi);
            match (cycle.update(), wanted) {
                (_, Wanted::Reduction { .. }) => true,
                // LLVM counts in lanes as wide as the counter, however narrow the data.
                (Some(update), Wanted::Tally) => update.fresh.is_none() && state.bytes() < 4 * narrowest,
                (Some(update), _) if update.op.is_none() => graph.is_true(update.replaced),
                (None, Wanted::Latest { .. }) => true,
                _ => form.regroups && state.is_float() && matches!(cycle.solution, Solution::Serial),
            }
        };
        let is_plain = |stream: &Stream| {
            let was_state = matches!(&stream.role, Role::Remembered(partners) if *partners != [stream.site.origin]);
            (stream.access.is_store || !was_state || form.is_incidental) && stream.cursor().is_none()
        };
        self.exits.checked.is_empty()
            && self.bitmaps.is_empty()
            && self.streams.iter().all(is_plain)
            && self.cycles.iter().zip(&self.wanted).all(is_ordinary)
    }

    /// Searches, trimming and walks over strings are everywhere in ordinary code, and nearly always end before vectors pay.
    pub(super) fn is_likely_short(&self, form: &Form) -> bool {
        let (is_unbounded, stores) =
            (self.exits.count.is_none(), self.streams.iter().any(|stream| stream.access.is_store));
        let is_backward = |stream: &Stream| {
            stream.site.address.coefficient(self.body.lp.counter).as_constant().is_some_and(|stride| stride < 0)
        };
        let is_small = form.uses_field || !stores && self.streams.iter().any(is_backward);
        // A loop that tests its next element at the bottom carries that element, and nothing of substance.
        let is_shift = |cycle: &Cycle| cycle.update().is_some_and(|update| self.body.graph.is_true(update.replaced));
        let is_brief = form.is_incidental && (is_unbounded || !stores)
            || self.cycles.iter().all(is_shift) && (is_unbounded || is_small);
        self.may_stop_early() && is_brief
    }

    /// `saved` is the cycles that each iteration is expected to save.
    fn trips_to_repay(&self, saved: f64) -> u32 {
        let overhead = if self.is_costly_to_end() || !self.exits.checked.is_empty() {
            CYCLES_TO_ENTER_AND_MERGE
        } else {
            CYCLES_TO_ENTER
        };
        (overhead / (SURE_SHARE * saved).max(0.0)).min(LEAST_WAGER_TRIPS.into()) as u32
    }

    /// A condition on the data that the original loop has to branch on.
    fn branch(&self, form: &Form) -> Option<Value> {
        let data = self.body.lp.definitions().into_iter().filter(|leaf| !self.closed_forms.contains_key(leaf));
        let mut varying = Reach::from(data.filter(|&leaf| leaf != self.body.lp.counter));
        // Gathers make even the trial too dear.
        let is_gathered = |stream: &Stream| stream.motion == Motion::Direct && stream.bounded != stream.site.address;
        (!self.streams.iter().any(is_gathered)).then_some(())?;
        let conditional = self
            .streams
            .iter()
            .filter(|stream| stream.role == Role::Live && varying.includes(&self.body.graph, stream.access.when));
        let guarded = conditional.max_by_key(|stream| stream.access.is_store).map(|stream| stream.access.when);
        let (graph, nexts) = (&self.body.graph, self.body.lp.carried.iter().map(|carried| carried.next));
        let nodes = if baseline::has_branches(form) { graph.cone(nexts) } else { vec![] };
        let choices = nodes.into_iter().filter_map(|value| graph.as_select(value));
        guarded.or(choices.map(|choice| choice.0).find(|&condition| varying.includes(graph, condition)))
    }
}
