//! Builds and runs variants of one program, in an environment that differs only in the plugin.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};
use std::{env, fs, iter, thread};

use anyhow::{Context, Result, ensure};
use lanejam_formats::{OPTIONS_VARIABLE, RECORDS_VARIABLE, Record};
use tempfile::TempDir;

use super::behaviour::Behaviour;
use super::recipe::{self, EXECUTABLE};
use crate::cli::Program;
use crate::process::{run_quietly, shell};
use crate::records;
use crate::wrap::DISABLE_VARIABLE;

const OUT_VARIABLE: &str = "LANEJAM_OUT";

pub struct Workshop<'a> {
    program: &'a Program,
    scratch: TempDir,
    search_path: OsString,
    /// Set for every command that builds.
    pub build_environment: &'a [(&'a str, &'a str)],
}

#[derive(Clone)]
pub enum Variant {
    Stock,
    /// With this option string.
    Plugin(String),
}

pub struct Build {
    variant: Variant,
    /// Holds the contents of `$LANEJAM_OUT` between uses.
    shelf: TempDir,
    pub records: Vec<Record>,
}

impl<'a> Workshop<'a> {
    pub fn new(program: &'a Program) -> Result<Self> {
        Ok(Self {
            program,
            scratch: TempDir::with_prefix("lanejam-")?,
            search_path: path_with_this_program()?,
            build_environment: &[],
        })
    }

    pub fn build(&self, variant: Variant) -> Result<Build> {
        let log = self.scratch.path().join("records");
        fs::write(&log, "")?;
        let shelf = TempDir::new_in(self.scratch.path())?;
        let side = if matches!(variant, Variant::Stock) { "without the plugin" } else { "with the plugin" };
        self.with_output_folder(&shelf, |out| {
            recipe::steps(self.program, out)?.into_iter().try_for_each(|(mut command, failure)| {
                self.set_environment(&mut command, &variant, out);
                command.envs(self.build_environment.iter().copied());
                run_quietly(command.env(RECORDS_VARIABLE, &log), &format!("{side}, {failure}"))
            })
        })?;
        Ok(Build { variant, shelf, records: records::read(&log)? })
    }

    /// Runs a build, and stops it if it takes far longer than `expected`: a wrong loop may never end.
    pub fn run(&self, build: &Build, expected: Option<Duration>) -> Result<Behaviour> {
        self.run_with(build, expected, |command| {
            let start = Instant::now();
            let output = command.output().context("cannot run sh")?;
            Ok(Behaviour { output, time: start.elapsed() })
        })
    }

    /// Like [`Self::run`], but `start` runs the command. The build's files are in place until it returns.
    pub fn run_with<T>(
        &self,
        build: &Build,
        expected: Option<Duration>,
        start: impl FnOnce(&mut Command) -> Result<T>,
    ) -> Result<T> {
        let mut script = self.program.run.clone().unwrap_or_else(|| format!("exec \"${OUT_VARIABLE}/{EXECUTABLE}\""));
        if let Some(expected) = expected {
            // Unlike a timer, a limit on CPU time reaches every process that the script starts.
            let seconds = (10 + 10 * expected.as_secs()) * thread::available_parallelism()?.get() as u64;
            script = format!("ulimit -t {seconds} 2>/dev/null\n{script}");
        }
        self.with_output_folder(&build.shelf, |out| {
            let mut command = shell(&script);
            self.set_environment(&mut command, &build.variant, out);
            start(&mut command)
        })
    }

    /// Every variant sees the same path, in case the program prints or embeds it.
    fn with_output_folder<T>(&self, shelf: &TempDir, work: impl FnOnce(&Path) -> Result<T>) -> Result<T> {
        let out = self.scratch.path().join("out");
        fs::rename(shelf, &out)?;
        let result = work(&out)?;
        fs::rename(&out, shelf).with_context(|| format!("${OUT_VARIABLE} has gone"))?;
        Ok(result)
    }

    fn set_environment(&self, command: &mut Command, variant: &Variant, out: &Path) {
        command.env("PATH", &self.search_path).env(OUT_VARIABLE, out);
        command.envs([("CC", "lanejam cc"), ("CXX", "lanejam c++"), ("FC", "lanejam fc")]);
        // Compiler caches cannot see the plugin's options.
        command.envs([("CCACHE_DISABLE", "1"), ("SCCACHE_RECACHE", "1")]);
        match variant {
            // `limit=0` reaches builds that name the plugin themselves.
            Variant::Stock => command.env(DISABLE_VARIABLE, "1").env(OPTIONS_VARIABLE, "limit=0"),
            Variant::Plugin(options) => command.env(DISABLE_VARIABLE, "").env(OPTIONS_VARIABLE, options),
        };
    }
}

impl Build {
    /// Whether it lives in `$LANEJAM_OUT`, and so survives the next build.
    pub fn is_kept(&self) -> Result<bool> {
        Ok(fs::read_dir(&self.shelf)?.next().is_some())
    }

    /// A build that was up to date, or that ignores `$CC`, would otherwise pass every comparison.
    pub fn ensure_plugin_ran(&self, program: &Program) -> Result<()> {
        ensure!(
            program.build.is_none() || !self.records.is_empty(),
            "the plugin saw no candidate loop; --build must recompile everything (as `make -B` does), \
             at -O2 or -O3, with $CC, $CXX, $FC or `lanejam cargo`"
        );
        Ok(())
    }
}

/// `CC` cannot hold a path with spaces, so this program must be the first `lanejam` on `PATH`.
fn path_with_this_program() -> Result<OsString> {
    let (program, path) = (env::current_exe()?, env::var_os("PATH").unwrap_or_default());
    if which::which("lanejam").is_ok_and(|first| first.canonicalize().is_ok_and(|first| first == program)) {
        return Ok(path);
    }
    let folder = program.parent().map(PathBuf::from).unwrap_or_default();
    Ok(env::join_paths(iter::once(folder).chain(env::split_paths(&path)))?)
}
