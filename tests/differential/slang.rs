//! Writes Slang classes that end, and whose C has no undefined behaviour under the flags that Smelt gives it.

use crate::choices::{Choices, Chooser};
use std::fmt::Write;

const TYPES: &[&str] =
    &["sqInt", "usqInt", "int", "unsigned int", "short", "unsigned short", "signed char", "unsigned char", "sqLong"];
const CONSTANTS: &str = "0 1 2 3 -1 7 100 -128 255 256 32767 65535 16r7FFFFFFF 16r80000000 16rFFFFFFFF -2147483648 \
                         16r100000000 16r7FFFFFFFFFFFFFFF Mask Limit";
/// Most are keywords of C, or the names of functions here or in libc.
const LOCALS: [&str; 5] = ["register", "index", "each", "int", "step0"];
const SELECTORS: [&str; 5] = ["step0", "signed", "index", "write", "default"];

const PRELUDE: &str = "\
Class { #name : 'Case', #superclass : 'SlangClass', #instVars : [ 'table', 'count', 'byte', 'trail' ], #classVars : [ 'Mask', 'Limit' ] }
Case class >> initialize [ Mask := (1 << 12) - 1. Limit := -5 ]
Case class >> declareCVarsIn: generator [ generator var: #table declareC: 'int table[8]'; var: #byte type: 'unsigned char' ]
Case >> mark: value [ trail := trail * 31 + value. ^ value ]
Case >> show: value [ self printf: '%ld\\n' _: value asLong ]
Case >> twice: start do: aBlock [ ^ aBlock value: (aBlock value: start) ]
Case >> when: test do: aBlock [ test ifTrue: [ ^ aBlock value ]. ^ 5 ]
";

struct Writer<'a> {
    choices: &'a mut Choices,
    /// What can be read. The first ones can be assigned.
    variables: Vec<String>,
    assignable: usize,
    /// Each earlier method's first keyword, with its number of arguments.
    methods: Vec<(&'static str, usize)>,
    /// A method makes few calls, and none in a loop, so that the time stays short.
    calls_left: usize,
    depth: usize,
}

pub fn program(choices: &mut Choices) -> String {
    let mut writer =
        Writer { choices, variables: Vec::new(), assignable: 0, methods: Vec::new(), calls_left: 0, depth: 0 };
    let mut text = PRELUDE.to_owned();
    for selector in SELECTORS {
        text += &writer.part("", |this| this.method(selector));
    }
    (writer.variables, writer.assignable) = (vec!["count".into()], 1);
    text += "Case >> main [\n";
    for method in [writer.methods.clone(), writer.methods.clone()].concat() {
        text += &writer.part("", |this| format!("\tself show: {}.\n", this.call(method, 1)));
    }
    text + "\t0 to: 7 do: [ :i | self show: (table at: i) ].\n\tself show: count; show: byte; show: trail.\n\t^ 0\n]\n"
}

fn message(first: &str, arguments: &[String]) -> String {
    if arguments.is_empty() { first.into() } else { format!("{first}: {}", arguments.join(" with: ")) }
}

fn reads_variable(text: &str) -> bool {
    let mut words = text.split([' ', '(', ')']);
    words.any(|word| ["self", "count", "byte", "a0", "a1", "a2"].contains(&word) || LOCALS.contains(&word))
        && !text.contains("cCoerceSimple:")
}

impl Chooser for Writer<'_> {
    fn choices(&mut self) -> &mut Choices {
        self.choices
    }
}

impl Writer<'_> {
    fn method(&mut self, selector: &'static str) -> String {
        let arguments: Vec<String> = (0..self.choices.below(4)).map(|index| format!("a{index}")).collect();
        self.variables = ["count", "byte"].iter().chain(&LOCALS).map(|name| name.to_string()).collect();
        (self.assignable, self.calls_left) = (self.variables.len(), 3);
        self.variables.extend(arguments.clone());
        let mut text = format!("Case >> {} [\n\t", message(selector, &arguments));
        write!(text, "<inline: {}> ", self.choices.word("false true #always #never")).unwrap();
        if self.choices.one_in(2) {
            write!(text, "<returnTypeC: '{}'> ", self.choices.pick(TYPES)).unwrap();
        }
        for name in self.variables[2..].iter().filter(|_| !self.choices.one_in(3)).collect::<Vec<_>>() {
            write!(text, "<var: #{name} type: '{}'> ", self.choices.pick(TYPES)).unwrap();
        }
        writeln!(text, "\n\t| {} |", LOCALS.join(" ")).unwrap();
        for local in LOCALS {
            text += &self.part("", |this| format!("\t{local} := {}.\n", this.expression(1)));
        }
        text += &self.statements(6);
        writeln!(text, "\t^ {}\n]", self.expression(3)).unwrap();
        self.methods.push((selector, arguments.len()));
        text
    }

    fn statements(&mut self, count: usize) -> String {
        self.depth += 1;
        let indent = "\t".repeat(self.depth);
        let text = (0..count).map(|_| self.part("", |this| format!("{indent}{}.\n", this.statement()))).collect();
        self.depth -= 1;
        text
    }

    fn block(&mut self) -> String {
        let count = self.choices.below(2) + 1;
        format!("\n{}{}", self.statements(count), "\t".repeat(self.depth))
    }

    /// The inside of a block that has a parameter and runs more than once.
    fn repeated(&mut self, write: impl FnOnce(&mut Self) -> String) -> String {
        let (name, calls) = (format!("i{}", self.variables.len()), std::mem::take(&mut self.calls_left));
        self.variables.push(name.clone());
        let text = format!("[ :{name} | {} ]", write(self));
        self.variables.pop();
        self.calls_left = calls;
        text
    }

    fn assignment(&mut self, depth: usize) -> String {
        format!("{} := {}", self.choices.pick(&self.variables[..self.assignable]), self.expression(depth))
    }

    fn statement(&mut self) -> String {
        match self.choices.below(if self.depth > 2 { 6 } else { 10 }) {
            0..=2 => self.assignment(3),
            3 => format!("table at: ({} bitAnd: 7) put: {}", self.expression(2), self.expression(2)),
            4 => format!("self show: {}", self.expression(3)),
            5 => format!("({} and: [ {} ]) ifTrue: [ ^ {} ]", self.condition(2), self.condition(1), self.expression(2)),
            6 => format!("{} ifTrue: [{}] ifFalse: [{}]", self.condition(2), self.block(), self.block()),
            7 => format!("self when: {} do: [{}0 ]", self.condition(1), self.block()),
            8 => format!("0 to: ({} bitAnd: 3) do: {}", self.expression(1), self.repeated(Self::block)),
            _ => format!("({} bitAnd: 7) to: 1 by: -2 do: {}", self.expression(1), self.repeated(Self::block)),
        }
    }

    fn call(&mut self, (selector, count): (&str, usize), depth: usize) -> String {
        format!("(self {})", message(selector, &(0..count).map(|_| self.expression(depth)).collect::<Vec<_>>()))
    }

    fn condition(&mut self, depth: usize) -> String {
        self.part("true", |this| match this.choices.below(if depth == 0 { 4 } else { 7 }) {
            0 => format!("({} between: {} and: {})", this.expression(depth), this.expression(0), this.expression(0)),
            1..=3 => {
                let selector = this.choices.word("< <= > >= = ~= noMask: allMask:");
                format!("({} {selector} {})", this.expression(depth), this.expression(depth))
            }
            4 => format!("{} not", this.condition(depth - 1)),
            _ => format!(
                "({} {} [ {} ])",
                this.condition(depth - 1),
                this.choices.word("and: or:"),
                this.condition(depth - 1)
            ),
        })
    }

    fn expression(&mut self, depth: usize) -> String {
        self.part("1", |this| match depth.checked_sub(1) {
            Some(depth) if !this.choices.one_in(5) => format!("({})", this.operation(depth)),
            _ if this.choices.one_in(3) => this.choices.word(CONSTANTS).into(),
            _ => this.choices.pick(&this.variables),
        })
    }

    fn operation(&mut self, depth: usize) -> String {
        let sub = |this: &mut Self| this.expression(depth);
        // Arithmetic on constants alone is exact, and may fit no type.
        let variable = |this: &mut Self| match sub(this) {
            text if reads_variable(&text) && !text.contains(['M', 'L', '[']) => text,
            text => format!("(self mark: {text})"),
        };
        match self.choices.below(17) {
            0..=3 => format!("{} {} {}", variable(self), self.choices.word("+ - *"), sub(self)),
            4 | 5 => format!(
                "{} {} {}",
                sub(self),
                self.choices.word("bitAnd: bitOr: bitXor: bitClear: min: max:"),
                sub(self)
            ),
            6 => format!("{} {} (({} bitAnd: 255) + 1)", sub(self), self.choices.word("// \\\\"), sub(self)),
            7 => format!("{} {} ({} bitAnd: 31)", variable(self), self.choices.word("<< >> >>>"), sub(self)),
            8 => format!(
                "{} {}",
                variable(self),
                self.choices.word("negated bitInvert32 asUnsignedInteger asInteger signedIntFromShort")
            ),
            9 => format!("self cCoerceSimple: {} to: '{}'", sub(self), self.choices.pick(TYPES)),
            10 => self.assignment(depth),
            11 => format!("{} ifTrue: [ {} ] ifFalse: [ {} ]", self.condition(depth), sub(self), sub(self)),
            12 => {
                let cases: Vec<String> =
                    [0, 1, 3].map(|label| format!("[ {label} ] -> [ {} ]", self.expression(0))).into();
                format!("({} bitAnd: 3) caseOf: {{ {} }} otherwise: [ {} ]", sub(self), cases.join(". "), sub(self))
            }
            13 => format!("self twice: {} do: {}", sub(self), self.repeated(sub)),
            14 => format!("table at: ({} bitAnd: 7)", sub(self)),
            _ if self.calls_left > 0 && !self.methods.is_empty() => {
                self.calls_left -= 1;
                let method = self.choices.pick(&self.methods);
                self.call(method, depth)
            }
            _ => format!("self mark: {}", sub(self)),
        }
    }
}
