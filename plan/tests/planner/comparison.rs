//! Runs a loop as it is and as planned, and compares the two.

use std::cell::RefCell;
use std::collections::BTreeMap;

use lanejam_formats::Options;
use lanejam_plan::ir::form::Form;
use lanejam_plan::ir::program::Program;
use lanejam_plan::{Plan, Planner, Refusal, Target};
use proptest::prelude::*;
use proptest::sample::select;

use crate::interpreter::{End, Fault, FormRun, Machine, ProgramRun};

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

#[derive(Debug, PartialEq, Eq)]
pub enum Mismatch {
    Fault(Fault),
    End { expected: End, found: End },
    Memory(u64),
}

impl Case {
    pub fn plan(&self, target: Target, options: &str) -> Result<Plan, Refusal> {
        let options: Options = options.parse().expect("the options are valid");
        Planner::new(target, &options, false).plan(&self.form)
    }

    /// The share of the iterations that the program took from the original loop.
    pub fn compare(&self, program: &Program) -> Result<f64, Mismatch> {
        let (Form { graph, root, .. }, mut before, mut after) =
            (&self.form, self.machine.clone(), self.machine.clone());
        let mut source = FormRun::new(graph, &mut before);
        let initial = source.initial_state(root);
        let expected = source.finish(root, initial.clone()).expect("the source has no undefined behaviour");

        after.memory.confine_to(&before.memory);
        let mut run = ProgramRun::new(program, Some(&self.form), &mut after);
        run.set_state(initial);
        let (end, state) = (run.run().map_err(Mismatch::Fault)?, run.state());
        let found = end.map_or_else(|| FormRun::new(graph, &mut after).finish(root, state), Ok);
        let found = found.map_err(Mismatch::Fault)?;
        if found != expected {
            return Err(Mismatch::End { expected, found });
        }
        match before.memory.difference(&after.memory) {
            Some(address) => Err(Mismatch::Memory(address)),
            None => Ok(1.0 - after.scalar_iterations as f64 / before.scalar_iterations as f64),
        }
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
