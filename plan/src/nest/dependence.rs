//! Decides how many iterations of a loop may run together.
//!
//! Jamming by 2 runs `(i + 1, j)` before `(i, j + 1)`, which breaks `a[i + 1][j] = a[i][j + 1]`: the
//! second row would read a cell that the first has yet to write. In general, for an outer distance `d`:
//!
//! | first non-zero inner distance     | copies               | lanes     |
//! |-----------------------------------|----------------------|-----------|
//! | forward                           | any number           | any       |
//! | none, later access lower in body  | any number           | any       |
//! | none, later access higher in body | any, if in one run   | up to `d` |
//! | backward, either or unknown       | up to `d`            | up to `d` |
//!
//! A *run* is the statements between two inner loops. Each cell is found by asking whether the byte
//! ranges of two accesses can meet in such a pair of iterations.

use itertools::Itertools;

use super::tree::{Counted, Facts, Located, Step};
use crate::analysis::inequalities::may_hold;
use crate::analysis::poly::Poly;
use crate::analysis::range;
use crate::ir::form::{Form, Origin};
use crate::ir::graph::Value;
use crate::ir::types::Scalar;

/// No schedule runs more iterations together than this.
pub const MOST_TOGETHER: u32 = 128;

/// What comparing two accesses takes from the budget.
const STEPS_PER_PAIR: u64 = 50;

/// The pairs of iterations in which two accesses touch the same byte.
pub struct Meetings {
    known: Vec<Poly>,
    ways: Vec<Vec<Poly>>,
}

/// How a loop's iterations are run together.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Together {
    Copies,
    /// In lanes, within the loop that has this counter: the loop itself, or one inside it.
    Lanes(Value),
    /// As copies, around this loop, which is in lanes and has loops inside it.
    AroundLanes(Value),
}

/// The most iterations that may run together, and the access that sets that limit.
#[derive(Clone, Copy, Debug)]
pub struct Limit {
    pub most: u32,
    pub culprit: Origin,
}

impl Meetings {
    pub fn include(&self, conditions: &[Poly]) -> bool {
        self.ways.iter().any(|way| may_hold(self.known.iter().chain(way).chain(conditions)))
    }
}

/// Whether subscripts decide the order of two accesses. Guards keep all other pairs apart.
pub fn are_related(form: &Form, a: &Located, b: &Located) -> bool {
    let (a, b) = (a.touch, b.touch);
    a.family == b.family && (a.is_store || b.is_store) && form.aliases.evidence(a.site.origin, b.site.origin).is_none()
}

fn common_depth(a: &Located, b: &Located) -> usize {
    a.path.iter().zip(&b.path).take_while(|(a, b)| a.0.counter == b.0.counter).count()
}

impl Facts {
    pub fn make_twins(&mut self) {
        self.guards.counters.clone().into_iter().for_each(|(counter, last)| self.add_twin(counter, &last));
    }

    fn add_twin(&mut self, counter: Value, last: &Poly) {
        let twin = self.graph.define(Scalar::I64);
        self.twins.insert(counter, twin);
        let last = last.map_atoms(|atom| self.twins.get(&atom).copied().unwrap_or(atom).into());
        self.guards.counters.push((twin, last));
    }

    /// The counter of a new loop.
    pub fn add_counter(&mut self, trips: &Poly) -> Value {
        let counter = self.graph.define(Scalar::I64);
        self.guards.counters.push((counter, trips - 1));
        self.add_twin(counter, &(trips - 1));
        counter
    }

    /// `b`'s iteration of a loop less `a`'s.
    pub fn distance(&self, counter: Value) -> Poly {
        &Poly::from(self.twins[&counter]) - &counter.into()
    }

    /// The first `shared` loops are in the same iteration for both. In the others, `b` uses the twin counters.
    pub fn meetings(&mut self, a: &Located, b: &Located, shared: usize) -> Meetings {
        let own = b.path[shared..].iter().map(|(lp, _)| (lp.counter, self.twins[&lp.counter])).collect_vec();
        let for_b =
            |poly: &Poly| poly.map_atoms(|atom| own.iter().find(|own| own.0 == atom).map_or(atom, |own| own.1).into());
        let bounds = |(lp, _): &(&Counted, usize)| [Poly::from(lp.counter), &(&lp.trips - &lp.counter.into()) - 1];
        let mut known = a
            .path
            .iter()
            .flat_map(bounds)
            .chain(b.path[shared..].iter().flat_map(bounds).map(|bound| for_b(&bound)))
            .collect_vec();
        let is_regular = |address: &Poly| {
            let is_symbol = |atom| self.graph.leaves([atom]).iter().all(|leaf| self.symbols.contains(leaf));
            address.atoms().all(|atom| self.twins.contains_key(&atom) || is_symbol(atom))
        };
        if self.graph.budget.spend(STEPS_PER_PAIR).is_err()
            || !is_regular(&a.touch.site.address)
            || !is_regular(&b.touch.site.address)
        {
            return Meetings { known, ways: vec![vec![]] };
        }
        let gap = &a.touch.site.address - &for_b(&b.touch.site.address);
        let [size_a, size_b] = [a, b].map(|located| i128::from(located.touch.site.scalar.bytes()));
        let ways = self.ways_to_overlap(&gap, 1 - size_a, size_b - 1, 4);
        let symbols = known.iter().chain(ways.iter().flatten()).flat_map(Poly::atoms).unique().collect_vec();
        let is_relevant = |fact: &&Poly| {
            fact.degree() == 1
                && fact.constant_term().abs() < 1 << 24
                && fact.atoms().all(|atom| symbols.contains(&atom))
        };
        known.extend(self.guards.assumptions().iter().filter(is_relevant).cloned());
        known.extend(
            symbols
                .iter()
                .filter(|&&symbol| range::of_value(&self.graph, symbol).0 >= 0)
                .map(|&symbol| Poly::from(symbol)),
        );
        Meetings { known, ways }
    }

    /// `None` if any number of iterations of the loop with this counter may run together.
    pub fn limit(&mut self, form: &Form, root: &Counted, counter: Value, together: Together) -> Option<Limit> {
        let depth_of = |located: &Located, counter| located.path.iter().position(|step| step.0.counter == counter);
        let scope = if let Together::Lanes(scope) | Together::AroundLanes(scope) = together { scope } else { counter };
        let inside = root.located().into_iter().filter(|located| depth_of(located, scope).is_some()).collect_vec();
        let mut limit: Option<Limit> = None;
        for (a, b) in inside.iter().cartesian_product(&inside).filter(|(a, b)| are_related(form, a, b)) {
            let depth = depth_of(a, counter)?;
            let (meetings, distance) = (self.meetings(a, b, depth), self.distance(counter));
            for mut reversal in self.reversals(a, b, depth, together) {
                reversal.push(&distance - 1);
                if !meetings.include(&reversal) {
                    continue;
                }
                let within = |most: u32| meetings.include(&[&reversal[..], &[&-&distance + i128::from(most)]].concat());
                let known = limit.map_or(MOST_TOGETHER, |limit| limit.most);
                let most = if within(1) {
                    1
                } else {
                    (1..known).collect_vec().partition_point(|&most| !within(most)) as u32 + 1
                };
                limit = limit.filter(|limit| limit.most <= most).or(Some(Limit { most, culprit: b.touch.site.origin }));
                if most == 1 {
                    return limit;
                }
            }
        }
        limit
    }

    /// Whether no store in a loop can change what a load in it has read, in the same copy or an earlier one.
    pub fn is_repeatable(&mut self, form: &Form, root: &Counted, counter: Value) -> bool {
        let inside = root
            .located()
            .into_iter()
            .filter(|located| located.path.iter().any(|step| step.0.counter == counter))
            .collect_vec();
        let mut pairs = inside
            .iter()
            .cartesian_product(&inside)
            .filter(|(load, store)| !load.touch.is_store && are_related(form, load, store));
        let later = if counter == root.counter { vec![] } else { vec![self.distance(root.counter)] };
        pairs.all(|(load, store)| !self.meetings(load, store, 0).include(&later))
    }

    /// Whether two iterations of the loop with counter `across` can store to one byte within `reach` iterations of
    /// the store's own loop.
    pub fn lanes_meet_within(&mut self, store: &Located, across: Value, reach: u32) -> bool {
        let counters = store.path.iter().map(|(lp, _)| lp.counter).collect_vec();
        let depth = counters.iter().position(|&counter| counter == across).expect("the lanes enclose the store");
        let along = self.distance(counters[counters.len() - 1]);
        let mut conditions = vec![&self.distance(across) - 1, &along + i128::from(reach), &-&along + i128::from(reach)];
        for &between in &counters[depth + 1..counters.len() - 1] {
            conditions.extend([self.distance(between), -&self.distance(between)]);
        }
        self.meetings(store, store, depth).include(&conditions)
    }

    /// The conditions, any of which makes `b` run before `a` although `b`'s iteration at `depth` is later.
    fn reversals(&self, a: &Located, b: &Located, depth: usize, together: Together) -> Vec<Vec<Poly>> {
        let (common, mut level, mut reversals) = (common_depth(a, b), Vec::new(), Vec::new());
        for (lp, _) in &a.path[depth + 1..common] {
            let distance = self.distance(lp.counter);
            reversals.push([&level[..], &[&-&distance - 1]].concat());
            if together == Together::AroundLanes(lp.counter) {
                reversals.push([&level[..], &[&distance - 1]].concat());
            }
            level.extend([-&distance, distance]);
        }
        let ((lp, later), (_, earlier)) = (a.path[common - 1], b.path[common - 1]);
        if earlier > later {
            return reversals;
        }
        let loops = lp.body[earlier..=later].iter().filter_map(Step::as_loop).collect_vec();
        match (&loops[..], lp.body[earlier].as_loop()) {
            _ if matches!(together, Together::Lanes(_)) => {}
            ([], _) => return reversals,
            // What lies beyond the shortest copy's count runs with the run below it, copy by copy.
            ([_], Some(ragged)) if !ragged.bulk => {
                level.push(&(&ragged.trips - &self.twins[&ragged.counter].into()) - 1)
            }
            _ => {}
        }
        reversals.push(level);
        reversals
    }

    /// A line for each pair of accesses that can meet, with a dependence value for each loop around both.
    pub fn explain_dependences(&mut self, form: &Form, root: &Counted) -> crate::Explanation {
        let (located, guards, mut lines) = (root.located(), self.guards.clone(), Vec::new());
        for (at, a) in located.iter().enumerate() {
            for b in located[at..].iter().filter(|b| are_related(form, a, b)) {
                let meetings = self.meetings(a, b, 0);
                let value = |(lp, _): &(&Counted, usize)| {
                    let distance = self.distance(lp.counter);
                    let can_be = |low: i128, high: i128| meetings.include(&[&distance - low, &-&distance + high]);
                    let far = i128::from(u32::MAX);
                    let known =
                        (-16..=16).find(|&d| can_be(d, d)).filter(|&d| !can_be(-far, d - 1) && !can_be(d + 1, far));
                    match known {
                        _ if [a, b].iter().all(|located| !located.touch.site.address.has(lp.counter)) => {
                            "index absent".to_owned()
                        }
                        Some(0) => "same location".to_owned(),
                        Some(distance) => format!("distance {distance}"),
                        None if !can_be(-far, -1) => "forward".to_owned(),
                        None if !can_be(1, far) => "backward".to_owned(),
                        None => "either".to_owned(),
                    }
                };
                let values = if meetings.include(&[]) {
                    a.path[..common_depth(a, b)].iter().map(value).join(", ")
                } else {
                    "none".to_owned()
                };
                let [first, second] = [a, b].map(|located| {
                    format!(
                        "{} at {}",
                        if located.touch.is_store { "store" } else { "load" },
                        located.touch.site.address
                    )
                });
                lines.push((Some(a.touch.site.origin), format!("{{}}: {first} to {second}: ({values})")));
            }
        }
        self.guards = guards;
        lines
    }
}
