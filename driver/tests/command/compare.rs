//! `lanejam check`, `bench` and `bisect`.

use predicates::prelude::*;
use predicates::str::{contains, is_match, starts_with};

use crate::sandbox::{HOLD, Sandbox};

const PLANTED: &str = "false_restrict/main.c false_restrict/fill.c false_restrict/successor.c";

#[test]
fn check_finds_each_example_transformed_and_identical() {
    let sandbox = Sandbox::new();
    let identical = is_match("^identical: [1-9][0-9]* loops? transformed").unwrap();
    for arguments in [
        "forward_fill.c -- -flto=thin",
        "forward_fill.cpp columns.f",
        "forward_fill.f90",
        "rust/src/main.rs",
        "--build 'cd rust && lanejam cargo build --release' --run rust/target/release/forward_fill",
    ] {
        sandbox.run(&format!("lanejam check {arguments}")).success().stdout(identical.clone());
    }
}

#[test]
fn check_and_bench_show_the_line_that_differs() {
    let sandbox = Sandbox::new();
    for command in ["check", "bench"] {
        let shows_line =
            contains("line 2 of standard output").and(contains("counts up: yes")).and(contains("counts up: no"));
        sandbox.run(&format!("lanejam {command} {PLANTED}")).code(1).stdout(shows_line.and(contains("speed-up").not()));
    }
}

#[test]
fn check_compares_exit_status_and_standard_error() {
    let sandbox = Sandbox::new();
    let check = |filter: &str| sandbox.run(&format!("lanejam check {PLANTED} --run '\"$LANEJAM_OUT/a.out\" {filter}'"));
    check("| grep -q yes").code(1).stdout(contains("the exit status differs"));
    check(">&2").code(1).stdout(contains("line 2 of standard error"));
    check("| grep -v counts").success();
}

#[test]
fn a_comparison_that_would_mean_nothing_is_an_error() {
    let sandbox = Sandbox::new();
    sandbox.write("hold.c", HOLD);
    for (arguments, message) in [
        ("--build make --run ./forward_fill", "must recompile everything"),
        ("--build 'make -B' --run ./typo", "did not start"),
        ("--build 'make -B' --run 'echo >> runs; wc -l runs'", "two runs without the plugin disagree"),
        ("--build 'echo no rule >&2; false' --run true", "no rule"),
        ("hold.c", "does not link"),
        ("hold.c -- -Dlast=", "hold.c does not compile"),
    ] {
        sandbox.run(&format!("lanejam check {arguments}")).code(2).stdout("").stderr(contains(message));
    }
}

#[test]
fn bench_alternates_builds_that_can_exist_together() {
    let sandbox = Sandbox::new();
    let order_of_runs = |build: &str| {
        let run = "echo ${LANEJAM_DISABLE:+stock} lanejam | cut -c1 >> order";
        let script = format!("rm -f order; lanejam bench --runs 3 --build '{build}' --run '{run}'");
        let spread = is_match(r"speed-up +[0-9.]+x +\([0-9.]+ to [0-9.]+ over 3 pairs").unwrap();
        sandbox.run(&script).success().stdout(starts_with("identical").and(spread));
        sandbox.stdout("tr -d '\\n' < order")
    };
    assert_eq!(order_of_runs("$CC -O2 forward_fill.c -o \"$LANEJAM_OUT/fill\""), "sslslslsl");
    assert_eq!(order_of_runs("make -B"), "sssssllll");
}

#[test]
fn bisect_finds_the_planted_loop_and_its_option_mends_the_program() {
    let sandbox = Sandbox::new();
    let by_make = "--build '$CC -O2 -g false_restrict/*.c -lm' --run ./a.out";
    for arguments in [PLANTED, by_make] {
        let output = sandbox.stdout(&format!("lanejam bisect {arguments}"));
        assert!(output.starts_with("different: 3 loops transformed"), "{output}");
        assert!(output.contains("loop 1 of `hold_successor` at ") && output.contains("successor.c:5:3"), "{output}");
        let setting = output.trim_end().rsplit(' ').next().unwrap();
        assert_eq!(setting, "LANEJAM='skip=hold_successor#1'");
        sandbox.run(&format!("{setting} lanejam check {arguments}")).success().stdout(contains("2 loops transformed"));
    }
}

#[test]
fn bisect_goes_on_until_every_difference_is_skipped() {
    let sandbox = Sandbox::new();
    let script = format!(
        "sed s/hold_successor/a_successor/ false_restrict/successor.c > second.c
         sed 's/hold_successor/a_successor/; s/int main/__attribute__((constructor)) void first/' \
           false_restrict/main.c > first.c
         LANEJAM='only=*_successor,fill_*' lanejam bisect {PLANTED} first.c second.c"
    );
    sandbox
        .run(&script)
        .success()
        .stdout(contains("LANEJAM='only=*_successor,fill_*;skip=a_successor#1,hold_successor#1'"));
}

#[test]
fn bisect_blames_no_loop_without_cause() {
    let sandbox = Sandbox::new();
    sandbox.run("lanejam bisect forward_fill.c").code(1).stderr(contains("no difference to bisect"));
    let script = "lanejam bisect --build 'make -B; echo >> builds' --run 'wc -l builds'";
    sandbox.run(script).code(2).stderr(contains("differs with no loop transformed"));
}
