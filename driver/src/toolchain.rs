//! Finds the programs that host the plugin. Their LLVM major version must be the plugin's.

use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, bail};
use regex::bytes::Regex;

use crate::plugin::LLVM_MAJOR;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Tool {
    Clang,
    ClangXx,
    Flang,
    Opt,
    Rustc,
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

    pub fn find(self) -> Result<PathBuf> {
        let (name, variable) = (self.name(), self.variable());
        let program = if let Some(chosen) = env::var_os(variable).filter(|chosen| !chosen.is_empty()) {
            which::which(&chosen).ok().with_context(|| format!("{variable} is {chosen:?}, which is not a program"))?
        } else if let Ok(versioned) = which::which(format!("{name}-{LLVM_MAJOR}")) {
            // Trusting the name spares every compilation a process.
            return Ok(versioned);
        } else {
            which::which(name).ok().with_context(|| format!("{name} was not found on PATH; {}", self.remedy()))?
        };
        self.require_matching_llvm(&program)?;
        Ok(program)
    }

    pub fn require_matching_llvm(self, program: &Path) -> Result<()> {
        let version = self.llvm_version(program)?;
        let major = version.split('.').next().unwrap_or_default();
        if major == LLVM_MAJOR {
            return Ok(());
        }
        let rebuild = match major {
            "22" | "23" => format!(", or install lanejam again with `--features llvm{major}`"),
            _ => String::new(),
        };
        let (program, remedy) = (program.display(), self.remedy());
        bail!("{program} uses LLVM {version}, but the plugin is built for LLVM {LLVM_MAJOR}; {remedy}{rebuild}")
    }

    pub fn llvm_version(self, program: &Path) -> Result<String> {
        let output = Command::new(program)
            .arg(if self == Self::Rustc { "-vV" } else { "--version" })
            .output()
            .with_context(|| format!("cannot run {}", program.display()))?;
        let banner = Regex::new(r"(?-u)(?:clang|flang|flang-new|LLVM) version:? ([0-9.]+)")?;
        let version = banner
            .captures(&output.stdout)
            .with_context(|| format!("{} names no LLVM version; {}", program.display(), self.remedy()))?;
        Ok(String::from_utf8_lossy(&version[1]).into_owned())
    }

    fn remedy(self) -> String {
        let package = match self {
            Self::Clang | Self::ClangXx => "clang",
            Self::Flang => "flang",
            Self::Opt => "llvm",
            Self::Rustc => return format!("choose a Rust toolchain whose `rustc -vV` shows LLVM {LLVM_MAJOR}"),
        };
        format!("install {package}-{LLVM_MAJOR} or set {} to the path of {} {LLVM_MAJOR}", self.variable(), self.name())
    }
}
