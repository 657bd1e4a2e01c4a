//! Decides to which source loop a sampled instruction belongs.
//!
//! ```c
//! for (i = 0; i < n; i++)       // the outer loop has the time of this line and the next
//!   s[i] = clamp(s[i]);         // and of `clamp`, if that was inlined
//! ```
//!
//! An instruction belongs to the smallest loop whose text holds its place or, failing that, the place of a call through
//! which it was inlined. Only the source counts, so the same records serve for the build without the plugin. The time of
//! a function that a loop calls is that function's own.

use std::cmp::Reverse;
use std::collections::HashMap;

use lanejam_formats::{Extent, Outcome, Place, Record};

use super::lines::Code;

pub struct Loops<'a> {
    /// The loops of a transformed nest all stand for its root, since their code is mixed.
    by_file: HashMap<&'a str, Vec<(&'a Extent, &'a Record)>>,
}

impl<'a> Loops<'a> {
    pub fn new(records: &'a [Record]) -> Self {
        let transformed = records.iter().filter(|record| record.outcome.is_transformed());
        let roots: HashMap<_, _> = transformed.map(|root| ((&root.function, root.number, &root.place), root)).collect();
        let mut by_file = HashMap::<_, Vec<_>>::new();
        for record in records {
            let owner = match &record.outcome {
                Outcome::Included { root, root_place } => roots.get(&(&record.function, *root, root_place)).copied(),
                _ => None,
            };
            if let Some(extent) = record.survey.as_ref().and_then(|survey| survey.extent.as_ref()) {
                by_file.entry(extent.file.as_str()).or_default().push((extent, owner.unwrap_or(record)));
            }
        }
        Self { by_file }
    }

    /// Another function's copy of a nest may have been treated differently, so the function's own loops are preferred.
    /// It has none if it was inlined after the pass.
    pub fn around(&self, code: &Code) -> Option<&'a Record> {
        let function = code.symbol.as_deref().map(without_suffix);
        let is_own = |record: &Record| function == Some(without_suffix(&record.function));
        let own = code.places.iter().find_map(|place| self.smallest(place, is_own));
        own.or_else(|| code.places.iter().find_map(|place| self.smallest(place, |_| true)))
    }

    fn smallest(&self, place: &Place, is_wanted: impl Fn(&Record) -> bool) -> Option<&'a Record> {
        let loops = self.by_file.get(place.file.as_str())?;
        let position = (place.line, place.column);
        let holding = loops.iter().filter(|(extent, _)| (extent.first..=extent.last).contains(&position));
        let wanted = holding.filter(|(_, record)| is_wanted(record));
        // Of loops with the same text, as in a macro, the inner one has the higher number.
        let smallest = wanted.max_by_key(|(extent, record)| {
            (!record.is_special_case, extent.first, Reverse(extent.last), record.number)
        });
        smallest.map(|&(_, record)| record)
    }
}

/// Without what LLVM and the plugin append to the parts and copies of a function. Rust's symbols have dots of their own.
pub fn without_suffix(symbol: &str) -> &str {
    let start = [".lanejam", ".llvm.", ".cold", ".specialized."].iter().filter_map(|suffix| symbol.find(suffix)).min();
    &symbol[..start.unwrap_or(symbol.len())]
}
