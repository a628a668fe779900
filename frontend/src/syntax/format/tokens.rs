//! A file as a row of tokens, each of which knows the rule that joins it to the one before.

use crate::syntax::parse::concrete::{Kind, Piece, Step, Tree};

pub struct Rule {
    pub kind: Kind,
    pub first_token: usize,
    /// Its opening bracket, if it has one.
    pub opener: Option<usize>,
    pub has_header: bool,
    /// A line ends directly inside it, and not just inside one of its parts.
    pub is_tall: bool,
}

pub struct Comment<'a> {
    pub text: &'a str,
    pub breaks_before: usize,
}

pub struct Token<'a> {
    pub kind: Kind,
    pub text: &'a str,
    /// The rule that it is directly in.
    pub parent: usize,
    /// The innermost rule that also holds the token before it.
    pub joint: usize,
    pub comments_before: Vec<Comment<'a>>,
    /// The line ends between it and the comment or token before it.
    pub breaks_before: usize,
}

impl Token<'_> {
    pub fn is_mark(&self, marks: &[&str]) -> bool {
        self.kind == Kind::Mark && marks.contains(&self.text)
    }

    pub fn opens(&self) -> bool {
        self.is_mark(&["(", "[", "{", "#(", "#[", "#{", "<"])
    }

    pub fn closes(&self) -> bool {
        self.is_mark(&[")", "]", "}", ">"])
    }
}

/// The last token is an empty one, which stands for the end of the file. The first rule is the file.
pub fn read<'a>(tree: &Tree, text: &'a str) -> (Vec<Token<'a>>, Vec<Rule>) {
    let rule = |kind, first_token| Rule { kind, first_token, opener: None, has_header: false, is_tall: false };
    let (mut tokens, mut rules) = (Vec::new(), vec![rule(Kind::SourceFile, 0)]);
    let (mut open, mut shallowest, mut comments, mut end) = (vec![0], 1, Vec::new(), 0);
    let mut visit = |step| match step {
        Step::Enter(Kind::SourceFile) | Step::Leave(Piece { kind: Kind::SourceFile, .. }) => {}
        Step::Leaf(Piece { kind: Kind::SourceFile, .. }) => {}
        Step::Enter(kind) => {
            rules[open[open.len() - 1]].has_header |= matches!(kind, Kind::Header | Kind::Parameter);
            open.push(rules.len());
            rules.push(rule(kind, tokens.len()));
        }
        Step::Leave(_) => {
            open.pop();
            shallowest = shallowest.min(open.len());
        }
        Step::Leaf(piece) => {
            let gap = &text[std::mem::replace(&mut end, piece.end as usize)..piece.start as usize];
            let (text, breaks_before) = (piece.text(text), gap.matches('\n').count());
            if piece.kind == Kind::Comment {
                return comments.push(Comment { text: text.trim_end(), breaks_before });
            }
            let token = Token {
                kind: piece.kind,
                text,
                parent: open[open.len() - 1],
                joint: open[std::mem::replace(&mut shallowest, open.len()) - 1],
                comments_before: std::mem::take(&mut comments),
                breaks_before,
            };
            let breaks =
                token.comments_before.iter().map(|comment| comment.breaks_before).sum::<usize>() + breaks_before;
            rules[token.joint].is_tall |= breaks > 0;
            if token.opens() {
                rules[token.parent].opener = Some(tokens.len());
            }
            tokens.push(token);
        }
    };
    tree.walk(&mut visit);
    visit(Step::Leaf(Piece { kind: Kind::Mark, start: text.len() as u32, end: text.len() as u32 }));
    (tokens, rules)
}
