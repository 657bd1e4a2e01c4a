//! The commands that build the program under comparison.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Result, ensure};

use crate::cli::Program;
use crate::language::{compiler_for_argument, rustc_defaults};
use crate::process::{shell, wrapped};
use crate::toolchain::Tool;

/// The name of a program that is built from files.
pub const EXECUTABLE: &str = "a.out";

/// A command, and what to say if it fails.
pub type Step = (Command, String);

pub fn steps(program: &Program, out: &Path) -> Result<Vec<Step>> {
    if let Some(script) = &program.build {
        return Ok(vec![(shell(script), format!("`{script}` failed"))]);
    }
    let compilers = program.files.iter().map(|file| compiler_for_argument(file)).collect::<Result<Vec<_>>>()?;
    if compilers.contains(&Tool::Rustc) {
        ensure!(compilers.len() == 1, "a Rust program is one FILE, its crate root; for more, use --build and --run");
        return Ok(vec![rust_step(&program.files[0], &program.flags, out)?]);
    }

    let mut steps = Vec::new();
    let mut objects = Vec::<PathBuf>::new();
    for (source, &compiler) in program.files.iter().zip(&compilers) {
        let object = out.join(format!("{}.o", objects.len()));
        let mut command = wrapped(compiler)?;
        // -g gives the records their places. The flags include the linker's, which a compiler would warn about.
        command.args(["-O2", "-g", "-Qunused-arguments"]).args(&program.flags);
        if compiler == Tool::Flang {
            command.arg("-module-dir").arg(out);
        }
        command.arg("-c").arg(source).arg("-o").arg(&object);
        steps.push((command, format!("{} does not compile", source.display())));
        objects.push(object);
    }

    let linker = [Tool::Flang, Tool::ClangXx].into_iter().find(|tool| compilers.contains(tool)).unwrap_or(Tool::Clang);
    let mut command = wrapped(linker)?;
    command.args(["-O2", "-Qunused-arguments"]).args(objects).args(&program.flags).arg("-lm");
    command.args((linker == Tool::Flang && compilers.contains(&Tool::ClangXx)).then_some("-lstdc++"));
    command.arg("-o").arg(out.join(EXECUTABLE));
    steps.push((command, "the program does not link".to_owned()));
    Ok(steps)
}

fn rust_step(source: &Path, flags: &[OsString], out: &Path) -> Result<Step> {
    let mut command = wrapped(Tool::Rustc)?;
    command.args(["-Copt-level=3", "-g"]).args(rustc_defaults(source, flags)).args(flags);
    command.arg(source).arg("-o").arg(out.join(EXECUTABLE));
    Ok((command, format!("{} does not compile", source.display())))
}
