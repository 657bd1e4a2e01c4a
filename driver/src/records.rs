//! The command's side of its contract with the plugin: options going in, records coming out.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::{env, fs};

use anyhow::{Context, Result};
use lanejam_formats::{OPTIONS_VARIABLE, Options, Outcome, Record};

/// The user's option string, checked once here rather than by every compiler that is started.
pub fn user_options() -> Result<String> {
    let text = env::var_os(OPTIONS_VARIABLE).unwrap_or_default().to_string_lossy().into_owned();
    text.parse::<Options>().with_context(|| format!("in {OPTIONS_VARIABLE}"))?;
    Ok(text)
}

pub fn read(path: &Path) -> Result<Vec<Record>> {
    let bytes = fs::read(path).with_context(|| format!("cannot read {}", path.display()))?;
    serde_json::Deserializer::from_slice(&bytes)
        .into_iter()
        .collect::<Result<_, _>>()
        .with_context(|| format!("{} is not a file of lanejam's records", path.display()))
}

/// Gives a file one spelling however it was included, relative to the working folder if it lies inside.
pub struct Paths {
    /// Where the compiler ran.
    directory: PathBuf,
    here: PathBuf,
    known: HashMap<String, String>,
}

impl Paths {
    pub fn new(directory: &Path, here: &Path) -> Self {
        Self { directory: directory.into(), here: here.into(), known: HashMap::new() }
    }

    pub fn shorten(&mut self, file: &mut String) {
        let short = self.known.entry(file.clone()).or_insert_with(|| {
            let path = self.directory.join(&file);
            let path = path.canonicalize().unwrap_or_else(|_| path.components().collect());
            path.strip_prefix(&self.here).unwrap_or(&path).display().to_string()
        });
        file.clone_from(short);
    }

    pub fn shorten_all(&mut self, records: &mut [Record]) {
        for file in records.iter_mut().flat_map(files) {
            self.shorten(file);
        }
    }
}

fn files(record: &mut Record) -> Vec<&mut String> {
    let mut places = vec![&mut record.place];
    let mut files = Vec::new();
    match &mut record.outcome {
        Outcome::Refused { culprit, .. } => places.push(culprit),
        Outcome::Included { root_place, .. } => places.push(root_place),
        Outcome::Transformed { .. } | Outcome::LeftToLlvm => {}
    }
    if let Some(survey) = &mut record.survey {
        places.push(&mut survey.parent);
        files.extend(survey.extent.as_mut().map(|extent| &mut extent.file));
    }
    files.extend(places.into_iter().flatten().map(|place| &mut place.file));
    files
}
