//! Lays out statements and items, a line at a time.

mod expressions;

pub use expressions::escaped;

use crate::syntax::{Case, Declaration, Expr, Function, Item, Line, Statement, StatementKind};
use expressions::listed;
use std::fmt::{Display, Write};

const WIDTH: usize = 120;
const INDENT: usize = 4;
/// Deeper lines go no further right, so that the text's size stays linear in the program's.
const DEEPEST_INDENT: usize = 40;

#[derive(Default)]
struct Printer {
    text: String,
    depth: usize,
    /// Where the line being printed comes from.
    origin: Option<Line>,
    /// Where a C compiler would think that it comes from.
    presumed: Option<Line>,
}

/// Prints groups of items, with a blank line after each group and around each item of several lines.
pub fn print(groups: &[Vec<Item>]) -> String {
    let mut printer = Printer::default();
    for group in groups {
        let mut wants_gap = true;
        for item in group {
            let is_tall = match item {
                Item::Text(text) => text.contains('\n'),
                _ => matches!(item, Item::Record { .. } | Item::Function(_)),
            };
            if (wants_gap || is_tall) && !printer.text.is_empty() {
                printer.line("");
            }
            printer.item(item);
            wants_gap = is_tall;
        }
    }
    printer.text
}

/// The text of a statement that fits after an `if` on its line.
fn simple(statement: &Statement) -> Option<String> {
    Some(match &statement.kind {
        StatementKind::Expr(expr) => format!("{expr};"),
        StatementKind::Break => "break;".into(),
        StatementKind::Continue => "continue;".into(),
        StatementKind::Return(None) => "return;".into(),
        StatementKind::Return(Some(value)) => format!("return {value};"),
        StatementKind::Goto(label) => format!("goto {label};"),
        _ => return None,
    })
}

fn declares(statements: &[Statement]) -> bool {
    statements.iter().any(|statement| matches!(statement.kind, StatementKind::Declare(_) | StatementKind::Verbatim(_)))
}

fn loop_head(variables: &[Declaration], condition: &Option<Expr>, step: &Option<Expr>) -> String {
    if let ([], Some(condition), None) = (variables, condition, step) {
        return format!("while ({condition})");
    }
    let mut head = format!("for ({}", variables.first().map(Declaration::to_string).unwrap_or_default());
    for Declaration { name, value, .. } in variables.iter().skip(1) {
        head.extend(value.iter().map(|value| format!(", {name} = {}", listed(value))));
    }
    for part in [condition, step] {
        head.push(';');
        head.extend(part.iter().map(|part| format!(" {part}")));
    }
    head + ")"
}

impl Printer {
    fn fits(&self, text: &str) -> bool {
        self.depth * INDENT + text.len() <= WIDTH
    }

    fn line(&mut self, text: impl Display) {
        if let Some(origin) = self.origin.clone().filter(|origin| Some(origin) != self.presumed.as_ref()) {
            _ = write!(self.text, "#line {}", origin.number);
            if self.presumed.as_ref().is_none_or(|presumed| presumed.path != origin.path) {
                _ = write!(self.text, " {}", Expr::String(origin.path.as_bytes().to_vec()));
            }
            self.text.push('\n');
            self.presumed = Some(origin);
        }
        _ = writeln!(self.text, "{:1$}{text}", "", self.depth.min(DEEPEST_INDENT) * INDENT);
        if let Some(presumed) = &mut self.presumed {
            presumed.number += 1;
        }
    }

    /// A line that holds no code, and so needs no `#line`.
    fn filler(&mut self, text: impl Display) {
        let origin = self.origin.take();
        self.line(text);
        self.origin = origin;
    }

    fn directive(&mut self, text: impl Display) {
        let depth = std::mem::take(&mut self.depth);
        self.filler(text);
        self.depth = depth;
        // The compiler may skip the last `#line`.
        self.presumed = None;
    }

    fn indented(&mut self, print: impl FnOnce(&mut Printer)) {
        self.depth += 1;
        print(self);
        self.depth -= 1;
    }

    fn item(&mut self, item: &Item) {
        match item {
            Item::Text(text) => text.lines().for_each(|line| self.line(line)),
            Item::Comment(text) => self.comment(text),
            Item::Declare(declaration) => self.declaration(declaration, ";"),
            Item::Bracketed(declaration, closing) => self.declaration(declaration, &format!("; {closing}")),
            Item::Record { head, fields } => {
                self.line(format_args!("{head} {{"));
                self.indented(|printer| fields.iter().for_each(|field| printer.line(format_args!("{field};"))));
                self.line("};");
            }
            Item::Enumerators(members) => {
                let members = members.iter().map(|(name, value)| Expr::atom(format!("{name} = {value}")));
                self.initializer("enum ", &Expr::List(members.collect()), ";");
            }
            Item::Function(function) => self.function(function),
        }
    }

    fn function(&mut self, Function { comment, line, head, body }: &Function) {
        if let Some(comment) = comment {
            self.comment(comment);
        }
        self.origin = line.clone();
        self.line(format_args!("{head} {{"));
        self.body(body);
        self.origin = None;
        self.line("}");
    }

    fn comment(&mut self, text: &str) {
        // gcc warns of the characters that reorder text.
        let is_shown = |c: &char| !c.is_control() && !matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
        let shown = |line: &str| line.trim_start_matches('\t').replace('\t', " ").chars().filter(is_shown).collect();
        // Only now is it known which characters meet.
        let safe =
            |line: String| line.replace("*/", "* /").replace("/*", "/ *").replace("??", "? ?").replace("??", "? ?");
        let lines: Vec<String> = text.trim().lines().flat_map(|line| line.split('\r')).map(shown).map(safe).collect();
        for (index, line) in lines.iter().enumerate() {
            let opening = if index == 0 { "/*" } else { " *" };
            let closing = if index + 1 == lines.len() { " */" } else { "" };
            // A backslash at the end would join the next line to this.
            let line = line.trim_end_matches(|c: char| c == '\\' || c.is_whitespace());
            self.line(format!("{opening} {line}{closing}").trim_end());
        }
    }

    fn declaration(&mut self, declaration: &Declaration, after: &str) {
        match &declaration.value {
            Some(value) => self.initializer(&format!("{} = ", declaration.head()), value, after),
            None => self.line(format_args!("{declaration}{after}")),
        }
    }

    /// A list that is too long for a line has its lists on lines of their own, and its other parts run together.
    fn initializer(&mut self, before: &str, value: &Expr, after: &str) {
        let flat = format!("{before}{}{after}", listed(value));
        match value {
            Expr::List(parts) if !self.fits(&flat) => {
                self.line(format_args!("{before}{{"));
                self.indented(|printer| printer.list(parts));
                self.line(format_args!("}}{after}"));
            }
            _ => self.line(flat),
        }
    }

    fn list(&mut self, parts: &[Expr]) {
        let mut row = String::new();
        for (index, part) in parts.iter().enumerate() {
            let comma = if index + 1 < parts.len() { "," } else { "" };
            let text = (!matches!(part, Expr::List(_))).then(|| format!("{}{comma}", listed(part)));
            if !row.is_empty() && text.as_ref().is_none_or(|text| !self.fits(&format!("{row}{text}"))) {
                self.line(std::mem::take(&mut row).trim_end());
            }
            match text {
                Some(text) => row += &(text + " "),
                None => self.initializer("", part, comma),
            }
        }
        if !row.is_empty() {
            self.line(row.trim_end());
        }
    }

    fn body(&mut self, statements: &[Statement]) {
        self.indented(|printer| printer.statements(statements));
    }

    fn braced(&mut self, head: impl Display, statements: &[Statement]) {
        self.line(format_args!("{head}{{"));
        self.body(statements);
        self.filler("}");
    }

    fn statements(&mut self, statements: &[Statement]) {
        for (index, statement) in statements.iter().enumerate() {
            let outer = self.origin.clone();
            self.origin = statement.line.clone().or_else(|| outer.clone());
            self.statement(statement, statements.get(index + 1));
            self.origin = outer;
        }
    }

    fn statement(&mut self, statement: &Statement, next: Option<&Statement>) {
        match &statement.kind {
            StatementKind::Declare(declaration) => self.declaration(declaration, ";"),
            StatementKind::Block(body) => self.braced("", body),
            StatementKind::If { condition, then, otherwise } => self.conditional(condition, then, otherwise),
            StatementKind::For { variables, condition, step, body } => {
                self.braced(loop_head(variables, condition, step) + " ", body);
            }
            StatementKind::DoWhile { body, condition } => {
                self.filler("do {");
                self.body(body);
                self.line(format_args!("}} while ({condition});"));
            }
            StatementKind::Switch { value, cases } => {
                self.line(format_args!("switch ({value}) {{"));
                cases.iter().for_each(|case| self.case(case));
                self.filler("}");
            }
            StatementKind::Label(name) => {
                // A label needs a statement after it, and a declaration is none.
                self.depth -= 1;
                self.filler(format_args!("{name}:{}", if next.and_then(simple).is_some() { "" } else { ";" }));
                self.depth += 1;
            }
            StatementKind::Preprocessed { condition, then, otherwise } => {
                self.directive(format_args!("#if {condition}"));
                self.region(then);
                if !otherwise.is_empty() {
                    self.directive("#else");
                    self.region(otherwise);
                }
                self.directive("#endif");
            }
            StatementKind::Verbatim(text) => {
                // A `#line` could split a macro, or land in a comment.
                let mut lines = text.lines();
                self.line(lines.next().unwrap_or_default());
                lines.for_each(|line| self.directive(line));
            }
            StatementKind::Comment(text) => {
                let origin = self.origin.take();
                self.comment(text);
                self.origin = origin;
            }
            _ => simple(statement).into_iter().for_each(|text| self.line(text)),
        }
    }

    fn region(&mut self, statements: &[Statement]) {
        if statements.iter().any(|statement| matches!(statement.kind, StatementKind::Declare(_))) {
            self.braced("", statements);
        } else {
            self.statements(statements);
        }
    }

    fn conditional(&mut self, condition: &Expr, then: &[Statement], mut otherwise: &[Statement]) {
        if let ([only], []) = (then, otherwise)
            && (only.line.is_none() || only.line == self.origin)
            && let Some(text) = simple(only).map(|text| format!("if ({condition}) {text}"))
            && self.fits(&text)
        {
            return self.line(text);
        }
        self.line(format_args!("if ({condition}) {{"));
        self.body(then);
        while let [Statement { kind: StatementKind::If { condition, then, otherwise: rest }, line }] = otherwise {
            self.origin = line.clone().or(self.origin.take());
            self.line(format_args!("}} else if ({condition}) {{"));
            self.body(then);
            otherwise = rest;
        }
        if !otherwise.is_empty() {
            self.filler("} else {");
            self.body(otherwise);
        }
        self.filler("}");
    }

    fn case(&mut self, Case { keys, body }: &Case) {
        let mut labels: Vec<String> = keys.iter().map(|key| format!("case {key}:")).collect();
        let last = labels.pop().unwrap_or_else(|| "default:".into());
        labels.iter().for_each(|label| self.filler(label));
        if declares(body) {
            self.filler(last + " {");
            self.body(body);
            self.filler("}");
        } else {
            self.filler(last);
            self.body(body);
        }
    }
}
