//! Prints nodes as source.
#![allow(unused_variables)]
use super::{Ast, NodeId};

/// What to print in a node's place.
pub enum Substitute {
    Keep,
    Node(NodeId),
    /// Printed as it is, as one term.
    Text(String),
}

/// Source that parses back to the same tree.
pub fn source_text(ast: &Ast, node: NodeId, substitute: &dyn Fn(NodeId) -> Substitute) -> String {
    todo!()
}
