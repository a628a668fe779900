//! The formats of `printf`.

use super::Foreign;
use crate::eval::stack::Fault;
use smelt_tast::Scalar;

/// Wider fields than this are surely a mistake.
const WIDEST: usize = 1 << 24;

/// What stands between a `%` and its letter.
struct Directive<'a> {
    flags: &'a [u8],
    width: usize,
    left_aligned: bool,
    precision: Option<usize>,
    bits: u8,
}

fn take_while<'a>(rest: &mut &'a [u8], among: &[u8]) -> &'a [u8] {
    let taken;
    (taken, *rest) = rest.split_at(rest.iter().take_while(|byte| among.contains(byte)).count());
    taken
}

impl Foreign<'_> {
    /// The text that the format at this argument makes of the arguments after it.
    pub(super) fn formatted(&self, format: usize) -> Result<Vec<u8>, Fault> {
        let (mut rest, mut next, mut text) = (self.string(format)?, format, Vec::new());
        let mut argument = || {
            next += 1;
            self.argument(next)
        };
        while let Some(&byte) = rest.split_off_first() {
            if byte != b'%' {
                text.push(byte);
                continue;
            }
            let directive = self.directive(&mut rest, &mut argument)?;
            match rest.split_off_first().copied().unwrap_or(b' ') {
                b'%' => text.push(b'%'),
                b'c' => directive.pad(&mut text, "", &[argument()? as u8], false),
                b's' => {
                    let limit = directive.precision.map_or(u64::MAX, |limit| limit as u64);
                    directive.pad(&mut text, "", self.machine.heap.c_string(argument()?, limit)?, false)
                }
                b'p' => directive.pad(&mut text, "0x", format!("{:x}", argument()?).as_bytes(), false),
                letter @ (b'd' | b'i' | b'u' | b'o' | b'x' | b'X') => directive.integer(&mut text, letter, argument()?),
                letter @ (b'f' | b'F' | b'e' | b'E' | b'g' | b'G') => {
                    directive.float(&mut text, letter, f64::from_bits(argument()?))
                }
                letter => return Err(Fault::NeedsC(format!("format `%{}`", letter.escape_ascii()).into())),
            }
        }
        Ok(text)
    }

    fn directive<'a>(
        &self,
        rest: &mut &'a [u8],
        argument: &mut impl FnMut() -> Result<u64, Fault>,
    ) -> Result<Directive<'a>, Fault> {
        let mut number = |rest: &mut &[u8]| -> Result<i64, Fault> {
            let digit = |sum: i64, digit: &u8| sum.saturating_mul(10).saturating_add((digit - b'0').into());
            let number = match take_while(rest, b"*") {
                [] => take_while(rest, b"0123456789").iter().fold(0, digit),
                _ => (argument()? as i32).into(),
            };
            if number.unsigned_abs() > WIDEST as u64 { Err(Fault::OutOfMemory) } else { Ok(number) }
        };
        let (flags, width) = (take_while(rest, b"-+ #0"), number(rest)?);
        let precision = if take_while(rest, b".").is_empty() { None } else { number(rest)?.try_into().ok() };
        let target = &self.program.target;
        let bits = match take_while(rest, b"hljzt") {
            b"" => target.int_bits(),
            b"hh" => 8,
            b"h" => 16,
            b"l" => target.long_size * 8,
            b"z" | b"t" => target.pointer_bits(),
            _ => 64,
        };
        let left_aligned = width < 0 || flags.contains(&b'-');
        Ok(Directive { flags, width: width.unsigned_abs() as usize, left_aligned, precision, bits })
    }
}

impl Directive<'_> {
    fn has(&self, flag: u8) -> bool {
        self.flags.contains(&flag)
    }

    fn sign(&self, negative: bool) -> &'static str {
        match () {
            _ if negative => "-",
            _ if self.has(b'+') => "+",
            _ if self.has(b' ') => " ",
            _ => "",
        }
    }

    fn pad(&self, text: &mut Vec<u8>, prefix: &str, body: &[u8], takes_zeros: bool) {
        let padding = |byte| vec![byte; self.width.saturating_sub(prefix.len() + body.len())];
        text.extend(match () {
            _ if self.left_aligned => [prefix.as_bytes(), body, &padding(b' ')].concat(),
            _ if takes_zeros && self.has(b'0') => [prefix.as_bytes(), &padding(b'0'), body].concat(),
            _ => [&padding(b' '), prefix.as_bytes(), body].concat(),
        });
    }

    fn integer(&self, text: &mut Vec<u8>, letter: u8, word: u64) {
        let signed = matches!(letter, b'd' | b'i');
        let value = Scalar::Integer { bits: self.bits, signed }.wrap(word as i64);
        let marked = |mark| if self.has(b'#') && value != 0 { mark } else { "" };
        let (prefix, mut digits) = match letter {
            b'x' => (marked("0x"), format!("{value:x}")),
            b'X' => (marked("0X"), format!("{value:X}")),
            b'o' => ("", format!("{}{value:o}", marked("0"))),
            b'u' => ("", (value as u64).to_string()),
            _ => (self.sign(value < 0), value.unsigned_abs().to_string()),
        };
        match self.precision {
            Some(0) if value == 0 && !(letter == b'o' && self.has(b'#')) => digits.clear(),
            Some(least) => digits.insert_str(0, &"0".repeat(least.saturating_sub(digits.len()))),
            None => {}
        }
        self.pad(text, prefix, digits.as_bytes(), self.precision.is_none());
    }

    fn float(&self, text: &mut Vec<u8>, letter: u8, value: f64) {
        // Rust takes no greater precision, and no float has that many digits.
        let (size, precision) = (value.abs(), self.precision.unwrap_or(6).min(60_000));
        let scientific = |places: usize| {
            let spelt = format!("{size:.places$e}");
            let (digits, exponent) = spelt.split_once('e').unwrap_or((&spelt, "0"));
            (digits.to_string(), exponent.parse::<i32>().ok())
        };
        let (mut digits, exponent) = match letter.to_ascii_lowercase() {
            _ if !value.is_finite() => (size.to_string().to_lowercase(), None),
            b'f' => (format!("{size:.precision$}"), None),
            b'e' => scientific(precision),
            _ => {
                let places = precision.max(1) - 1;
                let (mut digits, exponent) = match scientific(places) {
                    (_, Some(exponent)) if (-4..=places as i32).contains(&exponent) => {
                        (format!("{size:.*}", (places as i32 - exponent) as usize), None)
                    }
                    spelt => spelt,
                };
                if digits.contains('.') && !self.has(b'#') {
                    digits.truncate(digits.trim_end_matches('0').trim_end_matches('.').len());
                }
                (digits, exponent)
            }
        };
        if self.has(b'#') && value.is_finite() && !digits.contains('.') {
            digits.push('.');
        }
        digits.extend(exponent.map(|exponent| format!("e{exponent:+03}")));
        if letter.is_ascii_uppercase() {
            digits.make_ascii_uppercase();
        }
        self.pad(text, self.sign(value.is_sign_negative()), digits.as_bytes(), value.is_finite());
    }
}
