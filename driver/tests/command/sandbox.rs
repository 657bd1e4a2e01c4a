//! A temporary copy of `examples/` with `lanejam` on the path.

use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::{env, fs, iter};

use assert_cmd::Command;
use assert_cmd::assert::Assert;
use lanejam_formats::{Outcome, Record};
use tempfile::TempDir;

/// A loop that the plugin transforms, on line 3.
pub const HOLD: &str = include_str!("../../src/probes/hold.c");

/// A candidate that no plugin can transform: the loop on line 4 passes its carried value through an unknown function.
pub const OPAQUE: &str = "int step(int);
void opaque(long n, const int *x, int *y) {
  int last = 0;
  for (long i = 0; i < n; i++) {
    if (x[i] > 0) last = step(last);
    y[i] = last;
  }
}
";

pub fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

/// The program built with these tests, unless an installed one is named.
pub fn program() -> PathBuf {
    env::var_os("LANEJAM_UNDER_TEST").map_or_else(|| env!("CARGO_BIN_EXE_lanejam").into(), PathBuf::from)
}

pub struct Sandbox {
    root: TempDir,
}

impl Sandbox {
    pub fn new() -> Self {
        let sandbox = Self { root: TempDir::new().unwrap() };
        copy_sources(&repository().join("examples"), &sandbox.path(""));
        sandbox
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.root.path().join("work").join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, contents).unwrap();
    }

    pub fn write_script(&self, name: &str, body: &str) {
        self.write(name, format!("#!/bin/sh\n{body}\n"));
        fs::set_permissions(self.path(name), fs::Permissions::from_mode(0o755)).unwrap();
    }

    /// Runs a bash script that stops at the first failure.
    pub fn run(&self, script: &str) -> Assert {
        let mut command = Command::new("bash");
        for (name, _) in env::vars_os() {
            let is_setting = |prefix: &&str| name.as_encoded_bytes().starts_with(prefix.as_bytes());
            if ["CARGO_TARGET_DIR", "CARGO_BUILD_", "CARGO_PROFILE_", "CFLAGS", "RUSTFLAGS", "CLICOLOR"]
                .iter()
                .any(is_setting)
            {
                command.env_remove(name);
            }
        }
        let path = env::var_os("PATH").unwrap();
        let path = iter::once(program().parent().unwrap().to_owned()).chain(env::split_paths(&path));
        command
            .args(["-e", "-o", "pipefail", "-c", script])
            .current_dir(self.path(""))
            .env("PATH", env::join_paths(path).unwrap())
            .env("XDG_CACHE_HOME", self.root.path().join("cache"))
            .env("LANEJAM_RECORDS", self.root.path().join("records"))
            .env_remove("LANEJAM")
            .env_remove("LANEJAM_DISABLE")
            .assert()
            .append_context("script", script.to_owned())
    }

    pub fn stdout(&self, script: &str) -> String {
        String::from_utf8(self.run(script).success().get_output().stdout.clone()).unwrap()
    }

    /// Whether an object or program holds a function that the plugin made.
    pub fn has_vector_code(&self, file: &str) -> bool {
        self.stdout(&format!("nm '{file}'")).contains(".lanejam")
    }

    /// How many loops of functions with this in their symbol the scripts so far have transformed.
    pub fn transformed(&self, function: &str) -> usize {
        let log = fs::read_to_string(self.root.path().join("records")).unwrap_or_default();
        let records = log.lines().map(|line| serde_json::from_str::<Record>(line).unwrap());
        records.filter(|r| r.function.contains(function) && matches!(r.outcome, Outcome::Transformed { .. })).count()
    }
}

/// Copies sources only, so that what a reader has built in `examples/` cannot make a build look up to date.
fn copy_sources(from: &Path, to: &Path) {
    fs::create_dir_all(to).unwrap();
    for entry in fs::read_dir(from).unwrap().map(Result::unwrap) {
        let (path, name) = (entry.path(), entry.file_name());
        let is_built = ["build", "target", "forward_fill", "records"].iter().any(|built| name == *built)
            || path.extension().is_some_and(|extension| extension == "o" || extension == "so");
        if !is_built && path.is_dir() {
            copy_sources(&path, &to.join(name));
        } else if !is_built {
            fs::copy(path, to.join(name)).unwrap();
        }
    }
}
