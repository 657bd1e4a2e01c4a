//! The wrappers: what `cc`, `c++`, `fc`, `cargo`, `rustc` and `opt` have in common.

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
fn a_command_that_links_nothing_gets_no_linker_flags() {
    let sandbox = Sandbox::new();
    sandbox.write("all.h", "int f(void);\n");
    for line in ["-flto -x c-header all.h", "-flto=thin all.h", "-flto -fuse-ld=lld all.h"] {
        sandbox.run(&format!("rm -f all.pch; lanejam cc {line} -o all.pch; test -s all.pch")).success();
    }
}

#[test]
fn nothing_is_added_for_another_target() {
    let sandbox = Sandbox::new();
    sandbox.write_script("echo-clang", "[ \"$1\" = --version ] && exec clang-22 $TARGET --version; echo \"$@\"");
    sandbox.write("wasm", "--target=wasm32 -flto");
    for line in [
        "--target=x86_64-w64-mingw32 -fuse-ld=lld forward_fill.c",
        "-target aarch64-linux-gnu -flto=thin forward_fill.c",
        "-m32 -flto forward_fill.c",
        "@wasm forward_fill.c",
    ] {
        assert_eq!(sandbox.stdout(&format!("LANEJAM_CC=./echo-clang lanejam cc {line}")).trim_end(), line);
    }
    let cross_compiler = "TARGET=--target=x86_64-w64-mingw32 LANEJAM_CC=./echo-clang lanejam cc -c forward_fill.c";
    assert_eq!(sandbox.stdout(cross_compiler), "-c forward_fill.c\n");

    sandbox.write("hold.c", HOLD);
    sandbox.run("lanejam cc -O2 --target=wasm32 -flto -nostdlib -Wl,--no-entry hold.c").success();
    sandbox.run("lanejam cc -O2 --target=x86_64-w64-mingw32 -fuse-ld=lld -nostdlib -Wl,-e,hold hold.c").success();
    sandbox.run("lanejam cc -O2 --target=x86_64-linux-gnu -c hold.c").success();
    assert_eq!(sandbox.transformed("hold"), 1);
}

#[test]
fn the_last_flag_that_switches_the_vectorizer_is_obeyed() {
    for (line, is_transformed) in [
        ("cc -O2 -fno-vectorize forward_fill.c", false),
        ("cc -O2 -fno-tree-vectorize -flto=thin forward_fill.c", false),
        ("fc -O2 -fno-vectorize forward_fill.f90", false),
        ("rustc -O -C no-vectorize-loops rust/src/main.rs", false),
        ("cc -O2 -fno-tree-vectorize -fvectorize forward_fill.c", true),
    ] {
        let sandbox = Sandbox::new();
        sandbox.run(&format!("lanejam {line}")).success();
        assert_eq!(sandbox.transformed("forward_fill") > 0, is_transformed, "{line}");
    }
}

#[test]
fn the_plugins_path_may_hold_spaces_and_commas() {
    for build in [
        "lanejam cc -O2 -flto=thin forward_fill.c",
        "lanejam rustc -O rust/src/main.rs",
        "cd rust && lanejam cargo build --release",
    ] {
        let sandbox = Sandbox::new();
        sandbox.run(&format!("export XDG_CACHE_HOME=\"$PWD/Doe, Jane\"; {build}")).success();
        assert!(sandbox.transformed("forward_fill") > 0, "{build}");
    }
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
    sandbox
        .run("RUSTC=$PWD/old-rustc lanejam cargo build --manifest-path rust/Cargo.toml")
        .failure()
        .stderr(contains("uses LLVM 18.1.7"));
}
