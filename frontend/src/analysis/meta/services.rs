//! What running code can ask of the compiler. The library wraps each of these in a method.

use crate::analysis::constants::{boxed, word};
use crate::analysis::methods::{Source, arity};
use crate::analysis::prelude::*;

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
    HasPragma "hasPragma",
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
            Service::Analyze if self.macros.mark != 0 => self.analyze_for_macro(arguments, at),
            Service::TemplateScopes => {
                let (scopes, env) = (Scopes(number(&arguments[0])), Env(number(&arguments[1])));
                Ok(boxed_scopes(self.environments.add_scope(scopes, self.macros.mark, Some(env))))
            }
            service => self.in_script(at, |this| this.serve_in_script(service, arguments, at)),
        }
    }

    fn analyze_for_macro(&mut self, arguments: &[Constant], at: Span) -> Outcome<Constant> {
        let (node, env) = (self.node_of(&arguments[0], at)?, Env(number(&arguments[1])));
        let value = match self.as_type(&arguments[2]) {
            Some(expected) => self.analyze_as(node, env, self.unqualified(expected).0)?,
            None => self.analyze(node, env, None)?,
        };
        // A macro tells a constant by its being a literal.
        let analyzed =
            if value.as_constant().is_some() { self.embed(value) } else { self.embed_analysis(value, node, env) };
        self.mirror(analyzed)
    }

    fn serve_in_script(&mut self, service: Service, arguments: &[Constant], at: Span) -> Outcome<Constant> {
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
                let node = self.node_of(node, at)?;
                self.evaluate_boxed(node, Env(number(env)))
            }
            (Service::TryToEvaluate, _) => {
                let outcome = match self.trial(|this| this.serve_in_script(Service::Evaluate, arguments, at))? {
                    Ok(value) => [value, Constant::Zero],
                    Err(message) => [Constant::Zero, self.string_object(&message)?],
                };
                self.array_object(&outcome)
            }
            (Service::Refuse, [node, message]) => {
                let node = self.node_of(node, at)?;
                self.fail(self.ast[node].span, self.as_text(message).unwrap_or_default())
            }
            (Service::NewEnvironment, []) => {
                let env = self.environments.file(false);
                self.environment_object(env)
            }
            (Service::Bind, [env, name, value]) => {
                let name = self.name_argument(name, at)?;
                self.bind(Env(number(env)), name, self.constant_binding(value, at)).map(|()| void)
            }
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
                let word = self.as_text(flag).unwrap_or_default();
                let flag = Flags::WORDS.iter().find(|(each, _)| *each == word).map_or(Flags::NONE, |(_, flag)| *flag);
                self.flag_closure(closure, flag).map(|()| void)
            }
            (Service::HasPragma, &[Constant::Object(closure), ref name]) => {
                let name = self.name_argument(name, at)?.symbol;
                let has = self.machine.function_of(closure).is_some_and(|function| self.has_pragma(function, name));
                Ok(boxed(TypeId::BOOLEAN, Constant::boolean(has)))
            }
            _ => self.fail(at, Check::NIL_MESSAGE),
        }
    }

    fn as_object(&mut self, value: Expr) -> Outcome<Constant> {
        Ok(self.coerce(value, TypeId::ANY)?.as_constant().expect("an eager frame gives constants").clone())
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
                    "a closure for `{}` must take {wanted} parameters: {leading} and each argument",
                    self.name(selector.symbol)
                ),
            );
        }
        self.define_method(owner, selector, flags, Source::Closure(closure), false)
    }
}

fn boxed_scopes(scopes: Scopes) -> Constant {
    boxed(TypeId::UINT32, Constant::Integer(scopes.0.into()))
}
