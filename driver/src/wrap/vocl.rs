//! Translates the vector-computer directive `*VOCL LOOP,UNROL(n)` into flang's `!DIR$ UNROLL_AND_JAM n`.
//!
//! flang compiles a temporary copy with the same file name and line numbers; the user's file is never written.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;
use regex::bytes::Regex;
use tempfile::TempDir;

use crate::language::compiler_for;
use crate::toolchain::Tool;

/// The first group is the factor. Other items on the line, such as `NOVREC`, are dropped.
const DIRECTIVE: &str =
    r"(?im-u)^(?:\*|[ \t]*!)VOCL[ \t]+LOOP[ \t]*,(?:[^\r\n!]*,)?[ \t]*UNROLL?[ \t]*\([ \t]*([0-9]+)[ \t]*\)[^\r\n]*";

/// Replaces each source that holds the directive by a copy, which lasts as long as the returned folders.
pub fn substitute_translated_copies(arguments: &mut Vec<OsString>) -> Result<Vec<TempDir>> {
    let directive = Regex::new(DIRECTIVE)?;
    let mut copies = Vec::new();
    let mut include_flags = Vec::new();
    for index in 0..arguments.len() {
        let source = PathBuf::from(&arguments[index]);
        let is_output = index > 0 && arguments[index - 1] == "-o";
        let Some(name) = source.file_name().filter(|_| !is_output && compiler_for(&source) == Some(Tool::Flang)) else {
            continue;
        };
        // An unreadable file is left for flang to report.
        let Some(text) = fs::read(&source).ok().filter(|text| directive.is_match(text)) else { continue };
        let folder = TempDir::with_prefix("lanejam-")?;
        let copy = folder.path().join(name);
        fs::write(&copy, translate(&directive, &source, &text))?;
        arguments[index] = copy.into();
        copies.push(folder);
        // INCLUDE looks beside the source first.
        include_flags.extend(["-I".into(), Path::new(".").join(&source).with_file_name("").into()]);
    }
    arguments.splice(0..0, include_flags);
    Ok(copies)
}

fn translate(directive: &Regex, source: &Path, text: &[u8]) -> Vec<u8> {
    // A byte-order mark is allowed only at the very start, which the line marker now takes.
    let text = text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(text);
    let marker = format!("#line 1 \"{}\"\n", source.display());
    [marker.as_bytes(), &directive.replace_all(text, b"!DIR$$ UNROLL_AND_JAM $1")].concat()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn translated(line: &str) -> String {
        let copy = translate(&Regex::new(DIRECTIVE).unwrap(), Path::new("a.f"), line.as_bytes());
        String::from_utf8(copy).unwrap().strip_prefix("#line 1 \"a.f\"\n").unwrap().to_owned()
    }

    #[test]
    fn every_spelling_becomes_one_directive_line() {
        for line in ["*VOCL LOOP,UNROL(4)", "*vocl loop, unrol( 4 )  ", "  !VOCL LOOP,NOVREC(A,B),UNROL(4),VECTOR"] {
            assert_eq!(translated(&format!("{line}\r\nX\n")), "!DIR$ UNROLL_AND_JAM 4\r\nX\n", "{line}");
        }
    }

    #[test]
    fn other_lines_are_kept() {
        for line in ["*VOCL LOOP,NOVREC", "C *VOCL LOOP,UNROL(4)", "     *VOCL LOOP,UNROL(4)", "*VOCL LOOP,NOUNROL(4)"]
        {
            assert_eq!(translated(line), line);
        }
    }
}
