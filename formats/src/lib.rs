//! What the plugin and the `lanejam` command agree on: options going in, records coming out.

#![forbid(unsafe_code)]

pub mod counts;
mod options;
mod record;
pub mod symbol;

pub use options::{LoopPattern, Options, OptionsError, Stage};
pub use record::{Extent, Outcome, Place, Record, Survey};

/// The environment variable that holds the option string.
pub const OPTIONS_VARIABLE: &str = "LANEJAM";

/// The environment variable that names a file to which the plugin appends one JSON [`Record`] per line.
pub const RECORDS_VARIABLE: &str = "LANEJAM_RECORDS";

/// The environment variable that holds a JSON object from the paths of temporary copies of sources to those of their
/// originals. The plugin puts the original's path into the debug information.
pub const ORIGINALS_VARIABLE: &str = "LANEJAM_ORIGINALS";
