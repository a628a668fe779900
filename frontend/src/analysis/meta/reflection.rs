//! What a type object shows. Each facet is filled when it is read, so a built program holds only those that it reads.

use crate::analysis::classes::VALUE_ROOTS;
use crate::analysis::constants::boxed;
use crate::analysis::methods::Source;
use crate::analysis::prelude::*;
use crate::eval::Embedder;

/// The fields of `Type`.
pub(in crate::analysis) const TYPE_FACETS: [&str; 9] = [
    "__name",
    "__supertype",
    "__isAbstract",
    "__slots",
    "__selectors",
    "__methods",
    "__subtypes",
    "__valueSize",
    "__valueAlignment",
];

impl Compiler {
    pub(super) fn reveal_type(&mut self, ty: TypeId, object: ObjectId, field: u32) -> Outcome<()> {
        let state = |this: &Self| {
            [this.methods.table.len(), this.program.types.table.len(), this.classes.info(ty).members.len()]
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
            "__methods" => self
                .own_selectors(ty)
                .and_then(|selectors| self.array_of(selectors, |this, it| this.method_object(ty, it)))?,
            "__subtypes" => {
                let mut below = self.classes.info(ty).subtypes.clone();
                below.retain(|&each| self.classes.info(each).instance.is_none());
                self.array_of(below, |this, each| Ok(Constant::Object(this.object_of_type(each))))?
            }
            "__valueSize" => size(self, self.program.layouts().of(ty).size),
            _ => size(self, self.program.layouts().of(ty).alignment),
        };
        self.machine.set_field(&self.program, object, field, &value);
        self.macros.revealed.insert((ty, field), state(self));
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
        let getter = self.own_method(member.owner, member.name, crate::analysis::dispatch::Family::All)?;
        let fields = [
            ("name", self.symbol_value(member.name)?),
            ("type", Constant::Object(self.object_of_type(member.ty))),
            ("isPublic", Constant::boolean(getter.is_some())),
            ("validOffset", Constant::Integer(offset as i64)),
        ];
        self.standard_object("TypeSlot", &fields).map(Constant::Object)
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
            _ => self.instance(method, ty)?,
        };
        Ok(self.function_value(function, Span::NONE).as_constant().expect("a function is a constant").clone())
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
