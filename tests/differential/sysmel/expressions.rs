//! Expressions of a given type. Each is a term, so that it can stand anywhere.

use super::types::{self, INT32, INT64, Type, UINT8};
use super::{Function, Writer};
use crate::choices::Chooser;

impl Writer<'_> {
    pub fn expression(&mut self, of: Type, depth: usize) -> String {
        self.part(&format!("({})", of.simplest()), |this| {
            let compound = depth.checked_sub(1).and_then(|depth| match this.choices.below(10) {
                0 | 1 => None,
                2 | 3 => this.of_any_type(of, depth),
                4 => this.part_of_something(of, depth),
                _ => this.operation(of, depth),
            });
            let variable = |this: &mut Self| (!this.choices.one_in(4)).then(|| this.variable(of, false))?;
            match compound {
                Some(compound) => format!("({compound})"),
                None => variable(this).unwrap_or_else(|| format!("({})", of.constant(this.choices))),
            }
        })
    }

    pub fn call(&mut self, function: &Function, depth: usize) -> String {
        let mut prelude = String::new();
        let mut argument = |&(of, is_ref): &(Type, bool)| match is_ref {
            true => self.place(of, depth + 1).unwrap_or_else(|| {
                self.names_made += 1;
                prelude += &format!("let spare{} mutable => {} := {}. ", self.names_made, of.name(), of.simplest());
                format!("spare{}", self.names_made)
            }),
            false => self.expression(of, depth),
        };
        let arguments: Vec<String> = function.parameters.iter().map(&mut argument).collect();
        format!("{{ {prelude}{}({}) }}", function.name, arguments.join(", "))
    }

    fn of_any_type(&mut self, of: Type, depth: usize) -> Option<String> {
        let (other, name) = (self.any_type(), of.name());
        let sub = |this: &mut Self| this.expression(of, depth);
        Some(match self.choices.below(14) {
            0 | 1 => format!("{} ifTrue: {} ifFalse: {}", self.expression(Type::Boolean, depth), sub(self), sub(self)),
            2 => {
                let key = self.choices.pick(types::FIXED);
                let (subject, stride) = (self.expression(key, depth), self.choices.pick(&[1, 1, 3, 17]));
                let cases: Vec<String> = (0..self.choices.pick(&[1, 3, 7]))
                    .map(|case| format!("{} : {}", case * stride, self.expression(of, 0)))
                    .collect();
                format!("switch: {subject} % 9 withCases: #{{{}. _: {}}}", cases.join(". "), sub(self))
            }
            3 | 4 => format!("{{ {}. {} }}", self.assignment(other), sub(self)),
            5 => format!("firstOf({}, {})", sub(self), self.expression(other, depth)),
            6 if self.is_managed() => {
                let argument = self.expression(other, depth);
                let closure = self.within(|this| {
                    format!(
                        "{{:({}){} :: {name} | {}}}",
                        other.name(),
                        this.declare(other, false),
                        this.closure_body(of)
                    )
                });
                match self.has_code.then(|| self.choices.below(3)) {
                    Some(1) => format!("(Code lift: {closure})({argument})"),
                    Some(2) if self.affords(40) => format!("((Code lift: {closure}) compile)({argument})"),
                    _ => format!("{closure}({argument})"),
                }
            }
            7..=9 if self.has_exceptions => self.protected(of),
            10 if self.has_exceptions => self.within(|this| {
                let exit = format!("exit{}", this.context.exits.len());
                this.context.exits.push((exit.clone(), of));
                format!("{{ let left => {name} := withExit: {{:{exit} :: {name} | {}}}. left }}", this.closure_body(of))
            }),
            11 if self.types.contains(&Type::Any) => {
                let boxed = if self.choices.one_in(8) { self.expression(Type::Any, depth) } else { sub(self) };
                // Nil would pass for any object.
                format!("{{ let unboxed => {name} := ({boxed} ifNil: 0,) first. unboxed }}")
            }
            _ => {
                let fitting: Vec<Function> = self.functions.iter().filter(|it| it.result == of).cloned().collect();
                let function = (!fitting.is_empty() && !self.context.is_stored).then(|| self.choices.pick(&fitting))?;
                self.affords(function.cost).then(|| self.call(&function, depth))?
            }
        })
    }

    /// A closure that runs under a handler or a clean-up.
    fn protected(&mut self, of: Type) -> String {
        let name = of.name();
        let body = format!("{{:: {name} | {}}}", self.closure_body(of));
        let sent = match self.choices.word("Error Error ZeroDivide Notification ensure: ifCurtailed:") {
            selector if selector.ends_with(':') => format!("{selector} {{:: Int32 | {}}}", self.closure_body(INT32)),
            class => {
                let action = match self.choices.below(6) {
                    1 => "e pass".into(),
                    2 => "e retry".into(),
                    3 => format!("e return: {}", self.expression(of, 1)),
                    _ if class == "Notification" => format!("e resume: {}", self.expression(INT32, 1)),
                    _ => "void".into(),
                };
                // Only every other turn, so that a retry ends.
                let first = format!("turns := turns + 1. turns % 2 = 1 ifTrue: {{ {action} }}");
                let first = if action == "void" { action } else { first };
                format!("on: {class} do: {{:e :: {name} | {first}. {}}}", self.closure_body(of))
            }
        };
        format!("{{ let turns mutable := 0i32. let caught => {name} := {body} {sent}. caught }}")
    }

    fn part_of_something(&mut self, of: Type, depth: usize) -> Option<String> {
        let has = |owner| self.types.contains(&owner);
        let (has_wide, has_vector) = (has(Type::Wide), has(Type::Vector));
        let fields: Vec<_> = types::FIELDS.iter().filter(|it| it.2 == of && has(it.0)).collect();
        Some(match self.choices.below(3) {
            1 if of == INT32 && has_vector => {
                format!("{} at: {}", self.expression(Type::Vector, depth), self.index(depth))
            }
            2 if of == INT32 && has_wide => {
                format!("{} row at: {}", self.expression(Type::Wide, depth), self.index(depth))
            }
            2 if of == UINT8 && has_wide => {
                format!("{} {}", self.expression(Type::Wide, depth), self.choices.word("low high"))
            }
            _ => {
                let (owner, name, _) = (!fields.is_empty()).then(|| self.choices.pick(&fields))?;
                format!("{} {name}", self.expression(*owner, depth))
            }
        })
    }

    fn operation(&mut self, of: Type, depth: usize) -> Option<String> {
        let sub = |this: &mut Self, of| this.expression(of, depth);
        Some(match of {
            Type::Fixed { .. } | Type::Float { .. } | Type::Integer => self.arithmetic(of, depth)?,
            Type::Boolean => match (self.choices.below(6), self.any_type()) {
                (0, _) => format!("{} {} {}", sub(self, of), self.choices.word("&& || & | ="), sub(self, of)),
                (1, _) => format!("{} not", sub(self, of)),
                (_, compared) if compared.is_number() || compared == Type::Text => {
                    format!("{} {} {}", sub(self, compared), self.choices.word("< <= > >= = ~="), sub(self, compared))
                }
                (_, Type::Node) => format!("{} == {}", sub(self, Type::Node), sub(self, Type::Node)),
                (_, Type::Any) => format!("{} {}", sub(self, Type::Any), self.choices.word("isNil isInteger isString")),
                (_, Type::Small) => format!("{} = {}", sub(self, Type::Small), sub(self, Type::Small)),
                _ => format!("{} < {}", sub(self, INT32), sub(self, INT32)),
            },
            Type::Small => {
                let parts: Vec<String> =
                    types::FIELDS.iter().filter(|it| it.0 == of).map(|it| sub(self, it.2)).collect();
                format!("makeSmall({})", parts.join(", "))
            }
            Type::Wide => format!("makeWide({}, {} asUInt64)", sub(self, Type::Small), sub(self, INT64)),
            Type::Link => format!("makeLink({}, {})", sub(self, Type::Node), sub(self, Type::Node)),
            Type::Node => {
                let class = self.choices.word("Node Leaf Twig");
                format!(
                    "{{ let made => Node := {class} new. made weight: {}; next: {}. made }}",
                    sub(self, INT32),
                    sub(self, of)
                )
            }
            Type::Vector => format!("Vector(Int32) new: 4 withAll: {}", sub(self, INT32)),
            Type::Closure => self.within(|this| {
                // A ref is mutable and so is a variable, so only the globals and the constants are safe to keep.
                let mut position = 0..;
                this.context.variables.retain(|it| position.next() < Some(this.globals) || !it.is_mutable);
                (this.context.is_stored, this.context.exits) = (true, Vec::new());
                let (start, own) = (this.expression(INT32, 0), this.declare(INT32, true));
                let closure =
                    format!("{{:(Int32){} :: Int32 | {}}}", this.declare(INT32, false), this.closure_body(INT32));
                format!("{{ let {own} mutable := {start}. {closure} }}")
            }),
            Type::Text => match self.choices.below(3) {
                0 => format!("{} printString", sub(self, INT64)),
                1 => format!("{} reversed", sub(self, of)),
                _ => format!("({} -- {} padRight: 5) first: 5", sub(self, of), sub(self, of)),
            },
            Type::Any => self.dynamic(depth)?,
        })
    }

    fn dynamic(&mut self, depth: usize) -> Option<String> {
        let sub = |this: &mut Self| this.expression(Type::Any, depth);
        Some(match self.choices.below(8) {
            0 => format!("({} {} {},) first", sub(self), self.choices.word("+ - < = max:"), sub(self)),
            1 => format!("{} {}", sub(self), self.choices.word("negated size weight next first")),
            2 | 3 if !self.selectors.is_empty() && !self.context.is_stored => {
                let (selector, cost) = self.choices.pick(&self.selectors);
                self.affords(cost).then(|| format!("{} {selector} {}", sub(self), sub(self)))?
            }
            4 => format!("({}, {}) {}", sub(self), sub(self), self.choices.word("first last")),
            _ => {
                let of =
                    self.choices.pick(&[Type::Integer, Type::Integer, self.types[self.types.len() / 2], Type::Node]);
                format!("{{ let boxed => AnyValue := {}. boxed }}", self.expression(of, depth))
            }
        })
    }

    fn arithmetic(&mut self, of: Type, depth: usize) -> Option<String> {
        let sub = |this: &mut Self| this.expression(of, depth);
        let (is_fixed, is_float) = (matches!(of, Type::Fixed { .. }), matches!(of, Type::Float { .. }));
        Some(match self.choices.below(16) {
            0 | 1 => {
                // A float that is not finite has no `Integer`.
                let source = Some(self.any_type())
                    .filter(|it| it.is_number() && (is_fixed || is_float || !matches!(it, Type::Float { .. })))?;
                format!("{} as{}", self.expression(source, depth), of.name())
            }
            2 => format!("{} {}", sub(self), self.choices.word("negated abs")),
            3 => format!("{} {} {}", sub(self), self.choices.word("min: max:"), sub(self)),
            4 if is_float => format!("{} {}", sub(self), self.choices.word("sqrt floor ceiling rounded truncated")),
            _ if is_float => format!("{} {} {}", sub(self), self.choices.word("+ - * /"), sub(self)),
            4 | 5 => {
                let divisor = match self.choices.below(4) {
                    0 if self.has_exceptions => sub(self),
                    1 => format!("({} | 1)", sub(self)),
                    2 => format!("({} | 1)", of.constant(self.choices)),
                    _ => self.choices.word("1 2 3 7 8 10 64 100").into(),
                };
                format!("{} {} {divisor}", sub(self), self.choices.word("/ % / % floorDivide: floorModulo:"))
            }
            6 | 7 if is_fixed => {
                let count = if self.choices.one_in(2) {
                    self.choices.below(70).to_string()
                } else {
                    self.expression(INT32, depth)
                };
                format!("{} {} {count}", sub(self), self.choices.word("<< >> << >> rotateLeft: rotateRight:"))
            }
            8 if is_fixed => format!(
                "{} {} as{}",
                sub(self),
                self.choices.word("bitInvert swapBytes leadingZeros trailingZeros countOnes"),
                of.name()
            ),
            9 if is_fixed => match self.choices.word("plus: minus: times: multiplyHigh:") {
                "multiplyHigh:" => format!("{} multiplyHigh: {}", sub(self), sub(self)),
                checked => format!("{} {checked} {} ifOverflow: {}", sub(self), sub(self), sub(self)),
            },
            10 if of == INT32 && !self.context.is_stored && self.types.contains(&Type::Closure) && self.affords(10) => {
                format!("{}({})", self.expression(Type::Closure, depth), sub(self))
            }
            11 if of == INT32 && self.types.contains(&Type::Node) => {
                format!("{} mix: {}", self.expression(Type::Node, depth), sub(self))
            }
            12 if of == INT32 => format!("{} bump: {}", self.place(Type::Wide, depth)?, sub(self)),
            _ if is_fixed => format!("{} {} {}", sub(self), self.choices.word("+ - * & | ^ + -"), sub(self)),
            // The remainder keeps a product in a loop from doubling its length.
            6 | 7 => format!("{} * {} % 16r1FFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFF", sub(self), sub(self)),
            8 => format!("{} {} {}", sub(self), self.choices.word("<< >>"), self.choices.below(70)),
            _ => format!("{} {} {}", sub(self), self.choices.word("+ - & | ^"), sub(self)),
        })
    }
}
