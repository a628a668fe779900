//! Prints types, declarations and expressions, with the parentheses that C needs and those that compilers ask for.

use crate::syntax::{Declaration, Expr, Type};
use std::fmt::{Display, Formatter, Result, Write};

/// From loosest to tightest.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Level {
    Comma,
    Assignment,
    Conditional,
    Or,
    And,
    Bitwise,
    Comparison,
    Shift,
    Sum,
    Product,
    Prefix,
    Postfix,
}

fn binary_level(operator: &str) -> Level {
    match operator {
        "," => Level::Comma,
        "||" => Level::Or,
        "&&" => Level::And,
        "|" | "^" | "&" => Level::Bitwise,
        "==" | "!=" | "<" | "<=" | ">" | ">=" => Level::Comparison,
        "<<" | ">>" => Level::Shift,
        "+" | "-" => Level::Sum,
        "*" | "/" | "%" => Level::Product,
        _ => Level::Assignment,
    }
}

fn level(expr: &Expr) -> Level {
    match expr {
        Expr::Verbatim(_) => Level::Comma,
        Expr::Binary(operator, ..) => binary_level(operator),
        Expr::Conditional(..) => Level::Conditional,
        Expr::Prefix(..) | Expr::Cast(..) | Expr::SizeOf(_) => Level::Prefix,
        _ => Level::Postfix,
    }
}

/// An expression where nothing looser than this level may stand bare.
struct At<'a>(Level, &'a Expr);

impl Display for At<'_> {
    fn fmt(&self, out: &mut Formatter) -> Result {
        if level(self.1) < self.0 { write!(out, "({})", self.1) } else { self.1.fmt(out) }
    }
}

/// An argument or an initialiser.
pub fn listed(expr: &Expr) -> impl Display {
    At(Level::Assignment, expr)
}

fn operand_level(operator: &str, operand: &Expr, is_left: bool) -> Level {
    let own = binary_level(operator);
    let continues_chain = is_left && matches!(operand, Expr::Binary(inner, ..) if *inner == operator);
    match own {
        Level::Comma | Level::Assignment => own,
        Level::Or | Level::And if level(operand) == own => own,
        Level::Or | Level::And => Level::Comparison,
        Level::Bitwise | Level::Comparison if is_left && matches!(operand, Expr::Prefix("!", _)) => Level::Postfix,
        Level::Bitwise if continues_chain => own,
        Level::Bitwise | Level::Shift => Level::Prefix,
        Level::Comparison => Level::Shift,
        _ if is_left => own,
        Level::Sum => Level::Product,
        _ => Level::Prefix,
    }
}

fn write_list(out: &mut Formatter, parts: impl Iterator<Item = impl Display>) -> Result {
    parts.enumerate().try_for_each(|(index, part)| write!(out, "{}{part}", if index == 0 { "" } else { ", " }))
}

/// A byte inside a string or character literal, quotes apart. Octal escapes cannot swallow the digit after them.
pub fn escaped(byte: u8) -> String {
    match byte {
        b'\\' => "\\\\".into(),
        b'\n' => "\\n".into(),
        b'\r' => "\\r".into(),
        b'\t' => "\\t".into(),
        b' '..=b'~' => char::from(byte).into(),
        _ => format!("\\{byte:03o}"),
    }
}

fn write_string(out: &mut Formatter, bytes: &[u8]) -> Result {
    out.write_char('"')?;
    for (index, &byte) in bytes.iter().enumerate() {
        // Two question marks may start a trigraph.
        if byte == b'"' || (byte == b'?' && bytes[..index].ends_with(b"?")) {
            out.write_char('\\')?;
        }
        out.write_str(&escaped(byte))?;
    }
    out.write_char('"')
}

impl Display for Expr {
    fn fmt(&self, out: &mut Formatter) -> Result {
        match self {
            Expr::Atom(text) | Expr::Verbatim(text) => out.write_str(text),
            Expr::String(bytes) => write_string(out, bytes),
            Expr::Prefix("-", operand) if matches!(**operand, Expr::Prefix("-", _)) => write!(out, "-({operand})"),
            Expr::Prefix(operator, operand) => write!(out, "{operator}{}", At(Level::Prefix, operand)),
            Expr::Postfix(operator, operand) => write!(out, "{}{operator}", At(Level::Postfix, operand)),
            Expr::Binary(operator, left, right) => {
                let left = At(operand_level(operator, left, true), left);
                let right = At(operand_level(operator, right, false), right);
                write!(out, "{left}{}{operator} {right}", if *operator == "," { "" } else { " " })
            }
            Expr::Conditional(condition, then, otherwise) => {
                let condition =
                    At(if level(condition) == Level::Bitwise { Level::Prefix } else { Level::Or }, condition);
                write!(out, "{condition} ? {} : {}", At(Level::Or, then), At(Level::Conditional, otherwise))
            }
            Expr::Cast(ty, operand) => write!(out, "({ty}){}", At(Level::Prefix, operand)),
            Expr::Call(callee, arguments) => {
                write!(out, "{}(", At(Level::Postfix, callee))?;
                write_list(out, arguments.iter().map(listed))?;
                out.write_char(')')
            }
            Expr::Index(base, index) => write!(out, "{}[{}]", At(Level::Postfix, base), listed(index)),
            Expr::Member(base, name) => match &**base {
                Expr::Prefix("*", pointer) => write!(out, "{}->{name}", At(Level::Postfix, pointer)),
                _ => write!(out, "{}.{name}", At(Level::Postfix, base)),
            },
            Expr::SizeOf(ty) => write!(out, "sizeof({ty})"),
            Expr::List(parts) => {
                out.write_char('{')?;
                write_list(out, parts.iter().map(listed))?;
                out.write_char('}')
            }
            Expr::Designated(name, value) => write!(out, ".{name} = {}", listed(value)),
        }
    }
}

fn spaced(first: &str, second: &str) -> String {
    if second.is_empty() { first.to_string() } else { format!("{first} {second}") }
}

fn is_pointer(ty: &Type) -> bool {
    match ty {
        Type::Qualified(_, inner) => is_pointer(inner),
        _ => matches!(ty, Type::Pointer(_)),
    }
}

/// Declares `inner`, a name or what has been built around one, to have this type.
fn declarator(ty: &Type, inner: &str) -> String {
    match ty {
        Type::Named(name) => spaced(name, inner),
        Type::Qualified(qualifier, base) if is_pointer(base) => declarator(base, &spaced(qualifier, inner)),
        Type::Qualified(qualifier, base) => spaced(qualifier, &declarator(base, inner)),
        Type::Pointer(to) if matches!(**to, Type::Array(..) | Type::Function { .. }) => {
            declarator(to, &format!("(*{inner})"))
        }
        Type::Pointer(to) => declarator(to, &format!("*{inner}")),
        Type::Array(element, length) => declarator(element, &format!("{inner}[{length}]")),
        Type::Function { result, parameters, variadic } => {
            let mut parts: Vec<String> = parameters.iter().map(Declaration::head).collect();
            // With no parameter before it, `...` is written as nothing.
            if *variadic && !parts.is_empty() {
                parts.push("...".into());
            }
            let parameters = if parts.is_empty() && !variadic { "void".into() } else { parts.join(", ") };
            declarator(result, &format!("{inner}({parameters})"))
        }
    }
}

impl Display for Type {
    fn fmt(&self, out: &mut Formatter) -> Result {
        out.write_str(&declarator(self, ""))
    }
}

impl Declaration {
    /// All but its value.
    pub fn head(&self) -> String {
        self.specifiers.iter().rev().fold(declarator(&self.ty, &self.name), |rest, first| spaced(first, &rest))
    }
}

impl Display for Declaration {
    fn fmt(&self, out: &mut Formatter) -> Result {
        out.write_str(&self.head())?;
        self.value.iter().try_for_each(|value| write!(out, " = {}", listed(value)))
    }
}
