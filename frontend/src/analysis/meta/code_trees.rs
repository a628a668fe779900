//! The tree of a `Code`, and a `Code` from a tree.
//!
//! Each site has one *template*: its closure literal as typed nodes, in which a name from outside has a `SharedVariable`
//! for its binding. The library copies that for each `Code`, so a built program needs no compiler to answer `tree`.

use super::lifting::{Meaning, Record, Site};
use super::mirror::Part;
use crate::analysis::prelude::*;
use crate::analysis::script::constants::word;

impl Compiler {
    pub(super) fn reveal_site(&mut self, object: ObjectId) -> Outcome<()> {
        if self.field(object, "template") != Constant::Zero {
            return Ok(());
        }
        let function = FunctionId(word(&self.field(object, "__number")).unwrap_or_default() as u32);
        self.analyze_function(function)?;
        let Some(site) = self.macros.lifting.sites.remove(&function) else { return Ok(()) };
        let template = self.in_script(Span::NONE, |this| this.template_of(function, &site));
        self.macros.lifting.sites.insert(function, site);
        self.set_field(object, "template", &Constant::Object(template?));
        Ok(())
    }

    /// Its parameters and its result have their types written out, so it means the same wherever it is put.
    fn template_of(&mut self, function: FunctionId, site: &Site) -> Outcome<ObjectId> {
        let (lambda, span) = (self.typed_node(site.lambda, site)?, self.ast[site.lambda].span);
        let signature = self.program.functions[function].signature();
        let Constant::Object(parameters) = self.field(lambda, "arguments") else { unreachable!("it is a lambda") };
        for (parameter, &ty) in std::iter::zip(self.elements(parameters), &signature.parameters) {
            if let Constant::Object(parameter) = parameter
                && self.is_library_subtype(self.class_of(parameter), "ASTArgumentNode")
            {
                self.write_type(parameter, "type", ty, span)?;
                self.set_analyzed_type(parameter, ty);
            }
        }
        self.write_type(lambda, "resultType", signature.result, span)?;
        let ty = self.program.types.intern(TypeKind::Function(signature));
        self.set_analyzed_type(lambda, ty);
        Ok(lambda)
    }

    fn write_type(&mut self, node: ObjectId, field: &str, ty: TypeId, span: Span) -> Outcome<()> {
        let value = self.type_value(ty, span);
        let literal = self.constant_node(value)?;
        self.set_field(node, field, &Constant::Object(literal));
        Ok(())
    }

    fn set_analyzed_type(&mut self, node: ObjectId, ty: TypeId) {
        let ty = self.object_of_type(ty);
        self.set_field(node, "analyzedType", &Constant::Object(ty));
    }

    fn constant_node(&mut self, value: Expr) -> Outcome<ObjectId> {
        let (ty, node) = (value.ty, self.embed(value));
        let literal = self.unsealed(node, |_, _| unreachable!("a constant has no parts"))?;
        self.set_analyzed_type(literal, ty);
        Ok(literal)
    }

    /// A mirror with all its fields filled.
    fn unsealed(
        &mut self,
        node: NodeId,
        mut part_for: impl FnMut(&mut Self, NodeId) -> Outcome<ObjectId>,
    ) -> Outcome<ObjectId> {
        let Constant::Object(object) = self.mirror(node)? else { unreachable!("a mirror is an object") };
        for (name, part) in self.describe_node(node).1 {
            let mut child = |this: &mut Self, node| part_for(this, node).map(Constant::Object);
            let value = match part {
                Part::Node(node) => node.map_or(Ok(Constant::Zero), |node| child(self, node))?,
                Part::Nodes(nodes) => {
                    let children = nodes.into_iter().map(|node| child(self, node)).collect::<Outcome<Vec<_>>>()?;
                    self.array_object(&children)?
                }
                Part::Flag(flag) => Constant::boolean(flag),
                Part::Literal(literal) => self.literal_object(literal)?,
                Part::Value(value) => value,
            };
            self.set_field(object, name, &value);
            self.set_field(object, "__isSealed", &Constant::boolean(false));
        }
        Ok(object)
    }

    fn typed_node(&mut self, node: NodeId, site: &Site) -> Outcome<ObjectId> {
        let Record { types, constants, nestings, names, .. } = &site.record;
        let node = nestings.get(&node).copied().filter(|sends| types.contains_key(sends)).unwrap_or(node);
        let written = self.ast[self.as_written(node)];
        let meaning = match written.kind {
            NodeKind::Identifier(name) => names.get(&(written.span, name, written.scopes)),
            _ => None,
        };
        let object = match (meaning, written.kind) {
            (Some(Meaning::Value(value)), _) if value.as_constant().is_some() && !self.has_own_name(value) => {
                return self.constant_node(Expr { span: written.span, ..value.clone() });
            }
            // Such as `7i64` and `Op Add`.
            (_, NodeKind::Send { arguments, .. })
                if let Some(value) = constants.get(&node)
                    && self.program.types.scalar(value.ty).is_some()
                    && self.ast.list(arguments).is_empty() =>
            {
                return self.constant_node(Expr { span: written.span, ..value.clone() });
            }
            // As a `Float64` it would round to another `Float32`.
            (_, NodeKind::Literal(Literal::Float(double)))
                if let Some(value) = constants.get(&node).filter(|value| value.ty == TypeId::FLOAT32)
                    && value.as_constant() != Some(&Constant::float((double as f32).into())) =>
            {
                return self.constant_node(Expr { span: written.span, ..value.clone() });
            }
            // A name keeps its meaning in any other tree.
            (_, NodeKind::Identifier(_) | NodeKind::Literal(Literal::Symbol(_))) => {
                let scoped = self.add_scope_to(self.as_written(node), site.env, 0)?;
                self.unsealed(scoped, |_, _| unreachable!("a name has no parts"))?
            }
            _ => self.unsealed(node, |this, part| this.typed_node(part, site))?,
        };
        let mut ty = types.get(&node).copied();
        if let Some(meaning) = meaning {
            let (binding, variable_type) = self.binding_in_tree(meaning, site)?;
            self.set_field(object, "binding", &binding);
            ty = ty.or(variable_type);
        }
        ty.into_iter().for_each(|ty| self.set_analyzed_type(object, ty));
        Ok(object)
    }

    /// Whether a constant is a function that was declared, and so reads best by its name.
    fn has_own_name(&self, value: &Expr) -> bool {
        self.constant_function(value).is_some_and(|function| !self.functions.info[function].is_literal)
    }

    fn binding_in_tree(&mut self, meaning: &Meaning, site: &Site) -> Outcome<(Constant, Option<TypeId>)> {
        let (fields, ty) = match meaning {
            Meaning::Value(function) if function.as_constant().is_some() => {
                return Ok((Constant::Zero, Some(function.ty)));
            }
            Meaning::Value(global) => {
                let mut reader = Function::new("read global", TypeId::ANY, Span::NONE);
                reader.add_parameter("index", TypeId::UINT32);
                let reader = self.generate(reader, |this| {
                    Ok(this.coerce_built_in(global.clone(), TypeId::ANY)?.unwrap_or(this.zero(TypeId::ANY, Span::NONE)))
                })?;
                let reader = Constant::Object(self.function_object(reader));
                let is_constant = self.immutability(global).is_some();
                (vec![("__reader", reader), ("__isConstant", Constant::boolean(is_constant))], Some(global.ty))
            }
            &Meaning::Capture { index, is_constant } => {
                let fields = vec![
                    ("__index", Constant::Integer(index as i64)),
                    ("__isConstant", Constant::boolean(is_constant)),
                ];
                (fields, site.capture_types.get(index).copied())
            }
        };
        Ok((Constant::Object(self.standard_object("SharedVariable", &fields)?), ty))
    }

    /// An `Array` of the `Code` and nil, or of nil and why the tree is none.
    pub(super) fn code_from_tree(&mut self, class: TypeId, tree: &Constant, at: Span) -> Outcome<Constant> {
        let outcome = self.trial(|this| {
            let outer = std::mem::replace(&mut this.macros.lifting.is_rebuilding, true);
            let lambda = this.node_of(tree, at);
            this.macros.lifting.is_rebuilding = outer;
            let (lambda, env) = (lambda?, this.environments.file(false));
            if !matches!(this.ast[lambda].kind, NodeKind::Lambda { .. }) {
                return this.fail(at, "the tree of a `Code` must be an `ASTLambdaNode`");
            }
            // At the top level, the body would be checked only later.
            let code = this.deferring(|this| this.analyze_as(lambda, env, class))?;
            let code = this.force_if_eager(code)?;
            this.as_object(code)
        })?;
        let outcome = match outcome {
            Ok(code) => [code, Constant::Zero],
            Err(message) => [Constant::Zero, self.string_object(&message)?],
        };
        self.array_object(&outcome)
    }

    /// While a tree becomes a `Code`, a captured constant keeps its type and its identity, and a variable stays shared.
    pub(super) fn rebuild_capture(&mut self, class: &str, node: ObjectId, span: Span) -> Outcome<Option<NodeKind>> {
        if !self.macros.lifting.is_rebuilding {
            return Ok(None);
        }
        match class {
            "Literal" => {
                let (value, ty) = (self.field(node, "value"), self.field(node, "analyzedType"));
                let Some(ty) = self.as_type(&ty) else { return Ok(None) };
                let (exact, types) = (self.exact(value, span), &self.program.types);
                let value = match exact.ty {
                    has if has == ty => exact,
                    has if types.is_managed(ty) && (has == TypeId::NIL || types.is_subtype(has, ty)) => {
                        self.widen(exact, ty)
                    }
                    _ => return Ok(None),
                };
                let node = self.embed(value);
                Ok(Some(self.ast[node].kind))
            }
            "IdentifierReference" => {
                let Some(accessor) = self.accessor_for(node, span) else { return Ok(None) };
                let (callee, arguments) = (self.embed(accessor), self.ast.add_list(&[]));
                Ok(Some(NodeKind::Apply { callee, arguments, keyword: false }))
            }
            _ => Ok(None),
        }
    }

    /// A closure that answers the place of the captured variable that an identifier names.
    fn accessor_for(&mut self, identifier: ObjectId, span: Span) -> Option<Expr> {
        let Constant::Object(variable) = self.field(identifier, "binding") else { return None };
        if !self.is_library_subtype(self.class_of(variable), "SharedVariable") {
            return None;
        }
        let Constant::Object(reader) = self.field(variable, "__reader") else { return None };
        let (model, index) = (self.machine.function_of(reader)?, word(&self.field(variable, "__index"))?);
        let mut value = self.macros.lifting.readers.get(&model)?.get(index as usize)?.clone();
        let mut accessor = Function { parameters: Vec::new(), ..self.program.functions[model].clone() };
        // The reader's own test of its refs comes first.
        let mut steps = match accessor.body.take()?.kind {
            ExprKind::Block(parts) => parts[..parts.len() - 1].to_vec(),
            _ => Vec::new(),
        };
        if self.is_place(&value) && steps.is_empty() {
            let ty = self.program.types.intern(TypeKind::Ref(value.ty));
            value = value.wrap(ExprKind::RefOf, ty);
        }
        accessor.result = value.ty;
        steps.push(value);
        accessor.body = Some(Expr::block(steps, span));
        let ty = self.program.types.intern(TypeKind::Function(accessor.signature()));
        let accessor = self.add_finished(accessor);
        Some(Expr::constant(Constant::Object(self.machine.closure_like(reader, ty, accessor)), ty, span))
    }
}
