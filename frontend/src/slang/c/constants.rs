//! Evaluates C's constant expressions and initialisers: for the lengths of arrays, and for simulation.
//!
//! Invariant: the answer is `None` wherever it would take a header to know it.

use super::literals::unescaped;
use super::tokens::{Tokens, is_word};
use crate::slang::declare::routines::Entity;
use crate::slang::{Translator, Value};
use num_traits::ToPrimitive;
use smelt_tast::{Constant, Scalar, TypeId, TypeKind, fold};

/// From loosest to tightest.
const OPERATORS: &[&[&str]] = &[
    &["||"],
    &["&&"],
    &["|"],
    &["^"],
    &["&"],
    &["==", "!="],
    &["<", "<=", ">", ">="],
    &["<<", ">>"],
    &["+", "-"],
    &["*", "/", "%"],
];
const DEEPEST: usize = 64;

#[derive(Clone, Copy)]
enum Number {
    Integer(i128),
    Float(f64),
}

impl Number {
    fn integer(self) -> Option<i128> {
        match self {
            Number::Integer(number) => Some(number),
            Number::Float(_) => None,
        }
    }

    fn float(self) -> f64 {
        match self {
            Number::Integer(number) => number as f64,
            Number::Float(number) => number,
        }
    }
}

fn literal(token: &str) -> Option<Number> {
    if let Some(inside) = token.strip_prefix('\'').and_then(|rest| rest.strip_suffix('\'')) {
        return unescaped(inside).first().map(|&byte| Number::Integer(byte.into()));
    }
    let digits = token.trim_end_matches(['u', 'U', 'l', 'L']);
    let integer = match digits.strip_prefix("0x").or(digits.strip_prefix("0X")) {
        Some(hexadecimal) => i128::from_str_radix(hexadecimal, 16),
        None => i128::from_str_radix(digits, if digits.starts_with('0') { 8 } else { 10 }),
    };
    integer.ok().map(Number::Integer).or_else(|| token.trim_end_matches(['f', 'F']).parse().ok().map(Number::Float))
}

fn operate(operator: &str, left: Number, right: Number) -> Option<Number> {
    let (Number::Integer(left), Number::Integer(right)) = (left, right) else {
        let (left, right) = (left.float(), right.float());
        let results = [("+", left + right), ("-", left - right), ("*", left * right), ("/", left / right)];
        return results.into_iter().find(|(each, _)| *each == operator).map(|(_, result)| Number::Float(result));
    };
    Some(Number::Integer(match operator {
        "||" => (left != 0 || right != 0).into(),
        "&&" => (left != 0 && right != 0).into(),
        "|" => left | right,
        "^" => left ^ right,
        "&" => left & right,
        "==" => (left == right).into(),
        "!=" => (left != right).into(),
        "<" => (left < right).into(),
        "<=" => (left <= right).into(),
        ">" => (left > right).into(),
        ">=" => (left >= right).into(),
        "<<" => left.checked_shl(right.try_into().ok()?)?,
        ">>" => left.checked_shr(right.try_into().ok()?)?,
        "+" => left.checked_add(right)?,
        "-" => left.checked_sub(right)?,
        "*" => left.checked_mul(right)?,
        "/" => left.checked_div(right)?,
        _ => left.checked_rem(right)?,
    }))
}

struct Reader<'r, 'a, 't> {
    translator: &'r mut Translator<'a>,
    tokens: Tokens<'t>,
    /// In an `#if`, a name that nothing defines is 0.
    is_condition: bool,
    depth: usize,
}

impl<'a> Translator<'a> {
    fn read_constant<T>(
        &mut self,
        text: &str,
        is_condition: bool,
        read: impl FnOnce(&mut Reader) -> Option<T>,
    ) -> Option<T> {
        let mut reader = Reader { translator: self, tokens: Tokens::new(text), is_condition, depth: 0 };
        read(&mut reader).filter(|_| reader.tokens.peek().is_empty())
    }

    pub fn evaluate_integer(&mut self, text: &str) -> Option<i128> {
        self.read_constant(text, false, |reader| reader.expression(0)?.integer())
    }

    /// What an `#if` decides when the C compiler is given no definitions.
    pub fn evaluate_condition(&mut self, text: &str) -> Option<bool> {
        self.read_constant(text, true, |reader| Some(reader.expression(0)?.integer()? != 0))
    }

    pub fn evaluate_initializer(&mut self, text: &str, ty: TypeId) -> Option<Constant> {
        self.read_constant(text, false, |reader| reader.initializer(ty))
    }

    /// The length that an initialiser gives an array that has none.
    pub(super) fn initializer_length(&self, text: &str) -> Option<u64> {
        if let Some(inside) = text.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')) {
            return Some(unescaped(inside).len() as u64 + 1);
        }
        let mut tokens = Tokens::new(text.strip_prefix('{')?.strip_suffix('}')?);
        let parts = std::iter::from_fn(|| {
            Some(tokens.until(",")).filter(|part| !part.is_empty()).inspect(|_| _ = tokens.take())
        });
        Some(parts.count() as u64)
    }
}

impl Reader<'_, '_, '_> {
    fn expression(&mut self, level: usize) -> Option<Number> {
        let Some(operators) = OPERATORS.get(level) else { return self.operand() };
        let mut value = self.expression(level + 1)?;
        while operators.contains(&self.tokens.peek()) {
            value = operate(self.tokens.take(), value, self.expression(level + 1)?)?;
        }
        Some(value)
    }

    fn operand(&mut self) -> Option<Number> {
        self.depth += 1;
        let value = match self.tokens.take() {
            _ if self.depth > DEEPEST => return None,
            "-" => operate("*", Number::Integer(-1), self.operand()?)?,
            "+" => self.operand()?,
            "~" => Number::Integer(!self.operand()?.integer()?),
            "!" => operate("==", Number::Integer(0), self.operand()?)?,
            "(" if self.translator.starts_type(self.tokens.peek()) => {
                let (ty, value) = (self.type_name()?, self.operand()?);
                let whole = value.integer().unwrap_or(value.float() as i128);
                match self.translator.is_float(ty) {
                    true => Number::Float(value.float()),
                    false => Number::Integer(self.translator.wrapped(ty, whole).unwrap_or(whole)),
                }
            }
            "(" => self.expression(0).filter(|_| self.tokens.eat(")"))?,
            "sizeof" if self.tokens.eat("(") => {
                let ty =
                    self.type_name().filter(|&ty| self.translator.is_settled(ty) && self.translator.has_layout(ty))?;
                Number::Integer(self.translator.program.layouts().of(ty).size.into())
            }
            "defined" => {
                let is_bracketed = self.tokens.eat("(");
                let name = self.tokens.take();
                self.tokens.position += usize::from(is_bracketed);
                Number::Integer(self.macro_value(name)?.is_some().into())
            }
            name if is_word(name) => self.macro_value(name)?.or(self.is_condition.then_some(Number::Integer(0)))?,
            token => literal(token)?,
        };
        self.depth -= 1;
        Some(value)
    }

    fn type_name(&mut self) -> Option<TypeId> {
        self.translator
            .declaration(&mut self.tokens, self.depth)
            .filter(|_| self.tokens.eat(")"))
            .map(|declared| declared.ty)
    }

    /// `None` for a name that the C compiler itself may define, and `Some(None)` for one that nothing defines.
    fn macro_value(&self, name: &str) -> Option<Option<Number>> {
        Some(match self.translator.macro_value(name) {
            Some(Value::Integer(number)) => Some(Number::Integer(number.to_i128()?)),
            Some(Value::Boolean(truth)) => Some(Number::Integer(truth.into())),
            Some(Value::Character(code)) => Some(Number::Integer(code.into())),
            Some(Value::Float(number)) => Some(Number::Float(number)),
            Some(Value::Nil) => Some(Number::Integer(0)),
            Some(_) => return None,
            None if name == "NULL" => Some(Number::Integer(0)),
            None if name.starts_with('_') => return None,
            None => None,
        })
    }

    fn initializer(&mut self, ty: TypeId) -> Option<Constant> {
        let types = &self.translator.program.types;
        let fields: Vec<TypeId> = types.fields(ty).iter().map(|field| field.ty).collect();
        match types[ty].kind {
            TypeKind::Array { element, length }
                if self.tokens.peek().starts_with('"') && self.translator.shape(element)?.0 == 8 =>
            {
                Some(self.text()).filter(|text| text.len() as u64 <= length).map(|text| (text, length as usize)).map(
                    |(mut text, length)| {
                        text.resize(length, 0);
                        Constant::Bytes(text.into())
                    },
                )
            }
            TypeKind::Array { element, length } => self.list(std::iter::repeat_n(element, length as usize)),
            TypeKind::Struct(_) if !self.translator.has_bit_fields(ty) => self.list(fields.into_iter()),
            _ => self.scalar(ty),
        }
    }

    fn list(&mut self, types: impl Iterator<Item = TypeId>) -> Option<Constant> {
        self.tokens.expect("{")?;
        let mut parts = Vec::new();
        for ty in types {
            let is_zeroed = self.tokens.peek() == "}" || self.tokens.ahead(1) == "}" && self.tokens.eat("0");
            parts.push(if is_zeroed { self.translator.zero_constant(ty) } else { self.initializer(ty)? });
            self.tokens.eat(",");
        }
        self.tokens.expect("}").map(|()| Constant::Aggregate(parts.into()))
    }

    fn text(&mut self) -> Vec<u8> {
        let mut bytes = Vec::new();
        while let Some(inside) = self.tokens.peek().strip_prefix('"').and_then(|rest| rest.strip_suffix('"')) {
            bytes.extend(unescaped(inside));
            self.tokens.take();
        }
        bytes
    }

    fn scalar(&mut self, ty: TypeId) -> Option<Constant> {
        match self.translator.scalar(ty) {
            Some(Scalar::Float { bits }) => Some(Constant::Float(fold::round(bits, self.expression(0)?.float()))),
            Some(scalar) => {
                let value = self.expression(0)?;
                Some(Constant::Integer(scalar.wrap(value.integer().unwrap_or(value.float() as i128) as i64)))
            }
            None if self.translator.is_pointer(ty) => self.address(),
            None => None,
        }
    }

    fn address(&mut self) -> Option<Constant> {
        while self.translator.starts_type(self.tokens.ahead(1)) && self.tokens.eat("(") {
            self.type_name()?;
        }
        if self.tokens.peek().starts_with('"') {
            return Some(Constant::CString(self.text().into()));
        }
        let is_taken = self.tokens.eat("&");
        let translator = &*self.translator;
        let address = match translator.entities.get(self.tokens.peek()) {
            Some(&Entity::Routine(id)) => Constant::Function(translator.routines[id].function),
            Some(&Entity::Global(id))
                if is_taken || translator.program.types.is_aggregate(translator.program.globals[id].ty) =>
            {
                Constant::Address(id, 0)
            }
            _ => {
                let address = self.expression(0)?.integer()?;
                return Some(self.translator.pointer_constant(address));
            }
        };
        self.tokens.take();
        Some(address)
    }
}
