//! The small subset of C that kernels are written in.
//!
//! Expressions have no side effects and the printer declares whatever is not declared, so that removing
//! any statement leaves a program that still compiles.

use std::collections::BTreeSet;
use std::ops;

use crate::grammar::Kind;
use crate::scalar::Type;
use crate::signature::Signature;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct ArrayId(pub usize);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct ParameterId(pub usize);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct VariableId(pub usize);

/// A local pointer, which never leaves its array.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Pointer {
    pub number: usize,
    pub array: ArrayId,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, clap::ValueEnum)]
pub enum Language {
    #[default]
    C,
    Fortran,
}

#[derive(Clone, Debug, Default)]
pub struct Program {
    /// That of the stock and candidate builds. A probe is always in C.
    pub language: Language,
    pub kinds: BTreeSet<Kind>,
    pub signature: Signature,
    pub variables: Vec<Type>,
    pub body: Block,
}

pub type Block = Vec<Stmt>;

#[derive(Clone, Debug, PartialEq)]
pub enum Stmt {
    Assign(Place, Expr),
    /// Assigns a whole struct.
    Copy {
        to: Access,
        from: Access,
    },
    /// `pointer = array + offset`
    Point(Pointer, Expr),
    /// `pointer += offset`
    Advance(Pointer, Expr),
    /// `pointer = rows[index]`
    PointAtRow(Pointer, Access),
    /// `rows[index] = array`
    SetRow(Access, ArrayId),
    /// Gives a local array the rest of the block as its lifetime, and perhaps a variable length.
    Declare(ArrayId, Option<Expr>),
    /// `overflows = __builtin_add_overflow(left, right, &result)`, or the like for `Sub` and `Mul`.
    Checked {
        operator: Binary,
        operands: [Expr; 2],
        result: Place,
        overflows: Place,
    },
    /// Multiplies two complex numbers, each given as its real and imaginary part.
    ComplexProduct {
        factors: [[Expr; 2]; 2],
        product: [Place; 2],
    },
    /// Points each pointer at its offset and runs the block: in Fortran, as a subroutine that takes them.
    Call(Vec<(Pointer, Expr)>, Block),
    If(Expr, Block, Block),
    /// Cases count from 0, and the last arm is the default.
    Switch(Expr, Vec<Block>),
    /// `start` and `step` hold only assignments.
    For {
        start: Block,
        condition: Expr,
        step: Block,
        body: Block,
    },
    Break,
    Continue,
    Return,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Place {
    Variable(VariableId),
    Element(Access),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Access {
    pub base: Base,
    pub index: Box<Expr>,
    /// Ignored unless the array holds structs.
    pub field: usize,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Base {
    Array(ArrayId),
    Pointer(Pointer),
    /// A pointer into the array that is loaded from this element of another.
    Row(ArrayId, Box<Access>),
}

#[derive(Clone, Debug, PartialEq)]
pub enum Expr {
    Int(i64),
    Float(Type, f64),
    Parameter(ParameterId),
    Read(Place),
    /// `pointer - array`
    Offset(Pointer),
    /// `pointer != array + offset`
    NotAt(Pointer, Box<Expr>),
    /// `array != NULL`
    Given(ArrayId),
    /// `rows[index] != NULL`
    HasRow(Access),
    Cast(Type, Box<Expr>),
    Unary(Unary, Box<Expr>),
    Binary(Binary, Box<Expr>, Box<Expr>),
    Select(Box<Expr>, Box<Expr>, Box<Expr>),
}

/// All but `Not` take floats only.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Unary {
    Not,
    Negate,
    Abs,
    /// A function of `math.h`, by the name it has for `double`.
    Math(&'static str),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Binary {
    Add,
    Sub,
    Mul,
    Div,
    Rem,
    Shl,
    Shr,
    BitAnd,
    BitOr,
    BitXor,
    And,
    Or,
    Lt,
    Le,
    Gt,
    Ge,
    Eq,
    Ne,
}

impl Program {
    pub fn type_of(&self, expr: &Expr) -> Type {
        use Binary::*;
        match expr {
            Expr::Int(value) if i32::try_from(value.unsigned_abs()).is_ok() => Type::I32,
            Expr::Int(_) | Expr::Offset(_) => Type::I64,
            Expr::Float(ty, _) | Expr::Cast(ty, _) => *ty,
            Expr::Parameter(id) => self.signature.parameters[id.0].ty,
            Expr::Read(place) => self.type_at(place),
            Expr::NotAt(..) | Expr::Given(_) | Expr::HasRow(_) | Expr::Unary(Unary::Not, _) => Type::I32,
            Expr::Binary(And | Or | Lt | Le | Gt | Ge | Eq | Ne, ..) => Type::I32,
            Expr::Unary(_, operand) | Expr::Binary(Shl | Shr, operand, _) => self.type_of(operand).promoted(),
            Expr::Binary(_, left, right) | Expr::Select(_, left, right) => {
                self.type_of(left).common(self.type_of(right))
            }
        }
    }

    pub fn type_at(&self, place: &Place) -> Type {
        match place {
            Place::Variable(id) => self.variables[id.0],
            Place::Element(access) => self.signature.arrays[access.base.array().0].field_type(access.field),
        }
    }
}

impl Stmt {
    pub fn when(condition: Expr, then: Block) -> Stmt {
        Stmt::If(condition, then, Block::new())
    }

    /// `for (counter = first; counter < end; counter++)`
    pub fn count(counter: &Place, first: impl Into<Expr>, end: impl Into<Expr>, body: Block) -> Stmt {
        let condition = counter.get().binary(Binary::Lt, end);
        Stmt::For { start: vec![counter.set(first)], condition, step: vec![counter.increase(1)], body }
    }

    pub fn repeat_while(condition: Expr, body: Block) -> Stmt {
        Stmt::For { start: Block::new(), condition, step: Block::new(), body }
    }

    pub fn blocks_mut(&mut self) -> Vec<&mut Block> {
        match self {
            Stmt::If(_, then, otherwise) => vec![then, otherwise],
            Stmt::Switch(_, arms) => arms.iter_mut().collect(),
            Stmt::Call(_, body) => vec![body],
            Stmt::For { start, step, body, .. } => vec![body, start, step],
            _ => Vec::new(),
        }
    }

    /// The statement's own expressions, without those of its blocks.
    pub fn expressions_mut(&mut self) -> Vec<&mut Expr> {
        match self {
            Stmt::Assign(Place::Element(access), value) => vec![value, &mut access.index],
            Stmt::Copy { to, from } => vec![&mut to.index, &mut from.index],
            Stmt::Assign(_, expr) | Stmt::Point(_, expr) | Stmt::Advance(_, expr) => vec![expr],
            Stmt::If(expr, ..) | Stmt::Switch(expr, _) | Stmt::For { condition: expr, .. } => vec![expr],
            Stmt::PointAtRow(_, row) | Stmt::SetRow(row, _) => vec![&mut row.index],
            Stmt::Checked { operands, .. } => operands.iter_mut().collect(),
            Stmt::ComplexProduct { factors, .. } => factors.iter_mut().flatten().collect(),
            // Other offsets could make the arguments overlap, which Fortran forbids and no probe checks.
            Stmt::Call(..) => Vec::new(),
            Stmt::Declare(..) | Stmt::Break | Stmt::Continue | Stmt::Return => Vec::new(),
        }
    }
}

impl Place {
    pub fn get(&self) -> Expr {
        Expr::Read(self.clone())
    }

    pub fn set(&self, value: impl Into<Expr>) -> Stmt {
        Stmt::Assign(self.clone(), value.into())
    }

    pub fn increase(&self, amount: impl Into<Expr>) -> Stmt {
        self.set(self.get() + amount)
    }
}

impl Base {
    pub fn array(&self) -> ArrayId {
        match *self {
            Base::Array(array) | Base::Row(array, _) | Base::Pointer(Pointer { array, .. }) => array,
        }
    }

    pub fn at(self, index: impl Into<Expr>) -> Access {
        Access { base: self, index: Box::new(index.into()), field: 0 }
    }
}

impl ArrayId {
    pub fn at(self, index: impl Into<Expr>) -> Place {
        self.field(index, 0)
    }

    pub fn field(self, index: impl Into<Expr>, field: usize) -> Place {
        Place::Element(Access { field, ..Base::Array(self).at(index) })
    }
}

impl Pointer {
    pub fn at(self, index: impl Into<Expr>) -> Place {
        Place::Element(Base::Pointer(self).at(index))
    }
}

impl Expr {
    pub fn binary(self, operator: Binary, right: impl Into<Expr>) -> Expr {
        Expr::Binary(operator, Box::new(self), Box::new(right.into()))
    }

    pub fn unary(self, operator: Unary) -> Expr {
        Expr::Unary(operator, Box::new(self))
    }

    pub fn cast(self, ty: Type) -> Expr {
        Expr::Cast(ty, Box::new(self))
    }

    pub fn select(self, then: impl Into<Expr>, otherwise: impl Into<Expr>) -> Expr {
        Expr::Select(Box::new(self), Box::new(then.into()), Box::new(otherwise.into()))
    }

    pub fn at_least(self, bound: impl Into<Expr>) -> Expr {
        let bound = bound.into();
        self.clone().binary(Binary::Lt, bound.clone()).select(bound, self)
    }

    pub fn at_most(self, bound: impl Into<Expr>) -> Expr {
        let bound = bound.into();
        self.clone().binary(Binary::Gt, bound.clone()).select(bound, self)
    }

    /// Adds a constant, spelled as a person would.
    pub fn shifted(self, offset: i64) -> Expr {
        match offset {
            0 => self,
            ..0 => self - -offset,
            _ => self + offset,
        }
    }

    pub fn operands_mut(&mut self) -> Vec<&mut Expr> {
        match self {
            Expr::Read(Place::Element(access)) => vec![&mut access.index],
            Expr::NotAt(_, operand) | Expr::Cast(_, operand) | Expr::Unary(_, operand) => vec![operand],
            Expr::Binary(_, left, right) => vec![left, right],
            Expr::Select(condition, then, otherwise) => vec![then, otherwise, condition],
            _ => Vec::new(),
        }
    }
}

impl From<i64> for Expr {
    fn from(value: i64) -> Expr {
        Expr::Int(value)
    }
}

impl ops::Not for Expr {
    type Output = Expr;

    fn not(self) -> Expr {
        self.unary(Unary::Not)
    }
}

macro_rules! operators {
    ($($name:ident $method:ident),*) => {$(
        impl<Right: Into<Expr>> ops::$name<Right> for Expr {
            type Output = Expr;

            fn $method(self, right: Right) -> Expr {
                self.binary(Binary::$name, right)
            }
        }
    )*};
}

operators!(Add add, Sub sub, Mul mul, Div div, Rem rem, Shl shl, Shr shr, BitAnd bitand, BitOr bitor, BitXor bitxor);
