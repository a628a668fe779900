//! Between constants, which the rest of the compiler holds, and words and blocks.
//!
//! Invariant: an `ObjectId` is the id of a block that is kept for good.

use super::heap::{Heap, Role};
use super::word::{self, Format, NIL, Word, block_of, offset_of, reference, scalar_of};
use smelt_tast::{Constant, GlobalId, Linkage, ObjectId, Program, Scalar, TypeId, TypeKind, Types, fold};

impl Heap {
    /// A constant as a register holds it. An aggregate gets a new block.
    pub fn word_of(&mut self, program: &Program, ty: TypeId, constant: &Constant) -> Word {
        if program.types.is_aggregate(ty) {
            let block = self.allocate_variable(program, Role::Variable, ty);
            self.write_constant(program, block, ty, constant);
            return block;
        }
        let word = match *constant {
            Constant::Integer(value) => scalar_of(program, ty).map_or(value, |scalar| scalar.wrap(value)) as u64,
            Constant::Float(bits) => bits,
            Constant::Function(function) => self.function_address(function),
            Constant::CString(ref text) => self.text(text),
            Constant::Address(global, offset) => {
                let global = self.global(program, global);
                self.address_of(global, 0).unwrap_or(0).wrapping_add(offset)
            }
            Constant::SmallInteger(value) => word::small_integer(value),
            Constant::Object(object) => reference(object.0, 0),
            Constant::Boxed(ty, ref value) => {
                let word = self.word_of(program, ty, value);
                if !program.types.is_aggregate(ty) {
                    return self.boxed(ty, Format::of(program, ty), word);
                }
                self.blocks[block_of(word) as usize].role = Role::Boxed;
                word
            }
            Constant::Zero
            | Constant::Aggregate(_)
            | Constant::Bytes(_)
            | Constant::Member(..)
            | Constant::Named(_) => 0,
        };
        if matches!(program.types[ty].kind, TypeKind::Ref(_)) { self.locate(word).unwrap_or(NIL) } else { word }
    }

    pub fn write_constant(&mut self, program: &Program, to: Word, ty: TypeId, constant: &Constant) {
        if !program.types.is_aggregate(ty) {
            let word = self.word_of(program, ty, constant);
            self.store(to, 0, Format::of(program, ty), word);
            return;
        }
        let size = self.shapes.variable(program, ty).size as usize;
        let Some(room) = self.bytes_mut(to, 0).and_then(|bytes| bytes.get_mut(..size)) else { return };
        room.fill(0);
        let parts = match constant {
            Constant::Bytes(bytes) => return room.iter_mut().zip(bytes.iter()).for_each(|(to, from)| *to = *from),
            Constant::Member(index, value) => (*index as usize..).zip(std::slice::from_ref(&**value)),
            Constant::Aggregate(parts) => (0..).zip(&parts[..]),
            _ => return,
        };
        for (index, value) in parts {
            let (offset, ty) = self.part(program, ty, index);
            self.write_constant(program, to + offset, ty, value);
        }
    }

    /// The offset and the type of a struct's field or an array's element.
    fn part(&mut self, program: &Program, ty: TypeId, index: usize) -> (u64, TypeId) {
        match program.types.element(ty) {
            Some(element) => (index as u64 * u64::from(self.shapes.variable(program, element).size), element),
            None => (self.shapes.variable(program, ty).offsets[index].into(), program.types.fields(ty)[index].ty),
        }
    }

    pub fn constant_of(&mut self, program: &Program, ty: TypeId, word: Word) -> Constant {
        match program.types[ty].kind {
            TypeKind::Class(_) | TypeKind::Function(_) => self.managed_constant(program, word),
            TypeKind::Struct(_) | TypeKind::Array { .. } => self.read_constant(program, word, ty),
            TypeKind::Pointer { .. } | TypeKind::FunctionPointer(_) => self.pointer_constant(word),
            TypeKind::Ref(_) => {
                self.keep(block_of(word));
                let address = self.address_of(word, 0).unwrap_or(0);
                self.pointer_constant(address)
            }
            _ => program.types.scalar(ty).map_or(Constant::Zero, |scalar| fold::constant(scalar, word)),
        }
    }

    fn managed_constant(&mut self, program: &Program, value: Word) -> Constant {
        if value == NIL {
            return Constant::Zero;
        }
        if word::is_small(value) {
            return Constant::SmallInteger(word::small_value(value));
        }
        if let Some(block) = word::object(value).filter(|_| self.block(value).role != Role::Boxed) {
            self.keep(block);
            return Constant::Object(ObjectId(block));
        }
        let ty = match self.type_of(value) {
            TypeId::TRUE | TypeId::FALSE => TypeId::BOOLEAN,
            ty if program.types.table.get(ty).is_none() || program.types.is_managed(ty) => return Constant::Zero,
            ty => ty,
        };
        let word =
            if program.types.is_aggregate(ty) { Some(value) } else { self.unboxed(Format::of(program, ty), value) };
        Constant::Boxed(ty, self.constant_of(program, ty, word.unwrap_or(0)).into())
    }

    pub fn pointer_constant(&self, address: u64) -> Constant {
        let start = self.locate(address).filter(|&found| offset_of(found) == 0).map(|found| self.block(found));
        match start.map(|block| (block.role, block)) {
            _ if address == 0 => Constant::Zero,
            Some((Role::Text, block)) => Constant::CString(block.bytes[..block.bytes.len() - 1].into()),
            _ => self.function_at(address).map_or(Constant::Integer(address as i64), Constant::Function),
        }
    }

    /// A struct or an array is `Zero` or `Bytes` where those will do, since an `Aggregate` takes many times the room.
    pub fn read_constant(&mut self, program: &Program, from: Word, ty: TypeId) -> Constant {
        let types = &program.types;
        let count = match &types[ty].kind {
            TypeKind::Struct(definition) => definition.fields.len(),
            TypeKind::Array { length, .. } => *length as usize,
            _ => {
                let word = self.load(from, 0, Format::of(program, ty)).unwrap_or(0);
                return self.constant_of(program, ty, word);
            }
        };
        let size = self.shapes.variable(program, ty).size as usize;
        let Some(bytes) = self.bytes(from, 0).and_then(|bytes| bytes.get(..size)) else { return Constant::Zero };
        if bytes.iter().all(|&byte| byte == 0) {
            return Constant::Zero;
        }
        if types.element(ty).is_some_and(|element| is_byte(types, element)) {
            return Constant::Bytes(bytes.into());
        }
        if matches!(&types[ty].kind, TypeKind::Struct(definition) if definition.union) {
            // Bytes cannot follow a pointer into a built program, so a member that has one speaks for the union.
            let format = Format::of(program, TypeId::C_STRING);
            let points = self.pointers_in(bytes, format, 1).next().is_some();
            let members =
                types.fields(ty).iter().enumerate().filter(|(_, field)| points && has_pointer(types, field.ty));
            return match members.max_by_key(|(_, field)| program.layouts().of(field.ty).size) {
                Some((index, field)) => {
                    Constant::Member(index as u32, self.read_constant(program, from, field.ty).into())
                }
                None => Constant::Bytes(bytes.into()),
            };
        }
        let part = |index| {
            let (offset, ty) = self.part(program, ty, index);
            self.read_constant(program, from + offset, ty)
        };
        Constant::Aggregate((0..count).map(part).collect())
    }

    /// A ref to a global, which gets its first value now if this is its first use.
    pub fn global(&mut self, program: &Program, id: GlobalId) -> Word {
        if let Some(&block) = self.globals.get(&id) {
            return reference(block, 0);
        }
        let global = &program.globals[id];
        let place = self.allocate_variable(program, Role::Global, global.ty);
        let block = &mut self.blocks[block_of(place) as usize];
        (block.detail, block.kept, block.read_only) = (id.0, true, global.qualifiers.constant);
        self.globals.insert(id, block_of(place));
        if global.qualifiers.alignment > 0 {
            // If there is no room, the program hears of it when it asks for the address.
            let _ = self.address_of(place, global.qualifiers.alignment);
        }
        let stream = super::libc::standard_stream(&global.name).filter(|_| global.linkage == Linkage::Import);
        let stream = stream.map(|stream| Constant::Integer(self.permanent(Role::Stream, stream, &[]) as i64));
        if let Some(value) = global.value.as_ref().or(stream.as_ref()).filter(|value| **value != Constant::Zero) {
            self.write_constant(program, place, global.ty, value);
        }
        place
    }
}

pub fn is_byte(types: &Types, ty: TypeId) -> bool {
    matches!(types.scalar(ty), Some(Scalar::Integer { bits: 8, .. }))
}

fn has_pointer(types: &Types, ty: TypeId) -> bool {
    match &types[ty].kind {
        TypeKind::Pointer { .. } | TypeKind::FunctionPointer(_) => true,
        TypeKind::Array { element, .. } => has_pointer(types, *element),
        TypeKind::Struct(definition) => definition.fields.iter().any(|field| has_pointer(types, field.ty)),
        _ => false,
    }
}
