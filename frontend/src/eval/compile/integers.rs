//! The commonest operations of `Integer`, each as one instruction.
//!
//! Invariant: such an instruction only does what the library's method would for small operands and a small result.
//! In any other case it goes on to a call of that method or to a send, which it otherwise skips.

use super::locals::Binding;
use super::{Compiler, Goal};
use crate::eval::bytecode::{Call, Op, Pc, Register, SmallSite};
use crate::eval::code::Guess;
use crate::eval::collect::Holds;
use crate::eval::small::{Orders, Shortcut, SmallOperation};
use crate::eval::word::{self, Format};
use smelt_tast::{Expr, ExprKind, FunctionId, MessageId, Program, TypeId};

pub fn shortcut(program: &Program, function: FunctionId) -> Option<Shortcut> {
    let function = &program.functions[function];
    if function.owner != Some(TypeId::INTEGER) || !program.sources.is_library(function.span) {
        return None;
    }
    by_selector(&function.name)
}

fn by_selector(selector: &str) -> Option<Shortcut> {
    let comparison = |less, equal, greater| Shortcut::Comparison(Orders::new(less, equal, greater));
    Some(match selector {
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

/// Arithmetic that answers a managed value, or a comparison that answers a `Boolean`.
pub struct IntegerOperation<'e> {
    pub shortcut: Shortcut,
    arguments: &'e [Expr],
    otherwise: Otherwise,
}

#[derive(Clone, Copy)]
enum Otherwise {
    Call(FunctionId),
    /// It `narrows` if it answers a managed value, which must be a `Boolean`.
    Send {
        message: MessageId,
        narrows: bool,
    },
}

impl<'e> IntegerOperation<'e> {
    pub fn of(program: &Program, expr: &'e Expr) -> Option<IntegerOperation<'e>> {
        let (operation, narrows) = match &expr.kind {
            ExprKind::Call { function, arguments } => {
                let otherwise = Otherwise::Call(*function);
                return Some(IntegerOperation { shortcut: shortcut(program, *function)?, arguments, otherwise });
            }
            ExprKind::Narrow(answer) if expr.ty == TypeId::BOOLEAN => (&**answer, true),
            _ => (expr, false),
        };
        let ExprKind::Send { message, arguments } = &operation.kind else { return None };
        let is_dynamic = arguments.len() == 2 && arguments.iter().all(|each| each.ty == TypeId::ANY);
        let shortcut = by_selector(&program.messages[*message].selector).filter(|shortcut| match shortcut {
            Shortcut::Arithmetic(_) => is_dynamic && expr.ty == TypeId::ANY,
            Shortcut::Comparison(_) => is_dynamic && expr.ty == TypeId::BOOLEAN,
        })?;
        Some(IntegerOperation { shortcut, arguments, otherwise: Otherwise::Send { message: *message, narrows } })
    }
}

#[derive(Clone, Copy)]
enum Operand {
    Register(Register),
    Constant(i32),
}

fn instruction(shortcut: Shortcut, left: Register, right: Operand, goal: Goal, skip: u8) -> Op {
    match (shortcut, goal) {
        (Shortcut::Arithmetic(operation), Goal::Into(to)) => {
            let site = SmallSite { to, left, skip };
            match (operation, right) {
                (_, Operand::Constant(constant)) => {
                    let sign = if operation == SmallOperation::Subtract { -1 } else { 1 };
                    Op::AddSmallConstant { site, right: word::small_integer(sign * i64::from(constant)) }
                }
                (SmallOperation::Add, Operand::Register(right)) => Op::AddSmall { site, right },
                (SmallOperation::Subtract, Operand::Register(right)) => Op::SubtractSmall { site, right },
                (SmallOperation::Multiply, Operand::Register(right)) => Op::MultiplySmall { site, right },
                (SmallOperation::Remainder, Operand::Register(right)) => Op::RemainderSmall { site, right },
                (_, Operand::Register(right)) => Op::SmallArithmetic { site, right, operation },
            }
        }
        (Shortcut::Comparison(orders), Goal::Branch { sense, target }) => {
            let orders = if sense { orders } else { orders.others() };
            match right {
                Operand::Constant(right) => Op::JumpIfSmallAndConstant { left, right, orders, skip, target },
                Operand::Register(right) => Op::JumpIfSmallPair { left, right, orders, skip, target },
            }
        }
        _ => unreachable!("the goal suits the operation"),
    }
}

impl Compiler<'_> {
    /// `goal` is `Into` for arithmetic, and `Branch` for a comparison.
    pub(super) fn integer_operation(&mut self, operation: IntegerOperation, goal: Goal) {
        let IntegerOperation { shortcut, arguments, otherwise } = operation;
        let left = self.operand(&arguments[0], &arguments[1..]);
        let mut right = self.borrow(&arguments[1], []);
        let short = match right {
            Binding::Constant(word) if word::is_small(word) => i32::try_from(word::small_value(word)).ok(),
            _ => None,
        };
        let mut in_register = |compiler: &mut Self| {
            let register = compiler.register(right);
            right = Binding::Register(register);
            register
        };
        let is_additive = matches!(shortcut, Shortcut::Arithmetic(SmallOperation::Add | SmallOperation::Subtract));
        let operand = match short {
            Some(constant) if is_additive || matches!(shortcut, Shortcut::Comparison(_)) => Operand::Constant(constant),
            _ => Operand::Register(in_register(self)),
        };
        if !self.reachable {
            return;
        }
        let (first, op) = (self.code.ops.len(), |skip| instruction(shortcut, left, operand, goal, skip));
        self.emit(op(0));
        if let Otherwise::Send { message, .. } = otherwise {
            self.code.guesses.push(Guess { pc: first as Pc, op: op(0), message, shortcut });
        }
        self.slow_call(otherwise, [Binding::Register(left), right], goal);
        self.code.ops[first] = op((self.code.ops.len() - first - 1) as u8);
    }

    fn slow_call(&mut self, otherwise: Otherwise, arguments: [Binding; 2], goal: Goal) {
        let window = self.temporary();
        for argument in arguments {
            self.compute(Holds::Managed, |to| match argument {
                Binding::Constant(word) => Op::Constant { to, word },
                Binding::Register(from) | Binding::Block(from) => Op::Move { to, from },
            });
        }
        let to: Register = if let Goal::Into(to) = goal { to } else { window };
        let call = Call { to, window, count: 2 };
        self.emit(match otherwise {
            Otherwise::Call(function) => Op::Call { call, function },
            Otherwise::Send { message, .. } => Op::Send { call, message, is_dropped: false },
        });
        if let Otherwise::Send { narrows: true, .. } = otherwise {
            self.emit(Op::CheckBox { value: to, ty: TypeId::BOOLEAN });
            self.emit(Op::Unbox { to, from: to, format: Format::of(self.program, TypeId::BOOLEAN) });
        }
        if let Goal::Branch { sense, target } = goal {
            self.jump_on(to, sense, target);
        }
    }
}
