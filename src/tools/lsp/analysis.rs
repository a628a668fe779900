//! Analyses one state of the editor's files on a thread of its own, which then stays to answer questions.
//!
//! Invariant: the server never waits for such a thread, and the user's code there can write nothing.

use super::client::Client;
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
use smelt_frontend::syntax::tree_text;
use smelt_frontend::{Compiler, Completion, Description, Diagnostic, Severity};
use smelt_tast::{FileId, Sources, Span};
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

const PATIENCE: Duration = Duration::from_secs(10);

/// Whether anyone still waits for an analysis.
pub type IsWanted = Arc<dyn Fn() -> bool + Send + Sync>;

/// One document, and all that its analysis needs.
pub struct Job {
    pub path: PathBuf,
    pub open: HashMap<PathBuf, Text>,
    pub roots: Vec<PathBuf>,
    pub script: Script,
    pub client: Client,
    /// Where a file of the library is put for the editor to open.
    pub library_folder: PathBuf,
    pub is_wanted: IsWanted,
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
        // As the user's own, a file of the library would lack the library's private names.
        let is_library = identity(&self.path).starts_with(identity(&self.library_folder));
        publish(
            diagnostics
                .iter()
                .filter(|_| !is_library)
                .filter_map(|diagnostic| self.diagnostic(diagnostic, sources))
                .collect(),
        );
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
            let (script, is_wanted, started) = (&self.script, self.is_wanted.clone(), Instant::now());
            let mut compiler = Compiler::new(Box::new(self.host(text.clone())), script.target.clone(), script.limits());
            compiler.keep_facts(Box::new(move || !is_wanted() || started.elapsed() > PATIENCE));
            let has_loaded = files.iter().try_for_each(|file| compiler.load(file)).is_ok();
            // The diagnostics say all that the outcome does.
            let _ = has_loaded.then(|| compiler.finish());
            (compiler, has_loaded)
        };
        let named = inputs::program_files(&self.script.inputs).ok().filter(|files| !files.is_empty());
        let project = || self.path.ancestors().skip(1).find_map(inputs::project_file).map(|file| vec![file]);
        let own_file = |compiler: &Compiler| self.file_in(&compiler.program().sources);
        let whole = named.or_else(project).map(|files| load(&files)).filter(|(it, _)| own_file(it).is_some());
        let (mut compiler, has_loaded) = whole.unwrap_or_else(|| load(std::slice::from_ref(&self.path)));
        let mut diagnostics = compiler.take_diagnostics();
        // A document that was not checked to its end must not look sound.
        if let Some(file) = own_file(&compiler).filter(|_| !has_loaded)
            && let Some(error) = diagnostics.iter_mut().rfind(|it| it.severity == Severity::Error)
            && span_in(error, Some(file)).is_none()
        {
            error.notes.push((Span { file, start: 0, end: 0 }, "the rest of this file was not checked".into()));
        }
        (Analysis::Sysmel(Box::new(compiler)), diagnostics)
    }

    pub fn file_in(&self, sources: &Sources) -> Option<FileId> {
        let is_it = |path: &Path| path.file_name() == self.path.file_name() && identity(path) == identity(&self.path);
        sources.files.iter().find(|(_, file)| is_it(Path::new(&*file.path))).map(|(id, _)| id)
    }

    /// One in another file is shown at a note in this one. An error with no place is shown at the top.
    fn diagnostic(&self, diagnostic: &Diagnostic, sources: &Sources) -> Option<Value> {
        let (own, is_error) = (self.file_in(sources), diagnostic.severity == Severity::Error);
        let is_general = is_error && diagnostic.span == Span::NONE;
        let span = span_in(diagnostic, own).or(is_general.then_some(Span::NONE))?;
        let origin =
            (span != diagnostic.span && diagnostic.span != Span::NONE).then(|| (diagnostic.span, "here".into()));
        let (mut lines, mut related) = (vec![diagnostic.message.clone()], Vec::new());
        for (place, text) in origin.iter().chain(&diagnostic.notes) {
            if *place == Span::NONE {
                lines.push(text.clone());
            } else if self.client.takes_related_information {
                related.push(json!({"location": self.location(*place, sources), "message": text}));
            } else {
                lines.push(format!("{}: {text}", sources.position(*place)));
            }
        }
        lines.extend(diagnostic.help.clone());
        let mut shown = json!({
            "range": self.text().range(&range(span)),
            "severity": if is_error { 1 } else { 2 },
            "source": "smelt",
            "message": lines.join("\n"),
        });
        if !related.is_empty() {
            shown["relatedInformation"] = related.into();
        }
        Some(shown)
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
        let (mut parts, mut hover) = (Vec::new(), json!({}));
        if let Some(Description { subject, declaration, comment, .. }) = self.describe(analysis, offset) {
            parts.push(self.client.code_block(if is_tonel(&self.path) { "c" } else { "sysmel" }, &declaration));
            parts.extend(comment);
            hover["range"] = self.text().range(&range(subject));
        }
        if let Some((_, expansion)) = self.expansion(analysis, offset) {
            parts.push(format!("\nThe macro call expands to\n{}", self.client.code_block("sysmel", &expansion)));
        }
        hover["contents"] = self.client.markup(parts.join("\n").trim_start().to_owned());
        (!parts.is_empty()).then_some(hover)
    }

    pub fn definition(&self, analysis: &mut Analysis, offset: usize) -> Option<Value> {
        let definition = self.describe(analysis, offset)?.definition?;
        Some(self.location(definition, analysis.sources()?))
    }

    /// The innermost macro call at a place, and what it became.
    fn expansion(&self, analysis: &mut Analysis, offset: usize) -> Option<(Span, String)> {
        let Analysis::Sysmel(compiler) = analysis else { return None };
        let (call, text) = compiler.expansion_at(self.file_in(&compiler.program().sources)?, offset as u32)?;
        Some((call, text.trim_end().to_owned()))
    }

    /// The edit that puts a macro's expansion in place of its call, in parentheses if it would else group otherwise.
    pub fn inlining(&self, analysis: &mut Analysis, offset: usize) -> Option<Value> {
        // An object that has no literal is shown as a comment and `nil`.
        let (call, bare) = self.expansion(analysis, offset).filter(|(_, text)| !text.contains("*# nil"))?;
        let text = &self.text().text;
        let (before, after) = (text.get(..call.start as usize)?, text.get(call.end as usize..)?);
        let tree_with = |code: &str| {
            repair::parse(&[before, code, after].concat(), false).ok().map(|parsed| tree_text(&parsed.ast, parsed.root))
        };
        let enclosed = format!("({bare})");
        let meant = Some(tree_with(&enclosed)?);
        let new_text = if tree_with(&bare) == meant { bare } else { enclosed };
        Some(json!({"range": self.text().range(&range(call)), "newText": new_text}))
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

/// The first of a diagnostic's places that lies in a file.
fn span_in(diagnostic: &Diagnostic, file: Option<FileId>) -> Option<Span> {
    let mut spans = [diagnostic.span].into_iter().chain(diagnostic.notes.iter().map(|(span, _)| *span));
    spans.find(|span| Some(span.file) == file)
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
