//! Layouts, remembered, and the way from a variable to the part of it at some offset.

use rustc_hash::FxHashMap;
use smelt_tast::layout::{Layout, Layouts, RecordLayout};
use smelt_tast::{TypeId, TypeKind};
use std::cell::RefCell;
use std::rc::Rc;

pub struct Subobjects<'a> {
    layouts: Layouts<'a>,
    /// The image is one struct, which may have a member for each of a hundred thousand objects.
    records: RefCell<FxHashMap<TypeId, Rc<RecordLayout>>>,
}

/// A field or an element of `whole`.
pub struct Step {
    pub whole: TypeId,
    pub index: u64,
    pub ty: TypeId,
}

impl<'a> Subobjects<'a> {
    pub fn new(layouts: Layouts<'a>) -> Self {
        Subobjects { layouts, records: RefCell::default() }
    }

    pub fn record(&self, ty: TypeId) -> Rc<RecordLayout> {
        self.records.borrow_mut().entry(ty).or_insert_with(|| Rc::new(self.layouts.record(ty))).clone()
    }

    pub fn layout(&self, ty: TypeId) -> Layout {
        match self.layouts.types[ty].kind {
            TypeKind::Struct(_) => self.record(ty).whole,
            _ => self.layouts.of(ty),
        }
    }

    pub fn size(&self, ty: TypeId) -> u64 {
        self.layout(ty).size
    }

    /// The steps down to the innermost part that starts at `offset`, outside any union or packed struct. There are
    /// none if no such part does.
    pub fn path(&self, mut whole: TypeId, mut offset: u64) -> Vec<Step> {
        let mut steps = Vec::new();
        while offset < self.size(whole) {
            let (index, ty, start) = match &self.layouts.types[whole].kind {
                TypeKind::Array { element, .. } => {
                    let index = offset / self.size(*element);
                    (index, *element, index * self.size(*element))
                }
                TypeKind::Struct(definition) if !definition.union && !definition.packed => {
                    let record = self.record(whole);
                    let Some(index) = record.offsets.partition_point(|&start| start <= offset).checked_sub(1) else {
                        break;
                    };
                    (index as u64, definition.fields[index].ty, record.offsets[index])
                }
                _ => break,
            };
            if self.size(ty) == 0 {
                break;
            }
            steps.push(Step { whole, index, ty });
            (whole, offset) = (ty, offset - start);
        }
        if offset == 0 { steps } else { Vec::new() }
    }
}
