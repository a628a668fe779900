//! The rules and tokens that only the Tonel grammar has. Sends, cascades and pragmas are converted as Sysmel's are.

use super::concrete::{Kind, Piece};
use super::convert::{Converter, Part};
use super::literal::{self, Complaint};
use crate::Diagnostic;
use crate::syntax::smalltalk::RETURN;
use crate::syntax::{Body, Literal, NodeId, NodeKind};
use num_bigint::BigInt;
use num_traits::ToPrimitive;

/// The largest exponent of an integer, whose digits are all computed.
const MAX_EXPONENT: i32 = 10_000;

impl Converter<'_> {
    pub fn smalltalk_rule(&mut self, piece: Piece, parts: &[Part]) -> Option<NodeKind> {
        Some(match piece.kind {
            Kind::Definition => {
                NodeKind::Apply { callee: self.term(parts[0]), arguments: self.terms(&parts[1..]), keyword: false }
            }
            Kind::Entry => NodeKind::Association { key: self.term(parts[0]), value: Some(self.term(parts[2])) },
            Kind::Method => self.method(piece, parts),
            Kind::Parameter => NodeKind::Parameter { name: self.selector(parts[0]), ty: None, for_all: false },
            Kind::Body => self.body(parts),
            Kind::Block => {
                let is_header = |part: &Part| matches!(part.piece.kind, Kind::Parameter | Kind::Mark);
                let (header, rest) = parts.split_at(parts.iter().take_while(|part| is_header(part)).count());
                let body = self.body(rest);
                let body = self.ast.add(body, self.span(piece));
                NodeKind::Lambda { parameters: self.terms(header), variadic: false, result: None, body }
            }
            Kind::Temporaries => NodeKind::Array(self.terms(parts)),
            Kind::Return => {
                let value = self.term(parts[1]);
                self.ast.keyword_call(RETURN, &[value], self.span(parts[0].piece))
            }
            Kind::ByteArray => self.bytes(parts),
            _ => return None,
        })
    }

    fn method(&mut self, piece: Piece, parts: &[Part]) -> NodeKind {
        let (map, parts) = match parts[0].node {
            Some(map) => (map, &parts[1..]),
            None => (self.ast.add(NodeKind::Dictionary(Default::default()), self.span(piece)), parts),
        };
        let [class, side @ .., arrow, pattern, body] = parts else { unreachable!("the grammar gives these parts") };
        let mut receiver = self.term(*class);
        if let [side] = side {
            receiver = self.ast.add_send(receiver, side.piece.text(self.text), &[], self.span(side.piece));
        }
        let arguments = [map, self.term(*pattern), self.term(*body)];
        NodeKind::Send { receiver, selector: self.selector(*arrow), arguments: self.ast.add_list(&arguments) }
    }

    fn body(&mut self, parts: &[Part]) -> NodeKind {
        let (mut pragmas, mut temporaries, mut statements) = (Vec::new(), Vec::new(), Vec::new());
        for &part in parts.iter().filter(|part| part.piece.kind != Kind::Mark) {
            let node = self.term(part);
            match part.piece.kind {
                Kind::Pragma => pragmas.push(node),
                Kind::Temporaries => temporaries.extend(self.ast.children(node)),
                _ => statements.push(node),
            }
        }
        self.ast.sequence(Body { pragmas: &pragmas, temporaries: &temporaries, statements: &statements })
    }

    fn bytes(&mut self, parts: &[Part]) -> NodeKind {
        let bytes = self.terms(parts);
        let is_byte = |&node: &NodeId| matches!(self.ast[node].kind, NodeKind::Literal(Literal::Integer(0..=255)));
        if let Some(&wrong) = self.ast.list(bytes).iter().find(|node| !is_byte(node)) {
            self.errors.push(Diagnostic::error(self.ast[wrong].span, "a byte is an integer from 0 to 255"));
        }
        NodeKind::ByteArray(bytes)
    }

    pub fn smalltalk_token(&mut self, piece: Piece) -> Result<NodeKind, Complaint> {
        let token = piece.text(self.text);
        let name = token.trim_start_matches('#');
        Ok(NodeKind::Literal(match piece.kind {
            Kind::Integer => return self.number(piece),
            Kind::Character => Literal::Character(token.chars().next_back().map_or(0, u32::from)),
            Kind::String => Literal::String(self.ast.texts.push(quoted(token).into())),
            Kind::Symbol if name.starts_with('\'') => Literal::Symbol(self.ast.symbols.intern(&quoted(name))),
            Kind::StonString => Literal::String(self.ast.texts.push(literal::quoted(token).into())),
            Kind::StonSymbol if name.starts_with('\'') => {
                Literal::Symbol(self.ast.symbols.intern(&literal::quoted(name)))
            }
            Kind::Symbol | Kind::StonSymbol => Literal::Symbol(self.ast.symbols.intern(name)),
            _ => return Ok(NodeKind::Identifier(self.ast.symbols.intern(token))),
        }))
    }

    fn number(&mut self, piece: Piece) -> Result<NodeKind, Complaint> {
        let token = piece.text(self.text);
        if let Ok(plain) = token.parse() {
            return Ok(NodeKind::Literal(Literal::Integer(plain)));
        }
        let scaled = token.split_once('s').filter(|_| !token.contains('r'));
        let literal = match number(scaled.map_or(token, |(digits, _)| digits))? {
            Number::Integer(value) => self.integer(value),
            Number::Float(value) => Literal::Float(value),
        };
        let Some((_, scale)) = scaled else { return Ok(NodeKind::Literal(literal)) };
        let span = self.span(piece);
        let [receiver, scale] = [literal, self.integer(literal::integer(scale)?)].map(NodeKind::Literal);
        let [receiver, scale] = [receiver, scale].map(|kind| self.ast.add(kind, span));
        let selector = self.ast.add_symbol("asScaledDecimal:", span);
        Ok(NodeKind::Send { receiver, selector, arguments: self.ast.add_list(&[scale]) })
    }
}

pub enum Number {
    Integer(BigInt),
    Float(f64),
}

/// The value of a text that is one number.
pub fn smalltalk_number(text: &str) -> Option<Number> {
    let is_number = text.strip_prefix('-').unwrap_or(text).starts_with(|first: char| first.is_ascii_digit());
    number(text).ok().filter(|_| is_number)
}

/// `1e3` is an integer. In `16r1e3` the `e` is a digit.
fn number(token: &str) -> Result<Number, Complaint> {
    let is_negative = token.starts_with('-') != token.contains("r-");
    let unsigned = token.trim_start_matches('-').replace("r-", "r").replace('_', "");
    let radix = unsigned.split_once('r').map_or(10, |(radix, _)| radix.parse().unwrap_or(0));
    let marks: &[char] = if radix <= 10 { &['e', 'd', 'q'] } else { &[] };
    let (mantissa, exponent) = unsigned.split_once(marks).unwrap_or((&unsigned, "0"));
    let exponent = exponent.parse::<i32>().ok().filter(|exponent| exponent.unsigned_abs() <= MAX_EXPONENT as u32);
    let exponent = exponent.ok_or_else(|| ("this exponent is out of range".to_owned(), "it may be at most 10000"))?;
    let places = mantissa.split_once('.').map(|(_, fraction)| fraction.len() as i32);
    let digits = literal::integer(&mantissa.replace('.', ""))
        .map_err(|(message, _)| (message, "a radix is from 2 to 36, and each digit is less than it: `16rFF`"))?;
    if places.is_none() && exponent >= 0 {
        let magnitude = digits * BigInt::from(radix).pow(exponent as u32);
        return Ok(Number::Integer(if is_negative { -magnitude } else { magnitude }));
    }
    let scale = exponent - places.unwrap_or(0);
    let magnitude = match radix {
        10 => literal::float(&format!("{digits}e{scale}"))?,
        _ => digits.to_f64().unwrap_or(f64::INFINITY) * libm::pow(radix.into(), scale.into()),
    };
    Ok(Number::Float(if is_negative { -magnitude } else { magnitude }))
}

/// What stands between a string's quotes, with the same line ends on every system.
fn quoted(token: &str) -> String {
    token[1..token.len() - 1].replace("''", "'").replace("\r\n", "\n")
}
