//! Runs a loop as it is and as planned, and compares the two.

use std::cell::RefCell;
use std::collections::BTreeMap;

use lanejam_formats::Options;
use lanejam_plan::ir::form::Form;
use lanejam_plan::ir::program::Program;
use lanejam_plan::{Plan, Planner, Refusal, Target};
use proptest::prelude::*;
use proptest::sample::select;

use lanejam_plan::audit::compare::{Expected, Mismatch};
use lanejam_plan::audit::interpreter::{Machine, Source};

pub const TARGETS: [Target; 4] = [
    Target::AVX2,
    Target::AVX512,
    Target { vector_bytes: 32, ..Target::AVX512 },
    Target { vbmi2: true, ..Target::AVX512 },
];

pub struct Case {
    pub form: Form,
    pub machine: Machine,
}

impl Case {
    pub fn plan(&self, target: Target, options: &str) -> Result<Plan, Refusal> {
        // Each of thousands of plans is compared on an input made for it, so the audit takes only a sample.
        let effort = u32::from(self.form.graph.size().is_multiple_of(16));
        let options: Options = format!("audit={effort};{options}").parse().expect("the options are valid");
        let plan = Planner::new(target, &options, false).plan(&self.form);
        assert!(!matches!(plan, Err(Refusal::FailedAudit(_))), "{plan:?} for\n{}", self.form);
        plan
    }

    /// The share of the iterations that the program took from the original loop.
    pub fn compare(&self, program: &Program) -> Result<f64, Mismatch> {
        let source = Source::new(&self.form);
        let mut machine = self.machine.clone();
        let expected = Expected::new(&source, &mut machine).expect("the source has no undefined behaviour");
        for grains in [1, 3].into_iter().filter(|_| program.strips.is_some()) {
            expected.compare(program, grains).share?;
        }
        expected.compare(program, 0).share
    }
}

pub fn targets() -> impl Strategy<Value = Target> {
    prop_oneof![Just(Target::AVX2), select(&TARGETS[1..])]
}

/// Counts the cases in which the new code did most of the work, since the others prove little.
#[derive(Debug, Default)]
pub struct Tally(RefCell<BTreeMap<&'static str, u32>>);

impl Tally {
    const ANY: &str = "any";

    pub fn check(&self, case: &Case, target: Target, options: &str) -> Result<(), TestCaseError> {
        let Ok(plan) = case.plan(target, options) else { return Ok(()) };
        let share = case.compare(&plan.program).map_err(|mismatch| {
            TestCaseError::fail(format!("{mismatch:x?} after `{}` {:?} in\n{}", plan.headline, plan.notes, case.form))
        })?;
        for kind in plan.notes.iter().map(|note| note.kind).chain([Self::ANY]).filter(|_| share > 0.5) {
            *self.0.borrow_mut().entry(kind).or_default() += 1;
        }
        Ok(())
    }

    pub fn assert_covers(&self, least: u32, kinds: &[&str]) {
        let counts = self.0.borrow();
        println!("{counts:#?}");
        assert!(counts[Self::ANY] >= least, "too few were transformed");
        kinds.iter().for_each(|kind| assert!(counts.contains_key(kind), "no plan had `{kind}`"));
    }
}
