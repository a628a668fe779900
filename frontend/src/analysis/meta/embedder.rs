//! The analyser, as the evaluator and the tracer see it.

use crate::Host;
use crate::analysis::methods::arity;
use crate::analysis::methods::dispatch::Family;
use crate::analysis::prelude::*;
use crate::eval::{Embedder, Machine};
use smelt_tast::{GlobalId, MessageId, Program};

impl Embedder for Compiler {
    fn program(&self) -> &Program {
        &self.program
    }

    fn parts(&mut self) -> (&mut Machine, &Program, &mut dyn Host) {
        (&mut self.machine, &self.program, &mut *self.host)
    }

    fn analyze(&mut self, function: FunctionId) -> Outcome<()> {
        self.analyze_function(function)
    }

    fn resolve(&mut self, message: MessageId, receiver: TypeId) -> Outcome<FunctionId> {
        self.serve_message(message, receiver)
    }

    fn performed_message(&mut self, selector: &str, receiver: TypeId, arguments: usize) -> MessageId {
        let parameters = std::iter::once(receiver).chain(std::iter::repeat_n(TypeId::ANY, arguments)).collect();
        let selector = self.intern(selector);
        self.message(selector, Signature { parameters, result: TypeId::ANY, variadic: false }, Family::All)
    }

    fn keeps_for_perform(&mut self, ty: TypeId, selector: &str) -> Outcome<bool> {
        let selector = self.intern(selector);
        let method = self.find_method(ty, selector, false)?.map(|method| &self.methods.table[method]);
        let reflects =
            method.is_some_and(|it| it.is_library && self.program.types.is_subtype(it.owner, TypeId::PROGRAM_ENTITY));
        Ok(!reflects || self.constants.users_symbols.contains(&selector))
    }

    fn selectors(&mut self, ty: TypeId, arguments: usize) -> Outcome<Vec<Name>> {
        Ok(self.all_selectors(ty)?.into_iter().filter(|selector| arity(selector) == arguments).collect())
    }

    fn perform_fallback(&mut self, arguments: usize) -> Outcome<FunctionId> {
        self.not_performed(arguments)
    }

    fn reveal(&mut self, object: ObjectId, field: u32) -> Outcome<()> {
        match self.as_type(&Constant::Object(object)) {
            Some(ty) => self.reveal_type(ty, object, field, false),
            None if self.is_library_subtype(self.class_of(object), "SourceCode") => self.reveal_source_code(object),
            None if self.is_library_subtype(self.class_of(object), "ASTNode") => self.reveal_node(object, field),
            None if self.is_library_subtype(self.class_of(object), "TypeSlot") => self.reveal_slot(object, field),
            None if self.is_library_subtype(self.class_of(object), "__CodeSite") => self.reveal_site(object),
            None => Ok(()),
        }
    }

    fn reveal_for_image(&mut self, object: ObjectId, field: u32) -> Outcome<()> {
        match self.as_type(&Constant::Object(object)) {
            Some(ty) => self.reveal_type(ty, object, field, true),
            None => self.reveal(object, field),
        }
    }

    fn type_object(&mut self, ty: TypeId) -> Outcome<ObjectId> {
        Ok(self.object_of_type(ty))
    }

    fn standard_class(&mut self, name: &str) -> Outcome<TypeId> {
        self.standard_type(name)
    }

    fn symbol_object(&mut self, text: &str) -> Outcome<ObjectId> {
        let symbol = self.intern(text);
        self.symbol_instance(symbol)
    }

    fn serve(&mut self, service: u32, arguments: &[Constant], at: Span) -> Outcome<Constant> {
        self.run_service(service, arguments, at)
    }

    fn check_failed(&mut self) -> Outcome<FunctionId> {
        self.standard_function("__checkFailed")
    }

    fn handlers(&self) -> Option<GlobalId> {
        self.program.handlers
    }
}
