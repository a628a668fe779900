//! The table of lines.
//!
//! Invariant: a function of the user's has only the user's lines, so stepping over one never stops in a library macro.

use super::{Describer, ENCODING, address};
use crate::code::{Code, FrameStep};
use gimli::LineEncoding;
use gimli::write::{FileId, LineProgram, LineString};
use smelt_tast::{Function, Sources, Span};

pub fn program(name: &str) -> LineProgram {
    let [folder, name] = [".", name].map(|text| LineString::String(text.into()));
    LineProgram::new(ENCODING, LineEncoding::default(), folder, None, name, None)
}

/// What Smelt wrote by itself has no lines, so a debugger steps over it.
pub fn is_shown(sources: &Sources, function: Span, span: Span) -> bool {
    function != Span::NONE && span != Span::NONE && (sources.is_library(function) || !sources.is_library(span))
}

/// Where each run of code starts, with its source.
pub fn rows(sources: &Sources, function: &Function, code: &Code) -> Vec<(u32, Span)> {
    let mut rows: Vec<(u32, Span)> = Vec::new();
    let has_code = |&&(offset, _): &&(u32, Span)| offset < code.bytes.len() as u32;
    let lines = [(0, function.span)].into_iter().chain(code.lines.iter().filter(has_code).copied());
    for (offset, span) in lines.filter(|&(_, span)| is_shown(sources, function.span, span)) {
        rows.pop_if(|last| last.0 == offset && offset > 0);
        if rows.last().is_none_or(|last| last.1 != span) {
            rows.push((offset, span));
        }
    }
    rows
}

impl Describer<'_> {
    pub(super) fn position(&mut self, span: Span) -> (FileId, u64, u64) {
        let (source, lines) = (&self.program.sources.files[span.file], &mut self.dwarf.unit.line_program);
        let add = || lines.add_file(LineString::String(source.path.as_bytes().into()), lines.default_directory(), None);
        let (line, column) = source.line_and_column(span.start);
        (*self.files.entry(span.file).or_insert_with(add), line as u64, column as u64)
    }

    pub(super) fn add_lines(&mut self, code: &Code, rows: &[(u32, Span)]) {
        if rows.is_empty() {
            return;
        }
        // The body starts once the parameters are in their places, which is the work of the function's own span.
        let entered = code.frame_steps.iter().find(|(_, step)| *step == FrameStep::Enter).map_or(0, |step| step.0);
        let body = rows.iter().skip(1).position(|row| row.0 >= entered).map(|index| index + 1);
        self.dwarf.unit.line_program.begin_sequence(Some(address(code.symbol, 0)));
        for (index, &(offset, span)) in rows.iter().enumerate() {
            let position = self.position(span);
            let row = self.dwarf.unit.line_program.row();
            (row.file, row.line, row.column) = position;
            row.address_offset = offset.into();
            row.prologue_end = Some(index) == body;
            self.dwarf.unit.line_program.generate_row();
        }
        self.dwarf.unit.line_program.end_sequence(code.bytes.len() as u64);
    }
}
