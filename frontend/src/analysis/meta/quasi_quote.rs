//! A template becomes code that builds its nodes, so it works the same in a macro and in a built program.

use super::mirror::Part;
use crate::analysis::prelude::*;

/// A place in a template.
#[derive(Clone, Copy)]
struct Within {
    template: NodeId,
    env: Env,
    /// It is also inside a template that this one holds.
    is_nested: bool,
}

impl Compiler {
    pub(in crate::analysis) fn analyze_template(&mut self, template: NodeId, env: Env) -> Outcome<Expr> {
        self.build_part(template, Within { template, env, is_nested: false })
    }

    fn build_part(&mut self, node: NodeId, at: Within) -> Outcome<Expr> {
        let (root, span) = (self.standard_type("ASTNode")?, self.ast[node].span);
        let kind = self.ast[node].kind;
        let built = match kind {
            NodeKind::Unquote(expression) if self.is_own_hole(expression, at)? => {
                return self.analyze_hole(expression, at.env, root);
            }
            NodeKind::Splice(expression) if self.is_own_hole(expression, at)? => {
                return self.fail(span, "a splice can stand only in a list, such as arguments or statements");
            }
            NodeKind::Embedded(_) => Expr::constant(self.mirror(node)?, root, span),
            NodeKind::QuasiQuote(_) => self.build_node(node, Within { is_nested: true, ..at })?,
            _ => self.build_node(node, at)?,
        };
        Ok(self.widen(built, root))
    }

    /// A hole belongs to the outermost template, unless it needs a name that only that template's own code can give
    /// it, such as a parameter of a macro that the template defines.
    fn is_own_hole(&mut self, expression: NodeId, at: Within) -> Outcome<bool> {
        if !at.is_nested {
            return Ok(true);
        }
        let mut spelled: FxHashSet<Name> = ["self".into(), "__macroContext__".into()].into_iter().collect();
        let names = self.names_outside_holes(at.template).into_iter();
        spelled.extend(names.map(|(_, name)| self.name(name).trim_end_matches(':').into()));
        // The hole's own variables are declared by symbols.
        let (used, declared): (Vec<_>, Vec<_>) =
            self.names_outside_holes(expression).into_iter().partition(|(node, _)| self.ast.symbol(*node).is_none());
        for (node, name) in used {
            let may_be_inner = spelled.contains(&self.name(name)) && !declared.iter().any(|(_, own)| *own == name);
            if may_be_inner && self.lookup(at.env, name, self.ast[node].scopes)?.is_none() {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// The identifiers and symbols of a tree.
    fn names_outside_holes(&self, root: NodeId) -> Vec<(NodeId, Symbol)> {
        let (mut names, mut pending) = (Vec::new(), vec![root]);
        while let Some(node) = pending.pop() {
            match self.ast[node].kind {
                NodeKind::Identifier(name) | NodeKind::Literal(Literal::Symbol(name)) => names.push((node, name)),
                NodeKind::Unquote(_) | NodeKind::Splice(_) => {}
                _ => pending.extend(self.ast.children(node)),
            }
        }
        names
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

    fn build_node(&mut self, node: NodeId, at: Within) -> Outcome<Expr> {
        let (span, (class, parts)) = (self.ast[node].span, self.describe_node(node));
        let class = self.standard_type(&format!("AST{class}Node"))?;
        let mut fields: Vec<Expr> =
            self.program.types.fields(class).iter().map(|field| self.zero(field.ty, span)).collect();
        let number = |value: u32| Expr::integer(value.into(), TypeId::UINT32, span);
        fields[self.field_index(class, "__origin") as usize] = number(node.0 + 1);
        if matches!(self.ast[node].kind, NodeKind::Identifier(_) | NodeKind::Literal(Literal::Symbol(_))) {
            let scopes =
                self.call_library("__scopesInTemplate", vec![number(self.ast[node].scopes.0), number(at.env.0)], span)?;
            fields[self.field_index(class, "__scopes") as usize] = scopes;
        }
        for (name, part) in parts {
            let value = match part {
                Part::Node(None) => continue,
                Part::Node(Some(child)) => self.build_part(child, at)?,
                Part::Nodes(children) => self.build_list(&children, at, span)?,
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

    fn build_list(&mut self, children: &[NodeId], at: Within, span: Span) -> Outcome<Expr> {
        let collection = self.standard_type("Collection")?;
        let (mut elements, mut splices) = (Vec::new(), false);
        for &child in children {
            let element = match self.spliced(child) {
                Some(expression) if self.is_own_hole(expression, at)? => {
                    splices = true;
                    self.analyze_as(expression, at.env, collection)?
                }
                _ => self.build_part(child, at)?,
            };
            elements.push(self.coerce(element, TypeId::ANY)?);
        }
        let list = self.new_filled("Array", elements, span)?;
        if splices { self.call_library("__spliced", vec![list], span) } else { Ok(list) }
    }
}
