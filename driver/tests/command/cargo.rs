//! `lanejam cargo` builds what cargo would, but for the loops.

use predicates::prelude::*;
use predicates::str::contains;

use crate::sandbox::Sandbox;

fn with_main(source: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("rust/src/main.rs", source);
    sandbox
}

#[test]
fn flags_are_kept_wherever_they_are_configured() {
    let overflows = "fn main() { println!(\"{}\", u8::MAX + std::env::args().count() as u8); }";
    let checks = "build.rustflags = [\"-Coverflow-checks=on\"]";
    let panics = contains("attempt to add with overflow");

    let sandbox = with_main(overflows);
    sandbox.run("cd rust && lanejam cargo run --release").success().stdout("0\n");
    sandbox.run(&format!("cd rust && lanejam cargo --config '{checks}' run --release")).stderr(panics.clone());

    let sandbox = with_main(overflows);
    sandbox.write("rust/.cargo/config.toml", checks);
    sandbox.run("lanejam cargo install --path rust --root . && bin/forward_fill").stderr(panics);
}

#[test]
fn crates_build_scripts_and_programs_see_a_stable_compiler() {
    let asserts_stable = "assert_eq!(std::env::var_os(\"RUSTC_BOOTSTRAP\"), None);";
    let sandbox = with_main(&format!("fn main() {{ {asserts_stable} }}"));
    sandbox.write("rust/build.rs", format!("fn main() {{ {asserts_stable} }}"));
    // A cargo that took itself for nightly would obey this, and build nothing.
    sandbox.write("rust/.cargo/config.toml", "[unstable]\nbuild-std = ['missing']\n");
    let run = "cd rust && lanejam cargo run --release";
    sandbox.run(run).success();

    sandbox.write("rust/src/main.rs", "#![feature(never_type)]\nfn main() {}");
    sandbox.run(run).failure().stderr(contains("#![feature(never_type)]"));
    sandbox.run("RUSTC_BOOTSTRAP=1 lanejam rustc -O rust/src/main.rs").success();
}

#[test]
fn symbols_keep_their_names() {
    let sandbox = Sandbox::new();
    let symbols = |cargo: &str| {
        let list = "nm --just-symbols target/release/forward_fill | grep '^_.*forward_fill' | grep -v lanejam";
        sandbox.stdout(&format!("cd rust && {cargo} build --release && {list} | sed 's/.llvm.*//'"))
    };
    assert_eq!(symbols("cargo"), symbols("lanejam cargo"));
    assert!(sandbox.transformed("forward_fill") > 0);
}

#[test]
fn the_users_wrapper_still_runs_and_sees_the_plugin() {
    let setting = "build.rustc-wrapper = \"./noting\"";
    for script in [
        "cd rust && RUSTC_WRAPPER=$PWD/noting lanejam cargo build --release".to_owned(),
        "cd rust && RUSTC_WORKSPACE_WRAPPER=$PWD/noting lanejam cargo build --release".to_owned(),
        format!("cd rust && lanejam cargo build --release --config '{setting}'"),
        format!(
            "mkdir rust/more && cd rust && echo '{setting}' > more/c.toml && lanejam cargo --config more/c.toml b -r"
        ),
        format!(
            "mkdir rust/.cargo && echo '{setting}' > rust/.cargo/config.toml && lanejam cargo install --path rust --root ."
        ),
    ] {
        let sandbox = Sandbox::new();
        sandbox
            .write_script("rust/noting", &format!("echo \"$@\" >> '{}'; exec \"$@\"", sandbox.path("log").display()));
        sandbox.run(&script).success();
        assert!(sandbox.stdout("cat log").contains("-Zllvm-plugins="), "{script}");
    }
}

#[test]
fn cargo_rebuilds_exactly_when_the_plugin_or_its_options_change() {
    let sandbox = Sandbox::new();
    let build = |cargo: &str| {
        sandbox.run(&format!("cd rust && CARGO_INCREMENTAL=1 {cargo} build --release")).success();
        sandbox.has_vector_code("rust/target/release/forward_fill")
    };
    assert!(!build("cargo"));
    assert!(build("lanejam cargo"));
    assert!(!build("LANEJAM='skip=*' lanejam cargo"));
    assert!(build("lanejam cargo"));
    sandbox.run("cd rust && CARGO_INCREMENTAL=1 lanejam cargo build --release").stderr(contains("Compiling").not());
    assert!(!build("LANEJAM_DISABLE=1 lanejam cargo"));
}

#[test]
fn a_build_script_can_run_the_other_wrappers() {
    let sandbox = Sandbox::new();
    let script = r#"fn main() {
        let line = ["cc", "-O2", "-c", "../forward_fill.c"];
        assert!(std::process::Command::new("lanejam").args(line).status().unwrap().success());
    }"#;
    sandbox.write("rust/build.rs", script);
    sandbox.run("cd rust && lanejam cargo build").success();
    assert!(sandbox.has_vector_code("rust/forward_fill.o"));
}
