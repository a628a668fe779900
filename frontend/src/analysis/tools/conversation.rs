//! Evaluates one input after another, each of which may define again what an earlier one did.
//!
//! Invariant: a definition with an error hides nothing, so a mistake costs only the input that held it.

use crate::Halt;
use crate::analysis::functions::State;
use crate::analysis::prelude::*;
use crate::image::Roots;
use smelt_tast::{Linkage, Program};

#[derive(Default)]
pub(in crate::analysis) struct Conversation {
    /// That of the last input. Each lies inside the one before.
    env: Option<Env>,
}

impl Conversation {
    pub fn is_running(&self) -> bool {
        self.env.is_some()
    }
}

impl Compiler {
    /// Answers the printed value of the last statement and its type, unless that declares something or has no value.
    pub fn converse(&mut self, name: &str, text: &str) -> Result<Option<(String, Name)>, Halt> {
        let (outer, env) = self.next_environment();
        let (publics, slots) = (self.environments.user_publics.clone(), self.methods.slots.clone());
        let shown = self.parse_input(name, text).and_then(|root| self.evaluate_input(root, env));
        let checked = self.analyze_pending().and(shown);
        let outcome = self.conclude(checked);
        self.errors.forgive();

        let mut replaced = Vec::new();
        for (symbol, binding) in self.environments.bound_directly_in(env) {
            if self.is_broken(&binding) {
                self.environments.unbind(env, symbol);
            } else if let Ok(Some(earlier)) = self.lookup(outer, symbol, Scopes::NONE) {
                replaced.extend(self.bound_function(&earlier).zip(self.bound_function(&binding)));
            }
        }
        for (symbol, (binding, span)) in self.environments.user_publics.clone() {
            match publics.get(&symbol) {
                Some((_, earlier)) if *earlier == span => {}
                Some(earlier) if self.is_broken(&binding) => _ = self.publics(false).insert(symbol, earlier.clone()),
                None if self.is_broken(&binding) => _ = self.publics(false).remove(&symbol),
                earlier => {
                    // It must also hide an earlier private name.
                    self.provide(env, &self.name(symbol), binding.clone());
                    replaced
                        .extend(earlier.and_then(|it| self.bound_function(&it.0)).zip(self.bound_function(&binding)));
                }
            }
        }
        for (slot @ (owner, ..), earlier) in slots {
            let later = self.methods.slots[&slot];
            if later != earlier && !self.is_generic(later) && !self.is_generic(earlier) {
                match (self.instance(earlier, owner), self.instance(later, owner)) {
                    (Ok(from), Ok(to)) if self.functions.info[to].state != State::Failed => replaced.push((from, to)),
                    _ => _ = self.methods.slots.insert(slot, earlier),
                }
            }
        }
        replaced.into_iter().for_each(|(from, to)| self.forward(from, to));
        self.machine.forget_code();
        outcome
    }

    /// Makes a function of an expression without running it, unless the expression names one.
    pub fn function_for(&mut self, name: &str, text: &str) -> Result<(FunctionId, Name), Halt> {
        let (outer, env) = self.next_environment();
        self.conversation.env = Some(outer);
        let made = self.parse_input(name, text).and_then(|root| {
            let (mut named, mut ty) = (None, TypeId::VOID);
            let function = self.generate(Function::new("expression", TypeId::ANY, self.ast[root].span), |this| {
                let value = this.analyze_scope(root, env, None)?;
                let value = this.through_ref(value);
                (named, ty) = (this.constant_function(&value), value.ty);
                this.frames.top_mut().function.result = ty;
                Ok(value)
            })?;
            let function = named.unwrap_or(function);
            self.analyze_function(function).map(|()| (function, self.type_name(ty)))
        });
        let outcome = self.conclude(made);
        self.errors.forgive();
        outcome
    }

    /// What one function reaches, for a back end.
    pub fn trace_function(&mut self, function: FunctionId, through_c: bool) -> Result<Program, Halt> {
        let linkage = std::mem::replace(&mut self.program.functions[function].linkage, Linkage::Export);
        let traced = self.trace_from(&Roots { functions: vec![function], through_c, ..Roots::default() });
        self.program.functions[function].linkage = linkage;
        let outcome = self.conclude(traced);
        self.errors.forgive();
        outcome
    }

    /// The names that the next input can use, and the selectors that the library or the user has defined so far.
    pub fn vocabulary(&self) -> Vec<Name> {
        let names = self.visible_names(self.conversation.env.unwrap_or(self.environments.compilers_own()));
        let selectors = self.methods.table.rows().iter().map(|method| self.name(method.selector));
        names.into_iter().chain(selectors).collect()
    }

    /// The first input also sees the private names of the last file.
    fn next_environment(&mut self) -> (Env, Env) {
        let earlier = self.conversation.env.or(self.files.inputs.last().copied());
        let outer = earlier.unwrap_or_else(|| self.environments.file(false));
        (outer, *self.conversation.env.insert(self.environments.inside(outer)))
    }

    fn parse_input(&mut self, name: &str, text: &str) -> Outcome<NodeId> {
        let file = self.program.sources.add(name.into(), text.into(), false);
        let root = self.parse_file(file)?;
        self.files.loaded = vec![root];
        Ok(root)
    }

    fn evaluate_input(&mut self, root: NodeId, env: Env) -> Outcome<Option<(String, Name)>> {
        let Some(&last) = self.ast.children(root).last() else { return Ok(None) };
        let declares = self.only_declares(last, env)?;
        let value = self.evaluate(root, env, declares.then_some(TypeId::VOID))?;
        if value.ty == TypeId::VOID {
            return Ok(None);
        }
        let span = self.ast[last].span;
        let value = self.in_script(span, |this| {
            let value = this.through_ref(value);
            this.force_if_eager(value)
        })?;
        let ty = self.type_name(self.sharpen(value.clone()).ty);
        let text = self.in_script(span, |this| {
            let text = this.send_nodes(Expr { span, ..value }, "printString", &[], env)?;
            this.force_if_eager(text)
        })?;
        Ok(Some((text.as_constant().and_then(|text| self.as_text(text)).unwrap_or_default(), ty)))
    }

    fn bound_function(&self, binding: &Binding) -> Option<FunctionId> {
        let Binding::Value(value) = binding else { return None };
        let function = self.constant_function(value)?;
        let info = &self.functions.info[function];
        let is_users = !self.program.sources.is_library(self.program.functions[function].span);
        (is_users && !info.is_literal).then_some(function)
    }

    fn is_broken(&self, binding: &Binding) -> bool {
        let function = self.bound_function(binding);
        matches!(binding, Binding::Broken) || function.is_some_and(|it| self.functions.info[it].state == State::Failed)
    }

    /// Sends the callers of a function to its new definition, if their calls fit that.
    fn forward(&mut self, from: FunctionId, to: FunctionId) {
        let (target, earlier) = (&self.program.functions[to], &self.program.functions[from]);
        if from == to
            || target.name != earlier.name
            || target.signature() != earlier.signature()
            || earlier.body.is_none()
        {
            return;
        }
        let arguments = earlier.parameters.iter().map(|&it| Expr::local(it, earlier.locals[it].ty, target.span));
        let call = Expr::call(to, arguments.collect(), target.result, target.span);
        self.program.functions[from].body = Some(call);
    }
}
