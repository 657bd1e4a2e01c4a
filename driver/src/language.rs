//! Which compiler a source file needs.

use std::ffi::OsString;
use std::path::Path;

use anyhow::{Context, Result, ensure};

use crate::toolchain::Tool;

/// Without cargo, rustc assumes the 2015 edition and rejects file names that are not identifiers. It also rejects a
/// repeated option, so these are the defaults that `flags` leave open.
pub fn rustc_defaults(source: &Path, flags: &[OsString]) -> impl Iterator<Item = String> {
    let stem = source.file_stem().unwrap_or_default().to_string_lossy();
    let defaults = [("--edition", "2021".into()), ("--crate-name", stem.replace(|c: char| !c.is_alphanumeric(), "_"))];
    let is_open = |option: &str| flags.iter().all(|flag| !flag.as_encoded_bytes().starts_with(option.as_bytes()));
    defaults.into_iter().filter_map(move |(option, value)| is_open(option).then(|| format!("{option}={value}")))
}

pub fn compiler_for(source: &Path) -> Option<Tool> {
    match source.extension()?.to_str()? {
        "c" | "i" => Some(Tool::Clang),
        "C" | "cc" | "cp" | "cpp" | "CPP" | "cxx" | "c++" | "cppm" | "ii" => Some(Tool::ClangXx),
        "rs" => Some(Tool::Rustc),
        other => ["f", "for", "ftn", "fpp", "f77", "f90", "f95", "f03", "f08", "f18"]
            .contains(&other.to_ascii_lowercase().as_str())
            .then_some(Tool::Flang),
    }
}

/// The compiler for a file that the user named, where a missing or unknown file is an error.
pub fn compiler_for_argument(source: &Path) -> Result<Tool> {
    ensure!(source.is_file(), "{} is not a file", source.display());
    compiler_for(source).with_context(|| format!("{} is not named as a C, C++, Fortran or Rust file", source.display()))
}
