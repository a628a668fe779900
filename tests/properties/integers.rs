//! `Integer` against `num-bigint`.

use fastrand::Rng;
use num_bigint::{BigInt, Sign};
use num_traits::{Signed, ToPrimitive, Zero};

/// Runs of ones and zeros carry and borrow far, and make long division correct its guesses.
fn operand(random: &mut Rng) -> BigInt {
    let limbs = (0..random.choice([0, 1, 2, 2, 3, 4, 9, 70]).unwrap()).map(|_| {
        let (any, bit) = (random.u32(..), 1 << random.u32(..32));
        random.choice([0, u32::MAX, 1 << 31, 1 << 30, bit, any, any]).unwrap()
    });
    let limbs = limbs.collect();
    BigInt::new(random.choice([Sign::Plus, Sign::Minus]).unwrap(), limbs) + random.i32(-1..=1)
}

fn gcd(a: BigInt, b: BigInt) -> BigInt {
    if b.is_zero() { a.abs() } else { gcd(b.clone(), a % b) }
}

fn cases(random: &mut Rng) -> Vec<crate::Case> {
    let (a, b) = (&operand(random), &operand(random));
    let mut all = Vec::new();
    let mut add = |operation: &str, b: &dyn ToString, wanted: &dyn ToString| {
        all.push((format!("{a} {operation} {}", b.to_string()), wanted.to_string()));
    };
    for (operation, wanted) in [("+", a + b), ("-", a - b), ("*", a * b), ("&", a & b), ("|", a | b), ("^", a ^ b)] {
        add(operation, b, &wanted);
    }
    if !b.is_zero() {
        let modulo = (a % b + b) % b;
        add("//", b, &(a / b));
        add("%", b, &(a % b));
        add("floorModulo:", b, &modulo);
        add("floorDivide:", b, &((a - &modulo) / b));
    }
    let (count, power, radix) = (random.u32(..200), random.u32(..4), random.u32(2..=36));
    add("gcd:", b, &gcd(a.clone(), b.clone()));
    add("<=>", b, &(a.cmp(b) as i8));
    add("=", b, &(a == b));
    add("=", a, &true);
    add("<<", &count, &(a << count));
    add(">>", &count, &(a >> count));
    add("raisedTo:", &power, &a.pow(power));
    add("printString:", &radix, &a.to_str_radix(radix).to_uppercase());
    add("sqrtFloor", &0, &a.abs().sqrt());
    add("highBit", &0, &a.bits());
    add("bitInvert", &0, &!a);
    add("asInt64", &0, &((a & BigInt::from(u64::MAX)).to_u64().unwrap() as i64));
    add("asFloat64", &0, &a.to_string().parse::<f64>().unwrap().to_bits());
    all
}

#[test]
fn arithmetic_agrees() {
    crate::check("integers.sysmel", |random| (0..100).flat_map(|_| cases(random)).collect());
}
