//! A run of generated programs: batches first, then the failures are shrunk and saved.

use anyhow::Result;
use fastrand::Rng;
use itertools::Itertools;
use rayon::prelude::*;

use crate::ast::{Language, Program};
use crate::campaign::Campaign;
use crate::configuration::Configuration;
use crate::dice::Dice;
use crate::grammar::{Kind, generate};
use crate::reproducer::reproducer;
use crate::shrink::shrink;
use crate::trial::{Fault, Trial, Verdict};

/// Programs to a translation unit. Starting the compiler costs as much as several programs do.
const BATCH: usize = 40;
const FORTRAN_EVERY: usize = 8;

/// Which programs are drawn.
#[derive(clap::Args)]
pub struct Selection {
    /// Draw only programs that have at least one of these kinds
    #[arg(long, value_delimiter = ',', value_name = "KIND,...")]
    kinds: Vec<Kind>,
    /// Write all programs in this language
    #[arg(long)]
    language: Option<Language>,
}

impl Selection {
    fn language(&self, number: usize) -> Language {
        let is_fortrans_turn = self.kinds.is_empty() && (number / BATCH + 1).is_multiple_of(FORTRAN_EVERY);
        self.language.unwrap_or(if is_fortrans_turn { Language::Fortran } else { Language::C })
    }

    pub fn program(&self, seed: u64, number: usize) -> Result<Program> {
        generate(Rng::stream(seed, number), self.language(number), &self.kinds)
    }

    fn configuration(&self, campaign: &Campaign, number: usize) -> Configuration {
        campaign.configuration(number / BATCH, self.language(number))
    }
}

/// Shrinks the first `shrunk` failures, and saves the others as they are.
pub fn run(campaign: &Campaign, selection: &Selection, shrunk: usize) -> Result<()> {
    let batches = campaign.numbers().collect_vec();
    let batches = batches.chunk_by(|a, b| a / BATCH == b / BATCH).par_bridge();
    let failures: Vec<_> = batches.map(|numbers| run_batch(campaign, selection, numbers)).collect::<Result<_>>()?;
    let failures = failures.into_iter().flatten().sorted_by_key(|&(number, _)| number).enumerate();
    failures.par_bridge().try_for_each(|(rank, (number, fault))| {
        let seed = campaign.settings.seed;
        let configuration = selection.configuration(campaign, number);
        let trial = Trial { candidate: &campaign.candidate, configuration: &configuration };
        let program = selection.program(seed, number)?;
        let (program, fault) = if rank < shrunk { shrink(trial, program, fault)? } else { (program, fault) };
        let stem = format!("seed{seed}_program{number}{}", if rank < shrunk { "_shrunk" } else { "" });
        for (file_name, text) in reproducer(trial, &program, &fault, &stem)? {
            campaign.save(&file_name, &text)?;
        }
        Ok(())
    })
}

fn run_batch(campaign: &Campaign, selection: &Selection, numbers: &[usize]) -> Result<Vec<(usize, Fault)>> {
    let mut failures = Vec::new();
    if campaign.has_failed_enough() {
        return Ok(failures);
    }
    let configuration = selection.configuration(campaign, numbers[0]);
    let programs: Vec<_> =
        numbers.iter().map(|&number| selection.program(campaign.settings.seed, number)).try_collect()?;
    let verdicts = Trial { candidate: &campaign.candidate, configuration: &configuration }.judge(&programs)?;
    for (&number, program, verdict) in itertools::izip!(numbers, &programs, verdicts) {
        campaign.tally().count_kinds(&program.kinds, &verdict);
        match verdict {
            Verdict::Same { cases, records } => campaign.tally().count_same(cases, &records),
            Verdict::NotRun(records) => campaign.tally().count_not_run(&records),
            Verdict::Discarded(reason) => campaign.tally().count_discarded(reason),
            Verdict::Failed(fault) => {
                let label = format!("{number} [{}]", program.kinds.iter().join(", "));
                campaign.count_failure(&label, &configuration, &fault);
                failures.push((number, fault));
            }
        }
    }
    campaign.show_progress(numbers.len());
    Ok(failures)
}
