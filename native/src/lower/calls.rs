//! Both sides of a call, as its `Plan` has them.

use super::abi::{Passing, Piece, Plan};
use super::builder::Builder;
use super::memory::{Place, Storage};
use super::{Lowering, Shape};
use crate::hir::{self, BlockId, Call, End, Op, Type, Unary, ValueId};
use crate::machine::Format;
use crate::module::{Origin, Scope, SymbolKind};
use smelt_tast::layout::Layout;
use smelt_tast::support::Startup;
use smelt_tast::{Expr, ExprKind, Function, FunctionId, Linkage, Signature, Span, TypeId};

/// C's `main`. It starts only as much of the runtime as the program has asked for.
pub fn c_main(lowering: &mut Lowering, entry: FunctionId) -> hir::Function {
    let symbol = lowering.linked_symbol("main", SymbolKind::Function, Scope::Export, Origin::Generated);
    let signature =
        Signature { parameters: vec![TypeId::INT32, TypeId::UINT64], result: TypeId::INT32, variadic: false };
    let plan = lowering.plan(signature, 2, Span::NONE);
    let (startup, stack_guard) = (Startup::of(|name| lowering.symbols.links(name)), lowering.options.stack_guard);
    let run = Expr::call(entry, Vec::new(), lowering.program.functions[entry].result, Span::NONE);

    let mut builder = Builder::new(lowering, symbol, plan, Span::NONE);
    if startup.keeps_arguments {
        let arguments = builder.function.blocks[BlockId::ENTRY].parameters.clone();
        builder.call_c("smelt_os_start", &arguments, TypeId::VOID);
    }
    if stack_guard {
        builder.call_c("smelt_guard_stack", &[], TypeId::VOID);
    }
    let mut status = vec![builder.call(&run, None).unwrap_or_else(|| builder.constant(0, Type::I32))];
    if startup.flushes {
        status = builder.call_c("smelt_os_finish", &status, TypeId::INT32);
    }
    builder.leave(End::Return(status));
    builder.finish()
}

impl Builder<'_, '_> {
    /// Calls libc or the runtime, with integers.
    pub fn call_c(&mut self, name: &str, arguments: &[ValueId], result: TypeId) -> Vec<ValueId> {
        let parameters = arguments.iter().map(|&value| TypeId::integer(self.type_of(value).bytes() * 8, true));
        let signature = Signature { parameters: parameters.collect(), result, variadic: false };
        let plan = self.lowering.plan(signature, arguments.len(), self.span);
        let symbol = self.lowering.linked_symbol(name, SymbolKind::Function, Scope::Import, Origin::Generated);
        let callee = self.symbol(symbol);
        self.emit_call(callee, &plan, arguments.to_vec())
    }

    fn emit_call(&mut self, callee: ValueId, plan: &Plan, arguments: Vec<ValueId>) -> Vec<ValueId> {
        let signature = plan.signature.clone();
        let supply = |&(ty, _): &(Type, _)| self.function.add_value(Op::Supplied, ty, self.span);
        let results: Vec<ValueId> = signature.results.iter().map(supply).collect();
        self.emit(Op::Call(Box::new(Call { callee, signature, arguments, results: results.clone() })), Type::Void);
        results
    }

    /// Answers a scalar result. An aggregate goes to a place that the callee cannot reach.
    pub fn call(&mut self, expr: &Expr, result_place: Option<Place>) -> Option<ValueId> {
        let program = self.lowering.program;
        let (callee, mut signature, arguments, is_own) = match &expr.kind {
            ExprKind::Call { function, arguments } => {
                let (symbol, function) = (self.lowering.function_symbol(*function), &program.functions[*function]);
                (self.symbol(symbol), function.signature(), arguments, function.linkage == Linkage::Internal)
            }
            ExprKind::Apply { callee, arguments, .. } => {
                (self.scalar(callee), program.types.signature(callee.ty)?.clone(), arguments, false)
            }
            _ => unreachable!("only a call is called"),
        };
        let (named, result) = (signature.parameters.len(), signature.result);
        let promote = |extra: &Expr| match extra.ty {
            TypeId::FLOAT32 => TypeId::FLOAT64,
            ty if self.lowering.shape(ty).is_narrow() => TypeId::INT32,
            ty => ty,
        };
        signature.parameters.extend(arguments[named..].iter().map(promote));
        let plan = self.lowering.plan(signature, named, self.span);

        let mut values = Vec::with_capacity(plan.signature.parameters.len());
        if let Passing::Pointer = plan.result {
            let place = result_place.unwrap_or_else(|| {
                let layout = self.layout(result);
                self.temporary(layout)
            });
            values.push(self.address(place));
        }
        for (index, (argument, passing)) in arguments.iter().zip(&plan.parameters).enumerate() {
            self.pass(argument, passing, &mut values);
            if argument.ty == TypeId::CHAR8 && index < named && !is_own {
                self.extend_as_char(&mut values);
            }
        }
        values.extend(plan.float_registers.map(|count| self.constant(count.into(), Type::I32)));
        let results = self.emit_call(callee, &plan, values);

        match (&plan.result, result_place) {
            (Passing::Pieces(pieces), Some(place)) => self.store_pieces(place, pieces, &mut results.into_iter()),
            _ if self.lowering.is_aggregate(result) => {}
            // C promises nothing of the bits above a narrow integer's.
            _ if !is_own || self.is_answered_as_char(result) => {
                return results.first().map(|&value| self.wrap(value, self.lowering.shape(result)));
            }
            _ => return results.first().copied(),
        }
        None
    }

    fn pass(&mut self, argument: &Expr, passing: &Passing, values: &mut Vec<ValueId>) {
        match passing {
            Passing::Pieces(pieces) if self.lowering.is_aggregate(argument.ty) => {
                let place = self.place(argument);
                for piece in pieces {
                    let part = self.past(place, piece.offset.into());
                    values.push(self.load_bytes(part, piece.bytes, piece.ty));
                }
            }
            Passing::Pieces(pieces) => {
                let mut value = self.scalar(argument);
                if self.type_of(value) == Type::F32 && pieces.first().is_some_and(|piece| piece.ty == Type::F64) {
                    value = self.unary(Unary::ConvertFloat, value, Type::F64);
                }
                values.extend(pieces.iter().map(|piece| self.bit_cast(value, piece.ty)));
            }
            Passing::Pointer => {
                // Windows lets the callee count on 16.
                let layout = self.layout(argument.ty);
                let copy = self.temporary(Layout { alignment: layout.alignment.max(16), ..layout });
                self.initialize(copy, argument);
                values.push(self.address(copy));
            }
            Passing::Block => {
                let place = self.place(argument);
                values.push(self.address(place));
            }
        }
    }

    /// Extends the last value, a `Char8`, by the sign of C's `char`. Code from clang counts on that.
    fn extend_as_char(&mut self, values: &mut [ValueId]) {
        if let (Some(last), true) = (values.last_mut(), self.lowering.program.target.has_signed_char()) {
            *last = self.wrap(*last, Shape { ty: Type::I32, bytes: 1, signed: true });
        }
    }

    /// Only on macOS does a caller count on a result's extension too.
    fn is_answered_as_char(&self, result: TypeId) -> bool {
        result == TypeId::CHAR8 && self.lowering.module.machine.format == Format::MachO
    }

    fn store_pieces(&mut self, place: Place, pieces: &[Piece], values: &mut impl Iterator<Item = ValueId>) {
        for (piece, value) in pieces.iter().zip(values) {
            let part = self.past(place, piece.offset.into());
            self.store_bytes(part, piece.bytes, value);
        }
    }

    /// Takes the parameters from where the caller left them.
    pub fn receive(&mut self, source: &Function) {
        let plan = self.plan.clone();
        let mut values = self.function.blocks[BlockId::ENTRY].parameters.clone().into_iter();
        let mut next = || values.next().expect("the signature follows the plan");
        self.result_address = matches!(plan.result, Passing::Pointer).then(&mut next);
        for (&id, passing) in source.parameters.iter().zip(&plan.parameters) {
            let local = &source.locals[id];
            match passing {
                Passing::Pieces(_) if matches!(self.locals[id], Storage::Unset) => {
                    self.locals[id] = Storage::Value(self.wrap(next(), self.lowering.shape(local.ty)));
                }
                Passing::Pieces(pieces) => {
                    let place = self.house(id);
                    self.store_pieces(place, pieces, &mut std::iter::repeat_with(&mut next));
                }
                Passing::Pointer | Passing::Block => {
                    let layout = self.layout(local.ty);
                    if local.watch.is_some() || layout.alignment.max(local.qualifiers.alignment.into()) > 16 {
                        let place = self.house(id);
                        self.copy(place, Place::at(next()), layout);
                    } else {
                        self.locals[id] = Storage::Memory(next(), 1);
                    }
                }
            }
        }
    }

    pub fn answer(&mut self, value: &Expr) {
        let (plan, mut results) = (self.plan.clone(), Vec::new());
        if let Some(address) = self.result_address {
            self.initialize(Place::at(address), value);
            results.extend(plan.signature.results.iter().map(|_| address));
        } else if plan.signature.results.is_empty() {
            self.effect(value);
        } else {
            self.pass(value, &plan.result, &mut results);
            if self.is_answered_as_char(value.ty) {
                self.extend_as_char(&mut results);
            }
        }
        self.leave(End::Return(results));
    }
}
