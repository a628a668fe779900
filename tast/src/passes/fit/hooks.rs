//! The functions that a freestanding program's author supplies, in Sysmel or in C, and interrupt handlers.
//!
//! Invariant: output and `exit` are ordinary calls of their hooks, so that later passes see what those do.

use super::{Fit, find, misfit};
use crate::{Expr, Function, FunctionId, Inlining, Linkage, Program, Signature, Span, TypeId};

pub const STAY_UNMANAGED: &str = "use fixed-width numbers, structs and pointers: an untyped value, an `Integer`, a `String`, a closure that is \
     not inlined and a handler are all managed";

/// Each hook's name, its signature, and that as it is written.
fn hooks(program: &mut Program) -> [(&'static str, Signature, &'static str); 5] {
    let signature =
        |parameters: &[TypeId], result| Signature { parameters: parameters.to_vec(), result, variadic: false };
    let (text, size, address) = (TypeId::C_STRING, program.target.size_type(), program.types.pointer(TypeId::VOID));
    [
        ("smelt_write", signature(&[text, size], TypeId::VOID), "(bytes: Char8 const pointer, count: Size) => Void"),
        ("smelt_exit", signature(&[TypeId::INT32], TypeId::NEVER), "(status: Int32) => Never"),
        (
            "smelt_fail",
            signature(&[text, text], TypeId::NEVER),
            "(position: Char8 const pointer, message: Char8 const pointer) => Never",
        ),
        ("smelt_memory_start", signature(&[], address), "() => Void pointer"),
        ("smelt_memory_end", signature(&[], address), "() => Void pointer"),
    ]
}

fn named(program: &Program, name: &str, linkage: Linkage) -> Option<FunctionId> {
    program.functions.iter().find(|(_, it)| it.linkage == linkage && &*it.name == name).map(|(id, _)| id)
}

pub fn install(program: &mut Program) -> Fit {
    let hooks = hooks(program);
    for (name, signature, written) in &hooks {
        let defined = named(program, name, Linkage::Export).map(|id| &program.functions[id]);
        if let Some(wrong) = defined.filter(|function| function.signature() != *signature) {
            let (message, help) =
                (format!("the hook `{name}` has the wrong type"), format!("declare it as `{name}{written}`"));
            return misfit(wrong.span, message, help);
        }
    }
    let [write, exit, ..] = hooks;
    for (service, hook) in [("write", Some(write)), ("exit", Some(exit)), ("flush", None)] {
        let Some(id) = named(program, &format!("smelt_os_{service}"), Linkage::Runtime) else { continue };
        let call = hook.map(|(name, signature, _)| call_hook(program, id, name, &signature));
        let function = &mut program.functions[id];
        let success = (function.result == TypeId::BOOLEAN).then(|| Expr::boolean(true, function.span));
        function.body = Some(Expr::block(call.into_iter().chain(success).collect(), function.span));
        function.name = format!("bare_{service}").into();
        (function.linkage, function.inlining) = (Linkage::Internal, Inlining::Always);
    }
    Ok(())
}

/// Passes on the last parameters of `caller`. A hook that the program does not define is C's to define.
fn call_hook(program: &mut Program, caller: FunctionId, name: &str, signature: &Signature) -> Expr {
    let Function { parameters, locals, span, .. } = program.functions[caller].clone();
    let passed = &parameters[parameters.len() - signature.parameters.len()..];
    let hook = named(program, name, Linkage::Export).unwrap_or_else(|| {
        let mut import = Function { linkage: Linkage::Import, ..Function::new(name, signature.result, Span::NONE) };
        passed.iter().for_each(|&local| _ = import.add_parameter(locals[local].name.clone(), locals[local].ty));
        program.functions.push(import)
    });
    let arguments = passed.iter().map(|&local| Expr::local(local, locals[local].ty, span)).collect();
    Expr::call(hook, arguments, signature.result, span)
}

/// These run where the heap may be half changed, or where a pointer into it is in use.
pub fn check(program: &mut Program) -> Fit {
    let hooks = if program.freestanding { hooks(program).map(|(name, ..)| name).to_vec() } else { Vec::new() };
    let handlers = program.attributes.iter().filter(|(_, it)| it.is_interrupt).map(|(name, _)| &**name);
    let mut unmanaged: Vec<(&str, &str)> = hooks.into_iter().map(|name| ("hook", name)).collect();
    unmanaged.extend(handlers.map(|name| ("interrupt handler", name)));
    for (kind, name) in unmanaged {
        let export = named(program, name, Linkage::Export);
        if let Some(span) = find(program, export.into_iter(), &|expr| program.types.holds_managed(expr.ty)) {
            return misfit(span, format!("the {kind} `{name}` cannot use a managed object"), STAY_UNMANAGED);
        }
    }
    Ok(())
}
