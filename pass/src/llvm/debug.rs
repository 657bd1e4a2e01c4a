//! Reading the debug information: where an instruction stands in the source, and which variables hold a value.

use std::iter::successors;

use lanejam_formats::Place;
use llvm_sys::core::{LLVMIsAFunction, LLVMIsAGlobalValue, LLVMIsAInlineAsm};
use llvm_sys::debuginfo::*;
use llvm_sys::prelude::LLVMMetadataRef;

use super::ffi;
use super::host::Loop;
use super::value::Value;

/// A position in the source, together with the calls through which it was inlined.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Location(LLVMMetadataRef);

pub struct Variable {
    pub name: String,
    pub location: Location,
}

impl Location {
    fn new(raw: LLVMMetadataRef) -> Option<Self> {
        (!raw.is_null()).then_some(Self(raw))
    }

    /// The call through which it was inlined.
    pub fn call(self) -> Option<Self> {
        // SAFETY: it is a location.
        Self::new(unsafe { LLVMDILocationGetInlinedAt(self.0) })
    }

    /// Itself and then its calls, from the inside out.
    pub fn frames(self) -> impl Iterator<Item = Self> {
        successors(Some(self), |frame| frame.call())
    }

    pub fn file(self) -> String {
        // SAFETY: it is a location.
        ffi::written(|file| unsafe { ffi::bridge_file(self.0, file) })
    }

    /// `None` for code that the optimizer merged from several lines.
    pub fn place(self) -> Option<Place> {
        // SAFETY: it is a location.
        let [line, column] = unsafe { [LLVMDILocationGetLine(self.0), LLVMDILocationGetColumn(self.0)] };
        (line != 0).then(|| Place { file: self.file(), line, column })
    }

    /// Whether it is in a standard library, or in a crate from a registry.
    pub fn is_in_library(self) -> bool {
        self.is_in_standard_library() || self.file().contains("/registry/src/")
    }

    /// That of Rust or C++.
    pub fn is_in_standard_library(self) -> bool {
        let file = self.file();
        file.starts_with("/rustc/") || ["/rustlib/src/", "/include/c++/"].iter().any(|folder| file.contains(folder))
    }

    /// A loop over iterators starts inside a library; the user's line is where that was inlined.
    pub fn in_user_code(self) -> Self {
        self.frames().find(|frame| !frame.is_in_library() || frame.call().is_none()).unwrap_or(self)
    }

    pub(super) fn raw(self) -> LLVMMetadataRef {
        self.0
    }
}

impl Loop {
    /// Where its metadata says that it starts.
    pub fn marked_location(self) -> Option<Location> {
        // SAFETY: the handle is live.
        Location::new(unsafe { ffi::bridge_loop_location(self.0) })
    }
}

impl Value {
    pub fn location(self) -> Option<Location> {
        self.block()?;
        // SAFETY: it is an instruction.
        Location::new(unsafe { LLVMInstructionGetDebugLoc(self.0) })
    }

    pub fn place(self) -> Option<Place> {
        self.location()?.in_user_code().place()
    }

    /// The local variables that hold this value at some point.
    pub fn variables(self) -> Vec<Variable> {
        // SAFETY: any value may be asked.
        let list: Vec<LLVMMetadataRef> = ffi::listed(|list| unsafe { ffi::bridge_variables(self.0, list) }).collect();
        let variable = |&[variable, location]: &[_; 2]| {
            Some(Variable { name: name_of(variable)?, location: Location::new(location)? })
        };
        list.as_chunks().0.iter().filter_map(variable).collect()
    }

    /// The name of the source variable that starts this many bytes into a global.
    pub fn global_variable(self, offset: i64) -> Option<String> {
        // SAFETY: any value may be asked.
        name_of(unsafe { ffi::bridge_global_variable(self.0, offset) })
    }

    /// The array or struct into which a pointer points.
    pub fn underlying_object(self) -> Self {
        // SAFETY: any value may be asked.
        Self(unsafe { ffi::bridge_underlying_object(self.0) })
    }

    /// The name of an access's type in its alias tag.
    pub fn tag_name(self) -> Option<String> {
        self.block()?;
        // SAFETY: it is an instruction, and the text is copied at once.
        unsafe { ffi::bridge_tag_name(self.0).read() }.map(String::from)
    }

    pub fn is_function(self) -> bool {
        // SAFETY: any value may be asked.
        !unsafe { LLVMIsAFunction(self.0) }.is_null()
    }

    pub fn is_global(self) -> bool {
        // SAFETY: any value may be asked.
        !unsafe { LLVMIsAGlobalValue(self.0) }.is_null()
    }

    pub fn is_assembly(self) -> bool {
        // SAFETY: any value may be asked.
        !unsafe { LLVMIsAInlineAsm(self.0) }.is_null()
    }
}

fn name_of(variable: LLVMMetadataRef) -> Option<String> {
    if variable.is_null() {
        return None;
    }
    // SAFETY: it is a variable, and the text is copied at once.
    unsafe { ffi::bridge_variable_name(variable).read() }.map(String::from)
}
