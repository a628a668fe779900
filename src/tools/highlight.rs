//! `smelt highlight`, and colour for the other tools.

use crate::cli::MessageFormat;
use crate::compile::inputs::{self, SYSMEL, TONEL};
use crate::terminal::console;
use crate::terminal::failure::{Failure, Result};
use clap::Args;
use quick_xml::escape::escape;
use smelt_frontend::syntax;
use smelt_tast::Sources;
use std::fmt::Write;
use std::path::PathBuf;
use std::sync::LazyLock;
use tree_sitter_highlight::{HighlightConfiguration, HighlightEvent, Highlighter};

#[derive(Args)]
pub struct Highlight {
    /// Sysmel or Tonel files, or folders of them
    #[arg(required = true, value_name = "INPUT")]
    pub inputs: Vec<PathBuf>,
    /// Write a web page
    #[arg(long)]
    html: bool,
    /// Read each input as Tonel, whatever its name
    #[arg(long)]
    tonel: bool,
}

/// A capture of the queries, its code on a terminal, and its colours on a light and on a dark page.
const STYLES: [(&str, &str, &str, &str); 11] = [
    ("comment", "90", "#6a737d", "#8b949e"),
    ("keyword", "35", "#a626a4", "#d2a8ff"),
    ("type", "33", "#8a5a00", "#ffa657"),
    ("function", "34", "#0550ae", "#79c0ff"),
    ("string", "32", "#116329", "#7ee787"),
    ("number", "36", "#0b6e75", "#56d4dd"),
    ("constant", "36", "#0b6e75", "#56d4dd"),
    ("variable.builtin", "35", "#a626a4", "#d2a8ff"),
    ("attribute", "33", "#8a5a00", "#ffa657"),
    ("punctuation.special", "31", "#cf222e", "#ff7b72"),
    ("error", "4;31", "#cf222e", "#ff7b72"),
];

pub static SYSMEL_RULES: LazyLock<HighlightConfiguration> =
    LazyLock::new(|| rules(smelt_grammar::SYSMEL.into(), smelt_grammar::SYSMEL_HIGHLIGHTS));
pub static TONEL_RULES: LazyLock<HighlightConfiguration> =
    LazyLock::new(|| rules(smelt_grammar::TONEL.into(), smelt_grammar::TONEL_HIGHLIGHTS));

fn rules(language: tree_sitter::Language, query: &str) -> HighlightConfiguration {
    let mut rules = HighlightConfiguration::new(language, "", query, "", "").expect("the query fits the grammar");
    rules.configure(&STYLES.map(|(name, ..)| name));
    rules
}

pub fn run(options: &Highlight) -> Result {
    let (files, mut body) = (inputs::files_under(&options.inputs, &[SYSMEL, TONEL])?, String::new());
    for path in &files {
        let text = inputs::read_source(path).map_err(inputs::unreadable(path))?;
        let (is_tonel, mut sources) = (options.tonel || inputs::has_extension(path, &[TONEL]), Sources::default());
        // The time that a query takes grows with the square of the depth.
        let file = sources.add(path.to_string_lossy().into(), text.as_str().into(), false);
        syntax::check_limits(file, &text, is_tonel)
            .map_err(|errors| Failure::shown(&errors, &sources, MessageFormat::Human))?;
        let rules = if is_tonel { &TONEL_RULES } else { &SYSMEL_RULES };
        if options.html {
            if files.len() > 1 {
                body += &format!("<h2>{}</h2>\n", escape(path.to_string_lossy()));
            }
            body += &format!("<pre><code>{}</code></pre>\n", as_html(rules, &text));
        } else {
            console::print(&if console::colour_is_allowed() { for_terminal(rules, &text) } else { text })?;
        }
    }
    if options.html { console::print(&page(&files[0].to_string_lossy(), "", &body)) } else { Ok(()) }
}

/// Calls `write` with each run of text within one line, and the index of its style.
fn each_run(rules: &HighlightConfiguration, text: &str, mut write: impl FnMut(&str, Option<usize>)) {
    let (mut highlighter, mut styles, mut written) = (Highlighter::new(), Vec::new(), 0);
    let events = highlighter.highlight(rules, text.as_bytes(), None, None, |_| None).into_iter().flatten();
    for event in events.map_while(std::result::Result::ok) {
        match event {
            HighlightEvent::HighlightStart(style) => styles.push(style.0),
            HighlightEvent::HighlightEnd => drop(styles.pop()),
            HighlightEvent::Source { end, .. } => {
                let end = text.ceil_char_boundary(end).max(written);
                for line in text[std::mem::replace(&mut written, end)..end].split_inclusive('\n') {
                    let shown = line.trim_end_matches(['\r', '\n']);
                    write(shown, styles.last().copied());
                    write(&line[shown.len()..], None);
                }
            }
        }
    }
    write(&text[written..], None);
}

pub fn for_terminal(rules: &HighlightConfiguration, text: &str) -> String {
    let mut out = String::new();
    each_run(rules, text, |run, style| match style {
        Some(style) => _ = write!(out, "\x1b[{}m{run}\x1b[0m", STYLES[style].1),
        None => out += run,
    });
    out
}

/// No element spans the end of a line.
pub fn as_html(rules: &HighlightConfiguration, text: &str) -> String {
    let mut out = String::new();
    each_run(rules, text, |run, style| match style {
        Some(style) => _ = write!(out, "<span class=\"{}\">{}</span>", STYLES[style].0.replace('.', "-"), escape(run)),
        None => out += &escape(run),
    });
    out
}

/// A whole page that has the colours, and needs no other file.
pub fn page(title: &str, more_style: &str, body: &str) -> String {
    let rule = |(name, _, light, dark): (&str, _, _, _)| {
        format!(".{} {{ color: light-dark({light}, {dark}) }}\n", name.replace('.', "-"))
    };
    let (title, colours) = (escape(title), STYLES.map(rule).concat());
    format!(
        "<!DOCTYPE html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n\
         <meta name=\"viewport\" content=\"width=device-width\">\n<title>{title}</title>\n\
         <style>\n:root {{ color-scheme: light dark; tab-size: 4 }}\n{colours}{more_style}</style>\n{body}</html>\n"
    )
}
