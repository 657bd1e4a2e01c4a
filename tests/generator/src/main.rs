//! Generates C and Fortran programs, builds them with and without the plugin, and compares the results bit for bit.

mod ast;
mod campaign;
mod compiler;
mod configuration;
mod csmith;
mod dice;
mod execute;
mod fuzz;
mod grammar;
mod print;
mod reproducer;
mod scalar;
mod shrink;
mod signature;
mod tally;
mod trial;

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use clap::Parser;

use campaign::{Campaign, Settings};
use fuzz::Selection;

#[derive(Parser)]
#[command(about, args_override_self = true)]
enum Command {
    /// Compare builds of generated loops and nests
    Loops {
        #[command(flatten)]
        settings: Settings,
        #[command(flatten)]
        selection: Selection,
        /// How many failures to shrink; the others are saved as they are
        #[arg(long, default_value_t = 4)]
        shrink: usize,
    },
    /// Compare builds of Csmith's programs
    Csmith {
        #[command(flatten)]
        settings: Settings,
        /// The folder that holds csmith.h
        #[arg(long, default_value = "/usr/include/csmith")]
        headers: PathBuf,
    },
    /// Print generated programs
    Show {
        #[arg(long, default_value_t = 1)]
        seed: u64,
        #[command(flatten)]
        selection: Selection,
        /// The programs' numbers
        #[arg(required = true)]
        numbers: Vec<usize>,
    },
    #[command(hide = true)]
    Worker { job: PathBuf },
}

fn main() -> Result<ExitCode> {
    match Command::parse() {
        Command::Loops { settings, selection, shrink } => {
            return conduct(settings, |campaign| fuzz::run(campaign, &selection, shrink));
        }
        Command::Csmith { settings, headers } => return conduct(settings, |campaign| csmith::run(campaign, &headers)),
        Command::Show { seed, selection, numbers } => show(seed, &selection, &numbers)?,
        Command::Worker { job } => execute::work(&job)?,
    }
    Ok(ExitCode::SUCCESS)
}

fn show(seed: u64, selection: &Selection, numbers: &[usize]) -> Result<()> {
    let programs: Vec<_> = numbers.iter().map(|&number| selection.program(seed, number)).collect::<Result<_>>()?;
    let numbered: Vec<_> = numbers.iter().copied().zip(&programs).collect();
    for unit in numbered.chunk_by(|(_, a), (_, b)| a.language == b.language) {
        print!("{}", print::unit(unit[0].1.language, unit));
    }
    Ok(())
}

fn conduct(settings: Settings, run: impl FnOnce(&Campaign) -> Result<()>) -> Result<ExitCode> {
    let campaign = Campaign::new(settings)?;
    run(&campaign)?;
    Ok(if campaign.conclude() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
