//! Says, in the user's terms, why a text does not fit the grammar.
//!
//! Invariant: no error is reported that an earlier one may have caused. Nothing counts after a quote or bracket that
//! has no partner, and a statement gets one error.

use super::MAX_ERRORS;
use super::concrete::{Grammar, Kind, Piece, Step, Tree};
use super::convert::Converted;
use crate::Diagnostic;
use smelt_tast::{FileId, Span};

pub struct Findings {
    pub errors: Vec<Diagnostic>,
    /// The end of the top-level statements that fit the grammar.
    pub sound_until: u32,
    /// The start of a top-level statement from which to parse afresh, after one with errors.
    pub resume_at: Option<u32>,
}

pub fn explain(file: FileId, text: &str, tree: &Tree, converted: Converted) -> Findings {
    let scene = Scene { file, text, grammar: tree.grammar, tokens: tokens(text, tree) };
    let unpaired = scene.unclosed_quote().map_or_else(|| scene.unpaired_brackets(), |error| vec![error]);
    let first_unpaired = unpaired.iter().map(|error| error.span.start).min().unwrap_or(u32::MAX);
    let Findings { mut errors, sound_until, mut resume_at } = scene.misfits(first_unpaired);
    let trusted_end = resume_at.unwrap_or(first_unpaired);
    errors.splice(0..0, converted.errors.into_iter().filter(|error| error.span.start < trusted_end));
    errors.retain(|error| error.span.start < first_unpaired);
    resume_at = resume_at.filter(|&start| start <= first_unpaired);
    if resume_at.is_none() {
        errors.extend(unpaired);
    }
    if let (true, true, Some(last)) = (errors.is_empty(), tree.is_cut_short(), scene.tokens.last()) {
        errors.push(scene.error(last, format!("the file ends too soon after {}", last.shown())));
    }
    Findings { errors, sound_until, resume_at }
}

/// `x:= 3` starts with the keyword `x:`.
pub fn cramped_assignment(file: FileId, text: &str, keyword: Piece) -> Option<Diagnostic> {
    let after_equals = text[keyword.end as usize..].strip_prefix('=')?;
    (!after_equals.starts_with(['=', '>'])).then(|| {
        let name = keyword.text(text).trim_end_matches(':');
        let span = Span { file, start: keyword.start, end: keyword.end + 1 };
        Diagnostic::error(span, format!("`{name}:=` reads as the keyword `{name}:` and the operator `=`"))
            .help(format!("to assign, leave a space: `{name} :=`"))
    })
}

pub struct Token<'a> {
    pub piece: Piece,
    pub parent: Kind,
    pub text: &'a str,
}

pub fn tokens<'a>(text: &'a str, tree: &Tree) -> Vec<Token<'a>> {
    let mut tokens = Vec::new();
    let mut parents = Vec::new();
    tree.walk(|step| match step {
        Step::Enter(kind) => parents.push(kind),
        Step::Leave(_) => drop(parents.pop()),
        // An empty token is one that tree-sitter made up.
        Step::Leaf(piece) if piece.kind == Kind::Comment || piece.start == piece.end => {}
        Step::Leaf(piece) => {
            tokens.push(Token { piece, parent: parents.last().copied().unwrap_or(Kind::Mark), text: piece.text(text) })
        }
    });
    tokens
}

impl Token<'_> {
    pub fn fits(&self) -> bool {
        self.piece.kind != Kind::Unexpected
    }

    /// The bracket that closes this one.
    pub fn closer(&self) -> Option<&'static str> {
        match self.text {
            "[" | "{" if self.parent == Kind::LiteralArray && self.fits() => None,
            "(" | "#(" => Some(")"),
            "[" | "#[" => Some("]"),
            "{" | "#{" => Some("}"),
            _ => None,
        }
    }

    pub fn is_closer(&self) -> bool {
        self.text == ")" || (matches!(self.text, "]" | "}") && !(self.parent == Kind::LiteralArray && self.fits()))
    }

    fn is_quoted(&self) -> bool {
        self.text.trim_start_matches('#').starts_with(['"', '\''])
    }

    /// What it is, if it is a quote or a comment that runs to the end of the file.
    pub fn unclosed(&self, grammar: Grammar) -> Option<(&'static str, &'static str)> {
        let text = self.text.trim_start_matches('#');
        if grammar == Grammar::Tonel {
            let (what, quote) = [("comment", "\""), ("string", "'")].into_iter().find(|(_, q)| text.starts_with(q))?;
            return (!self.fits() && text.matches(quote).count() % 2 == 1).then_some((what, quote));
        }
        if self.text.starts_with("#*") {
            return Some(("comment", "*#"));
        }
        let (what, quote) = [("string", "\""), ("character", "'")].into_iter().find(|(_, q)| text.starts_with(q))?;
        let escapes = |inside: &str| inside.len() - inside.trim_end_matches('\\').len();
        let closed = text[1..].strip_suffix(quote).is_some_and(|inside| escapes(inside).is_multiple_of(2));
        (!closed).then_some((what, quote))
    }

    pub fn ends_operand(&self) -> bool {
        let is_atom = matches!(
            self.piece.kind,
            Kind::Identifier
                | Kind::Keywords
                | Kind::Ellipsis
                | Kind::Integer
                | Kind::Float
                | Kind::Character
                | Kind::String
                | Kind::Symbol
        );
        is_atom || self.is_closer()
    }

    pub fn shown(&self) -> String {
        const LONGEST: usize = 40;
        match self.text {
            _ if self.is_quoted() || self.text.len() > LONGEST => "this".to_owned(),
            text if text.contains('`') => text.to_owned(),
            text => format!("`{text}`"),
        }
    }
}

pub struct Scene<'a> {
    file: FileId,
    grammar: Grammar,
    pub text: &'a str,
    pub tokens: Vec<Token<'a>>,
}

impl Scene<'_> {
    fn unclosed_quote(&self) -> Option<Diagnostic> {
        let last = self.tokens.iter().rev().take(2).find(|token| token.unclosed(self.grammar).is_some())?;
        // A forgotten quote pairs with the next literal's opening one, which leaves the last of the file unpaired.
        let swallows_code = |token: &&Token| {
            let after = &self.text[token.piece.end as usize..];
            let ends_well = after.starts_with(|next: char| next.is_whitespace() || ".,;)]}".contains(next));
            token.is_quoted() && token.text.contains('\n') && !ends_well
        };
        let (what, closer) = last.unclosed(self.grammar)?;
        let same_quote = |token: &&Token| token.text.ends_with(closer);
        let culprit = self.tokens.iter().filter(same_quote).find(swallows_code).unwrap_or(last);
        let opener = Span { end: culprit.piece.start + closer.len() as u32, ..self.span(culprit) };
        Some(Diagnostic::error(opener, format!("this {what} is never closed")).help(format!("end it with `{closer}`")))
    }

    fn unpaired_brackets(&self) -> Vec<Diagnostic> {
        let mut errors = Vec::new();
        let mut open: Vec<&Token> = Vec::new();
        // Pairs whose closer is indented for some other bracket.
        let mut suspects: Vec<(&Token, &Token)> = Vec::new();
        for token in &self.tokens {
            if errors.len() >= MAX_ERRORS {
                return errors;
            }
            if token.closer().is_some() {
                open.push(token);
            } else if token.is_closer() {
                let Some(partner) = open.iter().rposition(|opener| opener.closer() == Some(token.text)) else {
                    errors.push(match open.pop() {
                        Some(opener) => self.unclosed_bracket(opener).note(self.span(token), "this does not match it"),
                        None => self.error(token, format!("this `{}` closes nothing", token.text)),
                    });
                    continue;
                };
                if let Some(inner) = open.drain(partner + 1..).next_back() {
                    errors.push(self.unclosed_bracket(inner).note(self.span(token), "it must be closed before this"));
                }
                suspects.extend(open.pop().map(|opener| (opener, token)).filter(|pair| self.is_outdented(*pair)));
            }
        }
        if let Some(opener) = open.last() {
            let suspect = suspects.iter().find(|(inner, _)| inner.piece.start > opener.piece.start);
            errors.push(match suspect {
                Some((inner, closer)) if inner.closer() == opener.closer() => self
                    .unclosed_bracket(inner)
                    .note(self.span(closer), "by its indentation, this belongs to an earlier one"),
                _ => self.unclosed_bracket(opener),
            });
        }
        errors
    }

    fn unclosed_bracket(&self, opener: &Token) -> Diagnostic {
        let help = format!("end it with `{}`", opener.closer().unwrap_or_default());
        self.error(opener, format!("this `{}` is never closed", opener.text)).help(help)
    }

    /// Whether the closer starts its line, further left than the line of the opener starts.
    fn is_outdented(&self, (opener, closer): (&Token, &Token)) -> bool {
        let before = |token: &Token| &self.text[..token.piece.start as usize];
        let before_indentation = before(closer).trim_end_matches([' ', '\t']);
        before_indentation.ends_with('\n') && {
            let line = before(opener).rsplit('\n').next().unwrap_or_default();
            before(closer).len() - before_indentation.len() < line.len() - line.trim_start().len()
        }
    }

    /// The first token of each statement that the parser had to pass over.
    fn misfits(&self, end: u32) -> Findings {
        let mut errors = Vec::new();
        let mut open = Vec::new();
        let mut sound_until = 0;
        // Once the parser has passed over a bracket, it is lost for the rest of the top-level statement.
        let (mut reported, mut lost) = (false, false);
        for (index, token) in self.tokens.iter().enumerate().take_while(|(_, token)| token.piece.start < end) {
            if !token.fits() && !reported && errors.len() < MAX_ERRORS {
                errors.push(match self.grammar {
                    Grammar::Sysmel => self.misfit(index, open.last().copied()),
                    Grammar::Tonel => self.smalltalk_misfit(index, &open),
                });
                reported = true;
            }
            if token.closer().is_some() {
                open.push(token.text);
            } else if token.is_closer() {
                open.pop();
            }
            lost |= !token.fits() && (token.closer().is_some() || token.is_closer());
            if token.text == "." && open.is_empty() {
                if !errors.is_empty() {
                    return Findings { errors, sound_until, resume_at: Some(token.piece.end) };
                }
                sound_until = token.piece.end;
            }
            reported &= lost || token.text != "." || !token.fits();
        }
        Findings { errors, sound_until, resume_at: None }
    }

    fn misfit(&self, index: usize, bracket: Option<&str>) -> Diagnostic {
        let token = &self.tokens[index];
        let found = token.shown();
        let previous = self.tokens[..index].last();
        let error = |message: &str| self.error(token, message);
        match token.text {
            "#" => {
                return error("`#` must be followed by a name, an operator, a string or a bracket")
                    .help("a comment starts with `##`");
            }
            "`" => return error("a backquote is not a token alone").help("the quoting marks are `' `` `, and `@"),
            "[" if !previous.is_some_and(Token::ends_operand) => {
                return error("`[` must follow what it subscripts").help("a block is written in braces: `{:x | x}`");
            }
            _ => {}
        }
        if let Some(stray) = token.text.chars().next().filter(|&first| !first.is_ascii() || "$\x7f".contains(first)) {
            let help = match stray {
                '$' => "a character is written in single quotes: `'a'`",
                _ => "only strings, characters and comments may hold more than ASCII",
            };
            return error(&format!("unexpected character `{stray}` (U+{:04X})", stray as u32)).help(help);
        }
        let Some(previous) = previous else { return error(&format!("expected an expression, found {found}")) };
        let earlier = self.tokens[..index - 1].last();
        if let Some(keyword) = earlier.filter(|earlier| earlier.piece.kind == Kind::Keyword)
            && let Some(cramped) = cramped_assignment(self.file, self.text, keyword.piece)
        {
            return cramped;
        }
        match (previous.parent, previous.piece.kind, earlier) {
            (Kind::Parameter, Kind::Identifier, _) | (Kind::Header, Kind::Ellipsis, _) => {
                error(&format!("expected `|` after the parameters, found {found}"))
            }
            (Kind::Parameter, ..) if previous.text != "(" => {
                error(&format!("expected the name of a parameter, found {found}"))
                    .help("parameters are written apart, as in `{:a :(Int32)b :: Int32 | ...}`")
            }
            (Kind::Pragma, ..) if previous.text != ">" => {
                error(&format!("unexpected {} in a pragma", token.shown().replace("this", "text")))
                    .help("a pragma is `<name>` or `<keyword: value>`, with a space between it and any operator")
            }
            (Kind::Message, Kind::Identifier, Some(semicolon)) => self
                .error(semicolon, "`;` continues a cascade, so a single message must follow it")
                .help("statements are separated by `.`"),
            (_, Kind::Operator, _) if !earlier.is_some_and(|token| token.ends_operand() || token.text == "::") => {
                self.prefix_operator(previous)
            }
            _ if previous.ends_operand() => self.after_operand(previous, token, bracket),
            _ => self.missing_operand(previous, token),
        }
    }

    fn prefix_operator(&self, operator: &Token) -> Diagnostic {
        let help = match operator.text {
            "^" => "to leave a function, write `return: value`",
            "//" | "/*" => "a comment starts with `##`, or stands between `#*` and `*#`",
            _ => "there are no prefix operators: send `negated`, `not` or `bitInvert`",
        };
        self.error(operator, format!("{} needs a receiver on its left", operator.shown())).help(help)
    }

    fn after_operand(&self, previous: &Token, token: &Token, bracket: Option<&str>) -> Diagnostic {
        let found = token.shown();
        let on_new_line = self.text[previous.piece.end as usize..token.piece.start as usize].contains('\n');
        match (token.text, bracket) {
            (_, Some("#(")) => self.error(token, format!("a literal array cannot hold {found}")),
            (".", Some(opener @ ("(" | "["))) => self
                .error(token, format!("`{opener}` holds one expression, so `.` cannot stand here"))
                .help("statements go in braces, and elements are separated by `,`"),
            (":", _) => self.error(token, "unexpected `:`").help("a keyword has no space before its colon"),
            _ if token.is_closer() || matches!(token.text, "." | "," | ";" | ":=" | "::") => {
                self.error(token, format!("unexpected {found}"))
            }
            (_, None | Some("{" | "#[" | "#{")) if on_new_line => {
                let end = Span { start: previous.piece.end, ..self.span(previous) };
                Diagnostic::error(end, "expected `.` at the end of this statement")
                    .note(self.span(token), "this cannot continue it")
            }
            (signed, _) if signed.starts_with(['-', '+']) && signed[1..].starts_with(|c: char| c.is_ascii_digit()) => {
                let (sign, digits) = signed.split_at(1);
                self.error(token, format!("{found} is one number, so there is no operator before it"))
                    .help(format!("leave a space after the operator: `{sign} {digits:.20}`"))
            }
            (_, Some("(")) => self.error(token, format!("expected `,`, `)` or a message before {found}")),
            _ => self.error(token, format!("expected `.` or a message before {found}")),
        }
    }

    fn missing_operand(&self, previous: &Token, token: &Token) -> Diagnostic {
        let (wanted, help) = match previous.text {
            ";" => ("a message", Some("`;` continues a cascade, and statements are separated by `.`")),
            "::" if previous.parent != Kind::Header => ("an operator", Some("a low operator is written as `::=>`")),
            "::" => ("the result type", None),
            _ if token.text.ends_with(':') && token.text.starts_with(char::is_alphabetic) => {
                ("an expression", Some("a keyword message that is an operand needs parentheses"))
            }
            _ => ("an expression", None),
        };
        let message = format!("expected {wanted} after {}, found {}", previous.shown(), token.shown());
        let at = if previous.text == ";" { previous } else { token };
        Diagnostic { help: help.map(String::from), ..self.error(at, message) }
    }

    pub fn error(&self, token: &Token, message: impl Into<String>) -> Diagnostic {
        Diagnostic::error(self.span(token), message)
    }

    pub fn span(&self, token: &Token) -> Span {
        token.piece.span(self.file)
    }
}
