//! The source lines around a place.

use std::collections::HashMap;
use std::fs;
use std::ops::{Range, RangeInclusive};

use lanejam_formats::Place;

/// Reads each file once.
#[derive(Default)]
pub struct Sources {
    files: HashMap<String, Vec<Vec<u8>>>,
}

pub struct Line {
    pub number: u32,
    pub text: String,
}

impl Sources {
    /// Those of the lines that exist; none if the file cannot be read, as with a library built elsewhere.
    pub fn lines(&mut self, file: &str, numbers: RangeInclusive<u32>) -> Vec<Line> {
        numbers.filter_map(|number| Some(Line { number, text: decode(self.bytes(file, number)?) })).collect()
    }

    /// The bytes of the decoded line to underline: from the place to the end of the line's code.
    pub fn statement(&mut self, place: &Place) -> Option<Range<usize>> {
        let bytes = self.bytes(&place.file, place.line)?;
        let text = decode(bytes);
        // Compilers count columns in bytes of the file, which decoding may lengthen.
        let before = decode(&bytes[..bytes.len().min(place.column.saturating_sub(1) as usize)]);
        let end = text.trim_end_matches([' ', '\t', '{']).len();
        let indent = text.len() - text.trim_start().len();
        Some(text.floor_char_boundary(before.len()).max(indent).min(end)..end)
    }

    /// The bytes of the decoded line to underline: the name or operator at the place.
    pub fn token(&mut self, place: &Place) -> Option<Range<usize>> {
        let start = self.statement(place)?.start;
        let text = decode(self.bytes(&place.file, place.line)?);
        let rest = &text[start..];
        let word = rest.find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(rest.len());
        Some(start..start + word.max(rest.ceil_char_boundary(1)))
    }

    fn bytes(&mut self, file: &str, number: u32) -> Option<&[u8]> {
        let lines = self.files.entry(file.to_owned()).or_insert_with(|| {
            fs::read(file).unwrap_or_default().split_inclusive(|&byte| byte == b'\n').map(<[u8]>::to_vec).collect()
        });
        lines.get((number as usize).checked_sub(1)?).map(Vec::as_slice)
    }
}

fn decode(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).trim_start_matches('\u{feff}').trim_end_matches(['\r', '\n']).to_owned()
}
