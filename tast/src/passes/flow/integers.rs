//! Bounds the size of `Integer`s, so that those which stay small become machine integers.
//!
//! Invariant: a small integer in a set has a magnitude of at most 2 to the power of the set's `bits`. One rule rests on
//! time: on 64 bits, a number that starts below 2^59 and moves by at most 2 in each step is a *count*, and stays small,
//! since to leave that range would take decades.

use super::sets::Set;
use crate::passes::edit::coerce;
use crate::{Constant, Expr, ExprKind, FunctionId, Primitive, Program, Scalar, TypeId, Types};

/// Any small integer at all.
pub const UNBOUNDED: u8 = 62;
/// The `bits` of a count. No other rule gives this, or a count could start too near the edge.
const COUNT: u8 = 60;
/// No machine addresses more elements.
pub const LENGTH_BITS: u8 = 56;

#[derive(Clone, Copy)]
pub enum Operator {
    Add,
    Subtract,
    Multiply,
    Quotient,
    Remainder,
}

impl Operator {
    /// The library's operators on `Integer` stay calls until their operands have been bounded.
    pub fn of(program: &Program, function: FunctionId) -> Option<Operator> {
        let function = &program.functions[function];
        if function.owner != Some(TypeId::INTEGER) || !program.sources.is_library(function.span) {
            return None;
        }
        match &*function.name {
            "+" => Some(Operator::Add),
            "-" => Some(Operator::Subtract),
            "*" => Some(Operator::Multiply),
            "//" => Some(Operator::Quotient),
            "%" => Some(Operator::Remainder),
            _ => None,
        }
    }

    /// The result, if it is sure to be small.
    pub fn result(self, program: &Program, left: &Set, right: &Set) -> Option<Set> {
        if left.is_empty() || right.is_empty() {
            return Some(Set::default());
        }
        let right = right.small_bits()?;
        let bits = match self {
            Operator::Remainder => return Some(Set::small(right)),
            Operator::Quotient => left.small_bits()?,
            Operator::Multiply => measured(left.small_bits()? + right),
            Operator::Add | Operator::Subtract => {
                match (left.small_bits()?.min(right), left.small_bits()?.max(right)) {
                    (0..=1, LENGTH_BITS..=COUNT) => COUNT,
                    (_, larger) => measured(larger + 1),
                }
            }
        };
        (bits < program.target.pointer_bits() - 2).then(|| Set::small(bits))
    }

    /// Replaces a call by the machine's operation if that will do, and else shows which operands are small.
    pub fn specialize(self, program: &Program, call: &mut Expr, sets: &[Set]) -> Option<Expr> {
        let ExprKind::Call { arguments, .. } = &mut call.kind else { return None };
        let primitive = match self {
            Operator::Add => Some(Primitive::AddExact),
            Operator::Subtract => Some(Primitive::SubtractExact),
            Operator::Multiply => Some(Primitive::Multiply),
            Operator::Quotient | Operator::Remainder => None,
        };
        let fits = self.result(program, &sets[0], &sets[1]).is_some_and(|result| !result.is_empty());
        if let Some(primitive) = primitive.filter(|_| fits) {
            let operands = arguments.drain(..).map(|operand| untag(program, operand)).collect();
            return Some(tag(Expr::primitive(primitive, operands, program.target.offset_type(), call.span), call.ty));
        }
        for (operand, _) in arguments.iter_mut().zip(sets).filter(|(_, set)| set.small_bits().is_some()) {
            *operand = tag(untag(program, operand.take()), TypeId::INTEGER);
        }
        Some(call.take())
    }
}

fn measured(bits: u8) -> u8 {
    if bits == COUNT { COUNT + 1 } else { bits }
}

/// The next bound to try for a set that keeps growing.
pub fn widened(bits: u8) -> u8 {
    [16, 32, LENGTH_BITS].into_iter().find(|&bound| bound >= bits).unwrap_or(bits)
}

pub fn bits_of_constant(number: i64) -> u8 {
    measured(number.unsigned_abs().next_power_of_two().ilog2() as u8)
}

/// Whether this is the field in which a collection of the library counts the elements that it holds in memory.
pub fn is_element_count(types: &Types, value: &Expr) -> bool {
    let ExprKind::Field { base, index, .. } = &value.kind else { return false };
    types.fields(base.ty).get(*index as usize).is_some_and(|field| &*field.name == "__count")
        && types.ancestry(base.ty).any(|class| &*types[class].name == "Collection")
}

/// A bound for the operand of a `Primitive::SmallInteger`.
pub fn bits_of(program: &Program, value: &Expr) -> u8 {
    match (&value.kind, program.types.scalar(value.ty)) {
        (&ExprKind::Constant(Constant::Integer(number)), _) => bits_of_constant(number),
        (_, Some(Scalar::Integer { bits: bits @ ..64, .. })) => bits,
        (ExprKind::Primitive { primitive: Primitive::Length, .. }, _) => LENGTH_BITS,
        _ if is_element_count(&program.types, value) => LENGTH_BITS,
        (ExprKind::Primitive { primitive: Primitive::Convert, arguments }, _) => bits_of(program, &arguments[0]),
        _ => UNBOUNDED,
    }
}

pub fn untag(program: &Program, value: Expr) -> Expr {
    let span = value.span;
    Expr::primitive(Primitive::SmallValue, vec![value], program.target.offset_type(), span)
}

pub fn tag(value: Expr, ty: TypeId) -> Expr {
    let span = value.span;
    coerce(Expr::primitive(Primitive::SmallInteger, vec![value], TypeId::INTEGER, span), ty)
}
