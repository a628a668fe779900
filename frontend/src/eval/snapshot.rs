//! The heap as the tracer sees it. Ids and addresses in what it answers are still the evaluator's.

use super::Machine;
use super::constant::is_byte;
use super::heap::Role;
use super::word::{Format, block_of, offset_of, reference};
use smelt_tast::{Constant, FunctionId, GlobalId, ObjectBody, ObjectId, Program, TypeId};

/// What an address lies in.
pub enum Pointee<'a> {
    Global(GlobalId),
    /// With its NUL.
    Text(&'a [u8]),
    Allocation(Allocation<'a>),
    /// One of C's `FILE`s.
    Stream,
    /// A pinned object, or a variable that a closure shares.
    Managed,
}

pub struct Allocation<'a> {
    pub bytes: &'a [u8],
    pub alignment: u32,
}

impl Machine {
    pub(crate) fn global_value(&mut self, program: &Program, id: GlobalId) -> Constant {
        let global = &program.globals[id];
        match &global.value {
            Some(first) if !self.heap.globals.contains_key(&id) => first.clone(),
            _ => {
                let place = self.heap.global(program, id);
                self.heap.read_constant(program, place, global.ty)
            }
        }
    }

    /// A mirrored field is left `Zero`.
    pub(crate) fn object_body(&mut self, program: &Program, object: ObjectId) -> ObjectBody {
        let (block, start) = (self.block(object), reference(object.0, 0));
        let (ty, length) = (block.ty, block.detail as usize);
        match block.role {
            Role::Closure => self.closure_body(program, object, FunctionId(block.detail)),
            Role::Instance => {
                self.grow(program, object);
                let field = |(index, field): (u32, &smelt_tast::Field)| {
                    let (place, ty) = self.field_place(program, object, index);
                    if field.mirrored { Constant::Zero } else { self.heap.read_constant(program, place, ty) }
                };
                let fields = (0..).zip(program.types.fields(ty)).map(field).collect();
                let elements = match program.types.element(ty) {
                    None => Constant::Zero,
                    Some(element) if is_byte(&program.types, element) => Constant::Bytes(self.bytes(object).into()),
                    Some(_) => {
                        Constant::Aggregate((0..length).map(|index| self.element(program, object, index)).collect())
                    }
                };
                ObjectBody::Instance { class: ty, fields, elements }
            }
            _ => ObjectBody::Cell { ty, value: self.heap.read_constant(program, start, ty) },
        }
    }

    fn closure_body(&mut self, program: &Program, closure: ObjectId, function: FunctionId) -> ObjectBody {
        let (ty, definition) = (self.block(closure).ty, &program.functions[function]);
        let mut captures = Vec::new();
        for (index, &capture) in definition.captures.iter().enumerate() {
            let word = self.heap.load(reference(closure.0, 0), index * 8, Format::WORD).unwrap_or(0);
            let local = &definition.locals[capture];
            captures.push(if local.mutable {
                self.heap.keep(block_of(word));
                Constant::Object(ObjectId(block_of(word)))
            } else {
                self.heap.constant_of(program, local.ty, word)
            });
        }
        ObjectBody::Closure { ty, function, captures }
    }

    /// 0 if nothing has asked for it.
    pub(crate) fn identity_hash(&self, object: ObjectId) -> u32 {
        self.block(object).identity_hash
    }

    pub(crate) fn last_identity_hash(&self) -> u32 {
        self.heap.last_identity_hash
    }

    pub(crate) fn has_handles(&self) -> bool {
        !self.heap.watchers.handles.is_empty()
    }

    /// What an address lies in, and how far in. `None` if it dangles, or never led anywhere.
    pub(crate) fn pointee(&self, address: u64) -> Option<(Pointee<'_>, u64)> {
        let found = self.heap.locate(address)?;
        let block = self.heap.block(found);
        let pointee = match block.role {
            Role::Global => Pointee::Global(GlobalId(block.detail)),
            Role::Text => Pointee::Text(&block.bytes),
            Role::Raw => Pointee::Allocation(Allocation { bytes: &block.bytes, alignment: block.detail }),
            Role::Stream => Pointee::Stream,
            Role::Variable => Pointee::Managed,
            _ if self.heap.watchers.pins.contains_key(&block_of(found)) => Pointee::Managed,
            _ => return None,
        };
        Some((pointee, offset_of(found) as u64))
    }

    /// Whether a number has an address in its low bits, as a NaN-boxed pointer does. With 32 bits, too many would.
    pub(crate) fn hides_address(&self, number: u64) -> bool {
        let address = number & ((1 << 47) - 1);
        address > u32::MAX.into() && self.pointee(address).is_some()
    }

    /// Whether a word of untyped memory hides an address, but is no pointer.
    pub(crate) fn hides_address_in(&self, program: &Program, bytes: &[u8]) -> bool {
        let format = Format::of(program, TypeId::UINT64);
        let mut words = bytes.chunks(format.size()).filter_map(|word| format.read(word));
        words.any(|word| self.hides_address(word) && self.pointee(word).is_none())
    }

    /// The pointers in untyped memory, by offset: each aligned word that is an address in a live block.
    pub(crate) fn pointers_in(&self, program: &Program, bytes: &[u8]) -> Vec<(usize, Constant)> {
        let format = Format::of(program, TypeId::C_STRING);
        let step = program.target.alignments.pointer.into();
        let mut pointers: Vec<_> = self.heap.pointers_in(bytes, format, step).collect();
        pointers.dedup_by(|(next, _), (last, _)| *next < *last + format.size());
        pointers.into_iter().map(|(offset, address)| (offset, self.heap.pointer_constant(address))).collect()
    }
}
