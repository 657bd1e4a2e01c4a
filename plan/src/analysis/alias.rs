//! Answers every question of the form "can these two accesses meet?".
//!
//! A tag says less than it seems to. In `int v = in[i]; out[i] = v * 0.5f;` the types differ, yet `out` may be `in`:
//! the store gives the memory a new type. So the load may be made earlier, but not later, and the question has to say
//! which it is.

use rustc_hash::FxHashMap;

use crate::ir::form::Origin;

/// Why two accesses are thought to be apart. It must hold between any two iterations of the region.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Evidence {
    /// They are in different objects, or one is behind a `noalias` argument of the function.
    Objects,
    /// Alias scopes that were declared before the region.
    Scopes,
    /// The language forbids reading, as one of these types, what was stored as the other.
    Types,
}

/// What a plan does to the source's order of two accesses.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Movement {
    /// A load is made before a store that precedes it in the source, in the same iteration or an earlier one.
    LoadAboveStore,
    /// A load is made after a store that follows it in the source.
    LoadBelowStore,
    /// Two stores change places.
    StorePastStore,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Overlap {
    Never,
    /// Only metadata rules it out. A plan checks at run time if it can, and believes the metadata if it cannot.
    Denied,
    Possible,
}

#[derive(Clone, Debug, Default)]
pub struct Aliases {
    /// The lower origin comes first.
    evidence: FxHashMap<(Origin, Origin), Evidence>,
}

impl Aliases {
    pub fn record(&mut self, a: Origin, b: Origin, evidence: Evidence) {
        self.evidence.insert((a.min(b), a.max(b)), evidence);
    }

    pub fn evidence(&self, a: Origin, b: Origin) -> Option<Evidence> {
        self.evidence.get(&(a.min(b), a.max(b))).copied()
    }

    /// Whether all that keeps `kept` apart from these accesses holds for `dropped` too. What is known of an `int` does not
    /// hold for the same bytes read as `char`.
    pub fn may_stand_for(&self, kept: Origin, dropped: Origin, others: &[Origin]) -> bool {
        others.iter().all(|&other| self.evidence(kept, other).is_none() || self.evidence(dropped, other).is_some())
    }

    /// An access that stands for several of the source, as joined fields do, has to ask for each of them.
    pub fn overlap(&self, a: Origin, b: Origin, movement: Movement) -> Overlap {
        match (self.evidence(a, b), movement) {
            (Some(Evidence::Objects), _) => Overlap::Never,
            (Some(Evidence::Scopes), _) => Overlap::Denied,
            (Some(Evidence::Types), Movement::LoadAboveStore) => Overlap::Denied,
            _ => Overlap::Possible,
        }
    }
}
