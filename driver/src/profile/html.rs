//! The profile as one page, with a bar for each share.

use anyhow::Result;
use minijinja::context;
use minijinja::value::Serde;
use serde::Serialize;

use super::hot_loops::{Profile, Shares};
use crate::report::excerpt::Sources;
use crate::report::html::{Card, card, page};

#[derive(Serialize)]
struct LoopRow<'a> {
    shares: &'a Shares,
    card: Card<'a>,
    results: Vec<String>,
    around: Vec<Card<'a>>,
}

#[derive(Serialize)]
struct FunctionRow<'a> {
    shares: &'a Shares,
    title: String,
}

pub fn render(profile: &Profile) -> Result<String> {
    let mut sources = Sources::default();
    let mut loops = Vec::new();
    for hot in &profile.loops {
        loops.push(LoopRow {
            shares: &hot.shares,
            card: card(&hot.finding, &mut sources),
            results: hot.result_lines(),
            around: hot.around.iter().map(|outer| card(outer, &mut sources)).collect(),
        });
    }
    let functions: Vec<_> =
        profile.outside_loops.iter().map(|hot| FunctionRow { shares: &hot.shares, title: hot.title() }).collect();
    let values = context! {
        loops => Serde(&loops),
        functions => Serde(&functions),
        timing => profile.timing.lines().join("\n"),
        only => Serde(&profile.only),
        warning => Serde(profile.warning()),
        notes => Serde(&profile.notes),
    };
    page(include_str!("page.html"), values)
}
