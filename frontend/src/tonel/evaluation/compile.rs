//! From a Smalltalk method to TAST, with Smalltalk's meaning.
//!
//! Invariant: what is wrong with a name is an error only when that code runs, since a method may name classes that
//! only an image has on a path that translation never takes.

use super::FIRST_SERVICE;
use super::forwarding::{hold, new_array};
use super::inlined::{Arm, Inlined, has_far_return, inlined_form};
use super::objects::{BINDING_VALUE, boolean};
use crate::slang::trees::{pragma, variable_name};
use crate::syntax::Message;
use crate::tonel::classes::Method;
use crate::tonel::prelude::*;
use smelt_tast::{Check, Expr, ExprKind, Function, FunctionId, Local, LocalId, Loop, Primitive, TypeId, TypeKind};

const ANY: TypeId = TypeId::ANY;
/// The variable that holds the frame which a block's `^` leaves.
const HOME: &str = "^";

/// The method's function, and the classes whose variables it uses.
pub fn method(system: &mut System, id: MethodId) -> Outcome<(FunctionId, Vec<ClassId>)> {
    let method = system.classes.methods[id].clone();
    let (span, body) = (method.source.span, method.source.body);
    let name = format!("{} >> {}", system.classes.title(method.owner), method.selector);
    let parameters = method.source.parameters.iter().map(|&each| name_of(system.ast(), each));
    let parameters: Vec<Name> = ["self".into()].into_iter().chain(parameters).collect();
    let mut this = Compiler { system, method, frames: Vec::new(), owners_of_state: Vec::new() };
    let (function, _) = this.function(name, &parameters, span, |this| {
        let service = pragma(this.system.ast(), body, "service:").filter(|_| this.method.is_library);
        if let Some(name) = service.and_then(|arguments| this.system.ast().text(arguments[0])) {
            return Ok(this.service(name.into(), &parameters, span));
        }
        let whole = |this: &mut Compiler| Ok(Expr::block(vec![this.body(body)?, this.variable("self", span)?], span));
        if !has_far_return(this.system.ast(), body, false) {
            return whole(this);
        }
        let closure = this.closure(&[HOME.into()], span, whole)?;
        this.system.compiler.guest().call_library("__withHome", vec![closure], span)
    })?;
    Ok((function, this.owners_of_state))
}

struct Frame {
    function: Function,
    /// Those in scope, innermost last.
    variables: Vec<(Name, LocalId)>,
    /// For each of the function's captures, its name and the enclosing function's local.
    captured: Vec<(Name, LocalId)>,
}

struct Compiler<'a> {
    system: &'a mut System,
    method: Method,
    frames: Vec<Frame>,
    owners_of_state: Vec<ClassId>,
}

type Build<'a, 'b> = &'b mut Compiler<'a>;

impl<'a> Compiler<'a> {
    fn function(
        &mut self,
        name: String,
        parameters: &[Name],
        span: Span,
        body: impl FnOnce(Build<'a, '_>) -> Outcome<Expr>,
    ) -> Outcome<(FunctionId, Vec<LocalId>)> {
        let mut function = Function::new(name, ANY, span);
        let variables =
            parameters.iter().map(|name| (name.clone(), function.add_parameter(name.clone(), ANY))).collect();
        self.frames.push(Frame { function, variables, captured: Vec::new() });
        let body = Some(body(self)?);
        let Frame { function, captured, .. } = self.frames.pop().expect("pushed above");
        let function = self.system.compiler.guest().add_function(Function { body, ..function });
        Ok((function, captured.into_iter().map(|(_, outer)| outer).collect()))
    }

    fn closure(
        &mut self,
        parameters: &[Name],
        span: Span,
        body: impl FnOnce(Build<'a, '_>) -> Outcome<Expr>,
    ) -> Outcome<Expr> {
        let (function, captures) = self.function(self.frames[0].function.name.to_string(), parameters, span, body)?;
        let program = self.system.compiler.guest().tables().1;
        let ty = program.types.intern(TypeKind::Function(program.functions[function].signature()));
        Ok(Expr::new(ExprKind::Closure { function, captures }, ty, span))
    }

    fn service(&mut self, name: Name, parameters: &[Name], span: Span) -> Expr {
        let number = FIRST_SERVICE as usize + self.system.objects.services.len();
        self.system.objects.services.push(name);
        let mut arguments = vec![Expr::integer(number as i64, self.system.program().target.size_type(), span)];
        arguments.extend(parameters.iter().filter_map(|name| self.local(name, 0)).map(|it| Expr::local(it, ANY, span)));
        Expr::primitive(Primitive::Compiler, arguments, ANY, span)
    }

    fn frame(&mut self) -> &mut Frame {
        self.frames.last_mut().expect("code is inside a function")
    }

    /// The local that a name means in the frame at `depth`, which captures it if need be.
    fn local(&mut self, name: &str, depth: usize) -> Option<LocalId> {
        let frame = &self.frames[depth];
        let declared = frame.variables.iter().rfind(|(each, _)| **each == *name).map(|&(_, local)| local);
        let captured = frame.captured.iter().position(|(each, _)| **each == *name);
        declared.or(captured.map(|index| frame.function.captures[index])).or_else(|| {
            let outer = self.local(name, depth.checked_sub(1)?)?;
            let same = self.frames[depth - 1].function.locals[outer].clone();
            let frame = &mut self.frames[depth];
            let local = frame.function.locals.push(same);
            frame.function.captures.push(local);
            frame.captured.push((name.into(), outer));
            Some(local)
        })
    }

    fn body(&mut self, sequence: NodeId) -> Outcome<Expr> {
        let ast = self.system.ast();
        let (span, body) = (ast[sequence].span, ast.body(sequence));
        let temporaries: Vec<Name> = body.temporaries.iter().map(|&each| name_of(ast, each)).collect();
        let statements = body.statements.to_vec();
        let frame = self.frame();
        let outside = frame.variables.len();
        let mut parts = Vec::new();
        for name in temporaries {
            let local = frame.function.locals.push(Local { mutable: true, ..Local::new(name.clone(), ANY) });
            frame.variables.push((name, local));
            parts.push(Expr::declare(local, nil(span)));
        }
        parts.extend(if statements.is_empty() { vec![nil(span)] } else { self.expressions(&statements)? });
        self.frame().variables.truncate(outside);
        Ok(Expr::block(parts, span))
    }

    fn expressions(&mut self, nodes: &[NodeId]) -> Outcome<Vec<Expr>> {
        nodes.iter().map(|&node| self.expression(node)).collect()
    }

    fn expression(&mut self, node: NodeId) -> Outcome<Expr> {
        let ast = self.system.ast();
        let span = ast[node].span;
        match ast.form(node) {
            Form::Literal(_) => {
                Ok(Expr::constant(self.system.object_for(&self.system.literal_value(node))?, ANY, span))
            }
            Form::Variable(_) => self.variable(&name_of(ast, node), span),
            Form::Assign { variable, value } => self.assignment(variable, value),
            Form::Return(value) => {
                let value = self.expression(value)?;
                match self.local(HOME, self.frames.len() - 1).filter(|_| self.frames.len() > 2) {
                    Some(home) => {
                        let arguments = vec![Expr::local(home, ANY, span), value];
                        self.system.compiler.guest().call_library("__returnFrom", arguments, span)
                    }
                    None => Ok(value.wrap(ExprKind::Return, TypeId::NEVER)),
                }
            }
            Form::Send { receiver, .. } => match inlined_form(ast, node) {
                Some(form) => self.inline(form, span),
                None => {
                    let value = self.expression(receiver)?;
                    self.send(receiver, value, node)
                }
            },
            Form::Cascade { receiver, messages } => {
                let messages = messages.to_vec();
                let value = self.expression(receiver)?;
                let (declaration, held) = hold(&mut self.frame().function, value);
                let sends = messages.into_iter().map(|message| self.send(receiver, held.clone(), message));
                Ok(Expr::block([Ok(declaration)].into_iter().chain(sends).collect::<Outcome<_>>()?, span))
            }
            Form::Block { parameters, body } => {
                let parameters: Vec<Name> = parameters.iter().map(|&each| name_of(ast, each)).collect();
                Ok(self.closure(&parameters, span, |this| this.body(body))?.wrap(ExprKind::Cast, ANY))
            }
            Form::Array(elements) => {
                let nodes = elements.to_vec();
                let elements = self.expressions(&nodes)?;
                let frame = self.frames.last_mut().expect("code is inside a function");
                new_array(self.system, &mut frame.function, elements, span)
            }
            Form::Bytes(_) => {
                let array = Expr::constant(self.system.object_for(&self.system.literal_value(node))?, ANY, span);
                Ok(self.send_to(array, "asByteArray", Vec::new(), span))
            }
        }
    }

    fn send_to(&mut self, receiver: Expr, selector: &str, mut arguments: Vec<Expr>, span: Span) -> Expr {
        let message = self.system.message(selector, arguments.len(), None);
        arguments.insert(0, receiver);
        Expr::new(ExprKind::Send { message, arguments }, ANY, span)
    }

    fn send(&mut self, receiver: NodeId, value: Expr, message: NodeId) -> Outcome<Expr> {
        let ast = self.system.ast();
        let Message { selector, span, arguments } = ast.message(message);
        let selector = ast.symbols.name(selector).clone();
        let (for_sysmel, arguments) = match selector.strip_prefix('_').filter(|_| self.method.is_library) {
            Some(rest) if rest.starts_with(':') => (ast.text(arguments[0]).map(Name::from), arguments[1..].to_vec()),
            rest => (rest.map(Name::from), arguments.to_vec()),
        };
        let start =
            self.system.classes.above(self.method.owner).filter(|_| variable_name(ast, receiver) == Some("super"));
        let message = match for_sysmel {
            Some(selector) => self.system.dynamic_message(&selector, arguments.len()),
            None => self.system.message(&selector, arguments.len(), start),
        };
        let arguments = [vec![value], self.expressions(&arguments)?].concat();
        Ok(Expr::new(ExprKind::Send { message, arguments }, ANY, span))
    }

    fn inline(&mut self, form: Inlined, span: Span) -> Outcome<Expr> {
        let arm = |this: &mut Self, arm: Arm| match arm {
            Arm::Body(body) => this.body(body),
            Arm::Constant(value) => Ok(Expr::constant(value.map_or(Constant::Zero, boolean), ANY, span)),
        };
        let truth = |this: &mut Self, value: Expr| {
            let span = value.span;
            this.system.compiler.guest().call_library("__truth", vec![value], span)
        };
        match form {
            Inlined::Choice { condition, then, otherwise } => {
                let condition = self.expression(condition).and_then(|value| truth(self, value))?;
                Ok(Expr::choose(condition, arm(self, then)?, arm(self, otherwise)?, ANY, span))
            }
            Inlined::Loop { test, goes_on_if, body } => {
                let mut condition = self.body(test).and_then(|value| truth(self, value))?;
                if !goes_on_if {
                    condition = Expr::primitive(Primitive::Not, vec![condition], TypeId::BOOLEAN, span);
                }
                let (label, body) = (self.frame().function.new_label(), self.body(body)?);
                let turns = Loop { label, condition, body, step: Expr::void(span), tests_first: true };
                Ok(Expr::block(vec![Expr::new(ExprKind::Loop(Box::new(turns)), TypeId::VOID, span), nil(span)], span))
            }
        }
    }

    fn assignment(&mut self, variable: NodeId, value: NodeId) -> Outcome<Expr> {
        let (name, span) = (name_of(self.system.ast(), variable), self.system.ast()[variable].span);
        let (place, value) = (self.variable(&name, span)?, self.expression(value)?);
        match place.kind {
            ExprKind::Local(local) if self.frame().function.locals[local].mutable => {}
            ExprKind::Field { .. } => {}
            ExprKind::Fail(..) => return Ok(place),
            _ => return Ok(failure(format!("`{name}` cannot be assigned"), span)),
        }
        let (declaration, held) = hold(&mut self.frame().function, value);
        Ok(Expr::block(vec![declaration, Expr::assign(place, held.clone(), span), held], span))
    }

    fn variable(&mut self, name: &str, span: Span) -> Outcome<Expr> {
        let (owner, constant) = (self.method.owner, |value| Ok(Expr::constant(value, ANY, span)));
        match name {
            "nil" => return Ok(nil(span)),
            "true" | "false" => return constant(boolean(name == "true")),
            "super" => return self.variable("self", span),
            "thisContext" => {
                let (class, selector) = (self.system.object_of(owner), self.system.symbol(&self.method.selector)?);
                return Ok(self.send_to(constant(class)?, "methodFor:", vec![constant(selector)?], span));
            }
            _ => {}
        }
        if let Some(local) = self.local(name, self.frames.len() - 1) {
            return Ok(Expr::local(local, ANY, span));
        }
        let field = |object: Expr, ty, index| {
            let base = Box::new(object.wrap(ExprKind::Cast, ty));
            Ok(Expr::new(ExprKind::Field { base, index, checked: false }, ANY, span))
        };
        let ty = self.system.type_of(owner);
        if let Some(index) = self.system.program().types.fields(ty).iter().rposition(|field| *field.name == *name) {
            self.owners_of_state.extend(owner.is_meta.then_some(owner.class));
            return field(self.variable("self", span)?, ty, index as u32);
        }
        if let Some(scope) = self.system.owner_of_variable(owner.class, name) {
            self.owners_of_state.push(scope);
            let binding = Constant::Object(self.system.binding(scope, name)?);
            let ty = self.system.parts().0.type_of(&binding);
            return field(constant(binding)?, ty, BINDING_VALUE);
        }
        // In an image, these are instance variables of every class.
        if owner.is_meta && ["name", "superclass", "classPool", "sharedPools", "subclasses"].contains(&name) {
            let receiver = self.variable("self", span)?;
            return Ok(self.send_to(receiver, name, Vec::new(), span));
        }
        match self.system.classes.class_named(name, self.method.is_library) {
            Ok(Some(class)) => constant(self.system.object_of(class.instances())),
            Ok(None) if name.starts_with(char::is_uppercase) => {
                Ok(failure(format!("`{name}` is no class variable, and no input defines a class of that name"), span))
            }
            Ok(None) => Ok(failure(format!("there is no variable `{name}`"), span)),
            Err(unlinked) => Ok(failure(unlinked.message, span)),
        }
    }
}

fn name_of(ast: &Ast, variable: NodeId) -> Name {
    ast.symbols.name(ast.variable(variable)).clone()
}

fn nil(span: Span) -> Expr {
    Expr::constant(Constant::Zero, ANY, span)
}

fn failure(message: String, span: Span) -> Expr {
    Expr::new(ExprKind::Fail(Check::Other, message.into()), TypeId::NEVER, span)
}
