//! Reads a `compile_commands.json`, whichever compiler it was written for.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde::Deserialize;

use super::compile::Unit;
use crate::language::compiler_for;
use crate::toolchain::Tool;
use crate::wording::count;

/// Flags that write into the build folder or hide the sources' real paths, and the flags' values where they follow.
const DROPPED_WITH_VALUE: [&str; 6] = ["-o", "-MF", "-MT", "-MQ", "-MJ", "--serialize-diagnostics"];
const DROPPED_PREFIXES: [&str; 12] = [
    "-o",
    "-M",
    "-Wp,-M",
    "-save-temps",
    "--save-temps",
    "-fsave-optimization-record",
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
        let mut flags = entry.flags().with_context(|| format!("in {shown}, the entry for {}", entry.file.display()))?;
        let level = flags.iter().rev().find_map(|flag| flag.strip_prefix("-O"));
        let is_optimized = matches!(level, Some("2" | "3" | "4" | "fast"));
        flags.extend((!is_optimized).then(|| "-O2".to_owned()));
        let flags = flags.into_iter().map(OsString::from).collect();
        let unit = Unit { compiler, directory: entry.directory, source, flags };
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
    /// The command without the compiler, the source, and whatever would write a file.
    fn flags(&self) -> Result<Vec<String>> {
        ensure!(self.directory.is_dir(), "its folder {} does not exist", self.directory.display());
        let words = match (&self.arguments, &self.command) {
            (Some(arguments), _) => arguments.clone(),
            (None, command) => shlex::split(command.as_ref().context("it has neither `arguments` nor `command`")?)
                .context("its command has an unclosed quote")?,
        };
        let source = resolve(&self.directory, &self.file);
        // The compiler may take several words: `ccache lanejam cc`.
        let mut words = words.into_iter().skip_while(|word| !word.starts_with(['-', '@']));
        let mut flags = Vec::new();
        while let Some(word) = words.next() {
            let is_source = !word.starts_with('-') && resolve(&self.directory, Path::new(&word)) == source;
            let loads_plugin = word.starts_with("-fpass-plugin=") && word.contains("liblanejam");
            if DROPPED_WITH_VALUE.contains(&word.as_str()) {
                words.next();
            } else if let Some(modules) = word.strip_prefix("-J").or(word.strip_prefix("-module-dir")) {
                // Fortran modules are read from there, but written elsewhere.
                flags.push(format!("-I{modules}"));
            } else if !(is_source
                || loads_plugin
                || word == "--"
                || DROPPED_PREFIXES.iter().any(|p| word.starts_with(p)))
            {
                flags.push(word);
            }
        }
        Ok(flags)
    }
}

fn resolve(directory: &Path, file: &Path) -> PathBuf {
    let path = directory.join(file);
    path.canonicalize().unwrap_or(path)
}
