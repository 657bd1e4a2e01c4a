//! `lanejam cc`, `c++`, `fc` and `opt`.

use std::ffi::OsString;
use std::path::Path;
use std::process::{Command, ExitCode};

use anyhow::Result;
use lanejam_formats::ORIGINALS_VARIABLE;

use super::linking::{Link, USE_LLD};
use super::{caches, is_disabled, vocl};
use crate::arguments::Arguments;
use crate::plugin::Plugin;
use crate::process::{become_program, run_in_foreground};
use crate::toolchain::{Compiler, Tool};

pub fn clang(tool: Tool, given: Vec<OsString>) -> Result<ExitCode> {
    let run = Run::new(tool, &given)?;
    let mut command = run.command()?;
    command.args(caches::flags_for_outer_cache(&run.compiler, &run.arguments)?);
    if run.loads_plugin() {
        command.args(caches::flags_for_inner_cache());
    }
    become_program(command.args(&given))
}

pub fn flang(given: Vec<OsString>) -> Result<ExitCode> {
    let run = Run::new(Tool::Flang, &given)?;
    let mut command = run.command()?;
    if run.loads_plugin()
        && let Some(translation) = vocl::translate_sources(&run.arguments)?
    {
        command.env(ORIGINALS_VARIABLE, serde_json::to_string(&translation.originals)?);
        return run_in_foreground(command.args(&translation.arguments));
    }
    become_program(command.args(&given))
}

pub fn opt(arguments: &[OsString]) -> Result<ExitCode> {
    let names_passes = arguments.iter().filter_map(|argument| argument.to_str()?.strip_prefix('-')).any(|option| {
        let name = option.trim_start_matches('-').split('=').next();
        matches!(name, Some("p" | "passes" | "O0" | "O1" | "O2" | "O3" | "Os" | "Oz"))
    });
    let opt = Tool::Opt.find()?;
    let mut command = Command::new(opt.path);
    command.arg(Plugin::locate(opt.llvm)?.opt_flag());
    if !names_passes {
        command.arg("-passes=lanejam");
    }
    become_program(command.args(arguments))
}

/// One run of clang or flang.
struct Run<'a> {
    compiler: Compiler,
    given: &'a [OsString],
    arguments: Arguments,
}

impl<'a> Run<'a> {
    fn new(tool: Tool, given: &'a [OsString]) -> Result<Self> {
        Ok(Self { compiler: tool.find()?, given, arguments: Arguments::of_llvm(given, Path::new(".")) })
    }

    fn has_supported_target(&self) -> bool {
        let triple = self.arguments.values(&["--target", "-target"]).pop();
        let mode = self.arguments.last_of(&["-m16", "-m32", "-mx32", "-m64"]);
        self.compiler.has_supported_target(triple) && matches!(mode, None | Some("-m64"))
    }

    fn loads_plugin(&self) -> bool {
        let switch =
            self.arguments.last_of(&["-fvectorize", "-ftree-vectorize", "-fno-vectorize", "-fno-tree-vectorize"]);
        let may_vectorize = switch.is_none_or(|flag| !flag.starts_with("-fno-"));
        may_vectorize && self.has_supported_target() && !is_disabled()
    }

    /// The compiler and the added flags, which come first so that the user's win.
    fn command(&self) -> Result<Command> {
        let mut command = Command::new(&self.compiler.path);
        if !self.has_supported_target() {
            return Ok(command);
        }
        let link = Link::of(&self.compiler, self.given, &self.arguments)?;
        // Also without the plugin, so that the two builds of a comparison use one linker.
        if link == Link::LtoWithAnyLinker {
            command.arg(USE_LLD);
        }
        if self.loads_plugin() {
            command.args(self.plugin_flags(link)?);
        }
        Ok(command)
    }

    /// Leaves out those that the user gave, since a plugin that is named twice runs twice.
    fn plugin_flags(&self, link: Link) -> Result<Vec<OsString>> {
        let plugin = Plugin::locate(self.compiler.llvm)?;
        let mut flags = Vec::new();
        if !self.arguments.has(plugin.compiler_flag()) {
            flags.push(plugin.compiler_flag());
        }
        match link {
            Link::Lld | Link::LtoWithAnyLinker => {
                if !plugin.linker_flags().iter().all(|flag| self.arguments.has(flag)) {
                    flags.extend(plugin.linker_flags());
                }
                flags.push(caches::linker_flag());
            }
            Link::ThinLtoWithOtherLinker => {
                eprintln!("lanejam: warning: no loop is transformed, because ThinLTO needs {USE_LLD} to run the pass");
            }
            Link::Irrelevant => {}
        }
        Ok(flags)
    }
}
