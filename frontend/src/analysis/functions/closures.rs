//! Functions as values: closure literals, and the functions that a declaration names.

use super::{Header, Parameter, Receiver};
use crate::analysis::errors::count_of;
use crate::analysis::names::frame::{FrameKind, after};
use crate::analysis::prelude::*;
use std::rc::Rc;

impl Compiler {
    pub(in crate::analysis) fn closure_type(&mut self, function: FunctionId) -> TypeId {
        self.program.types.intern(TypeKind::Function(self.program.functions[function].signature()))
    }

    /// The one closure of a function with no captures.
    pub(in crate::analysis) fn function_object(&mut self, function: FunctionId) -> ObjectId {
        let ty = self.closure_type(function);
        *self.functions.info[function].closure.get_or_insert_with(|| self.machine.closure(ty, function))
    }

    pub(in crate::analysis) fn function_value(&mut self, function: FunctionId, span: Span) -> Expr {
        Expr::constant(Constant::Object(self.function_object(function)), self.closure_type(function), span)
    }

    pub(in crate::analysis) fn closure_flags(&self, closure: ObjectId) -> Flags {
        let declared = self.machine.function_of(closure).map(|function| self.functions.info[function].flags);
        declared.unwrap_or_default() | self.functions.closure_flags.get(&closure).copied().unwrap_or_default()
    }

    pub(in crate::analysis) fn lambda_header(&mut self, node: NodeId) -> Outcome<Option<Header>> {
        let NodeKind::Lambda { parameters, variadic, result, body } = self.ast[node].kind else { return Ok(None) };
        let parameters = self.nodes(parameters).into_iter().map(|parameter| match self.ast[parameter].kind {
            NodeKind::Parameter { for_all: true, .. } => {
                self.fail_with_help(self.ast[parameter].span, "a type parameter cannot be implicit", "drop the `*`")
            }
            NodeKind::Parameter { name, ty, .. } => Ok(Parameter { name: self.binder(name)?, ty }),
            _ => Ok(Parameter { name: self.binder(parameter)?, ty: None }),
        });
        let parameters = parameters.collect::<Outcome<Vec<_>>>()?;
        let variadic = variadic && !parameters.is_empty();
        let frame = self.frames.top();
        let name = if frame.kind == FrameKind::Script { "closure".into() } else { frame.function.name.clone() };
        let (span, body) = (self.ast[node].span, Some(body));
        Ok(Some(Header { name, span, flags: Flags::NONE, parameters, variadic, result, body }))
    }

    pub(in crate::analysis) fn analyze_lambda(&mut self, node: NodeId, env: Env, expected: Expected) -> Outcome<Expr> {
        if let Some(ty) = expected.and_then(|ty| self.macros.lifting.function_type(ty)) {
            return self.lift(node, env, Some(ty));
        }
        let function = self.declare_lambda(node, env, expected)?;
        self.closure_value(function)
    }

    pub(in crate::analysis) fn declare_lambda(
        &mut self,
        node: NodeId,
        env: Env,
        expected: Expected,
    ) -> Outcome<FunctionId> {
        let header = self.lambda_header(node)?.expect("a closure literal");
        let model = expected.and_then(|ty| self.program.types.signature(ty)).cloned();
        if let Some(model) = model.as_ref().filter(|model| model.parameters.len() != header.parameters.len()) {
            let (wanted, has) = (count_of(model.parameters.len(), "parameter"), header.parameters.len());
            return self.fail(header.span, format!("expected a closure with {wanted}, but this has {has}"));
        }
        let function = self.declare_function(Rc::new(header), env, Receiver::None, model.as_ref())?;
        self.functions.info[function].is_literal = true;
        Ok(function)
    }

    /// Analyses a function where it stands, so that it can capture. At the top level there is nothing to capture.
    pub(in crate::analysis) fn closure_value(&mut self, function: FunctionId) -> Outcome<Expr> {
        let span = self.program.functions[function].span;
        if self.is_eager() {
            self.check_later(function)?;
            return Ok(self.function_value(function, span));
        }
        let captures = self.analyze_body(function, FrameKind::Closure)?;
        if captures.is_empty() {
            return Ok(self.function_value(function, span));
        }
        let ty = self.closure_type(function);
        Ok(Expr::new(ExprKind::Closure { function, captures }, ty, span))
    }

    /// `function name(...) := ...`, and its kin with no receiver.
    pub(in crate::analysis) fn define_function(
        &mut self,
        name: Option<Binder>,
        header: Header,
        env: Env,
        expected: Expected,
    ) -> Outcome<Expr> {
        let (flags, span, body) = (header.flags, header.span, header.body);
        if body.is_none() && flags.any(Flags::TEMPLATE) {
            return self.fail(span, "this template has no body");
        }
        if header.variadic && flags.any(Flags::TEMPLATE) {
            return self.fail(span, "a template cannot take `...`");
        }
        if body.is_none() && !flags.any(Flags::EXTERN_C) {
            return self.fail_with_help(
                span,
                "this function has no body",
                "add `:=` and a body, or import it with `externC`",
            );
        }
        if let Some(name) = name.filter(|_| self.is_library(env) && self.is_eager()) {
            let dormant = self.functions.dormant.push((Rc::new(header), env, None));
            return self.bind_declared(env, name, flags, Binding::Dormant(dormant)).map(|()| Expr::void(span));
        }
        let function = self.declare_function(Rc::new(header), env, Receiver::None, None)?;
        let may_capture =
            !self.is_eager() && !flags.any(Flags::MACRO | Flags::TEMPLATE | Flags::EXTERN_C | Flags::PUBLIC);
        let captures = match body {
            Some(body) if may_capture => !self.variables_mentioned(body, env)?.is_empty(),
            _ => false,
        };
        let Some(name) = name else { return self.closure_value(function) };
        if captures {
            return self.define_local_closure(name, function, env, expected);
        }
        let value = self.function_value(function, span);
        self.bind_declared(env, name, flags, Binding::Value(value.clone()))?;
        if may_capture {
            self.analyze_function(function)?;
        } else if !flags.any(Flags::TEMPLATE) {
            self.check_later(function)?;
        }
        Ok(value)
    }

    pub(in crate::analysis) fn wake(&mut self, binding: Binding) -> Outcome<Binding> {
        let Binding::Dormant(id) = binding else { return Ok(binding) };
        let (header, env, known) = self.functions.dormant[id].clone();
        let function = match known {
            Some(function) => function,
            None => self.with_origin(None, |this| this.declare_function(header, env, Receiver::None, None))?,
        };
        self.functions.dormant[id].2 = Some(function);
        Ok(Binding::Value(self.function_value(function, Span::NONE)))
    }

    fn define_local_closure(
        &mut self,
        name: Binder,
        function: FunctionId,
        env: Env,
        expected: Expected,
    ) -> Outcome<Expr> {
        let ty = self.closure_type(function);
        let local = self.new_local(self.name(name.symbol), ty, true);
        self.frames.top_mut().read_only.insert(local);
        self.bind(env, name, self.local_binding(local))?;
        let closure = self.closure_value(function)?;
        let (variable, mut steps) = (Expr::local(local, ty, name.span), Vec::new());
        let defined = if self.frames.top().shared.contains(&local) {
            // It calls itself, so its variable must exist before it does.
            steps.push(self.declare_loosely(local, self.zero(ty, name.span)));
            Expr::assign(variable.clone(), closure, name.span)
        } else {
            self.frames.top_mut().function.locals[local].mutable = false;
            self.declare_loosely(local, closure)
        };
        if expected == Some(TypeId::VOID) {
            return Ok(after(steps, defined));
        }
        steps.push(defined);
        Ok(after(steps, variable))
    }
}
