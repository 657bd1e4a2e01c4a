//! `lanejam profile`. No test depends on which build is faster.

use predicates::prelude::*;
use predicates::str::contains;
use serde_json::{Value, json};

use crate::sandbox::Sandbox;

/// Has a loop that is refused on line 4, one that is left to LLVM on line 9, and one that is transformed on line 13.
const LOOPS: &str = "#define APART __attribute__((noinline))
APART unsigned hash(long n, const int *x) {
  unsigned h = 1;
  for (long i = 0; i < n; i++)
    h = (h ^ x[i]) * (h | 7);
  return h;
}
APART void scale(long n, int *x, int offset) {
  for (long i = 0; i < n; i++) x[i] = x[i] / 7 + offset + i % 3;
}
APART void hold(long n, const int *x, int *y) {
  int last = 0;
  for (long i = 0; i < n; i++) y[i] = last = x[i] ? x[i] : last;
}
";

const PRELUDE: &str = "#include <pthread.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>
unsigned hash(long, const int *);
void scale(long, int *, int), hold(long, const int *, int *);
enum { N = 20000, ROUNDS = 5000 };
int x[N + 1] = {1, 0, 2}, y[N];
";

fn with_main(main: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("loops.c", LOOPS);
    sandbox.write("main.c", format!("{PRELUDE}{main}"));
    sandbox
}

fn json_profile(sandbox: &Sandbox, options: &str, arguments: &str) -> Value {
    let script = format!("LANEJAM='{options}' lanejam profile --runs 1 --format json {arguments}");
    serde_json::from_str(&sandbox.stdout(&script)).unwrap()
}

fn loop_on(profile: &Value, line: u32) -> &Value {
    let is_there = |hot: &&Value| hot["place"]["file"] == "loops.c" && hot["place"]["line"] == line;
    profile["loops"].as_array().unwrap().iter().find(is_there).unwrap_or_else(|| panic!("no line {line} in {profile}"))
}

#[test]
fn loops_of_a_shared_library_are_found_in_threads_and_child_processes() {
    let sandbox = with_main(
        "void *in_thread(void *unused) { for (int r = 0; r < ROUNDS; r++) hash(N, x); return 0; }
        int main(void) {
          if (fork() == 0) { for (int r = 0; r < 4 * ROUNDS; r++) hold(N, x, y); _exit(0); }
          wait(0);
          pthread_t thread;
          pthread_create(&thread, 0, in_thread, 0);
          pthread_join(thread, 0);
          for (int r = 0; r < ROUNDS; r++) scale(N, x, 3);
        }",
    );
    // The build asks for no debug information, and strips what there is.
    let build = "'$CC -O2 -s -shared -fPIC loops.c -o libloops.so && $CC -O2 -pthread main.c ./libloops.so -o main'";
    let profile = json_profile(&sandbox, "no-race", &format!("--build {build} --run './main | cat'"));
    assert_eq!(loop_on(&profile, 4)["outcome"], "refused");
    assert_eq!(loop_on(&profile, 9)["outcome"], "left_to_llvm");
    assert_eq!(loop_on(&profile, 13)["outcome"], "transformed");
    assert_eq!(loop_on(&profile, 13)["entries"]["vector"], 20000);

    let rows = profile["loops"].as_array().unwrap().iter().chain(profile["outside_loops"].as_array().unwrap());
    let total: f64 = rows.map(|row| row["stock"]["percent"].as_f64().unwrap()).sum();
    assert!((total - 100.0).abs() < 1e-6, "{total}");
}

#[test]
fn each_entry_is_counted_with_the_reason_why_the_vector_code_did_not_run() {
    let sandbox = with_main(
        "int main(void) {
          for (int r = 0; r < ROUNDS; r++) hold(N, x, x + 1);
          for (int r = 0; r < 30; r++) hold(N, x, y);
          for (int r = 0; r < 200; r++) hold(3, x, y);
        }",
    );
    let profile = json_profile(&sandbox, "no-race", "main.c loops.c");
    let expected = json!({"vector": 30, "too_short": 200, "failed_guard": 5000, "lost_race": 0, "old_cpu": 0});
    assert_eq!(loop_on(&profile, 13)["entries"], expected);
}

#[test]
fn a_raced_loop_that_always_overlaps_is_not_said_to_have_lost_or_paid() {
    let sandbox = with_main("int main(void) { for (int r = 0; r < ROUNDS; r++) hold(N, x, x + 1); }");
    let says_why = contains("loops.c:13:3 in `hold`")
        .and(contains("the vector code never ran in 5000 entries; 5000 failed an overlap check"))
        .and(contains("speed-up"))
        .and(contains("no transformed loop gained measurably"));
    sandbox.run("lanejam profile --runs 1 main.c loops.c").success().stdout(says_why);
}

#[test]
fn loops_of_one_macro_share_a_row_that_gives_each_verdict() {
    let sandbox = with_main(
        "#define HOLD_AND_HASH \\
          for (long i = 0; i < n; i++) y[i] = last = x[i] ? x[i] : last; \\
          for (long i = 0; i < n; i++) h = (h ^ y[i]) * (h | 7);
        __attribute__((noinline)) unsigned both(long n, int last, unsigned h) { HOLD_AND_HASH return h; }
        int main(void) { unsigned h = 1; for (int r = 0; r < ROUNDS; r++) h = both(N, r, h); printf(\"%u\", h); }",
    );
    let both_verdicts = contains("transformed: vectorized")
        .and(contains("the share includes another loop at this place, which is left alone: the loop is serial"));
    sandbox.run("lanejam profile --runs 1 main.c").success().stdout(both_verdicts);
}

#[test]
fn a_cpp_loop_in_a_template_is_found_under_its_source_name() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "loops.cpp",
        "#include <vector>
        template <class T> [[gnu::noinline]] void hold(const std::vector<T> &x, std::vector<T> &y) {
          T last = 0;
          for (long i = 0, n = x.size(); i < n; i++) y[i] = last = x[i] ? x[i] : last;
        }
        int main() { std::vector<int> x(20000, 1), y(20000); for (int r = 0; r < 20000; r++) hold(x, y); }",
    );
    let profile = json_profile(&sandbox, "no-race", "loops.cpp");
    let hottest = &profile["loops"][0];
    assert_eq!(hottest["place"]["line"], 4);
    assert!(hottest["functions"][0]["name"].as_str().unwrap().starts_with("hold"), "{hottest}");
    assert_eq!(hottest["entries"]["vector"], 20000);
}

#[test]
fn only_the_counting_build_has_counters() {
    let sandbox = with_main("int main(void) { hold(N, x, y); printf(\"%d\", y[N - 1]); }");
    sandbox.run("lanejam cc -O2 -S loops.c -o -").success().stdout(contains("syscall").not());
    // A program whose file of counts has gone still runs.
    let script = "LANEJAM=count=$PWD/counts lanejam cc -O2 main.c loops.c && rm counts && ./a.out";
    sandbox.run(script).success().stdout("2");
}

#[test]
fn sampling_loses_no_signal() {
    let sandbox = with_main(
        "#include <signal.h>
        volatile long caught;
        void catch(int number) { caught++; }
        int main(void) {
          signal(SIGRTMIN, catch);
          long sent = 0;
          for (; sent < 200000; sent++) raise(SIGRTMIN), hash(100, x);
          fprintf(fopen(\"lost\", \"a\"), \"%ld\", sent - caught);
        }",
    );
    sandbox.run("lanejam profile --runs 1 main.c loops.c").success();
    assert_eq!(sandbox.stdout("tr -s 0 < lost"), "0");
}

#[test]
fn the_page_has_a_bar_for_each_build_and_needs_no_other_file() {
    let sandbox = with_main("int main(void) { for (int r = 0; r < ROUNDS; r++) hash(N, x); }");
    let page = sandbox.stdout("lanejam profile --runs 1 main.c loops.c --format html");
    for expected in [
        "<title>lanejam profile",
        "--accent:",
        ".track {",
        "bar stock\" style=\"width: ",
        "bar lanejam\" style=\"width: ",
        "loops.c:4:3",
        "i &lt; n",
    ] {
        assert!(page.contains(expected), "{expected}");
    }
    for markup in ["<script", "src=", "href=", "url("] {
        assert!(!page.contains(markup), "{markup}");
    }
}

#[test]
fn builds_that_differ_get_a_warning_unless_the_output_varies_by_itself() {
    let sandbox = with_main("int main(void) { printf(\"%d\", getpid()); }");
    sandbox.run("lanejam profile --runs 1 main.c loops.c").success().stdout(contains("was not compared"));
    let script = "cd false_restrict && lanejam profile --runs 1 main.c fill.c successor.c";
    sandbox.run(script).code(1).stdout(contains("differs").and(contains("lanejam bisect")));
    sandbox.run("lanejam profile loops.c main.c --run ./absent").code(2).stderr(contains("did not start"));
}
