//! A whole program: functions, globals, messages and the image.

use crate::layout::Layouts;
use crate::{
    CFile, CSymbol, Constant, Effect, Expr, LabelId, LocalId, Name, Object, ObjectId, Qualifiers, Signature, Sources,
    Span, Table, Target, TypeId, Types, id,
};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

id!(FunctionId);
id!(GlobalId);
id!(MessageId);

/// How far a program has come. Each stage keeps the promises of those before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Stage {
    /// The front end's own, which the evaluator runs. Bodies arrive on demand, messages have no cases, and objects
    /// and the values of globals are in the evaluator.
    Open,
    /// Closed: what the roots reach, and no more, with the image. `types` may still hold unused ones.
    Traced,
    /// Control is C's, and data is still Sysmel's.
    ///
    /// - Checks and unwinding are explicit: no `Narrow`, `checked`, `Fail`, `Try`, `Unwind`, `Position` or `Abort`.
    /// - A body is a `Block` of statements that ends by `Return` if it has a result. A statement is a `Block`, `If`,
    ///   `Switch`, `Preprocessed`, `Loop`, `Let`, `Assign`, `Break`, `Continue`, `Return`, `Label`, `Goto`, or an
    ///   expression. There is no `Escape` or `Leave`; `Break` and `Continue` name the innermost loop; a `Goto` may
    ///   pass over a `Let` only if that local is dead at the label.
    /// - An expression contains no statement. An `If` with a value is C's `?:`, `&&` or `||`. A loop's condition is
    ///   an expression, and its step a `Block` of assignments and expressions.
    /// - No operand can change or observe another's effects, so a back end may take them in any order.
    /// - What may collect is a whole statement, or the whole value of a `Let`, a `Return`, or an `Assign` to a local
    ///   that no closure shares. It is never in a loop's condition or step.
    Ordered,
    /// Data is C's too. Nothing has a managed, `Ref` or (but for statements, results and pointees) `Void` type. There
    /// are no objects, messages or captures, and only the primitives on scalars and raw memory, less `StaysPut`.
    Lowered,
}

#[derive(Clone, Debug)]
pub struct Program {
    pub stage: Stage,
    pub target: Target,
    pub sources: Sources,
    pub types: Types,
    pub functions: Table<FunctionId, Function>,
    pub globals: Table<GlobalId, Global>,
    pub messages: Table<MessageId, Message>,
    pub objects: Table<ObjectId, Object>,
    /// Every run-time type that a managed value can have, with its type object if `TypeOf` is reachable.
    pub live_types: BTreeMap<TypeId, Option<ObjectId>>,
    /// The last identity hash that compile-time code was given.
    pub last_identity_hash: u32,
    /// `() => Int32`: calls the user's `main`, and answers the exit status.
    pub entry: Option<FunctionId>,
    /// The library's `(kind: UInt8, message, position: Char8 const pointer) => Never`, which raises the exception for
    /// a failed check. It is here only if some `Try` is. Where no `Try` can be running, a failed check need only
    /// `Abort`, which takes no managed object.
    pub check_failed: Option<FunctionId>,
    /// The library's chain of running handlers, if it is reachable. It is nil during a call of C that may call back.
    pub handlers: Option<GlobalId>,
    /// From `Stage::Ordered`, if anything unwinds: the flag that is set while functions return only to unwind.
    pub unwinding: Option<GlobalId>,
    /// It has no libc and no system, only the user's hooks.
    pub freestanding: bool,
    /// Of imports and exports, by name.
    pub attributes: BTreeMap<Name, Attributes>,
    /// Its data holds untyped bytes, in the target's order.
    pub has_raw_data: bool,
    /// Here only if the source means C's own meaning.
    pub c_file: Option<CFile>,
}

/// What the C compiler is told of an import or an export, beyond its type.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Attributes {
    pub section: Option<Name>,
    /// What stands between the double parentheses of `__attribute__`.
    pub text: Option<Name>,
    pub is_interrupt: bool,
}

/// Why a target cannot have a program.
#[derive(Clone, Debug)]
pub struct Misfit {
    pub span: Span,
    pub message: String,
    pub help: String,
}

impl Program {
    pub fn new(target: Target) -> Program {
        Program {
            stage: Stage::Open,
            target,
            sources: Sources::default(),
            types: Types::default(),
            functions: Table::default(),
            globals: Table::default(),
            messages: Table::default(),
            objects: Table::default(),
            live_types: BTreeMap::new(),
            last_identity_hash: 1,
            entry: None,
            check_failed: None,
            handlers: None,
            unwinding: None,
            freestanding: false,
            attributes: BTreeMap::new(),
            has_raw_data: false,
            c_file: None,
        }
    }

    pub fn c_symbol(&self, name: &str) -> Option<&CSymbol> {
        self.c_file.as_ref()?.symbols.get(name)
    }

    /// See `CFile::effects`.
    pub fn known_effect(&self, name: &str) -> Option<Effect> {
        self.c_file.as_ref()?.effects.get(name).copied()
    }

    pub fn layouts(&self) -> Layouts<'_> {
        Layouts::new(&self.types, &self.target)
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Linkage {
    #[default]
    Internal,
    /// Defined here, for C to use under this very name. Its types are unmanaged.
    Export,
    /// Defined in C, under this very name. Its types are unmanaged.
    Import,
    /// Defined by Smelt's own C, whose header declares it. The name starts with `smelt_`, and it never calls back.
    Runtime,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Inlining {
    #[default]
    IfWorthIt,
    Always,
    Never,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Function {
    /// A method has its selector here, and a closure the name of the function that it is written in.
    pub name: Name,
    /// The type that a method belongs to. The receiver is its first parameter.
    pub owner: Option<TypeId>,
    pub span: Span,
    /// The comment that stands above it, without comment marks.
    pub comment: Option<Name>,
    pub linkage: Linkage,
    pub inlining: Inlining,
    /// Immutable, unless a pass makes them otherwise.
    pub parameters: Vec<LocalId>,
    /// The locals that a `Closure` supplies. With any of these the function can be called only as a closure.
    pub captures: Vec<LocalId>,
    pub result: TypeId,
    /// See `Signature::variadic`.
    pub variadic: bool,
    /// From type flow on: its author gave no type to its parameters or its result, whatever they have now.
    pub untyped: bool,
    /// From `Stage::Ordered`: it had a `Try`, so it may go on after a call that unwound.
    pub lands: bool,
    /// From `Stage::Ordered`: its result was `Never`, and it now returns only to unwind.
    pub only_unwinds: bool,
    /// It is the closure of a `Code`: see `staging`.
    pub lifted: bool,
    pub locals: Table<LocalId, Local>,
    /// The numbers that its author named and the front end put in place of those names, each with its scope as its span.
    pub constants: Vec<(Name, Expr)>,
    pub label_count: u32,
    /// If not 0, the function is a closure that is applied in the one place where it is made, and so many of its labels
    /// are its maker's, which it may `Leave`. The first pass inlines it.
    pub outer_labels: u32,
    /// Its value is the result. `None` if C defines it, or while it awaits analysis.
    pub body: Option<Expr>,
    /// Of an import: the C that defines it, if the program brings that along. `comment` is then the author's name.
    #[serde(skip)]
    pub template: Option<std::sync::Arc<crate::Template>>,
}

impl Function {
    pub fn new(name: impl Into<Name>, result: TypeId, span: Span) -> Function {
        Function {
            name: name.into(),
            owner: None,
            span,
            comment: None,
            linkage: Linkage::Internal,
            inlining: Inlining::IfWorthIt,
            parameters: Vec::new(),
            captures: Vec::new(),
            result,
            variadic: false,
            untyped: false,
            lands: false,
            only_unwinds: false,
            lifted: false,
            locals: Table::default(),
            constants: Vec::new(),
            label_count: 0,
            outer_labels: 0,
            body: None,
            template: None,
        }
    }

    pub fn add_parameter(&mut self, name: impl Into<Name>, ty: TypeId) -> LocalId {
        let local = self.locals.push(Local::new(name, ty));
        self.parameters.push(local);
        local
    }

    pub fn new_label(&mut self) -> LabelId {
        self.label_count += 1;
        LabelId(self.label_count - 1)
    }

    pub fn signature(&self) -> Signature {
        let parameters = self.parameters.iter().map(|&parameter| self.locals[parameter].ty).collect();
        Signature { parameters, result: self.result, variadic: self.variadic }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Local {
    /// Empty for a temporary that nobody named.
    pub name: Name,
    /// Inlining brought the name here, so the function's author would not miss the variable.
    pub incidental: bool,
    pub ty: TypeId,
    /// An immutable local is never written after its `Let`, in whole or in part, not even through a ref.
    pub mutable: bool,
    pub qualifiers: Qualifiers,
    /// A debugger shows it, so it keeps its value, and its object, for all its scope.
    pub watch: Option<Watch>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Watch {
    /// From its declaration to the end of its block in the source.
    pub scope: Span,
    /// From `Stage::Lowered`, if it has moved to a frame of roots: that frame, and its field there.
    pub member: Option<(LocalId, u32)>,
}

impl Local {
    /// Whether the function's author named it.
    pub fn is_authored(&self) -> bool {
        !self.name.is_empty() && !self.incidental
    }

    pub fn new(name: impl Into<Name>, ty: TypeId) -> Local {
        Local {
            name: name.into(),
            incidental: false,
            ty,
            mutable: false,
            qualifiers: Qualifiers::default(),
            watch: None,
        }
    }
}

#[derive(Clone, Debug)]
pub struct Global {
    pub name: Name,
    pub span: Span,
    pub ty: TypeId,
    /// `constant` makes it read-only data.
    pub qualifiers: Qualifiers,
    pub linkage: Linkage,
    /// Its type is unmanaged.
    pub thread_local: bool,
    /// Its first value. `None` if C defines it.
    pub value: Option<Constant>,
}

/// A selector with a signature: that of a virtual method, or all `AnyValue` for a dynamic send.
///
/// The functions that serve it have that signature too, but that their receiver may be of a managed subtype. Where a
/// method's own differs, the front end has put a function between that checks, boxes and unboxes. It has also made
/// the functions that send `doesNotUnderstand:`, and those that apply a closure for the selector `()`.
#[derive(Clone, Debug)]
pub struct Message {
    pub selector: Name,
    pub signature: Signature,
    /// One for each live type that the receiver can have, nil's included, in the order of the types.
    pub cases: Vec<(TypeId, FunctionId)>,
}

impl Message {
    pub fn case(&self, receiver: TypeId) -> Option<FunctionId> {
        Some(self.cases[self.cases.binary_search_by_key(&receiver, |case| case.0).ok()?].1)
    }
}
