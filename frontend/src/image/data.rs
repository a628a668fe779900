//! Copies constants, globals and objects, each as it is when its turn comes.

use super::{Tracer, Work};
use crate::eval::Stop;
use smelt_tast::{Constant, Global, GlobalId, Linkage, Object, ObjectBody, ObjectId, TypeId, TypeKind, Types, fold};

/// The value of a field that nothing has written.
fn zero(types: &Types, ty: TypeId) -> Constant {
    types.scalar(ty).map_or(Constant::Zero, |scalar| fold::constant(scalar, 0))
}

impl Tracer<'_> {
    pub(super) fn constant(&mut self, ty: TypeId, value: &Constant) -> Result<Constant, Stop> {
        let part_type = |tracer: &Self, index: usize| {
            let types = &tracer.open().types;
            types.element(ty).unwrap_or_else(|| types.fields(ty)[index].ty)
        };
        Ok(match (value, &self.open().types[ty].kind) {
            (_, TypeKind::Ref(_)) => return Err(self.cannot_keep("a ref")),
            (&Constant::Integer(address), TypeKind::Pointer { .. }) => self.pointer(address as u64)?,
            (&Constant::Integer(number), _) => {
                if self.embedder.parts().0.hides_address(number as u64) {
                    return Err(self.hidden_address());
                }
                value.clone()
            }
            (Constant::Aggregate(parts), _) => {
                let copy = |(index, part)| self.constant(part_type(self, index), part);
                Constant::Aggregate(parts.iter().enumerate().map(copy).collect::<Result<_, _>>()?)
            }
            (&Constant::Member(index, ref part), _) => {
                Constant::Member(index, self.constant(part_type(self, index as usize), part)?.into())
            }
            (&Constant::Function(function), _) => Constant::Function(self.function(function)),
            (&Constant::Address(global, offset), _) => Constant::Address(self.global(global), offset),
            (&Constant::Object(object), _) => Constant::Object(self.object(object)),
            (&Constant::Boxed(ty, ref value), _) => {
                self.make_live(ty);
                Constant::Boxed(ty, self.constant(ty, value)?.into())
            }
            (Constant::SmallInteger(_), _) => {
                self.make_live(TypeId::SMALL_INTEGER);
                value.clone()
            }
            _ => value.clone(),
        })
    }

    pub(super) fn global(&mut self, open: GlobalId) -> GlobalId {
        if let Some(&known) = self.globals.get(&open) {
            return known;
        }
        let id = self.image.globals.push(Global { value: None, ..self.open().globals[open].clone() });
        self.globals.insert(open, id);
        self.schedule(Work::Global(open));
        id
    }

    pub(super) fn copy_global(&mut self, open: GlobalId) -> Result<(), Stop> {
        let (machine, program, _) = self.embedder.parts();
        let Global { ty, span, linkage, .. } = program.globals[open];
        if let Linkage::Internal | Linkage::Export = linkage {
            if !program.sources.is_library(span) {
                self.origin = span;
            }
            let value = machine.global_value(program, open);
            self.image.globals[self.globals[&open]].value = Some(self.constant(ty, &value)?);
        }
        Ok(())
    }

    /// An object of the image, whose body is yet to come.
    pub(super) fn reserve_object(&mut self) -> ObjectId {
        let body = ObjectBody::Cell { ty: TypeId::VOID, value: Constant::Zero };
        self.image.objects.push(Object { identity_hash: 0, body })
    }

    pub(super) fn object(&mut self, open: ObjectId) -> ObjectId {
        if let Some(&known) = self.objects.get(&open) {
            return known;
        }
        let id = self.reserve_object();
        self.objects.insert(open, id);
        self.schedule(Work::Object(open));
        id
    }

    pub(super) fn copy_object(&mut self, open: ObjectId) -> Result<(), Stop> {
        let (machine, program, _) = self.embedder.parts();
        let mut body = machine.object_body(program, open);
        match &mut body {
            ObjectBody::Instance { class, fields, elements } => {
                self.make_live(*class);
                *elements = self.constant(*class, elements)?;
                for (index, value) in (0..).zip(fields) {
                    let ty = self.open().types.fields(*class)[index as usize].ty;
                    let Some(mirror) = self.mirror(*class, index) else {
                        *value = self.constant(ty, value)?;
                        continue;
                    };
                    *value = zero(&self.open().types, ty);
                    if self.used_mirrors.contains(&mirror) {
                        self.schedule(Work::MirroredField(open, index));
                    } else {
                        self.unused_mirrors.entry(mirror).or_default().push(open);
                    }
                }
            }
            ObjectBody::Closure { ty, function, captures } => {
                self.make_live(*ty);
                for (index, value) in captures.iter_mut().enumerate() {
                    let definition = &self.open().functions[*function];
                    let local = &definition.locals[definition.captures[index]];
                    *value = self.constant(if local.mutable { TypeId::ANY } else { local.ty }, value)?;
                }
                *function = self.function(*function);
            }
            ObjectBody::Cell { ty, value } => *value = self.constant(*ty, value)?,
        }
        self.image.objects[self.objects[&open]].body = body;
        Ok(())
    }

    /// The class that declares a field, with its index, if the field is mirrored.
    fn mirror(&self, class: TypeId, index: u32) -> Option<(TypeId, u32)> {
        let types = &self.open().types;
        types.fields(class).get(index as usize).filter(|field| field.mirrored)?;
        let declaring = types.ancestry(class).take_while(|&each| types.fields(each).len() > index as usize).last()?;
        Some((declaring, index))
    }

    pub(super) fn use_field(&mut self, owner: TypeId, index: u32) {
        if let Some(mirror) = self.mirror(owner, index).filter(|&mirror| self.used_mirrors.insert(mirror)) {
            for object in self.unused_mirrors.remove(&mirror).unwrap_or_default() {
                self.schedule(Work::MirroredField(object, index));
            }
        }
    }

    pub(super) fn copy_mirrored_field(&mut self, open: ObjectId, index: u32) -> Result<(), Stop> {
        self.embedder.reveal_for_image(open, index)?;
        let (machine, program, _) = self.embedder.parts();
        let ty = program.types.fields(machine.type_of(&Constant::Object(open)))[index as usize].ty;
        let value = machine.field(program, open, index);
        let value = self.constant(ty, &value)?;
        if let ObjectBody::Instance { fields, .. } = &mut self.image.objects[self.objects[&open]].body {
            fields[index as usize] = value;
        }
        Ok(())
    }

    /// Adds what an object may have gained since it was copied: an identity hash, and for a type object fields.
    pub(super) fn finish_objects(&mut self) {
        let (machine, types) = (self.embedder.parts().0, &self.image.types);
        for (&open, &id) in &self.objects {
            let object = &mut self.image.objects[id];
            object.identity_hash = machine.identity_hash(open);
            if let ObjectBody::Instance { class, fields, .. } = &mut object.body {
                let gained = types.fields(*class).iter().skip(fields.len());
                fields.extend(gained.map(|field| zero(types, field.ty)));
            }
        }
    }
}
