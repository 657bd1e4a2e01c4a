//! The functions through which the host compiler enters the plugin.

use std::collections::HashMap;
use std::env;
use std::ffi::{c_char, c_void};
use std::sync::LazyLock;

use lanejam_formats::ORIGINALS_VARIABLE;
use llvm_sys::prelude::LLVMValueRef;

use super::ffi::{self, Text};
use super::host::Host;
use super::value::Value;

const LLVM_MAJOR: &str = env!("LANEJAM_LLVM_MAJOR");

#[repr(C)]
struct PluginInfo {
    api_version: u32,
    name: *const c_char,
    version: *const c_char,
    register: unsafe extern "C" fn(*mut c_void),
    /// LLVM 21 lacks this field, and has room only for the others.
    #[cfg(not(feature = "llvm21"))]
    before_codegen: *const c_void,
}

/// `None` for an LLVM too old to say.
fn host_major() -> Option<u32> {
    type GetVersion = unsafe extern "C" fn(&mut u32, &mut u32, &mut u32);
    let (mut major, mut minor, mut patch) = (0, 0, 0);
    // SAFETY: the symbol is null or has had this signature since it was added.
    unsafe {
        let symbol = libc::dlsym(libc::RTLD_DEFAULT, c"LLVMGetVersion".as_ptr());
        std::mem::transmute::<*mut c_void, Option<GetVersion>>(symbol)?(&mut major, &mut minor, &mut patch);
    }
    Some(major)
}

/// flang does not set up the assembly parser, which the CPU test and page-bounded loads need.
fn enable_inline_assembly() {
    // SAFETY: the symbol is null or a function without arguments that may be called again and again.
    unsafe {
        let symbol = libc::dlsym(libc::RTLD_DEFAULT, c"LLVMInitializeX86AsmParser".as_ptr());
        std::mem::transmute::<*mut c_void, Option<unsafe extern "C" fn()>>(symbol).inspect(|initialize| initialize());
    }
}

#[unsafe(no_mangle)]
extern "C" fn llvmGetPassPluginInfo() -> PluginInfo {
    // Other versions share the plugin API's number but not its layouts, and would hang or crash.
    let found = host_major().map_or("an older LLVM".to_owned(), |major| format!("LLVM {major}"));
    let matches = found == format!("LLVM {LLVM_MAJOR}");
    let api_version = if matches {
        enable_inline_assembly();
        // SAFETY: the host is the LLVM that the bridge was compiled for.
        unsafe {
            ffi::bridge_declare_options();
            ffi::bridge_plugin_api()
        }
    } else {
        eprintln!("lanejam: this plugin is for LLVM {LLVM_MAJOR}, but the compiler has {found}; see `lanejam doctor`");
        0
    };
    PluginInfo {
        api_version,
        name: c"lanejam".as_ptr(),
        version: concat!(env!("CARGO_PKG_VERSION"), "\0").as_ptr().cast(),
        register: ffi::bridge_register,
        #[cfg(not(feature = "llvm21"))]
        before_codegen: std::ptr::null(),
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn lanejam_run(
    raw: ffi::Host,
    function: LLVMValueRef,
    is_before_link: bool,
    recorded: Text,
    flag: Text,
    parameters: Text,
) -> bool {
    // SAFETY: the pass object and LLVM's context own the texts, and outlive this call.
    let options = [recorded, flag, parameters].map(|text| unsafe { text.read() }.unwrap_or_default());
    let host = Host { raw, function: Value(function), is_before_link };
    crate::straight::with_wrapper(host, || crate::run::run(host, &options))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn lanejam_skips_pass(function: LLVMValueRef, pass: Text) -> bool {
    // SAFETY: the name of a pass is static.
    let pass = unsafe { pass.read() }.unwrap_or_default();
    crate::later_passes::skips(Value(function), &pass)
}

/// Empty unless the path is that of a copy that `lanejam fc` made.
#[unsafe(no_mangle)]
unsafe extern "C" fn lanejam_original_of(copy: Text) -> Text {
    static ORIGINALS: LazyLock<HashMap<String, String>> = LazyLock::new(|| {
        let text = env::var(ORIGINALS_VARIABLE).unwrap_or_default();
        serde_json::from_str(&text).unwrap_or_default()
    });
    // SAFETY: LLVM's context owns the text, and outlives this call.
    let copy = unsafe { copy.read() }.unwrap_or_default();
    ORIGINALS.get(copy.as_ref()).map_or("", String::as_str).into()
}
