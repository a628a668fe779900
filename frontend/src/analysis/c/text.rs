//! Reads the text of `c:` and `header:`.

use crate::analysis::prelude::*;
use smelt_tast::Piece;

impl Compiler {
    pub(super) fn c_text(&mut self, node: NodeId, env: Env) -> Outcome<String> {
        let value = self.evaluate_boxed(node, env)?;
        match self.as_text(&value) {
            Some(text) if !text.trim().is_empty() => Ok(text),
            Some(_) => self.fail(self.ast[node].span, "the C text is empty"),
            None => self.fail(self.ast[node].span, "expected a string, the C text"),
        }
    }

    /// Each as it follows `#include`.
    pub(super) fn c_headers(&mut self, node: Option<NodeId>, env: Env) -> Outcome<Vec<(Name, Span)>> {
        let Some(node) = node else { return Ok(Vec::new()) };
        let (value, span) = (self.evaluate_boxed(node, env)?, self.ast[node].span);
        let values = match value {
            Constant::Object(array) if self.is_library_subtype(self.class_of(array), "Array") => self.elements(array),
            single => vec![single],
        };
        let headers = values.iter().map(|value| Some((include_operand(&self.as_text(value)?)?, span)));
        match headers.collect() {
            Some(headers) => Ok(headers),
            None => {
                self.fail(span, "expected a header's name, such as \"<stdio.h>\" or \"mine.h\", or an array of them")
            }
        }
    }

    /// Splits a text at its holes, which are `$` and one of `names`.
    pub(super) fn c_pieces(&mut self, text: &str, names: &[Name], span: Span) -> Outcome<Vec<Piece>> {
        let (mut pieces, mut rest) = (Vec::new(), text.trim_end());
        while let Some((before, after)) = rest.split_once('$') {
            pieces.push(Piece::Text(before.into()));
            if let Some(after) = after.strip_prefix('$') {
                pieces.push(Piece::Text("$".into()));
                rest = after;
                continue;
            }
            let name;
            (name, rest) =
                after.split_at(after.find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(after.len()));
            match names.iter().position(|known| **known == *name) {
                Some(hole) => pieces.push(Piece::Hole(hole)),
                None if name.is_empty() => {
                    return self.fail_with_help(span, "a `$` in this C text names no hole", "write `$$` for a `$`");
                }
                None => {
                    let holes: Vec<String> = names.iter().map(|known| format!("`${known}`")).collect();
                    let help =
                        format!("the holes are: {}", if holes.is_empty() { "none".into() } else { holes.join(", ") });
                    return self.fail_with_help(span, format!("the hole `${name}` names no parameter"), help);
                }
            }
        }
        pieces.push(Piece::Text(rest.into()));
        Ok(pieces)
    }
}

fn include_operand(header: &str) -> Option<Name> {
    let system = header.strip_prefix('<').and_then(|rest| rest.strip_suffix('>'));
    let path = system.unwrap_or(header);
    let is_path = !path.trim().is_empty() && !path.contains(|c: char| c.is_control() || "<>\"".contains(c));
    is_path.then(|| if system.is_some() { header.into() } else { format!("\"{path}\"").into() })
}
