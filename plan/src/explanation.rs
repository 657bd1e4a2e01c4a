//! The lines of `--explain`. The planner knows no names, so a line has a [`Mention`] wherever the source is meant.

use std::fmt;

use crate::ir::form::Origin;
use crate::ir::graph::{Graph, Value};
use crate::ir::op::{Binary, Compare, Math, Op};
use crate::ir::types::Scalar;

/// Operands below this many levels are left out, since an expression that shares them grows exponentially.
const MOST_LEVELS: u32 = 5;

/// The predicate sets and dependence values.
pub type Explanation = Vec<String>;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Mention {
    /// The variable, array or callee of an instruction.
    Name(Origin),
    Place(Origin),
    Input(u32),
    /// A leaf that a statement defines.
    Leaf(Value),
}

impl fmt::Display for Mention {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Name(origin) => write!(f, "{{name {}}}", origin.0),
            Self::Place(origin) => write!(f, "{{place {}}}", origin.0),
            Self::Input(number) => write!(f, "{{input {number}}}"),
            Self::Leaf(value) => write!(f, "{{leaf {}}}", value.0),
        }
    }
}

impl Mention {
    /// Replaces each mention in a line.
    pub fn fill(line: &str, mut words: impl FnMut(Self) -> String) -> String {
        let mut filled = String::new();
        for piece in line.split(['{', '}']) {
            filled += &Self::parse(piece).map_or(piece.to_owned(), &mut words);
        }
        filled
    }

    fn parse(text: &str) -> Option<Self> {
        let (kind, number) = text.split_once(' ')?;
        let number = number.parse().ok()?;
        match kind {
            "name" => Some(Self::Name(Origin(number))),
            "place" => Some(Self::Place(Origin(number))),
            "input" => Some(Self::Input(number)),
            "leaf" => Some(Self::Leaf(Value(number))),
            _ => None,
        }
    }
}

/// Writes values as C would, without conversions.
pub struct Speller<'a> {
    pub graph: &'a Graph,
    /// The loop's counter, which has no name in the source.
    pub counter: Value,
}

impl Speller<'_> {
    /// That a condition holds, or that it does not.
    pub fn literal(&self, condition: Value, holds: bool) -> String {
        let node = &self.graph[condition];
        match (&node.op, &node.args[..]) {
            (Op::Compare(Compare::FloatOrdered), _) => {
                let variable = node.args.iter().filter(|&&operand| self.graph.bits_of(operand).is_none());
                let operands: Vec<_> = variable.map(|&operand| self.expression(operand, MOST_LEVELS)).collect();
                let test = if operands.len() == 1 { "isnan" } else { "isunordered" };
                format!("{}{test}({})", if holds { "!" } else { "" }, operands.join(", "))
            }
            (Op::Compare(Compare::Equal | Compare::FloatEqual), &[a, b]) if !holds => {
                format!("{} != {}", self.operand(a, MOST_LEVELS), self.operand(b, MOST_LEVELS))
            }
            _ if holds => self.expression(condition, MOST_LEVELS),
            _ => format!("!{}", self.operand(condition, MOST_LEVELS)),
        }
    }

    fn expression(&self, value: Value, levels: u32) -> String {
        let node = &self.graph[value];
        let operand = |at: usize| self.operand(node.args[at], levels - 1);
        match &node.op {
            Op::Const(bits) => self.constant(value, *bits),
            Op::Input(number) => Mention::Input(*number).to_string(),
            Op::Defined(_) if value == self.counter => "<iteration>".to_owned(),
            Op::Defined(_) => Mention::Leaf(value).to_string(),
            _ if levels == 0 => "…".to_owned(),
            Op::Cast(..) | Op::Math(Math::Fence) => self.expression(node.args[0], levels),
            Op::Binary(op, _) => format!("{} {} {}", operand(0), binary_sign(*op), operand(1)),
            Op::Compare(op) => format!("{} {} {}", operand(0), comparison_sign(*op), operand(1)),
            Op::Select => format!("{} ? {} : {}", operand(0), operand(1), operand(2)),
            Op::Math(Math::Negate) => format!("-{}", operand(0)),
            Op::Math(function) => {
                let arguments: Vec<_> =
                    node.args.iter().map(|&argument| self.expression(argument, levels - 1)).collect();
                let name = format!("{function:?}").to_lowercase();
                format!("{}({})", name.trim_start_matches("float"), arguments.join(", "))
            }
            _ => "…".to_owned(),
        }
    }

    /// In parentheses if it has an operator.
    fn operand(&self, value: Value, levels: u32) -> String {
        let node = &self.graph[value];
        match node.op {
            Op::Cast(..) | Op::Math(Math::Fence) => self.operand(node.args[0], levels),
            Op::Binary(..) | Op::Compare(_) | Op::Select if levels > 0 => {
                format!("({})", self.expression(value, levels))
            }
            _ => self.expression(value, levels),
        }
    }

    fn constant(&self, value: Value, bits: u64) -> String {
        match self.graph.scalar(value) {
            Scalar::F32 => format!("{:?}", f32::from_bits(bits as u32)),
            Scalar::F64 => format!("{:?}", f64::from_bits(bits)),
            Scalar::Bool => (bits != 0).to_string(),
            _ => self.graph.signed_of(value).unwrap_or(bits as i64).to_string(),
        }
    }
}

fn binary_sign(op: Binary) -> &'static str {
    match op {
        Binary::Add | Binary::FAdd => "+",
        Binary::Sub | Binary::FSub => "-",
        Binary::Mul | Binary::FMul => "*",
        Binary::SDiv | Binary::UDiv | Binary::FDiv => "/",
        Binary::SRem | Binary::URem => "%",
        Binary::And => "&",
        Binary::Or => "|",
        Binary::Xor => "^",
        Binary::Shl => "<<",
        Binary::LShr | Binary::AShr => ">>",
    }
}

fn comparison_sign(op: Compare) -> &'static str {
    match op {
        Compare::Equal | Compare::FloatEqual => "==",
        Compare::SignedLess | Compare::UnsignedLess | Compare::FloatLess => "<",
        Compare::FloatLessOrEqual => "<=",
        Compare::FloatLessOrGreater => "<>",
        Compare::FloatOrdered => "<=>",
    }
}
