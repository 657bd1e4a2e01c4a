//! Writes a failure as one C file, headed by the commands that show it.

use std::collections::BTreeSet;

use anyhow::Result;
use itertools::Itertools;

use crate::ast::Program;
use crate::compiler::Build;
use crate::execute::{Edge, Inputs};
use crate::print::{self, Function, Style};
use crate::scalar::Type;
use crate::trial::{Fault, Trial};

pub fn reproducer(trial: Trial, program: &Program, fault: &Fault, file_name: &str) -> Result<String> {
    let function = print::function(program, "kernel", Style::Plain);
    let kernel = print::header(std::slice::from_ref(program)) + &function.text;
    let Some(call) = fault.call() else {
        let command = Build::Candidate(trial.candidate).command_line(trial.configuration, "-shared");
        return Ok(comment(&format!("{fault}\n\n$ {command} {file_name} -o candidate.so")) + &kernel);
    };
    let heading = comment(&format!("{fault}\n\n{}", comparison(trial, file_name)));
    let main = main_function(&function, &trial.inputs(program, call.case)?, call.edge);
    Ok(heading + &kernel + include_str!("reproducer.h") + &main)
}

/// The commands that build a whole program both ways and compare what it prints.
pub fn comparison(trial: Trial, arguments: &str) -> String {
    let [stock, candidate] = [Build::Stock, Build::Candidate(trial.candidate)]
        .map(|build| build.command_line(trial.configuration, arguments));
    format!("$ {stock} -o stock\n$ {candidate} -o candidate\n$ ./stock > stock.txt; ./candidate | diff stock.txt -")
}

pub fn comment(text: &str) -> String {
    text.lines().map(|line| format!("// {line}").trim_end().to_owned() + "\n").collect()
}

fn main_function(function: &Function, inputs: &Inputs, edge: Edge) -> String {
    let mut text = "\nint main(void) {\n".to_owned();
    let used: BTreeSet<_> = function.arrays.iter().map(|id| inputs.arrays[id.0].region).collect();
    let mut shows = String::new();
    for number in used {
        let region = &inputs.regions[number];
        let (ty, size) = (region.ty, region.bytes.len());
        let values = region.bytes.chunks(ty.bytes()).map(|bytes| literal(ty, bytes)).collect_vec();
        let lines = values.chunks(8).map(|line| line.join(", ")).join(",\n    ");
        let edge = if edge == Edge::End { "GUARD_AFTER" } else { "GUARD_BEFORE" };
        let protection = if region.written { "PROT_READ | PROT_WRITE" } else { "PROT_READ" };
        text += &format!("  static const {ty} data{number}[] = {{{lines}}};\n");
        text += &format!("  char *region{number} = place(data{number}, {size}, {edge}, {protection});\n");
        if region.written {
            let show = if ty.is_float() { "SHOW_FLOATS" } else { "SHOW_INTEGERS" };
            shows += &format!("  {show}({ty}, region{number}, {});\n", values.len());
        }
    }
    let scalars = function.parameters.iter().map(|id| inputs.scalars[id.0].to_string());
    let arrays = function.arrays.iter().map(|id| inputs.arrays[id.0]);
    let arrays = arrays.map(|array| format!("(void *)(region{} + {})", array.region, array.offset));
    text += "  __typeof__(kernel) *volatile opaque = kernel;\n";
    text += &format!("  errno = 0;\n  opaque({});\n", scalars.chain(arrays).join(", "));
    text + "  printf(\"errno = %d\\n\", errno);\n" + &shows + "}\n"
}

fn literal(ty: Type, bytes: &[u8]) -> String {
    let bits = bytes.iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte));
    let spare = 64 - 8 * bytes.len();
    match ty {
        Type::F32 => print::float_literal(ty, f32::from_bits(bits as u32).into()),
        Type::F64 => print::float_literal(ty, f64::from_bits(bits)),
        _ if ty.is_unsigned() => format!("{bits}u"),
        _ => print::int_literal((bits << spare) as i64 >> spare),
    }
}
