//! Jams or vectorizes the outer loop of a nest.
//!
//! | Stage | From | To |
//! |---|---|---|
//! | [`count`] | the form | a [`Tree`](tree::Tree) of counted loops |
//! | [`rewrite`] | that tree | other trees that compute the same |
//! | [`legal`] | a tree and a [`Schedule`](schedule::Schedule) | a [`Legal`](legal::Legal), or a refusal |
//! | [`search`] | the trees | the `Legal` with the lowest price |
//! | [`emit`] | a `Legal` | a program |
//!
//! A nest that is refused for what it reads from its data gets a second attempt, with a [`probe`].

pub(crate) mod context;
mod count;
mod describe;
mod emit;
pub(crate) mod legal;
pub(crate) mod loops;
mod probe;
mod rewrite;
mod rival;
pub(crate) mod schedule;
mod search;
pub(crate) mod tree;
mod verify;

use self::count::Counted;
use self::emit::entry::Entry;
use self::search::Search;
use crate::cost::code;
use crate::cost::nest::{self as cost, Estimate};
use crate::cost::race::Contest;
use crate::ir::form::{Form, JamHint};
use crate::refusal::Refusal;
use crate::{Plan, Planner};

impl Planner<'_> {
    pub(crate) fn plan_nest(&mut self, form: &Form) -> Result<Plan, Refusal> {
        self.check_is_wanted(form)?;
        match count::count(form).and_then(|counted| self.plan_counted(counted)) {
            Err(refusal) if may_gain_by_looking_ahead(form, &refusal) => {
                self.plan_counted(count::count_looking_ahead(form)?)
            }
            outcome => outcome,
        }
    }

    fn plan_counted(&mut self, counted: Counted) -> Result<Plan, Refusal> {
        let Counted { mut nest, tree: source, prelude_loads } = counted;
        let form = nest.form;
        verify::verify(&nest, &source);
        if cost::walks_tables_of_structs(&nest, &source) && !self.is_forced(form) {
            return Err(Refusal::ShortInItsPlace);
        }
        legal::overlaps::keep_apart(&mut nest, &source, &prelude_loads)?;
        if self.explains {
            self.explanation = form.graph.budget.clone().apart(|| legal::explain::dependences(&mut nest, &source));
        }

        let source = rewrite::checked(&mut nest, source);
        let source = rewrite::simplified(&mut nest, source);
        let plain = rewrite::plain(&mut nest, &source);
        let mut search = Search::new(self.target, self.options);
        let stock_cycles = search.price_stock(&mut nest, &plain)?;
        let trees = rewrite::candidates(&mut nest, &source, plain);
        let trees = rewrite::without_variable_arrays(&nest, trees)?;
        let best = search.best(&mut nest, &trees);
        self.log(|| search.to_string());
        let best = best?;

        let estimate = Estimate { scalar_cycles: search.scalar_cycles, stock_cycles, cycles: best.cycles };
        let is_forced = self.is_forced(form);
        let entry = match () {
            _ if self.options.force => Entry::Forced,
            _ if self.may_race(form) && !is_forced => Entry::Raced,
            _ if cost::llvm_vectorizes_throughout(&nest, &source) && !is_forced => Entry::InFullSteps,
            _ => Entry::Estimated,
        };
        if entry == Entry::InFullSteps && !cost::beats_a_vector_reduction(&best.legal) {
            return Err(Refusal::LeftToLlvm);
        }
        if !is_forced && estimate.gain() < cost::least_gain(&nest, &best.legal, estimate, entry == Entry::Raced) {
            return Err(Refusal::NoGain(estimate.gain()));
        }
        // A rival's gain is over scalar code and in a long loop, which neither a vector sum nor a filter's window is.
        let has_rival =
            !is_forced && best.legal.tree().edges.is_empty() && !cost::replaces_a_vector_reduction(&nest, &source);
        let rival_gain = if has_rival { rival::gain_of_inner_loops(form, self.target, self.options) } else { 1.0 };
        let gain_over_scalar = estimate.scalar_cycles / estimate.cycles;
        if rival_gain > gain_over_scalar.max(1.0) {
            return Err(Refusal::NoGain(gain_over_scalar / rival_gain));
        }
        let program = emit::entry::program(&mut nest, &best.legal, self.target, estimate, entry)?;
        if !is_forced && estimate.gain() < code::least_gain(&program) {
            return Err(Refusal::NoGain(estimate.gain()));
        }
        let branches = form.root.loops().iter().any(|lp| lp.hints.branches && lp.loops().len() == 1);
        let contest = match entry {
            Entry::Raced if branches => Contest::Shifting,
            Entry::Raced => Contest::Steady,
            _ => Contest::None,
        };
        Ok(Plan {
            program,
            headline: describe::headline(form, &best.legal),
            notes: describe::notes(&nest, &best.legal),
            overlap_checks: nest.guards.overlap_checks(),
            gain: estimate.gain(),
            contest,
        })
    }

    fn is_forced(&self, form: &Form) -> bool {
        self.options.force || form.root.hints.jam != JamHint::Free
    }

    fn check_is_wanted(&self, form: &Form) -> Result<(), Refusal> {
        let loops = form.root.loops();
        if loops[1..].iter().all(|lp| lp.bulk) {
            return Err(Refusal::NotCandidate);
        }
        if self.options.no_jam {
            return Err(Refusal::Disabled("the option no-jam is set"));
        }
        if cost::is_bookkeeping(form) && !self.is_forced(form) {
            return Err(Refusal::ShortInItsPlace);
        }
        let is_forbidden = match form.root.hints.jam {
            JamHint::Forbidden => true,
            JamHint::Free => loops.iter().any(|lp| lp.hints.no_vectors),
            JamHint::Wanted | JamHint::Factor(_) => false,
        };
        if is_forbidden { Err(Refusal::Disabled("a pragma forbids it")) } else { Ok(()) }
    }
}

/// Whether a [`probe`], or inner loops that need no count, could remove the obstacle.
fn may_gain_by_looking_ahead(form: &Form, refusal: &Refusal) -> bool {
    match refusal {
        _ if form.is_run => false,
        Refusal::Uncounted(_) | Refusal::DivergentLoop | Refusal::Scatter(_) | Refusal::UnboundedLoad(_) => true,
        Refusal::GuardsFail | Refusal::ReversedDependence { .. } | Refusal::NoGain(_) => {
            count::is_steered_by_data(form)
        }
        _ => false,
    }
}
