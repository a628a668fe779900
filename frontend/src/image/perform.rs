//! Sends whose selector is known only at run time, and the table of symbols.
//!
//! A program can name a selector only by a symbol. Unless it can reach the table, through which it makes new symbols,
//! those of the image are all that it will ever have.
//!
//! The library's reflective methods are kept only for symbols that the program spells: they reach every method.

use super::Tracer;
use crate::eval::Stop;
use rustc_hash::FxHashSet;
use smelt_tast::{
    Case, Constant, Expr, ExprKind, Function, FunctionId, Id, Message, MessageId, Name, ObjectBody, ObjectId,
    Primitive, Program, Span, TypeId,
};
use std::collections::BTreeMap;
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
    /// Methods of live types that the program cannot name so far.
    unnamed: Vec<(TypeId, Name)>,
    selectors: BTreeMap<Name, Selector>,
}

struct Selector {
    symbol: ObjectId,
    cases: BTreeMap<TypeId, FunctionId>,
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
                unnamed: Vec::new(),
                selectors: BTreeMap::new(),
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

    /// Keeps each method of a live type that can now be named. The queue is empty.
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
                for selector in self.embedder.selectors(ty, count)? {
                    if self.embedder.keeps_for_perform(ty, &selector)? {
                        performer.unnamed.push((ty, selector));
                    }
                }
            }
            let Reflection { table, symbols, .. } = &self.reflection;
            let can_name =
                |(_, selector): &mut (TypeId, Name)| table.is_some() || symbols.contains_key(selector.as_bytes());
            for (ty, selector) in performer.unnamed.extract_if(.., can_name).collect::<Vec<_>>() {
                let symbol = self.embedder.symbol_object(&selector)?;
                let symbol = self.object(symbol);
                let message = self.embedder.performed_message(&selector, receiver, count);
                let method = self.embedder.resolve(message, ty)?;
                let found = performer.selectors.entry(selector).or_insert(Selector { symbol, cases: BTreeMap::new() });
                found.cases.insert(ty, self.function(method));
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
            performer.define(&mut self.image, key, symbol_class);
        }
        Ok(())
    }
}

/// Gives a function a receiver and further parameters, and answers them all.
fn add_parameters<'a>(function: &mut Function, receiver: TypeId, names: impl Iterator<Item = &'a str>) -> Vec<Expr> {
    let parameters = std::iter::once(("receiver", receiver)).chain(names.map(|name| (name, TypeId::ANY)));
    parameters.map(|(name, ty)| Expr::local(function.add_parameter(name, ty), ty, Span::NONE)).collect()
}

impl Performer {
    /// A message of its own, so that only the methods that have been kept serve it. The fallback serves other types.
    fn message(
        &self,
        image: &mut Program,
        (receiver, count): (TypeId, usize),
        selector: &Name,
        symbol: &Expr,
    ) -> MessageId {
        let mut refusal = Function::new(format!("not performed {selector}"), TypeId::ANY, Span::NONE);
        let mut arguments = add_parameters(&mut refusal, receiver, std::iter::repeat_n("argument", count));
        arguments.insert(1, symbol.clone());
        refusal.body = Some(Expr::call(self.fallback, arguments, TypeId::ANY, Span::NONE));
        let (signature, refusal) = (refusal.signature(), image.functions.push(refusal));
        let methods = &self.selectors[selector].cases;
        let cases = self.types_seen.iter().map(|ty| (*ty, methods.get(ty).copied().unwrap_or(refusal))).collect();
        image.messages.push(Message { selector: selector.clone(), signature, cases })
    }

    /// It switches on the symbol's length. Asking for its identity hash would change those that later objects get.
    fn define(&self, image: &mut Program, key @ (receiver, count): (TypeId, usize), symbol_class: TypeId) {
        let (span, size) = (Span::NONE, image.target.size_type());
        let names = std::iter::once("selector").chain(std::iter::repeat_n("argument", count));
        let all = add_parameters(&mut image.functions[self.function], receiver, names);
        let (selector, sent) = (&all[1], [&all[..1], &all[2..]].concat());
        let when = |condition, then| Expr::choose(condition, then, Expr::void(span), TypeId::VOID, span);

        let mut by_length: BTreeMap<i64, Vec<Expr>> = BTreeMap::new();
        for (text, found) in &self.selectors {
            let symbol = Expr::constant(Constant::Object(found.symbol), symbol_class, span);
            let message = self.message(image, key, text, &symbol);
            let pair = vec![selector.clone(), symbol];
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
        let body = Expr::block(vec![search, Expr::call(self.fallback, all, TypeId::ANY, span)], span);
        image.functions[self.function].body = Some(body);
    }
}
