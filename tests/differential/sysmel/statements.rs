//! Statements, and the places that they assign to.

use super::Writer;
use super::types::{self, INT32, Type, UINT8};
use crate::choices::Chooser;

const MOST_NESTING: usize = 4;

impl Writer<'_> {
    /// A scope of so many statements at most, which ends with what `last` writes and shows some of its variables.
    pub fn block(&mut self, statements: usize, last: impl FnOnce(&mut Self) -> String) -> String {
        self.within(|this| {
            this.context.depth += 1;
            let known = this.context.variables.len();
            let count = if this.context.depth > MOST_NESTING {
                0
            } else {
                statements - this.choices.below(statements.div_ceil(2))
            };
            let mut lines: Vec<String> = (0..count).map(|_| this.part("", Self::statement)).collect();
            for index in known..this.context.variables.len() {
                lines.push(this.part("", |this| {
                    let variable = this.context.variables[index].clone();
                    if this.choices.one_in(2) { this.show(variable.of, &variable.name) } else { String::new() }
                }));
            }
            lines.push(last(this));
            lines.retain(|line| !line.is_empty());
            let indent = "    ".repeat(this.context.depth);
            match lines.len() {
                0 | 1 => format!("{{ {} }}", lines.concat()),
                _ => format!("{{\n{indent}{}\n{}}}", lines.join(&format!(".\n{indent}")), &indent[4..]),
            }
        })
    }

    fn show(&self, of: Type, name: &str) -> String {
        if of == Type::Closure && self.context.is_stored {
            String::new()
        } else {
            format!("printLine({})", of.shown(name))
        }
    }

    fn body(&mut self) -> String {
        self.block(2, |_| "void".into())
    }

    /// The inside of a closure that runs where it is written.
    pub fn closure_body(&mut self, result: Type) -> String {
        self.within(|this| {
            (this.context.result, this.context.can_break) = (Some(result), false);
            this.block(1, |this| this.expression(result, 2))
        })
    }

    fn statement(&mut self) -> String {
        self.cost += self.context.turns;
        let of = self.any_type();
        match self.choices.below(27) {
            0..=5 => {
                let (value, is_mutable) = (self.expression(of, 3), !self.choices.one_in(4));
                let flag = if is_mutable { " mutable" } else { "" };
                format!("let {}{flag} => {} := {value}", self.declare(of, is_mutable), of.name())
            }
            6..=10 => self.assignment(of),
            11 => format!("{} ifTrue: {} ifFalse: {}", self.expression(Type::Boolean, 3), self.body(), self.body()),
            12 => format!("unless: {} do: {}", self.expression(Type::Boolean, 2), self.body()),
            13..=15 => self.repetition(),
            16 | 17 => format!("{} ifTrue: {{ {} }}", self.expression(Type::Boolean, 2), self.jump()),
            18 => match [self.variable(of, true), self.variable(of, true)] {
                [Some(a), Some(b)] => format!("swap({a}, {b})"),
                _ => self.assignment(of),
            },
            19 | 20 if self.types.contains(&Type::Node) => self.adoption(),
            19..=23 => self.clash(),
            24 | 25 if self.has_exceptions => "printLine(describe(Notification signal))".into(),
            _ if self.is_managed() && self.choices.one_in(3) => "collectGarbage()".into(),
            _ => format!("{{ let it := {}. {} }}", self.expression(of, 3), self.show(of, "it")),
        }
    }

    fn jump(&mut self) -> String {
        match (self.choices.below(4), self.context.result) {
            (0 | 1, _) if self.context.can_break => self.choices.word("break() continue()").into(),
            (2, _) if self.has_exceptions => {
                self.choices.pick(&["error(\"raised\")", "ZeroDivide signal: \"sent\""]).into()
            }
            _ if !self.context.exits.is_empty() => {
                let (exit, of) = self.choices.pick(&self.context.exits);
                format!("{exit}({})", self.expression(of, 1))
            }
            (_, Some(of)) => format!("return: {}", self.expression(of, 2)),
            _ => "void".into(),
        }
    }

    fn repetition(&mut self) -> String {
        let turns = self.choices.below(5) + 1;
        if !self.affords(4 * turns) {
            return String::new();
        }
        let of = self.choices.pick(types::FIXED);
        let Type::Fixed { is_signed, .. } = of else { unreachable!("the list has no other") };
        let start = if self.choices.one_in(2) { format!("{} zero", of.name()) } else { self.expression(of, 1) };
        self.within(|this| {
            this.context.turns *= turns;
            this.context.can_break = true;
            let (first, counter) = (this.declare(of, false), this.declare(of, false));
            // A limit that wraps would make the loop long, but only if it is counted towards.
            let range = match this.choices.below(5) {
                0 => {
                    let body = this.body();
                    return format!(
                        "{{ let {first} := {start}. let {counter} mutable := {first}. \
                         while: {counter} ~= ({first} + {turns}) do: {body} continueWith: ({counter} := {counter} + 1) }}"
                    );
                }
                1 => format!("to: {first} + {turns}"),
                2 => format!("until: {first} + {} by: 2", 2 * turns),
                3 if is_signed => format!("to: {first} - {turns} by: -1"),
                _ => format!("until: {first} + {turns}"),
            };
            this.context.result = None;
            format!("{{ let {first} := {start}. {first} {range} do: {{:{counter} | {}}} }}", this.body())
        })
    }

    pub fn variable(&mut self, of: Type, must_be_mutable: bool) -> Option<String> {
        let fits = self.context.variables.iter().filter(|it| it.of == of && (it.is_mutable || !must_be_mutable));
        let names: Vec<String> = fits.map(|it| it.name.clone()).collect();
        (!names.is_empty()).then(|| self.choices.pick(&names))
    }

    /// It is in bounds, unless a handler may catch the error.
    pub fn index(&mut self, depth: usize) -> String {
        let of = self.choices.pick(types::FIXED);
        let counters =
            self.context.variables.iter().rev().find(|it| !it.is_mutable && matches!(it.of, Type::Fixed { .. }));
        match (self.has_exceptions, counters.map(|it| it.name.clone())) {
            (true, Some(counter)) if self.choices.one_in(4) => counter,
            (true, _) if self.choices.one_in(8) => format!("{} % 5", self.expression(of, depth)),
            _ => format!("{} & 3", self.expression(of, depth)),
        }
    }

    /// A field, with the place or the object that has it.
    fn field(&mut self, of: Type, depth: usize) -> Option<(String, &'static str)> {
        let fields: Vec<_> = types::FIELDS.iter().filter(|it| it.2 == of && self.types.contains(&it.0)).collect();
        let &(owner, name, _) = (!fields.is_empty()).then(|| self.choices.pick(&fields))?;
        Some((if owner.is_struct() { self.place(owner, depth)? } else { self.expression(owner, depth) }, name))
    }

    /// Something that a `ref` can stand for.
    pub fn place(&mut self, of: Type, depth: usize) -> Option<String> {
        let inner = match (depth.checked_sub(1), self.choices.below(4)) {
            (Some(depth), 1) if of == INT32 && self.types.contains(&Type::Vector) => {
                Some(format!("{}[{}]", self.expression(Type::Vector, depth), self.index(depth)))
            }
            (Some(depth), 2) if of == INT32 => {
                self.place(Type::Wide, depth).map(|wide| format!("({wide} row)[{}]", self.index(depth)))
            }
            (Some(depth), 1..) if of.is_struct() => {
                self.field(of, depth).map(|(owner, name)| format!("({owner} {name})"))
            }
            _ => None,
        };
        inner.or_else(|| self.variable(of, true))
    }

    pub fn assignment(&mut self, of: Type) -> String {
        let target = match self.choices.below(8) {
            1..=3 => self.field(of, 2).map(|(owner, name)| format!("{owner} {name}:")),
            4 if of == UINT8 => {
                self.place(Type::Wide, 1).map(|wide| format!("{wide} {}:", self.choices.word("low high")))
            }
            4 if of == INT32 && self.types.contains(&Type::Vector) => {
                Some(format!("{} add:", self.expression(Type::Vector, 1)))
            }
            _ => None,
        };
        match target.or_else(|| {
            // A struct's accessor answers a place, but takes no `:=`.
            self.place(of, if of.is_struct() { 0 } else { 2 }).map(|place| format!("{place} :="))
        }) {
            Some(target) => format!("{target} {}", self.expression(of, 3)),
            None => "void".into(),
        }
    }
}
