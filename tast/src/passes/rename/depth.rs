//! Keeps conditionals from nesting more deeply than C compilers allow.
//!
//! A long chain of tests that each need a statement first nests one level a test. clang stops at 256 levels, and C99
//! promises only 127. Past that, conditionals become jumps.

use crate::{Expr, ExprKind, LabelId, Primitive, TypeId};

const DEEPEST: usize = 100;

pub fn limit(expr: &mut Expr, depth: usize, label_count: &mut u32) {
    let is_one_if = |parts: &[Expr]| matches!(parts, [Expr { kind: ExprKind::If { .. }, .. }]);
    match &mut expr.kind {
        ExprKind::Block(parts) if depth >= DEEPEST => {
            std::mem::take(parts).into_iter().for_each(|part| unnest(part, parts, label_count));
        }
        ExprKind::Block(parts) => parts.iter_mut().for_each(|part| limit(part, depth + 1, label_count)),
        ExprKind::If { then, otherwise, .. } => {
            limit(then, depth, label_count);
            match &mut otherwise.kind {
                // `else if` opens no level.
                ExprKind::Block(parts) if is_one_if(parts) => limit(&mut parts[0], depth, label_count),
                _ => limit(otherwise, depth, label_count),
            }
        }
        _ => expr.each_child_mut(|part| limit(part, depth, label_count)),
    }
}

fn unnest(mut statement: Expr, out: &mut Vec<Expr>, label_count: &mut u32) {
    let span = statement.span;
    let jump = |label| Expr::new(ExprKind::Goto(label), TypeId::NEVER, span);
    let target = |label| Expr::new(ExprKind::Label(label), TypeId::VOID, span);
    match statement.kind {
        ExprKind::Block(parts) => parts.into_iter().for_each(|part| unnest(part, out, label_count)),
        ExprKind::If { condition, then, otherwise } if matches!(statement.ty, TypeId::VOID | TypeId::NEVER) => {
            let (other, end) = (LabelId(*label_count), LabelId(*label_count + 1));
            *label_count += 2;
            let fails = Expr::primitive(Primitive::Not, vec![*condition], TypeId::BOOLEAN, span);
            let skip = Expr::block(vec![jump(other)], span);
            out.push(Expr::choose(fails, skip, Expr::block(Vec::new(), span), TypeId::VOID, span));
            unnest(*then, out, label_count);
            out.extend([jump(end), target(other)]);
            unnest(*otherwise, out, label_count);
            out.push(target(end));
        }
        _ => {
            limit(&mut statement, DEEPEST, label_count);
            out.push(statement);
        }
    }
}
