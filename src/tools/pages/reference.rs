//! `smelt doc`: every declaration with its comment, on one page that can be searched.

use crate::cli::MessageFormat;
use crate::compile::inputs::{self, SYSMEL};
use crate::product::output;
use crate::terminal::failure::{Failure, Result};
use crate::terminal::{console, report};
use crate::tools::highlight::{self, SYSMEL_RULES};
use crate::tools::outline::{Item, Kind, Outline};
use clap::Args;
use quick_xml::escape::escape;
use smelt_frontend::syntax::{self, Ast};
use smelt_tast::{Name, SourceFile, Sources};
use std::collections::BTreeMap;
use std::fmt::Write;
use std::path::{Path, PathBuf};

#[derive(Args)]
pub struct Doc {
    /// Sysmel files or folders [default: the current project, if there is one]
    #[arg(value_name = "INPUT")]
    pub inputs: Vec<PathBuf>,
    /// The folder to write `index.html` in
    #[arg(short, value_name = "OUT", default_value = "doc")]
    output: PathBuf,
}

/// It tells a page that may be replaced from one that the user wrote.
const SIGNATURE: &str = "<!-- Made by smelt doc. -->\n";
const LIBRARY_NOTICE: &str =
    "<p>Of the standard library, only what Smelt's manual documents is promised to last.</p>\n";
const LOOSE: &str = "Functions and variables";

struct Entry {
    name: Name,
    head: String,
    comment: Option<String>,
}

/// A type with its members and those of its extensions, or what is in no type.
#[derive(Default)]
struct Section {
    declaration: Option<Entry>,
    members: Vec<Entry>,
}

/// By whether they are the library's, whether they are types, and name.
type Sections = BTreeMap<(bool, bool, Name), Section>;

pub fn run(Doc { inputs: named, output: folder }: &Doc) -> Result {
    let mut sources = Sources::default();
    for input in named {
        let files = inputs::files_under(std::slice::from_ref(input), &[SYSMEL])?;
        for path in files.iter().filter(|path| !path.starts_with(inputs::inside(input, "tests"))) {
            let text = inputs::read_source(path).map_err(inputs::unreadable(path))?;
            sources.add(path.to_string_lossy().into(), text.into(), false);
        }
    }
    smelt_runtime::LIBRARY_FILES.iter().for_each(|file| _ = sources.add(file.path.into(), file.text.into(), true));
    let (mut sections, mut errors) = (Sections::new(), Vec::new());
    for (id, file) in sources.files.iter() {
        let mut ast = Ast::default();
        match syntax::parse(&mut ast, id, &file.text) {
            Ok(root) => add(&mut sections, file, &Outline::of_sysmel(&ast, root).items),
            Err(found) => errors.extend(found),
        }
    }
    report::show(&errors, &sources, MessageFormat::Human);
    if errors.is_empty() { write(&page(&sections), folder) } else { Err(Failure::Status(1)) }
}

fn write(page: &str, folder: &Path) -> Result {
    let path = folder.join("index.html");
    if std::fs::read(&path).is_ok_and(|present| !String::from_utf8_lossy(&present).contains(SIGNATURE)) {
        return Err(output::not_smelts(&path));
    }
    output::make_folder(folder)?;
    output::write(page.as_bytes(), &path)?;
    console::print(&format!("Wrote `{}`.\n", path.display()))
}

fn add(sections: &mut Sections, file: &SourceFile, items: &[Item]) {
    // The section of each item's members, and what precedes their heads there.
    let mut homes: Vec<Option<(Name, &str)>> = Vec::new();
    for item in items {
        let head = file.text[item.range.start as usize..item.head_end as usize]
            .split_whitespace()
            .collect::<Vec<_>>()
            .join(" ");
        let is_shown = match file.is_library {
            true => item.is_extension || head.starts_with("public "),
            false => !head.starts_with("private ") && (head.starts_with("public ") || item.kind != Kind::Variable),
        };
        let home = item.parent.map_or(Some((LOOSE.into(), "")), |parent| homes[parent].clone());
        let is_class_side = &*item.name == "__Meta__";
        let is_internal = item.name.starts_with("__") || item.name.starts_with("smelt_");
        let Some((title, side)) = home.filter(|_| is_shown && (is_class_side || !is_internal)) else {
            homes.push(None);
            continue;
        };
        let head = format!("{side}{}", head.trim_start_matches("public ").trim_end_matches(';'));
        let entry =
            Entry { name: item.name.clone(), head, comment: syntax::comment_above(&file.text, item.range.start) };
        if is_class_side {
            homes.push(Some((title, "__Meta__ ")));
        } else if matches!(item.kind, Kind::Class | Kind::Struct | Kind::Enum | Kind::Namespace) {
            let section = sections.entry((file.is_library, true, item.name.clone())).or_default();
            section.declaration = section
                .declaration
                .take()
                .filter(|it| item.is_extension || it.comment.is_some())
                .or((!item.is_extension).then_some(entry));
            homes.push(Some((item.name.clone(), "")));
        } else {
            sections.entry((file.is_library, item.parent.is_some(), title)).or_default().members.push(entry);
            homes.push(None);
        }
    }
}

fn page(sections: &Sections) -> String {
    let (mut index, mut body, mut part) = (String::new(), String::new(), None);
    for ((is_library, _, title), section) in sections {
        if part.replace(is_library) != Some(is_library) {
            body += if *is_library { LIBRARY_NOTICE } else { "" };
            _ = write!(index, "<h2>{}</h2>", if *is_library { "The standard library" } else { "This program" });
        }
        let (title, prefix) = (escape(&**title), if *is_library { "library-" } else { "" });
        let id = format!("{prefix}{}", title.replace(' ', "-"));
        _ = writeln!(index, "<a href=\"#{id}\">{title}</a>");
        let entries = |entries: &[Entry], class| entries.iter().map(|it| entry(it, class)).collect::<String>();
        let (declaration, members) =
            (entries(section.declaration.as_slice(), "whole"), entries(&section.members, "member"));
        _ = writeln!(body, "<section id=\"{id}\"><h2>{title}</h2>\n{declaration}{members}</section>");
    }
    let search = "<input type=\"search\" placeholder=\"Search\" aria-label=\"Search\" autofocus>";
    let script = include_str!("reference.js");
    let body = format!(
        "{SIGNATURE}<nav>{search}\n{index}</nav>\n<main>\n{body}</main>\n<script type=\"module\">\n{script}</script>\n"
    );
    highlight::page("Reference", include_str!("reference.css"), &body)
}

fn entry(Entry { name, head, comment }: &Entry, class: &str) -> String {
    let comment = escape(comment.as_deref().unwrap_or_default());
    // Every other piece lies between backquotes.
    let pieces = comment
        .split('`')
        .enumerate()
        .map(|(at, it)| if at % 2 == 1 { format!("<code>{it}</code>") } else { it.replace("\n\n", "<p>") });
    let (name, head) = (escape(&**name), highlight::as_html(&SYSMEL_RULES, head));
    format!("<div class=\"{class}\" data-name=\"{name}\"><pre>{head}</pre>{}</div>\n", pieces.collect::<String>())
}
