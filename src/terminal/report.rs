//! Shows diagnostics to a person or to a tool.
//!
//! Invariant: what it shows is of bounded size, however long the input, its lines or the messages.

use crate::cli::MessageFormat;
use crate::terminal::console;
use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};
use serde_json::{Value, json};
use smelt_frontend::{Diagnostic, Severity};
use smelt_tast::{Sources, Span};
use std::io;

const MAX_DIAGNOSTICS: usize = 100;
const MAX_REPORT_BYTES: usize = 80_000;
const MAX_NOTES: usize = 12;
const MAX_MESSAGE_BYTES: usize = 2_000;

pub fn show(diagnostics: &[Diagnostic], sources: &Sources, format: MessageFormat) {
    let has_colour = console::has_colour(io::stderr());
    // Warnings give way to errors.
    let errors = diagnostics.iter().filter(|diagnostic| diagnostic.severity == Severity::Error).count();
    let mut room_for_warnings = 0..MAX_DIAGNOSTICS.saturating_sub(errors);
    let chosen = diagnostics.iter().filter(|it| it.severity == Severity::Error || room_for_warnings.next().is_some());
    let (mut shown, mut bytes) = (0, 0);
    for diagnostic in chosen.take(MAX_DIAGNOSTICS) {
        let text = match format {
            MessageFormat::Json => format!("{}\n", as_json(diagnostic, sources)),
            MessageFormat::Human => format!("{}\n\n", render(diagnostic, sources, has_colour)),
        };
        let room = if diagnostic.severity == Severity::Error { MAX_REPORT_BYTES } else { MAX_REPORT_BYTES / 2 };
        if shown > 0 && bytes + text.len() > room {
            continue;
        }
        bytes += text.len();
        match format {
            // The last flush reports a failure to write.
            MessageFormat::Json => drop(console::print(&text)),
            MessageFormat::Human => console::print_error(&text),
        }
        shown += 1;
    }
    if shown < diagnostics.len() {
        console::print_error(&format!("{} more are not shown\n", diagnostics.len() - shown));
    }
}

pub fn render(diagnostic: &Diagnostic, sources: &Sources, has_colour: bool) -> String {
    if has_colour { Renderer::styled() } else { Renderer::plain() }.render(&groups(diagnostic, sources))
}

fn groups<'a>(diagnostic: &Diagnostic, sources: &'a Sources) -> Vec<Group<'a>> {
    let level = match diagnostic.severity {
        Severity::Error => Level::ERROR,
        Severity::Warning => Level::WARNING,
    };
    let group = |level: Level<'a>, text: &str, span| {
        Group::with_title(level.primary_title(shortened(text))).elements(snippet(span, sources))
    };
    let mut groups = vec![group(level, &diagnostic.message, diagnostic.span)];
    groups.extend(diagnostic.notes.iter().take(MAX_NOTES).map(|(span, text)| group(Level::NOTE, text, *span)));
    if diagnostic.notes.len() > MAX_NOTES {
        let rest = diagnostic.notes.len() - MAX_NOTES;
        groups.push(group(Level::NOTE, &format!("{rest} more notes are not shown"), Span::NONE));
    }
    groups.extend(diagnostic.help.as_ref().map(|help| group(Level::HELP, help, Span::NONE)));
    groups
}

fn shortened(text: &str) -> String {
    match text.floor_char_boundary(MAX_MESSAGE_BYTES) {
        end if end < text.len() => format!("{}...", &text[..end]),
        _ => text.to_owned(),
    }
}

/// The first line of a span.
fn snippet(span: Span, sources: &Sources) -> Option<Snippet<'_, annotate_snippets::Annotation<'_>>> {
    let file = sources.files.get(span.file).filter(|_| span != Span::NONE)?;
    let start = file.text.floor_char_boundary(span.start as usize);
    let line_start = file.text[..start].rfind('\n').map_or(0, |newline| newline + 1);
    let line = file.text[line_start..].lines().next().unwrap_or_default();
    let in_line = |offset: usize| line.floor_char_boundary(offset - line_start);
    let marked = AnnotationKind::Primary.span(in_line(start)..in_line(start.max(span.end as usize)));
    Some(Snippet::source(line).path(&*file.path).line_start(file.line_and_column(span.start).0).annotation(marked))
}

fn as_json(diagnostic: &Diagnostic, sources: &Sources) -> Value {
    let placed = |span: Span, message: &str| {
        let file = sources.files.get(span.file).filter(|_| span != Span::NONE);
        let (line, column) = file.map(|file| file.line_and_column(span.start)).unzip();
        let (end_line, end_column) = file.map(|file| file.line_and_column(span.end)).unzip();
        json!({
            "message": shortened(message),
            "file": file.map(|file| &*file.path),
            "line": line,
            "column": column,
            "end_line": end_line,
            "end_column": end_column,
        })
    };
    let mut object = placed(diagnostic.span, &diagnostic.message);
    object["severity"] = json!(if diagnostic.severity == Severity::Error { "error" } else { "warning" });
    object["notes"] = diagnostic.notes.iter().take(MAX_NOTES).map(|(span, text)| placed(*span, text)).collect();
    object["help"] = json!(diagnostic.help.as_deref().map(shortened));
    object
}
