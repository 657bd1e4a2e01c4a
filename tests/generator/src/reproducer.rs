//! Writes a failure as files that stand alone, headed by the commands that show it.

use anyhow::Result;
use itertools::Itertools;

use crate::ast::{Language, Program};
use crate::compiler::{Build, CLANG};
use crate::execute::{Edge, Inputs, NULL_OFFSET, Region};
use crate::print::c::{self, Style};
use crate::print::{self, Used};
use crate::scalar::Type;
use crate::trial::{Fault, Trial};

/// The names and texts of a C file and, for a program in Fortran, of the file with its kernel.
pub fn reproducer(trial: Trial, program: &Program, fault: &Fault, stem: &str) -> Result<Vec<(String, String)>> {
    let function = c::function(program, &print::kernel_name(0), Style::Plain);
    let kernel = print::unit(program.language, &[(0, program)]);
    let main_file = format!("{stem}.c");
    let mut files = Vec::new();
    let (kernel_file, mut text) = match program.language {
        Language::C => (main_file.clone(), kernel),
        Language::Fortran => {
            files.push((format!("{stem}.f90"), kernel));
            (format!("{stem}.f90"), format!("{}{};\n", c::header([]), function.prototype))
        }
    };
    let commands = match (fault.call(), program.language) {
        (None, _) => {
            let arguments = format!("-Rpass-missed=lanejam -shared {kernel_file} -o candidate.so");
            format!("$ {}", Build::Candidate(trial.candidate).command_line(trial.configuration, &arguments))
        }
        (Some(_), Language::C) => comparison(trial, &main_file),
        (Some(_), Language::Fortran) => {
            format!("$ {CLANG} -w -c {main_file} -o main.o\n{}", comparison(trial, &format!("main.o {kernel_file}")))
        }
    };
    if let Some(call) = fault.call() {
        text += include_str!("reproducer.h");
        text += &main_function(&function.used, &trial.inputs(program, call.case)?, call.edge);
    }
    files.push((main_file, comment(&format!("{fault}\n\n{commands}")) + &text));
    Ok(files)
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

fn main_function(used: &Used, inputs: &Inputs, edge: Edge) -> String {
    let mut text = "\nint main(void) {\n".to_owned();
    let mut shows = String::new();
    // Pointers come after what they point to.
    for (number, region) in inputs.regions.iter().enumerate().sorted_by_key(|(_, region)| region.pointee) {
        let values = initial_values(region, inputs);
        let ty = region.ty;
        let lines = values.chunks(8).map(|line| line.join(", ")).join(",\n    ");
        let edge = if edge == Edge::End { "GUARD_AFTER" } else { "GUARD_BEFORE" };
        let protection = if region.written { "PROT_READ | PROT_WRITE" } else { "PROT_READ" };
        text += &format!("  const {ty} data{number}[] = {{{lines}}};\n");
        text += &format!("  char *region{number} = place(data{number}, sizeof data{number}, {edge}, {protection});\n");
        if region.written && region.pointee.is_none() {
            let show = if ty.is_float() { "SHOW_FLOATS" } else { "SHOW_INTEGERS" };
            shows += &format!("  {show}({ty}, region{number}, {});\n", values.len());
        }
    }
    let scalars = used.parameters.iter().map(|id| inputs.scalars[id.0].to_string());
    let arrays = used.arrays.iter().map(|id| format!("(void *){}", address(inputs, id.0, 0)));
    let kernel = print::kernel_name(0);
    text += &format!("  __typeof__({kernel}) *volatile opaque = {kernel};\n");
    text += &format!("  errno = 0;\n  opaque({});\n", scalars.chain(arrays).join(", "));
    text + "  printf(\"errno = %d\\n\", errno);\n" + &shows + "}\n"
}

/// The address so many bytes after the array's element 0.
fn address(inputs: &Inputs, array: usize, offset: i64) -> String {
    let location = inputs.arrays[array];
    if location.is_null || offset == NULL_OFFSET {
        return "0".to_owned();
    }
    format!("(region{} + {})", location.region, location.offset as i64 + offset)
}

fn initial_values(region: &Region, inputs: &Inputs) -> Vec<String> {
    let Some(pointee) = region.pointee else {
        return region.bytes.chunks(region.ty.bytes()).map(|bytes| literal(region.ty, bytes)).collect();
    };
    let offsets = region.bytes.as_chunks().0.iter().map(|&bytes| i64::from_le_bytes(bytes));
    offsets.map(|offset| format!("(uint64_t){}", address(inputs, pointee, offset))).collect()
}

fn literal(ty: Type, bytes: &[u8]) -> String {
    let bits = bytes.iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte));
    let spare = 64 - 8 * bytes.len();
    match ty {
        // Among floats there may be integers, and a negative one reads as a NaN with a payload.
        Type::F32 if f32::from_bits(bits as u32).is_nan() => format!("__builtin_bit_cast(float, {bits}u)"),
        Type::F64 if f64::from_bits(bits).is_nan() => format!("__builtin_bit_cast(double, {bits}ul)"),
        Type::F32 => c::float_literal(ty, f32::from_bits(bits as u32).into()),
        Type::F64 => c::float_literal(ty, f64::from_bits(bits)),
        _ if ty.is_unsigned() => format!("{bits}u"),
        _ => c::int_literal((bits << spare) as i64 >> spare),
    }
}
