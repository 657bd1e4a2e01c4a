//! Running other programs.

use std::env;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Command, ExitCode, Output};

use anyhow::{Context, Result, ensure};

use crate::toolchain::Tool;

/// A tool run through this program's own wrapper, so that reports and checks see what a real build would.
pub fn wrapped(tool: Tool) -> Result<Command> {
    let mut command = Command::new(env::current_exe()?);
    command.arg(tool.subcommand());
    Ok(command)
}

pub fn shell(script: &str) -> Command {
    let mut command = Command::new("sh");
    command.args(["-c", script]);
    command
}

/// Replaces this process, which passes streams, signals and the exit status through. Returns only on failure.
pub fn become_program(command: &mut Command) -> Result<ExitCode> {
    Err(command.exec()).with_context(|| cannot_run(command))
}

/// Like [`become_program`], for a caller that must clean up afterwards.
pub fn run_in_foreground(command: &mut Command) -> Result<ExitCode> {
    let status = command.status().with_context(|| cannot_run(command))?;
    let code = status.code().unwrap_or_else(|| 128 + status.signal().unwrap_or_default());
    Ok(ExitCode::from(code as u8))
}

/// Runs a command with empty input, and keeps what it prints.
pub fn output_of(command: &mut Command) -> Result<Output> {
    command.output().with_context(|| cannot_run(command))
}

/// Shows what the command printed only if it fails, after `failure`.
pub fn run_quietly(command: &mut Command, failure: &str) -> Result<()> {
    let output = output_of(command)?;
    let printed = [output.stdout, output.stderr].concat();
    ensure!(output.status.success(), "{failure} ({})\n{}", output.status, String::from_utf8_lossy(&printed).trim_end());
    Ok(())
}

fn cannot_run(command: &Command) -> String {
    format!("cannot run {}", command.get_program().display())
}
