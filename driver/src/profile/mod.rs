//! `lanejam profile`: which source loops take a program's time, what was done to each, and what that gained.

mod attribution;
mod descendants;
mod hot_loops;
mod html;
mod lines;
mod measure;
mod only;
mod progress;
mod sampler;
mod text;

use std::io::Write;
use std::process::ExitCode;

use anyhow::Result;

use crate::cli::{Benchmark, Format};
use hot_loops::Profile;

pub fn run(benchmark: &Benchmark, format: Format) -> Result<ExitCode> {
    let profile = Profile::new(measure::measure(benchmark)?);
    let mut out = anstream::stdout();
    match format {
        Format::Text => text::write(&mut out, &profile)?,
        Format::Json => writeln!(out, "{}", serde_json::to_string_pretty(&profile)?)?,
        Format::Html => writeln!(out, "{}", html::render(&profile)?)?,
    }
    Ok(if profile.difference.is_none() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
