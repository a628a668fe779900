//! Replaces the sends that only plugins have by plain Slang, in the methods' own trees.

use super::PROXY;
use super::proxy::VERSIONS;
use super::smart_syntax;
use crate::slang::Method;
use crate::slang::trees::{as_send, descendants, variable_name};
use crate::syntax::{Body, NodeKind};
use crate::tonel::prelude::*;

/// Makes nodes that all stand at one place.
pub struct Builder<'a> {
    pub ast: &'a mut Ast,
    pub span: Span,
}

impl Builder<'_> {
    pub fn variable(&mut self, name: &str) -> NodeId {
        self.ast.add_variable(name, self.span)
    }

    pub fn integer(&mut self, value: usize) -> NodeId {
        self.ast.add(NodeKind::Literal(Literal::Integer(value as i64)), self.span)
    }

    pub fn string(&mut self, text: &str) -> NodeId {
        self.ast.add_string(text, self.span)
    }

    pub fn send(&mut self, receiver: NodeId, selector: &str, arguments: &[NodeId]) -> NodeId {
        self.ast.add_send(receiver, selector, arguments, self.span)
    }

    pub fn tell(&mut self, receiver: &str, selector: &str, arguments: &[NodeId]) -> NodeId {
        let receiver = self.variable(receiver);
        self.send(receiver, selector, arguments)
    }

    pub fn proxy(&mut self, selector: &str, arguments: &[NodeId]) -> NodeId {
        self.tell(PROXY, selector, arguments)
    }

    pub fn cast(&mut self, value: NodeId, ty: &str) -> NodeId {
        let ty = self.string(ty);
        self.tell("self", "cCoerce:to:", &[value, ty])
    }

    pub fn block(&mut self, statements: &[NodeId]) -> NodeId {
        let body = self.ast.add_body(Body { pragmas: &[], temporaries: &[], statements }, self.span);
        self.ast
            .add(NodeKind::Lambda { parameters: Default::default(), variadic: false, result: None, body }, self.span)
    }

    /// `selector` takes one block.
    pub fn branch(&mut self, condition: NodeId, selector: &str, statements: &[NodeId]) -> NodeId {
        let block = self.block(statements);
        self.send(condition, selector, &[block])
    }

    pub fn choose(&mut self, condition: NodeId, then: NodeId, otherwise: NodeId) -> NodeId {
        let arms = [self.block(&[then]), self.block(&[otherwise])];
        self.send(condition, "ifTrue:ifFalse:", &arms)
    }

    pub fn pragma(&mut self, selector: &str, arguments: &[NodeId]) -> NodeId {
        let (selector, arguments) = (self.ast.add_symbol(selector, self.span), self.ast.add_list(arguments));
        self.ast.add(NodeKind::Pragma { selector, arguments }, self.span)
    }
}

impl System {
    pub(super) fn rewrite_plugin_methods(&mut self, is_smart: bool) {
        let mut methods = std::mem::take(&mut self.draft.unit.methods);
        let own: FxHashSet<Name> = methods.iter().map(|method| method.selector.clone()).collect();
        for method in &mut methods {
            let is_primitive = is_smart && self.expand_primitive(method, &own);
            self.rewrite_sends(method, &|selector| {
                is_smart && !own.contains(selector) && (is_primitive || selector != "size")
            });
        }
        self.draft.unit.methods = methods;
    }

    fn rewrite_sends(&mut self, method: &Method, is_smart: &dyn Fn(&str) -> bool) {
        let ast = self.ast_mut();
        // From the leaves up, since a send may be replaced by one of its own parts.
        for node in descendants(ast, method.body).into_iter().rev() {
            if matches!(ast[node].kind, NodeKind::Pragma { .. }) && is_smart("var:as:") {
                smart_syntax::rewrite_pragma(ast, node);
            }
            let Some((receiver, selector, arguments)) = as_send(ast, node) else { continue };
            let (selector, arguments) = (selector.to_owned(), arguments.to_vec());
            let is_to_proxy = variable_name(ast, receiver) == Some(PROXY);
            let mut build = Builder { span: ast[node].span, ast };
            let replacement = match selector.as_str() {
                _ if is_to_proxy && VERSIONS.contains(&&*selector) => {
                    let text = build.string(&format!("{PROXY}->{selector}()"));
                    let version = build.tell("self", "cCode:", &[text]);
                    Some(build.cast(version, "sqInt"))
                }
                "remapOop:in:" => Some(match build.ast.form(arguments[1]) {
                    Form::Block { .. } => build.send(arguments[1], "value", &[]),
                    _ => arguments[1],
                }),
                _ if is_smart(&selector) && !is_to_proxy => {
                    smart_syntax::rewritten(&mut build, receiver, &selector, &arguments)
                }
                _ => None,
            };
            if let Some(replacement) = replacement {
                ast.nodes[node].kind = ast[replacement].kind;
            }
        }
        for inherited in method.overridden.as_deref().into_iter().chain(&method.other_inherited) {
            self.rewrite_sends(inherited, is_smart);
        }
    }
}
