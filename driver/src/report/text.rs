//! The report as rustc would print it.

use std::io::{self, Write};
use std::ops::Range;

use annotate_snippets::{Annotation, AnnotationKind, Group, Level, Origin, Renderer, Snippet};
use lanejam_formats::{Outcome, Place};

use super::excerpt::Sources;
use super::findings::{Finding, Report};
use crate::wording::position;

const CULPRIT_LABEL: &str = "this is in the way";

pub fn write(out: &mut impl Write, report: &Report, explain: bool) -> io::Result<()> {
    let mut sources = Sources::default();
    let renderer = Renderer::styled();
    for finding in &report.loops {
        writeln!(out, "{}\n", renderer.render(&[diagnostic(finding, explain, &mut sources)]))?;
    }
    writeln!(out, "{}", report.summary.headline())?;
    for tally in &report.summary.obstacles {
        writeln!(out, "{:6}  {}", tally.loops, tally.kind)?;
    }
    report.notes.iter().try_for_each(|note| writeln!(out, "note: {note}"))
}

fn diagnostic<'a>(finding: &'a Finding, explain: bool, sources: &mut Sources) -> Group<'a> {
    let verdict = &finding.verdict;
    let level = if matches!(verdict.outcome, Outcome::Refused { .. }) { Level::WARNING } else { Level::NOTE };
    let mut title = level.with_name(verdict.label()).primary_title(verdict.detail());
    let mut footer = Vec::new();
    match &verdict.outcome {
        Outcome::Transformed { gain, .. } => footer.push(Level::NOTE.message(format!("estimated gain: {gain:.1}x"))),
        Outcome::Refused { kind, .. } => title = title.id(kind),
        Outcome::Included { .. } | Outcome::LeftToLlvm => {}
    }
    footer.extend(verdict.advice().map(|advice| Level::HELP.message(advice)));
    footer.extend(finding.exception_lines().into_iter().map(|line| Level::NOTE.message(line)));
    if explain {
        let mut lines = vec![format!("skip= and only= call this loop {}", verdict.functions[0].selector)];
        lines.extend_from_slice(&finding.explanation);
        footer.push(Level::NOTE.message(lines.join("\n")));
    }

    let label = format!("loop in {}", verdict.owners());
    let mut marks = Vec::new();
    match finding.place.as_ref().and_then(|place| Some((place, sources.statement(place)?))) {
        Some((place, span)) => marks.push(Mark { place, span, kind: AnnotationKind::Primary, label }),
        None => footer.insert(0, Level::NOTE.message(label)),
    }
    // Line 0 is code that the optimizer merged from several lines.
    if let Some(place) =
        verdict.outcome.culprit().filter(|&place| place.line > 0 && Some(place) != finding.place.as_ref())
    {
        match sources.token(place) {
            Some(span) => marks.push(Mark { place, span, kind: AnnotationKind::Context, label: CULPRIT_LABEL.into() }),
            None => footer.insert(0, Level::NOTE.message(format!("the obstacle is at {}", position(place)))),
        }
    }

    let without_source = finding.place.iter().filter(|&place| marks.iter().all(|mark| mark.place != place));
    let origins = without_source.map(|place| Origin::path(&place.file).line(place.line as usize));
    let snippets = marks.chunk_by(|a, b| a.place.file == b.place.file).map(|marks| snippet(marks, sources));
    Group::with_title(title).elements(origins).elements(snippets).elements(footer)
}

/// A span within the line of a place.
struct Mark<'a> {
    place: &'a Place,
    span: Range<usize>,
    kind: AnnotationKind,
    label: String,
}

/// Shows one or more marks of the same file.
fn snippet<'a>(marks: &[Mark<'a>], sources: &mut Sources) -> Snippet<'a, Annotation<'a>> {
    let file = &marks[0].place.file;
    let (first, last) =
        marks.iter().fold((u32::MAX, 0), |(first, last), mark| (first.min(mark.place.line), last.max(mark.place.line)));
    let lines = sources.lines(file, first..=last);
    let annotations = marks.iter().map(|mark| {
        let earlier = lines.iter().take_while(|line| line.number < mark.place.line);
        let offset: usize = earlier.map(|line| line.text.len() + 1).sum();
        mark.kind.span(offset + mark.span.start..offset + mark.span.end).label(mark.label.clone())
    });
    let text: String = lines.iter().flat_map(|line| [&line.text, "\n"]).collect();
    Snippet::source(text).path(file).line_start(first as usize).annotations(annotations)
}
