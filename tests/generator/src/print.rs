//! Writes a program as C, either plainly or as a probe that checks every step (see `probe.h`).

use std::collections::BTreeSet;

use itertools::Itertools;

use crate::ast::{Access, ArrayId, Base, Binary, Expr, ParameterId, Place, Pointer, Program, Stmt, Unary, VariableId};
use crate::scalar::Type;
use crate::signature::Array;

#[derive(Clone, Copy, PartialEq)]
pub enum Style {
    Plain,
    Probe,
}

/// A printed function. It takes only the parameters and arrays that it uses, in that order.
pub struct Function {
    pub text: String,
    pub parameters: BTreeSet<ParameterId>,
    pub arrays: BTreeSet<ArrayId>,
}

pub fn kernel_name(position: usize) -> String {
    format!("kernel_{position}")
}

pub fn caller_name(position: usize) -> String {
    format!("call_{position}")
}

/// One translation unit. A probe also gets, for each kernel, a function that calls any build of it
/// with arguments from a table: the parameters first, then the arrays.
pub fn unit(programs: &[Program], style: Style) -> String {
    let mut text = header(programs);
    if style == Style::Probe {
        text += include_str!("probe.h");
    }
    for (position, program) in programs.iter().enumerate() {
        let name = kernel_name(position);
        let function = function(program, &name, style);
        text += &function.text;
        if style == Style::Probe {
            let first_array = program.signature.parameters.len();
            let scalars = function.parameters.iter().map(|id| format!("table[{}]", id.0));
            let arrays = function.arrays.iter().map(|id| format!("(void *)table[{}]", first_array + id.0));
            text += &format!(
                "void {}(__typeof__({name}) *kernel, const int64_t *table) {{ kernel({}); }}\n",
                caller_name(position),
                scalars.chain(arrays).join(", ")
            );
        }
    }
    text
}

/// The includes and struct definitions that these programs need.
pub fn header(programs: &[Program]) -> String {
    let arrays = programs.iter().flat_map(|program| &program.signature.arrays);
    let structs = arrays.filter(|array| array.fields > 1).map(|array| {
        let fields = (0..array.fields).map(|field| format!("f{field}")).join(", ");
        format!("{} {{ {} {fields}; }};\n", element_type(array), array.ty)
    });
    format!("#include <stdint.h>\n{}", structs.unique().join(""))
}

pub fn function(program: &Program, name: &str, style: Style) -> Function {
    let mut printer = Printer { program, style, used: Used::default() };
    let body = printer.block(&program.body, 1);
    let Used { parameters, arrays, variables, pointers } = printer.used;
    let signature = &program.signature;
    let scalars = parameters.iter().map(|id| format!("{} n{}", signature.parameters[id.0].ty, id.0));
    let pointees = arrays.iter().map(|id| {
        let array = &signature.arrays[id.0];
        format!("{} *{}a{}", element_type(array), if array.restrict { "restrict " } else { "" }, id.0)
    });
    let mut text = format!("\nvoid {name}({}) {{\n", scalars.chain(pointees).join(", "));
    for id in variables {
        text += &format!("  {} v{} = 0;\n", program.variables[id.0], id.0);
    }
    for Pointer { number, array } in pointers {
        text += &format!("  {} *p{number} = a{};\n", element_type(&signature.arrays[array.0]), array.0);
    }
    Function { text: text + &body + "}\n", parameters, arrays }
}

pub fn float_literal(ty: Type, value: f64) -> String {
    let suffix = if ty == Type::F32 { "f" } else { "" };
    if value.is_nan() {
        format!("__builtin_nan{suffix}(\"\")")
    } else if value.is_infinite() {
        format!("{}__builtin_inf{suffix}()", if value < 0.0 { "-" } else { "" })
    } else if ty == Type::F32 {
        format!("{:?}f", value as f32)
    } else {
        format!("{value:?}")
    }
}

pub fn int_literal(value: i64) -> String {
    if value == i64::MIN { "INT64_MIN".to_owned() } else { value.to_string() }
}

fn element_type(array: &Array) -> String {
    if array.fields > 1 { format!("struct {}_x{}", array.ty, array.fields) } else { array.ty.to_string() }
}

#[derive(Default)]
struct Used {
    parameters: BTreeSet<ParameterId>,
    arrays: BTreeSet<ArrayId>,
    variables: BTreeSet<VariableId>,
    pointers: BTreeSet<Pointer>,
}

#[derive(Clone, Copy)]
enum Touch {
    Read,
    Write,
}

struct Printer<'a> {
    program: &'a Program,
    style: Style,
    used: Used,
}

impl Printer<'_> {
    fn block(&mut self, block: &[Stmt], depth: usize) -> String {
        block.iter().map(|stmt| format!("{}{}\n", "  ".repeat(depth), self.statement(stmt, depth))).collect()
    }

    fn braces(&mut self, block: &[Stmt], depth: usize) -> String {
        format!("{{\n{}{}}}", self.block(block, depth + 1), "  ".repeat(depth))
    }

    fn statement(&mut self, stmt: &Stmt, depth: usize) -> String {
        match stmt {
            Stmt::Assign(place, value) => {
                let value = self.converted(value, self.program.type_at(place), Self::expression);
                format!("{} = {value};", self.place(place, Touch::Write))
            }
            Stmt::Copy { to, from } => {
                format!("{} = {};", self.access(to, None, Touch::Write), self.access(from, None, Touch::Read))
            }
            Stmt::Point(pointer, offset) => {
                format!("{} = a{} + {};", self.pointer(*pointer), pointer.array.0, self.offset(offset, Self::operand))
            }
            Stmt::Advance(pointer, offset) => {
                format!("{} += {};", self.pointer(*pointer), self.offset(offset, Self::expression))
            }
            Stmt::If(condition, then, otherwise) => {
                let head = format!("if ({}) {}", self.expression(condition), self.braces(then, depth));
                if otherwise.is_empty() { head } else { format!("{head} else {}", self.braces(otherwise, depth)) }
            }
            Stmt::Switch(value, arms) => {
                let indent = "  ".repeat(depth);
                let mut text = format!("switch ({}) {{\n", self.expression(value));
                for (case, arm) in arms.iter().enumerate() {
                    let label = if case + 1 == arms.len() { "default".to_owned() } else { format!("case {case}") };
                    text += &format!("{indent}{label}:\n{}{indent}  break;\n", self.block(arm, depth + 1));
                }
                text + &indent + "}"
            }
            Stmt::For { start, condition, step, body } => {
                let fuel = if self.style == Style::Probe { "burn_fuel(), " } else { "" };
                let (start, condition, step) = (self.clause(start), self.expression(condition), self.clause(step));
                format!("for ({start}; {fuel}{condition}; {step}) {}", self.braces(body, depth))
            }
            Stmt::Break => "break;".to_owned(),
            Stmt::Continue => "continue;".to_owned(),
            Stmt::Return => "return;".to_owned(),
        }
    }

    fn clause(&mut self, assignments: &[Stmt]) -> String {
        assignments.iter().map(|stmt| self.statement(stmt, 0).replace(';', "")).join(", ")
    }

    fn place(&mut self, place: &Place, touch: Touch) -> String {
        match place {
            Place::Variable(id) => {
                self.used.variables.insert(*id);
                format!("v{}", id.0)
            }
            Place::Element(access) => self.access(access, Some(access.field), touch),
        }
    }

    fn access(&mut self, access: &Access, field: Option<usize>, touch: Touch) -> String {
        let id = access.base.array();
        self.used.arrays.insert(id);
        let base = match access.base {
            Base::Array(_) => format!("a{}", id.0),
            Base::Pointer(pointer) => self.pointer(pointer),
        };
        let array = &self.program.signature.arrays[id.0];
        let element = format!("{base}[{}]", self.offset(&access.index, Self::expression));
        let (text, ty) = match field {
            Some(field) if array.fields > 1 => (format!("{element}.f{field}"), array.ty.to_string()),
            _ => (element, element_type(array)),
        };
        match self.style {
            Style::Plain => text,
            Style::Probe => format!("(*({ty} *)touch({}, &{text}, sizeof({ty}), {}))", id.0, touch as u8),
        }
    }

    fn pointer(&mut self, pointer: Pointer) -> String {
        self.used.pointers.insert(pointer);
        self.used.arrays.insert(pointer.array);
        format!("p{}", pointer.number)
    }

    fn offset(&mut self, offset: &Expr, print: fn(&mut Self, &Expr) -> String) -> String {
        let text = print(self, offset);
        if self.style == Style::Probe { format!("checked_offset({text})") } else { text }
    }

    fn converted(&mut self, value: &Expr, to: Type, print: fn(&mut Self, &Expr) -> String) -> String {
        let text = print(self, value);
        let may_not_fit = self.program.type_of(value).is_float() && !to.is_float() && to != Type::Bool;
        if self.style == Style::Probe && may_not_fit { format!("checked_to_{to}({text})") } else { text }
    }

    fn operand(&mut self, expr: &Expr) -> String {
        let text = self.expression(expr);
        let binds_loosely = matches!(expr, Expr::Offset(_) | Expr::NotAt(..) | Expr::Binary(..) | Expr::Select(..));
        if binds_loosely || text.starts_with('-') { format!("({text})") } else { text }
    }

    fn expression(&mut self, expr: &Expr) -> String {
        let ty = self.program.type_of(expr);
        let suffix = if ty == Type::F32 { "f" } else { "" };
        match expr {
            Expr::Int(value) => int_literal(*value),
            Expr::Float(_, value) => float_literal(ty, *value),
            Expr::Parameter(id) => {
                self.used.parameters.insert(*id);
                format!("n{}", id.0)
            }
            Expr::Read(place) => self.place(place, Touch::Read),
            Expr::Offset(pointer) => format!("{} - a{}", self.pointer(*pointer), pointer.array.0),
            Expr::NotAt(pointer, offset) => {
                format!("{} != a{} + {}", self.pointer(*pointer), pointer.array.0, self.offset(offset, Self::operand))
            }
            Expr::Cast(_, value) => format!("({ty}){}", self.converted(value, ty, Self::operand)),
            Expr::Unary(Unary::Not, value) => format!("!{}", self.operand(value)),
            Expr::Unary(Unary::Negate, value) => format!("-{}", self.operand(value)),
            Expr::Unary(Unary::Abs, value) => format!("__builtin_fabs{suffix}({})", self.expression(value)),
            Expr::Unary(Unary::Sqrt, value) => format!("__builtin_sqrt{suffix}({})", self.expression(value)),
            Expr::Binary(operator, left, right) => {
                let (left, right) = (self.operand(left), self.operand(right));
                match spelling(*operator) {
                    (_, Some(check)) if self.style == Style::Probe && !ty.is_float() => {
                        format!("checked_{check}_{ty}({left}, {right})")
                    }
                    (symbol, _) => format!("{left} {symbol} {right}"),
                }
            }
            Expr::Select(condition, then, otherwise) => {
                format!("{} ? {} : {}", self.operand(condition), self.operand(then), self.operand(otherwise))
            }
        }
    }
}

/// The operator's symbol, and its name in `probe.h` if it is undefined for some integers.
fn spelling(operator: Binary) -> (&'static str, Option<&'static str>) {
    match operator {
        Binary::Add => ("+", Some("add")),
        Binary::Sub => ("-", Some("sub")),
        Binary::Mul => ("*", Some("mul")),
        Binary::Div => ("/", Some("div")),
        Binary::Shr => (">>", Some("shr")),
        Binary::BitAnd => ("&", None),
        Binary::BitOr => ("|", None),
        Binary::BitXor => ("^", None),
        Binary::And => ("&&", None),
        Binary::Or => ("||", None),
        Binary::Lt => ("<", None),
        Binary::Le => ("<=", None),
        Binary::Gt => (">", None),
        Binary::Ge => (">=", None),
        Binary::Eq => ("==", None),
        Binary::Ne => ("!=", None),
    }
}
