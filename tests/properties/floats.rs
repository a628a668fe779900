//! Printing and parsing floats, against Rust's own.

use fastrand::Rng;

/// Rust's shortest digits, as in `-1.5e3`, laid out as C's `%g` would.
fn laid_out(scientific: String) -> String {
    let (sign, unsigned) = scientific.split_at(usize::from(scientific.starts_with('-')));
    let (mantissa, exponent) = unsigned.split_once('e').unwrap();
    let (digits, exponent) = (mantissa.replace('.', ""), exponent.parse::<i32>().unwrap());
    match exponent {
        _ if exponent < -4 || exponent >= digits.len().max(6) as i32 => format!("{sign}{mantissa}e{exponent:+03}"),
        ..0 => format!("{sign}0.{}{digits}", "0".repeat(-exponent as usize - 1)),
        _ => match digits.split_at_checked(exponent as usize + 1) {
            Some((whole, fraction)) if !fraction.is_empty() => format!("{sign}{whole}.{fraction}"),
            _ => format!("{sign}{digits:0<width$}", width = exponent as usize + 1),
        },
    }
}

fn cases(random: &mut Rng) -> Vec<crate::Case> {
    let digits =
        |random: &mut Rng, most: usize| (0..random.usize(1..most)).map(|_| random.digit(10)).collect::<String>();
    let exponents = random.choice([-330..305, -48..36, -5..5]).unwrap();
    let text = format!("{}.{}e{}", digits(random, 4), digits(random, 25), random.i32(exponents));
    let short: f64 = format!("{}e{}", digits(random, 5), random.i32(-9..20)).parse().unwrap();
    // At a power of two the gap below is half the gap above.
    let edge = f64::from_bits((random.u64(1..2047) << 52) - random.u64(..2));
    let (any, subnormal) = (f64::from_bits(random.u64(..)), f64::from_bits(random.u64(..1 << 52) >> random.u32(..52)));
    let mut all = vec![
        (format!("parse64 {text}"), text.parse::<f64>().unwrap().to_bits().to_string()),
        (format!("parse32 {text}"), text.parse::<f32>().unwrap().to_bits().to_string()),
    ];
    for double in [short, edge, any, subnormal].into_iter().filter(|double| double.is_finite()) {
        let (bits, places) = (double.to_bits(), random.usize(..12));
        all.push((format!("print64 {bits}"), laid_out(format!("{double:e}"))));
        all.push((format!("parse64 {double:e}"), bits.to_string()));
        all.push((format!("fixed {bits} {places}"), format!("{double:.places$}")));
    }
    for single in [short as f32, f32::from_bits(random.u32(..))].into_iter().filter(|single| single.is_finite()) {
        all.push((format!("print32 {}", single.to_bits()), laid_out(format!("{single:e}"))));
    }
    all
}

#[test]
fn digits_agree() {
    crate::check("floats.sysmel", |random| (0..60).flat_map(|_| cases(random)).collect());
}
