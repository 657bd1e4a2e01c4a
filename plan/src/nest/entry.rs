//! The tests that decide, at run time, whether a nest's new code is entered.

use super::generate::Whole;
use super::schedule::{Mode, Schedule, Shape};
use super::search::vector_lanes;
use super::stretch::USUAL_TRIPS;
use super::tree::{Counted, Facts, Step};
use crate::Planner;
use crate::ir::form::Form;
use crate::ir::op::Binary;
use crate::ir::types::Scalar;
use crate::refusal::Refusal;
use itertools::Itertools;

/// With fewer iterations in all, the guards cost more than the schedule saves.
const LEAST_WORK: f64 = 128.0;
/// A smaller gain than this needs more of them in proportion, and so does a triangle, whose rows are short at one end.
const LARGE_GAIN: f64 = 5.0;
const FOR_A_TRIANGLE: f64 = 4.0;
/// Iterations of this many cycles are worth it sooner, and even in half a vector.
const HEAVY_ITERATION: f64 = 8.0;
const LEAST_HEAVY_WORK: f64 = 32.0;

impl Planner<'_> {
    pub(super) fn whole(
        &self,
        facts: &mut Facts,
        form: &Form,
        shape: &Shape,
        schedule: &Schedule,
        (stock_cycles, gain): (f64, f64),
    ) -> Result<Whole, Refusal> {
        let (loops, mut least_trips, mut halved) = (shape.root.loops(), Vec::new(), Vec::new());
        let deepest = shape
            .root
            .located()
            .into_iter()
            .max_by_key(|located| located.path.len())
            .map_or(vec![], |located| located.path);
        let is_heavy = stock_cycles >= HEAVY_ITERATION * f64::from(USUAL_TRIPS).powi(deepest.len() as i32);
        let is_fixed = |lp: &&&Counted| !lp.trips.atoms().any(|atom| facts.twins.contains_key(&atom));
        for lp in loops.iter().filter(is_fixed) {
            let held_back = u32::from(lp.counter == shape.root.counter && shape.holds_back);
            let least = match schedule.get(&lp.counter) {
                Some(&Mode::Lanes(width)) => match vector_lanes(facts, lp, self.target).min(width) {
                    lanes @ 8.. if is_heavy && !lp.is_innermost() && lp.trips.as_constant().is_none() => {
                        halved.push(lp.counter);
                        lanes / 2
                    }
                    lanes => lanes,
                },
                Some(Mode::Copies(_)) => 2,
                _ => continue,
            };
            least_trips.push((&lp.trips, i64::from(least + held_back)));
        }
        let extents =
            deepest.iter().map(|(lp, _)| if is_fixed(&lp) { &lp.trips } else { &shape.root.trips }).collect_vec();
        facts.guards.assume_all(&facts.graph, shape.scratch.iter().map(|scratch| &scratch.room))?;
        let graph = &mut facts.graph;
        let mut too_short = Vec::new();
        for (trips, least) in least_trips {
            let trips = trips.materialize(graph);
            too_short.push(graph.less_than(trips, least));
        }
        if !self.options.force {
            let one = graph.int(1);
            let work = extents.iter().fold(one, |work, trips| {
                let trips = trips.materialize(graph);
                graph.binary(Binary::Mul, work, trips)
            });
            let least = if is_heavy { LEAST_HEAVY_WORK } else { LEAST_WORK * (LARGE_GAIN / gain).max(1.0) };
            let is_triangle = !deepest.iter().all(|(lp, _)| is_fixed(&lp));
            too_short.push(graph.less_than(work, (least * if is_triangle { FOR_A_TRIANGLE } else { 1.0 }) as i64));
        }
        if too_short.iter().any(|&test| graph.is_true(test)) {
            return Err(Refusal::TooShort);
        }
        let (guarded, fresh) = (facts.guards.test(graph)?, graph.define(Scalar::Bool));
        let predicates = shape.root.steps().filter_map(|step| match step {
            Step::Touch(touch) => Some(touch.site.when),
            Step::Call(call) => Some(call.when),
            Step::Loop(_) => None,
        });
        let narrowed = predicates.map(|when| (when, graph.and(when, fresh))).collect();
        let is_safe = graph.all(facts.versioned.iter().copied().chain([guarded, shape.root.guard]));
        Ok(Whole { too_short, is_safe, halved, fresh, narrowed, sanitized: form.sanitized })
    }
}
