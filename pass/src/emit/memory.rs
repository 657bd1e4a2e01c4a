//! Emits loads, stores, calls, tables and stack buffers.

use std::hash::{Hash, Hasher};

use inkwell::basic_block::BasicBlock;
use inkwell::builder::Builder;
use inkwell::module::Linkage;
use inkwell::values::{BasicValueEnum, PointerValue};
use lanejam_plan::ir::form::Origin;
use lanejam_plan::ir::program::{LoadKind, Statement};

use super::assembly::pin;
use super::{Emitted, Emitter};
use crate::llvm::edit::Editor;
use crate::llvm::value::Value;

/// A store across two pages is very slow, and a sparse compaction stays near the start of its buffer. More than this
/// would waste stack on padding.
const BUFFER_ALIGNMENT: u32 = 256;

pub fn builder_at_start<'a>(ir: &Editor<'a>, block: BasicBlock<'a>) -> Builder<'a> {
    let builder = ir.context.create_builder();
    match block.get_first_instruction() {
        Some(first) => builder.position_before(&first),
        None => builder.position_at_end(block),
    }
    builder
}

impl<'a> Emitter<'a, '_> {
    pub(super) fn memory(&mut self, statement: &Statement) -> Emitted {
        let builder = &self.ir.builder;
        match *statement {
            Statement::Load { result, address, kind, origin } => {
                let ty = self.ty(self.graph[result].ty);
                let address = self.pointer(address)?;
                let loaded = match kind {
                    LoadKind::Plain => builder.build_load(ty, address, "")?,
                    LoadKind::WithinPage => self.load_within_page(self.graph[result].ty, address)?,
                    LoadKind::Masked(mask) | LoadKind::Expanding(mask) => {
                        let name =
                            if kind == LoadKind::Masked(mask) { "llvm.masked.load" } else { "llvm.masked.expandload" };
                        let args = [address.into(), self.number(mask)?, ty.const_zero()];
                        self.intrinsic(name, Some(ty), &args)?.basic()
                    }
                };
                self.describe_access(Value::of(loaded), origin);
                // LLVM 22 merges a masked load into a select on the same mask, even if a store lies between the two.
                let loaded = if matches!(kind, LoadKind::Masked(_)) { self.ir.freeze(loaded) } else { loaded };
                self.values.insert(result, loaded);
            }
            Statement::Store { address, value, mask, origin } => {
                let address = self.pointer(address)?;
                let value = self.number(value)?;
                let store = match mask {
                    None => Value::of(builder.build_store(address, value)?),
                    Some(mask) => {
                        self.intrinsic("llvm.masked.store", None, &[value, address.into(), self.number(mask)?])?
                    }
                };
                self.describe_access(store, origin);
            }
            Statement::Prefetch(address) => {
                let [for_reading, to_second_level, as_data] =
                    [0, 2, 1].map(|number| self.ir.context.i32_type().const_int(number, false).into());
                self.intrinsic(
                    "llvm.prefetch",
                    None,
                    &[self.pointer(address)?.into(), for_reading, to_second_level, as_data],
                )?;
            }
            Statement::SaveFlags(address) => {
                self.intrinsic("llvm.x86.sse.stmxcsr", None, &[self.pointer(address)?.into()])?;
            }
            Statement::RestoreFlags(address) => {
                self.intrinsic("llvm.x86.sse.ldmxcsr", None, &[self.pointer(address)?.into()])?;
            }
            Statement::Copy { to, from, bytes } => {
                builder.build_memcpy(
                    self.pointer(to)?,
                    1,
                    self.pointer(from)?,
                    1,
                    self.number(bytes)?.into_int_value(),
                )?;
            }
            Statement::Fill { to, byte, bytes } => {
                builder.build_memset(
                    self.pointer(to)?,
                    1,
                    self.number(byte)?.into_int_value(),
                    self.number(bytes)?.into_int_value(),
                )?;
            }
            Statement::Call { result, ref args, origin } => {
                let call = self.site().job.links.instruction(origin);
                let argument = |&arg| {
                    let number = self.number(arg)?;
                    // LLVM would take an intrinsic out of its branch, and make it for a lane that skips it.
                    if call.intrinsic().is_empty() { Ok(number) } else { pin(self.ir, number) }
                };
                let args: Vec<_> = args.iter().map(argument).collect::<Emitted<_>>()?;
                let copy = self.ir.copy_call(call);
                let originals = copy.operands();
                // An intrinsic may need a constant to stay one, and a plan may have passed it through a buffer.
                for (at, arg) in args.into_iter().enumerate().filter(|&(at, _)| !originals[at].is_constant()) {
                    copy.set_operand(at, arg);
                }
                if let Some(result) = result {
                    self.values.insert(result, self.result_of(copy, origin)?);
                }
            }
            _ => unreachable!("control statements are emitted elsewhere"),
        }
        Ok(())
    }

    fn result_of(&self, call: Value, origin: Origin) -> Emitted<BasicValueEnum<'a>> {
        let builder = &self.ir.builder;
        match (self.site().job.links.call_parts.get(&origin), call.basic()) {
            (None, whole) => Ok(whole),
            (Some(&part), BasicValueEnum::VectorValue(pair)) => {
                builder.build_extract_element(pair, self.index(part), "")
            }
            (Some(&part), pair) => builder.build_extract_value(pair.into_struct_value(), part, ""),
        }
    }

    /// A vector is only as aligned as the source's elements, which may be packed. It gets no alias metadata, since
    /// that describes the source's order and widths, which the plan has changed.
    fn describe_access(&self, access: Value, origin: Option<Origin>) {
        if matches!(&*access.opcode(), "load" | "store") {
            access.instruction().set_alignment(1).expect("1 is a power of two");
        }
        if let Some(origin) = origin {
            access.locate_at(self.site().job.links.instruction(origin));
        }
    }

    /// Tables are named by their contents, so that a program has each only once.
    pub(super) fn table(&self, bytes: &[u8]) -> PointerValue<'a> {
        let mut hasher = std::hash::DefaultHasher::new();
        bytes.hash(&mut hasher);
        let name = format!("lanejam.table.{:016x}", hasher.finish());
        let table = self.ir.module.get_global(&name).unwrap_or_else(|| {
            let contents = self.ir.context.const_string(bytes, false);
            let table = self.ir.module.add_global(contents.get_type(), None, &name);
            table.set_initializer(&contents);
            table.set_constant(true);
            table.set_linkage(Linkage::Private);
            table.set_unnamed_addr(true);
            table.set_alignment(64);
            table
        });
        table.as_pointer_value()
    }

    /// The buffer moves out of the function with the vector code, so only that code pays for the stack.
    pub(super) fn buffer(&mut self, number: u32, bytes: u32) -> Emitted<PointerValue<'a>> {
        let home = match &self.outlined {
            Some(blocks) => blocks[0].basic(),
            None => self.ir.function.get_first_basic_block().expect("a function with a loop has a block"),
        };
        if let Some(&known) = self.buffers.get(&number) {
            return Ok(known);
        }
        let buffer = builder_at_start(self.ir, home)
            .build_alloca(self.ir.context.i8_type().array_type(bytes), "lanejam.buffer")?;
        let alignment = bytes.next_power_of_two().min(BUFFER_ALIGNMENT);
        Value::of(buffer).instruction().set_alignment(alignment).expect("it is a power of two");
        self.buffers.insert(number, buffer);
        Ok(buffer)
    }

    pub(super) fn errno(&self) -> Emitted<BasicValueEnum<'a>> {
        let module = &self.ir.module;
        let name = "__errno_location";
        let signature = self.ir.context.ptr_type(Default::default()).fn_type(&[], false);
        let function = module.get_function(name).unwrap_or_else(|| module.add_function(name, signature, None));
        Ok(self.ir.builder.build_call(function, &[], "")?.try_as_basic_value().unwrap_basic())
    }
}
