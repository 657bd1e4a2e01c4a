//! Builds and runs the program three ways: without the plugin, with it, and with counters.
//!
//! The first two are sampled and, in other runs, timed. Counters cost time, so the third build only counts.

use std::time::{Duration, Instant};
use std::{env, fs, path};

use anyhow::{Result, ensure};
use lanejam_formats::Record;
use tempfile::NamedTempFile;

use super::lines::{self, Code};
use super::progress::Progress;
use super::sampler::{self, Time};
use crate::cli::Benchmark;
use crate::compare::{Behaviour, Build, Timing, Variant, Workshop};
use crate::records::{Paths, user_options};

/// With this many, a share is good to about two points.
const ENOUGH_SAMPLES: u64 = 2500;

/// Silently puts `-g` first on the command line of clang or flang, and removes the flags that would undo it.
const KEEP_LINES: &str = "# ^-g x-g0 x-s x-Wl,-s x-Wl,--strip-all";

const DEBUG_INFORMATION: [(&str, &str); 4] = [
    ("CCC_OVERRIDE_OPTIONS", KEEP_LINES),
    ("FCC_OVERRIDE_OPTIONS", KEEP_LINES),
    ("CARGO_PROFILE_RELEASE_DEBUG", "true"),
    ("CARGO_PROFILE_RELEASE_STRIP", "none"),
];

pub struct Measurements {
    /// Of every loop, with its slot in `counts` if it was transformed.
    pub records: Vec<Record>,
    pub counts: Vec<u8>,
    pub stock: Samples,
    pub lanejam: Samples,
    pub timing: Timing,
    /// How the results of the two builds differ, where those of one build do not.
    pub difference: Option<String>,
    pub notes: Vec<String>,
}

#[derive(Default)]
pub struct Samples {
    /// Summed over the runs.
    pub times: Vec<(Code, Time)>,
    pub runs: u32,
}

struct Session<'a> {
    workshop: Workshop<'a>,
    runs: u32,
    paths: Paths,
    progress: Progress,
    last_build_time: Option<Duration>,
}

/// A build and what has been measured of it so far.
struct Subject {
    build: Build,
    behaviour: Behaviour,
    samples: Samples,
    seconds: Vec<f64>,
}

pub fn measure(benchmark: &Benchmark) -> Result<Measurements> {
    let options = user_options()? + ";all-loops";
    let mut session = Session::new(benchmark)?;

    let build = session.build("build 1 of 3, without the plugin", Variant::Stock)?;
    let mut stock = session.subject(build, None)?;
    let second_run = session.workshop.run(&stock.build, None)?;
    let is_repeatable = stock.behaviour.difference(&second_run, ["first", "second"]).is_none();
    // Alternating cancels drift in the machine's speed, but needs both builds at once.
    let alternates = stock.build.is_kept()?;
    if !alternates {
        session.time_and_sample(&mut [&mut stock])?;
    }

    let build = session.build("build 2 of 3, with the plugin", Variant::Plugin(options.clone()))?;
    build.ensure_plugin_ran(&benchmark.program)?;
    let mut lanejam = session.subject(build, Some(&stock.behaviour))?;
    if alternates {
        session.time_and_sample(&mut [&mut stock, &mut lanejam])?;
    } else {
        session.time_and_sample(&mut [&mut lanejam])?;
    }

    let (mut records, counts) = if lanejam.build.records.iter().any(|record| record.outcome.is_transformed()) {
        session.count(&options, &stock.behaviour)?
    } else {
        (lanejam.build.records, Vec::new())
    };
    session.paths.shorten_all(&mut records);

    Ok(Measurements {
        records,
        counts,
        difference: stock.behaviour.difference(&lanejam.behaviour, ["stock", "lanejam"]).filter(|_| is_repeatable),
        notes: notes(&stock.behaviour, is_repeatable, alternates),
        stock: stock.samples,
        lanejam: lanejam.samples,
        timing: Timing::new(stock.seconds, lanejam.seconds, alternates),
    })
}

fn notes(stock: &Behaviour, is_repeatable: bool, is_kept: bool) -> Vec<String> {
    let mut notes = Vec::new();
    if !stock.output.status.success() {
        notes.push(format!("the program failed, also without the plugin ({})", stock.output.status));
    }
    if !is_repeatable {
        notes.push("the output varies from run to run, so that of the two builds was not compared".to_owned());
    }
    if !is_kept {
        notes.push("what --build left behind was built for profiling; build again before you use it".to_owned());
    }
    notes
}

impl<'a> Session<'a> {
    fn new(benchmark: &'a Benchmark) -> Result<Self> {
        let here = env::current_dir()?;
        let mut workshop = Workshop::new(&benchmark.program)?;
        workshop.build_environment = &DEBUG_INFORMATION;
        let paths = Paths::new(&here, &here);
        Ok(Self { workshop, runs: benchmark.runs, paths, progress: Progress::new(), last_build_time: None })
    }

    fn build(&mut self, name: &str, variant: Variant) -> Result<Build> {
        let outlook = self.last_build_time.map(|time| format!("; the last took {} s", time.as_secs_f64().ceil()));
        self.progress.begin(&format!("{name}{}", outlook.unwrap_or_default()));
        let start = Instant::now();
        let build = self.workshop.build(variant)?;
        self.last_build_time = Some(start.elapsed());
        Ok(build)
    }

    /// Returns the records, and the contents of the file of counts.
    fn count(&mut self, options: &str, stock: &Behaviour) -> Result<(Vec<Record>, Vec<u8>)> {
        let counts = NamedTempFile::with_prefix("lanejam-")?;
        let options = format!("{options};count={}", path::absolute(&counts)?.display());
        let build = self.build("build 3 of 3, with counters", Variant::Plugin(options))?;
        self.progress.begin("counting");
        // The build may have run the program too, as its tests do.
        fs::write(&counts, vec![0; fs::metadata(&counts)?.len() as usize])?;
        self.workshop.run(&build, Some(stock.time))?;
        Ok((build.records, fs::read(&counts)?))
    }

    /// Runs a new build once.
    fn subject(&self, build: Build, stock: Option<&Behaviour>) -> Result<Subject> {
        self.progress.begin("running");
        let behaviour = self.workshop.run(&build, stock.map(|stock| stock.time))?;
        behaviour.ensure_started()?;
        let status = behaviour.output.status;
        ensure!(
            stock.is_none_or(|stock| stock.output.status == status),
            "the program ends differently with the plugin ({status}); `lanejam bisect` finds the loop that causes this"
        );
        Ok(Subject { build, behaviour, samples: Samples::default(), seconds: Vec::new() })
    }

    fn time_and_sample(&mut self, subjects: &mut [&mut Subject]) -> Result<()> {
        for run in 1..=self.runs {
            self.progress.begin(&format!("timing and sampling, round {run} of {}", self.runs));
            let wants_samples = subjects.iter().any(|subject| subject.samples.total().samples < ENOUGH_SAMPLES);
            for subject in subjects.iter_mut() {
                let behaviour = self.workshop.run(&subject.build, Some(subject.behaviour.time))?;
                subject.seconds.push(behaviour.time.as_secs_f64());
                if wants_samples {
                    self.sample(subject)?;
                }
            }
        }
        Ok(())
    }

    fn sample(&mut self, subject: &mut Subject) -> Result<()> {
        let times = self.workshop.run_with(&subject.build, Some(subject.behaviour.time), |command| {
            Ok(lines::resolve(sampler::sample(command)?, &mut self.paths))
        })?;
        subject.samples.times.extend(times);
        subject.samples.runs += 1;
        Ok(())
    }
}

impl Samples {
    pub fn total(&self) -> Time {
        let mut total = Time::default();
        for &(_, time) in &self.times {
            total += time;
        }
        total
    }
}
