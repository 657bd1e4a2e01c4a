//! What happened to one loop. Files of older releases must still load, so each later field has a default.

use std::ops::Not;

use serde::{Deserialize, Serialize};

/// A position in a source file, known when the build has line tables.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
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
    /// LLVM made this copy of the source loop for a special case, such as an empty inner loop, or it lies in such a
    /// copy. Its outcome is not the verdict on the source loop.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub is_special_case: bool,
    /// Written under the option `all-loops`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub survey: Option<Survey>,
    /// The loop's slot in the file of the option `count=`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub slot: Option<u64>,
}

/// Where a loop lies in the source and among the other loops.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Survey {
    pub extent: Option<Extent>,
    /// The place of the loop around it.
    pub parent: Option<Place>,
    pub is_innermost: bool,
}

/// The text from which a loop's instructions come, with the calls that were inlined into it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Extent {
    pub file: String,
    /// Line and column, both ends included.
    pub first: (u32, u32),
    pub last: (u32, u32),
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
    /// It was transformed together with another loop of its function. Written only under the option `all-loops`.
    Included { root: u32, root_place: Option<Place> },
    /// It is no candidate. Written only under the option `all-loops`.
    LeftToLlvm,
}

impl Outcome {
    pub fn is_transformed(&self) -> bool {
        matches!(self, Self::Transformed { .. })
    }

    /// Where the copies of one source loop differ, the highest gives the verdict.
    pub fn rank(&self) -> u8 {
        match self {
            Self::Transformed { .. } => 3,
            Self::Included { .. } => 2,
            Self::Refused { .. } => 1,
            Self::LeftToLlvm => 0,
        }
    }

    pub fn culprit(&self) -> Option<&Place> {
        match self {
            Self::Refused { culprit, .. } => culprit.as_ref(),
            _ => None,
        }
    }
}

impl Record {
    /// What `skip=` and `only=` call this loop.
    pub fn selector(&self) -> String {
        format!("{}#{}", self.function, self.number)
    }
}
