//! Commands that build one program with and without the plugin: `check`, `bench` and `bisect`.

mod behaviour;
mod bench;
mod bisect;
mod check;
mod recipe;
mod workshop;

pub use bench::bench;
pub use bisect::bisect;
pub use check::check;
