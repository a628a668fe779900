//! C's literals: how a value is written, and what a string's escapes mean.

use crate::slang::Value;
use num_traits::ToPrimitive;

/// The bytes that C makes of the inside of a string or a character literal.
pub fn unescaped(text: &str) -> Vec<u8> {
    let (mut bytes, mut rest) = (Vec::new(), text.as_bytes());
    while let Some((&first, after)) = rest.split_first() {
        rest = after;
        let (b'\\', Some(&letter)) = (first, rest.first()) else {
            bytes.push(first);
            continue;
        };
        let (skipped, radix, most) = if letter == b'x' { (1, 16, usize::MAX) } else { (0, 8, 3) };
        let digits: Vec<u32> =
            rest[skipped..].iter().take(most).map_while(|&c| char::from(c).to_digit(radix)).collect();
        rest = &rest[(skipped + digits.len()).max(1)..];
        bytes.push(match b"abefnrtv".iter().position(|&known| known == letter) {
            Some(index) => b"\x07\x08\x1b\x0c\n\r\t\x0b"[index],
            None if digits.is_empty() => letter,
            None => digits.iter().fold(0u32, |number, digit| number.wrapping_mul(radix).wrapping_add(*digit)) as u8,
        });
    }
    bytes
}

/// A number as C writes it, with the suffix that gives it the type that Slang does.
pub fn integer_text(number: i128, is_hexadecimal: bool) -> String {
    let suffix = match number {
        -0x8000_0000..0x8000_0000 => "",
        0x8000_0000..0x1_0000_0000 => "U",
        0x8000_0000_0000_0000.. => "ULL",
        _ => "LL",
    };
    match number {
        -0x8000_0000 | -0x8000_0000_0000_0000 => format!("({}{suffix} - 1)", number + 1),
        ..0 => format!("({number}{suffix})"),
        10.. if is_hexadecimal => format!("0x{number:X}{suffix}"),
        _ => format!("{number}{suffix}"),
    }
}

fn string_text(text: &str) -> String {
    let escape = |byte: u8| match byte {
        b'"' | b'\\' | b'?' => format!("\\{}", char::from(byte)),
        b'\n' => "\\n".into(),
        b' '..=b'~' => char::from(byte).into(),
        _ => format!("\\{byte:03o}"),
    };
    format!("\"{}\"", unescaped(text).into_iter().map(escape).collect::<String>())
}

pub fn value_text(value: &Value) -> Option<String> {
    Some(match value {
        Value::Nil => "0".into(),
        Value::Boolean(truth) => u8::from(*truth).to_string(),
        Value::Integer(number) => {
            let number = number.to_i128()?;
            integer_text(number, number >= 1 << 16 && number.trailing_zeros().max(number.trailing_ones()) >= 12)
        }
        Value::Float(number) if !number.is_finite() => {
            format!("({:?} / 0.0)", if number.is_nan() { 0.0 } else { number.signum() })
        }
        Value::Float(number) if number.is_sign_negative() => format!("({number:?})"),
        Value::Float(number) => format!("{number:?}"),
        Value::Character(code) => code.to_string(),
        Value::String(text) | Value::Symbol(text) => string_text(text),
        Value::Array(_) | Value::Other(_) => return None,
    })
}
