//! Declares, on first use, the parts of the collector's interface and the generated functions.

use super::collecting::Collects;
use super::{Lowering, build};
use crate::heap::{CType, Record, Service};
use crate::{
    Constant, Expr, ExprKind, Field, Function, FunctionId, Global, GlobalId, Linkage, Name, Qualifiers, Span, Struct,
    TypeId, TypeKind,
};
use rustc_hash::FxHashMap;

#[derive(Default)]
pub struct Runtime {
    records: FxHashMap<Record, TypeId>,
    services: FxHashMap<Service, FunctionId>,
    helpers: FxHashMap<Helper, FunctionId>,
    pub heap: Option<GlobalId>,
}

/// Tells one generated function from the others: what it does, for which type, and in which variant.
pub type Helper = (&'static str, TypeId, usize);

/// The key of a helper of which there is only one.
pub const fn only(name: &'static str) -> Helper {
    (name, TypeId::VOID, 0)
}

impl Lowering<'_> {
    pub(super) fn record(&mut self, record: Record) -> TypeId {
        if let Some(&known) = self.runtime.records.get(&record) {
            return known;
        }
        let blank = Struct { incomplete: record.members().is_empty(), runtime: true, ..Struct::default() };
        let ty = self.program.types.declare(record.name(), TypeKind::Struct(blank.clone()), TypeId::ANY_STRUCT);
        self.runtime.records.insert(record, ty);
        let fields = record.members().iter().map(|&(name, ty)| Field::new(name, self.c_type(ty))).collect();
        self.program.types[ty].kind = TypeKind::Struct(Struct { fields, ..blank });
        ty
    }

    pub(super) fn c_type(&mut self, ty: CType) -> TypeId {
        let qualifiers = Qualifiers { constant: true, ..Qualifiers::default() };
        match ty {
            CType::Void => TypeId::VOID,
            CType::Boolean => TypeId::BOOLEAN,
            CType::UInt32 => TypeId::UINT32,
            CType::Size | CType::Word => self.word(),
            CType::Address => self.program.types.intern(TypeKind::Pointer { to: TypeId::VOID, qualifiers }),
            CType::Pointer(record) => {
                let to = self.record(record);
                let pointer = self.program.types.pointer(to);
                if record == Record::Value {
                    self.representation.traced.insert(pointer);
                }
                pointer
            }
            CType::ConstPointer(record) => {
                let to = self.record(record);
                self.program.types.intern(TypeKind::Pointer { to, qualifiers })
            }
        }
    }

    /// The type that any managed value has once lowered.
    pub(super) fn any_value(&mut self) -> TypeId {
        self.c_type(CType::Pointer(Record::Value))
    }

    /// A member of the record that a pointer, of any type, leads to.
    pub(super) fn member(&mut self, pointer: Expr, record: Record, name: &str) -> Expr {
        let pointer = build::cast(pointer, self.c_type(CType::Pointer(record)));
        let types = &self.program.types;
        build::field(types, build::deref(types, pointer), record.index_of(name))
    }

    pub(super) fn add_global(
        &mut self,
        name: impl Into<Name>,
        ty: TypeId,
        constant: bool,
        value: Constant,
    ) -> GlobalId {
        self.program.globals.push(Global {
            name: name.into(),
            span: Span::NONE,
            ty,
            qualifiers: Qualifiers { constant, ..Qualifiers::default() },
            linkage: Linkage::Internal,
            thread_local: false,
            value: Some(value),
        })
    }

    fn heap(&mut self) -> Expr {
        let ty = self.record(Record::Heap);
        let global = self.runtime.heap.unwrap_or_else(|| self.add_global("heap", ty, false, Constant::Zero));
        self.runtime.heap = Some(global);
        Expr::new(ExprKind::Global(global), ty, Span::NONE)
    }

    pub(super) fn heap_member(&mut self, name: &str) -> Expr {
        let heap = self.heap();
        build::field(&self.program.types, heap, Record::Heap.index_of(name))
    }

    pub(super) fn add_function(&mut self, function: Function) -> FunctionId {
        let collects = function.body.as_ref().map(|body| self.collecting.anywhere_in(self.program, body));
        let id = self.program.functions.push(function);
        self.collecting.raise(id, collects.unwrap_or_default());
        id
    }

    /// Calls a function whose types are lowered, casting any pointer that needs it.
    pub(super) fn call(&mut self, id: FunctionId, arguments: Vec<Expr>) -> Expr {
        let function = &self.program.functions[id];
        let span = arguments.first().map_or(Span::NONE, |first| first.span);
        let declared = function.parameters.iter().map(|&parameter| Some(function.locals[parameter].ty));
        let pairs = arguments.into_iter().zip(declared.chain(std::iter::repeat(None)));
        let arguments =
            pairs.map(|(argument, ty)| if let Some(ty) = ty { self.coerce(argument, ty) } else { argument });
        Expr::call(id, arguments.collect(), function.result, span)
    }

    /// Calls a generated function, which `write` supplies the first time.
    pub(super) fn helper(
        &mut self,
        key: Helper,
        arguments: Vec<Expr>,
        write: impl FnOnce(&mut Self) -> Function,
    ) -> Expr {
        let id = self.runtime.helpers.get(&key).copied().unwrap_or_else(|| {
            let function = write(self);
            let id = self.add_function(function);
            self.runtime.helpers.insert(key, id);
            id
        });
        self.call(id, arguments)
    }

    pub(super) fn service(&mut self, service: Service, arguments: Vec<Expr>) -> Expr {
        let heap = self.heap();
        let heap = build::address_of(&mut self.program.types, heap);
        let id = self.runtime.services.get(&service).copied().unwrap_or_else(|| {
            let (parameters, result) = service.signature();
            let mut function = Function::new(service.name(), self.c_type(result), Span::NONE);
            function.linkage = Linkage::Runtime;
            function.add_parameter("heap", heap.ty);
            for &(name, ty) in parameters {
                function.add_parameter(name, self.c_type(ty));
            }
            let id = self.program.functions.push(function);
            self.collecting.raise(id, if service.collects() { Collects::Yes } else { Collects::No });
            self.runtime.services.insert(service, id);
            id
        });
        self.call(id, std::iter::once(heap).chain(arguments).collect())
    }
}
