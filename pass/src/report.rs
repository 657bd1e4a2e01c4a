//! Says what happened to each loop: as a remark, and as a record for the `lanejam` command.

use std::fs::OpenOptions;
use std::io::Write;
use std::path::PathBuf;

use itertools::Itertools;
use lanejam_formats::{Outcome, RECORDS_VARIABLE, Record};
use lanejam_plan::ir::form::Origin;
use lanejam_plan::{Explanation, Note, Refusal};

use crate::emit::Version;
use crate::lift::Links;
use crate::llvm::host::{Host, Loop};

pub struct Subject<'a> {
    pub function: &'a str,
    pub number: u32,
    pub lp: Loop,
    pub links: &'a Links,
    pub explanation: &'a Explanation,
}

pub struct Reporter {
    host: Host,
    records: Option<PathBuf>,
}

impl Subject<'_> {
    fn known_name(&self, origin: Origin) -> Option<String> {
        Some(self.links.instruction(origin).source_name())
            .filter(|name| !name.is_empty())
            .map(|name| format!("`{name}`"))
    }

    /// Names need `-g`; without it, the kind of thing and its line have to do.
    fn name(&self, origin: Origin) -> String {
        let instruction = self.links.instruction(origin);
        let thing = match &*instruction.opcode() {
            "load" | "store" => "an array",
            "call" | "invoke" => "a function through a pointer",
            "br" | "switch" => "its exit",
            _ => "a variable",
        };
        let line = instruction.place().map_or(String::new(), |place| format!(" (line {})", place.line));
        self.known_name(origin).unwrap_or(format!("{thing}{line}"))
    }

    fn fill(&self, text: &str, origin: Option<Origin>) -> String {
        origin.map_or(text.to_owned(), |origin| text.replacen("{}", &self.name(origin), 1))
    }

    pub fn explained(&self) -> Vec<String> {
        self.explanation.iter().map(|(origin, line)| self.fill(line, *origin)).collect()
    }
}

impl Reporter {
    pub fn new(host: Host) -> Self {
        Self { host, records: std::env::var_os(RECORDS_VARIABLE).filter(|path| !path.is_empty()).map(PathBuf::from) }
    }

    pub fn keeps_records(&self) -> bool {
        self.records.is_some()
    }

    fn is_heard(&self) -> bool {
        self.keeps_records() || self.host.wants_remarks()
    }

    pub fn transformed(&self, subject: &Subject, versions: &[Version]) {
        let Some(Version { plan, .. }) = versions.first().filter(|_| self.is_heard()) else { return };
        let describe = |note: &Note| {
            let name = note
                .about
                .and_then(|origin| subject.known_name(origin))
                .map_or(String::new(), |name| format!(" {name}"));
            format!("{}{name}{}", note.kind, note.how)
        };
        let mut parts = plan.notes.iter().map(describe).unique().collect_vec();
        parts.extend(match plan.overlap_checks {
            0 => None,
            1 => Some("1 overlap check".to_owned()),
            checks => Some(format!("{checks} overlap checks")),
        });
        let levels = versions.iter().rev().filter_map(|version| version.level).map(|level| level.name).join(" or ");
        parts.extend((!levels.is_empty()).then(|| format!("{levels} chosen at run time")));
        let summary =
            if parts.is_empty() { plan.headline.clone() } else { format!("{}: {}", plan.headline, parts.join("; ")) };
        self.host.remark(subject.lp, true, &summary);
        let kinds = plan.notes.iter().map(|note| note.kind.to_owned()).unique().collect();
        self.record(subject, Outcome::Transformed { summary, kinds, gain: plan.gain });
    }

    pub fn refused(&self, subject: &Subject, refusal: &Refusal) {
        if !self.is_heard() {
            return;
        }
        let obstacle = subject.fill(&refusal.to_string(), refusal.culprit());
        let advice = refusal.advice().map(str::to_owned);
        let way_out = advice.as_ref().map_or(String::new(), |advice| format!("; {advice}"));
        self.host.remark(subject.lp, false, &format!("left as it is: {obstacle}{way_out}"));
        let culprit = refusal.culprit().and_then(|origin| subject.links.instruction(origin).place());
        self.record(subject, Outcome::Refused { kind: refusal.kind().to_owned(), obstacle, advice, culprit });
    }

    fn record(&self, subject: &Subject, outcome: Outcome) {
        let Some(path) = &self.records else { return };
        let function = subject.function.to_owned();
        let explanation = subject.explained();
        let record = Record { function, number: subject.number, place: subject.lp.place(), outcome, explanation };
        // One write of a whole line, so that parallel compilers can share the file.
        let line = serde_json::to_string(&record).expect("a record is plain data") + "\n";
        if let Err(error) =
            OpenOptions::new().create(true).append(true).open(path).and_then(|mut file| file.write_all(line.as_bytes()))
        {
            self.host.diagnose(true, &format!("lanejam cannot write {}: {error}", path.display()));
        }
    }
}
