//! Files that compilers must read from disk, kept in the user's cache folder and written when they are missing.

use std::fs;
use std::io::{self, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use tempfile::NamedTempFile;

/// The name must change whenever the contents do.
pub fn file(name: &str, contents: &[u8]) -> Result<PathBuf> {
    let folder = dirs::cache_dir().context("there is no home folder; set XDG_CACHE_HOME")?.join("lanejam");
    let path = folder.join(name);
    if !path.is_file() {
        write(&folder, &path, contents).with_context(|| {
            format!("cannot write {name} to {}; set XDG_CACHE_HOME to a writable folder", folder.display())
        })?;
    }
    Ok(path)
}

/// Renames a finished file into place, so that the jobs of a parallel build never read half of one.
fn write(folder: &Path, path: &Path, contents: &[u8]) -> io::Result<()> {
    fs::create_dir_all(folder)?;
    let mut file = NamedTempFile::new_in(folder)?;
    file.write_all(contents)?;
    file.as_file().set_permissions(fs::Permissions::from_mode(0o644))?;
    file.persist(path)?;
    Ok(())
}
