//! Sends whose selector is known only at run time, and the table of symbols.
//!
//! A program can name a selector only by a symbol. Unless it can reach the table, through which it makes new symbols,
//! those of the image are all that it will ever have.

use super::Tracer;
use crate::eval::Stop;
use rustc_hash::FxHashSet;
use smelt_tast::{
    Case, Constant, Expr, ExprKind, Function, FunctionId, Id, MessageId, Name, ObjectBody, ObjectId, Primitive, Span,
    TypeId,
};
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

/// Ids here are the image's.
#[derive(Default)]
pub struct Reflection {
    /// By their receiver's static type, which bounds the methods to keep, and their number of arguments.
    performers: BTreeMap<(TypeId, usize), Performer>,
    table: Option<ObjectId>,
    /// The symbols among the first `objects_seen` objects.
    symbols: BTreeMap<Arc<[u8]>, ObjectId>,
    objects_seen: usize,
}

/// The function that stands for `Perform`.
struct Performer {
    function: FunctionId,
    fallback: FunctionId,
    types_seen: FxHashSet<TypeId>,
    /// Selectors that a live type understands, but that the program cannot name so far.
    unnamed: BTreeSet<Name>,
    sends: BTreeMap<Name, (ObjectId, MessageId)>,
}

impl Tracer<'_> {
    /// What stands for a `Perform` of these arguments, which have yet to be copied.
    pub(super) fn perform_send(&mut self, mut arguments: Vec<Expr>, span: Span) -> Result<Expr, Stop> {
        let key @ (receiver, count) = (arguments[0].ty, arguments.len() - 2);
        if let Some(selector) = self.constant_selector(&arguments[1])? {
            let message = self.embedder.performed_message(&selector, receiver, count);
            arguments.remove(1);
            return Ok(Expr::new(ExprKind::Send { message: self.message(message), arguments }, TypeId::ANY, span));
        }
        if !self.reflection.performers.contains_key(&key) {
            let fallback = self.embedder.perform_fallback(count)?;
            let performer = Performer {
                fallback: self.function(fallback),
                function: self.image.functions.push(Function::new("perform", TypeId::ANY, Span::NONE)),
                types_seen: FxHashSet::default(),
                unnamed: BTreeSet::new(),
                sends: BTreeMap::new(),
            };
            self.reflection.performers.insert(key, performer);
        }
        Ok(Expr::call(self.reflection.performers[&key].function, arguments, TypeId::ANY, span))
    }

    fn constant_selector(&mut self, selector: &Expr) -> Result<Option<String>, Stop> {
        match &selector.kind {
            ExprKind::Cast(inner) => self.constant_selector(inner),
            ExprKind::Constant(value @ Constant::Object(object)) => {
                let symbol = self.embedder.standard_class("StringSymbol")?;
                let machine = self.embedder.parts().0;
                Ok((machine.type_of(value) == symbol).then(|| String::from_utf8_lossy(machine.bytes(*object)).into()))
            }
            _ => Ok(None),
        }
    }

    pub(super) fn image_symbols(&mut self, span: Span) -> Result<Expr, Stop> {
        let array = self.embedder.standard_class("Array")?;
        self.make_live(array);
        let table = self.reflection.table.unwrap_or_else(|| self.reserve_object());
        self.reflection.table = Some(table);
        Ok(Expr::constant(Constant::Object(table), array, span))
    }

    /// Makes a message of each selector that can now be named and found. The queue is empty.
    pub(super) fn find_performed_selectors(&mut self) -> Result<(), Stop> {
        if self.reflection.performers.is_empty() && self.reflection.table.is_none() {
            return Ok(());
        }
        let symbol_class = self.embedder.standard_class("StringSymbol")?;
        let seen = std::mem::replace(&mut self.reflection.objects_seen, self.image.objects.len());
        for id in (seen..self.image.objects.len()).map(ObjectId::new) {
            if let ObjectBody::Instance { class, elements: Constant::Bytes(text), .. } = &self.image.objects[id].body
                && *class == symbol_class
            {
                self.reflection.symbols.entry(text.clone()).or_insert(id);
            }
        }

        let mut performers = std::mem::take(&mut self.reflection.performers);
        for (&(receiver, count), performer) in &mut performers {
            let live = self.live_under.get(&receiver).into_iter().flatten().chain([&TypeId::NIL]);
            for &ty in live.filter(|&&ty| performer.types_seen.insert(ty)) {
                let selectors = self.embedder.selectors(ty, count)?.into_iter();
                for selector in selectors.filter(|selector| !performer.sends.contains_key(selector)) {
                    if self.embedder.keeps_for_perform(ty, &selector)? {
                        performer.unnamed.insert(selector);
                    }
                }
            }
            let Reflection { table, symbols, .. } = &self.reflection;
            let can_name = |selector: &Name| table.is_some() || symbols.contains_key(selector.as_bytes());
            for selector in performer.unnamed.extract_if(.., can_name).collect::<Vec<_>>() {
                let symbol = self.embedder.symbol_object(&selector)?;
                let message = self.embedder.performed_message(&selector, receiver, count);
                performer.sends.insert(selector, (self.object(symbol), self.message(message)));
            }
        }
        self.reflection.performers = performers;
        Ok(())
    }

    pub(super) fn finish_reflection(&mut self) -> Result<(), Stop> {
        if let Some(table) = self.reflection.table {
            let class = self.embedder.standard_class("Array")?;
            let symbols = self.reflection.symbols.values().map(|&symbol| Constant::Object(symbol));
            let elements = Constant::Aggregate(symbols.collect());
            self.image.objects[table].body = ObjectBody::Instance { class, fields: Vec::new(), elements };
        }
        for (&key, performer) in &self.reflection.performers {
            let symbol_class = self.embedder.standard_class("StringSymbol")?;
            let size = self.image.target.size_type();
            performer.define(&mut self.image.functions[performer.function], key, symbol_class, size);
        }
        Ok(())
    }
}

impl Performer {
    /// It switches on the symbol's length. Asking for its identity hash would change those that later objects get.
    fn define(&self, function: &mut Function, (receiver, count): (TypeId, usize), symbol_class: TypeId, size: TypeId) {
        let span = Span::NONE;
        let leading = [("receiver", receiver), ("selector", TypeId::ANY)];
        let parameters = leading.into_iter().chain(std::iter::repeat_n(("argument", TypeId::ANY), count));
        let all: Vec<Expr> =
            parameters.map(|(name, ty)| Expr::local(function.add_parameter(name, ty), ty, span)).collect();
        let (selector, sent) = (&all[1], [&all[..1], &all[2..]].concat());
        let when = |condition, then| Expr::choose(condition, then, Expr::void(span), TypeId::VOID, span);

        let mut by_length: BTreeMap<i64, Vec<Expr>> = BTreeMap::new();
        for (text, &(symbol, message)) in &self.sends {
            let pair = vec![selector.clone(), Expr::constant(Constant::Object(symbol), symbol_class, span)];
            let send = Expr::new(ExprKind::Send { message, arguments: sent.clone() }, TypeId::ANY, span);
            let is_this = Expr::primitive(Primitive::Identical, pair, TypeId::BOOLEAN, span);
            by_length
                .entry(text.len() as i64)
                .or_default()
                .push(when(is_this, send.wrap(ExprKind::Return, TypeId::NEVER)));
        }
        let cases =
            by_length.into_iter().map(|(length, tests)| Case { keys: vec![length], body: Expr::block(tests, span) });
        let symbol = selector.clone().wrap(ExprKind::Cast, symbol_class);
        let value = Box::new(Expr::primitive(Primitive::Length, vec![symbol], size, span));
        let switch = ExprKind::Switch { value, cases: cases.collect(), otherwise: Box::new(Expr::void(span)) };
        let is_symbol = selector.clone().wrap(|value| ExprKind::IsKindOf { value, ty: symbol_class }, TypeId::BOOLEAN);
        let search = when(is_symbol, Expr::new(switch, TypeId::VOID, span));
        function.body = Some(Expr::block(vec![search, Expr::call(self.fallback, all, TypeId::ANY, span)], span));
    }
}
