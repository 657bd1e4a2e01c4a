//! Writes a program as a Fortran subroutine that computes what its C would, up to contraction.
//!
//! Fortran has no unsigned integers, and only calls give it pointers. Every function here returns `None`
//! for what cannot be expressed.

use itertools::Itertools;

use super::Used;
use crate::ast::{Base, Binary, Expr, Place, Pointer, Program, Stmt, Unary};
use crate::scalar::Type;
use crate::signature::{Element, Storage};

pub fn subroutine(program: &Program, name: &str) -> Option<String> {
    let mut printer = Printer { program, used: Used::default(), callees: Vec::new(), in_callee: false };
    let body = printer.block(&program.body)?;
    let used = &printer.used;
    if !used.pointers.is_empty() {
        return None;
    }
    let arguments = parameter_names(used).chain(array_names(used)).join(", ");
    let mut text = format!("\nsubroutine {name}({arguments})\n{}", declarations(program, used)?);
    text.extend(parameter_names(used).map(|parameter| format!("  value :: {parameter}\n")));
    text.extend(variable_names(used).map(|variable| format!("  {variable} = 0\n")));
    Some(format!("{text}{body}contains\n{}end subroutine\n", printer.callees.concat()))
}

fn parameter_names(used: &Used) -> impl Iterator<Item = String> {
    used.parameters.iter().map(|id| format!("n{}", id.0))
}

fn array_names(used: &Used) -> impl Iterator<Item = String> {
    used.arrays.iter().map(|id| format!("a{}", id.0))
}

fn variable_names(used: &Used) -> impl Iterator<Item = String> {
    used.variables.iter().map(|id| format!("v{}", id.0))
}

fn declarations(program: &Program, used: &Used) -> Option<String> {
    let signature = &program.signature;
    let parameters = used.parameters.iter().map(|id| (signature.parameters[id.0].ty, format!("n{}", id.0)));
    let arrays = used.arrays.iter().map(|id| (signature.arrays[id.0].ty, format!("a{}(0:*)", id.0)));
    let pointers = used.pointers.iter().map(|p| (signature.arrays[p.array.0].ty, format!("p{}(0:*)", p.number)));
    let variables = used.variables.iter().map(|id| (program.variables[id.0], format!("v{}", id.0)));
    let declare = |(ty, name): (Type, String)| {
        let class = if ty.is_float() { "real" } else { "integer" };
        Some(format!("  {class}({}) :: {name}\n", kind(ty)?))
    };
    parameters.chain(arrays).chain(pointers).chain(variables).map(declare).collect()
}

/// A `_Bool` is a byte that holds 0 or 1.
fn kind(ty: Type) -> Option<usize> {
    (ty == Type::Bool || !ty.is_unsigned()).then_some(ty.bytes())
}

fn float_literal(ty: Type, value: f64) -> String {
    match ty {
        _ if value.is_finite() => format!("({value:?}_{})", ty.bytes()),
        Type::F32 => format!("transfer({}_4, 0.0_4)", (value as f32).to_bits() as i32),
        _ => format!("transfer({}_8, 0.0_8)", value.to_bits() as i64),
    }
}

fn relation(operator: Binary) -> Option<&'static str> {
    match operator {
        Binary::Lt => Some("<"),
        Binary::Le => Some("<="),
        Binary::Gt => Some(">"),
        Binary::Ge => Some(">="),
        Binary::Eq => Some("=="),
        Binary::Ne => Some("/="),
        _ => None,
    }
}

struct Printer<'a> {
    program: &'a Program,
    used: Used,
    callees: Vec<String>,
    in_callee: bool,
}

impl Printer<'_> {
    fn block(&mut self, block: &[Stmt]) -> Option<String> {
        let statements: Vec<_> = block.iter().map(|stmt| self.statement(stmt)).collect::<Option<_>>()?;
        Some(statements.iter().flat_map(|text| text.lines()).map(|line| format!("  {line}\n")).collect())
    }

    fn statement(&mut self, stmt: &Stmt) -> Option<String> {
        Some(match stmt {
            Stmt::Assign(place, value) => {
                format!("{} = {}", self.place(place)?, self.converted(value, self.program.type_at(place))?)
            }
            Stmt::If(condition, then, otherwise) => {
                let head = format!("if ({}) then\n{}", self.logical(condition)?, self.block(then)?);
                if otherwise.is_empty() {
                    head + "end if"
                } else {
                    format!("{head}else\n{}end if", self.block(otherwise)?)
                }
            }
            Stmt::For { start, condition, step, body } => {
                format!("{}\n{}end do", self.loop_header(start, condition, step)?, self.block(body)?)
            }
            Stmt::Call(arguments, body) if !self.in_callee => self.call(arguments, body)?,
            Stmt::Break => "exit".to_owned(),
            Stmt::Continue => "cycle".to_owned(),
            Stmt::Return if !self.in_callee => "return".to_owned(),
            _ => return None,
        })
    }

    fn loop_header(&mut self, start: &[Stmt], condition: &Expr, step: &[Stmt]) -> Option<String> {
        match (start, condition, step) {
            ([], _, []) => Some(format!("do while ({})", self.logical(condition)?)),
            (
                [Stmt::Assign(counter, first)],
                Expr::Binary(test, tested, bound),
                [Stmt::Assign(stepped, Expr::Binary(direction, previous, stride))],
            ) if stepped == counter && **tested == counter.get() && **previous == counter.get() => {
                let ty = self.program.type_at(counter);
                let bound = self.converted(bound, ty)?;
                let stride = self.converted(stride, ty)?;
                let rest = match (test, direction) {
                    (Binary::Lt | Binary::Ne, Binary::Add) => format!("{bound} - 1, {stride}"),
                    (Binary::Le, Binary::Add) => format!("{bound}, {stride}"),
                    (Binary::Ge, Binary::Sub) => format!("{bound}, -{stride}"),
                    _ => return None,
                };
                Some(format!("do {} = {}, {rest}", self.place(counter)?, self.converted(first, ty)?))
            }
            _ => None,
        }
    }

    /// Makes the body a subroutine that takes all it uses as arguments.
    fn call(&mut self, arguments: &[(Pointer, Expr)], body: &[Stmt]) -> Option<String> {
        let mut callee = Printer { program: self.program, used: Used::default(), callees: Vec::new(), in_callee: true };
        let body = callee.block(body)?;
        let used = callee.used;
        let mut formal = parameter_names(&used).chain(array_names(&used)).chain(variable_names(&used)).collect_vec();
        let mut actual = formal.clone();
        for (pointer, offset) in arguments {
            let element = self.place(&pointer.array.at(offset.clone()))?;
            if used.pointers.contains(pointer) {
                formal.push(format!("p{}", pointer.number));
                actual.push(element);
            }
        }
        if !used.pointers.iter().all(|pointer| arguments.iter().any(|(argument, _)| argument == pointer)) {
            return None;
        }
        let name = format!("part{}", self.callees.len());
        let declarations = declarations(self.program, &used)?;
        self.callees.push(format!("subroutine {name}({})\n{declarations}{body}end subroutine\n", formal.join(", ")));
        self.used.parameters.extend(used.parameters);
        self.used.arrays.extend(used.arrays);
        self.used.variables.extend(used.variables);
        Some(format!("call {name}({})", actual.join(", ")))
    }

    fn place(&mut self, place: &Place) -> Option<String> {
        let access = match place {
            Place::Variable(id) => {
                self.used.variables.insert(*id);
                return Some(format!("v{}", id.0));
            }
            Place::Element(access) => access,
        };
        let array = self.program.signature.arrays[access.base.array().0];
        if array.element != Element::Scalar || array.storage != Storage::Restricted {
            return None;
        }
        let index = self.number(&access.index)?;
        match access.base {
            Base::Array(id) => {
                self.used.arrays.insert(id);
                Some(format!("a{}({index})", id.0))
            }
            Base::Pointer(pointer) => {
                self.used.pointers.insert(pointer);
                Some(format!("p{}({index})", pointer.number))
            }
            Base::Row(..) => None,
        }
    }

    fn logical(&mut self, expr: &Expr) -> Option<String> {
        Some(match expr {
            Expr::Unary(Unary::Not, value) => format!("(.not. {})", self.logical(value)?),
            Expr::Binary(Binary::And, left, right) => {
                format!("({} .and. {})", self.logical(left)?, self.logical(right)?)
            }
            Expr::Binary(Binary::Or, left, right) => format!("({} .or. {})", self.logical(left)?, self.logical(right)?),
            Expr::Binary(operator, left, right) if let Some(symbol) = relation(*operator) => {
                let ty = self.program.type_of(left).common(self.program.type_of(right));
                format!("({} {symbol} {})", self.converted(left, ty)?, self.converted(right, ty)?)
            }
            _ => format!("({} /= 0)", self.number(expr)?),
        })
    }

    fn converted(&mut self, expr: &Expr, ty: Type) -> Option<String> {
        let kind = kind(ty)?;
        Some(match expr {
            _ if self.program.type_of(expr) == ty => self.number(expr)?,
            _ if ty == Type::Bool => format!("merge(1_1, 0_1, {})", self.logical(expr)?),
            _ if ty.is_float() => format!("real({}, {kind})", self.number(expr)?),
            _ => format!("int({}, {kind})", self.number(expr)?),
        })
    }

    fn number(&mut self, expr: &Expr) -> Option<String> {
        let ty = self.program.type_of(expr);
        Some(match expr {
            Expr::Int(i64::MIN) => "(-huge(0_8) - 1)".to_owned(),
            Expr::Int(value @ 0..) if ty == Type::I32 => value.to_string(),
            Expr::Int(value) => format!("({value}_{})", ty.bytes()),
            Expr::Float(_, value) => float_literal(ty, *value),
            Expr::Parameter(id) => {
                self.used.parameters.insert(*id);
                format!("n{}", id.0)
            }
            Expr::Read(place) => self.place(place)?,
            Expr::Cast(_, value) => self.converted(value, ty)?,
            Expr::Unary(Unary::Not, _) => format!("merge(1, 0, {})", self.logical(expr)?),
            Expr::Unary(Unary::Negate, value) => format!("(-{})", self.number(value)?),
            Expr::Unary(Unary::Abs, value) => format!("abs({})", self.number(value)?),
            Expr::Unary(Unary::Math(name @ ("sqrt" | "sin")), value) => format!("{name}({})", self.number(value)?),
            Expr::Binary(operator, ..)
                if matches!(operator, Binary::And | Binary::Or) || relation(*operator).is_some() =>
            {
                format!("merge(1, 0, {})", self.logical(expr)?)
            }
            Expr::Binary(operator, left, right) => self.arithmetic(*operator, left, right, ty)?,
            Expr::Select(condition, then, otherwise) => {
                let then = self.converted(then, ty)?;
                format!("merge({then}, {}, {})", self.converted(otherwise, ty)?, self.logical(condition)?)
            }
            _ => return None,
        })
    }

    fn arithmetic(&mut self, operator: Binary, left: &Expr, right: &Expr, ty: Type) -> Option<String> {
        let left = self.converted(left, ty)?;
        let right = self.converted(right, ty)?;
        Some(match operator {
            Binary::Add => format!("({left} + {right})"),
            Binary::Sub => format!("({left} - {right})"),
            // Parentheses around a product would forbid contraction.
            Binary::Mul if ty.is_float() => format!("{left} * {right}"),
            Binary::Mul => format!("({left} * {right})"),
            Binary::Div if ty.is_float() => format!("({left} / ({right}))"),
            Binary::Div if right != "0" => format!("({left} / {right})"),
            Binary::Rem => format!("mod({left}, {right})"),
            Binary::Shl => format!("shiftl({left}, {right})"),
            Binary::Shr => format!("shifta({left}, {right})"),
            Binary::BitAnd => format!("iand({left}, {right})"),
            Binary::BitOr => format!("ior({left}, {right})"),
            Binary::BitXor => format!("ieor({left}, {right})"),
            _ => return None,
        })
    }
}
