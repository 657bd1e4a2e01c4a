//! The command's side of its contract with the plugin: options going in, records coming out.

use std::path::Path;
use std::{env, fs};

use anyhow::{Context, Result};
use lanejam_formats::{OPTIONS_VARIABLE, Options, Outcome, Record};

/// The user's option string, checked once here rather than by every compiler that is started.
pub fn user_options() -> Result<String> {
    let text = env::var_os(OPTIONS_VARIABLE).unwrap_or_default().to_string_lossy().into_owned();
    text.parse::<Options>().with_context(|| format!("in {OPTIONS_VARIABLE}"))?;
    Ok(text)
}

pub fn read(path: &Path) -> Result<Vec<Record>> {
    let bytes = fs::read(path).with_context(|| format!("cannot read {}", path.display()))?;
    serde_json::Deserializer::from_slice(&bytes)
        .into_iter()
        .collect::<Result<_, _>>()
        .with_context(|| format!("{} is not a file of lanejam's records", path.display()))
}

pub fn is_transformed(outcome: &Outcome) -> bool {
    matches!(outcome, Outcome::Transformed { .. })
}

/// What `skip=` and `only=` call this loop.
pub fn selector(record: &Record) -> String {
    format!("{}#{}", record.function, record.number)
}
