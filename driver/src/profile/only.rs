//! Writes the `only=` option for the loops that paid.

use std::collections::BTreeSet;

use lanejam_formats::{Outcome, Record};
use regex::Regex;

pub fn option(paid: &[&Record], records: &[Record]) -> Option<String> {
    let needed = records.iter().filter(|record| paid.iter().any(|root| is_needed_for(root, record)));
    let patterns: BTreeSet<_> =
        needed.map(|record| format!("{}#{}", in_any_build(&record.function), record.number)).collect();
    (!patterns.is_empty()).then(|| format!("only={}", Vec::from_iter(patterns).join(",")))
}

/// The loops inside a root need no mention, but those that were fused with it do.
fn is_needed_for(root: &Record, record: &Record) -> bool {
    let parent = |record: &Record| record.survey.as_ref().and_then(|survey| survey.parent.clone());
    let is_included = matches!(record.outcome, Outcome::Included { root: number, .. } if number == root.number);
    record.function == root.function && (record.number == root.number || is_included && parent(record) == parent(root))
}

/// Puts wildcards for the hashes in a symbol, which change with flags such as the `-g` that profiling adds.
fn in_any_build(symbol: &str) -> String {
    let hashes = [(r"\.llvm\.[0-9]+$", "*"), (r"17h[0-9a-f]{16}E", "17h*"), (r"Cs[0-9A-Za-z]{8,11}_", "Cs*_")];
    let mut pattern = symbol.to_owned();
    for (hash, wildcard) in hashes {
        pattern = Regex::new(hash).expect("the expression is valid").replace_all(&pattern, wildcard).into_owned();
    }
    pattern
}

#[cfg(test)]
mod tests {
    use lanejam_formats::Options;

    use super::*;

    #[test]
    fn a_pattern_selects_the_same_function_under_another_hash() {
        for (profiled, released, other) in [
            ("_ZN1a4fill17h0123456789abcdefE", "_ZN1a4fill17hfedcba9876543210E", "_ZN1a4hold17h0123456789abcdefE"),
            ("_RNvCs1234567890a_1a4fill", "_RNvCsabcdefghij_1a4fill", "_RNvCs1234567890a_1a4hold"),
            ("fill.llvm.123", "fill.llvm.456", "hold.llvm.123"),
        ] {
            let options: Options = format!("only={}#1", in_any_build(profiled)).parse().unwrap();
            assert!(options.selects(released, 1) && !options.selects(other, 1), "{profiled}");
        }
    }
}
