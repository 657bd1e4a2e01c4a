//! Emits a stretch of one loop's iterations: its main loop and its remainders.

use super::ahead;
use super::blocks::Blocks;
use super::generate::{Generator, State, Stretch, spread};
use super::levels::{self, Level};
use super::memory::Fresh;
use super::schedule::Mode;
use super::search::vector_lanes;
use super::traffic;
use super::tree::Counted;
use crate::analysis::poly::Poly;
use crate::ir::builder::Builder;
use crate::ir::graph::Value;
use crate::ir::op::{Binary, Cast};
use crate::ir::types::Scalar;
use crate::lower::vectors::Span;
use crate::lower::widen::{Lanes, Wide};
use itertools::Itertools;

/// The trip count for which a loop is priced, if nothing better is known.
pub const USUAL_TRIPS: u32 = 120;
/// LLVM's reductions lose this much to their horizontal sums and remainders.
const STOCK_EFFICIENCY: f64 = 0.55;

impl<'a> Generator<'a> {
    pub(super) fn stretch(&mut self, lp: &'a Counted, copies: &mut [Lanes<'a>], states: &[State], stretch: Stretch) {
        let mode = self.schedule.get(&lp.counter).copied();
        if mode == Some(Mode::Across) && copies.len() > 1 {
            return self.across(lp, copies, states, stretch);
        }
        let (is_tail, known) = (!stretch.from.is_zero(), (&stretch.to - &stretch.from).as_constant());
        let is_jammed = copies.len() > 1;
        let mut blocks = Blocks::plan(self.facts, self.shape, lp, &mut copies[0], is_jammed);
        let repeats_safely = !is_tail && self.shape.repeatable.get(&lp.counter) == Some(&true);
        let mut levels = match mode {
            Some(Mode::Copies(factor)) => {
                levels::of_copies(factor, known, |wanted| self.schedule.values().contains(&wanted))
            }
            // A few iterations are cheaper one by one than in a vector that overlaps the store before it.
            Some(Mode::Lanes(_)) if is_tail && lp.is_innermost() => vec![Level::whole(1)],
            Some(Mode::Lanes(width)) => {
                let narrowest = vector_lanes(self.facts, lp, self.b.target).min(width);
                let stores_inside =
                    lp.loops().iter().any(|each| each.is_innermost() && each.touches().any(|touch| touch.is_store));
                let is_cheap = is_tail || repeats_safely || !stores_inside;
                let mut levels = levels::of_lanes(
                    if is_tail { narrowest } else { width },
                    narrowest,
                    known.filter(|_| !is_tail),
                    is_cheap,
                );
                let takes_few = self.whole.is_some_and(|whole| whole.halved.contains(&lp.counter));
                levels.extend(takes_few.then_some(Level { factor: narrowest / 2, least: 1 }));
                // A guard vouches for a fixed count; one that changes may be less than a vector.
                levels.extend(
                    lp.trips.atoms().any(|atom| self.facts.twins.contains_key(&atom)).then_some(Level::whole(1)),
                );
                levels
            }
            _ => blocks.iter().map(|blocks| blocks.unroll).chain([1]).dedup().map(Level::whole).collect(),
        };
        levels.truncate(if self.whole.is_some() { usize::MAX } else { 1 });

        let (from, to) = (self.b.sum(&stretch.from), self.b.sum(&stretch.to));
        let position = self.b.variable(from);
        self.around.push(lp);
        for (at, level) in levels.into_iter().enumerate() {
            let b = &mut self.b;
            let label = b.open(true);
            let (reached, step) = (b.get(position), b.int(level.factor));
            let (last_start, end) = (b.sub(to, step), b.with(Binary::Sub, to, level.least - 1));
            let goes_on = b.less(reached, end);
            b.leave_unless(goes_on, label);
            let start = if level.overlaps() { b.min(reached, last_start) } else { reached };
            let outer_fresh = self.fresh;
            let is_lanes = matches!(mode, Some(Mode::Lanes(_))) && level.factor > 1;
            let mut inside = copies
                .iter()
                .map(|lanes| if is_lanes { lanes.widened(lp.counter, level.factor) } else { lanes.fork() })
                .collect_vec();
            for scratch in self.shape.scratch.iter().filter(|_| lp.counter == self.shape.root.counter) {
                inside[0].bind_scalar(scratch.first, start);
            }
            if let Some(whole) = self.whole.filter(|_| level.overlaps() && !repeats_safely) {
                let repeated = b.sub(reached, start);
                let mask = fresh_lanes(b, &inside[0], repeated);
                inside.iter_mut().for_each(|lanes| lanes.bind(whole.fresh, mask.clone()));
                self.fresh = Some(Fresh { mask: whole.fresh, narrowed: &whole.narrowed });
            }
            let turns = if matches!(mode, Some(Mode::Copies(_) | Mode::Lanes(_))) { 1 } else { level.factor };
            let copied = if matches!(mode, Some(Mode::Copies(_))) { level.factor } else { 1 };
            let mut blocks = blocks.take();
            let mut values =
                states.iter().map(|state| state.iter().map(|held| held.get(&mut self.b)).collect_vec()).collect_vec();
            for turn in 0..turns {
                blocks.iter_mut().for_each(|blocks| blocks.iteration = turn);
                values =
                    self.turn(lp, &inside, &values, &Poly::from(start) + i128::from(turn), copied, blocks.as_mut());
            }
            if at == 0 && self.whole.is_some() {
                ahead::fetch_next_columns(&mut self.b, self.facts, self.schedule, lp, &inside, start);
            }
            let b = &mut self.b;
            states.iter().flatten().zip(values.iter().flatten()).for_each(|(held, value)| held.set(b, value));
            let next = b.add(start, step);
            b.set(position, next);
            self.fresh = outer_fresh;
            let rate = if let Some(Mode::Stock(lanes)) = mode {
                STOCK_EFFICIENCY * f64::from(lanes)
            } else {
                level.factor.into()
            };
            let traffic = traffic::cycles(b, &self.around, &mut inside, start, turns, rate);
            let frequency = if at == 0 && !is_tail { self.frequency(lp, rate) } else { 0.5 };
            let fits = if level.overlaps() { self.b.less_than(last_start, 0) } else { self.b.truth(false) };
            let fits = self.b.not(fits);
            self.b.close_loop(label, fits, frequency, traffic);
        }
        self.around.pop();
    }

    /// The body, once for each copy and `copied` iterations from `start`. Returns each copy's next state.
    fn turn(
        &mut self,
        lp: &'a Counted,
        outer: &[Lanes<'a>],
        values: &[Vec<Wide>],
        start: Poly,
        copied: u32,
        blocks: Option<&mut Blocks>,
    ) -> Vec<Vec<Wide>> {
        let mut copies = Vec::new();
        for ((lanes, values), iteration) in outer.iter().zip(values).cartesian_product(0..copied) {
            let mut lanes = lanes.fork();
            lanes.set_counter(lp.counter, &start + i128::from(iteration));
            lp.carried
                .iter()
                .zip(values)
                .filter(|_| iteration == 0)
                .for_each(|(carried, value)| lanes.bind(carried.phi, value.clone()));
            copies.push(lanes);
        }
        self.body(lp, &mut copies, blocks, &lp.carried[..if copied > 1 { lp.carried.len() } else { 0 }]);
        let outputs =
            lp.carried.iter().map(|carried| carried.next).chain(lp.results.iter().map(|result| result.1)).collect_vec();
        let last = copies.iter_mut().skip(copied as usize - 1).step_by(copied as usize);
        last.map(|lanes| outputs.iter().map(|&output| spread(&mut self.b, lanes, output)).collect()).collect()
    }

    /// How often a main loop runs, with a share for its remainders.
    fn frequency(&self, lp: &Counted, rate: f64) -> f64 {
        let is_ragged = lp.trips.atoms().any(|atom| self.facts.twins.contains_key(&atom));
        let usual = lp.hints.trips.map_or(USUAL_TRIPS, |trips| trips.min(8 * USUAL_TRIPS)).min(if is_ragged {
            USUAL_TRIPS / 2
        } else {
            u32::MAX
        });
        match lp.trips.as_constant() {
            Some(trips) => (trips as f64 / rate + (trips as f64 / rate).ceil()) / 2.0,
            None => f64::from(usual.min(USUAL_TRIPS)) / rate + if rate > 1.0 { 0.35 } else { 0.0 },
        }
    }
}

/// The lanes from number `repeated` on, as a mask of every width.
fn fresh_lanes(b: &mut Builder, lanes: &Lanes, repeated: Value) -> Wide {
    let cut = |scalar| {
        let (repeated, spans) = (b.cast(Cast::Trunc, repeated, scalar), lanes.spans(b, scalar));
        let piece = |span: Span| {
            let (numbers, repeated) = (b.lane_numbers(scalar, span), b.splat(repeated, span.lanes));
            let is_repeated = b.less(numbers, repeated);
            b.not(is_repeated)
        };
        spans.into_iter().map(piece).collect()
    };
    Wide::Cuts([Scalar::I8, Scalar::I16, Scalar::I32, Scalar::I64].map(cut).into())
}
