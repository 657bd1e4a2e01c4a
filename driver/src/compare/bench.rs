//! `lanejam bench`: wall-clock times of whole runs.

use std::io::{self, Write};
use std::process::ExitCode;

use anyhow::{Result, bail};

use super::check::Baseline;
use super::timing::Timing;
use super::workshop::Build;
use crate::cli::Program;
use crate::records::user_options;

pub fn bench(program: &Program, runs: u32) -> Result<ExitCode> {
    let options = user_options()?;
    let baseline = Baseline::establish(program)?;
    let time = |build: &Build| {
        let behaviour = baseline.run(build)?;
        if let Some(difference) = baseline.difference(&behaviour) {
            bail!("the result changed between runs: {difference}");
        }
        Ok(behaviour.time.as_secs_f64())
    };

    // Alternating cancels drift in the machine's speed, but needs both builds at once.
    let alternate = baseline.build.is_kept()?;
    let mut stock = (0..if alternate { 0 } else { runs }).map(|_| time(&baseline.build)).collect::<Result<Vec<_>>>()?;
    let trial = baseline.first_trial(program, options)?;
    baseline.announce(&trial)?;
    if trial.difference.is_some() {
        return Ok(ExitCode::FAILURE);
    }
    let mut ours = Vec::new();
    for _ in 0..runs {
        if alternate {
            stock.push(time(&baseline.build)?);
        }
        ours.push(time(&trial.build)?);
    }

    writeln!(io::stdout(), "{}", Timing::new(stock, ours, alternate).lines().join("\n"))?;
    Ok(ExitCode::SUCCESS)
}
