//! No cache brings back code that `skip=` or `LANEJAM_DISABLE` should have changed.

use predicates::str::is_match;

use crate::sandbox::Sandbox;

/// By default ccache does not trust files that are as new as a test's.
const CCACHE_SETTINGS: &str = "CCACHE_DIR=$PWD/ccache CCACHE_SLOPPINESS=include_file_mtime,include_file_ctime";

/// Builds `output` again and again with one cache, which has every earlier variant in it.
fn assert_settings_decide(sandbox: &Sandbox, build: &str) {
    for (settings, is_transformed) in
        [("", true), ("LANEJAM='skip=*'", false), ("LANEJAM_DISABLE=1", false), ("", true)]
    {
        sandbox.run(&format!("rm -f output; export {CCACHE_SETTINGS} {settings}; {build} -o output")).success();
        assert_eq!(sandbox.has_vector_code("output"), is_transformed, "{settings}");
    }
}

fn assert_ccache_had_a_hit(sandbox: &Sandbox) {
    sandbox.run(&format!("{CCACHE_SETTINGS} ccache --print-stats")).stdout(is_match(r"cache_hit\t[1-9]").unwrap());
}

#[test]
fn ccache_in_front_of_the_wrapper() {
    let sandbox = Sandbox::new();
    assert_settings_decide(&sandbox, "ccache lanejam cc -O2 -MD -c forward_fill.c");
    assert_ccache_had_a_hit(&sandbox);
    assert!(!sandbox.stdout("cat output.d").contains("lanejam"));
}

#[test]
fn ccache_that_ignores_time_macros() {
    let build = "CCACHE_SLOPPINESS=$CCACHE_SLOPPINESS,time_macros ccache lanejam cc -O2 -c forward_fill.c";
    assert_settings_decide(&Sandbox::new(), build);
}

#[test]
fn ccache_behind_the_wrapper() {
    let sandbox = Sandbox::new();
    sandbox.run("ln -s \"$(command -v ccache)\" clang-22").success();
    assert_settings_decide(&sandbox, "LANEJAM_CC=./clang-22 lanejam cc -O2 -Werror -c forward_fill.c");
    assert_ccache_had_a_hit(&sandbox);
}

#[test]
fn the_cache_of_thin_lto() {
    let flags = "-O2 -flto=thin -fuse-ld=lld -Wl,--thinlto-cache-dir=lto forward_fill.c";
    let sandbox = Sandbox::new();
    assert_settings_decide(&sandbox, &format!("lanejam cc {flags}"));

    let sandbox = Sandbox::new();
    sandbox.run(&format!("clang-22 $(lanejam flags --link) {flags} -o ours; clang-22 {flags} -o stock")).success();
    assert!(sandbox.has_vector_code("ours"));
    assert!(!sandbox.has_vector_code("stock"));
}
