//! Counts what a run has shown.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use itertools::Itertools;
use lanejam_formats::{Outcome, Record};

use crate::execute::Cases;
use crate::grammar::Kind;
use crate::trial::{Verdict, is_transformed};

/// What became of the programs that have one of the grammar's kinds.
#[derive(Default)]
struct Share {
    programs: usize,
    transformed: usize,
    failed: usize,
    discarded: usize,
}

#[derive(Default)]
pub struct Tally {
    pub same: usize,
    pub not_run: usize,
    pub transformed: usize,
    pub failed: usize,
    cases: Cases,
    shares: BTreeMap<Kind, Share>,
    kinds: BTreeMap<String, usize>,
    refusals: BTreeMap<String, usize>,
    discards: BTreeMap<String, usize>,
}

impl Tally {
    pub fn count_kinds(&mut self, kinds: &BTreeSet<Kind>, verdict: &Verdict) {
        for &kind in kinds {
            let share = self.shares.entry(kind).or_default();
            share.programs += 1;
            match verdict {
                Verdict::Same { records, .. } => share.transformed += usize::from(is_transformed(records)),
                Verdict::NotRun(_) => {}
                Verdict::Discarded(_) => share.discarded += 1,
                Verdict::Failed(_) => share.failed += 1,
            }
        }
    }

    pub fn count_not_run(&mut self, records: &[Record]) {
        self.not_run += 1;
        self.count_records(records);
    }

    pub fn count_same(&mut self, cases: Cases, records: &[Record]) {
        self.same += 1;
        self.cases.compared += cases.compared;
        self.cases.rejected += cases.rejected;
        self.cases.unstable += cases.unstable;
        self.count_records(records);
    }

    /// Counts a program once under each kind that its records name.
    fn count_records(&mut self, records: &[Record]) {
        let (mut used, mut obstacles, mut transformed) = (BTreeSet::new(), BTreeSet::new(), false);
        for record in records {
            match &record.outcome {
                Outcome::Transformed { kinds, .. } => {
                    transformed = true;
                    used.extend(kinds);
                }
                Outcome::Refused { kind, .. } => obstacles.extend([kind]),
                Outcome::Included { .. } | Outcome::LeftToLlvm => {}
            }
        }
        self.transformed += usize::from(transformed);
        let (counts, names) = if transformed { (&mut self.kinds, used) } else { (&mut self.refusals, obstacles) };
        for name in names {
            *counts.entry(name.clone()).or_default() += 1;
        }
    }

    pub fn count_discarded(&mut self, reason: String) {
        *self.discards.entry(reason).or_default() += 1;
    }

    pub fn programs(&self) -> usize {
        self.same + self.not_run + self.failed + self.discards.values().sum::<usize>()
    }

    pub fn percent_transformed(&self) -> f64 {
        100.0 * self.transformed as f64 / self.programs().max(1) as f64
    }
}

impl fmt::Display for Tally {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        if !self.shares.is_empty() {
            writeln!(out, "programs transformed failed discarded  kind of source")?;
        }
        for (kind, Share { programs, transformed, failed, discarded }) in &self.shares {
            writeln!(out, "{programs:8} {transformed:11} {failed:6} {discarded:9}  {kind}")?;
        }
        let tables = [
            ("Programs transformed, by kind of plan", &self.kinds),
            ("Programs left alone, by obstacle", &self.refusals),
            ("Programs discarded", &self.discards),
        ];
        for (title, counts) in tables.into_iter().filter(|(_, counts)| !counts.is_empty()) {
            writeln!(out, "{title}:")?;
            for (name, count) in counts.iter().sorted_by_key(|&(_, count)| std::cmp::Reverse(count)) {
                writeln!(out, "{count:8} {name}")?;
            }
        }
        let Cases { compared, rejected, unstable } = self.cases;
        writeln!(
            out,
            "{compared} inputs compared, {rejected} rejected as undefined, {unstable} where stock and -O0 differ"
        )?;
        let (programs, percent) = (self.programs(), self.percent_transformed());
        let Tally { same, not_run, failed, transformed, .. } = self;
        write!(
            out,
            "{programs} programs: {same} identical, {failed} failed, {not_run} left alone and not run; {transformed} transformed ({percent:.1}%)"
        )
    }
}
