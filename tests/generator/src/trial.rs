//! Builds programs three ways, runs them, and gives each a verdict.

use std::fmt;
use std::path::Path;

use anyhow::{Result, bail};
use lanejam_formats::Record;

use crate::ast::Program;
use crate::compiler::{Build, Candidate, Complaint};
use crate::configuration::Configuration;
use crate::execute::{self, Call, Cases, Inputs, Libraries, Run};
use crate::print::{self, Style};

pub enum Verdict {
    Same {
        cases: Cases,
        records: Vec<Record>,
    },
    /// There is nothing to compare with, for this reason.
    Discarded(String),
    Failed(Fault),
}

#[derive(Clone, Debug)]
pub enum Fault {
    Compiler(String),
    Differs(Call),
    Died { call: Call, status: String },
}

impl Fault {
    pub fn call(&self) -> Option<Call> {
        match self {
            Fault::Compiler(_) => None,
            Fault::Differs(call) | Fault::Died { call, .. } => Some(*call),
        }
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Fault::Compiler(complaint) => write!(out, "the compiler failed or warned: {complaint}"),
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

enum Built {
    All(Libraries, Vec<Record>),
    Stopped(Verdict),
}

impl Trial<'_> {
    /// One verdict for each program. They share a translation unit unless one of them stops the compiler.
    pub fn judge(self, programs: &[Program]) -> Result<Vec<Verdict>> {
        let folder = tempfile::tempdir()?;
        let (libraries, records) = match self.build(programs, folder.path())? {
            Built::All(libraries, records) => (libraries, records),
            Built::Stopped(verdict) if programs.len() == 1 => return Ok(vec![verdict]),
            Built::Stopped(verdict) => return self.judge_halves(programs, verdict),
        };
        let signatures: Vec<_> = programs.iter().map(|program| program.signature.clone()).collect();
        let verdict = |(position, run)| match run {
            Run::Same(cases) if cases.compared == 0 => Verdict::Discarded("no input was usable".to_owned()),
            Run::Same(cases) => {
                // Versions of a function made for run-time dispatch have a suffix.
                let name = print::kernel_name(position);
                let own = records.iter().filter(|record| record.function.split('.').next() == Some(&name));
                Verdict::Same { cases, records: own.cloned().collect() }
            }
            Run::Differs(call) => Verdict::Failed(Fault::Differs(call)),
            Run::Died { call, status } => Verdict::Failed(Fault::Died { call, status }),
            Run::ReferenceDied { status } => Verdict::Discarded(format!("the stock build died: {status}")),
        };
        Ok(execute::compare(&libraries, &signatures, folder.path())?.into_iter().enumerate().map(verdict).collect())
    }

    fn judge_halves(self, programs: &[Program], together: Verdict) -> Result<Vec<Verdict>> {
        let (left, right) = programs.split_at(programs.len() / 2);
        let mut verdicts = self.judge(left)?;
        verdicts.extend(self.judge(right)?);
        let reproduced = verdicts.iter().any(|verdict| matches!(verdict, Verdict::Failed(Fault::Compiler(_))));
        if let (Verdict::Failed(Fault::Compiler(complaint)), false) = (together, reproduced) {
            let complaint = format!("only together with the next {} programs: {complaint}", programs.len() - 1);
            verdicts[0] = Verdict::Failed(Fault::Compiler(complaint));
        }
        Ok(verdicts)
    }

    /// The inputs of one of the program's cases.
    pub fn inputs(self, program: &Program, case: usize) -> Result<Inputs> {
        let folder = tempfile::tempdir()?;
        let Built::All(libraries, _) = self.build(std::slice::from_ref(program), folder.path())? else {
            bail!("a program that was built before no longer builds");
        };
        execute::describe(&libraries, &program.signature, case, folder.path())
    }

    fn build(self, programs: &[Program], folder: &Path) -> Result<Built> {
        let [probe, stock, candidate] = ["probe.so", "stock.so", "candidate.so"].map(|name| folder.join(name));
        let compile = |build: Build, style, library: &Path| {
            let source = library.with_extension("c");
            std::fs::write(&source, print::unit(programs, style))?;
            build.run(self.configuration, &source, library, &["-shared"])
        };
        let records = compile(Build::Candidate(self.candidate), Style::Plain, &candidate)?;
        if records.is_ok() || programs.len() == 1 {
            for (build, style, library) in [(Build::Probe, Style::Probe, &probe), (Build::Stock, Style::Plain, &stock)]
            {
                if let Err(Complaint(text)) = compile(build, style, library)? {
                    return Ok(Built::Stopped(Verdict::Discarded(format!("the stock compiler failed: {text}"))));
                }
            }
        }
        Ok(match records {
            Ok(records) => Built::All(Libraries { probe, stock, candidate }, records),
            Err(Complaint(text)) => Built::Stopped(Verdict::Failed(Fault::Compiler(text))),
        })
    }
}
