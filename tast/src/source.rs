//! Source files and positions in them.

use crate::{Name, Table, id};
use serde::{Deserialize, Serialize};
use std::path::Path;
use std::sync::Arc;

id!(FileId);

/// A range of bytes in a source file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Span {
    pub file: FileId,
    pub start: u32,
    pub end: u32,
}

impl Span {
    /// The position of what nobody wrote. It lies in an empty library file.
    pub const NONE: Span = Span { file: FileId(0), start: 0, end: 0 };

    /// From the start of `self` to the end of `last`, if they are in one file.
    pub fn through(self, last: Span) -> Span {
        if self.file == last.file && last.end >= self.start { Span { end: last.end, ..self } } else { self }
    }

    pub fn contains(self, inner: Span) -> bool {
        self.file == inner.file && self.start <= inner.start && inner.end <= self.end
    }
}

#[derive(Clone, Debug)]
pub struct SourceFile {
    /// As the user spelt it.
    pub path: Name,
    pub text: Arc<str>,
    /// Part of the standard library, so never where a message should point first.
    pub is_library: bool,
    line_starts: Arc<[u32]>,
}

impl SourceFile {
    /// The line and the column, in characters, of a byte offset. Both count from 1.
    pub fn line_and_column(&self, offset: u32) -> (usize, usize) {
        let offset = self.text.floor_char_boundary(offset as usize);
        let line = self.line_starts.partition_point(|&start| start as usize <= offset);
        (line, self.text[self.line_starts[line - 1] as usize..offset].chars().count() + 1)
    }

    pub fn base_name(&self) -> &str {
        Path::new(&*self.path).file_name().and_then(|name| name.to_str()).unwrap_or(&self.path)
    }
}

#[derive(Clone, Debug)]
pub struct Sources {
    pub files: Table<FileId, SourceFile>,
}

impl Default for Sources {
    fn default() -> Self {
        let mut sources = Sources { files: Table::default() };
        sources.add("<built in>".into(), "".into(), true);
        sources
    }
}

impl Sources {
    pub fn add(&mut self, path: Name, text: Arc<str>, is_library: bool) -> FileId {
        let after_newlines = text.match_indices('\n').map(|(offset, _)| offset as u32 + 1);
        let line_starts = std::iter::once(0).chain(after_newlines).collect();
        self.files.push(SourceFile { path, text, is_library, line_starts })
    }

    pub fn is_library(&self, span: Span) -> bool {
        self.files[span.file].is_library
    }

    /// C's `#line` for a place, with the file's number for its name.
    pub fn line_mark(&self, span: Span) -> String {
        format!("#line {} \"{}\"", self.files[span.file].line_and_column(span.start).0, span.file.0)
    }

    /// `name:line:column`, as a running program reports it. It has no folder, so builds agree from any directory.
    pub fn position(&self, span: Span) -> String {
        let file = &self.files[span.file];
        let (line, column) = file.line_and_column(span.start);
        format!("{}:{line}:{column}", file.base_name())
    }
}
