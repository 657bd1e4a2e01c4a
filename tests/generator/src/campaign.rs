//! What runs of our own programs and of Csmith's have in common: settings, progress and saved failures.

use std::path::PathBuf;
use std::sync::{Mutex, MutexGuard};

use anyhow::{Context, Result};
use fastrand::Rng;
use lanejam_formats::Options;

use crate::ast::Language;
use crate::compiler::Candidate;
use crate::configuration::Configuration;
use crate::dice::Dice;
use crate::tally::Tally;

#[derive(clap::Args)]
pub struct Settings {
    /// How many programs to try
    #[arg(long, default_value_t = 1000)]
    pub programs: usize,
    /// Decides the programs, their inputs and their flags
    #[arg(long, default_value_t = 1)]
    pub seed: u64,
    /// The number of the first program; with `--programs 1`, repeats one program of an earlier run
    #[arg(long, default_value_t = 0)]
    pub first: usize,
    #[arg(long, default_value = "target/release/liblanejam.so")]
    plugin: PathBuf,
    /// Put the stock compiler in the plugin's place
    #[arg(long)]
    no_plugin: bool,
    /// Run even the programs that the plugin left alone, which are otherwise only compiled
    #[arg(long)]
    run_all: bool,
    /// A flag for the plugin's side only: --flag=-ffast-math
    #[arg(long = "flag", value_name = "FLAG")]
    flags: Vec<String>,
    /// The plugin's options, in place of random ones
    #[arg(long)]
    options: Option<String>,
    /// Start no more programs after this many failures
    #[arg(long, default_value_t = 20)]
    max_failures: usize,
    /// Fail unless this percentage of the programs is transformed
    #[arg(long, default_value_t = 0.0, value_name = "PERCENT")]
    min_transformed: f64,
    /// The folder that failures are written to
    #[arg(long, default_value = "target/fuzz")]
    failures: PathBuf,
    /// Parallel builds; 0 means one for each core
    #[arg(long, default_value_t = 0)]
    jobs: usize,
}

pub struct Campaign {
    pub settings: Settings,
    pub candidate: Candidate,
    tally: Mutex<Tally>,
}

impl Campaign {
    pub fn new(settings: Settings) -> Result<Campaign> {
        settings.options.as_deref().map(str::parse::<Options>).transpose()?;
        let missing = || format!("no plugin at {}: run `cargo build --release` first", settings.plugin.display());
        let plugin = (!settings.no_plugin).then(|| settings.plugin.canonicalize().with_context(missing)).transpose()?;
        rayon::ThreadPoolBuilder::new().num_threads(settings.jobs).build_global()?;
        Ok(Campaign {
            candidate: Candidate {
                plugin,
                flags: settings.flags.clone(),
                runs_all: settings.run_all || settings.no_plugin,
            },
            settings,
            tally: Mutex::default(),
        })
    }

    pub fn numbers(&self) -> std::ops::Range<usize> {
        self.settings.first..self.settings.first + self.settings.programs
    }

    pub fn configuration(&self, batch: usize, language: Language) -> Configuration {
        let drawn = Configuration::draw(Rng::stream(!self.settings.seed, batch), language);
        Configuration { options: self.settings.options.clone().unwrap_or(drawn.options), ..drawn }
    }

    pub fn tally(&self) -> MutexGuard<'_, Tally> {
        self.tally.lock().expect("counting does not panic")
    }

    pub fn has_failed_enough(&self) -> bool {
        self.tally().failed >= self.settings.max_failures
    }

    pub fn count_failure(&self, program: &str, configuration: &Configuration, fault: &impl std::fmt::Display) {
        self.tally().failed += 1;
        println!(
            "FAIL program {program} ({} {}): {fault}",
            configuration.environment(),
            configuration.flags().join(" ")
        );
    }

    /// Prints a line whenever the programs just counted pass a twentieth of the run.
    pub fn show_progress(&self, counted: usize) {
        let (tally, total) = (self.tally(), self.settings.programs);
        let (done, interval) = (tally.programs(), (total / 20).max(100));
        if done % interval < counted {
            eprintln!("{done} of {total}: {} transformed, {} failed", tally.transformed, tally.failed);
        }
    }

    pub fn save(&self, file_name: &str, text: &str) -> Result<()> {
        let path = self.settings.failures.join(file_name);
        std::fs::create_dir_all(&self.settings.failures)?;
        std::fs::write(&path, text).with_context(|| format!("writing {}", path.display()))?;
        println!("wrote {}", path.display());
        Ok(())
    }

    /// Prints the counts, and returns whether the run passed.
    pub fn conclude(&self) -> bool {
        let (tally, wanted) = (self.tally(), self.settings.min_transformed);
        println!("{tally}");
        let enough = tally.percent_transformed() >= wanted;
        if !enough {
            println!("FAIL fewer than {wanted}% were transformed");
        }
        tally.failed == 0 && tally.same + tally.not_run > 0 && enough
    }
}
