//! The report's content, in the shape of its JSON form: one finding for each source loop and outcome.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::path::Path;

use lanejam_formats::{Outcome, Place, Record};
use serde::Serialize;

use crate::records::{is_transformed, selector};
use crate::symbol::{is_named, source_name};
use crate::wording::count;

#[derive(Serialize)]
pub struct Report {
    pub loops: Vec<Finding>,
    pub summary: Summary,
    /// A message for each file that does not compile.
    pub failures: Vec<String>,
    pub notes: Vec<String>,
}

#[derive(Serialize)]
pub struct Finding {
    pub place: Option<Place>,
    /// More than one where the loop was inlined or is part of a template.
    pub functions: Vec<Function>,
    #[serde(flatten)]
    pub outcome: Outcome,
    pub explanation: Vec<String>,
}

#[derive(PartialEq, Serialize)]
pub struct Function {
    pub name: String,
    pub symbol: String,
    pub selector: String,
}

#[derive(Serialize)]
pub struct Summary {
    pub transformed: usize,
    pub refused: usize,
    /// The commonest first.
    pub obstacles: Vec<Tally>,
}

#[derive(Serialize)]
pub struct Tally {
    pub kind: String,
    pub loops: usize,
}

impl Report {
    pub fn new(mut records: Vec<Record>, failures: Vec<String>, notes: Vec<String>) -> Self {
        records.sort_by_cached_key(|record| {
            let place = record.place.as_ref().map(|place| (place.file.clone(), place.line, place.column));
            (place.is_none(), place, record.function.clone(), record.number)
        });
        let mut loops: Vec<Finding> = Vec::new();
        for record in records {
            let function =
                Function { name: source_name(&record.function), selector: selector(&record), symbol: record.function };
            // A place without source is inside a library's iterator, say, and may stand for unrelated loops.
            let has_source = record.place.as_ref().is_some_and(|place| Path::new(&place.file).is_file());
            let twin = loops.iter_mut().rev().take_while(|found| found.place == record.place).find(|found| {
                read_alike(&found.outcome, &record.outcome) && (has_source || found.functions.contains(&function))
            });
            match twin {
                Some(twin) if twin.functions.contains(&function) => {}
                Some(twin) => twin.functions.push(function),
                None => loops.push(Finding {
                    place: record.place,
                    functions: vec![function],
                    outcome: record.outcome,
                    explanation: record.explanation,
                }),
            }
        }
        Self { summary: Summary::of(&loops), loops, failures, notes }
    }

    /// Why `--require` fails for this function, if it does.
    pub fn unmet_requirement(&self, wanted: &str) -> Option<String> {
        let own = |found: &&Finding| found.functions.iter().any(|function| is_named(&function.symbol, wanted));
        let mut own_loops = self.loops.iter().filter(own).peekable();
        if own_loops.peek().is_none() {
            return Some(format!("no function `{wanted}` has a candidate loop; if it was inlined, require its caller"));
        }
        (!own_loops.any(|found| is_transformed(&found.outcome))).then(|| format!("the loops of `{wanted}` stay scalar"))
    }
}

/// Inlined and unswitched copies of a loop differ only in details, such as which call is in the way.
fn read_alike(a: &Outcome, b: &Outcome) -> bool {
    match (a, b) {
        (Outcome::Transformed { summary: a, .. }, Outcome::Transformed { summary: b, .. }) => a == b,
        (Outcome::Refused { kind: a, .. }, Outcome::Refused { kind: b, .. }) => a == b,
        _ => false,
    }
}

impl Finding {
    /// "`fill`", or "`fill` and 2 other functions".
    pub fn owners(&self) -> String {
        let mut names: Vec<_> = self.functions.iter().map(|function| &function.name).collect();
        names.dedup();
        match names.len() - 1 {
            0 => format!("`{}`", names[0]),
            others => format!("`{}` and {}", names[0], count(others, "other function")),
        }
    }
}

impl Summary {
    fn of(loops: &[Finding]) -> Self {
        let mut kinds = BTreeMap::<&str, usize>::new();
        for found in loops {
            if let Outcome::Refused { kind, .. } = &found.outcome {
                *kinds.entry(kind).or_default() += 1;
            }
        }
        let refused = kinds.values().sum();
        let mut obstacles: Vec<_> = kinds.into_iter().map(|(kind, loops)| Tally { kind: kind.into(), loops }).collect();
        obstacles.sort_by_key(|tally| Reverse(tally.loops));
        Self { transformed: loops.len() - refused, refused, obstacles }
    }

    pub fn headline(&self) -> String {
        match self.transformed + self.refused {
            0 => "no candidate loops".to_owned(),
            all => format!(
                "{}: {} transformed, {} left alone",
                count(all, "candidate loop"),
                self.transformed,
                self.refused
            ),
        }
    }
}
