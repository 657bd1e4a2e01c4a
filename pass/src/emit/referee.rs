//! Emits the referee, whose program is in `lanejam_plan::cost::race::referee`, between two looks at the clock.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::LazyLock;

use inkwell::attributes::{Attribute, AttributeLoc};
use inkwell::module::Linkage;
use inkwell::values::{FunctionValue, IntValue};
use itertools::Itertools;
use lanejam_plan::cost::race::referee;
use lanejam_plan::cost::race::shared::{ANSWER, Card, Parameter};

use super::race::make_relaxed;
use super::{Emitted, Emitter, Shared, operations};
use crate::llvm::edit::Editor;
use crate::llvm::value::Value;

/// LLVM's number for `preserve_most`, which spares the site from saving registers around a call that it rarely makes.
pub const PRESERVE_MOST: u32 = 14;

/// It depends on the rules, since objects from different releases may meet in link-time optimization.
static NAME: LazyLock<String> = LazyLock::new(|| {
    let mut hasher = DefaultHasher::new();
    referee::program().to_string().hash(&mut hasher);
    format!("lanejam.referee.{:016x}", hasher.finish())
});

pub fn clock<'a>(ir: &Editor<'a>) -> IntValue<'a> {
    ir.call_intrinsic("llvm.readcyclecounter", Some(ir.context.i64_type().into()), &[]).basic().into_int_value()
}

/// The module's referee. It takes the parameters that come before the clock.
pub fn function<'a>(caller: &Editor<'a>) -> Emitted<FunctionValue<'a>> {
    if let Some(function) = caller.module.get_function(&NAME) {
        return Ok(function);
    }
    let function = declare(caller);
    define(&caller.for_function(function))?;
    Ok(function)
}

fn declare<'a>(caller: &Editor<'a>) -> FunctionValue<'a> {
    let context = caller.context;
    let mut parameters = [context.i64_type().into(); Parameter::Clock as usize];
    parameters[Parameter::Card as usize] = context.ptr_type(Default::default()).into();
    let signature = context.i64_type().fn_type(&parameters, false);
    let function = caller.module.add_function(&NAME, signature, Some(Linkage::Internal));
    function.set_call_conventions(PRESERVE_MOST);
    for name in ["noinline", "nounwind", "noimplicitfloat", "noredzone", "nosanitize_coverage"] {
        let attribute = context.create_enum_attribute(Attribute::get_named_enum_kind_id(name), 0);
        function.add_attribute(AttributeLoc::Function, attribute);
    }
    // A profiler or a signal handler has to be able to unwind through it.
    let tables = Attribute::get_named_enum_kind_id("uwtable");
    let inherited = [
        caller.function.get_enum_attribute(AttributeLoc::Function, tables),
        caller.function.get_string_attribute(AttributeLoc::Function, "frame-pointer"),
    ];
    for attribute in inherited.into_iter().flatten() {
        function.add_attribute(AttributeLoc::Function, attribute);
    }
    // Its callers may have different targets.
    function.add_attribute(AttributeLoc::Function, context.create_string_attribute("target-cpu", "x86-64"));
    function
}

fn define(ir: &Editor) -> Emitted {
    let Editor { context, function, .. } = ir;
    // The link may make more sites.
    ir.expect_more_calls();
    let [body, end] = ["", ""].map(|name| context.append_basic_block(*function, name));
    let program = referee::program();
    let mut shared = Shared::default();
    let variables: Vec<_> =
        program.variables.iter().map(|&ty| shared.variable(ir, operations::llvm_type(ir, ty))).try_collect()?;
    let answer = variables[ANSWER.0 as usize];
    ir.builder.position_at_end(body);
    let inputs = function.get_param_iter().map(Value::of).chain([Value::of(clock(ir))]).collect_vec();
    Emitter::new(ir, &mut shared, &program.graph, &inputs, variables, end).statements(&program.body)?;
    ir.builder.build_unconditional_branch(end)?;
    ir.builder.position_at_end(end);
    let card = inputs[Parameter::Card as usize].basic().into_pointer_value();
    let started = ir.offset(card, context.i64_type().const_int(8 * Card::Started as u64, false));
    ir.builder.build_store(started, clock(ir))?;
    ir.builder.build_return(Some(&ir.builder.build_load(context.i64_type(), answer, "")?))?;
    ir.promote(shared.variables);

    for access in Value::of(*function).body().filter(|instruction| instruction.address().is_some()) {
        make_relaxed(access.instruction());
    }
    Ok(())
}
