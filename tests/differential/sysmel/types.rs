//! The types that generated programs use, with their declarations and their constants.

use crate::choices::Choices;

#[derive(Clone, Copy, PartialEq)]
pub enum Type {
    Fixed {
        bits: u32,
        is_signed: bool,
    },
    Float {
        bits: u32,
    },
    Boolean,
    /// A struct that travels in registers.
    Small,
    /// A struct that travels in memory, and holds a fixed array and bit fields.
    Wide,
    Integer,
    Text,
    Any,
    Node,
    /// A struct that holds objects.
    Link,
    Vector,
    Closure,
}

use Type::*;

pub const INT32: Type = Fixed { bits: 32, is_signed: true };
pub const INT64: Type = Fixed { bits: 64, is_signed: true };
pub const UINT8: Type = Fixed { bits: 8, is_signed: false };
const INT16: Type = Fixed { bits: 16, is_signed: true };
const UINT32: Type = Fixed { bits: 32, is_signed: false };
const UINT64: Type = Fixed { bits: 64, is_signed: false };
const FLOAT32: Type = Float { bits: 32 };
const FLOAT64: Type = Float { bits: 64 };

pub const FIXED: &[Type] = &[
    INT32,
    INT64,
    UINT8,
    UINT32,
    UINT64,
    INT16,
    Fixed { bits: 8, is_signed: true },
    Fixed { bits: 16, is_signed: false },
];
pub const FLOATS: &[Type] = &[FLOAT64, FLOAT32];
pub const STRUCTS: &[Type] = &[Small, Wide];
pub const OBJECTS: &[Type] = &[Node, Node, Link, Vector, Closure];
pub const DYNAMIC: &[Type] = &[Any, Any, Integer, Text];

/// Owner, name and type.
pub const FIELDS: &[(Type, &str, Type)] = &[
    (Small, "short", INT16),
    (Small, "float", FLOAT32),
    (Small, "count", INT32),
    (Wide, "byte", UINT8),
    (Wide, "small", Small),
    (Wide, "double", FLOAT64),
    (Wide, "long", UINT64),
    (Link, "weight", INT32),
    (Link, "node", Node),
    (Link, "item", Any),
    (Node, "weight", INT32),
    (Node, "total", INT64),
    (Node, "real", FLOAT64),
    (Node, "next", Node),
    (Node, "item", Any),
    (Node, "wide", Wide),
    (Node, "link", Link),
    (Node, "action", Closure),
];

pub const STRUCT_DECLARATIONS: &str = "\
struct Small definition: {
    public field short => Int16. public field float => Float32. public field count => Int32
}.
struct Wide definition: {
    public field byte => UInt8. public field small => Small. public field double => Float64. public field long => UInt64.
    public field row => Int32[4]. public field low => UInt8 bits: 3. public field high => UInt8 bits: 4.
    method bump: (step: Int32) ::=> Int32 := { row[step & 3] := row[1] + step. byte := byte + 1. row[0] }
}.
function makeSmall(a: Int16, b: Float32, c: Int32) => Small := { let it mutable := Small new. it short: a; float: b; count: c. it }.
function makeWide(a: Small, b: UInt64) => Wide := { let it mutable := Wide new. it small: a; long: b. it row[2] := a count. it }.
";

pub const OBJECT_DECLARATIONS: &str = "\
class Node.
struct Link definition: { public field weight => Int32. public field node => Node. public field item }.
class Node definition: {
    public field weight => Int32. public field total => Int64. public field real => Float64. public field next => Node.
    public field item. public field wide => Wide. public field link => Link. public field action => (Int32) => Int32.
    override method initialize => Void := { next := self. link node: self. action := {:x | x + weight} }.
    virtual method mix: (x: Int32) ::=> Int32 := x + weight.
}.
class Leaf superclass: Node; definition: { override method mix: (x: Int32) ::=> Int32 := { weight := weight ^ x. x } }.
class Twig superclass: Leaf; definition: { override method mix: (x: Int32) ::=> Int32 := (super mix: x) + next weight }.
function makeLink(a: Node, b) => Link := { let it mutable := Link new. it node: a; item: b. it }.
";

pub const DYNAMIC_DECLARATIONS: &str = "\
function describe(it) := it isNumber || it isString ifTrue: it ifFalse: (it isArray ifTrue: it size ifFalse: it isNil).
";

impl Type {
    pub fn name(self) -> String {
        match self {
            Fixed { bits, is_signed } => format!("{}Int{bits}", if is_signed { "" } else { "U" }),
            Float { bits } => format!("Float{bits}"),
            Boolean => "Boolean".into(),
            Small => "Small".into(),
            Wide => "Wide".into(),
            Integer => "Integer".into(),
            Text => "String".into(),
            Any => "AnyValue".into(),
            Node => "Node".into(),
            Link => "Link".into(),
            Vector => "Vector(Int32)".into(),
            Closure => "((Int32) => Int32)".into(),
        }
    }

    pub fn is_number(self) -> bool {
        matches!(self, Fixed { .. } | Float { .. } | Integer)
    }

    pub fn is_struct(self) -> bool {
        matches!(self, Small | Wide | Link)
    }

    pub fn simplest(self) -> String {
        match self {
            Fixed { .. } | Float { .. } => format!("1{}", self.suffix()),
            Boolean => "true".into(),
            Small | Wide | Node => format!("{} new", self.name()),
            Integer => "1 asInteger".into(),
            Text => "\"\"".into(),
            Any => "(1,) first".into(),
            Link => "makeLink(Node new, nil)".into(),
            Vector => "(Vector(Int32) new: 4)".into(),
            Closure => "{:(Int32)x :: Int32 | x}".into(),
        }
    }

    fn suffix(self) -> String {
        match self {
            Fixed { bits, is_signed } => format!("{}{bits}", if is_signed { 'i' } else { 'u' }),
            Float { bits } => format!("f{bits}"),
            _ => String::new(),
        }
    }

    /// Most are at an edge: of the type, of an instruction's immediate, or of a small integer's tag.
    pub fn constant(self, choices: &mut Choices) -> String {
        let near_power = |choices: &mut Choices, bits: usize| match choices.below(4) {
            0 | 1 => choices.below(14) as i128 - 3,
            2 => ((1 << choices.below(bits + 1)) + choices.below(3) as i128 - 1) * choices.pick(&[1, -1]),
            _ => (choices.below(1 << 31) as i128 * 0x9E37_79B9_7F4A) >> choices.below(60),
        };
        match self {
            Fixed { bits, .. } => format!("{}{}", near_power(choices, bits as usize), self.suffix()),
            Integer => format!("{} asInteger", near_power(choices, 100)),
            Float { .. } if choices.one_in(8) => format!("{} {}", self.name(), choices.word("infinity nan epsilon")),
            Float { .. } => {
                let values =
                    "0.0 -0.0 0.5 -1.5 3.0 0.1 255.9 -129.0 2147483648.0 4294967296.5 -9.3e18 1.9e19 1.0e-40 1.0e38";
                format!("{}{}", choices.word(values), self.suffix())
            }
            Boolean => choices.word("true false").into(),
            Text => choices.word(r#""a" "??/" "*/" "%d\\" "é\n" "\"""#).into(),
            _ => self.simplest(),
        }
    }

    /// Arguments for `printLine` that show a value.
    pub fn shown(self, value: &str) -> String {
        let parts: &[&str] = match self {
            Small => &["@ short", "@ float", "@ count"],
            Wide => &["@ byte", "@ small count", "@ double", "@ long", "@ row[0]", "@ row[3]", "@ low", "@ high"],
            Node => {
                &["@ weight", "@ total", "@ real", "@ next weight", "@ wide long", "@ link weight", "describe(@ item)"]
            }
            Link => &["@ weight", "@ node total", "describe(@ item)"],
            Vector => &["@ size", "@[0]", "@[3]", "@ last"],
            Closure => &["@(7)"],
            Any => &["describe(@)"],
            _ => &["@"],
        };
        parts.join(", \" \", ").replace('@', value)
    }
}
