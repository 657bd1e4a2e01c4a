//! Invents programs.
//!
//! A program need not be defined for every input: its probe rejects the inputs on which it is not.
//! The grammar only has to keep that rare.

mod cursors;
mod cycles;
mod layout;
mod loops;
mod nests;
mod values;

use fastrand::Rng;

use crate::ast::{ArrayId, Block, Expr, ParameterId, Place, Pointer, Program, VariableId};
use crate::dice::Dice;
use crate::scalar::Type;
use crate::signature::{Array, Content, Parameter, Role};
use loops::Axis;

pub fn generate(mut rng: Rng) -> Program {
    use Type::*;
    let depth = rng.pick(&[1, 1, 1, 1, 1, 1, 2, 2, 2, 3]);
    let mut program = Program::default();
    program.signature.seed = rng.u64(..);
    program.signature.depth = depth;
    let float_share = if depth == 1 { 35 } else { 70 };
    let mut builder = Builder {
        main_type: if rng.chance(float_share) { rng.pick(&[F32, F64]) } else { rng.pick(&Type::INTEGERS) },
        index_type: rng.pick(&[I32, I32, I32, I32, I64, I64, I64, U64, U64, U32]),
        restrict_share: rng.pick(&[0, 0, 0, 50, 100, 100]),
        rng,
        program,
        pointer_count: 0,
        scope: Scope::default(),
    };
    builder.program.body = match depth {
        1 => builder.single_loop(),
        2 => builder.double_nest(),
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
        let ty = if ty == Type::Bool { Type::U8 } else { ty };
        let arrays = &mut self.program.signature.arrays;
        arrays.push(Array { ty, fields, content, restrict: self.rng.chance(self.restrict_share) });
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
        match self.any_type() {
            Type::F32 => Type::I32,
            Type::F64 => Type::I64,
            integer => integer,
        }
    }

    fn float_type(&mut self) -> Type {
        if self.main_type.is_float() { self.main_type } else { self.rng.pick(&[Type::F32, Type::F64]) }
    }
}
