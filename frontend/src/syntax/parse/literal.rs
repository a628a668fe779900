//! The values of literal tokens. An error is a message, with some help.

use num_bigint::BigInt;

/// The time to read a number grows with the square of its length.
const MAX_DIGITS: usize = 100_000;

pub type Complaint = (String, &'static str);

pub fn integer(token: &str) -> Result<BigInt, Complaint> {
    let unsigned = token.trim_start_matches(['+', '-']).replace('_', "");
    let (radix, digits) = match unsigned.split_once(['r', 'R']) {
        None => (10, &*unsigned),
        Some((radix, digits)) => match radix.parse() {
            Ok(radix @ 2..=36) => (radix, digits),
            _ => return Err(("this radix is not between 2 and 36".into(), "hexadecimal is written `16rFF`")),
        },
    };
    if let Some(wrong) = digits.chars().find(|digit| !digit.is_digit(radix)) {
        let help = match wrong {
            '0'..='9' => "each digit must be less than the radix",
            _ => "after a number with a radix, a suffix needs a space: `16rFF u8`",
        };
        return Err((format!("`{wrong}` is not a digit in radix {radix}"), help));
    }
    if digits.len() > MAX_DIGITS {
        return Err((format!("this number has more than {MAX_DIGITS} digits"), "compute it, or read it from a file"));
    }
    let magnitude = BigInt::parse_bytes(digits.as_bytes(), radix)
        .ok_or_else(|| ("this number has a radix but no digits".to_owned(), "the digits follow the `r`: `16rFF`"))?;
    Ok(if token.starts_with('-') { -magnitude } else { magnitude })
}

pub fn float(token: &str) -> Result<f64, Complaint> {
    match token.replace('_', "").parse::<f64>() {
        Ok(value) if value.is_finite() => Ok(value),
        Ok(_) => Err(("this number is too large for a `Float64`".into(), "the largest is about 1.8e308")),
        Err(_) => Err(("this number's exponent has no digits".into(), "an exponent is written as in `1.5e-3`")),
    }
}

pub fn character(token: &str) -> Result<u32, Complaint> {
    let content = quoted(token);
    let mut characters = content.chars();
    match (characters.next(), characters.next()) {
        (only, None) => Ok(only.map_or(0, u32::from)),
        _ => Err(("a character literal holds one character".into(), "a string is written in double quotes")),
    }
}

/// What stands between a token's quotes, with its escapes decoded, and with the same line ends on every system.
pub fn quoted(token: &str) -> String {
    let inside = token[1..token.len() - 1].replace("\r\n", "\n");
    let mut characters = inside.chars();
    let mut decoded = String::with_capacity(inside.len());
    while let Some(character) = characters.next() {
        decoded.push(match character {
            '\\' => match characters.next().unwrap_or('\\') {
                'n' => '\n',
                'r' => '\r',
                't' => '\t',
                other => other,
            },
            plain => plain,
        });
    }
    decoded
}
