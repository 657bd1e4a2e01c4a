//! Asks the planner for the versions of a loop: one for the function's own CPU, or one for each level of dispatch.

use lanejam_formats::Options;
use lanejam_plan::ir::form::Form;
use lanejam_plan::{Explanation, Plan, Planner, Refusal, Target};
use rustc_hash::FxHashMap;

use crate::emit::Version;
use crate::lift::Links;
use crate::llvm::host::Host;
use crate::machine::{self, AVX2, AVX512, Machine};
use crate::report::Reporter;

/// A second version doubles the code, so it has to be this much faster.
const AVX512_MUST_GAIN: f64 = 1.3;

/// The plans of one form, before anything about its own instructions is considered.
#[derive(Clone)]
struct Plans {
    narrow: Plan,
    wide: Option<Plan>,
    explanation: Explanation,
}

pub struct Planning<'a> {
    host: Host,
    options: &'a Options,
    machine: Machine,
    diagnoses: bool,
    explains: bool,
    /// Inlining leaves many copies of one loop in a function. The key is a form written out in full.
    known: FxHashMap<String, Plans>,
}

impl<'a> Planning<'a> {
    pub fn new(host: Host, options: &'a Options, machine: Machine, reporter: &Reporter) -> Self {
        let diagnoses = reporter.is_heard();
        let explains = reporter.keeps_records();
        Self { host, options, machine, diagnoses, explains, known: FxHashMap::default() }
    }

    pub fn versions(
        &mut self,
        form: &Form,
        links: &Links,
        explanation: &mut Explanation,
    ) -> Result<Vec<Version>, Refusal> {
        let Plans { narrow, wide, .. } = self.recall_or_plan(form, explanation)?;
        if let Machine::Native(_) = self.machine {
            return Ok(vec![Version { plan: narrow, level: None }]);
        }
        if machine::has_own_target(self.host) {
            return Err(Refusal::Disabled("its function has a target of its own, without AVX2"));
        }
        if narrow.program.runs_scalar() && links.rounds_in_library {
            return Err(Refusal::UncertainBits("AVX2 code would round a number otherwise than the library does"));
        }
        // AVX-512 brings FMA, which the back end could use in a copy of the original loop.
        let is_exact =
            |plan: &Plan| !(plan.program.runs_scalar() && (links.multiplies_floats || links.rounds_in_library));
        let wide = wide.filter(is_exact).map(|plan| Version { plan, level: Some(&AVX512) });
        Ok([Version { plan: narrow, level: Some(&AVX2) }].into_iter().chain(wide).collect())
    }

    fn recall_or_plan(&mut self, form: &Form, explanation: &mut Explanation) -> Result<Plans, Refusal> {
        // Most functions have no plan at all, and should not pay for keys.
        if !self.known.is_empty()
            && let Some(plans) = self.known.get(&key(form))
        {
            explanation.clone_from(&plans.explanation);
            return Ok(plans.clone());
        }
        // The work that planning spends must not show in the key.
        let plans = form.graph.budget.clone().apart(|| self.plan(form, explanation))?;
        self.known.insert(key(form), plans.clone());
        Ok(plans)
    }

    fn plan(&self, form: &Form, explanation: &mut Explanation) -> Result<Plans, Refusal> {
        let mut planner = self.planner(match self.machine {
            Machine::Native(target) => target,
            Machine::Dispatched => AVX2.target,
        });
        let mut narrow = planner.plan(form);
        if self.diagnoses {
            narrow = narrow.map_err(|refusal| planner.diagnose(form, refusal));
        }
        self.print(&planner);
        *explanation = planner.explanation;
        let narrow = narrow?;
        Ok(Plans { wide: self.wide_plan(form, &narrow), narrow, explanation: explanation.clone() })
    }

    fn wide_plan(&self, form: &Form, narrow: &Plan) -> Option<Plan> {
        if !matches!(self.machine, Machine::Dispatched) || !AVX512.is_allowed(self.host.function) {
            return None;
        }
        let mut planner = self.planner(AVX512.target);
        let wide = planner.plan_to_beat(form, narrow.gain * AVX512_MUST_GAIN);
        self.print(&planner);
        wide
    }

    fn planner(&self, target: Target) -> Planner<'a> {
        Planner::new(target, self.options, self.explains)
    }

    fn print(&self, planner: &Planner) {
        for text in &planner.transcript {
            eprintln!("lanejam: in {}:\n{text}", self.host.function.symbol());
        }
    }
}

fn key(form: &Form) -> String {
    format!("{form:?}")
}
