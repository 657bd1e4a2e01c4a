//! Translates the vector-computer directive `*VOCL LOOP,UNROL(n)` into flang's `!DIR$ UNROLL_AND_JAM n`.
//!
//! flang compiles a temporary copy with the same file name and line numbers; the user's file is never written.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::{self, Path, PathBuf};
use std::sync::LazyLock;

use anyhow::Result;
use regex::bytes::{Captures, Regex};
use tempfile::TempDir;

use crate::arguments::Arguments;
use crate::language::compiler_for;
use crate::toolchain::Tool;

/// The group is the factor. Other items on the line, such as `NOVREC`, are dropped.
static DIRECTIVE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?:\*|[ \t]*!)VOCL[ \t]+LOOP[ \t]*,(?:[^\r\n!]*,)?[ \t]*UNROLL?[ \t]*\([ \t]*([0-9]+)[ \t]*\)[^\r\n]*")
});

/// The groups are all up to the opening quote, and the file's name. Fixed form allows blanks inside the keyword.
static INCLUDE: LazyLock<Regex> =
    LazyLock::new(|| pattern(r#"((?:[ \t#0]|[!c*]\$)*i *n *c *l *u *d *e[ \t]*['"])([^'"\r\n]+)"#));

static INCLUDE_BY_MACRO: LazyLock<Regex> = LazyLock::new(|| pattern(r"[ \t]*#[ \t]*include[ \t]+\w"));

/// Matches at the start of any line, in either case.
fn pattern(line: &str) -> Regex {
    Regex::new(&format!("(?im-u)^{line}")).expect("the pattern is valid")
}

#[derive(Default)]
pub struct Translation {
    /// With copies in place of the sources that hold the directive.
    pub arguments: Vec<OsString>,
    /// The source of each copy.
    pub originals: BTreeMap<String, String>,
    /// They hold the copies, and are deleted with this value.
    folders: Vec<TempDir>,
}

/// `None` if no source holds the directive.
pub fn translate_sources(arguments: &Arguments) -> Result<Option<Translation>> {
    let mut translation = Translation { arguments: arguments.words.clone(), ..Translation::default() };
    for index in fortran_sources(&arguments.words) {
        let source = Path::new(&arguments.words[index]);
        // An unreadable file is left for flang to report.
        let Ok(text) = fs::read(source) else { continue };
        // A byte-order mark is allowed only at the very start, which the line marker will take.
        let text = text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&text);
        if !DIRECTIVE.is_match(text) {
            continue;
        }
        let folder = TempDir::with_prefix("lanejam-")?;
        let copy = folder.path().join(source.file_name().unwrap_or_default());
        fs::write(&copy, translate(source, text))?;
        translation.folders.push(folder);
        translation.originals.insert(copy.display().to_string(), source.display().to_string());
        translation.arguments[index] = copy.into();
        if INCLUDE_BY_MACRO.is_match(text) {
            translation.arguments.extend(["-I".into(), beside(source, "").into()]);
        }
    }
    Ok(if translation.folders.is_empty() { None } else { Some(translation) })
}

/// The positions of the files that flang reads as Fortran: by `-x`, or else by their extensions.
fn fortran_sources(words: &[OsString]) -> Vec<usize> {
    let mut sources = Vec::new();
    let mut language: &[u8] = b"none";
    let mut words = words.iter().enumerate();
    while let Some((index, word)) = words.next() {
        match word.as_bytes() {
            b"-o" => _ = words.next(),
            b"-x" => language = words.next().map_or(language, |(_, name)| name.as_bytes()),
            [b'-', b'x', name @ ..] => language = name,
            _ => {
                let path = Path::new(word);
                let is_fortran = language.starts_with(b"f95") || compiler_for(path) == Some(Tool::Flang);
                if is_fortran && path.is_file() {
                    sources.push(index);
                }
            }
        }
    }
    sources
}

fn translate(source: &Path, text: &[u8]) -> Vec<u8> {
    let marker = format!("#line 1 \"{}\"\n", source.display());
    let text = DIRECTIVE.replace_all(text, b"!DIR$$ UNROLL_AND_JAM $1");
    // flang looks for included files beside the source first, but not for modules, as it would in an `-I` folder.
    let text = INCLUDE.replace_all(&text, |include: &Captures| {
        let file = beside(source, OsStr::from_bytes(&include[2]));
        if file.is_file() { [&include[1], file.as_os_str().as_bytes()].concat() } else { include[0].to_vec() }
    });
    [marker.as_bytes(), &text].concat()
}

fn beside(source: &Path, name: impl AsRef<OsStr>) -> PathBuf {
    path::absolute(source).unwrap_or_else(|_| source.into()).with_file_name(name)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn translated(line: &str) -> String {
        let copy = translate(Path::new("a.f"), line.as_bytes());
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
