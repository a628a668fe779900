//! Blocks, branches, loops and jumps. Each hands its goal on to the parts that give it its value.

use super::integers::IntegerOperation;
use super::{Compiler, Goal, Mark};
use crate::eval::bytecode::{Op, Pc, Register};
use crate::eval::code::{Landing, SwitchTable};
use crate::eval::stack::Fault;
use crate::eval::word::{self, Word};
use smelt_tast::{Case, Expr, ExprKind, LabelId, Loop, Primitive, TypeId};

/// Where a jump out of a loop, an `Escape` or an inlined function goes.
#[derive(Clone, Copy)]
pub struct Exit {
    pub end: Pc,
    /// Where `Continue` goes.
    pub step: Pc,
    pub used: Mark,
    pub ty: TypeId,
    pub goal: Goal,
}

impl Compiler<'_> {
    /// Compiles a part of something of type `ty`. If that is `Void`, the part may have any type.
    pub(super) fn deliver(&mut self, expr: &Expr, ty: TypeId, goal: Goal) {
        if ty != TypeId::VOID {
            return self.expression(expr, goal);
        }
        self.expression(expr, Goal::Drop);
        self.deliver_void(goal);
    }

    fn deliver_void(&mut self, goal: Goal) {
        if let Goal::Return = goal {
            self.end_scopes(Mark::default());
            self.emit(Op::Return { from: 0 });
        }
    }

    pub(super) fn expression(&mut self, expr: &Expr, goal: Goal) {
        if !self.reachable {
            return;
        }
        let (used, span) = (self.used, std::mem::replace(&mut self.span, expr.span));
        match &expr.kind {
            ExprKind::Block(parts) => self.block(parts, expr.ty, goal),
            ExprKind::If { condition, then, otherwise } => self.choice(condition, [then, otherwise], expr.ty, goal),
            ExprKind::Switch { value, cases, otherwise } => self.switch(value, cases, otherwise, expr.ty, goal),
            ExprKind::Loop(parts) => {
                self.repeat(parts);
                self.deliver_void(goal);
            }
            ExprKind::Escape { label, body } => {
                let exit = self.exit(expr.ty, goal);
                self.body.exits.insert(*label, exit);
                self.deliver(body, expr.ty, goal);
                self.place_label(exit.end);
            }
            ExprKind::Break(label) => self.leave(*label, None, |exit| exit.end),
            ExprKind::Continue(label) => self.leave(*label, None, |exit| exit.step),
            ExprKind::Leave { label, value } => self.leave(*label, Some(value), |exit| exit.end),
            ExprKind::Return(value) => match self.body.inlined_return {
                Some(exit) => self.go_to(exit, Some(value), exit.end),
                None => self.deliver(value, self.body.function.result, Goal::Return),
            },
            ExprKind::Try { body, landing } => self.attempt(body, landing, expr.ty, goal),
            ExprKind::Fail(check, message) => self.fail(Fault::Check(*check, message.clone())),
            ExprKind::Call { function, arguments } if self.should_inline(*function) => {
                self.inline(*function, arguments, goal)
            }
            _ => self.leaf(expr, goal),
        }
        (self.used, self.span) = (used, span);
    }

    fn leaf(&mut self, expr: &Expr, goal: Goal) {
        match goal {
            Goal::Into(to) => self.value(expr, to),
            Goal::Drop if matches!(expr.kind, ExprKind::Constant(_) | ExprKind::Local(_)) => {}
            Goal::Drop => {
                let to = self.temporary();
                match &self.unchanged(expr).kind {
                    ExprKind::Send { message, arguments } if expr.ty != TypeId::NEVER => {
                        let call = self.arguments(None, arguments, to);
                        self.emit(Op::Send { call, message: *message, is_dropped: true });
                    }
                    _ => self.value(expr, to),
                }
            }
            Goal::Branch { sense, target } => self.test(expr, sense, target),
            Goal::Return => {
                let from = self.leaf_register(expr);
                self.end_scopes(Mark::default());
                self.emit(Op::Return { from });
            }
        }
    }

    fn leaf_register(&mut self, expr: &Expr) -> Register {
        self.register_of(expr).unwrap_or_else(|| {
            let to = self.temporary();
            self.value(expr, to);
            to
        })
    }

    pub(super) fn jump_on(&mut self, truth: Register, sense: bool, target: Pc) {
        let (left, right) = (truth, 0);
        self.emit(if sense { Op::JumpIfIsNot { left, right, target } } else { Op::JumpIfIs { left, right, target } });
    }

    /// The value of what `test` makes a jump of.
    pub(super) fn truth(&mut self, test: &Expr, to: Register) {
        self.one_of(test, [1, 0], to)
    }

    pub(super) fn one_of(&mut self, test: &Expr, [yes, no]: [Word; 2], to: Register) {
        let (target, end) = (self.label(), self.label());
        self.expression(test, Goal::Branch { sense: false, target });
        self.emit(Op::Constant { to, word: yes });
        self.jump(end);
        self.place_label(target);
        self.emit(Op::Constant { to, word: no });
        self.place_label(end);
    }

    fn test(&mut self, expr: &Expr, sense: bool, target: Pc) {
        if let Some(word) = self.constant_word(expr) {
            if (word != 0) == sense {
                self.jump(target);
            }
            return;
        }
        match &expr.kind {
            ExprKind::Primitive { primitive: Primitive::Not, arguments } => {
                self.expression(&arguments[0], Goal::Branch { sense: !sense, target })
            }
            ExprKind::Primitive { primitive, arguments } if self.is_jump(*primitive, arguments) => {
                self.compare(*primitive, arguments, sense, target)
            }
            _ if let Some(comparison) = IntegerOperation::of(self.program, expr) => {
                self.integer_operation(comparison, Goal::Branch { sense, target })
            }
            ExprKind::Narrow(value) => {
                let (left, right) = (self.operand(value, []), word::boolean(sense));
                self.emit(Op::CheckBox { value: left, ty: TypeId::BOOLEAN });
                self.emit(Op::JumpIfIs { left, right, target });
            }
            ExprKind::IsKindOf { value, ty } => {
                let value = self.operand(value, []);
                self.emit(match *ty {
                    TypeId::SMALL_INTEGER => Op::JumpIfSmall { value, sense, target },
                    ty => Op::JumpIfKindOf { value, ty, sense, target },
                });
            }
            _ => {
                let truth = self.leaf_register(expr);
                self.jump_on(truth, sense, target);
            }
        }
    }

    fn block(&mut self, parts: &[Expr], ty: TypeId, goal: Goal) {
        let used = self.used;
        for (index, part) in parts.iter().enumerate() {
            match &part.kind {
                ExprKind::Let { local, value } => {
                    self.span = part.span;
                    self.declare(*local, value)
                }
                _ if index + 1 == parts.len() && ty != TypeId::VOID => self.expression(part, goal),
                _ => self.expression(part, Goal::Drop),
            }
        }
        self.deliver_void(goal);
        self.end_scopes(used);
    }

    fn choice(&mut self, condition: &Expr, arms: [&Expr; 2], ty: TypeId, goal: Goal) {
        let end = self.label();
        // An arm that does nothing but go somewhere needs no code.
        let shortcuts = arms.map(|arm| match (&arm.kind, goal) {
            (ExprKind::Constant(_), Goal::Drop) => Some(end),
            (ExprKind::Constant(_), Goal::Into(_)) if ty == TypeId::VOID => Some(end),
            (ExprKind::Constant(_), Goal::Branch { sense, target }) => {
                self.constant_word(arm).map(|word| if (word != 0) == sense { target } else { end })
            }
            _ => None,
        });
        match shortcuts {
            [_, Some(target)] => {
                self.expression(condition, Goal::Branch { sense: false, target });
                self.deliver(arms[0], ty, goal);
            }
            [Some(target), _] => {
                self.expression(condition, Goal::Branch { sense: true, target });
                self.deliver(arms[1], ty, goal);
            }
            _ => {
                // A check that passes then takes one jump.
                let sense = arms[1].ty == TypeId::NEVER;
                let second = self.label();
                self.expression(condition, Goal::Branch { sense, target: second });
                self.deliver(arms[usize::from(sense)], ty, goal);
                self.jump(end);
                self.place_label(second);
                self.deliver(arms[usize::from(!sense)], ty, goal);
            }
        }
        self.place_label(end);
    }

    fn switch(&mut self, value: &Expr, cases: &[Case], otherwise: &Expr, ty: TypeId, goal: Goal) {
        let used = self.used;
        let value = self.operand(value, []);
        let (end, default) = (self.label(), self.used_label());
        let labels: Vec<Pc> = cases.iter().map(|_| self.used_label()).collect();
        let keyed = cases.iter().zip(&labels).flat_map(|(case, &label)| case.keys.iter().map(move |&key| (key, label)));
        let mut table = SwitchTable { cases: keyed.collect(), dense: false, otherwise: default };
        table.cases.sort_unstable();
        if let (Some(&(first, _)), Some(&(last, _))) = (table.cases.first(), table.cases.last())
            && last.abs_diff(first) <= 4 * table.cases.len() as u64
        {
            table.cases = (first..=last).map(|key| (key, table.target(key))).collect();
            table.dense = true;
        }
        self.code.switches.push(table);
        self.emit(Op::Switch { value, table: self.code.switches.len() as u32 - 1 });
        self.used = used;
        for (case, label) in cases.iter().zip(labels) {
            self.place_label(label);
            self.deliver(&case.body, ty, goal);
            self.jump(end);
        }
        self.place_label(default);
        self.deliver(otherwise, ty, goal);
        self.place_label(end);
    }

    fn repeat(&mut self, parts: &Loop) {
        let exit = Exit { step: self.label(), ..self.exit(TypeId::VOID, Goal::Drop) };
        let (top, test) = (self.used_label(), self.label());
        self.body.exits.insert(parts.label, exit);
        self.loop_depth += 1;
        if parts.tests_first {
            self.jump(test);
        }
        self.place_label(top);
        self.expression(&parts.body, Goal::Drop);
        self.place_label(exit.step);
        self.expression(&parts.step, Goal::Drop);
        self.place_label(test);
        self.expression(&parts.condition, Goal::Branch { sense: true, target: top });
        self.loop_depth -= 1;
        self.place_label(exit.end);
    }

    pub(super) fn exit(&mut self, ty: TypeId, goal: Goal) -> Exit {
        let end = self.label();
        Exit { end, step: end, used: self.used, ty, goal }
    }

    fn leave(&mut self, label: LabelId, value: Option<&Expr>, target: fn(Exit) -> Pc) {
        match self.body.exits.get(&label) {
            Some(&exit) => self.go_to(exit, value, target(exit)),
            None => self.fail(Fault::invalid("a jump has nowhere to go")),
        }
    }

    fn go_to(&mut self, exit: Exit, value: Option<&Expr>, target: Pc) {
        if let Some(value) = value {
            self.deliver(value, exit.ty, exit.goal);
        }
        self.end_scopes(exit.used);
        self.jump(target);
    }

    fn attempt(&mut self, body: &Expr, landing: &Expr, ty: TypeId, goal: Goal) {
        let (target, end) = (self.used_label(), self.label());
        self.code.landings.push(Landing { target, roots: self.used.roots });
        let outer = std::mem::replace(&mut self.landing, self.code.landings.len() as u32 - 1);
        self.deliver(body, ty, goal);
        self.jump(end);
        self.landing = outer;
        self.place_label(target);
        self.deliver(landing, ty, goal);
        self.place_label(end);
    }
}
