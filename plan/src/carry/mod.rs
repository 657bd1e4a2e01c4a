//! Vectorizes a single loop that carries values from one iteration to the next.

mod ahead;
mod baseline;
mod bitmap;
mod body;
mod cells;
mod choice;
mod clamped;
mod cycles;
mod demand;
mod episode;
mod exits;
mod finals;
mod guess;
mod hazards;
mod records;
mod respell;
mod skeleton;
mod slots;
mod solve;
mod staging;
mod step;
mod streams;
mod trackers;
mod update;

use itertools::Itertools;
use rustc_hash::FxHashMap;

use self::bitmap::Bitmap;
use self::body::{Body, MOST_ITERATIONS, Role};
use self::cycles::{Cycle, Method, Solution};
use self::exits::Exits;
use self::finals::Wanted;
use self::skeleton::{Skeleton, Wager};
use self::streams::{Cursor, Motion, Stream};
use crate::analysis::poly::Poly;
use crate::ir::form::Form;
use crate::ir::graph::Value;
use crate::ir::types::Scalar;
use crate::refusal::Refusal;
use crate::{Note, Plan, Planner, Target};

/// All that is known about a loop before a width is chosen.
struct Solved {
    body: Body,
    closed_forms: FxHashMap<Value, Poly>,
    cycles: Vec<Cycle>,
    /// One for each cycle.
    wanted: Vec<Wanted>,
    streams: Vec<Stream>,
    cursors: Vec<Cursor>,
    bitmaps: Vec<Bitmap>,
    exits: Exits,
    /// The number of iterations that an episode sets out to run.
    length: Value,
    needs: Vec<Poly>,
    wager: Option<Wager>,
    /// What improving a wrong guess costs, in steps whose gain it takes.
    retry_cost: f64,
    /// With fewer iterations than this, the original is as fast.
    break_even: u32,
    notes: Vec<Note>,
    explanation: crate::Explanation,
}

impl Planner<'_> {
    pub(crate) fn plan_single(&mut self, form: &Form) -> Result<Plan, Refusal> {
        let (options, hints) = (self.options, form.root.hints);
        if choice::is_incidental_search(form) && !options.force {
            return Err(Refusal::LikelyShort);
        }
        let mut solved = self.analyse(form)?;
        self.explanation.append(&mut solved.explanation);
        if solved.is_ordinary(form) {
            return Err(Refusal::NotCandidate);
        }
        if solved.is_likely_short(form) && !options.force {
            return Err(Refusal::LikelyShort);
        }
        if options.no_carry || hints.no_vectors {
            return Err(Refusal::Disabled(if options.no_carry {
                "the option no-carry is set"
            } else {
                "a pragma forbids vectors"
            }));
        }

        self.choose(form, &mut solved)
    }

    fn analyse(&mut self, form: &Form) -> Result<Solved, Refusal> {
        if let Some(call) = form.root.calls().find(|call| call.result.is_some()) {
            return Err(Refusal::ScalarCall(call.origin));
        }
        let mut body = Body::new(form);
        body.promote_fixed_cells(form);
        body.assume_unit_strides();
        body.merge_accesses();
        body.remember_previous(form);
        let bitmaps = body.find_bitmaps();
        body.join_fields();
        body.narrow_flags();
        body.separate_extremes();
        body.mask_float_sums();
        if !form.sanitized {
            body.speculate_steered_loads();
        }
        if !self.target.avx512 {
            body.narrow_conversions();
        }
        self.log(|| Form { graph: body.graph.clone(), root: body.lp.clone(), ..form.clone() }.to_string());

        let mut needs = bitmaps.iter().flat_map(|bitmap| bitmap.needs.clone()).collect_vec();
        let mut exits = body.exits(form.can_finish, &mut needs);
        let mut affine = body.affine();
        let cycles = body.cycles(&mut affine)?;
        for check in &mut exits.checked {
            body.count_room(check, &cycles, &mut affine);
        }
        let (streams, cursors) = body.streams(&cycles, self.target, &mut needs)?;
        let closed_forms = affine.closed_forms(&mut body.graph, &mut needs);
        let length = body.graph.define(Scalar::I64);
        body.graph.ranges.insert(length, (2, MOST_ITERATIONS));
        let (wanted, notes, explanation) = (vec![], vec![], vec![]);
        let mut solved = Solved {
            body,
            closed_forms,
            cycles,
            wanted,
            streams,
            cursors,
            bitmaps,
            exits,
            length,
            needs,
            wager: None,
            retry_cost: 1.0,
            break_even: 0,
            notes,
            explanation,
        };
        solved.find_wanted(form);
        Ok(solved)
    }
}

impl Solved {
    /// Whether the lanes are moved by the masks, eight at a time.
    fn moves_by_tables(&self) -> bool {
        let is_scanned = |(cycle, wanted): (&Cycle, &Wanted)| {
            matches!(wanted, Wanted::EveryLane | Wanted::Carry)
                && !matches!(cycle.solution, Solution::Exact(Method::Bit(..)))
        };
        self.streams.iter().any(|stream| stream.motion != Motion::Direct)
            || self.cycles.iter().zip(&self.wanted).any(is_scanned)
    }

    fn at_width(&mut self, form: &Form, target: Target, width: u32) -> Result<Plan, Refusal> {
        let guards = self.guards(form, width)?;
        let test = guards.test(&mut self.body.graph)?;
        let program = Skeleton::emit(self, target, width, test, form.sanitized)?;
        let mut notes = self.notes.clone();
        for stream in self.streams.iter().filter(|stream| stream.role == Role::Live) {
            if let Motion::AtCursor { .. } = stream.motion {
                notes.push(Note::of(if stream.access.is_store { "compress" } else { "expand" }, stream.site.origin));
            }
        }
        notes.extend(self.body.sunk.iter().map(|sunk| Note::of("state in memory", sunk.origin)));
        notes.extend(self.bitmaps.iter().map(|bitmap| Note::of("bitmap", bitmap.origin)));
        notes.extend(self.exits.checked.first().map(|_| Note::plain("early exit")));
        notes.extend(self.wager.map(|_| Note::plain("used while its branch is hard to predict")));
        notes.extend(self.body.versioning.tests().first().map(|_| Note::plain("unit stride assumed")));
        let headline = format!("vectorized with width {width}");
        Ok(Plan {
            program,
            headline,
            notes,
            overlap_checks: guards.overlap_checks(),
            gain: 0.0,
            is_wager: self.wager.is_some(),
        })
    }
}
