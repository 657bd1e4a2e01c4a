//! The `lanejam` command: runs compilers with the plugin, reports what it did, and compares builds.

#![forbid(unsafe_code)]

mod arguments;
mod cache;
mod cli;
mod compare;
mod doctor;
mod language;
mod plugin;
mod process;
mod profile;
mod records;
mod report;
mod toolchain;
mod wording;
mod wrap;

use std::io::{self, Write};
use std::process::ExitCode;

use anyhow::Result;
use clap::{CommandFactory, Parser};

use crate::cli::{Benchmark, Cli, Command};
use crate::toolchain::Tool;

/// Status 1 is kept for findings, such as builds that differ.
const TROUBLE: u8 = 2;

fn main() -> ExitCode {
    let result = match wrap::rustc_line_from_cargo() {
        Some(line) => wrap::rustc_for_cargo(&line),
        None => run(Cli::parse().command),
    };
    result.unwrap_or_else(|error| {
        let reader_left = error.downcast_ref::<io::Error>().is_some_and(|e| e.kind() == io::ErrorKind::BrokenPipe);
        if !reader_left {
            eprintln!("lanejam: {error:#}");
        }
        ExitCode::from(TROUBLE)
    })
}

fn run(command: Command) -> Result<ExitCode> {
    match command {
        Command::Cc(passed) => wrap::clang(Tool::Clang, passed.arguments),
        Command::Cxx(passed) => wrap::clang(Tool::ClangXx, passed.arguments),
        Command::Fc(passed) => wrap::flang(passed.arguments),
        Command::Cargo(passed) => wrap::cargo(&passed.arguments),
        Command::Rustc(passed) => wrap::rustc(&passed.arguments),
        Command::Opt(passed) => wrap::opt(&passed.arguments),
        Command::Flags(wanted) => wrap::print_flags(&wanted),
        Command::Report(arguments) => report::run(&arguments),
        Command::Check(program) => compare::check(&program),
        Command::Bench(Benchmark { program, runs }) => compare::bench(&program, runs),
        Command::Profile { benchmark, format } => profile::run(&benchmark, format),
        Command::Bisect(program) => compare::bisect(&program),
        Command::Doctor => doctor::run(),
        Command::Completions { shell } => {
            // Buffered because `generate` panics on a closed pipe.
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "lanejam", &mut script);
            io::stdout().write_all(&script)?;
            Ok(ExitCode::SUCCESS)
        }
    }
}
