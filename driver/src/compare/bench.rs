//! `lanejam bench`: wall-clock times of whole runs.

use std::io::{self, Write};
use std::process::ExitCode;

use anyhow::{Result, bail};

use super::check::Baseline;
use super::workshop::Build;
use crate::cli::Program;
use crate::records::user_options;
use crate::wording::count;

/// Below this, starting the process is a noticeable share of the time.
const SHORT_RUN_SECONDS: f64 = 0.02;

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

    let gain = Spread::of(stock.iter().zip(&ours).map(|(stock, ours)| stock / ours).collect());
    let (stock, ours) = (Spread::of(stock), Spread::of(ours));
    let mut out = io::stdout();
    for (name, Spread { low, median, high }) in [("stock", &stock), ("lanejam", &ours)] {
        writeln!(out, "{name:8} {:9.1} ms  ({:.1} to {:.1})", median * 1e3, low * 1e3, high * 1e3)?;
    }
    let pairs = count(runs as usize, "pair");
    writeln!(out, "speed-up {:9.2}x    ({:.2} to {:.2} over {pairs} of runs)", gain.median, gain.low, gain.high)?;
    if !alternate {
        writeln!(out, "note: one build was timed after the other; build into $LANEJAM_OUT to alternate them")?;
    }
    if stock.median < SHORT_RUN_SECONDS {
        writeln!(out, "note: runs this short mostly measure process start-up; give the program more work")?;
    }
    Ok(ExitCode::SUCCESS)
}

#[derive(Debug, PartialEq)]
struct Spread {
    low: f64,
    median: f64,
    high: f64,
}

impl Spread {
    fn of(mut samples: Vec<f64>) -> Self {
        samples.sort_by(f64::total_cmp);
        let last = samples.len() - 1;
        Self { low: samples[0], median: samples[last / 2].midpoint(samples[last.div_ceil(2)]), high: samples[last] }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_median_is_the_middle_sample_or_between_the_middle_two() {
        assert_eq!(Spread::of(vec![9.0, 1.0, 2.0]), Spread { low: 1.0, median: 2.0, high: 9.0 });
        assert_eq!(Spread::of(vec![9.0, 1.0, 2.0, 4.0]).median, 3.0);
    }
}
