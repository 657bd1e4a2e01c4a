//! Shows the plugin and its options to caches of compiled code, which read neither the environment nor, in ThinLTO's
//! case, the flag that loads a plugin. Without this, `skip=` and `LANEJAM_DISABLE` would bring back the old object.

use std::ffi::OsString;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::os::unix::process::parent_id;
use std::{env, fs};

use anyhow::Result;
use lanejam_formats::OPTIONS_VARIABLE;

use crate::arguments::Arguments;
use crate::cache;
use crate::plugin::settings_digest;
use crate::toolchain::Compiler;

/// A cache that finds `__TIME__` in a header no longer answers from the command line alone. It runs the preprocessor,
/// whose output names the header.
const MARKER_HEADER: &str = "/* The name of this file stands for lanejam's settings. __TIME__ */\n";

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
    if !(arguments.has("-E") && is_run_by_cache()) {
        return Ok(Vec::new());
    }
    let mut digest = DefaultHasher::new();
    settings_digest().hash(&mut digest);
    super::is_disabled().hash(&mut digest);
    compiler.path.hash(&mut digest);
    fs::metadata(&compiler.path)?.modified()?.hash(&mut digest);
    let header = cache::file(&format!("settings-{:016x}.h", digest.finish()), MARKER_HEADER.as_bytes())?;
    Ok(vec!["-imacros".into(), header.into()])
}

/// ccache or sccache.
fn is_run_by_cache() -> bool {
    let parent = fs::read_link(format!("/proc/{}/exe", parent_id())).unwrap_or_default();
    parent.to_string_lossy().ends_with("ccache")
}
