//! What only the library may use: primitives, inline elements and the compiler's services.

use super::Answer;
use crate::analysis::count_of;
use crate::analysis::expression::coercion::failure;
use crate::analysis::meta::Service;
use crate::analysis::names::environment::Owner;
use crate::analysis::names::frame::after;
use crate::analysis::prelude::*;
use crate::analysis::script::constants::word;
use smelt_tast::Operand;

impl Compiler {
    pub(super) fn analyze_primitive(&mut self, primitive: Primitive, call: &Send) -> Outcome<Expr> {
        let info = primitive.info();
        if call.arguments.len() != info.parameters.len() {
            return self
                .fail(call.span, format!("`{}` takes {}", call.name, count_of(info.parameters.len(), "argument")));
        }
        let mut arguments: Vec<Expr> = Vec::new();
        for (&node, &operand) in std::iter::zip(&call.arguments, info.parameters) {
            let argument = match (operand, self.operand_type(operand, &arguments)) {
                (Operand::Count, _) => self.analyze_offset(node, call.env, TypeId::INT32)?,
                (Operand::Managed, _) => self.analyze_value(node, call.env).and_then(|value| self.managed(value))?,
                (_, Some(ty)) => self.analyze_as(node, call.env, ty)?,
                (_, None) => self.analyze_value(node, call.env)?,
            };
            arguments.push(argument);
        }
        let result = match primitive {
            Primitive::TypeOf => Some(self.classes.type_class),
            Primitive::ImageSymbols => Some(self.standard_type("Array")?),
            _ => self.operand_type(info.result, &arguments).or(call.expected),
        };
        Ok(self.primitive(primitive, arguments, result.unwrap_or(TypeId::VOID), call.span))
    }

    fn operand_type(&self, operand: Operand, earlier: &[Expr]) -> Option<TypeId> {
        match operand {
            Operand::Free | Operand::Count | Operand::Rest => None,
            Operand::Same => earlier.first().map(|first| first.ty),
            Operand::Pointee => self.program.types.pointee(earlier.first()?.ty),
            Operand::Managed => Some(TypeId::ANY),
            Operand::Boolean => Some(TypeId::BOOLEAN),
            Operand::Size => Some(self.program.target.size_type()),
            Operand::IntPointer => Some(self.program.target.offset_type()),
            Operand::Integer => Some(TypeId::INTEGER),
            Operand::CString => Some(TypeId::C_STRING),
            Operand::Void => Some(TypeId::VOID),
            Operand::Never => Some(TypeId::NEVER),
        }
    }

    pub(super) fn analyze_fail(&mut self, call: &Send) -> Outcome<Expr> {
        let kind = self.evaluate(call.arguments[0], call.env, Some(TypeId::UINT8))?;
        let checks = [Check::Other, Check::Nil, Check::Bounds, Check::Cast, Check::Division];
        let check = checks.into_iter().find(|&check| Some(check as i64) == kind.as_constant().and_then(word));
        match (check, self.ast[call.arguments[1]].kind) {
            (Some(check), NodeKind::Literal(Literal::String(text))) => {
                Ok(failure(check, self.ast.texts[text].clone(), call.span))
            }
            _ => self.fail(call.span, "`__fail` takes the number of a check and a string literal"),
        }
    }

    pub(super) fn analyze_raw_address(&mut self, call: &Send) -> Outcome<Expr> {
        let place = self.analyze(call.arguments[0], call.env, None)?;
        self.raw_address(place)
    }

    pub(super) fn analyze_intern(&mut self, call: &Send) -> Outcome<Expr> {
        let text = self.analyze_value(call.arguments[0], call.env)?;
        let symbol = self.ask_compiler(Service::Intern, vec![text], call.span)?;
        let class = self.standard_type("StringSymbol")?;
        Ok(self.assume(symbol, class))
    }

    /// `__compiler(#service, arguments...)`.
    pub(super) fn analyze_service(&mut self, call: &Send) -> Outcome<Expr> {
        let name = call.arguments.first().and_then(|&name| self.ast.symbol(name));
        let Some(service) = name.and_then(|name| Service::named(&self.name(name))) else {
            return self.fail(call.span, "the compiler has no such service");
        };
        let arguments = self.analyze_all(&call.arguments[1..], call.env, TypeId::ANY)?;
        self.ask_compiler(service, arguments, call.span)
    }

    pub(super) fn declare_elements(&mut self, call: &Send) -> Outcome<Expr> {
        let element = self.analyze_type(call.arguments[0], call.env)?;
        self.require_complete(element, call.span)?;
        if self.referent(element).is_some() || self.program.layouts().of(element).size == 0 {
            return self.fail(call.span, format!("`{}` cannot be an element", self.type_name(element)));
        }
        let Owner::Type(owner) = self.environments.table[call.env].owner else {
            return self.fail(call.span, "this is in no class");
        };
        let TypeKind::Class(class) = &mut self.program.types[owner].kind else {
            return self.fail(call.span, "this is in no class");
        };
        (class.element, class.weak) = (Some(element), &*call.name == "__weakElements:");
        Ok(Expr::void(call.span))
    }

    pub(super) fn send_internal(&mut self, receiver: Expr, send: &Send) -> Answer {
        let span = send.span;
        let result = match (&*send.name, self.constant_type(&receiver), self.program.types.element(receiver.ty)) {
            ("__new:", Some(class), _) if self.program.types.element(class).is_some() => {
                let length = self.analyze_argument(send, 0, self.program.target.size_type())?;
                self.create(class, Some(length), false, send)?
            }
            ("__create" | "__allocate", Some(ty), _) => self.create(ty, None, &*send.name == "__create", send)?,
            ("__at:" | "__uncheckedAt:", _, Some(element)) => {
                let (base, checked) = (Box::new(self.force_if_eager(receiver)?), &*send.name == "__at:");
                let index = Box::new(self.analyze_index(send.arguments[0], send.env)?);
                Expr::new(ExprKind::Element { base, index, checked }, element, span)
            }
            ("__convertTo:", ..) => {
                let to = self.analyze_type(send.arguments[0], send.env)?;
                self.as_value(self.convert(receiver, to))
            }
            ("__eachField:", ..) => self.each_field(receiver, send)?,
            _ => return Ok(Err(receiver)),
        };
        Ok(Ok(result))
    }

    /// `a __eachField: {:name :(a)mine :(b)theirs | ...}` repeats the body for each member of a struct, inherited ones
    /// first. `name` is its symbol, and each other parameter its place in the struct that stands for that one's type.
    fn each_field(&mut self, value: Expr, send: &Send) -> Outcome<Expr> {
        let header = self.lambda_header(send.arguments[0])?.expect("the library passes a closure literal");
        let types = &self.program.types;
        let mut owners: Vec<TypeId> = types.ancestry(value.ty).collect();
        owners.reverse();
        let mut steps = Vec::new();
        for member in owners.into_iter().flat_map(|owner| self.classes.info(owner).members.clone()).collect::<Vec<_>>()
        {
            let env = self.environments.inside(send.env);
            let name = self.symbol_value(member.name)?;
            self.bind(env, header.parameters[0].name, Binding::Value(self.exact(name, send.span)))?;
            for parameter in &header.parameters[1..] {
                let owner = self.analyze(parameter.ty.expect("it names a struct"), send.env, None)?;
                let field = self.read_member(owner, &member, send.span)?;
                // A struct or an array is a receiver by ref, so a misaligned one is read as a copy.
                let is_copied = self.program.types.is_aggregate(field.ty) && self.may_be_misaligned(&field);
                let field = if is_copied { Expr::block(vec![field], send.span) } else { field };
                self.bind(env, parameter.name, Binding::Value(field))?;
            }
            steps.push(self.analyze_scope(header.body.expect("a closure has a body"), env, Some(TypeId::VOID))?);
        }
        Ok(after(steps, Expr::void(send.span)))
    }
}
