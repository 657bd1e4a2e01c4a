//! What the user calls a variable, an array or a function.
//!
//! Names need `-g`. A name that a compiler or a library made up is no help, so the kind of thing and its line stand in.

use std::cmp::Reverse;

use itertools::Itertools;
use lanejam_formats::symbol::{source_name, source_name_at};

use crate::llvm::value::Value;

/// A phrase for the callee, array or variable of an instruction.
pub fn phrase(instruction: Value) -> String {
    if instruction.intrinsic().starts_with("llvm.lifetime.")
        && let Some(variable) = instruction.operands().into_iter().find(|operand| operand.opcode() == "alloca")
    {
        return phrase(variable);
    }
    if let Some(name) = quoted(instruction) {
        return name;
    }
    let loaded_pointer = instruction.address().map(Value::underlying_object).filter(|object| object.opcode() == "load");
    if let Some(holder) = loaded_pointer.and_then(array) {
        return format!("an array behind `{holder}`");
    }
    let thing = match &*instruction.opcode() {
        "load" | "store" if is_field(instruction) => "a field",
        "load" | "store" => "an array",
        "call" | "invoke" => unnamed_callee(instruction),
        "br" | "switch" => "the test",
        _ => "a variable",
    };
    instruction.place().map_or(thing.to_owned(), |place| format!("{thing} (line {})", place.line))
}

/// The name in backticks, if there is one.
pub fn quoted(instruction: Value) -> Option<String> {
    let name = match &*instruction.opcode() {
        "load" | "store" => array(instruction),
        "call" | "invoke" => callee(instruction),
        _ => variable(instruction),
    };
    name.map(|name| format!("`{name}`"))
}

pub fn position(instruction: Value) -> String {
    instruction.place().map_or("an unknown line".to_owned(), |place| format!("{}:{}", place.line, place.column))
}

/// A value as an operand of a source expression. The planner's own values have no instruction.
pub fn operand(value: Option<Value>) -> String {
    let Some(value) = value else { return "<a value>".to_owned() };
    let name = match &*value.opcode() {
        "load" => element(value).or_else(|| variable(value)),
        "call" => callee(value).map(|name| format!("{name}(…)")),
        _ => variable(value),
    };
    name.unwrap_or_else(|| format!("<the value at {}>", position(value)))
}

/// Fortran's scalars, and global ones, are loaded without an index.
fn element(load: Value) -> Option<String> {
    let address = load.address()?;
    let name = array(load)?;
    let is_scalar = address == address.underlying_object() && address.block().is_none();
    Some(if is_scalar { name } else { format!("{name}[…]") })
}

/// Whether an access is at a constant offset from a pointer that no loop changes.
fn is_field(access: Value) -> bool {
    let is_fixed = |part: Value| part.is_constant() || part.is_argument();
    access.address().is_some_and(|address| {
        address.is_argument() || address.opcode() == "getelementptr" && address.operands().into_iter().all(is_fixed)
    })
}

fn array(access: Value) -> Option<String> {
    let object = access.address()?.underlying_object();
    match offset_in_common_block(access) {
        Some(offset) => object.global_variable(offset),
        None => variable(object),
    }
}

/// flang tags an access to a part of a COMMON block as `global data/BLOCK/bytes_FIRST_to_LAST`.
fn offset_in_common_block(access: Value) -> Option<i64> {
    access.tag_name()?.split_once("/bytes_")?.1.split_once('_')?.0.parse().ok()
}

fn variable(value: Value) -> Option<String> {
    if value.is_global() {
        // The symbol of a COMMON block ends in an underscore, and its first variable may not be the one in question.
        let symbol = value.symbol();
        let name = value.global_variable(0).unwrap_or_else(|| source_name(&symbol));
        return Some(name).filter(|name| is_users(name) && !symbol.ends_with('_'));
    }
    let mut holders = vec![value];
    if value.opcode() == "phi" {
        holders.extend(value.operands().into_iter().filter(|incoming| incoming.block().is_some()));
    }
    let mut variables: Vec<_> = holders.into_iter().flat_map(Value::variables).collect();
    variables.retain(|variable| is_users(&variable.name) && !variable.location.is_in_library());
    // rustc makes up `iter` for each `for`.
    variables.retain(|variable| variable.name != "iter" || !variable.location.file().ends_with(".rs"));
    // The outermost scope has the name that the loop's author wrote, not that of an inlined helper.
    // Within it, a variable that also holds the next value is the one that is carried, and not a copy.
    let holdings = variables.iter().map(|variable| variable.name.clone()).counts();
    let outermost = variables
        .into_iter()
        .min_by_key(|variable| (variable.location.frames().count(), Reverse(holdings[&variable.name])));
    let argument = || Some(value.symbol()).filter(|name| value.is_argument() && is_users(name));
    outermost.map(|variable| variable.name).or_else(argument)
}

fn is_users(name: &str) -> bool {
    name.starts_with(char::is_alphabetic)
        && name.chars().all(|character| character.is_alphanumeric() || "_:".contains(character))
        && !["self", "this"].contains(&name)
}

fn callee(call: Value) -> Option<String> {
    let function = call.operands().pop().filter(|callee| callee.is_global())?;
    let symbol = function.symbol();
    if let Some(intrinsic) = call.intrinsic().strip_prefix("llvm.") {
        // Those of one word are named after functions of the C library.
        return Some(intrinsic.to_owned()).filter(|name| !name.contains('.'));
    }
    if symbol.starts_with("_Fortran") {
        return None;
    }
    // LLVM's copies of a function have a suffix after a dot.
    let name = source_name_at(&symbol, call.place().as_ref());
    Some(name.split('.').next().unwrap_or_default().to_owned())
}

fn unnamed_callee(call: Value) -> &'static str {
    match call.operands().pop() {
        Some(callee) if callee.is_assembly() => "inline assembly",
        Some(callee) if callee.is_function() && call.intrinsic().is_empty() => "Fortran's run-time library",
        Some(callee) if callee.is_function() => "a built-in function",
        _ => "a function through a pointer",
    }
}
