//! `lanejam check`, and the steps of it that `bench` and `bisect` share.

use std::collections::BTreeSet;
use std::io::{self, Write};
use std::process::ExitCode;

use anyhow::{Result, bail};
use lanejam_formats::Record;

use super::behaviour::Behaviour;
use super::workshop::{Build, Variant, Workshop};
use crate::cli::Program;
use crate::records::user_options;
use crate::wording::count;

/// The stock build, and what it does every time.
pub struct Baseline<'a> {
    pub workshop: Workshop<'a>,
    pub build: Build,
    pub behaviour: Behaviour,
}

/// A build with the plugin, judged against the baseline.
pub struct Trial {
    pub build: Build,
    pub difference: Option<String>,
}

pub fn check(program: &Program) -> Result<ExitCode> {
    let options = user_options()?;
    let baseline = Baseline::establish(program)?;
    let trial = baseline.first_trial(program, options)?;
    baseline.announce(&trial)?;
    Ok(if trial.difference.is_none() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

impl<'a> Baseline<'a> {
    pub fn establish(program: &'a Program) -> Result<Self> {
        let workshop = Workshop::new(program)?;
        let build = workshop.build(Variant::Stock)?;
        let behaviour = workshop.run(&build, None)?;
        behaviour.ensure_started()?;
        if let Some(difference) = behaviour.difference(&workshop.run(&build, None)?, ["first", "second"]) {
            bail!("two runs without the plugin disagree: {difference}\nuse --run to filter out times and the like");
        }
        Ok(Self { workshop, build, behaviour })
    }

    pub fn first_trial(&self, program: &Program, options: String) -> Result<Trial> {
        let trial = self.trial(options)?;
        trial.build.ensure_plugin_ran(program)?;
        Ok(trial)
    }

    pub fn trial(&self, options: String) -> Result<Trial> {
        let build = self.workshop.build(Variant::Plugin(options))?;
        let difference = self.difference(&self.run(&build)?);
        Ok(Trial { build, difference })
    }

    pub fn run(&self, build: &Build) -> Result<Behaviour> {
        self.workshop.run(build, Some(self.behaviour.time))
    }

    pub fn difference(&self, behaviour: &Behaviour) -> Option<String> {
        self.behaviour.difference(behaviour, ["stock", "lanejam"])
    }

    pub fn announce(&self, trial: &Trial) -> io::Result<()> {
        let transformed = count(trial.transformed().len(), "loop");
        let output = &self.behaviour.output;
        let printed = count(output.stdout.len() + output.stderr.len(), "byte");
        match &trial.difference {
            None => {
                writeln!(io::stdout(), "identical: {transformed} transformed; {printed} of output, {}", output.status)
            }
            Some(difference) => writeln!(io::stdout(), "different: {transformed} transformed; {difference}"),
        }
    }
}

impl Trial {
    /// The transformed loops' selectors, in an order that a parallel build does not change.
    pub fn transformed(&self) -> Vec<String> {
        let records = self.build.records.iter().filter(|record| record.outcome.is_transformed());
        records.map(Record::selector).collect::<BTreeSet<_>>().into_iter().collect()
    }
}
