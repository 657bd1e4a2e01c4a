//! A nest of counted loops, with every address a polynomial.

use rustc_hash::FxHashMap;

use crate::analysis::guards::Guards;
use crate::analysis::poly::Poly;
use crate::ir::form::{Call, Carried, Hints};
use crate::ir::graph::{Graph, Substitution, Value};
use crate::lower::loads::Site;

/// What every arrangement of a nest's loops shares.
pub struct Facts {
    pub graph: Graph,
    pub guards: Guards,
    pub closed_forms: FxHashMap<Value, Poly>,
    /// Loads that bounds or addresses come from, made before the guards are tested.
    pub prelude: Vec<EarlyLoad>,
    /// The leaves that stand for the same value throughout, and that are known when the guards are tested.
    pub symbols: Vec<Value>,
    /// Conditions on the inputs that the nest has been specialized to.
    pub versioned: Vec<Value>,
    /// For each counter, a second one for the other access of a dependence.
    pub twins: FxHashMap<Value, Value>,
}

/// A load that is made before the guards are tested.
pub struct EarlyLoad {
    /// Its address is a polynomial, which is right only once the guards have passed.
    pub touch: Touch,
    /// The address as the source computes it, which assumes nothing.
    pub address: Value,
}

#[derive(Clone, Debug)]
pub struct Counted {
    pub counter: Value,
    pub trips: Poly,
    /// Whether the loop is reached. If it `may_be_empty`, this leaves out that `trips` is positive.
    pub guard: Value,
    pub may_be_empty: bool,
    /// Every access repeats the guard, so the loop may run for lanes that would not enter it.
    pub is_masked: bool,
    /// Whether the body runs at least once.
    pub entered: Value,
    /// Neither list has what has a closed form.
    pub carried: Vec<Carried>,
    pub results: Vec<(Value, Value)>,
    pub body: Vec<Step>,
    pub hints: Hints,
    pub bulk: bool,
}

#[derive(Clone, Debug)]
pub enum Step {
    Touch(Touch),
    Call(Call),
    Loop(Counted),
}

#[derive(Clone, Debug)]
pub struct Touch {
    pub is_store: bool,
    pub site: Site,
    pub value: Value,
    /// Accesses of one family are in the same array and are compared by their subscripts.
    /// Guards keep different families apart.
    pub family: usize,
}

/// An access with the loops around it, outermost first, and its position in the body of each.
#[derive(Clone)]
pub struct Located<'a> {
    pub touch: &'a Touch,
    pub path: Vec<(&'a Counted, usize)>,
}

impl Step {
    pub fn as_loop(&self) -> Option<&Counted> {
        if let Self::Loop(inner) = self { Some(inner) } else { None }
    }

    pub fn as_touch(&self) -> Option<&Touch> {
        if let Self::Touch(touch) = self { Some(touch) } else { None }
    }

    /// The values that the step reads.
    pub fn uses(&self) -> Vec<Value> {
        match self {
            Self::Touch(touch) => touch.site.address.atoms().chain([touch.site.when, touch.value]).collect(),
            Self::Call(call) => [&call.args[..], &[call.when]].concat(),
            Self::Loop(inner) => inner.uses(),
        }
    }

    pub fn substitute(&mut self, graph: &mut Graph, map: &mut Substitution) {
        match self {
            Self::Touch(touch) => {
                touch.site.address = touch.site.address.map_atoms(|atom| graph.substitute(atom, map).into());
                touch.site.when = graph.substitute(touch.site.when, map);
                touch.value = if touch.is_store { graph.substitute(touch.value, map) } else { touch.value };
            }
            Self::Call(call) => call.substitute(graph, map),
            Self::Loop(inner) => inner.substitute(graph, map),
        }
    }
}

impl Counted {
    pub fn children(&self) -> impl Iterator<Item = &Self> {
        self.body.iter().filter_map(Step::as_loop)
    }

    pub fn is_innermost(&self) -> bool {
        self.children().next().is_none()
    }

    /// This loop and all inside it, outer before inner.
    pub fn loops(&self) -> Vec<&Self> {
        std::iter::once(self).chain(self.children().flat_map(Self::loops)).collect()
    }

    pub fn steps(&self) -> impl Iterator<Item = &Step> {
        self.loops().into_iter().flat_map(|lp| &lp.body)
    }

    pub fn touches(&self) -> impl Iterator<Item = &Touch> {
        self.steps().filter_map(Step::as_touch)
    }

    pub fn each_touch(&mut self, change: &mut impl FnMut(&mut Touch)) {
        for step in &mut self.body {
            match step {
                Step::Touch(touch) => change(touch),
                Step::Loop(inner) => inner.each_touch(change),
                Step::Call(_) => {}
            }
        }
    }

    pub fn located(&self) -> Vec<Located<'_>> {
        let mut all = Vec::new();
        for (at, step) in self.body.iter().enumerate() {
            let mut inside = step.as_loop().map_or(Vec::new(), Self::located);
            inside.extend(step.as_touch().map(|touch| Located { touch, path: vec![] }));
            inside.iter_mut().for_each(|located| located.path.insert(0, (self, at)));
            all.append(&mut inside);
        }
        all
    }

    pub fn uses(&self) -> Vec<Value> {
        let carried = self.carried.iter().flat_map(|carried| [carried.init, carried.next]);
        let own = carried.chain(self.results.iter().map(|result| result.1)).chain([self.guard]);
        own.chain(self.body.iter().flat_map(Step::uses)).collect()
    }

    /// The leaves that are defined anew in each iteration, apart from those with closed forms.
    pub fn definitions(&self) -> Vec<Value> {
        let in_body = |step: &Step| match step {
            Step::Touch(touch) => Vec::from_iter((!touch.is_store).then_some(touch.value)),
            Step::Call(call) => Vec::from_iter(call.result),
            Step::Loop(inner) => inner.results.iter().map(|result| result.0).chain(inner.definitions()).collect(),
        };
        self.carried
            .iter()
            .map(|carried| carried.phi)
            .chain(self.body.iter().flat_map(in_body))
            .chain([self.counter])
            .collect()
    }

    pub fn substitute(&mut self, graph: &mut Graph, map: &mut Substitution) {
        self.trips = self.trips.map_atoms(|atom| graph.substitute(atom, map).into());
        (self.guard, self.entered) = (graph.substitute(self.guard, map), graph.substitute(self.entered, map));
        self.carried.iter_mut().for_each(|carried| carried.substitute(graph, map));
        self.results.iter_mut().for_each(|result| result.1 = graph.substitute(result.1, map));
        self.body.iter_mut().for_each(|step| step.substitute(graph, map));
    }
}

impl Facts {
    /// Whether any of the values can change from one iteration of the loop to the next.
    pub fn changes_in(&self, lp: &Counted, values: impl IntoIterator<Item = Value>) -> bool {
        let defined = lp.definitions();
        let is_defined = |leaf: Value| defined.contains(&leaf);
        let leaves = self.graph.leaves(values);
        leaves
            .into_iter()
            .any(|leaf| self.closed_forms.get(&leaf).map_or(is_defined(leaf), |form| form.atoms().any(is_defined)))
    }
}
