//! The messages of types and namespaces that are known at compile time.

use crate::analysis::classes::MAX_VALUE_SIZE;
use crate::analysis::prelude::*;
use crate::analysis::script::constants::word;

/// A type's name spells out all its parts, so this bounds both how deep they nest and how often they repeat.
const MAX_NAME_LENGTH: usize = 10_000;

impl Compiler {
    pub(super) fn send_to_type(&mut self, ty: TypeId, send: &mut Send) -> Outcome<Option<Expr>> {
        let (span, name) = (send.span, send.name.clone());
        if let Some(&(_, value)) = self.enum_members(ty).iter().find(|(member, _)| *member == name) {
            return Ok(Some(Expr::integer(value, ty, span)));
        }
        if let Some(derived) = self.derived_type(ty, &name, span)? {
            return Ok(Some(self.type_value(derived, span)));
        }
        let (base, qualifiers) = self.unqualified(ty);
        let (range, scalar) = (self.range_of(base), self.program.types.scalar(base));
        Ok(Some(match (&*name, range, scalar) {
            ("new" | "basicNew", ..) if self.inherits_from_root(ty, send)? => {
                self.create(ty, None, &*name == "new", send)?
            }
            ("=>", ..) => {
                let parameter = self.type_value(ty, span);
                let parameter = self.embed(parameter);
                self.analyze_function_type(&[parameter], send)?
            }
            ("[]:", ..) => {
                let length = self.analyze_value(send.arguments[0], send.env)?;
                let Some(count) = self.constant_integer(&length) else {
                    let receiver = self.type_value(ty, span);
                    return self.put_back(length, receiver, send).map(|_| None);
                };
                let array = self.fixed_array_type(ty, u64::try_from(count).ok(), length.span)?;
                self.type_value(array, span)
            }
            ("aligned:", ..) => {
                let alignment = self.analyze_alignment(send.arguments[0], send.env)?;
                let aligned = self.qualify(base, Qualifiers { alignment, ..qualifiers });
                self.type_value(aligned, span)
            }
            ("valueSize" | "valueAlignment", ..) => {
                self.require_complete(base, span)?;
                let layout = self.program.layouts().of(ty);
                self.size(if &*name == "valueSize" { layout.size } else { layout.alignment } as usize, span)
            }
            ("minimumValue", Some((least, _)), _) => Expr::integer(least as i64, base, span),
            ("maximumValue", Some((_, most)), _) => Expr::integer(most as i64, base, span),
            ("minimumValue" | "maximumValue", _, Some(Scalar::Float { bits })) => {
                let most = if bits == 32 { f32::MAX.into() } else { f64::MAX };
                Expr::constant(Constant::float(if &*name == "maximumValue" { most } else { -most }), base, span)
            }
            ("isSigned", _, Some(_)) => {
                Expr::boolean(range.is_none_or(|(least, _)| least < 0) && base != TypeId::BOOLEAN, span)
            }
            ("__parameterCount", ..) => {
                self.size(self.program.types.signature(base).map_or(0, |it| it.parameters.len()), span)
            }
            ("__parameterType:", ..) => {
                let position = self.evaluate(send.arguments[0], send.env, Some(TypeId::UINT8))?;
                let position = position.as_constant().and_then(word).unwrap_or_default() as usize;
                let parameter = self.program.types.signature(base).and_then(|it| it.parameters.get(position));
                self.type_value(parameter.copied().unwrap_or(TypeId::VOID), span)
            }
            ("bitCount", _, Some(Scalar::Integer { bits, .. } | Scalar::Float { bits })) => {
                self.size(bits.into(), span)
            }
            ("value:", ..) if let Some(number) = self.classes.info(base).representation => {
                let value = self.analyze_argument(send, 0, number)?;
                self.convert(value, base)
            }
            ("value:", ..) if !self.is_numeric(base) && range.is_some() => {
                let TypeKind::Enum { base: number, .. } = self.program.types[base].kind else {
                    unreachable!("an enum")
                };
                let value = self.analyze_argument(send, 0, number)?;
                self.convert(value, base)
            }
            ("values", ..) if !self.is_numeric(base) && range.is_some() => {
                let members = self
                    .enum_members(base)
                    .iter()
                    .map(|&(_, value)| self.widen(Expr::integer(value, base, span), TypeId::ANY));
                self.new_filled("Array", members.collect(), span)?
            }
            ("isSubtypeOf:" | "lookupSelector:" | ">>", ..) => return self.fold_reflection(ty, send),
            _ => return Ok(None),
        }))
    }

    /// Whether a class-side selector still means what the library's root says.
    fn inherits_from_root(&mut self, ty: TypeId, send: &Send) -> Outcome<bool> {
        let (metatype, root) = (self.metatype(ty), self.metatype(TypeId::UNTYPED));
        let mut below_root = self.program.types.ancestry(metatype).take_while(|&each| each != root).collect::<Vec<_>>();
        below_root
            .retain(|&each| self.classes.info(each).instance.is_some_and(|it| self.classes.info(it).span.is_some()));
        for each in below_root {
            if self.own_method(each, send.selector, crate::analysis::methods::dispatch::Family::All)?.is_some() {
                return Ok(false);
            }
        }
        Ok(true)
    }

    fn fold_reflection(&mut self, ty: TypeId, send: &mut Send) -> Outcome<Option<Expr>> {
        let argument = self.preview_argument(send, TypeId::ANY)?;
        let selector = argument.as_constant().and_then(|selector| self.as_symbol(selector));
        match (&*send.name, self.constant_type(&argument), selector) {
            ("isSubtypeOf:", Some(other), _) => {
                Ok(Some(Expr::boolean(self.program.types.is_subtype(ty, other), send.span)))
            }
            ("lookupSelector:" | ">>", _, Some(selector)) => {
                let method = self.method_object(ty, selector)?;
                Ok(Some(self.exact(method, send.span)))
            }
            _ => {
                let receiver = self.type_value(ty, send.span);
                self.put_back(argument, receiver, send).map(|_| None)
            }
        }
    }

    fn qualify(&mut self, base: TypeId, qualifiers: Qualifiers) -> TypeId {
        if qualifiers == Qualifiers::default() {
            base
        } else {
            self.program.types.intern(TypeKind::Qualified { base, qualifiers })
        }
    }

    /// `T pointer` and its kin.
    pub(in crate::analysis) fn derived_type(
        &mut self,
        ty: TypeId,
        selector: &str,
        span: Span,
    ) -> Outcome<Option<TypeId>> {
        let (base, qualifiers) = self.unqualified(ty);
        let kind = match (selector, self.program.types[base].kind.clone()) {
            ("pointer" | "memberPointer" | "ref" | "tempRef" | "memberRef", TypeKind::Ref(_)) => {
                return self.fail(
                    span,
                    format!("a `ref` has no address of its own, so there is no `{} {selector}`", self.type_name(ty)),
                );
            }
            ("pointer" | "memberPointer", TypeKind::Function(signature)) => TypeKind::FunctionPointer(signature),
            ("pointer" | "memberPointer", _) => {
                self.require_raw(base, span)?;
                TypeKind::Pointer { to: base, qualifiers }
            }
            ("ref" | "tempRef" | "memberRef", _) => TypeKind::Ref(base),
            ("const", _) => return Ok(Some(self.qualify(base, Qualifiers { constant: true, ..qualifiers }))),
            ("volatile", _) => return Ok(Some(self.qualify(base, Qualifiers { volatile: true, ..qualifiers }))),
            ("class", _) => return Ok(Some(self.metatype(ty))),
            ("resultType", TypeKind::Function(signature) | TypeKind::FunctionPointer(signature)) => {
                return Ok(Some(signature.result));
            }
            ("elementType", TypeKind::Array { element, .. }) => return Ok(Some(element)),
            ("baseType", TypeKind::Pointer { to, .. } | TypeKind::Ref(to) | TypeKind::Enum { base: to, .. }) => {
                return Ok(Some(to));
            }
            _ => return Ok(None),
        };
        self.compose_type(kind, span).map(Some)
    }

    fn compose_type(&mut self, kind: TypeKind, span: Span) -> Outcome<TypeId> {
        let ty = self.program.types.intern(kind);
        if self.program.types[ty].name.len() > MAX_NAME_LENGTH {
            return self.fail(span, format!("this type is too complex: its name takes over {MAX_NAME_LENGTH} bytes"));
        }
        Ok(ty)
    }

    /// A new number type that is held as `model` is, and mixes with no other.
    pub(in crate::analysis) fn distinct_type(&mut self, model: TypeId, name: Name, span: Span) -> Outcome<TypeId> {
        let shape = &self.program.types[model];
        let (TypeKind::Integer { .. } | TypeKind::Float { .. }, Some(above)) = (&shape.kind, shape.supertype) else {
            return self.fail(span, format!("`{}` is no fixed-width integer or float", self.type_name(model)));
        };
        let ty = self.new_type(name, shape.kind.clone(), above, span);
        self.classes.info_mut(ty).representation = Some(self.representation(model));
        Ok(ty)
    }

    /// The built-in number type behind a distinct one. Any other type is its own.
    pub(in crate::analysis) fn representation(&self, ty: TypeId) -> TypeId {
        self.classes.info(ty).representation.unwrap_or(ty)
    }

    /// The qualifiers of an array's elements become those of the array.
    pub(in crate::analysis) fn fixed_array_type(
        &mut self,
        element: TypeId,
        length: Option<u64>,
        span: Span,
    ) -> Outcome<TypeId> {
        let (element, qualifiers) = self.unqualified(element);
        let Some(length) = length.filter(|&length| length <= MAX_VALUE_SIZE) else {
            return self.fail(span, format!("an array's length must be from 0 to {MAX_VALUE_SIZE}"));
        };
        self.require_complete(element, span)?;
        if self.referent(element).is_some() || self.program.layouts().of(element).size == 0 {
            return self.fail(span, format!("`{}` cannot be an array's element", self.type_name(element)));
        }
        if length == 0 {
            self.require_raw(element, span)?;
        }
        let array = self.compose_type(TypeKind::Array { element, length }, span)?;
        self.require_modest_size(array, span)?;
        Ok(self.qualify(array, qualifiers))
    }

    /// `(A, B) => R`.
    pub(super) fn analyze_function_type(&mut self, parameters: &[NodeId], send: &Send) -> Outcome<Expr> {
        let is_ellipsis = |node: NodeId| self.is_identifier(node, "...");
        let variadic = parameters.len() > 1 && is_ellipsis(parameters[parameters.len() - 1]);
        let parameters =
            parameters[..parameters.len() - usize::from(variadic)].iter().map(|&ty| self.analyze_type(ty, send.env));
        let (parameters, result) =
            (parameters.collect::<Outcome<_>>()?, self.analyze_type(send.arguments[0], send.env)?);
        let ty = self.compose_type(TypeKind::Function(Signature { parameters, result, variadic }), send.span)?;
        Ok(self.type_value(ty, send.span))
    }

    /// `definition:` and `extend:`. In a function, they take effect when it runs.
    pub(super) fn send_definition(&mut self, owner: Expr, send: &Send) -> Outcome<Expr> {
        if !self.is_eager() {
            let Some(node) = send.node.filter(|_| send.receiver_node.is_some()) else {
                return self.fail(send.span, format!("in a function, `{}` cannot be part of a cascade", send.name));
            };
            let needed = self.variables_mentioned(node, send.env)?;
            return self.evaluate_when_run(node, send.env, needed);
        }
        match self.constant_type(&owner) {
            Some(ty) => self.run_definition(self.unqualified(ty).0, send.arguments[0], send.env)?,
            None if self.namespace_prefix(&owner).is_some() => {
                self.run_in_namespace(&owner, send.arguments[0], send.env)?
            }
            None => return self.require_type(&owner).map(|_| owner),
        }
        Ok(owner)
    }

    /// `Geometry area` is `Geometry::area`.
    pub(super) fn send_to_namespace(&mut self, namespace: &Expr, send: &Send) -> Outcome<Option<Expr>> {
        let prefix = self.namespace_prefix(namespace).expect("a namespace");
        let name =
            Binder { symbol: self.intern(&format!("{prefix}::{}", send.name)), scopes: Scopes::NONE, span: send.span };
        if self.lookup_global(send.env, name.symbol)?.is_none() {
            if self.find_method(namespace.ty, send.selector, false)?.is_some() {
                return Ok(None);
            }
            let error = Diagnostic::error(send.selector_span, format!("`{prefix}` has no public `{}`", send.name));
            let names = self.environments.user_publics.keys().map(|&symbol| self.name(symbol));
            let members =
                names.filter_map(|name| Some(name.strip_prefix(&*prefix)?.strip_prefix("::")?.into())).collect();
            return Err(self.report_missing(error, &send.name, members));
        }
        let mut node = self.identifier(name);
        if !send.arguments.is_empty() {
            let arguments = self.ast.add_list(&send.arguments);
            node = self.ast.add(NodeKind::Apply { callee: node, arguments, keyword: true }, send.span);
        }
        self.analyze(node, send.env, send.expected).map(Some)
    }
}
