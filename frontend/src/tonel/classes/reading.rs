//! Reads the files: each class's definition at once, and its methods when one is first wanted.

use super::{Class, Classes, GENERATORS, Method};
use crate::slang::trees::pragma;
use crate::syntax::{Definition, DefinitionKind, MethodSource, Named, TonelFile, parse_tonel};
use crate::tonel::Request;
use crate::tonel::prelude::*;
use smelt_tast::FileId;

impl System {
    /// Reads the whole library, and the definition at the top of each input.
    pub(in crate::tonel) fn read_classes(&mut self, request: &Request) -> Outcome<()> {
        for file in request.library.iter().filter(|file| file.path.ends_with(".st")) {
            let id = self.compiler.guest().tables().1.sources.add(file.path.into(), file.text.into(), true);
            for TonelFile { definition, methods } in self.parse(id, None)? {
                let class =
                    self.classes.find(&definition.name.name, true).unwrap_or_else(|| self.define(definition, None));
                self.add_methods(class, methods, true);
            }
        }
        let mut outcome = Ok(());
        let mut extensions = Vec::new();
        for (path, text) in &request.files {
            let file = self.compiler.guest().tables().1.sources.add(path.clone(), text.clone(), false);
            match self.parse(file, definition_end(text)).map(|mut parsed| parsed.remove(0).definition) {
                Ok(Definition { kind: DefinitionKind::Package, .. }) => {}
                Ok(Definition { kind: DefinitionKind::Extension, name, .. }) => extensions.push((name.name, file)),
                Ok(definition) => match self.classes.inputs.get(&definition.name.name) {
                    Some(&first) => {
                        let twice = Diagnostic::error(
                            definition.name.span,
                            format!("`{}` is defined twice", definition.name.name),
                        );
                        outcome =
                            Err(self.report(twice.note(self.classes.span(first), "this is the first definition")));
                    }
                    None => drop(self.define(definition, Some(file))),
                },
                Err(stop) => outcome = Err(stop),
            }
        }
        for (name, file) in extensions {
            if let Some(class) = self.classes.find(&name, false).filter(|_| !GENERATORS.contains(&&*name)) {
                self.classes.table[class].unread.get_or_insert_default().push(file);
            }
        }
        for class in self.classes.library.values().copied().collect::<Vec<_>>() {
            self.classes.link(class).map_err(|error| self.report(error))?;
        }
        outcome
    }

    fn define(&mut self, definition: Definition, file: Option<FileId>) -> ClassId {
        let Classes { table, inputs, library, .. } = &mut self.classes;
        let names = if file.is_some() { inputs } else { library };
        names.insert(definition.name.name.clone(), table.next_id());
        table.push(Class {
            definition,
            is_library: file.is_none(),
            superclass: None,
            traits: Vec::new(),
            is_linked: false,
            unread: file.map(|file| vec![file]),
            methods: Default::default(),
        })
    }

    /// Parses a file up to `end` if that much is sound, and else all of it.
    fn parse(&mut self, file: FileId, end: Option<usize>) -> Outcome<Vec<TonelFile>> {
        let (ast, program) = self.compiler.guest().tables();
        let source = &program.sources.files[file];
        let mut read = |text| {
            let root = parse_tonel(ast, file, text)?;
            match source.is_library {
                true => TonelFile::read_several(ast, root, text),
                false => TonelFile::read(ast, root, text).map(|only| vec![only]),
            }
        };
        let start = end.and_then(|end| read(&source.text[..end]).ok());
        start.map_or_else(|| read(&source.text), Ok).map_err(|errors| {
            errors.into_iter().for_each(|error| drop(self.report(error)));
            Stop::Reported
        })
    }

    fn add_methods(&mut self, class: ClassId, methods: Vec<MethodSource>, is_library: bool) {
        for source in methods {
            let selector = self.ast().symbols.name(source.selector).clone();
            if is_library && pragma(self.ast(), source.body, "final").is_some() {
                self.classes.finals.insert(selector.clone(), self.classes.methods.next_id());
            }
            let owner = Behavior { class, is_meta: source.is_class_side };
            self.classes.add_method(Method { source, selector, owner, is_library });
        }
    }

    fn read_methods(&mut self, class: ClassId) -> Outcome<()> {
        let Some(files) = self.classes.table[class].unread.take() else { return Ok(()) };
        // A trait's come first, for the class's own to replace.
        for used in self.classes.table[class].traits.clone().into_iter().rev() {
            self.read_methods(used)?;
            let methods = self.classes.table[used].methods.concat();
            self.add_methods(class, methods.iter().map(|&id| self.classes.methods[id].source.clone()).collect(), false);
        }
        for file in files {
            let methods = self.parse(file, None)?.remove(0).methods;
            self.add_methods(class, methods, false);
        }
        Ok(())
    }

    pub(in crate::tonel) fn methods_of(&mut self, behavior: Behavior) -> Outcome<Vec<MethodId>> {
        self.read_methods(behavior.class)?;
        Ok(self.classes.table[behavior.class].methods[usize::from(behavior.is_meta)].clone())
    }

    pub(in crate::tonel) fn own_method(&mut self, behavior: Behavior, selector: &str) -> Outcome<Option<MethodId>> {
        self.read_methods(behavior.class)?;
        Ok(self.classes.by_selector.get(&(behavior, selector.into())).copied())
    }

    pub(in crate::tonel) fn lookup(&mut self, start: Behavior, selector: &str) -> Outcome<Option<MethodId>> {
        let order = self.classes.lookup_order(start);
        let fixed =
            self.classes.finals.get(selector).filter(|&&method| order.contains(&self.classes.methods[method].owner));
        if let Some(&method) = fixed {
            return Ok(Some(method));
        }
        order.into_iter().find_map(|behavior| self.own_method(behavior, selector).transpose()).transpose()
    }

    pub(in crate::tonel) fn required_class(&mut self, named: &Named, role: &str) -> Outcome<ClassId> {
        self.classes.required(named, role).map_err(|error| self.report(error))
    }
}

/// Where a file's definition most likely ends: at the first closing brace after its comment.
fn definition_end(text: &str) -> Option<usize> {
    let mut rest = text.trim_start();
    while let Some(comment) = rest.strip_prefix('"') {
        rest = comment.split_once('"')?.1.trim_start();
    }
    Some(text.len() - rest.len() + rest.find('}')? + 1)
}
