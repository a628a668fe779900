//! What a type object shows. Each facet is filled when it is read, so a built program holds only those that it reads.

use crate::analysis::classes::VALUE_ROOTS;
use crate::analysis::methods::Source;
use crate::analysis::prelude::*;
use crate::analysis::script::constants::boxed;
use crate::eval::Embedder;

/// The fields of `Type`.
pub(in crate::analysis) const TYPE_FACETS: [&str; 11] = [
    "__name",
    "__supertype",
    "__isAbstract",
    "__slots",
    "__selectors",
    "__methods",
    "__subtypes",
    "__valueSize",
    "__valueAlignment",
    "__traits",
    "__parts",
];

impl Compiler {
    pub(super) fn reveal_type(&mut self, ty: TypeId, object: ObjectId, field: u32, for_image: bool) -> Outcome<()> {
        let state = |this: &Self| {
            ([this.methods.table.len(), this.program.types.table.len(), this.classes.info(ty).members.len()], for_image)
        };
        if self.macros.revealed.get(&(ty, field)) == Some(&state(self)) {
            return Ok(());
        }
        let size = |this: &Self, bytes: u64| boxed(this.program.target.size_type(), Constant::Integer(bytes as i64));
        let value = match TYPE_FACETS[field as usize] {
            "__name" => {
                let name = self.intern(&self.type_name(ty));
                self.symbol_value(name)?
            }
            "__supertype" => self.program.types[ty]
                .supertype
                .map_or(Constant::Zero, |above| Constant::Object(self.object_of_type(above))),
            "__isAbstract" => boxed(TypeId::BOOLEAN, Constant::boolean(self.classes.info(ty).is_abstract)),
            "__slots" => {
                self.array_of(self.classes.info(ty).members.clone(), |this, member| this.slot_object(&member))?
            }
            "__selectors" => {
                self.own_selectors(ty).and_then(|selectors| self.array_of(selectors, Self::symbol_value))?
            }
            "__methods" => {
                let method = if for_image { Self::kept_method_object } else { Self::method_object };
                self.own_selectors(ty)
                    .and_then(|selectors| self.array_of(selectors, |this, it| method(this, ty, it)))?
            }
            "__subtypes" => {
                let mut below = self.classes.info(ty).subtypes.clone();
                below.retain(|&each| self.classes.info(each).instance.is_none());
                self.array_of(below, |this, each| Ok(Constant::Object(this.object_of_type(each))))?
            }
            "__traits" => boxed(TypeId::UINT32, Constant::Integer(self.traits_of(ty))),
            "__parts" => {
                self.array_of(self.parts_of(ty), |this, each| Ok(Constant::Object(this.object_of_type(each))))?
            }
            "__valueSize" => size(self, self.program.layouts().of(ty).size),
            _ => size(self, self.program.layouts().of(ty).alignment),
        };
        self.machine.set_field(&self.program, object, field, &value);
        self.macros.revealed.insert((ty, field), state(self));
        Ok(())
    }

    /// Bits, which `meta/type_queries.sysmel` names in the same order.
    fn traits_of(&self, ty: TypeId) -> i64 {
        let (types, info) = (&self.program.types, self.classes.info(ty));
        let traits = [
            info.is_final,
            types.is_managed(ty),
            self.referent(ty).is_some(),
            matches!(types[ty].kind, TypeKind::Integer { signed: true, .. }),
            types.signature(ty).is_some_and(|signature| signature.variadic),
            types.signature(ty).is_some(),
        ];
        (0..).zip(traits).map(|(bit, holds)| i64::from(holds) << bit).sum()
    }

    /// The types that one is made of. A function's result comes last.
    fn parts_of(&self, ty: TypeId) -> Vec<TypeId> {
        match &self.program.types[ty].kind {
            TypeKind::Function(it) | TypeKind::FunctionPointer(it) => [&it.parameters[..], &[it.result]].concat(),
            TypeKind::Pointer { to: part, .. }
            | TypeKind::Ref(part)
            | TypeKind::Enum { base: part, .. }
            | TypeKind::Qualified { base: part, .. }
            | TypeKind::Array { element: part, .. } => vec![*part],
            _ => Vec::from_iter(self.classes.info(ty).representation),
        }
    }

    /// Gives a slot of the user's the function that reads it, or the one that writes it.
    pub(super) fn reveal_slot(&mut self, slot: ObjectId, field: u32) -> Outcome<()> {
        let name = self.program.types.fields(self.class_of(slot))[field as usize].name.clone();
        let (writes, span) = (&*name == "__writer", Span::NONE);
        let Some(member) = self.macros.slots.get(&slot).copied().filter(|_| self.field(slot, &name) == Constant::Zero)
        else {
            return Ok(());
        };
        // The library's invariants keep memory safe, and a struct in a box cannot change.
        if self.program.sources.is_library(member.span) || (writes && !self.program.types.is_managed(member.owner)) {
            return Ok(());
        }
        let mut function = Function::new(format!("access {}", self.name(member.name)), TypeId::ANY, span);
        (0..2).for_each(|_| _ = function.add_parameter("argument", TypeId::ANY));
        let function = self.generate(function, |this| {
            let values = this.parameter_values(span);
            let owner = this.coerce(values[0].clone(), member.owner)?;
            let result = if writes {
                let value = this.embed(values[1].clone());
                let send = this.new_send(member.name, vec![value], this.environments.compilers_own(), span);
                this.write_member(owner, &member, &send)?
            } else {
                this.read_member(owner, &member, span)?
            };
            this.coerce(result, TypeId::ANY)
        })?;
        let closure = Constant::Object(self.function_object(function));
        self.set_field(slot, &name, &closure);
        Ok(())
    }

    fn array_of<T>(
        &mut self,
        items: Vec<T>,
        mut each: impl FnMut(&mut Self, T) -> Outcome<Constant>,
    ) -> Outcome<Constant> {
        let elements = items.into_iter().map(|item| each(self, item)).collect::<Outcome<Vec<_>>>()?;
        self.array_object(&elements)
    }

    fn slot_object(&mut self, member: &crate::analysis::classes::Member) -> Outcome<Constant> {
        let offset = self.program.layouts().record(member.owner).offsets[member.index as usize];
        let getter = self.own_method(member.owner, member.name, crate::analysis::methods::dispatch::Family::All)?;
        let setter = self.intern(&format!("{}:", self.name(member.name)));
        let setter = self.own_method(member.owner, setter, crate::analysis::methods::dispatch::Family::All)?;
        let fields = [
            ("isReadonly", Constant::boolean(getter.is_some() && setter.is_none())),
            ("name", self.symbol_value(member.name)?),
            ("type", Constant::Object(self.object_of_type(member.ty))),
            ("isPublic", Constant::boolean(getter.is_some())),
            ("validOffset", Constant::Integer(offset as i64)),
        ];
        let slot = self.standard_object("TypeSlot", &fields)?;
        self.macros.slots.insert(slot, *member);
        Ok(Constant::Object(slot))
    }

    /// The method that a type has or inherits, as a function that takes the receiver first, or nil.
    pub(in crate::analysis) fn method_object(&mut self, ty: TypeId, selector: Symbol) -> Outcome<Constant> {
        let Some(method) = self.find_method(ty, selector, false)? else { return Ok(Constant::Zero) };
        let is_exact = !matches!(self.program.types[ty].kind, TypeKind::Class(_))
            || !VALUE_ROOTS.iter().any(|&root| self.program.types.is_subtype(ty, root));
        let class_side = self.classes.info(ty).instance.is_some();
        let function = match self.methods.table[method].source {
            Source::Closure(closure) => return Ok(Constant::Object(closure)),
            // These have no one function with a receiver: the send picks it.
            _ if self.is_generic(method) && (class_side || !is_exact || self.methods.table[method].is_library) => {
                self.sender_of(selector)?
            }
            _ => self.instance(method, ty).map(|function| self.original_of(function))?,
        };
        Ok(Constant::Object(self.function_object(function)))
    }

    /// The library's methods reach each other, so an image has only those whose selector the user's code spells.
    fn kept_method_object(&mut self, ty: TypeId, selector: Symbol) -> Outcome<Constant> {
        let is_users = self.find_method(ty, selector, false)?.is_some_and(|it| !self.methods.table[it].is_library);
        if is_users || self.constants.users_symbols.contains(&selector) {
            return self.method_object(ty, selector);
        }
        let refusal = self.standard_function("__methodNotKept")?;
        Ok(Constant::Object(self.function_object(refusal)))
    }

    /// A function that sends `selector` to its first argument.
    fn sender_of(&mut self, selector: Symbol) -> Outcome<FunctionId> {
        let name = self.name(selector);
        let count = crate::analysis::methods::arity(&name);
        let mut function = Function::new(name.clone(), TypeId::ANY, Span::NONE);
        (0..=count).for_each(|_| _ = function.add_parameter("argument", TypeId::ANY));
        self.generate(function, |this| {
            let (message, arguments) = (this.dynamic_message(&name, count), this.parameter_values(Span::NONE));
            Ok(Expr::new(ExprKind::Send { message, arguments }, TypeId::ANY, Span::NONE))
        })
    }
}
