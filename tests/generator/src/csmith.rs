//! The same comparison on Csmith's programs, whose odd code must never crash the pass.

use std::path::Path;
use std::process::{Command, Output};

use anyhow::{Context, Result, ensure};
use fastrand::Rng;
use lanejam_formats::Record;
use rayon::prelude::*;

use crate::ast::Language;
use crate::campaign::Campaign;
use crate::compiler::{Build, Complaint, time_limited};
use crate::dice::Dice;
use crate::execute::Cases;
use crate::reproducer::{comment, comparison};
use crate::trial::{Fault, Trial};

/// Csmith's programs either finish in milliseconds or hardly ever.
const STOCK_SECONDS: u32 = 1;
const CANDIDATE_SECONDS: u32 = 10;

enum Finding {
    Same(Vec<Record>),
    Discarded(&'static str),
    Failed(String),
}

pub fn run(campaign: &Campaign, headers: &Path) -> Result<()> {
    ensure!(headers.join("csmith.h").exists(), "no csmith.h in {}: install libcsmith-dev", headers.display());
    let include = format!("-I{}", headers.display());
    campaign.numbers().par_bridge().try_for_each(|number| {
        if campaign.has_failed_enough() {
            return Ok(());
        }
        let (folder, configuration) = (tempfile::tempdir()?, campaign.configuration(number, Language::C));
        let trial = Trial { candidate: &campaign.candidate, configuration: &configuration };
        let source = folder.path().join("program.c");
        generate(Rng::stream(campaign.settings.seed, number), &source, folder.path())?;
        match judge(trial, &source, &include)? {
            Finding::Same(records) => campaign.tally().count_same(Cases { compared: 1, ..Cases::default() }, &records),
            Finding::Discarded(reason) => campaign.tally().count_discarded(reason.to_owned()),
            Finding::Failed(fault) => {
                campaign.count_failure(&number.to_string(), &configuration, &fault);
                let file_name = format!("csmith_seed{}_program{number}.c", campaign.settings.seed);
                let heading = comment(&format!("{fault}\n\n{}", comparison(trial, &format!("{include} {file_name}"))));
                campaign.save(&file_name, &(heading + &std::fs::read_to_string(&source)?))?;
            }
        }
        campaign.show_progress(1);
        Ok(())
    })
}

fn generate(mut rng: Rng, source: &Path, folder: &Path) -> Result<()> {
    let mut csmith = Command::new("csmith");
    csmith.args(["--seed", &rng.u32(..).to_string(), "--output"]).arg(source).current_dir(folder);
    if rng.bool() {
        // Without volatile accesses, and with loops too long to unroll, more loops reach the analyses.
        csmith.args(["--no-volatiles", "--max-array-len-per-dim", "70", "--max-array-dim", "2", "--max-funcs", "5"]);
    }
    let done = csmith.output().context("starting csmith")?;
    ensure!(done.status.success(), "csmith failed: {}", String::from_utf8_lossy(&done.stdout));
    Ok(())
}

fn judge(trial: Trial, source: &Path, include: &str) -> Result<Finding> {
    let (stock, candidate) = (source.with_file_name("stock"), source.with_file_name("candidate"));
    if Build::Stock.run(trial.configuration, source, &stock, &[include])?.is_err() {
        return Ok(Finding::Discarded("the stock compiler failed"));
    }
    let records = match Build::Candidate(trial.candidate).run(trial.configuration, source, &candidate, &[include])? {
        Ok(records) => records,
        Err(Complaint(text)) => return Ok(Finding::Failed(format!("the compiler failed or warned: {text}"))),
    };
    if let Some(fault) = Fault::in_records(&records) {
        return Ok(Finding::Failed(fault.to_string()));
    }
    let expected = time_limited(&stock, STOCK_SECONDS).output()?;
    if !expected.status.success() {
        return Ok(Finding::Discarded("both builds compiled, but the stock build does not finish"));
    }
    Ok(match time_limited(&candidate, CANDIDATE_SECONDS).output()? {
        Output { status, .. } if !status.success() => Finding::Failed(format!("the program crashed or hung: {status}")),
        Output { stdout, .. } if stdout != expected.stdout => Finding::Failed("the checksums differ".to_owned()),
        _ => Finding::Same(records),
    })
}
