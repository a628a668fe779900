//! What translating a Tonel file's class finds.

use super::analysis::Job;
use super::repair;
use crate::compile::host::identity;
use crate::compile::inputs::{self, TONEL};
use crate::tools::outline::{Kind, Outline};
use smelt_frontend::slang::{self, Purpose, Unit};
use smelt_frontend::tonel::{self, Loaded, Request};
use smelt_frontend::{Completion, Description, Diagnostic};
use smelt_tast::{FileId, Function, Name, Program, Sources, Span, TypeId};
use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::Arc;

pub struct SlangFacts {
    pub sources: Sources,
    outline: Outline,
    translated: Option<(Unit, Program)>,
}

impl SlangFacts {
    /// The class is the document's own, unless the server was given one.
    pub fn of(job: &Job, text: Arc<str>) -> (SlangFacts, Vec<Diagnostic>) {
        let parsed = match repair::parse(&text, true) {
            Ok(parsed) => parsed,
            Err(errors) => {
                let mut sources = Sources::default();
                sources.add(job.path.to_string_lossy().into(), text, false);
                return (SlangFacts { sources, outline: Outline::default(), translated: None }, errors);
            }
        };
        let (outline, host, script) = (parsed.outline(true), job.host(text), &job.script);
        let read = |path: PathBuf| {
            let text = host
                .unsaved
                .get(&identity(&path))
                .cloned()
                .or_else(|| inputs::read_source(&path).ok().map(Into::into))?;
            Some((path.to_string_lossy().into(), text))
        };
        let own_class = outline.items.first().map(|class| class.name.clone());
        let class = script.class.as_deref().map(Name::from).or(own_class).unwrap_or_default();
        let request: Request =
            crate::compile::tonel::request(script, class, files_around(job).into_iter().filter_map(read).collect());
        let Loaded { ast, sources, mut diagnostics, module } =
            tonel::load(Box::new(host), script.target.clone(), script.limits(), &request);
        let translated = module.map(|module| {
            let translation = slang::translate(&ast, sources.clone(), &module.unit, script.target.clone(), Purpose::C);
            diagnostics.extend(translation.diagnostics);
            (module.unit, translation.program)
        });
        (SlangFacts { sources, outline, translated }, diagnostics)
    }

    pub fn describe(&self, file: FileId, offset: u32) -> Option<Description> {
        let ((unit, program), mention) = (self.translated.as_ref()?, self.outline.mention_at(offset)?);
        let subject = Span { file, start: mention.range.start, end: mention.range.end };
        let declared = |name: &str, ty: TypeId| format!("{} {name}", program.types[ty].name);
        let described =
            |declaration, definition, comment| Some(Description { subject, declaration, comment, definition });
        if mention.is_selector {
            let method =
                unit.methods.iter().chain(&unit.foreign_methods).find(|method| method.selector == mention.name)?;
            let signature = function_at(program, method.span).map(|function| {
                let parameters =
                    function.parameters.iter().map(|&it| declared(&function.locals[it].name, function.locals[it].ty));
                format!("{}({})", declared(&function.name, function.result), parameters.collect::<Vec<_>>().join(", "))
            });
            let comment = method.comment.as_deref().map(String::from);
            return described(signature.unwrap_or_else(|| method.selector.to_string()), Some(method.span), comment);
        }
        let around =
            self.outline.items.iter().rfind(|item| item.kind == Kind::Method && item.range.contains(&offset))?;
        let pattern = Span { file, start: around.name_range.start, end: around.name_range.end };
        let local =
            function_at(program, pattern).and_then(|it| it.locals.rows().iter().find(|it| it.name == mention.name));
        if let Some(local) = local {
            let uses = self
                .outline
                .mentions
                .iter()
                .filter(|it| it.name == mention.name && around.range.contains(&it.range.start));
            let first = uses.map(|it| &it.range).min_by_key(|range| range.start)?;
            return described(
                declared(&local.name, local.ty),
                Some(Span { file, start: first.start, end: first.end }),
                None,
            );
        }
        if let Some(variable) = unit.variables.iter().find(|variable| variable.name == mention.name) {
            let global = program.globals.rows().iter().find(|global| global.name == variable.name);
            return described(
                global.map_or(variable.name.to_string(), |it| declared(&it.name, it.ty)),
                Some(variable.span),
                None,
            );
        }
        let constant = unit.constants.get(&mention.name)?;
        let value = if let slang::Value::Integer(value) = &constant.value { value.to_string() } else { String::new() };
        described(format!("#define {} {value}", mention.name), Some(constant.span), None)
    }

    /// For the placeholder at `offset`. A struct's pointer gets its own members and methods, and any other receiver the rest.
    pub fn completions(&self, file: FileId, offset: u32) -> Vec<Completion> {
        let (Some((unit, _)), Some(placeholder)) = (&self.translated, self.outline.mention_at(offset)) else {
            return Vec::new();
        };
        let is_selector = placeholder.is_selector;
        let words: BTreeSet<Name> = if is_selector {
            let before = self.sources.files[file].text[..offset as usize].trim_end().len() as u32;
            let receiver = self.describe(file, before.saturating_sub(1)).map(|it| it.declaration).unwrap_or_default();
            let class = unit.structs.iter().find(|it| receiver.split([' ', '*']).next() == Some(&it.type_name));
            let is_of_struct = |name: &Name| unit.structs.iter().any(|it| it.class == *name);
            let methods = unit.methods.iter().chain(&unit.foreign_methods);
            let methods =
                methods.filter(|method| class.map_or(!is_of_struct(&method.class), |it| it.class == method.class));
            let members = class.into_iter().flat_map(|it| &it.members).map(|member| member.name.clone());
            methods.map(|method| method.selector.clone()).chain(members).collect()
        } else {
            let around = self.outline.items.iter().rfind(|item| item.range.contains(&offset));
            let near = self
                .outline
                .mentions
                .iter()
                .filter(|it| !it.is_selector && around.is_some_and(|item| item.range.contains(&it.range.start)));
            let variables = unit.variables.iter().map(|variable| &variable.name);
            near.map(|it| &it.name).chain(variables).chain(unit.constants.keys()).cloned().collect()
        };
        let offered =
            words.into_iter().filter(|word| **word != *Completion::PLACEHOLDER && (is_selector || !word.contains(':')));
        offered.map(|text| Completion { text, is_selector }).collect()
    }
}

fn function_at(program: &Program, pattern: Span) -> Option<&Function> {
    program.functions.rows().iter().find(|function| function.span == pattern)
}

/// The server's inputs, or else the document's package and those beside it that lie in the workspace.
fn files_around(job: &Job) -> BTreeSet<PathBuf> {
    let mut folders = job.path.ancestors().skip(1).take(2);
    let package = folders.next();
    let around = folders.find(|folder| job.roots.iter().any(|root| folder.starts_with(root))).or(package);
    let folders = if job.script.inputs.is_empty() {
        Vec::from_iter(around.map(PathBuf::from))
    } else {
        job.script.inputs.clone()
    };
    let depth = if job.script.inputs.is_empty() { 1 + usize::from(around != package) } else { usize::MAX };
    let files = folders.iter().flat_map(|folder| inputs::search(folder, &[TONEL], depth)).flatten();
    files.chain([job.path.clone()]).map(|path| identity(&path)).collect()
}
