//! The body of a function that has a `c:` clause: a call of the import that its text defines.

use super::Clauses;
use crate::analysis::expression::coercion::failure;
use crate::analysis::functions::FunctionInfo;
use crate::analysis::names::frame::after;
use crate::analysis::prelude::*;
use smelt_tast::{Linkage, Piece, Template};
use std::sync::Arc;

impl Compiler {
    pub(super) fn analyze_c_primitive(&mut self, clauses: Clauses, env: Env) -> Outcome<Expr> {
        let Function { result, span, .. } = self.frames.top().function;
        let template = self.c_template(clauses, env)?;
        let in_c = self.call_template(template)?;
        let Some(fallback) = clauses.fallback else { return Ok(in_c) };
        let in_sysmel = self.analyze_scope(fallback, env, Some(result))?;
        let through_c = Expr::primitive(Primitive::ThroughC, Vec::new(), TypeId::BOOLEAN, span);
        Ok(Expr::choose(through_c, in_c, in_sysmel, result, span))
    }

    /// The top frame's parameters. A struct's `self` is a copy.
    fn hole_values(&self) -> Vec<Expr> {
        let function = &self.frames.top().function;
        let is_receiver = |position: usize| position == 0 && &*function.locals[function.parameters[0]].name == "self";
        let value = |(position, value): (usize, Expr)| match self.referent(value.ty) {
            Some(_) if is_receiver(position) => self.dereference(value),
            _ => value,
        };
        self.parameter_values(function.span).into_iter().enumerate().map(value).collect()
    }

    fn c_template(&mut self, clauses: Clauses, env: Env) -> Outcome<Template> {
        let function = &self.frames.top().function;
        let names: Vec<Name> = function.parameters.iter().map(|&local| function.locals[local].name.clone()).collect();
        let (result, span, mut met) = (function.result, self.ast[clauses.text].span, Vec::new());
        let text = self.c_text(clauses.text, env)?;
        let pieces = self.c_pieces(&text, &names, span)?;
        let (values, mut holes, mut loop_body) = (self.hole_values(), Vec::new(), None);
        for (position, (name, value)) in std::iter::zip(names, &values).enumerate() {
            let view = match self.program.types[value.ty].kind.clone() {
                TypeKind::Function(body) if position + 1 == values.len() => {
                    if !pieces.iter().any(|piece| matches!(piece, Piece::Hole(hole) if *hole == position)) {
                        let help = format!("run it with `if (!${name}(...)) break;`");
                        return self.fail_with_help(span, format!("this C text never calls `${name}`"), help);
                    }
                    loop_body = Some(position);
                    self.loop_body_view(&name, body, &mut met)?
                }
                _ => self.value_view(value.ty, &format!("`{name}`"), &mut met)?,
            };
            holes.push((name, view));
        }
        let result = match result {
            TypeId::VOID | TypeId::NEVER => TypeId::VOID,
            _ => self.value_view(result, "the result", &mut met)?,
        };
        let (mut headers, mut opaque_sizes) = (Vec::new(), Vec::new());
        for ty in met {
            let declared = self.c_forms.types[&ty].clone();
            let view = self.c_view(ty, &mut Vec::new()).expect("it is opaque");
            headers.extend(declared.headers.iter().cloned());
            opaque_sizes.push((view, self.program.layouts().of(ty).size, declared.span));
        }
        headers.extend(self.c_headers(clauses.headers, env)?);
        Ok(Template { pieces, span, holes, loop_body, result, headers, opaque_sizes })
    }

    fn value_view(&mut self, ty: TypeId, what: &str, met: &mut Vec<TypeId>) -> Outcome<TypeId> {
        if let Some(view) = self.c_view(ty, met).filter(|&view| view != TypeId::VOID) {
            return Ok(view);
        }
        let help = match self.program.types[ty].kind {
            TypeKind::Struct(_) | TypeKind::Array { .. } | TypeKind::Ref(_) => "pass its address",
            TypeKind::Function(_) => "only the last parameter can be a closure",
            _ => "C text takes and answers numbers, characters, Booleans, enums, pointers and C types",
        };
        let message = format!("{what} has the type `{}`, which C text cannot use", self.type_name(ty));
        self.fail_with_help(self.frames.top().function.span, message, help)
    }

    fn loop_body_view(&mut self, name: &str, body: Signature, met: &mut Vec<TypeId>) -> Outcome<TypeId> {
        if body.result != TypeId::BOOLEAN {
            let message = format!("the closure `{name}` must answer a `Boolean`, which says whether to go on");
            return self.fail(self.frames.top().function.span, message);
        }
        let what = format!("a parameter of `{name}`");
        let parameters = body.parameters.iter().map(|&ty| self.value_view(ty, &what, met)).collect::<Outcome<_>>()?;
        Ok(self.program.types.intern(TypeKind::FunctionPointer(Signature { parameters, ..body })))
    }

    fn call_template(&mut self, template: Template) -> Outcome<Expr> {
        let Function { ref name, result, span, .. } = self.frames.top().function;
        let stem: String = name.chars().map(|c| if c.is_ascii_alphanumeric() { c } else { '_' }).collect();
        let (comment, mut steps, mut arguments, mut loops) = (name.clone(), Vec::new(), Vec::new(), false);
        for value in self.hole_values() {
            arguments.push(match self.program.types[value.ty].kind {
                TypeKind::Function(_) => {
                    let callback = self.loop_callback(value.ty, span)?;
                    steps.push(self.call_library("__enterCLoop", vec![value], span)?);
                    loops = true;
                    callback
                }
                _ if self.is_c_type(value.ty) => self.opaque_copy(value, &mut steps)?.1,
                _ => {
                    let crossing = self.crossing_type(value.ty);
                    self.same_bits(value, crossing)
                }
            });
        }
        let mut answer = None;
        if self.is_c_type(result) {
            let (place, address) = self.opaque_copy(self.zero(result, span), &mut steps)?;
            arguments.push(address);
            answer = Some(place);
        }
        self.c_forms.imports += 1;
        let returned = if answer.is_some() { TypeId::VOID } else { self.crossing_type(result) };
        let mut import = Function::new(format!("smelt_c_{stem}_{}", self.c_forms.imports), returned, span);
        arguments.iter().for_each(|argument| _ = import.add_parameter("", argument.ty));
        (import.linkage, import.comment, import.template) = (Linkage::Import, Some(comment), Some(Arc::new(template)));
        let import = self.add_function(import, FunctionInfo::done());

        let call = Expr::call(import, arguments, returned, span);
        if returned == TypeId::VOID {
            steps.push(call);
        } else {
            let call = if loops { self.store(call, false, &mut steps) } else { call };
            answer = Some(self.same_bits(call, result));
        }
        if loops {
            steps.push(self.call_library("__leaveCLoop", Vec::new(), span)?);
        }
        let end = match result {
            TypeId::NEVER => failure(Check::Other, "C text returned from a function whose result is `Never`", span),
            _ => answer.unwrap_or(Expr::void(span)),
        };
        Ok(after(steps, end))
    }

    /// What an import takes or answers in place of a type that C text can use.
    fn crossing_type(&mut self, ty: TypeId) -> TypeId {
        self.erased(ty).unwrap_or_else(|| self.program.types.pointer(TypeId::VOID))
    }

    fn same_bits(&self, value: Expr, to: TypeId) -> Expr {
        if self.program.types.scalar(to).is_some() { self.convert(value, to) } else { self.bit_cast(value, to) }
    }

    /// A new variable that holds an opaque value, and its untyped address.
    fn opaque_copy(&mut self, value: Expr, steps: &mut Vec<Expr>) -> Outcome<(Expr, Expr)> {
        let place = self.store(value, true, steps);
        let (address, untyped) = (self.raw_address(place.clone())?, self.crossing_type(place.ty));
        Ok((place, self.bit_cast(address, untyped)))
    }

    /// The address of what C calls for a turn of the innermost C loop, whose body has the type `closure`. An unwinding
    /// stops there, and goes on once C has returned.
    fn loop_callback(&mut self, closure: TypeId, span: Span) -> Outcome<Expr> {
        let wanted = self.program.types.signature(closure).expect("it is a closure").parameters.clone();
        let mut function = Function::new(format!("{}_turn", self.frames.top().function.name), TypeId::BOOLEAN, span);
        wanted.iter().for_each(|&ty| _ = function.add_parameter("item", self.crossing_type(ty)));
        let ty = self.program.types.intern(TypeKind::FunctionPointer(function.signature()));
        let callback = self.generate(function, |this| {
            let mut arguments = Vec::new();
            for (value, ty) in std::iter::zip(this.parameter_values(span), wanted) {
                let pointer = this.program.types.pointer(ty);
                arguments.push(match this.is_c_type(ty) {
                    true => this.bit_cast(value, pointer).wrap(ExprKind::Deref, ty),
                    false => this.same_bits(value, ty),
                });
            }
            let callee = Box::new(this.call_library("__cLoopBody", Vec::new(), span)?.wrap(ExprKind::Cast, closure));
            let turn = Expr::new(ExprKind::Apply { callee, arguments, checked: true }, TypeId::BOOLEAN, span);
            let body = Box::new(this.call_library("__endCTurn", vec![turn], span)?);
            let landing = Box::new(this.call_library("__abandonCTurn", Vec::new(), span)?);
            let attempt = Expr::new(ExprKind::Try { body, landing }, TypeId::BOOLEAN, span);
            let begins = this.call_library("__beginCTurn", Vec::new(), span)?;
            Ok(Expr::choose(begins, attempt, Expr::boolean(false, span), TypeId::BOOLEAN, span))
        })?;
        Ok(Expr::constant(Constant::Function(callback), ty, span))
    }
}
