//! Source text as objects, and files in the languages that users define.

use crate::analysis::prelude::*;
use crate::analysis::script::constants::word;
use crate::syntax::parse;
use smelt_tast::{FileId, Id};
use std::path::Path;

impl Compiler {
    /// The class that reads this file, if the user has defined one.
    pub(in crate::analysis) fn language_of(&mut self, path: &Path, asked_at: Span) -> Outcome<Option<Constant>> {
        let name = self.intern("ProgrammingLanguage");
        let extension = path.extension().map(|it| it.to_string_lossy()).filter(|it| it != "sysmel");
        // A class that is not loaded has no heirs.
        let (Some(extension), Some(&(Binding::Type(root), _))) =
            (extension, self.environments.standard_publics.get(&name))
        else {
            return Ok(None);
        };
        let (root, extension) = (Constant::Object(self.object_of_type(root)), self.string_object(&extension)?);
        let found =
            self.in_script(asked_at, |this| this.perform(root, "findLanguageForExtension:", &[extension], asked_at))?;
        Ok(Some(found).filter(|found| *found != Constant::Zero))
    }

    pub(in crate::analysis) fn run_reader(&mut self, language: Constant, file: FileId, env: Env) -> Outcome<()> {
        let span = Span { file, start: 0, end: 0 };
        self.macros.foreign_files.insert(file);
        self.macros.unread_files.insert(env);
        let arguments = [Constant::Object(self.source_code_object(file)?), self.environment_object(env, None)?];
        let loaded =
            self.in_script(span, |this| this.marking(|this| this.perform(language, "__load:in:", &arguments, span)));
        // With a whole file missing, most later errors would be false.
        if self.macros.unread_files.remove(&env) && matches!(loaded, Err(Stop::Reported)) {
            self.errors.give_up();
        }
        loaded.map(drop)
    }

    fn source_code_object(&mut self, file: FileId) -> Outcome<ObjectId> {
        if let Some(&code) = self.macros.source_codes.get(&file) {
            return Ok(code);
        }
        let directory = self.string_object(&self.directory_of(file).join("").to_string_lossy())?;
        let fields = [("__file", Constant::Integer(file.0.into())), ("directory", directory)];
        let code = self.standard_object("SourceCode", &fields)?;
        self.macros.source_codes.insert(file, code);
        Ok(code)
    }

    pub(super) fn position_object(&mut self, span: Span) -> Outcome<Constant> {
        let code = Constant::Object(self.source_code_object(span.file)?);
        let [start, end] = [span.start, span.end].map(|offset| Constant::Integer(offset.into()));
        let fields = [("sourceCode", code), ("startIndex", start), ("endIndex", end)];
        self.standard_object("SourcePosition", &fields).map(Constant::Object)
    }

    pub(super) fn reveal_source_code(&mut self, code: ObjectId) -> Outcome<()> {
        let file = FileId(word(&self.field(code, "__file")).unwrap_or(0) as u32);
        if file != Span::NONE.file && self.field(code, "text") == Constant::Zero {
            let source = self.program.sources.files[file].clone();
            for (name, text) in [("text", &*source.text), ("name", source.base_name())] {
                let text = self.string_object(text)?;
                self.set_field(code, name, &text);
            }
        }
        Ok(())
    }

    /// The file that a `SourceCode` is. One that a program has made becomes a file when it is first pointed into.
    fn file_of(&mut self, code: ObjectId) -> Option<FileId> {
        if let Some(file) = word(&self.field(code, "__file")).filter(|&file| file > 0) {
            return Some(FileId(file as u32));
        }
        let [text, name] = ["text", "name"].map(|name| self.field(code, name));
        // A grammar knows only the text that it has failed to parse.
        if let Some(file) = self.file_with_text(&text) {
            return Some(file);
        }
        // No path is empty or has a NUL, and debug information cannot hold one that does.
        let name = self.as_text(&name).filter(|name| !name.is_empty() && !name.contains('\0'));
        let (text, name) = (self.as_text(&text)?, name.unwrap_or_else(|| "<source>".into()));
        let file = self.program.sources.add(name.into(), text.into(), false);
        self.set_field(code, "__file", &Constant::Integer(file.0.into()));
        Some(file)
    }

    /// The file in a user's language whose `text` is this very object.
    fn file_with_text(&mut self, text: &Constant) -> Option<FileId> {
        let files: Vec<FileId> = self.macros.foreign_files.iter().copied().collect();
        let has_text = |file: &FileId| self.field(self.macros.source_codes[file], "text") == *text;
        files.into_iter().find(has_text).filter(|_| *text != Constant::Zero)
    }

    pub(super) fn span_of_position(&mut self, position: &Constant) -> Option<Span> {
        let &Constant::Object(position) = position else { return None };
        let is_position = self.is_library_subtype(self.class_of(position), "SourcePosition");
        let Some(Constant::Object(code)) = is_position.then(|| self.field(position, "sourceCode")) else { return None };
        let file = self.file_of(code)?;
        let [start, end] =
            ["startIndex", "endIndex"].map(|name| word(&self.field(position, name)).unwrap_or(0) as usize);
        let text = &self.program.sources.files[file].text;
        let [start, end] = [start, end.max(start)].map(|offset| text.floor_char_boundary(offset) as u32);
        Some(Span { file, start, end })
    }

    /// Parses a part of any file as Sysmel.
    pub(super) fn parse_span(&mut self, span: Span) -> Outcome<NodeId> {
        let (text, first) = (self.program.sources.files[span.file].text.clone(), self.ast.nodes.len());
        let moved = |part: Span| Span { start: part.start + span.start, end: part.end + span.start, ..part };
        let parsed = parse(&mut self.ast, span.file, &text[span.start as usize..span.end as usize]);
        for node in (first..self.ast.nodes.len()).map(NodeId::new) {
            self.ast.nodes[node].span = moved(self.ast[node].span);
        }
        parsed.map_err(|diagnostics| {
            for mut diagnostic in diagnostics {
                diagnostic.span = moved(diagnostic.span);
                diagnostic.notes.iter_mut().for_each(|(span, _)| *span = moved(*span));
                self.report(diagnostic);
            }
            Stop::Reported
        })
    }
}
