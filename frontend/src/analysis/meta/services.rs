//! What running code can ask of the compiler. The library wraps each of these in a method.

use super::Hook;
use crate::analysis::count_of;
use crate::analysis::expression::coercion::{failure, is_dynamic};
use crate::analysis::methods::{Slot, Source, arity};
use crate::analysis::prelude::*;
use crate::analysis::script::constants::{boxed, word};

macro_rules! services {
    ($($service:ident $name:literal,)*) => {
        #[derive(Clone, Copy)]
        pub(in crate::analysis) enum Service { $($service),* }

        const SERVICES: &[(Service, &str)] = &[$((Service::$service, $name)),*];
    };
}

services! {
    Intern "intern",
    Instantiate "instantiate",
    RunPostponed "runPostponed",
    TemplateScopes "templateScopes",
    FreshScopes "freshScopes",
    Analyze "analyze",
    Evaluate "evaluate",
    TryToEvaluate "tryToEvaluate",
    Refuse "refuse",
    NewEnvironment "newEnvironment",
    Bind "bind",
    AnalyzePending "analyzePending",
    SetPublic "setPublic",
    AddMethod "addMethod",
    Subclass "subclass",
    DerivedType "derivedType",
    ArrayType "arrayType",
    FlagClosure "flagClosure",
    AddPass "addPass",
    HasPragma "hasPragma",
    HasFlag "hasFlag",
    FunctionName "functionName",
    IsRunning "isRunning",
    DistinctType "distinctType",
    TypeNumbered "typeNumbered",
    FindMacro "findMacro",
    PassHook "passHook",
    AnalyzeInPlace "analyzeInPlace",
    Hold "hold",
    NewScope "newScope",
    AddScope "addScope",
    BindPublic "bindPublic",
    Lookup "lookup",
    Expand "expand",
    Warn "warn",
    Parse "parse",
    TargetTriple "targetTriple",
    BuildImage "buildImage",
    SaveImage "saveImage",
    CompileCode "compileCode",
    CodeFromTree "codeFromTree",
}

impl Service {
    pub fn named(name: &str) -> Option<Service> {
        SERVICES.iter().find(|(_, each)| *each == name).map(|(service, _)| *service)
    }
}

pub(super) struct Postponed {
    node: NodeId,
    env: Env,
    /// The function's variables that it names, which become constants.
    variables: Vec<Binder>,
}

fn number(value: &Constant) -> u32 {
    word(value).expect("the library passes a number") as u32
}

impl Compiler {
    pub(in crate::analysis) fn ask_compiler(
        &mut self,
        service: Service,
        arguments: Vec<Expr>,
        span: Span,
    ) -> Outcome<Expr> {
        let mut operands = vec![self.size(service as usize, span)];
        for argument in arguments {
            operands.push(self.coerce(argument, TypeId::ANY)?);
        }
        Ok(Expr::primitive(Primitive::Compiler, operands, TypeId::ANY, span))
    }

    /// Code that evaluates `node` as the top level would, each time that it runs.
    pub(in crate::analysis) fn evaluate_when_run(
        &mut self,
        node: NodeId,
        env: Env,
        variables: Vec<Binder>,
    ) -> Outcome<Expr> {
        let span = self.ast[node].span;
        let mut arguments = vec![self.size(self.macros.postponed.len(), span)];
        let variables: Vec<Binder> = variables.into_iter().filter(|name| &*self.name(name.symbol) != "super").collect();
        for &name in &variables {
            let binding = self.resolve_name(env, name)?;
            arguments.push(self.value_of(binding, name, env)?);
        }
        self.macros.postponed.push(Postponed { node, env, variables });
        self.ask_compiler(Service::RunPostponed, arguments, span)
    }

    pub(super) fn run_service(&mut self, service: u32, arguments: &[Constant], at: Span) -> Outcome<Constant> {
        match SERVICES[service as usize].0 {
            // A macro's request is part of the function that called the macro.
            service @ (Service::Analyze
            | Service::AnalyzeInPlace
            | Service::Hold
            | Service::Lookup
            | Service::Expand)
                if self.macros.mark != 0 =>
            {
                self.serve_in_frame(service, arguments, at)
            }
            Service::IsRunning => Ok(boxed_truth(self.patches.is_running && self.frames.is_empty())),
            Service::TemplateScopes => {
                let (scopes, env) = (Scopes(number(&arguments[0])), Env(number(&arguments[1])));
                Ok(boxed_scopes(self.environments.add_scope(scopes, self.macros.mark, Some(env))))
            }
            service => self.in_script(at, |this| this.serve_in_frame(service, arguments, at)),
        }
    }

    fn analyze_for_macro(&mut self, arguments: &[Constant], at: Span) -> Outcome<Constant> {
        let (node, env) = (self.node_of(&arguments[0], at)?, Env(number(&arguments[1])));
        let value = match self.as_type(&arguments[2]) {
            Some(expected) => self.analyze_as(node, env, self.unqualified(expected).0)?,
            None => self.analyze_link_head(node, env, None)?,
        };
        let analyzed = self.embed_operand(value, Some(node), env);
        self.mirror(analyzed)
    }

    /// A statement that evaluates a node, and a node for its value that can be used many times after that.
    fn hold_for_builder(&mut self, node: NodeId, env: Env, mutable: bool) -> Outcome<Constant> {
        let (value, mut steps) = (self.analyze_scope(node, env, None)?, Vec::new());
        let span = value.span;
        let held = match value.ty {
            TypeId::VOID | TypeId::NEVER => {
                let held = if value.ty == TypeId::VOID {
                    Expr::void(span)
                } else {
                    failure(Check::Other, "unreachable code was reached", span)
                };
                steps.push(value);
                held
            }
            _ if self.referent(value.ty).is_some() => return self.fail(span, "a builder's value cannot be a `ref`"),
            _ if mutable => self.store(value, true, &mut steps),
            _ => self.hold(value, &mut steps),
        };
        let nodes = [steps.pop().unwrap_or(Expr::void(span)), held].map(|each| self.embed(each));
        let mirrors = [self.mirror(nodes[0])?, self.mirror(nodes[1])?];
        self.array_object(&mirrors)
    }

    /// Where a node or a position is.
    fn span_of(&mut self, place: &Constant, at: Span) -> Outcome<Span> {
        if !self.is_library_subtype(self.machine.type_of(place), "ASTNode") {
            return Ok(self.span_of_position(place).unwrap_or(at));
        }
        self.node_of(place, at).map(|node| self.ast[node].span)
    }

    fn serve_in_frame(&mut self, service: Service, arguments: &[Constant], at: Span) -> Outcome<Constant> {
        let void = boxed(TypeId::VOID, Constant::Zero);
        match (service, arguments) {
            (Service::Intern, [text]) => {
                let symbol = self.name_argument(text, at)?.symbol;
                self.symbol_value(symbol)
            }
            (Service::Instantiate, [template, values @ ..]) => {
                let nodes: Vec<NodeId> = values.iter().map(|value| self.embed(self.exact(value.clone(), at))).collect();
                let instance =
                    self.apply_template(FunctionId(number(template)), &nodes, self.environments.compilers_own(), at)?;
                self.as_object(instance)
            }
            (Service::RunPostponed, [index, values @ ..]) => {
                let Postponed { node, env, variables } = &self.macros.postponed[number(index) as usize];
                let (node, env, variables) = (*node, self.environments.inside(*env), variables.clone());
                for (name, value) in std::iter::zip(variables, values) {
                    self.bind(env, name, self.constant_binding(value, name.span))?;
                }
                let inner = self.environments.inside(env);
                self.evaluate_boxed(node, inner)
            }
            (Service::FreshScopes, []) => {
                let mark = self.new_mark();
                Ok(boxed_scopes(self.environments.add_scope(Scopes::NONE, mark, None)))
            }
            (Service::Analyze, _) => self.analyze_for_macro(arguments, at),
            (Service::Evaluate, [node, env]) => {
                let (node, env) = (self.node_of(node, at)?, Env(number(env)));
                self.files.loaded.extend(self.macros.unread_files.remove(&env).then_some(node));
                self.evaluate_boxed(node, env)
            }
            (Service::TryToEvaluate, _) => {
                let outcome = match self.trial(|this| this.serve_in_frame(Service::Evaluate, arguments, at))? {
                    Ok(value) => [value, Constant::Zero],
                    Err(message) => [Constant::Zero, self.string_object(&message)?],
                };
                self.array_object(&outcome)
            }
            (Service::Refuse, [place, message]) => {
                let span = self.span_of(place, at)?;
                self.fail(span, self.as_text(message).unwrap_or_default())
            }
            (Service::Warn, [place, message]) => {
                let span = self.span_of(place, at)?;
                self.report(Diagnostic::warning(span, self.as_text(message).unwrap_or_default()));
                Ok(void)
            }
            (Service::Parse, [position]) => {
                let root = self.span_of(position, at).and_then(|span| self.parse_span(span))?;
                self.mirror(root)
            }
            (Service::AnalyzeInPlace, [node, env, expected]) => {
                let (node, env) = (self.node_of(node, at)?, Env(number(env)));
                let value = self.analyze_link_head(node, env, number(expected).checked_sub(1).map(TypeId))?;
                let analyzed = self.embed_operand(value, Some(node), env);
                self.mirror(analyzed)
            }
            (Service::TypeNumbered, [ty]) => Ok(Constant::Object(self.object_of_type(TypeId(number(ty) - 1)))),
            (Service::PassHook, [node, selector]) => {
                let hook = self.as_text(selector).and_then(|it| Hook::named(&it)).expect("the library names a hook");
                let node = self.node_of(node, at).map(|node| self.past_hook(node, hook))?;
                self.mirror(node)
            }
            (Service::Hold, [node, env, mutable]) => {
                let node = self.node_of(node, at)?;
                self.deferring(|this| this.hold_for_builder(node, Env(number(env)), number(mutable) != 0))
            }
            (Service::NewScope, [env]) => {
                let inner = self.environments.inside(Env(number(env)));
                self.environment_object(inner, None)
            }
            (Service::AddScope, [node, env]) => {
                let node = self.node_of(node, at).and_then(|node| self.add_scope_to(node, Env(number(env)), 0))?;
                self.mirror(node)
            }
            (Service::Lookup, [env, name]) => {
                let name = self.name_in_scope(name, Env(number(env)), at)?;
                self.binding_object(name, Env(number(env)))
            }
            (Service::Expand, [env, closure, call, nodes, then]) => {
                self.expand_for_dsl([closure, call, nodes, then], Env(number(env)), at)
            }
            (Service::FindMacro, [ty, selector, is_fallback]) => {
                let (ty, selector) = (self.type_argument(ty, at)?, self.name_argument(selector, at)?.symbol);
                let method = self.find_method(ty, selector, false)?;
                let (slot, nearer) =
                    if number(is_fallback) == 0 { (Slot::Macro, method) } else { (Slot::Fallback, None) };
                let found = self.find_macro(ty, selector, slot, nearer).map(|found| self.macro_closure(found, ty));
                Ok(found.transpose()?.map_or(Constant::Zero, Constant::Object))
            }
            (Service::DistinctType, [model, name]) => {
                let (model, name) = (self.type_argument(model, at)?, self.name_argument(name, at)?);
                let ty = self.distinct_type(model, self.name(name.symbol), at)?;
                Ok(Constant::Object(self.object_of_type(ty)))
            }
            (Service::CompileCode, &[Constant::Object(closure)]) => Ok(Constant::Object(self.specialize(closure, 0))),
            (Service::CodeFromTree, [class, tree]) => {
                let class = self.type_argument(class, at)?;
                self.code_from_tree(class, tree, at)
            }
            (Service::TargetTriple, []) => self.string_object(&self.program.target.triple.clone()),
            (Service::BuildImage, [entry, entities, flags, all_exports]) => {
                let image = self.build_image([entry, entities, flags], number(all_exports) != 0, at);
                self.settle(image, at).map(|image| Constant::SmallInteger(image as i64))
            }
            (Service::SaveImage, [image, path, triple, flags]) => {
                self.save_image(word(image).map(|image| image as usize), [path, triple, flags], at).map(|()| void)
            }
            (Service::NewEnvironment, []) => {
                let env = self.environments.file(false);
                self.environment_object(env, None)
            }
            (Service::Bind | Service::BindPublic, [env, name, value]) => {
                let (env, binding) = (Env(number(env)), self.constant_binding(value, at));
                let flags = if matches!(service, Service::Bind) { Flags::PRIVATE } else { Flags::PUBLIC };
                let name = self.name_in_scope(name, env, at)?;
                self.bind_declared(env, name, flags, binding).map(|()| void)
            }
            (Service::AddPass, _) => self.add_pass(arguments, at).map(|()| void),
            (Service::AnalyzePending, []) => self.analyze_pending().map(|()| void),
            (Service::SetPublic, [name, value]) => {
                let (name, env) = (self.name_argument(name, at)?, self.environments.file(false));
                self.bind_public(env, name, self.constant_binding(value, at)).map(|()| void)
            }
            (Service::AddMethod, [owner, selector, method]) => {
                self.add_closure_method(owner, selector, method, at).map(|()| void)
            }
            (Service::Subclass, [above, name, slots]) => {
                let (above, name) = (self.type_argument(above, at)?, self.name_argument(name, at)?);
                let shape = self.subclass_shape(above, at)?;
                let class = self.new_type(self.name(name.symbol), shape, above, at);
                self.add_slots(class, slots.clone(), at)?;
                Ok(Constant::Object(self.object_of_type(class)))
            }
            (Service::DerivedType, [ty, selector]) => {
                let (ty, selector) = (self.type_argument(ty, at)?, self.name_argument(selector, at)?);
                let derived = self.derived_type(ty, &self.name(selector.symbol), at)?;
                Ok(derived.map_or(Constant::Zero, |derived| Constant::Object(self.object_of_type(derived))))
            }
            (Service::ArrayType, [element, length]) => {
                let element = self.type_argument(element, at)?;
                let array = self.fixed_array_type(element, word(length).map(|length| length as u64), at)?;
                Ok(Constant::Object(self.object_of_type(array)))
            }
            (Service::FlagClosure, &[Constant::Object(closure), ref flag]) => {
                self.flag_closure(closure, self.flag_named(flag)).map(|()| void)
            }
            (Service::HasFlag, &[Constant::Object(closure), ref flag]) => {
                Ok(boxed_truth(self.closure_flags(closure).any(self.flag_named(flag))))
            }
            (Service::FunctionName, &[Constant::Object(closure)]) => {
                let function = self.machine.function_of(closure).filter(|&it| !self.functions.info[it].is_literal);
                let name = function.map(|it| self.ast.symbols.intern(&self.program.functions[it].name));
                name.map_or(Ok(Constant::Zero), |name| self.symbol_value(name))
            }
            (Service::HasPragma, &[Constant::Object(closure), ref name]) => {
                let name = self.name_argument(name, at)?.symbol;
                let has = self.machine.function_of(closure).is_some_and(|function| self.has_pragma(function, name));
                Ok(boxed_truth(has))
            }
            _ => self.fail(at, Check::NIL_MESSAGE),
        }
    }

    fn flag_named(&self, word: &Constant) -> Flags {
        let word = self.as_text(word).unwrap_or_default();
        Flags::WORDS.iter().find(|(each, _)| *each == word).map_or(Flags::NONE, |(_, flag)| *flag)
    }

    pub(super) fn as_object(&mut self, value: Expr) -> Outcome<Constant> {
        let value = self.in_script(value.span, |this| this.coerce(value, TypeId::ANY))?;
        Ok(value.as_constant().expect("an eager frame gives constants").clone())
    }

    fn constant_binding(&self, value: &Constant, span: Span) -> Binding {
        self.as_type(value).map_or_else(|| Binding::Value(self.exact(value.clone(), span)), Binding::Type)
    }

    fn name_argument(&mut self, name: &Constant, span: Span) -> Outcome<Binder> {
        let Some(text) = self.as_text(name) else { return self.fail(span, "expected a symbol") };
        Ok(Binder { symbol: self.intern(&text), scopes: Scopes::NONE, span })
    }

    fn type_argument(&mut self, ty: &Constant, span: Span) -> Outcome<TypeId> {
        self.require_type(&self.exact(ty.clone(), span))
    }

    fn add_closure_method(
        &mut self,
        owner: &Constant,
        selector: &Constant,
        method: &Constant,
        at: Span,
    ) -> Outcome<()> {
        let (owner, selector) = (self.type_argument(owner, at)?, self.name_argument(selector, at)?);
        let (&Constant::Object(closure), Some(signature)) =
            (method, self.program.types.signature(self.machine.type_of(method)))
        else {
            return self.fail(at, "a method must be a closure");
        };
        let flags = self.closure_flags(closure);
        let wanted = arity(&self.name(selector.symbol)) + 1 + usize::from(flags.any(Flags::MACRO));
        if signature.parameters.len() != wanted {
            let leading = if flags.any(Flags::MACRO) { "the context, the receiver" } else { "the receiver" };
            return self.fail(
                at,
                format!(
                    "a closure for `{}` must take {}: {leading} and each argument",
                    self.name(selector.symbol),
                    count_of(wanted, "parameter")
                ),
            );
        }
        if !flags.any(Flags::MACRO) && !self.can_receive(signature.parameters[0], owner) {
            let [owner, taken] = [owner, signature.parameters[0]].map(|ty| self.type_name(ty));
            let message =
                format!("a method of `{owner}` must take any `{owner}` first, but this closure takes `{taken}`");
            return self.fail(at, message);
        }
        self.define_method(owner, selector, flags, Source::Closure(closure), false)
    }

    /// Whether a parameter takes each value of a type as a receiver, if only with a check when it runs.
    fn can_receive(&self, parameter: TypeId, ty: TypeId) -> bool {
        let types = &self.program.types;
        match self.referent(parameter) {
            Some(referent) => types.is_aggregate(referent) && types.is_subtype(ty, referent),
            None if is_dynamic(ty) => parameter != TypeId::NEVER,
            None => types.is_subtype(ty, parameter) || (ty == TypeId::NIL && types.is_managed(parameter)),
        }
    }
}

fn boxed_truth(truth: bool) -> Constant {
    boxed(TypeId::BOOLEAN, Constant::boolean(truth))
}

fn boxed_scopes(scopes: Scopes) -> Constant {
    boxed(TypeId::UINT32, Constant::Integer(scopes.0.into()))
}
