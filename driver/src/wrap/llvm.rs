//! `lanejam cc`, `c++`, `fc` and `opt`.

use std::ffi::OsString;
use std::process::{Command, ExitCode};

use anyhow::Result;

use super::linking::{Link, USE_LLD};
use super::{plugin_unless_disabled, vocl};
use crate::plugin::Plugin;
use crate::process::{become_program, run_in_foreground};
use crate::toolchain::Tool;

pub fn clang(tool: Tool, arguments: Vec<OsString>) -> Result<ExitCode> {
    become_program(&mut compiler_command(tool, &arguments)?)
}

pub fn flang(mut arguments: Vec<OsString>) -> Result<ExitCode> {
    let copies = vocl::substitute_translated_copies(&mut arguments)?;
    let mut command = compiler_command(Tool::Flang, &arguments)?;
    if copies.is_empty() { become_program(&mut command) } else { run_in_foreground(&mut command) }
}

pub fn opt(arguments: &[OsString]) -> Result<ExitCode> {
    let names_passes = arguments.iter().filter_map(|argument| argument.to_str()?.strip_prefix('-')).any(|option| {
        let name = option.trim_start_matches('-').split('=').next();
        matches!(name, Some("p" | "passes" | "O0" | "O1" | "O2" | "O3" | "Os" | "Oz"))
    });
    let mut command = Command::new(Tool::Opt.find()?);
    command.arg(Plugin::locate()?.opt_flag()).args((!names_passes).then_some("-passes=lanejam"));
    become_program(command.args(arguments))
}

fn compiler_command(tool: Tool, arguments: &[OsString]) -> Result<Command> {
    let mut command = Command::new(tool.find()?);
    let link = Link::requested_by(arguments);
    if link == Link::LtoWithAnyLinker {
        command.arg(USE_LLD);
    }
    if let Some(plugin) = plugin_unless_disabled()? {
        // A plugin that is named twice runs twice.
        let flag = plugin.compiler_flag();
        command.args((!arguments.contains(&flag)).then_some(flag));
        match link {
            Link::Lld | Link::LtoWithAnyLinker => {
                let flag = plugin.linker_flag();
                command.args((!arguments.contains(&flag)).then_some(flag));
            }
            Link::ThinLtoWithOtherLinker => {
                eprintln!("lanejam: warning: no loop is transformed, because ThinLTO needs {USE_LLD} to run the pass");
            }
            Link::Irrelevant => {}
        }
    }
    command.args(arguments);
    Ok(command)
}
