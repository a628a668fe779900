//! Propagates copies, constants and refs, and flattens blocks.
//!
//! Invariant: what replaces a read has the read's value and its very type. The `Let` stays, for the sweep to drop.
//! Statements float out of operands where nothing runs before them, so that what a `Let` binds is in plain view.

use super::reduce;
use super::usage::Usage;
use crate::passes::edit::{self, Editor, after, as_local, assigned_local, coerce, is_place, uncast};
use crate::{Constant, Effect, Expr, ExprKind, LocalId, Primitive, TypeId};
use rustc_hash::FxHashMap;

enum Known {
    /// It equals this constant, immutable local, small integer or ref, always.
    Same(Expr),
    /// It equals a pure expression until one of that's locals is assigned. One that takes work is not moved into a loop.
    Copy { value: Expr, versions: Vec<(LocalId, u32)>, loops: Option<usize> },
    /// It is the box, closure or new object that this made. Only a box's operand is kept.
    Made(Expr),
}

pub struct Simplifier<'a, 'b> {
    pub editor: &'a mut Editor<'b>,
    usage: Usage,
    known: FxHashMap<LocalId, Known>,
    versions: FxHashMap<LocalId, u32>,
    /// How many loops enclose the present node.
    loops: usize,
    /// With the author's own `Goto`s, code does not run in the order in which it is written.
    pub has_labels: bool,
    /// Whether it has done something that another round may build on.
    pub changed: bool,
}

pub fn run(editor: &mut Editor, body: &mut Expr) -> bool {
    let usage = Usage::of(editor, body);
    for local in editor.function().locals.ids().filter(|&local| usage[local].is_only_read()) {
        editor.local_mut(local).mutable = false;
    }
    let (known, versions) = Default::default();
    let has_labels = usage.has_label;
    let mut simplifier = Simplifier { editor, usage, known, versions, loops: 0, has_labels, changed: false };
    simplifier.expr(body);
    simplifier.changed
}

impl Simplifier<'_, '_> {
    /// What made this managed value, as far as is known.
    pub fn origin<'e>(&'e self, value: &'e Expr) -> &'e Expr {
        let value = uncast(value);
        match as_local(value).and_then(|local| self.known.get(&local)) {
            Some(Known::Made(origin)) => origin,
            _ => value,
        }
    }

    fn expr(&mut self, expr: &mut Expr) {
        match &mut expr.kind {
            ExprKind::Local(local) => {
                if let Some(same) = self.equal_to(*local) {
                    *expr = coerce(Expr { span: expr.span, ..same }, expr.ty);
                    self.expr(expr);
                }
                return;
            }
            ExprKind::Constant(Constant::Integer(_) | Constant::Zero) => return,
            ExprKind::Block(_) => return self.block(expr),
            ExprKind::Closure { captures, .. } => captures.iter_mut().for_each(|local| self.capture(local)),
            ExprKind::Loop(_) => {
                expr.walk(&mut |part| self.note_write(part));
                self.loops += 1;
                expr.each_child_mut(|part| self.expr(part));
                self.loops -= 1;
            }
            ExprKind::RefOf(place) | ExprKind::AddressOf(place) => self.place(place),
            ExprKind::Assign { place, value } => {
                self.place(place);
                self.expr(value);
                self.note_write(expr);
            }
            _ => expr.each_child_mut(|part| self.expr(part)),
        }
        self.finish(expr);
    }

    /// Simplifies a node whose parts are done.
    pub fn finish(&mut self, expr: &mut Expr) {
        let mut before = Vec::new();
        self.float_operands(expr, &mut before);
        match &mut expr.kind {
            ExprKind::Let { local, value } => self.bind(*local, value, &mut before),
            _ => reduce::node(self, expr),
        }
        if !before.is_empty() {
            let (ty, span) = (expr.ty, expr.span);
            splice(expr.take(), &mut before);
            *expr = Expr::new(ExprKind::Block(before), ty, span);
        }
    }

    /// A place stays the same place: its variable is not replaced by an equal one.
    fn place(&mut self, place: &mut Expr) {
        match &mut place.kind {
            ExprKind::Local(_) | ExprKind::Global(_) => {}
            ExprKind::Field { .. } | ExprKind::Element { .. } => place.each_child_mut(|part| {
                if self.editor.types().is_aggregate(part.ty) { self.place(part) } else { self.expr(part) }
            }),
            ExprKind::Deref(source) => {
                self.expr(source);
                reduce::node(self, place);
            }
            ExprKind::Unbox(source) => self.expr(source),
            _ => self.expr(place),
        }
    }

    fn note_write(&mut self, expr: &Expr) {
        if let Some(local) = assigned_local(self.editor.types(), expr) {
            *self.versions.entry(local).or_default() += 1;
        }
    }

    fn version(&self, local: LocalId) -> u32 {
        self.versions.get(&local).copied().unwrap_or_default()
    }

    fn equal_to(&self, local: LocalId) -> Option<Expr> {
        match self.known.get(&local)? {
            Known::Same(value) => Some(value.clone()),
            Known::Copy { value, versions, loops } => {
                let holds = versions.iter().all(|&(local, version)| version == self.version(local));
                (holds && loops.is_none_or(|loops| loops == self.loops)).then(|| value.clone())
            }
            Known::Made(_) => None,
        }
    }

    fn capture(&self, local: &mut LocalId) {
        if let Some(Known::Same(value)) = self.known.get(local) {
            *local = as_local(value).unwrap_or(*local);
        }
    }

    fn block(&mut self, block: &mut Expr) {
        let ExprKind::Block(parts) = &mut block.kind else { return };
        for mut part in std::mem::replace(parts, Vec::with_capacity(parts.len())) {
            self.expr(&mut part);
            parts.pop_if(|previous| previous.as_constant().is_some());
            splice(part, parts);
            if !self.has_labels && parts.last().is_some_and(|last| last.ty == TypeId::NEVER) {
                break;
            }
        }
        match &mut parts[..] {
            [] => *block = Expr::void(block.span),
            [only] if !matches!(only.kind, ExprKind::Let { .. }) => *block = coerce(only.take(), block.ty),
            [.., last] if last.ty == TypeId::NEVER => block.ty = TypeId::NEVER,
            _ => {}
        }
    }

    /// Moves the statements of the leading operands to `before`.
    fn float_operands(&mut self, expr: &mut Expr, before: &mut Vec<Expr>) {
        let takes_place = matches!(expr.kind, ExprKind::RefOf(_) | ExprKind::AddressOf(_));
        let operands = match expr.kind {
            ExprKind::If { condition: ref mut first, .. } | ExprKind::Switch { value: ref mut first, .. } => {
                smallvec::smallvec![&mut **first]
            }
            ExprKind::Loop(_) | ExprKind::Escape { .. } | ExprKind::Try { .. } | ExprKind::Preprocessed { .. } => {
                return;
            }
            _ => edit::operands(self.editor.types(), expr),
        };
        for operand in operands {
            // A ref to a copy must not become one to the original.
            let ty = operand.ty;
            if let ExprKind::Block(parts) = &mut operand.kind
                && ![TypeId::VOID, TypeId::NEVER].contains(&ty)
                && !(takes_place && self.editor.types().is_aggregate(ty))
                && let Some(last) = parts.pop()
            {
                if before.is_empty() {
                    std::mem::swap(before, parts)
                } else {
                    before.append(parts)
                }
                *operand = coerce(last, ty);
                self.changed = true;
            }
            if !self.editor.is_fixed(operand) {
                break;
            }
        }
    }

    fn bind(&mut self, local: LocalId, value: &mut Expr, before: &mut Vec<Expr>) {
        let declared = self.editor.local(local);
        let (named, ty) = (declared.is_authored(), declared.ty);
        if declared.mutable || declared.qualifiers.volatile || value.ty == TypeId::NEVER {
            return;
        }
        let types = self.editor.types();
        let (managed, aggregate) = (types.is_managed(ty), types.is_aggregate(ty));
        let fixed = self.editor.is_fixed(value);
        let source = edit::converted_local(types, value);
        let can_move = !named && self.usage[local].is_private() && may_repeat(value, self.usage[local].reads);
        let known = match &mut value.kind {
            // The author's name for a number says more than the number.
            ExprKind::Constant(_) if aggregate || named && !managed && ty != TypeId::VOID => return,
            _ if fixed => {
                if let Some(source) = source {
                    self.lend_name(local, source);
                }
                Known::Same(coerce(value.clone(), ty))
            }
            _ if let Some(source) = source => {
                let Some(copy) = self.copy_of(value, None) else { return };
                if named && !(as_local(value).is_some() && self.lend_name(local, source)) {
                    return;
                }
                copy
            }
            ExprKind::RefOf(place) if is_place(types, place) => {
                let mut operands = edit::Operands::new();
                edit::place_operands(types, place, &mut operands);
                operands.into_iter().for_each(|operand| self.fix(operand, before));
                Known::Same(value.clone())
            }
            _ if managed => return self.bind_managed(local, value, before),
            _ if can_move => {
                let Some(copy) = self.copy_of(value, Some(self.loops)) else { return };
                copy
            }
            _ => return,
        };
        self.known.insert(local, known);
    }

    /// What is known of a local that starts as `value`, if that is short and depends on private locals alone.
    fn copy_of(&self, value: &Expr, loops: Option<usize>) -> Option<Known> {
        const LONGEST: usize = 16;
        let mut versions = Vec::new();
        let mut is_impure = |part: &Expr| match part.kind {
            _ if self.editor.types().is_aggregate(part.ty) => true,
            _ if self.editor.is_fixed(part) => false,
            ExprKind::Local(local) => {
                versions.push((local, self.version(local)));
                !self.usage[local].is_private()
            }
            ExprKind::Primitive { primitive, .. } => primitive.info().effect != Effect::Pure,
            ExprKind::Cast(_) => false,
            _ => true,
        };
        let suits = !self.has_labels && edit::is_within(value, LONGEST) && !value.any(&mut is_impure);
        suits.then(|| Known::Copy { value: value.clone(), versions, loops })
    }

    /// Passes the author's name for a copy to its source, unless the author named that too. Answers whether it did.
    fn lend_name(&mut self, copy: LocalId, source: LocalId) -> bool {
        let lends = self.editor.local(copy).is_authored() && !self.editor.local(source).is_authored();
        if lends {
            self.editor.local_mut(source).name = self.editor.local(copy).name.clone();
            self.editor.local_mut(source).incidental = false;
        }
        lends
    }

    fn bind_managed(&mut self, local: LocalId, value: &mut Expr, before: &mut Vec<Expr>) {
        let origin = match &mut value.kind {
            ExprKind::Cast(inner) => return self.bind_managed(local, inner, before),
            ExprKind::Box(operand) if !self.editor.types().is_aggregate(operand.ty) => {
                self.fix(operand, before);
                value.clone()
            }
            ExprKind::Primitive { primitive: Primitive::SmallInteger, arguments } => {
                self.fix(&mut arguments[0], before);
                // Tagging costs less than a variable that the collector must know of.
                self.known.insert(local, Known::Same(value.clone()));
                return;
            }
            ExprKind::Closure { .. } => value.clone(),
            ExprKind::New { .. } => Expr::new(ExprKind::New { fields: Vec::new(), length: None }, value.ty, value.span),
            _ => return,
        };
        self.known.insert(local, Known::Made(origin));
    }

    /// Gives an operand a temporary of its own, unless it has one value for good.
    fn fix(&mut self, operand: &mut Expr, before: &mut Vec<Expr>) {
        if !self.editor.is_fixed(operand) && !matches!(operand.kind, ExprKind::Constant(Constant::Named(_))) {
            let mut declaration = self.editor.spill(operand);
            self.finish(&mut declaration);
            splice(declaration, before);
        }
    }

    /// The operand of the box that `value` is known to be.
    pub fn unwrapped(&mut self, operand: &Expr) -> Expr {
        let mut operand = operand.clone();
        self.expr(&mut operand);
        operand
    }
}

/// Whether to write a value out so many times reads as well as a variable does: `i * n + k` in a check and a subscript.
fn may_repeat(value: &Expr, times: i32) -> bool {
    use Primitive::{Add, AddExact, Multiply, Subtract, SubtractExact};
    let is_costly = |part: &Expr| match part.kind {
        ExprKind::Primitive { primitive, .. } => {
            !matches!(primitive, Add | AddExact | Subtract | SubtractExact | Multiply)
        }
        _ => false,
    };
    times == 1 || times <= 3 && edit::is_within(value, 5) && !value.any(&mut |part| is_costly(part))
}

/// Appends an expression, or the parts of a block.
pub fn splice(mut expr: Expr, parts: &mut Vec<Expr>) {
    match &mut expr.kind {
        ExprKind::Block(inner) => {
            let drops_value = expr.ty == TypeId::VOID && inner.last().is_none_or(|last| last.ty != TypeId::NEVER);
            parts.append(inner);
            if drops_value {
                parts.push(Expr::void(expr.span));
            }
        }
        _ => parts.push(expr),
    }
}

/// `value`, once `dropped` has had its effects.
pub fn instead_of(dropped: Vec<Expr>, value: Expr) -> Expr {
    after(dropped.into_iter().filter(|each| !matches!(each.kind, ExprKind::Constant(_))).collect(), value)
}
