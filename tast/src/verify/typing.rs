//! Types, scopes and labels, at any stage.

use super::{Verdict, constant, require, storable};
use crate::{
    Expr, ExprKind, Function, LabelId, LocalId, Operand, Primitive, Program, Scalar, Signature, Stage, TypeId, TypeKind,
};
use rustc_hash::{FxHashMap, FxHashSet};

pub fn check(program: &Program, function: &Function, body: &Expr) -> Verdict {
    let in_scope: FxHashSet<LocalId> = function.parameters.iter().chain(&function.captures).copied().collect();
    let (scope, targets, placed) = Default::default();
    let mut checker = Checker { program, function, declared: in_scope.clone(), in_scope, scope, targets, placed };
    body.walk(&mut |expr| {
        if let ExprKind::Label(label) = expr.kind {
            checker.placed.insert(label);
        }
    });
    checker.expr(body)?;
    if super::form::falls_through(body) { checker.delivers(body, function.result) } else { Ok(()) }
}

#[derive(Clone, Copy, PartialEq)]
enum Target {
    Loop,
    Escape(TypeId),
}

struct Checker<'a> {
    program: &'a Program,
    function: &'a Function,
    declared: FxHashSet<LocalId>,
    in_scope: FxHashSet<LocalId>,
    /// The locals of the open blocks, innermost last.
    scope: Vec<LocalId>,
    targets: FxHashMap<LabelId, Target>,
    placed: FxHashSet<LabelId>,
}

impl Checker<'_> {
    fn name(&self, ty: TypeId) -> &str {
        &self.program.types[ty].name
    }

    fn stands_for(&self, has: TypeId, wanted: TypeId) -> Verdict {
        let types = &self.program.types;
        let widens =
            types.is_managed(has) && types.is_managed(wanted) && (has == TypeId::NIL || types.is_subtype(has, wanted));
        require(has == wanted || has == TypeId::NEVER || widens, || {
            format!("a `{}` stands for a `{}`", self.name(has), self.name(wanted))
        })
    }

    /// For the part of a control form that gives it its value.
    fn delivers(&self, part: &Expr, wanted: TypeId) -> Verdict {
        if wanted == TypeId::VOID { Ok(()) } else { self.stands_for(part.ty, wanted) }
    }

    fn managed(&self, ty: TypeId) -> Verdict {
        require(self.program.types.is_managed(ty) || ty == TypeId::NEVER, || {
            format!("`{}` is not managed", self.name(ty))
        })
    }

    fn integer(&self, ty: TypeId) -> Verdict {
        let types = &self.program.types;
        let is_integer = matches!(types.scalar(ty), Some(Scalar::Integer { .. }));
        let may_be = matches!(types[ty].kind, TypeKind::Never | TypeKind::Opaque(_));
        require(is_integer || may_be, || format!("`{}` is no integer type", self.name(ty)))
    }

    fn visible(&self, local: LocalId) -> Result<TypeId, String> {
        let declared = self.function.locals.get(local).ok_or("a local is not in the table")?;
        require(self.in_scope.contains(&local), || format!("local {} `{}` is out of scope", local.0, declared.name))?;
        Ok(declared.ty)
    }

    fn expr(&mut self, expr: &Expr) -> Verdict {
        let entered = match &expr.kind {
            ExprKind::Loop(whole) => Some((whole.label, Target::Loop)),
            ExprKind::Escape { label, .. } => Some((*label, Target::Escape(expr.ty))),
            _ => None,
        };
        if let Some((label, target)) = entered {
            let is_new = label.0 < self.function.label_count && self.targets.insert(label, target).is_none();
            require(is_new, || format!("label {} is not the function's own, or is used twice", label.0))?;
        }
        let (outer, is_block) = (self.scope.len(), matches!(expr.kind, ExprKind::Block(_)));
        let mut verdict = Ok(());
        expr.each_child(|child| {
            if verdict.is_ok() {
                verdict = self.expr(child);
            }
        });
        verdict?;
        if is_block {
            self.scope.drain(outer..).for_each(|local| _ = self.in_scope.remove(&local));
        }
        entered.inspect(|(label, _)| _ = self.targets.remove(label));
        self.node(expr).map_err(|fault| {
            let shown: String = crate::print::expression(self.program, self.function, expr).chars().take(400).collect();
            format!("{fault}, at {}: {shown}", self.program.sources.position(expr.span))
        })
    }

    fn node(&mut self, expr: &Expr) -> Verdict {
        let (program, ty) = (self.program, expr.ty);
        let types = &program.types;
        let is = |wanted: TypeId| require(ty == wanted, || format!("its type should be `{}`", types[wanted].name));
        if ty != TypeId::VOID && ty != TypeId::NEVER {
            storable(program, ty)?;
        }
        match &expr.kind {
            ExprKind::Constant(value) => constant(program, value, ty),
            ExprKind::Local(local) => is(self.visible(*local)?),
            ExprKind::Global(global) => is(program.globals.get(*global).ok_or("no such global")?.ty),
            ExprKind::Field { base, .. } | ExprKind::Element { base, .. } | ExprKind::Deref(base)
                if base.ty == TypeId::NEVER =>
            {
                Ok(())
            }
            ExprKind::Field { base, index, .. } => {
                is(types.fields(base.ty).get(*index as usize).ok_or("no such field")?.ty)
            }
            ExprKind::Element { base, index, .. } => {
                is(types.element(base.ty).ok_or("the base has no elements")?).and(self.integer(index.ty))
            }
            ExprKind::Deref(source) => is(types.pointee(source.ty).ok_or("it is no pointer")?),
            ExprKind::Let { local, value } => {
                let declared = self.function.locals.get(*local).ok_or("a local is not in the table")?;
                require(self.declared.insert(*local), || "a local is declared twice".into())?;
                self.in_scope.insert(*local);
                self.scope.push(*local);
                storable(program, declared.ty).and(self.stands_for(value.ty, declared.ty)).and(is(TypeId::VOID))
            }
            ExprKind::Assign { place, value } => self.place(place).and(self.stands_for(value.ty, place.ty)),
            ExprKind::RefOf(place) | ExprKind::AddressOf(place) => {
                require(types.pointee(ty) == Some(place.ty), || "its type does not lead to its place's".into())
            }
            ExprKind::Block(parts) => parts.last().map_or(is(TypeId::VOID), |last| self.delivers(last, ty)),
            ExprKind::If { condition, then, otherwise } => self
                .stands_for(condition.ty, TypeId::BOOLEAN)
                .and(self.delivers(then, ty))
                .and(self.delivers(otherwise, ty)),
            ExprKind::Switch { value, cases, otherwise } => {
                let mut keys = FxHashSet::default();
                require(cases.iter().flat_map(|case| &case.keys).all(|key| keys.insert(key)), || {
                    "a key repeats".into()
                })?;
                cases.iter().try_for_each(|case| self.delivers(&case.body, ty))?;
                self.integer(value.ty).and(self.delivers(otherwise, ty))
            }
            ExprKind::Loop(whole) => self.stands_for(whole.condition.ty, TypeId::BOOLEAN),
            ExprKind::Break(label) | ExprKind::Continue(label) => {
                require(self.targets.get(label) == Some(&Target::Loop), || "it is outside its loop".into())
            }
            ExprKind::Escape { body, .. } => self.delivers(body, ty),
            ExprKind::Leave { label, value } => match self.targets.get(label) {
                Some(&Target::Escape(wanted)) => self.delivers(value, wanted),
                _ if label.0 < self.function.outer_labels => Ok(()),
                _ => Err("it is outside its escape".into()),
            },
            ExprKind::Return(value) => self.delivers(value, self.function.result),
            ExprKind::Try { body: first, landing: second }
            | ExprKind::Preprocessed { then: first, otherwise: second, .. } => {
                self.delivers(first, ty).and(self.delivers(second, ty))
            }
            ExprKind::Fail(..) => is(TypeId::NEVER),
            ExprKind::Call { function, arguments } => {
                let callee = program.functions.get(*function).ok_or("no such function")?;
                require(callee.captures.is_empty(), || "a closure is called directly".into())?;
                self.call(&callee.signature(), arguments, ty)
            }
            ExprKind::Apply { callee, .. } if callee.ty == TypeId::NEVER => Ok(()),
            ExprKind::Apply { callee, arguments, .. } => {
                self.call(types.signature(callee.ty).ok_or("the callee is no function")?, arguments, ty)
            }
            ExprKind::Send { message, arguments } => {
                self.call(&program.messages.get(*message).ok_or("no such message")?.signature, arguments, ty)
            }
            ExprKind::Primitive { primitive, arguments } => self.primitive(*primitive, arguments, ty),
            ExprKind::New { fields, length } => {
                let declared = types.fields(ty);
                require(fields.len() <= declared.len(), || "too many fields".into())?;
                require(length.is_none() || types.element(ty).is_some(), || "the class has no elements".into())?;
                fields.iter().zip(declared).try_for_each(|(value, field)| self.stands_for(value.ty, field.ty))?;
                length.iter().try_for_each(|length| self.stands_for(length.ty, program.target.size_type()))?;
                self.managed(ty)
            }
            ExprKind::Closure { function, captures } => {
                let callee = program.functions.get(*function).ok_or("no such function")?;
                require(captures.len() == callee.captures.len(), || "the number of captures is wrong".into())?;
                captures.iter().zip(&callee.captures).try_for_each(|(&outer, &inner)| {
                    self.stands_for(self.visible(outer)?, callee.locals[inner].ty)?;
                    let agree = self.function.locals[outer].mutable == callee.locals[inner].mutable;
                    require(agree, || "a capture is mutable on one side only".into())
                })
            }
            ExprKind::Box(value) => {
                require(!types.is_managed(value.ty), || "it is managed already".into()).and(self.managed(ty))
            }
            ExprKind::Unbox(value) => {
                require(!types.is_managed(ty), || "its type is managed".into()).and(self.managed(value.ty))
            }
            ExprKind::Cast(_) if program.stage == Stage::Lowered => Ok(()),
            ExprKind::Cast(value) => self.managed(value.ty).and(self.managed(ty)),
            ExprKind::Narrow(value) => self.managed(value.ty),
            ExprKind::IsKindOf { value, .. } => self.managed(value.ty).and(is(TypeId::BOOLEAN)),
            ExprKind::Goto(label) => require(self.placed.contains(label), || "its label is nowhere".into()),
            ExprKind::Verbatim { pinned, .. } => pinned.iter().try_for_each(|&local| self.visible(local).map(drop)),
            ExprKind::Label(_) | ExprKind::CallUndeclared { .. } | ExprKind::COperator { .. } => Ok(()),
        }
    }

    fn place(&self, place: &Expr) -> Verdict {
        let types = &self.program.types;
        match &place.kind {
            ExprKind::Local(local) => require(self.function.locals[*local].mutable, || "the local is immutable".into()),
            ExprKind::Field { base, .. } | ExprKind::Element { base, .. } if types.is_aggregate(base.ty) => {
                self.place(base)
            }
            ExprKind::Global(_) | ExprKind::Deref(_) | ExprKind::Field { .. } | ExprKind::Element { .. } => Ok(()),
            ExprKind::Unbox(_) if types.is_aggregate(place.ty) => Ok(()),
            _ => Err("it assigns to no place".into()),
        }
    }

    fn call(&self, signature: &Signature, arguments: &[Expr], ty: TypeId) -> Verdict {
        let wanted = signature.parameters.len();
        let counts = arguments.len() == wanted || signature.variadic && arguments.len() > wanted;
        require(counts, || format!("it has {} arguments for {wanted} parameters", arguments.len()))?;
        arguments
            .iter()
            .zip(&signature.parameters)
            .try_for_each(|(value, &wanted)| self.stands_for(value.ty, wanted))?;
        self.stands_for(signature.result, ty)
    }

    fn primitive(&self, primitive: Primitive, arguments: &[Expr], ty: TypeId) -> Verdict {
        let (info, target) = (primitive.info(), &self.program.target);
        let wanted = info.parameters.iter().filter(|&&operand| operand != Operand::Rest).count();
        let counts = arguments.len() == wanted || wanted < info.parameters.len() && arguments.len() > wanted;
        require(counts, || "the number of operands is wrong".into())?;
        if arguments.iter().any(|argument| argument.ty == TypeId::NEVER) {
            return Ok(());
        }
        let suits = |operand: Operand, has: TypeId| {
            let wanted = match operand {
                Operand::Free | Operand::Rest => return Ok(()),
                Operand::Count => return self.integer(has),
                Operand::Managed | Operand::Integer => return self.managed(has),
                Operand::Same if self.program.types.is_managed(has) => return Ok(()),
                Operand::Same => arguments[0].ty,
                Operand::Pointee => self.program.types.pointee(arguments[0].ty).ok_or("the operand is no pointer")?,
                Operand::Boolean => TypeId::BOOLEAN,
                Operand::Size => target.size_type(),
                Operand::IntPointer => target.offset_type(),
                Operand::CString => TypeId::C_STRING,
                Operand::Void => TypeId::VOID,
                Operand::Never => TypeId::NEVER,
            };
            self.stands_for(has, wanted)
        };
        info.parameters.iter().zip(arguments).try_for_each(|(&operand, value)| suits(operand, value.ty))?;
        suits(info.result, ty)
    }
}
