//! Compiles source files only for the plugin's records, and writes nothing into the user's folders.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;
use indicatif::{ProgressBar, ProgressStyle};
use lanejam_formats::{OPTIONS_VARIABLE, RECORDS_VARIABLE, Record};
use rayon::prelude::*;
use tempfile::TempDir;

use crate::language::{compiler_for_argument, rustc_defaults};
use crate::process::{run_quietly, wrapped};
use crate::records::{self, Paths};
use crate::toolchain::Tool;
use crate::wrap::DISABLE_VARIABLE;

/// One run of a compiler.
#[derive(PartialEq)]
pub struct Unit {
    pub compiler: Tool,
    pub directory: PathBuf,
    pub source: PathBuf,
    pub flags: Vec<OsString>,
}

impl Unit {
    pub fn alone(source: &Path, directory: &Path) -> Result<Self> {
        let compiler = compiler_for_argument(source)?;
        let optimize = if compiler == Tool::Rustc { "-Copt-level=3" } else { "-O2" };
        Ok(Self { compiler, directory: directory.into(), source: source.into(), flags: vec![optimize.into()] })
    }

    fn compile(&self, options: &str, modules: &Path, here: &Path) -> Result<Vec<Record>> {
        let scratch = TempDir::with_prefix("lanejam-")?;
        let log = scratch.path().join("records");
        fs::write(&log, "")?;
        let mut command = wrapped(self.compiler)?;
        command.current_dir(&self.directory).env(RECORDS_VARIABLE, &log).env_remove(DISABLE_VARIABLE);
        command.env(OPTIONS_VARIABLE, options);
        // Places and names come from -g. ThinLTO would put the pass off until a link that never comes.
        match self.compiler {
            Tool::Rustc => command
                .args(rustc_defaults(&self.source, &self.flags))
                .args(&self.flags)
                .args(["-g", "--crate-type=lib", "--emit=llvm-bc", "-Awarnings"])
                // Small and unused functions are otherwise compiled only where they are called.
                .args(["-Clink-dead-code", "-Ccodegen-units=1"]),
            Tool::Flang => {
                command.arg("-I").arg(modules).args(&self.flags).arg("-module-dir").arg(modules).args(LLVM_FLAGS)
            }
            _ => command.args(&self.flags).args(LLVM_FLAGS).args(["-gcolumn-info", "-Qunused-arguments"]),
        };
        command.arg(&self.source).arg("-o").arg(scratch.path().join("output"));
        let mut paths = Paths::new(&self.directory, here);
        let mut source = self.source.display().to_string();
        paths.shorten(&mut source);
        run_quietly(&mut command, &format!("{source} does not compile"))?;

        let mut records = records::read(&log)?;
        paths.shorten_all(&mut records);
        Ok(records)
    }
}

const LLVM_FLAGS: [&str; 5] = ["-g", "-fno-lto", "-w", "-c", "-emit-llvm"];

/// The records of every unit that compiles, and a message for each that does not.
pub fn all(units: &[Unit], options: &str, here: &Path) -> Result<(Vec<Record>, Vec<String>)> {
    let mut compilers: Vec<_> = units.iter().map(|unit| unit.compiler).collect();
    compilers.sort();
    compilers.dedup();
    for compiler in compilers {
        compiler.find()?;
    }

    let modules = TempDir::with_prefix("lanejam-")?;
    let style = ProgressStyle::with_template("{bar:30} {pos}/{len} {wide_msg}")?;
    let progress = ProgressBar::new(units.len() as u64).with_style(style);
    let compile = |unit: &Unit| {
        progress.set_message(unit.source.file_name().unwrap_or_default().display().to_string());
        let result = unit.compile(options, modules.path(), here);
        progress.inc(1);
        result
    };
    // A Fortran file may use the modules of the files before it.
    let (fortran, independent): (Vec<_>, Vec<_>) = units.iter().partition(|unit| unit.compiler == Tool::Flang);
    let (in_order, in_parallel): (Vec<_>, Vec<_>) = rayon::join(
        || fortran.into_iter().map(compile).collect(),
        || independent.into_par_iter().map(compile).collect(),
    );
    progress.finish_and_clear();

    let (mut records, mut failures) = (Vec::new(), Vec::new());
    for result in in_order.into_iter().chain(in_parallel) {
        match result {
            Ok(found) => records.extend(found),
            Err(error) => failures.push(format!("{error:#}")),
        }
    }
    Ok((records, failures))
}
