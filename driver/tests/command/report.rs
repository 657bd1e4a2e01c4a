//! `lanejam report`.

use predicates::prelude::*;
use predicates::str::contains;
use serde_json::{Value, json};

use crate::sandbox::{HOLD, OPAQUE, Sandbox};

fn with_both_outcomes() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("hold.c", HOLD);
    sandbox.write("opaque.c", OPAQUE);
    sandbox
}

fn json_report(sandbox: &Sandbox, arguments: &str) -> Value {
    serde_json::from_str(&sandbox.stdout(&format!("lanejam report --format json {arguments}"))).unwrap()
}

#[test]
fn text_shows_each_loop_in_its_source_and_a_summary() {
    let text = with_both_outcomes().stdout("lanejam report opaque.c hold.c");
    let mut rest = text.as_str();
    for expected in [
        "transformed: ",
        "--> hold.c:3:3",
        "3 |   for (long i = 0; i < n; i++) {",
        "  |   ^^^^^^^^^^^^^^^^^^^^^^^^^^^^ loop in `hold`",
        "estimated gain: ",
        "left alone[",
        "--> opaque.c:4:3",
        "2 candidate loops: 1 transformed, 1 left alone",
    ] {
        rest = rest.split_once(expected).unwrap_or_else(|| panic!("`{expected}` is missing or misplaced in\n{text}")).1;
    }
}

#[test]
fn json_names_each_loop_as_skip_does() {
    let sandbox = with_both_outcomes();
    let report = json_report(&sandbox, "hold.c opaque.c");
    assert_eq!(report["loops"][0]["place"], json!({"file": "hold.c", "line": 3, "column": 3}));
    assert_eq!(report["loops"][0]["outcome"], "transformed");
    assert_eq!(report["loops"][1]["outcome"], "refused");
    assert_eq!(report["summary"]["obstacles"], json!([{"kind": report["loops"][1]["kind"], "loops": 1}]));
    let selector = report["loops"][0]["functions"][0]["selector"].as_str().unwrap();
    sandbox.run(&format!("LANEJAM='skip={selector}' lanejam report hold.c --require hold")).code(1);
}

#[test]
fn copies_of_a_loop_with_one_kind_of_obstacle_are_one_finding() {
    let sandbox = Sandbox::new();
    sandbox.write("opaque.h", OPAQUE);
    sandbox.write("a.c", "#include \"opaque.h\"\n");
    sandbox.write("b.c", "#define step leap\n#define opaque other\n#include \"opaque.h\"\n");
    let report = json_report(&sandbox, "a.c b.c");
    assert_eq!(report["summary"]["refused"], 1);
    assert_eq!(report["loops"][0]["functions"].as_array().unwrap().len(), 2);
}

#[test]
fn explain_adds_the_analysis() {
    let sandbox = with_both_outcomes();
    let report = json_report(&sandbox, "hold.c");
    let line = report["loops"][0]["explanation"][0].as_str().unwrap();
    sandbox.run("lanejam report hold.c --explain").success().stdout(contains(line).and(contains("hold#1")));
    sandbox.run("lanejam report hold.c").success().stdout(contains(line).not());
}

#[test]
fn require_fails_for_scalar_and_unknown_functions() {
    let sandbox = with_both_outcomes();
    let report = "lanejam report hold.c opaque.c --require hold";
    sandbox.run(report).success();
    sandbox.run(&format!("{report} --require opaque")).code(1).stderr(contains("`opaque` stay scalar"));
    sandbox.run(&format!("{report} --require typo")).code(1).stderr(contains("no function `typo`"));
}

#[test]
fn every_language_is_reported_by_its_source_name() {
    let sandbox = Sandbox::new();
    for file in ["forward_fill.cpp", "forward_fill.f90", "rust/src/main.rs"] {
        let script = format!("lanejam report {file} --require forward_fill");
        sandbox.run(&script).success().stdout(contains(format!("--> {file}:")));
    }
}

#[test]
fn fortran_files_see_earlier_modules_and_leave_none_behind() {
    let sandbox = Sandbox::new();
    sandbox.write("sizes.f90", "module sizes\n  integer, parameter :: width = 8\nend module\n");
    sandbox.write("user.f90", "subroutine user\n  use sizes\n  print *, width\nend subroutine\n");
    sandbox.run("lanejam report sizes.f90 user.f90").success().stdout(contains("no candidate loops"));
    assert!(!sandbox.path("sizes.mod").exists());
}

#[test]
fn spaces_crlf_a_bom_tabs_and_latin_1_keep_the_underline_on_the_loop() {
    let sandbox = Sandbox::new();
    let source = HOLD.replace('\n', "\r\n").replace("  for", "\t/* @t@ */ for");
    let latin_1 = source.bytes().map(|byte| if byte == b'@' { 0xe9 } else { byte });
    sandbox.write("my code/hold it.c", "\u{feff}".bytes().chain(latin_1).collect::<Vec<_>>());
    let text = sandbox.stdout("lanejam report 'my code/hold it.c' --require hold");
    let column = |needle: &str| text.lines().find_map(|line| Some(line.split_once(needle)?.0.chars().count())).unwrap();
    assert!(text.contains("--> my code/hold it.c:3:"), "{text}");
    assert_eq!(column("^"), column("for (long"), "{text}");
}

#[test]
fn html_is_self_contained_and_keeps_source_text_as_text() {
    let sandbox = Sandbox::new();
    sandbox.write("<i>.c", HOLD.replace("y[i] = last;", "y[i] = last; // </pre><script>alert(1)</script> &amp;"));
    let page = sandbox.stdout("lanejam report '<i>.c' --format html");
    assert!(page.contains("&lt;script&gt;alert(1)") && page.contains("&amp;amp;") && page.contains("&lt;i&gt;.c"));
    for markup in ["<script", "<i>", "src=", "href=", "url("] {
        assert!(!page.contains(markup), "{markup}");
    }
}

#[test]
fn a_database_gives_the_flags_and_nothing_is_written_to_the_build() {
    let sandbox = Sandbox::new();
    sandbox.write("my include/hold.h", format!("__attribute__((weak)) {HOLD}"));
    sandbox.write("src/a.c", "#include HEADER\n");
    sandbox.write("src/b.c", "#include \"../my include/hold.h\"\n");
    sandbox.write("other/opaque.c", OPAQUE);
    let directory = sandbox.path("build");
    let database = json!([
        {"directory": directory, "file": "../src/a.c",
         "command": r#"ccache gcc '-I../my include' -DHEADER=\"hold.h\" -O3 -flto=thin -MD -MF a.d -o a.o -c ../src/a.c"#},
        {"directory": directory, "file": sandbox.path("src/b.c"), "arguments": ["lanejam", "cc", "-c", "../src/b.c"]},
        {"directory": directory, "file": "../other/opaque.c", "command": "cc -O2 -c ../other/opaque.c"},
        {"directory": directory, "file": "start.S", "command": "cc -c start.S"},
    ]);
    sandbox.write("build/compile_commands.json", database.to_string());

    let report = json_report(&sandbox, "-p build");
    assert_eq!(report["loops"][0]["place"]["file"], "my include/hold.h");
    assert_eq!((&report["summary"]["transformed"], &report["summary"]["refused"]), (&json!(1), &json!(1)));
    assert!(report["notes"][0].as_str().unwrap().contains("1 file without -O2"));
    assert_eq!(json_report(&sandbox, "-p build/compile_commands.json src")["summary"]["refused"], 0);
    assert_eq!(sandbox.stdout("ls build"), "compile_commands.json\n");
}

#[test]
fn outputs_named_in_a_response_file_are_not_written() {
    let sandbox = Sandbox::new();
    sandbox.write("hold.cpp", format!("export module hold;\nexport {}", HOLD.replace("> 0", "> LIMIT")));
    sandbox.write("build/flags", "\u{feff}-DLIMIT=0\t-O2 -MD -MF \"my hold.d\"\r\n@modules\r\n");
    sandbox.write("build/modules", "-std=c++20 -x c++-module -fmodule-output=hold.pcm -ftime-trace=trace.json");
    let database = json!([{"directory": ".", "file": "../hold.cpp", "command": "c++ @flags -c ../hold.cpp"}]);
    sandbox.write("build/compile_commands.json", database.to_string());
    assert_eq!(json_report(&sandbox, "-p build")["summary"]["transformed"], 1);
    assert_eq!(sandbox.stdout("ls build"), "compile_commands.json\nflags\nmodules\n");
}

#[test]
fn a_c_file_given_to_a_cxx_compiler_is_cxx() {
    let sandbox = Sandbox::new();
    sandbox.write("hold.c", format!("namespace dsp {{ {HOLD} }}"));
    for command in ["g++ -O2 -std=c++17 -c hold.c", "ccache /usr/bin/clang++-22 hold.c -O2 -c"] {
        sandbox.write(
            "compile_commands.json",
            json!([{"directory": ".", "file": "hold.c", "command": command}]).to_string(),
        );
        sandbox.run("lanejam report -p . --require dsp::hold").success();
    }
}

#[test]
fn a_broken_database_is_explained() {
    let sandbox = Sandbox::new();
    sandbox.run("lanejam report -p .").code(2).stderr(contains("cannot read ./compile_commands.json"));
    for (database, message) in [
        ("[{", "is not a compilation database"),
        (r#"[{"directory": "."}]"#, "missing field `file`"),
        ("[]", "lists no C, C++ or Fortran file"),
        (r#"[{"directory": ".", "file": "a.c"}]"#, "neither `arguments` nor `command`"),
        (r#"[{"directory": ".", "file": "a.c", "command": "cc 'a.c"}]"#, "unclosed quote"),
        (r#"[{"directory": "gone", "file": "a.c", "command": "cc a.c"}]"#, "gone does not exist"),
    ] {
        sandbox.write("compile_commands.json", database);
        sandbox.run("lanejam report -p .").code(2).stderr(contains(message));
    }
}

#[test]
fn a_file_that_does_not_compile_fails_the_run_but_not_the_other_files() {
    let sandbox = with_both_outcomes();
    sandbox.write("broken.c", "int x = ;\n");
    let names_the_error = contains("broken.c does not compile").and(contains("expected expression"));
    sandbox.run("lanejam report broken.c hold.c").code(2).stdout(contains("1 transformed")).stderr(names_the_error);
    sandbox.run("lanejam report absent.c").code(2).stderr(contains("absent.c is not a file"));
    sandbox.run("lanejam report Makefile").code(2).stderr(contains("is not named as a C"));
    sandbox.run("LANEJAM=fast lanejam report hold.c").code(2).stderr(contains("unknown option `fast`"));
}

#[test]
fn records_are_shown_even_without_their_source() {
    let sandbox = with_both_outcomes();
    sandbox.run("LANEJAM_RECORDS=log lanejam cc -O2 -g -c hold.c && rm hold.c").success();
    sandbox.run("LANEJAM_RECORDS=log lanejam cc -O2 -c opaque.c").success();
    let shows_both = contains("hold.c:3").and(contains("loop in `hold`")).and(contains("loop in `opaque`"));
    sandbox.run("lanejam report --records log").success().stdout(shows_both);
    sandbox.run("lanejam report --records Makefile").code(2).stderr(contains("not a file of lanejam's records"));
}

#[test]
fn records_of_the_first_release_still_load() {
    let sandbox = Sandbox::new();
    sandbox.write("log", include_str!("inputs/version-1.records"));
    let report = json_report(&sandbox, "--records log --require forward_fill");
    assert_eq!((&report["summary"]["transformed"], &report["summary"]["refused"]), (&json!(1), &json!(3)));
    let text = sandbox.stdout("lanejam report --records log --explain");
    assert!(text.contains("9 |   for (size_t i") && text.contains("it calls `step`"), "{text}");
}

#[test]
fn all_gives_every_innermost_loop_a_line() {
    let sandbox = Sandbox::new();
    sandbox.write("plain.c", "void twice(long n, int *x) {\n  for (long i = 0; i < n; i++) x[i] *= 2;\n}\n");
    assert_eq!(json_report(&sandbox, "plain.c")["loops"], json!([]));
    let has_both = contains("left to LLVM: ").and(contains("--> plain.c:2:3")).and(contains("with the loop on line 5"));
    sandbox.run("lanejam report --all plain.c columns.f").success().stdout(has_both);
}

#[test]
fn a_copy_for_an_empty_inner_loop_is_not_the_verdict() {
    let sandbox = Sandbox::new();
    let source = "void log_row(long, long);
        void rows(long m, long n, const int *x, int *y) {
          int last = 0;
          for (long i = 0; i < m; i++) {
            for (long j = 0; j < n; j++) log_row(i, j);
            y[i] = last = x[i] ? x[i] : last;
          }
        }";
    sandbox.write("rows.c", source);
    let remarks =
        sandbox.stdout("lanejam cc -O3 -g -c rows.c -Rpass=lanejam -Rpass-missed=lanejam 2>&1 | grep remark:");
    assert_eq!(sandbox.transformed("rows"), 1);
    assert!(remarks.lines().count() == 1 && remarks.contains("it calls `log_row`"), "{remarks}");
    sandbox.run("lanejam report rows.c --require rows -- -O3").code(1).stdout(contains("0 transformed, 1 left alone"));
}

#[test]
fn a_loop_that_fares_differently_in_two_functions_is_one_finding() {
    let sandbox = Sandbox::new();
    let source = "template <class T> void hold(long n, const T *x, T *y) {
          T last = 0;
          for (long i = 0; i < n; i++) y[i] = last = x[i] > 0 ? x[i] : last;
        }
        template void hold(long, const int *, int *);
        template void hold(long, const long double *, long double *);";
    sandbox.write("hold.cpp", source);
    let has_one_verdict =
        contains("1 candidate loop: 1 transformed").and(contains("`hold<long double>` is left alone"));
    sandbox.run("lanejam report hold.cpp --require 'hold<int>'").success().stdout(has_one_verdict);
    sandbox.run("lanejam report hold.cpp --require 'hold<long double>'").code(1);
}
