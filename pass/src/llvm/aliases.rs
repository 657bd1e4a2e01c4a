//! The objects, tags and scopes of loads and stores.

use std::ffi::c_void;

use llvm_sys::core::LLVMSetMetadata;
use llvm_sys::prelude::{LLVMMetadataRef, LLVMValueRef};

use super::ffi::{self, List, Text};
use super::host::Host;
use super::value::Value;

/// LLVM's fixed number for `!tbaa`.
const TBAA_KIND: u32 = 1;

unsafe extern "C" {
    fn bridge_underlying_objects(pointer: LLVMValueRef, list: List);
    fn bridge_objects_differ(host: ffi::Host, a: LLVMValueRef, b: LLVMValueRef) -> bool;
    fn bridge_tag_root(access: LLVMValueRef) -> Text;
    fn bridge_tags_differ(host: ffi::Host, a: LLVMValueRef, b: LLVMValueRef) -> bool;
    fn bridge_scopes(access: LLVMValueRef, avoided: bool, list: List);
    fn bridge_scope_domain(scope: LLVMMetadataRef) -> *const c_void;
    fn bridge_scope_declarations(host: ffi::Host, scope: LLVMMetadataRef, list: List);
}

/// A `restrict` pointer of an inlined call.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Scope(LLVMMetadataRef);

impl Scope {
    /// Whether both come from one inlined call.
    pub fn shares_domain(self, other: Self) -> bool {
        // SAFETY: both come from a list of scopes.
        unsafe { bridge_scope_domain(self.0) == bridge_scope_domain(other.0) }
    }
}

impl Value {
    /// The address of a load or store; `None` for anything else.
    pub fn address(self) -> Option<Self> {
        match &*self.opcode() {
            "load" => Some(self.operands()[0]),
            "store" => Some(self.operands()[1]),
            _ => None,
        }
    }

    /// What a pointer may be an offset from, in any iteration.
    pub fn underlying_objects(self) -> Vec<Self> {
        assert!(self.is_pointer());
        // SAFETY: it is a pointer.
        ffi::listed(|list| unsafe { bridge_underlying_objects(self.0, list) }).map(Self).collect()
    }

    /// The name of the tree that an access's type-based tag is in; empty if it has none.
    pub fn tag_root(self) -> String {
        assert!(self.address().is_some());
        // SAFETY: it is an instruction, and the name is copied at once.
        unsafe { bridge_tag_root(self.0).read() }.unwrap_or_default().into_owned()
    }

    pub fn drop_tag(self) {
        assert!(self.address().is_some());
        // SAFETY: it is an instruction, and a null node removes the metadata of that kind.
        unsafe { LLVMSetMetadata(self.0, TBAA_KIND, std::ptr::null_mut()) }
    }

    /// The scopes that an access is in.
    pub fn scopes(self) -> Vec<Scope> {
        self.listed_scopes(false)
    }

    /// The scopes that an access is said to stay out of.
    pub fn avoided_scopes(self) -> Vec<Scope> {
        self.listed_scopes(true)
    }

    fn listed_scopes(self, avoided: bool) -> Vec<Scope> {
        assert!(self.address().is_some());
        // SAFETY: it is an instruction.
        ffi::listed(|list| unsafe { bridge_scopes(self.0, avoided, list) }).map(Scope).collect()
    }
}

impl Host {
    /// Whether no offset from one of these underlying objects reaches the other.
    pub fn objects_differ(self, a: Value, b: Value) -> bool {
        assert!(a.is_pointer() && b.is_pointer());
        // SAFETY: both are pointers.
        unsafe { bridge_objects_differ(self.raw, a.0, b.0) }
    }

    pub fn tags_differ(self, a: Value, b: Value) -> bool {
        assert!(a.address().is_some() && b.address().is_some());
        // SAFETY: both are loads or stores.
        unsafe { bridge_tags_differ(self.raw, a.0, b.0) }
    }

    /// The instructions at which a scope begins.
    pub fn declarations(self, scope: Scope) -> Vec<Value> {
        // SAFETY: the scope comes from a list of scopes.
        ffi::listed(|list| unsafe { bridge_scope_declarations(self.raw, scope.0, list) }).map(Value).collect()
    }
}
