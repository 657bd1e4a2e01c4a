//! `lanejam bisect`: a binary search over the transformed loops of a whole program.
//!
//! `limit=` counts within one compiler process, so each trial names its loops with `only=` instead.

use std::collections::BTreeSet;
use std::io::{self, Write};
use std::process::ExitCode;

use anyhow::{Result, ensure};
use lanejam_formats::symbol::source_name;
use lanejam_formats::{OPTIONS_VARIABLE, Outcome};

use super::check::{Baseline, Trial};
use crate::cli::Program;
use crate::records::user_options;
use crate::wording::{count, position};

pub fn bisect(program: &Program) -> Result<ExitCode> {
    let user_options = user_options()?;
    let baseline = Baseline::establish(program)?;
    let mut trial = baseline.first_trial(program, user_options.clone())?;
    baseline.announce(&trial)?;
    if trial.difference.is_none() {
        eprintln!("lanejam: there is no difference to bisect");
        return Ok(ExitCode::FAILURE);
    }

    // Several `only=` options add up, and the user's have already chosen the loops in the search.
    let shared: Vec<_> = user_options.split(';').filter(|option| !option.trim().starts_with("only=")).collect();
    let differs_with = |loops: &[String]| {
        let choice = if loops.is_empty() { "limit=0".to_owned() } else { format!("only={}", loops.join(",")) };
        let differs = baseline.trial(format!("{};{choice}", shared.join(";")))?.difference.is_some();
        eprintln!("  with {}: {}", count(loops.len(), "loop"), if differs { "different" } else { "identical" });
        Ok(differs)
    };
    ensure!(
        !differs_with(&[])?,
        "the result differs with no loop transformed; does it depend on the time of the build?"
    );

    // Skipping one loop may leave another difference, or expose an inner loop to the plugin.
    let mut culprits = Vec::new();
    let mut options = String::new();
    while trial.difference.is_some() {
        let suspects = trial.transformed();
        let is_skipping = !suspects.is_empty() && !suspects.iter().any(|suspect| culprits.contains(suspect));
        ensure!(is_skipping, "the result does not follow the loops chosen; does --build recompile everything?");
        let culprit = &suspects[shortest_differing_prefix(&suspects, differs_with)? - 1];
        describe(&trial, culprit)?;
        culprits.push(culprit.clone());
        options = format!("{user_options};skip={}", culprits.join(",")).trim_start_matches(';').to_owned();
        trial = baseline.trial(options.clone())?;
    }
    writeln!(io::stdout(), "the results are identical with {OPTIONS_VARIABLE}={}", shlex::try_quote(&options)?)?;
    Ok(ExitCode::SUCCESS)
}

/// Given that no loops make no difference and all loops make one, the length of a prefix whose last loop makes it.
fn shortest_differing_prefix<T>(loops: &[T], differs_with: impl Fn(&[T]) -> Result<bool>) -> Result<usize> {
    let (mut identical, mut different) = (0, loops.len());
    while different - identical > 1 {
        let middle = identical.midpoint(different);
        if differs_with(&loops[..middle])? {
            different = middle;
        } else {
            identical = middle;
        }
    }
    Ok(different)
}

/// Static functions of one name in several files share a selector, so there may be several places.
fn describe(trial: &Trial, culprit: &str) -> io::Result<()> {
    let records = trial.build.records.iter().filter(|record| record.selector() == culprit);
    let descriptions = records.filter_map(|record| {
        let Outcome::Transformed { summary, .. } = &record.outcome else { return None };
        let place = record.place.as_ref().map(|place| format!(" at {}", position(place))).unwrap_or_default();
        Some(format!(
            "loop {} of `{}`{place} changes the result\n  {summary}",
            record.number,
            source_name(&record.function)
        ))
    });
    descriptions.collect::<BTreeSet<_>>().iter().try_for_each(|description| writeln!(io::stdout(), "{description}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_search_finds_a_culprit_wherever_it_stands() {
        for length in 1..=17 {
            let loops: Vec<_> = (0..length).collect();
            for &culprit in &loops {
                let prefix = shortest_differing_prefix(&loops, |chosen| Ok(chosen.contains(&culprit))).unwrap();
                assert_eq!(loops[prefix - 1], culprit);
            }
        }
    }
}
