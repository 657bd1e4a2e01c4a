//! Jams or vectorizes the outer loop of a nest.

mod across;
mod ahead;
mod blocks;
mod counting;
mod dependence;
mod entry;
mod families;
mod generate;
mod levels;
mod memory;
mod promote;
mod reorder;
mod schedule;
mod scratch;
mod search;
mod stretch;
mod subscripts;
mod traffic;
mod tree;

use itertools::Itertools;

use self::generate::Generator;
use self::schedule::{Mode, Schedule, Shape};
use self::search::{Candidate, MORE_MUST_GAIN, Search};
use self::tree::{Counted, Facts};
use crate::ir::form::{Form, JamHint};
use crate::refusal::Refusal;
use crate::{Note, Plan, Planner};

const LEAST_GAIN: f64 = 1.08;
/// Where LLVM vectorizes the inner loop, it catches up as that gets longer.
const LEAST_GAIN_OF_OUTER_LANES: f64 = 1.4;
/// Copies without lanes only hide latency, some of which the CPU hides by itself. And copies two loops
/// above the lanes may do worse than copies of the loop in between, which is tried next.
const LEAST_DOUBTFUL_GAIN: f64 = 1.7;
const FACTORS: [u32; 7] = [2, 3, 4, 6, 8, 12, 16];
impl Planner<'_> {
    pub(crate) fn plan_nest(&mut self, form: &Form) -> Result<Plan, Refusal> {
        let loops = form.root.loops();
        let jam = form.root.hints.jam;
        if loops[1..].iter().all(|lp| lp.bulk) {
            return Err(Refusal::NotCandidate);
        }
        if self.options.no_jam
            || jam == JamHint::Forbidden
            || jam == JamHint::Free && loops.iter().any(|lp| lp.hints.no_vectors)
        {
            return Err(Refusal::Disabled(if self.options.no_jam {
                "the option no-jam is set"
            } else {
                "a pragma forbids it"
            }));
        }
        let (mut facts, mut root) = counting::count(form)?;
        facts.sort_into_families(&mut root);
        facts.make_twins();
        facts.keep_families_apart(form, &root)?;
        if self.explains {
            self.explanation = facts.explain_dependences(form, &root);
        }
        let mut shapes = vec![Shape::new(&mut facts, form, root.clone(), None)];
        let stock = self.search(&mut facts, form, &mut shapes[0], |search| search.stock());
        let is_run = form.is_run;
        let (shape, best) =
            if is_run { self.fused(&mut facts, form, &root)? } else { self.scheduled(&mut facts, form, root, shapes)? };
        let gain = stock / best.cycles;
        let has_lanes = best.schedule.values().any(|mode| !matches!(mode, Mode::Copies(_)));
        let is_in_lanes = |lp: &Counted| best.schedule.contains_key(&lp.counter);
        let is_distant = !is_run && shape.root.children().all(|child| !is_in_lanes(child));
        let least = match best.schedule.get(&shape.root.counter) {
            Some(Mode::Lanes(_)) => LEAST_GAIN_OF_OUTER_LANES,
            _ if has_lanes && !is_distant => LEAST_GAIN,
            _ => LEAST_DOUBTFUL_GAIN,
        };
        if gain < least && !self.options.force && jam == JamHint::Free {
            return Err(Refusal::NoGain(gain));
        }
        let whole = self.whole(&mut facts, form, &shape, &best.schedule, (stock, gain))?;
        let program = Generator::program(&facts, form, &shape, &best.schedule, self.target, &whole);
        let (headline, mut notes) = describe(form, &shape, &best.schedule, is_run);
        notes.extend(facts.versioned.first().map(|_| Note::plain("unit stride assumed")));
        Ok(Plan { program, headline, notes, overlap_checks: facts.guards.overlap_checks(), gain, is_wager: false })
    }

    fn search<T>(
        &mut self,
        facts: &mut Facts,
        form: &Form,
        shape: &mut Shape,
        run: impl FnOnce(&mut Search) -> T,
    ) -> T {
        let mut search = Search { facts, form, shape, target: self.target, width: self.options.width, tried: vec![] };
        let found = run(&mut search);
        self.log(|| {
            search.tried.iter().map(|tried| format!("{:?}: {:.0} cycles", tried.schedule, tried.cycles)).join("\n")
        });
        found
    }

    fn fused(&mut self, facts: &mut Facts, form: &Form, run: &Counted) -> Result<(Shape, Candidate), Refusal> {
        let fused = facts.fuse(form, run).ok_or(Refusal::NotCandidate)?;
        let counters = run.children().map(|lp| lp.counter).collect_vec();
        for closed in facts.closed_forms.values_mut() {
            *closed = closed.map_atoms(|atom| if counters.contains(&atom) { counters[0] } else { atom }.into());
        }
        let mut shape = Shape::new(facts, form, fused, None);
        let root = shape.root.clone();
        let best = self.search(facts, form, &mut shape, |search| search.best(1, None, &root.loops()[1..]));
        Ok((shape, best.filter(|best| !best.schedule.is_empty()).ok_or(Refusal::NotCandidate)?))
    }

    /// The best schedule that involves the root. If one that does not is better, the inner loops are planned by themselves.
    fn scheduled(
        &mut self,
        facts: &mut Facts,
        form: &Form,
        mut root: Counted,
        mut shapes: Vec<Shape>,
    ) -> Result<(Shape, Candidate), Refusal> {
        let asked = if let JamHint::Factor(factor) = root.hints.jam { Some(factor.min(16)) } else { self.options.jam };
        let must_jam = asked.is_some_and(|factor| factor > 1) || root.hints.jam == JamHint::Wanted;
        // A short constant count is expanded whole.
        let trips = root.trips.as_constant().and_then(|trips| u32::try_from(trips).ok()).filter(|&trips| trips <= 8);
        let asked = asked.map(|factor| trips.map_or(factor, |trips| factor.min(trips)));
        let factors = asked.map_or(FACTORS.into_iter().chain(trips).sorted().dedup().collect(), |factor| vec![factor]);
        let mut split = shapes[0].root.clone();
        if facts.distribute(&mut split) {
            let shape = Shape::new(facts, form, split, None);
            shapes.push(Shape { before: [&shapes[0].before[..], &shape.before].concat(), ..shape });
        }
        let mut masked = root.clone();
        let (is_masked, scratch) = (facts.mask_guarded_loops(&mut masked), facts.privatize(&mut masked));
        if is_masked || scratch.is_some() {
            shapes.push(Shape::new(facts, form, masked, scratch));
        }
        if facts.sink_reductions(form, &mut root, &[]) && !(must_jam && root.counter != form.root.counter) {
            shapes.push(Shape::new(facts, form, root, None));
        }
        let (mut best, mut inner_alone, mut obstacle) = (None::<(usize, Candidate)>, f64::INFINITY, None);
        for (at, shape) in shapes.iter_mut().enumerate() {
            let root = shape.root.clone();
            let loops = root.loops();
            let candidates = self.search(facts, form, shape, |search| {
                let mut candidates = Vec::new();
                if let Some(without_root) = search.best(1, None, &loops[1..]).filter(|_| !must_jam) {
                    inner_alone = inner_alone.min(without_root.cycles);
                    let blank = Candidate { schedule: Schedule::new(), cycles: f64::INFINITY };
                    candidates
                        .extend(search.best(1, Some(blank), &loops[..1]).filter(|found| found.cycles.is_finite()));
                }
                for &factor in factors.iter().filter(|&&factor| factor > 1) {
                    if let Err(refusal) = search.shape.check_copies(search.facts, form, factor) {
                        obstacle.get_or_insert(refusal);
                        break;
                    }
                    candidates.extend(search.best(factor, None, &loops[1..]));
                }
                candidates
            });
            for candidate in candidates {
                if best.as_ref().is_none_or(|best| candidate.cycles * MORE_MUST_GAIN < best.1.cycles) {
                    best = Some((at, candidate));
                }
            }
        }
        let (at, best) = best.ok_or(obstacle.unwrap_or(Refusal::NotCandidate))?;
        if best.cycles * MORE_MUST_GAIN > inner_alone && !self.options.force {
            return Err(Refusal::NoGain(inner_alone / best.cycles));
        }
        Ok((shapes.swap_remove(at), best))
    }
}

fn describe(form: &Form, shape: &Shape, schedule: &Schedule, is_run: bool) -> (String, Vec<Note>) {
    let (loops, mut notes) = (shape.root.loops(), Vec::new());
    let headline = match schedule.get(&shape.root.counter) {
        Some(Mode::Copies(factor)) => format!("unrolled and jammed by {factor}"),
        Some(Mode::Lanes(width)) => format!("outer loop vectorized with width {width}"),
        _ => format!("unrolled and jammed by {}", form.root.loops().len() - 1),
    };
    let is_in_order = loops.iter().map(|lp| lp.counter).eq(form.root.loops().iter().map(|lp| lp.counter));
    let reshaping = if is_run {
        "loops fused"
    } else if loops.len() > form.root.loops().len() {
        "inner loop split"
    } else {
        "loops interchanged"
    };
    notes.extend((!is_in_order).then(|| Note::plain(reshaping)));
    notes.extend(shape.scratch.iter().map(|_| Note::plain("private scratch row")));
    for lp in &loops {
        let (kind, how) = match schedule.get(&lp.counter) {
            Some(Mode::Lanes(_)) if lp.counter == shape.root.counter => ("outer lanes", String::new()),
            Some(Mode::Lanes(width)) if lp.is_innermost() => ("inner loop vectorized", format!(" with width {width}")),
            Some(Mode::Lanes(width)) => ("register tile", format!(" of width {width}")),
            Some(Mode::Across) => ("copies in lanes", String::new()),
            Some(Mode::Copies(_)) if schedule.len() == 1 => ("scalar copies", String::new()),
            _ => continue,
        };
        notes.push(Note { kind, how, about: None });
    }
    (headline, notes)
}
