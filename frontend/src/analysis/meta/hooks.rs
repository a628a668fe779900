//! Lets a type take over the analysis of code that uses its values, through class-side methods that it overrides.
//!
//! Invariant: the node that a hook gets is marked as past that hook, and so is whatever is rebuilt from it. To analyse
//! that node is thus to do what the compiler would have done.

use crate::analysis::functions::State;
use crate::analysis::methods::Source;
use crate::analysis::prelude::*;

macro_rules! hooks {
    ($($hook:ident $selector:literal,)*) => {
        #[derive(Clone, Copy, PartialEq, Eq)]
        pub(in crate::analysis) enum Hook { $($hook),* }

        const HOOKS: &[(Hook, &str)] = &[$((Hook::$hook, $selector)),*];
    };
}

hooks! {
    EvaluateSend "analyzeAndEvaluateMessageSendNode:forReceiver:withEnvironment:",
    Send "analyzeMessageSendNode:withEnvironment:",
    SolvedSend "analyzeAndTypeCheckSolvedMessageSendNode:withEnvironment:",
    EvaluateChain "analyzeAndEvaluateMessageChainNode:forReceiver:withEnvironment:",
    Chain "analyzeMessageChainNode:withEnvironment:",
    EvaluateApplication "analyzeAndEvaluateUnexpandedApplicationNode:of:withEnvironment:",
    Application "analyzeUnexpandedApplicationNode:withEnvironment:",
    CheckApplication "analyzeAndTypeCheckFunctionApplicationNode:withEnvironment:",
    EvaluateMetaValue "analyzeAndEvaluateConcreteMetaValue:withEnvironment:",
    MetaValue "analyzeConcreteMetaValue:withEnvironment:",
    CoerceFrom "coerceASTNode:withEnvironment:",
    CoerceInto "coerceASTNode:into:withEnvironment:",
    CoerceValue "coerceValue:",
    LookupMacro "lookupMacroSelector:",
    LookupFallback "lookupFallbackSelector:",
}

impl Hook {
    pub fn named(selector: &str) -> Option<Hook> {
        HOOKS.iter().find(|(_, each)| *each == selector).map(|(hook, _)| *hook)
    }

    fn selector(self) -> &'static str {
        HOOKS[self as usize].1
    }

    fn bit(self) -> u32 {
        1 << self as u32
    }
}

#[derive(Default)]
pub(in crate::analysis) struct Hooks {
    /// A bit for each hook that some type overrides, so that a program with none pays nothing.
    overridden: u32,
    /// A bit for each hook that a node is past.
    passed: FxHashMap<NodeId, u32>,
}

impl Hooks {
    pub fn note_method(&mut self, selector: &str) {
        self.overridden |= Hook::named(selector).map_or(0, Hook::bit);
    }

    pub fn inherit(&mut self, node: NodeId, from: NodeId) {
        if let Some(&passed) = self.passed.get(&from) {
            self.passed.insert(node, passed);
        }
    }
}

/// What a hook has made of some code, or the value back if no hook applies.
type Hooked = Outcome<Result<Expr, Expr>>;

impl Compiler {
    pub(in crate::analysis) fn has_hook(&mut self, ty: TypeId, hook: Hook) -> Outcome<bool> {
        if self.macros.hooks.overridden & hook.bit() == 0 || self.classes.info(ty).instance.is_some() {
            return Ok(false);
        }
        let (metatype, selector) = (self.metatype(ty), self.intern(hook.selector()));
        let Some(id) = self.find_method(metatype, selector, false)? else { return Ok(false) };
        let method = &self.methods.table[id];
        let function = match method.source {
            _ if method.is_library || !method.serves_library => None,
            Source::Closure(closure) => self.machine.function_of(closure),
            _ => Some(self.instance(id, metatype)?),
        };
        // A hook cannot serve its own body.
        Ok(function.is_some_and(|function| self.functions.info[function].state != State::Running))
    }

    fn hook_applies(&mut self, ty: TypeId, hook: Hook, node: Option<NodeId>, env: Env) -> Outcome<bool> {
        let is_past = |node| self.macros.hooks.passed.get(&node).is_some_and(|passed| passed & hook.bit() != 0);
        Ok(!self.is_library(env) && !node.is_some_and(is_past) && self.has_hook(ty, hook)?)
    }

    /// A copy of `node` that is past a hook and those that come before it.
    pub(super) fn past_hook(&mut self, node: NodeId, hook: Hook) -> NodeId {
        let copy = self.ast.nodes.push(self.ast[node]);
        self.macros.hooks.inherit(copy, node);
        *self.macros.hooks.passed.entry(copy).or_default() |= (hook.bit() << 1) - 1;
        copy
    }

    /// A node for an analysed value. Extensions tell a constant by its being a literal.
    pub(super) fn embed_operand(&mut self, value: Expr, written: Option<NodeId>, env: Env) -> NodeId {
        match written.filter(|_| value.as_constant().is_none()) {
            Some(written) => self.embed_analysis(value, written, env),
            None => self.embed(value),
        }
    }

    fn describe_hook(&self, ty: TypeId, hook: Hook) -> String {
        format!("the `{}` of `{}`", hook.selector(), self.type_name(ty))
    }

    /// Gives a hook the node that `rebuild` makes around `subject`, and analyses its answer in place of `at.node`.
    fn run_hook(
        &mut self,
        hook: Hook,
        subject: Expr,
        at: &Site,
        rebuild: impl FnOnce(&mut Self, NodeId) -> NodeId,
    ) -> Outcome<Expr> {
        let (ty, span) = (subject.ty, at.span);
        let evaluates = hook.selector().starts_with("analyzeAndEvaluate");
        let value = evaluates.then(|| self.as_object(subject.clone())).transpose()?;
        let subject = self.embed_operand(subject, at.subject, at.env);
        let rebuilt = rebuild(self, subject);
        let (class, what) = (Constant::Object(self.object_of_type(ty)), self.describe_hook(ty, hook));
        let given = self.past_hook(rebuilt, hook);
        let mut arguments = vec![self.mirror(given)?];
        arguments.extend(value.clone());
        arguments.push(self.environment_object(at.env, at.expected)?);
        if hook == Hook::EvaluateMetaValue {
            arguments.remove(0);
        }
        let call = |this: &mut Self| this.perform(class, hook.selector(), &arguments, span);
        if evaluates {
            let value = self.within(span, what, |this| this.marking(call))?;
            return Ok(self.exact(value, span));
        }
        self.expand(at.node.unwrap_or(rebuilt), what, at.env, at.expected, |this| {
            let answer = call(this)?;
            this.node_of(&answer, span)
        })
    }

    /// The first of an analysis hook's top-level twin and itself that applies.
    fn first_hook(
        &mut self,
        ty: TypeId,
        [twin, hook]: [Hook; 2],
        node: Option<NodeId>,
        env: Env,
    ) -> Outcome<Option<Hook>> {
        if self.is_eager() && self.hook_applies(ty, twin, node, env)? {
            return Ok(Some(twin));
        }
        Ok(self.hook_applies(ty, hook, node, env)?.then_some(hook))
    }

    fn run_send_hook(&mut self, hook: Hook, receiver: Expr, send: &Send) -> Outcome<Expr> {
        let scopes = match send.node.map(|node| self.ast[node].kind) {
            Some(NodeKind::Send { selector, .. }) => self.ast[selector].scopes,
            _ => Scopes::NONE,
        };
        let selector = Binder { symbol: send.selector, scopes, span: send.selector_span };
        let node = send.node.filter(|_| send.receiver_node.is_some());
        let at = Site { node, subject: send.receiver_node, span: send.span, env: send.env, expected: send.expected };
        self.run_hook(hook, receiver, &at, |this, receiver| {
            this.send_node(receiver, selector, &send.arguments, send.span)
        })
    }

    fn may_be_hooked(&self, send: &Send) -> bool {
        self.macros.hooks.overridden != 0 && send.node.is_some() && send.above.is_none()
    }

    pub(in crate::analysis) fn hook_send(&mut self, receiver: Expr, send: &Send) -> Hooked {
        if !self.may_be_hooked(send) {
            return Ok(Err(receiver));
        }
        match self.first_hook(receiver.ty, [Hook::EvaluateSend, Hook::Send], send.node, send.env)? {
            Some(hook) => self.run_send_hook(hook, receiver, send).map(Ok),
            None => self.hook_lookup(Hook::LookupMacro, receiver, send),
        }
    }

    pub(in crate::analysis) fn hook_solved_send(&mut self, receiver: Expr, send: &Send) -> Hooked {
        if !self.may_be_hooked(send) || !self.hook_applies(receiver.ty, Hook::SolvedSend, send.node, send.env)? {
            return Ok(Err(receiver));
        }
        self.run_send_hook(Hook::SolvedSend, receiver, send).map(Ok)
    }

    /// Asks the receiver's type for a macro, or a function that takes the receiver first.
    pub(in crate::analysis) fn hook_lookup(&mut self, hook: Hook, receiver: Expr, send: &Send) -> Hooked {
        if !self.may_be_hooked(send) || !self.hook_applies(receiver.ty, hook, None, send.env)? {
            return Ok(Err(receiver));
        }
        let (class, selector) = (self.object_of_type(receiver.ty), self.symbol_value(send.selector)?);
        let what = self.describe_hook(receiver.ty, hook);
        let found = self.within(send.span, what.clone(), |this| {
            this.marking(|this| this.perform(Constant::Object(class), hook.selector(), &[selector], send.span))
        })?;
        match found {
            Constant::Zero => Ok(Err(receiver)),
            Constant::Object(closure) if self.closure_flags(closure).any(Flags::MACRO) => {
                self.expand_macro_send(closure, receiver, send).map(Ok)
            }
            Constant::Object(closure) if self.machine.function_of(closure).is_some() => {
                let arguments = [&[self.embed(receiver)], &send.arguments[..]].concat();
                self.apply(self.exact(found, send.span), &arguments, send.env, send.span).map(Ok)
            }
            other => {
                let found = self.describe_answer(&other);
                self.fail(send.span, format!("expected a closure or nil, but {what} gave {found}"))
            }
        }
    }

    pub(in crate::analysis) fn hook_chain(
        &mut self,
        receiver: Expr,
        node: NodeId,
        env: Env,
        expected: Expected,
    ) -> Hooked {
        let hook = self.first_hook(receiver.ty, [Hook::EvaluateChain, Hook::Chain], Some(node), env)?;
        let (Some(hook), NodeKind::Cascade { receiver: subject, messages }) = (hook, self.ast[node].kind) else {
            return Ok(Err(receiver));
        };
        let at = Site { node: Some(node), subject, span: self.ast[node].span, env, expected };
        let rebuild = |this: &mut Self, it| this.ast.add(NodeKind::Cascade { receiver: Some(it), messages }, at.span);
        self.run_hook(hook, receiver, &at, rebuild).map(Ok)
    }

    pub(in crate::analysis) fn hook_application(
        &mut self,
        callee: Expr,
        node: NodeId,
        env: Env,
        expected: Expected,
    ) -> Hooked {
        let hook = match self.first_hook(callee.ty, [Hook::EvaluateApplication, Hook::Application], Some(node), env)? {
            // The library's own first hook leads to the second.
            None => self.hook_applies(callee.ty, Hook::CheckApplication, Some(node), env)?.then_some(Hook::Application),
            hook => hook,
        };
        let (Some(hook), NodeKind::Apply { callee: subject, arguments, .. }) = (hook, self.ast[node].kind) else {
            return Ok(Err(callee));
        };
        let at = Site { node: Some(node), subject: Some(subject), span: self.ast[node].span, env, expected };
        let rebuild =
            |this: &mut Self, callee| this.ast.add(NodeKind::Apply { callee, arguments, keyword: true }, at.span);
        self.run_hook(hook, callee, &at, rebuild).map(Ok)
    }

    /// What a constant stands for where it is used as a value, and not as a receiver or a callee.
    pub(in crate::analysis) fn make_concrete(
        &mut self,
        value: Expr,
        node: NodeId,
        env: Env,
        expected: Expected,
    ) -> Outcome<Expr> {
        if self.macros.hooks.overridden == 0 || value.as_constant().is_none() {
            return Ok(value);
        }
        let (hook, exact) =
            (if self.is_eager() { Hook::EvaluateMetaValue } else { Hook::MetaValue }, self.sharpen(value.clone()));
        if !self.hook_applies(exact.ty, hook, Some(node), env)? {
            return Ok(value);
        }
        let at = Site { node: Some(node), subject: None, span: self.ast[node].span, env, expected };
        let concrete = self.run_hook(hook, exact, &at, |_, literal| literal)?;
        self.step(concrete)
    }

    /// Asks the two types of a conversion that is not built in.
    pub(in crate::analysis) fn hook_coercion(&mut self, value: Expr, to: TypeId) -> Hooked {
        let (from, span) = (value.ty, value.span);
        let candidates = [(to, Hook::CoerceFrom), (from, Hook::CoerceInto), (to, Hook::CoerceValue)];
        for (class, hook) in candidates {
            if self.has_hook(class, hook)? {
                let converted = self.run_coercion_hook(class, hook, value, to)?;
                return match self.coerce_built_in(converted, to)? {
                    Err(other) if other.ty != from => {
                        let [to, found] = [to, other.ty].map(|ty| self.type_name(ty));
                        self.fail(
                            span,
                            format!("expected `{to}`, but {} gave `{found}`", self.describe_hook(class, hook)),
                        )
                    }
                    outcome => Ok(outcome),
                };
            }
        }
        Ok(Err(value))
    }

    fn run_coercion_hook(&mut self, class: TypeId, hook: Hook, value: Expr, to: TypeId) -> Outcome<Expr> {
        let (span, env) = (value.span, self.environments.file(false));
        let (node, receiver) = (self.embed(value), self.type_value(class, span));
        if hook == Hook::CoerceValue {
            return self.send_nodes(receiver, hook.selector(), &[node], env);
        }
        let mut arguments = vec![self.mirror(node)?];
        arguments.extend((hook == Hook::CoerceInto).then(|| Constant::Object(self.object_of_type(to))));
        arguments.push(self.environment_object(env, Some(to))?);
        let (receiver, unwritten) = (Constant::Object(self.object_of_type(class)), self.ast.nodes.push(self.ast[node]));
        self.expand(unwritten, self.describe_hook(class, hook), env, None, |this| {
            let answer = this.perform(receiver, hook.selector(), &arguments, span)?;
            this.node_of(&answer, span)
        })
    }
}

/// The code that a hook is called for.
struct Site {
    /// The whole of it, and its receiver or callee, if they were written.
    node: Option<NodeId>,
    subject: Option<NodeId>,
    span: Span,
    env: Env,
    expected: Expected,
}
