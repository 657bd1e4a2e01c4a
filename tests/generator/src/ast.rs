//! The small subset of C that kernels are written in.
//!
//! Expressions have no side effects and every local is declared at the top, so that removing any
//! statement leaves a program that still compiles.

use std::ops;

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

#[derive(Clone, Debug, Default)]
pub struct Program {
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

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Base {
    Array(ArrayId),
    Pointer(Pointer),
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
    Sqrt,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Binary {
    Add,
    Sub,
    Mul,
    Div,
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
            Expr::NotAt(..) | Expr::Unary(Unary::Not, _) => Type::I32,
            Expr::Binary(And | Or | Lt | Le | Gt | Ge | Eq | Ne, ..) => Type::I32,
            Expr::Unary(_, operand) | Expr::Binary(Shr, operand, _) => self.type_of(operand).promoted(),
            Expr::Binary(_, left, right) | Expr::Select(_, left, right) => {
                self.type_of(left).common(self.type_of(right))
            }
        }
    }

    pub fn type_at(&self, place: &Place) -> Type {
        match place {
            Place::Variable(id) => self.variables[id.0],
            Place::Element(access) => self.signature.arrays[access.base.array().0].ty,
        }
    }
}

impl Stmt {
    pub fn when(condition: Expr, then: Block) -> Stmt {
        Stmt::If(condition, then, Block::new())
    }

    pub fn blocks_mut(&mut self) -> Vec<&mut Block> {
        match self {
            Stmt::If(_, then, otherwise) => vec![then, otherwise],
            Stmt::Switch(_, arms) => arms.iter_mut().collect(),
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
            Stmt::Break | Stmt::Continue | Stmt::Return => Vec::new(),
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
    pub fn array(self) -> ArrayId {
        match self {
            Base::Array(array) | Base::Pointer(Pointer { array, .. }) => array,
        }
    }

    pub fn at(self, index: impl Into<Expr>) -> Access {
        Access { base: self, index: Box::new(index.into()), field: 0 }
    }
}

impl ArrayId {
    pub fn at(self, index: impl Into<Expr>) -> Place {
        Place::Element(Base::Array(self).at(index))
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

operators!(Add add, Sub sub, Mul mul, Div div, Shr shr, BitAnd bitand, BitOr bitor, BitXor bitxor);
