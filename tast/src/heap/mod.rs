//! What generated code and the collector agree on: tags, headers, shapes, frames and the collector's functions.
//!
//! Invariant: each of these is defined here and nowhere else. Lowering builds its types from these tables, and the
//! collector is compiled against the header that they print as.

mod header;

pub use header::{freestanding_header, header};

use crate::{Program, Scalar, Target, TypeId, TypeKind, Types};

pub const HEADER_NAME: &str = "smelt_layout.h";

/// The collector's source files.
pub const RUNTIME_FILES: &[&str] = &[
    "smelt_gc.h",
    "smelt_gc_heap.c",
    "smelt_gc_holds.c",
    "smelt_gc_major.c",
    "smelt_gc_minor.c",
    "smelt_gc_objects.c",
    "smelt_gc_old.c",
    "smelt_gc_statistics.c",
];

/// Whether a lowered program has managed values.
pub fn uses_collector(program: &Program) -> bool {
    program.types.table.rows().iter().any(|ty| matches!(&ty.kind, TypeKind::Struct(record) if record.runtime))
}

/// The low bits of a managed value. Nil is 0, the address of an object has none of them, and a `SmallInteger` is odd.
pub const TAG_BITS: u32 = 3;
pub const TAG_MASK: u64 = (1 << TAG_BITS) - 1;
pub const SMALL_INTEGER_TAG: u64 = 1;
pub const FLOAT_TAG: u64 = 2;
/// Above this tag is the index of the class, and at the top of the word the value.
pub const NARROW_TAG: u64 = 4;

/// The bits of a `Float64`, plus this, rotated left by `FLOAT_ROTATION`, end in `FLOAT_TAG` for zeros, infinities,
/// NaNs and magnitudes from 2^-63 up to 2^65. Those are immediate. (Melançon, Feeley and Serrano's self-tagging.)
pub const FLOAT_BIAS: u64 = (1 + 2 * FLOAT_TAG) << 58;
pub const FLOAT_ROTATION: u32 = 5;

pub const OBJECT_ALIGNMENT: u64 = 1 << TAG_BITS;
/// A header, and room for the address of the copy or of the next free cell.
pub const SMALLEST_OBJECT: u64 = 16;
/// A larger object is born old.
pub const LARGEST_YOUNG_OBJECT: u64 = 1 << 16;

// The `state` of a header, from its low end: three flags, a count of pins, and the identity hash.
pub const STATE_MARK: u32 = 1;
/// An object of the image that code names, so it never dies.
pub const STATE_PERMANENT: u32 = 2;
pub const STATE_LISTED: u32 = 4;
pub const STATE_PIN: u32 = 8;
pub const STATE_HASH_SHIFT: u32 = 32 - crate::IDENTITY_HASH_BITS;

// The `flags` of a shape.
pub const SHAPE_ELEMENTS: u32 = 1;
pub const SHAPE_WEAK: u32 = 2;
/// A shared variable whose address may be taken. It is born old, and so never moves.
pub const SHAPE_FIXED: u32 = 4;
/// A lifted closure or a `Code`, which the compiler must see to compile a closure that leads to it.
pub const SHAPE_STAGED: u32 = 8;

/// How a value of an unmanaged type is held in a managed variable.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Boxing {
    /// Under `NARROW_TAG`.
    Narrow,
    /// Under `FLOAT_TAG` if it can be, and otherwise in the heap.
    Float,
    Heap,
}

impl Boxing {
    pub fn of(types: &Types, target: &Target, ty: TypeId) -> Boxing {
        let room = u32::from(target.pointer_bits()) - narrow_shift(target);
        match types.scalar(ty) {
            Some(Scalar::Boolean) => Boxing::Narrow,
            Some(Scalar::Integer { bits, .. } | Scalar::Float { bits }) if u32::from(bits) <= room => Boxing::Narrow,
            _ if ty == TypeId::FLOAT64 && target.pointer_size == 8 => Boxing::Float,
            None if matches!(ty, TypeId::VOID | TypeId::NEVER) => Boxing::Narrow,
            _ => Boxing::Heap,
        }
    }
}

/// Where the value of a narrow immediate starts.
pub fn narrow_shift(target: &Target) -> u32 {
    if target.pointer_size == 8 { 32 } else { u32::from(target.pointer_bits()) - 8 }
}

/// A type in the collector's interface.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CType {
    Void,
    Boolean,
    UInt32,
    Size,
    Word,
    /// `const void *`.
    Address,
    Pointer(Record),
    ConstPointer(Record),
}

pub type Members = &'static [(&'static str, CType)];

macro_rules! records {
    ($($(#[doc = $doc:literal])* $variant:ident $name:literal {$($field:ident: $ty:expr),*})*) => {
        /// A struct of the collector's interface. One with no members is incomplete.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Record {
            $($(#[doc = $doc])* $variant,)*
        }

        impl Record {
            const ALL: &[(Record, &[&str])] = &[$((Record::$variant, &[$($doc),*])),*];

            pub fn name(self) -> &'static str {
                match self { $(Record::$variant => $name,)* }
            }

            pub fn members(self) -> Members {
                use CType::*;
                match self { $(Record::$variant => &[$((stringify!($field), $ty)),*],)* }
            }
        }
    };
}

records! {
    /// A pointer to this is any managed value.
    Value "SmeltValue" {}
    /// What only the collector sees of its state.
    Collector "SmeltCollector" {}
    /// The start of every object. Its shape is the index of its class, which is never 0.
    Header "SmeltHeader" { shape: UInt32, state: UInt32 }
    /// Managed values at equal distances, in bytes.
    Run "SmeltRun" { offset: Size, count: Size, stride: Size }
    /// Where the managed values are in an object, a frame or a variable. Elements start at `size`.
    /// Its runs are consecutive: those of the fields, then those of one element.
    Shape "SmeltShape" {
        size: Size, element_size: Size, length_offset: Size,
        alignment: UInt32, flags: UInt32, first_run: UInt32, field_runs: UInt32, element_runs: UInt32
    }
    /// The start of a struct that holds a running function's roots.
    Frame "SmeltFrame" { caller: Pointer(Record::Frame), shape: UInt32 }
    /// A global that holds managed values, or a permanent object that does.
    Root "SmeltRoot" { address: Address, shape: UInt32 }
    /// All the state of the runtime. The program defines it, with its tables set and the rest zero.
    /// `roots` lists the globals, then the permanent objects.
    Heap "SmeltHeap" {
        next: Word, limit: Word, young: Word, young_size: Word, frames: Pointer(Record::Frame),
        collector: Pointer(Record::Collector),
        shapes: ConstPointer(Record::Shape), runs: ConstPointer(Record::Run), roots: ConstPointer(Record::Root),
        shape_count: UInt32, global_count: UInt32, root_count: UInt32, last_hash: UInt32
    }
}

const VALUE: CType = CType::Pointer(Record::Value);

macro_rules! services {
    ($($(#[doc = $doc:literal])* $variant:ident $name:literal ($($parameter:ident: $ty:expr),*) $result:expr;)*) => {
        /// A function of the collector. The heap's address comes before its parameters.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Service {
            $($(#[doc = $doc])* $variant,)*
        }

        impl Service {
            const ALL: &[(Service, &[&str])] = &[$((Service::$variant, &[$($doc),*])),*];

            pub fn name(self) -> &'static str {
                match self { $(Service::$variant => concat!("smelt_heap_", $name),)* }
            }

            pub fn signature(self) -> (Members, CType) {
                use CType::*;
                match self { $(Service::$variant => (&[$((stringify!($parameter), $ty)),*], $result),)* }
            }
        }
    };
}

services! {
    /// A new object that is zero but for its header and length.
    Allocate "allocate" (shape: UInt32, length: Size) VALUE;
    Clone "clone" (object: VALUE) VALUE;
    Length "length" (object: VALUE) Size;
    CopyElements "copy_elements" (to: VALUE, to_start: Size, from: VALUE, from_start: Size, count: Size) Void;
    IdentityHash "identity_hash" (object: VALUE) Size;
    /// A young value has been stored in this slot of an object that is not young.
    Remember "remember" (slot: Address) Void;
    /// A struct or array of this shape has been stored in an object that is not young.
    RememberParts "remember_parts" (place: Address, shape: UInt32) Void;
    Collect "collect" () Void;
    Pin "pin" (object: VALUE) Void;
    Unpin "unpin" (object: VALUE) Void;
    /// Whether the object is nil, pinned or of a fixed shape.
    StaysPut "stays_put" (object: VALUE) Boolean;
    WatchDeath "watch_death" (object: VALUE, note: VALUE) Void;
    NextDead "next_dead" () VALUE;
    NewHandle "new_handle" (value: VALUE) Size;
    HandleValue "handle_value" (handle: Size) VALUE;
    FreeHandle "free_handle" (handle: Size) Void;
    /// Queues the note of every watch, as if its object had died. The nursery must be empty.
    Condemn "condemn" () Void;
    /// Frees all memory. The program must then put the heap and its own globals back as they first were.
    Stop "stop" () Void;
    /// Answers null, or the text of an error. Only a program that calls it has smelt_code.c.
    CompileCode "compile_code" (closure: VALUE, through_c: Boolean, staged: Address) Address;
}

impl Service {
    pub fn collects(self) -> bool {
        matches!(self, Service::Allocate | Service::Clone | Service::Collect | Service::Pin | Service::CompileCode)
    }
}

impl Record {
    /// The index of a member, which must exist.
    pub fn index_of(self, member: &str) -> u32 {
        self.members().iter().position(|(name, _)| *name == member).expect("the record has this member") as u32
    }
}
