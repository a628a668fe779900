//! The commonest operations of `Integer`, each as one instruction.
//!
//! Invariant: such an instruction only does what the library's method would for small operands and a small result.
//! In any other case it goes on to a call of that method, which it otherwise skips.

use super::locals::Binding;
use super::{Compiler, Goal};
use crate::eval::bytecode::{Call, Op, Orders, Register, Shortcut, SmallOperation};
use crate::eval::collect::Holds;
use crate::eval::word;
use smelt_tast::{Expr, ExprKind, FunctionId, Program, TypeId};

pub fn shortcut(program: &Program, function: FunctionId) -> Option<Shortcut> {
    let function = &program.functions[function];
    if function.owner != Some(TypeId::INTEGER) || !program.sources.is_library(function.span) {
        return None;
    }
    let comparison = |less, equal, greater| Shortcut::Comparison(Orders::new(less, equal, greater));
    Some(match &*function.name {
        "+" => Shortcut::Arithmetic(SmallOperation::Add),
        "-" => Shortcut::Arithmetic(SmallOperation::Subtract),
        "*" => Shortcut::Arithmetic(SmallOperation::Multiply),
        "//" | "/" => Shortcut::Arithmetic(SmallOperation::Divide),
        "%" | "\\\\" => Shortcut::Arithmetic(SmallOperation::Remainder),
        "&" => Shortcut::Arithmetic(SmallOperation::And),
        "|" => Shortcut::Arithmetic(SmallOperation::Or),
        "^" => Shortcut::Arithmetic(SmallOperation::Xor),
        "<" => comparison(true, false, false),
        "<=" => comparison(true, true, false),
        "=" => comparison(false, true, false),
        "~=" => comparison(true, false, true),
        ">=" => comparison(false, true, true),
        ">" => comparison(false, false, true),
        _ => return None,
    })
}

/// That of a function which serves a dynamic send by passing both its arguments to such a method.
pub fn forwarded_shortcut(program: &Program, function: FunctionId) -> Option<Shortcut> {
    /// A `SmallInteger` passes through each of these unchanged.
    fn bare<'e>(program: &Program, expr: &'e Expr) -> &'e ExprKind {
        match &expr.kind {
            ExprKind::Cast(inner) => bare(program, inner),

            ExprKind::Call { function, arguments } if *program.functions[*function].name == *"__integerArgument" => {
                bare(program, &arguments[0])
            }
            other => other,
        }
    }
    let function = &program.functions[function];
    let (answer, is_boxed) = match bare(program, function.body.as_ref()?) {
        ExprKind::Box(truth) => (bare(program, truth), true),
        answer => (answer, false),
    };
    let ExprKind::Call { function: method, arguments } = answer else { return None };
    let passed =
        arguments.iter().map(|each| if let ExprKind::Local(local) = bare(program, each) { Some(local) } else { None });
    let forwards = passed.eq(function.parameters.iter().map(Some));
    shortcut(program, *method).filter(|found| forwards && is_boxed == matches!(found, Shortcut::Comparison(_)))
}

impl Compiler<'_> {
    /// `goal` is `Into` for arithmetic, and `Branch` for a comparison.
    pub(super) fn integer_call(&mut self, shortcut: Shortcut, function: FunctionId, arguments: &[Expr], goal: Goal) {
        let left = self.operand(&arguments[0], &arguments[1..]);
        let mut right = self.borrow(&arguments[1], []);
        let short = match right {
            Binding::Constant(word) if word::is_small(word) => i32::try_from(word::small_value(word)).ok(),
            _ => None,
        };
        let (skip, unused) = (0, self.pointer_width().unused);
        let mut in_register = |compiler: &mut Self| {
            let register = compiler.register(right);
            right = Binding::Register(register);
            register
        };
        let op = match (shortcut, goal, short) {
            (Shortcut::Arithmetic(SmallOperation::Add), Goal::Into(to), Some(right)) => {
                Op::AddSmallConstant { to, left, right: i64::from(right) * 2, unused, skip }
            }
            (Shortcut::Arithmetic(SmallOperation::Subtract), Goal::Into(to), Some(right)) => {
                Op::AddSmallConstant { to, left, right: i64::from(right) * -2, unused, skip }
            }
            (Shortcut::Arithmetic(operation), Goal::Into(to), _) => {
                Op::SmallArithmetic { to, left, right: in_register(self), operation, unused, skip }
            }
            (Shortcut::Comparison(orders), Goal::Branch { sense, target }, _) => {
                let orders = if sense { orders } else { orders.others() };
                match short {
                    Some(right) => Op::JumpIfSmallAndConstant { left, right, orders, skip, target },
                    None => Op::JumpIfSmallPair { left, right: in_register(self), orders, skip, target },
                }
            }
            _ => unreachable!("the goal suits the operation"),
        };
        if !self.reachable {
            return;
        }
        let first = self.code.ops.len();
        self.emit(op);
        self.slow_call(function, [Binding::Register(left), right], goal);
        let length = self.code.ops.len() - first - 1;
        if let Op::AddSmallConstant { skip, .. }
        | Op::SmallArithmetic { skip, .. }
        | Op::JumpIfSmallAndConstant { skip, .. }
        | Op::JumpIfSmallPair { skip, .. } = &mut self.code.ops[first]
        {
            *skip = length as u8;
        }
    }

    fn slow_call(&mut self, function: FunctionId, arguments: [Binding; 2], goal: Goal) {
        let window = self.temporary();
        for argument in arguments {
            self.compute(Holds::Managed, |to| match argument {
                Binding::Constant(word) => Op::Constant { to, word },
                Binding::Register(from) | Binding::Block(from) => Op::Move { to, from },
            });
        }
        let to: Register = if let Goal::Into(to) = goal { to } else { window };
        self.emit(Op::Call { call: Call { to, window, count: 2 }, function });
        if let Goal::Branch { sense, target } = goal {
            self.jump_on(to, sense, target);
        }
    }
}
