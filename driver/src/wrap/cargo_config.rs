//! Finds the wrapper that cargo would put around rustc, which `lanejam cargo` displaces and so must run itself.

use std::env;
use std::ffi::OsString;
use std::path::{self, Path, PathBuf};

use anyhow::{Context, Result};
use cargo_config2::{Config, de};

use crate::arguments::Arguments;

/// Cargo's order: `RUSTC_WRAPPER`, the last `--config` that names one, then other variables and the files.
pub fn rustc_wrapper(given: &[OsString]) -> Result<Option<PathBuf>> {
    let arguments = Arguments { words: given.iter().take_while(|&word| word != "--").cloned().collect() };
    if env::var_os("RUSTC_WRAPPER").is_none() {
        for setting in arguments.values(&["--config"]).into_iter().rev() {
            if let Some(wrapper) = wrapper_in_setting(setting)? {
                return Ok(Some(wrapper));
            }
        }
    }
    Ok(Config::load_with_cwd(configured_folder(&arguments)?)?.build.rustc_wrapper)
}

/// The folder in and above which cargo looks for `.cargo/config.toml`. `cargo install` ignores the current one.
fn configured_folder(arguments: &Arguments) -> Result<PathBuf> {
    let here = env::current_dir()?;
    let settings = arguments.values(&["--config", "--color", "-Z"]);
    let subcommand = arguments.texts().find(|word| !word.starts_with(['-', '+']) && !settings.contains(word));
    if subcommand != Some("install") {
        return Ok(here);
    }
    match arguments.values(&["--path"]).pop() {
        Some(path) => Ok(here.join(path).canonicalize().unwrap_or(here)),
        None => {
            let config = Config::load_with_cwd(&here)?;
            Ok(config.cargo_home().context("there is no home folder; set CARGO_HOME")?.to_owned())
        }
    }
}

/// The value of `--config` is a file or a line of TOML. A line that is wrong is left for cargo to report.
fn wrapper_in_setting(setting: &str) -> Result<Option<PathBuf>> {
    if Path::new(setting).is_file() {
        let file = path::absolute(setting)?;
        // Paths in a file are relative to the folder above the file's own, as in `.cargo/config.toml`.
        let base = file.ancestors().nth(2).unwrap_or(Path::new("/"));
        return Ok(wrapper_in(de::Config::load_file(&file)?, base));
    }
    let here = env::current_dir()?;
    Ok(toml::from_str(setting).ok().and_then(|config| wrapper_in(config, &here)))
}

fn wrapper_in(config: de::Config, base: &Path) -> Option<PathBuf> {
    let program = config.build.rustc_wrapper?.val;
    // A bare name is looked up on the path.
    Some(if program.contains('/') { base.join(program) } else { program.into() })
}
