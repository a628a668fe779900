//! Runs Smalltalk on the evaluator.
//!
//! A method becomes a TAST function of `AnyValue`s, and a send becomes a message that only this module resolves, by
//! Smalltalk's lookup. All else goes to the analyser, so numbers, strings and arrays are those of Sysmel's library.

mod compile;
mod forwarding;
mod generator;
mod inlined;
mod objects;
mod reflection;

pub use objects::Objects;

use super::Request;
use super::prelude::*;
use crate::Host;
use crate::eval::{self, Machine};
use smelt_tast::{FunctionId, GlobalId, MessageId, ObjectId, Program, TypeId};

/// The analyser's own services have lower numbers.
const FIRST_SERVICE: u32 = 1 << 20;

impl System {
    pub(super) fn start_evaluation(&mut self, request: &Request) -> Outcome<()> {
        for file in request.library.iter().filter(|file| file.path.ends_with(".sysmel")) {
            self.compiler.guest().load_library_file(file)?;
        }
        self.map_standard_types()
    }

    /// The message for a send. One to `super` has its own, for the behavior where its lookup starts.
    fn message(&mut self, selector: &str, arguments: usize, start: Option<Behavior>) -> MessageId {
        let start_name = start.map(|start| format!("{} {} ", start.class.0, start.is_meta)).unwrap_or_default();
        let message = self.compiler.dynamic_message(&format!("Smalltalk {start_name}{selector}"), arguments);
        self.objects.messages.entry(message).or_insert_with(|| (selector.into(), start));
        message
    }

    /// A failure is reported at the innermost line of an input, or if there is none at `asked_at`.
    pub(super) fn send(
        &mut self,
        receiver: &Constant,
        selector: &str,
        arguments: &[Constant],
        asked_at: Span,
    ) -> Outcome<Constant> {
        let message = self.message(selector, arguments.len(), None);
        let ty = self.parts().0.type_of(receiver);
        let function = self.resolve(message, ty)?;
        let outcome = eval::call(self, function, None, &[std::slice::from_ref(receiver), arguments].concat());
        let sources = &self.program().sources;
        let has_place =
            matches!(&outcome, Err(Stop::Failed(it)) if it.trace.iter().any(|(_, at)| !sources.is_library(*at)));
        self.compiler.guest().settle(outcome, if has_place { Span::NONE } else { asked_at })
    }

    pub(super) fn send_to_class(
        &mut self,
        class: ClassId,
        selector: &str,
        arguments: &[Constant],
    ) -> Outcome<Constant> {
        let (receiver, span) = (self.object_of(class.instances()), self.hook_span(class, selector)?);
        self.send(&receiver, selector, arguments, span)
    }

    /// Of the input's class-side method for a selector, or failing that of the class.
    pub(super) fn hook_span(&mut self, class: ClassId, selector: &str) -> Outcome<Span> {
        Ok(self
            .hook(class, selector)?
            .map_or(self.classes.span(class), |method| self.classes.methods[method].source.span))
    }

    /// The class-side method for a selector, if an input has it.
    pub(super) fn hook(&mut self, class: ClassId, selector: &str) -> Outcome<Option<MethodId>> {
        Ok(self.lookup(class.meta(), selector)?.filter(|&method| !self.classes.methods[method].is_library))
    }

    /// Sends `initialize` to a class that defines it, as loading it into an image would, unless that has been done.
    pub(super) fn load_class(&mut self, class: ClassId) -> Outcome<()> {
        match self.own_method(class.meta(), "initialize")? {
            Some(_) if self.objects.loaded.insert(class) => self.send_to_class(class, "initialize", &[]).map(drop),
            _ => Ok(()),
        }
    }

    fn function_of(&mut self, method: MethodId) -> Outcome<FunctionId> {
        if let Some(&known) = self.objects.functions.get(&method) {
            return Ok(known);
        }
        let (function, owners_of_state) = compile::method(self, method)?;
        self.objects.functions.insert(method, function);
        let method = &self.classes.methods[method];
        if method.owner.is_meta && &*method.selector == "initialize" {
            self.objects.loaded.insert(method.owner.class);
        }
        // A class is loaded when its variables are first needed, so that of a VM's hundreds only a few ever run.
        owners_of_state.into_iter().try_for_each(|class| self.load_class(class))?;
        Ok(function)
    }
}

impl Embedder for System {
    fn resolve(&mut self, message: MessageId, receiver: TypeId) -> Outcome<FunctionId> {
        let Some((selector, start)) = self.objects.messages.get(&message).cloned() else {
            return self.compiler.resolve(message, receiver);
        };
        let start = start.unwrap_or_else(|| self.behavior_of_type(receiver));
        let arguments = self.program().messages[message].signature.parameters.len() - 1;
        match self.lookup(start, &selector)? {
            Some(method) if self.classes.methods[method].source.parameters.len() == arguments => {
                self.function_of(method)
            }
            _ => forwarding::not_understood(self, &selector, arguments),
        }
    }

    fn serve(&mut self, service: u32, arguments: &[Constant], at: Span) -> Outcome<Constant> {
        let Some(index) = service.checked_sub(FIRST_SERVICE) else {
            return self.compiler.serve(service, arguments, at);
        };
        let name = self.objects.services[index as usize].clone();
        match self.reflect(&name, arguments, at)? {
            Some(answer) => Ok(answer),
            None => self.serve_generator(&name, arguments, at),
        }
    }

    fn program(&self) -> &Program {
        self.compiler.program()
    }

    fn parts(&mut self) -> (&mut Machine, &Program, &mut dyn Host) {
        self.compiler.parts()
    }

    fn analyze(&mut self, function: FunctionId) -> Outcome<()> {
        Embedder::analyze(&mut self.compiler, function)
    }

    fn performed_message(&mut self, selector: &str, receiver: TypeId, arguments: usize) -> MessageId {
        self.compiler.performed_message(selector, receiver, arguments)
    }

    fn keeps_for_perform(&mut self, ty: TypeId, selector: &str) -> Outcome<bool> {
        self.compiler.keeps_for_perform(ty, selector)
    }

    fn selectors(&mut self, ty: TypeId, arguments: usize) -> Outcome<Vec<Name>> {
        self.compiler.selectors(ty, arguments)
    }

    fn perform_fallback(&mut self, arguments: usize) -> Outcome<FunctionId> {
        self.compiler.perform_fallback(arguments)
    }

    fn reveal(&mut self, object: ObjectId, field: u32) -> Outcome<()> {
        self.compiler.reveal(object, field)
    }

    fn type_object(&mut self, ty: TypeId) -> Outcome<ObjectId> {
        self.compiler.type_object(ty)
    }

    fn standard_class(&mut self, name: &str) -> Outcome<TypeId> {
        self.compiler.standard_class(name)
    }

    fn symbol_object(&mut self, text: &str) -> Outcome<ObjectId> {
        self.compiler.symbol_object(text)
    }

    fn check_failed(&mut self) -> Outcome<FunctionId> {
        self.compiler.check_failed()
    }

    fn handlers(&self) -> Option<GlobalId> {
        self.compiler.handlers()
    }
}
