//! The embedded plugin, as a file that compilers can load.
//!
//! Its name holds a digest of its contents, so compiler caches and cargo see a new plugin as a new flag.

use std::ffi::OsString;
use std::io::{self, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::{env, fs};

use anyhow::{Context, Result};
use tempfile::NamedTempFile;

pub const LLVM_MAJOR: &str = env!("PLUGIN_LLVM_MAJOR");

const FILE_NAME: &str = concat!("liblanejam-", env!("PLUGIN_DIGEST"), ".so");
static CONTENTS: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/liblanejam.so"));

pub struct Plugin {
    pub path: PathBuf,
}

impl Plugin {
    /// The copy that a package installed beside this program, or else one in the user's cache.
    pub fn locate() -> Result<Self> {
        let program = env::current_exe()?;
        let packaged = program.ancestors().nth(2).map(|prefix| prefix.join("lib/lanejam").join(FILE_NAME));
        if let Some(path) = packaged.filter(|path| path.is_file()) {
            return Ok(Self { path });
        }
        let folder = dirs::cache_dir().context("there is no home folder; set XDG_CACHE_HOME")?.join("lanejam");
        let path = folder.join(FILE_NAME);
        if !path.is_file() {
            unpack(&folder, &path).with_context(|| {
                format!("cannot write the plugin to {}; set XDG_CACHE_HOME to a writable folder", folder.display())
            })?;
        }
        Ok(Self { path })
    }

    pub fn compiler_flag(&self) -> OsString {
        self.after("-fpass-plugin=")
    }

    pub fn linker_flag(&self) -> OsString {
        self.after("-Wl,--load-pass-plugin=")
    }

    pub fn rustc_flag(&self) -> OsString {
        self.after("-Zllvm-plugins=")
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

/// Renames a finished file into place, so that the jobs of a parallel build never load half a plugin.
fn unpack(folder: &Path, path: &Path) -> io::Result<()> {
    fs::create_dir_all(folder)?;
    let mut file = NamedTempFile::new_in(folder)?;
    file.write_all(CONTENTS)?;
    file.as_file().set_permissions(fs::Permissions::from_mode(0o644))?;
    file.persist(path)?;
    Ok(())
}
