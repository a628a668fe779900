//! Refuses what a target cannot have, once it is known what the program really uses.

mod hooks;

use super::Options;
use super::rename::used_types;
use crate::{Expr, ExprKind, FunctionId, Linkage, Misfit, Program, Span, TypeId, TypeKind};
use rustc_hash::FxHashSet;
use std::collections::VecDeque;

type Fit = Result<(), Misfit>;

fn misfit(span: Span, message: impl Into<String>, help: impl Into<String>) -> Fit {
    Err(Misfit { span, message: message.into(), help: help.into() })
}

pub fn after(pass: &str, program: &mut Program, options: &Options) -> Fit {
    match pass {
        // Slang's C means whatever the C compiler makes of it.
        _ if program.c_file.is_some() => Ok(()),
        super::TRACE if program.freestanding => hooks::install(program),
        // While a failed check is not yet a call of code that makes an exception.
        "simplify" => hooks::check(program),
        "prune-again" => check(program, options),
        _ => Ok(()),
    }
}

fn check(program: &Program, options: &Options) -> Fit {
    let (target, types) = (&program.target, &program.types);
    let anywhere = |test: &dyn Fn(&Expr) -> bool| find(program, program.entry.into_iter().chain(linked(program)), test);
    if (target.pointer_size < 4 || target.int_size < 4)
        && let Some(span) = anywhere(&|expr| types.holds_managed(expr.ty))
    {
        let message = format!("this uses a managed object, and {} is too narrow for the collector", target.triple);
        return misfit(span, message, hooks::STAY_UNMANAGED);
    }
    let is_double = |ty: TypeId| types[ty].kind == TypeKind::Float { bits: 64 };
    if target.double_size < 8 && used_types(program).into_iter().any(is_double) {
        let span = anywhere(&|expr| is_double(expr.ty)).unwrap_or(Span::NONE);
        let message = format!("the program uses a `Float64`, and C's `double` has only 32 bits on {}", target.triple);
        return misfit(span, message, "compute with `Float32`, and print it as an integer");
    }
    if !options.names_for_c && !program.attributes.is_empty() {
        let functions = program.functions.rows().iter().map(|it| (it.linkage, &it.name, it.span));
        let mut all = functions.chain(program.globals.rows().iter().map(|it| (it.linkage, &it.name, it.span)));
        if let Some((_, name, span)) = all.find(|it| it.0 != Linkage::Internal && program.attributes.contains_key(it.1))
        {
            let message = format!("the native back end cannot give `{name}` a section or an attribute");
            return misfit(span, message, "use `--backend c`");
        }
    }
    let compiles =
        |expr: &Expr| matches!(expr.kind, ExprKind::Primitive { primitive: crate::Primitive::CompileCode, .. });
    if program.freestanding
        && let Some(span) = anywhere(&compiles)
    {
        return misfit(
            span,
            "a freestanding program has no compiler",
            "apply the `Code`, or compile it at the top level",
        );
    }
    for (id, function) in
        program.functions.iter().filter(|(_, it)| program.freestanding && it.linkage == Linkage::Runtime)
    {
        let Some(service) = function.name.strip_prefix("smelt_os_") else { continue };
        let lacking = match service {
            "argument_count" | "arguments" => "arguments",
            "environment" => "environment",
            "microseconds" => "clock",
            _ => "files or standard input",
        };
        if let Some(span) = anywhere(&|expr| matches!(expr.kind, ExprKind::Call { function, .. } if function == id)) {
            let message = format!("a freestanding program has no {lacking}");
            return misfit(span, message, "reach the hardware through pointers, `externC` or C text");
        }
    }
    Ok(())
}

/// The exports, then all else that C or the program's data may lead to.
fn linked(program: &Program) -> impl Iterator<Item = FunctionId> {
    let (exports, others): (Vec<_>, _) =
        program.functions.ids().partition(|&id| program.functions[id].linkage == Linkage::Export);
    let (own, library): (Vec<_>, _) =
        others.into_iter().partition(|&id| !program.sources.is_library(program.functions[id].span));
    [exports, own, library].concat().into_iter()
}

/// Where the user's code leads, by direct calls from the first of `roots` that can, to an expression that passes.
fn find(program: &Program, roots: impl Iterator<Item = FunctionId>, test: &dyn Fn(&Expr) -> bool) -> Option<Span> {
    let (mut seen, mut found) = (FxHashSet::default(), None);
    for root in roots {
        let mut queue = VecDeque::from([(root, program.functions[root].span)]);
        while let Some((id, mut origin)) = queue.pop_front() {
            let Some(body) = program.functions[id].body.as_ref().filter(|_| seen.insert(id)) else { continue };
            body.walk(&mut |expr| {
                if expr.span != Span::NONE && !program.sources.is_library(expr.span) {
                    origin = expr.span;
                }
                if let ExprKind::Call { function, .. } = expr.kind {
                    queue.push_back((function, origin));
                }
                found = found.or_else(|| test(expr).then_some(origin));
            });
            if found.is_some() {
                return found;
            }
        }
    }
    None
}
