//! Tree-sitter's tree, walked without recursion since it may be of any depth.

use smelt_tast::{FileId, Span};
use std::borrow::Cow;
use std::ops::ControlFlow;
use std::sync::LazyLock;
use tree_sitter::{Language, ParseOptions, ParseState, Parser};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Grammar {
    Sysmel,
    Tonel,
}

impl Grammar {
    fn language(self) -> Language {
        match self {
            Grammar::Sysmel => smelt_grammar::SYSMEL.into(),
            Grammar::Tonel => smelt_grammar::TONEL.into(),
        }
    }

    /// By tree-sitter's number for each.
    fn kinds(self) -> Vec<Kind> {
        let language = self.language();
        let ids = 0..language.node_kind_count() as u16;
        ids.map(|id| language.node_kind_for_id(id).map_or(Kind::Mark, Kind::named)).collect()
    }
}

/// The rules of both grammars, and those of their marks that change a rule's meaning.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    SourceFile,
    Definition,
    Method,
    Body,
    Temporaries,
    Return,
    Pragma,
    Tuple,
    Assignment,
    LowSend,
    KeywordSend,
    KeywordCall,
    Cascade,
    CallCascade,
    Message,
    BinarySend,
    UnarySend,
    Application,
    Subscript,
    Juxtaposition,
    Quote,
    QuasiQuote,
    Unquote,
    Splice,
    Parenthesized,
    Block,
    Header,
    Parameter,
    ByteArray,
    Dictionary,
    Entry,
    LiteralArray,
    Identifier,
    Keyword,
    Keywords,
    Operator,
    Ellipsis,
    Integer,
    Float,
    Character,
    String,
    Symbol,
    StonString,
    StonSymbol,
    Comment,
    Unexpected,
    /// Punctuation, or what tree-sitter could not finish.
    Mark,
}

impl Kind {
    fn named(name: &str) -> Kind {
        match name {
            "source_file" => Kind::SourceFile,
            "definition" => Kind::Definition,
            "method" => Kind::Method,
            "body" => Kind::Body,
            "temporaries" => Kind::Temporaries,
            "return" => Kind::Return,
            "pragma" => Kind::Pragma,
            "tuple" | "list" | "brace_array" => Kind::Tuple,
            "assignment" => Kind::Assignment,
            "low_send" => Kind::LowSend,
            "keyword_send" => Kind::KeywordSend,
            "keyword_call" => Kind::KeywordCall,
            "cascade" => Kind::Cascade,
            "call_cascade" => Kind::CallCascade,
            "message" | "pattern" => Kind::Message,
            "binary_send" => Kind::BinarySend,
            "unary_send" => Kind::UnarySend,
            "application" => Kind::Application,
            "subscript" => Kind::Subscript,
            "juxtaposition" => Kind::Juxtaposition,
            "quote" => Kind::Quote,
            "quasi_quote" => Kind::QuasiQuote,
            "unquote" => Kind::Unquote,
            "splice" => Kind::Splice,
            "parenthesized" => Kind::Parenthesized,
            "block" => Kind::Block,
            "header" => Kind::Header,
            "parameter" => Kind::Parameter,
            "byte_array" | "nested_bytes" => Kind::ByteArray,
            "dictionary" | "map" => Kind::Dictionary,
            "entry" | "pair" => Kind::Entry,
            "literal_array" | "nested_array" => Kind::LiteralArray,
            "identifier" => Kind::Identifier,
            "keyword" => Kind::Keyword,
            "keywords" => Kind::Keywords,
            "operator" => Kind::Operator,
            "ellipsis" => Kind::Ellipsis,
            "integer" | "number" => Kind::Integer,
            "float" => Kind::Float,
            "character" => Kind::Character,
            "string" => Kind::String,
            "symbol" => Kind::Symbol,
            "ston_string" => Kind::StonString,
            "ston_symbol" => Kind::StonSymbol,
            "comment" | "shebang" => Kind::Comment,
            "unexpected" => Kind::Unexpected,
            _ => Kind::Mark,
        }
    }
}

static SYSMEL_KINDS: LazyLock<Vec<Kind>> = LazyLock::new(|| Grammar::Sysmel.kinds());
static TONEL_KINDS: LazyLock<Vec<Kind>> = LazyLock::new(|| Grammar::Tonel.kinds());

/// A node of the concrete tree, and the bytes of the file that it covers.
#[derive(Clone, Copy)]
pub struct Piece {
    pub kind: Kind,
    pub start: u32,
    pub end: u32,
}

impl Piece {
    pub fn text(self, file_text: &str) -> &str {
        &file_text[self.start as usize..self.end as usize]
    }

    pub fn span(self, file: FileId) -> Span {
        Span { file, start: self.start, end: self.end }
    }
}

pub enum Step {
    /// The steps up to the matching `Leave` are inside this piece.
    Enter(Kind),
    Leave(Piece),
    /// A token, or a file with nothing in it.
    Leaf(Piece),
}

pub struct Tree {
    tree: tree_sitter::Tree,
    offset: u32,
    pub grammar: Grammar,
}

impl Tree {
    /// Parses the text from `offset` on. It gives up if tree-sitter's recovery, which can be quadratic, goes on for long.
    pub fn parse(grammar: Grammar, text: &str, offset: u32) -> Option<Tree> {
        const RECOVERY_REPORTS: usize = 20;
        let mut rest = Cow::Borrowed(&text[offset as usize..]);
        // To tree-sitter's lexer, "any character but" never includes NUL, which would thus end a comment.
        if rest.contains('\0') {
            rest = rest.replace('\0', "\x01").into();
        }
        let rest = rest.as_bytes();
        let mut reports = 0;
        let mut guard = |state: &ParseState| {
            reports += usize::from(state.has_error());
            if reports > RECOVERY_REPORTS { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        };
        let mut parser = Parser::new();
        parser.set_language(&grammar.language()).expect("the grammar was generated for this tree-sitter");
        let options = ParseOptions::new().progress_callback(&mut guard);
        let tree = parser.parse_with_options(&mut |at, _| rest.get(at..).unwrap_or_default(), None, Some(options))?;
        Some(Tree { tree, offset, grammar })
    }

    /// Whether the text ended where it should not have. The rules then do not hold.
    pub fn is_cut_short(&self) -> bool {
        self.tree.root_node().has_error()
    }

    pub fn walk(&self, mut visit: impl FnMut(Step)) {
        let kinds = if self.grammar == Grammar::Sysmel { &*SYSMEL_KINDS } else { &*TONEL_KINDS };
        let mut cursor = self.tree.walk();
        let mut entered = Vec::new();
        loop {
            let node = cursor.node();
            let kind = kinds.get(usize::from(node.kind_id())).copied().unwrap_or(Kind::Mark);
            let [start, end] = [node.start_byte(), node.end_byte()].map(|at| at as u32 + self.offset);
            let piece = Piece { kind, start, end };
            if cursor.goto_first_child() {
                entered.push(piece);
                visit(Step::Enter(kind));
                continue;
            }
            visit(Step::Leaf(piece));
            while !cursor.goto_next_sibling() {
                let Some(parent) = entered.pop() else { return };
                cursor.goto_parent();
                visit(Step::Leave(parent));
            }
        }
    }
}
