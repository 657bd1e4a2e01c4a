//! The embedded plugins, one for each version of LLVM, as files that compilers can load.
//!
//! A file's name holds a digest of its contents, so compiler caches see a new plugin as a new flag.

use std::env;
use std::ffi::OsString;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::PathBuf;

use anyhow::{Context, Result};
use lanejam_formats::OPTIONS_VARIABLE;

use crate::cache;

struct Embedded {
    llvm: u32,
    file_name: &'static str,
    contents: &'static [u8],
}

static EMBEDDED: &[Embedded] = include!(concat!(env!("OUT_DIR"), "/embedded.rs"));

/// The versions of LLVM that there is a plugin for, the newest first.
pub fn llvm_majors() -> impl Iterator<Item = u32> {
    EMBEDDED.iter().map(|plugin| plugin.llvm)
}

pub fn newest_llvm_major() -> u32 {
    EMBEDDED[0].llvm
}

/// A digest of the plugins and their options: of all that changes the code and is not on a compiler's command line.
pub fn settings_digest() -> String {
    let mut digest = DefaultHasher::new();
    for plugin in EMBEDDED {
        plugin.file_name.hash(&mut digest);
    }
    env::var_os(OPTIONS_VARIABLE).unwrap_or_default().hash(&mut digest);
    format!("{:016x}", digest.finish())
}

pub struct Plugin {
    pub path: PathBuf,
}

impl Plugin {
    /// The copy that a package installed beside this program, or else one in the user's cache.
    pub fn locate(llvm: u32) -> Result<Self> {
        let embedded = EMBEDDED.iter().find(|plugin| plugin.llvm == llvm);
        let embedded = embedded.with_context(|| format!("this lanejam has no plugin for LLVM {llvm}"))?;
        let program = env::current_exe()?;
        let packaged = program.ancestors().nth(2).map(|prefix| prefix.join("lib/lanejam").join(embedded.file_name));
        match packaged {
            Some(path) if path.is_file() => Ok(Self { path }),
            _ => Ok(Self { path: cache::file(embedded.file_name, embedded.contents)? }),
        }
    }

    pub fn compiler_flag(&self) -> OsString {
        self.after("-fpass-plugin=")
    }

    /// `-Wl,` splits its value at commas, but is one word, which build systems pass on more reliably.
    pub fn linker_flags(&self) -> Vec<OsString> {
        if self.path.to_string_lossy().contains(',') {
            vec!["-Xlinker".into(), self.after("--load-pass-plugin=")]
        } else {
            vec![self.after("-Wl,--load-pass-plugin=")]
        }
    }

    /// `None` if the path has white space, at which rustc would split it.
    pub fn rustc_flag(&self) -> Option<OsString> {
        if self.path.to_string_lossy().contains(char::is_whitespace) {
            return None;
        }
        Some(self.after("-Zllvm-plugins="))
    }

    pub fn opt_flag(&self) -> OsString {
        self.after("-load-pass-plugin=")
    }

    fn after(&self, flag: &str) -> OsString {
        let mut flag = OsString::from(flag);
        flag.push(&self.path);
        flag
    }
}
