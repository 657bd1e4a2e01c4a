//! `lanejam fc` on sources that hold `*VOCL LOOP,UNROL(n)`.

use std::fs;

use predicates::str::contains;

use crate::sandbox::Sandbox;

const COLUMNS: &str = include_str!("../../../examples/columns.f");

#[test]
fn vocl_gives_the_code_of_the_flang_directive_and_leaves_the_file_alone() {
    let sandbox = Sandbox::new();
    let code = |source: &str| {
        sandbox.write("old code/columns.f", source);
        let assembly =
            sandbox.stdout("lanejam fc -O2 -march=x86-64-v3 -S 'old code/columns.f' -o - | grep -v '\\.file'");
        assert_eq!(fs::read_to_string(sandbox.path("old code/columns.f")).unwrap(), source);
        assembly
    };
    let by_vocl = code(&COLUMNS.replace("UNROL(4)", "UNROL(3)").replace('\n', "\r\n"));
    assert!(sandbox.transformed("accum") > 0);
    assert_eq!(by_vocl, code(&COLUMNS.replace("*VOCL LOOP,UNROL(4)", "!DIR$ UNROLL_AND_JAM 3")));
    assert_ne!(by_vocl, code(COLUMNS));
}

#[test]
fn a_vocl_file_keeps_its_includes_its_name_and_its_line_numbers() {
    let sandbox = Sandbox::new();
    sandbox.write("src/arrays.inc", "      REAL A(N, M + 1), B(N, M)\n");
    sandbox.write("src/good.f", COLUMNS.replace("REAL A(N, M + 1), B(N, M)", "INCLUDE 'arrays.inc'"));
    sandbox.write("src/bad.f", COLUMNS.replace("+ B(I, J)", "+"));
    sandbox.run("lanejam fc -c src/good.f && test -f good.o").success();
    sandbox.run("lanejam fc -c src/bad.f").code(1).stderr(contains("src/bad.f:7:"));
    sandbox.run("lanejam report src/good.f").success().stdout(contains("--> src/good.f:"));
}

#[test]
fn includes_are_found_beside_the_source_first_and_modules_are_not() {
    let sandbox = Sandbox::new();
    let source = "a folder whose name would reach far past column 72 of a line in fixed form";
    let module = |name: &str| format!("module sizes\n  integer, parameter :: {name} = 1\nend module\n");
    sandbox.write("stale.f90", module("stale"));
    sandbox.write("fresh.f90", module("fresh"));
    sandbox.write(&format!("{source}/arrays.inc"), "      REAL A(N, M + 1), B(N, M)\n");
    sandbox.write("modules/arrays.inc", "      NOT FORTRAN\n");
    sandbox.write("shared.h", "      INTEGER I\n");
    let declarations = "USE SIZES, ONLY: FRESH\n      INCLUDE 'arrays.inc'\n#include \"../shared.h\"";
    sandbox.write(&format!("{source}/user.F"), COLUMNS.replace("REAL A(N, M + 1), B(N, M)", declarations));
    let script = format!(
        "lanejam fc -c stale.f90 -module-dir '{source}'
         lanejam fc -c fresh.f90 -module-dir modules
         lanejam fc -O2 -c -Imodules '{source}/user.F'"
    );
    sandbox.run(&script).success().stderr("");
}

#[test]
fn the_directive_is_found_through_response_files_and_under_any_extension() {
    let sandbox = Sandbox::new();
    let source = COLUMNS.replace("UNROL(4)", "UNROL(3)");
    sandbox.write("old code/columns.f", &source);
    sandbox.write("columns.txt", &source);
    sandbox.write("sources", "\u{feff}\"old code/columns.f\"\r\n");
    let code = |input: &str| sandbox.stdout(&format!("lanejam fc -O2 -march=x86-64-v3 -S -o - {input}"));
    let expected = code("'old code/columns.f'");
    assert_ne!(expected, code("columns.f"));
    assert_eq!(expected, code("@sources"));
    assert_eq!(expected, code("-ffixed-form -x f95 columns.txt"));
}

#[test]
fn debug_information_names_the_users_file_and_builds_repeat() {
    let sandbox = Sandbox::new();
    sandbox.write("src/columns.f", COLUMNS);
    for flags in ["-O0", "-O2", "-O2 -flto=thin"] {
        let files = |compiler: &str| {
            let list = "grep --only-matching '!DIFile.*' | sort --unique";
            sandbox.stdout(&format!("{compiler} {flags} -g -S -emit-llvm src/columns.f -o - | {list}"))
        };
        assert_eq!(files("lanejam fc"), files("flang-22"), "{flags}");
    }
    sandbox.run("for name in a b; do lanejam fc -O2 -g -c src/columns.f -o $name.o; done; cmp a.o b.o").success();
}
