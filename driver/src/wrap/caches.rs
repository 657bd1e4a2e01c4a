//! Shows the plugin and its options to caches of compiled code, which read neither the environment nor, in ThinLTO's
//! case, the flag that loads a plugin. Without this, `skip=` and `LANEJAM_DISABLE` would bring back the old object.

use std::ffi::OsString;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::os::unix::process::parent_id;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use anyhow::Result;
use lanejam_formats::OPTIONS_VARIABLE;

use crate::arguments::Arguments;
use crate::cache;
use crate::plugin::settings_digest;
use crate::process::output_of;
use crate::toolchain::Compiler;

/// A cache that finds `__TIME__` in a header no longer answers from the command line alone. It runs the preprocessor,
/// whose output names the header.
const TIME_MARKER: &str = "/* The name of this file stands for lanejam's settings. __TIME__ */\n";

/// A file that cannot be found does the same, or makes the cache store nothing, so it is the second choice.
const MISSING_FILE_MARKER: &str = "#line 1 \"/dev/null/lanejam\"\n";

/// Every cache puts LLVM's own options into its key. This one takes any text, and acts only under `-print-changed`.
fn inert_llvm_option() -> String {
    format!("-dot-cfg-dir=lanejam-{}", settings_digest())
}

/// For ThinLTO's cache.
pub fn linker_flag() -> OsString {
    format!("-Wl,-mllvm,{}", inert_llvm_option()).into()
}

/// For incremental compilation, and for a wrapper such as sccache.
pub fn rustc_flag() -> OsString {
    format!("-Cllvm-args={}", inert_llvm_option()).into()
}

/// For a cache that the wrapper runs, such as `/usr/lib/ccache/clang-22`. It sees the plugin's flag already.
pub fn flags_for_inner_cache() -> Vec<String> {
    if env::var_os(OPTIONS_VARIABLE).is_none_or(|options| options.is_empty()) {
        return Vec::new();
    }
    ["--start-no-unused-arguments", "-mllvm", &inert_llvm_option(), "--end-no-unused-arguments"]
        .map(String::from)
        .into()
}

/// For a cache that runs the wrapper, as in `ccache lanejam cc`. It sees only what the preprocessor prints.
pub fn flags_for_outer_cache(compiler: &Compiler, arguments: &Arguments) -> Result<Vec<OsString>> {
    let Some(outer_cache) = calling_cache().filter(|_| arguments.has("-E")) else { return Ok(Vec::new()) };
    let marker = if ignores_time_macros(&outer_cache)? { MISSING_FILE_MARKER } else { TIME_MARKER };
    let mut digest = DefaultHasher::new();
    marker.hash(&mut digest);
    settings_digest().hash(&mut digest);
    super::is_disabled().hash(&mut digest);
    compiler.path.hash(&mut digest);
    fs::metadata(&compiler.path)?.modified()?.hash(&mut digest);
    let header = cache::file(&format!("settings-{:016x}.h", digest.finish()), marker.as_bytes())?;
    Ok(vec!["-imacros".into(), header.into()])
}

/// ccache or sccache, if it started this process.
fn calling_cache() -> Option<PathBuf> {
    let parent = fs::read_link(format!("/proc/{}/exe", parent_id())).ok();
    parent.filter(|program| program.to_string_lossy().ends_with("ccache"))
}

fn ignores_time_macros(outer_cache: &Path) -> Result<bool> {
    let sloppiness = output_of(Command::new(outer_cache).args(["--get-config", "sloppiness"]))?;
    Ok(String::from_utf8_lossy(&sloppiness.stdout).contains("time_macros"))
}
