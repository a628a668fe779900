//! Sends that the receiver's run-time type decides, and the adapters between a message's signature and a method's.

use super::{MethodId, Source};
use crate::analysis::errors::count_of;
use crate::analysis::expression::coercion::{failure, is_dynamic};
use crate::analysis::names::frame::after;
use crate::analysis::prelude::*;
use crate::eval::Embedder;
use smelt_tast::{Message, MessageId};

/// Which methods a message can reach.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(in crate::analysis) enum Family {
    All,
    /// The library's, and those that override them.
    Library,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Server {
    Method(MethodId, TypeId),
    Closure(TypeId),
    /// For a call of what is no closure.
    ApplyWithArguments,
    NotUnderstood,
}

#[derive(Default)]
pub(in crate::analysis) struct Messages {
    known: FxHashMap<(Symbol, Signature, Family), MessageId>,
    details: Table<MessageId, (Symbol, Family)>,
    adapters: FxHashMap<(MessageId, Server), FunctionId>,
}

impl Messages {
    pub fn forget_adapters(&mut self) {
        self.adapters.clear();
    }
}

/// A function of a message's signature, with no body yet.
pub(super) fn serving(name: String, signature: &Signature) -> Function {
    let mut function = Function::new(name, signature.result, Span::NONE);
    for (position, &ty) in signature.parameters.iter().enumerate() {
        function.add_parameter(if position == 0 { "self" } else { "argument" }, ty);
    }
    function
}

impl Compiler {
    pub(in crate::analysis) fn message(&mut self, selector: Symbol, signature: Signature, family: Family) -> MessageId {
        let name = self.name(selector);
        *self.messages.known.entry((selector, signature.clone(), family)).or_insert_with(|| {
            self.messages.details.push((selector, family));
            self.program.messages.push(Message { selector: name, signature, cases: Vec::new() })
        })
    }

    pub(in crate::analysis) fn send_dynamically(
        &mut self,
        receiver: Expr,
        selector: &str,
        arguments: &[NodeId],
        env: Env,
        span: Span,
    ) -> Outcome<Expr> {
        let message = self.dynamic_message(selector, arguments.len());
        let mut values = vec![self.coerce(receiver, TypeId::ANY)?];
        values.extend(self.analyze_all(arguments, env, TypeId::ANY)?);
        self.step(Expr::new(ExprKind::Send { message, arguments: values }, TypeId::ANY, span))
    }

    /// The static type of a value with this run-time type.
    pub(in crate::analysis) fn static_type(&self, ty: TypeId) -> TypeId {
        match ty {
            TypeId::TRUE | TypeId::FALSE => TypeId::BOOLEAN,
            TypeId::SMALL_INTEGER => TypeId::INTEGER,
            other => other,
        }
    }

    pub(in crate::analysis) fn serve_message(&mut self, message: MessageId, receiver: TypeId) -> Outcome<FunctionId> {
        let (selector, family) = self.messages.details[message];
        let arguments = self.program.messages[message].signature.parameters.len() - 1;
        let server = if &*self.name(selector) == "()" {
            if self.program.types.signature(receiver).is_some() {
                Server::Closure(receiver)
            } else {
                Server::ApplyWithArguments
            }
        } else {
            match self.find_in_family(receiver, selector, family)? {
                Some(method) if super::arity(&self.name(selector)) == arguments => {
                    self.method_server(method, receiver)?
                }
                _ => Server::NotUnderstood,
            }
        };
        if let Some(&adapter) = self.messages.adapters.get(&(message, server)) {
            return Ok(adapter);
        }
        let mut adapter = self.with_origin(None, |this| this.adapt(message, server))?;
        if self.is_open_selector(selector) {
            let owner =
                if let Server::Method(method, _) = server { Some(self.methods.table[method].owner) } else { None };
            adapter =
                self.guard_message(selector, &self.program.messages[message].signature.clone(), owner, adapter)?;
        }
        self.messages.adapters.insert((message, server), adapter);
        Ok(adapter)
    }

    fn method_server(&mut self, method: MethodId, receiver: TypeId) -> Outcome<Server> {
        let (owner, is_library) = (self.methods.table[method].owner, self.methods.table[method].is_library);
        // `T allocate:` makes a `T pointer`, which has its own `allocate:`: a closed program would have no end of types.
        if is_library && self.classes.info(owner).instance == Some(TypeId::ANY) {
            return Ok(Server::NotUnderstood);
        }
        let exact = self.is_generic(method) || self.program.types.is_aggregate(owner);
        let is_a_type = self.classes.info(receiver).instance.is_some() && !self.is_class_side(method);
        let receiver = match exact {
            true if is_a_type => self.classes.type_class,
            true => self.static_type(receiver),
            false => owner,
        };
        // Not every generic method of the library suits every type: a vector of structs has no `sum`.
        if is_library
            && matches!(self.methods.table[method].source, Source::Written { env, .. } if exact || self.environments.table[env].generic)
        {
            let check =
                |this: &mut Self| this.instance(method, receiver).and_then(|it| this.check_instance(it, Span::NONE));
            if self.trial(check)?.is_err() {
                return Ok(Server::NotUnderstood);
            }
        }
        Ok(Server::Method(method, receiver))
    }

    fn adapt(&mut self, message: MessageId, server: Server) -> Outcome<FunctionId> {
        let Message { selector, signature, .. } = self.program.messages[message].clone();
        let mut changes_box = false;
        let (name, owner, wanted) = match server {
            Server::Method(method, receiver) => {
                let function = self.instance(method, receiver)?;
                let mut own = self.program.functions[function].signature();
                let takes_receiver = own.parameters.len() == signature.parameters.len();
                let fits = own.result == signature.result && own.parameters.get(1..) == signature.parameters.get(1..);
                if takes_receiver && fits && self.program.types.is_managed(own.parameters[0]) {
                    return Ok(function);
                }
                if self.program.types.is_aggregate(receiver) {
                    let own_self = self.program.functions[function].parameters[0];
                    changes_box = self.writes_through(function, own_self, &mut FxHashSet::default())?;
                }
                own.parameters.drain(..usize::from(takes_receiver));
                (format!("send {selector}"), Some(receiver), Some(own))
            }
            Server::Closure(ty) => ("call closure".to_owned(), None, self.program.types.signature(ty).cloned()),
            Server::ApplyWithArguments => ("call object".to_owned(), None, None),
            Server::NotUnderstood => (format!("not understood {selector}"), None, None),
        };
        self.generate(Function { owner, ..serving(name, &signature) }, |this| {
            let mut arguments = this.parameter_values(Span::NONE);
            let receiver = arguments.remove(0);
            if changes_box {
                let refusal =
                    format!("`{selector}` changes its receiver, but a value inside an AnyValue cannot change");
                return Ok(failure(Check::Other, refusal, Span::NONE));
            }
            if let Some(refusal) = wanted.as_ref().and_then(|wanted| this.refuse_call(&selector, wanted, &arguments)) {
                return Ok(failure(Check::Other, refusal, Span::NONE));
            }
            let wanted = wanted.map_or(Vec::new(), |wanted| wanted.parameters);
            let wanted = wanted.into_iter().chain(std::iter::repeat(TypeId::ANY));
            let arguments: Vec<Expr> =
                std::iter::zip(arguments, wanted).map(|(value, ty)| this.loosen(value, ty)).collect();
            let result = this.serve_with(server, message, receiver, arguments)?;
            if let Some(refusal) = this.refuse_result(&selector, signature.result, &result) {
                return Ok(after(vec![result], failure(Check::Other, refusal, Span::NONE)));
            }
            let result = this.loosen(result, signature.result);
            this.coerce(result, signature.result)
        })
    }

    fn refuse_call(&mut self, selector: &str, wanted: &Signature, arguments: &[Expr]) -> Option<String> {
        let fixed = wanted.parameters.len() - usize::from(wanted.variadic && !wanted.parameters.is_empty());
        let callee = if selector == "()" { "this closure".to_owned() } else { format!("`{selector}`") };
        let mut pairs = std::iter::zip(&wanted.parameters, arguments);
        if arguments.len() < fixed || (arguments.len() > fixed && !wanted.variadic) {
            Some(format!("{callee} takes {}, but gets {}", count_of(fixed, "argument"), arguments.len()))
        } else if pairs.any(|(&ty, argument)| self.referent(ty).is_some() && argument.ty != ty) {
            Some(format!("{callee} takes a `ref`, which a dynamic call cannot pass"))
        } else if wanted.parameters.contains(&TypeId::NEVER) {
            Some(format!("{callee} takes a `Never`, which no value is"))
        } else if self.has_c_rest(wanted) {
            Some(format!("{callee} takes C's `...`, which a dynamic call cannot pass"))
        } else {
            None
        }
    }

    /// No check could make a value into a `Never` or a ref.
    fn refuse_result(&self, selector: &str, wanted: TypeId, result: &Expr) -> Option<String> {
        let can_lend = |to| {
            self.is_place(result)
                && self.immutability(result).is_none()
                && self.as_base_struct(result.clone(), to).is_ok()
        };
        match self.referent(wanted) {
            _ if result.ty == TypeId::NEVER => None,
            None if wanted == TypeId::NEVER => Some(format!("`{selector}` must not return")),
            Some(to) if !can_lend(to) => Some(format!("`{selector}` must answer a `{}`", self.type_name(wanted))),
            _ => None,
        }
    }

    /// Makes a value one that can be coerced to `wanted`, if need be with a check when it runs.
    fn loosen(&self, value: Expr, wanted: TypeId) -> Expr {
        let value = if value.ty == wanted { value } else { self.through_ref(value) };
        let wanted_value = self.referent(wanted).filter(|_| value.ty != wanted).unwrap_or(wanted);
        let fits = self.program.types.is_subtype(value.ty, wanted_value) || is_dynamic(value.ty);
        if fits || value.ty == TypeId::NEVER || wanted == TypeId::VOID { value } else { self.widen(value, TypeId::ANY) }
    }

    fn serve_with(
        &mut self,
        server: Server,
        message: MessageId,
        receiver: Expr,
        arguments: Vec<Expr>,
    ) -> Outcome<Expr> {
        let (selector, env, span) = (self.messages.details[message].0, self.environments.compilers_own(), Span::NONE);
        if let Server::Method(_, ty) | Server::Closure(ty) = server {
            let arguments: Vec<NodeId> = arguments.into_iter().map(|argument| self.embed(argument)).collect();
            let receiver = match self.classes.info(ty).instance {
                Some(instance) if matches!(server, Server::Method(method, _) if self.is_class_side(method)) => {
                    self.type_value(instance, span)
                }
                _ => self.assume(receiver, ty),
            };
            return match server {
                Server::Method(method, _) => {
                    self.call_statically(method, receiver, &self.new_send(selector, arguments, env, span))
                }
                _ => self.apply(receiver, &arguments, env, span),
            };
        }
        let arguments =
            arguments.into_iter().map(|argument| self.coerce(argument, TypeId::ANY)).collect::<Outcome<_>>()?;
        let arguments = self.new_filled("Array", arguments, span)?;
        if server == Server::ApplyWithArguments {
            let arguments = self.embed(arguments);
            return self.send_dynamically(receiver, "applyWithArguments:", &[arguments], env, span);
        }
        let selector = self.symbol_value(selector)?;
        self.call_library("__notUnderstood", vec![receiver, self.exact(selector, span), arguments], span)
    }

    /// A managed value as a type that it is known to have.
    pub(in crate::analysis) fn assume(&self, value: Expr, ty: TypeId) -> Expr {
        match self.program.types.is_managed(ty) {
            _ if value.ty == ty => value,
            true => value.wrap(ExprKind::Cast, ty),
            false => value.wrap(ExprKind::Unbox, ty),
        }
    }

    pub(in crate::analysis) fn not_performed(&mut self, arguments: usize) -> Outcome<FunctionId> {
        let mut function = Function::new("not performed", TypeId::ANY, Span::NONE);
        for name in ["self", "selector"].into_iter().chain(std::iter::repeat_n("argument", arguments)) {
            function.add_parameter(name, TypeId::ANY);
        }
        self.generate(function, |this| {
            let mut values = this.parameter_values(Span::NONE);
            let rest = values.split_off(2);
            values.push(this.new_filled("Array", rest, Span::NONE)?);
            let fallback = if this.has_open_selectors() { "__performAddedMethod" } else { "__notUnderstood" };
            this.call_library(fallback, values, Span::NONE)
        })
    }
}
