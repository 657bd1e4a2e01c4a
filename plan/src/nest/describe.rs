//! Puts a nest's schedule into the words of a remark.

use super::context::Nest;
use super::emit::panels::Panels;
use super::legal::Legal;
use super::loops::Loop;
use super::schedule::Mode;
use super::tree::Tree;
use crate::Note;
use crate::ir::form::Form;

pub fn headline(form: &Form, legal: &Legal) -> String {
    match legal.mode(&legal.tree().root) {
        Some(Mode::Copies(copies)) => format!("unrolled and jammed by {copies}"),
        Some(Mode::Lanes(width)) => format!("outer loop vectorized with width {width}"),
        _ if !legal.tree().edges.is_empty() => "split into ranges".to_owned(),
        // The loops of a run are the copies.
        _ => format!("unrolled and jammed by {}", form.root.loops().len() - 1),
    }
}

pub fn notes(nest: &Nest, legal: &Legal) -> Vec<Note> {
    let tree = legal.tree();
    let mut notes = Vec::from_iter(rearrangement(nest.form, tree).map(Note::plain));
    if tree.scratch.as_ref().is_some_and(|scratch| scratch.fills.is_empty()) {
        notes.push(Note::plain("private scratch row"));
    }
    notes.extend(tree.root.loops().into_iter().filter(|lp| !tree.is_fill(lp)).filter_map(|lp| note_on_loop(legal, lp)));
    notes.dedup_by(|a, b| a.kind == b.kind && a.how == b.how && !tree.edges.is_empty());
    if tree.root.loops().into_iter().any(|lp| Panels::plan(nest, legal, lp).is_some()) {
        notes.push(Note::plain("sums in panels"));
    }
    if nest.probe.as_ref().is_some_and(|probe| probe.has_tests()) || tree.root.has_checks() {
        notes.push(Note::plain("checked in strips"));
    }
    if tree.root.children().any(|lp| lp.runs_in_turn) {
        notes.push(Note::plain("last loop runs copy after copy"));
    }
    if tree.root.loops().iter().any(|lp| lp.until.is_some()) {
        notes.push(Note::plain("inner loop runs until all have left it"));
    }
    if !nest.versioning.tests().is_empty() {
        notes.push(Note::plain("unit stride assumed"));
    }
    notes
}

fn rearrangement(form: &Form, tree: &Tree) -> Option<&'static str> {
    let before = Vec::from_iter(form.root.loops().iter().map(|lp| lp.counter));
    let after = Vec::from_iter(tree.root.loops().iter().map(|lp| lp.counter));
    // Loops that never run have been removed.
    if before.iter().filter(|counter| after.contains(counter)).eq(&after) && !form.is_run {
        None
    } else if !tree.edges.is_empty() {
        Some("edges run apart")
    } else if tree.root.children().any(|lp| tree.is_fill(lp)) {
        Some("ring buffer unwrapped")
    } else if tree.scratch.is_some() {
        None
    } else if form.is_run {
        Some("loops fused")
    } else if after.len() > before.len() {
        Some("inner loop split")
    } else if after.iter().any(|counter| !before.contains(counter)) {
        Some("loops collapsed")
    } else {
        Some("loops interchanged")
    }
}

fn note_on_loop(legal: &Legal, lp: &Loop) -> Option<Note> {
    let with = |kind, how| Note { how, ..Note::plain(kind) };
    Some(match legal.mode(lp)? {
        Mode::Lanes(_) if legal.tree().is_root(lp) => Note::plain("outer lanes"),
        Mode::Lanes(width) if lp.is_innermost() => with("inner loop vectorized", format!(" with width {width}")),
        Mode::Lanes(width) if legal.copies() == 1 => with("outer lanes", format!(" with width {width}")),
        Mode::Lanes(width) => with("register tile", format!(" of width {width}")),
        Mode::Skewed(lag) => with("wavefront", format!(" with lag {lag}")),
        Mode::Diagonal(lag) => with("wavefront in lanes", format!(" with lag {lag}")),
        Mode::Across => Note::plain("copies in lanes"),
        Mode::Copies(_) if legal.schedule().len() == 1 => Note::plain("scalar copies"),
        Mode::Copies(_) | Mode::Stock(_) => return None,
    })
}
