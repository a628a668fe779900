//! Reads a chain of messages as the words, the name and the clauses of a declaration.

use super::{Declaration, KINDS, Kind, Step, flag_named, starting_words};
use crate::analysis::prelude::*;

impl Compiler {
    /// The start of a chain of sends, calls and cascades, and each message after it.
    pub(in crate::analysis) fn chain_steps(&mut self, mut node: NodeId) -> Outcome<(NodeId, Vec<Step>)> {
        let mut steps = Vec::new();
        loop {
            node = self.nest_operators(node)?;
            let Some(inner) = self.inner_link(node) else { break };
            let messages = match self.ast[node].kind {
                NodeKind::Cascade { messages, .. } => self.nodes(messages),
                _ => vec![node],
            };
            for message in messages.into_iter().rev() {
                let (selector, arguments) = match self.ast[message].kind {
                    NodeKind::Send { selector, arguments, .. } | NodeKind::CascadeMessage { selector, arguments } => {
                        (self.binder(selector)?, arguments)
                    }
                    NodeKind::Apply { arguments, .. } => (
                        Binder { symbol: self.intern("()"), scopes: Scopes::NONE, span: self.ast[message].span },
                        arguments,
                    ),
                    _ => return self.fail(self.ast[message].span, "expected a message of a cascade"),
                };
                steps.push(Step { name: self.name(selector.symbol), selector, arguments: self.nodes(arguments) });
            }
            node = inner;
        }
        steps.reverse();
        Ok((node, steps))
    }

    /// Whether a chain's last link goes to the value of a finished declaration, as in `(let x := 1) + 2`.
    pub(in crate::analysis) fn goes_past_declaration(&mut self, node: NodeId) -> Outcome<bool> {
        let inner = self.inner_link(node).filter(|&inner| self.inner_link(inner).is_some());
        let Some(inner) = inner else { return Ok(false) };
        let (head, steps) = self.chain_steps(inner)?;
        let head = self.binder(head)?.symbol;
        let words = std::iter::once(self.name(head)).chain(steps.iter().map(|step| step.name.clone()));
        // Right after `method`, either is a selector.
        let ends = |(before, step): (Name, &Step)| &*before != "method" && [":=", "definition:"].contains(&&*step.name);
        Ok(std::iter::zip(words, &steps).any(ends))
    }

    pub(super) fn read_declaration(&mut self, node: NodeId, env: Env) -> Outcome<Declaration> {
        let (mut declaration, clauses) = self.read_start(node).inspect_err(|_| self.lose_a_name())?;
        let Err(stop) = self.read_clauses(&mut declaration, clauses) else { return Ok(declaration) };
        match declaration.name.filter(|_| ![Kind::Method, Kind::Field].contains(&declaration.kind)) {
            Some(name) => self.bind_broken(env, name, declaration.flags),
            None => self.lose_a_name(),
        }
        Err(stop)
    }

    /// A declaration as far as its name and parameters, and the messages that follow.
    fn read_start(&mut self, node: NodeId) -> Outcome<(Declaration, Vec<Step>)> {
        let span = self.ast[node].span;
        let (head, steps) = self.chain_steps(node)?;
        let head = self.binder(head)?;
        let head = Step { name: self.name(head.symbol), selector: head, arguments: Vec::new() };
        let mut steps = std::iter::once(head).chain(steps).peekable();
        let mut flags = Flags::NONE;
        let kind = loop {
            let Some(step) = steps.next() else {
                return self.fail(span, "this declares nothing: expected `function`, `class`, `method` or the like");
            };
            let is_flag = &*step.name == "threadLocal" && steps.peek().is_some_and(|next| &*next.name == "global");
            if let Some(&(_, kind, implied)) = KINDS.iter().find(|(word, ..)| **word == *step.name && !is_flag) {
                flags = flags | implied;
                break kind;
            }
            let Some(flag) = flag_named(&step.name) else {
                let message =
                    format!("expected a flag, or `function`, `class`, `method` or the like, not `{}`", step.name);
                let known = starting_words().map(Name::from).collect();
                return Err(self.report_missing(Diagnostic::error(step.selector.span, message), &step.name, known));
            };
            flags = flags | flag;
        };
        let mut declaration =
            Declaration { kind, flags, name: None, parameters: Vec::new(), clauses: Vec::new(), span };
        let is_call = |step: &Step| &*step.name == "()";
        let is_name = |step: &Step| match kind {
            Kind::Method => !is_call(step),
            Kind::Function => !is_call(step) && (step.arguments.is_empty() || step.name.ends_with(':')),
            _ => step.arguments.is_empty() && !is_call(step),
        };
        match steps.next_if(is_name) {
            Some(step) => (declaration.name, declaration.parameters) = (Some(step.selector), step.arguments),
            None if kind == Kind::Function
                && steps.peek().is_some_and(is_call)
                && !flags.any(Flags::TEMPLATE | Flags::EXTERN_C) => {}
            None => return self.fail(span, format!("expected a name after `{}`", kind.word())),
        }
        if let Some(call) =
            steps.next_if(|step| kind == Kind::Function && is_call(step) && declaration.parameters.is_empty())
        {
            declaration.parameters = call.arguments;
        }
        Ok((declaration, steps.collect()))
    }

    fn read_clauses(&mut self, declaration: &mut Declaration, steps: Vec<Step>) -> Outcome<()> {
        self.free_c_clauses(steps).into_iter().try_for_each(|step| self.read_clause(declaration, step))?;
        let Declaration { kind, span, .. } = *declaration;
        let misplaced = declaration.flags.without(kind.flags());
        if let Some((word, _)) = Flags::WORDS.iter().find(|(_, flag)| misplaced.any(*flag)) {
            return self.fail(span, format!("`{word}` does not apply to a `{}`", kind.word()));
        }
        Ok(())
    }

    fn read_clause(&mut self, declaration: &mut Declaration, step: Step) -> Outcome<()> {
        if let Some(flag) = flag_named(&step.name).filter(|_| step.arguments.is_empty()) {
            declaration.flags = declaration.flags | flag;
            return Ok(());
        }
        let (kind, span) = (declaration.kind, step.selector.span);
        let keywords: Vec<&str> =
            if step.name.ends_with(':') { step.name.split_inclusive(':').collect() } else { vec![&step.name] };
        if let Some(unknown) = keywords.iter().find(|keyword| !kind.clauses().contains(keyword)) {
            let mut error =
                Diagnostic::error(span, format!("a `{}` declaration does not understand `{unknown}`", kind.word()));
            if *unknown == "=" {
                error = error.help("did you mean `:=`?");
            } else if *unknown == "()" && kind == Kind::Method {
                error = error
                    .help("a method's parameters follow its keywords, as in `method at: (index: Size) ::=> Int32`");
            } else if declaration.name.is_some_and(|name| flag_named(&self.name(name.symbol)).is_some()) {
                error = error.help("`mutable` comes after the name, and other flags before the declaring word");
            }
            let known = kind.clauses().iter().copied().chain(Flags::WORDS.iter().map(|(word, _)| *word));
            return Err(self.report_missing(error, unknown, known.map(Name::from).collect()));
        }
        for (keyword, argument) in std::iter::zip(keywords, step.arguments) {
            let is_repeated = declaration.clause(keyword).is_some();
            match declaration.clauses.last_mut() {
                // In `let f => (A) => B`, the second arrow belongs to the type.
                Some((last, ty)) if &**last == "=>" && keyword == "=>" => {
                    let selector = self.ast.add(NodeKind::Literal(Literal::Symbol(step.selector.symbol)), span);
                    let (arguments, whole) =
                        (self.ast.add_list(&[argument]), self.ast[*ty].span.through(self.ast[argument].span));
                    *ty = self.ast.add(NodeKind::Send { receiver: *ty, selector, arguments }, whole);
                }
                _ if is_repeated => return self.fail(span, format!("`{keyword}` is given twice")),
                _ => declaration.clauses.push((keyword.into(), argument)),
            }
        }
        Ok(())
    }
}
