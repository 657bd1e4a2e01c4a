//! The report's content, in the shape of its JSON form: one finding for each source loop.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::path::Path;

use lanejam_formats::symbol::{is_named, source_name_at};
use lanejam_formats::{Outcome, Place, Record};
use serde::Serialize;

use crate::wording::{count, position};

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
    /// The best that became of the loop in any function.
    #[serde(flatten)]
    pub verdict: Verdict,
    pub explanation: Vec<String>,
    /// The functions in which it fared worse.
    pub exceptions: Vec<Verdict>,
}

#[derive(Serialize)]
pub struct Verdict {
    /// More than one where the loop was inlined or is part of a template.
    pub functions: Vec<Function>,
    #[serde(flatten)]
    pub outcome: Outcome,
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
    pub left_to_llvm: usize,
    /// The commonest first.
    pub obstacles: Vec<Tally>,
}

#[derive(Serialize)]
pub struct Tally {
    pub kind: String,
    pub loops: usize,
}

/// Tells source loops apart.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub enum SourceLoop<'a> {
    At(&'a Place),
    /// A place without source is inside a library's iterator, say, and may stand for unrelated loops.
    Numbered(Option<&'a Place>, &'a str, u32),
}

impl<'a> SourceLoop<'a> {
    pub fn of(record: &'a Record) -> Self {
        match &record.place {
            Some(place) if Path::new(&place.file).is_file() => Self::At(place),
            place => Self::Numbered(place.as_ref(), &record.function, record.number),
        }
    }

    /// The records of each source loop, in the order of the source.
    pub fn group(records: &'a [Record]) -> BTreeMap<Self, Vec<&'a Record>> {
        let mut groups = BTreeMap::<_, Vec<_>>::new();
        for record in records {
            groups.entry(Self::of(record)).or_default().push(record);
        }
        groups
    }
}

impl Report {
    pub fn new(records: &[Record], failures: Vec<String>, notes: Vec<String>) -> Self {
        let groups = SourceLoop::group(records).into_values();
        let shown = groups.filter(|copies| copies.iter().copied().any(is_worth_a_line));
        let loops: Vec<_> = shown.map(|copies| Finding::of(&copies)).collect();
        Self { summary: Summary::of(&loops), loops, failures, notes }
    }

    /// Why `--require` fails for this function, if it does.
    pub fn unmet_requirement(&self, wanted: &str) -> Option<String> {
        let verdicts = self.loops.iter().flat_map(|found| found.exceptions.iter().chain([&found.verdict]));
        let is_own = |verdict: &&Verdict| verdict.functions.iter().any(|function| is_named(&function.symbol, wanted));
        let mut own = verdicts.filter(is_own).peekable();
        if own.peek().is_none() {
            return Some(format!("no function `{wanted}` has a candidate loop; if it was inlined, require its caller"));
        }
        (!own.any(|verdict| verdict.outcome.is_transformed())).then(|| format!("the loops of `{wanted}` stay scalar"))
    }
}

fn is_worth_a_line(record: &Record) -> bool {
    let is_candidate = matches!(record.outcome, Outcome::Transformed { .. } | Outcome::Refused { .. });
    let is_innermost = record.survey.as_ref().is_some_and(|survey| survey.is_innermost);
    !record.is_special_case && (is_candidate || is_innermost)
}

impl Finding {
    /// From one or more records of a source loop.
    pub fn of(copies: &[&Record]) -> Self {
        let mut copies = copies.to_vec();
        if !copies.iter().all(|copy| copy.is_special_case) {
            copies.retain(|copy| !copy.is_special_case);
        }
        copies.sort_by_key(|copy| (Reverse(copy.outcome.rank()), &copy.function, copy.number));

        let mut verdicts = Vec::<Verdict>::new();
        for copy in &copies {
            if verdicts.iter().flat_map(|verdict| &verdict.functions).any(|known| known.symbol == copy.function) {
                continue;
            }
            let function = Function {
                name: source_name_at(&copy.function, copy.place.as_ref()),
                symbol: copy.function.clone(),
                selector: copy.selector(),
            };
            match verdicts.last_mut().filter(|verdict| verdict.outcome.rank() == copy.outcome.rank()) {
                Some(verdict) => verdict.functions.push(function),
                None => verdicts.push(Verdict { functions: vec![function], outcome: copy.outcome.clone() }),
            }
        }
        Self {
            place: copies[0].place.clone(),
            verdict: verdicts.remove(0),
            explanation: copies[0].explanation.clone(),
            exceptions: verdicts,
        }
    }

    /// "fill.c:3:5 in `fill`".
    pub fn title(&self) -> String {
        let place = self.place.as_ref().map_or("a loop".to_owned(), position);
        format!("{place} in {}", self.verdict.owners())
    }

    /// A sentence for each exception.
    pub fn exception_lines(&self) -> Vec<String> {
        let line = |other: &Verdict| {
            let instance = if other.owners() == self.verdict.owners() { "another instance of " } else { "" };
            format!("its copy in {instance}{} is {}", other.owners(), other.sentence())
        };
        self.exceptions.iter().map(line).collect()
    }
}

impl Verdict {
    /// "`fill`", or "`fill` and 2 other functions".
    pub fn owners(&self) -> String {
        let mut names: Vec<_> = self.functions.iter().map(|function| &function.name).collect();
        names.dedup();
        match names.len() - 1 {
            0 => format!("`{}`", names[0]),
            others => format!("`{}` and {}", names[0], count(others, "other function")),
        }
    }

    pub fn label(&self) -> &'static str {
        match self.outcome {
            Outcome::Transformed { .. } | Outcome::Included { .. } => "transformed",
            Outcome::Refused { .. } => "left alone",
            Outcome::LeftToLlvm => "left to LLVM",
        }
    }

    /// What follows the label.
    pub fn detail(&self) -> String {
        match &self.outcome {
            Outcome::Transformed { summary, .. } => summary.clone(),
            Outcome::Included { root_place: Some(place), .. } => format!("with the loop on line {}", place.line),
            Outcome::Included { root, .. } => format!("with loop {root} of its function"),
            Outcome::Refused { obstacle, .. } => obstacle.clone(),
            Outcome::LeftToLlvm => "it is no candidate, so LLVM's own vectorizer decides".to_owned(),
        }
    }

    pub fn sentence(&self) -> String {
        format!("{}: {}", self.label(), self.detail())
    }

    pub fn advice(&self) -> Option<&str> {
        match &self.outcome {
            Outcome::Refused { advice, .. } => advice.as_deref(),
            _ => None,
        }
    }
}

impl Summary {
    fn of(loops: &[Finding]) -> Self {
        let mut summary = Self { transformed: 0, refused: 0, left_to_llvm: 0, obstacles: Vec::new() };
        let mut kinds = BTreeMap::<&str, usize>::new();
        for found in loops {
            match &found.verdict.outcome {
                Outcome::Transformed { .. } => summary.transformed += 1,
                Outcome::Refused { kind, .. } => *kinds.entry(kind).or_default() += 1,
                Outcome::LeftToLlvm => summary.left_to_llvm += 1,
                Outcome::Included { .. } => {}
            }
        }
        summary.refused = kinds.values().sum();
        summary.obstacles = kinds.into_iter().map(|(kind, loops)| Tally { kind: kind.into(), loops }).collect();
        summary.obstacles.sort_by_key(|tally| Reverse(tally.loops));
        summary
    }

    pub fn headline(&self) -> String {
        let Self { transformed, refused, left_to_llvm, .. } = *self;
        let candidates = match transformed + refused {
            0 => "no candidate loops".to_owned(),
            all => format!("{}: {transformed} transformed, {refused} left alone", count(all, "candidate loop")),
        };
        match left_to_llvm {
            0 => candidates,
            _ => format!("{candidates}; {} left to LLVM", count(left_to_llvm, "other loop")),
        }
    }
}
