//! Writes programs as source text.

pub mod c;
pub mod fortran;

use std::collections::BTreeSet;

use crate::ast::{ArrayId, Language, ParameterId, Pointer, Program, VariableId};

/// A kernel takes only the parameters and arrays that it uses, in that order.
#[derive(Default)]
pub struct Used {
    pub parameters: BTreeSet<ParameterId>,
    pub arrays: BTreeSet<ArrayId>,
    variables: BTreeSet<VariableId>,
    pointers: BTreeSet<Pointer>,
}

/// A program, and the number in its kernel's name.
pub type Numbered<'a> = (usize, &'a Program);

pub fn kernel_name(number: usize) -> String {
    format!("kernel_{number}")
}

pub fn caller_name(number: usize) -> String {
    format!("call_{number}")
}

/// One translation unit, in the language that all the programs have.
pub fn unit(language: Language, programs: &[Numbered]) -> String {
    match language {
        Language::C => c::unit(programs, c::Style::Plain),
        Language::Fortran => {
            let text = |&(number, program): &Numbered| fortran::subroutine(program, &kernel_name(number));
            programs
                .iter()
                .map(|program| text(program).expect("only programs that Fortran can express are kept"))
                .collect()
        }
    }
}

/// Whether the program's language has all that the program uses.
pub fn is_expressible(program: &Program) -> bool {
    program.language == Language::C || fortran::subroutine(program, "").is_some()
}
