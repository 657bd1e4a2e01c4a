//! Cycles whose conditions read their own state: guess the state, solve as if it were known, and check.
//!
//! If the source's own update takes every lane's old value to its new one, the solution is the source's,
//! however it was found. A wrong guess is improved a few times, since each round settles at least one more lane.

use itertools::{Itertools, izip};

use super::cycles::Method;
use super::solve::Found;
use crate::ir::builder::Builder;
use crate::ir::form::Carried;
use crate::ir::graph::{Reach, Value};
use crate::ir::op::{Binary, Cast};
use crate::ir::program::{Label, Variable};
use crate::ir::types::{Scalar, low_bits};
use crate::lower::held::Held;
use crate::lower::vectors::Span;
use crate::lower::widen::{Lanes, Wide};

const MOST_RETRIES: u32 = 3;
const RETRY_FREQUENCY: f64 = 0.03;

pub struct Guess<'a> {
    pub members: &'a [Carried],
    pub methods: &'a [Method],
    pub carries: &'a [Value],
    /// In steps.
    pub retry_cost: f64,
}

/// The value that a member takes when it changes, if that is known without the cycle.
pub fn likely_value(lanes: &Lanes, members: &[Carried], method: &Method) -> Option<Value> {
    let Method::Scan { update, .. } = method else { return None };
    let mut reach = Reach::from(members.iter().map(|member| member.phi));
    update.fresh.filter(|&fresh| {
        update.op.is_none() && !reach.includes(lanes.source, fresh) && lanes.source.bits_of(fresh).is_none()
    })
}

impl Guess<'_> {
    /// `previous` holds, for each member with a likely value, that value in the last step. Guessing from it
    /// keeps the check off the carried path. Leaves `steps` if no guess holds; retries cost `credit`.
    pub fn solve(
        &self,
        b: &mut Builder,
        lanes: &mut Lanes,
        previous: &[Variable],
        steps: Label,
        credit: Variable,
    ) -> Vec<Found> {
        let width = lanes.width;
        let first =
            izip!(self.members, self.methods, self.carries, previous).map(|(member, method, &carry, &previous)| {
                let spans = Span::cut(width, b.lanes_of(carry));
                match (method, likely_value(lanes, self.members, method)) {
                    (Method::Bit(..), _) => Wide::Bits(b.with(Binary::Mul, carry, low_bits(width) as i64)),
                    (_, Some(value)) => {
                        let pieces = [b.get(previous)]
                            .into_iter()
                            .chain(spans.map(|span| lanes.vector(b, value, span)))
                            .collect_vec();
                        b.set(previous, pieces[pieces.len() - 1]);
                        pieces.windows(2).map(|pair| b.shift_in(pair[0], pair[1])).collect_vec().into()
                    }
                    _ => {
                        let unchanged = b.cast(Cast::Trunc, carry, lanes.source.scalar(member.phi));
                        spans.map(|_| unchanged).collect_vec().into()
                    }
                }
            });
        let first = first.collect_vec();
        let (found, is_wrong) = self.round(b, lanes, first, steps);
        if let [Method::Clamp(_)] = self.methods {
            b.leave_if(is_wrong, steps);
            return found;
        }
        let held = found
            .iter()
            .map(|found| (Held::new(b, &found.before), Held::new(b, &found.after), b.variable(found.carry)));
        let held = held.collect_vec();
        b.when(is_wrong, RETRY_FREQUENCY, |b| {
            let retries = b.zeroed(Scalar::I64);
            let rounds = b.open(true);
            let (made, cost) = (b.get(retries), b.int(-(f64::from(width) * self.retry_cost) as i64));
            let (is_hopeless, one) = (b.equals(made, MOST_RETRIES.into()), b.int(1));
            let left = b.get(credit);
            let is_spent = b.less_than(left, 0);
            let gives_up = b.or(is_hopeless, is_spent);
            b.leave_if(gives_up, steps);
            b.increase(retries, one);
            b.increase(credit, cost);
            let guesses = held.iter().map(|held| held.0.get(b)).collect();
            let (found, is_wrong) = self.round(b, lanes, guesses, steps);
            for (held, found) in held.iter().zip(found) {
                held.0.set(b, &found.before);
                held.1.set(b, &found.after);
                b.set(held.2, found.carry);
            }
            b.leave_unless(is_wrong, rounds);
            b.close(rounds, 1.5);
        });
        held.iter().map(|held| Found { before: held.0.get(b), after: held.1.get(b), carry: b.get(held.2) }).collect()
    }

    /// Improves each member's guess in turn, and says whether any lane is still wrong.
    fn round(&self, b: &mut Builder, lanes: &Lanes, guesses: Vec<Wide>, steps: Label) -> (Vec<Found>, Value) {
        b.begin_speculation();
        let mut trial = lanes.fork();
        self.members.iter().zip(guesses).for_each(|(member, guess)| trial.bind(member.phi, guess));
        let mut found = Vec::new();
        for (member, method, &carry) in izip!(self.members, self.methods, self.carries) {
            let solved = method.find(b, &mut trial, lanes.source.scalar(member.phi), carry);
            trial = trial.fork();
            trial.bind(member.phi, solved.before.clone());
            found.push(solved);
        }
        let mut wrong = b.int(0);
        for (member, found) in self.members.iter().zip(&found) {
            let differences = match &found.after {
                Wide::Cuts(cuts) => {
                    let spans = Span::cut(lanes.width, b.lanes_of(cuts[0][0]));
                    let agreeing = spans.zip(&cuts[0]).map(|(span, &after)| {
                        let next = trial.vector(b, member.next, span);
                        b.identical(next, after)
                    });
                    let agree =
                        agreeing.collect_vec().into_iter().reduce(|x, y| b.and(x, y)).expect("a step has a piece");
                    let differ = b.not(agree);
                    b.mask_bits(differ)
                }
                &(Wide::Bits(after) | Wide::Uniform(after)) => {
                    let next = trial.bits(b, member.next);
                    b.xor(next, after)
                }
            };
            wrong = b.or(wrong, differences);
        }
        b.end_speculation(steps);
        (found, b.nonzero(wrong))
    }
}
