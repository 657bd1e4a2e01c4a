//! Chooses the width of a single loop by its price, and decides whether the gain clears the margins.

use super::body::Role;
use super::emit::{self, Tuning};
use super::legal::cycles::Solution;
use super::legal::{self, Analysis, lag};
use super::notes;
use crate::cost::price::price;
use crate::cost::race::Contest;
use crate::cost::{carry as cost, original};
use crate::ir::form::Form;
use crate::ir::graph::Value;
use crate::ir::program::Program;
use crate::{Plan, Planner, Refusal, Target};

/// A program for one width, and what it is expected to gain.
struct Proposal {
    target: Target,
    width: u32,
    tuning: Tuning,
    program: Program,
    overlap_checks: usize,
    gain: f64,
}

struct Chooser<'a, 'b> {
    planner: &'a mut Planner<'b>,
    form: &'a Form,
    analysis: &'a mut Analysis,
    /// The cycles of one iteration of the original loop.
    original: f64,
    /// The trip count that plans are priced for.
    trips: u32,
}

pub fn best_plan(planner: &mut Planner, form: &Form, analysis: &mut Analysis) -> Result<Plan, Refusal> {
    let is_scalar = analysis.lag.is_some();
    let waiting = if is_scalar { cost::CYCLES_WAITING_FOR_A_STORE } else { 0.0 };
    let original = original::cycles(&form.graph, &form.root, planner.target) + waiting;
    let trips = cost::expected_trips(form.root.hints);
    let mut chooser = Chooser { planner, form, analysis, original, trips };

    let mut best = chooser.best_proposal()?;
    let mut gain = best.gain;
    let mut tuning = chooser.tuning_for(&best);
    let contest = chooser.contest(gain);
    let can_pause = !is_scalar && !form.root.hints.is_flattened && !form.root.hints.is_unrolled;
    tuning.has_strips = can_pause && contest != Contest::None && cost::may_be_long(form.root.hints);
    if chooser.may_win_on_mispredictions(gain) {
        tuning.least_trips = cost::LEAST_TRIPS_FOR_MISPREDICTIONS.max(best.width);
        gain = cost::gain_on_random_branches(gain, original);
    } else {
        chooser.check_margin(gain)?;
    }
    // The gain sets some of the program's thresholds.
    if tuning != best.tuning {
        best = chooser.propose(best.target, best.width, tuning)?;
    }

    Ok(Plan {
        program: best.program,
        headline: if is_scalar { "unrolled".to_owned() } else { format!("vectorized with width {}", best.width) },
        notes: notes::of_plan(analysis),
        overlap_checks: best.overlap_checks,
        gain,
        contest,
    })
}

impl Chooser<'_, '_> {
    fn is_forced(&self) -> bool {
        self.planner.options.force
    }

    fn requested_width(&self) -> Option<u32> {
        if self.analysis.lag.is_some() {
            return Some(lag::LONGEST);
        }
        self.planner.options.width.or(self.form.root.hints.width)
    }

    fn best_proposal(&mut self) -> Result<Proposal, Refusal> {
        let target = self.planner.target;
        let best = self.best_width(target)?;
        let may_narrow = target.vector_bytes > cost::TABLE_VECTOR_BYTES && self.requested_width().is_none();
        if may_narrow
            && self.analysis.moves_by_tables()
            && let Ok(narrow) = self.best_width(Target { vector_bytes: cost::TABLE_VECTOR_BYTES, ..target })
            && narrow.gain * cost::WIDER_MUST_GAIN > best.gain
        {
            return Ok(narrow);
        }
        Ok(best)
    }

    /// The iterations that are expected to be left for vector code.
    fn after_warm_up(&self) -> u32 {
        self.trips.saturating_sub(emit::warm_up(self.analysis))
    }

    fn best_width(&mut self, target: Target) -> Result<Proposal, Refusal> {
        let mut best: Result<Proposal, Refusal> = Err(Refusal::TooShort);
        for width in self.requested_width().map_or(cost::WIDTHS.to_vec(), |width| vec![width]) {
            let least_trips =
                if self.analysis.is_costly_to_end() { cost::LEAST_TRIPS_TO_MERGE } else { cost::LEAST_TRIPS };
            let least_trips = least_trips.max(width);
            if self.after_warm_up() < if self.is_forced() { width } else { least_trips } {
                break;
            }
            // A forced loop with a small constant count has to pass the test too.
            let least_trips = least_trips.min(self.after_warm_up());
            let tuning =
                Tuning { least_trips, retry_cost: cost::LEAST_RETRY_COST, has_strips: false, remainder_width: None };
            let proposal = match self.propose(target, width, tuning) {
                Ok(proposal) => proposal,
                // What stands in the way of one width also stands in the way of the wider ones.
                Err(refusal) => return best.or(Err(refusal)),
            };
            let original = self.original;
            self.planner.log(|| format!("width {width}: an estimated {:.2}x of {original:.2} cycles", proposal.gain));
            if !best.as_ref().is_ok_and(|best| proposal.gain < best.gain * cost::WIDER_MUST_GAIN) {
                best = Ok(proposal);
            }
        }
        best
    }

    fn propose(&mut self, target: Target, width: u32, tuning: Tuning) -> Result<Proposal, Refusal> {
        let legal = legal::check(self.analysis, &self.form.aliases, width)?;
        let program = emit::program(&legal, target, tuning)?;
        let remainder = self.original * f64::from(width) * cost::REMAINDER_IN_STEPS;
        let gain = self.original * f64::from(self.trips) / (price(&program, target) + remainder);
        Ok(Proposal { target, width, tuning, program, overlap_checks: legal.overlap_checks(), gain })
    }

    fn tuning_for(&self, proposal: &Proposal) -> Tuning {
        let mut tuning = proposal.tuning;
        if self.analysis.guesses() {
            tuning.retry_cost = cost::retry_cost(proposal.gain);
        }
        if self.may_gain_by_vector_remainder() {
            tuning.remainder_width = cost::remainder_width(proposal.width);
        }
        if self.trips == cost::USUAL_TRIPS && !self.is_forced() {
            let saved = self.original * (1.0 - 1.0 / proposal.gain);
            let merges = self.analysis.is_costly_to_end() || !self.analysis.exits.checked.is_empty();
            let overhead = if merges { cost::CYCLES_TO_ENTER_AND_MERGE } else { cost::CYCLES_TO_ENTER };
            tuning.least_trips = tuning.least_trips.max(cost::trips_to_repay(overhead, saved));
        }
        tuning
    }

    /// Another end of an episode may take as long as the scalar iterations, and large functions have enough code.
    fn may_gain_by_vector_remainder(&self) -> bool {
        let is_cheap = !self.analysis.is_costly_to_end() && !self.has_unknown_cost() && !self.form.is_incidental;
        let has_count = self.analysis.exits.count.is_some() && !self.analysis.body.assumptions.wraps;
        is_cheap && has_count && self.trips == cost::USUAL_TRIPS
    }

    fn may_race(&self) -> bool {
        self.planner.may_race(self.form)
    }

    /// Whether the plan's own speed depends much on the data: it may stop at any time, guess wrong, or make calls.
    fn has_unknown_cost(&self) -> bool {
        let analysis = &*self.analysis;
        let may_call =
            analysis.body.lp.calls().any(|call| call.result.is_some() && analysis.depends_on_data(call.when));
        analysis.exits.may_stop_early() || analysis.guesses() || may_call
    }

    fn contest(&self, gain: f64) -> Contest {
        match gain {
            _ if !self.may_race() => Contest::None,
            cost::STEADY_GAIN.. if !self.has_unknown_cost() => Contest::Steady,
            _ if self.original_branches_on_data() => Contest::AgainstBranches,
            _ => Contest::Shifting,
        }
    }

    fn check_margin(&self, gain: f64) -> Result<(), Refusal> {
        let least = cost::least_gain(self.may_race(), self.has_unknown_cost());
        if gain >= least || self.is_forced() {
            return Ok(());
        }
        match self.analysis.cycles.iter().find(|cycle| matches!(cycle.solution, Solution::Serial)) {
            Some(cycle) => Err(Refusal::Serial(cycle.first().origin)),
            None => Err(Refusal::NoGain(gain)),
        }
    }

    /// Whether a plan that is no faster than the original at its best would beat it on data that defeat its branches.
    fn may_win_on_mispredictions(&self, gain: f64) -> bool {
        self.may_race()
            && gain < cost::LEAST_UNRACED_GAIN
            && cost::gain_on_random_branches(gain, self.original) >= cost::LEAST_GAIN_ON_RANDOM_BRANCHES
            && self.after_warm_up() >= cost::LEAST_TRIPS_FOR_MISPREDICTIONS
            && !self.analysis.exits.may_stop_early()
            && self.original_branches_on_data()
    }

    fn original_branches_on_data(&self) -> bool {
        let Analysis { body, accesses, .. } = &*self.analysis;
        let graph = &body.graph;
        let depends_on_data = |condition: Value| self.analysis.depends_on_data(condition);
        if accesses.iter().any(|access| access.role == Role::Live && depends_on_data(access.site.when)) {
            return true;
        }
        let updates = graph.cone(body.lp.carried.iter().map(|carried| carried.next));
        let mut choices = updates.into_iter().filter_map(|value| graph.as_select(value));
        choices.any(|(condition, ..)| depends_on_data(condition))
            && original::has_branches(&self.form.graph, &self.form.root)
    }
}
