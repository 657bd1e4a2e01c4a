//! The wrappers: `cc`, `c++`, `fc`, `cargo`, `rustc` and `opt`.

use std::fs;

use predicates::prelude::*;
use predicates::str::contains;

use crate::sandbox::{HOLD, Sandbox};

#[test]
fn every_host_transforms_the_example_and_prints_what_stock_clang_does() {
    let expected = Sandbox::new().stdout("LANEJAM_DISABLE=1 lanejam cc -O2 forward_fill.c && ./a.out");
    assert!(expected.starts_with("checksum "));
    for build in [
        "lanejam cc -O2 forward_fill.c",
        "lanejam c++ -O2 forward_fill.cpp",
        "lanejam fc -O2 forward_fill.f90",
        "lanejam rustc -O rust/src/main.rs -o a.out",
        "(cd rust && lanejam cargo build --release) && cp rust/target/release/forward_fill a.out",
        "lanejam cc -O2 -flto forward_fill.c",
        "lanejam cc -O2 -flto=thin forward_fill.c",
        "lanejam fc -O2 -flto=thin -Wl,--export-dynamic forward_fill.f90",
        "lanejam cc -O2 -flto=thin -c forward_fill.c && lanejam cc -fuse-ld=lld forward_fill.o",
        "lanejam cc -O2 -flto=thin -c forward_fill.c && echo '-flto=thin forward_fill.o' > line && lanejam cc @line",
        "LANEJAM_DISABLE=1 lanejam cc -O2 -fno-unroll-loops -fno-vectorize -c -emit-llvm forward_fill.c
         lanejam opt forward_fill.bc -o out.bc
         LANEJAM_DISABLE=1 lanejam cc -O2 out.bc",
    ] {
        let sandbox = Sandbox::new();
        assert_eq!(sandbox.stdout(&format!("{build}\n./a.out")), expected, "{build}");
        assert!(sandbox.transformed("forward_fill") > 0, "{build}");
    }
}

#[test]
fn disabling_leaves_the_plugin_out() {
    let sandbox = Sandbox::new();
    sandbox.run("LANEJAM_DISABLE=1 lanejam cc -O2 -flto forward_fill.c").success();
    assert_eq!(sandbox.transformed(""), 0);
}

#[test]
fn arguments_streams_and_status_pass_through() {
    let sandbox = Sandbox::new();
    sandbox.run("echo A | lanejam cc '-DA=two words' -E -P -x c -").success().stdout("two words\n");
    sandbox.run("echo 'int x = ;' | lanejam cc -c -x c -").code(1).stderr(contains("expected expression"));
    sandbox.run("lanejam cc --version").success().stdout(contains("clang version"));
    sandbox.run("lanejam c++ --help").success().stdout(contains("-fpass-plugin"));
    sandbox.run("lanejam cc -flto -v").success();
}

#[test]
fn added_flags_cause_no_warnings() {
    let sandbox = Sandbox::new();
    sandbox.write("empty.s", "nop\n");
    let script = "for step in '-c empty.s' '-E forward_fill.c' '-c forward_fill.c' forward_fill.o; do
                    lanejam cc -Werror -flto=thin $step
                  done";
    sandbox.run(script).success().stderr("");
}

#[test]
fn thin_lto_with_another_linker_warns() {
    let script = "lanejam cc -O2 -flto=thin -fuse-ld=bfd -### forward_fill.c";
    Sandbox::new().run(script).success().stderr(contains("ThinLTO needs -fuse-ld=lld"));
}

#[test]
fn flags_given_to_the_wrapper_do_not_load_the_plugin_twice() {
    let command_line = Sandbox::new().stdout("lanejam cc $(lanejam flags) -### -c forward_fill.c 2>&1");
    assert_eq!(command_line.matches("-fpass-plugin=").count(), 1);
}

#[test]
fn vocl_gives_the_code_of_the_flang_directive_and_leaves_the_file_alone() {
    let sandbox = Sandbox::new();
    let original = fs::read_to_string(sandbox.path("columns.f")).unwrap();
    let code = |source: &str| {
        sandbox.write("old code/columns.f", source);
        let assembly =
            sandbox.stdout("lanejam fc -O2 -march=x86-64-v3 -S 'old code/columns.f' -o - | grep -v '\\.file'");
        assert_eq!(fs::read_to_string(sandbox.path("old code/columns.f")).unwrap(), source);
        assembly
    };
    let by_vocl = code(&original.replace("UNROL(4)", "UNROL(3)").replace('\n', "\r\n"));
    assert!(sandbox.transformed("accum") > 0);
    assert_eq!(by_vocl, code(&original.replace("*VOCL LOOP,UNROL(4)", "!DIR$ UNROLL_AND_JAM 3")));
    assert_ne!(by_vocl, code(&original));
}

#[test]
fn a_vocl_file_keeps_its_includes_its_name_and_its_line_numbers() {
    let sandbox = Sandbox::new();
    let source = fs::read_to_string(sandbox.path("columns.f")).unwrap();
    sandbox.write("src/arrays.inc", "      REAL A(N, M + 1), B(N, M)\n");
    sandbox.write("src/good.f", source.replace("REAL A(N, M + 1), B(N, M)", "INCLUDE 'arrays.inc'"));
    sandbox.write("src/bad.f", source.replace("+ B(I, J)", "+"));
    sandbox.run("lanejam fc -c src/good.f && test -f good.o").success();
    sandbox.run("lanejam fc -c src/bad.f").code(1).stderr(contains("src/bad.f:7:"));
    sandbox.run("lanejam report src/good.f").success().stdout(contains("--> src/good.f:"));
}

#[test]
fn cargo_keeps_configured_flags_and_rebuilds_when_options_change() {
    let sandbox = Sandbox::new();
    sandbox.write("rust/.cargo/config.toml", "[build]\nrustflags = ['--cfg', 'configured']\n");
    let build = "cd rust && lanejam cargo build --release --verbose";
    sandbox.run(&format!("export LANEJAM=limit=0; {build}")).success().stderr(contains("--cfg configured"));
    assert_eq!(sandbox.transformed("forward_fill"), 0);
    sandbox.run(build).success();
    assert!(sandbox.transformed("forward_fill") > 0);
}

#[test]
fn a_missing_compiler_is_named_with_a_remedy() {
    let sandbox = Sandbox::new();
    sandbox.write("hold.c", HOLD);
    for command in ["cc hold.c", "report hold.c", "check hold.c"] {
        let script =
            format!("program=$(command -v lanejam); mkdir -p only; ln -sf $program only; PATH=only $program {command}");
        sandbox.run(&script).code(2).stderr(contains("clang was not found").and(contains("LANEJAM_CC")));
    }
}

#[test]
fn a_compiler_of_another_llvm_is_not_run() {
    let sandbox = Sandbox::new();
    sandbox.write_script("old-rustc", "echo 'host: x86_64-unknown-linux-gnu\nrelease: 1.80.0\nLLVM version: 18.1.7'");
    sandbox.write_script("old-clang", "echo 'Debian clang version 14.0.6'");
    sandbox.run("LANEJAM_CC=./old-clang lanejam cc forward_fill.c").code(2).stderr(contains("uses LLVM 14.0.6"));
    sandbox.run("RUSTC=$PWD/old-rustc lanejam cargo build").code(2).stderr(contains("uses LLVM 18.1.7"));
}
