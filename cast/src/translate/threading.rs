//! Threaded dispatch: each case of an interpreter's `switch` jumps straight to the next, where C has computed gotos.
//!
//! Invariant: the jump is only a short cut. Without it, or with a key outside the table, the loop and the `switch` do
//! the same.

use super::Translator;
use super::expressions::has_effects;
use crate::syntax::{self as c, StatementKind};
use smelt_tast::{Case, Constant, Expr, ExprKind, Loop, Name};

pub const MACROS: &str = "\
#if defined(__GNUC__) && !defined(SMELT_NO_THREADING)
#define SMELT_JUMP_TABLE(table, ...) __extension__ static void *const table[] = {__VA_ARGS__}
#define SMELT_TARGET(label) label: (void)0
#define SMELT_NEXT(table, key, goes_on) \\
    __extension__({ if ((goes_on) && (uintmax_t)(key) < sizeof table / sizeof *table) goto *table[key]; })
#else
#define SMELT_JUMP_TABLE(table, ...) (void)0
#define SMELT_TARGET(label) (void)0
#define SMELT_NEXT(table, key, goes_on) (void)0
#endif";

const TARGETS_IN_A_ROW: usize = 6;

#[derive(Clone)]
pub struct Threading {
    table: Name,
    /// What ends a turn of the loop.
    pub next: c::Expr,
}

impl Threading {
    fn label(&self, case: &Case) -> String {
        format!("{}_{}", self.table, case.keys[0])
    }

    pub fn target(&self, case: &Case) -> StatementKind {
        StatementKind::Expr(c::Expr::call("SMELT_TARGET", vec![c::Expr::atom(self.label(case))]))
    }
}

impl Translator<'_> {
    /// The table's declaration too, if a loop does nothing but dispatch.
    pub fn threading(&mut self, parts: &Loop) -> Option<(Threading, StatementKind)> {
        let interpreter = self.program.c_symbol(&self.body.function().name)?.interpreter.as_ref()?;
        let ExprKind::Block(body) = &parts.body.kind else { return None };
        let [Expr { kind: ExprKind::Switch { value, cases, .. }, span, .. }] = &body[..] else { return None };
        let has_step = !matches!(&parts.step.kind, ExprKind::Block(steps) if steps.is_empty());
        let is_dispatch = interpreter.dispatches.iter().any(|dispatch| dispatch.span == *span);
        if !is_dispatch || has_step || has_effects(value) || has_effects(&parts.condition) {
            return None;
        }
        self.plain.uses_threading = true;
        let table = self.fresh_name("bytecode");
        let goes_on = match parts.condition.as_constant() {
            Some(Constant::Integer(1)) => c::Expr::number(1),
            _ => self.value(&parts.condition),
        };
        let next = c::Expr::call("SMELT_NEXT", vec![c::Expr::Atom(table.clone()), self.value(value), goes_on]);
        let threading = Threading { table, next };
        let mut targets: Vec<(i64, &Case)> =
            cases.iter().flat_map(|case| case.keys.iter().map(move |&key| (key, case))).collect();
        targets.sort_by_key(|(key, _)| *key);
        let targets: Vec<String> = targets.iter().map(|(_, case)| format!("&&{}", threading.label(case))).collect();
        let rows: String =
            targets.chunks(TARGETS_IN_A_ROW).map(|row| format!(",\n        {}", row.join(", "))).collect();
        let declaration = format!("SMELT_JUMP_TABLE({}{rows});", threading.table);
        Some((threading, StatementKind::Verbatim(declaration.into())))
    }
}
