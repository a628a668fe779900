//! Questions about a method's syntax tree.

use crate::syntax::{Ast, NodeId, NodeKind};

/// The arguments of a body's first pragma with this selector.
pub fn pragma<'a>(ast: &'a Ast, body: NodeId, selector: &str) -> Option<&'a [NodeId]> {
    let mut pragmas = ast.body(body).pragmas.iter().map(|&pragma| ast.message(pragma));
    pragmas.find(|pragma| &**ast.symbols.name(pragma.selector) == selector).map(|pragma| pragma.arguments)
}

/// Every node below one, and that one first.
pub fn descendants(ast: &Ast, root: NodeId) -> Vec<NodeId> {
    let mut nodes = vec![root];
    let mut next = 0;
    while let Some(&node) = nodes.get(next) {
        nodes.extend(ast.children(node));
        next += 1;
    }
    nodes
}

/// The name of a node that is a variable.
pub fn variable_name(ast: &Ast, node: NodeId) -> Option<&str> {
    match ast[node].kind {
        NodeKind::Identifier(name) => Some(ast.symbols.name(name)),
        _ => None,
    }
}

/// The receiver, the selector and the arguments of a node that is a send or an assignment.
pub fn as_send(ast: &Ast, node: NodeId) -> Option<(NodeId, &str, &[NodeId])> {
    let NodeKind::Send { receiver, .. } = ast[node].kind else { return None };
    let message = ast.message(node);
    Some((receiver, ast.symbols.name(message.selector), message.arguments))
}

/// Every send below a node, as `as_send` gives it.
pub fn sends(ast: &Ast, root: NodeId) -> impl Iterator<Item = (NodeId, &str, &[NodeId])> {
    descendants(ast, root).into_iter().filter_map(|node| as_send(ast, node))
}

/// How many arguments a selector takes.
pub fn arity(selector: &str) -> usize {
    let is_binary = !selector.starts_with(|first: char| first.is_alphabetic() || first == '_');
    if is_binary { 1 } else { selector.matches(':').count() }
}
