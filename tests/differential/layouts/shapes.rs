//! Random value types, with their declarations and the functions that fill and digest them.

use crate::choices::Choices;
use std::fmt::Write;

const INTEGERS: &str = "Int32 UInt8 Int8 UInt16 Int16 UInt32 Int64 UInt64";
/// It keeps the frames small and the digests short.
const MOST_SCALARS: usize = 40;

pub const PRELUDE: &str = "\
enum Tiny valueType: Int8; values: #{Low: -128. None: 0. High: 127}.
enum Broad valueType: UInt32; values: #{None: 0. Top: 4294967295}.
global state mutable := 1u64.
neverInline function next() => UInt64 := { state := state * 6364136223846793005 + 1442695040888963407. state ^ (state >> 29) }.
";

pub const CELL: &str = "class Cell definition: { public field value => UInt64 }.\n";

#[derive(Clone, PartialEq)]
pub enum Shape {
    Integer(&'static str),
    /// A character or a float.
    Other(&'static str),
    /// With the type of its values.
    Enum(&'static str, &'static str),
    Boolean,
    /// A managed object.
    Cell,
    Array(Box<Shape>, usize),
    /// An index of the records.
    Record(usize),
}

#[derive(Clone)]
pub struct Field {
    pub name: String,
    pub shape: Shape,
    pub bits: Option<usize>,
    pub is_volatile: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Struct,
    Packed,
    Union,
}

#[derive(Clone)]
pub struct Record {
    pub kind: Kind,
    pub fields: Vec<Field>,
}

impl Shape {
    pub fn name(&self) -> String {
        match self {
            Shape::Integer(name) | Shape::Other(name) | Shape::Enum(name, _) => name.to_string(),
            Shape::Boolean => "Boolean".into(),
            Shape::Cell => "Cell".into(),
            Shape::Array(element, length) => format!("{}[{length}]", element.name()),
            Shape::Record(index) => format!("R{index}"),
        }
    }

    pub fn is_scalar(&self) -> bool {
        !matches!(self, Shape::Array(..) | Shape::Record(_))
    }

    /// A term for the value at a place. Nothing may refer to a part of a packed struct, and a receiver would.
    pub fn read(&self, place: &str, is_packed: bool) -> String {
        if is_packed && !self.is_scalar() { format!("{{ let copy := {place}. copy }}") } else { place.into() }
    }

    /// A term for the `UInt64` that a value of this shape comes to.
    pub fn digest(&self, value: &str) -> String {
        match self {
            Shape::Integer(_) | Shape::Other(_) => format!("({value} asUInt64)"),
            Shape::Enum(..) | Shape::Cell => format!("({value} value asUInt64)"),
            Shape::Boolean => format!("({value} ifTrue: 1u64 ifFalse: 0u64)"),
            Shape::Array(element, length) => format!(
                "{{ let all := {value}. let sum mutable := 0u64. \
                 0sz until: {length} do: {{:at | sum := sum * 33 + {}}}. sum }}",
                element.digest("all[at]")
            ),
            Shape::Record(_) => format!("({value} digest)"),
        }
    }

    /// A term for a value of this shape that comes from a `UInt64`.
    pub fn made_of(&self, number: &str) -> String {
        match self {
            // Every float holds these exactly, whatever precision the machine computes with.
            Shape::Other(name) if name.starts_with("Float") => format!("({number} asUInt16 as{name})"),
            Shape::Integer(name) | Shape::Other(name) => format!("({number} as{name})"),
            Shape::Enum(name, values) => format!("({name} value: {number} as{values})"),
            Shape::Boolean => format!("({number} & 1 = 1)"),
            Shape::Cell => format!("(Cell new value: {number}; yourself)"),
            Shape::Array(element, length) => format!(
                "{{ let seed := {number}. let made mutable := {} new. \
                 0sz until: {length} do: {{:at | made[at] := {}}}. made }}",
                self.name(),
                element.made_of("(seed + next())")
            ),
            Shape::Record(index) => format!("make{index}({number})"),
        }
    }
}

pub struct Records {
    pub all: Vec<Record>,
    pub may_hold_objects: bool,
}

impl Records {
    fn scalars_in(&self, shape: &Shape) -> usize {
        match shape {
            Shape::Array(element, length) => self.scalars_in(element) * length,
            Shape::Record(index) => self.all[*index].fields.iter().map(|it| self.scalars_in(&it.shape)).sum(),
            _ => 1,
        }
    }

    pub fn holds_objects(&self, shape: &Shape) -> bool {
        match shape {
            Shape::Array(element, _) => self.holds_objects(element),
            Shape::Record(index) => self.all[*index].fields.iter().any(|it| self.holds_objects(&it.shape)),
            _ => *shape == Shape::Cell,
        }
    }

    /// Whether each of its bytes has a value, and may have any. Only such a shape can share a union.
    pub fn is_dense(&self, shape: &Shape) -> bool {
        match shape {
            Shape::Integer(_) | Shape::Enum(..) => true,
            Shape::Other(_) | Shape::Boolean | Shape::Cell => false,
            Shape::Array(element, _) => self.is_dense(element),
            Shape::Record(index) => {
                let Record { kind, fields } = &self.all[*index];
                *kind == Kind::Packed && fields.iter().all(|it| it.bits.is_none() && self.is_dense(&it.shape))
            }
        }
    }

    pub fn any_shape(&self, choices: &mut Choices) -> Shape {
        let shape = match choices.below(12) {
            3 if self.may_hold_objects => Shape::Cell,
            4 => Shape::Other(choices.word("Float32 Float64 Float32 Float64 Char8 Char16 Char32")),
            5 => choices.pick(&[Shape::Boolean, Shape::Enum("Tiny", "Int8"), Shape::Enum("Broad", "UInt32")]),
            6 | 7 => Shape::Array(Box::new(self.any_shape(choices)), choices.pick(&[1, 2, 3, 3, 5, 9])),
            8.. if !self.all.is_empty() => Shape::Record(choices.below(self.all.len())),
            _ => Shape::Integer(choices.word(INTEGERS)),
        };
        if self.scalars_in(&shape) > MOST_SCALARS { Shape::Integer("Int32") } else { shape }
    }

    fn any_field(&self, choices: &mut Choices, kind: Kind, name: String) -> Field {
        let shape = Some(self.any_shape(choices)).filter(|it| match kind {
            Kind::Struct => true,
            Kind::Packed => !self.holds_objects(it),
            Kind::Union => self.is_dense(it),
        });
        let shape = shape.unwrap_or(Shape::Array(Box::new(Shape::Integer("UInt8")), 8));
        let bits = match shape {
            Shape::Integer(name) if kind != Kind::Union && choices.one_in(3) => {
                Some(1 + choices.below(name.trim_start_matches(char::is_alphabetic).parse().unwrap()))
            }
            _ => None,
        };
        let is_volatile = bits.is_none() && !self.holds_objects(&shape) && choices.one_in(16);
        Field { name, shape, bits, is_volatile }
    }

    /// Adds a record, and answers its declaration.
    pub fn declare(&mut self, choices: &mut Choices) -> String {
        let (index, kind) = (self.all.len(), choices.pick(&[Kind::Struct, Kind::Struct, Kind::Packed, Kind::Union]));
        let fields: Vec<Field> =
            (0..1 + choices.below(5)).map(|at| self.any_field(choices, kind, format!("f{at}"))).collect();
        let mut text = match kind {
            Kind::Struct => format!("struct R{index} definition: {{\n"),
            Kind::Packed => format!("struct R{index} packed definition: {{\n"),
            Kind::Union => format!("union R{index} definition: {{\n"),
        };
        let (mut digest, mut filling) = ("0u64".to_owned(), String::new());
        for Field { name, shape, bits, is_volatile } in &fields {
            let layout = match bits {
                Some(bits) => format!(" bits: {bits}"),
                None if *is_volatile => " volatile".into(),
                None if kind == Kind::Struct && choices.one_in(12) => format!(" aligned: {}", choices.word("16 32")),
                None => String::new(),
            };
            writeln!(text, "    public field {name} => {}{layout}.", shape.name()).unwrap();
            write!(digest, " * 31 + {}", shape.digest(&shape.read(name, kind == Kind::Packed))).unwrap();
            write!(filling, "it {name}: {}. ", shape.made_of("(number + next())")).unwrap();
        }
        writeln!(text, "    method digest => UInt64 := {digest}.\n}}.").unwrap();
        writeln!(
            text,
            "function make{index}(number: UInt64) => R{index} := {{ let it mutable := R{index} new. {filling}it }}."
        )
        .unwrap();
        writeln!(text, "function either{index}(a: R{index} ref, b: R{index} ref, number: UInt64) => R{index} ref := number & 1 = 1 ifTrue: a ifFalse: b.").unwrap();
        self.all.push(Record { kind, fields });
        text
    }
}
