//! One run of the pass over a function: every loop is planned first, and only then is any IR changed.

use std::borrow::Cow;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering};

use lanejam_formats::{OPTIONS_VARIABLE, Options, Stage, counts};
use lanejam_plan::Refusal;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::emit::{self, DONE, Job, Slot};
use crate::lift::rounding::rehearsal::Rehearsal;
use crate::lift::{self, Links, Purpose, Region};
use crate::llvm::host::{Host, Loop};
use crate::machine::{self, Machine};
use crate::planning::Planning;
use crate::report::{Reporter, Subject};
use crate::runs;

/// Each transformed loop costs LLVM time in proportion to the whole function.
const MOST_PER_FUNCTION: usize = 101;

static TRANSFORMED: AtomicU32 = AtomicU32::new(0);
static REPORTED_BAD_OPTIONS: AtomicBool = AtomicBool::new(false);

struct Run<'a> {
    host: Host,
    options: &'a Options,
    planning: Planning<'a>,
    rehearsal: Rehearsal,
    name: String,
    numbers: FxHashMap<Loop, u32>,
    reporter: Reporter,
    jobs: Vec<Job>,
}

/// The option strings apply in order, after the environment's. Returns whether the function changed.
pub fn run(host: Host, option_strings: &[Cow<str>]) -> bool {
    if host.function.attribute(DONE).is_some() {
        return false;
    }
    let Some(mut options) = read_options(host, option_strings) else { return false };
    let outermost = host.loops_in(None);
    let Some(machine) = outermost.first().and_then(|_| Machine::of(host, &options)) else { return false };
    options.no_race |= !machine::may_race(host);
    let name = host.function.symbol();
    let reporter = Reporter::new(host, &options);
    let planning = Planning::new(host, &options, machine, &reporter);
    let mut run = Run {
        host,
        options: &options,
        planning,
        rehearsal: Rehearsal::default(),
        name,
        numbers: FxHashMap::default(),
        reporter,
        jobs: vec![],
    };
    run.number(&outermost);
    run.visit(&outermost);
    run.reporter.finish();
    if run.jobs.is_empty() {
        return false;
    }
    if guarded(&options, Stage::Emission, || emit::emit(host, &run.jobs)) != Some(Ok(true)) {
        host.abort(&format!(
            "lanejam failed while changing `{0}`; build with LANEJAM='skip={0}' to leave it alone",
            run.name
        ));
    }
    true
}

/// `None` if they are wrong, which is reported once for all functions.
fn read_options(host: Host, option_strings: &[Cow<str>]) -> Option<Options> {
    let environment = std::env::var_os(OPTIONS_VARIABLE).unwrap_or_default();
    let mut options = Options::default();
    for text in std::iter::once(&environment.to_string_lossy()).chain(option_strings) {
        if let Err(error) = options.apply(text) {
            if !REPORTED_BAD_OPTIONS.swap(true, Ordering::Relaxed) {
                host.diagnose(true, &format!("lanejam: {error}"));
            }
            return None;
        }
    }
    Some(options)
}

/// `None` if the work panics.
fn guarded<T>(options: &Options, stage: Stage, work: impl FnOnce() -> T) -> Option<T> {
    let attempt = || {
        let result = work();
        assert!(options.fail != Some(stage), "the option `fail` is set");
        result
    };
    catch_unwind(AssertUnwindSafe(attempt)).ok()
}

impl Run<'_> {
    fn number(&mut self, loops: &[Loop]) {
        for &lp in loops {
            self.numbers.insert(lp, self.numbers.len() as u32 + 1);
            self.number(&self.host.loops_in(Some(lp)));
        }
    }

    fn is_open(&self, lp: Loop) -> bool {
        lp.option(DONE).is_none()
            && lp.option("llvm.loop.isvectorized").is_none()
            && self.options.selects(&self.name, self.numbers[&lp])
    }

    /// Tries the outermost loops first, and the loops inside one only if it is left alone.
    fn visit(&mut self, siblings: &[Loop]) {
        let mut fused = FxHashSet::default();
        for run in runs::runs(self.host, siblings) {
            if run.loops.iter().all(|&lp| self.is_open(lp)) && self.attempt(&run) {
                fused.extend(run.loops);
            }
        }
        for &lp in siblings.iter().filter(|lp| !fused.contains(lp)) {
            let is_taken =
                self.is_open(lp) && Region::new(self.host, &[lp], &[]).is_some_and(|region| self.attempt(&region));
            if !is_taken {
                self.visit(&self.host.loops_in(Some(lp)));
            }
        }
    }

    fn attempt(&mut self, region: &Region) -> bool {
        let lp = region.loops[0];
        let mut links = Links::default();
        let mut explanation = Vec::new();
        let number = self.numbers[&lp];
        let planned = guarded(self.options, Stage::Planning, || {
            if self.jobs.len() == MOST_PER_FUNCTION {
                return Err(Refusal::TooLarge {
                    what: "transformed loops before it in its function",
                    limit: MOST_PER_FUNCTION - 1,
                });
            }
            match lift::lift(self.host, region, &mut links, Purpose::Transforming) {
                Ok(form) => {
                    let versions = self.planning.versions(&form, &links, &mut explanation)?;
                    self.rehearsal.confirm(self.host, region, &mut links).map(|()| versions)
                }
                Err(refusal) => {
                    let refusal = self.past_rounding(region, &mut links, refusal);
                    Err(self.if_candidate(region, refusal))
                }
            }
        });
        let Some(planned) = planned else {
            self.host.diagnose(
                false,
                &format!("lanejam hit an internal error and left loop {number} of `{}` as it is", self.name),
            );
            return false;
        };
        let subject = Subject { region, links: &links, explanation: &explanation };
        if self.options.print {
            for line in subject.explained() {
                eprintln!("{line}");
            }
        }
        match planned.and_then(|versions| self.count_against_limit().map(|()| versions)) {
            Ok(versions) => {
                let slot = self.new_slot();
                self.reporter.transformed(&subject, &versions, slot.as_ref().map(|slot| slot.number));
                let job = Job { region: region.clone(), links, versions, slot };
                self.jobs.push(job);
                true
            }
            Err(refusal) => {
                if refusal != Refusal::NotCandidate && region.loops.len() == 1 {
                    self.reporter.refused(&subject, &refusal);
                }
                false
            }
        }
    }

    /// The advice to turn contraction off is given only if nothing else is in the way.
    fn past_rounding(&mut self, region: &Region, links: &mut Links, refusal: Refusal) -> Refusal {
        if !matches!(refusal, Refusal::UncertainRounding { .. }) || !self.reporter.is_heard() {
            return refusal;
        }
        let form = lift::lift(self.host, region, links, Purpose::LookingPastRounding);
        form.and_then(|form| self.planning.versions(&form, links, &mut Vec::new())).err().unwrap_or(refusal)
    }

    /// A loop that cannot be lifted is worth a remark if it carries a value, or is a nest of two levels.
    /// A report on all loops also says what is wrong with deeper nests.
    fn if_candidate(&self, region: &Region, refusal: Refusal) -> Refusal {
        let inner = self.host.loops_in(Some(region.loops[0]));
        let is_candidate = match inner[..] {
            _ if matches!(refusal, Refusal::TooLarge { .. }) => true,
            [] => region.header.phis().any(|phi| !self.host.is_induction(phi)),
            _ => self.options.all_loops || inner.iter().all(|&lp| self.host.loops_in(Some(lp)).is_empty()),
        };
        if is_candidate { refusal } else { Refusal::NotCandidate }
    }

    /// A place to count which code runs, if that is wanted and there is a system to map it.
    fn new_slot(&self) -> Option<Slot> {
        let file = self.options.count.clone().filter(|_| self.host.platform().is_hosted())?;
        match counts::add_slot(&file) {
            Ok(number) => Some(Slot { file, number }),
            Err(error) => {
                self.host.diagnose(true, &format!("lanejam cannot write {}: {error}", file.display()));
                None
            }
        }
    }

    fn count_against_limit(&self) -> Result<(), Refusal> {
        let is_within = self.options.limit.is_none_or(|limit| TRANSFORMED.fetch_add(1, Ordering::Relaxed) < limit);
        if is_within { Ok(()) } else { Err(Refusal::Disabled("the option limit has been reached")) }
    }
}
