//! Checks that a program keeps the promises of its stage.
//!
//! It shares no logic with the passes. So it does not judge what only their analyses know: which calls may collect,
//! and which operands interfere.

mod form;
mod typing;

use crate::{Constant, Function, Linkage, ObjectBody, Program, Stage, TypeId, TypeKind};

type Verdict = Result<(), String>;

fn require(holds: bool, fault: impl FnOnce() -> String) -> Verdict {
    if holds { Ok(()) } else { Err(fault()) }
}

/// An error is a fault in Smelt, and says where it lies.
pub fn verify(program: &Program) -> Result<(), String> {
    for (_, function) in program.functions.iter() {
        verify_function(program, function).map_err(|fault| format!("in `{}`: {fault}", function.name))?;
    }
    if program.stage == Stage::Open {
        return Ok(());
    }
    for (_, global) in program.globals.iter() {
        let value = global.value.as_ref().map_or(Ok(()), |value| constant(program, value, global.ty));
        value.and(storable(program, global.ty)).map_err(|fault| format!("in global `{}`: {fault}", global.name))?;
    }
    for (_, message) in program.messages.iter() {
        for &(receiver, function) in &message.cases {
            let served = program.functions.get(function).map(Function::signature).filter(|served| {
                served.parameters.get(1..) == message.signature.parameters.get(1..)
                    && (served.result == message.signature.result || served.result == TypeId::NEVER)
            });
            require(served.is_some(), || {
                format!("`{}` of `{}` has the wrong signature", message.selector, program.types[receiver].name)
            })?;
        }
    }
    for (_, object) in program.objects.iter() {
        if let ObjectBody::Instance { class, fields, .. } = &object.body {
            let declared = program.types.fields(*class);
            let name = &program.types[*class].name;
            require(fields.len() == declared.len(), || {
                format!("an object of `{name}` has the wrong number of fields")
            })?;
            let mut pairs = fields.iter().zip(declared);
            pairs
                .try_for_each(|(value, field)| constant(program, value, field.ty))
                .map_err(|fault| format!("in an object of `{name}`: {fault}"))?;
        }
    }
    let is_bare = program.objects.is_empty() && program.messages.is_empty();
    require(program.stage < Stage::Lowered || is_bare, || "objects or messages remain".into())
}

/// For what a user's pass has made of a function, on whose outside its callers count.
pub fn verify_change(program: &Program, before: &Function, after: &Function) -> Verdict {
    let mut declared = after.parameters.iter().chain(&after.captures);
    require(declared.all(|&local| after.locals.get(local).is_some()), || "a parameter is not in the table".into())?;
    let outside = |it: &Function| (it.signature(), it.linkage, it.captures.len(), it.lands, it.only_unwinds);
    require(outside(before) == outside(after), || "how it is called has changed".into())?;
    verify_function(program, after)
}

fn verify_function(program: &Program, function: &Function) -> Verdict {
    if program.stage == Stage::Lowered {
        require(function.captures.is_empty(), || "captures remain".into())?;
        require(!function.variadic || function.body.is_none(), || "only an import may take C's `...`".into())?;
        function.parameters.iter().try_for_each(|&parameter| storable(program, function.locals[parameter].ty))?;
    }
    let Some(body) = &function.body else {
        let is_foreign = matches!(function.linkage, Linkage::Import | Linkage::Runtime);
        return require(is_foreign || program.stage == Stage::Open, || "it has no body".into());
    };
    typing::check(program, function, body)?;
    if program.stage >= Stage::Ordered { form::check(program, function, body) } else { Ok(()) }
}

/// Whether a variable may have this type at this stage.
fn storable(program: &Program, ty: TypeId) -> Verdict {
    let allowed = match program.types[ty].kind {
        TypeKind::Qualified { .. } => false,
        TypeKind::Class(_) | TypeKind::Function(_) | TypeKind::Ref(_) | TypeKind::Void | TypeKind::Never => {
            program.stage < Stage::Lowered
        }
        _ => true,
    };
    require(allowed, || format!("nothing may have the type `{}` now", program.types[ty].name))
}

fn constant(program: &Program, value: &Constant, ty: TypeId) -> Verdict {
    let types = &program.types;
    let kind = &types[ty].kind;
    let is_pointer = matches!(kind, TypeKind::Pointer { .. } | TypeKind::FunctionPointer(_));
    let is_float = matches!(kind, TypeKind::Float { .. });
    let is_open = program.stage == Stage::Open;
    let suits = match value {
        Constant::Zero => types.scalar(ty).is_none(),
        Constant::Integer(number) => match types.scalar(ty) {
            Some(scalar) => !is_float && scalar.wrap(*number) == *number,
            None => is_pointer || matches!(kind, TypeKind::Opaque(_)),
        },
        Constant::Float(_) => is_float,
        Constant::Aggregate(parts) => {
            let mut parts = parts.iter().enumerate();
            return parts.try_for_each(|(index, part)| {
                let of_part = types.element(ty).or(types.fields(ty).get(index).map(|field| field.ty));
                constant(program, part, of_part.ok_or_else(|| format!("too many parts for `{}`", types[ty].name))?)
            });
        }
        Constant::Bytes(_) | Constant::Member(..) => types.is_aggregate(ty),
        Constant::Function(function) => program.functions.get(*function).is_some() && !types.is_managed(ty),
        Constant::CString(_) => is_pointer,
        Constant::Address(global, _) => program.globals.get(*global).is_some() && !types.is_managed(ty),
        Constant::Named(_) => true,
        Constant::SmallInteger(number) => types.is_managed(ty) && program.target.small_integers().contains(number),
        Constant::Boxed(inner, value) => types.is_managed(ty) && constant(program, value, *inner).is_ok(),
        Constant::Object(object) => types.is_managed(ty) && (is_open || program.objects.get(*object).is_some()),
    };
    require(suits, || format!("{value:?} is no constant of type `{}`", types[ty].name))
}
