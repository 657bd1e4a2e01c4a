//! Counted loops, and the statements in them. Every address is a polynomial.

use crate::analysis::poly::Poly;
use crate::analysis::variance::LoopTree;
use crate::ir::form::{Call, Carried, Hints, Origin};
use crate::ir::graph::{Graph, Substitution, Value};
use crate::ir::types::Scalar;

#[derive(Clone, Debug)]
pub struct Loop {
    /// Counts iterations from zero. It also names the loop.
    pub counter: Value,
    /// A polynomial in the counters of the loops around this one, and in what the probe knows.
    pub trips: Poly,
    /// If the loop has no count, the condition that makes an iteration the last. `trips` is then only a guess, and
    /// nothing uses the counter.
    pub until: Option<Value>,
    /// Whether the loop is reached. If it `may_be_empty`, this leaves out that `trips` is positive.
    pub guard: Value,
    pub may_be_empty: bool,
    /// Whether the body runs at least once.
    pub entered: Value,
    /// Without the values that have a closed form.
    pub carried: Vec<Carried>,
    /// Without the values that have a closed form.
    pub results: Vec<LoopResult>,
    pub body: Vec<Statement>,
    pub hints: Hints,
    /// The loop stands for a `memset` or a `memcpy`.
    pub bulk: bool,
    /// The root's copies do not share this loop. Each runs it by itself, as a part of the segment around it.
    pub runs_in_turn: bool,
}

/// A value that outlives its loop.
#[derive(Clone, Copy, Debug)]
pub struct LoopResult {
    /// The leaf that holds it after the loop.
    pub after: Value,
    /// What it is in the last iteration.
    pub inside: Value,
}

#[derive(Clone, Debug)]
pub enum Statement {
    Access(Access),
    Call(Call),
    /// If this condition holds, the root's step is abandoned, and the original runs its iterations.
    Check(Value),
    Loop(Loop),
}

#[derive(Clone, Debug)]
pub struct Access {
    pub is_store: bool,
    pub address: Poly,
    pub scalar: Scalar,
    /// The value stored, or the leaf that the load defines.
    pub value: Value,
    pub when: Value,
    pub family: Family,
    pub origin: Origin,
}

/// The accesses to one array. Subscripts decide whether two of a family meet; guards keep different families apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Family {
    Array(usize),
    /// The loads that are made before the guards.
    Prelude,
    /// The accesses to the nest's ring buffer.
    Ring,
    /// Those to the plain row that stands in for it.
    Unwrapped,
}

/// An access, with where it stands in a tree.
#[derive(Clone)]
pub struct NestedAccess<'a> {
    pub access: &'a Access,
    /// The loops around it, outermost first.
    pub loops: Vec<&'a Loop>,
    /// For each of those, the position in its body of the statement that is or holds the access.
    pub positions: Vec<usize>,
}

impl NestedAccess<'_> {
    /// How many loops lie outside the one with this counter, if that is around the access.
    pub fn depth_of(&self, counter: Value) -> Option<usize> {
        self.loops.iter().position(|lp| lp.counter == counter)
    }

    /// The number of loops that are around both accesses.
    pub fn common_depth(&self, other: &NestedAccess) -> usize {
        self.loops.iter().zip(&other.loops).take_while(|(own, theirs)| own.counter == theirs.counter).count()
    }
}

impl Statement {
    pub fn as_loop(&self) -> Option<&Loop> {
        if let Self::Loop(inner) = self { Some(inner) } else { None }
    }

    pub fn as_access(&self) -> Option<&Access> {
        if let Self::Access(access) = self { Some(access) } else { None }
    }

    pub fn as_call(&self) -> Option<&Call> {
        if let Self::Call(call) = self { Some(call) } else { None }
    }

    pub fn is_loop(&self) -> bool {
        self.as_loop().is_some()
    }

    /// Whether this is a loop that the root's copies run together.
    pub fn is_shared_loop(&self) -> bool {
        self.as_loop().is_some_and(|lp| !lp.runs_in_turn)
    }

    pub fn is_check(&self) -> bool {
        matches!(self, Self::Check(_))
    }

    pub fn is_load(&self) -> bool {
        self.as_access().is_some_and(|access| !access.is_store)
    }

    /// The values that the statement reads, and those that it loads.
    pub fn values(&self) -> Vec<Value> {
        match self {
            Self::Access(access) => access.address.atoms().chain([access.when, access.value]).collect(),
            Self::Call(call) => call.args.iter().copied().chain([call.when]).collect(),
            Self::Check(fails) => vec![*fails],
            Self::Loop(inner) => inner.values(),
        }
    }

    fn substitute(&mut self, graph: &mut Graph, map: &mut Substitution) {
        match self {
            Self::Access(access) => {
                access.address = substitute_atoms(&access.address, graph, map);
                access.when = graph.substitute(access.when, map);
                access.value = graph.substitute(access.value, map);
            }
            Self::Call(call) => call.substitute(graph, map),
            Self::Check(fails) => *fails = graph.substitute(*fails, map),
            Self::Loop(inner) => inner.substitute(graph, map),
        }
    }
}

pub fn substitute_atoms(poly: &Poly, graph: &mut Graph, map: &mut Substitution) -> Poly {
    poly.map_atoms(|atom| graph.substitute(atom, map).into())
}

impl Loop {
    /// The loops directly in the body.
    pub fn children(&self) -> impl Iterator<Item = &Self> {
        self.body.iter().filter_map(Statement::as_loop)
    }

    pub fn is_innermost(&self) -> bool {
        self.children().next().is_none()
    }

    /// Whether the loop neither carries nor leaves a value, apart from those with closed forms.
    pub fn is_stateless(&self) -> bool {
        self.carried.is_empty() && self.results.is_empty()
    }

    /// Whether these values of its body may be computed outside it. Where it is not entered, that must raise no flag.
    pub fn may_hand_out(&self, graph: &Graph, values: impl IntoIterator<Item = Value>) -> bool {
        graph.is_true(self.entered) || graph.raisers(values).is_empty()
    }

    /// This loop and all inside it, outer before inner.
    pub fn loops(&self) -> Vec<&Self> {
        std::iter::once(self).chain(self.children().flat_map(Self::loops)).collect()
    }

    /// The counters of this loop and all inside it, inner before outer.
    pub fn counters_inside_out(&self) -> Vec<Value> {
        self.children().flat_map(Self::counters_inside_out).chain([self.counter]).collect()
    }

    /// The loop with this counter, which must be this one or inside it.
    pub fn find(&self, counter: Value) -> &Self {
        self.loops().into_iter().find(|lp| lp.counter == counter).expect("the loop is in the tree")
    }

    /// Puts statements in the place of the loop with this counter, which is somewhere inside this one.
    pub fn replace(&mut self, counter: Value, replacement: &[Statement]) {
        for (position, statement) in self.body.iter_mut().enumerate() {
            let Statement::Loop(inner) = statement else { continue };
            if inner.counter == counter {
                self.body.splice(position..=position, replacement.iter().cloned());
                return;
            }
            inner.replace(counter, replacement);
        }
    }

    /// The statements above the first inner loop.
    pub fn first_segment(&self) -> &[Statement] {
        self.body.split(Statement::is_loop).next().unwrap_or_default()
    }

    /// The statements below the last shared loop and the last check. Each copy runs all of them before the next does.
    pub fn last_segment(&self) -> &[Statement] {
        self.body.rsplit(|statement| statement.is_shared_loop() || statement.is_check()).next().unwrap_or_default()
    }

    /// The accesses of the last segment that keep their order among all others of it: all but the loads in a loop.
    pub fn last_accesses(&self) -> Vec<&Access> {
        let mut accesses = Vec::new();
        for statement in self.last_segment() {
            match statement {
                Statement::Access(access) => accesses.push(access),
                Statement::Loop(inner) => accesses.extend(inner.accesses().filter(|access| access.is_store)),
                Statement::Call(_) | Statement::Check(_) => {}
            }
        }
        accesses
    }

    /// The statements at every depth.
    pub fn statements(&self) -> impl Iterator<Item = &Statement> {
        self.loops().into_iter().flat_map(|lp| &lp.body)
    }

    /// The accesses at every depth.
    pub fn accesses(&self) -> impl Iterator<Item = &Access> {
        self.statements().filter_map(Statement::as_access)
    }

    /// Whether there is a check at any depth.
    pub fn has_checks(&self) -> bool {
        self.statements().any(Statement::is_check)
    }

    /// The calls at every depth.
    pub fn calls(&self) -> impl Iterator<Item = &Call> {
        self.statements().filter_map(Statement::as_call)
    }

    pub fn change_accesses(&mut self, change: &mut impl FnMut(&mut Access)) {
        for statement in &mut self.body {
            match statement {
                Statement::Access(access) => change(access),
                Statement::Loop(inner) => inner.change_accesses(change),
                Statement::Call(_) | Statement::Check(_) => {}
            }
        }
    }

    /// Changes this loop, and then those inside it.
    pub fn change_loops(&mut self, change: &mut impl FnMut(&mut Self)) {
        change(self);
        for statement in &mut self.body {
            if let Statement::Loop(inner) = statement {
                inner.change_loops(change);
            }
        }
    }

    /// The accesses at every depth, in source order.
    pub fn nested_accesses(&self) -> Vec<NestedAccess<'_>> {
        let mut all = Vec::new();
        for (position, statement) in self.body.iter().enumerate() {
            let inside = match statement {
                Statement::Access(access) => vec![NestedAccess { access, loops: vec![], positions: vec![] }],
                Statement::Loop(inner) => inner.nested_accesses(),
                Statement::Call(_) | Statement::Check(_) => vec![],
            };
            for mut nested in inside {
                nested.loops.insert(0, self);
                nested.positions.insert(0, position);
                all.push(nested);
            }
        }
        all
    }

    /// What an iteration hands on: the next carried values, then the results.
    pub fn outputs(&self) -> impl Iterator<Item = Value> {
        let next = self.carried.iter().map(|carried| carried.next);
        next.chain(self.results.iter().map(|result| result.inside))
    }

    /// The values that a leaf takes, if this loop carries it, leaves it, or has it as the result of a call.
    pub fn sources_of(&self, leaf: Value) -> Vec<Value> {
        let carried = self.carried.iter().filter(|carried| carried.phi == leaf);
        let mut sources = Vec::from_iter(carried.flat_map(|carried| [carried.init, carried.next]));
        sources.extend(self.results.iter().filter(|result| result.after == leaf).map(|result| result.inside));
        let calls = self.body.iter().filter_map(Statement::as_call);
        sources.extend(calls.filter(|call| call.result == Some(leaf)).flat_map(Call::operands));
        sources
    }

    /// The values that the loop reads, and those that it loads.
    pub fn values(&self) -> Vec<Value> {
        let mut values = vec![self.guard];
        values.extend(self.until);
        values.extend(self.trips.atoms());
        values.extend(self.carried.iter().map(|carried| carried.init));
        values.extend(self.outputs());
        values.extend(self.body.iter().flat_map(Statement::values));
        values
    }

    /// Replaces values wherever they are used. Replacing a loaded leaf by a new one renames it.
    pub fn substitute(&mut self, graph: &mut Graph, map: &mut Substitution) {
        self.trips = substitute_atoms(&self.trips, graph, map);
        self.until = self.until.map(|until| graph.substitute(until, map));
        self.guard = graph.substitute(self.guard, map);
        self.entered = graph.substitute(self.entered, map);
        for carried in &mut self.carried {
            carried.substitute(graph, map);
        }
        for result in &mut self.results {
            result.inside = graph.substitute(result.inside, map);
        }
        for statement in &mut self.body {
            statement.substitute(graph, map);
        }
    }
}

impl LoopTree for Loop {
    fn counter(&self) -> Value {
        self.counter
    }

    fn inner_loops(&self) -> Vec<&Self> {
        self.children().collect()
    }

    fn own_definitions(&self) -> Vec<Value> {
        let mut leaves = Vec::from_iter(self.carried.iter().map(|carried| carried.phi));
        for statement in &self.body {
            match statement {
                Statement::Access(load) if !load.is_store => leaves.push(load.value),
                Statement::Access(_) | Statement::Check(_) => {}
                Statement::Call(call) => leaves.extend(call.result),
                Statement::Loop(inner) => leaves.extend(inner.results.iter().map(|result| result.after)),
            }
        }
        leaves
    }
}
