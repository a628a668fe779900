//! libm, and `abs`.
//!
//! Rust's own float methods call the host's libm, so they agree with a built program to the last bit. The `libm` crate
//! supplies the rest.

use super::Foreign;
use crate::eval::stack::Fault;
use crate::eval::word::{Format, Word};
use smelt_tast::TypeId;

type Unary = (fn(f64) -> f64, fn(f32) -> f32);
type Binary = (fn(f64, f64) -> f64, fn(f32, f32) -> f32);

macro_rules! both {
    ($method:ident) => {
        (f64::$method, f32::$method)
    };
}

fn unary(name: &str) -> Option<Unary> {
    Some(match name {
        "sin" => both!(sin),
        "cos" => both!(cos),
        "tan" => both!(tan),
        "asin" => both!(asin),
        "acos" => both!(acos),
        "atan" => both!(atan),
        "sinh" => both!(sinh),
        "cosh" => both!(cosh),
        "tanh" => both!(tanh),
        "exp" => both!(exp),
        "exp2" => both!(exp2),
        "expm1" => both!(exp_m1),
        "log" => both!(ln),
        "log2" => both!(log2),
        "log10" => both!(log10),
        "log1p" => both!(ln_1p),
        "sqrt" => both!(sqrt),
        "cbrt" => both!(cbrt),
        "fabs" => both!(abs),
        "floor" => both!(floor),
        "ceil" => both!(ceil),
        "trunc" => both!(trunc),
        "round" => both!(round),
        "rint" | "nearbyint" => both!(round_ties_even),
        // Rust works these out by formulas of its own, which are less exact.
        "asinh" => (libm::asinh, libm::asinhf),
        "acosh" => (libm::acosh, libm::acoshf),
        "atanh" => (libm::atanh, libm::atanhf),
        "erf" => (libm::erf, libm::erff),
        "erfc" => (libm::erfc, libm::erfcf),
        "tgamma" => (libm::tgamma, libm::tgammaf),
        "lgamma" => (libm::lgamma, libm::lgammaf),
        _ => return None,
    })
}

fn binary(name: &str) -> Option<Binary> {
    Some(match name {
        "pow" => both!(powf),
        "atan2" => both!(atan2),
        "hypot" => both!(hypot),
        "fmin" => both!(min),
        "fmax" => both!(max),
        "copysign" => both!(copysign),
        "fmod" => (libm::fmod, libm::fmodf),
        "fdim" => (libm::fdim, libm::fdimf),
        "remainder" => (libm::remainder, libm::remainderf),
        "nextafter" => (libm::nextafter, libm::nextafterf),
        _ => return None,
    })
}

impl Foreign<'_> {
    fn float(&self, index: usize) -> Result<f64, Fault> {
        self.argument(index).map(f64::from_bits)
    }

    /// Stores a second result through the second argument.
    fn answer_through(&mut self, ty: TypeId, word: Word) -> Result<(), Fault> {
        let (format, address) = (Format::of(self.program, ty), self.argument(1)?);
        format.write(self.machine.heap.writable(address, format.size() as u64)?, word);
        Ok(())
    }

    pub(super) fn math(&mut self) -> Result<Option<Word>, Fault> {
        let single = self.name.strip_suffix('f').filter(|_| !matches!(self.name, "erf" | "modf"));
        let (name, is_single) = (single.unwrap_or(self.name), single.is_some());
        let value = if let Some((double, single)) = unary(name) {
            if is_single { single(self.float(0)? as f32).into() } else { double(self.float(0)?) }
        } else if let Some((double, single)) = binary(name) {
            let (left, right) = (self.float(0)?, self.float(1)?);
            if is_single { single(left as f32, right as f32).into() } else { double(left, right) }
        } else {
            match name {
                "abs" | "labs" | "llabs" if !is_single => return Ok(Some((self.argument(0)? as i64).unsigned_abs())),
                "lround" | "llround" => return Ok(Some(self.float(0)?.round() as i64 as Word)),
                "lrint" | "llrint" => return Ok(Some(self.float(0)?.round_ties_even() as i64 as Word)),
                "fma" if is_single => {
                    (self.float(0)? as f32).mul_add(self.float(1)? as f32, self.float(2)? as f32).into()
                }
                "fma" => self.float(0)?.mul_add(self.float(1)?, self.float(2)?),
                "ldexp" | "scalbn" => libm::ldexp(self.float(0)?, self.argument(1)? as i32),
                "frexp" => {
                    let (fraction, exponent) = libm::frexp(self.float(0)?);
                    self.answer_through(TypeId::INT32, exponent as Word).map(|()| fraction)?
                }
                "modf" => {
                    let (fraction, whole) = libm::modf(self.float(0)?);
                    let ty = if is_single { TypeId::FLOAT32 } else { TypeId::FLOAT64 };
                    self.answer_through(ty, whole.to_bits()).map(|()| fraction)?
                }
                _ => return Ok(None),
            }
        };
        Ok(Some(value.to_bits()))
    }
}
