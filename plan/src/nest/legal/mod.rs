//! Decides whether a tree may run under a schedule.
//!
//! The answer is a [`Legal`], which only this module can make and without which nothing is emitted. It allows the
//! order that the schedule implies, and says what emission may do beyond that. It holds as long as the guards do.

pub mod cases;
mod control;
pub mod diagonal;
pub mod explain;
pub mod extents;
pub mod meetings;
pub mod order;
pub mod overlaps;
mod panels;
mod pitch;
pub mod rows;
pub mod skew;
mod slack;
mod stripes;
mod subscripts;

use std::cell::OnceCell;

use rustc_hash::FxHashMap;

use self::diagonal::Diagonal;
use self::order::{Limit, Together};
use super::context::Nest;
use super::loops::Loop;
use super::schedule::{Mode, Schedule};
use super::tree::Tree;
use crate::ir::graph::Value;
use crate::refusal::Refusal;

/// A tree and a schedule that keeps every dependence in order.
#[derive(Clone)]
pub struct Legal<'t> {
    tree: &'t Tree,
    schedule: Schedule,
    /// The counters of the loops in lanes whose latest iterations may run again.
    repeatable: Vec<Value>,
    /// The counters of the loops in lanes whose inner loop may be cut into [`panels`].
    with_panels: Vec<Value>,
    /// For the counter of each innermost loop that runs inside lanes, the slack of each statement.
    slack: FxHashMap<Value, Vec<u32>>,
    diagonal: Option<Diagonal>,
}

impl<'t> Legal<'t> {
    /// Every tree may run one iteration after another.
    pub fn serial(tree: &'t Tree) -> Self {
        Self {
            tree,
            schedule: Schedule::new(),
            repeatable: Vec::new(),
            with_panels: Vec::new(),
            slack: FxHashMap::default(),
            diagonal: None,
        }
    }

    pub fn tree(&self) -> &'t Tree {
        self.tree
    }

    pub fn schedule(&self) -> &Schedule {
        &self.schedule
    }

    pub fn mode(&self, lp: &Loop) -> Option<Mode> {
        self.schedule.get(&lp.counter).copied()
    }

    pub fn copies(&self) -> u32 {
        if let Some(Mode::Copies(copies)) = self.mode(&self.tree.root) { copies } else { 1 }
    }

    /// The loop in which the copies lag behind each other, and by how many iterations.
    pub fn skewed_loop(&self) -> Option<(&'t Loop, u32)> {
        self.tree.root.children().find_map(|lp| match self.mode(lp)? {
            Mode::Skewed(lag) | Mode::Diagonal(lag) => Some((lp, lag)),
            _ => None,
        })
    }

    /// How the skewed loop runs in lanes, if it does.
    pub fn diagonal(&self) -> Option<&Diagonal> {
        self.diagonal.as_ref()
    }

    /// The fewest iterations that the skewed loop needs: the first copy's lead, and the steps that are loaded ahead.
    fn least_skewed_trips(&self, lag: u32) -> i128 {
        let delays = self.diagonal.iter().flat_map(|diagonal| &diagonal.feeds).map(|feed| feed.delay);
        ((self.copies() - 1) * lag + delays.max().unwrap_or(1)).into()
    }

    /// Whether a step of this loop may run iterations again that the step before it has run, stores included.
    pub fn may_repeat(&self, lp: &Loop) -> bool {
        self.repeatable.contains(&lp.counter)
    }

    /// Whether all of this loop may run for one range of its inner loop's iterations, and then again for the next.
    pub fn may_run_in_panels(&self, lp: &Loop) -> bool {
        self.with_panels.contains(&lp.counter)
    }

    /// By how many of the loop's iterations the load at this position of its body may be made early, or the store late.
    pub fn slack(&self, lp: &Loop, position: usize) -> u32 {
        self.slack.get(&lp.counter).map_or(0, |slack| slack[position])
    }

    /// The test that has to pass at run time. Call this last, when nothing more will be assumed.
    pub fn guard(&self, nest: &mut Nest) -> Result<Value, Refusal> {
        if let Some(scratch) = &self.tree.scratch {
            nest.guards.assume(&nest.graph, &scratch.room)?;
        }
        if let Some((lp, lag)) = self.skewed_loop()
            && skew::shrinking_loop(nest, self.tree).is_none()
        {
            nest.guards.assume(&nest.graph, &(&lp.trips - self.least_skewed_trips(lag)))?;
        }
        let mut tests = [nest.versioning.tests(), nest.prelude.tests()].concat();
        tests.push(nest.guards.test(&mut nest.graph)?);
        tests.push(self.tree.root.guard);
        Ok(nest.graph.all(tests))
    }
}

/// Checks schedules for one tree. It remembers what it finds, since a search asks about many that are alike.
pub struct Checker<'t> {
    tree: &'t Tree,
    limits: FxHashMap<(Value, Together), Option<Limit>>,
    repeatable: FxHashMap<Value, bool>,
    with_panels: FxHashMap<Value, bool>,
    slack: FxHashMap<SlackQuestion, Vec<u32>>,
    least_lag: OnceCell<Option<u32>>,
    diagonal: OnceCell<Option<Diagonal>>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct SlackQuestion {
    innermost: Value,
    lanes: Value,
    has_copies: bool,
}

impl<'t> Checker<'t> {
    pub fn new(tree: &'t Tree) -> Self {
        Self {
            tree,
            limits: FxHashMap::default(),
            repeatable: FxHashMap::default(),
            with_panels: FxHashMap::default(),
            slack: FxHashMap::default(),
            least_lag: OnceCell::new(),
            diagonal: OnceCell::new(),
        }
    }

    pub fn tree(&self) -> &'t Tree {
        self.tree
    }

    /// `None` if the root's copies cannot be skewed.
    pub fn least_lag(&self, nest: &mut Nest) -> Option<u32> {
        *self.least_lag.get_or_init(|| skew::least_lag(nest, self.tree))
    }

    /// `None` if skewed copies cannot run in lanes.
    pub fn diagonal(&self, nest: &mut Nest) -> Option<&Diagonal> {
        let least_lag = self.least_lag(nest)?;
        self.diagonal.get_or_init(|| diagonal::find(nest, self.tree, least_lag)).as_ref()
    }

    pub fn check(&mut self, nest: &mut Nest, schedule: Schedule) -> Result<Legal<'t>, Refusal> {
        let tree = self.tree;
        let root = &tree.root;
        let mut legal = Legal { schedule, ..Legal::serial(tree) };
        let copies = legal.copies();
        for lp in root.loops() {
            match legal.mode(lp) {
                None | Some(Mode::Stock(_)) => {}
                Some(Mode::Copies(_)) => {
                    assert!(tree.is_root(lp), "only the root has copies");
                    control::check_copies(nest, tree, copies)?;
                    if legal.skewed_loop().is_none() {
                        self.check_order(nest, root, Together::Copies, copies)?;
                    }
                }
                Some(Mode::Skewed(lag)) => {
                    let is_too_short = lp.trips.as_constant().is_some_and(|trips| trips < (copies * lag).into());
                    if is_too_short || self.least_lag(nest).is_none_or(|least| lag < least) {
                        return Err(Refusal::NotCandidate);
                    }
                }
                Some(Mode::Diagonal(lag)) => {
                    legal.diagonal = self.diagonal(nest).filter(|diagonal| diagonal.lag == lag).cloned();
                    let is_too_short =
                        lp.trips.as_constant().is_some_and(|trips| trips < legal.least_skewed_trips(lag));
                    if is_too_short || legal.diagonal.is_none() {
                        return Err(Refusal::NotCandidate);
                    }
                }
                Some(Mode::Across) => {
                    control::check_widening(nest, tree, lp, root)?;
                    self.check_order(nest, root, Together::Lanes(lp.counter), copies)?;
                    self.add_slack(nest, &mut legal, lp, root, false);
                }
                Some(Mode::Lanes(width)) => {
                    control::check_lanes(nest, tree, lp, width)?;
                    if copies > 1 && !lp.is_innermost() {
                        control::check_tile(tree, lp)?;
                        self.check_order(nest, root, Together::AroundLanes(lp.counter), copies)?;
                    }
                    self.check_order(nest, lp, Together::Lanes(lp.counter), width)?;
                    self.add_slack(nest, &mut legal, lp, lp, copies > 1);
                    if self.is_repeatable(nest, lp) {
                        legal.repeatable.push(lp.counter);
                    }
                    if copies > 1 && self.has_panels(nest, lp) {
                        legal.with_panels.push(lp.counter);
                    }
                }
            }
        }
        Ok(legal)
    }

    fn check_order(&mut self, nest: &mut Nest, lp: &Loop, together: Together, factor: u32) -> Result<(), Refusal> {
        let tree = self.tree;
        if let Some(scratch) = tree.scratch.as_ref().filter(|scratch| tree.is_root(lp) && factor > scratch.copies) {
            return Err(Refusal::TooLarge { what: "copies of a scratch row", limit: scratch.copies as usize });
        }
        let known = self.limits.entry((lp.counter, together));
        match *known.or_insert_with(|| order::limit(nest, tree, lp.counter, together)) {
            Some(Limit { most, culprit }) if most < factor => {
                Err(Refusal::ReversedDependence { at: culprit, factor, limit: most })
            }
            _ => Ok(()),
        }
    }

    fn is_repeatable(&mut self, nest: &mut Nest, lp: &Loop) -> bool {
        *self.repeatable.entry(lp.counter).or_insert_with(|| order::is_repeatable(nest, self.tree, lp.counter))
    }

    fn has_panels(&mut self, nest: &mut Nest, lp: &Loop) -> bool {
        *self.with_panels.entry(lp.counter).or_insert_with(|| panels::may_cut(nest, self.tree, lp))
    }

    /// For the innermost loops of `scope`, whose lanes are iterations of `source`.
    fn add_slack(&mut self, nest: &mut Nest, legal: &mut Legal, scope: &Loop, source: &Loop, has_copies: bool) {
        for lp in scope.loops().into_iter().filter(|lp| lp.is_innermost() && lp.counter != source.counter) {
            let question = SlackQuestion { innermost: lp.counter, lanes: source.counter, has_copies };
            let known = self.slack.entry(question);
            let slack = known.or_insert_with(|| slack::of_statements(nest, self.tree, lp, source.counter, has_copies));
            legal.slack.insert(lp.counter, slack.clone());
        }
    }
}
