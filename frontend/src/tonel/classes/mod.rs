//! Classes, traits, extensions and pools, as the files define them.
//!
//! Invariant: a class that `class_named` answers has a chain of superclasses that ends in `Object`. The library's code
//! sees only the library's classes, and an input's own classes hide those.

mod reading;

use super::prelude::*;
use crate::analysis::nearest;
use crate::syntax::{Definition, MethodSource, Named};
use smelt_tast::{FileId, Table, id};
use std::collections::BTreeMap;

/// Slang's own generators need an image, so class-side code that names one gets the library's.
const GENERATORS: [&str; 2] = ["CCodeGenerator", "MLVMCCodeGenerator"];

id!(ClassId);
id!(MethodId);

/// A class or its metaclass.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Behavior {
    pub class: ClassId,
    pub is_meta: bool,
}

impl ClassId {
    pub fn instances(self) -> Behavior {
        Behavior { class: self, is_meta: false }
    }

    pub fn meta(self) -> Behavior {
        Behavior { class: self, is_meta: true }
    }
}

pub struct Class {
    /// Once it is linked, with its traits' variables too.
    pub definition: Definition,
    pub is_library: bool,
    pub superclass: Option<ClassId>,
    traits: Vec<ClassId>,
    is_linked: bool,
    /// Its own file and its extensions, until their methods are read.
    unread: Option<Vec<FileId>>,
    /// Of each side, in the order in which they were written.
    methods: [Vec<MethodId>; 2],
}

#[derive(Clone)]
pub struct Method {
    pub source: MethodSource,
    pub selector: Name,
    pub owner: Behavior,
    pub is_library: bool,
}

#[derive(Default)]
pub struct Classes {
    pub table: Table<ClassId, Class>,
    pub methods: Table<MethodId, Method>,
    inputs: BTreeMap<Name, ClassId>,
    library: BTreeMap<Name, ClassId>,
    by_selector: FxHashMap<(Behavior, Name), MethodId>,
    /// The library's methods that no class can override.
    finals: FxHashMap<Name, MethodId>,
}

impl Classes {
    pub fn name(&self, class: ClassId) -> &Name {
        &self.table[class].definition.name.name
    }

    pub fn span(&self, class: ClassId) -> Span {
        self.table[class].definition.name.span
    }

    pub fn title(&self, behavior: Behavior) -> String {
        format!("{}{}", self.name(behavior.class), if behavior.is_meta { " class" } else { "" })
    }

    pub fn standard(&self, name: &str) -> ClassId {
        self.library[name]
    }

    /// A class, then its superclasses.
    pub fn ancestry(&self, class: ClassId) -> Vec<ClassId> {
        std::iter::successors(Some(class), |&class| self.table[class].superclass).collect()
    }

    pub fn inherits(&self, class: ClassId, from: ClassId) -> bool {
        self.ancestry(class).contains(&from)
    }

    /// Where a lookup goes on.
    pub fn above(&self, behavior: Behavior) -> Option<Behavior> {
        match self.table[behavior.class].superclass {
            None if behavior.is_meta => Some(self.standard("Class").instances()),
            superclass => superclass.map(|class| Behavior { class, ..behavior }),
        }
    }

    pub fn lookup_order(&self, start: Behavior) -> Vec<Behavior> {
        std::iter::successors(Some(start), |&behavior| self.above(behavior)).collect()
    }

    /// Its own, without those that it inherits.
    pub fn variables(&self, behavior: Behavior) -> &[Named] {
        let definition = &self.table[behavior.class].definition;
        if behavior.is_meta { &definition.class_instance_variables } else { &definition.instance_variables }
    }

    fn find(&self, name: &str, from_library: bool) -> Option<ClassId> {
        if GENERATORS.contains(&name) {
            return Some(self.standard("SlangGenerator"));
        }
        self.inputs.get(name).filter(|_| !from_library).or(self.library.get(name)).copied()
    }

    pub fn class_named(&mut self, name: &str, from_library: bool) -> Result<Option<ClassId>, Diagnostic> {
        self.find(name, from_library).map(|class| self.link(class).map(|()| class)).transpose()
    }

    /// `role` says why the class is needed.
    pub fn required(&mut self, named: &Named, role: &str) -> Result<ClassId, Diagnostic> {
        self.class_named(&named.name, false)?.ok_or_else(|| self.missing(named, role))
    }

    fn missing(&self, named: &Named, role: &str) -> Diagnostic {
        let known = self.inputs.keys().chain(self.library.keys()).cloned().collect();
        let help = match Some(&named.name).filter(|name| !name.is_empty()).and_then(|name| nearest(name, known)) {
            Some(near) => format!("did you mean `{near}`?"),
            None if self.inputs.is_empty() || !named.name.ends_with("Plugin") && &*named.name != "InterpreterProxy" => {
                "add the folder of its package to the inputs".to_owned()
            }
            None => "add the folder of its package to the inputs; a plugin needs Melchor and VMMaker".to_owned(),
        };
        Diagnostic::error(named.span, format!("no input defines `{}`, {role}", named.name)).help(help)
    }

    /// Finds the superclasses and their traits.
    fn link(&mut self, class: ClassId) -> Result<(), Diagnostic> {
        let mut chain = Vec::new();
        let mut seen = FxHashSet::default();
        let mut next = Some(class);
        while let Some(class) = next.filter(|&class| !self.table[class].is_linked) {
            let Class { definition, is_library, .. } = &self.table[class];
            let name = &definition.name.name;
            if !seen.insert(class) {
                return Err(Diagnostic::error(self.span(class), format!("`{name}` is its own superclass")));
            }
            next = match &definition.superclass {
                Some(named) => {
                    let found =
                        self.find(&named.name, *is_library || named.name == *name && self.library.contains_key(name));
                    Some(found.ok_or_else(|| self.missing(named, &format!("the superclass of `{name}`")))?)
                }
                None => Some(self.standard("Object")).filter(|&root| root != class),
            };
            chain.push((class, next, self.traits_of(class)?));
        }
        for (class, superclass, traits) in chain {
            let of_traits = traits.iter().flat_map(|&used| self.table[used].definition.instance_variables.clone());
            let of_traits: Vec<Named> = of_traits.collect();
            let class = &mut self.table[class];
            class.definition.instance_variables.extend(of_traits);
            (class.superclass, class.traits, class.is_linked) = (superclass, traits, true);
        }
        Ok(())
    }

    /// Those that it names, then those that they use.
    fn traits_of(&self, class: ClassId) -> Result<Vec<ClassId>, Diagnostic> {
        let mut users = vec![class];
        let mut index = 0;
        while let Some(&user) = users.get(index) {
            index += 1;
            let Some(Named { name: expression, span }) = &self.table[user].definition.traits else { continue };
            for name in expression.split('+').map(str::trim).filter(|name| !["", "{}"].contains(name)) {
                if !name.chars().all(|each| each.is_alphanumeric() || each == '_') {
                    return Err(Diagnostic::error(
                        *span,
                        "only names joined by `+` are understood in a trait expression",
                    ));
                }
                let role = format!("a trait of `{}`", self.name(user));
                let used = self
                    .find(name, false)
                    .ok_or_else(|| self.missing(&Named { name: name.into(), span: *span }, &role))?;
                if !users.contains(&used) {
                    users.push(used);
                }
            }
        }
        Ok(users.split_off(1))
    }

    pub fn subclasses(&mut self, class: ClassId) -> Vec<ClassId> {
        let name = self.name(class).clone();
        let names_it =
            |each: &ClassId| self.table[*each].definition.superclass.as_ref().is_some_and(|it| it.name == name);
        let mut found: Vec<ClassId> =
            self.inputs.values().chain(self.library.values()).copied().filter(names_it).collect();
        found.retain(|&each| self.link(each).is_ok() && self.table[each].superclass == Some(class));
        found
    }

    /// The pools that a class lists and the inputs define.
    pub fn pools(&mut self, class: ClassId) -> Vec<ClassId> {
        let pools = self.table[class].definition.pools.clone();
        pools.iter().filter_map(|pool| self.class_named(&pool.name, false).ok().flatten()).collect()
    }

    /// The classes and pools whose class variables a class sees, nearest first.
    pub fn variable_scopes(&mut self, class: ClassId) -> Vec<ClassId> {
        let mut scopes = Vec::new();
        for class in self.ancestry(class) {
            let pools = self.pools(class);
            for scope in [class].into_iter().chain(pools.into_iter().flat_map(|pool| self.ancestry(pool))) {
                if !scopes.contains(&scope) && !self.table[scope].definition.class_variables.is_empty() {
                    scopes.push(scope);
                }
            }
        }
        scopes
    }

    fn add_method(&mut self, method: Method) {
        let key = (method.owner, method.selector.clone());
        match self.by_selector.get(&key) {
            // The library's own code depends on its methods, and an extension's may depend on an image.
            Some(&earlier) if self.methods[earlier].is_library => {}
            Some(&earlier) => self.methods[earlier] = method,
            None => {
                let id = self.methods.push(method);
                self.table[key.0.class].methods[usize::from(key.0.is_meta)].push(id);
                self.by_selector.insert(key, id);
            }
        }
    }
}
