//! Finds the programs that host the plugin. There must be a plugin for their major version of LLVM.

use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, bail};
use regex::bytes::Regex;

use crate::plugin;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Tool {
    Clang,
    ClangXx,
    Flang,
    Opt,
    Rustc,
}

pub struct Compiler {
    pub path: PathBuf,
    pub llvm: u32,
    /// The triple that it compiles for by default, if it was asked.
    default_target: Option<String>,
}

/// What a program says of itself.
pub struct Banner {
    pub llvm_version: String,
    target: Option<String>,
}

impl Compiler {
    /// Whether the code is for x86-64 Linux, given the triple on the command line, if any.
    pub fn has_supported_target(&self, chosen: Option<&str>) -> bool {
        match chosen.or(self.default_target.as_deref()) {
            Some(triple) => (triple.starts_with("x86_64") || triple.starts_with("amd64")) && triple.contains("linux"),
            None => cfg!(all(target_arch = "x86_64", target_os = "linux")),
        }
    }
}

impl Tool {
    pub fn name(self) -> &'static str {
        match self {
            Self::Clang => "clang",
            Self::ClangXx => "clang++",
            Self::Flang => "flang",
            Self::Opt => "opt",
            Self::Rustc => "rustc",
        }
    }

    /// The `lanejam` subcommand that wraps it.
    pub fn subcommand(self) -> &'static str {
        match self {
            Self::Clang => "cc",
            Self::ClangXx => "c++",
            Self::Flang => "fc",
            Self::Opt => "opt",
            Self::Rustc => "rustc",
        }
    }

    fn variable(self) -> &'static str {
        match self {
            Self::Clang => "LANEJAM_CC",
            Self::ClangXx => "LANEJAM_CXX",
            Self::Flang => "LANEJAM_FC",
            Self::Opt => "LANEJAM_OPT",
            Self::Rustc => "RUSTC",
        }
    }

    pub fn find(self) -> Result<Compiler> {
        let name = self.name();
        let variable = self.variable();
        if let Some(chosen) = env::var_os(variable).filter(|chosen| !chosen.is_empty()) {
            let path = which::which(&chosen).ok();
            return self.at(path.with_context(|| format!("{variable} is {chosen:?}, which is not a program"))?);
        }
        for llvm in plugin::llvm_majors() {
            if let Ok(path) = which::which(format!("{name}-{llvm}")) {
                // Trusting the name spares every compilation a process.
                return Ok(Compiler { path, llvm, default_target: None });
            }
        }
        self.at(which::which(name).ok().with_context(|| format!("{name} was not found on PATH; {}", self.remedy()))?)
    }

    /// Asks the program for its version, and fails unless there is a plugin for it.
    pub fn at(self, path: PathBuf) -> Result<Compiler> {
        let Banner { llvm_version, target } = self.banner(&path)?;
        let major = llvm_version.split('.').next().unwrap_or_default();
        if let Some(llvm) = plugin::llvm_majors().find(|llvm| llvm.to_string() == major) {
            return Ok(Compiler { path, llvm, default_target: target });
        }
        let mut remedy = self.remedy();
        if env!("SUPPORTED_LLVM_MAJORS").split(' ').any(|supported| supported == major) {
            remedy += &format!(", or install lanejam again with `--features llvm{major}`");
        }
        let embedded = env!("PLUGIN_LLVM_MAJORS");
        bail!("{} uses LLVM {llvm_version}, but this lanejam is built for LLVM {embedded}; {remedy}", path.display())
    }

    pub fn banner(self, program: &Path) -> Result<Banner> {
        let output = Command::new(program)
            .arg(if self == Self::Rustc { "-vV" } else { "--version" })
            .output()
            .with_context(|| format!("cannot run {}", program.display()))?;
        let field = |pattern: &str| -> Result<_> {
            let found = Regex::new(pattern)?.captures(&output.stdout);
            Ok(found.map(|groups| String::from_utf8_lossy(&groups[1]).into_owned()))
        };
        let llvm_version = field(r"(?-u)(?:clang|flang|flang-new|LLVM) version:? ([0-9.]+)")?
            .with_context(|| format!("{} names no LLVM version; {}", program.display(), self.remedy()))?;
        Ok(Banner { llvm_version, target: field(r"(?m-u)^(?:Target|host): (\S+)")? })
    }

    fn remedy(self) -> String {
        let llvm = plugin::newest_llvm_major();
        let package = match self {
            Self::Clang | Self::ClangXx => "clang",
            Self::Flang => "flang",
            Self::Opt => "llvm",
            Self::Rustc => return format!("choose a Rust toolchain whose `rustc -vV` shows LLVM {llvm}"),
        };
        format!("install {package}-{llvm} or set {} to the path of {} {llvm}", self.variable(), self.name())
    }
}
