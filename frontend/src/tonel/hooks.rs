//! Puts a unit together, by sending each class its hooks in the order in which Slang does.

use super::merge::sends_to_variables;
use super::plugin::Exports;
use super::prelude::*;
use super::{Module, Request, option_value};
use crate::slang::{Declaration, Member, StructClass};
use crate::syntax::Named;

/// Classes that only give their subclasses a protocol. Nothing of their instance side is translated.
const ROOTS: [&str; 2] = ["SlangClass", "SlangStructType"];

/// The classes of a unit, each after its superclasses.
#[derive(Default)]
pub struct Members {
    pub classes: Vec<ClassId>,
    pub structs: Vec<ClassId>,
}

/// What every hook may need.
pub struct Occasion {
    pub class: ClassId,
    pub generator: Constant,
    pub options: Constant,
}

impl System {
    pub(super) fn build_module(&mut self, request: &Request) -> Outcome<Module> {
        let asked = Named { name: request.class.clone(), span: Span::NONE };
        let class = self.required_class(&asked, "which `--class` names")?;
        if self.classes.table[class].is_library || self.ask(class, "isStructClass", &[])? {
            let error = Diagnostic::error(Span::NONE, format!("`{}` cannot be translated by itself", asked.name));
            return Err(self.report(error.help("`--class` names a subclass of `SlangClass` that the inputs define")));
        }
        let occasion = self.new_generator(class, request)?;
        self.draft.class = Some(class);
        self.draft.unit.class = request.class.clone();
        self.draft.unit.strict_types = request.strict_types;
        self.draft.unit.is_plugin = self.plugin_root(class).is_some();
        let members = self.initialize_classes(&occasion)?;
        self.draft.unit.module = self.module_name(class)?;
        for &each in &members.structs {
            self.add_class(each, true, &occasion)?;
        }
        for &each in &members.classes {
            self.add_class(each, false, &occasion)?;
        }
        self.send_to_class(class, "preGenerationHook:", std::slice::from_ref(&occasion.generator))?;
        self.finish_methods()?;
        self.finish_variables(&members, class)?;
        self.finish_options(&members, &occasion)?;
        let exports = Exports::prepare(self, &occasion)?;
        let header_files = if self.draft.unit.is_plugin { Vec::new() } else { self.header_files(&occasion)? };
        if self.draft.unit.has_vm_headers {
            let definitions =
                header_files.iter().flat_map(|(_, text)| text.lines()).filter_map(|it| it.strip_prefix("#define "));
            self.draft.removed_constants.extend(definitions.filter_map(|it| it.split(' ').next()).map(Name::from));
        }
        self.finish_constants()?;
        self.draft.unit.headers.append(&mut self.draft.typedefs);
        Ok(Module { unit: std::mem::take(&mut self.draft.unit), header_files, exports })
    }

    fn new_generator(&mut self, class: ClassId, request: &Request) -> Outcome<Occasion> {
        let mut pairs = vec![Value::Symbol("BytesPerWord".into()), self.word_size()];
        pairs.extend(request.options.iter().flat_map(|(name, text)| [Value::Symbol(name.clone()), option_value(text)]));
        let arguments = [self.object_of(class.instances()), self.object_for(&Value::Array(pairs))?];
        let generator = self.send_to_class(self.classes.standard("SlangGenerator"), "new", &[])?;
        self.send(&generator, "vmClass:options:", &arguments, Span::NONE)?;
        Ok(Occasion { class, options: self.send(&generator, "options", &[], Span::NONE)?, generator })
    }

    fn word_size(&self) -> Value {
        Value::Integer(self.program().target.pointer_size.into())
    }

    /// A class and those of its superclasses that are translated with it, the topmost first.
    fn translated_chain(&self, class: ClassId) -> Vec<ClassId> {
        let is_root =
            |each: ClassId| self.classes.table[each].is_library || ROOTS.contains(&&**self.classes.name(each));
        let above_plugins = self.plugin_root(class).and_then(|root| self.classes.table[root].superclass);
        let chain = self.classes.ancestry(class).into_iter();
        let mut chain: Vec<ClassId> = chain.take_while(|&each| !is_root(each) && Some(each) != above_plugins).collect();
        chain.reverse();
        chain
    }

    /// Finds the classes of the unit as it goes, since an option may choose them.
    fn initialize_classes(&mut self, occasion: &Occasion) -> Outcome<Members> {
        let mut members = Members::default();
        let mut pending = std::collections::VecDeque::from([occasion.class]);
        while let Some(class) = pending.pop_front() {
            let is_struct = self.ask(class, "isStructClass", &[])?;
            let chain = if is_struct { vec![class] } else { self.translated_chain(class) };
            let known = if is_struct { &mut members.structs } else { &mut members.classes };
            let new: Vec<ClassId> = chain.into_iter().filter(|each| !known.contains(each)).collect();
            known.extend(&new);
            if new.is_empty() {
                continue;
            }
            self.initialize_class(class, occasion)?;
            for each in new {
                for object in self.ask_all(each, "ancilliaryClasses", &[])? {
                    let span = self.hook_span(each, "ancilliaryClasses")?;
                    let ancillary = self.class_argument(&object, span)?;
                    if self.ask(occasion.class, "isAcceptableAncilliaryClass:", &[object])? {
                        pending.push_back(ancillary);
                    }
                }
            }
        }
        // Its tables depend on options that its object memory has only now set.
        if self.ask(occasion.class, "isInterpreterClass", &[])? {
            self.send_to_class(occasion.class, "initializeWithOptions:", std::slice::from_ref(&occasion.options))?;
        }
        members.structs.sort_by_key(|&class| self.classes.ancestry(class).len());
        Ok(members)
    }

    fn initialize_class(&mut self, class: ClassId, occasion: &Occasion) -> Outcome<()> {
        for name in ["BytesPerWord", "BytesPerOop"] {
            self.preset(class, name, &self.word_size())?;
        }
        for each in self.classes.ancestry(class).into_iter().rev() {
            let pools =
                self.classes.pools(each).into_iter().flat_map(|pool| self.classes.ancestry(pool).into_iter().rev());
            pools.chain([each]).collect::<Vec<_>>().into_iter().try_for_each(|each| self.load_class(each))?;
        }
        if self.draft.unit.is_plugin && class == occasion.class {
            self.initialize_for_plugin(class)?;
        }
        if self.hook(class, "initializeWithOptions:")?.is_some() {
            self.send_to_class(class, "initializeWithOptions:", std::slice::from_ref(&occasion.options))?;
        } else if self.own_method(class.meta(), "initialize")?.is_none() {
            self.send_to_class(class, "initialize", &[])?;
        }
        Ok(())
    }

    /// Gives a value to a class variable that the class sees, unless it has one.
    pub(super) fn preset(&mut self, class: ClassId, name: &str, value: &Value) -> Outcome<()> {
        match self.owner_of_variable(class, name) {
            Some(owner) if self.class_variable(owner, name) == Constant::Zero => {
                let object = self.object_for(value)?;
                self.set_class_variable(owner, name, &object)
            }
            _ => Ok(()),
        }
    }

    fn module_name(&mut self, class: ClassId) -> Outcome<Name> {
        let hook = if self.hook(class, "sourceFileName")?.is_some() { "sourceFileName" } else { "moduleName" };
        let name = self.ask_text(class, hook)?;
        let span = self.hook_span(class, hook)?;
        self.file_name(name.strip_suffix(".c").unwrap_or(&name).into(), span)
    }

    fn file_name(&mut self, name: Name, span: Span) -> Outcome<Name> {
        if !name.starts_with(|first: char| first != '.')
            || !name.chars().all(|it| it.is_alphanumeric() || "_-.".contains(it))
        {
            let error = Diagnostic::error(span, format!("`{name}` cannot name a file that Smelt writes"));
            return Err(self.report(error.help("use letters, digits, `_`, `-` and `.`")));
        }
        Ok(name)
    }

    fn add_class(&mut self, class: ClassId, is_struct: bool, occasion: &Occasion) -> Outcome<()> {
        let generator = std::slice::from_ref(&occasion.generator);
        self.send_to_class(class, "prepareToBeAddedToCodeGenerator:", generator)?;
        self.merge_constants(class)?;
        if is_struct {
            let has_row =
                |each: &ClassId| self.draft.unit.structs.iter().any(|row| row.class == *self.classes.name(*each));
            let outside = self.translated_chain(class).into_iter().filter(|each| *each != class && !has_row(each));
            for owner in outside.collect::<Vec<_>>() {
                self.merge_methods(class, owner, true)?;
            }
            self.add_struct(class, occasion)?;
        } else {
            self.merge_variables(class, occasion.class)?;
        }
        let required = self.ask_texts(class, "requiredMethodNames:", std::slice::from_ref(&occasion.options))?;
        self.draft.unit.required_selectors.extend(required);
        self.merge_methods(class, class, is_struct)?;
        self.send_to_class(class, "declareCVarsIn:", generator).map(drop)
    }

    fn add_struct(&mut self, class: ClassId, occasion: &Occasion) -> Outcome<()> {
        let (object, span) = (self.object_of(class.instances()), self.classes.span(class));
        let hook = self.hook_span(class, "instVarNamesAndTypesForTranslationDo:")?;
        let rows = self.send(&occasion.generator, "membersOf:", std::slice::from_ref(&object), span)?;
        let mut members = Vec::new();
        for row in self.elements(&rows, span)? {
            let [name, ty, suffix] = &self.elements(&row, span)?[..] else { unreachable!("the library gives three") };
            let name = self.text(name, span)?;
            let ty = Some(ty).filter(|ty| **ty != Constant::Zero).map(|ty| self.text(ty, hook)).transpose()?;
            let mut variables =
                self.classes.ancestry(class).into_iter().flat_map(|it| self.classes.variables(it.instances()));
            let span = variables.find(|variable| variable.name == name).map_or(span, |variable| variable.span);
            members.push(Member { name, span, ty, suffix: self.text(suffix, hook)? });
        }
        let type_name = self.ask_text(class, "structTypeName")?;
        let mut is_in_header = self.ask(class, "isAbstract", &[])?
            || !self.ask(occasion.class, "shouldGenerateTypedefFor:", std::slice::from_ref(&object))?;
        let printer = self.hook(class, "printTypedefOn:")?.map(|method| self.classes.methods[method].owner.class);
        if !is_in_header && printer.is_some_and(|owner| !ROOTS.contains(&&**self.classes.name(owner))) {
            let typedef = self.send(&occasion.generator, "typedefOf:", &[object], span)?;
            let typedef = self.text(&typedef, span)?.replace('\r', "\n");
            self.draft.typedefs.extend(Some(typedef.trim()).filter(|text| !text.is_empty()).map(Name::from));
            is_in_header = true;
        }
        let class = self.classes.name(class).clone();
        self.draft.unit.structs.push(StructClass { class, type_name, span, members, is_in_header });
        Ok(())
    }

    fn finish_variables(&mut self, members: &Members, class: ClassId) -> Outcome<()> {
        let all: Vec<ClassId> = [&members.classes[..], &members.structs].concat();
        let fields = all.iter().flat_map(|&each| self.classes.ancestry(each));
        let fields = fields.flat_map(|each| self.classes.variables(each.instances()));
        let mut candidates: FxHashSet<Name> = fields.map(|variable| variable.name.clone()).collect();
        candidates.extend(self.draft.unit.variables.iter().map(|variable| variable.name.clone()));
        candidates.insert("self".into());
        let sends = self.draft.unit.methods.iter().flat_map(|method| sends_to_variables(self.ast(), method.body));
        let receivers: Vec<Name> = sends.map(|(receiver, _)| receiver).filter(|it| candidates.remove(it)).collect();
        // Of a chain of classes, the last speaks for all.
        let leaves = members
            .classes
            .iter()
            .filter(|&&it| !all.iter().any(|&below| self.classes.table[below].superclass == Some(it)));
        let leaves: Vec<ClassId> = leaves.copied().collect();
        for name in receivers {
            if self.ask_any(&leaves, "isNonArgumentImplicitReceiverVariableName:", &name)? {
                self.draft.unit.implicit_receivers.insert(name);
            }
        }
        let mut owners = FxHashMap::default();
        for &leaf in leaves.iter().filter(|&&leaf| leaf != class) {
            let variables =
                self.classes.ancestry(leaf).into_iter().flat_map(|it| self.classes.variables(it.instances()));
            owners.extend(variables.map(|variable| (variable.name.clone(), leaf)));
        }
        // A declaration alone makes a variable that C code elsewhere needs.
        let mut declared: Vec<Name> = self.draft.declarations.keys().cloned().collect();
        declared.sort();
        for name in declared {
            if !self.draft.has_seen_variable(&name) && self.ask_any(&[class], "mustBeGlobal:", &name)? {
                let span = self.hook_span(class, "declareCVarsIn:")?;
                self.draft.add_variable(name, span);
            }
        }
        for mut variable in std::mem::take(&mut self.draft.unit.variables) {
            variable.declaration = self.draft.declarations.remove(&variable.name).unwrap_or_default();
            if matches!(&variable.declaration, Declaration::Type(ty) if &**ty == "implicit") {
                self.draft.unit.implicit_receivers.insert(variable.name);
            } else {
                let askable: Vec<ClassId> = [class].into_iter().chain(owners.get(&variable.name).copied()).collect();
                variable.is_global = self.ask_any(&askable, "mustBeGlobal:", &variable.name)?;
                self.draft.unit.variables.push(variable);
            }
        }
        // A struct class may have one that is no member.
        let others =
            self.draft.declarations.iter().filter(|(_, it)| matches!(it, Declaration::Type(ty) if &**ty == "implicit"));
        self.draft.unit.implicit_receivers.extend(others.map(|(name, _)| name.clone()));
        Ok(())
    }

    fn finish_options(&mut self, members: &Members, occasion: &Occasion) -> Outcome<()> {
        let span = self.classes.span(occasion.class);
        let pairs = self.send(&occasion.generator, "optionPairs", &[], span)?;
        for pair in self.elements(&pairs, span)? {
            let [name, value] = &self.elements(&pair, span)?[..] else { unreachable!("the library gives two") };
            if let Some(name) = self.compiler.text_of(name) {
                let value = self.value_of(value, span)?;
                self.draft.unit.options.insert(name.into(), value);
            }
        }
        for class in members.classes.iter().flat_map(|&class| self.classes.ancestry(class)) {
            self.draft.unit.options.insert(self.classes.name(class).clone(), Value::Boolean(true));
        }
        let constant_class = self.send_to_class(occasion.class, "constantClass", &[])?;
        for class in [occasion.class].into_iter().chain(self.as_behavior(&constant_class).map(|it| it.class)) {
            let names = self.ask_texts(class, "namesDefinedAtCompileTime", &[])?;
            self.draft.unit.compile_time_names.extend(names);
        }
        Ok(())
    }

    fn header_files(&mut self, occasion: &Occasion) -> Outcome<Vec<(Name, Name)>> {
        let span = self.hook_span(occasion.class, "additionalHeadersDo:")?;
        let files = self.send(&occasion.generator, "headerFiles", &[], span)?;
        let files = self.elements(&files, span)?.into_iter().map(|file| {
            let [name, text] = &self.elements(&file, span)?[..] else { unreachable!("the library gives two") };
            let name = self.text(name, span)?;
            if name.strip_suffix(".c") == Some(&self.draft.unit.module) {
                return Err(self
                    .report(Diagnostic::error(span, format!("`{name}` is the C file, so it cannot be a header too"))));
            }
            Ok((self.file_name(name, span)?, self.text(text, span)?.replace('\r', "\n").into()))
        });
        files.collect()
    }

    pub(super) fn ask(&mut self, class: ClassId, hook: &str, arguments: &[Constant]) -> Outcome<bool> {
        let (answer, span) = (self.send_to_class(class, hook, arguments)?, self.hook_span(class, hook)?);
        self.truth(&answer, span)
    }

    /// Whether any of the classes answers true for a name.
    pub(super) fn ask_any(&mut self, classes: &[ClassId], hook: &str, name: &str) -> Outcome<bool> {
        let name = [self.string(name)?];
        for &class in classes {
            if self.ask(class, hook, &name)? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    pub(super) fn ask_text(&mut self, class: ClassId, hook: &str) -> Outcome<Name> {
        let (answer, span) = (self.send_to_class(class, hook, &[])?, self.hook_span(class, hook)?);
        self.text(&answer, span)
    }

    fn ask_all(&mut self, class: ClassId, hook: &str, arguments: &[Constant]) -> Outcome<Vec<Constant>> {
        let (answer, span) = (self.send_to_class(class, hook, arguments)?, self.hook_span(class, hook)?);
        self.elements(&answer, span)
    }

    pub(super) fn ask_texts(&mut self, class: ClassId, hook: &str, arguments: &[Constant]) -> Outcome<Vec<Name>> {
        let span = self.hook_span(class, hook)?;
        self.ask_all(class, hook, arguments)?.iter().map(|each| self.text(each, span)).collect()
    }
}
