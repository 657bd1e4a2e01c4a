//! Writes the program for a single loop. From the outside in, that is the [`skeleton`], an [`episode`] and a [`step`].

mod best;
mod bit_stores;
mod calls;
mod episode;
mod guess;
mod lag;
mod length;
mod loads;
mod packed_flags;
mod prefetch;
mod scalar;
mod skeleton;
mod solve;
mod staging;
mod step;
mod trackers;

pub use self::scalar::warm_up;
use super::legal::{Analysis, Legal};
use crate::ir::builder::Builder;
use crate::ir::graph::Value;
use crate::ir::program::Program;
use crate::refusal::Refusal;
use crate::target::Target;

/// The thresholds of a program. They bear on its speed only.
#[derive(Clone, Copy, PartialEq)]
pub struct Tuning {
    /// With fewer iterations than this, the original runs.
    pub least_trips: u32,
    /// The credit that improving a wrong guess costs, in steps.
    pub retry_cost: f64,
    /// Whether long calls are raced in strips, if the trip count is known.
    pub has_strips: bool,
    /// The width of a second vector loop, for the iterations that the first leaves over.
    pub remainder_width: Option<u32>,
}

/// What every part of the emission knows.
#[derive(Clone, Copy)]
struct Job<'a> {
    analysis: &'a Analysis,
    width: u32,
    guard: Value,
    /// The most iterations in an episode, if there is a limit.
    longest_episode: Option<u32>,
    tuning: Tuning,
}

pub fn program(legal: &Legal, target: Target, tuning: Tuning) -> Result<Program, Refusal> {
    let analysis = legal.analysis();
    let longest_episode = length::longest(analysis, legal.width())?;
    let job = Job { analysis, width: legal.width(), guard: legal.guard(), longest_episode, tuning };
    let handed_over = &analysis.body.entry.values;
    let mut b = Builder::new(target, handed_over.iter().map(|value| analysis.body.graph[value.leaf].ty));
    skeleton::emit(&mut b, job)?;
    let compares_more = analysis.compares_more(&b.compared);
    Ok(Program { compares_more, ..b.finish(handed_over.len()) })
}
