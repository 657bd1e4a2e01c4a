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
use measure::Measured;

pub fn run(benchmark: &Benchmark, format: Format) -> Result<ExitCode> {
    let profile = match measure::measure(benchmark)? {
        Measured::Alike(measurements) => Profile::new(*measurements),
        Measured::Different(difference) => {
            eprintln!("lanejam: with the plugin, {difference}\n`lanejam bisect` finds the loop that causes this");
            return Ok(ExitCode::FAILURE);
        }
    };
    let mut out = anstream::stdout();
    match format {
        Format::Text => text::write(&mut out, &profile)?,
        Format::Json => writeln!(out, "{}", serde_json::to_string_pretty(&profile)?)?,
        Format::Html => writeln!(out, "{}", html::render(&profile)?)?,
    }
    Ok(ExitCode::SUCCESS)
}
