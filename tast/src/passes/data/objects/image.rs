//! Turns the objects that compile-time code left behind into initialised data.
//!
//! The image is one struct with a member for each object, so that it can point into itself. Its objects have the
//! layout of those in the heap, never move, and may come to point at new ones through the same barrier.

use super::representation::{base_class, brings_elements, inherited_fields};
use crate::heap;
use crate::passes::data::Lowering;
use crate::{Constant, Expr, ExprKind, Field, GlobalId, ObjectBody, ObjectId, Span, TypeId, TypeKind};
use rustc_hash::FxHashMap;

#[derive(Default)]
pub struct Image {
    global: Option<GlobalId>,
    members: Vec<Member>,
    /// The member that holds each `Constant::Object` or `Constant::Boxed`.
    placed: FxHashMap<Constant, usize>,
    size: u64,
    /// The struct for each class and number of elements.
    sized: FxHashMap<(TypeId, u64), TypeId>,
    type_objects: Option<GlobalId>,
}

struct Member {
    object: Constant,
    class: TypeId,
    ty: TypeId,
    offset: u64,
    /// Code names it, where the collector cannot see.
    permanent: bool,
}

fn count(elements: &Constant) -> u64 {
    match elements {
        Constant::Bytes(bytes) => bytes.len() as u64,
        Constant::Aggregate(parts) => parts.len() as u64,
        _ => 0,
    }
}

impl Lowering<'_> {
    /// A constant of a type that is yet to be lowered. The objects that it names are `permanent`, or merely present.
    pub fn lower_constant(&mut self, value: &Constant, ty: TypeId, permanent: bool) -> Constant {
        match value {
            Constant::SmallInteger(value) => self.word_constant((*value as u64) << 1 | heap::SMALL_INTEGER_TAG),
            Constant::Boxed(ty, boxed) => self.immediate(*ty, boxed).unwrap_or_else(|| self.place(value, permanent)),
            Constant::Object(_) => self.place(value, permanent),
            // With a class for its type, it is an object's elements.
            Constant::Aggregate(parts) if self.source().holds_managed(ty) => {
                let type_at = |source: &crate::Types, index: usize| {
                    source.element(ty).unwrap_or_else(|| source.fields(ty)[index].ty)
                };
                let parts = parts.iter().enumerate();
                let parts =
                    parts.map(|(index, part)| self.lower_constant(part, type_at(self.source(), index), permanent));
                Constant::Aggregate(parts.collect())
            }
            Constant::Address(..) if self.heap_refs && matches!(self.source()[ty].kind, TypeKind::Ref(_)) => {
                Constant::Aggregate([Constant::Zero, value.clone()].into())
            }
            _ => value.clone(),
        }
    }

    fn instance(&self, id: ObjectId) -> (TypeId, &[Constant], &Constant) {
        match &self.program.objects[id].body {
            ObjectBody::Instance { class, fields, elements } => (*class, fields, elements),
            _ => unreachable!("closures and cells have become instances"),
        }
    }

    /// The address of an object or a box. Its contents wait for `finish`, so a long chain needs no recursion.
    fn place(&mut self, object: &Constant, permanent: bool) -> Constant {
        let global =
            self.image.global.unwrap_or_else(|| self.add_global("image", TypeId::UINT8, false, Constant::Zero));
        self.image.global = Some(global);
        let index = self.image.placed.get(object).copied().unwrap_or_else(|| self.add_member(object));
        let member = &mut self.image.members[index];
        member.permanent |= permanent;
        Constant::Address(global, member.offset)
    }

    fn add_member(&mut self, object: &Constant) -> usize {
        let (class, length) = match object {
            Constant::Boxed(ty, _) => (*ty, 0),
            Constant::Object(id) => (self.instance(*id).0, count(self.instance(*id).2)),
            _ => unreachable!("only objects and boxes have a place in the image"),
        };
        let ty = self.sized_struct(class, length);
        let layout = self.layout(ty);
        let offset = self.image.size.next_multiple_of(layout.alignment.max(heap::OBJECT_ALIGNMENT));
        self.image.size = offset + layout.size;
        self.image.placed.insert(object.clone(), self.image.members.len());
        self.image.members.push(Member { object: object.clone(), class, ty, offset, permanent: false });
        self.image.members.len() - 1
    }

    fn sized_struct(&mut self, class: TypeId, length: u64) -> TypeId {
        let record = self.object_struct(class);
        let Some(element) = self.source().element(class).filter(|_| length > 0) else { return record };
        if let Some(&known) = self.image.sized.get(&(class, length)) {
            return known;
        }
        // Text has a spare NUL, so that C can spell it as a string.
        let (element, spare) = (self.lower_type(element), u64::from(element == TypeId::CHAR8));
        let elements = self.program.types.intern(TypeKind::Array { element, length: length + spare });
        let fields = vec![Field::new("base", record), Field::new("elements", elements)];
        let ty = self.declare_struct(format!("{}_{length}", self.source()[class].name), fields);
        self.image.sized.insert((class, length), ty);
        ty
    }

    fn member_value(&mut self, index: usize, state: u32) -> Constant {
        let Member { ref object, class, ty, .. } = self.image.members[index];
        let (hash, fields, elements) = match object {
            Constant::Boxed(_, value) => (0, vec![(**value).clone()], Constant::Zero),
            Constant::Object(id) => {
                let (_, fields, elements) = self.instance(*id);
                (self.program.objects[*id].identity_hash, fields.to_vec(), elements.clone())
            }
            _ => unreachable!("only objects and boxes have a place in the image"),
        };
        let typed = fields.iter().zip(self.source_fields(class));
        let fields: Vec<Constant> = typed.map(|(value, field)| self.lower_constant(value, field.ty, false)).collect();
        let header = [self.classes.index(class), hash << heap::STATE_HASH_SHIFT | state];
        let header = Constant::Aggregate(header.map(|word| Constant::Integer(word.into())).into());
        let base = self.nest(class, header, &fields, count(&elements));
        if ty == self.object_struct(class) {
            return base;
        }
        let elements = match (&elements, self.source().element(class)) {
            (Constant::Bytes(text), Some(TypeId::CHAR8)) => Constant::Bytes([text, &[0][..]].concat().into()),
            (Constant::Aggregate(text), Some(TypeId::CHAR8)) => {
                Constant::Aggregate([text, &[Constant::Integer(0)][..]].concat().into())
            }
            _ => self.lower_constant(&elements, class, false),
        };
        Constant::Aggregate([base, elements].into())
    }

    /// The value of a class's struct, given those of all its fields.
    fn nest(&self, class: TypeId, header: Constant, fields: &[Constant], length: u64) -> Constant {
        let (inherited, own) = fields.split_at(inherited_fields(self.source(), class));
        let first = match base_class(self.source(), class) {
            Some(base) => self.nest(base, header, inherited, length),
            None => header,
        };
        let length = brings_elements(self.source(), class).then_some(Constant::Integer(length as i64));
        Constant::Aggregate(std::iter::once(first).chain(length).chain(own.iter().cloned()).collect())
    }

    /// The type object of a lowered value whose type was `declared`.
    pub fn type_of(&mut self, value: Expr, declared: TypeId) -> Expr {
        let any = self.any_value();
        let table = self.image.type_objects.unwrap_or_else(|| {
            let mut objects = vec![Constant::Zero];
            for class in self.classes.types.clone() {
                let object = self.source().ancestry(class).find_map(|ty| self.program.live_types.get(&ty)).copied();
                objects.push(object.flatten().map_or(Constant::Zero, |id| self.place(&Constant::Object(id), true)));
            }
            let ty = self.program.types.intern(TypeKind::Array { element: any, length: objects.len() as u64 });
            self.add_global("type_objects", ty, true, Constant::Aggregate(objects.into()))
        });
        self.image.type_objects = Some(table);
        let index = Box::new(self.class_of(value, declared));
        let table = Expr::new(ExprKind::Global(table), self.program.globals[table].ty, Span::NONE);
        table.wrap(|base| ExprKind::Element { base, index, checked: false }, any)
    }

    /// A member's name says what it is, and for text what it says.
    fn member_name(&self, index: usize) -> String {
        let Member { object, class, .. } = &self.image.members[index];
        let kind = &self.source()[*class].name;
        if let Constant::Object(id) = object
            && let (Constant::Bytes(text), Some(TypeId::CHAR8)) = (self.instance(*id).2, self.source().element(*class))
        {
            let words = text[..text.len().min(24)].split(|byte| !byte.is_ascii_alphanumeric());
            let words = words.filter(|word| !word.is_empty()).map(|word| format!("_{}", word.escape_ascii()));
            return format!("{kind}{}_{index}", words.collect::<String>());
        }
        format!("{kind}_{index}")
    }
}

pub fn finish(lowering: &mut Lowering) {
    let Some(global) = lowering.image.global else { return };
    let (mut fields, mut values) = (Vec::new(), Vec::new());
    // Members that only other members name join the list meanwhile.
    while let Some(&Member { ty, offset, permanent, .. }) = lowering.image.members.get(values.len()) {
        let mut field = Field::new(lowering.member_name(values.len()), ty);
        if lowering.layout(ty).alignment < heap::OBJECT_ALIGNMENT {
            field.qualifiers.alignment = heap::OBJECT_ALIGNMENT as u32;
        }
        fields.push(field);
        values.push(lowering.member_value(values.len(), if permanent { heap::STATE_PERMANENT } else { 0 }));
        if permanent && lowering.is_traced(ty) {
            lowering.shapes.permanent.push(Constant::Address(global, offset));
        }
    }
    lowering.program.globals[global].ty = lowering.declare_struct("Image".into(), fields);
    lowering.program.globals[global].value = Some(Constant::Aggregate(values.into()));
}
