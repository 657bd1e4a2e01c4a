//! Puts the plugin where the command can embed it. Stable cargo cannot depend on another package's cdylib, and
//! `cargo install` copies only programs, so the plugin is built by a second cargo unless a prebuilt one is named.

use std::hash::{DefaultHasher, Hasher};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

const PREBUILT_VARIABLE: &str = "LANEJAM_PREBUILT_PLUGIN";
const LLVM_MAJOR: u32 = if cfg!(feature = "llvm23") { 23 } else { 22 };

fn main() {
    let out_dir = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets OUT_DIR"));
    println!("cargo::rerun-if-env-changed={PREBUILT_VARIABLE}");
    let plugin = if cfg!(clippy) {
        // Clippy produces no program, so it need not wait for a plugin.
        Vec::new()
    } else {
        let path = env::var_os(PREBUILT_VARIABLE).map_or_else(|| build_plugin(&out_dir), watch_prebuilt);
        fs::read(&path).unwrap_or_else(|error| panic!("cannot read the plugin {}: {error}", path.display()))
    };
    let mut digest = DefaultHasher::new();
    digest.write(&plugin);
    fs::write(out_dir.join("liblanejam.so"), plugin).expect("OUT_DIR is writable");
    println!("cargo::rustc-env=PLUGIN_DIGEST={:016x}", digest.finish());
    println!("cargo::rustc-env=PLUGIN_LLVM_MAJOR={LLVM_MAJOR}");
}

fn watch_prebuilt(path: impl Into<PathBuf>) -> PathBuf {
    let path = path.into();
    assert!(path.is_absolute(), "{PREBUILT_VARIABLE} must be an absolute path");
    println!("cargo::rerun-if-changed={}", path.display());
    path
}

fn build_plugin(out_dir: &Path) -> PathBuf {
    for input in ["../Cargo.toml", "../Cargo.lock", "../formats", "../pass", "../plan"] {
        println!("cargo::rerun-if-changed={input}");
    }
    println!("cargo::rerun-if-env-changed=LLVM_CONFIG");

    let target = env::var("TARGET").expect("cargo sets TARGET");
    let target_dir = out_dir.join("plugin");
    let mut cargo = Command::new(env::var_os("CARGO").expect("cargo sets CARGO"));
    cargo
        .args(["build", "--release", "--locked", "--manifest-path=../pass/Cargo.toml", "--no-default-features"])
        .args([format!("--features=llvm{LLVM_MAJOR}"), format!("--target={target}")])
        .env("CARGO_TARGET_DIR", &target_dir)
        // The outer cargo holds the lock on its own build directory.
        .env("CARGO_BUILD_BUILD_DIR", &target_dir)
        .env_remove("RUSTC_WORKSPACE_WRAPPER");
    // This package's features would otherwise look like the plugin's own to its build script.
    for (name, _) in env::vars_os().filter(|(name, _)| name.as_encoded_bytes().starts_with(b"CARGO_FEATURE_")) {
        cargo.env_remove(name);
    }
    let status = cargo.status().expect("cargo can be started");
    assert!(status.success(), "the plugin did not build; it needs the headers of LLVM {LLVM_MAJOR}");
    target_dir.join(target).join("release/liblanejam.so")
}
