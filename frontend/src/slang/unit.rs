//! One C file's worth of Slang, as plain data: what is left once the classes are merged and their class side has run.
//!
//! Invariant: translation reads nothing but this and the trees that it points to. It knows no superclass, trait or pool.

use crate::syntax::NodeId;
use num_bigint::BigInt;
use smelt_tast::{Name, Span};
use std::collections::{BTreeMap, BTreeSet};

#[derive(Clone, Debug, Default)]
pub struct Unit {
    /// The class that was asked for.
    pub class: Name,
    /// The C file's name, without `.c`.
    pub module: Name,
    /// In the order of emission, with no two of one selector. Struct classes' methods are among them.
    pub methods: Vec<Method>,
    /// Methods that are not emitted, but whose pragmas give the types of their sends: those of the interpreter's proxy.
    pub foreign_methods: Vec<Method>,
    pub variables: Vec<Variable>,
    /// Every class and pool variable that a method may name.
    pub constants: BTreeMap<Name, UnitConstant>,
    pub structs: Vec<StructClass>,
    /// The types that a header defines as structs, whose members only C knows.
    pub foreign_structs: BTreeSet<Name>,
    /// Each is `<x.h>`, `"x.h"` or whole lines that start with `#`.
    pub headers: Vec<Name>,
    /// The headers define `sqInt`, `EXPORT`, the memory accessors and their kin, so the C file must not.
    pub has_vm_headers: bool,
    /// What `<option:>` and `<notOption:>` test, after `constants`. The classes of the unit are here, as true.
    pub options: BTreeMap<Name, Value>,
    /// The class-side `namesDefinedAtCompileTime`. One that is in `constants` has that value as its default.
    pub compile_time_names: BTreeSet<Name>,
    /// Receivers that are no argument, such as `objectMemory`. `self` need not be listed.
    pub implicit_receivers: BTreeSet<Name>,
    /// From a selector to its function's name.
    pub selector_translations: BTreeMap<Name, Name>,
    /// From an implicit receiver and a selector to the selector, in `methods`, that such a send means.
    pub resolved_sends: BTreeMap<(Name, Name), Name>,
    /// Those of methods marked `doNotGenerate`, whose sends are calls of C on purpose.
    pub simulation_selectors: BTreeSet<Name>,
    /// Selectors that are kept though nothing sends them.
    pub required_selectors: BTreeSet<Name>,
    /// A plugin: one `^` of a `void` value makes its method `void`, and tag arithmetic is left to the proxy.
    pub is_plugin: bool,
    /// `--strict-types`.
    pub strict_types: bool,
}

#[derive(Clone, Debug)]
pub struct Method {
    pub selector: Name,
    /// The class whose method this is. It names a row of `Unit::structs` if `self` is a struct.
    pub class: Name,
    pub category: Name,
    /// Of its pattern.
    pub span: Span,
    /// The first comment of its body, without quotes.
    pub comment: Option<Name>,
    pub parameters: Vec<NodeId>,
    /// A `Sequence`: pragmas, temporaries and statements.
    pub body: NodeId,
    /// The method that it overrides, which a `super` send of its own selector means.
    pub overridden: Option<Box<Method>>,
    /// What `super` sends of other selectors mean.
    pub other_inherited: Vec<Method>,
    /// What its class's `implicitReturnTypeFor:` answers, if that is not `sqInt`.
    pub implicit_return_type: Option<Name>,
    /// Set from the class side, over any pragma.
    pub return_type: Option<Name>,
    /// Set from the class side, over any pragma.
    pub is_static: Option<bool>,
}

/// An instance variable, or one that the class side added.
#[derive(Clone, Debug)]
pub struct Variable {
    pub name: Name,
    pub span: Span,
    pub declaration: Declaration,
    /// `mustBeGlobal:` answered true.
    pub is_global: bool,
}

#[derive(Clone, Debug, Default)]
pub enum Declaration {
    /// A `sqInt`.
    #[default]
    None,
    /// As `var:type:` takes it.
    Type(Name),
    /// As `var:declareC:` takes it: with the name inside, and perhaps `static` and an initialiser. A table that
    /// `var:type:array:` makes is this too, as `int table[3] = {1, 2, 3}`.
    C(Name),
}

#[derive(Clone, Debug)]
pub struct UnitConstant {
    pub value: Value,
    /// Of the class or pool that declares it.
    pub span: Span,
    /// A header defines it, so the C file must not.
    pub is_in_header: bool,
}

/// What class-side code left in a variable.
#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    Nil,
    Boolean(bool),
    Integer(BigInt),
    Float(f64),
    Character(u32),
    String(Name),
    Symbol(Name),
    /// A dispatch table, for one.
    Array(Vec<Value>),
    /// Anything else, by the name of its class.
    Other(Name),
}

#[derive(Clone, Debug)]
pub struct StructClass {
    pub class: Name,
    /// `structTypeName`.
    pub type_name: Name,
    pub span: Span,
    /// In order, inherited ones first.
    pub members: Vec<Member>,
    /// A header has the `typedef`, so the C file must not.
    pub is_in_header: bool,
}

#[derive(Clone, Debug)]
pub struct Member {
    pub name: Name,
    pub span: Span,
    /// `None` is an error, which translation reports.
    pub ty: Option<Name>,
    /// What follows the name, such as ` : 8` or `[4]`.
    pub suffix: Name,
}
