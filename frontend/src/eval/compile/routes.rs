//! Finds the methods that a send need not enter, since they only read a field or pass their arguments on.

use super::integers::shortcut;
use crate::eval::bytecode::Op;
use crate::eval::code::Code;
use crate::eval::lookups::Route;
use crate::eval::small::Shortcut;
use smelt_tast::{Expr, ExprKind, FunctionId, Program, TypeId};

pub fn route(program: &Program, code: &Code, function: FunctionId) -> Route {
    match shortcut(program, function) {
        Some(shortcut) => {
            Route::Integers { shortcut, is_managed: program.functions[function].result != TypeId::BOOLEAN }
        }
        None => reading(code, function).or_else(|| forwarding(program, function)).unwrap_or(Route::Call),
    }
}

fn reading(code: &Code, function: FunctionId) -> Option<Route> {
    match code.ops[code.entry(function)? as usize..] {
        [Op::LoadWord { to, base: 1, offset }, Op::Return { from }, ..] if to == from => {
            Some(Route::Field { offset: offset.try_into().ok()? })
        }
        _ => None,
    }
}

/// Leaves out the conversions that change no word.
fn bare<'e>(program: &Program, expr: &'e Expr, is_small: bool) -> &'e ExprKind {
    match &expr.kind {
        ExprKind::Cast(inner) => bare(program, inner, is_small),
        ExprKind::Call { function, arguments }
            if is_small && *program.functions[*function].name == *"__integerArgument" =>
        {
            bare(program, &arguments[0], is_small)
        }
        other => other,
    }
}

fn forwarding(program: &Program, function: FunctionId) -> Option<Route> {
    let function = &program.functions[function];
    let passes_all = |arguments: Vec<&Expr>, is_small| {
        let local = |each| if let ExprKind::Local(local) = bare(program, each, is_small) { Some(local) } else { None };
        arguments.into_iter().map(local).eq(function.parameters.iter().map(Some))
    };
    let (answer, boxes) = match bare(program, function.body.as_ref()?, false) {
        ExprKind::Box(value) => (bare(program, value, false), true),
        answer => (answer, false),
    };
    match answer {
        ExprKind::Call { function: method, arguments } if passes_all(arguments.iter().collect(), true) => {
            let shortcut = shortcut(program, *method)?;
            Some(Route::Integers { shortcut, is_managed: boxes || matches!(shortcut, Shortcut::Arithmetic(_)) })
        }
        ExprKind::Apply { callee, arguments, .. } if program.types.is_managed(callee.ty) => {
            passes_all(std::iter::once(&**callee).chain(arguments).collect(), false).then_some(Route::Closure { boxes })
        }
        _ => None,
    }
}
