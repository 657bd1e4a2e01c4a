//! Reads a `compile_commands.json`, whichever compiler it was written for.

use std::ffi::{OsStr, OsString};
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use serde::Deserialize;

use super::compile::Unit;
use crate::arguments::Arguments;
use crate::language::compiler_for;
use crate::toolchain::Tool;
use crate::wording::count;

/// Flags that write into the build folder or hide the sources' real paths, and the flags' values where they follow.
const DROPPED_WITH_VALUE: [&str; 8] =
    ["-o", "--output", "-MF", "-MT", "-MQ", "-MJ", "--serialize-diagnostics", "-gen-cdb-fragment-path"];
const DROPPED_PREFIXES: &[&str] = &[
    "-o",
    "--output=",
    "-M",
    "-Wp,-M",
    "--write-dependencies",
    "--write-user-dependencies",
    "-fmodule-output",
    "-save-temps",
    "--save-temps",
    "-save-stats",
    "-fsave-optimization-record",
    "-foptimization-record-",
    "-ftime-trace",
    "-fproc-stat-report",
    "-ffile-prefix-map=",
    "-fdebug-prefix-map=",
    "-fdebug-compilation-dir",
    "-ffile-compilation-dir",
    "-fdiagnostics-color",
    "-Werror",
];

#[derive(Deserialize)]
struct Entry {
    directory: PathBuf,
    file: PathBuf,
    arguments: Option<Vec<String>>,
    command: Option<String>,
}

/// The units for the sources under `only`, or for all if it is empty, and notes on how they differ from the build's.
pub fn units(database: &Path, only: &[PathBuf]) -> Result<(Vec<Unit>, Vec<String>)> {
    let path = if database.is_dir() { database.join("compile_commands.json") } else { database.to_owned() };
    let shown = path.display();
    let text = fs::read_to_string(&path).with_context(|| format!("cannot read {shown}"))?;
    let entries: Vec<Entry> = serde_json::from_str(text.trim_start_matches('\u{feff}'))
        .with_context(|| format!("{shown} is not a compilation database"))?;
    let only = only.iter().map(|path| path.canonicalize().with_context(|| format!("cannot find {}", path.display())));
    let only = only.collect::<Result<Vec<_>>>()?;

    let (mut units, mut unoptimized) = (Vec::new(), 0);
    for mut entry in entries {
        entry.directory = path.with_file_name(".").join(&entry.directory);
        let source = resolve(&entry.directory, &entry.file);
        let is_wanted = only.is_empty() || only.iter().any(|prefix| source.starts_with(prefix));
        let Some(compiler) = compiler_for(&source).filter(|&tool| is_wanted && tool != Tool::Rustc) else { continue };
        let mut unit =
            entry.unit(compiler).with_context(|| format!("in {shown}, the entry for {}", entry.file.display()))?;
        let level = unit.flags.iter().rev().find_map(|flag| flag.to_str()?.strip_prefix("-O"));
        let is_optimized = matches!(level, Some("2" | "3" | "4" | "fast"));
        if !is_optimized {
            unit.flags.push("-O2".into());
        }
        if !units.contains(&unit) {
            units.push(unit);
            unoptimized += usize::from(!is_optimized);
        }
    }
    let scope = if only.is_empty() { "" } else { " among the paths given" };
    ensure!(!units.is_empty(), "{shown} lists no C, C++ or Fortran file{scope}");
    let note = (unoptimized > 0)
        .then(|| format!("the build compiles {} without -O2 or -O3; this report adds -O2", count(unoptimized, "file")));
    Ok((units, note.into_iter().collect()))
}

impl Entry {
    fn unit(&self, compiler_by_extension: Tool) -> Result<Unit> {
        ensure!(self.directory.is_dir(), "its folder {} does not exist", self.directory.display());
        let source = resolve(&self.directory, &self.file);
        let mut words = Arguments::of_llvm(&self.command_line()?, &self.directory).words;
        words.retain(|word| is_flag(word) || resolve(&self.directory, Path::new(word)) != source);

        // The compiler may take several words: `ccache lanejam cc`.
        let first_flag = words.iter().position(|word| is_flag(word)).unwrap_or(words.len());
        let flags = words.split_off(first_flag);
        // `g++ x.c` compiles C++.
        let compiler = if compiler_by_extension == Tool::Clang && words.iter().any(|word| names_cxx_compiler(word)) {
            Tool::ClangXx
        } else {
            compiler_by_extension
        };
        Ok(Unit { compiler, directory: self.directory.clone(), source, flags: without_outputs(flags) })
    }

    fn command_line(&self) -> Result<Vec<OsString>> {
        let words = match (&self.arguments, &self.command) {
            (Some(arguments), _) => arguments.clone(),
            (None, Some(command)) => shlex::split(command).context("its command has an unclosed quote")?,
            (None, None) => bail!("it has neither `arguments` nor `command`"),
        };
        Ok(words.into_iter().map(OsString::from).collect())
    }
}

/// Includes a response file that could not be read, which the compiler will report.
fn is_flag(word: &OsStr) -> bool {
    matches!(word.as_encoded_bytes().first(), Some(b'-' | b'@'))
}

fn names_cxx_compiler(word: &OsStr) -> bool {
    let name = Path::new(word).file_name().unwrap_or_default().to_string_lossy();
    name.contains("++") || ["icpc", "icpx", "mpicxx", "CC"].contains(&name.as_ref())
}

/// Leaves out whatever would write a file, and the plugin, which the wrapper adds.
fn without_outputs(flags: Vec<OsString>) -> Vec<OsString> {
    let mut kept = Vec::new();
    let mut flags = flags.into_iter();
    while let Some(flag) = flags.next() {
        let text = flag.to_string_lossy();
        let loads_plugin = text.starts_with("-fpass-plugin=") && text.contains("liblanejam");
        let is_dropped = loads_plugin || text == "--" || DROPPED_PREFIXES.iter().any(|start| text.starts_with(start));
        if DROPPED_WITH_VALUE.contains(&text.as_ref()) {
            flags.next();
        } else if let Some(modules) = text.strip_prefix("-J").or(text.strip_prefix("-module-dir")) {
            // Fortran modules are read from there, but written elsewhere.
            kept.push(format!("-I{modules}").into());
        } else if !is_dropped {
            kept.push(flag);
        }
    }
    kept
}

fn resolve(directory: &Path, file: &Path) -> PathBuf {
    let path = directory.join(file);
    path.canonicalize().unwrap_or(path)
}
