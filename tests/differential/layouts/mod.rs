//! Writes Sysmel programs that declare random structs, unions and arrays, and move their parts about.
//!
//! The other generator has a few fixed types and many kinds of control. Here it is the other way round: bit fields,
//! packing and alignment meet copies, refs, pointers, closures and the heap. No output depends on padding.

mod places;
mod shapes;

use crate::choices::{Choices, Chooser};
use places::Place;
use shapes::{Records, Shape};
use std::fmt::Write;

#[derive(Clone, Copy, PartialEq)]
enum Passing {
    Value,
    Ref,
    Pointer,
}

#[derive(Clone)]
struct Function {
    parameters: Vec<(Shape, Passing)>,
    result: Shape,
}

struct Writer<'a> {
    choices: &'a mut Choices,
    records: Records,
    /// The variables in scope.
    roots: Vec<Place>,
    functions: Vec<Function>,
    is_managed: bool,
    /// A function makes few calls, and none in a loop, so that the time stays short.
    calls_left: usize,
    depth: usize,
    names_made: usize,
}

pub fn program(choices: &mut Choices) -> String {
    let is_managed = choices.one_in(2);
    let mut text = [shapes::PRELUDE, if is_managed { shapes::CELL } else { "" }].concat();
    let mut records = Records { all: Vec::new(), may_hold_objects: is_managed };
    for _ in 0..4 {
        text += &records.declare(choices);
    }
    let (roots, functions) = (Vec::new(), Vec::new());
    let mut writer = Writer { choices, records, roots, functions, is_managed, calls_left: 0, depth: 0, names_made: 0 };
    text += &writer.globals();
    for _ in 0..4 {
        text += &writer.part("", Writer::function);
    }
    text + &writer.main()
}

impl Chooser for Writer<'_> {
    fn choices(&mut self) -> &mut Choices {
        self.choices
    }
}

impl Writer<'_> {
    fn fresh_name(&mut self) -> String {
        self.names_made += 1;
        format!("v{}", self.names_made)
    }

    fn any_record(&mut self) -> Shape {
        Shape::Record(self.choices.below(self.records.all.len()))
    }

    fn any_shape(&mut self) -> Shape {
        if self.choices.one_in(2) { self.any_record() } else { self.records.any_shape(self.choices) }
    }

    /// They are filled at compile time, so their values must come through the image.
    fn globals(&mut self) -> String {
        let mut text = String::new();
        for index in 0..self.records.all.len() {
            let (name, shape) = (self.fresh_name(), Shape::Record(index));
            let is_thread_local = !self.records.holds_objects(&shape) && self.choices.one_in(6);
            let kind = if is_thread_local { "threadLocal" } else { "global" };
            writeln!(text, "{kind} {name} mutable := {}.", shape.made_of("next()")).unwrap();
            self.roots.push(Place::variable(&name, shape));
        }
        if self.is_managed {
            let (held, listed) = (self.any_record(), self.any_shape());
            let fields = format!("public field flag => UInt8. public field held => {}. public field next", held.name());
            writeln!(text, "class Node definition: {{ {fields} }}.\nglobal node mutable := Node new.").unwrap();
            writeln!(text, "node held: {}.", held.made_of("next()")).unwrap();
            writeln!(
                text,
                "global list mutable := Vector({}) new: 2 withAll: {}.",
                listed.name(),
                listed.made_of("next()")
            )
            .unwrap();
            self.roots.push(Place { store: "node held:".into(), ..Place::indirect("(node held)", held) });
            self.roots.push(Place::indirect("list[1]", listed));
        }
        text
    }

    fn function(&mut self) -> String {
        let passings = [Passing::Value, Passing::Value, Passing::Ref, Passing::Ref, Passing::Pointer];
        let count = self.choices.pick(&[1, 2, 2, 3, 7]);
        let mut parameter = || match (self.any_shape(), self.choices.pick(&passings)) {
            (shape, Passing::Pointer) if self.records.holds_objects(&shape) => (shape, Passing::Ref),
            other => other,
        };
        let parameters: Vec<_> = (0..count).map(|_| parameter()).collect();
        let (result, globals) = (self.any_shape(), self.roots.len());
        let (mut declared, mut copies) = (Vec::new(), String::new());
        for (shape, passing) in parameters.clone() {
            let (name, of) = (self.fresh_name(), shape.name());
            let (declaration, root) = match passing {
                Passing::Value => {
                    write!(copies, " let {name} mutable := {name}given.").unwrap();
                    (format!("{name}given: {of}"), Place::variable(&name, shape))
                }
                Passing::Ref => (format!("{name}: {of} ref"), Place::indirect(&name, shape)),
                Passing::Pointer => (format!("{name}: {of} pointer"), Place::variable(&format!("({name} _)"), shape)),
            };
            declared.push(declaration);
            self.roots.push(root);
        }
        self.calls_left = 2;
        let (flag, body) =
            (self.choices.pick(&["", "inline ", "neverInline "]), self.scope(7, |it| it.value(&result, 2)));
        self.roots.truncate(globals);
        let head = format!("function call{}({}) => {}", self.functions.len(), declared.join(", "), result.name());
        self.functions.push(Function { parameters, result });
        format!("{flag}{head} := {{{copies} {body} }}.\n")
    }

    fn main(&mut self) -> String {
        let mut text = String::from("public function main() => Void := {\n");
        for index in (0..self.functions.len()).cycle().take(2 * self.functions.len()) {
            let result = self.functions[index].result.clone();
            text += &self.part("", |this| format!("    printLine({}).\n", result.digest(&this.call(index, 1))));
        }
        for root in &self.roots {
            writeln!(text, "    {}.", root.printed()).unwrap();
        }
        text + "}.\n"
    }

    /// It ends with what `last` writes, and shows some of its variables.
    fn scope(&mut self, statements: usize, last: impl FnOnce(&mut Self) -> String) -> String {
        let known = self.roots.len();
        self.depth += 1;
        let mut lines: Vec<String> = (0..statements).map(|_| self.part("", Self::statement)).collect();
        for index in known..self.roots.len() {
            lines.push(self.part("", |this| this.roots[index].printed()));
        }
        lines.push(last(self));
        lines.retain(|line| !line.is_empty());
        self.depth -= 1;
        self.roots.truncate(known);
        let indent = "    ".repeat(self.depth);
        format!("{{\n{indent}    {}\n{indent}}}", lines.join(&format!(".\n{indent}    ")))
    }

    fn body(&mut self) -> String {
        self.scope(2, |_| "void".into())
    }

    fn statement(&mut self) -> String {
        let nested = match self.choices.below(if self.depth > 2 { 10 } else { 15 }) {
            4 | 5 => Some(self.local()),
            6 => self.alias(),
            7 => Some(format!("printLine({})", self.number(3))),
            8 => self.byte_copy(),
            9 if self.is_managed => Some("node := node shallowCopy. list := list copy".into()),
            10 | 11 => Some(format!("{} & 1 = 1 ifTrue: {} ifFalse: {}", self.number(2), self.body(), self.body())),
            12 | 13 => {
                let calls = std::mem::take(&mut self.calls_left);
                let text = format!("0u64 until: ({} & 3) do: {{:turn | {}}}", self.number(1), self.body());
                self.calls_left = calls;
                Some(text)
            }
            14 if self.is_managed => {
                Some(format!("{{:: Void | {}}} ensure: {{:: Void | {}}}", self.body(), self.body()))
            }
            _ => None,
        };
        nested.unwrap_or_else(|| self.assignment(2))
    }

    fn local(&mut self) -> String {
        let (shape, name) = (self.any_shape(), self.fresh_name());
        let (value, of) = (self.value(&shape, 2), shape.name());
        if !self.records.holds_objects(&shape) && self.choices.one_in(6) {
            self.roots.push(Place::variable(&format!("({name} _)"), shape));
            return format!("let {name} := {of} allocate: 1. {name} store: {value}");
        }
        let text = format!("let {name} mutable := {value}");
        self.roots.push(Place::variable(&name, shape));
        text
    }

    /// A ref, a pointer or a member pointer.
    fn alias(&mut self) -> Option<String> {
        let place = if self.choices.one_in(3) { self.answered_place() } else { self.place(1, |it| it.has_address) }?;
        let name = self.fresh_name();
        if !self.records.holds_objects(&place.shape) && self.choices.one_in(2) {
            let root = Place::variable(&format!("({name} _)"), place.shape);
            self.roots.push(Place { is_raw: place.is_raw, ..root });
            return Some(format!("let {name} := {} address", place.text));
        }
        let text = format!("let {name} => {} ref := {}", place.shape.name(), place.text);
        self.roots.push(Place::indirect(&name, place.shape));
        Some(text)
    }

    fn byte_copy(&mut self) -> Option<String> {
        let to = self.raw_place(1, None)?;
        let from = self.raw_place(1, Some(&to.shape))?;
        Some(match self.choices.one_in(2) {
            true => format!("memmove({} address, {} address, {} valueSize)", to.text, from.text, to.shape.name()),
            false => format!("{} address unalignedStore: {} address unalignedLoad", to.text, from.text),
        })
    }

    fn assignment(&mut self, depth: usize) -> String {
        let is_scalar = self.choices.one_in(2);
        match self.place(depth, |it| it.shape.is_scalar() == is_scalar) {
            Some(place) => format!("{} {}", place.store, self.value(&place.shape, depth)),
            None => "void".into(),
        }
    }

    fn call(&mut self, index: usize, depth: usize) -> String {
        let (mut spares, mut arguments) = (String::new(), Vec::new());
        for (shape, passing) in self.functions[index].parameters.clone() {
            if passing == Passing::Value {
                arguments.push(self.value(&shape, depth));
                continue;
            }
            let fits = |it: &Place| it.shape == shape && it.has_address && (passing == Passing::Ref || it.is_raw);
            let place = self.place(depth, fits).map(|it| it.text).unwrap_or_else(|| {
                let name = self.fresh_name();
                write!(spares, "let {name} mutable := {}. ", shape.made_of("next()")).unwrap();
                name
            });
            arguments.push(if passing == Passing::Ref { place } else { format!("{place} address") });
        }
        let callee = match self.choices.below(4) {
            1 if self.is_managed => format!("(next() = 0 ifTrue: nil ifFalse: call{index})"),
            _ => format!("call{index}"),
        };
        format!("{{ {spares}{callee}({}) }}", arguments.join(", "))
    }

    /// A term of type `UInt64`.
    fn number(&mut self, depth: usize) -> String {
        self.part("1u64", |this| {
            let Some(depth) = depth.checked_sub(1) else {
                return this.choices.word("next() 3u64 18446744073709551615u64").into();
            };
            let shape = this.place(0, |_| true).map_or(Shape::Boolean, |it| it.shape);
            let sub = |this: &mut Self| this.value(&shape, depth);
            match (this.choices.below(4), &shape) {
                (1, Shape::Record(index)) if this.records.all[*index].kind == shapes::Kind::Union => {
                    shape.digest(&sub(this))
                }
                (1, _) => Shape::Boolean.digest(&format!("({} = {})", sub(this), sub(this))),
                _ => shape.digest(&sub(this)),
            }
        })
    }

    /// A term of that shape.
    fn value(&mut self, shape: &Shape, depth: usize) -> String {
        self.part(&shape.made_of("1u64"), |this| {
            let compound = depth.checked_sub(1).and_then(|depth| this.compound(shape, depth));
            let read = |this: &mut Self| this.place(depth.saturating_sub(1), |it| it.shape == *shape);
            compound
                .or_else(|| read(this).map(|it| shape.read(&it.text, it.is_packed)))
                .unwrap_or_else(|| shape.made_of("next()"))
        })
    }

    fn compound(&mut self, shape: &Shape, depth: usize) -> Option<String> {
        let sub = |this: &mut Self| this.value(shape, depth);
        let name = shape.name();
        Some(match (self.choices.below(12), shape) {
            (1, _) => shape.made_of(&self.number(depth + 1)),
            (2, _) => format!("({} & 1 = 1 ifTrue: {} ifFalse: {})", self.number(depth), sub(self), sub(self)),
            (3, _) => format!("{{ let before := {}. {}. before }}", sub(self), self.assignment(depth)),
            (4, _) => format!("{{ {}. {} }}", self.assignment(depth), sub(self)),
            (5, _) if self.is_managed => format!("{{ let unboxed => {name} := ({},) first. unboxed }}", sub(self)),
            (6 | 7, _) if self.calls_left > 0 => {
                let index = self.functions.iter().rposition(|it| it.result == *shape)?;
                self.calls_left -= 1;
                self.call(index, depth)
            }
            (8, _) if self.records.is_dense(shape) => {
                format!("(({} bitCastTo: UInt8[{name} valueSize]) bitCastTo: {name})", sub(self))
            }
            (9.., Shape::Integer(_)) => {
                format!("({} {} {})", sub(self), self.choices.word("+ - * ^ >> min:"), sub(self))
            }
            _ => return None,
        })
    }
}
