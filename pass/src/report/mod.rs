//! Says what happened to the loops of a function: in a remark for each source loop, and for the `lanejam` command in a
//! record for each copy of it.

mod copies;
mod names;
mod text;

use std::fs::OpenOptions;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use itertools::Itertools;
use lanejam_formats::{Options, Outcome, RECORDS_VARIABLE, Record, Survey};
use lanejam_plan::{Explanation, Mention, Note, Refusal};
use rustc_hash::FxHashMap;

use self::copies::Node;
use crate::emit::{DONE, Version};
use crate::lift::{Links, Region};
use crate::llvm::host::{Host, Loop};
use crate::straight;

pub struct Subject<'a> {
    pub region: &'a Region,
    pub links: &'a Links,
    pub explanation: &'a Explanation,
}

pub struct Reporter {
    host: Host,
    records: Option<PathBuf>,
    all_loops: bool,
    attempts: FxHashMap<Loop, Attempt>,
    /// The first loop of the transformed region that each loop is in.
    roots: FxHashMap<Loop, Loop>,
}

struct Attempt {
    outcome: Outcome,
    explanation: Vec<String>,
    slot: Option<u64>,
}

impl Subject<'_> {
    fn words(&self, mention: Mention) -> String {
        match mention {
            Mention::Name(origin) => names::phrase(self.links.instruction(origin)),
            Mention::Place(origin) => names::position(self.links.instruction(origin)),
            Mention::Input(number) => names::operand(self.links.inputs.get(number as usize).copied()),
            Mention::Leaf(leaf) => names::operand(self.links.leaves.get(&leaf).copied()),
        }
    }

    pub fn explained(&self) -> Vec<String> {
        self.explanation.iter().map(|line| Mention::fill(line, |mention| self.words(mention))).collect()
    }

    fn obstacle(&self, refusal: &Refusal) -> String {
        let culprit = refusal.culprit().map(|origin| self.words(Mention::Name(origin)));
        refusal.to_string().replacen("{}", &culprit.unwrap_or_default(), 1)
    }

    fn summary(&self, versions: &[Version]) -> String {
        let plan = &versions.first().expect("a transformed loop has a version").plan;
        let describe = |note: &Note| {
            let name = note.about.and_then(|origin| names::quoted(self.links.instruction(origin)));
            format!("{}{}{}", note.kind, name.map_or(String::new(), |name| format!(" {name}")), note.how)
        };
        let mut parts = plan.notes.iter().map(describe).unique().collect_vec();
        parts.extend(match plan.overlap_checks {
            0 => None,
            1 => Some("1 overlap check".to_owned()),
            checks => Some(format!("{checks} overlap checks")),
        });
        let levels = versions.iter().rev().filter_map(|version| version.level).map(|level| level.name).join(" or ");
        parts.extend((!levels.is_empty()).then(|| format!("{levels} chosen at run time")));
        if parts.is_empty() { plan.headline.clone() } else { format!("{}: {}", plan.headline, parts.join("; ")) }
    }
}

impl Reporter {
    pub fn new(host: Host, options: &Options) -> Self {
        Self {
            host,
            records: std::env::var_os(RECORDS_VARIABLE).filter(|path| !path.is_empty()).map(PathBuf::from),
            all_loops: options.all_loops,
            attempts: FxHashMap::default(),
            roots: FxHashMap::default(),
        }
    }

    pub fn keeps_records(&self) -> bool {
        self.records.is_some()
    }

    pub fn is_heard(&self) -> bool {
        self.keeps_records() || self.host.wants_remarks()
    }

    pub fn transformed(&mut self, subject: &Subject, versions: &[Version], slot: Option<u64>) {
        let Some(Version { plan, .. }) = versions.first().filter(|_| self.is_heard()) else { return };
        let kinds = plan.notes.iter().map(|note| note.kind.to_owned()).unique().collect();
        let outcome = Outcome::Transformed { summary: subject.summary(versions), kinds, gain: plan.gain };
        let root = subject.region.loops[0];
        self.attempts.insert(root, Attempt { outcome, explanation: subject.explained(), slot });
        let loops = subject.region.blocks.iter().filter_map(|&block| self.host.loop_of(block));
        let inside = loops.filter(|lp| subject.region.blocks.contains(&lp.header()));
        self.roots.extend(inside.map(|lp| (lp, root)));
    }

    pub fn refused(&mut self, subject: &Subject, refusal: &Refusal) {
        if !self.is_heard() {
            return;
        }
        let outcome = Outcome::Refused {
            kind: refusal.kind().to_owned(),
            obstacle: subject.obstacle(refusal),
            advice: refusal.advice().map(str::to_owned),
            culprit: refusal.culprit().and_then(|origin| subject.links.instruction(origin).place()),
        };
        self.attempts
            .insert(subject.region.loops[0], Attempt { outcome, explanation: subject.explained(), slot: None });
    }

    /// Sends everything. The loops must not have been changed yet.
    pub fn finish(&self) {
        if !self.is_heard() || self.attempts.is_empty() && !self.all_loops {
            return;
        }
        let nodes = copies::nodes(self.host);
        let reported = nodes.iter().filter_map(|node| Some((node, self.outcome(node.lp, &nodes)?))).collect_vec();

        let with_a_say = reported.iter().filter(|(node, _)| !node.is_special_case);
        let source_loop = |node: &Node| node.place().ok_or(node.number);
        let copies = with_a_say.clone().into_group_map_by(|(node, _)| source_loop(node));
        for (first, _) in with_a_say.unique_by(|(node, _)| source_loop(node)) {
            self.remark(first, &copies[&source_loop(first)].iter().map(|(_, outcome)| outcome).collect_vec());
        }

        let Some(path) = &self.records else { return };
        let wanted = reported.into_iter().filter(|(node, _)| self.all_loops || self.attempts.contains_key(&node.lp));
        let records = wanted.map(|(node, outcome)| self.record(node, outcome, &nodes));
        if let Err(error) = append(path, records) {
            self.host.diagnose(true, &format!("lanejam cannot write {}: {error}", path.display()));
        }
    }

    /// `None` for a loop that an earlier run of the pass, or of LLVM's vectorizer, has dealt with.
    fn outcome(&self, lp: Loop, nodes: &[Node]) -> Option<Outcome> {
        let is_transformed = self.roots.contains_key(&lp);
        if straight::is_wrapper(lp) && !is_transformed {
            return None;
        }
        if let Some(attempt) = self.attempts.get(&lp) {
            return Some(attempt.outcome.clone());
        }
        if let Some(&root) = self.roots.get(&lp) {
            let root = nodes.iter().find(|node| node.lp == root)?;
            return Some(Outcome::Included { root: root.number, root_place: root.place() });
        }
        let is_new = lp.option(DONE).is_none() && lp.option("llvm.loop.isvectorized").is_none();
        is_new.then_some(Outcome::LeftToLlvm)
    }

    /// The best of the copies' outcomes is the verdict.
    fn remark(&self, node: &Node, copies: &[&Outcome]) {
        let message = match copies.iter().rev().max_by_key(|outcome| outcome.rank()) {
            Some(Outcome::Transformed { .. }) => what_was_done(copies),
            Some(Outcome::Refused { obstacle, advice: None, .. }) => format!("left as it is: {obstacle}"),
            Some(Outcome::Refused { obstacle, advice: Some(advice), .. }) => {
                format!("left as it is: {obstacle}; {advice}")
            }
            Some(Outcome::LeftToLlvm) if self.all_loops && self.is_innermost(node.lp) => "left to LLVM".to_owned(),
            _ => return,
        };
        self.host.remark(node.lp, node.location, copies.iter().any(|outcome| outcome.is_transformed()), &message);
    }

    fn is_innermost(&self, lp: Loop) -> bool {
        self.host.loops_in(Some(lp)).is_empty()
    }

    fn record(&self, node: &Node, outcome: Outcome, nodes: &[Node]) -> Record {
        let attempt = self.attempts.get(&node.lp);
        let survey = || Survey {
            extent: text::extent(self.host, node.lp, node.place().as_ref()),
            parent: node.parent.and_then(|parent| nodes[parent].place()),
            is_innermost: self.is_innermost(node.lp),
        };
        Record {
            function: self.host.function.symbol(),
            number: node.number,
            place: node.place(),
            outcome,
            explanation: attempt.map(|attempt| attempt.explanation.clone()).unwrap_or_default(),
            is_special_case: node.is_special_case,
            survey: self.all_loops.then(survey),
            slot: attempt.and_then(|attempt| attempt.slot),
        }
    }
}

/// A call such as `std::unique` stands for several loops, and LLVM's copies of one loop may differ too.
fn what_was_done(copies: &[&Outcome]) -> String {
    let summaries = copies.iter().filter_map(|outcome| match outcome {
        Outcome::Transformed { summary, .. } => Some(summary),
        _ => None,
    });
    let done = summaries.unique().join("; another loop compiled from it: ");
    match copies.iter().filter(|outcome| matches!(outcome, Outcome::Refused { .. })).count() {
        0 => done,
        refused => format!("{done}; but not in {refused} of the {} loops compiled from it", copies.len()),
    }
}

/// Makes one write of whole lines, so that parallel compilers can share the file.
fn append(path: &Path, records: impl Iterator<Item = Record>) -> io::Result<()> {
    let lines: String =
        records.map(|record| serde_json::to_string(&record).expect("a record is plain data") + "\n").collect();
    OpenOptions::new().create(true).append(true).open(path)?.write_all(lines.as_bytes())
}
