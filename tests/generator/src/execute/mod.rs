//! Runs the builds of each kernel on many inputs, in a worker process that is free to crash.
//!
//! For each input the probe runs first and measures which bytes the source touches. The other builds
//! get exactly those bytes, once ending and once starting at an inaccessible page, and read-only where
//! the source writes none of them.

mod case;
mod fill;
mod guarded;
mod outcome;
mod probe;
mod rows;
mod worker;

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};

pub use guarded::Edge;
pub use probe::{Inputs, Region};
pub use rows::NULL_OFFSET;
pub use worker::work;

use crate::print::Numbered;
use crate::signature::Signature;

/// The shared libraries of one translation unit.
#[derive(Clone, Serialize, Deserialize)]
pub struct Libraries {
    pub probe: PathBuf,
    pub stock: PathBuf,
    pub candidate: PathBuf,
}

#[derive(Serialize, Deserialize)]
struct Job {
    libraries: Libraries,
    kernels: Vec<(usize, Signature)>,
    task: Task,
}

#[derive(Serialize, Deserialize)]
enum Task {
    Compare { first_kernel: usize },
    Describe { case: usize },
}

/// One call of a kernel.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Call {
    pub case: usize,
    pub edge: Edge,
}

/// The worker prints one to a line. After a crash, the last tells what was running.
#[derive(Serialize, Deserialize)]
enum Event {
    Reference,
    Candidate(Call),
    Done(Run),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Run {
    Same(Cases),
    Differs(Call),
    Died {
        call: Call,
        status: String,
    },
    /// The probe or the stock build crashed, so there is nothing to compare with.
    ReferenceDied {
        status: String,
    },
}

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Cases {
    pub compared: usize,
    /// The probe met something undefined, or ran too long.
    pub rejected: usize,
    /// The stock build and the probe disagreed by more than rounding, or the stock build with itself.
    pub unstable: usize,
}

/// Compares the candidate build with the stock build, kernel by kernel.
pub fn compare(libraries: &Libraries, programs: &[Numbered], folder: &Path) -> Result<Vec<Run>> {
    let mut runs = Vec::new();
    while runs.len() < programs.len() {
        let output = start(libraries, programs, Task::Compare { first_kernel: runs.len() }, folder)?;
        let mut running = None;
        for event in serde_json::Deserializer::from_slice(&output.stdout).into_iter() {
            match event? {
                Event::Done(run) => {
                    runs.push(run);
                    running = None;
                }
                event => running = Some(event),
            }
        }
        let status = output.status.to_string();
        match running {
            Some(Event::Candidate(call)) => runs.push(Run::Died { call, status }),
            Some(_) => runs.push(Run::ReferenceDied { status }),
            None => ensure!(output.status.success(), "the worker failed: {}", String::from_utf8_lossy(&output.stderr)),
        }
    }
    Ok(runs)
}

/// The inputs of one case of the unit's only kernel.
pub fn describe(libraries: &Libraries, program: Numbered, case: usize, folder: &Path) -> Result<Inputs> {
    let output = start(libraries, &[program], Task::Describe { case }, folder)?;
    serde_json::from_slice(&output.stdout).with_context(|| String::from_utf8_lossy(&output.stderr).into_owned())
}

fn start(libraries: &Libraries, programs: &[Numbered], task: Task, folder: &Path) -> Result<std::process::Output> {
    let kernels = programs.iter().map(|&(number, program)| (number, program.signature.clone())).collect();
    let job = Job { libraries: libraries.clone(), kernels, task };
    let path = folder.join("job.json");
    std::fs::write(&path, serde_json::to_vec(&job)?)?;
    // Unlike the executable's path, this link survives a rebuild during a long run.
    Command::new("/proc/self/exe").arg("worker").arg(path).current_dir(folder).output().context("starting a worker")
}
