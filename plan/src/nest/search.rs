//! Finds the cheapest legal schedule by pricing the main loops of each.

use itertools::Itertools;

use super::generate::Generator;
use super::schedule::{Mode, Schedule, Shape};
use super::tree::{Counted, Facts};
use crate::cost::price::price;
use crate::ir::form::Form;
use crate::ir::graph::Reach;
use crate::target::Target;

/// The most operations, counting every copy and vector, that a main loop may grow to.
const MOST_GROWTH: usize = 1200;
/// A mask has to fit an integer.
const MOST_LANES: u32 = 64;
/// More copies or vectors mean more code and longer remainders, so they have to be this much faster.
pub const MORE_MUST_GAIN: f64 = 1.03;

#[derive(Clone)]
pub struct Candidate {
    pub schedule: Schedule,
    pub cycles: f64,
}

pub struct Search<'a> {
    pub facts: &'a mut Facts,
    pub form: &'a Form,
    pub shape: &'a mut Shape,
    pub target: Target,
    /// The only width to try, if one is asked for.
    pub width: Option<u32>,
    pub tried: Vec<Candidate>,
}

/// The lanes of one vector of the loop's widest data.
pub fn vector_lanes(facts: &Facts, lp: &Counted, target: Target) -> u32 {
    let carried = lp.loops().into_iter().flat_map(|lp| &lp.carried).map(|carried| carried.next);
    let values = facts.graph.cone(lp.touches().map(|touch| touch.value).chain(carried));
    let data = values
        .into_iter()
        .map(|value| facts.graph.scalar(value))
        .filter(|scalar| scalar.is_float() || scalar.bytes() < 8);
    data.chain(lp.touches().map(|touch| touch.site.scalar)).map(|scalar| target.lanes(scalar)).min().unwrap_or(4)
}

impl Search<'_> {
    fn priced(&mut self, schedule: Schedule) -> Candidate {
        if self.facts.graph.budget.check().is_err() {
            return Candidate { schedule, cycles: f64::INFINITY };
        }
        let sketch = Generator::sketch(self.facts, self.shape, &schedule, self.target);
        // The next candidate finds out if this was too much.
        _ = self.facts.graph.budget.spend(sketch.graph.size().into());
        self.tried.push(Candidate { cycles: price(&sketch, self.target), schedule });
        self.tried[self.tried.len() - 1].clone()
    }

    /// What the nest costs once LLVM's own vectorizer has had its innermost loops.
    pub fn stock(&mut self) -> f64 {
        let (root, mut schedule) = (self.shape.root.clone(), Schedule::new());
        for lp in root.loops().into_iter().filter(|lp| lp.is_innermost() && !lp.bulk) {
            let (graph, lanes) = (&self.facts.graph, vector_lanes(self.facts, lp, self.target));
            let is_simple = lp.carried.iter().all(|carried| {
                let is_reduction = (self.form.regroups || !graph.scalar(carried.phi).is_float())
                    && lp
                        .touches()
                        .all(|touch| !touch.is_store || !Reach::from([carried.phi]).includes(graph, touch.value));
                let leaves = graph.leaves([carried.next]);
                let is_alone = lp.carried.iter().all(|other| other.phi == carried.phi || !leaves.contains(&other.phi));
                is_alone && is_reduction || !leaves.contains(&carried.phi)
            });
            let is_dense = lp.touches().all(|touch| {
                touch.site.address.coefficient(lp.counter).as_constant().is_some_and(|stride| stride.abs() <= 32)
            });
            if is_dense && !lp.carried.is_empty() && is_simple {
                schedule.insert(lp.counter, Mode::Stock(lanes));
            } else if let Some(mode) = [(2 * lanes).min(MOST_LANES), lanes]
                .map(Mode::Lanes)
                .into_iter()
                .find(|&mode| self.shape.check(self.facts, self.form, lp.counter, mode, 1).is_ok())
            {
                schedule.insert(lp.counter, mode);
            }
        }
        let (vectorized, scalar) = (self.priced(schedule), self.priced(Schedule::new()));
        vectorized.cycles.min(scalar.cycles)
    }

    /// Settles the loops from the innermost outwards: lanes on a loop replace all that was chosen inside it.
    pub fn best(&mut self, copies: u32, start: Option<Candidate>, loops: &[&Counted]) -> Option<Candidate> {
        let root = self.shape.root.clone();
        let size = self.facts.graph.cone(root.uses()).len();
        if size * copies as usize > MOST_GROWTH && copies > 2 {
            return None;
        }
        let plain = Schedule::from_iter((copies > 1).then_some((root.counter, Mode::Copies(copies))));
        let mut best = start.unwrap_or_else(|| self.priced(plain));
        for lp in loops.iter().rev() {
            let lanes = vector_lanes(self.facts, lp, self.target);
            // Three vectors cannot be cut for elements of another size.
            let mut data = self
                .facts
                .graph
                .cone(lp.uses())
                .into_iter()
                .filter(|&value| self.facts.changes_in(lp, [value]) && !self.facts.twins.contains_key(&value));
            let is_of_one_size = copies > 1
                && !lp.is_innermost()
                && data.all(|value| {
                    let scalar = self.facts.graph.scalar(value);
                    scalar.is_float() && self.target.lanes(scalar) == lanes
                });
            let vectors =
                [1, 2, 3, 4, 8].into_iter().filter(|&vectors| vectors != 3 || is_of_one_size).filter(|&vectors| {
                    vectors * copies <= self.target.registers()
                        && size * (vectors * copies) as usize <= MOST_GROWTH.max(2 * size)
                        && vectors * lanes <= MOST_LANES
                });
            let is_short = lp.trips.as_constant().is_some_and(|trips| trips < lanes.into());
            let widths = self.width.or(lp.hints.width).map_or(
                vectors.map(|vectors| vectors * lanes).chain(is_short.then_some(lanes / 2)).collect(),
                |width| vec![width],
            );
            let across = (copies > 1 && copies.is_power_of_two()).then_some(Mode::Across);
            let inside = lp.loops().iter().map(|inner| inner.counter).collect_vec();
            for mode in widths.into_iter().map(Mode::Lanes).chain(across) {
                if self.shape.check(self.facts, self.form, lp.counter, mode, copies).is_ok() {
                    let mut schedule = best.schedule.clone();
                    schedule.retain(|counter, _| !inside.contains(counter));
                    schedule.insert(lp.counter, mode);
                    let candidate = self.priced(schedule);
                    let margin = if mode == Mode::Across { 1.0 } else { MORE_MUST_GAIN };
                    best = if candidate.cycles * margin < best.cycles { candidate } else { best };
                }
            }
        }
        Some(best)
    }
}
