//! Instance variables, which are C's file-level variables, and constants, which are its macros.

use super::routines::{Entity, Use};
use crate::slang::c::{Declared, redeclared};
use crate::slang::{Declaration, Translator, Value};
use smelt_tast::{CSymbol, Constant, Global, GlobalId, Linkage, Name, Scalar, Span, TypeId, c_identifiers};

#[derive(Default)]
pub struct GlobalFacts {
    /// What its definition names.
    pub uses: Vec<Use>,
    /// Why a simulation cannot have it.
    pub needs_c: Option<String>,
    initializer: Option<Name>,
}

impl<'a> Translator<'a> {
    pub fn words_in_declarations(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        let texts = self.unit.variables.iter().filter_map(|variable| match &variable.declaration {
            Declaration::C(text) => Some(text),
            _ => None,
        });
        texts.chain(&self.unit.headers).flat_map(|text| c_identifiers(text)).map(|(_, word)| word)
    }

    pub fn declare_variables(&mut self, names: &[Name]) {
        for (variable, name) in self.unit.variables.iter().zip(names) {
            let (declared, text) = match &variable.declaration {
                Declaration::None => (Some(Declared::of(self.c.word)), None),
                Declaration::Type(text) if text.trim() == "implicit" => {
                    self.implicit_variables.insert(&variable.name);
                    continue;
                }
                Declaration::Type(text) => {
                    let declared = self.parse_type(text);
                    let needs_text = declared.is_extern || declared.is_static;
                    (Some(declared), needs_text.then(|| format!("{text} {name}")))
                }
                Declaration::C(text) => {
                    let text = redeclared(text, &variable.name, name);
                    (self.parse_declaration(&text), Some(text))
                }
            };
            if declared.as_ref().is_some_and(|declared| declared.ty == TypeId::VOID) {
                self.error(variable.span, format!("`{}` cannot be `void`", variable.name));
            }
            let declared = declared.filter(|declared| declared.ty != TypeId::VOID);
            let is_static = declared.as_ref().is_some_and(|declared| declared.is_static);
            let linkage = if variable.is_global && !is_static { Linkage::Export } else { Linkage::Internal };
            let definition = text.map(|text| definition(text.trim(), linkage).into());
            let id = self.add_global(name.clone(), variable.span, declared, linkage);
            self.file.symbols.insert(name.clone(), CSymbol { definition, ..CSymbol::default() });
            self.variables.insert(&variable.name, id);
            self.entities.insert(name.clone(), Entity::Global(id));
        }
    }

    /// With no `declared`, only C can read its declaration.
    pub fn add_global(&mut self, name: Name, span: Span, declared: Option<Declared>, linkage: Linkage) -> GlobalId {
        let is_whole = declared.as_ref().is_some_and(|declared| !declared.is_extern && !declared.is_function);
        let Declared { ty, qualifiers, initializer, .. } = declared.unwrap_or(Declared::of(self.c.unknown));
        let needs_c = (!is_whole || !self.has_layout(ty)).then(|| format!("the declaration of `{name}`"));
        let value = Some(self.zero_constant(ty)).filter(|_| linkage != Linkage::Import);
        let id = self.program.globals.push(Global { name, span, ty, qualifiers, linkage, thread_local: false, value });
        self.global_facts.insert(id, GlobalFacts { uses: Vec::new(), needs_c, initializer });
        id
    }

    /// Reads the initialisers, which may name any function.
    pub fn initialize_variables(&mut self) {
        self.program.globals.ids().for_each(|id| self.initialize(id));
    }

    pub fn initialize(&mut self, id: GlobalId) {
        let Global { name, ty, .. } = self.program.globals[id].clone();
        let mut facts = self.global_facts.remove(&id).unwrap_or_default();
        let definition = self.file.symbols.get(&name).and_then(|symbol| symbol.definition.as_ref());
        facts.uses = self.spelt_uses(definition.or(facts.initializer.as_ref()).map_or("", |text| text));
        facts.uses.retain(|each| each.entity != Entity::Global(id));
        if let Some(text) = facts.initializer.as_ref().filter(|_| self.simulates && facts.needs_c.is_none()) {
            match self.evaluate_initializer(text, ty) {
                Some(value) => self.program.globals[id].value = Some(value),
                None => facts.needs_c = Some(format!("the initialiser of `{name}`")),
            }
        }
        self.global_facts.insert(id, facts);
    }

    pub fn zero_constant(&self, ty: TypeId) -> Constant {
        match self.scalar(ty) {
            Some(Scalar::Float { .. }) => Constant::float(0.0),
            Some(_) => Constant::Integer(0),
            None => Constant::Zero,
        }
    }

    pub fn pointer_constant(&self, address: i128) -> Constant {
        match self.wrapped(self.c.unsigned_word, address) {
            Some(0) | None => Constant::Zero,
            Some(address) => Constant::Integer(address as i64),
        }
    }

    /// The value of one of the macros that describe the target.
    pub fn target_macro(&self, name: &str) -> Option<i128> {
        let (bytes, limit) = (self.program.target.pointer_size.into(), 1 << (self.word_bits() - self.tag_bits() - 1));
        Some(match name {
            "BytesPerWord" | "BytesPerOop" => bytes,
            "BaseHeaderSize" => 8,
            "MinSmallInteger" => -limit,
            "MaxSmallInteger" => limit - 1,
            "VMBIGENDIAN" => self.program.target.big_endian.into(),
            _ => return None,
        })
    }

    pub fn tag_bits(&self) -> u8 {
        if self.word_bits() == 64 { 3 } else { 1 }
    }

    /// What the C file defines a name as, unless a header or the C compiler's command line has.
    pub fn macro_value(&self, name: &str) -> Option<Value> {
        let has_default = |value: &&Value| **value != Value::Nil || !self.unit.compile_time_names.contains(name);
        let constant = self.unit.constants.get(name).map(|constant| &constant.value).filter(has_default);
        let is_macro = |value: &&Value| matches!(value, Value::Boolean(_) | Value::Integer(_));
        let is_class = name == &*self.unit.class || self.c.named.contains_key(name);
        let option =
            self.unit.options.get(name).filter(is_macro).filter(|_| !is_class && !self.entities.contains_key(name));
        constant.or(option).cloned().or_else(|| self.target_macro(name).map(|number| Value::Integer(number.into())))
    }
}

/// A variable's declaration as its class side gave it, made a definition.
fn definition(text: &str, linkage: Linkage) -> String {
    let words = c_identifiers(text.split('=').next().unwrap_or(text));
    let has_storage = words.iter().any(|(_, word)| ["static", "extern"].contains(word));
    let is_directive = |line: Option<&str>| line.is_some_and(|line| line.trim_start().starts_with('#'));
    let start =
        if has_storage || linkage == Linkage::Export || is_directive(text.lines().next()) { "" } else { "static " };
    let code = text.rsplit_once("/*").filter(|_| text.ends_with("*/")).map_or(text, |(code, _)| code.trim_end());
    let end = match text.lines().last() {
        last if is_directive(last) || code.ends_with(';') => "",
        Some(last) if last.contains("//") => "\n;",
        _ => ";",
    };
    format!("{start}{text}{end}")
}
