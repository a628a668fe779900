//! The sends of literal blocks that are compiled in line, as Smalltalk's own compilers do.

use crate::slang::trees::as_send;
use crate::syntax::NodeKind::{Apply, Lambda, Sequence};
use crate::tonel::prelude::*;

#[derive(Clone, Copy)]
pub enum Arm {
    Body(NodeId),
    /// `None` is nil.
    Constant(Option<bool>),
}

#[derive(Clone, Copy)]
pub enum Inlined {
    Choice { condition: NodeId, then: Arm, otherwise: Arm },
    Loop { test: NodeId, goes_on_if: bool, body: NodeId },
}

pub fn inlined_form(ast: &Ast, node: NodeId) -> Option<Inlined> {
    let (condition, selector, arguments) = as_send(ast, node)?;
    let body = |node| match ast.form(node) {
        Form::Block { parameters: [], body } => Some(body),
        _ => None,
    };
    let arm = |index: usize| body(arguments[index]).map(Arm::Body);
    let (then, otherwise) = match selector {
        "ifTrue:" => (arm(0)?, Arm::Constant(None)),
        "ifFalse:" => (Arm::Constant(None), arm(0)?),
        "ifTrue:ifFalse:" => (arm(0)?, arm(1)?),
        "ifFalse:ifTrue:" => (arm(1)?, arm(0)?),
        "and:" => (arm(0)?, Arm::Constant(Some(false))),
        "or:" => (Arm::Constant(Some(true)), arm(0)?),
        "whileTrue:" | "whileFalse:" => {
            return Some(Inlined::Loop {
                test: body(condition)?,
                goes_on_if: selector == "whileTrue:",
                body: body(arguments[0])?,
            });
        }
        _ => return None,
    };
    Some(Inlined::Choice { condition, then, otherwise })
}

/// Whether a `^` stands inside a block that is a closure.
pub fn has_far_return(ast: &Ast, node: NodeId, in_closure: bool) -> bool {
    let any = |nodes: &[NodeId], in_closure| nodes.iter().any(|&each| has_far_return(ast, each, in_closure));
    match (ast[node].kind, inlined_form(ast, node)) {
        (_, Some(Inlined::Loop { test, body, .. })) => any(&[test, body], in_closure),
        (_, Some(Inlined::Choice { condition, then, otherwise })) => {
            let has = |arm| matches!(arm, Arm::Body(body) if any(&[body], in_closure));
            any(&[condition], in_closure) || has(then) || has(otherwise)
        }
        (Sequence { .. }, _) => any(ast.body(node).statements, in_closure),
        (Apply { .. }, _) if in_closure => true,
        (kind, _) => any(&ast.children(node), in_closure || matches!(kind, Lambda { .. })),
    }
}
