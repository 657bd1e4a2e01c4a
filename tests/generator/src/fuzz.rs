//! A run of generated programs: batches first, then the failures are shrunk and saved.

use anyhow::Result;
use fastrand::Rng;
use itertools::Itertools;
use rayon::prelude::*;

use crate::ast::Program;
use crate::campaign::Campaign;
use crate::dice::Dice;
use crate::grammar::generate;
use crate::reproducer::reproducer;
use crate::shrink::shrink;
use crate::trial::{Fault, Trial, Verdict};

/// Programs to a translation unit. Starting the compiler costs as much as several programs do.
const BATCH: usize = 40;

pub fn program(seed: u64, number: usize) -> Program {
    generate(Rng::stream(seed, number))
}

/// Shrinks the first `shrunk` failures, and saves the others as they are.
pub fn run(campaign: &Campaign, shrunk: usize) -> Result<()> {
    let batches = campaign.numbers().collect_vec();
    let batches = batches.chunk_by(|a, b| a / BATCH == b / BATCH).par_bridge();
    let failures: Vec<_> = batches.map(|numbers| run_batch(campaign, numbers)).collect::<Result<_>>()?;
    let failures = failures.into_iter().flatten().sorted_by_key(|&(number, _)| number).enumerate();
    failures.par_bridge().try_for_each(|(rank, (number, fault))| {
        let (seed, configuration) = (campaign.settings.seed, campaign.configuration(number / BATCH));
        let trial = Trial { candidate: &campaign.candidate, configuration: &configuration };
        let program = program(seed, number);
        let (program, fault) = if rank < shrunk { shrink(trial, program, fault)? } else { (program, fault) };
        let file_name = format!("seed{seed}_program{number}{}.c", if rank < shrunk { "_shrunk" } else { "" });
        campaign.save(&file_name, &reproducer(trial, &program, &fault, &file_name)?)
    })
}

fn run_batch(campaign: &Campaign, numbers: &[usize]) -> Result<Vec<(usize, Fault)>> {
    let mut failures = Vec::new();
    if campaign.has_failed_enough() {
        return Ok(failures);
    }
    let configuration = campaign.configuration(numbers[0] / BATCH);
    let programs = numbers.iter().map(|&number| program(campaign.settings.seed, number)).collect_vec();
    let verdicts = Trial { candidate: &campaign.candidate, configuration: &configuration }.judge(&programs)?;
    for (&number, verdict) in numbers.iter().zip(verdicts) {
        match verdict {
            Verdict::Same { cases, records } => campaign.tally().count_same(cases, &records),
            Verdict::Discarded(reason) => campaign.tally().count_discarded(reason),
            Verdict::Failed(fault) => {
                campaign.count_failure(number, &configuration, &fault);
                failures.push((number, fault));
            }
        }
    }
    campaign.show_progress(numbers.len());
    Ok(failures)
}
