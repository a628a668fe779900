//! Remembers what analysis found at each place in the user's files, and answers an editor's questions from that.
//!
//! Environments outlive analysis, so a name is looked up again when it is asked about.

use crate::analysis::methods::{MethodId, Slot, Source};
use crate::analysis::prelude::*;
use crate::syntax::comment_above;
use smelt_tast::FileId;

pub(in crate::analysis) struct Facts {
    /// Each expression with its environment and, unless it had an error, its type.
    expressions: Vec<(NodeId, Env, Option<TypeId>)>,
    /// Each selector with the type in which it was looked up.
    sends: Vec<(Span, Symbol, TypeId)>,
    declarations: Vec<(Binder, Option<TypeId>)>,
    completions: Option<Vec<Completion>>,
    is_unwanted: Box<dyn Fn() -> bool>,
}

pub struct Description {
    pub subject: Span,
    /// As Sysmel would declare it.
    pub declaration: String,
    pub comment: Option<String>,
    pub definition: Option<Span>,
}

pub struct Completion {
    pub text: Name,
    pub is_selector: bool,
}

impl Completion {
    /// The word to put where completions are wanted.
    pub const PLACEHOLDER: &str = "completionWantedHere";
}

fn covers(span: Span, file: FileId, offset: u32) -> bool {
    span.file == file && span.start <= offset && offset < span.end
}

impl Compiler {
    /// Call it before the first input. Analysis gives up once `is_unwanted` says so.
    pub fn keep_facts(&mut self, is_unwanted: Box<dyn Fn() -> bool>) {
        let (expressions, sends, declarations) = (Vec::new(), Vec::new(), Vec::new());
        self.facts = Some(Facts { expressions, sends, declarations, completions: None, is_unwanted });
    }

    pub(in crate::analysis) fn note_expression(&mut self, node: NodeId, env: Env, ty: Option<TypeId>) -> Outcome<()> {
        let Some(facts) = &mut self.facts else { return Ok(()) };
        let span = self.ast[node].span;
        if self.program.sources.is_library(span) {
            return Ok(());
        }
        facts.expressions.push((node, env, ty));
        if facts.expressions.len() % 256 == 0 && (facts.is_unwanted)() {
            return self.give_up(span, "analysis was stopped here, since it took too long");
        }
        if self.is_identifier(node, Completion::PLACEHOLDER) {
            self.offer_completions(self.visible_names(env), false);
        }
        Ok(())
    }

    pub(in crate::analysis) fn note_send(&mut self, receiver: &Expr, send: &Send) {
        let Some(facts) = self.facts.as_mut().filter(|_| send.node.is_some()) else { return };
        let start = send.above.unwrap_or(receiver.ty);
        if !self.program.sources.is_library(send.selector_span) {
            facts.sends.push((send.selector_span, send.selector, start));
        }
        if &*send.name == Completion::PLACEHOLDER {
            let mut selectors = self.all_selectors(start).unwrap_or_default();
            selectors.extend(self.built_in_selectors(receiver));
            self.offer_completions(selectors, true);
        }
    }

    pub(in crate::analysis) fn note_declaration(&mut self, name: Binder, binding: &Binding) {
        if self.facts.is_some() && !self.program.sources.is_library(name.span) {
            let ty = match binding {
                Binding::Local { local, frame, .. } if *frame == self.frames.top().id => {
                    Some(self.frames.top().function.locals[*local].ty)
                }
                Binding::Value(value) => Some(value.ty),
                _ => None,
            };
            self.facts.iter_mut().for_each(|facts| facts.declarations.push((name, ty)));
        }
    }

    fn offer_completions(&mut self, mut words: Vec<Name>, is_selector: bool) {
        words.retain(|word| !word.starts_with("__") && !word.starts_with("smelt_"));
        words.sort();
        words.dedup();
        let completions = words.into_iter().map(|text| Completion { text, is_selector });
        if let Some(facts) = &mut self.facts {
            facts.completions.get_or_insert(completions.collect());
        }
    }

    /// What could stand where [`Completion::PLACEHOLDER`] does.
    pub fn completions(&mut self) -> Vec<Completion> {
        self.facts.as_mut().and_then(|facts| facts.completions.take()).unwrap_or_default()
    }

    pub fn describe_place(&mut self, file: FileId, offset: u32) -> Option<Description> {
        let facts = self.facts.take()?;
        let found = self.in_script(Span::NONE, |this| Ok(this.describe_with(&facts, file, offset)));
        self.facts = Some(facts);
        let (subject, declaration, definition) = found.ok()??;
        let definition = definition.filter(|&span| span != Span::NONE);
        let comment =
            definition.and_then(|span| comment_above(&self.program.sources.files[span.file].text, span.start));
        Some(Description { subject, declaration, comment, definition })
    }

    fn describe_with(&mut self, facts: &Facts, file: FileId, offset: u32) -> Option<(Span, String, Option<Span>)> {
        let around = facts.expressions.iter().filter(|(node, ..)| covers(self.ast[*node].span, file, offset));
        let width = |span: Span| span.end - span.start;
        let innermost = around.min_by_key(|(node, ..)| width(self.ast[*node].span)).copied();
        if let Some(&(name, ty)) = facts.declarations.iter().find(|(name, _)| covers(name.span, file, offset)) {
            let env = innermost
                .map(|(_, env, _)| env)
                .filter(|_| ty.is_none_or(|ty| self.program.types.signature(ty).is_some()));
            let binding = env.and_then(|env| self.definition_of(env, name.symbol, name.span));
            return Some((name.span, self.declaration_of(name.symbol, binding.map(|it| it.0), ty), Some(name.span)));
        }
        let (node, env, ty) = innermost?;
        let mut word = node;
        while let Some(inner) = self.ast.children(word).into_iter().find(|&it| covers(self.ast[it].span, file, offset))
        {
            word = inner;
        }
        let subject = self.ast[word].span;
        let selector = match self.ast[word].kind {
            NodeKind::Identifier(symbol) => {
                let (binding, definition) = self.definition_of(env, symbol, subject).unzip();
                return Some((subject, self.declaration_of(symbol, binding, ty.filter(|_| word == node)), definition));
            }
            // The place is a later keyword of this message.
            NodeKind::Send { selector, .. } | NodeKind::CascadeMessage { selector, .. } => self.ast[selector].span,
            _ => subject,
        };
        let sent = facts.sends.iter().find(|(span, ..)| *span == selector);
        let Some(&(_, symbol, receiver)) = sent else {
            return ty
                .filter(|&ty| word == node && ty != TypeId::VOID)
                .map(|ty| (subject, self.type_name(ty).to_string(), None));
        };
        let method = self.find_method(receiver, symbol, false).ok()?;
        Some(match self.find_macro(receiver, symbol, Slot::Macro, method).or(method) {
            Some(method) => {
                (selector, self.declaration_of_method(method, receiver), Some(self.methods.table[method].span))
            }
            None => {
                let result = ty.map(|ty| format!(" => {}", self.type_name(ty))).unwrap_or_default();
                (selector, format!("{}>>{}{result}", self.type_name(receiver), self.name(symbol)), None)
            }
        })
    }

    fn definition_of(&mut self, env: Env, symbol: Symbol, used_at: Span) -> Option<(Binding, Span)> {
        let name = Binder { symbol, scopes: Scopes::NONE, span: used_at };
        for env in self.environments.chain(env).collect::<Vec<_>>() {
            // A variable that is declared further on does not hide an outer one yet.
            let is_later = |span: Span| span.file == used_at.file && span.start > used_at.start;
            match self.bound_in(env, name) {
                Some((Binding::Local { .. }, span)) if is_later(*span) => {}
                Some(found) => return Some(found.clone()),
                None => {}
            }
            let member = self.environments.table[env].fields_of.and_then(|ty| self.member_named(ty, symbol, false));
            if let Some(member) = member {
                return Some((Binding::Member(member), member.span));
            }
        }
        let public = [self.public_name(env, symbol), symbol];
        let environments = &self.environments;
        let users = public.iter().find_map(|symbol| environments.user_publics.get(symbol));
        let (binding, span) = users.or(environments.standard_publics.get(&symbol))?.clone();
        Some((self.wake(binding).ok()?, span))
    }

    fn declaration_of(&self, symbol: Symbol, binding: Option<Binding>, ty: Option<TypeId>) -> String {
        let name = self.name(symbol);
        let ty = match binding {
            Some(Binding::Type(ty)) => {
                let above =
                    self.program.types[ty].supertype.map(|above| format!(", a kind of {}", self.type_name(above)));
                return format!("{}{}", self.type_name(ty), above.unwrap_or_default());
            }
            Some(Binding::Value(value)) if let Some(function) = self.constant_function(&value) => {
                let result = self.type_name(self.program.functions[function].result);
                return format!("function {name}({}) => {result}", self.written_parameters(function).join(", "));
            }
            Some(Binding::Value(value)) => Some(value.ty),
            Some(Binding::Member(member)) => Some(member.ty),
            _ => ty,
        };
        ty.map_or(name.to_string(), |ty| format!("{name} => {}", self.type_name(ty)))
    }

    fn declaration_of_method(&mut self, id: MethodId, receiver: TypeId) -> String {
        let method = self.methods.table[id].clone();
        let (owner, selector) = (self.type_name(method.owner), self.name(method.selector));
        let Some(function) = (!method.flags.any(Flags::MACRO)).then(|| self.instance(id, receiver).ok()).flatten()
        else {
            return format!("{owner}>>{selector}");
        };
        let (parameters, definition) = (self.written_parameters(function), &self.program.functions[function]);
        let result = self.type_name(definition.result);
        if parameters.is_empty() || !matches!(method.source, Source::Written { .. }) {
            return format!("{owner}>>{selector} => {result}");
        }
        let parts =
            std::iter::zip(selector.split_inclusive(':'), parameters).map(|(word, it)| format!("{word} ({it})"));
        format!("{owner}>>{} ::=> {result}", parts.collect::<Vec<_>>().join(" "))
    }

    fn written_parameters(&self, id: FunctionId) -> Vec<String> {
        let function = &self.program.functions[id];
        let written = self.functions.info[id].definition.as_ref().map_or(0, |it| it.header.parameters.len());
        let parameters = function.parameters.iter().skip(function.parameters.len() - written);
        parameters
            .map(|&it| format!("{}: {}", function.locals[it].name, self.type_name(function.locals[it].ty)))
            .collect()
    }

    /// The innermost call of a macro at a place, and the source that it became.
    pub fn expansion_at(&mut self, file: FileId, offset: u32) -> Option<(Span, String)> {
        let is_here = |span: &Span| covers(*span, file, offset);
        let calls = self.expanded_calls().filter(|&node| is_here(&self.ast[node].span));
        let call = calls.min_by_key(|&node| (self.ast[node].span.end - self.ast[node].span.start, node))?;
        Some((self.ast[call].span, self.expanded_text(&[call])))
    }
}
