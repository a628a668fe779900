//! Copies the raw memory that pointers lead to.
//!
//! All that compile-time code got from `malloc` becomes one global. The program may still hand it to `free` or
//! `realloc`, so those two are wrapped in a test for that global.

use super::{Tracer, Work};
use crate::eval::Stop;
use crate::eval::snapshot::Pointee;
use rustc_hash::FxHashMap;
use smelt_tast::{
    Constant, Expr, ExprKind, Field, Function, FunctionId, Global, GlobalId, Linkage, Local, Loop, ObjectBody,
    Primitive, Program, Qualifiers, Span, Struct, TypeId, TypeKind,
};
use std::collections::BTreeMap;
use std::sync::Arc;

/// What `malloc` promises on every target.
const MALLOC_ALIGNMENT: u32 = 16;
/// Stretches of zeros are set apart by whole chunks of this size, so that they need not be spelt out.
const CHUNK: usize = 256;

/// Ids here are the image's.
#[derive(Default)]
pub struct Memory {
    heap: Option<GlobalId>,
    /// Where in the heap each allocation lies, by its address in the evaluator.
    offsets: FxHashMap<u64, usize>,
    bytes: Vec<u8>,
    pointers: BTreeMap<usize, Constant>,
    /// Literals that a pointer leads into the middle of, with their NULs. Each must have one address.
    texts: BTreeMap<Arc<[u8]>, GlobalId>,
}

/// Its type and value come last.
fn reserve_global(image: &mut Program, name: &str, qualifiers: Qualifiers) -> GlobalId {
    let (name, span, ty, linkage) = (name.into(), Span::NONE, TypeId::VOID, Linkage::Internal);
    image.globals.push(Global { name, span, ty, qualifiers, linkage, thread_local: false, value: None })
}

impl Tracer<'_> {
    /// One that leads nowhere stays the number that it is.
    pub(super) fn pointer(&mut self, address: u64) -> Result<Constant, Stop> {
        let Tracer { image, memory, .. } = self;
        let (machine, program, _) = self.embedder.parts();
        let Some((pointee, offset)) = machine.pointee(address) else {
            return Ok(Constant::Integer(address as i64));
        };
        match pointee {
            Pointee::Global(global) if program.globals[global].thread_local => {
                Err(self.cannot_keep("a pointer to a thread-local variable"))
            }
            Pointee::Stream => Err(self.cannot_keep("a copy of `stdin`, `stdout` or `stderr`")),
            Pointee::Global(global) => Ok(Constant::Address(self.global(global), offset)),
            Pointee::Managed => Err(self.cannot_keep("a pointer into an object or a captured variable")),
            Pointee::Text(text) => {
                let reserve = || reserve_global(image, "text", Qualifiers { constant: true, ..Qualifiers::default() });
                Ok(Constant::Address(*memory.texts.entry(text.into()).or_insert_with(reserve), offset))
            }
            Pointee::Allocation(allocation) => {
                let heap =
                    *memory.heap.get_or_insert_with(|| reserve_global(image, "image_heap", Qualifiers::default()));
                let start = *memory.offsets.entry(address - offset).or_insert_with(|| {
                    let (alignment, most) =
                        (allocation.alignment.max(MALLOC_ALIGNMENT), &mut image.globals[heap].qualifiers);
                    most.alignment = most.alignment.max(alignment);
                    let start = memory.bytes.len().next_multiple_of(alignment as usize);
                    memory.bytes.resize(start + allocation.bytes.len().max(1), 0);
                    self.queue.push_back((Work::Allocation(address - offset), self.origin));
                    start
                });
                Ok(Constant::Address(heap, start as u64 + offset))
            }
        }
    }

    /// A linker can move a pointer, but not what has been worked out from one.
    pub(super) fn hidden_address(&self) -> Stop {
        self.cannot_keep("an integer form of a pointer")
    }

    pub(super) fn copy_allocation(&mut self, address: u64) -> Result<(), Stop> {
        let (machine, program, _) = self.embedder.parts();
        let Some((Pointee::Allocation(allocation), 0)) = machine.pointee(address) else { return Ok(()) };
        if machine.hides_address_in(program, allocation.bytes) {
            return Err(self.hidden_address());
        }
        let start = self.memory.offsets[&address];
        self.memory.bytes[start..].iter_mut().zip(allocation.bytes).for_each(|(to, from)| *to = *from);
        for (offset, pointer) in machine.pointers_in(program, allocation.bytes) {
            let pointer = self.constant(TypeId::C_STRING, &pointer)?;
            self.memory.pointers.insert(start + offset, pointer);
        }
        Ok(())
    }
}

impl Memory {
    pub fn finish(mut self, image: &mut Program) {
        if let Some(heap) = self.heap {
            self.bytes.resize(self.bytes.len().next_multiple_of(MALLOC_ALIGNMENT as usize), 0);
            self.define_heap(image, heap);
            for function in image.functions.ids() {
                guard_release(image, function, heap, self.bytes.len());
            }
        }
        for (text, &global) in &self.texts {
            let ty = image.types.intern(TypeKind::Array { element: TypeId::CHAR8, length: text.len() as u64 });
            (image.globals[global].ty, image.globals[global].value) = (ty, Some(Constant::Bytes(text.clone())));
        }
        if !self.texts.is_empty() {
            each_constant(image, &mut |constant| self.share_text(constant));
        }
    }

    /// A struct of runs of bytes, with the pointers between them.
    fn define_heap(&self, image: &mut Program, heap: GlobalId) {
        let is_zero = |bytes: &[u8]| bytes.iter().all(|&byte| byte == 0);
        image.has_raw_data = !is_zero(&self.bytes);
        let (mut parts, mut done) = (Vec::new(), 0);
        let pointers = self.pointers.iter().map(|(&offset, pointer)| (offset, Some(pointer)));
        for (offset, pointer) in pointers.chain([(self.bytes.len(), None)]) {
            let chunks: Vec<&[u8]> = self.bytes[done..offset].chunks(CHUNK).collect();
            for run in chunks.chunk_by(|left, right| is_zero(left) == is_zero(right)) {
                let length = run.iter().map(|chunk| chunk.len() as u64).sum();
                let value = if is_zero(run[0]) { Constant::Zero } else { Constant::Bytes(run.concat().into()) };
                parts.push((image.types.intern(TypeKind::Array { element: TypeId::UINT8, length }), value));
            }
            let Some(pointer) = pointer else { break };
            let ty = match *pointer {
                Constant::Function(to) => {
                    image.types.intern(TypeKind::FunctionPointer(image.functions[to].signature()))
                }
                _ => TypeId::C_STRING,
            };
            parts.push((ty, pointer.clone()));
            done = offset + usize::from(image.target.pointer_size);
        }
        let fields = parts.iter().enumerate().map(|(index, (ty, _))| Field::new(format!("part{index}"), *ty)).collect();
        let kind = TypeKind::Struct(Struct { fields, ..Struct::default() });
        image.globals[heap].ty = image.types.declare("ImageHeap", kind, TypeId::ANY_STRUCT);
        image.globals[heap].value = Some(Constant::Aggregate(parts.into_iter().map(|(_, value)| value).collect()));
    }

    fn share_text(&self, constant: &mut Constant) {
        match constant {
            Constant::CString(text) => {
                if let Some(&global) = self.texts.get(&*[text, &[0][..]].concat()) {
                    *constant = Constant::Address(global, 0);
                }
            }
            Constant::Aggregate(parts) => Arc::make_mut(parts).iter_mut().for_each(|part| self.share_text(part)),
            Constant::Member(_, part) | Constant::Boxed(_, part) => self.share_text(Arc::make_mut(part)),
            _ => {}
        }
    }
}

fn each_constant(image: &mut Program, visit: &mut impl FnMut(&mut Constant)) {
    for body in image.functions.rows_mut().iter_mut().filter_map(|function| function.body.as_mut()) {
        body.rewrite(&mut |expr| {
            if let ExprKind::Constant(value) = &mut expr.kind {
                visit(value);
            }
        });
    }
    image.globals.rows_mut().iter_mut().filter_map(|global| global.value.as_mut()).for_each(&mut *visit);
    for object in image.objects.rows_mut() {
        match &mut object.body {
            ObjectBody::Instance { fields, elements, .. } => fields.iter_mut().chain([elements]).for_each(&mut *visit),
            ObjectBody::Closure { captures, .. } => captures.iter_mut().for_each(&mut *visit),
            ObjectBody::Cell { value, .. } => visit(value),
        }
    }
}

/// If a function is C's `free` or `realloc`, puts one in its place that leaves the image's heap alone.
fn guard_release(image: &mut Program, id: FunctionId, heap: GlobalId, heap_size: usize) {
    let (import, span, size) = (&image.functions[id], Span::NONE, image.target.size_type());
    let is_pointer = |ty| image.types.pointee(ty).is_some();
    let moves = match (import.linkage, &*import.name, &import.signature().parameters[..]) {
        (Linkage::Import, "free", &[block]) if is_pointer(block) && import.result == TypeId::VOID => false,
        (Linkage::Import, "realloc", &[block, count])
            if is_pointer(block) && is_pointer(import.result) && count == size =>
        {
            true
        }
        _ => return,
    };
    let name = format!("{}_unless_in_image", import.name).into();
    let mut guard = Function { name, linkage: Linkage::Internal, comment: None, ..import.clone() };
    let (result, import) = (import.result, image.functions.push(import.clone()));
    let arguments: Vec<Expr> =
        guard.parameters.iter().map(|&each| Expr::local(each, guard.locals[each].ty, span)).collect();
    let apply = |primitive, operands: &[&Expr], ty| {
        Expr::primitive(primitive, operands.iter().map(|&operand| operand.clone()).collect(), ty, span)
    };
    let number = |pointer: &Expr| apply(Primitive::BitCast, &[pointer], size);
    let start = Expr::constant(Constant::Address(heap, 0), TypeId::C_STRING, span);
    let offset = apply(Primitive::Subtract, &[&number(&arguments[0]), &number(&start)], size);
    let heap_size = Expr::integer(heap_size as i64, size, span);

    // The old size is not known, but it does no harm to copy whatever follows in the heap too.
    let in_image = if moves {
        let null = Expr::constant(Constant::Zero, arguments[0].ty, span);
        let [moved, index] = [Local::new("moved", result), Local { mutable: true, ..Local::new("index", size) }];
        let [moved, index] = [moved, index].map(|local| guard.locals.push(local));
        let (target, counter) = (Expr::local(moved, result, span), Expr::local(index, size, span));
        let bytes = image.types.pointer(TypeId::UINT8);
        let byte = |pointer: &Expr| {
            let place = apply(Primitive::Offset, &[&apply(Primitive::BitCast, &[pointer], bytes), &counter], bytes);
            place.wrap(ExprKind::Deref, TypeId::UINT8)
        };
        let less = |left: &Expr, right: &Expr| apply(Primitive::Less, &[left, right], TypeId::BOOLEAN);
        let both = |left, right| Expr::choose(left, right, Expr::boolean(false, span), TypeId::BOOLEAN, span);
        let (zero, one) = (Expr::integer(0, size, span), Expr::integer(1, size, span));
        let available = apply(Primitive::Subtract, &[&heap_size, &offset], size);
        let copy = Loop {
            label: guard.new_label(),
            condition: both(
                less(&zero, &number(&target)),
                both(less(&counter, &arguments[1]), less(&counter, &available)),
            ),
            body: Expr::assign(byte(&target), byte(&arguments[0]), span),
            step: Expr::assign(counter.clone(), apply(Primitive::AddExact, &[&counter, &one], size), span),
            tests_first: true,
        };
        let allocate = Expr::declare(moved, Expr::call(import, vec![null, arguments[1].clone()], result, span));
        let copy = Expr::new(ExprKind::Loop(Box::new(copy)), TypeId::VOID, span);
        Expr::block(vec![allocate, Expr::declare(index, zero), copy, target], span)
    } else {
        Expr::void(span)
    };
    let is_in_image = apply(Primitive::Less, &[&offset, &heap_size], TypeId::BOOLEAN);
    guard.body = Some(Expr::choose(is_in_image, in_image, Expr::call(import, arguments, result, span), result, span));
    image.functions[id] = guard;
}
