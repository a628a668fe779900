//! C's syntax, as a tree whose only duty is to print itself. Parentheses are the printer's business.

use serde::{Deserialize, Serialize};
use smelt_tast::Name;

/// An operator or a qualifier.
type Token = &'static str;

fn known_token<'de, D: serde::Deserializer<'de>>(deserializer: D) -> Result<Token, D::Error> {
    const TOKENS: &str = "! ~ ++ -- * / % + - << >> < <= > >= == != & ^ | && || , \
        = += -= *= /= %= &= |= ^= <<= >>= const volatile";
    let text = String::deserialize(deserializer)?;
    let known = TOKENS.split(' ').find(|token| *token == text);
    known.ok_or_else(|| serde::de::Error::custom(format!("`{text}` is no operator or qualifier of C's")))
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Type {
    Named(Name),
    /// A qualifier, and a named or pointer type that it applies to.
    Qualified(#[serde(deserialize_with = "known_token")] Token, Box<Type>),
    Pointer(Box<Type>),
    Array(Box<Type>, String),
    Function {
        result: Box<Type>,
        parameters: Vec<Declaration>,
        variadic: bool,
    },
}

impl Type {
    pub fn named(name: impl Into<Name>) -> Type {
        Type::Named(name.into())
    }

    pub fn pointer(self) -> Type {
        Type::Pointer(Box::new(self))
    }

    pub fn qualified(self, qualifier: &'static str) -> Type {
        match self {
            Type::Array(element, length) => Type::Array(Box::new(element.qualified(qualifier)), length),
            other => Type::Qualified(qualifier, Box::new(other)),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Declaration {
    /// What goes before the type: `static`, `typedef`, attributes.
    pub specifiers: Vec<String>,
    pub ty: Type,
    /// Empty for a parameter in a type.
    pub name: Name,
    pub value: Option<Expr>,
}

impl Declaration {
    pub fn new(ty: Type, name: impl Into<Name>) -> Declaration {
        Declaration { specifiers: Vec::new(), ty, name: name.into(), value: None }
    }

    pub fn with(mut self, specifier: impl Into<String>) -> Declaration {
        self.specifiers.push(specifier.into());
        self
    }

    pub fn holding(self, value: Expr) -> Declaration {
        Declaration { value: Some(value), ..self }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Expr {
    /// A name, or a literal with no sign.
    Atom(Name),
    /// The contents of a string literal.
    String(Vec<u8>),
    /// Text of unknown precedence.
    Verbatim(Name),
    Prefix(#[serde(deserialize_with = "known_token")] Token, Box<Expr>),
    Postfix(#[serde(deserialize_with = "known_token")] Token, Box<Expr>),
    Binary(#[serde(deserialize_with = "known_token")] Token, Box<Expr>, Box<Expr>),
    Conditional(Box<Expr>, Box<Expr>, Box<Expr>),
    Cast(Type, Box<Expr>),
    Call(Box<Expr>, Vec<Expr>),
    Index(Box<Expr>, Box<Expr>),
    /// With `->` if the struct is behind a `*`.
    Member(Box<Expr>, Name),
    SizeOf(Type),
    /// An initialiser in braces.
    List(Vec<Expr>),
    Designated(Name, Box<Expr>),
}

impl Expr {
    pub fn atom(text: impl Into<Name>) -> Expr {
        Expr::Atom(text.into())
    }

    pub fn number(value: u64) -> Expr {
        Expr::atom(value.to_string())
    }

    pub fn call(name: impl Into<Name>, arguments: Vec<Expr>) -> Expr {
        Expr::Call(Box::new(Expr::atom(name)), arguments)
    }

    pub fn prefix(self, operator: &'static str) -> Expr {
        Expr::Prefix(operator, Box::new(self))
    }

    pub fn binary(self, operator: &'static str, right: Expr) -> Expr {
        Expr::Binary(operator, Box::new(self), Box::new(right))
    }

    pub fn cast(self, ty: Type) -> Expr {
        Expr::Cast(ty, Box::new(self))
    }

    pub fn index(self, index: Expr) -> Expr {
        Expr::Index(Box::new(self), Box::new(index))
    }

    pub fn member(self, name: impl Into<Name>) -> Expr {
        Expr::Member(Box::new(self), name.into())
    }

    pub fn address(self) -> Expr {
        match self {
            Expr::Prefix("*", pointer) => *pointer,
            place => place.prefix("&"),
        }
    }

    /// What a pointer leads to.
    pub fn target(self) -> Expr {
        match self {
            Expr::Prefix("&", place) => *place,
            Expr::Binary("+", pointer, index) => Expr::Index(pointer, index),
            Expr::Binary("-", pointer, back) => pointer.index(back.prefix("-")),
            pointer => pointer.prefix("*"),
        }
    }
}

/// A place in the source, for `#line`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Line {
    pub path: Name,
    pub number: usize,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Statement {
    pub kind: StatementKind,
    pub line: Option<Line>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum StatementKind {
    Expr(Expr),
    Declare(Declaration),
    Block(Vec<Statement>),
    If {
        condition: Expr,
        then: Vec<Statement>,
        otherwise: Vec<Statement>,
    },
    /// `while`, if it has a condition alone. The variables all have one type.
    For {
        variables: Vec<Declaration>,
        condition: Option<Expr>,
        step: Option<Expr>,
        body: Vec<Statement>,
    },
    DoWhile {
        body: Vec<Statement>,
        condition: Expr,
    },
    Switch {
        value: Expr,
        cases: Vec<Case>,
    },
    Break,
    Continue,
    Return(Option<Expr>),
    Label(Name),
    Goto(Name),
    Preprocessed {
        condition: Name,
        then: Vec<Statement>,
        otherwise: Vec<Statement>,
    },
    Verbatim(Name),
    Comment(Name),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Case {
    /// None for `default`.
    pub keys: Vec<Expr>,
    pub body: Vec<Statement>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Function {
    pub comment: Option<Name>,
    pub line: Option<Line>,
    pub head: Declaration,
    pub body: Vec<Statement>,
}

#[derive(Clone, Debug)]
pub enum Item {
    /// Whole lines.
    Text(String),
    Comment(Name),
    Declare(Declaration),
    /// A declaration, and the macro that closes what one of its specifiers opened.
    Bracketed(Declaration, &'static str),
    /// `head` is all that precedes the brace.
    Record {
        head: String,
        fields: Vec<Declaration>,
    },
    Enumerators(Vec<(Name, Expr)>),
    Function(Function),
}
