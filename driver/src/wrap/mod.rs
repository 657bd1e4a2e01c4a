//! Commands that stand in for a compiler and add the flags that load the plugin.

mod caches;
mod cargo;
mod cargo_config;
mod linking;
mod llvm;
mod rustc;
mod vocl;

use std::env;
use std::io::{self, Write};
use std::process::ExitCode;

use anyhow::{Context, Result};

use crate::cli::WantedFlags;
use crate::plugin::{self, Plugin};
use crate::toolchain::Tool;
pub use cargo::{cargo, rustc_for_cargo, rustc_line_from_cargo};
pub use llvm::{clang, flang, opt};
pub use rustc::rustc;

/// Set to anything but the empty string, it makes the compiler wrappers leave the plugin out.
pub const DISABLE_VARIABLE: &str = "LANEJAM_DISABLE";

fn is_disabled() -> bool {
    env::var_os(DISABLE_VARIABLE).is_some_and(|value| !value.is_empty())
}

pub fn print_flags(wanted: &WantedFlags) -> Result<ExitCode> {
    let tool = if wanted.rust { Tool::Rustc } else { Tool::Clang };
    // The user may be about to name a compiler that is not on the path.
    let found = || tool.find().map_or(plugin::newest_llvm_major(), |compiler| compiler.llvm);
    let plugin = Plugin::locate(wanted.llvm.unwrap_or_else(found))?;
    let flags = match wanted {
        WantedFlags { link: true, .. } => {
            let flags = [vec![linking::USE_LLD.into()], plugin.linker_flags(), vec![caches::linker_flag()]];
            flags.concat().join(" ".as_ref())
        }
        WantedFlags { rust: true, .. } => plugin.rustc_flag().with_context(|| {
            let path = plugin.path.display();
            format!("rustc splits {path} at its spaces; use `lanejam cargo` or `lanejam rustc`, or move XDG_CACHE_HOME")
        })?,
        WantedFlags { plugin: true, .. } => plugin.path.into(),
        _ => plugin.compiler_flag(),
    };
    writeln!(io::stdout(), "{}", flags.display())?;
    Ok(ExitCode::SUCCESS)
}
