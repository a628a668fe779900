//! The methods that a send can mean, each with its function's signature.

use super::pragmas::{Inline, Pragmas, Presence, VariableType};
use crate::Diagnostic;
use crate::slang::c::Declared;
use crate::slang::{Method, Translator};
use crate::syntax::{NodeId, NodeKind};
use rustc_hash::{FxHashMap, FxHashSet};
use smelt_tast::{CSymbol, Function, FunctionId, GlobalId, Inlining, Linkage, Name, Qualifiers, TypeId, id};
use std::collections::BTreeSet;
use std::rc::Rc;

id!(RoutineId);

/// Slang inlines a method of fewer nodes unasked.
const SMALL_METHOD: usize = 40;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Entity {
    Routine(RoutineId),
    Global(GlobalId),
}

/// What is known of a method before its body is read.
#[derive(Clone)]
pub struct Facts<'a> {
    pub method: &'a Method,
    pub pragmas: Pragmas<'a>,
    /// A pointer to its struct, if its class is one.
    pub receiver: Option<TypeId>,
    /// `None` for one that is no argument in C.
    pub parameters: Vec<Option<TypeId>>,
    /// In a copy, the parameters that hold the address of the struct that they stand for.
    pub referenced: Vec<&'a str>,
    pub local_names: FxHashMap<&'a str, Name>,
    pub verbatim_words: FxHashSet<&'a str>,
    /// What its `super` sends mean.
    pub inherited: FxHashMap<&'a str, RoutineId>,
    pub is_foreign: bool,
}

/// What the senders of a method need to know of its body.
#[derive(Clone, Copy, PartialEq)]
pub struct Summary {
    pub result: TypeId,
    /// What it always answers, with no effect.
    pub constant: Option<i128>,
}

pub struct Routine<'a> {
    pub facts: Rc<Facts<'a>>,
    pub function: FunctionId,
    /// For a copy that `expandCases` asks for: the variable whose value is its last argument.
    pub folded: Option<GlobalId>,
    /// Those, and those for other types of its undeclared parameters.
    pub copies: Vec<RoutineId>,
    /// `None` until it has been translated.
    pub summary: Option<Summary>,
    /// The routines whose translations rest on the summary.
    pub dependents: BTreeSet<RoutineId>,
    /// How often the summary has changed.
    pub changes: usize,
    /// Of its latest translation.
    pub uses: Vec<Use>,
    pub diagnostics: Vec<Diagnostic>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Use {
    pub entity: Entity,
    /// Verbatim C names it.
    pub is_spelt: bool,
}

impl<'a> Translator<'a> {
    pub fn declare_routines_and_variables(&mut self) {
        let unit = self.unit;
        let mut present = Vec::new();
        for method in &unit.methods {
            let Some((method, condition)) = self.present_version(method).filter(|_| !self.is_accessor(method)) else {
                continue;
            };
            let variables = self.declared_variables(method);
            let pragmas = self.read_pragmas(method, &variables);
            present.push((method, pragmas, variables, self.verbatim_words(method), condition));
        }
        let mut spelt: FxHashSet<&str> = present.iter().flat_map(|(.., words, _)| words).copied().collect();
        spelt.extend(self.words_in_declarations());
        let methods: Vec<_> = present.iter().map(|(method, pragmas, ..)| (*method, pragmas)).collect();
        let names = self.name_file(&methods, &spelt);
        self.declare_variables(&names.variables);

        for ((method, pragmas, variables, words, condition), name) in present.into_iter().zip(names.functions) {
            let facts = self.facts(method, pragmas, &variables, words, &name);
            let id = self.add_routine(Rc::new(facts), name.clone(), condition);
            self.by_selector.insert(&method.selector, id);
            self.entities.insert(name, Entity::Routine(id));
        }
        for method in &unit.foreign_methods {
            let name = self.stem(&method.selector);
            if !self.by_selector.contains_key(&*method.selector) && !self.entities.contains_key(&name) {
                self.declare_foreign(method, name);
            }
        }
        self.initialize_variables();
    }

    /// A method, or if an option leaves it out, the one that it would override. With it, any `#if` that it needs.
    fn present_version(&mut self, method: &'a Method) -> Option<(&'a Method, Option<Name>)> {
        match self.presence(method) {
            Presence::Absent => self.present_version(method.overridden.as_deref()?),
            Presence::Present => Some((method, None)),
            Presence::Conditional(condition) => Some((method, Some(condition))),
        }
    }

    fn declare_foreign(&mut self, method: &'a Method, name: Name) {
        // Its body is for a simulator, and none of the unit's business.
        let before = self.diagnostics.len();
        let mut pragmas = self.read_pragmas(method, &method.parameters);
        pragmas = Pragmas { variables: pragmas.variables, result: pragmas.result, ..Pragmas::default() };
        let facts = Facts { is_foreign: true, ..self.plain_facts(method, pragmas) };
        self.diagnostics.truncate(before);
        let id = self.add_routine(Rc::new(facts), name.clone(), None);
        self.by_selector.insert(&method.selector, id);
        self.entities.insert(name, Entity::Routine(id));
    }

    fn plain_facts(&mut self, method: &'a Method, pragmas: Pragmas<'a>) -> Facts<'a> {
        let mut parameters = Vec::new();
        for &parameter in &method.parameters {
            parameters.push(match pragmas.variables.get(self.name_of(parameter)) {
                Some(VariableType::Implicit) => None,
                Some(VariableType::Declared(declared) | VariableType::Verbatim(_, Some(declared))) => {
                    Some(self.parameter_type(&Declared::clone(declared)))
                }
                Some(VariableType::Verbatim(text, None)) => {
                    self.error(
                        self.ast[parameter].span,
                        format!("Smelt cannot read the declaration `{text}` of this argument"),
                    );
                    Some(self.c.word)
                }
                None => Some(self.c.word),
            });
        }
        let receiver = self.struct_of_class(&method.class).map(|ty| self.pointer_to(ty, Qualifiers::default()));
        let (referenced, local_names, verbatim_words, inherited) = Default::default();
        Facts {
            method,
            pragmas,
            receiver,
            parameters,
            referenced,
            local_names,
            verbatim_words,
            inherited,
            is_foreign: false,
        }
    }

    fn facts(
        &mut self,
        method: &'a Method,
        pragmas: Pragmas<'a>,
        variables: &[NodeId],
        words: FxHashSet<&'a str>,
        name: &str,
    ) -> Facts<'a> {
        let mut facts = Facts {
            local_names: self.local_names(variables),
            verbatim_words: words,
            ..self.plain_facts(method, pragmas)
        };
        for inherited in method.overridden.as_deref().into_iter().chain(&method.other_inherited) {
            let Some((inherited, _)) = self.present_version(inherited) else { continue };
            let variables = self.declared_variables(inherited);
            // What is wrong with it matters only if it is sent.
            let outer = std::mem::take(&mut self.diagnostics);
            let Pragmas { variables: types, result, .. } = self.read_pragmas(inherited, &variables);
            let words = self.verbatim_words(inherited);
            let inline = if words.is_empty() { Inline::Always } else { Inline::Unsaid };
            let pragmas = Pragmas { variables: types, result, inline, ..Pragmas::default() };
            let name = self.scope.claim(&[format!("super_{name}")], |_| false).remove(0);
            let inherited_facts = self.facts(inherited, pragmas, &variables, words, &name);
            self.diagnostics = outer;
            facts.inherited.insert(&inherited.selector, self.add_routine(Rc::new(inherited_facts), name, None));
        }
        facts
    }

    pub fn add_routine(&mut self, facts: Rc<Facts<'a>>, name: Name, condition: Option<Name>) -> RoutineId {
        let Facts { method, pragmas, .. } = &*facts;
        let result = pragmas.result.unwrap_or(self.c.word);
        let mut function = Function::new(name.clone(), result, method.span);
        function.comment = method.comment.clone();
        function.linkage = match () {
            _ if facts.is_foreign || pragmas.macro_text.is_some() => Linkage::Import,
            _ if pragmas.is_linked() && &*method.selector != "main" => Linkage::Export,
            _ => Linkage::Internal,
        };
        function.inlining = match pragmas.inline {
            _ if pragmas.is_plain_macro => Inlining::Always,
            Inline::Always => Inlining::Always,
            Inline::Never => Inlining::Never,
            _ => Inlining::IfWorthIt,
        };
        let mut summary = None;
        if function.linkage == Linkage::Import {
            facts.parameters.iter().flatten().for_each(|&ty| _ = function.add_parameter("", ty));
            summary = Some(Summary { result, constant: None });
        }
        let wants_inlining = match pragmas.inline {
            Inline::Yes => Some(true),
            Inline::No => Some(false),
            // A plugin's inner loops were written to have these inlined, and gcc's own limit is lower.
            Inline::Unsaid if self.unit.is_plugin && self.size_of_method(method) < SMALL_METHOD => Some(true),
            _ => None,
        };
        let is_marked_export = pragmas.is_export && function.linkage == Linkage::Export;
        self.file.symbols.insert(name, CSymbol { is_marked_export, wants_inlining, condition, ..CSymbol::default() });
        let function = self.program.functions.push(function);
        let (dependents, uses, diagnostics) = Default::default();
        let routine = Routine {
            facts,
            function,
            folded: None,
            copies: Vec::new(),
            summary,
            dependents,
            changes: 0,
            uses,
            diagnostics,
        };
        self.routines.push(routine)
    }

    /// In the nodes of Slang's own tree, where a send and its selector are one, as are a block and its body.
    fn size_of_method(&self, method: &Method) -> usize {
        let (mut size, mut pending) = (0, self.ast.body(method.body).statements.to_vec());
        while let Some(node) = pending.pop() {
            let kind = self.ast[node].kind;
            size +=
                usize::from(!matches!(kind, NodeKind::Send { .. } | NodeKind::Lambda { .. } | NodeKind::Apply { .. }));
            pending.extend(self.ast.children(node));
        }
        size
    }

    pub fn routine_name(&self, id: RoutineId) -> Name {
        self.program.functions[self.routines[id].function].name.clone()
    }

    /// What some verbatim C names.
    pub fn spelt_uses(&self, text: &str) -> Vec<Use> {
        let entities = smelt_tast::c_identifiers(text).into_iter().filter_map(|(_, word)| self.entities.get(word));
        entities.map(|&entity| Use { entity, is_spelt: true }).collect()
    }
}
