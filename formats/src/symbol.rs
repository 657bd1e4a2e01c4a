//! Functions' names as their authors wrote them.

use std::cell::RefCell;
use std::collections::HashMap;
use std::fmt;

use cpp_demangle::DemangleOptions;

use crate::Place;

/// The demangler may parse a symbol many times over.
const LONGEST_SYMBOL: usize = 1024;
const LONGEST_NAME: usize = 4096;

/// The qualified name, without parameters or hashes.
pub fn source_name(symbol: &str) -> String {
    thread_local! {
        // Some symbols take long to parse, and remarks mention each many times.
        static NAMES: RefCell<HashMap<String, String>> = RefCell::default();
    }
    NAMES.with_borrow_mut(|names| names.entry(symbol.to_owned()).or_insert_with(|| demangled(symbol)).clone())
}

fn demangled(symbol: &str) -> String {
    rust_name(symbol).or_else(|| cxx_name(symbol)).or_else(|| fortran_name(symbol)).unwrap_or_else(|| symbol.to_owned())
}

/// The same, if the function is mentioned at this place. Fortran appends an underscore to external names.
pub fn source_name_at(symbol: &str, place: Option<&Place>) -> String {
    let extension = place.and_then(|place| place.file.rsplit_once('.')).map(|(_, extension)| extension);
    let is_fortran = extension.is_some_and(|extension| extension.starts_with(['f', 'F']));
    source_name(symbol.strip_suffix('_').filter(|_| is_fortran).unwrap_or(symbol))
}

/// Whether `wanted` is the symbol or the source name. Outer scopes and template arguments may be left out, as may
/// the underscore that Fortran appends.
pub fn is_named(symbol: &str, wanted: &str) -> bool {
    let name = source_name(symbol);
    let ends_with_wanted =
        |name: &str| name.strip_suffix(wanted).is_some_and(|scope| scope.is_empty() || scope.ends_with("::"));
    symbol == wanted
        || symbol.strip_suffix('_').is_some_and(|external| external.eq_ignore_ascii_case(wanted))
        || ends_with_wanted(&name)
        || ends_with_wanted(without_template_arguments(&name).trim_end_matches(':'))
}

fn rust_name(symbol: &str) -> Option<String> {
    rustc_demangle::try_demangle(symbol).ok().map(|name| format!("{name:#}"))
}

fn cxx_name(symbol: &str) -> Option<String> {
    // Without the prefix, a C function named `f` would be read as the type `float`.
    let mangled = Some(symbol).filter(|symbol| symbol.starts_with("_Z") && symbol.len() <= LONGEST_SYMBOL)?;
    let options = DemangleOptions::new().no_params().no_return_type();
    let mut name = ShortName::default();
    cpp_demangle::Symbol::new(mangled).ok()?.structured_demangle(&mut name, &options).ok()?;
    Some(name.0)
}

/// A name that refuses to grow long. A short symbol can stand for template arguments that nest without bound.
#[derive(Default)]
struct ShortName(String);

impl fmt::Write for ShortName {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.0.push_str(text);
        if self.0.len() > LONGEST_NAME { Err(fmt::Error) } else { Ok(()) }
    }
}

/// flang writes each scope as an upper-case tag and a lower-case name: `_QMsignalPfill`.
fn fortran_name(symbol: &str) -> Option<String> {
    let scopes = symbol.strip_prefix("_Q")?.split(|c: char| c.is_ascii_uppercase()).filter(|name| !name.is_empty());
    Some(scopes.collect::<Vec<_>>().join("::"))
}

fn without_template_arguments(name: &str) -> String {
    let mut depth = 0;
    let outside = |&character: &char| {
        depth += i32::from(character == '<');
        let was_outside = depth == 0;
        depth -= i32::from(character == '>');
        was_outside
    };
    name.chars().filter(outside).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_language_is_demangled() {
        assert_eq!(source_name("f"), "f");
        assert_eq!(source_name("_ZN3dsp4fillIdEEvPT_m"), "dsp::fill<double>");
        assert_eq!(source_name("_ZN6series4fill17h0123456789abcdefE"), "series::fill");
        assert_eq!(source_name("_QMsignalPfill"), "signal::fill");
    }

    #[test]
    fn a_name_that_would_be_huge_stays_a_symbol() {
        // Each of the 30 levels names the one inside it twice.
        let digit = |level: u32| char::from_digit(level, 36).unwrap().to_ascii_uppercase();
        let closings: String = (1..=30).map(|level| format!("S{}_E", digit(level))).collect();
        let symbol = format!("_Z1fI1PI{}iiE{closings}Evv", "S0_I".repeat(30));
        assert_eq!(source_name("_Z1fI1PIS0_IiiES1_EEvv"), "f<P<P<int, int>, P<int, int> > >");
        assert_eq!(source_name(&symbol), symbol);
    }

    #[test]
    fn a_function_answers_to_its_plain_name_and_to_no_part_of_it() {
        for symbol in ["fill", "fill_", "_ZN3dsp4fillIdEEvPT_m", "_ZN3dsp4fill17h0123456789abcdefE", "_QMdspPfill"] {
            assert!(is_named(symbol, "fill") && is_named(symbol, symbol), "{symbol}");
            assert!(!is_named(symbol, "ill") && !is_named(symbol, "dsp"), "{symbol}");
        }
        assert!(is_named("_ZN3dsp4fillIdEEvPT_m", "dsp::fill<double>"));
        assert!(!is_named("_ZN3dsp4fillIdEEvPT_m", "fill<float>"));
    }
}
