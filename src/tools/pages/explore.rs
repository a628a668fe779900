//! `smelt dump --html`: the source beside what each stage makes of it.
//!
//! Each stage is printed with C's `#line`, which here names a file by its number.

use crate::cli::{Backend, Code};
use crate::compile::inputs::{self, TONEL};
use crate::compile::native;
use crate::compile::session::Session;
use crate::terminal::failure::Result;
use crate::tools::highlight::{self, SYSMEL_RULES, TONEL_RULES};
use quick_xml::escape::escape;
use smelt_native::pipeline::Listing;
use smelt_tast::Sources;
use std::fmt::Write;

pub fn page(session: &mut Session, code: &Code) -> Result<String> {
    let tast = session.typed_tree(true)?;
    let mut program = session.lower(code, Backend::C)?;
    program
        .sources
        .files
        .rows_mut()
        .iter_mut()
        .enumerate()
        .for_each(|(number, file)| file.path = number.to_string().into());
    let c = session.extensions().apply(|hooks| Ok(smelt_cast::dump(&program, true, hooks)?))?;
    let mut panes = [source(session.sources()), stage("TAST", &tast, 0), stage("C", &c, 1)].concat();
    // What only C can do is refused with a message, and then has no assembly.
    let lowered = session.lower(code, Backend::Native);
    let code = &Code { debug: true, ..*code };
    if let Ok(text) = lowered.and_then(|it| native::listing(&session.extensions(), &it, code, Listing::LocatedAssembly))
    {
        panes += &stage("Assembly", &text, 0);
    }
    let title = session.sources().files.rows().iter().find(|file| !file.is_library).map_or("", |file| &file.path);
    let body = format!("<main>{panes}</main>\n<script type=\"module\">\n{}</script>\n", include_str!("explore.js"));
    Ok(highlight::page(title, include_str!("explore.css"), &body))
}

fn source(sources: &Sources) -> String {
    let mut lines = String::new();
    for (file_number, file) in sources.files.rows().iter().enumerate().filter(|(_, file)| !file.is_library) {
        let rules = if inputs::has_extension((*file.path).as_ref(), &[TONEL]) { &TONEL_RULES } else { &SYSMEL_RULES };
        _ = write!(lines, "<div class=\"file\">{}</div>", escape(&*file.path));
        for (line, number) in highlight::as_html(rules, &file.text).lines().zip(1..) {
            _ = write!(lines, "<div data-line=\"{file_number}:{number}\"><i>{number}</i>{line}</div>");
        }
    }
    pane("Source", &lines)
}

/// `step` is how far the source's line moves with each line of the text.
fn stage(title: &str, text: &str, step: usize) -> String {
    let (mut lines, mut file, mut number) = (String::new(), "", 0);
    for line in text.lines() {
        if let Some(directive) = line.strip_prefix("#line ") {
            let (new_number, new_file) = directive.split_once(' ').unwrap_or((directive, file));
            (number, file) = (new_number.parse().unwrap_or(0), new_file.trim_matches('"'));
            continue;
        }
        let is_filler = line.trim().is_empty() || line.trim_start().starts_with("/*") || line.ends_with(':');
        let origin = if is_filler { String::new() } else { format!(" data-line=\"{}:{number}\"", escape(file)) };
        _ = write!(lines, "<div{origin}>{}</div>", escape(line));
        number += step;
    }
    pane(title, &lines)
}

fn pane(title: &str, lines: &str) -> String {
    format!("<section><h2>{title}</h2><pre>{lines}</pre></section>\n")
}
