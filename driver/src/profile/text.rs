//! The profile as a table, with a few lines under each loop.

use std::io::{self, Write};

use lanejam_formats::OPTIONS_VARIABLE;

use super::hot_loops::{HotLoop, Profile, Shares};
use crate::report::findings::Verdict;
use crate::wording::count;

/// Smaller shares are summed into one line.
const LEAST_PERCENT: f64 = 1.0;

pub fn write(out: &mut impl Write, profile: &Profile) -> io::Result<()> {
    let loops = profile.loops.iter().map(|hot| (&hot.shares, hot.finding.title(), lines_under(hot)));
    write_table(out, "loop", "other loop", loops)?;
    let functions = profile.outside_loops.iter().map(|hot| (&hot.shares, hot.title(), Vec::new()));
    write_table(out, "outside the loops that the plugin saw", "other function", functions)?;

    for line in profile.timing.lines() {
        writeln!(out, "{line}")?;
    }
    for note in &profile.notes {
        writeln!(out, "note: {note}")?;
    }
    if let Some(warning) = profile.warning() {
        writeln!(out, "warning: {warning}")?;
    }
    match &profile.only {
        Some(only) => writeln!(out, "to transform only the loops that paid: {OPTIONS_VARIABLE}='{only}'"),
        None => writeln!(out, "no transformed loop gained measurably"),
    }
}

fn write_table<'a>(
    out: &mut impl Write,
    heading: &str,
    noun: &str,
    rows: impl Iterator<Item = (&'a Shares, String, Vec<String>)>,
) -> io::Result<()> {
    let (shown, small): (Vec<_>, Vec<_>) = rows.partition(|(shares, ..)| shares.largest_percent() >= LEAST_PERCENT);
    if shown.is_empty() && small.is_empty() {
        return Ok(());
    }
    writeln!(out, " stock  lanejam  {heading}")?;
    for (shares, title, lines) in shown {
        writeln!(out, "{:5.1}%   {:5.1}%  {title}", shares.stock.percent, shares.lanejam.percent)?;
        for line in lines {
            writeln!(out, "{:19}{line}", "")?;
        }
    }
    if !small.is_empty() {
        let stock: f64 = small.iter().map(|(shares, ..)| shares.stock.percent).sum();
        let lanejam: f64 = small.iter().map(|(shares, ..)| shares.lanejam.percent).sum();
        writeln!(out, "{stock:5.1}%   {lanejam:5.1}%  {}", count(small.len(), noun))?;
    }
    writeln!(out)
}

fn lines_under(hot: &HotLoop) -> Vec<String> {
    let help = |verdict: &Verdict| verdict.advice().map(|advice| format!("  help: {advice}"));
    let mut lines = vec![hot.finding.verdict.sentence()];
    lines.extend(help(&hot.finding.verdict));
    lines.extend(hot.result_lines());
    lines.extend(hot.finding.exception_lines());
    if let Some(outer) = hot.around.first() {
        let line = outer.place.as_ref().map_or(0, |place| place.line);
        lines.push(format!("the loop around it on line {line} is {}", outer.verdict.sentence()));
        lines.extend(help(&outer.verdict));
    }
    lines
}
