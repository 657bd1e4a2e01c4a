//! The process that loads the builds and calls them.

use std::ffi::c_void;
use std::path::Path;

use anyhow::{Context, Result};
use libloading::Library;

use super::case::{Case, cases};
use super::guarded::{CAPACITY, Edge, Guarded};
use super::outcome::Outcome;
use super::probe::{Inputs, Location, Observer, Survey};
use super::{Call, Cases, Event, Job, Run, Task, rows};
use crate::print::{caller_name, kernel_name};
use crate::signature::Signature;

const SECONDS_PER_KERNEL: u32 = 20;

type Kernel = *const c_void;
type Caller = unsafe extern "C" fn(Kernel, *const i64);
type RunProbe = unsafe extern "C" fn(Caller, Kernel, *const i64, Observer, *mut c_void) -> bool;

pub fn work(job: &Path) -> Result<()> {
    let Job { libraries, kernels, task } = serde_json::from_slice(&std::fs::read(job)?)?;
    // SAFETY: the libraries are our own and have no initializers.
    let load = |path: &Path| unsafe { Library::new(path) };
    let (probe, stock, candidate) = (load(&libraries.probe)?, load(&libraries.stock)?, load(&libraries.candidate)?);
    let builds = |number| -> Result<Builds> {
        let name = kernel_name(number);
        // SAFETY: these are the types that `print` and `probe.h` give the symbols, and the libraries outlive them.
        unsafe {
            Ok(Builds {
                run_probe: *probe.get("run_probe")?,
                caller: *probe.get(caller_name(number))?,
                probe: *probe.get(&name)?,
                stock: *stock.get(&name)?,
                candidate: *candidate.get(&name)?,
            })
        }
    };
    let mut bench = Bench::new(kernels.iter().map(|(_, signature)| signature.arrays.len()).max().unwrap_or(0))?;
    match task {
        Task::Compare { first_kernel } => {
            for (number, signature) in &kernels[first_kernel..] {
                // SAFETY: no preconditions. The signal ends a kernel that hangs.
                unsafe { libc::alarm(SECONDS_PER_KERNEL) };
                announce(&Event::Done(bench.compare(&builds(*number)?, signature)));
            }
        }
        Task::Describe { case } => {
            let (number, signature) = &kernels[0];
            let surveyed = bench.survey(&builds(*number)?, signature, &cases(signature)[case]);
            announce(&surveyed.context("the probe rejects this case")?.0);
        }
    }
    Ok(())
}

fn announce(message: &impl serde::Serialize) {
    println!("{}", serde_json::to_string(message).expect("messages are plain data"));
}

struct Builds {
    run_probe: RunProbe,
    caller: Caller,
    probe: Kernel,
    stock: Kernel,
    candidate: Kernel,
}

fn with_errno<T>(call: impl FnOnce() -> T) -> (T, i32) {
    errno::set_errno(errno::Errno(0));
    (call(), errno::errno().0)
}

struct Bench {
    memory: Vec<Guarded>,
    pristine: Vec<Vec<u8>>,
}

impl Bench {
    fn new(arrays: usize) -> Result<Bench> {
        let memory = (0..arrays).map(|_| Guarded::new()).collect::<Result<_, _>>()?;
        Ok(Bench { memory, pristine: (0..arrays).map(|_| vec![0; CAPACITY]).collect() })
    }

    fn compare(&mut self, builds: &Builds, signature: &Signature) -> Run {
        const EDGES: [Edge; 2] = [Edge::End, Edge::Start];
        let mut counts = Cases::default();
        for (number, case) in cases(signature).iter().enumerate() {
            announce(&Event::Reference);
            let Some((inputs, probed)) = self.survey(builds, signature, case) else {
                counts.rejected += 1;
                continue;
            };
            let [expected, again] = EDGES.map(|edge| self.call(builds, builds.stock, &inputs, edge));
            if expected != again || !expected.is_close_to(&probed, &inputs) {
                counts.unstable += 1;
                continue;
            }
            // Both edges run: a stray read that changes the result at one by chance crashes at the other for certain.
            let mut differing = None;
            for edge in EDGES {
                let call = Call { case: number, edge };
                announce(&Event::Candidate(call));
                if self.call(builds, builds.candidate, &inputs, edge) != expected {
                    differing = Some(call);
                }
            }
            if let Some(call) = differing {
                return Run::Differs(call);
            }
            counts.compared += 1;
        }
        Run::Same(counts)
    }

    fn survey(&mut self, builds: &Builds, signature: &Signature, case: &Case) -> Option<(Inputs, Outcome)> {
        let mut survey = Survey::new(signature, case, &mut self.memory, &mut self.pristine);
        let table = survey.table();
        // SAFETY: the table matches the signature, and the probe touches only what the survey allows.
        let (finished, errno) = with_errno(|| unsafe {
            (builds.run_probe)(builds.caller, builds.probe, table.as_ptr(), Survey::observe, (&raw mut survey).cast())
        });
        finished.then(|| {
            let (inputs, results) = survey.finish();
            let outcome = Outcome::new(&inputs, results, errno);
            (inputs, outcome)
        })
    }

    fn call(&mut self, builds: &Builds, kernel: Kernel, inputs: &Inputs, edge: Edge) -> Outcome {
        let origin = |array: &Location| {
            let region = &inputs.regions[array.region];
            array.address(self.memory[array.region].address(region.bytes.len(), edge, region.written))
        };
        let origins: Vec<_> = inputs.arrays.iter().map(origin).collect();
        for (memory, region) in self.memory.iter_mut().zip(&inputs.regions) {
            let bytes = memory.bytes(region.bytes.len(), edge);
            bytes.copy_from_slice(&region.bytes);
            if let Some(pointee) = region.pointee {
                rows::to_pointers(bytes, origins[pointee]);
            }
        }
        let table = [&inputs.scalars[..], &origins].concat();
        // SAFETY: a correct build touches only the regions. Crashing on a wrong one is this process's job.
        let ((), errno) = with_errno(|| unsafe { (builds.caller)(kernel, table.as_ptr()) });
        let mut results = Vec::new();
        for (memory, region) in self.memory.iter_mut().zip(&inputs.regions) {
            let mut bytes = memory.bytes(region.bytes.len(), edge).to_vec();
            if let Some(pointee) = region.pointee {
                rows::to_offsets(&mut bytes, origins[pointee]);
            }
            results.push(bytes);
        }
        Outcome::new(inputs, results, errno)
    }
}
