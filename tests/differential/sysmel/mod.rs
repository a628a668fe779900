//! Writes valid Sysmel programs that end.
//!
//! Loops have constant bounds, and a function calls only earlier ones. Each program uses a random part of the language,
//! since what one feature needs, such as a handler, turns off optimisations that the others should meet.

mod clashes;
mod expressions;
mod statements;
mod sweeps;
mod types;

use crate::choices::{Choices, Chooser};
use std::fmt::Write;
use types::Type;

/// How many statements a function may run, roughly. Every allocation is a collection under stress.
const BUDGET: usize = 400;
const NAMES: &str = "a int errno NULL EOF stdin register linux this result frame t1 int_1 __x bool printf tmp x_2 \
                     operator unix I INT32_MAX smelt_heap asm index y0 _Bool assert";
const MACROS: &str = "\
macro function swap(a, b) := ``{ let held := `,a. `,a := `,b. `,b := held }.
macro function unless: condition do: body := ``(`,condition ifFalse: `,body).
macro function firstOf(x, y) := ``{ let a := `,x. let result := `,y. a }.
";

#[derive(Clone)]
struct Variable {
    name: String,
    of: Type,
    is_mutable: bool,
}

#[derive(Clone)]
struct Function {
    name: String,
    /// Each with whether it is a `ref`.
    parameters: Vec<(Type, bool)>,
    result: Type,
    cost: usize,
}

/// What the code that is being written may do.
#[derive(Clone, Default)]
struct Context {
    variables: Vec<Variable>,
    /// The type that `return:` takes.
    result: Option<Type>,
    can_break: bool,
    /// Each `withExit:` around it, with the type that it takes.
    exits: Vec<(String, Type)>,
    /// A closure that is stored could be reached again by what it calls, and could outlive a `ref`.
    is_stored: bool,
    /// How often it runs for each call of its function.
    turns: usize,
    depth: usize,
}

struct Writer<'a> {
    choices: &'a mut Choices,
    types: Vec<Type>,
    has_exceptions: bool,
    has_code: bool,
    functions: Vec<Function>,
    /// Untyped methods of one argument, which every object understands.
    selectors: Vec<(String, usize)>,
    context: Context,
    globals: usize,
    cost: usize,
    names_made: usize,
}

pub fn program(choices: &mut Choices) -> String {
    let mut text = format!("{MACROS}{}", types::STRUCT_DECLARATIONS);
    let mut types = vec![types::INT32, Type::Boolean];
    types.extend(types::FIXED.iter().filter(|_| choices.one_in(2)));
    for group in [types::FLOATS, types::STRUCTS] {
        types.extend(group.iter().filter(|_| choices.one_in(2)));
    }
    let is_managed = !choices.one_in(3);
    if is_managed {
        text += &[types::OBJECT_DECLARATIONS, types::DYNAMIC_DECLARATIONS].concat();
        for group in [types::OBJECTS, types::DYNAMIC] {
            types.extend(if choices.one_in(3) { &[] } else { group });
        }
    }
    let has_exceptions = is_managed && (choices.one_in(2) || types.contains(&Type::Any));
    let has_code = is_managed && choices.one_in(5);
    text += if has_exceptions { clashes::RISKY } else { "" };
    let context = Context { turns: 1, ..Context::default() };
    let (functions, selectors) = (Vec::new(), Vec::new());
    let mut writer = Writer {
        choices,
        types,
        has_exceptions,
        has_code,
        functions,
        selectors,
        context,
        globals: 0,
        cost: 0,
        names_made: 0,
    };
    for _ in 0..3 {
        text += &writer.global();
    }
    text += &writer.edge_table();
    for _ in 0..3 {
        text += &writer.part("", Writer::function);
        if writer.types.contains(&Type::Any) {
            text += &writer.part("", Writer::methods);
        }
    }
    text + &writer.main()
}

impl Chooser for Writer<'_> {
    fn choices(&mut self) -> &mut Choices {
        self.choices
    }
}

impl Writer<'_> {
    /// Whatever `write` adds to the context is forgotten afterwards.
    fn within(&mut self, write: impl FnOnce(&mut Self) -> String) -> String {
        let outer = self.context.clone();
        let text = write(self);
        self.context = outer;
        text
    }

    fn any_type(&mut self) -> Type {
        self.choices.pick(&self.types)
    }

    fn is_managed(&self) -> bool {
        self.has_exceptions || self.has_code || self.types.contains(&Type::Node)
    }

    /// A name that is not in use here. Most mean something to C, or look like Smelt's own.
    fn fresh_name(&mut self) -> String {
        let name = self.choices.word(NAMES);
        self.names_made += 1;
        let mut taken =
            self.context.variables.iter().map(|it| &it.name).chain(self.functions.iter().map(|it| &it.name));
        if taken.any(|it| it == name) { format!("{name}_{}0", self.names_made) } else { name.into() }
    }

    fn declare(&mut self, of: Type, is_mutable: bool) -> String {
        let name = self.fresh_name();
        self.context.variables.push(Variable { name: name.clone(), of, is_mutable });
        name
    }

    /// Whether something of this cost still fits here, in which case it is counted.
    fn affords(&mut self, cost: usize) -> bool {
        let fits = self.cost + cost * self.context.turns <= BUDGET;
        self.cost += if fits { cost * self.context.turns } else { 0 };
        fits
    }

    fn global(&mut self) -> String {
        let of = self.any_type();
        let value = of.constant(self.choices);
        self.globals += 1;
        format!("global {} mutable => {} := {value}.\n", self.declare(of, true), of.name())
    }

    fn function(&mut self) -> String {
        let (name, result) = (format!("{}_f{}", self.fresh_name(), self.functions.len()), self.any_type());
        let count = self.choices.pick(&[0, 1, 2, 2, 3, 4, 9]);
        let parameters: Vec<_> = (0..count).map(|_| (self.any_type(), self.choices.one_in(4))).collect();
        let flag = self.choices.pick(&["", "", "inline ", "neverInline ", "neverInline "]);
        self.cost = 0;
        let text = self.within(|this| {
            let declared: Vec<String> = (parameters.iter())
                .map(|&(of, is_ref)| {
                    format!("{}: {}{}", this.declare(of, is_ref), of.name(), if is_ref { " ref" } else { "" })
                })
                .collect();
            this.context.result = Some(result);
            let body = this.block(7, |this| this.expression(result, 3));
            format!("{flag}function {name}({}) => {} := {body}.\n", declared.join(", "), result.name())
        });
        self.functions.push(Function { name, parameters, result, cost: self.cost + 1 });
        text
    }

    /// One selector with no types, for several classes.
    fn methods(&mut self) -> String {
        let selector = format!("step{}:", self.selectors.len());
        let mut text = String::new();
        self.cost = 0;
        for class in ["AnyValue", "Integer", "Node", "Float64"] {
            if class == "AnyValue" || self.choices.one_in(2) {
                let flag = if class == "AnyValue" { "virtual" } else { "override" };
                let method = self.within(|this| {
                    let argument = this.declare(Type::Any, false);
                    this.context.result = Some(Type::Any);
                    format!("{argument} := {}", this.block(1, |this| this.expression(Type::Any, 2)))
                });
                writeln!(text, "{class} extend: {{ {flag} method {selector} {method} }}.").unwrap();
            }
        }
        self.selectors.push((selector, self.cost + 1));
        text
    }

    /// A line of `main`, which goes on after any error.
    fn guarded(&self, statements: &str) -> String {
        match self.has_exceptions {
            true => format!("    {{:: Void | {statements}}} on: Error do: {{:e | printLine(e description)}}.\n"),
            false => format!("    {{ {statements} }}.\n"),
        }
    }

    fn main(&mut self) -> String {
        let mut text = String::from("public function main() => Void := {\n");
        for function in [self.functions.clone(), self.functions.clone()].concat() {
            self.cost = 0;
            text += &self.part("", |this| {
                let call = this.call(&function, 2);
                this.guarded(&format!("let it := {call}. printLine({})", function.result.shown("it")))
            });
        }
        for _ in 0..2 {
            text += &self.part("", Self::sweep);
        }
        for global in &self.context.variables {
            let shown = format!("printLine({})", global.of.shown(&global.name));
            text += &if global.of == Type::Closure { self.guarded(&shown) } else { format!("    {shown}.\n") };
        }
        text + "}.\n"
    }
}
