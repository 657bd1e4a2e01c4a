//! Builds programs three ways, runs them, and gives each a verdict.

use std::fmt;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use itertools::Itertools;
use lanejam_formats::{Outcome, Record};

use crate::ast::{Language, Program};
use crate::compiler::{Build, Candidate, Complaint};
use crate::configuration::Configuration;
use crate::execute::{self, Call, Cases, Inputs, Libraries, Run};
use crate::print::{self, Numbered, c};

/// The kind of refusal that a plan gets when the plugin's own audit finds it wrong.
const FAILED_AUDIT: &str = "failed audit";

pub enum Verdict {
    Same {
        cases: Cases,
        records: Vec<Record>,
    },
    /// It compiled, and the plugin says that it changed nothing.
    NotRun(Vec<Record>),
    /// There is nothing to compare with, for this reason.
    Discarded(String),
    Failed(Fault),
}

#[derive(Clone, Debug)]
pub enum Fault {
    Compiler(String),
    Audit(String),
    Differs(Call),
    Died { call: Call, status: String },
}

impl Fault {
    /// The fault that the records themselves report, if any.
    pub fn in_records(records: &[Record]) -> Option<Fault> {
        records.iter().find_map(|record| match &record.outcome {
            Outcome::Refused { kind, obstacle, .. } if kind == FAILED_AUDIT => Some(Fault::Audit(obstacle.clone())),
            _ => None,
        })
    }

    /// Whether both may be the same fault, shown by two programs.
    pub fn resembles(&self, other: &Fault) -> bool {
        self.call().is_some() && other.call().is_some() || std::mem::discriminant(self) == std::mem::discriminant(other)
    }

    pub fn call(&self) -> Option<Call> {
        match self {
            Fault::Compiler(_) | Fault::Audit(_) => None,
            Fault::Differs(call) | Fault::Died { call, .. } => Some(*call),
        }
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Fault::Compiler(complaint) => write!(out, "the compiler failed or warned: {complaint}"),
            Fault::Audit(remark) => write!(out, "the audit dropped a plan: {remark}"),
            Fault::Differs(_) => write!(out, "the results differ"),
            Fault::Died { status, .. } => write!(out, "the program crashed or hung: {status}"),
        }
    }
}

#[derive(Clone, Copy)]
pub struct Trial<'a> {
    pub candidate: &'a Candidate,
    pub configuration: &'a Configuration,
}

pub fn is_transformed(records: &[Record]) -> bool {
    records.iter().any(|record| matches!(record.outcome, Outcome::Transformed { .. }))
}

fn records_of(number: usize, records: &[Record]) -> Vec<Record> {
    // Versions of a function made for run-time dispatch have a suffix.
    let name = print::kernel_name(number);
    records.iter().filter(|record| record.function.split('.').next() == Some(&name)).cloned().collect()
}

fn verdict(run: Option<Run>, records: Vec<Record>) -> Verdict {
    if let Some(fault) = Fault::in_records(&records) {
        return Verdict::Failed(fault);
    }
    match run {
        None => Verdict::NotRun(records),
        Some(Run::Same(cases)) if cases.compared == 0 => Verdict::Discarded("no input was usable".to_owned()),
        Some(Run::Same(cases)) => Verdict::Same { cases, records },
        Some(Run::Differs(call)) => Verdict::Failed(Fault::Differs(call)),
        Some(Run::Died { call, status }) => Verdict::Failed(Fault::Died { call, status }),
        Some(Run::ReferenceDied { status }) => Verdict::Discarded(format!("the stock build died: {status}")),
    }
}

fn discarded(Complaint(text): Complaint) -> Verdict {
    Verdict::Discarded(format!("the stock compiler failed: {text}"))
}

fn library(build: Build, folder: &Path) -> PathBuf {
    folder.join(match build {
        Build::Probe => "probe.so",
        Build::Stock => "stock.so",
        Build::Candidate(_) => "candidate.so",
    })
}

impl Trial<'_> {
    /// One verdict for each program. They share a translation unit unless one of them stops the compiler.
    pub fn judge(self, programs: &[Program]) -> Result<Vec<Verdict>> {
        let folder = tempfile::tempdir()?;
        let numbered = programs.iter().enumerate().collect_vec();
        match self.judge_together(&numbered, folder.path())? {
            Ok(verdicts) => Ok(verdicts),
            Err(verdict) if programs.len() == 1 => Ok(vec![verdict]),
            Err(Verdict::Failed(fault)) => self.judge_without_culprits(programs, fault),
            Err(_) => programs.chunks(1).map(|program| self.judge(program)).flatten_ok().collect(),
        }
    }

    /// The inner error is the verdict on a unit that does not compile.
    fn judge_together(self, programs: &[Numbered], folder: &Path) -> Result<Result<Vec<Verdict>, Verdict>> {
        let records = match self.compile_candidate(programs, folder)? {
            Ok(records) => records,
            Err(verdict) => return Ok(Err(verdict)),
        };
        let records = programs.iter().map(|&(number, _)| records_of(number, &records)).collect_vec();
        let must_run = |&(number, _): &Numbered| self.candidate.runs_all || is_transformed(&records[number]);
        let chosen = programs.iter().copied().filter(must_run).collect_vec();
        let mut runs = vec![None; programs.len()];
        if !chosen.is_empty() {
            for build in [Build::Probe, Build::Stock] {
                if let Err(complaint) = self.compile(build, &chosen, folder)? {
                    return Ok(Err(discarded(complaint)));
                }
            }
            for (&(number, _), run) in chosen.iter().zip(execute::compare(&self.libraries(folder), &chosen, folder)?) {
                runs[number] = Some(run);
            }
        }
        Ok(Ok(runs.into_iter().zip(records).map(|(run, records)| verdict(run, records)).collect()))
    }

    /// Finds the programs that stop the compiler, and judges the others together. Halving the unit instead
    /// would wait for a hang once at each level.
    fn judge_without_culprits(self, programs: &[Program], together: Fault) -> Result<Vec<Verdict>> {
        let folder = tempfile::tempdir()?;
        let mut culprits = Vec::new();
        let mut others = Vec::new();
        for (position, program) in programs.iter().enumerate() {
            match self.compile_candidate(&[(0, program)], folder.path())? {
                Ok(_) => others.push(program.clone()),
                Err(verdict) => culprits.push((position, verdict)),
            }
        }
        if culprits.is_empty() {
            let complaint = format!("only together with the next {} programs: {together}", programs.len() - 1);
            culprits.push((0, Verdict::Failed(Fault::Compiler(complaint))));
            others.remove(0);
        }
        let mut verdicts = if others.is_empty() { Vec::new() } else { self.judge(&others)? };
        for (position, verdict) in culprits {
            verdicts.insert(position, verdict);
        }
        Ok(verdicts)
    }

    /// The inner error is the verdict on a unit that does not compile.
    fn compile_candidate(self, programs: &[Numbered], folder: &Path) -> Result<Result<Vec<Record>, Verdict>> {
        let Complaint(text) = match self.compile(Build::Candidate(self.candidate), programs, folder)? {
            Ok(records) => return Ok(Ok(records)),
            Err(complaint) => complaint,
        };
        if programs.len() == 1
            && let Err(complaint) = self.compile(Build::Stock, programs, folder)?
        {
            return Ok(Err(discarded(complaint)));
        }
        Ok(Err(Verdict::Failed(Fault::Compiler(text))))
    }

    /// The inputs of one of the program's cases.
    pub fn inputs(self, program: &Program, case: usize) -> Result<Inputs> {
        let folder = tempfile::tempdir()?;
        for build in [Build::Probe, Build::Stock, Build::Candidate(self.candidate)] {
            if self.compile(build, &[(0, program)], folder.path())?.is_err() {
                bail!("a program that was built before no longer builds");
            }
        }
        execute::describe(&self.libraries(folder.path()), (0, program), case, folder.path())
    }

    fn libraries(self, folder: &Path) -> Libraries {
        Libraries {
            probe: library(Build::Probe, folder),
            stock: library(Build::Stock, folder),
            candidate: library(Build::Candidate(self.candidate), folder),
        }
    }

    fn compile(self, build: Build, programs: &[Numbered], folder: &Path) -> Result<Result<Vec<Record>, Complaint>> {
        let library = library(build, folder);
        let language = build.language(self.configuration);
        let source = library.with_extension(if language == Language::C { "c" } else { "f90" });
        let text = match build {
            Build::Probe => c::unit(programs, c::Style::Probe),
            _ => print::unit(language, programs),
        };
        std::fs::write(&source, text)?;
        build.run(self.configuration, &source, &library, &["-shared"])
    }
}
