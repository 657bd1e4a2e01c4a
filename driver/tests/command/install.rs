//! The plugin's file, `doctor` and `completions`.

use std::fs;

use predicates::prelude::*;
use predicates::str::contains;

use crate::sandbox::{HOLD, Sandbox, program};

#[test]
fn a_lone_copy_of_the_program_unpacks_its_plugin_even_for_parallel_jobs() {
    let sandbox = Sandbox::new();
    sandbox.write("hold.c", HOLD);
    let script = format!(
        "mkdir 'my tools' && cp '{}' 'my tools/'
         export PATH=\"$PWD/my tools:$PATH\" XDG_CACHE_HOME=\"$PWD/my cache\"
         seq 4 | xargs -P 4 -I N lanejam cc -O2 -c hold.c -o N.o
         lanejam check --build 'make -B' --run ./forward_fill",
        program().display()
    );
    sandbox.run(&script).success();
    assert_eq!(sandbox.transformed("hold"), 4);
    assert_eq!(fs::read_dir(sandbox.path("my cache/lanejam")).unwrap().count(), 1);
}

#[test]
fn a_packaged_plugin_needs_no_cache() {
    let sandbox = Sandbox::new();
    let script = "mkdir -p usr/bin usr/lib/lanejam
                  cp \"$(command -v lanejam)\" usr/bin
                  XDG_CACHE_HOME=/dev/null usr/bin/lanejam flags";
    sandbox.run(script).code(2).stderr(contains("set XDG_CACHE_HOME"));
    sandbox.run("cp \"$(lanejam flags --plugin)\" usr/lib/lanejam").success();
    sandbox.run(script).success().stdout(contains("/usr/lib/lanejam/liblanejam-"));
}

#[test]
fn doctor_finds_that_every_host_loads_the_plugin() {
    let report = Sandbox::new().stdout("lanejam doctor");
    for host in ["C", "C++", "LTO", "Fortran", "Rust", "IR"] {
        assert!(report.contains(&format!("\n{host:8} ok: ")), "{report}");
    }
    assert!(report.contains("AVX2"), "{report}");
}

#[test]
fn doctor_explains_a_mismatch_and_the_ways_out() {
    let sandbox = Sandbox::new();
    let other = if sandbox.stdout("lanejam --version").contains("LLVM 23") { 21 } else { 23 };
    sandbox.write_script("clang", &format!("echo 'clang version {other}.1.0'"));
    let explains = contains(format!("uses LLVM {other}.1.0")).and(contains(format!("--features llvm{other}")));
    sandbox.run("LANEJAM_CC=./clang lanejam doctor").code(1).stdout(explains.and(contains("LANEJAM_CC")));
}

#[test]
fn bash_completes_subcommands() {
    let script = "source <(lanejam completions bash)
                  COMP_WORDS=(lanejam b) COMP_CWORD=1
                  _lanejam lanejam b lanejam
                  echo \"${COMPREPLY[@]}\"";
    assert_eq!(Sandbox::new().stdout(script), "bench bisect\n");
}
