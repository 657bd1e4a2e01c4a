//! Decides whether the linker must load the plugin too.
//!
//! ThinLTO vectorizes only at link time, the compiler does not forward `-fpass-plugin`, and only lld loads pass plugins.

use std::ffi::OsString;
use std::fs;

pub const USE_LLD: &str = "-fuse-ld=lld";

const STOPS_BEFORE_LINKING: [&str; 8] = ["-c", "-S", "-E", "-M", "-MM", "-fsyntax-only", "--precompile", "--analyze"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Link {
    /// Nothing is linked, or the pass has already run at compile time.
    Irrelevant,
    /// lld runs LTO on any bitcode that it is given, with or without `-flto`.
    Lld,
    LtoWithAnyLinker,
    ThinLtoWithOtherLinker,
}

impl Link {
    pub fn requested_by(arguments: &[OsString]) -> Self {
        let words: Vec<String> = arguments.iter().flat_map(|argument| expand(&argument.to_string_lossy())).collect();
        let last = |prefix: &str| words.iter().rev().find_map(|word| word.strip_prefix(prefix));
        // A linker flag counts as an input, and would turn `cc -v` into a link.
        let has_input = words.iter().any(|word| word == "-" || !word.starts_with('-'));
        if !has_input || words.iter().any(|word| STOPS_BEFORE_LINKING.contains(&word.as_str())) {
            return Self::Irrelevant;
        }
        let lto = words
            .iter()
            .rfind(|word| matches!(word.split('=').next(), Some("-flto" | "-fno-lto")))
            .filter(|word| *word != "-fno-lto");
        match (last("--ld-path=").or(last("-fuse-ld=")), lto) {
            (Some(linker), _) if linker.rsplit('/').next().is_some_and(|name| name.contains("lld")) => Self::Lld,
            (None, Some(_)) => Self::LtoWithAnyLinker,
            (Some(_), Some(mode)) if mode == "-flto=thin" => Self::ThinLtoWithOtherLinker,
            _ => Self::Irrelevant,
        }
    }
}

/// Build systems move long link lines into `@file`. An unreadable one is left for the compiler to report.
fn expand(argument: &str) -> Vec<String> {
    let contents = argument.strip_prefix('@').and_then(|path| fs::read(path).ok());
    contents.and_then(|bytes| shlex::split(&String::from_utf8_lossy(&bytes))).unwrap_or_else(|| vec![argument.into()])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_last_lto_and_linker_flags_decide() {
        for (line, expected) in [
            ("a.o", Link::Irrelevant),
            ("-flto=thin -c a.c", Link::Irrelevant),
            ("-flto -fuse-ld=lld -v", Link::Irrelevant),
            ("-flto -fno-lto a.o", Link::Irrelevant),
            ("-flto-jobs=2 a.o", Link::Irrelevant),
            ("-flto -fuse-ld=gold a.o", Link::Irrelevant),
            ("-fno-lto -flto=thin a.o", Link::LtoWithAnyLinker),
            ("-fuse-ld=gold -fuse-ld=lld-22 a.o", Link::Lld),
            ("--ld-path=/opt/bin/ld.lld -fuse-ld=gold a.o", Link::Lld),
            ("-flto=thin --ld-path=/opt/lld/mold a.o", Link::ThinLtoWithOtherLinker),
        ] {
            let arguments: Vec<_> = line.split(' ').map(OsString::from).collect();
            assert_eq!(Link::requested_by(&arguments), expected, "{line}");
        }
    }
}
