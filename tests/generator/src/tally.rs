//! Counts what a run has shown.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use itertools::Itertools;
use lanejam_formats::{Outcome, Record};

use crate::execute::Cases;

#[derive(Default)]
pub struct Tally {
    pub same: usize,
    pub transformed: usize,
    pub failed: usize,
    cases: Cases,
    kinds: BTreeMap<String, usize>,
    refusals: BTreeMap<String, usize>,
    discards: BTreeMap<String, usize>,
}

impl Tally {
    /// Counts a program that gave the same results, once under each kind that its records name.
    pub fn count_same(&mut self, cases: Cases, records: &[Record]) {
        self.same += 1;
        self.cases.compared += cases.compared;
        self.cases.rejected += cases.rejected;
        self.cases.unstable += cases.unstable;
        let (mut used, mut obstacles, mut transformed) = (BTreeSet::new(), BTreeSet::new(), false);
        for record in records {
            match &record.outcome {
                Outcome::Transformed { kinds, .. } => {
                    transformed = true;
                    used.extend(kinds);
                }
                Outcome::Refused { kind, .. } => obstacles.extend([kind]),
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
        self.same + self.failed + self.discards.values().sum::<usize>()
    }

    pub fn percent_transformed(&self) -> f64 {
        100.0 * self.transformed as f64 / self.programs().max(1) as f64
    }
}

impl fmt::Display for Tally {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let tables = [
            ("Programs transformed, by kind", &self.kinds),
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
        let Tally { same, failed, transformed, .. } = self;
        write!(out, "{programs} programs: {same} identical, {failed} failed; {transformed} transformed ({percent:.1}%)")
    }
}
