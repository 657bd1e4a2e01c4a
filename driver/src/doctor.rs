//! `lanejam doctor`: tries the plugin in every host, on a loop that it must report.

use std::fs;
use std::io::{self, Write};
use std::process::ExitCode;

use anyhow::{Result, ensure};
use lanejam_formats::{OPTIONS_VARIABLE, RECORDS_VARIABLE};
use tempfile::TempDir;

use crate::plugin::{self, Plugin};
use crate::process::{run_quietly, wrapped};
use crate::records;
use crate::toolchain::Tool;
use crate::wrap::DISABLE_VARIABLE;

/// Enough for a compiler's complaint, without the backtrace of a crash.
const LINES_PER_HOST: usize = 3;

struct Probe {
    host: &'static str,
    tool: Tool,
    flags: &'static [&'static str],
    file_name: &'static str,
    source: &'static str,
}

const C: Probe = Probe {
    host: "C",
    tool: Tool::Clang,
    flags: &["-O2", "-c"],
    file_name: "hold.c",
    source: include_str!("probes/hold.c"),
};

const OTHERS: [Probe; 5] = [
    Probe { host: "C++", tool: Tool::ClangXx, file_name: "hold.cpp", ..C },
    Probe { host: "LTO", flags: &["-O2", "-flto=thin", "-shared", "-fPIC"], ..C },
    Probe { host: "Fortran", tool: Tool::Flang, file_name: "hold.f90", source: include_str!("probes/hold.f90"), ..C },
    Probe {
        host: "Rust",
        tool: Tool::Rustc,
        flags: &["-O", "--crate-type=lib", "--emit=obj"],
        file_name: "hold.rs",
        source: include_str!("probes/hold.rs"),
    },
    Probe {
        host: "IR",
        tool: Tool::Opt,
        flags: &["-disable-output"],
        file_name: "hold.ll",
        source: include_str!("probes/hold.ll"),
    },
];

/// Fails only if C does: nobody needs every language.
pub fn run() -> Result<ExitCode> {
    let mut out = io::stdout();
    for llvm in plugin::llvm_majors() {
        writeln!(out, "{:8} {}, for LLVM {llvm}", "plugin", Plugin::locate(llvm)?.path.display())?;
    }
    let c_works = C.describe(&mut out)?;
    for probe in &OTHERS {
        probe.describe(&mut out)?;
    }
    writeln!(out, "{:8} {}", "CPU", describe_cpu())?;
    Ok(if c_works { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

impl Probe {
    fn describe(&self, out: &mut impl Write) -> Result<bool> {
        let verdict = self.try_plugin();
        let line = verdict.as_ref().map_or_else(|error| format!("no: {error:#}"), |program| format!("ok: {program}"));
        let opening: Vec<_> = line.lines().filter(|line| !line.is_empty()).take(LINES_PER_HOST).collect();
        writeln!(out, "{:8} {}", self.host, opening.join("\n             "))?;
        Ok(verdict.is_ok())
    }

    fn try_plugin(&self) -> Result<String> {
        let path = self.tool.find()?.path;
        let program = format!("{} (LLVM {})", path.display(), self.tool.banner(&path)?.llvm_version);
        let folder = TempDir::with_prefix("lanejam-")?;
        let (source, log) = (folder.path().join(self.file_name), folder.path().join("records"));
        fs::write(&source, self.source)?;
        fs::write(&log, "")?;
        let mut command = wrapped(self.tool)?;
        command.args(self.flags).arg(source).arg("-o").arg(folder.path().join("output"));
        command.env(RECORDS_VARIABLE, &log).env_remove(OPTIONS_VARIABLE).env_remove(DISABLE_VARIABLE);
        run_quietly(&mut command, &format!("{program} failed with the plugin"))?;
        ensure!(!records::read(&log)?.is_empty(), "{program} did not run the pass");
        Ok(format!("{program} loads the plugin"))
    }
}

#[cfg(target_arch = "x86_64")]
fn describe_cpu() -> &'static str {
    use std::arch::is_x86_feature_detected as has;
    if has!("avx512f") && has!("avx512vl") && has!("avx512bw") && has!("avx512dq") {
        "AVX2 and AVX-512: every transformed loop can run here"
    } else if has!("avx2") {
        "AVX2, no AVX-512: transformed loops run here, unless built with a -march that needs AVX-512"
    } else {
        "no AVX2: programs built without -march run their original loops here"
    }
}

#[cfg(not(target_arch = "x86_64"))]
fn describe_cpu() -> &'static str {
    "not x86-64: the plugin transforms loops only when compiling for x86-64"
}
