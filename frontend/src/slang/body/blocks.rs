//! Blocks, and the methods that are passed them.
//!
//! Invariant: no block is a value. Its body is read wherever it is evaluated, in the scope where it was written, and
//! what it uses of outer functions is captured by each closure between.

use super::values::{Sort, Value};
use super::variables::Binding;
use super::{Builder, ScopeId, Translator, Want};
use crate::Diagnostic;
use crate::slang::Method;
use crate::slang::declare::pragmas::Inline;
use crate::slang::declare::routines::RoutineId;
use crate::slang::trees::sends;
use crate::syntax::{Form, NodeId};
use rustc_hash::FxHashSet;
use smelt_tast::{Expr, ExprKind, Function, Span, TypeId, TypeKind};

/// Blocks that each evaluate the next twice could otherwise make more code than memory holds.
pub const MOST_EXPANSIONS: usize = 5_000;

/// The keywords of built-in sends whose arguments are blocks.
const BLOCK_KEYWORDS: &[&str] = &[
    "ifTrue",
    "ifFalse",
    "ifNil",
    "ifNotNil",
    "and",
    "or",
    "do",
    "whileTrue",
    "whileFalse",
    "otherwise",
    "timesRepeat",
];

/// `value`, `value:` and so on.
pub fn is_evaluation(selector: &str) -> bool {
    selector == "value" || selector.split_inclusive(':').all(|part| part == "value:")
}

#[derive(Clone, Copy)]
pub struct Block {
    pub node: NodeId,
    scope: ScopeId,
}

impl<'a> Translator<'a> {
    /// A literal block, or a parameter that stands for one.
    pub(super) fn as_block(&self, node: NodeId) -> Option<Block> {
        match self.ast.form(node) {
            Form::Block { .. } => Some(Block { node, scope: self.scope_id() }),
            Form::Variable(_) if let Some(Binding::Block(node, scope)) = self.lookup(self.name_of(node)) => {
                Some(Block { node, scope })
            }
            _ => None,
        }
    }

    pub(super) fn block_parameters(&self, block: Block) -> &'a [NodeId] {
        match self.ast.form(block.node) {
            Form::Block { parameters, .. } => parameters,
            _ => unreachable!("a block is one"),
        }
    }

    pub(super) fn outliving_block(&mut self, block: NodeId, used_at: Option<Span>) -> Value {
        let span = self.ast[block].span;
        let mut diagnostic = Diagnostic::error(span, "this block would outlive translation, and C has no blocks");
        diagnostic.notes.extend(used_at.map(|span| (span, "it is used as a value here".to_string())));
        self.diagnostics.push(
            diagnostic.help("a block can only be evaluated, or passed to a method of the unit that evaluates it"),
        );
        self.refused(span)
    }

    /// Runs `start` and then the block's statements, in a scope of its own with its parameters declared.
    pub(super) fn inside_block(
        &mut self,
        block: Block,
        want: Want,
        start: impl FnOnce(&mut Self, &mut Vec<Expr>),
    ) -> Value {
        let Form::Block { parameters, body } = self.ast.form(block.node) else { unreachable!("a block is one") };
        let outer = self.open_scope(block.scope);
        let mut parts: Vec<Expr> = parameters.iter().filter_map(|&parameter| self.declare(parameter, true)).collect();
        start(self, &mut parts);
        let (rest, last) = self.sequence(body, self.ast[block.node].span.start, Some(block.node), want);
        parts.extend(rest);
        self.body.scope = outer;
        last.after(parts)
    }

    pub(super) fn check_arity(&mut self, block: Block, count: usize) -> bool {
        let has = self.block_parameters(block).len();
        if has != count {
            let noun = if has == 1 { "argument" } else { "arguments" };
            self.error(self.ast[block.node].span, format!("this block takes {has} {noun}, and is given {count}"));
        }
        has == count
    }

    pub(super) fn evaluate_block(&mut self, block: Block, mut arguments: Vec<Value>, want: Want) -> Value {
        if !self.check_arity(block, arguments.len()) {
            return self.refused(self.ast[block.node].span);
        }
        // A parameter that lasts as long as its method may be among the later arguments.
        let before: Vec<Expr> = match arguments.len() {
            0 | 1 => Vec::new(),
            _ => arguments.iter_mut().filter_map(|argument| self.fix(argument, "")).collect(),
        };
        let value = self.inside_block(block, want, |this, parts| {
            for (&parameter, argument) in this.block_parameters(block).iter().zip(arguments) {
                let span = argument.span();
                parts.push(this.assign(parameter, argument, Want::Effect, span).expr);
            }
        });
        value.after(before)
    }

    /// An arm of a conditional: a block to evaluate, or any other expression.
    pub(super) fn arm(&mut self, node: NodeId, want: Want) -> Value {
        match self.as_block(node) {
            Some(block) => self.evaluate_block(block, Vec::new(), want),
            None => {
                let value = self.expression(node, want);
                self.fitting(value)
            }
        }
    }

    /// An arm whose value is an operand.
    pub(super) fn arm_value(&mut self, node: NodeId) -> Value {
        let value = self.arm(node, Want::Value);
        self.valued(value, self.ast[node].span)
    }

    /// Whether a method evaluates the argument of this name, or hands it to what would.
    pub fn is_used_as_block(&self, method: &'a Method, name: &'a str) -> bool {
        self.reaches_send(method, name, |selector, keyword| match keyword {
            Some(keyword) => BLOCK_KEYWORDS.contains(&keyword) && selector != "between:and:",
            None => is_evaluation(selector) || selector.starts_with("while") || selector == "repeat",
        })
    }

    /// Whether a method's variable, here or in the methods that it is passed to, meets a built-in send that `is_wanted`.
    /// That is given the keyword whose argument the variable is, and none for the receiver.
    fn reaches_send(&self, method: &'a Method, name: &'a str, is_wanted: fn(&str, Option<&str>) -> bool) -> bool {
        let (mut pending, mut seen) = (vec![(method.body, name)], FxHashSet::default());
        while let Some((body, name)) = pending.pop() {
            for (receiver, selector, arguments) in sends(self.ast, body) {
                let passed = arguments.iter().position(|&argument| self.is_variable_named(argument, name));
                match (passed, self.by_selector.get(selector)) {
                    _ if self.is_variable_named(receiver, name) && is_wanted(selector, None) => return true,
                    (Some(index), Some(&id)) if seen.insert((id, index)) => {
                        let callee = self.routines[id].facts.method;
                        pending.push((callee.body, self.name_of(callee.parameters[index])));
                    }
                    (Some(index), None) if is_wanted(selector, selector.split(':').nth(index)) => return true,
                    _ => {}
                }
            }
        }
        false
    }

    /// A literal nil, or a parameter that stands for one.
    fn is_nil(&self, node: NodeId) -> bool {
        matches!(self.ast.form(node), Form::Variable(_))
            && (self.name_of(node) == "nil" || matches!(self.lookup(self.name_of(node)), Some(Binding::Nil)))
    }

    /// Whether a send passes a block, or nil for one that its method would evaluate. No function can take either.
    pub(super) fn needs_expansion(&self, id: RoutineId, arguments: &[NodeId]) -> bool {
        let facts = &self.routines[id].facts;
        let is_evaluated = |parameter| {
            let is_wanted = |selector: &str, keyword: Option<&str>| keyword.is_none() && is_evaluation(selector);
            !facts.is_foreign
                && !facts.pragmas.variables.contains_key(self.name_of(parameter))
                && self.reaches_send(facts.method, self.name_of(parameter), is_wanted)
        };
        arguments.iter().zip(&facts.method.parameters).any(|(&argument, &parameter)| {
            self.as_block(argument).is_some() || self.is_nil(argument) && is_evaluated(parameter)
        })
    }

    fn refuse_expansion(&mut self, id: RoutineId, span: Span) -> Option<Value> {
        let facts = self.routines[id].facts.clone();
        let mut senders = std::iter::successors(Some(self.frame_id()), |&frame| self.body.frames[frame].sender);
        let reason = match () {
            _ if facts.is_foreign || facts.pragmas.macro_text.is_some() => "is defined in C",
            _ if senders.any(|frame| std::ptr::eq(self.body.frames[frame].facts.method, facts.method)) => {
                "is recursive"
            }
            _ if facts.pragmas.inline == Inline::Never => "is marked `<inline: #never>`",
            _ if self.body.expansions >= MOST_EXPANSIONS => "would be copied too many times",
            _ => return None,
        };
        let message =
            format!("a block would outlive translation: `{}` {reason}, so it cannot be inlined", facts.method.selector);
        self.diagnostics.push(Diagnostic::error(span, message).note(facts.method.span, "the method is here"));
        Some(self.refused(span))
    }

    /// A send that passes a block: a closure of the method's body, applied at once. `operands` has the other arguments.
    pub(super) fn expand(
        &mut self,
        id: RoutineId,
        receiver: Option<Expr>,
        arguments: &[NodeId],
        operands: Vec<Option<Value>>,
        want: Want,
        span: Span,
    ) -> Value {
        if let Some(refusal) = self.refuse_expansion(id, span) {
            return refusal;
        }
        self.body.expansions += 1;
        let facts = self.routines[id].facts.clone();
        let (mut values, mut bindings): (Vec<Expr>, Vec<Option<Binding>>) =
            (receiver.into_iter().collect(), Vec::new());
        let parameters = facts.method.parameters.iter().zip(&facts.parameters);
        for ((&argument, operand), (&parameter, ty)) in arguments.iter().zip(operands).zip(parameters) {
            bindings.push(match (self.as_block(argument), ty) {
                (Some(block), _) => Some(Binding::Block(block.node, block.scope)),
                (None, None) => Some(Binding::Implicit),
                _ if self.is_nil(argument) && self.is_used_as_block(facts.method, self.name_of(parameter)) => {
                    Some(Binding::Nil)
                }
                (None, &Some(ty)) => {
                    values.extend(operand.map(|value| self.convert(value, ty)));
                    None
                }
            });
        }

        let (outer, sender, outer_labels) = (self.body.scope, self.frame_id(), self.function().label_count);
        let function =
            Function { label_count: outer_labels, outer_labels, ..Function::new("", TypeId::VOID, facts.method.span) };
        self.body.builders.push(Builder { function, captures: Vec::new(), pinned: Default::default() });
        let result = if want == Want::Effect { Some(TypeId::VOID) } else { facts.pragmas.result };
        self.enter_frame(facts.clone(), Some(sender), result, "self");
        for ((&parameter, binding), ty) in facts.method.parameters.iter().zip(bindings).zip(&facts.parameters) {
            match binding {
                Some(binding) => self.bind(self.name_of(parameter), binding),
                None => self.bind_parameter(parameter, *ty),
            }
        }
        let (body, result) = self.frame_body(result.is_none());
        let is_vague =
            facts.pragmas.result.is_none() && self.frame().returned.iter().all(|each| each.sort == Sort::Vague);
        let Builder { function, captures, .. } = self.close_function(body, result);
        self.body.scope = outer;

        let ty = self.program.types.intern(TypeKind::Function(function.signature()));
        let captures = captures.into_iter().map(|(variable, _)| self.local_for(variable)).collect();
        let callee = Box::new(Expr::new(
            ExprKind::Closure { function: self.program.functions.push(function), captures },
            ty,
            span,
        ));
        let value = self.typed(Expr::new(ExprKind::Apply { callee, arguments: values, checked: false }, result, span));
        Value { sort: if is_vague { Sort::Vague } else { value.sort }, ..value }
    }
}
