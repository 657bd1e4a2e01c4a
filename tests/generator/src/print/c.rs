//! Writes a program as C, either plainly or as a probe that checks every step (see `probe.h`).

use std::collections::BTreeSet;

use fastrand::Rng;
use itertools::Itertools;

use super::{Numbered, Used, caller_name, kernel_name};
use crate::ast::{Access, ArrayId, Base, Binary, Expr, Language, Place, Pointer, Program, Stmt, Unary};
use crate::dice::Dice;
use crate::scalar::Type;
use crate::signature::{Array, Element, Storage};

#[derive(Clone, Copy, PartialEq)]
pub enum Style {
    Plain,
    Probe,
}

pub struct Function {
    pub prototype: String,
    pub text: String,
    pub used: Used,
}

/// One translation unit. A probe also gets, for each kernel, a function that calls any build of it
/// with arguments from a table: the parameters first, then the arrays.
pub fn unit(programs: &[Numbered], style: Style) -> String {
    let mut text = header(programs.iter().map(|&(_, program)| program));
    if style == Style::Probe {
        text += include_str!("probe.h");
    }
    for &(number, program) in programs {
        let name = kernel_name(number);
        let function = function(program, &name, style);
        text += &function.text;
        if style == Style::Probe {
            let first_array = program.signature.parameters.len();
            let scalars = function.used.parameters.iter().map(|id| format!("table[{}]", id.0));
            let arrays = function.used.arrays.iter().map(|id| format!("(void *)table[{}]", first_array + id.0));
            text += &format!(
                "void {}(__typeof__({name}) *kernel, const int64_t *table) {{ kernel({}); }}\n",
                caller_name(number),
                scalars.chain(arrays).join(", ")
            );
        }
    }
    text
}

/// The includes and struct definitions that these programs need.
pub fn header<'a>(programs: impl IntoIterator<Item = &'a Program>) -> String {
    let arrays = programs.into_iter().flat_map(|program| &program.signature.arrays);
    format!("#include <stdint.h>\n{}", arrays.filter_map(record_definition).unique().join(""))
}

fn record_definition(array: &Array) -> Option<String> {
    let members = match array.element {
        Element::Scalar => return None,
        Element::Union => format!("{} half[2]; uint8_t byte[{}];", array.ty, array.element_bytes()),
        _ => (0..array.fields()).map(|field| format!("{} f{field};", array.field_type(field))).join(" "),
    };
    Some(format!("{} {{ {members} }};\n", record_name(array)))
}

fn record_name(array: &Array) -> String {
    match array.element {
        Element::Scalar => array.ty.to_string(),
        Element::Struct(fields) => format!("struct {}_x{fields}", array.ty),
        Element::MixedStruct(fields) => format!("struct mixed_{}_x{fields}", array.ty),
        Element::Union => format!("union {}_bytes", array.ty),
    }
}

fn member(array: &Array, field: usize) -> String {
    match array.element {
        Element::Scalar => String::new(),
        Element::Union if field < 2 => format!(".half[{field}]"),
        Element::Union => format!(".byte[{}]", field - 2),
        _ => format!(".f{field}"),
    }
}

pub fn function(program: &Program, name: &str, style: Style) -> Function {
    let mut printer =
        Printer { program, style, used: Used::default(), in_scope: Vec::new(), undeclared: BTreeSet::new() };
    let body = printer.block(&program.body, 1);
    let mut declarations = String::new();
    for id in printer.undeclared.clone() {
        declarations += &format!("  {}\n", printer.declaration(id, None));
    }
    for id in &printer.used.variables {
        declarations += &format!("  {} v{} = 0;\n", program.variables[id.0], id.0);
    }
    for Pointer { number, array } in &printer.used.pointers {
        declarations += &format!("  {} *p{number} = a{};\n", printer.element_type(*array), array.0);
    }
    let prototype = format!("void {name}({})", printer.formal_parameters());
    Function { text: format!("\n{prototype} {{\n{declarations}{body}}}\n"), prototype, used: printer.used }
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

fn constants(ty: Type, length: usize, mut rng: Rng) -> String {
    if ty.is_float() {
        return (0..length).map(|_| float_literal(ty, f64::from(rng.i32(-99..100)) / 10.0)).join(", ");
    }
    let mut permutation = (0..length).collect_vec();
    rng.shuffle(&mut permutation);
    permutation.iter().join(", ")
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
    /// The kernel's own arrays that the enclosing blocks have declared, and those used where none has.
    in_scope: Vec<ArrayId>,
    undeclared: BTreeSet<ArrayId>,
}

impl Printer<'_> {
    fn array(&self, id: ArrayId) -> Array {
        self.program.signature.arrays[id.0]
    }

    fn element_type(&self, id: ArrayId) -> String {
        match self.array(id).pointee() {
            Some(pointee) => format!("{} *", self.element_type(ArrayId(pointee))),
            None => record_name(&self.array(id)),
        }
    }

    fn formal_parameters(&self) -> String {
        let parameters = &self.program.signature.parameters;
        let scalars = self.used.parameters.iter().map(|id| format!("{} n{}", parameters[id.0].ty, id.0));
        let arrays = self.used.arrays.iter().map(|&id| {
            let qualifier = if self.array(id).storage == Storage::Restricted { "restrict " } else { "" };
            format!("{} *{qualifier}a{}", self.element_type(id), id.0)
        });
        scalars.chain(arrays).join(", ")
    }

    /// Declares one of the kernel's own arrays. A probe also notes which elements have a value.
    fn declaration(&mut self, id: ArrayId, variable_length: Option<&Expr>) -> String {
        let array = self.array(id);
        let name = format!("a{}", id.0);
        let ty = array.ty;
        let mut text = match (array.storage, variable_length) {
            (Storage::Local(_), Some(length)) if self.style == Style::Probe => {
                format!("{ty} {name}[checked_length({})];", self.expression(length))
            }
            (Storage::Local(_), Some(length)) => format!("{ty} {name}[{}];", self.expression(length)),
            (Storage::Local(length), None) => format!("{ty} {name}[{length}];"),
            (Storage::Static(length), _) => format!("static {ty} {name}[{length}];"),
            (Storage::Table(length), _) => {
                let values = constants(ty, length, Rng::stream(self.program.signature.seed, id.0));
                format!("static const {ty} {name}[{length}] = {{{values}}};")
            }
            _ => unreachable!("arguments are declared in the prototype"),
        };
        if self.style == Style::Probe {
            let has_values = matches!(array.storage, Storage::Table(_));
            text += &format!(" TRACK({name}, {});", u8::from(has_values));
        }
        text
    }

    fn block(&mut self, block: &[Stmt], depth: usize) -> String {
        let enclosing = self.in_scope.len();
        let text =
            block.iter().map(|stmt| format!("{}{}\n", "  ".repeat(depth), self.statement(stmt, depth))).collect();
        self.in_scope.truncate(enclosing);
        text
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
            Stmt::PointAtRow(pointer, row) => {
                format!("{} = {};", self.pointer(*pointer), self.access(row, None, Touch::Read))
            }
            Stmt::SetRow(row, array) => {
                self.used.arrays.insert(*array);
                format!("{} = a{};", self.access(row, None, Touch::Write), array.0)
            }
            Stmt::Declare(array, length) => {
                self.in_scope.push(*array);
                self.declaration(*array, length.as_ref())
            }
            Stmt::Checked { operator, operands, result, overflows } => {
                let name = spelling(*operator).1.expect("only arithmetic overflows");
                let operands = operands.iter().map(|operand| self.expression(operand)).join(", ");
                let result = self.place(result, Touch::Write);
                format!("{} = __builtin_{name}_overflow({operands}, &{result});", self.place(overflows, Touch::Write))
            }
            Stmt::ComplexProduct { factors, product } => self.complex_product(factors, product),
            Stmt::Call(arguments, body) => {
                let points = arguments.iter().map(|(pointer, offset)| Stmt::Point(*pointer, offset.clone()));
                self.braces(&points.chain(body.iter().cloned()).collect_vec(), depth)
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

    fn complex_product(&mut self, factors: &[[Expr; 2]; 2], product: &[Place; 2]) -> String {
        let ty = self.program.type_at(&product[0]);
        let [left, right] = factors.each_ref().map(|parts| {
            let parts = parts.iter().map(|part| format!("({ty}){}", self.operand(part))).join(", ");
            format!("__builtin_complex({parts})")
        });
        let [real, imaginary] = product.each_ref().map(|part| self.place(part, Touch::Write));
        format!("{{ {ty} _Complex z = {left} * {right}; {real} = __real__ z; {imaginary} = __imag__ z; }}")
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
        let array = self.array(id);
        if !array.is_argument() {
            return self.own_element(id, &access.index, touch);
        }
        let base = match &access.base {
            Base::Array(_) => {
                self.used.arrays.insert(id);
                format!("a{}", id.0)
            }
            Base::Pointer(pointer) => self.pointer(*pointer),
            Base::Row(_, row) => self.access(row, None, Touch::Read),
        };
        let element = format!("{base}[{}]", self.offset(&access.index, Self::expression));
        let (text, ty) = match field {
            Some(field) => (element + &member(&array, field), array.field_type(field).to_string()),
            None => (element, self.element_type(id)),
        };
        match self.style {
            Style::Plain => text,
            Style::Probe => format!("(*({ty} *)touch({}, &{text}, sizeof({ty}), {}))", id.0, touch as u8),
        }
    }

    fn own_element(&mut self, id: ArrayId, index: &Expr, touch: Touch) -> String {
        if !self.in_scope.contains(&id) {
            self.undeclared.insert(id);
        }
        let index = self.offset(index, Self::expression);
        match self.style {
            Style::Plain => format!("a{}[{index}]", id.0),
            Style::Probe => format!("TRACKED(a{}, {index}, {})", id.0, touch as u8),
        }
    }

    /// Fortran may evaluate both sides of a choice, so its probe does.
    fn after_evaluating(&self, skippable: &[&str], text: String) -> String {
        if self.program.language == Language::C {
            return text;
        }
        format!("({}, {text})", skippable.join(", "))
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
        let binds_loosely = matches!(
            expr,
            Expr::Offset(_) | Expr::NotAt(..) | Expr::Given(_) | Expr::HasRow(_) | Expr::Binary(..) | Expr::Select(..)
        );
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
            Expr::Given(array) => {
                self.used.arrays.insert(*array);
                format!("a{} != 0", array.0)
            }
            Expr::HasRow(row) => format!("{} != 0", self.access(row, None, Touch::Read)),
            Expr::Cast(_, value) => format!("({ty}){}", self.converted(value, ty, Self::operand)),
            Expr::Unary(Unary::Not, value) => format!("!{}", self.operand(value)),
            Expr::Unary(Unary::Negate, value) => format!("-{}", self.operand(value)),
            Expr::Unary(Unary::Abs, value) => format!("__builtin_fabs{suffix}({})", self.expression(value)),
            Expr::Unary(Unary::Math(name @ ("lrint" | "lround")), value) => {
                format!("({ty})__builtin_{name}{suffix}({})", self.expression(value))
            }
            Expr::Unary(Unary::Math(name), value) => format!("__builtin_{name}{suffix}({})", self.expression(value)),
            Expr::Binary(operator, left, right) => {
                let (left, right) = (self.operand(left), self.operand(right));
                match spelling(*operator) {
                    (_, Some(check)) if self.style == Style::Probe && !ty.is_float() => {
                        format!("checked_{check}_{ty}({left}, {right})")
                    }
                    (symbol @ ("&&" | "||"), _) => self.after_evaluating(&[&right], format!("{left} {symbol} {right}")),
                    (symbol, _) => format!("{left} {symbol} {right}"),
                }
            }
            Expr::Select(condition, then, otherwise) => {
                let [condition, then, otherwise] = [condition, then, otherwise].map(|part| self.operand(part));
                self.after_evaluating(&[&then, &otherwise], format!("{condition} ? {then} : {otherwise}"))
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
        Binary::Rem => ("%", Some("rem")),
        Binary::Shl => ("<<", Some("shl")),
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
