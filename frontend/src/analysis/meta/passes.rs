//! Keeps the passes that the user has added, and runs one on a function's tree.
//!
//! Invariant: a tree's records are `PassNode`s, its lists `OrderedCollection`s and its texts symbols, so a pass that
//! changes nothing gives back the tree that it got.

use crate::Halt;
use crate::analysis::prelude::*;
use crate::analysis::script::constants::{boxed, word};
use num_traits::ToPrimitive;
use serde_json::{Number, Value};
use smelt_tast::hooks::{Legend, Level, Subject};

/// A pass can make a tree that holds itself, or one that shares its parts until it is vast.
const MAX_DEPTH: usize = 20_000;
const MAX_PARTS: usize = 20_000_000;

#[derive(Clone)]
pub struct UserPass {
    pub level: Level,
    pub name: String,
    pub comes_before: bool,
    pub neighbor: String,
    pub span: Span,
    closure: Constant,
}

#[derive(Default)]
pub(super) struct Passes {
    all: Vec<UserPass>,
    legend: Value,
    legend_object: Option<Constant>,
    /// Records of one kind share their array of names.
    names: FxHashMap<Vec<String>, Constant>,
}

impl Compiler {
    pub(super) fn add_pass(&mut self, arguments: &[Constant], span: Span) -> Outcome<()> {
        let text = |index: usize| self.as_text(&arguments[index]);
        let level = Level::ALL.into_iter().find(|level| text(0).as_deref() == Some(level.name()));
        let (Some(level), Some(name), Some(neighbor), Constant::Object(_)) = (level, text(1), text(3), &arguments[4])
        else {
            return self.fail(span, "a pass needs a table, a name, a neighbour and a closure");
        };
        let (comes_before, closure) = (word(&arguments[2]) == Some(1), arguments[4].clone());
        self.macros.passes.all.push(UserPass { level, name, comes_before, neighbor, span, closure });
        Ok(())
    }

    /// In the order in which they were added.
    pub fn user_passes(&self) -> &[UserPass] {
        &self.macros.passes.all
    }

    pub fn is_users_own(&self, subject: &Subject) -> bool {
        // The function that calls a `main` has its position.
        let programs = self.macros.images.iter().chain([&self.program]);
        let mut entries = programs.filter_map(|program| program.entry.map(|entry| &program.functions[entry]));
        !self.program.sources.is_library(subject.span)
            && !entries.any(|entry| entry.span == subject.span && subject.name.starts_with(&*entry.name))
    }

    pub fn explain_to_passes(&mut self, legend: Legend) {
        let table = |(title, names): (&str, Vec<Name>)| (title.to_owned(), names.iter().map(|name| &**name).collect());
        self.macros.passes.legend = Value::Object(legend.into_iter().map(table).collect());
        self.macros.passes.legend_object = None;
    }

    /// Answers the tree as the pass left it. If the pass refuses the function, that is only among the diagnostics.
    pub fn run_user_pass(&mut self, index: usize, subject: &Subject, tree: &Value) -> Result<Value, Halt> {
        let pass = self.macros.passes.all[index].clone();
        let outcome = self.in_script(pass.span, |this| this.undergo(&pass, subject, tree));
        match self.settle(outcome, pass.span) {
            Ok(tree) => Ok(tree),
            Err(Stop::Exit(status)) => Err(Halt::Exit(status)),
            Err(_) => {
                self.errors.annotate(pass.span, format!("in the pass `{}`, run on `{}`", pass.name, subject.name));
                Err(Halt::Error)
            }
        }
    }

    fn undergo(&mut self, pass: &UserPass, subject: &Subject, tree: &Value) -> Outcome<Value> {
        if self.macros.passes.legend_object.is_none() {
            let legend = self.macros.passes.legend.take();
            self.macros.passes.legend_object = Some(self.tree_object(&legend)?);
        }
        let root = self.tree_object(tree)?;
        let fields = [
            ("name", self.tree_object(&Value::from(&*subject.name))?),
            ("tree", root.clone()),
            ("__span", self.tree_object(&serde_json::json!(subject.span))?),
            ("__legend", self.macros.passes.legend_object.clone().unwrap_or(Constant::Zero)),
        ];
        let object = Constant::Object(self.standard_object("PassSubject", &fields)?);
        let reports = self.perform(object, "__undergo:", std::slice::from_ref(&pass.closure), pass.span)?;
        for report in self.collection_elements(reports, pass.span)?.chunks(3) {
            let span = serde_json::from_value(self.tree_of(&report[2], pass.span, 0, &mut 0)?).ok();
            let sources = &self.program.sources;
            let is_shown = |span: &Span| sources.files.get(span.file).is_some_and(|file| !file.is_library);
            let (span, text) = (span.filter(is_shown).unwrap_or(subject.span), self.as_text(&report[1]));
            let make = if word(&report[0]) == Some(1) { Diagnostic::error } else { Diagnostic::warning };
            self.report(
                make(span, text.unwrap_or_default()).note(Span::NONE, format!("from the pass `{}`", pass.name)),
            );
        }
        self.tree_of(&root, pass.span, 0, &mut 0)
    }

    fn tree_object(&mut self, tree: &Value) -> Outcome<Constant> {
        let (class, fields) = match tree {
            Value::Null => return Ok(Constant::Zero),
            &Value::Bool(truth) => return Ok(boxed(TypeId::BOOLEAN, Constant::boolean(truth))),
            Value::Number(number) => return self.integer_object(&number.as_i128().unwrap_or_default().into()),
            Value::String(text) => {
                let symbol = self.intern(text);
                return self.symbol_value(symbol);
            }
            Value::Array(items) => {
                let count = Constant::Integer(items.len() as i64);
                ("OrderedCollection", [("__storage", self.tree_array(items.iter())?), ("__count", count)])
            }
            Value::Object(parts) => {
                let key: Vec<String> = parts.keys().cloned().collect();
                if !self.macros.passes.names.contains_key(&key) {
                    let names: Vec<Value> = key.iter().map(|name| Value::from(&**name)).collect();
                    let names = self.tree_array(names.iter())?;
                    self.macros.passes.names.insert(key.clone(), names);
                }
                let names = self.macros.passes.names[&key].clone();
                ("PassNode", [("__names", names), ("__parts", self.tree_array(parts.values())?)])
            }
        };
        self.standard_object(class, &fields).map(Constant::Object)
    }

    fn tree_array<'v>(&mut self, items: impl Iterator<Item = &'v Value>) -> Outcome<Constant> {
        let objects = items.map(|item| self.tree_object(item)).collect::<Outcome<Vec<_>>>()?;
        self.array_object(&objects)
    }

    fn tree_of(&mut self, value: &Constant, at: Span, depth: usize, count: &mut usize) -> Outcome<Value> {
        *count += 1;
        if depth > MAX_DEPTH || *count > MAX_PARTS {
            return self.fail(at, "the tree holds itself, or has grown too large");
        }
        let exact = self.exact(value.clone(), at);
        let integer = self.constant_integer(&exact).and_then(|integer| Number::from_i128(integer.to_i128()?));
        if let Some(atom) = integer.map(Value::Number).or_else(|| self.as_text(value).map(Value::String)) {
            return Ok(atom);
        }
        let mut parts_of = |this: &mut Self, list: Constant| -> Outcome<Vec<Value>> {
            let parts = this.collection_elements(list, at)?;
            parts.iter().map(|part| this.tree_of(part, at, depth + 1, count)).collect()
        };
        match *value {
            Constant::Zero => Ok(Value::Null),
            _ if exact.ty == TypeId::BOOLEAN => Ok(Value::Bool(word(value) == Some(1))),
            Constant::Object(node) if self.is_library_subtype(exact.ty, "PassNode") => {
                let [names, parts] = ["__names", "__parts"].map(|field| self.field(node, field));
                let names = parts_of(self, names)?.into_iter().map(|name| name.as_str().unwrap_or_default().to_owned());
                Ok(Value::Object(names.zip(parts_of(self, parts)?).collect()))
            }
            _ if self.is_library_subtype(exact.ty, "SequenceableCollection") => {
                parts_of(self, value.clone()).map(Value::Array)
            }
            _ => self.fail(at, format!("a tree cannot hold this `{}`", self.type_name(exact.ty))),
        }
    }
}
