//! Functions that are specialised for constant arguments: templates, and functions with dependent types.

use super::{Definition, Header, Receiver};
use crate::analysis::errors::count_of;
use crate::analysis::meta::Service;
use crate::analysis::prelude::*;
use std::rc::Rc;

type Key = (FunctionId, Vec<(TypeId, Constant)>);

struct Instantiation {
    key: Key,
    /// As `Ring(Int32, 4)`.
    name: String,
    env: Env,
}

#[derive(Default)]
pub(in crate::analysis) struct Templates {
    /// `None` while the body runs, unless it has published its result early.
    results: FxHashMap<Key, Option<Expr>>,
    running: Vec<Instantiation>,
    specialised: FxHashMap<Key, FunctionId>,
}

impl Compiler {
    fn definition_for_call(&mut self, function: FunctionId, arguments: usize, span: Span) -> Outcome<Definition> {
        let definition = self.functions.info[function].definition.clone().expect("it was written");
        let Header { name, parameters, variadic, .. } = &*definition.header;
        let fixed = parameters.len() - usize::from(*variadic);
        if arguments < fixed || (arguments > fixed && !variadic) {
            let (at_least, wanted) = (if *variadic { "at least " } else { "" }, count_of(fixed, "argument"));
            return self.fail(span, format!("`{name}` takes {at_least}{wanted}, but gets {arguments}"));
        }
        Ok(definition)
    }

    fn generic_environment(&mut self, parent: Env) -> Env {
        let env = self.environments.inside(parent);
        self.environments.table[env].generic = true;
        env
    }

    /// Analyses an argument in `env`, for a parameter whose type is resolved in `inner`.
    fn specialising_argument(&mut self, node: NodeId, ty: Option<NodeId>, env: Env, inner: Env) -> Outcome<Expr> {
        let ty = ty.map_or(Ok(TypeId::ANY), |ty| self.analyze_type(ty, inner))?;
        let value = self.analyze(node, env, Some(ty))?;
        // A length is often a plain constant `Integer`.
        let value = match self.constant_integer(&value).filter(|_| value.ty == TypeId::INTEGER && self.is_numeric(ty)) {
            Some(integer) => self.integer_literal(&integer, Some(ty), value.span)?,
            None => self.coerce_argument(value, ty)?,
        };
        Ok(self.sharpen(value))
    }

    /// Text and large integers count by what they hold, and other objects by their identity.
    fn key_of(&mut self, value: &Expr) -> Option<(TypeId, Constant)> {
        let constant = value.as_constant()?;
        let contents = match value.ty {
            TypeId::INTEGER => self.constant_integer(value).map(|integer| integer.to_signed_bytes_le()),
            _ => self.as_text(constant).map(String::into_bytes),
        };
        Some((value.ty, contents.map_or_else(|| constant.clone(), |bytes| Constant::Bytes(bytes.into()))))
    }

    pub(in crate::analysis) fn apply_template(
        &mut self,
        template: FunctionId,
        nodes: &[NodeId],
        env: Env,
        span: Span,
    ) -> Outcome<Expr> {
        let definition = self.definition_for_call(template, nodes.len(), span)?;
        let header = &definition.header;
        let inner = self.generic_environment(definition.env);
        let mut arguments = Vec::new();
        for (&node, parameter) in std::iter::zip(nodes, &header.parameters) {
            let argument = self.specialising_argument(node, parameter.ty, env, inner)?;
            if argument.as_constant().is_none() {
                // The instance is made when the call runs, which it can only do at compile time.
                let rest = &nodes[arguments.len() + 1..];
                let analyzed = arguments.into_iter().chain([argument]).map(|argument| self.embed(argument));
                let nodes = [&analyzed.collect::<Vec<_>>(), rest].concat();
                return self.call_function(template, None, &nodes, env, span, false);
            }
            self.bind(inner, parameter.name, Binding::Value(argument.clone()))?;
            arguments.push(argument);
        }
        let key = (template, arguments.iter().filter_map(|argument| self.key_of(argument)).collect());
        let known = self.templates.results.get(&key).cloned();
        if let Some(Some(result)) = known {
            return Ok(Expr { span, ..result });
        }
        let shown = arguments.iter().map(|argument| self.show_constant(argument)).collect::<Vec<_>>();
        let mut name = format!("{}({})", header.name, shown.join(", "));
        name.truncate(name.floor_char_boundary(200));
        if known.is_some() {
            let help = "publish it early with `__templateResult__ value:`";
            return self.fail_with_help(span, format!("`{name}` needs its own result"), help);
        }
        self.templates.results.insert(key.clone(), None);
        self.provide(inner, "__templateResult__", Binding::Form(crate::analysis::builtin::Form::TemplateResult));
        let what = format!("the instantiation of `{name}`");
        self.templates.running.push(Instantiation { key: key.clone(), name, env: inner });
        let result = self.within(span, what, |this| {
            let result = header.result.map(|result| this.analyze_type(result, inner)).transpose()?;
            this.evaluate(header.body.expect("a template has a body"), inner, result)
        });
        self.templates.running.pop();
        self.templates.results.remove(&key);
        let result = self.sharpen(result?);
        self.templates.results.insert(key, Some(result.clone()));
        Ok(Expr { span, ..result })
    }

    fn show_constant(&mut self, value: &Expr) -> String {
        let text = value.as_constant().and_then(|constant| self.as_text(constant));
        match (self.constant_type(value), self.constant_integer(value), value.as_constant()) {
            (Some(ty), ..) => self.type_name(ty).to_string(),
            (_, Some(integer), _) => integer.to_string(),
            (.., Some(Constant::Integer(truth))) if value.ty == TypeId::BOOLEAN => (*truth != 0).to_string(),
            (.., Some(Constant::Float(bits))) => f64::from_bits(*bits).to_string(),
            _ => text.unwrap_or_else(|| self.type_name(value.ty).to_string()),
        }
    }

    /// Makes `value` the running template's result already, so that its body can use that.
    pub(in crate::analysis) fn publish_template_result(&mut self, value: Expr) {
        if let Some(running) = self.templates.running.last() {
            self.templates.results.insert(running.key.clone(), Some(value));
        }
    }

    /// A type that a template declares under its own name is its result, and is named for the arguments.
    pub(in crate::analysis) fn adopt_template_result(&mut self, ty: TypeId, env: Env) {
        let Some(running) = self.templates.running.last() else { return };
        let (template, name) = (running.key.0, running.name.as_str().into());
        let inside = self.environments.chain(env).any(|each| each == running.env);
        if inside && self.program.functions[template].name == self.type_name(ty) {
            self.program.types[ty].name = name;
            self.classes.info_mut(ty).template = Some(template);
            let value = self.type_value(ty, Span::NONE);
            self.publish_template_result(value);
        }
    }

    /// What a template does when it is called as a function.
    pub(super) fn template_body(&mut self, template: FunctionId) -> Outcome<Expr> {
        let arguments = [vec![self.size(template.0 as usize, Span::NONE)], self.parameter_values(Span::NONE)].concat();
        let instance = self.ask_compiler(Service::Instantiate, arguments, Span::NONE)?;
        self.coerce(instance, self.frames.top().function.result)
    }

    /// Calls an instance of the function if the arguments that its types depend on are constants, and else itself.
    pub(super) fn apply_dependent(
        &mut self,
        function: FunctionId,
        nodes: &[NodeId],
        env: Env,
        span: Span,
    ) -> Outcome<Expr> {
        let definition = self.definition_for_call(function, nodes.len(), span)?;
        let dependencies = self.functions.info[function].dependencies.clone();
        let inner = self.generic_environment(definition.env);
        let (mut nodes, mut constants) = (nodes.to_vec(), Vec::new());
        let mut header = Header::clone(&definition.header);
        for position in (0..nodes.len()).filter(|position| dependencies.contains(position)) {
            let parameter = header.parameters[position];
            let argument = self.specialising_argument(nodes[position], parameter.ty, env, inner)?;
            let constant = self.key_of(&argument);
            nodes[position] = self.embed_analysis(argument.clone(), nodes[position], env);
            let Some(constant) = constant else { return self.call_function(function, None, &nodes, env, span, false) };
            constants.push(constant);
            self.bind(inner, parameter.name, Binding::Value(argument))?;
        }
        let remaining = |count: usize| (0..count).filter(|position| !dependencies.contains(position));
        let parameters = remaining(header.parameters.len()).map(|at| header.parameters[at]).collect();
        let nodes: Vec<NodeId> = remaining(nodes.len()).map(|at| nodes[at]).collect();
        let key = (function, constants);
        let instance = match self.templates.specialised.get(&key) {
            Some(&instance) => instance,
            None => {
                header.parameters = parameters;
                let what = format!("this instance of `{}`", header.name);
                let instance = self
                    .within(span, what, |this| this.declare_function(Rc::new(header), inner, Receiver::None, None))?;
                self.templates.specialised.insert(key, instance);
                self.check_later(instance)?;
                instance
            }
        };
        self.call_function(instance, None, &nodes, env, span, false)
    }
}
