//! Gives the unit's functions and variables their C names.
//!
//! Invariant: what is linked has the name that Slang's rules give it. Anything else gives way to it.

use super::pragmas::Pragmas;
use crate::Diagnostic;
use crate::slang::trees::{descendants, variable_name};
use crate::slang::{Accessor, Method, Translator};
use crate::syntax::{NodeId, NodeKind};
use rustc_hash::{FxHashMap, FxHashSet};
use smelt_tast::passes::rename::{self, slang};
use smelt_tast::{Name, c_identifiers};

pub struct FileNames {
    /// For each method that was given, and for each of `Unit::variables`.
    pub functions: Vec<Name>,
    pub variables: Vec<Name>,
}

impl Pragmas<'_> {
    pub fn is_linked(&self) -> bool {
        self.macro_text.is_none()
            && !self.is_plain_macro
            && (self.is_export || self.is_api || self.is_static == Some(false))
    }
}

impl<'a> Translator<'a> {
    /// The C name of a selector, before any renaming.
    pub fn stem(&self, selector: &str) -> Name {
        if let Some(name) = self.unit.selector_translations.get(selector) {
            return name.clone();
        }
        let joined = selector.replace(':', "");
        match joined.trim_end_matches('_') {
            _ if !joined.chars().all(|c| c.is_ascii_alphanumeric() || c == '_') => rename::identifier(selector).into(),
            trimmed if selector.ends_with(':') && !trimmed.is_empty() => trimmed.into(),
            _ => joined.into(),
        }
    }

    /// The identifiers in all of a method's verbatim C, whether or not it is translated.
    pub fn verbatim_words(&self, method: &Method) -> FxHashSet<&'a str> {
        let ast = self.ast;
        let mut words = FxHashSet::default();
        for node in descendants(ast, method.body) {
            if matches!(
                ast[node].kind,
                NodeKind::Send { .. } | NodeKind::CascadeMessage { .. } | NodeKind::Pragma { .. }
            ) {
                let message = ast.message(node);
                let text = match (self.selector(message), message.arguments) {
                    ("cCode:" | "cCode:inSmalltalk:" | "cmacro:", [text, ..]) => ast.text(*text),
                    ("var:declareC:", [_, text]) => ast.text(*text).and_then(|text| Some(text.split_once('=')?.1)),
                    _ => None,
                };
                words.extend(c_identifiers(text.unwrap_or_default()).into_iter().map(|(_, word)| word));
            }
        }
        words
    }

    pub fn name_file(&mut self, methods: &[(&'a Method, &Pragmas)], spelt: &FxHashSet<&str>) -> FileNames {
        let wish = |(method, pragmas): &(&Method, &Pragmas)| slang::FunctionWish {
            stem: self.stem(&method.selector),
            arguments: method.parameters.len(),
            is_api: pragmas.is_api,
        };
        let wishes: Vec<_> = methods.iter().map(wish).collect();
        self.check_api_names(methods, &wishes);
        let mut functions = slang::function_names(&wishes);
        self.function_names = functions.iter().cloned().collect();

        let unit = self.unit;
        let foreign: Vec<Name> = unit.foreign_methods.iter().map(|method| self.stem(&method.selector)).collect();
        let types: Vec<Name> = self.c.named.keys().cloned().collect();
        unit.constants
            .keys()
            .chain(&unit.compile_time_names)
            .chain(&types)
            .for_each(|name| _ = self.scope.reserve(name));
        let is_fixed = |index: usize| methods[index].1.is_linked() && &*functions[index] != "main";
        let (fixed, free): (Vec<usize>, Vec<usize>) = (0..methods.len()).partition(|&index| is_fixed(index));
        for index in fixed {
            if !self.scope.reserve(&functions[index]) {
                self.error(
                    methods[index].0.span,
                    format!("`{}` is already the name of a constant or a type", functions[index]),
                );
            }
        }
        foreign
            .iter()
            .filter(|name| !self.function_names.contains(*name))
            .for_each(|name| _ = self.scope.reserve(name));

        let wished: Vec<&str> = unit.variables.iter().map(|variable| &*variable.name).collect();
        let mut variables = slang::variable_names(&wished, |_| false);
        let (linked, private): (Vec<usize>, Vec<usize>) =
            (0..wished.len()).partition(|&index| unit.variables[index].is_global);
        let unlinked = linked.into_iter().filter(|&index| !self.scope.reserve(&variables[index])).collect::<Vec<_>>();
        for index in unlinked {
            let variable = &unit.variables[index];
            self.error(
                variable.span,
                format!("`{}` must be global, but an exported function has that name", variable.name),
            );
        }
        // A simulated method stands for a macro of C's, to which one with other arguments gives way. The VM's
        // headers define the accessors.
        let arities: FxHashMap<Name, usize> =
            unit.simulation_selectors.iter().map(|each| (self.stem(each), each.matches(':').count())).collect();
        for &index in free.iter().filter(|&&index| !spelt.contains(&*functions[index])) {
            let method = methods[index].0;
            let arity = method.parameters.len() + usize::from(self.struct_of_class(&method.class).is_some());
            let is_macro =
                arities.get(&functions[index]).is_some_and(|&other| other != arity) && !method.parameters.is_empty();
            if is_macro || unit.has_vm_headers && Accessor::named(&functions[index]).is_some() {
                self.scope.reserve(&functions[index]);
            }
        }
        // The C file may define these for itself.
        let own = ["error", "null"].map(Name::from);
        let stands_in =
            |name: &Name| self.function_names.contains(name) || unit.variables.iter().any(|each| each.name == *name);
        own.iter().filter(|name| !stands_in(name)).for_each(|name| _ = self.scope.reserve(name));
        let wishes = private.iter().map(|&index| &variables[index]).chain(free.iter().map(|&index| &functions[index]));
        let wishes: Vec<String> = wishes.map(|name| name.to_string()).collect();
        let mut granted = self.scope.claim(&wishes, |name| spelt.contains(name)).into_iter();
        private.into_iter().zip(&mut granted).for_each(|(index, name)| variables[index] = name);
        free.into_iter().zip(granted).for_each(|(index, name)| functions[index] = name);
        FileNames { functions, variables }
    }

    fn check_api_names(&mut self, methods: &[(&Method, &Pragmas)], wishes: &[slang::FunctionWish]) {
        let mut first: FxHashMap<&str, &Method> = FxHashMap::default();
        for ((method, _), wish) in methods.iter().zip(wishes).filter(|(_, wish)| wish.is_api) {
            if let Some(other) = first.insert(&wish.stem, method) {
                let message = format!(
                    "the api methods `{}` and `{}` are both `{}` in C",
                    other.selector, method.selector, wish.stem
                );
                let diagnostic = Diagnostic::error(method.span, message).note(other.span, "the other is here");
                self.diagnostics.push(diagnostic.help("an api method keeps its name, so rename one of them"));
            }
        }
    }

    /// The C names of a method's variables. Its blocks' variables are its own.
    pub fn local_names(&self, variables: &[NodeId]) -> FxHashMap<&'a str, Name> {
        let mut seen = FxHashSet::default();
        let wishes: Vec<&str> =
            variables.iter().map(|&node| self.name_of(node)).filter(|name| seen.insert(*name)).collect();
        let names = slang::variable_names(&wishes, |name| self.function_names.contains(name) || self.scope.has(name));
        wishes.into_iter().zip(names).collect()
    }

    pub fn is_variable_named(&self, node: NodeId, name: &str) -> bool {
        variable_name(self.ast, node) == Some(name)
    }
}
