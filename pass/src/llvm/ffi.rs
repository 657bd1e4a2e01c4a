//! The functions of `bridge/`, and the two that it calls back.

use std::ffi::c_void;

use llvm_sys::prelude::{
    LLVMBasicBlockRef as Block, LLVMBuilderRef, LLVMMetadataRef as Location, LLVMTypeRef, LLVMValueRef as Value,
};

pub type Host = *mut c_void;
pub type Loop = *mut c_void;
pub type Variable = llvm_sys::prelude::LLVMMetadataRef;
pub type List = *mut c_void;
pub type StringOut = *mut c_void;

/// Borrowed text.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Text {
    bytes: *const u8,
    length: usize,
}

impl From<&str> for Text {
    fn from(text: &str) -> Self {
        Self { bytes: text.as_ptr(), length: text.len() }
    }
}

impl Text {
    /// # Safety
    /// The bytes must outlive `'a`.
    pub unsafe fn read<'a>(self) -> Option<std::borrow::Cow<'a, str>> {
        // SAFETY: the caller vouches for the lifetime, and the bridge for the length.
        (!self.bytes.is_null())
            .then(|| String::from_utf8_lossy(unsafe { std::slice::from_raw_parts(self.bytes, self.length) }))
    }
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct Flags {
    /// On `or`, both say that it is disjoint. On `zext`, this one says that the operand is not negative.
    pub no_signed_wrap: bool,
    pub no_unsigned_wrap: bool,
    /// Neither volatile nor atomic.
    pub is_plain_access: bool,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct Effects {
    /// A direct call that returns and does not throw.
    pub is_simple: bool,
    pub touches_memory: bool,
    pub only_errno: bool,
    pub is_square_root: bool,
    /// The callee is an intrinsic, or a function that LLVM or the front end knows as the C library's.
    pub is_builtin: bool,
}

/// Which of the passes that follow this one are on.
#[repr(C, align(4))]
pub struct LaterPasses {
    pub interchanges: bool,
    pub vectorizes: bool,
    pub interleaves: bool,
    /// The SLP vectorizer.
    pub packs: bool,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct Platform {
    pub is_x86_64: bool,
    pub is_linux: bool,
    pub is_android: bool,
    pub is_windows: bool,
    pub is_kernel: bool,
}

unsafe extern "C" {
    pub fn bridge_plugin_api() -> u32;
    pub fn bridge_speed_level(host: Host) -> u32;
    pub fn bridge_later_passes() -> LaterPasses;
    pub fn bridge_preview(host: Host, pipeline: Text) -> Value;
    pub fn bridge_drop_preview(host: Host, copy: Value);
    pub fn bridge_declare_options();
    pub fn bridge_register(builder: *mut c_void);
    pub fn bridge_wants_remarks(host: Host) -> bool;
    pub fn bridge_remark(host: Host, lp: Loop, location: Location, transformed: bool, message: Text);
    pub fn bridge_diagnose(host: Host, is_error: bool, message: Text);
    pub fn bridge_abort(message: Text) -> !;

    pub fn bridge_loops(host: Host, parent: Loop, list: List);
    pub fn bridge_loop_blocks(host: Host, lp: Loop, list: List);
    pub fn bridge_loop_of(host: Host, block: Block) -> Loop;
    pub fn bridge_loop_contains(lp: Loop, block: Block) -> bool;
    pub fn bridge_loop_header(lp: Loop) -> Block;
    pub fn bridge_loop_latch(lp: Loop) -> Block;
    pub fn bridge_loop_preheader(lp: Loop) -> Block;
    pub fn bridge_loop_option(lp: Loop, name: Text) -> i64;
    pub fn bridge_most_trips(host: Host, lp: Loop) -> u32;
    pub fn bridge_profiled_trips(lp: Loop) -> u32;
    pub fn bridge_never_ran(host: Host) -> bool;
    pub fn bridge_is_induction(host: Host, phi: Value) -> bool;
    pub fn bridge_signed_range(host: Host, integer: Value, ends: *mut [i64; 2]);
    pub fn bridge_always_readable(host: Host, load: Value, lp: Loop) -> bool;
    pub fn bridge_address_terms(host: Host, value: Value, list: List);
    pub fn bridge_opcode(value: Value) -> Text;
    pub fn bridge_intrinsic(value: Value) -> Text;
    pub fn bridge_condition(terminator: Value) -> Value;
    pub fn bridge_case(switch: Value, successor: u32) -> Value;
    pub fn bridge_constant_bits(number: Value) -> u64;
    pub fn bridge_constant_bytes(global: Value, bytes: *mut u8, limit: u32) -> u32;
    pub fn bridge_flags(instruction: Value) -> Flags;
    pub fn bridge_call_effects(host: Host, call: Value) -> Effects;
    pub fn bridge_has_feature(host: Host, feature: Text) -> bool;
    pub fn bridge_vector_bits(host: Host) -> u32;
    pub fn bridge_attribute(function: Value, name: Text) -> Text;
    pub fn bridge_platform(function: Value) -> Platform;
    pub fn bridge_writes_intel_syntax(function: Value) -> bool;
    pub fn bridge_is_version(function: Value) -> bool;

    pub fn bridge_loop_location(lp: Loop) -> Location;
    pub fn bridge_file(location: Location, file: StringOut);
    pub fn bridge_underlying_object(pointer: Value) -> Value;
    pub fn bridge_variables(value: Value, list: List);
    pub fn bridge_global_variable(value: Value, offset: i64) -> Variable;
    pub fn bridge_variable_name(variable: Variable) -> Text;
    pub fn bridge_tag_name(access: Value) -> Text;

    pub fn bridge_divert(from: Block, to: Block, first: Block, last: Block);
    pub fn bridge_split_block(first: Value) -> Block;
    pub fn bridge_merge_into_predecessor(block: Block);
    pub fn bridge_reanalyze_loops(host: Host);
    pub fn bridge_split_off_predecessors(block: Block, kept: *const Block, count: usize) -> Block;
    pub fn bridge_copy_loop(
        blocks: *const Block,
        count: usize,
        preheader: Block,
        entry: Block,
        values: *mut Value,
        value_count: usize,
        list: List,
    );
    pub fn bridge_exit_on_equality(host: Host, lp: Loop);
    pub fn bridge_set_loop_option(branch: Value, name: Text, value: u32, dropped: Text);
    pub fn bridge_copy_position(from: Value, to: Value);
    pub fn bridge_copy_call(call: Value) -> Value;
    pub fn bridge_call_intrinsic(
        builder: LLVMBuilderRef,
        name: Text,
        result: LLVMTypeRef,
        arguments: *const Value,
        count: usize,
    ) -> Value;
    pub fn bridge_promote(function: Value, variables: *const Value, count: usize);
    pub fn bridge_outline(blocks: *const Block, count: usize, suffix: Text, saves_registers: bool) -> Value;
    pub fn bridge_are_identical(a: Value, b: Value) -> bool;
    pub fn bridge_mark_used(function: Value);
    pub fn bridge_allow_globals(function: Value);
    pub fn bridge_reanalyze_globals(host: Host);
    pub fn bridge_is_valid(function: Value) -> bool;
}

/// Collects the pointers that a bridge function lists.
pub fn listed<T>(fill: impl FnOnce(List)) -> impl Iterator<Item = *mut T> {
    let mut list: Vec<*mut c_void> = Vec::new();
    fill((&raw mut list).cast());
    list.into_iter().map(<*mut c_void>::cast)
}

/// Collects the text that a bridge function writes.
pub fn written(fill: impl FnOnce(StringOut)) -> String {
    let mut string = String::new();
    fill((&raw mut string).cast());
    string
}

#[unsafe(no_mangle)]
unsafe extern "C" fn lanejam_push(list: &mut Vec<*mut c_void>, item: *mut c_void) {
    list.push(item);
}

#[unsafe(no_mangle)]
unsafe extern "C" fn lanejam_append(string: &mut String, text: Text) {
    // SAFETY: the text lives for the length of this call.
    string.push_str(&unsafe { text.read() }.unwrap_or_default());
}
