//! Layouts as the evaluator needs them, worked out once for each type.
//!
//! They are the target's, but that a managed value takes 8 bytes. Sizes saturate at [`VAST`], which no block reaches.

use smelt_tast::layout::Layouts;
use smelt_tast::{Class, Id, Program, TypeId, TypeKind};
use std::rc::Rc;

pub const VAST: u32 = u32::MAX;

/// Evenly spaced managed values.
#[derive(Clone, Copy)]
pub struct Run {
    pub offset: usize,
    pub count: usize,
    pub stride: usize,
}

#[derive(Default)]
pub struct Shape {
    /// For an instance, that of the fields alone: the elements start here.
    pub size: u32,
    pub alignment: u32,
    pub offsets: Vec<u32>,
    pub managed: Vec<Run>,
    /// That of an instance's elements.
    pub element: Option<Rc<Shape>>,
    pub weak: bool,
}

impl Shape {
    pub fn stride(&self) -> u32 {
        self.element.as_ref().map_or(0, |element| element.size)
    }

    pub fn size_with(&self, length: u64) -> u64 {
        length.saturating_mul(self.stride().into()).saturating_add(self.size.into())
    }
}

#[derive(Default)]
pub struct Shapes {
    pub variables: Cache,
    pub instances: Cache,
}

#[derive(Default)]
pub struct Cache(Vec<Option<Rc<Shape>>>);

impl Cache {
    /// The shape that was last worked out. Every type that has a block has one.
    #[inline]
    pub fn known(&self, ty: TypeId) -> Option<&Rc<Shape>> {
        self.0.get(ty.index())?.as_ref()
    }

    fn remember(&mut self, ty: TypeId, shape: Shape) -> Rc<Shape> {
        if self.0.len() <= ty.index() {
            self.0.resize(ty.index() + 1, None);
        }
        self.0[ty.index()].insert(Rc::new(shape)).clone()
    }
}

fn layouts(program: &Program) -> Layouts<'_> {
    Layouts { managed_size: 8, ..program.layouts() }
}

fn saturate(size: u64) -> u32 {
    size.try_into().unwrap_or(VAST)
}

impl Shapes {
    /// The shape of a variable of this type.
    pub fn variable(&mut self, program: &Program, ty: TypeId) -> Rc<Shape> {
        let kind = &program.types[ty].kind;
        let fields = if let TypeKind::Struct(definition) = kind { definition.fields.len() } else { 0 };
        if let Some(known) = self.variables.known(ty).filter(|known| known.offsets.len() == fields) {
            return known.clone();
        }
        let layout = layouts(program).of(ty);
        let mut shape = if fields > 0 { self.record(program, ty) } else { Shape::default() };
        (shape.size, shape.alignment) = (saturate(layout.size), saturate(layout.alignment));
        match *kind {
            TypeKind::Class(_) | TypeKind::Function(_) => shape.managed.push(Run { offset: 0, count: 1, stride: 0 }),
            TypeKind::Array { element, length } if shape.size < VAST => {
                let element = self.variable(program, element);
                let (count, stride) = (length as usize, element.size as usize);
                for run in &element.managed {
                    let repeated = |each| Run { offset: run.offset + each * run.stride, count, stride };
                    shape.managed.extend((0..run.count).map(repeated));
                }
            }
            _ => {}
        }
        self.variables.remember(ty, shape)
    }

    /// The shape of an instance of this class, with the fields that it has now.
    pub fn instance(&mut self, program: &Program, class: TypeId) -> Rc<Shape> {
        let (fields, element) = (program.types.fields(class).len(), program.types.element(class));
        if let Some(known) = self.instances.known(class)
            && (known.offsets.len(), known.element.is_some()) == (fields, element.is_some())
        {
            return known.clone();
        }
        let mut shape = if fields > 0 { self.record(program, class) } else { Shape::default() };
        shape.element = element.map(|element| self.variable(program, element));
        shape.weak = matches!(program.types[class].kind, TypeKind::Class(Class { weak: true, .. }));
        if let Some(element) = &shape.element {
            shape.alignment = shape.alignment.max(element.alignment);
            shape.size = shape.size.checked_next_multiple_of(element.alignment).unwrap_or(VAST);
        }
        self.instances.remember(class, shape)
    }

    fn record(&mut self, program: &Program, ty: TypeId) -> Shape {
        let layout = layouts(program).record(ty);
        let mut managed = Vec::new();
        for (field, &offset) in program.types.fields(ty).iter().zip(&layout.offsets) {
            let moved = |run: &Run| Run { offset: run.offset.saturating_add(offset as usize), ..*run };
            managed.extend(self.variable(program, field.ty).managed.iter().map(moved));
        }
        Shape {
            size: saturate(layout.whole.size),
            alignment: saturate(layout.whole.alignment),
            offsets: layout.offsets.into_iter().map(saturate).collect(),
            managed,
            ..Shape::default()
        }
    }
}
