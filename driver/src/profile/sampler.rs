//! Samples where a command spends its CPU time, in all its threads and child processes.
//!
//! About once a millisecond, each running thread is stopped for a moment with `ptrace`. That needs neither root nor
//! `perf_event_open`, which containers and many distributions forbid, and it adds nothing to the program.

use std::collections::HashMap;
use std::ops::AddAssign;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::thread;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use nix::errno::Errno;
use nix::sys::ptrace;
use nix::sys::wait::{Id, WaitPidFlag, waitid};
use nix::unistd::Pid;
use procfs::process::{MMPermissions, MMapPath, MemoryMap, Process, Task};

use super::descendants::Descendants;

const PERIOD: Duration = Duration::from_millis(1);
/// A thread that has just ended is refused too, so a few refusals prove nothing.
const REFUSALS_IF_FORBIDDEN: u32 = 10;

/// An instruction, by its offset in a program or library. Code that comes from no file has an empty path.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Address {
    pub file: PathBuf,
    pub offset: u64,
}

#[derive(Clone, Copy, Default)]
pub struct Time {
    pub seconds: f64,
    pub samples: u64,
    /// Of `seconds`, as sampled: the sum of the squares of the samples.
    pub variance: f64,
}

impl Time {
    fn of_one_sample(seconds: f64) -> Self {
        Self { seconds, samples: 1, variance: seconds * seconds }
    }

    /// How many samples of equal length would be as precise. On a busy machine a few long ones outweigh the rest.
    pub fn effective_samples(&self) -> f64 {
        if self.variance > 0.0 { self.seconds.powi(2) / self.variance } else { 0.0 }
    }
}

impl AddAssign for Time {
    fn add_assign(&mut self, other: Self) {
        self.seconds += other.seconds;
        self.samples += other.samples;
        self.variance += other.variance;
    }
}

#[derive(Default)]
struct Sampler {
    times: HashMap<Address, Time>,
    /// The CPU seconds that each thread had used at its last sample.
    used: HashMap<i32, f64>,
    mappings: HashMap<Image, Vec<MemoryMap>>,
    refusals: u32,
}

/// A process and the start of its program's code, which changes when it runs another program.
type Image = (i32, u64);

/// Runs the command to its end, with empty input and its output discarded.
pub fn sample(command: &mut Command) -> Result<HashMap<Address, Time>> {
    command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
    let mut child = command.spawn().context("cannot run sh")?;
    let mut descendants = Descendants::of(child.id() as i32);
    let mut sampler = Sampler::default();
    while child.try_wait()?.is_none() {
        for process in descendants.now().context("cannot read /proc")? {
            // A process may end at any moment, and its sample is then lost.
            for task in process.tasks().into_iter().flatten().flatten() {
                sampler.sample(&process, &task);
            }
        }
        thread::sleep(PERIOD);
    }
    if sampler.refusals >= REFUSALS_IF_FORBIDDEN && sampler.times.is_empty() {
        bail!("this system forbids ptrace, which sampling needs; see kernel.yama.ptrace_scope and the seccomp profile");
    }
    Ok(sampler.times)
}

impl Sampler {
    fn sample(&mut self, process: &Process, task: &Task) -> Option<()> {
        let stat = task.stat().ok().filter(|stat| stat.state == 'R')?;
        let pointer = instruction_pointer(Pid::from_raw(task.tid));
        self.refusals += u32::from(matches!(pointer, Err(Errno::EPERM | Errno::ENOSYS)));
        let address = self.locate(process, stat.startcode, pointer.ok()?)?;

        // A sample stands for the CPU time since the last, so waiting for a core does not count.
        let ticks = (stat.utime + stat.stime) as f64 / procfs::ticks_per_second() as f64;
        let used = task.schedstat().map_or(ticks, |stat| ticks.max(stat.sum_exec_runtime as f64 * 1e-9));
        let before = self.used.insert(task.tid, used).unwrap_or_default();
        *self.times.entry(address).or_default() += Time::of_one_sample((used - before).max(0.0));
        Some(())
    }

    fn locate(&mut self, process: &Process, code_start: u64, pointer: u64) -> Option<Address> {
        let holds = |mapping: &MemoryMap| (mapping.address.0..mapping.address.1).contains(&pointer);
        let mappings = self.mappings.entry((process.pid, code_start)).or_default();
        if !mappings.iter().any(holds) {
            *mappings = process.maps().ok()?.0;
            mappings.retain(|mapping| mapping.perms.contains(MMPermissions::EXECUTE));
        }
        let mapping = mappings.iter().find(|mapping| holds(mapping))?;
        let MMapPath::Path(file) = &mapping.pathname else { return Some(Address::default()) };
        Some(Address { file: file.clone(), offset: pointer - mapping.address.0 + mapping.offset })
    }
}

/// The tracer is a thread that ends at once. The kernel then resumes the tracee and, since `WNOWAIT` left its stop
/// unconsumed, still delivers any signal that arrived meanwhile.
fn instruction_pointer(tracee: Pid) -> nix::Result<u64> {
    let trace = move || {
        ptrace::seize(tracee, ptrace::Options::empty())?;
        ptrace::interrupt(tracee)?;
        let events = WaitPidFlag::WSTOPPED | WaitPidFlag::WEXITED | WaitPidFlag::WNOWAIT | WaitPidFlag::__WALL;
        waitid(Id::Pid(tracee), events)?;
        Ok(ptrace::getregs(tracee)?.rip)
    };
    thread::spawn(trace).join().expect("tracing does not panic")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_long_sample_outweighs_many_short_ones() {
        let mut time = Time::default();
        for _ in 0..100 {
            time += Time::of_one_sample(0.001);
        }
        assert_eq!(time.effective_samples().round(), 100.0);
        time += Time::of_one_sample(0.1);
        assert_eq!(time.effective_samples().round(), 4.0);
    }
}
