//! A template becomes code that builds its nodes, so it works the same in a macro and in a built program.

use super::mirror::Part;
use crate::analysis::prelude::*;

impl Compiler {
    pub(in crate::analysis) fn analyze_template(&mut self, node: NodeId, env: Env) -> Outcome<Expr> {
        let (root, span) = (self.standard_type("ASTNode")?, self.ast[node].span);
        let built = match self.ast[node].kind {
            NodeKind::Unquote(expression) => return self.analyze_hole(expression, env, root),
            NodeKind::Splice(_) => {
                return self.fail(span, "a splice can stand only in a list, such as arguments or statements");
            }
            NodeKind::Embedded(_) => Expr::constant(self.mirror(node)?, root, span),
            _ => self.build_node(node, env)?,
        };
        Ok(self.widen(built, root))
    }

    fn analyze_hole(&mut self, expression: NodeId, env: Env, root: TypeId) -> Outcome<Expr> {
        let value = self.analyze_value(expression, env)?;
        match self.try_coerce(value, root)? {
            Ok(node) => self.force_if_eager(node),
            Err(value) => {
                let message =
                    format!("only a node can be put into a template, but this is `{}`", self.type_name(value.ty));
                self.fail_with_help(value.span, message, "a macro context's `literal:` makes a node of a value")
            }
        }
    }

    fn build_node(&mut self, node: NodeId, env: Env) -> Outcome<Expr> {
        let (span, (class, parts)) = (self.ast[node].span, self.describe_node(node));
        let class = self.standard_type(&format!("AST{class}Node"))?;
        let mut fields: Vec<Expr> =
            self.program.types.fields(class).iter().map(|field| self.zero(field.ty, span)).collect();
        let number = |value: u32| Expr::integer(value.into(), TypeId::UINT32, span);
        fields[self.field_index(class, "__origin") as usize] = number(node.0 + 1);
        if matches!(self.ast[node].kind, NodeKind::Identifier(_) | NodeKind::Literal(Literal::Symbol(_))) {
            let scopes =
                self.call_library("__scopesInTemplate", vec![number(self.ast[node].scopes.0), number(env.0)], span)?;
            fields[self.field_index(class, "__scopes") as usize] = scopes;
        }
        for (name, part) in parts {
            let value = match part {
                Part::Node(None) => continue,
                Part::Node(Some(child)) => self.analyze_template(child, env)?,
                Part::Nodes(children) => self.build_list(&children, env, span)?,
                Part::Flag(flag) => Expr::boolean(flag, span),
                Part::Literal(literal) => self.analyze_literal(literal, None, span)?,
                Part::Value(value) => self.exact(value, span),
            };
            let index = self.field_index(class, name) as usize;
            fields[index] = self.coerce(value, fields[index].ty)?;
        }
        self.classes.info_mut(class).sealed = true;
        Ok(Expr::new(ExprKind::New { fields, length: None }, class, span))
    }

    /// What an element of a list splices. In a dictionary, the parser takes it for a key with no value.
    fn spliced(&self, element: NodeId) -> Option<NodeId> {
        match self.ast[element].kind {
            NodeKind::Splice(expression) => Some(expression),
            NodeKind::Association { key, value: None } => self.spliced(key),
            _ => None,
        }
    }

    fn build_list(&mut self, children: &[NodeId], env: Env, span: Span) -> Outcome<Expr> {
        let splices = children.iter().any(|&child| self.spliced(child).is_some());
        let collection = self.standard_type("Collection")?;
        let mut elements = Vec::new();
        for &child in children {
            let element = match self.spliced(child) {
                Some(expression) => self.analyze_as(expression, env, collection)?,
                None => self.analyze_template(child, env)?,
            };
            elements.push(self.coerce(element, TypeId::ANY)?);
        }
        let list = self.new_filled("Array", elements, span)?;
        if splices { self.call_library("__spliced", vec![list], span) } else { Ok(list) }
    }
}
