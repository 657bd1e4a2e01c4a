//! The report as one page with no scripts and no outside resources.

use std::cmp::Reverse;

use anyhow::Result;
use lanejam_formats::Place;
use minijinja::value::Serde;
use minijinja::{Environment, Value, context};
use serde::Serialize;

use super::excerpt::Sources;
use super::findings::{Finding, Report};

const LINES_AFTER_LOOP: u32 = 5;
const LINES_AROUND_CULPRIT: u32 = 1;

/// What the macros of `parts.html` need to show a loop.
#[derive(Serialize)]
pub struct Card<'a> {
    finding: &'a Finding,
    title: String,
    label: &'static str,
    detail: String,
    exceptions: Vec<String>,
    listings: Vec<Listing<'a>>,
}

#[derive(Serialize)]
struct Listing<'a> {
    file: &'a str,
    rows: Vec<Row>,
}

/// A source line, cut around the culprit.
#[derive(Serialize)]
struct Row {
    number: u32,
    is_loop: bool,
    before: String,
    culprit: String,
    after: String,
}

pub fn render(report: &Report, explain: bool) -> Result<String> {
    let mut sources = Sources::default();
    let mut cards: Vec<_> = report.loops.iter().map(|finding| card(finding, &mut sources)).collect();
    cards.sort_by_key(|card| Reverse(card.finding.verdict.outcome.rank()));
    let values = context! {
        headline => report.summary.headline(),
        report => Serde(report),
        cards => Serde(&cards),
        explain,
    };
    page(include_str!("page.html"), values)
}

/// Renders a template, which may use `parts.html` and `style.css`.
pub fn page(template: &'static str, values: Value) -> Result<String> {
    let mut templates = Environment::new();
    // A name's extension turns escaping on.
    templates.add_template("parts.html", include_str!("parts.html"))?;
    templates.add_template("style.css", include_str!("style.css"))?;
    Ok(templates.render_named_str("page.html", template, values)?)
}

pub fn card<'a>(finding: &'a Finding, sources: &mut Sources) -> Card<'a> {
    let culprit = finding.verdict.outcome.culprit();
    let mut windows: Vec<(&Place, _)> = Vec::new();
    windows.extend(finding.place.iter().map(|place| (place, place.line..=place.line + LINES_AFTER_LOOP)));
    if let Some(culprit) = culprit {
        let around = culprit.line.saturating_sub(LINES_AROUND_CULPRIT)..=culprit.line + LINES_AROUND_CULPRIT;
        match windows.first_mut() {
            Some((place, lines))
                if place.file == culprit.file && (place.line..=lines.end() + 2).contains(&culprit.line) =>
            {
                *lines = place.line..=*lines.end().max(around.end());
            }
            _ => windows.push((culprit, around)),
        }
    }

    let mut listings = Vec::new();
    for (Place { file, .. }, numbers) in windows.into_iter().filter(|(place, _)| place.line > 0) {
        let rows = sources.lines(file, numbers).into_iter().map(|line| {
            let is_here = |place: &&Place| place.file == *file && place.line == line.number;
            let span = culprit.filter(is_here).and_then(|place| sources.token(place)).unwrap_or_default();
            Row {
                number: line.number,
                is_loop: finding.place.iter().any(|place| is_here(&place)),
                before: line.text[..span.start].to_owned(),
                after: line.text[span.end..].to_owned(),
                culprit: line.text[span].to_owned(),
            }
        });
        listings.push(Listing { file, rows: rows.collect() });
    }
    Card {
        finding,
        title: finding.title(),
        label: finding.verdict.label(),
        detail: finding.verdict.detail(),
        exceptions: finding.exception_lines(),
        listings,
    }
}
