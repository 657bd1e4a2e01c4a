//! Decides whether the linker must load the plugin too.
//!
//! ThinLTO vectorizes only at link time, the compiler does not forward `-fpass-plugin`, and only lld loads pass plugins.

use std::ffi::OsString;
use std::process::Command;

use anyhow::Result;

use crate::arguments::Arguments;
use crate::process::output_of;
use crate::toolchain::Compiler;

pub const USE_LLD: &str = "-fuse-ld=lld";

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
    pub fn of(compiler: &Compiler, given: &[OsString], arguments: &Arguments) -> Result<Self> {
        let link = Self::by_flags(arguments);
        // A linker flag counts as an input, and would turn `cc -v` or `cc -x c-header` into a link.
        if link == Self::Irrelevant || !would_link(compiler, given)? {
            return Ok(Self::Irrelevant);
        }
        Ok(link)
    }

    fn by_flags(arguments: &Arguments) -> Self {
        if arguments.has("-c") {
            return Self::Irrelevant;
        }
        let last = |prefix: &str| arguments.texts().rev().find_map(|word| word.strip_prefix(prefix));
        let lto = arguments
            .texts()
            .rfind(|word| matches!(word.split('=').next(), Some("-flto" | "-fno-lto")))
            .filter(|&word| word != "-fno-lto");
        match (last("--ld-path=").or(last("-fuse-ld=")), lto) {
            (Some(linker), _) if linker.rsplit('/').next().is_some_and(|name| name.contains("lld")) => Self::Lld,
            (None, Some(_)) => Self::LtoWithAnyLinker,
            (Some(_), Some("-flto=thin")) => Self::ThinLtoWithOtherLinker,
            _ => Self::Irrelevant,
        }
    }
}

/// Asks the compiler, which knows each flag and kind of file that stops it earlier. It prints lines like
/// `5: linker, {4}, image` and does no work.
fn would_link(compiler: &Compiler, given: &[OsString]) -> Result<bool> {
    let phases = output_of(Command::new(&compiler.path).arg("-ccc-print-phases").args(given))?;
    Ok(String::from_utf8_lossy(&phases.stderr).contains(": linker, {"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_last_lto_and_linker_flags_decide() {
        for (line, expected) in [
            ("a.o", Link::Irrelevant),
            ("-flto=thin -c a.c", Link::Irrelevant),
            ("-flto -fno-lto a.o", Link::Irrelevant),
            ("-flto-jobs=2 a.o", Link::Irrelevant),
            ("-flto -fuse-ld=gold a.o", Link::Irrelevant),
            ("-fno-lto -flto=thin a.o", Link::LtoWithAnyLinker),
            ("-fuse-ld=gold -fuse-ld=lld-22 a.o", Link::Lld),
            ("--ld-path=/opt/bin/ld.lld -fuse-ld=gold a.o", Link::Lld),
            ("-flto=thin --ld-path=/opt/lld/mold a.o", Link::ThinLtoWithOtherLinker),
        ] {
            let arguments = Arguments { words: line.split(' ').map(OsString::from).collect() };
            assert_eq!(Link::by_flags(&arguments), expected, "{line}");
        }
    }
}
