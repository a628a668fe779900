//! What one register holds.
//!
//! A scalar is a word as `fold` has it, and a pointer is its address. A ref, and also a value of aggregate type, has
//! a block in its high half and an offset in its low half. A managed value is told by its low bits:
//!
//! | Low bits | Value |
//! |---|---|
//! | `1` | a `SmallInteger` |
//! | `10` | a `Float64` of middling size, rotated |
//! | `100` | a box: 32 bits of value above its type |
//! | 32 zeros | an object, which is thus also a ref to its own start; nil is block 0 |

use smelt_tast::{Program, Scalar, TypeId, TypeKind, fold};

pub type Word = u64;
pub type BlockId = u32;

pub const NIL: Word = 0;

#[inline]
pub fn reference(block: BlockId, offset: u32) -> Word {
    u64::from(block) << 32 | u64::from(offset)
}

#[inline]
pub fn block_of(reference: Word) -> BlockId {
    (reference >> 32) as u32
}

#[inline]
pub fn offset_of(reference: Word) -> usize {
    reference as u32 as usize
}

/// The block of a managed value that is neither nil nor an immediate.
#[inline]
pub fn object(value: Word) -> Option<BlockId> {
    (value as u32 == 0 && value != NIL).then_some(block_of(value))
}

#[inline]
pub fn small_integer(value: i64) -> Word {
    (value << 1 | 1) as u64
}

#[inline]
pub fn is_small(value: Word) -> bool {
    value & 1 == 1
}

#[inline]
pub fn small_value(value: Word) -> i64 {
    value as i64 >> 1
}

/// The run-time type of a managed value, unless it is nil or an object.
#[inline]
pub fn immediate_type(value: Word) -> Option<TypeId> {
    // A `match` would become a jump by table.
    if value & 7 == 0 {
        None
    } else if is_small(value) {
        Some(TypeId::SMALL_INTEGER)
    } else {
        Some(if value & 2 == 2 { TypeId::FLOAT64 } else { TypeId(value as u32 >> 3) })
    }
}

#[inline]
fn short(ty: TypeId, bits: u64) -> Word {
    bits << 32 | u64::from(ty.0) << 3 | 4
}

#[inline]
pub fn boolean(truth: bool) -> Word {
    if truth { short(TypeId::TRUE, 1) } else { short(TypeId::FALSE, 0) }
}

/// Boxes a scalar or a pointer, if it needs no block.
#[inline]
pub fn immediate(ty: TypeId, format: Format, word: Word) -> Option<Word> {
    match format.kind {
        // The top two bits of such an exponent follow from the third.
        _ if ty == TypeId::FLOAT64 && matches!(word >> 60 & 7, 3 | 4) => Some(word.rotate_left(3) & !3 | 2),
        _ if ty == TypeId::BOOLEAN => Some(boolean(word != 0)),
        Kind::Void => Some(short(ty, 0)),
        Kind::Float32 => Some(short(ty, fold::to_memory(SINGLE, word))),
        Kind::Word if word as i32 as u64 != word => None,
        _ => Some(short(ty, word)),
    }
}

/// The inverse of [`immediate`].
#[inline]
pub fn immediate_value(format: Format, value: Word) -> Word {
    match format.kind {
        _ if value & 3 == 2 => (value & !3 | (2 - (value >> 63))).rotate_right(3),
        Kind::Float32 => fold::from_memory(SINGLE, value >> 32),
        Kind::UInt32 => value >> 32,
        _ => (value as i64 >> 32) as u64,
    }
}

const SINGLE: Scalar = Scalar::Float { bits: 32 };

/// A scalar's own representation, or that of an unsigned integer for a pointer.
pub fn scalar_of(program: &Program, ty: TypeId) -> Option<Scalar> {
    match program.types[ty].kind {
        TypeKind::Pointer { .. } | TypeKind::FunctionPointer(_) => {
            Some(Scalar::Integer { bits: program.target.pointer_bits(), signed: false })
        }
        _ => program.types.scalar(ty),
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Void,
    Int8,
    UInt8,
    Int16,
    UInt16,
    Int32,
    UInt32,
    Float32,
    Word,
}

/// How memory holds a value that is no aggregate.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Format {
    pub kind: Kind,
    pub big_endian: bool,
}

impl Format {
    /// That of a managed value on every target, since no program can see its bytes.
    pub const WORD: Format = Format { kind: Kind::Word, big_endian: false };
    pub const BYTE: Format = Format { kind: Kind::UInt8, big_endian: false };

    pub fn of(program: &Program, ty: TypeId) -> Format {
        let kind = match scalar_of(program, ty) {
            Some(Scalar::Integer { bits: 8, signed: true }) => Kind::Int8,
            Some(Scalar::Integer { bits: 8, .. } | Scalar::Boolean) => Kind::UInt8,
            Some(Scalar::Integer { bits: 16, signed: true }) => Kind::Int16,
            Some(Scalar::Integer { bits: 16, .. }) => Kind::UInt16,
            Some(Scalar::Integer { bits: 32, signed: true }) => Kind::Int32,
            Some(Scalar::Integer { bits: 32, .. }) => Kind::UInt32,
            Some(SINGLE) => Kind::Float32,
            Some(_) => Kind::Word,
            None if matches!(program.types[ty].kind, TypeKind::Void | TypeKind::Never) => Kind::Void,
            None => return Format::WORD,
        };
        Format { kind, big_endian: program.target.big_endian }
    }

    #[inline]
    pub fn size(self) -> usize {
        [0, 1, 1, 2, 2, 4, 4, 4, 8][self.kind as usize]
    }

    /// Reads from the start of `bytes`, if there are enough.
    #[inline(always)]
    pub fn read(self, bytes: &[u8]) -> Option<Word> {
        macro_rules! read {
            ($ty:ty) => {{
                let value = <$ty>::from_le_bytes(*bytes.first_chunk()?);
                (if self.big_endian { value.swap_bytes() } else { value }) as u64
            }};
        }
        Some(match self.kind {
            Kind::Void => 0,
            Kind::Int8 => read!(i8),
            Kind::UInt8 => read!(u8),
            Kind::Int16 => read!(i16),
            Kind::UInt16 => read!(u16),
            Kind::Int32 => read!(i32),
            Kind::UInt32 => read!(u32),
            Kind::Float32 => fold::from_memory(SINGLE, read!(u32)),
            Kind::Word => read!(i64),
        })
    }

    #[inline(always)]
    pub fn write(self, bytes: &mut [u8], word: Word) -> Option<()> {
        macro_rules! write {
            ($value:expr) => {
                *bytes.first_chunk_mut()? = if self.big_endian { $value.to_be_bytes() } else { $value.to_le_bytes() }
            };
        }
        match self.kind {
            Kind::Void => {}
            Kind::Int8 | Kind::UInt8 => write!(word as u8),
            Kind::Int16 | Kind::UInt16 => write!(word as u16),
            Kind::Int32 | Kind::UInt32 => write!(word as u32),
            Kind::Float32 => write!(fold::to_memory(SINGLE, word) as u32),
            Kind::Word => write!(word),
        }
        Some(())
    }
}
