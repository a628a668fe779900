//! What names mean: nested environments, and hygiene.
//!
//! A template puts a scope on each of its own names. A scope is the mark of one expansion and the environment in
//! which the template was written. A binding is found only by a name with the same marks; a name that finds none
//! drops its last scope and tries again where its template was written. So templates and callers cannot capture each
//! other's names, and a macro's arguments are never copied.

use super::frame::FrameId;
use crate::analysis::builtin::Form;
use crate::analysis::classes::Member;
use crate::analysis::prelude::*;
use smelt_tast::Id;

id!(Env);
id! {
    /// The marks of some scopes, without their environments: what a binding and a use must share.
    Marks
}

const NO_MARKS: Marks = Marks(0);
/// Where an environment also files a marked binding, for a caller that relies on an unhygienic macro.
const ANY_MARKS: Marks = Marks(u32::MAX);

/// These mean what they mean where the code ends up, whoever wrote them.
const CONTEXT_NAMES: [&str; 9] = [
    "self",
    "super",
    "SelfType",
    "SuperType",
    "ReceiverType",
    "__Meta__",
    "__OwnerProgramEntity__",
    "__macroContext__",
    "__templateResult__",
];

#[derive(Clone)]
pub(in crate::analysis) enum Binding {
    /// A constant, or a place outside any function.
    Value(Expr),
    Type(TypeId),
    /// With `alias`, the local is a ref and the name stands for its place.
    Local {
        frame: FrameId,
        local: LocalId,
        alias: bool,
    },
    /// A field of `self`.
    Member(Member),
    /// `self`, with methods looked up from this type.
    Super(TypeId),
    Form(Form),
    /// A function of the library, whose signature is resolved when a lookup first finds it.
    Dormant(crate::analysis::functions::DormantId),
    /// From `macroLet:with:`.
    Syntax(NodeId),
    /// Its definition had an error, which is already reported.
    Broken,
}

/// A name where it is declared.
#[derive(Clone, Copy)]
pub(in crate::analysis) struct Binder {
    pub symbol: Symbol,
    pub scopes: Scopes,
    pub span: Span,
}

/// What declarations in an environment belong to.
#[derive(Clone, Default)]
pub(in crate::analysis) enum Owner {
    #[default]
    File,
    Type(TypeId),
}

#[derive(Clone, Default)]
pub(in crate::analysis) struct Environment {
    parent: Option<Env>,
    pub owner: Owner,
    pub is_library: bool,
    /// The code is analysed anew for each receiver or argument, so a branch on a constant drops its dead arm.
    pub generic: bool,
    /// Types that depend on a parameter stand for `AnyValue`.
    pub erased: bool,
    /// This very environment shows the fields of this type.
    pub fields_of: Option<TypeId>,
    /// This very environment shows the public names that start with this.
    pub namespace: Option<Name>,
}

struct Scope {
    outer: Scopes,
    mark: u32,
    marks: Marks,
    written_in: Option<Env>,
}

#[derive(Default)]
pub(in crate::analysis) struct Environments {
    pub table: Table<Env, Environment>,
    bindings: FxHashMap<(Env, Symbol, Marks), (Binding, Span)>,
    pub user_publics: FxHashMap<Symbol, (Binding, Span)>,
    pub standard_publics: FxHashMap<Symbol, (Binding, Span)>,
    pub built_in: FxHashMap<Symbol, Binding>,
    /// The names that templates have declared, numbered for the dump.
    pub declared_by_macros: FxHashMap<(Symbol, Marks), usize>,
    /// `Scopes(n)` is row `n - 1`.
    scopes: Vec<Scope>,
    known_scopes: FxHashMap<(Scopes, u32, Option<Env>), Scopes>,
    known_marks: FxHashMap<(Marks, u32), Marks>,
}

impl Environments {
    pub fn file(&mut self, is_library: bool) -> Env {
        self.table.push(Environment { is_library, ..Default::default() })
    }

    /// Where the code that the compiler writes is analysed.
    pub fn compilers_own(&self) -> Env {
        Env(0)
    }

    pub fn inside(&mut self, parent: Env) -> Env {
        let inherited = self.table[parent].clone();
        self.table.push(Environment { parent: Some(parent), fields_of: None, namespace: None, ..inherited })
    }

    /// Adds the scope of expansion number `mark`.
    pub fn add_scope(&mut self, outer: Scopes, mark: u32, written_in: Option<Env>) -> Scopes {
        let (outer_marks, fresh) = (self.marks(outer), Marks(self.known_marks.len() as u32 + 1));
        let marks = *self.known_marks.entry((outer_marks, mark)).or_insert(fresh);
        *self.known_scopes.entry((outer, mark, written_in)).or_insert_with(|| {
            self.scopes.push(Scope { outer, mark, marks, written_in });
            Scopes(self.scopes.len() as u32)
        })
    }

    fn scope(&self, scopes: Scopes) -> Option<&Scope> {
        self.scopes.get(scopes.index().checked_sub(1)?)
    }

    /// `scopes` less its last, if that has this mark.
    pub fn without_mark(&self, scopes: Scopes, mark: u32) -> Scopes {
        self.scope(scopes).filter(|scope| scope.mark == mark).map_or(scopes, |scope| scope.outer)
    }

    pub fn marks(&self, scopes: Scopes) -> Marks {
        self.scope(scopes).map_or(NO_MARKS, |scope| scope.marks)
    }

    pub fn bound_directly_in(&self, env: Env) -> Vec<(Symbol, Binding)> {
        let own = self.bindings.iter().filter(|((each, _, marks), _)| *each == env && *marks == NO_MARKS);
        own.map(|((_, symbol, _), (binding, _))| (*symbol, binding.clone())).collect()
    }

    pub fn unbind(&mut self, env: Env, symbol: Symbol) {
        self.bindings.remove(&(env, symbol, NO_MARKS));
    }

    pub fn chain(&self, env: Env) -> impl Iterator<Item = Env> {
        std::iter::successors(Some(env), |&each| self.table[each].parent)
    }
}

impl Compiler {
    pub(in crate::analysis) fn intern(&mut self, text: &str) -> Symbol {
        self.ast.symbols.intern(text)
    }

    pub(in crate::analysis) fn name(&self, symbol: Symbol) -> Name {
        self.ast.symbols.name(symbol).clone()
    }

    pub(in crate::analysis) fn is_selector(&self, node: NodeId, text: &str) -> bool {
        self.ast.symbol(node).is_some_and(|symbol| **self.ast.symbols.name(symbol) == *text)
    }

    pub(in crate::analysis) fn is_identifier(&self, node: NodeId, text: &str) -> bool {
        matches!(self.ast[node].kind, NodeKind::Identifier(symbol) if **self.ast.symbols.name(symbol) == *text)
    }

    pub(in crate::analysis) fn is_library(&self, env: Env) -> bool {
        self.environments.table[env].is_library
    }

    fn marks_of(&self, symbol: Symbol, scopes: Scopes) -> Marks {
        let contextual = || CONTEXT_NAMES.contains(&&**self.ast.symbols.name(symbol));
        if scopes == Scopes::NONE || contextual() { NO_MARKS } else { self.environments.marks(scopes) }
    }

    /// Binds a name that the compiler itself provides.
    pub(in crate::analysis) fn provide(&mut self, env: Env, name: &str, binding: Binding) {
        let symbol = self.intern(name);
        self.environments.bindings.insert((env, symbol, NO_MARKS), (binding, Span::NONE));
    }

    /// What this very environment binds a name to.
    pub(in crate::analysis) fn bound_in(&self, env: Env, name: Binder) -> Option<&(Binding, Span)> {
        self.environments.bindings.get(&(env, name.symbol, self.marks_of(name.symbol, name.scopes)))
    }

    pub(in crate::analysis) fn bind(&mut self, env: Env, name: Binder, binding: Binding) -> Outcome<()> {
        if let Some(&(_, earlier)) = self.bound_in(env, name) {
            return self.refuse_rebinding(name, earlier);
        }
        self.note_declaration(name, &binding);
        let marks = self.marks_of(name.symbol, name.scopes);
        if marks != NO_MARKS {
            let count = self.environments.declared_by_macros.len();
            self.environments.declared_by_macros.entry((name.symbol, marks)).or_insert(count + 1);
            self.environments.bindings.insert((env, name.symbol, ANY_MARKS), (binding.clone(), name.span));
        }
        self.environments.bindings.insert((env, name.symbol, marks), (binding, name.span));
        Ok(())
    }

    /// The global name of something public that is declared in `env`.
    pub(in crate::analysis) fn public_name(&mut self, env: Env, symbol: Symbol) -> Symbol {
        let Environments { table, .. } = &self.environments;
        let prefix = self.environments.chain(env).find_map(|each| table[each].namespace.clone());
        match prefix {
            Some(prefix) => self.intern(&format!("{prefix}::{}", self.name(symbol))),
            None => symbol,
        }
    }

    pub(in crate::analysis) fn publics(&mut self, is_library: bool) -> &mut FxHashMap<Symbol, (Binding, Span)> {
        if is_library { &mut self.environments.standard_publics } else { &mut self.environments.user_publics }
    }

    pub(in crate::analysis) fn bind_public(&mut self, env: Env, name: Binder, binding: Binding) -> Outcome<()> {
        let symbol = self.public_name(env, name.symbol);
        self.note_declaration(name, &binding);
        let may_replace = self.conversation.is_running();
        let publics = self.publics(self.is_library(env));
        if let Some(&(_, earlier)) = publics.get(&symbol).filter(|(_, at)| !may_replace || at.file == name.span.file) {
            return self.refuse_rebinding(name, earlier);
        }
        publics.insert(symbol, (binding, name.span));
        Ok(())
    }

    fn refuse_rebinding(&mut self, name: Binder, earlier: Span) -> Outcome<()> {
        let mut diagnostic = Diagnostic::error(name.span, format!("`{}` is already defined", self.name(name.symbol)));
        if earlier == name.span {
            diagnostic = diagnostic.help("this definition has run twice: is its file loaded twice?");
        } else if earlier != Span::NONE {
            diagnostic = diagnostic.note(earlier, "the first definition");
        }
        Err(self.report(diagnostic))
    }

    /// What a name means, by the rules of hygiene alone.
    pub(in crate::analysis) fn lookup(
        &mut self,
        mut env: Env,
        symbol: Symbol,
        mut scopes: Scopes,
    ) -> Outcome<Option<Binding>> {
        if self.marks_of(symbol, scopes) == NO_MARKS {
            scopes = Scopes::NONE;
        }
        let mut from_template = false;
        loop {
            if let Some(binding) = self.lookup_lexical(env, symbol, self.environments.marks(scopes), from_template) {
                return self.wake(binding).map(Some);
            }
            let Some(scope) = self.environments.scope(scopes) else { return self.lookup_global(env, symbol) };
            from_template |= scope.written_in.is_some();
            (env, scopes) = (scope.written_in.unwrap_or(env), scope.outer);
        }
    }

    fn lookup_lexical(&mut self, env: Env, symbol: Symbol, marks: Marks, from_template: bool) -> Option<Binding> {
        let (mut next, mut receiver_is_gone) = (Some(env), false);
        let receiver = from_template.then(|| self.intern("self"));
        while let Some(env) = next {
            match self.environments.bindings.get(&(env, symbol, marks)) {
                // A template cannot mean a variable of the macro that holds it: that call is over.
                Some((Binding::Local { frame, .. }, _)) if from_template && !self.frames.reaches(*frame) => {}
                Some((binding, _)) => return Some(binding.clone()),
                None => {}
            }
            // Nor can it mean a field of that macro's receiver.
            if let Some((binding, _)) = receiver.and_then(|it| self.environments.bindings.get(&(env, it, NO_MARKS))) {
                receiver_is_gone = matches!(binding, Binding::Local { frame, .. } if !self.frames.reaches(*frame));
            }
            let environment = &self.environments.table[env];
            next = environment.parent;
            if let Some(member) = environment
                .fields_of
                .filter(|_| !receiver_is_gone)
                .and_then(|ty| self.member_named(ty, symbol, self.is_library(env)))
                && (marks == NO_MARKS || marks == member.marks)
            {
                return Some(Binding::Member(member));
            }
            if let Some(prefix) = environment.namespace.clone().filter(|_| marks == NO_MARKS) {
                let qualified = self.intern(&format!("{prefix}::{}", self.name(symbol)));
                if let Some((binding, _)) = self.publics(self.is_library(env)).get(&qualified) {
                    return Some(binding.clone());
                }
            }
        }
        None
    }

    /// The user's names hide the library's, and the library never sees them.
    pub(in crate::analysis) fn lookup_global(&mut self, env: Env, symbol: Symbol) -> Outcome<Option<Binding>> {
        let is_library = self.is_library(env);
        if !is_library && let Some((binding, _)) = self.environments.user_publics.get(&symbol) {
            return Ok(Some(binding.clone()));
        }
        let built_in = self.environments.built_in.get(&symbol);
        let name = self.ast.symbols.name(symbol);
        let internal = (name.starts_with("__") && !name.ends_with("__")) || name.starts_with("smelt_");
        match built_in {
            _ if internal && !is_library => Ok(None),
            Some(binding) => Ok(Some(binding.clone())),
            None => self.standard_binding(symbol),
        }
    }

    /// What an identifier means. One that hygiene leaves unbound means what it would without hygiene.
    pub(in crate::analysis) fn resolve_name(&mut self, env: Env, name: Binder) -> Outcome<Binding> {
        let Binder { symbol, scopes, span } = name;
        if let Some(binding) = self.lookup(env, symbol, scopes)? {
            return Ok(binding);
        }
        let text = self.name(symbol);
        let callers = if scopes == Scopes::NONE { None } else { self.lookup(env, symbol, Scopes::NONE)? };
        let Some(binding) = callers.or_else(|| self.lookup_lexical(env, symbol, ANY_MARKS, false)) else {
            let diagnostic = Diagnostic::error(span, format!("`{text}` is not defined"));
            let known = self.visible_names(env);
            return Err(self.report_missing(diagnostic, &text, known));
        };
        if !matches!(binding, Binding::Member(_)) {
            let message = format!("`{text}` crosses between a macro's template and its caller");
            let help = format!("in the template, write `,(__macroContext__ callerIdentifier: #{text}) to share it");
            self.report(Diagnostic::warning(span, message).help(help));
        }
        Ok(binding)
    }

    pub(in crate::analysis) fn visible_names(&self, env: Env) -> Vec<Name> {
        let Environments { table, bindings, user_publics, built_in, .. } = &self.environments;
        let chain: FxHashSet<Env> = self.environments.chain(env).collect();
        let lexical = bindings.keys().filter(|(env, ..)| chain.contains(env)).map(|(_, symbol, _)| *symbol);
        let types = chain.iter().filter_map(|&env| table[env].fields_of).flat_map(|ty| self.program.types.ancestry(ty));
        let fields = types.flat_map(|ty| self.classes.info(ty).members.iter().map(|member| member.name));
        let symbols = lexical.chain(fields).chain(user_publics.keys().chain(built_in.keys()).copied());
        let names = self.host.standard_names().into_iter().filter(|name| !name.contains('#'));
        symbols.map(|symbol| self.name(symbol)).chain(names.map(Name::from)).collect()
    }

    /// The identifiers in a tree that mean a variable of a function under analysis, each once.
    pub(in crate::analysis) fn variables_mentioned(&mut self, root: NodeId, env: Env) -> Outcome<Vec<Binder>> {
        let (mut found, mut seen, mut pending) = (Vec::new(), FxHashSet::default(), vec![root]);
        while let Some(node) = pending.pop() {
            pending.extend(self.ast.children(node));
            let NodeKind::Identifier(symbol) = self.ast[node].kind else { continue };
            let (scopes, span) = (self.ast[node].scopes, self.ast[node].span);
            if seen.insert((symbol, scopes))
                && let Some(Binding::Local { .. } | Binding::Member(_) | Binding::Super(_)) =
                    self.lookup(env, symbol, scopes)?
            {
                found.push(Binder { symbol, scopes, span });
            }
        }
        Ok(found)
    }

    /// The name that an identifier or a symbol literal gives to a declaration.
    pub(in crate::analysis) fn binder(&mut self, node: NodeId) -> Outcome<Binder> {
        let node = self.ast[self.as_written(node)];
        match node.kind {
            NodeKind::Identifier(symbol) | NodeKind::Literal(Literal::Symbol(symbol)) => {
                Ok(Binder { symbol, scopes: node.scopes, span: node.span })
            }
            _ => self.fail(node.span, "expected a name"),
        }
    }
}
