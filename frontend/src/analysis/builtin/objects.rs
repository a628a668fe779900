//! The messages that every value answers, and those of functions.

use super::Answer;
use crate::analysis::expression::coercion::{failure, is_dynamic, when};

use crate::analysis::prelude::*;
use smelt_tast::Linkage;

impl Compiler {
    pub(super) fn send_to_anything(&mut self, receiver: Expr, send: &mut Send) -> Answer {
        let (span, name) = (send.span, send.name.clone());
        let result = match &*name {
            ":=" if self.immutability(&receiver).is_none() => return self.send_assignment(receiver, send).map(Ok),
            "yourself" => self.as_value(receiver),
            "isNil" => self.test_nil(receiver, span),
            "isNotNil" | "notNil" => {
                let is_nil = self.test_nil(receiver, span);
                self.negate(is_nil)
            }
            "ifNil:" | "ifNotNil:" | "ifNil:ifNotNil:" | "ifNotNil:ifNil:" => self.branch_on_nil(receiver, send)?,
            "==" => self.test_identity(receiver, send)?,
            "~~" => {
                let same = self.test_identity(receiver, send)?;
                self.negate(same)
            }
            "definition:" | "extend:" if self.may_be_extended(&receiver, send) => {
                self.send_definition(receiver, send)?
            }
            "__type__" => self.type_of(receiver, span)?,
            "isKindOf:" => return self.test_kind(receiver, send),
            "downCastTo:" | "uncheckedDownCastTo:" | "implicitCastTo:" => self.cast(receiver, send)?,
            "bitCastTo:" | "reinterpretCastTo:" => self.reinterpret(receiver, send)?,
            "address" if self.has_address(&receiver, send) => self.address_of(receiver, span)?,
            _ if name.trim_end_matches("with:") == "perform:" => {
                // The narrower its type, the fewer methods a built program must keep.
                let class = self.program.types.ancestry(receiver.ty).find(|&ty| self.program.types.is_managed(ty));
                let mut arguments =
                    vec![self.coerce(receiver, class.filter(|&ty| ty != TypeId::NIL).unwrap_or(TypeId::ANY))?];
                arguments.extend(self.analyze_all(&send.arguments, send.env, TypeId::ANY)?);
                Expr::primitive(Primitive::Perform, arguments, TypeId::ANY, span)
            }
            _ if name.starts_with("__") && self.is_library(send.env) => return self.send_internal(receiver, send),
            _ if is_dynamic(receiver.ty) => return self.send_conditional(receiver, send),
            _ => return Ok(Err(receiver)),
        };
        Ok(Ok(result))
    }

    fn send_assignment(&mut self, place: Expr, send: &Send) -> Outcome<Expr> {
        if let (ExprKind::Field { .. }, Some(NodeKind::Send { selector, arguments, .. })) =
            (&place.kind, send.receiver_node.map(|node| self.ast[node].kind))
            && let Some(field) = self.ast.symbol(selector).filter(|_| arguments.is_empty())
        {
            return self.fail_with_help(
                place.span,
                "an accessor cannot be assigned",
                format!("send `{}:`", self.name(field)),
            );
        }
        self.assign(place, send.arguments[0], send)
    }

    fn may_be_extended(&self, receiver: &Expr, send: &Send) -> bool {
        let is_block = matches!(self.ast[send.arguments[0]].kind, NodeKind::Scope(_));
        self.program.types.is_subtype(receiver.ty, TypeId::PROGRAM_ENTITY)
            || (is_dynamic(receiver.ty) && is_block && !self.methods.user_selectors.contains(&send.selector))
    }

    /// An `AnyValue` may well be an object with an `address` of its own.
    fn has_address(&self, receiver: &Expr, send: &Send) -> bool {
        let is_variable = self.immutability(receiver).is_none();
        match self.program.types.is_managed(receiver.ty) {
            true if is_dynamic(receiver.ty) => is_variable && !self.methods.user_selectors.contains(&send.selector),
            true => is_variable,
            false => true,
        }
    }

    /// Whether a value of this static type can be a number or a box, which `==` compares by value.
    fn may_be_boxed(&self, value: &Expr) -> bool {
        let types = &self.program.types;
        let is_word = matches!(value.as_constant(), Some(Constant::Zero | Constant::SmallInteger(_)))
            && types.is_managed(value.ty);
        !is_word
            && (!types.is_subtype(value.ty, TypeId::OBJECT)
                || value.ty == TypeId::OBJECT
                || types.is_subtype(value.ty, TypeId::INTEGER))
    }

    fn test_identity(&mut self, receiver: Expr, send: &mut Send) -> Outcome<Expr> {
        let receiver = self.force_if_eager(receiver)?;
        let argument = self.preview_argument(send, receiver.ty)?;
        let (types, span) = (&self.program.types, send.span);
        let has_bits =
            |ty| types.scalar(ty).is_some() || (types.is_subtype(ty, TypeId::ANY_POINTER) && !types.is_managed(ty));
        if argument.ty == TypeId::NIL && argument.as_constant().is_some() {
            return Ok(self.test_nil(receiver, span));
        }
        if receiver.ty == argument.ty && has_bits(receiver.ty) {
            return Ok(self.primitive(Primitive::Equal, vec![receiver, argument], TypeId::BOOLEAN, span));
        }
        let by_value = self.may_be_boxed(&receiver) && self.may_be_boxed(&argument);
        let operands = vec![self.managed(receiver)?, self.managed(argument)?];
        match (operands[0].as_constant(), operands[1].as_constant()) {
            _ if by_value => self.call_library("__sameValue", operands, span),
            (Some(left), Some(right)) => Ok(Expr::boolean(left == right, span)),
            _ => Ok(Expr::primitive(Primitive::Identical, operands, TypeId::BOOLEAN, span)),
        }
    }

    pub(super) fn managed(&mut self, value: Expr) -> Outcome<Expr> {
        if self.program.types.is_managed(value.ty) {
            self.force_if_eager(value)
        } else {
            self.coerce(value, TypeId::ANY)
        }
    }

    fn type_of(&mut self, value: Expr, span: Span) -> Outcome<Expr> {
        if value.ty != TypeId::BOOLEAN && !self.program.types.is_managed(value.ty) {
            let ty = self.type_value(value.ty, span);
            return Ok(self.after_effects_of(value, ty));
        }
        let value = self.managed(value)?;
        Ok(match value.as_constant() {
            Some(constant) => self.type_value(self.machine.type_of(constant), span),
            None => Expr::primitive(Primitive::TypeOf, vec![value], self.classes.type_class, span),
        })
    }

    fn test_kind(&mut self, receiver: Expr, send: &mut Send) -> Answer {
        let receiver = self.force_if_eager(receiver)?;
        let argument = self.preview_argument(send, TypeId::ANY)?;
        let Some(ty) = self.constant_type(&argument) else { return self.put_back(argument, receiver, send) };
        let ty = self.unqualified(ty).0;
        if receiver.ty != TypeId::BOOLEAN && !self.program.types.is_managed(receiver.ty) {
            let answer = Expr::boolean(self.program.types.is_subtype(receiver.ty, ty), send.span);
            return Ok(Ok(self.after_effects_of(receiver, answer)));
        }
        let value = self.managed(receiver)?;
        Ok(Ok(match value.as_constant() {
            Some(constant) => {
                Expr::boolean(self.program.types.is_subtype(self.machine.type_of(constant), ty), send.span)
            }
            None => Expr::new(ExprKind::IsKindOf { value: Box::new(value), ty }, TypeId::BOOLEAN, send.span),
        }))
    }

    fn cast(&mut self, value: Expr, send: &Send) -> Outcome<Expr> {
        let value = self.force_if_eager(value)?;
        let to = self.analyze_type(send.arguments[0], send.env)?;
        let (types, span) = (&self.program.types, send.span);
        let goes_down =
            types.is_managed(value.ty) && value.ty != to && (types.is_subtype(to, value.ty) || is_dynamic(value.ty));
        let value = Expr { span, ..value };
        let result = match &*send.name {
            _ if self.referent(to).is_some() || to == TypeId::NEVER => {
                return self.fail(span, format!("nothing can be cast to `{}`", self.type_name(to)));
            }
            "downCastTo:" if goes_down => self.narrow(value, to)?,
            "uncheckedDownCastTo:" if goes_down && value.as_constant().is_none() => {
                self.require_complete(to, span)?;
                self.assume(value, to)
            }
            "uncheckedDownCastTo:" if goes_down => self.narrow(value, to)?,
            "implicitCastTo:" => self.coerce(value, to)?,
            _ => match self.try_coerce(value, to)? {
                Ok(value) => value,
                // A constant may be sharper than its author knows, as may the types of generic code.
                Err(value) if value.as_constant().is_some() || self.environments.table[send.env].generic => {
                    let value = self.coerce(value, TypeId::ANY)?;
                    self.narrow(value, to)?
                }
                Err(value) => {
                    return self.fail(
                        span,
                        format!("a value of type `{}` is never a `{}`", self.type_name(value.ty), self.type_name(to)),
                    );
                }
            },
        };
        Ok(self.as_value(result))
    }

    pub(super) fn send_to_function(&mut self, receiver: Expr, send: &mut Send) -> Answer {
        let closure = self.constant_object(&receiver);
        let function = self.constant_function(&receiver);
        let flag = match &*send.name {
            "makeMacro" => Flags::MACRO,
            "makePure" => Flags::PURE,
            "makeVirtual" => Flags::VIRTUAL,
            "makeOverride" => Flags::OVERRIDE,
            "withEagerAnalysis" => Flags::EAGER,
            "address" if function.is_some() || self.immutability(&receiver).is_some() => {
                return self.function_pointer(function, send.span).map(Ok);
            }
            "hasPragmaNamed:" => {
                let argument = self.preview_argument(send, TypeId::ANY)?;
                return match function.zip(argument.as_constant().and_then(|name| self.as_symbol(name))) {
                    Some((function, name)) => Ok(Ok(Expr::boolean(self.has_pragma(function, name), send.span))),
                    None => self.put_back(argument, receiver, send),
                };
            }
            "__applyArray:" => return self.apply_array(receiver, send).map(Ok),
            _ => return Ok(Err(receiver)),
        };
        let Some(closure) = closure else { return Ok(Err(receiver)) };
        self.flag_closure(closure, flag)?;
        Ok(Ok(receiver))
    }

    pub(in crate::analysis) fn flag_closure(&mut self, closure: ObjectId, flag: Flags) -> Outcome<()> {
        let flags = self.closure_flags(closure) | flag;
        self.functions.closure_flags.insert(closure, flags);
        let function = self.machine.function_of(closure).filter(|_| flag == Flags::EAGER);
        function.map_or(Ok(()), |function| self.analyze_function(function))
    }

    fn function_pointer(&mut self, function: Option<FunctionId>, span: Span) -> Outcome<Expr> {
        let Some(function) = function.filter(|&function| self.program.functions[function].captures.is_empty()) else {
            return self.fail(span, "only a function that is known here, and captures nothing, has an address");
        };
        let declared = &self.program.functions[function];
        if declared.variadic && declared.linkage == Linkage::Internal {
            return self.fail(span, "a function that takes an `Array` of its remaining arguments has no address");
        }
        let ty = self.program.types.intern(TypeKind::FunctionPointer(declared.signature()));
        Ok(Expr::constant(Constant::Function(function), ty, span))
    }

    /// Calls a closure with the elements of an `Array`.
    fn apply_array(&mut self, closure: Expr, send: &Send) -> Outcome<Expr> {
        let Signature { parameters, variadic, result } =
            self.program.types.signature(closure.ty).expect("a closure").clone();
        let (span, mut steps, fixed) = (send.span, Vec::new(), parameters.len() - usize::from(variadic));
        let array = self.analyze_value(send.arguments[0], send.env)?;
        let length = self.send_values(array.clone(), "size", Vec::new())?;
        let test = if variadic { Primitive::Less } else { Primitive::NotEqual };
        let mismatch = self.primitive(test, vec![length, self.size(fixed, span)], TypeId::BOOLEAN, span);
        let message = format!("this closure takes {}", crate::analysis::errors::count_of(fixed, "argument"));
        steps.push(when(mismatch, failure(Check::Other, message, span)));
        let mut arguments = Vec::new();
        for (position, &ty) in parameters.iter().enumerate() {
            let selector = if position < fixed { "at:" } else { "allButFirst:" };
            let element = self.send_values(array.clone(), selector, vec![self.size(position, span)])?;
            arguments.push(self.coerce_argument(element, ty)?);
        }
        self.finish_call(
            steps,
            Expr::new(ExprKind::Apply { callee: Box::new(closure), arguments, checked: true }, result, span),
        )
    }
}
