//! Runs clang or flang, with and without the plugin.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};
use itertools::Itertools;
use lanejam_formats::{OPTIONS_VARIABLE, RECORDS_VARIABLE, Record};

use crate::ast::Language;
use crate::configuration::Configuration;

pub const CLANG: &str = "clang-22";
const FLANG: &str = "flang-22";

/// Generated code draws many warnings from the front end; only the plugin's matter.
const CLANG_FLAGS: &[&str] =
    &["-fPIC", "-fuse-ld=lld", "-fno-crash-diagnostics", "-Wno-everything", "-Wbackend-plugin", "-lm"];
const FLANG_FLAGS: &[&str] = &["-fPIC", "-fuse-ld=lld", "-w", "-fno-underscoring"];

/// A compiler counts as hung after some seconds of processor time, which a busy machine does not stretch,
/// and one more for each so many bytes of source.
const SECONDS_PER_BUILD: u64 = 8;
const SOURCE_BYTES_PER_SECOND: u64 = 4000;

/// What sets the candidate build apart from the stock build.
pub struct Candidate {
    pub plugin: Option<PathBuf>,
    pub flags: Vec<String>,
    /// Whether to run even the programs that the plugin says it left alone.
    pub runs_all: bool,
}

#[derive(Clone, Copy)]
pub enum Build<'a> {
    Probe,
    Stock,
    Candidate(&'a Candidate),
}

/// What a compiler printed when it failed, hung or warned.
pub struct Complaint(pub String);

impl Build<'_> {
    pub fn language(self, configuration: &Configuration) -> Language {
        if matches!(self, Build::Probe) { Language::C } else { configuration.language }
    }

    fn compiler(self, configuration: &Configuration) -> &'static str {
        match self.language(configuration) {
            Language::C => CLANG,
            Language::Fortran => FLANG,
        }
    }

    fn flags(self, configuration: &Configuration) -> Vec<String> {
        let mut flags = configuration.flags();
        match self {
            Build::Probe => {
                // The target stays, since it decides whether a multiply and an add are fused.
                flags = configuration.target.iter().map(|&flag| flag.to_owned()).collect();
                flags.push(format!("-DSIGNED_OVERFLOW_WRAPS={}", u8::from(configuration.wraps)));
            }
            Build::Stock => {}
            Build::Candidate(Candidate { plugin, flags: extra, .. }) => {
                if let Some(plugin) = plugin {
                    if configuration.language == Language::C {
                        flags.push("-fverify-intermediate-code".into());
                    }
                    flags.push(format!("-fpass-plugin={}", plugin.display()));
                    flags.extend(configuration.lto.map(|_| format!("-Wl,--load-pass-plugin={}", plugin.display())));
                }
                flags.extend_from_slice(extra);
            }
        }
        let common = if self.language(configuration) == Language::C { CLANG_FLAGS } else { FLANG_FLAGS };
        flags.extend(common.iter().map(|&flag| flag.to_owned()));
        flags
    }

    /// The shell command that makes this build of a program.
    pub fn command_line(self, configuration: &Configuration, arguments: &str) -> String {
        let command = format!("{} {} {arguments}", self.compiler(configuration), self.flags(configuration).join(" "));
        match self {
            Build::Candidate(_) => format!("{} {command}", configuration.environment()),
            _ => command,
        }
    }

    /// Builds `output`, and returns the plugin's records.
    pub fn run(
        self,
        configuration: &Configuration,
        source: &Path,
        output: &Path,
        flags: &[&str],
    ) -> Result<Result<Vec<Record>, Complaint>> {
        let records = output.with_extension("jsonl");
        std::fs::write(&records, "")?;
        let seconds = SECONDS_PER_BUILD + source.metadata()?.len() / SOURCE_BYTES_PER_SECOND;
        let done = Command::new("prlimit")
            .args([&format!("--cpu={seconds}"), "--core=0", self.compiler(configuration)])
            .args(self.flags(configuration))
            .args(flags)
            .arg(source)
            .arg("-o")
            .arg(output)
            .env(OPTIONS_VARIABLE, &configuration.options)
            .env(RECORDS_VARIABLE, &records)
            .output()
            .context("starting the compiler")?;
        if !done.status.success() || !done.stderr.is_empty() {
            let printed = String::from_utf8_lossy(&done.stderr);
            let lines = printed.lines().filter(|line| !line.is_empty()).take(6).join("\n");
            return Ok(Err(Complaint(format!("{}\n{lines}", done.status))));
        }
        let text = std::fs::read_to_string(&records)?;
        Ok(Ok(text.lines().map(serde_json::from_str).try_collect().context("reading the plugin's records")?))
    }
}

/// A command that is ended, with its children, after this long. It then exits with status 124.
pub fn time_limited(program: &Path, seconds: u32) -> Command {
    let mut command = Command::new("timeout");
    command.arg(seconds.to_string()).arg(program);
    command
}
