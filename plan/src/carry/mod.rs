//! Vectorizes a single loop that LLVM would leave scalar: mostly one that carries values between iterations.
//!
//! | Stage | Module | Result |
//! |---|---|---|
//! | rewrite | [`rewrite`] | A [`Body`](body::Body), whose state is in carried values and whose accesses are merged |
//! | analyse | [`legal`] | An [`Analysis`](legal::Analysis): the cycles, the exits, and how each access moves |
//! | choose | [`obstacles`], [`candidates`], [`choice`] | A width, or the reason to leave the loop alone |
//! | check | [`legal`] | A [`Legal`](legal::Legal): the guards that make that width right |
//! | emit | [`emit`] | The program |

mod body;
mod candidates;
mod choice;
mod early;
mod emit;
mod flatten;
pub(crate) mod legal;
mod notes;
mod obstacles;
mod rewrite;
mod whole_words;
mod words;

use crate::ir::form::Form;
use crate::refusal::Refusal;
use crate::{MOST_ACCESSES, MOST_BLOCK_ACCESSES, Note, Plan, Planner};

impl Planner<'_> {
    /// `None` unless the nest is a single loop in disguise, and that has a plan.
    pub(crate) fn plan_flattened(&mut self, nest: &Form) -> Option<Plan> {
        if nest.root.loops().iter().map(|lp| lp.accesses().count()).sum::<usize>() > MOST_ACCESSES {
            return None;
        }
        self.plan_filter(nest).or_else(|| self.plan_words(&words::unroll(nest)?))
    }

    fn plan_filter(&mut self, nest: &Form) -> Option<Plan> {
        let mut plan = self.plan_as_written(&flatten::flatten(nest)?).ok()?;
        plan.notes.push(Note::plain("filter"));
        Some(plan)
    }

    /// `None` unless a loop that has been unrolled turns out to pack flags.
    fn plan_words(&mut self, form: &Form) -> Option<Plan> {
        if form.root.accesses().count() > MOST_BLOCK_ACCESSES {
            return None;
        }
        let earlier_lines = self.explanation.len();
        let plan = self.plan_as_written(form);
        let lines = self.explanation.split_off(earlier_lines);
        let mut plan = plan.ok().filter(|plan| plan.notes.iter().any(|note| note.kind == notes::PACKED_FLAGS))?;
        // A few iterations of the original would stop in the middle of a word.
        if form.root.hints.is_unrolled && plan.program.runs_scalar() {
            return None;
        }
        words::restore_origins(&mut plan);
        self.explanation.extend(lines.iter().map(|line| words::restore_mentions(line)));
        Some(plan)
    }

    pub(crate) fn plan_single(&mut self, form: &Form) -> Result<Plan, Refusal> {
        let by_words = whole_words::unrolled(form).or_else(|| whole_words::without_end_tests(form));
        match by_words.and_then(|form| self.plan_words(&form)) {
            Some(plan) => Ok(plan),
            None => self.plan_as_written(form),
        }
    }

    fn plan_as_written(&mut self, form: &Form) -> Result<Plan, Refusal> {
        if candidates::is_incidental_search(form) && !self.options.force {
            return Err(Refusal::LikelyShort);
        }

        let body = rewrite::apply_all(form, self.target)?;
        self.log(|| Form { graph: body.graph.clone(), root: body.lp.clone(), ..form.clone() }.to_string());
        let mut analysis = legal::analyse(body, form, self.target)?;
        if self.explains {
            self.explanation.extend(form.graph.budget.clone().apart(|| notes::explain(&mut analysis)));
        }

        let obstacles = obstacles::find(&analysis, form, self.target);
        analysis.body.notes.extend(obstacles);
        if candidates::is_ordinary(&analysis, form) {
            candidates::take_short_distance(&mut analysis, form)?;
        }
        legal::calls::refuse_speculated(&mut analysis)?;
        if let Some(call) = candidates::dominant_call(&analysis, form, self.target).filter(|_| !self.options.force) {
            return Err(Refusal::ScalarCall(call));
        }
        if candidates::is_likely_short(&analysis, form) && !self.options.force {
            return Err(Refusal::LikelyShort);
        }
        let is_short_here = candidates::is_entered_often(&analysis, form) || candidates::sets_up_rows(form);
        if is_short_here && !self.options.force {
            return Err(Refusal::ShortInItsPlace);
        }
        if self.options.no_carry {
            return Err(Refusal::Disabled("the option no-carry is set"));
        }
        if form.root.hints.no_vectors {
            return Err(Refusal::Disabled("a pragma forbids vectors"));
        }
        choice::best_plan(self, form, &mut analysis)
    }
}
