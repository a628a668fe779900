//! Reads C's type names and declarations.
//!
//! Invariant: what cannot be read is no error here. It becomes an opaque type or stays text, for the C compiler.

use super::initializers::initializer_length;
use super::tokens::{Tokens, is_word};
use crate::slang::Translator;
use smelt_tast::{Name, Qualifiers, Signature, TypeId, TypeKind};

const BASIC_WORDS: &[&str] = &["signed", "unsigned", "char", "short", "int", "long", "float", "double", "void"];
/// No declarator of a person's has more brackets around its name.
const DEEPEST: usize = 32;

#[derive(Clone, Debug)]
pub struct Declared {
    pub name: Option<Name>,
    /// For a function, its address.
    pub ty: TypeId,
    pub qualifiers: Qualifiers,
    pub is_function: bool,
    pub is_static: bool,
    pub is_extern: bool,
    pub initializer: Option<Name>,
}

impl Declared {
    pub fn of(ty: TypeId) -> Declared {
        let qualifiers = Qualifiers::default();
        Declared {
            name: None,
            ty,
            qualifiers,
            is_function: false,
            is_static: false,
            is_extern: false,
            initializer: None,
        }
    }
}

/// One step from the base type towards the name.
enum Step<'t> {
    Pointer(Qualifiers),
    Array(&'t str),
    Function(Vec<TypeId>, bool),
}

fn eat_qualifier(tokens: &mut Tokens, qualifiers: &mut Qualifiers) -> bool {
    qualifiers.constant |= tokens.peek() == "const";
    qualifiers.volatile |= tokens.peek() == "volatile";
    ["const", "volatile", "restrict", "register", "inline"].iter().any(|word| tokens.eat(word))
}

/// The one spelling of `long unsigned int` and its kin.
fn basic_spelling(words: &[&str]) -> String {
    let has = |word| words.contains(&word);
    let longs = words.iter().filter(|&&word| word == "long").count();
    let size = match ["char", "short", "float", "double", "void"].into_iter().find(|&word| has(word)) {
        Some("double") if longs > 0 => "long double",
        Some("char") if has("signed") => "signed char",
        Some(word) => word,
        None => ["int", "long", "long long"][longs.min(2)],
    };
    if has("unsigned") { format!("unsigned {size}") } else { size.into() }
}

impl Translator<'_> {
    /// A type with no name in it, as `var:type:` has it.
    pub fn parse_type(&mut self, text: &str) -> Declared {
        let declared = self.parse_declaration(text).filter(|declared| declared.name.is_none());
        declared.unwrap_or_else(|| Declared::of(self.named_type(text.trim())))
    }

    pub fn parse_declaration(&mut self, text: &str) -> Option<Declared> {
        let tokens = &mut Tokens::new(text);
        let mut declared = self.declaration(tokens, 0)?;
        if tokens.eat("=") {
            let initializer = tokens.until(";");
            if let Some(element) = self.program.types.element(declared.ty)
                && self.file.lengths[&declared.ty].is_empty()
            {
                declared.ty = self.array_of(element, "", initializer_length(initializer));
            }
            declared.initializer = Some(initializer.into());
        }
        tokens.eat(";");
        tokens.peek().is_empty().then_some(declared)
    }

    /// An array stands for a pointer here.
    pub fn parameter_type(&mut self, declared: &Declared) -> TypeId {
        match self.program.types.element(declared.ty) {
            Some(element) => self.pointer_to(element, declared.qualifiers),
            None => declared.ty,
        }
    }

    pub(super) fn starts_type(&self, token: &str) -> bool {
        self.c.named.contains_key(token) || BASIC_WORDS.contains(&token) || ["const", "struct"].contains(&token)
    }

    pub(super) fn declaration(&mut self, tokens: &mut Tokens, depth: usize) -> Option<Declared> {
        let mut declared = self.specifiers(tokens)?;
        let steps = self.declarator(tokens, &mut declared.name, depth)?;
        for step in steps {
            declared.ty = match step {
                Step::Pointer(qualifiers) => {
                    let inner = std::mem::replace(&mut declared.qualifiers, qualifiers);
                    match std::mem::take(&mut declared.is_function) {
                        true => declared.ty,
                        false => self.pointer_to(declared.ty, inner),
                    }
                }
                _ if declared.is_function => return None,
                Step::Array(_) if declared.ty == TypeId::VOID => return None,
                Step::Array(spelt) => {
                    let length = self.evaluate_integer(spelt).and_then(|length| u32::try_from(length).ok());
                    self.array_of(declared.ty, spelt, length.map(u64::from))
                }
                Step::Function(parameters, variadic) => {
                    (declared.is_function, declared.qualifiers) = (true, Qualifiers::default());
                    let signature = Signature { parameters, result: declared.ty, variadic };
                    self.program.types.intern(TypeKind::FunctionPointer(signature))
                }
            };
        }
        Some(declared)
    }

    fn specifiers(&mut self, tokens: &mut Tokens) -> Option<Declared> {
        let mut declared = Declared::of(TypeId::VOID);
        let (mut words, mut named) = (Vec::new(), None);
        loop {
            match tokens.peek() {
                _ if eat_qualifier(tokens, &mut declared.qualifiers) => continue,
                "static" => declared.is_static = true,
                "extern" => declared.is_extern = true,
                word if BASIC_WORDS.contains(&word) => words.push(word),
                keyword @ ("struct" | "union" | "enum") if is_word(tokens.ahead(1)) => {
                    tokens.take();
                    named = Some(format!("{keyword} {}", tokens.peek()));
                }
                word if is_word(word) && words.is_empty() && named.is_none() => named = Some(word.into()),
                _ => break,
            }
            tokens.take();
        }
        let spelling = named.xor((!words.is_empty()).then(|| basic_spelling(&words)))?;
        Some(Declared { ty: self.named_type(&spelling), ..declared })
    }

    fn declarator<'t>(
        &mut self,
        tokens: &mut Tokens<'t>,
        name: &mut Option<Name>,
        depth: usize,
    ) -> Option<Vec<Step<'t>>> {
        let mut steps = Vec::new();
        while tokens.eat("*") {
            let mut qualifiers = Qualifiers::default();
            while eat_qualifier(tokens, &mut qualifiers) {}
            steps.push(Step::Pointer(qualifiers));
        }
        // A macro for a calling convention may stand before a function pointer.
        if is_word(tokens.peek()) && [tokens.ahead(1), tokens.ahead(2)] == ["(", "*"] {
            tokens.take();
        }
        let mut inner = Vec::new();
        if is_word(tokens.peek()) {
            *name = Some(tokens.take().into());
        } else if tokens.ahead(1) == "*" && depth < DEEPEST && tokens.eat("(") {
            inner = self.declarator(tokens, name, depth + 1)?;
            tokens.expect(")")?;
        }
        let mut suffixes = Vec::new();
        while suffixes.len() + steps.len() < DEEPEST {
            if tokens.eat("[") {
                suffixes.push(Step::Array(tokens.until("]")));
                tokens.expect("]")?;
            } else if depth < DEEPEST && tokens.eat("(") {
                suffixes.push(self.parameters(tokens, depth + 1)?);
            } else {
                return Some(steps.into_iter().chain(suffixes.into_iter().rev()).chain(inner).collect());
            }
        }
        None
    }

    fn parameters(&mut self, tokens: &mut Tokens, depth: usize) -> Option<Step<'static>> {
        let (mut parameters, mut variadic) = (Vec::new(), tokens.peek() == ")");
        while !variadic && (parameters.is_empty() || tokens.eat(",")) {
            variadic = tokens.eat("...");
            if !variadic {
                let declared = self.declaration(tokens, depth)?;
                parameters.push(self.parameter_type(&declared));
            }
        }
        parameters.retain(|&ty| ty != TypeId::VOID);
        tokens.expect(")").map(|()| Step::Function(parameters, variadic))
    }
}
