//! What happened to one candidate loop.

use serde::{Deserialize, Serialize};

/// A position in a source file, known when the build has line tables.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Place {
    pub file: String,
    pub line: u32,
    pub column: u32,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Record {
    /// The function's symbol, mangled.
    pub function: String,
    /// Counts the function's loops from 1, outer before inner; `skip=FUNCTION#NUMBER` names this loop.
    pub number: u32,
    pub place: Option<Place>,
    #[serde(flatten)]
    pub outcome: Outcome,
    /// The predicate sets and the dependence table, one line each.
    pub explanation: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "outcome", rename_all = "snake_case")]
pub enum Outcome {
    Transformed {
        /// The remark's text: kinds of cycle, width, jam factors and guards.
        summary: String,
        /// A short name for each kind of cycle, access and schedule used, for counting.
        kinds: Vec<String>,
        /// The cost model's estimate of the speed-up.
        gain: f64,
    },
    Refused {
        /// A short name for the kind of obstacle, for counting.
        kind: String,
        /// The remark's text.
        obstacle: String,
        /// The edit that would remove the obstacle, if there is one.
        advice: Option<String>,
        /// Where the variable, access or call in the way stands.
        culprit: Option<Place>,
    },
}
