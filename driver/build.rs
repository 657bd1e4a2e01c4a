//! Puts the plugins where the command can embed them. Stable cargo cannot depend on another package's cdylib, and
//! `cargo install` copies only programs, so each plugin is built by a second cargo unless a prebuilt one is named.

use std::ffi::OsString;
use std::hash::{DefaultHasher, Hasher};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

const PREBUILT_VARIABLE: &str = "LANEJAM_PREBUILT_PLUGIN";

/// The newest first, which is the order in which compilers are looked for.
const SUPPORTED_LLVM: [u32; 3] = [23, 22, 21];
const DEFAULT_LLVM: u32 = 22;

fn main() {
    let out_dir = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets OUT_DIR"));
    let majors = chosen_majors();
    let entries: Vec<_> = majors.iter().map(|&llvm| embed(llvm, &out_dir)).collect();
    fs::write(out_dir.join("embedded.rs"), format!("&[{}]", entries.join(", "))).expect("OUT_DIR is writable");

    let majors: Vec<_> = majors.iter().map(u32::to_string).collect();
    println!("cargo::rustc-env=PLUGIN_LLVM_MAJORS={}", majors.join(", "));
    println!("cargo::rustc-env=SUPPORTED_LLVM_MAJORS={}", SUPPORTED_LLVM.map(|llvm| llvm.to_string()).join(" "));
}

fn chosen_majors() -> Vec<u32> {
    let is_chosen = |llvm: &u32| env::var_os(format!("CARGO_FEATURE_LLVM{llvm}")).is_some();
    let chosen: Vec<_> = SUPPORTED_LLVM.into_iter().filter(is_chosen).collect();
    if chosen.is_empty() { vec![DEFAULT_LLVM] } else { chosen }
}

/// Returns the source text of the plugin's entry in the table of `src/plugin.rs`.
fn embed(llvm: u32, out_dir: &Path) -> String {
    let contents = if cfg!(clippy) {
        // Clippy produces no program, so it need not wait for a plugin.
        Vec::new()
    } else {
        let path = setting(PREBUILT_VARIABLE, llvm).map_or_else(|| build_plugin(llvm, out_dir), watch_prebuilt);
        fs::read(&path).unwrap_or_else(|error| panic!("cannot read the plugin {}: {error}", path.display()))
    };
    let mut digest = DefaultHasher::new();
    digest.write(&contents);
    let file_name = format!("liblanejam-{:016x}.so", digest.finish());
    let copy = out_dir.join(format!("liblanejam-llvm{llvm}.so"));
    fs::write(&copy, contents).expect("OUT_DIR is writable");
    format!("Embedded {{ llvm: {llvm}, file_name: {file_name:?}, contents: include_bytes!({copy:?}) }}")
}

/// The variable for this LLVM, such as `LLVM_CONFIG_21`, or else the one without a number.
fn setting(name: &str, llvm: u32) -> Option<OsString> {
    let numbered = format!("{name}_{llvm}");
    println!("cargo::rerun-if-env-changed={numbered}");
    println!("cargo::rerun-if-env-changed={name}");
    env::var_os(numbered).or_else(|| env::var_os(name))
}

fn watch_prebuilt(path: impl Into<PathBuf>) -> PathBuf {
    let path = path.into();
    assert!(path.is_absolute(), "{PREBUILT_VARIABLE} must be an absolute path");
    println!("cargo::rerun-if-changed={}", path.display());
    path
}

fn build_plugin(llvm: u32, out_dir: &Path) -> PathBuf {
    for input in ["../Cargo.toml", "../Cargo.lock", "../formats", "../pass", "../plan"] {
        println!("cargo::rerun-if-changed={input}");
    }

    let target = env::var("TARGET").expect("cargo sets TARGET");
    let target_dir = out_dir.join("plugin");
    let mut cargo = Command::new(env::var_os("CARGO").expect("cargo sets CARGO"));
    cargo
        .args(["build", "--release", "--locked", "--manifest-path=../pass/Cargo.toml", "--no-default-features"])
        .args([format!("--features=llvm{llvm}"), format!("--target={target}")])
        .env("CARGO_TARGET_DIR", &target_dir)
        // The outer cargo holds the lock on its own build directory.
        .env("CARGO_BUILD_BUILD_DIR", &target_dir)
        .env_remove("RUSTC_WORKSPACE_WRAPPER");
    if let Some(config) = setting("LLVM_CONFIG", llvm) {
        // The crate of bindings looks for `bin/llvm-config` under a prefix of its own.
        if let Some(prefix) =
            Path::new(&config).ancestors().nth(2).filter(|prefix| prefix.join("bin/llvm-config").is_file())
        {
            cargo.env(format!("LLVM_SYS_{llvm}1_PREFIX"), prefix);
        }
        cargo.env("LLVM_CONFIG", config);
    }
    // This package's features would otherwise look like the plugin's own to its build script.
    for (name, _) in env::vars_os().filter(|(name, _)| name.as_encoded_bytes().starts_with(b"CARGO_FEATURE_")) {
        cargo.env_remove(name);
    }
    let status = cargo.status().expect("cargo can be started");
    assert!(status.success(), "the plugin did not build; it needs the headers of LLVM {llvm}");
    target_dir.join(target).join("release/liblanejam.so")
}
