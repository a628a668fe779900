//! Infers the types of locals from their assignments, and results from their `^`s.
//!
//! Invariant: from one reading of a body to the next, a local's type only widens, so the readings come to an end.

use super::values::{Sort, Value};
use super::{FrameId, Translator, VariableId};
use crate::Diagnostic;
use crate::syntax::NodeId;
use rustc_hash::FxHashMap;
use smelt_tast::{Span, TypeId, TypeKind};

/// A declaration or a method's body, and how often this reading has met it before.
pub type Key = (NodeId, u32);

#[derive(Clone, Copy, PartialEq)]
pub struct Estimate {
    pub ty: TypeId,
    /// Something other than a literal or nil has been assigned.
    is_firm: bool,
    is_compared_with_zero: bool,
}

#[derive(Default)]
pub struct Inference {
    estimates: FxHashMap<Key, Estimate>,
    met: FxHashMap<NodeId, u32>,
    pub has_changed: bool,
    /// This reading is the last, whatever it finds.
    is_frozen: bool,
}

impl Inference {
    pub fn start(&mut self, is_frozen: bool) {
        (self.has_changed, self.is_frozen) = (false, is_frozen);
        self.met.clear();
    }

    pub fn meet(&mut self, node: NodeId) -> Key {
        let count = self.met.entry(node).or_default();
        *count += 1;
        (node, *count - 1)
    }

    pub fn estimate(&self, key: Key) -> Option<Estimate> {
        self.estimates.get(&key).copied()
    }
}

/// What one `^` answers.
pub struct Returned {
    pub ty: TypeId,
    pub sort: Sort,
    pub known: Option<i128>,
    pub span: Span,
}

impl Translator<'_> {
    fn revise(&mut self, variable: VariableId, key: Key, mut estimate: Estimate) {
        if let Some((bits, false)) = self.shape(estimate.ty).filter(|_| estimate.is_compared_with_zero) {
            estimate.ty = self.integer_type(bits, true);
        }
        if !self.body.inference.is_frozen {
            self.body.inference.estimates.insert(key, estimate);
            self.body.inference.has_changed |= self.retype(variable, estimate.ty);
        }
    }

    pub(super) fn note_assignment(&mut self, variable: VariableId, value: &Value) {
        let Some(key) = self.body.variables[variable].key else { return };
        let ty = match self.kind(value.inferred) {
            _ if value.sort == Sort::Vague => self.c.word,
            TypeKind::Float { .. } => self.c.double,
            TypeKind::Integer { .. }
            | TypeKind::Pointer { .. }
            | TypeKind::FunctionPointer(_)
            | TypeKind::Struct(_) => value.inferred,
            _ => self.c.word,
        };
        let is_firm = value.sort == Sort::Typed || self.shape(ty).is_none();
        let Some(old) = self.body.inference.estimate(key) else {
            let ty = if is_firm { ty } else { self.common_type(ty, self.c.word) };
            return self.revise(variable, key, Estimate { ty, is_firm, is_compared_with_zero: false });
        };
        let merged = match (self.scalar(old.ty), self.scalar(ty)) {
            _ if old.ty == ty || value.sort == Sort::Vague && value.known.is_some() => old.ty,
            (Some(_), Some(_)) => self.common_type(old.ty, ty),
            (Some(_), None) if !old.is_firm => ty,
            (Some(_), None) => self.common_type(old.ty, self.c.word),
            (None, Some(_)) => old.ty,
            (None, None) => {
                let (name, first) = (self.body.variables[variable].name, self.spelling(old.ty));
                let message = format!(
                    "`{name}` is assigned a `{}`, and stays the `{first}` that it first was",
                    self.spelling(ty)
                );
                let help = format!("declare it with `<var: #{name} type: '{first}'>`");
                self.diagnostics.push(Diagnostic::warning(value.span(), message).help(help));
                old.ty
            }
        };
        self.revise(variable, key, Estimate { ty: merged, is_firm: old.is_firm || is_firm, ..old });
    }

    /// An ordering against 0 shows that its author takes a local to be signed.
    pub(super) fn note_comparison_with_zero(&mut self, variable: VariableId) {
        let Some(key) = self.body.variables[variable].key else { return };
        let old = self.body.inference.estimate(key).unwrap_or(Estimate {
            ty: self.c.word,
            is_firm: false,
            is_compared_with_zero: true,
        });
        self.revise(variable, key, Estimate { is_compared_with_zero: true, ..old });
    }

    pub(super) fn estimated_result(&mut self, body: NodeId) -> TypeId {
        let key = self.body.inference.meet(body);
        self.body.result_keys.insert(self.body.frames.next_id(), key);
        self.body.inference.estimate(key).map_or(self.c.word, |estimate| estimate.ty)
    }

    pub(super) fn infer_result(&mut self, id: FrameId) -> TypeId {
        let ty = self.harmonized(id);
        if self.body.inference.is_frozen {
            return self.body.frames[id].result;
        }
        self.body.inference.has_changed |= ty != self.body.frames[id].result;
        let estimate = Estimate { ty, is_firm: true, is_compared_with_zero: false };
        self.body.inference.estimates.insert(self.body.result_keys[&id], estimate);
        ty
    }

    /// The type that stands for this one among a method's results.
    fn result_class(&self, ty: TypeId) -> TypeId {
        let is_long_long =
            ["sqLong", "long long", "int64_t"].iter().any(|name| self.program.types[ty].name.ends_with(name));
        match self.shape(ty) {
            Some((_, signed)) if is_long_long => [self.c.unsigned_wide, self.c.wide][usize::from(signed)],
            Some((_, signed)) => self.word_or_wider(ty, signed || ty == self.c.named["char"]),
            None => ty,
        }
    }

    fn harmonized(&mut self, id: FrameId) -> TypeId {
        let frame = &self.body.frames[id];
        let (method, c) = (frame.facts.method, &self.c);
        let has_void = frame.returned.iter().any(|each| each.ty == TypeId::VOID);
        if has_void && (self.unit.is_plugin || frame.returned.iter().all(|each| each.ty == TypeId::VOID)) {
            return TypeId::VOID;
        }
        if frame.returned.is_empty() {
            return method.implicit_return_type.as_ref().map_or(c.word, |text| self.result_type(text));
        }
        let is_small = |each: &Returned| {
            each.sort == Sort::Literal
                && each.known.is_none_or(|number| number >= 0 && self.holds(c.unsigned_word, number))
        };
        let is_flexible = |each: &&Returned| self.shape(each.ty).is_some() && is_small(each);
        let informative = frame.returned.iter().filter(|each| each.ty != TypeId::VOID && each.sort != Sort::Vague);
        let (flexible, firm): (Vec<&Returned>, Vec<&Returned>) = informative.partition(is_flexible);
        let mut types: Vec<(TypeId, Span)> = firm.iter().map(|each| (self.result_class(each.ty), each.span)).collect();
        if types.iter().all(|(ty, _)| self.shape(*ty).is_none()) {
            types.extend(flexible.first().map(|each| (c.word, each.span)));
        }
        let Some(&(mut result, first)) = types.first() else { return c.word };
        for (ty, span) in types {
            result = match (self.shape(result), self.shape(ty)) {
                _ if ty == result => ty,
                (Some((bits, signed)), Some((other, also_signed))) if bits == other => {
                    let is_wide = [ty, result].iter().any(|each| [c.wide, c.unsigned_wide].contains(each));
                    let pair = if is_wide { [c.unsigned_wide, c.wide] } else { [c.unsigned_word, c.word] };
                    pair[usize::from(signed || also_signed)]
                }
                // What a block answers is no fault of the method that runs it.
                _ if frame.sender.is_some() => self.either_type(result, ty),
                _ => {
                    let (one, other) = (self.spelling(result), self.spelling(ty));
                    let message = format!("`{}` has conflicting return types: `{one}` and `{other}`", method.selector);
                    let diagnostic = Diagnostic::error(span, message).note(first, format!("this answers `{one}`"));
                    self.diagnostics.push(diagnostic.help("say which is meant with `<returnTypeC: ...>`"));
                    // A recursive send may be all that gave the integer. Then the next translation has no conflict.
                    let has_integer = self.shape(result).or(self.shape(ty)).is_some();
                    let either = self.either_type(result, ty);
                    return if has_integer && !self.program.types.is_aggregate(either) { either } else { c.unknown };
                }
            };
        }
        result
    }
}
