//! Vectorizes a single loop that carries values from one iteration to the next.

mod ahead;
mod baseline;
mod bitmap;
mod body;
mod cells;
mod clamped;
mod cycles;
mod demand;
mod episode;
mod exits;
mod finals;
mod guess;
mod hazards;
mod records;
mod respell;
mod skeleton;
mod slots;
mod solve;
mod staging;
mod step;
mod streams;
mod trackers;
mod update;

use std::ops::Range;

use itertools::Itertools;
use rustc_hash::FxHashMap;

use self::bitmap::Bitmap;
use self::body::{Body, MOST_ITERATIONS, Role};
use self::cycles::{Cycle, Method, Solution};
use self::exits::Exits;
use self::finals::Wanted;
use self::skeleton::{LEAST_WAGER_TRIPS, MISS_COST, Skeleton, USUAL_TRIPS, Wager};
use self::streams::{Cursor, Motion, Stream};
use crate::analysis::poly::Poly;
use crate::ir::form::Form;
use crate::ir::graph::{Reach, Value};
use crate::ir::types::Scalar;
use crate::lower::price::price;
use crate::refusal::Refusal;
use crate::{Note, Plan, Planner, Target};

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
/// A wider step leaves a longer remainder and makes more code, so it has to be this much faster.
const WIDER_MUST_GAIN: f64 = 1.04;

/// All that is known about a loop before a width is chosen.
struct Solved {
    body: Body,
    closed_forms: FxHashMap<Value, Poly>,
    cycles: Vec<Cycle>,
    /// One for each cycle.
    wanted: Vec<Wanted>,
    streams: Vec<Stream>,
    cursors: Vec<Cursor>,
    bitmaps: Vec<Bitmap>,
    exits: Exits,
    /// The number of iterations that an episode sets out to run.
    length: Value,
    needs: Vec<Poly>,
    wager: Option<Wager>,
    /// What improving a wrong guess costs, in steps whose gain it takes.
    retry_cost: f64,
    notes: Vec<Note>,
    explanation: crate::Explanation,
}

fn usual_trips(form: &Form) -> u32 {
    form.root.hints.trips.unwrap_or(USUAL_TRIPS).min(USUAL_TRIPS)
}

impl Planner<'_> {
    pub(crate) fn plan_single(&mut self, form: &Form) -> Result<Plan, Refusal> {
        let (options, hints) = (self.options, form.root.hints);
        let mut solved = self.analyse(form)?;
        self.explanation.append(&mut solved.explanation);
        if solved.is_ordinary(form) {
            return Err(Refusal::NotCandidate);
        }
        if solved.is_likely_short(form) && !options.force {
            return Err(Refusal::LikelyShort);
        }
        if options.no_carry || hints.no_vectors {
            return Err(Refusal::Disabled(if options.no_carry {
                "the option no-carry is set"
            } else {
                "a pragma forbids vectors"
            }));
        }

        let scalar = baseline::scalar_cycles(form, self.target);
        let mut best = self.best_width(form, &mut solved, self.target, scalar);
        // Tables move eight lanes for less than half of what it takes to move sixteen without them.
        if self.target.vector_bytes > 32 && solved.moves_by_tables() && options.width.or(hints.width).is_none() {
            let narrow = self.best_width(form, &mut solved, Target { vector_bytes: 32, ..self.target }, scalar);
            if let (Ok(wide), Ok(narrow)) = (&mut best, narrow)
                && narrow.0.gain * WIDER_MUST_GAIN > wide.0.gain
            {
                *wide = narrow;
            }
        }
        let (mut plan, target, width) = best?;
        let retry_cost = (RETRY_IN_STEPS / (plan.gain - 1.0).max(0.0)).clamp(1.0, MISS_COST.into());
        if retry_cost > 1.0 && solved.cycles.iter().any(|cycle| matches!(cycle.solution, Solution::Guess(_))) {
            solved.retry_cost = retry_cost;
            plan = Plan { gain: plan.gain, ..solved.at_width(form, target, width)? };
        }
        let branch = solved.branch(form).filter(|_| {
            WAGERS.contains(&plan.gain)
                && usual_trips(form) >= LEAST_WAGER_TRIPS
                && !solved.may_stop_early()
                && !options.force
        });
        if let Some(condition) = branch {
            let deficit = scalar * (WAGERS.end / plan.gain - 1.0);
            solved.wager = Some(Wager {
                condition,
                least_flips: ((256.0 * deficit / CYCLES_PER_FLIP).ceil() as u32).max(LEAST_FLIPS),
            });
            return Ok(Plan {
                gain: plan.gain + 0.5 * CYCLES_PER_FLIP * plan.gain / scalar,
                ..solved.at_width(form, target, width)?
            });
        }
        let serial = solved.cycles.iter().find(|cycle| matches!(cycle.solution, Solution::Serial));
        match serial {
            _ if plan.gain >= if solved.may_stop_early() { LEAST_GAIN_WITH_EXIT } else { LEAST_GAIN }
                || options.force =>
            {
                Ok(plan)
            }
            Some(cycle) => Err(Refusal::Serial(cycle.members[0].origin)),
            None => Err(Refusal::NoGain(plan.gain)),
        }
    }

    /// `scalar` is the cycles of one original iteration.
    fn best_width(
        &mut self,
        form: &Form,
        solved: &mut Solved,
        target: Target,
        scalar: f64,
    ) -> Result<(Plan, Target, u32), Refusal> {
        let (options, trips) = (self.options, usual_trips(form));
        let mut best: Result<(Plan, Target, u32), Refusal> = Err(Refusal::TooShort);
        for width in options.width.or(form.root.hints.width).map_or(vec![4, 8, 16, 32, 64], |width| vec![width]) {
            if trips < solved.least_trips(width) && !(options.force && trips >= width) {
                break;
            }
            let mut plan = match solved.at_width(form, target, width) {
                Ok(plan) => plan,
                Err(refusal) => return best.or(Err(refusal)),
            };
            let remainder = scalar * f64::from(width) / 4.0;
            plan.gain = scalar * f64::from(trips) / (price(&plan.program, target) + remainder);
            self.log(|| format!("width {width}: an estimated {:.2}x of {scalar:.2} cycles", plan.gain));
            if !best.as_ref().is_ok_and(|best| plan.gain < best.0.gain * WIDER_MUST_GAIN) {
                best = Ok((plan, target, width));
            }
        }
        best
    }

    fn analyse(&mut self, form: &Form) -> Result<Solved, Refusal> {
        if let Some(call) = form.root.calls().find(|call| call.result.is_some()) {
            return Err(Refusal::ScalarCall(call.origin));
        }
        let mut body = Body::new(form);
        body.promote_fixed_cells(form);
        body.assume_unit_strides();
        body.merge_accesses();
        body.remember_previous();
        let bitmaps = body.find_bitmaps();
        body.join_fields();
        body.narrow_flags();
        body.separate_extremes();
        body.mask_float_sums();
        if !form.sanitized {
            body.speculate_steered_loads();
        }
        if !self.target.avx512 {
            body.narrow_conversions();
        }
        self.log(|| Form { graph: body.graph.clone(), root: body.lp.clone(), ..form.clone() }.to_string());

        let mut needs = bitmaps.iter().flat_map(|bitmap| bitmap.needs.clone()).collect_vec();
        let mut exits = body.exits(form.can_finish, &mut needs);
        let mut affine = body.affine();
        let cycles = body.cycles(&mut affine)?;
        for check in &mut exits.checked {
            body.count_room(check, &cycles, &mut affine);
        }
        let (streams, cursors) = body.streams(&cycles, self.target, &mut needs)?;
        let closed_forms = affine.closed_forms(&mut body.graph, &mut needs);
        let length = body.graph.define(Scalar::I64);
        body.graph.ranges.insert(length, (2, MOST_ITERATIONS));
        let (wanted, notes, explanation) = (vec![], vec![], vec![]);
        let mut solved = Solved {
            body,
            closed_forms,
            cycles,
            wanted,
            streams,
            cursors,
            bitmaps,
            exits,
            length,
            needs,
            wager: None,
            retry_cost: 1.0,
            notes,
            explanation,
        };
        solved.find_wanted(form);
        Ok(solved)
    }
}

impl Solved {
    /// Whether LLVM's own vectorizer does the loop as well, or there is nothing in it to gain from.
    fn is_ordinary(&self, form: &Form) -> bool {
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
            (stream.access.is_store || !was_state || form.is_incidental)
                && !matches!(stream.motion, Motion::AtCursor { .. })
        };
        self.exits.checked.is_empty()
            && self.bitmaps.is_empty()
            && self.streams.iter().all(is_plain)
            && self.cycles.iter().zip(&self.wanted).all(is_ordinary)
    }

    /// Searches, trimming and walks over strings are everywhere in ordinary code, and nearly always end before vectors pay.
    fn is_likely_short(&self, form: &Form) -> bool {
        let (is_unbounded, stores) =
            (self.exits.count.is_none(), self.streams.iter().any(|stream| stream.access.is_store));
        let is_backward = |stream: &Stream| {
            stream.site.address.coefficient(self.body.lp.counter).as_constant().is_some_and(|stride| stride < 0)
        };
        let is_lookup = !stores && (form.uses_field || self.streams.iter().any(is_backward));
        let is_brief =
            form.is_incidental && (is_unbounded || !stores) || self.cycles.is_empty() && (is_unbounded || is_lookup);
        self.may_stop_early() && is_brief
    }

    /// Whether the lanes are moved by the masks, eight at a time.
    fn moves_by_tables(&self) -> bool {
        let is_scanned = |(cycle, wanted): (&Cycle, &Wanted)| {
            matches!(wanted, Wanted::EveryLane | Wanted::Carry)
                && !matches!(cycle.solution, Solution::Exact(Method::Bit(..)))
        };
        self.streams.iter().any(|stream| stream.motion != Motion::Direct)
            || self.cycles.iter().zip(&self.wanted).any(is_scanned)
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

    fn at_width(&mut self, form: &Form, target: Target, width: u32) -> Result<Plan, Refusal> {
        let guards = self.guards(form, width)?;
        let test = guards.test(&mut self.body.graph)?;
        let program = Skeleton::emit(self, target, width, test, form.sanitized)?;
        let mut notes = self.notes.clone();
        for stream in self.streams.iter().filter(|stream| stream.role == Role::Live) {
            if let Motion::AtCursor { .. } = stream.motion {
                notes.push(Note::of(if stream.access.is_store { "compress" } else { "expand" }, stream.site.origin));
            }
        }
        notes.extend(self.body.sunk.iter().map(|sunk| Note::of("state in memory", sunk.origin)));
        notes.extend(self.bitmaps.iter().map(|bitmap| Note::of("bitmap", bitmap.origin)));
        notes.extend(self.exits.checked.first().map(|_| Note::plain("early exit")));
        notes.extend(self.wager.map(|_| Note::plain("used while its branch is hard to predict")));
        notes.extend(self.body.versioned.first().map(|_| Note::plain("unit stride assumed")));
        let headline = format!("vectorized with width {width}");
        Ok(Plan {
            program,
            headline,
            notes,
            overlap_checks: guards.overlap_checks(),
            gain: 0.0,
            is_wager: self.wager.is_some(),
        })
    }
}
