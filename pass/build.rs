//! Compiles the C++ bridge against the headers of the chosen LLVM.

use std::env;
use std::process::Command;

fn main() {
    let major = if cfg!(feature = "llvm23") {
        "23"
    } else if cfg!(feature = "llvm21") {
        "21"
    } else {
        "22"
    };
    let config = env::var("LLVM_CONFIG").unwrap_or_else(|_| format!("llvm-config-{major}"));
    let ask = |question: &str| {
        let answer = Command::new(&config).arg(question).output();
        let answer =
            answer.unwrap_or_else(|error| panic!("cannot run {config} ({error}); set LLVM_CONFIG to LLVM {major}'s"));
        String::from_utf8_lossy(&answer.stdout).trim().to_owned()
    };
    let version = ask("--version");
    assert!(version.starts_with(&format!("{major}.")), "{config} belongs to LLVM {version}, not {major}");

    // With RTTI, rustc's LLVM could not load the plugin.
    cc::Build::new()
        .cpp(true)
        .std("c++17")
        .opt_level(1)
        .define("NDEBUG", None)
        .flags(["-fno-exceptions", "-fno-rtti", "-isystem", &ask("--includedir")])
        .files([
            "bridge/plugin.cpp",
            "bridge/queries.cpp",
            "bridge/aliases.cpp",
            "bridge/debug.cpp",
            "bridge/floats.cpp",
            "bridge/edits.cpp",
            "bridge/preview.cpp",
        ])
        .compile("bridge");

    // Symbols bind lazily so that the version check runs before another LLVM's missing ones are noticed.
    println!("cargo::rustc-link-arg=-Wl,-z,lazy");
    println!("cargo::rustc-env=LANEJAM_LLVM_MAJOR={major}");
    println!("cargo::rerun-if-changed=bridge");
    println!("cargo::rerun-if-env-changed=LLVM_CONFIG");
}
