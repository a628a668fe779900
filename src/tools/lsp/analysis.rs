//! Analyses one state of the editor's files on a thread of its own, which then stays to answer questions.
//!
//! Invariant: the server never waits for such a thread, and the user's code there can write nothing.

use super::repair::{self, Parsed};
use super::slang::SlangFacts;
use super::text::{Text, is_in_word, uri_of};
use super::workspace::is_tonel;
use crate::cli::Script;
use crate::compile::host::{Access, SystemHost, identity};
use crate::compile::image_builder::Images;
use crate::compile::inputs;
use crate::tools::outline::range;
use serde_json::{Value, json};
use smelt_frontend::{Compiler, Completion, Description, Diagnostic, Severity};
use smelt_tast::{FileId, Sources, Span};
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

const PATIENCE: Duration = Duration::from_secs(10);

/// One document, and all that its analysis needs.
#[derive(Clone)]
pub struct Job {
    pub path: PathBuf,
    pub open: HashMap<PathBuf, Text>,
    pub roots: Vec<PathBuf>,
    pub script: Script,
    /// Where a file of the library is put for the editor to open.
    pub library_folder: PathBuf,
    /// It dies when the document changes again.
    pub wanted: Weak<()>,
}

pub enum Analysis {
    Sysmel(Box<Compiler>),
    Slang(Box<SlangFacts>),
    /// The text is too broken.
    Nothing,
}

impl Job {
    pub fn text(&self) -> &Text {
        &self.open[&self.path]
    }

    /// Publishes the document's diagnostics as soon as it has them.
    pub fn analyze(&self, publish: impl FnOnce(Vec<Value>)) -> Analysis {
        let text = &self.text().text;
        let (analysis, diagnostics) = self.load(text.clone());
        let Some(sources) = analysis.sources() else { return Analysis::Nothing };
        publish(diagnostics.iter().filter_map(|diagnostic| self.diagnostic(diagnostic, sources)).collect());
        if diagnostics.is_empty() || repair::parse(text, is_tonel(&self.path)).is_ok() {
            return analysis;
        }
        repair::repaired(text, is_tonel(&self.path), None).map_or(Analysis::Nothing, |it| self.load(it.text.into()).0)
    }

    pub fn host(&self, own_text: Arc<str>) -> SystemHost {
        let mut host = SystemHost::new(Access::Sealed, Vec::new(), Images::new(&self.script));
        let open = self.open.iter().map(|(path, it)| (path, it.text.clone())).chain([(&self.path, own_text)]);
        host.unsaved = open.map(|(path, text)| (identity(path), text)).collect();
        host
    }

    /// Loads the program that the document is part of or, if it is part of none, the document alone.
    fn load(&self, text: Arc<str>) -> (Analysis, Vec<Diagnostic>) {
        if is_tonel(&self.path) {
            let (facts, diagnostics) = SlangFacts::of(self, text);
            return (Analysis::Slang(Box::new(facts)), diagnostics);
        }
        let load = |files: &[PathBuf]| {
            let (script, wanted, started) = (&self.script, self.wanted.clone(), Instant::now());
            let mut compiler = Compiler::new(Box::new(self.host(text.clone())), script.target.clone(), script.limits());
            compiler.keep_facts(Box::new(move || wanted.strong_count() == 0 || started.elapsed() > PATIENCE));
            // The diagnostics say all that the outcome does.
            let _ = files.iter().try_for_each(|file| compiler.load(file)).and_then(|()| compiler.finish());
            compiler
        };
        let named = inputs::program_files(&self.script.inputs).ok().filter(|files| !files.is_empty());
        let project = || self.path.ancestors().skip(1).find_map(inputs::project_file).map(|file| vec![file]);
        let whole =
            named.or_else(project).map(|files| load(&files)).filter(|it| self.file_in(&it.program().sources).is_some());
        let mut compiler = whole.unwrap_or_else(|| load(std::slice::from_ref(&self.path)));
        let diagnostics = compiler.take_diagnostics();
        (Analysis::Sysmel(Box::new(compiler)), diagnostics)
    }

    pub fn file_in(&self, sources: &Sources) -> Option<FileId> {
        let is_it = |path: &Path| path.file_name() == self.path.file_name() && identity(path) == identity(&self.path);
        sources.files.iter().find(|(_, file)| is_it(Path::new(&*file.path))).map(|(id, _)| id)
    }

    /// One in another file is shown at a note in this one. An error with no place is shown at the top.
    fn diagnostic(&self, diagnostic: &Diagnostic, sources: &Sources) -> Option<Value> {
        let (own, is_error) = (self.file_in(sources), diagnostic.severity == Severity::Error);
        let mut spans = [diagnostic.span].into_iter().chain(diagnostic.notes.iter().map(|(span, _)| *span));
        let is_general = is_error && diagnostic.span == Span::NONE;
        let span = spans.find(|span| Some(span.file) == own).or(is_general.then_some(Span::NONE))?;
        let (placed, unplaced): (Vec<_>, Vec<_>) = diagnostic.notes.iter().partition(|(span, _)| *span != Span::NONE);
        let lines =
            [&diagnostic.message].into_iter().chain(unplaced.iter().map(|(_, text)| text)).chain(&diagnostic.help);
        let origin = (span != diagnostic.span).then(|| (diagnostic.span, "here".to_owned()));
        let related = origin
            .iter()
            .chain(placed)
            .map(|(span, text)| json!({"location": self.location(*span, sources), "message": text}));
        Some(json!({
            "range": self.text().range(&range(span)),
            "severity": if is_error { 1 } else { 2 },
            "source": "smelt",
            "message": lines.cloned().collect::<Vec<_>>().join("\n"),
            "relatedInformation": related.collect::<Value>(),
        }))
    }

    fn location(&self, span: Span, sources: &Sources) -> Value {
        let file = &sources.files[span.file];
        let mut path = identity(Path::new(&*file.path));
        if let Some(name) = file.path.strip_prefix("<library>/") {
            path = self.library_folder.join(name);
            // If this fails, the editor says that it cannot open the file.
            let _ = path.parent().map(std::fs::create_dir_all).map(|_| std::fs::write(&path, &*file.text));
        }
        let known = self.open.keys().find(|open| identity(open) == path);
        json!({"uri": uri_of(known.unwrap_or(&path)), "range": Text::new(file.text.clone()).range(&range(span))})
    }

    fn describe(&self, analysis: &mut Analysis, offset: usize) -> Option<Description> {
        let (file, text) = (self.file_in(analysis.sources()?)?, &self.text().text);
        // The cursor may stand just after a word.
        let is_after_word =
            text[..offset].ends_with(is_in_word) && !text[offset..].starts_with(|it| is_in_word(it) || it == ':');
        let offset = (offset - usize::from(is_after_word)) as u32;
        match analysis {
            Analysis::Sysmel(compiler) => compiler.describe_place(file, offset),
            Analysis::Slang(facts) => facts.describe(file, offset),
            Analysis::Nothing => None,
        }
    }

    pub fn hover(&self, analysis: &mut Analysis, offset: usize) -> Option<Value> {
        let Description { subject, declaration, comment, .. } = self.describe(analysis, offset)?;
        let language = if is_tonel(&self.path) { "c" } else { "sysmel" };
        let value = format!("```{language}\n{declaration}\n```\n{}", comment.unwrap_or_default());
        Some(json!({"contents": {"kind": "markdown", "value": value}, "range": self.text().range(&range(subject))}))
    }

    pub fn definition(&self, analysis: &mut Analysis, offset: usize) -> Option<Value> {
        let definition = self.describe(analysis, offset)?.definition?;
        Some(self.location(definition, analysis.sources()?))
    }

    /// The range of the innermost macro call at a place, and what it became.
    pub fn expansion(&self, analysis: &mut Analysis, offset: usize) -> Option<(Value, String)> {
        let Analysis::Sysmel(compiler) = analysis else { return None };
        let (call, text) = compiler.expansion_at(self.file_in(&compiler.program().sources)?, offset as u32)?;
        Some((self.text().range(&range(call)), text.trim_end().to_owned()))
    }

    /// Analyses the text again, with a placeholder for the word that is being typed.
    pub fn completions(&self, offset: usize) -> Option<Value> {
        let (text, start) = (&self.text().text, self.text().word_start(offset));
        let (before, after) = (&text[..start], text[offset..].trim_start_matches(is_in_word));
        let line = &before[before.rfind('\n').unwrap_or_default()..];
        let closers = repair::closers(&format!("{line}{}", after.lines().next().unwrap_or_default()));
        let inner = closers.split('}').next().unwrap_or_default();
        let ends_line = after.trim_start_matches([' ', '\t', '\r']).starts_with('\n');
        let endings = [
            (ends_line, format!("{inner}.")),
            (true, String::new()),
            (true, inner.to_owned()),
            (true, format!("{closers}.")),
        ];
        let texts = endings
            .into_iter()
            .filter(|(fits, _)| *fits)
            .map(|(_, it)| format!("{before}{}{it}{after}", Completion::PLACEHOLDER));
        let (texts, is_tonel): (Vec<String>, _) = (texts.collect(), is_tonel(&self.path));
        let sound = texts.iter().find_map(|text| repair::parse(text, is_tonel).ok());
        let parsed: Parsed =
            sound.or_else(|| texts.iter().find_map(|text| repair::repaired(text, is_tonel, Some(start))))?;
        let found = match self.load(parsed.text.into()).0 {
            Analysis::Sysmel(mut compiler) => compiler.completions(),
            Analysis::Slang(facts) => facts.completions(self.file_in(&facts.sources)?, start as u32),
            Analysis::Nothing => return None,
        };
        let item = |Completion { text, is_selector }: Completion| {
            const METHOD: u8 = 2;
            const VARIABLE: u8 = 6;
            let keywords: Vec<&str> = text.split_inclusive(':').collect();
            let inserted =
                if text.ends_with(':') && !text.contains("::") { keywords.join(" ") } else { text.to_string() };
            json!({"label": &*text, "kind": if is_selector { METHOD } else { VARIABLE }, "insertText": inserted})
        };
        Some(found.into_iter().map(item).collect())
    }
}

impl Analysis {
    fn sources(&self) -> Option<&Sources> {
        match self {
            Analysis::Sysmel(compiler) => Some(&compiler.program().sources),
            Analysis::Slang(facts) => Some(&facts.sources),
            Analysis::Nothing => None,
        }
    }
}
