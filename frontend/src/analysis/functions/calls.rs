//! Calls: of functions, closures, function pointers and macros.

use super::State;
use crate::analysis::errors::count_of;
use crate::analysis::expression::coercion::is_dynamic;
use crate::analysis::names::frame::after;
use crate::analysis::prelude::*;
use crate::eval;
use smelt_tast::Linkage;

/// What a call's arguments must become.
pub(in crate::analysis) struct Callee {
    pub name: Name,
    pub signature: Signature,
    /// The function whose parameters these are, and whether that very one will run.
    pub model: Option<FunctionId>,
    pub direct: bool,
    /// Its `...` is C's.
    pub is_c: bool,
}

impl Compiler {
    pub(in crate::analysis) fn analyze_application(
        &mut self,
        node: NodeId,
        env: Env,
        expected: Expected,
    ) -> Outcome<Expr> {
        let NodeKind::Apply { callee, arguments, .. } = self.ast[node].kind else { unreachable!("an application") };
        let (arguments, span) = (self.nodes(arguments), self.ast[node].span);
        let callee = if let NodeKind::Identifier(selector) = self.ast[callee].kind {
            let name = self.binder(callee)?;
            match self.resolve_name(env, name)? {
                Binding::Form(form) => {
                    let call = self.new_send(selector, arguments, env, span);
                    return self
                        .apply_form(form, &Send { node: Some(node), expected, selector_span: name.span, ..call });
                }
                Binding::Value(value) if let Some(it) = self.as_syntax_binding(&value) => {
                    return self.expand_binding(it, node, env, expected);
                }
                Binding::Syntax(_) => self.analyze_link_head(callee, env, None)?,
                binding => self.value_of(binding, name, env)?,
            }
        } else {
            self.analyze_link_head(callee, env, None)?
        };
        let callee = self.force_if_eager(callee)?;
        match self.constant_object(&callee).filter(|&closure| self.closure_flags(closure).any(Flags::MACRO)) {
            Some(closure) => self.expand_macro(closure, node, &arguments, env, expected),
            None => match self.hook_application(self.sharpen(callee), node, env, expected)? {
                Ok(result) => Ok(result),
                Err(callee) => self.apply(callee, &arguments, env, span),
            },
        }
    }

    pub(in crate::analysis) fn apply(
        &mut self,
        callee: Expr,
        arguments: &[NodeId],
        env: Env,
        span: Span,
    ) -> Outcome<Expr> {
        let callee = self.sharpen(callee);
        let callee = match self.apply_code(callee, arguments, env, span)? {
            Ok(result) => return Ok(result),
            Err(callee) => callee,
        };
        // Inside a template, its name is the type that it is making.
        let template = self.constant_type(&callee).and_then(|ty| self.classes.info(ty).template);
        if let Some(function) = template.or_else(|| self.constant_function(&callee)) {
            let info = &self.functions.info[function];
            if info.flags.any(Flags::TEMPLATE) {
                return self.apply_template(function, arguments, env, span);
            }
            if self.program.functions[function].captures.is_empty() {
                if !info.dependencies.is_empty() {
                    return self.apply_dependent(function, arguments, env, span);
                }
                let pure = self.constant_object(&callee).is_some_and(|it| self.closure_flags(it).any(Flags::PURE));
                return self.call_function(function, None, arguments, env, span, pure);
            }
        }
        if let Some(signature) = self.program.types.signature(callee.ty).cloned() {
            let is_c = matches!(self.program.types[callee.ty].kind, TypeKind::FunctionPointer(_));
            let called = Callee { name: "this function".into(), signature, model: None, direct: false, is_c };
            let mut steps = Vec::new();
            let mut arguments = self.prepare_arguments(&called, vec![callee], 1, arguments, env, span, &mut steps)?;
            let kind = ExprKind::Apply { callee: Box::new(arguments.remove(0)), arguments, checked: !is_c };
            return self.finish_call(steps, Expr::new(kind, called.signature.result, span));
        }
        if is_dynamic(callee.ty) || callee.ty == TypeId::FUNCTION {
            return self.send_dynamically(callee, "()", arguments, env, span);
        }
        if callee.ty == TypeId::NEVER {
            return Ok(callee);
        }
        let selector = self.intern("applyWithArguments:");
        if self.find_method(callee.ty, selector, false)?.is_none() {
            let error =
                Diagnostic::error(callee.span, format!("this is {}, which cannot be called", self.describe(&callee)));
            let quoted = self.is_library_subtype(callee.ty, "ASTNode");
            let on_new_line =
                self.program.sources.files[span.file].text.get(callee.span.end as usize..span.end as usize);
            let error =
                if quoted { error.help("a quote covers one term: put the whole call in parentheses") } else { error };
            let lacks_dot = on_new_line.is_some_and(|rest| rest.trim_start_matches([' ', '\r']).starts_with('\n'));
            return Err(self.report(if lacks_dot { error.help("is a `.` missing after it?") } else { error }));
        }
        let arguments = self.ast.add_list(arguments);
        let packed = self.ast.add(NodeKind::Array(arguments), span);
        self.send(callee, self.new_send(selector, vec![packed], env, span))
    }

    pub(in crate::analysis) fn describe(&self, value: &Expr) -> String {
        match self.constant_type(value) {
            Some(ty) => format!("the type `{}`", self.type_name(ty)),
            None => format!("of type `{}`", self.type_name(value.ty)),
        }
    }

    /// Calls a known function. A method's receiver comes apart from its arguments, since it is already analysed.
    pub(in crate::analysis) fn call_function(
        &mut self,
        function: FunctionId,
        receiver: Option<Expr>,
        arguments: &[NodeId],
        env: Env,
        span: Span,
        pure: bool,
    ) -> Outcome<Expr> {
        let declared = &self.program.functions[function];
        let is_literal = self.functions.info[function].is_literal;
        let name = if is_literal { "this closure".into() } else { format!("`{}`", declared.name).into() };
        let signature = declared.signature();
        let callee = Callee {
            name,
            signature,
            model: Some(function),
            direct: true,
            is_c: declared.linkage != Linkage::Internal,
        };
        let mut steps = Vec::new();
        let receiver = receiver.map(|receiver| self.pass(&callee, 0, receiver, &mut [], &mut steps)).transpose()?;
        let arguments =
            self.prepare_arguments(&callee, Vec::from_iter(receiver), 0, arguments, env, span, &mut steps)?;
        self.check_instance(function, span)?;
        let result = callee.signature.result;
        if (pure || self.functions.info[function].flags.any(Flags::PURE))
            && let Some(value) = self.fold_call(function, &arguments, span)?
        {
            return Ok(self.sharpen_folded(Expr::constant(value, result, span)));
        }
        self.finish_call(steps, Expr::call(function, arguments, result, span))
    }

    /// A folded type or function is as good as its name. Other results keep the type that was declared.
    pub(in crate::analysis) fn sharpen_folded(&self, value: Expr) -> Expr {
        let is_entity = self.constant_type(&value).is_some() || self.constant_function(&value).is_some();
        if is_entity { self.sharpen(value) } else { value }
    }

    pub(in crate::analysis) fn finish_call(&mut self, steps: Vec<Expr>, call: Expr) -> Outcome<Expr> {
        self.require_complete(call.ty, call.span)?;
        // With steps, the ref may lead into their temporaries, and so is read at once.
        let outlasts = self.is_eager() && steps.is_empty() && self.referent(call.ty).is_some();
        let call = if outlasts { self.force_ref(call)? } else { call };
        self.step(after(steps, self.through_ref(call)))
    }

    fn fold_call(&mut self, function: FunctionId, arguments: &[Expr], span: Span) -> Outcome<Option<Constant>> {
        let arguments: Option<Vec<Constant>> =
            arguments.iter().map(|argument| argument.as_constant().cloned()).collect();
        let declared = &self.program.functions[function];
        let foldable = !self.is_eager()
            && self.functions.info[function].state != State::Running
            && self.referent(declared.result).is_none()
            && declared.result != TypeId::NEVER
            && matches!(declared.linkage, Linkage::Internal | Linkage::Export);
        let Some(arguments) = arguments.filter(|_| foldable) else { return Ok(None) };
        let is_library = self.program.sources.is_library(declared.span);
        self.functions.folding += 1;
        let result = eval::call(self, function, None, &arguments);
        self.functions.folding -= 1;
        match result {
            Err(_) if std::mem::take(&mut self.functions.fold_met_cycle) => Ok(None),
            // `1 // 0` raises when it runs, where a handler can see it.
            Err(Stop::Failed(_)) if is_library => Ok(None),
            result => self.settle(result, span).map(Some),
        }
    }

    /// Adds the analysed `nodes` to `values`, of which the first `skipped` are no arguments.
    #[allow(clippy::too_many_arguments)]
    pub(in crate::analysis) fn prepare_arguments(
        &mut self,
        callee: &Callee,
        mut values: Vec<Expr>,
        skipped: usize,
        nodes: &[NodeId],
        env: Env,
        span: Span,
        steps: &mut Vec<Expr>,
    ) -> Outcome<Vec<Expr>> {
        let Signature { parameters, variadic, .. } = &callee.signature;
        let first = values.len() - skipped;
        let fixed = parameters.len() - first - usize::from(*variadic && !callee.is_c);
        if nodes.len() < fixed || (nodes.len() > fixed && !variadic) {
            let (at_least, wanted) = (if *variadic { "at least " } else { "" }, count_of(fixed, "argument"));
            let mut error =
                Diagnostic::error(span, format!("{} takes {at_least}{wanted}, but gets {}", callee.name, nodes.len()));
            let defined = callee.model.map(|function| self.program.functions[function].span);
            error.notes.extend(
                defined.filter(|&at| !self.program.sources.is_library(at)).map(|at| (at, "defined here".into())),
            );
            return Err(self.report(error));
        }
        for (position, &node) in (first..).zip(&nodes[..fixed]) {
            let wanted = parameters[position];
            let is_index = callee.model.is_some_and(|model| self.functions.info[model].indices.contains(&position));
            let value = if is_index {
                let index = self.analyze_index(node, env)?;
                self.index_as_size(index)?
            } else {
                let wanted =
                    self.referent(wanted).map_or(Some(wanted), |to| Some(to).filter(|&to| self.is_numeric(to)));
                self.analyze(node, env, wanted)?
            };
            let value = self.pass(callee, position, value, &mut values, steps)?;
            values.push(value);
        }
        if *variadic && callee.is_c {
            for &node in &nodes[fixed..] {
                values.push(self.analyze_c_variadic(node, env)?);
            }
        } else if self.has_c_rest(&callee.signature) {
            let help = "call the function by its name, or through its `address`";
            return self.fail_with_help(span, "a closure cannot pass arguments to C's `...`", help);
        } else if *variadic {
            let rest = self.analyze_all(&nodes[fixed..], env, TypeId::ANY)?;
            values.push(self.new_filled("Array", rest, span)?);
        }
        Ok(values)
    }

    /// Whether a signature's `...` is C's, and so follows no `Array` for the remaining arguments.
    pub(in crate::analysis) fn has_c_rest(&mut self, signature: &Signature) -> bool {
        signature.variadic && !signature.parameters.last().is_some_and(|&last| self.is_library_subtype(last, "Array"))
    }

    fn pass(
        &mut self,
        callee: &Callee,
        position: usize,
        value: Expr,
        earlier: &mut [Expr],
        steps: &mut Vec<Expr>,
    ) -> Outcome<Expr> {
        let wanted = callee.signature.parameters[position];
        self.require_complete(wanted, value.span)?;
        if let Some(model) = callee.model.map(|model| &self.program.functions[model])
            && self.program.sources.is_library(model.span)
            && ["block", "handler", "cleanUp", "body"].contains(&&*model.locals[model.parameters[position]].name)
            && (value.ty == TypeId::VOID
                || value.ty == TypeId::INTEGER
                || self.program.types.scalar(value.ty).is_some())
        {
            let message = format!("{} needs a closure, but this is `{}`", callee.name, self.type_name(value.ty));
            return self.fail_with_help(
                value.span,
                message,
                "braces make a closure only with a bar, as in `{:each | ...}` or `{| ...}`",
            );
        }
        match (self.referent(wanted), callee.model.filter(|_| callee.direct)) {
            (Some(referent), Some(function)) if value.ty != wanted && value.ty != TypeId::NEVER => {
                let value =
                    if is_dynamic(value.ty) && !is_dynamic(referent) { self.narrow(value, referent)? } else { value };
                let value =
                    self.as_base_struct(value, referent).map_err(|value| self.report_mismatch(&value, wanted))?;
                if !self.is_place(&value) {
                    // Its temporary is made before the call, so what is to its left must be too.
                    for operand in earlier {
                        *operand = self.hold(operand.take(), steps);
                    }
                }
                self.lend_to(value, function, position, steps)
            }
            _ => self.coerce_argument(value, wanted),
        }
    }

    /// An argument for C's `...`, with C's promotions.
    fn analyze_c_variadic(&mut self, node: NodeId, env: Env) -> Outcome<Expr> {
        let int_bits = self.program.target.int_bits();
        let int = TypeId::integer(int_bits, true);
        let double = if self.program.target.double_size == 8 { TypeId::FLOAT64 } else { TypeId::FLOAT32 };
        let expected = match self.openness(node) {
            Some(open) if open.default_type() == TypeId::FLOAT64 => Some(double),
            Some(_) => Some(int),
            None => self.is_literal_text(node).then_some(TypeId::C_STRING),
        };
        let value = self.analyze(node, env, expected)?;
        let value = if self.referent(value.ty).is_some() { self.member_pointer_to_pointer(value)? } else { value };
        let value = match self.program.types.scalar(value.ty) {
            Some(Scalar::Float { .. }) => self.convert(value, double),
            Some(Scalar::Boolean) => self.convert(value, int),
            Some(Scalar::Integer { bits, .. }) if bits < int_bits => self.convert(value, int),
            Some(_) => value,
            None if self.program.types.is_subtype(value.ty, TypeId::ANY_POINTER) => value,
            None if value.ty == TypeId::NIL => self.coerce(value, TypeId::C_STRING)?,
            None => return self.fail(value.span, format!("C's `...` cannot take a `{}`", self.type_name(value.ty))),
        };
        self.force_if_eager(value)
    }

    /// A subscript or an offset, as some fixed-width integer.
    pub(in crate::analysis) fn analyze_index(&mut self, node: NodeId, env: Env) -> Outcome<Expr> {
        let size = self.program.target.size_type();
        let index = self.analyze(node, env, self.openness(node).map(|_| size))?;
        match self.program.types[index.ty].kind {
            TypeKind::Integer { .. } | TypeKind::Character { .. } | TypeKind::Never => self.force_if_eager(index),
            TypeKind::Enum { base, .. } => self.force_if_eager(self.convert(index, base)),
            _ if index.ty == TypeId::INTEGER || is_dynamic(index.ty) => match self.constant_integer(&index) {
                Some(value) if u32::try_from(&value).is_ok() => self.integer_literal(&value, Some(size), index.span),
                _ => self.send_values(index, "__asIndex", Vec::new()),
            },
            _ => self.fail(index.span, format!("expected an integer, but this is `{}`", self.type_name(index.ty))),
        }
    }

    fn index_as_size(&mut self, index: Expr) -> Outcome<Expr> {
        let (size, span) = (self.program.target.size_type(), index.span);
        match self.program.types.scalar(index.ty) {
            // Truncating could bring it back within bounds.
            Some(Scalar::Integer { bits, .. }) if bits > self.program.target.pointer_bits() => {
                let most = Expr::integer(self.range_of(size).map_or(0, |(_, most)| most as i64), TypeId::UINT64, span);
                let index =
                    self.call_library("__clampedIndex", vec![self.convert(index, TypeId::UINT64), most], span)?;
                let index = self.force_if_eager(index)?;
                Ok(self.convert(index, size))
            }
            Some(_) => Ok(self.convert(index, size)),
            None => Ok(index),
        }
    }
}
