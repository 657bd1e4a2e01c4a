//! Commands that build one program with and without the plugin: `check`, `bench` and `bisect`.

mod behaviour;
mod bench;
mod bisect;
mod check;
mod recipe;
mod timing;
mod workshop;

pub use behaviour::Behaviour;
pub use bench::bench;
pub use bisect::bisect;
pub use check::check;
pub use timing::Timing;
pub use workshop::{Build, Variant, Workshop};
