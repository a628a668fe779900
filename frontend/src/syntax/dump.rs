//! Shows the shape of a tree: a line for each node, indented under its parent.

use super::print::literal_text;
use super::{Ast, NodeId, NodeKind};

/// Deeper lines state their depth, so that the text stays in proportion to the tree.
const MAX_INDENT: usize = 60;

pub fn tree_text(ast: &Ast, root: NodeId) -> String {
    let mut out = String::new();
    let mut pending = vec![(root, 0)];
    while let Some((node, depth)) = pending.pop() {
        out.extend(std::iter::repeat_n("  ", depth.min(MAX_INDENT)));
        out.extend((depth > MAX_INDENT).then(|| format!("{depth}: ")));
        out += &label(ast, node);
        out += "\n";
        pending.extend(ast.children(node).into_iter().rev().map(|child| (child, depth + 1)));
    }
    out
}

fn label(ast: &Ast, node: NodeId) -> String {
    let label = match ast[node].kind {
        NodeKind::Literal(literal) => return literal_text(ast, literal),
        NodeKind::Identifier(name) => return format!("Identifier {}", ast.symbols.name(name)),
        NodeKind::Send { .. } => "Send",
        NodeKind::Operators { .. } => "Operators",
        NodeKind::Cascade { .. } => "Cascade",
        NodeKind::CascadeMessage { .. } => "Message",
        NodeKind::Apply { keyword: true, .. } => "Apply by keywords",
        NodeKind::Apply { .. } => "Apply",
        NodeKind::Sequence { .. } => "Sequence",
        NodeKind::Pragma { .. } => "Pragma",
        NodeKind::Scope(_) => "Scope",
        NodeKind::Lambda { variadic: true, .. } => "Lambda, variadic",
        NodeKind::Lambda { .. } => "Lambda",
        NodeKind::Parameter { for_all: true, .. } => "Parameter, for all",
        NodeKind::Parameter { .. } => "Parameter",
        NodeKind::Array(_) => "Array",
        NodeKind::ByteArray(_) => "ByteArray",
        NodeKind::Dictionary(_) => "Dictionary",
        NodeKind::Association { .. } => "Association",
        NodeKind::Quote(_) => "Quote",
        NodeKind::QuasiQuote(_) => "QuasiQuote",
        NodeKind::Unquote(_) => "Unquote",
        NodeKind::Splice(_) => "Splice",
        NodeKind::Embedded(_) => "Embedded",
    };
    label.to_owned()
}
