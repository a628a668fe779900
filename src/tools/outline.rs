//! What a file declares and mentions, as far as its syntax tells.

use smelt_frontend::syntax::{Ast, NodeId, NodeKind, TonelFile};
use smelt_tast::{Name, Span};
use std::ops::Range;

/// With the protocol's numbers.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Namespace = 3,
    Class = 5,
    Method = 6,
    Field = 8,
    Enum = 10,
    Function = 12,
    Variable = 13,
    Struct = 23,
}

pub struct Item {
    pub name: Name,
    pub kind: Kind,
    pub name_range: Range<u32>,
    pub range: Range<u32>,
    /// Where its body or its value starts.
    pub head_end: u32,
    /// The index of the item that it is in.
    pub parent: Option<usize>,
    /// It adds to a type that is declared elsewhere.
    pub is_extension: bool,
}

pub struct Mention {
    pub name: Name,
    pub range: Range<u32>,
    pub is_selector: bool,
}

#[derive(Default)]
pub struct Outline {
    pub items: Vec<Item>,
    pub mentions: Vec<Mention>,
}

pub fn range(span: Span) -> Range<u32> {
    span.start..span.end
}

impl Outline {
    pub fn of_sysmel(ast: &Ast, root: NodeId) -> Outline {
        let mut outline = Outline::of_mentions(ast, root);
        outline.add_statements(ast, root, None);
        outline
    }

    pub fn of_tonel(ast: &Ast, root: NodeId, text: &str) -> Outline {
        let mut outline = Outline::of_mentions(ast, root);
        TonelFile::read(ast, root, text).into_iter().for_each(|file| outline.add_class(ast, file));
        outline
    }

    fn of_mentions(ast: &Ast, root: NodeId) -> Outline {
        let (mut outline, mut pending) = (Outline::default(), vec![root]);
        while let Some(node) = pending.pop() {
            pending.extend(ast.children(node).into_iter().rev());
            let selectors = match &ast[node].kind {
                NodeKind::Send { selector, .. } | NodeKind::CascadeMessage { selector, .. } => {
                    std::slice::from_ref(selector)
                }
                NodeKind::Operators { operators, .. } => ast.list(*operators),
                NodeKind::Identifier(_) => std::slice::from_ref(&node),
                _ => &[],
            };
            outline.mentions.extend(selectors.iter().filter_map(|&it| {
                Some(Mention { name: word(ast, it)?.clone(), range: range(ast[it].span), is_selector: it != node })
            }));
        }
        outline
    }

    fn add(&mut self, name: Name, kind: Kind, [name_span, span]: [Span; 2], parent: Option<usize>) -> usize {
        self.items.push(Item {
            // The protocol allows no symbol a blank name.
            name: if name.trim().is_empty() { "(no name)".into() } else { name },
            kind,
            name_range: range(name_span),
            range: range(span),
            head_end: span.end,
            parent,
            is_extension: false,
        });
        self.items.len() - 1
    }

    fn add_class(&mut self, ast: &Ast, TonelFile { definition, methods }: TonelFile) {
        let name = definition.name;
        let whole = methods.last().map_or(name.span, |last| name.span.through(ast[last.body].span));
        let class = Some(self.add(name.name, Kind::Class, [name.span, whole], None));
        self.items[0].is_extension = definition.kind == smelt_frontend::syntax::DefinitionKind::Extension;
        for variable in [definition.instance_variables, definition.class_variables].concat() {
            self.add(variable.name, Kind::Field, [variable.span; 2], class);
        }
        for method in methods {
            let spans = [method.span, method.span.through(ast[method.body].span)];
            self.add(ast.symbols.name(method.selector).clone(), Kind::Method, spans, class);
        }
    }

    fn add_statements(&mut self, ast: &Ast, body: NodeId, parent: Option<usize>) {
        for statement in ast.children(body) {
            let (words, bodies) = chain(ast, statement);
            let text = |index: usize| words.get(index).and_then(|&node| word(ast, node));
            let is_plain = |index: &usize| {
                text(*index).is_some_and(|word| word.starts_with(char::is_alphabetic) && !word.contains(':'))
            };
            let kind =
                (0..words.len()).take_while(is_plain).find_map(|index| Some((index + 1, kind_named(text(index)?)?)));
            let is_extension = text(1).is_some_and(|word| ["extend:", "definition:"].contains(&&**word));
            let declared = kind.filter(|_| text(0).is_some_and(|head| smelt_frontend::starts_declaration(head)));
            let Some((index, kind)) = declared.or(is_extension.then_some((0, Kind::Class))) else { continue };
            let Some(name) = text(index) else { continue };
            let item = self.add(name.clone(), kind, [ast[words[index]].span, ast[statement].span], parent);
            self.items[item].is_extension = declared.is_none();
            let ends_head =
                |node: &&NodeId| word(ast, **node).is_some_and(|it| [":=", "definition:", "extend:"].contains(&&**it));
            words.iter().find(ends_head).into_iter().for_each(|&node| self.items[item].head_end = ast[node].span.start);
            bodies.into_iter().for_each(|body| self.add_statements(ast, body, Some(item)));
        }
    }

    pub fn mention_at(&self, offset: u32) -> Option<&Mention> {
        let touching =
            |end: u32| self.mentions.iter().find(move |it| it.range.start <= offset && offset + end <= it.range.end);
        touching(1).or_else(|| touching(0))
    }

    pub fn item_named_at(&self, mention: &Mention) -> Option<&Item> {
        self.items.iter().find(|item| item.name_range.start == mention.range.start && !item.is_extension)
    }
}

fn word(ast: &Ast, node: NodeId) -> Option<&Name> {
    let identifier = if let NodeKind::Identifier(name) = ast[node].kind { Some(name) } else { None };
    identifier.or(ast.symbol(node)).map(|symbol| ast.symbols.name(symbol))
}

fn kind_named(word: &str) -> Option<Kind> {
    Some(match word {
        "namespace" => Kind::Namespace,
        "class" | "template" => Kind::Class,
        "struct" | "union" => Kind::Struct,
        "enum" => Kind::Enum,
        "method" => Kind::Method,
        "field" => Kind::Field,
        "function" => Kind::Function,
        "let" | "global" | "threadLocal" => Kind::Variable,
        _ => return None,
    })
}

/// The first name and the selectors of a chain of messages, and the insides of its `definition:` or `extend:`.
fn chain(ast: &Ast, mut node: NodeId) -> (Vec<NodeId>, Vec<NodeId>) {
    let (mut words, mut bodies) = (Vec::new(), Vec::new());
    let mut step = |words: &mut Vec<NodeId>, selector: NodeId, arguments: &[NodeId]| {
        words.push(selector);
        match (
            word(ast, selector).map(|word| &**word),
            arguments.first().map(|&argument| (argument, ast[argument].kind)),
        ) {
            (Some("definition:" | "extend:"), Some((_, NodeKind::Scope(body)))) => bodies.push(body),
            (Some(":="), Some((value, NodeKind::Send { .. } | NodeKind::Cascade { .. }))) => {
                bodies.extend(chain(ast, value).1)
            }
            _ => {}
        }
    };
    loop {
        node = match ast[node].kind {
            NodeKind::Send { receiver, selector, arguments } => {
                step(&mut words, selector, ast.list(arguments));
                receiver
            }
            NodeKind::Cascade { receiver: Some(receiver), messages } => {
                for &message in ast.list(messages).iter().rev() {
                    if let NodeKind::CascadeMessage { selector, arguments } = ast[message].kind {
                        step(&mut words, selector, ast.list(arguments));
                    }
                }
                receiver
            }
            NodeKind::Operators { operands, operators } => {
                words.extend(ast.list(operators).iter().rev());
                ast.list(operands)[0]
            }
            NodeKind::Apply { callee, keyword: false, .. } => callee,
            _ => break,
        };
    }
    words.push(node);
    words.reverse();
    (words, bodies)
}
