//! Merges classes into one namespace of methods, variables and constants.
//!
//! Invariant: a class is added after its superclasses, so a later method replaces an earlier one only by overriding it.

use super::plugin::Readers;
use super::prelude::*;
use crate::slang::trees::{arity, as_send, descendants, pragma, variable_name};
use crate::slang::{self, Declaration, Unit, UnitConstant, Variable};
use crate::syntax::{NodeKind, Symbol};

#[derive(Clone)]
pub struct Merged {
    pub selector: Name,
    pub method: MethodId,
    /// The class of the unit that has it, as its own or from a superclass outside the unit.
    pub class: ClassId,
    pub return_type: Option<Name>,
    pub is_static: Option<bool>,
    /// What stands in its place if its `<option:>` is off.
    fallback: Option<Box<Merged>>,
}

/// The unit while classes are being added to it.
#[derive(Default)]
pub struct Draft {
    pub unit: Unit,
    /// The one that was asked for.
    pub class: Option<ClassId>,
    pub readers: Option<Readers>,
    pub declarations: FxHashMap<Name, Declaration>,
    /// Those that struct classes write themselves. They follow the headers.
    pub typedefs: Vec<Name>,
    pub removed_constants: FxHashSet<Name>,
    /// Implicit receivers whose class is known, and what a selector means for each such class.
    pub receiver_classes: Vec<(Name, ClassId)>,
    resolved_selectors: Vec<(ClassId, Name, Name)>,
    /// Removed ones leave a gap.
    methods: Vec<Option<Merged>>,
    method_index: FxHashMap<Name, usize>,
    /// Whether each is still there.
    seen_variables: FxHashMap<Name, bool>,
    constant_owners: FxHashMap<Name, ClassId>,
}

impl Draft {
    pub fn selectors(&self) -> Vec<Name> {
        self.methods.iter().flatten().map(|merged| merged.selector.clone()).collect()
    }

    pub fn method(&mut self, selector: &str) -> Option<&mut Merged> {
        self.methods[*self.method_index.get(selector)?].as_mut()
    }

    pub fn remove_method(&mut self, selector: &str) -> Option<Merged> {
        self.methods[self.method_index.remove(selector)?].take()
    }

    fn put_method(&mut self, merged: Merged) {
        self.remove_method(&merged.selector);
        self.method_index.insert(merged.selector.clone(), self.methods.len());
        self.methods.push(Some(merged));
    }

    /// False if it is there already.
    pub fn add_variable(&mut self, name: Name, span: Span) -> bool {
        let is_new = self.seen_variables.insert(name.clone(), true) != Some(true);
        if is_new {
            self.unit.variables.push(Variable { name, span, declaration: Declaration::None, is_global: false });
        }
        is_new
    }

    pub fn remove_variable(&mut self, name: &str) -> bool {
        self.unit.variables.retain(|variable| *variable.name != *name);
        self.declarations.remove(name);
        self.seen_variables.insert(name.into(), false) == Some(true)
    }

    pub fn has_seen_variable(&self, name: &str) -> bool {
        self.seen_variables.contains_key(name)
    }
}

impl System {
    /// Classes may share an implicit receiver, which is no variable in C.
    pub(super) fn merge_variables(&mut self, class: ClassId, main: ClassId) -> Outcome<()> {
        for variable in self.classes.variables(class.instances()).to_vec() {
            if !self.draft.add_variable(variable.name.clone(), variable.span)
                && !self.ask_any(&[main, class], "isNonArgumentImplicitReceiverVariableName:", &variable.name)?
            {
                let first = self.draft.unit.variables.iter().find(|first| first.name == variable.name);
                let first = first.map_or(Span::NONE, |first| first.span);
                self.clash(&format!("the instance variable `{}`", variable.name), variable.span, first);
            }
        }
        Ok(())
    }

    pub(super) fn merge_constants(&mut self, class: ClassId) -> Outcome<()> {
        for user in self.classes.ancestry(class) {
            for pool in self.classes.table[user].definition.pools.clone() {
                self.required_class(&pool, &format!("a pool of `{}`", self.classes.name(user)))?;
            }
        }
        let mut scopes = self.classes.variable_scopes(class);
        scopes.retain(|&scope| !self.classes.table[scope].is_library);
        for scope in scopes {
            for variable in self.classes.table[scope].definition.class_variables.clone() {
                let first = *self.draft.constant_owners.entry(variable.name.clone()).or_insert(scope);
                if first != scope {
                    let mut theirs = self.classes.table[first].definition.class_variables.iter();
                    let first = theirs.find(|it| it.name == variable.name).map_or(Span::NONE, |it| it.span);
                    self.clash(&format!("the constant `{}`", variable.name), variable.span, first);
                }
            }
        }
        Ok(())
    }

    /// Adds the methods of `owner`, which is `class` or a superclass of it that is outside the unit.
    pub(super) fn merge_methods(&mut self, class: ClassId, owner: ClassId, is_struct: bool) -> Outcome<()> {
        let members = self.classes.ancestry(class).into_iter().filter(|_| is_struct);
        let members = members.flat_map(|each| self.classes.variables(each.instances()));
        let members: FxHashSet<Name> = members.map(|member| member.name.clone()).collect();
        let renames = self.hook(class, "renameSelectorIfStaticallyResolved:")?.is_some();
        for method in self.methods_of(owner.instances())? {
            let own = self.classes.methods[method].clone();
            let (ast, body) = (self.ast(), own.source.body);
            let is_accessor = members.contains(own.selector.strip_suffix(':').unwrap_or(&own.selector));
            if is_accessor || &*own.selector == "initialize" || is_abstract(ast, body) {
                continue;
            }
            let (is_simulated, is_optional) = (pragma(ast, body, "doNotGenerate").is_some(), has_option(ast, body));
            let mut selector = own.selector.clone();
            self.draft.unit.simulation_selectors.extend(is_simulated.then(|| selector.clone()));
            if renames && !is_simulated {
                let symbol = self.symbol(&selector)?;
                let renamed = self.send_to_class(class, "renameSelectorIfStaticallyResolved:", &[symbol])?;
                selector = self.text(&renamed, own.source.span)?;
                if selector != own.selector {
                    self.check_renaming(&own.selector, &selector, own.source.span)?;
                    self.draft.resolved_selectors.push((class, own.selector.clone(), selector.clone()));
                }
            }
            let earlier = self.draft.method(&selector).cloned();
            let rival = earlier.as_ref().map(|earlier| &self.classes.methods[earlier.method]);
            let overrides = rival.is_none_or(|rival| self.classes.inherits(owner, rival.owner.class));
            match rival {
                _ if is_simulated && overrides => drop(self.draft.remove_method(&selector)),
                _ if is_simulated || (owner != class && !overrides) => {}
                Some(rival) if !overrides && !is_optional && !has_option(self.ast(), rival.source.body) => {
                    self.clash(&format!("the method `{selector}`"), own.source.span, rival.source.span);
                }
                _ => {
                    let new = Merged { selector, method, class, return_type: None, is_static: None, fallback: None };
                    self.draft.put_method(match earlier {
                        Some(earlier) if is_optional => Merged { fallback: Some(Box::new(earlier)), ..new },
                        Some(earlier) if !overrides => Merged { fallback: Some(Box::new(new)), ..earlier },
                        _ => new,
                    });
                }
            }
        }
        Ok(())
    }

    fn clash(&mut self, what: &str, second: Span, first: Span) {
        let error = Diagnostic::error(second, format!("{what} is defined by two classes of one C file"));
        self.report(error.note(first, "this is the other").help("C has one namespace for both, so rename one"));
    }

    pub(super) fn check_renaming(&mut self, selector: &str, renamed: &str, span: Span) -> Outcome<()> {
        if arity(selector) == arity(renamed) {
            return Ok(());
        }
        let message = format!("`{selector}` cannot be renamed `{renamed}`, which takes another number of arguments");
        Err(self.report(Diagnostic::error(span, message)))
    }

    /// Gives a class's method another selector, so that a second class may have its first.
    pub(super) fn resolve_statically(&mut self, class: ClassId, selector: Name, renamed: Name) {
        if self.draft.method(&selector).is_some_and(|merged| self.classes.inherits(class, merged.class)) {
            let merged = self.draft.remove_method(&selector).expect("just found");
            self.draft.put_method(Merged { selector: renamed.clone(), ..merged });
        }
        self.draft.resolved_selectors.push((class, selector, renamed));
    }

    /// Fills in the unit's methods, once no hook can change them.
    pub(super) fn finish_methods(&mut self) -> Outcome<()> {
        for (class, selector, renamed) in self.draft.resolved_selectors.clone() {
            let receivers = self.draft.receiver_classes.iter().filter(|(_, its)| self.classes.inherits(*its, class));
            let sends = receivers.map(|(receiver, _)| ((receiver.clone(), selector.clone()), renamed.clone()));
            self.draft.unit.resolved_sends.extend(sends);
        }
        for merged in self.draft.methods.clone().into_iter().flatten() {
            let method = self.unit_method(&merged)?;
            self.draft.unit.methods.push(method);
        }
        Ok(())
    }

    fn unit_method(&mut self, merged: &Merged) -> Outcome<slang::Method> {
        let own = self.classes.methods[merged.method].clone();
        let mut method = self.plain_method(merged.method, merged.class);
        (method.selector, method.return_type) = (merged.selector.clone(), merged.return_type.clone());
        method.is_static = merged.is_static;
        if self.hook(merged.class, "implicitReturnTypeFor:")?.is_some() {
            let (selector, span) =
                (self.symbol(&own.selector)?, self.hook_span(merged.class, "implicitReturnTypeFor:")?);
            let answer = self.send_to_class(merged.class, "implicitReturnTypeFor:", &[selector])?;
            method.implicit_return_type = Some(self.text(&answer, span)?).filter(|ty| &**ty != "sqInt");
        }
        if let Some(fallback) = &merged.fallback {
            method.overridden = Some(Box::new(self.unit_method(fallback)?));
        }
        let mut sent_to_super = Vec::new();
        for (receiver, send) in sends_to_variables(self.ast(), own.source.body) {
            let selector = self.ast().symbols.name(self.ast().message(send).selector).clone();
            match &*receiver {
                "super" if !sent_to_super.contains(&selector) => sent_to_super.push(selector),
                "self" => self.rename_send(send, merged.class, &selector),
                _ => {}
            }
        }
        for selector in sent_to_super {
            let above = self.classes.above(own.owner).expect("only `Object` has no superclass");
            let Some(found) = self.lookup(above, &selector)?.filter(|&it| !self.classes.methods[it].is_library) else {
                continue;
            };
            let plain =
                Merged { selector, method: found, return_type: None, is_static: None, fallback: None, ..*merged };
            let inherited = self.unit_method(&plain)?;
            match inherited.selector == method.selector {
                true => method.overridden = Some(Box::new(inherited)),
                false => method.other_inherited.push(inherited),
            }
        }
        Ok(method)
    }

    fn rename_send(&mut self, send: NodeId, class: ClassId, selector: &str) {
        let mut resolved = self.draft.resolved_selectors.iter();
        let found = resolved.rfind(|(owner, old, _)| **old == *selector && self.classes.inherits(class, *owner));
        let Some((_, _, renamed)) = found.cloned() else { return };
        let ast = self.ast_mut();
        if let NodeKind::Send { selector, .. } | NodeKind::CascadeMessage { selector, .. } = ast[send].kind {
            ast.nodes[selector].kind = NodeKind::Literal(Literal::Symbol(ast.symbols.intern(&renamed)));
        }
    }

    pub(super) fn plain_method(&self, method: MethodId, class: ClassId) -> slang::Method {
        let own = &self.classes.methods[method];
        slang::Method {
            selector: own.selector.clone(),
            class: self.classes.name(class).clone(),
            category: own.source.category.clone(),
            span: own.source.span,
            comment: own.source.comment.as_deref().map(Name::from),
            parameters: own.source.parameters.clone(),
            body: own.source.body,
            overridden: None,
            other_inherited: Vec::new(),
            implicit_return_type: None,
            return_type: None,
            is_static: None,
        }
    }

    /// Reads the value that each constant has now.
    pub(super) fn finish_constants(&mut self) -> Outcome<()> {
        let mut owners: Vec<ClassId> = self.draft.constant_owners.values().copied().collect();
        owners.sort();
        owners.dedup();
        for owner in owners {
            for variable in self.classes.table[owner].definition.class_variables.clone() {
                let object = self.class_variable(owner, &variable.name);
                let value = self.value_of(&object, variable.span)?;
                let constant = UnitConstant { value, span: variable.span, is_in_header: false };
                self.draft.unit.constants.entry(variable.name).or_insert(constant);
            }
        }
        for (name, constant) in &mut self.draft.unit.constants {
            constant.is_in_header |= self.draft.removed_constants.contains(name);
        }
        Ok(())
    }
}

/// Each send or part of a cascade whose receiver is a variable, with that variable's name.
pub fn sends_to_variables(ast: &Ast, body: NodeId) -> Vec<(Name, NodeId)> {
    let name = |receiver| match ast[receiver].kind {
        NodeKind::Identifier(name) => Some::<Symbol>(name),
        _ => None,
    };
    let mut found = Vec::new();
    for node in descendants(ast, body) {
        let (receiver, sends) = match ast[node].kind {
            NodeKind::Send { receiver, .. } if matches!(ast.form(node), Form::Send { .. }) => (receiver, &[node][..]),
            NodeKind::Cascade { receiver: Some(receiver), messages } => (receiver, ast.list(messages)),
            _ => continue,
        };
        found.extend(sends.iter().filter_map(|&send| Some((ast.symbols.name(name(receiver)?).clone(), send))));
    }
    found
}

fn has_option(ast: &Ast, body: NodeId) -> bool {
    pragma(ast, body, "option:").or(pragma(ast, body, "notOption:")).is_some()
}

/// Whether it only says `subclassResponsibility`.
fn is_abstract(ast: &Ast, body: NodeId) -> bool {
    let &[only] = ast.body(body).statements else { return false };
    let value = if let Form::Return(value) = ast.form(only) { value } else { only };
    matches!(as_send(ast, value), Some((receiver, "subclassResponsibility", _)) if variable_name(ast, receiver) == Some("self"))
}
