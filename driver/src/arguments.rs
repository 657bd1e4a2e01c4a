//! A compiler's arguments as the compiler sees them, with each `@file` replaced by the words in it.
//!
//! A file that cannot be read stays as it is, for the compiler to report.

use std::ffi::{OsStr, OsString};
use std::fs;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};

use encoding_rs::Encoding;

pub struct Arguments {
    pub words: Vec<OsString>,
}

impl Arguments {
    /// For clang and flang, run in `directory`. Their response files may name further ones.
    pub fn of_llvm(arguments: &[OsString], directory: &Path) -> Self {
        Self { words: expand(arguments, directory, &mut Vec::new()) }
    }

    /// rustc's response files hold one word on each line.
    pub fn of_rustc(arguments: &[OsString]) -> Self {
        let mut words = Vec::new();
        for argument in arguments {
            match response_file(argument, Path::new(".")).and_then(|path| fs::read_to_string(path).ok()) {
                Some(text) => words.extend(text.lines().map(OsString::from)),
                None => words.push(argument.clone()),
            }
        }
        Self { words }
    }

    /// The words that are text, as every flag is.
    pub fn texts(&self) -> impl DoubleEndedIterator<Item = &str> {
        self.words.iter().filter_map(|word| word.to_str())
    }

    pub fn has(&self, flag: impl AsRef<OsStr>) -> bool {
        self.words.iter().any(|word| word == flag.as_ref())
    }

    /// Of flags that override each other, the one that holds.
    pub fn last_of(&self, flags: &[&str]) -> Option<&str> {
        self.texts().rfind(|word| flags.contains(word))
    }

    /// The values given as `OPTION=VALUE` or `OPTION VALUE`, under any of the option's names.
    pub fn values(&self, names: &[&str]) -> Vec<&str> {
        let mut values = Vec::new();
        let mut words = self.texts();
        while let Some(word) = words.next() {
            match word.split_once('=') {
                Some((name, value)) if names.contains(&name) => values.push(value),
                None if names.contains(&word) => values.extend(words.next()),
                _ => {}
            }
        }
        values
    }
}

/// Reading a pipe, as in `@<(…)`, would leave nothing for the compiler.
fn response_file(argument: &OsStr, directory: &Path) -> Option<PathBuf> {
    let name = argument.as_bytes().strip_prefix(b"@")?;
    let path = directory.join(OsStr::from_bytes(name)).canonicalize().ok()?;
    path.is_file().then_some(path)
}

/// `enclosing` are the files being expanded, so that one that names itself ends the recursion.
fn expand(arguments: &[OsString], directory: &Path, enclosing: &mut Vec<PathBuf>) -> Vec<OsString> {
    let mut words = Vec::new();
    for argument in arguments {
        if let Some(path) = response_file(argument, directory)
            && !enclosing.contains(&path)
            && let Ok(bytes) = fs::read(&path)
        {
            enclosing.push(path);
            words.extend(expand(&split(&decode(bytes)), directory, enclosing));
            enclosing.pop();
        } else {
            words.push(argument.clone());
        }
    }
    words
}

/// LLVM takes the bytes as they are, unless a byte-order mark says UTF-8 or UTF-16.
fn decode(bytes: Vec<u8>) -> Vec<u8> {
    match Encoding::for_bom(&bytes) {
        Some((encoding, _)) => encoding.decode(&bytes).0.into_owned().into_bytes(),
        None => bytes,
    }
}

/// LLVM's rules, which are not a shell's: there are no comments, and a backslash escapes inside either kind of quote.
fn split(text: &[u8]) -> Vec<OsString> {
    let mut words = Vec::new();
    let mut word = Vec::new();
    let mut open_quote = None;
    let mut bytes = text.iter().copied();
    while let Some(byte) = bytes.next() {
        match (byte, open_quote) {
            (b'\\', _) => word.push(bytes.next().unwrap_or(byte)),
            (b'"' | b'\'', None) => open_quote = Some(byte),
            (_, Some(quote)) if byte == quote => open_quote = None,
            (b' ' | b'\t' | b'\r' | b'\n', None) => words.push(std::mem::take(&mut word)),
            _ => word.push(byte),
        }
    }
    words.push(word);
    words.into_iter().filter(|word| !word.is_empty()).map(OsString::from_vec).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn expanded(contents: &[u8]) -> Vec<OsString> {
        let folder = tempfile::tempdir().unwrap();
        fs::write(folder.path().join("outer"), contents).unwrap();
        fs::write(folder.path().join("inner"), "-g @outer").unwrap();
        Arguments::of_llvm(&["@outer".into()], folder.path()).words
    }

    #[test]
    fn words_are_split_as_llvm_splits_them() {
        assert_eq!(expanded(b"-c\t\"a b.c\"\r\n#x -D'it\\'s' a\\ b\r\n"), ["-c", "a b.c", "#x", "-Dit's", "a b"]);
    }

    #[test]
    fn a_byte_order_mark_gives_the_encoding() {
        assert_eq!(expanded(b"\xef\xbb\xbf-c"), ["-c"]);
        assert_eq!(expanded(b"\xff\xfe-\0c\0"), ["-c"]);
    }

    #[test]
    fn files_nest_and_those_that_are_missing_or_circular_stay() {
        assert_eq!(expanded(b"@inner @missing"), ["-g", "@outer", "@missing"]);
    }
}
