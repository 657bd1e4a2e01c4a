//! Short runs with fixed seeds: the plugin passes, and a wrong build would not.

use std::path::Path;
use std::process::Command;

use itertools::Itertools;
use tempfile::TempDir;

struct Run {
    passed: bool,
    report: String,
    failures: TempDir,
}

/// Runs from the workspace's root, where the default path finds the release build of the plugin.
fn loops(arguments: &str) -> Run {
    let failures = TempDir::new().unwrap();
    let done = Command::new(env!("CARGO_BIN_EXE_lanejam-generator"))
        .current_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("../.."))
        .arg("loops")
        .args(arguments.split(' '))
        .arg("--failures")
        .arg(failures.path())
        .output()
        .unwrap();
    Run {
        passed: done.status.success(),
        report: String::from_utf8([done.stdout, done.stderr].concat()).unwrap(),
        failures,
    }
}

/// Runs the commands that head the first saved file with this ending and fault. Returns the file and what they print.
fn reproduce(run: &Run, ending: &str, fault: &str) -> (String, String) {
    let saved = std::fs::read_dir(run.failures.path()).unwrap().map(|entry| entry.unwrap().path());
    let saved = saved.filter(|path| path.to_string_lossy().ends_with(ending)).sorted();
    let mut sources = saved.map(|path| std::fs::read_to_string(path).unwrap());
    let source = sources.find(|source| source.contains(fault)).expect(&run.report);
    let script: Vec<_> = source.lines().filter_map(|line| line.strip_prefix("// $ ")).collect();
    let done = Command::new("sh").arg("-c").arg(script.join("\n")).current_dir(run.failures.path()).output().unwrap();
    (source, String::from_utf8([done.stdout, done.stderr].concat()).unwrap())
}

#[test]
fn the_plugin_transforms_a_fair_share_and_changes_no_result() {
    let run = loops("--seed 1 --programs 240 --shrink 0 --min-transformed 40");
    assert!(run.passed, "{}", run.report);
}

#[test]
fn programs_are_defined_on_the_inputs_they_are_given() {
    let run =
        loops("--no-plugin --seed 2 --programs 40 --shrink 0 --flag=-fsanitize=undefined --flag=-fsanitize-trap=all");
    assert!(run.passed && run.report.contains("40 identical"), "{}", run.report);
}

/// The columns of the report's line for a kind: programs, transformed, failed and discarded.
fn counts(run: &Run, kind: &str) -> Vec<usize> {
    let line = run.report.lines().find(|line| line.ends_with(&format!("  {kind}"))).expect(&run.report);
    line.split_whitespace().map_while(|word| word.parse().ok()).collect()
}

#[test]
fn every_program_has_the_kind_that_was_asked_for() {
    let run = loops("--no-plugin --kinds row-pointers --programs 10");
    assert!(run.passed, "{}", run.report);
    assert_eq!(counts(&run, "row-pointers"), [10, 0, 0, 0]);
}

#[test]
fn a_failure_with_row_pointers_is_saved_with_its_rows() {
    let run = loops("--no-plugin --kinds row-pointers --programs 8 --shrink 0 --flag=-ffast-math");
    let (source, printed) = reproduce(&run, ".c", "the results differ");
    assert!(source.contains("(uint64_t)(region"), "{source}");
    assert!(printed.contains("< region") && printed.contains("> region"), "{printed}");
}

#[test]
fn fortran_is_compared_at_its_default_contraction() {
    if !is_x86_feature_detected!("fma") {
        return;
    }
    let same = loops("--no-plugin --language fortran --kinds complex,column-call --programs 10");
    assert!(same.passed && same.report.contains("10 identical"), "{}", same.report);
    let run = loops("--no-plugin --language fortran --kinds complex --programs 6 --shrink 0 --flag=-ffp-contract=off");
    let (_, printed) = reproduce(&run, ".c", "the results differ");
    assert!(printed.contains("< region") && printed.contains("> region"), "{printed}");
}

#[test]
fn a_wrong_result_is_shrunk_to_a_file_that_shows_it() {
    let run = loops("--no-plugin --seed 1 --programs 8 --shrink 1 --flag=-ffast-math");
    assert!(!run.passed && run.report.contains("the results differ"), "{}", run.report);
    let (source, printed) = reproduce(&run, "_shrunk.c", "the results differ");
    let kernel = source.lines().skip_while(|line| !line.starts_with("void kernel")).take_while(|line| *line != "}");
    assert!(kernel.count() < 15, "{source}");
    assert!(printed.contains("< region") && printed.contains("> region"), "{printed}");
}

#[test]
fn a_crash_is_reported_and_the_batch_goes_on() {
    let run = loops("--no-plugin --programs 3 --shrink 0 --flag=-Dfor=__builtin_trap();for");
    assert!(run.report.contains("crashed or hung") && run.report.contains("3 programs"), "{}", run.report);
}

#[test]
fn a_compiler_failure_is_shrunk_too() {
    let run = loops("--no-plugin --seed 1 --programs 1 --flag=-Dfor=broken");
    assert!(!run.passed && run.report.contains("the compiler failed"), "{}", run.report);
    let (source, printed) = reproduce(&run, "_shrunk.c", "the compiler failed");
    assert_eq!(source.lines().filter(|line| line.trim_start().starts_with("for (")).count(), 1, "{source}");
    assert!(printed.contains("error"), "{printed}");
}

#[test]
fn a_run_that_transforms_too_little_fails() {
    let run = loops("--no-plugin --programs 2 --min-transformed 1");
    assert!(!run.passed && run.report.contains("2 identical, 0 failed"), "{}", run.report);
}
