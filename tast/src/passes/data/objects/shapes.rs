//! Describes to the collector where the managed values are: in objects, frames and globals.
//!
//! The shape of a class has the class's index. Those of variables follow, one for each distinct set of runs.

use crate::heap::{self, Boxing, Record};
use crate::passes::data::{Lowering, build};
use crate::{Constant, GlobalId, TypeId, TypeKind};
use rustc_hash::FxHashMap;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Run {
    offset: u64,
    count: u64,
    stride: u64,
}

#[derive(Default)]
pub struct Shapes {
    variables: Vec<Vec<Run>>,
    known: FxHashMap<Vec<Run>, u32>,
    globals: Vec<(GlobalId, u32)>,
    /// The addresses of the permanent objects that have room for managed values.
    pub permanent: Vec<Constant>,
}

/// Adds a run, as part of the last one if it carries that on.
fn append(runs: &mut Vec<Run>, run: Run) {
    if let Some(last) = runs.last_mut() {
        let stride = if last.count == 1 { run.offset - last.offset } else { last.stride };
        if run.offset == last.offset + last.count * stride && (run.count == 1 || run.stride == stride) {
            *last = Run { offset: last.offset, count: last.count + run.count, stride };
            return;
        }
    }
    runs.push(run);
}

impl Lowering<'_> {
    /// Whether a value of a lowered type is managed or has a managed part.
    pub fn is_traced(&self, ty: TypeId) -> bool {
        match &self.program.types[ty].kind {
            TypeKind::Array { element, length } => *length > 0 && self.is_traced(*element),
            TypeKind::Struct(record) => record.fields.iter().any(|field| self.is_traced(field.ty)),
            _ => self.representation.traced.contains(&ty),
        }
    }

    fn runs(&self, ty: TypeId) -> Vec<Run> {
        let mut runs = Vec::new();
        let mut add = |run: Run| match runs.last() {
            Some(&Run { offset, .. }) if run.offset < offset => runs.push(run),
            _ => append(&mut runs, run),
        };
        match self.program.types[ty].kind {
            _ if !self.is_traced(ty) => {}
            TypeKind::Array { element, length } => {
                let size = self.layout(element).size;
                for run in self.runs(element) {
                    if run.count * run.stride == size {
                        add(Run { count: run.count * length, ..run });
                    } else if run.count <= length {
                        let starts = (0..run.count).map(|index| run.offset + index * run.stride);
                        starts.for_each(|offset| add(Run { offset, count: length, stride: size }));
                    } else {
                        (0..length).for_each(|index| add(Run { offset: run.offset + index * size, ..run }));
                    }
                }
            }
            TypeKind::Struct(ref record) => {
                for (field, offset) in record.fields.iter().zip(self.program.layouts().record(ty).offsets) {
                    self.runs(field.ty).into_iter().for_each(|run| add(Run { offset: run.offset + offset, ..run }));
                }
            }
            _ => add(Run { offset: 0, count: 1, stride: self.program.target.pointer_size.into() }),
        }
        runs
    }

    /// The shape of a variable of a lowered type.
    pub fn variable_shape(&mut self, ty: TypeId) -> u32 {
        let (runs, shapes) = (self.runs(ty), &mut self.shapes);
        *shapes.known.entry(runs).or_insert_with_key(|runs| {
            shapes.variables.push(runs.clone());
            (self.classes.types.len() + shapes.variables.len()) as u32
        })
    }

    /// Makes a global a root if it needs to be one.
    pub fn note_global(&mut self, global: GlobalId) {
        let ty = self.program.globals[global].ty;
        if self.is_traced(ty) {
            let shape = self.variable_shape(ty);
            self.shapes.globals.push((global, shape));
        }
    }

    /// A value of a record, whose other members are zero.
    fn record_value(&mut self, record: Record, members: &[(&str, Constant)]) -> Constant {
        let ty = self.record(record);
        let types = &self.program.types;
        let mut values: Vec<Constant> =
            types.fields(ty).iter().map(|each| build::zero_constant(types, each.ty)).collect();
        for (name, value) in members {
            values[record.index_of(name) as usize] = value.clone();
        }
        Constant::Aggregate(values.into())
    }

    /// The address of a constant array of records.
    fn table(&mut self, name: &str, record: Record, rows: Vec<Constant>) -> Constant {
        if rows.is_empty() {
            return Constant::Zero;
        }
        let element = self.record(record);
        let ty = self.program.types.intern(TypeKind::Array { element, length: rows.len() as u64 });
        Constant::Address(self.add_global(name, ty, true, Constant::Aggregate(rows.into())), 0)
    }

    /// Adds the runs of a class or a box to `runs`.
    fn class_shape(&mut self, ty: TypeId, runs: &mut Vec<Run>) -> Constant {
        if !self.source().is_managed(ty) && self.boxing(ty) == Boxing::Narrow {
            return Constant::Zero;
        }
        let (record, first_run) = (self.object_struct(ty), runs.len());
        let layout = self.layout(record);
        runs.extend(self.runs(record));
        let field_runs = runs.len() - first_run;
        let (mut flags, mut element_size, mut length_offset) = (0, 0, 0);
        if let (Some(offset), Some(element)) = (self.length_offset(ty), self.source().element(ty)) {
            let element = self.lower_type(element);
            length_offset = offset;
            element_size = self.layout(element).size;
            runs.extend(self.runs(element));
            let is_weak = |each| matches!(&self.source()[each].kind, TypeKind::Class(class) if class.weak);
            flags = heap::SHAPE_ELEMENTS | if self.source().ancestry(ty).any(is_weak) { heap::SHAPE_WEAK } else { 0 };
        }
        if self.fixed_cells.contains(&ty) {
            flags |= heap::SHAPE_FIXED;
        }
        if self.is_staged(ty) {
            flags |= heap::SHAPE_STAGED;
        }
        let members = [
            ("size", number(layout.size)),
            ("element_size", number(element_size)),
            ("length_offset", number(length_offset)),
            ("alignment", number(layout.alignment)),
            ("flags", number(flags)),
            ("first_run", number(first_run)),
            ("field_runs", number(field_runs)),
            ("element_runs", number(runs.len() - first_run - field_runs)),
        ];
        self.record_value(Record::Shape, &members)
    }
}

fn number(value: impl TryInto<i64>) -> Constant {
    Constant::Integer(value.try_into().unwrap_or(i64::MAX))
}

/// Gives the heap, if the program has one, its tables.
pub fn finish(lowering: &mut Lowering) {
    let Some(heap) = lowering.runtime.heap else { return };
    let Shapes { variables, globals, permanent, .. } = std::mem::take(&mut lowering.shapes);
    let (mut shapes, mut runs) = (vec![Constant::Zero], Vec::new());
    for ty in lowering.classes.types.clone() {
        shapes.push(lowering.class_shape(ty, &mut runs));
    }
    for own in variables {
        let members = [("first_run", number(runs.len())), ("field_runs", number(own.len()))];
        shapes.push(lowering.record_value(Record::Shape, &members));
        runs.extend(own);
    }
    let runs = runs.into_iter().map(|Run { offset, count, stride }| {
        let members = [("offset", number(offset)), ("count", number(count)), ("stride", number(stride))];
        lowering.record_value(Record::Run, &members)
    });
    let runs = runs.collect();

    let roots = globals.iter().map(|&(global, shape)| (Constant::Address(global, 0), shape));
    let roots = roots.chain(permanent.into_iter().map(|address| (address, 0)));
    let roots: Vec<Constant> = roots
        .map(|(address, shape)| lowering.record_value(Record::Root, &[("address", address), ("shape", number(shape))]))
        .collect();
    let members = [
        ("shape_count", number(shapes.len())),
        ("global_count", number(globals.len())),
        ("root_count", number(roots.len())),
        ("last_hash", number(lowering.program.last_identity_hash)),
        ("shapes", lowering.table("shapes", Record::Shape, shapes)),
        ("runs", lowering.table("runs", Record::Run, runs)),
        ("roots", lowering.table("roots", Record::Root, roots)),
    ];
    lowering.program.globals[heap].value = Some(lowering.record_value(Record::Heap, &members));
}
