//! Phrases that several commands print.

use lanejam_formats::Place;

/// "1 loop", "2 loops".
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

pub fn position(place: &Place) -> String {
    format!("{}:{}:{}", place.file, place.line, place.column)
}
