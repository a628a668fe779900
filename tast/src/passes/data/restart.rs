//! Defines the functions through which a library's API stops the program and starts it afresh.
//!
//! Invariant: once lowered, all that a program can change is in its globals and its heap. So copying the globals back,
//! after the heap has been freed, leaves no pointer into it.

use super::{Lowering, build};
use crate::heap::Service;
use crate::{Constant, Expr, ExprKind, FunctionId, Global, GlobalId, Linkage, Span};

pub(super) fn define(lowering: &mut Lowering) {
    if let Some(function) = declared(lowering, "smelt_state_condemn") {
        let condemn = lowering.service(Service::Condemn, Vec::new());
        give_body(lowering, function, "queue_finalizers", vec![condemn]);
    }
    let [Some(save), Some(restore)] = ["smelt_state_save", "smelt_state_restore"].map(|name| declared(lowering, name))
    else {
        return;
    };
    let (mut saves, mut restores) = (Vec::new(), vec![lowering.service(Service::Stop, Vec::new())]);
    for id in lowering.program.globals.ids() {
        let Global { name, ty, qualifiers, linkage, thread_local, value, .. } = lowering.program.globals[id].clone();
        if value.is_none() || qualifiers.constant || thread_local || lowering.layout(ty).size == 0 {
            continue;
        }
        let read = |global: GlobalId| Expr::new(ExprKind::Global(global), ty, Span::NONE);
        let zero = build::zero_constant(&lowering.program.types, ty);
        let first = match value {
            // C may set an export before the start.
            Some(value) if linkage == Linkage::Internal && (value == zero || is_scalar(&value)) => {
                Expr::constant(value, ty, Span::NONE)
            }
            _ => {
                let copy = lowering.add_global(format!("first_{name}"), ty, false, zero);
                saves.push(build::assign(read(copy), read(id)));
                read(copy)
            }
        };
        restores.push(build::assign(read(id), first));
    }
    give_body(lowering, save, "save_globals", saves);
    give_body(lowering, restore, "restore_globals", restores);
}

fn is_scalar(value: &Constant) -> bool {
    matches!(value, Constant::Integer(_) | Constant::Float(_))
}

fn declared(lowering: &Lowering, name: &str) -> Option<FunctionId> {
    let mut functions = lowering.program.functions.iter();
    functions.find(|(_, function)| function.linkage == Linkage::Runtime && *function.name == *name).map(|(id, _)| id)
}

fn give_body(lowering: &mut Lowering, id: FunctionId, name: &str, statements: Vec<Expr>) {
    let function = &mut lowering.program.functions[id];
    (function.name, function.linkage) = (name.into(), Linkage::Internal);
    function.body = Some(build::statements(statements));
}
