//! Words for a token that does not fit the Tonel grammar.

use super::concrete::Kind;
use super::errors::{Scene, Token};
use crate::Diagnostic;
use smelt_tast::Span;

const METHOD_FORM: &str = "a method is `{ #category : 'x' }`, then `Foo >> pattern [ body ]`";

impl Scene<'_> {
    /// `open` holds the brackets around the token, outermost first.
    pub fn smalltalk_misfit(&self, index: usize, open: &[&str]) -> Diagnostic {
        let token = &self.tokens[index];
        let found = described(token);
        let error = |message: String| self.error(token, message);
        if let Some(stray) = token.text.chars().next().filter(|&first| !first.is_ascii() || "`\x7f".contains(first))
            && !stray.is_alphabetic()
        {
            return error(format!("unexpected character {found} (U+{:04X})", stray as u32));
        }
        if token.text == "#" {
            return error("`#` must be followed by a name, an operator, a string or a bracket".into());
        }
        let previous = self.tokens[..index].last();
        match (previous, open.first().copied()) {
            (Some(previous), Some("[")) => self.in_method(previous, token, open[open.len() - 1]),
            (Some(previous), Some(_)) => error(format!("unexpected {found} after {}", described(previous)))
                .help("these braces hold pairs with commas between them: `#name : 'Foo', #instVars : [ 'a', 'b' ]`"),
            (Some(previous), None) if previous.text == "]" && !token.is_closer() => {
                error(format!("expected another method, found {found}"))
                    .note(self.span(previous), "the method before it ends here")
            }
            _ => error(format!("unexpected {found} outside a method's body")).help(METHOD_FORM),
        }
    }

    fn in_method(&self, previous: &Token, token: &Token, bracket: &str) -> Diagnostic {
        let found = described(token);
        let error = |message: String| self.error(token, message);
        let gap = &self.text[previous.piece.end as usize..token.piece.start as usize];
        match (previous.parent, token.text) {
            (Kind::Pragma, _) if previous.text != ">" => error(format!("unexpected {found} in a pragma"))
                .help("a pragma is `<name>` or `<keyword: literal>`, and ends with `>`"),
            (Kind::Temporaries, _) if previous.piece.kind == Kind::Identifier => {
                error(format!("expected a name or `|` after the temporaries, found {found}"))
            }
            (Kind::Parameter, _) => error(format!("expected `|` after the parameters, found {found}")),
            (Kind::Block, _) if previous.text == ":" => {
                error(format!("expected the name of a parameter, found {found}"))
            }
            _ if bracket == "#[" => error(format!("a byte array cannot hold {found}")),
            (_, ":") if gap.is_empty() && previous.piece.kind == Kind::Identifier => self
                .error(previous, format!("`{}:` needs a receiver on its left", previous.text))
                .help("write `self` before it, or put a keyword message that is an operand in parentheses"),
            (_, ":") => error("unexpected `:`".into()).help("a keyword has no space before its colon"),
            (_, "|") if previous.text == "." => error("temporaries must be declared before the first statement".into()),
            (_, "<") if previous.text == "." => error("a pragma must stand before the first statement".into()),
            _ if previous.text == ";" => self
                .error(previous, format!("expected a message after `;`, found {found}"))
                .help("`;` continues a cascade, and statements are separated by `.`"),
            _ if !previous.ends_operand() => {
                error(format!("expected an expression after {}, found {found}", described(previous)))
            }
            (_, ":=") if previous.parent != Kind::UnarySend => error("only a variable can be assigned".into())
                .help("an assignment that is an operand needs parentheses"),
            (_, ":=") => self
                .error(previous, format!("{} reads as a message here, so it cannot be assigned", described(previous)))
                .help("is a `.` missing before it?"),
            (_, ";") => error("`;` continues a cascade, so it must follow a message send".into())
                .help("statements are separated by `.`"),
            (_, ".") => error("`(` holds one expression, so `.` cannot stand here".into()),
            _ if gap.contains('\n') && bracket != "(" => {
                let end = Span { start: previous.piece.end, ..self.span(previous) };
                Diagnostic::error(end, "expected `.` at the end of this statement")
                    .note(self.span(token), "this cannot continue it")
            }
            _ if bracket == "(" => error(format!("expected `)` or a message before {found}")),
            _ => error(format!("expected `.` or a message before {found}")),
        }
    }
}

fn described(token: &Token) -> String {
    Some(token.shown()).filter(|shown| shown != "this").unwrap_or_else(|| "text".to_owned())
}
