//! The profile's content, in the shape of its JSON form.

use std::collections::BTreeMap;

use lanejam_formats::counts::Way;
use lanejam_formats::symbol::source_name;
use lanejam_formats::{Outcome, Record};
use serde::Serialize;

use super::attribution::{Loops, without_suffix};
use super::measure::{Measurements, Samples};
use super::only;
use super::sampler::Time;
use crate::compare::Timing;
use crate::report::findings::{Finding, SourceLoop, Verdict};

/// With fewer samples in either build, a ratio of times is mostly chance.
const LEAST_SAMPLES_FOR_GAIN: f64 = 10.0;

/// A smaller gain is within what a different layout of the code can cause.
const LEAST_GAIN_THAT_PAYS: f64 = 1.05;

/// Shares from fewer samples are off by five points and more.
const FEW_SAMPLES: f64 = 300.0;

/// A macro may hold a loop for each of a dozen types.
const MOST_LOOPS_BESIDE: usize = 3;

#[derive(Serialize)]
pub struct Profile {
    /// The hottest first, as in `outside_loops`.
    pub loops: Vec<HotLoop>,
    pub outside_loops: Vec<HotFunction>,
    pub timing: Timing,
    /// The option that transforms just the loops that paid, if any did.
    pub only: Option<String>,
    /// How the output of the two builds differs, if it does.
    pub difference: Option<String>,
    pub notes: Vec<String>,
}

#[derive(Serialize)]
pub struct HotLoop {
    #[serde(flatten)]
    pub finding: Finding,
    #[serde(flatten)]
    pub shares: Shares,
    /// For a transformed loop, what became of each entry into it in one run.
    pub entries: Option<BTreeMap<Way, u64>>,
    pub measured_gain: Option<f64>,
    pub paid: bool,
    /// The refused loops around it, from the inside out.
    pub around: Vec<Finding>,
    /// The other verdicts on loops at the same place, whose time is part of this one's.
    pub beside: Vec<Verdict>,
}

/// Code that is in no loop which the plugin saw, or that has no line tables.
#[derive(Serialize)]
pub struct HotFunction {
    pub name: Option<String>,
    pub binary: String,
    #[serde(flatten)]
    pub shares: Shares,
}

#[derive(Default, Serialize)]
pub struct Shares {
    pub stock: Share,
    pub lanejam: Share,
}

/// A part of one build's CPU time.
#[derive(Default, Serialize)]
pub struct Share {
    pub percent: f64,
    /// In one run.
    pub seconds: f64,
    pub samples: u64,
    /// Of `seconds`.
    #[serde(skip)]
    variance: f64,
}

/// Sums the samples of both builds.
#[derive(Default)]
struct Tally<'a> {
    loops: BTreeMap<SourceLoop<'a>, LoopTally<'a>>,
    /// By binary and name.
    functions: BTreeMap<(&'a str, Option<String>), Shares>,
}

#[derive(Default)]
struct LoopTally<'a> {
    shares: Shares,
    /// The symbols of the functions in which it ran.
    functions: Vec<&'a str>,
}

type Copies<'a> = BTreeMap<SourceLoop<'a>, Vec<&'a Record>>;

impl Profile {
    pub fn new(measurements: Measurements) -> Self {
        let Measurements { records, counts, stock, lanejam, timing, difference, mut notes } = measurements;
        let attribution = Loops::new(&records);
        let mut tally = Tally::default();
        tally.add(&stock, &attribution, |shares| &mut shares.stock);
        tally.add(&lanejam, &attribution, |shares| &mut shares.lanejam);

        let copies = SourceLoop::group(&records);
        let mut loops = Vec::new();
        let mut paid = Vec::new();
        for (source, sums) in tally.loops {
            let ran = in_functions(&copies[&source], &sums.functions);
            let hot = HotLoop::new(&ran, sums, &copies, &counts);
            if hot.paid {
                paid.extend(ran.into_iter().filter(|copy| count_of(Way::Vector, copy, &counts) > 0));
            }
            loops.push(hot);
        }
        loops.sort_by(|a, b| b.shares.heat().total_cmp(&a.shares.heat()));

        let function = |((binary, name), shares): ((&str, _), _)| HotFunction { name, binary: binary.into(), shares };
        let mut outside_loops: Vec<_> = tally.functions.into_iter().map(function).collect();
        outside_loops.sort_by(|a, b| b.shares.heat().total_cmp(&a.shares.heat()));

        let samples = stock.total().effective_samples();
        if samples < FEW_SAMPLES {
            notes.push(format!(
                "the shares are rough, from {samples:.0} samples; give the program more work or a quieter machine"
            ));
        }
        if loops.is_empty() {
            notes.push("no sample fell in a known loop; the build must keep its debug information (-g)".to_owned());
        }
        Self { loops, outside_loops, timing, only: only::option(&paid, &records), difference, notes }
    }

    pub fn warning(&self) -> Option<String> {
        let advice = "unless the program prints its own speed there, find the cause with `lanejam bisect`";
        self.difference.as_ref().map(|difference| format!("with the plugin, {difference}\n{advice}"))
    }
}

impl<'a> Tally<'a> {
    fn add(&mut self, samples: &'a Samples, attribution: &Loops<'a>, build: fn(&mut Shares) -> &mut Share) {
        let total = samples.total();
        for (code, time) in &samples.times {
            let shares = match attribution.around(code) {
                Some(record) => {
                    let sums = self.loops.entry(SourceLoop::of(record)).or_default();
                    if !sums.functions.contains(&record.function.as_str()) {
                        sums.functions.push(&record.function);
                    }
                    &mut sums.shares
                }
                None => {
                    let name = code.symbol.as_deref().map(without_suffix).map(source_name);
                    self.functions.entry((&code.binary, name)).or_default()
                }
            };
            build(shares).add(*time, total, samples.runs);
        }
    }
}

impl Share {
    fn add(&mut self, time: Time, total: Time, runs: u32) {
        if total.seconds > 0.0 {
            self.percent += 100.0 * time.seconds / total.seconds;
        }
        self.seconds += time.seconds / f64::from(runs);
        self.samples += time.samples;
        self.variance += time.variance / f64::from(runs).powi(2);
    }

    fn is_precise(&self) -> bool {
        let time = Time { seconds: self.seconds, samples: self.samples, variance: self.variance };
        time.effective_samples() >= LEAST_SAMPLES_FOR_GAIN
    }
}

impl Shares {
    /// The larger of the two, so that a loop that became slower also stands out.
    fn heat(&self) -> f64 {
        self.stock.seconds.max(self.lanejam.seconds)
    }

    pub fn largest_percent(&self) -> f64 {
        self.stock.percent.max(self.lanejam.percent)
    }

    fn gain(&self) -> Option<f64> {
        let is_known = self.stock.is_precise() && self.lanejam.is_precise();
        is_known.then(|| self.stock.seconds / self.lanejam.seconds)
    }

    /// Whether more time was saved than two standard deviations of the sampling.
    fn is_faster(&self) -> bool {
        let deviation = (self.stock.variance + self.lanejam.variance).sqrt();
        self.stock.seconds - self.lanejam.seconds > 2.0 * deviation
            && self.stock.seconds > self.lanejam.seconds * LEAST_GAIN_THAT_PAYS
    }
}

impl HotLoop {
    fn new(ran: &[&Record], sums: LoopTally, copies: &Copies, counts: &[u8]) -> Self {
        let finding = Finding::of(ran);
        let total = |way| ran.iter().map(|copy| count_of(way, copy, counts)).sum::<u64>();
        let is_counted = finding.verdict.outcome.is_transformed() && ran.iter().any(|copy| copy.slot.is_some());
        let ran_vector_code = total(Way::Vector) > 0;
        Self {
            entries: is_counted.then(|| blame_guards(Way::ALL.into_iter().map(|way| (way, total(way))).collect())),
            measured_gain: sums.shares.gain().filter(|_| finding.verdict.outcome.is_transformed()),
            paid: ran_vector_code && sums.shares.is_faster(),
            around: refusals_around(ran[0], &sums.functions, copies),
            beside: verdicts_beside(&finding.verdict, ran),
            finding,
            shares: sums.shares,
        }
    }

    /// For a transformed loop, whether its vector code ran and what that gained; and which loops share its time.
    pub fn result_lines(&self) -> Vec<String> {
        let mut lines = Vec::from_iter(self.entries.as_ref().map(entries_line));
        if let Outcome::Transformed { gain: estimate, .. } = self.finding.verdict.outcome {
            lines.push(match self.measured_gain {
                Some(gain) => format!("measured gain: {gain:.2}x (estimated: {estimate:.1}x)"),
                None => format!("too few samples to measure the gain (estimated: {estimate:.1}x)"),
            });
        }
        for other in self.beside.iter().take(MOST_LOOPS_BESIDE) {
            lines.push(format!("the share includes another loop at this place, which is {}", other.sentence()));
        }
        lines
    }
}

impl HotFunction {
    pub fn title(&self) -> String {
        self.name.as_ref().map_or(self.binary.clone(), |name| format!("`{name}` in {}", self.binary))
    }
}

fn in_functions<'a>(copies: &[&'a Record], functions: &[&str]) -> Vec<&'a Record> {
    copies.iter().copied().filter(|copy| functions.contains(&copy.function.as_str())).collect()
}

fn count_of(way: Way, record: &Record, counts: &[u8]) -> u64 {
    record.slot.and_then(|slot| way.read(counts, slot)).unwrap_or_default()
}

/// A plan that its guards always turn away loses its race, and is then seldom tried. The guards are still the cause.
fn blame_guards(mut entries: BTreeMap<Way, u64>) -> BTreeMap<Way, u64> {
    if entries[&Way::Vector] == 0 && entries[&Way::FailedGuard] > 0 {
        let lost = entries.insert(Way::LostRace, 0).unwrap_or_default();
        *entries.entry(Way::FailedGuard).or_default() += lost;
    }
    entries
}

fn refusals_around(inner: &Record, functions: &[&str], copies: &Copies) -> Vec<Finding> {
    let mut refusals = Vec::new();
    let mut inner = inner;
    while let Some(place) = inner.survey.as_ref().and_then(|survey| survey.parent.as_ref())
        && let Some(all) = copies.get(&SourceLoop::At(place))
    {
        let outer = in_functions(all, functions);
        let is_parent = |copy: &&&Record| copy.function == inner.function && copy.number < inner.number;
        let Some(&parent) = outer.iter().rfind(is_parent) else { break };
        let finding = Finding::of(&outer);
        if matches!(finding.verdict.outcome, Outcome::Refused { .. }) {
            refusals.push(finding);
        }
        inner = parent;
    }
    refusals
}

/// All loops of a macro, or of a library's function that was inlined, stand at its call. Samples cannot tell them apart.
fn verdicts_beside(shown: &Verdict, ran: &[&Record]) -> Vec<Verdict> {
    let mut others = Vec::<Verdict>::new();
    for &copy in ran {
        let Some(survey) = &copy.survey else { continue };
        let is_at_call = survey.extent.as_ref().is_some_and(|extent| extent.first == extent.last);
        let is_included = matches!(copy.outcome, Outcome::Included { .. });
        if !is_at_call || !survey.is_innermost || is_included || copy.is_special_case {
            continue;
        }
        let verdict = Finding::of(&[copy]).verdict;
        if others.iter().chain([shown]).all(|known| known.sentence() != verdict.sentence()) {
            others.push(verdict);
        }
    }
    others
}

fn entries_line(entries: &BTreeMap<Way, u64>) -> String {
    let all: u64 = entries.values().sum();
    let mut line = match entries[&Way::Vector] {
        0 => format!("the vector code never ran in {all} entries"),
        ran => format!("the vector code ran in {ran} of {all} entries"),
    };
    for (way, &number) in entries.iter().filter(|(_, number)| **number > 0) {
        let reason = match way {
            Way::Vector => continue,
            Way::TooShort => "were too short",
            Way::FailedGuard => "failed an overlap check or another guard",
            Way::LostRace => "lost the race to the original",
            Way::OldCpu => "met a CPU that is too old",
        };
        line += &format!("; {number} {reason}");
    }
    line
}
