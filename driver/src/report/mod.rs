//! `lanejam report`: compiles sources with the plugin, gathers its records, and shows them beside the source.

mod compile;
mod database;
pub mod excerpt;
pub mod findings;
pub mod html;
mod text;

use std::env;
use std::io::Write;
use std::process::ExitCode;

use anyhow::{Result, ensure};

use crate::cli::{Format, ReportArguments};
use crate::records;
use crate::wording::count;
use compile::Unit;
use findings::Report;

pub fn run(arguments: &ReportArguments) -> Result<ExitCode> {
    let report = gather(arguments)?;
    let mut out = anstream::stdout();
    match arguments.format {
        Format::Text => text::write(&mut out, &report, arguments.explain)?,
        Format::Json => writeln!(out, "{}", serde_json::to_string_pretty(&report)?)?,
        Format::Html => writeln!(out, "{}", html::render(&report, arguments.explain)?)?,
    }

    for failure in &report.failures {
        eprintln!("lanejam: {failure}");
    }
    ensure!(report.failures.is_empty(), "the report leaves out {}", count(report.failures.len(), "file"));
    let unmet: Vec<_> = arguments.require.iter().filter_map(|function| report.unmet_requirement(function)).collect();
    for reason in &unmet {
        eprintln!("lanejam: {reason}");
    }
    Ok(if unmet.is_empty() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn gather(arguments: &ReportArguments) -> Result<Report> {
    let here = env::current_dir()?;
    if let Some(path) = &arguments.records {
        return Ok(Report::new(&records::read(path)?, Vec::new(), Vec::new()));
    }
    let mut options = records::user_options()?;
    if arguments.all {
        options += ";all-loops";
    }
    let (mut units, notes) = match &arguments.project {
        Some(path) => database::units(path, &arguments.files)?,
        None => (arguments.files.iter().map(|file| Unit::alone(file, &here)).collect::<Result<_>>()?, Vec::new()),
    };
    for unit in &mut units {
        unit.flags.extend_from_slice(&arguments.flags);
    }
    let (records, failures) = compile::all(&units, &options, &here)?;
    ensure!(failures.len() < units.len(), "{}", failures.join("\n"));
    Ok(Report::new(&records, failures, notes))
}
