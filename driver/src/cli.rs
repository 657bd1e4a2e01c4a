//! The command line and its help text.

use std::ffi::OsString;
use std::path::PathBuf;

use clap::{ArgGroup, Args, Parser, Subcommand, ValueEnum, ValueHint};

/// Vectorizes loops with carried scalars and outer loops of nests, with bit-identical results
#[derive(Parser)]
#[command(
    name = "lanejam",
    version = concat!(env!("CARGO_PKG_VERSION"), " (LLVM ", env!("PLUGIN_LLVM_MAJORS"), ")"),
    after_help = "Examples:
  lanejam report fill.c              See which loops are transformed, and why others are not
  lanejam profile fill.c             See where the time goes, and what was gained
  make CC='lanejam cc' CFLAGS=-O2    Build a project with the plugin

The plugin's options go in the environment: LANEJAM='force;width=8'"
)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Subcommand)]
pub enum Command {
    /// Run clang with the plugin
    #[command(
        disable_help_flag = true,
        after_help = "Examples:
  lanejam cc -O2 -Rpass=lanejam fill.c -o fill
  CC='lanejam cc' cmake -B build -DCMAKE_BUILD_TYPE=Release"
    )]
    Cc(Passed),

    /// Run clang++ with the plugin
    #[command(
        name = "c++",
        disable_help_flag = true,
        after_help = "Example:
  lanejam c++ -O2 -flto=thin fill.cpp -o fill"
    )]
    Cxx(Passed),

    /// Run flang with the plugin, honouring *VOCL LOOP,UNROL(n)
    #[command(
        disable_help_flag = true,
        after_help = "Example:
  lanejam fc -O2 fill.f90 -o fill"
    )]
    Fc(Passed),

    /// Run cargo with the plugin
    #[command(
        disable_help_flag = true,
        after_help = "Example:
  lanejam cargo build --release"
    )]
    Cargo(Passed),

    /// Run rustc with the plugin
    #[command(
        disable_help_flag = true,
        after_help = "Example:
  lanejam rustc -O fill.rs"
    )]
    Rustc(Passed),

    /// Run the pass on a .ll or .bc file
    #[command(
        disable_help_flag = true,
        after_help = "Examples:
  lanejam opt -S fill.ll        The pass alone, on IR that is already optimized
  lanejam opt -O2 -S fill.ll    The pass at its place in the -O2 pipeline"
    )]
    Opt(Passed),

    /// Print the flags that load the plugin, for builds without a wrapper
    #[command(after_help = "Examples:
  clang -O2 $(lanejam flags) -c fill.c
  clang -O2 -flto=thin $(lanejam flags --link) fill.o")]
    Flags(WantedFlags),

    /// Show what was done to each loop, or what is in the way
    #[command(after_help = "Examples:
  lanejam report fill.c -- -Iinclude -march=x86-64-v3
  lanejam report -p build --format html > report.html
  lanejam report fill.c --require forward_fill")]
    Report(ReportArguments),

    /// Build and run a program with and without the plugin, and compare the results
    #[command(after_help = "Examples:
  lanejam check main.c fill.c -- -O3
  lanejam check --build 'make -B' --run './fill < input.txt'")]
    Check(Program),

    /// Do what check does, then time both builds
    #[command(after_help = "Examples:
  lanejam bench fill.c
  lanejam bench --build '$CC -O2 fill.c -o \"$LANEJAM_OUT/fill\"' --run '\"$LANEJAM_OUT/fill\" 1000'")]
    Bench(Benchmark),

    /// Show which loops take a program's time, what was done to each, and what it gained
    #[command(after_help = "Examples:
  lanejam profile fill.c
  lanejam profile --build 'make -B' --run './fill < input.txt' --format html > profile.html")]
    Profile {
        #[command(flatten)]
        benchmark: Benchmark,
        /// How to write the profile to standard output
        #[arg(long, value_enum, default_value_t = Format::Text)]
        format: Format,
    },

    /// Find the loop whose transformation changes a program's result
    #[command(after_help = "Examples:
  lanejam bisect main.c fill.c sum.c
  lanejam bisect --build 'make -B' --run ./fill")]
    Bisect(Program),

    /// Show which compilers load the plugin, and what this CPU supports
    Doctor,

    /// Print a completion script for a shell
    #[command(after_help = "Example:
  lanejam completions bash > ~/.local/share/bash-completion/completions/lanejam")]
    Completions { shell: clap_complete::Shell },
}

#[derive(Args)]
pub struct Passed {
    /// Passed on unchanged, --help and --version included
    #[arg(trailing_var_arg = true, allow_hyphen_values = true, value_hint = ValueHint::AnyPath)]
    pub arguments: Vec<OsString>,
}

#[derive(Args)]
#[command(group(ArgGroup::new("host").args(["link", "rust", "plugin"])))]
pub struct WantedFlags {
    /// The flags for linking with LTO
    #[arg(long)]
    pub link: bool,
    /// The flag for rustc, which needs nightly or RUSTC_BOOTSTRAP=1
    #[arg(long)]
    pub rust: bool,
    /// Only the plugin's path
    #[arg(long)]
    pub plugin: bool,
    /// The compiler's major version of LLVM [default: that of the compiler that the wrapper would run]
    #[arg(long, value_name = "MAJOR")]
    pub llvm: Option<u32>,
}

#[derive(Args)]
#[command(group(ArgGroup::new("input").required(true).multiple(true).args(["files", "project", "records"])))]
pub struct ReportArguments {
    /// C, C++, Fortran or Rust files; with -p, the files or folders to report on
    #[arg(value_name = "FILE")]
    pub files: Vec<PathBuf>,
    /// A compile_commands.json, or the folder that holds it
    #[arg(short, long, value_name = "DATABASE")]
    pub project: Option<PathBuf>,
    /// Compile nothing, and show the file that a build wrote to $LANEJAM_RECORDS
    #[arg(long, value_name = "FILE", conflicts_with_all = ["files", "project", "flags"])]
    pub records: Option<PathBuf>,
    /// Show every innermost loop, also those that are left to LLVM
    #[arg(long, conflicts_with = "records")]
    pub all: bool,
    /// Add the predicate sets and the dependence table
    #[arg(long)]
    pub explain: bool,
    /// How to write the report to standard output
    #[arg(long, value_enum, default_value_t = Format::Text)]
    pub format: Format,
    /// Exit with status 1 unless a loop of this function is transformed; may be repeated
    #[arg(long, value_name = "FUNCTION")]
    pub require: Vec<String>,
    /// Compiler flags, added after the default -O2
    #[arg(last = true, value_name = "FLAGS")]
    pub flags: Vec<OsString>,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Format {
    Text,
    Json,
    Html,
}

#[derive(Args)]
pub struct Benchmark {
    #[command(flatten)]
    pub program: Program,
    /// Timed runs of each build
    #[arg(long, default_value_t = 9, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    pub runs: u32,
}

#[derive(Args)]
pub struct Program {
    /// The program's C, C++ and Fortran files, or its one Rust file
    #[arg(value_name = "FILE", required_unless_present = "build")]
    pub files: Vec<PathBuf>,
    /// A shell command that rebuilds the program from scratch, with $CC, $CXX, $FC or `lanejam cargo`
    #[arg(long, value_name = "CMD", requires = "run", conflicts_with_all = ["files", "flags"])]
    pub build: Option<String>,
    /// A shell command that runs it; a program built from FILEs is "$LANEJAM_OUT/a.out"
    #[arg(long, value_name = "CMD")]
    pub run: Option<String>,
    /// Compiler and linker flags, added after the default -O2
    #[arg(last = true, value_name = "FLAGS")]
    pub flags: Vec<OsString>,
}
