//! Invents programs.
//!
//! A program need not be defined for every input: its probe rejects the inputs on which it is not.
//! The grammar only has to keep that rare.

mod aliasing;
mod blocks;
mod borders;
mod cursors;
mod cycles;
mod grids;
mod irregular;
mod kinds;
mod layout;
mod locals;
mod loops;
mod nests;
mod paths;
mod records;
mod rings;
mod searches;
mod steered;
mod straight;
mod values;

use anyhow::{Result, bail};
use clap::ValueEnum;
use fastrand::Rng;

use crate::ast::{ArrayId, Block, Expr, Language, ParameterId, Place, Pointer, Program, VariableId};
use crate::dice::Dice;
use crate::print::is_expressible;
use crate::scalar::Type;
use crate::signature::{Array, Content, Element, Parameter, Role, Storage};
pub use kinds::Kind;
use kinds::Production;
use loops::Axis;

/// An attempt is dropped if it lacks the kind it was meant to have, or its language cannot express it.
const ATTEMPTS: usize = 50;

/// A program with at least one of the kinds, or any program if none is given.
pub fn generate(mut rng: Rng, language: Language, kinds: &[Kind]) -> Result<Program> {
    for _ in 0..ATTEMPTS {
        let wanted = choose_kinds(&mut rng, language, kinds);
        for _ in 0..ATTEMPTS {
            let program = attempt(rng.fork(), language, &wanted);
            if wanted.first().is_none_or(|kind| program.kinds.contains(kind)) && is_expressible(&program) {
                return Ok(program);
            }
        }
    }
    bail!("no program of these kinds can be written in {language:?}")
}

/// The kinds that one program is meant to have. It must have the first.
fn choose_kinds(rng: &mut Rng, language: Language, kinds: &[Kind]) -> Vec<Kind> {
    const FORTRANS_OWN: &[Kind] = &[Kind::ElementCall, Kind::ColumnCall, Kind::DistantProduct];
    let choices = match rng.u32(..10) {
        _ if !kinds.is_empty() => kinds,
        ..3 => return Vec::new(),
        3..6 if language == Language::Fortran => FORTRANS_OWN,
        _ => Kind::value_variants(),
    };
    let count = rng.pick(&[1, 1, 1, 2]);
    (0..count).map(|_| rng.pick(choices)).collect()
}

fn attempt(mut rng: Rng, language: Language, wanted: &[Kind]) -> Program {
    use Type::*;
    let depth = rng.pick(wanted.first().map_or(&[1, 1, 1, 1, 1, 1, 2, 2, 2, 3][..], |kind| kind.depths()));
    let mut program = Program { language, ..Program::default() };
    program.signature.seed = rng.u64(..);
    program.signature.depth = depth;
    let float_share = if depth == 1 && language == Language::C { 35 } else { 70 };
    let mut builder = Builder {
        main_type: if rng.chance(float_share) { rng.pick(&[F32, F64]) } else { rng.pick(&Type::INTEGERS) },
        index_type: rng.pick(&[I32, I32, I32, I32, I64, I64, I64, U64, U64, U32]),
        restrict_share: if language == Language::C { rng.pick(&[0, 0, 0, 50, 100, 100]) } else { 100 },
        wanted: wanted.to_vec(),
        rng,
        program,
        pointer_count: 0,
        scope: Scope::default(),
    };
    builder.program.body = match wanted.first().map(|&kind| (kind, kind.production())) {
        Some((kind, Production::Program(build))) => {
            builder.program.kinds.insert(kind);
            build(&mut builder)
        }
        _ if depth == 1 => builder.single_loop(),
        _ if depth == 2 => builder.double_nest(),
        _ => builder.triple_nest(),
    };
    builder.program
}

struct Builder {
    rng: Rng,
    program: Program,
    /// Most values have this type, as in real loops.
    main_type: Type,
    index_type: Type,
    /// The percentage of arrays that are `restrict`.
    restrict_share: u32,
    /// The kinds that the program is meant to have.
    wanted: Vec<Kind>,
    pointer_count: usize,
    scope: Scope,
}

/// What the statements of the loop being built may refer to, and what they need around it.
#[derive(Clone, Default)]
struct Scope {
    /// The enclosing loops, outermost first.
    axes: Vec<Axis>,
    /// Elements already read. Reading them again correlates values and conditions.
    inputs: Vec<Place>,
    /// Carried values and results of inner loops, which later statements may build on.
    results: Vec<Expr>,
    conditions: Vec<Expr>,
    before: Block,
    /// Runs with the loop's own increment.
    step: Block,
    after: Block,
}

impl Builder {
    fn variable(&mut self, ty: Type) -> Place {
        self.program.variables.push(ty);
        Place::Variable(VariableId(self.program.variables.len() - 1))
    }

    fn parameter(&mut self, ty: Type, role: Role) -> Expr {
        let parameters = &mut self.program.signature.parameters;
        parameters.push(Parameter { ty, role });
        Expr::Parameter(ParameterId(parameters.len() - 1))
    }

    fn array(&mut self, ty: Type, content: Content) -> ArrayId {
        self.struct_array(ty, 1, content)
    }

    fn struct_array(&mut self, ty: Type, fields: usize, content: Content) -> ArrayId {
        let element = if fields == 1 { Element::Scalar } else { Element::Struct(fields) };
        let storage = self.argument_storage();
        self.declare_array(ty, element, content, storage)
    }

    fn argument_storage(&mut self) -> Storage {
        if self.rng.chance(self.restrict_share) { Storage::Restricted } else { Storage::Argument }
    }

    fn declare_array(&mut self, ty: Type, element: Element, content: Content, storage: Storage) -> ArrayId {
        let ty = match ty {
            Type::Bool | Type::U8 if self.program.language == Language::Fortran => Type::I8,
            Type::Bool => Type::U8,
            _ => ty,
        };
        let arrays = &mut self.program.signature.arrays;
        arrays.push(Array { ty, element, content, storage });
        ArrayId(arrays.len() - 1)
    }

    fn pointer(&mut self, array: ArrayId) -> Pointer {
        self.pointer_count += 1;
        Pointer { number: self.pointer_count - 1, array }
    }

    fn any_type(&mut self) -> Type {
        match self.rng.u32(..100) {
            ..78 => self.main_type,
            78..85 => self.rng.pick(&[Type::F32, Type::F64]),
            _ => self.rng.pick(&Type::INTEGERS),
        }
    }

    fn integer_type(&mut self) -> Type {
        self.any_type().as_integer()
    }

    fn float_type(&mut self) -> Type {
        if self.main_type.is_float() { self.main_type } else { self.rng.pick(&[Type::F32, Type::F64]) }
    }
}
