//! What is said about all the kernels and traps is in the user's words, and does not contradict itself.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};

use lanejam_formats::{Outcome, Record};
use rayon::prelude::*;
use regex::Regex;

use crate::sandbox::{Sandbox, repository};

/// Intrinsics, mangled symbols, value numbers, unfilled names, and names that compilers and libraries make up.
const FOREIGN: &str = r"llvm\.|\b_[ZRQ][A-Za-z0-9]|[%@][A-Za-z0-9]|\bv[0-9]{2,}\b|[{}]|``|`(__|self`|this`)|`[^`]*[.][^`]*`|`[a-z0-9]+_`|variable a variable";

fn sources() -> Vec<PathBuf> {
    let entries = |folder: PathBuf| fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let kernels = entries(repository().join("bench/kernels")).filter(|path| path.is_dir()).flat_map(entries);
    let all = kernels.chain(entries(repository().join("tests/traps")));
    all.filter(|path| {
        path.extension().is_some_and(|ending| ["c", "cpp", "f90", "rs"].iter().any(|known| ending == *known))
    })
    .collect()
}

/// The compiler's remarks, and the records.
fn compile(source: &Path) -> (String, Vec<Record>) {
    let sandbox = Sandbox::new();
    let flags = "-O3 -g -march=x86-64-v3 -Rpass=lanejam -Rpass-missed=lanejam -S -emit-llvm";
    let command = match source.extension().unwrap().to_str().unwrap() {
        "c" => format!("cc {flags}"),
        "cpp" => format!("c++ -std=c++20 {flags}"),
        "f90" => format!("fc {flags}"),
        _ => "rustc -O -g --edition=2021 --crate-type=cdylib --emit=llvm-ir -Ccodegen-units=1".to_owned(),
    };
    let script = format!("LANEJAM=all-loops LANEJAM_RECORDS=log lanejam {command} '{}' 2>&1", source.display());
    let remarks = sandbox.stdout(&script);
    let log = fs::read_to_string(sandbox.path("log")).unwrap_or_default();
    (remarks, log.lines().map(|line| serde_json::from_str(line).unwrap()).collect())
}

fn faults_in(source: &Path) -> Vec<String> {
    let (remarks, records) = compile(source);
    let foreign = Regex::new(FOREIGN).unwrap();
    let faster_but_not = Regex::new(r"not be faster \(an estimated ([2-9]|1\.[1-9]|[0-9][0-9])").unwrap();
    let mut faults = Vec::new();
    for record in &records {
        let verdict = match &record.outcome {
            Outcome::Transformed { summary, .. } => Some(summary),
            Outcome::Refused { obstacle, .. } => Some(obstacle),
            Outcome::Included { .. } | Outcome::LeftToLlvm => None,
        };
        let texts = verdict.into_iter().chain(&record.explanation);
        faults.extend(texts.filter(|text| foreign.is_match(text) || faster_but_not.is_match(text)).cloned());
    }

    // A loop that is inlined into several functions has a remark in each.
    let mut places = HashSet::new();
    for (place, _) in remarks.lines().filter_map(|line| line.split_once(": remark: ")) {
        let is_there = |record: &&Record| {
            record.place.as_ref().is_some_and(|at| place.ends_with(&format!(":{}:{}", at.line, at.column)))
        };
        let functions: HashSet<_> = records.iter().filter(is_there).map(|record| &record.function).collect();
        if !places.insert(place) && functions.len() == 1 {
            faults.push(format!("a second remark at {place}"));
        }
    }
    faults.into_iter().map(|fault| format!("{}: {fault}", source.display())).collect()
}

#[test]
fn no_remark_on_a_kernel_or_trap_has_a_foreign_name_or_a_second_verdict() {
    let sources = sources();
    assert!(sources.len() > 100);
    let faults: Vec<_> = sources.par_iter().flat_map(|source| faults_in(source)).collect();
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}
