//! The functions and pieces of TAST that no method spells out.

use crate::slang::trees::arity;
use crate::tonel::prelude::*;
use smelt_tast::{Expr, ExprKind, Function, FunctionId, Local, TypeId, TypeKind};

const ANY: TypeId = TypeId::ANY;

/// The function for a send that finds no method.
pub fn not_understood(system: &mut System, selector: &str, count: usize) -> Outcome<FunctionId> {
    let mut function = Function::new(selector, ANY, Span::NONE);
    let mut parameter = |_| Expr::local(function.add_parameter("", ANY), ANY, Span::NONE);
    let (receiver, arguments) = (parameter(0), (0..count).map(parameter).collect());
    let array = new_array(system, &mut function, arguments, Span::NONE)?;
    let arguments = vec![receiver, Expr::constant(system.symbol(selector)?, ANY, Span::NONE), array];
    let message = system.message("notUnderstood:arguments:", 2, None);
    function.body = Some(Expr::new(ExprKind::Send { message, arguments }, ANY, Span::NONE));
    Ok(system.compiler.guest().add_function(function))
}

/// A block that sends a selector to its first argument, with the others. `perform:` is made of it.
pub fn sender(system: &mut System, selector: &str) -> Constant {
    let count = arity(selector);
    let mut function = Function::new(selector, ANY, Span::NONE);
    let arguments = (0..=count).map(|_| Expr::local(function.add_parameter("", ANY), ANY, Span::NONE)).collect();
    let message = system.message(selector, count, None);
    function.body = Some(Expr::new(ExprKind::Send { message, arguments }, ANY, Span::NONE));
    let ty = system.compiler.guest().tables().1.types.intern(TypeKind::Function(function.signature()));
    let function = system.compiler.guest().add_function(function);
    Constant::Object(system.parts().0.closure(ty, function))
}

pub fn new_array(system: &mut System, function: &mut Function, elements: Vec<Expr>, span: Span) -> Outcome<Expr> {
    let size_type = system.program().target.size_type();
    let size = |count: usize| Box::new(Expr::integer(count as i64, size_type, span));
    let new = ExprKind::New { fields: Vec::new(), length: Some(size(elements.len())) };
    let (declaration, array) = hold(function, Expr::new(new, system.standard_class("Array")?, span));
    let mut parts = vec![declaration];
    for (index, element) in elements.into_iter().enumerate() {
        let place = ExprKind::Element { base: Box::new(array.clone()), index: size(index), checked: false };
        parts.push(Expr::assign(Expr::new(place, ANY, span), element, span));
    }
    parts.push(array.wrap(ExprKind::Cast, ANY));
    Ok(Expr::block(parts, span))
}

/// The declaration of a new local with this value, and a read of it.
pub fn hold(function: &mut Function, value: Expr) -> (Expr, Expr) {
    let (ty, span) = (if value.ty == TypeId::NEVER { ANY } else { value.ty }, value.span);
    let local = function.locals.push(Local::new("", ty));
    (Expr::declare(local, value), Expr::local(local, ty, span))
}
