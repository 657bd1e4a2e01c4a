//! `lanejam cargo` and `lanejam rustc`.

use std::env;
use std::ffi::OsString;
use std::process::{Command, ExitCode};

use anyhow::{Context, Result};
use cargo_config2::{Config, ResolveOptions};

use super::plugin_unless_disabled;
use crate::process::become_program;
use crate::records::user_options;
use crate::toolchain::Tool;

/// Lets a stable rustc accept `-Zllvm-plugins`.
const BOOTSTRAP_VARIABLE: &str = "RUSTC_BOOTSTRAP";

pub fn rustc(arguments: &[OsString]) -> Result<ExitCode> {
    let mut command = Command::new(Tool::Rustc.find()?);
    if let Some(plugin) = plugin_unless_disabled()? {
        command.env(BOOTSTRAP_VARIABLE, "1").arg(plugin.rustc_flag());
    }
    become_program(command.args(arguments))
}

pub fn cargo(arguments: &[OsString]) -> Result<ExitCode> {
    let mut command = Command::new(which::which("cargo").ok().context("cargo was not found on PATH")?);
    command.args(arguments);
    let Some(plugin) = plugin_unless_disabled()? else { return become_program(&mut command) };

    let words: Vec<_> = arguments.iter().filter_map(|word| word.to_str()).take_while(|word| *word != "--").collect();
    let mut resolution = ResolveOptions::default();
    if let Some(toolchain) = words.first().and_then(|word| word.strip_prefix('+')) {
        resolution = resolution.rustc(cargo_config2::PathAndArgs::new(rustc_of(toolchain)?));
    }
    let config = Config::load_with_options(env::current_dir()?, resolution)?;
    let rustc = config.rustc();
    // Behind a wrapper such as sccache, rustc is the last argument.
    Tool::Rustc.require_matching_llvm(rustc.args.last().map_or(&rustc.path, |last| last.as_ref()))?;

    // The variable replaces every other source of flags, so it must repeat what cargo would have used.
    let targets = config.build_target_for_config(target_argument(&words))?;
    let mut flags = config.rustflags(targets.first().context("cargo has no target")?)?.unwrap_or_default();
    flags.push(plugin.rustc_flag().to_string_lossy());
    let options = user_options()?;
    if !options.is_empty() {
        // Cargo rebuilds when flags change, but knows nothing of the plugin's environment.
        flags.push(format!("--cfg=lanejam_options={options:?}"));
    }
    become_program(command.env(BOOTSTRAP_VARIABLE, "1").env("CARGO_ENCODED_RUSTFLAGS", flags.encode()?))
}

fn target_argument<'a>(words: &[&'a str]) -> Option<&'a str> {
    let separate = words.windows(2).find(|pair| pair[0] == "--target").map(|pair| pair[1]);
    separate.or_else(|| words.iter().find_map(|word| word.strip_prefix("--target=")))
}

fn rustc_of(toolchain: &str) -> Result<String> {
    let output = Command::new("rustup").args(["which", "--toolchain", toolchain, "rustc"]).output();
    let output = output.ok().filter(|output| output.status.success());
    let path = output.with_context(|| format!("rustup has no toolchain `{toolchain}`"))?.stdout;
    Ok(String::from_utf8_lossy(&path).trim_end().to_owned())
}
