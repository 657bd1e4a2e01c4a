//! Commands that stand in for a compiler and add the flags that load the plugin.

mod linking;
mod llvm;
mod rust;
mod vocl;

use std::env;
use std::io::{self, Write};
use std::process::ExitCode;

use anyhow::Result;

use crate::cli::WantedFlags;
use crate::plugin::Plugin;
pub use llvm::{clang, flang, opt};
pub use rust::{cargo, rustc};

/// Set to anything but the empty string, it makes the compiler wrappers leave the plugin out.
pub const DISABLE_VARIABLE: &str = "LANEJAM_DISABLE";

fn plugin_unless_disabled() -> Result<Option<Plugin>> {
    env::var_os(DISABLE_VARIABLE).is_none_or(|value| value.is_empty()).then(Plugin::locate).transpose()
}

pub fn print_flags(wanted: &WantedFlags) -> Result<ExitCode> {
    let plugin = Plugin::locate()?;
    let flags = match wanted {
        WantedFlags { link: true, .. } => [linking::USE_LLD.into(), plugin.linker_flag()].join(" ".as_ref()),
        WantedFlags { rust: true, .. } => plugin.rustc_flag(),
        WantedFlags { plugin: true, .. } => plugin.path.into(),
        _ => plugin.compiler_flag(),
    };
    writeln!(io::stdout(), "{}", flags.display())?;
    Ok(ExitCode::SUCCESS)
}
