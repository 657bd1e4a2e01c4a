//! The one parser of the option string, such as `force;width=8;jam=4`.

use std::ops::RangeInclusive;
use std::path::PathBuf;
use std::str::FromStr;

use wildmatch::WildMatch;

const KNOWN: &str = "force, no-carry, no-jam, no-dispatch, no-race, width=N, jam=N, limit=N, skip=PATTERNS, only=PATTERNS, audit=N, all-loops, count=FILE, print, fail=STAGE";

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Options {
    /// Ignore cost, never legality.
    pub force: bool,
    pub no_carry: bool,
    pub no_jam: bool,
    pub no_dispatch: bool,
    /// Choose between a plan and the original at compile time.
    pub no_race: bool,
    /// Iterations per vector step.
    pub width: Option<u32>,
    /// Copies of the outer loop.
    pub jam: Option<u32>,
    /// Transform only this many loops in each compiler process.
    pub limit: Option<u32>,
    pub skip: Vec<LoopPattern>,
    pub only: Vec<LoopPattern>,
    /// Multiplies the time that the audit takes.
    pub audit: Option<u32>,
    pub print: bool,
    /// Report every loop, and not only the candidates.
    pub all_loops: bool,
    /// The file in which the program counts which code ran; see [`crate::counts`].
    pub count: Option<PathBuf>,
    /// Provokes an internal error, to show what one does.
    pub fail: Option<Stage>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    Planning,
    Emission,
}

/// `NAME` or `NAME#NUMBER`: the loops, or one loop, of the functions whose symbol matches. `*` and `?` are wildcards.
#[derive(Clone, Debug, PartialEq)]
pub struct LoopPattern {
    function: WildMatch,
    number: Option<u32>,
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum OptionsError {
    #[error("unknown option `{0}`; the options are {KNOWN}")]
    Unknown(String),
    #[error("`{option}` needs {expected}")]
    BadValue { option: String, expected: &'static str },
}

impl Options {
    /// Applies an option string on top of these options.
    pub fn apply(&mut self, text: &str) -> Result<(), OptionsError> {
        for option in text.split(';').map(str::trim).filter(|option| !option.is_empty()) {
            let bad = |expected| OptionsError::BadValue { option: option.to_owned(), expected };
            let patterns = |list: &str| {
                let parsed: Option<Vec<_>> = list.split(',').map(LoopPattern::parse).collect();
                parsed.ok_or_else(|| bad("function names, each with an optional #NUMBER, separated by commas"))
            };
            match option.split_once('=') {
                None if option == "force" => self.force = true,
                None if option == "no-carry" => self.no_carry = true,
                None if option == "no-jam" => self.no_jam = true,
                None if option == "no-dispatch" => self.no_dispatch = true,
                None if option == "no-race" => self.no_race = true,
                None if option == "all-loops" => self.all_loops = true,
                Some(("count", path)) if path.starts_with('/') => self.count = Some(path.into()),
                Some(("count", _)) => return Err(bad("an absolute path")),
                None if option == "print" => self.print = true,
                Some(("width", value)) => {
                    let width = number(value, 2..=64).filter(|width| width.is_power_of_two());
                    self.width = Some(width.ok_or_else(|| bad("a power of two from 2 to 64"))?);
                }
                Some(("jam", value)) => {
                    self.jam = Some(number(value, 1..=16).ok_or_else(|| bad("a number from 1 to 16"))?);
                }
                Some(("audit", value)) => {
                    self.audit = Some(number(value, 0..=1000).ok_or_else(|| bad("a number from 0 to 1000"))?);
                }
                Some(("limit", value)) => {
                    self.limit = Some(number(value, 0..=u32::MAX).ok_or_else(|| bad("a number of loops"))?);
                }
                Some(("fail", "planning")) => self.fail = Some(Stage::Planning),
                Some(("fail", "emission")) => self.fail = Some(Stage::Emission),
                Some(("fail", _)) => return Err(bad("`planning` or `emission`")),
                Some(("skip", list)) => self.skip.extend(patterns(list)?),
                Some(("only", list)) => self.only.extend(patterns(list)?),
                _ => return Err(OptionsError::Unknown(option.to_owned())),
            }
        }
        Ok(())
    }

    /// Whether `skip=` and `only=` let this loop be transformed.
    pub fn selects(&self, function: &str, number: u32) -> bool {
        let matches = |pattern: &LoopPattern| {
            pattern.function.matches(function) && pattern.number.is_none_or(|wanted| wanted == number)
        };
        !self.skip.iter().any(matches) && (self.only.is_empty() || self.only.iter().any(matches))
    }
}

impl FromStr for Options {
    type Err = OptionsError;

    fn from_str(text: &str) -> Result<Self, OptionsError> {
        let mut options = Self::default();
        options.apply(text)?;
        Ok(options)
    }
}

impl LoopPattern {
    fn parse(text: &str) -> Option<Self> {
        let (function, number) = match text.trim().split_once('#') {
            Some((function, digits)) => (function, Some(number(digits, 1..=u32::MAX)?)),
            None => (text.trim(), None),
        };
        (!function.is_empty()).then(|| Self { function: WildMatch::new(function), number })
    }
}

fn number(text: &str, range: RangeInclusive<u32>) -> Option<u32> {
    text.trim().parse().ok().filter(|number| range.contains(number))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn later_options_win() {
        let options: Options = "force; width=8;jam=4;width=16;".parse().unwrap();
        assert_eq!(options, Options { force: true, width: Some(16), jam: Some(4), ..Options::default() });
    }

    #[test]
    fn an_unknown_option_lists_the_known_ones() {
        let message = "fast".parse::<Options>().unwrap_err().to_string();
        assert!(message.contains("`fast`") && message.contains("no-carry") && message.contains("only="));
    }

    #[test]
    fn values_out_of_range_are_errors() {
        for text in ["width=3", "width=128", "jam=0", "limit=-1", "skip=", "only=f#x", "fail=now"] {
            assert!(matches!(text.parse::<Options>(), Err(OptionsError::BadValue { .. })), "{text}");
        }
    }

    #[test]
    fn patterns_select_functions_and_loops() {
        let options: Options = "only=fill_*,sum;skip=fill_b#2".parse().unwrap();
        assert!(options.selects("fill_a", 2) && options.selects("fill_b", 1) && options.selects("sum", 7));
        assert!(!options.selects("fill_b", 2) && !options.selects("other", 1));
    }
}
