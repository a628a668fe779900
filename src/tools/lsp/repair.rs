//! Makes a text that is being typed fit to parse, and moves no byte of it.

use crate::tools::outline::Outline;
use smelt_frontend::Diagnostic;
use smelt_frontend::syntax::{self, Ast, NodeId};
use smelt_tast::FileId;

const ATTEMPTS: usize = 6;

pub struct Parsed {
    pub text: String,
    pub ast: Ast,
    pub root: NodeId,
}

impl Parsed {
    pub fn outline(&self, is_tonel: bool) -> Outline {
        if is_tonel {
            Outline::of_tonel(&self.ast, self.root, &self.text)
        } else {
            Outline::of_sysmel(&self.ast, self.root)
        }
    }
}

pub fn parse(text: &str, is_tonel: bool) -> Result<Parsed, Vec<Diagnostic>> {
    let mut ast = Ast::default();
    let root = if is_tonel { syntax::parse_tonel } else { syntax::parse }(&mut ast, FileId(1), text)?;
    Ok(Parsed { text: text.to_owned(), ast, root })
}

/// Blanks the lines that have errors, but never the one that holds the offset `kept`.
pub fn repaired(text: &str, is_tonel: bool, kept: Option<usize>) -> Option<Parsed> {
    let mut text = text.to_owned();
    for _ in 0..ATTEMPTS {
        let errors = match parse(&text, is_tonel) {
            Ok(parsed) => return Some(parsed),
            Err(errors) => errors,
        };
        let (missing, before) = (if is_tonel { String::new() } else { closers(&text) }, text.clone());
        if !missing.is_empty()
            && let Ok(parsed) = parse(&format!("{text}\n{missing}"), false)
        {
            return Some(parsed);
        }
        for error in errors {
            // A brace that is left open is seldom at fault, and the bracket that fails to match it often is.
            let is_brace = text.as_bytes().get(error.span.start as usize) == Some(&b'{');
            let culprit = error.notes.first().filter(|_| is_brace).map_or(error.span, |(span, _)| *span);
            let at = text.floor_char_boundary(culprit.start as usize);
            let start = text[..at].rfind('\n').map_or(0, |newline| newline + 1);
            let line = start..text[at..].find('\n').map_or(text.len(), |rest| at + rest);
            if kept.is_none_or(|kept| !line.contains(&kept)) {
                // Braces stay, since their partners are on other lines.
                let blank = |byte: u8| if b"{}".contains(&byte) && !is_tonel { byte as char } else { ' ' };
                text.replace_range(line.clone(), &text[line].bytes().map(blank).collect::<String>());
            }
        }
        if text == before {
            break;
        }
    }
    None
}

/// The brackets that would close those left open. It is a guess, which the parser then judges.
pub fn closers(text: &str) -> String {
    let mut open = Vec::new();
    for character in text.chars() {
        match character {
            '(' => open.push(')'),
            '[' => open.push(']'),
            '{' => open.push('}'),
            _ if open.last() == Some(&character) => drop(open.pop()),
            _ => {}
        }
    }
    open.into_iter().rev().collect()
}
