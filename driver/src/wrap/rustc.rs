//! `lanejam rustc`, and what any run of rustc needs to load the plugin.
//!
//! The flag for that is unstable. A stable rustc accepts it under `RUSTC_BOOTSTRAP`, but then behaves as a nightly one
//! does, so further flags take that back.

use std::ffi::OsString;
use std::path::Path;
use std::process::{Command, ExitCode};
use std::{env, fs, iter};

use anyhow::{Context, Result};
use tempfile::TempDir;

use super::{caches, is_disabled};
use crate::arguments::Arguments;
use crate::plugin::Plugin;
use crate::process::{become_program, output_of};
use crate::toolchain::{Compiler, Tool};

const BOOTSTRAP_VARIABLE: &str = "RUSTC_BOOTSTRAP";
const LIBRARY_PATH_VARIABLE: &str = "LD_LIBRARY_PATH";
const NO_NIGHTLY_FEATURES: &str = "-Zallow-features=";

pub fn rustc(given: &[OsString]) -> Result<ExitCode> {
    let rustc = Tool::Rustc.find()?;
    let mut command = Command::new(&rustc.path);
    command.args(given);
    let arguments = Arguments::of_rustc(given);
    if would_vectorize(&arguments) {
        add_plugin(&mut command, &rustc, &arguments)?;
    }
    become_program(&mut command)
}

/// False for debug builds, for build scripts and their probes of the compiler, and for cargo's questions.
pub fn would_vectorize(arguments: &Arguments) -> bool {
    let options = codegen_options(arguments);
    let level = options.iter().rev().find_map(|option| option.strip_prefix("opt-level="));
    matches!(level, Some("2" | "3"))
        && !options.iter().any(|option| option == "no-vectorize-loops")
        && !arguments.values(&["--print"]).contains(&"cfg")
        && !is_disabled()
}

/// Each `-C` option, in one spelling.
pub fn codegen_options(arguments: &Arguments) -> Vec<String> {
    let mut options = Vec::new();
    let mut words = arguments.texts();
    while let Some(word) = words.next() {
        let option = match word {
            "-O" => Some("opt-level=3"),
            "-C" | "--codegen" => words.next(),
            _ => word.strip_prefix("-C").or(word.strip_prefix("--codegen=")),
        };
        if let Some(option) = option {
            let (name, value) = option.split_at(option.find('=').unwrap_or(option.len()));
            options.push(name.replace('_', "-") + value);
        }
    }
    options
}

/// Appends to a command that ends in rustc's arguments. Adds nothing for an unsupported target.
pub fn add_plugin(command: &mut Command, rustc: &Compiler, arguments: &Arguments) -> Result<()> {
    let triple = arguments.values(&["--target"]).pop().filter(|&triple| triple != "host-tuple");
    if !rustc.has_supported_target(triple) {
        return Ok(());
    }
    name_plugin(command, &Plugin::locate(rustc.llvm)?)?;
    command.arg(caches::rustc_flag());

    let crate_name = arguments.values(&["--crate-name"]).pop();
    if accepts_unstable_flags(&rustc.path, crate_name)? {
        return Ok(());
    }
    // Naming the crate keeps any compiler that a macro runs stable.
    command.env(BOOTSTRAP_VARIABLE, crate_name.unwrap_or("1")).arg(NO_NIGHTLY_FEATURES);
    let names_mangling = codegen_options(arguments).iter().any(|option| option.starts_with("symbol-mangling-version"));
    if !names_mangling && has_legacy_mangling(&rustc.path)? {
        command.args(["-Zunstable-options", "-Csymbol-mangling-version=legacy"]);
    }
    Ok(())
}

/// A path that rustc would split is given as a file name, which the dynamic loader looks up.
fn name_plugin(command: &mut Command, plugin: &Plugin) -> Result<()> {
    if let Some(flag) = plugin.rustc_flag() {
        command.arg(flag);
        return Ok(());
    }
    let folder = plugin.path.parent().context("the plugin has no folder")?;
    let name = plugin.path.file_name().context("the plugin has no name")?;
    let others = env::var_os(LIBRARY_PATH_VARIABLE).filter(|paths| !paths.is_empty());
    let folders = iter::once(folder.to_owned()).chain(others.iter().flat_map(env::split_paths));
    command.env(LIBRARY_PATH_VARIABLE, env::join_paths(folders)?).arg(format!("-Zllvm-plugins={}", name.display()));
    Ok(())
}

/// True of a nightly rustc, and where the user has set `RUSTC_BOOTSTRAP` for this crate.
fn accepts_unstable_flags(rustc: &Path, crate_name: Option<&str>) -> Result<bool> {
    let mut probe = Command::new(rustc);
    probe.args([NO_NIGHTLY_FEATURES, "--print=sysroot"]);
    if let Some(name) = crate_name {
        probe.args(["--crate-name", name]);
    }
    Ok(output_of(&mut probe)?.status.success())
}

/// Nightly's default has been v0 for longer than stable's.
fn has_legacy_mangling(rustc: &Path) -> Result<bool> {
    let folder = TempDir::with_prefix("lanejam-")?;
    let source = folder.path().join("probe.rs");
    fs::write(&source, "pub static PROBE: u8 = 0;")?;
    let mut probe = Command::new(rustc);
    probe.args(["--crate-type=lib", "--emit=llvm-ir=-", "--out-dir"]).arg(folder.path()).arg(source);
    Ok(String::from_utf8_lossy(&output_of(&mut probe)?.stdout).contains("@_ZN5probe"))
}
