//! Evaluates C's constant expressions, in C's types: for the lengths of arrays, and for simulation.
//!
//! Invariant: the answer is `None` wherever it would take a header to know it, and wherever C has none.

use super::literals::{unescaped, value_text};
use super::tokens::{Tokens, is_word};
use crate::slang::Translator;
use Primitive::*;
use smelt_tast::{Primitive, Scalar, TypeId, common_scalar, fold, promoted};

/// From loosest to tightest. The first `LOGICAL_LEVELS` work on truths.
const OPERATORS: &[&[(&str, Primitive)]] = &[
    &[("||", Or)],
    &[("&&", And)],
    &[("|", Or)],
    &[("^", Xor)],
    &[("&", And)],
    &[("==", Equal), ("!=", NotEqual)],
    &[("<", Less), ("<=", LessOrEqual), (">", Greater), (">=", GreaterOrEqual)],
    &[("<<", ShiftLeft), (">>", ShiftRight)],
    &[("+", Add), ("-", Subtract)],
    &[("*", Multiply), ("/", Divide), ("%", Remainder)],
];
const LOGICAL_LEVELS: usize = 2;
const DEEPEST: usize = 64;

#[derive(Clone, Copy)]
pub struct Number {
    scalar: Scalar,
    /// As `fold` holds it. `None` where C gives it no value, which is harmless in an operand that is not evaluated.
    word: Option<u64>,
    /// It has been cast to a pointer, whose arithmetic is not done here.
    is_address: bool,
}

impl Number {
    fn new(scalar: Scalar, word: Option<u64>) -> Number {
        Number { scalar, word, is_address: false }
    }

    pub fn converted(self, to: Scalar) -> Option<u64> {
        Some(fold::convert(self.scalar, to, self.word?))
    }

    pub fn integer(self) -> Option<i128> {
        match self.scalar {
            Scalar::Integer { signed: true, .. } => Some((self.word? as i64).into()),
            Scalar::Float { .. } => None,
            _ => Some(self.word?.into()),
        }
    }

    fn truth(self) -> Option<bool> {
        Some(fold::binary(NotEqual, self.scalar, self.word?, 0)? != 0)
    }

    fn prefixed(self, primitive: Primitive) -> Number {
        let scalar = promoted(self.scalar);
        Number::new(scalar, self.converted(scalar).and_then(|word| fold::unary(primitive, scalar, word)))
    }
}

pub struct Reader<'r, 'a, 't> {
    pub translator: &'r mut Translator<'a>,
    pub tokens: Tokens<'t>,
    /// In an `#if`, every integer has 64 bits, and a name that nothing defines is 0.
    is_condition: bool,
    depth: usize,
}

impl Translator<'_> {
    pub(super) fn read_constant<T>(
        &mut self,
        text: &str,
        is_condition: bool,
        read: impl FnOnce(&mut Reader) -> Option<T>,
    ) -> Option<T> {
        let mut reader = Reader { translator: self, tokens: Tokens::new(text), is_condition, depth: 0 };
        read(&mut reader).filter(|_| reader.tokens.peek().is_empty())
    }

    pub fn evaluate_integer(&mut self, text: &str) -> Option<i128> {
        self.read_constant(text, false, |reader| reader.expression()?.integer())
    }

    /// What an `#if` decides when the C compiler is given no definitions.
    pub fn evaluate_condition(&mut self, text: &str) -> Option<bool> {
        self.read_constant(text, true, |reader| Some(reader.expression()?.integer()? != 0))
    }
}

impl Reader<'_, '_, '_> {
    pub fn expression(&mut self) -> Option<Number> {
        let first = self.operators(0)?;
        if !self.tokens.eat("?") {
            return Some(first);
        }
        let then = self.nested(Self::expression).filter(|_| self.tokens.eat(":"))?;
        let otherwise = self.nested(Self::expression)?;
        let scalar = common_scalar(then.scalar, otherwise.scalar);
        let word = first.truth().and_then(|holds| if holds { then } else { otherwise }.converted(scalar));
        Some(Number { scalar, word, is_address: then.is_address || otherwise.is_address })
    }

    fn nested(&mut self, read: fn(&mut Self) -> Option<Number>) -> Option<Number> {
        self.depth += 1;
        let number = if self.depth > DEEPEST { None } else { read(self) };
        self.depth -= 1;
        number
    }

    fn operators(&mut self, level: usize) -> Option<Number> {
        let Some(operators) = OPERATORS.get(level) else { return self.operand() };
        let mut left = self.operators(level + 1)?;
        while let Some(&(_, primitive)) = operators.iter().find(|(token, _)| self.tokens.eat(token)) {
            let right = self.operators(level + 1)?;
            left = match level < LOGICAL_LEVELS {
                true if left.truth() == Some(primitive == Or) => self.boolean(left.truth()),
                true => self.boolean(left.truth().and(right.truth())),
                false if left.is_address || right.is_address => return None,
                false => self.operate(primitive, left, right),
            };
        }
        Some(left)
    }

    fn operate(&self, primitive: Primitive, left: Number, right: Number) -> Number {
        if matches!(primitive, ShiftLeft | ShiftRight) {
            let scalar = promoted(left.scalar);
            let shift = |(word, count)| fold::c_operator(primitive, &[(scalar, word), (right.scalar, count)], scalar);
            return Number::new(scalar, left.word.zip(right.word).and_then(shift));
        }
        let scalar = common_scalar(left.scalar, right.scalar);
        let words = left.converted(scalar).zip(right.converted(scalar));
        let word = words.and_then(|(left, right)| fold::binary(primitive, scalar, left, right));
        match primitive {
            Equal | NotEqual | Less | LessOrEqual | Greater | GreaterOrEqual => Number::new(self.int(), word),
            _ => Number::new(scalar, word),
        }
    }

    fn int(&self) -> Scalar {
        Scalar::Integer { bits: if self.is_condition { 64 } else { 32 }, signed: true }
    }

    fn boolean(&self, truth: Option<bool>) -> Number {
        Number::new(self.int(), truth.map(u64::from))
    }

    fn operand(&mut self) -> Option<Number> {
        Some(match self.tokens.take() {
            "-" => self.nested(Self::operand)?.prefixed(Negate),
            "+" => self.nested(Self::operand)?,
            "~" => self.nested(Self::operand)?.prefixed(Not),
            "!" => {
                let truth = self.nested(Self::operand)?.truth();
                self.boolean(truth.map(|truth| !truth))
            }
            "(" if self.translator.starts_type(self.tokens.peek()) => {
                let (ty, number) = (self.type_name()?, self.nested(Self::operand)?);
                let is_address = self.translator.is_pointer(ty);
                let scalar = self.translator.scalar(if is_address { self.translator.c.unsigned_word } else { ty })?;
                Number { scalar, word: number.converted(scalar), is_address }
            }
            "(" => self.nested(Self::expression).filter(|_| self.tokens.eat(")"))?,
            "sizeof" if self.tokens.eat("(") => {
                let (ty, translator) = (self.type_name()?, &*self.translator);
                let has_size = ty != TypeId::VOID && translator.is_settled(ty) && translator.has_layout(ty);
                let size = has_size.then(|| translator.program.layouts().of(ty).size);
                Number::new(translator.scalar(translator.c.unsigned_word)?, size)
            }
            "defined" => {
                let (is_bracketed, name) = (self.tokens.eat("("), self.tokens.take());
                let is_whole = is_word(name) && (!is_bracketed || self.tokens.eat(")"));
                self.boolean(Some(self.macro_text(name).filter(|_| is_whole)?.is_some()))
            }
            name if is_word(name) => {
                let text = self.macro_text(name)?.or(self.is_condition.then(|| "0".into()))?;
                self.translator.read_constant(&text, self.is_condition, |reader| reader.expression())?
            }
            token if token.starts_with('\'') => self.character(token)?,
            token => self.integer(token).or_else(|| float(token))?,
        })
    }

    /// What follows a cast's opening parenthesis.
    pub fn type_name(&mut self) -> Option<TypeId> {
        let declared = self.translator.declaration(&mut self.tokens, self.depth)?;
        self.tokens.expect(")").map(|()| declared.ty)
    }

    /// `None` for a name that the C compiler itself may define, and `Some(None)` for one that nothing defines.
    fn macro_text(&self, name: &str) -> Option<Option<String>> {
        match self.translator.macro_value(name) {
            Some(value) => value_text(&value).map(Some),
            None if name == "NULL" => Some(Some("0".into())),
            None if name.starts_with('_') => None,
            None => Some(None),
        }
    }

    fn character(&self, token: &str) -> Option<Number> {
        let [byte] = unescaped(token.strip_prefix('\'')?.strip_suffix('\'')?)[..] else { return None };
        let code = self.translator.wrapped(self.translator.c.named["char"], byte.into())?;
        Some(Number::new(self.int(), Some(code as u64)))
    }

    /// It has the first type that holds it, of those that its suffix and its radix allow.
    fn integer(&self, token: &str) -> Option<Number> {
        let token = token.to_ascii_lowercase();
        let (digits, suffix) = token.split_at(token.trim_end_matches(['u', 'l']).len());
        let word = match digits.strip_prefix("0x") {
            Some(hexadecimal) => u64::from_str_radix(hexadecimal, 16).ok()?,
            None => u64::from_str_radix(digits, if digits.starts_with('0') { 8 } else { 10 }).ok()?,
        };
        let least = match suffix.matches('l').count() {
            0 if !self.is_condition => 32,
            1 if !self.is_condition => self.translator.program.target.long_size * 8,
            _ => 64,
        };
        let is_unsigned = suffix.contains('u');
        let fits = |&(bits, signed): &(u8, bool)| {
            let is_allowed = if signed { !is_unsigned } else { is_unsigned || digits.starts_with('0') };
            is_allowed && bits >= least && word <= u64::MAX >> (64 - bits + u8::from(signed))
        };
        let (bits, signed) = [(32, true), (32, false), (64, true), (64, false)].into_iter().find(fits)?;
        Some(Number::new(Scalar::Integer { bits, signed }, Some(word)))
    }
}

fn float(token: &str) -> Option<Number> {
    let (bits, value) = match token.strip_suffix(['f', 'F']) {
        _ if !token.contains(['.', 'e', 'E']) => return None,
        Some(digits) => (32, digits.parse::<f32>().ok()?.into()),
        None => (64, token.parse::<f64>().ok()?),
    };
    Some(Number::new(Scalar::Float { bits }, Some(value.to_bits())))
}
