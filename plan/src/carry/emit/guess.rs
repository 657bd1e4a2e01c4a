//! Cycles whose conditions read their own state: guess the state, solve as if it were known, and check.
//!
//! `if (fabs(x[i] - held) > band) held = x[i];` is one. If the source's own update takes every lane's old value to its
//! new one, the solution is the source's, however it was found. A wrong guess is improved a few times, since each round
//! settles at least one more lane.

use itertools::{Itertools, izip};

use super::solve::{self, Found};
use crate::carry::legal::cycles::Method;
use crate::cost::carry as cost;
use crate::ir::builder::Builder;
use crate::ir::form::Carried;
use crate::ir::graph::{Graph, Reach, Value};
use crate::ir::op::{Binary, Cast};
use crate::ir::program::{Label, Variable};
use crate::ir::types::{Scalar, low_bits};
use crate::lower::held::Held;
use crate::lower::scan::Combine;
use crate::lower::vectors::Span;
use crate::lower::widen::{Lanes, Wide};

pub struct Guess<'a> {
    pub members: &'a [Carried],
    pub methods: &'a [Method],
    pub carries: &'a [Value],
    /// The block to leave if no guess holds.
    pub steps: Label,
    pub credit: Variable,
    /// In steps.
    pub retry_cost: f64,
}

/// A [`Found`] in variables, so that a retry can replace it.
struct HeldFound {
    before: Held,
    after: Held,
    carry: Variable,
}

impl HeldFound {
    fn new(b: &mut Builder, found: &Found) -> Self {
        Self { before: Held::new(b, &found.before), after: Held::new(b, &found.after), carry: b.variable(found.carry) }
    }

    fn get(&self, b: &mut Builder) -> Found {
        Found { before: self.before.get(b), after: self.after.get(b), carry: b.get(self.carry) }
    }

    fn set(&self, b: &mut Builder, found: &Found) {
        self.before.set(b, &found.before);
        self.after.set(b, &found.after);
        b.set(self.carry, found.carry);
    }
}

impl Guess<'_> {
    /// `previous` holds, for each member with a likely value, that value in the last step. Guessing from it keeps the
    /// check off the carried path.
    pub fn solve(&self, b: &mut Builder, lanes: &mut Lanes, previous: &[Variable]) -> Vec<Found> {
        let guesses =
            previous.iter().enumerate().map(|(at, &previous)| self.first_guess(b, lanes, at, previous)).collect();
        let (found, is_wrong) = self.round(b, lanes, guesses);
        // A clamped sum does not read the guess, so another round would give the same.
        if let [Method::Clamp(_)] = self.methods {
            b.leave_if(is_wrong, self.steps);
            return found;
        }
        let held = found.iter().map(|found| HeldFound::new(b, found)).collect_vec();
        b.when(is_wrong, cost::RETRY_FREQUENCY, |b| self.retry(b, lanes, &held));
        held.iter().map(|held| held.get(b)).collect()
    }

    /// That the member changes in every iteration, if it has a likely value, and otherwise that it never does.
    fn first_guess(&self, b: &mut Builder, lanes: &mut Lanes, at: usize, previous: Variable) -> Wide {
        let carry = self.carries[at];
        if let Method::Bit(..) = self.methods[at] {
            return Wide::Bits(b.with(Binary::Mul, carry, low_bits(lanes.width) as i64));
        }
        let spans = Span::cut(lanes.width, b.lanes_of(carry));
        let Some(likely) = self.likely_value(lanes.source, &self.methods[at]) else {
            let unchanged = b.cast(Cast::Trunc, carry, lanes.source.scalar(self.members[at].phi));
            return spans.map(|_| unchanged).collect_vec().into();
        };
        let mut pieces = vec![b.get(previous)];
        pieces.extend(spans.map(|span| lanes.vector(b, likely, span)));
        b.set(previous, pieces[pieces.len() - 1]);
        pieces.windows(2).map(|pair| b.shift_in(pair[0], pair[1])).collect_vec().into()
    }

    /// The value that a member takes when it changes, if that is known without the cycle.
    fn likely_value(&self, graph: &Graph, method: &Method) -> Option<Value> {
        let Method::Scan { update, .. } = method else { return None };
        let mut guessed = Reach::from(self.members.iter().map(|member| member.phi));
        let fresh = update.fresh?;
        let takes_only_that = update.operand.is_none_or(|operand| operand == fresh && update.op != Some(Combine::ADD));
        (takes_only_that && !guessed.includes(graph, fresh) && graph.bits_of(fresh).is_none()).then_some(fresh)
    }

    fn retry(&self, b: &mut Builder, lanes: &Lanes, held: &[HeldFound]) {
        let retries = b.zeroed(Scalar::I64);
        let rounds = b.open(true);
        let made = b.get(retries);
        let is_hopeless = b.equals(made, cost::MOST_RETRIES.into());
        let credit = b.get(self.credit);
        let is_spent = b.less_than(credit, 0);
        let gives_up = b.or(is_hopeless, is_spent);
        b.leave_if(gives_up, self.steps);
        let one = b.int(1);
        b.increase(retries, one);
        let charge = b.int(-(f64::from(lanes.width) * self.retry_cost) as i64);
        b.increase(self.credit, charge);

        let guesses = held.iter().map(|held| held.before.get(b)).collect();
        let (found, is_wrong) = self.round(b, lanes, guesses);
        for (held, found) in held.iter().zip(&found) {
            held.set(b, found);
        }
        b.leave_unless(is_wrong, rounds);
        b.close(rounds, cost::USUAL_RETRIES);
    }

    /// Improves each member's guess in turn, and says whether any lane is still wrong.
    fn round(&self, b: &mut Builder, lanes: &Lanes, guesses: Vec<Wide>) -> (Vec<Found>, Value) {
        b.begin_speculation();
        let mut guessed = lanes.fork();
        for (member, guess) in self.members.iter().zip(guesses) {
            guessed.bind(member.phi, guess);
        }
        let mut found = Vec::new();
        for (member, method, &carry) in izip!(self.members, self.methods, self.carries) {
            let solved = solve::by_method(b, &mut guessed, method, member.phi, carry);
            guessed = guessed.fork();
            guessed.bind(member.phi, solved.before.clone());
            found.push(solved);
        }
        let mut wrong = b.int(0);
        for (member, found) in self.members.iter().zip(&found) {
            let differences = differences(b, &mut guessed, member.next, &found.after);
            wrong = b.or(wrong, differences);
        }
        b.end_speculation(self.steps);
        (found, b.nonzero(wrong))
    }
}

/// Bits that are all zero exactly if the source's `next` is `after` in every lane.
fn differences(b: &mut Builder, lanes: &mut Lanes, next: Value, after: &Wide) -> Value {
    match after {
        Wide::Cuts(cuts) => {
            let mut agreeing = Vec::new();
            for (span, &after) in Span::cut(lanes.width, b.lanes_of(cuts[0][0])).zip(&cuts[0]) {
                let next = lanes.vector(b, next, span);
                agreeing.push(b.identical(next, after));
            }
            let agree = agreeing.into_iter().reduce(|x, y| b.and(x, y)).expect("a step has a piece");
            let differ = b.not(agree);
            b.mask_bits(differ)
        }
        &(Wide::Bits(after) | Wide::Uniform(after)) => {
            let next = lanes.bits(b, next);
            b.xor(next, after)
        }
    }
}
