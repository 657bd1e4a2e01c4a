//! `lanejam cargo`. Cargo runs this program as its `RUSTC_WRAPPER`, which adds the plugin to each run of rustc and
//! passes that on to the user's own wrapper. Cargo chooses the other flags as it always does.
//!
//! Cargo does not rebuild when a wrapper changes, so it is told in two ways that keep its symbol names as they are:
//! through `rustc -vV` that there is a plugin, and through the dependency files which one, with which options.

use std::ffi::OsString;
use std::fs::OpenOptions;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};
use std::{env, iter};

use anyhow::{Context, Result};
use clap::CommandFactory;

use super::rustc::{add_plugin, codegen_options, would_vectorize};
use super::{cargo_config, is_disabled};
use crate::arguments::Arguments;
use crate::cli::Cli;
use crate::plugin::settings_digest;
use crate::process::{become_program, output_of, run_in_foreground};
use crate::records::user_options;
use crate::toolchain::Tool;

const WRAPPER_VARIABLE: &str = "RUSTC_WRAPPER";
/// The user's own wrapper; empty if there is none.
const NEXT_WRAPPER_VARIABLE: &str = "LANEJAM_NEXT_RUSTC_WRAPPER";
const SETTINGS_VARIABLE: &str = "LANEJAM_SETTINGS_DIGEST";

pub fn cargo(arguments: &[OsString]) -> Result<ExitCode> {
    let mut command = Command::new(which::which("cargo").ok().context("cargo was not found on PATH")?);
    command.args(arguments);
    if is_disabled() {
        return become_program(&mut command);
    }
    user_options()?;
    let this_program = env::current_exe()?;
    let users_wrapper = cargo_config::rustc_wrapper(arguments)?.unwrap_or_default();
    // It is this program where one `lanejam cargo` runs inside another.
    if users_wrapper != this_program {
        command.env(NEXT_WRAPPER_VARIABLE, users_wrapper);
    }
    become_program(command.env(WRAPPER_VARIABLE, this_program).env(SETTINGS_VARIABLE, settings_digest()))
}

/// The compiler and its arguments, if cargo runs this program as its wrapper. A build script may also run `lanejam cc`.
pub fn rustc_line_from_cargo() -> Option<Vec<OsString>> {
    env::var_os(NEXT_WRAPPER_VARIABLE)?;
    let line: Vec<_> = env::args_os().skip(1).collect();
    let first = line.first()?;
    let is_subcommand = first != "rustc" && Cli::command().find_subcommand(first).is_some();
    if is_subcommand || which::which(first).is_err() {
        return None;
    }
    Some(line)
}

pub fn rustc_for_cargo(line: &[OsString]) -> Result<ExitCode> {
    let mut command = match env::var_os(NEXT_WRAPPER_VARIABLE).filter(|wrapper| !wrapper.is_empty()) {
        Some(wrapper) => command_for(iter::once(&wrapper).chain(line)),
        None => command_for(line.iter()),
    };
    let arguments = Arguments::of_rustc(line);
    if arguments.has("-vV") && !is_disabled() {
        Tool::Rustc.at(rustc_in(line))?;
        return print_version(&mut command);
    }
    if !would_vectorize(&arguments) {
        return become_program(&mut command);
    }
    add_plugin(&mut command, &Tool::Rustc.at(rustc_in(line))?, &arguments)?;
    let status = run_in_foreground(&mut command)?;
    if let Some(path) = dependency_file(&arguments).filter(|path| path.is_file()) {
        depend_on_settings(&path).with_context(|| format!("cannot write {}", path.display()))?;
    }
    Ok(status)
}

fn command_for<'a>(mut line: impl Iterator<Item = &'a OsString>) -> Command {
    let mut command = Command::new(line.next().expect("the line starts with a program"));
    command.args(line);
    command
}

/// rustc is the second word behind a workspace's wrapper, such as `clippy-driver`.
fn rustc_in(line: &[OsString]) -> PathBuf {
    let second = line.get(1).and_then(|word| which::which(word).ok());
    second.unwrap_or_else(|| line[0].clone().into())
}

/// Cargo rebuilds when this text changes, and derives symbol names from its lines. So only the last line break goes.
fn print_version(rustc: &mut Command) -> Result<ExitCode> {
    let output = output_of(rustc)?;
    io::stdout().write_all(output.stdout.trim_ascii_end())?;
    io::stderr().write_all(&output.stderr)?;
    Ok(if output.status.success() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn dependency_file(arguments: &Arguments) -> Option<PathBuf> {
    let folder = arguments.values(&["--out-dir"]).pop()?;
    let name = arguments.values(&["--crate-name"]).pop()?;
    let options = codegen_options(arguments);
    let suffix = options.iter().find_map(|option| option.strip_prefix("extra-filename=")).unwrap_or_default();
    Some(Path::new(folder).join(format!("{name}{suffix}.d")))
}

/// Adds the line that rustc writes for `env!`.
fn depend_on_settings(dependency_file: &Path) -> io::Result<()> {
    let mut file = OpenOptions::new().append(true).open(dependency_file)?;
    writeln!(file, "# env-dep:{SETTINGS_VARIABLE}={}", settings_digest())
}
