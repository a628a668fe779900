//! Calls: of the unit's functions, of C's, and through pointers.

use super::values::{Sort, Value};
use super::{Translator, Want};
use crate::Diagnostic;
use crate::analysis::count_of;
use crate::slang::declare::routines::{Entity, RoutineId, Summary};
use crate::syntax::{Form, NodeId};
use smelt_tast::{
    Check, Constant, Effect, Expr, ExprKind, Global, Linkage, Primitive, Signature, Span, TypeId, TypeKind,
};

impl Translator<'_> {
    /// What is known of a method so far. This translation is made again if that changes.
    fn summary(&mut self, id: RoutineId) -> Option<Summary> {
        self.note_use(Entity::Routine(id));
        let routine = &mut self.routines[id];
        let takes_arguments = !routine.facts.method.parameters.is_empty();
        match routine.facts.pragmas.result {
            Some(result) if takes_arguments => Some(Summary { result, constant: None }),
            declared => {
                routine.dependents.extend(self.body.routine);
                routine.summary.or(declared.map(|result| Summary { result, constant: None }))
            }
        }
    }

    pub(super) fn send_routine(
        &mut self,
        id: RoutineId,
        receiver: Option<Value>,
        arguments: &[NodeId],
        want: Want,
        span: Span,
    ) -> Value {
        let mut before = Vec::new();
        let mut receiver = receiver.zip(self.routines[id].facts.receiver).map(|(mut receiver, ty)| {
            if self.program.types.is_aggregate(receiver.ty()) {
                receiver = self.struct_address(receiver, &mut before);
            }
            let receiver = self.convert(receiver, ty);
            self.typed(receiver)
        });
        let mut values: Vec<Option<Value>> =
            arguments.iter().map(|&argument| self.as_block(argument).is_none().then(|| self.value(argument))).collect();
        let id = self.suited_routine(id, &mut receiver, &mut values, &mut before, span);
        let receiver = receiver.map(|receiver| receiver.expr);
        if self.needs_expansion(id, arguments) {
            return self.expand(id, receiver, arguments, values, want, span).after(before);
        }
        self.call_routine(id, receiver, values.into_iter().flatten().collect(), want, span).after(before)
    }

    pub(super) fn call_routine(
        &mut self,
        id: RoutineId,
        receiver: Option<Expr>,
        values: Vec<Value>,
        want: Want,
        span: Span,
    ) -> Value {
        let facts = self.routines[id].facts.clone();
        let passed = values.into_iter().zip(&facts.parameters).filter_map(|(value, ty)| Some((value, (*ty)?)));
        if let Some(text) = facts.pragmas.macro_text {
            let values = receiver
                .map(|receiver| self.typed(receiver))
                .into_iter()
                .chain(passed.map(|(value, _)| value))
                .collect();
            return self.call_macro(id, text, values, want, span);
        }
        if facts.is_foreign {
            self.needs_c(span, format!("the call of `{}`", facts.method.selector));
        }
        let arguments = receiver.into_iter().chain(passed.map(|(value, ty)| self.convert(value, ty))).collect();
        self.call_converted(id, arguments, span)
    }

    pub(super) fn call_converted(&mut self, id: RoutineId, arguments: Vec<Expr>, span: Span) -> Value {
        let (function, summary) = (self.routines[id].function, self.summary(id));
        let is_constant = arguments.is_empty() && self.file.symbols[&self.routine_name(id)].condition.is_none();
        match summary {
            Some(Summary { result, constant }) => Value {
                known: constant.filter(|_| is_constant),
                ..self.typed(Expr::call(function, arguments, result, span))
            },
            None => self.typed(Expr::call(function, arguments, self.c.unknown, span)),
        }
    }

    fn call_macro(&mut self, id: RoutineId, text: &str, mut values: Vec<Value>, want: Want, span: Span) -> Value {
        let (name, declared) = (self.routine_name(id), self.routines[id].facts.pragmas.result);
        // Only as the variable itself has it members and an address.
        if let Some(&Entity::Global(global)) =
            text.strip_prefix("()").and_then(|rest| self.entities.get(self.without_giv(rest).trim()))
            && declared.is_none_or(|ty| ty == self.program.globals[global].ty)
        {
            let place = self.global_place(global, span);
            return self.read(place);
        }
        self.note_use(Entity::Routine(id));
        self.needs_c(span, format!("the macro `{name}`"));
        // The text may name an argument any number of times.
        let acts = |part: &Expr| {
            !matches!(
                part.kind,
                ExprKind::Constant(_)
                    | ExprKind::Local(_)
                    | ExprKind::Global(_)
                    | ExprKind::COperator { .. }
                    | ExprKind::Primitive { .. }
                    | ExprKind::Field { .. }
                    | ExprKind::Element { .. }
                    | ExprKind::Deref(_)
                    | ExprKind::AddressOf(_)
            )
        };
        let count = values.iter().rposition(|value| value.expr.any(&mut |part| acts(part))).map_or(0, |last| last + 1);
        let before = values[..count].iter_mut().filter_map(|value| self.fix(value, "")).collect();
        let mut value = match text.starts_with('(') {
            true => self.call_undeclared(&name, values, want, span),
            false => self.typed(Expr::constant(Constant::Named(name), self.c.unknown, span)),
        };
        match declared.filter(|_| want == Want::Value) {
            Some(TypeId::VOID) => value.expr.ty = TypeId::VOID,
            Some(ty) => value = self.cast(value, ty),
            None => {}
        }
        value.after(before)
    }

    pub(super) fn call_undeclared(&mut self, name: &str, values: Vec<Value>, want: Want, span: Span) -> Value {
        let arguments = values.into_iter().map(|value| self.numeric(value).expr).collect();
        let ty = if want == Want::Effect { TypeId::VOID } else { self.c.unknown };
        self.typed(Expr::new(ExprKind::CallUndeclared { name: name.into(), arguments }, ty, span))
    }

    /// A send that no method has. `at` is where its selector stands.
    pub(super) fn call_c(
        &mut self,
        selector: &str,
        receiver: Option<Value>,
        arguments: &[NodeId],
        want: Want,
        at: Span,
        span: Span,
    ) -> Value {
        if !selector.starts_with(|c: char| c.is_alphabetic() || c == '_') {
            return self.refuse(at, format!("C has no operator for `{selector}`"));
        }
        if let Some(block) = arguments.iter().find_map(|&argument| self.as_block(argument)) {
            let message = format!(
                "this block would outlive translation: `{selector}` is no method of the unit, and C has no blocks"
            );
            let mut diagnostic = Diagnostic::error(self.ast[block.node].span, message);
            diagnostic.help = self.nearest_selector(selector).map(|near| format!("did you mean `{near}`?"));
            self.diagnostics.push(diagnostic);
            return self.refused(span);
        }
        let mut arguments = arguments.to_vec();
        if let Some(Form::Array(printed)) = arguments.last().map(|&last| self.ast.form(last))
            && selector.ends_with("printf:")
        {
            arguments.splice(arguments.len() - 1.., printed.iter().copied());
        }
        let values = receiver.into_iter().chain(self.values(&arguments)).collect();
        self.call_named(selector, values, want, at, span)
    }

    /// Calls what a selector names: a method, or else a function or a macro of C's.
    pub(super) fn call_selector(&mut self, selector: &str, values: Vec<Value>, want: Want, span: Span) -> Value {
        match self.by_selector.get(selector) {
            Some(&id)
                if self.routines[id].facts.receiver.is_none()
                    && self.routines[id].facts.parameters.len() == values.len() =>
            {
                self.call_routine(id, None, values, want, span)
            }
            Some(_) => {
                self.refuse(span, format!("`{selector}` cannot be called with {}", count_of(values.len(), "argument")))
            }
            None => self.call_named(selector, values, want, span, span),
        }
    }

    fn call_named(&mut self, selector: &str, mut values: Vec<Value>, want: Want, at: Span, span: Span) -> Value {
        let name = self.stem(selector);
        if let Some(callee) = self.function_variable(&name, at) {
            return self.call_pointer(callee, values, span);
        }
        if let Some(&Entity::Routine(id)) = self.entities.get(&name) {
            let facts = self.routines[id].facts.clone();
            if facts.receiver.is_none() && facts.parameters.len() == values.len() {
                return self.call_routine(id, None, values, want, span);
            }
            // As in C, the first argument may be a struct's receiver.
            if let Some(ty) = facts.receiver.filter(|_| facts.parameters.len() + 1 == values.len()) {
                let receiver = self.convert(values.remove(0), ty);
                return self.call_routine(id, Some(receiver), values, want, span);
            }
            let message = format!(
                "`{selector}` is no method, and in C it would call `{}` with the wrong arguments",
                facts.method.selector
            );
            self.diagnostics.push(Diagnostic::error(at, message).note(facts.method.span, "that method is here"));
            return self.refused(span);
        }
        let mut values = match self.access(&name, values, want, span) {
            Ok(value) => return value,
            Err(values) => values,
        };
        if selector == "error:" && values.len() == 1 && (self.simulates || !self.has_own_headers()) {
            return self.call_error("error", values.remove(0), span);
        }
        if let Some(function) = self.import_libc(&name) {
            let Signature { parameters, variadic, .. } = self.program.functions[function].signature();
            if values.len() == parameters.len() || variadic && values.len() > parameters.len() {
                return self.call_libc(&name, values, span);
            }
            return self.refuse(
                at,
                format!("C's `{name}` takes {}, and is given {}", count_of(parameters.len(), "argument"), values.len()),
            );
        }
        let is_known =
            self.unit.simulation_selectors.contains(selector) || smelt_tast::passes::rename::slang::is_in_libc(&name);
        if let Some(near) = self.nearest_selector(selector).filter(|_| !is_known) {
            let message = format!("no method is named `{selector}`, so this calls the C function `{name}`");
            self.diagnostics.push(Diagnostic::warning(at, message).help(format!("did you mean `{near}`?")));
        }
        self.needs_c(at, format!("the call of the undeclared function `{name}`"));
        self.call_undeclared(&name, values, want, span)
    }

    /// Arguments past the parameters get C's default promotions.
    fn arguments(&mut self, parameters: &[TypeId], values: Vec<Value>) -> Vec<Expr> {
        let convert = |(index, value): (usize, Value)| match parameters.get(index) {
            Some(&ty) => self.convert(value, ty),
            None if self.simulates && self.is_float(value.ty()) => self.convert(value, self.c.double),
            None if self.simulates && self.scalar(value.ty()).is_some() => {
                self.convert(value.clone(), self.promoted(value.ty()))
            }
            None => self.numeric(value).expr,
        };
        values.into_iter().enumerate().map(convert).collect()
    }

    /// To Slang's inference, only those that answer a float have a type.
    pub(super) fn call_libc(&mut self, name: &str, values: Vec<Value>, span: Span) -> Value {
        if matches!(self.entities.get(name), Some(Entity::Routine(_) | Entity::Global(_))) {
            return self.refuse(span, format!("this needs C's own `{name}`, and the unit has taken that name"));
        }
        let function = self.import_libc(name).expect("the function is in the table");
        let Signature { parameters, result, .. } = self.program.functions[function].signature();
        let arguments = self.arguments(&parameters, values);
        let value = self.typed(Expr::call(function, arguments, result, span));
        if self.is_float(result) || result == TypeId::VOID {
            value
        } else {
            Value { inferred: self.c.word, sort: Sort::Vague, ..value }
        }
    }

    /// What Slang does where it cannot go on: it sends `error:`.
    pub(super) fn failure(&mut self, message: &str, span: Span) -> Value {
        let message = self.string(message, span);
        let name = if self.unit.has_vm_headers || !self.has_own_headers() && !self.entities.contains_key("error") {
            "error"
        } else {
            "smelt_error"
        };
        match self.by_selector.get("error:") {
            Some(&id) if self.routines[id].facts.receiver.is_none() => {
                let call = self.call_routine(id, None, vec![message], Want::Effect, span);
                self.nothing(span).after(vec![call.expr])
            }
            _ => self.call_error(name, message, span),
        }
    }

    fn call_error(&mut self, name: &str, message: Value, span: Span) -> Value {
        let message = self.convert(message, self.c.text);
        if !self.simulates {
            let function = self.import_plain(name, Effect::Writes, &[self.c.text], TypeId::VOID);
            return self.nothing(span).after(vec![Expr::call(function, vec![message], TypeId::VOID, span)]);
        }
        if let Some(Constant::CString(text)) = message.as_constant() {
            let fail = ExprKind::Fail(Check::Other, String::from_utf8_lossy(text).into());
            return self.nothing(span).after(vec![Expr::new(fail, TypeId::NEVER, span)]);
        }
        let mut message = self.typed(message);
        let mut parts = self.once([&mut message]);
        let length = self.call_libc("strlen", vec![message.clone()], span);
        let position = Expr::primitive(Primitive::Position, Vec::new(), TypeId::C_STRING, span);
        let arguments = vec![
            self.convert(message, TypeId::C_STRING),
            self.convert(length, self.program.target.size_type()),
            position,
        ];
        parts.push(Expr::primitive(Primitive::Abort, arguments, TypeId::NEVER, span));
        self.nothing(span).after(parts)
    }

    /// A symbol is the function of that selector, or else a name of C's.
    pub(super) fn symbol(&mut self, selector: &str, span: Span) -> Value {
        let routine = self.by_selector.get(selector).copied();
        let is_function =
            |&id: &RoutineId| self.program.functions[self.routines[id].function].linkage != Linkage::Import;
        if let Some(id) = routine.filter(is_function) {
            let facts = self.routines[id].facts.clone();
            let result = self.summary(id).map_or(self.c.word, |summary| summary.result);
            let ty = self.function_pointer(
                facts.receiver.iter().chain(facts.parameters.iter().flatten()).copied().collect(),
                result,
            );
            return self.typed(Expr::constant(Constant::Function(self.routines[id].function), ty, span));
        }
        if let Some(value) = self.constant(selector, span) {
            return value;
        }
        if self.simulates && ["stdout", "stderr"].contains(&selector) {
            let (ty, qualifiers) = (self.parse_type("FILE *").ty, Default::default());
            let known = self.program.globals.iter().find(|(_, global)| &*global.name == selector).map(|(id, _)| id);
            let stream = Global {
                name: selector.into(),
                span,
                ty,
                qualifiers,
                linkage: Linkage::Import,
                thread_local: false,
                value: None,
            };
            let global = known.unwrap_or_else(|| self.program.globals.push(stream));
            return self.typed(Expr::new(ExprKind::Global(global), ty, span));
        }
        let name = routine.map_or_else(|| selector.replace(':', "").into(), |id| self.routine_name(id));
        self.needs_c(span, format!("the name `{name}`"));
        self.body.uses.extend(self.spelt_uses(&name));
        let is_name = name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
        self.typed(Expr::constant(
            Constant::Named(if is_name { name } else { format!("({name})").into() }),
            self.c.unknown,
            span,
        ))
    }

    /// `perform:` and `perform:with:...`.
    pub(super) fn perform(&mut self, target: NodeId, arguments: &[NodeId], want: Want, span: Span) -> Value {
        if let Some(selector) = self.ast.text(target) {
            if let Some(&id) = self
                .by_selector
                .get(selector)
                .filter(|&&id| self.routines[id].facts.parameters.len() == arguments.len())
            {
                let receiver = self.routines[id]
                    .facts
                    .receiver
                    .and(self.frame().receiver)
                    .map(|receiver| self.variable_place(receiver, span));
                if receiver.is_some() == self.routines[id].facts.receiver.is_some() {
                    return self.send_routine(id, receiver.map(|receiver| self.typed(receiver)), arguments, want, span);
                }
            }
            let values = self.values(arguments);
            return self.call_selector(selector, values, want, span);
        }
        let (callee, values) = (self.value(target), self.values(arguments));
        self.call_pointer(callee, values, span)
    }

    fn call_pointer(&mut self, mut callee: Value, values: Vec<Value>, span: Span) -> Value {
        let own = match self.kind(callee.ty()) {
            TypeKind::FunctionPointer(signature) => Some(signature.clone()),
            _ => None,
        };
        let is_unspecified = |signature: &Signature| signature.variadic && signature.parameters.is_empty();
        let signature = match own {
            Some(signature) if !is_unspecified(&signature) => signature,
            // C knows its type, so no cast is written.
            None if self.is_opaque(callee.ty()) => {
                let signature = Signature { parameters: Vec::new(), result: self.c.unknown, variadic: true };
                let ty = self.program.types.intern(TypeKind::FunctionPointer(signature.clone()));
                callee.expr = Expr::primitive(Primitive::BitCast, vec![callee.expr], ty, span);
                signature
            }
            own => {
                let passed = |value: &Value| {
                    if self.scalar(value.ty()).is_some() || self.is_opaque(value.ty()) {
                        self.either_type(self.c.word, value.inferred)
                    } else {
                        value.ty()
                    }
                };
                let ty = self.function_pointer(
                    values.iter().map(passed).collect(),
                    own.map_or(self.c.word, |signature| signature.result),
                );
                callee = self.cast(callee, ty);
                self.program.types.signature(ty).cloned().expect("it is a function pointer")
            }
        };
        let wanted = signature.parameters.len();
        if values.len() < wanted || values.len() > wanted && !signature.variadic {
            return self.refuse(
                span,
                format!(
                    "a `{}` takes {}, and is given {}",
                    self.spelling(callee.ty()),
                    count_of(wanted, "argument"),
                    values.len()
                ),
            );
        }
        let arguments = self.arguments(&signature.parameters, values);
        self.typed(Expr::new(
            ExprKind::Apply { callee: Box::new(callee.expr), arguments, checked: false },
            signature.result,
            span,
        ))
    }
}
