//! Generates the functions that know the tags: boxing, unboxing, and the class of a value.

use super::representation::admits_immediates;
use crate::Primitive::{self, Add, And, BitCast, Equal, NotEqual, Or, RotateLeft, ShiftLeft, ShiftRight, Subtract};
use crate::heap::{self, Boxing, Record};
use crate::passes::data::build::{self, Draft, binary, cast, convert, integer, unary, with_number};
use crate::passes::data::runtime::only;
use crate::passes::data::{Lowering, voids};
use crate::{Constant, Expr, Function, Scalar, Span, TypeId, fold};

fn has_tag(bits: &Expr, mask: u64, tag: u64) -> Expr {
    with_number(with_number(bits.clone(), And, mask), Equal, tag)
}

impl Lowering<'_> {
    pub fn boxing(&self, ty: TypeId) -> Boxing {
        Boxing::of(self.source(), &self.program.target, ty)
    }

    /// The word of a narrow immediate with these bits.
    fn narrow_word(&self, ty: TypeId, bits: u64) -> u64 {
        let class = match (ty, bits) {
            (TypeId::BOOLEAN, 0) => TypeId::FALSE,
            (TypeId::BOOLEAN, _) => TypeId::TRUE,
            _ => ty,
        };
        let tag = u64::from(self.classes.index(class)) << heap::TAG_BITS | heap::NARROW_TAG;
        bits << heap::narrow_shift(&self.program.target) | tag
    }

    /// The unsigned type that holds a narrow value's bits.
    fn narrow_bits(&self, ty: TypeId) -> TypeId {
        match self.source().scalar(ty) {
            Some(Scalar::Integer { bits, .. } | Scalar::Float { bits }) => TypeId::integer(bits, false),
            _ => TypeId::UINT8,
        }
    }

    pub fn word_constant(&self, word: u64) -> Constant {
        Constant::Integer(Scalar::Integer { bits: self.program.target.pointer_bits(), signed: false }.wrap(word as i64))
    }

    /// A boxed constant as an immediate, if it can be one.
    pub fn immediate(&self, ty: TypeId, value: &Constant) -> Option<Constant> {
        let word = match (self.boxing(ty), value) {
            (Boxing::Narrow, Constant::Integer(value)) => {
                let unsigned = self.source().scalar(self.narrow_bits(ty))?;
                self.narrow_word(ty, unsigned.wrap(*value) as u64)
            }
            (Boxing::Narrow, Constant::Float(bits)) => {
                self.narrow_word(ty, fold::to_memory(Scalar::Float { bits: 32 }, *bits))
            }
            (Boxing::Narrow, _) => self.narrow_word(ty, 0),
            (Boxing::Float, Constant::Float(bits)) => {
                let word = bits.wrapping_add(heap::FLOAT_BIAS).rotate_left(heap::FLOAT_ROTATION);
                (word & heap::TAG_MASK == heap::FLOAT_TAG).then_some(word)?
            }
            _ => return None,
        };
        Some(self.word_constant(word))
    }

    fn narrow_constant(&mut self, ty: TypeId, bits: u64) -> Expr {
        Expr::constant(self.word_constant(self.narrow_word(ty, bits)), self.any_value(), Span::NONE)
    }

    /// Boxes a lowered value, whose type was `ty`.
    pub fn boxed(&mut self, value: Expr, ty: TypeId) -> Expr {
        let boxing = self.boxing(ty);
        if voids::is_empty(ty) {
            return self.narrow_constant(ty, 0);
        }
        if boxing == Boxing::Heap {
            return self.construct(ty, vec![value], None);
        }
        self.helper(("box", ty, 0), vec![value], |this| {
            let (any, word) = (this.any_value(), this.word());
            let mut draft = Draft::new(format!("box_{}", this.source()[ty].name), any);
            let value = draft.parameter("value", ty);
            if ty == TypeId::BOOLEAN {
                let (yes, no) = (this.narrow_constant(ty, 1), this.narrow_constant(ty, 0));
                return draft.answer(Expr::choose(value, yes, no, any, Span::NONE));
            }
            if boxing == Boxing::Float {
                let biased = with_number(unary(BitCast, value.clone(), word), Add, heap::FLOAT_BIAS);
                let bits = draft.declare("bits", with_number(biased, RotateLeft, heap::FLOAT_ROTATION.into()));
                let fits = has_tag(&bits, heap::TAG_MASK, heap::FLOAT_TAG);
                draft.push(build::when(fits, vec![build::answer(cast(bits, any))]));
                return draft.answer(cast(this.construct(ty, vec![value], None), any));
            }
            let unsigned = this.narrow_bits(ty);
            let bits = if this.is_float(ty) { unary(BitCast, value, unsigned) } else { convert(value, unsigned) };
            let high = with_number(convert(bits, word), ShiftLeft, heap::narrow_shift(&this.program.target).into());
            draft.answer(cast(with_number(high, Or, this.narrow_word(ty, 0)), any))
        })
    }

    fn is_float(&self, ty: TypeId) -> bool {
        matches!(self.source().scalar(ty), Some(crate::Scalar::Float { .. }))
    }

    /// The value in a box, which is a place if the box is in the heap.
    pub fn unboxed(&mut self, value: Expr, ty: TypeId) -> Expr {
        let boxing = self.boxing(ty);
        if boxing == Boxing::Heap {
            return self.object_member(value, self.locate_field(ty, 0));
        }
        self.helper(("unbox", ty, 0), vec![value], |this| {
            let mut draft = Draft::new(format!("unbox_{}", this.source()[ty].name), ty);
            let value = draft.parameter("value", this.any_value());
            let bits = cast(value.clone(), this.word());
            if boxing == Boxing::Float {
                let in_heap = this.object_member(value, this.locate_field(ty, 0));
                draft.push(build::when(has_tag(&bits, heap::TAG_MASK, 0), vec![build::answer(in_heap)]));
                let biased = with_number(bits, RotateLeft, (64 - heap::FLOAT_ROTATION).into());
                return draft.answer(unary(BitCast, with_number(biased, Subtract, heap::FLOAT_BIAS), ty));
            }
            let high = with_number(bits, ShiftRight, heap::narrow_shift(&this.program.target).into());
            draft.answer(match ty {
                TypeId::BOOLEAN => with_number(high, NotEqual, 0),
                _ if this.is_float(ty) => unary(BitCast, convert(high, TypeId::UINT32), ty),
                _ => convert(high, ty),
            })
        })
    }

    pub fn small_integer(&mut self, value: Expr) -> Expr {
        self.helper(only("small_integer"), vec![value], |this| {
            let any = this.any_value();
            let mut draft = Draft::new("small_integer", any);
            let value = convert(draft.parameter("value", this.program.target.offset_type()), this.word());
            draft.answer(cast(with_number(with_number(value, ShiftLeft, 1), Or, heap::SMALL_INTEGER_TAG), any))
        })
    }

    pub fn small_value(&mut self, value: Expr) -> Expr {
        self.helper(only("small_value"), vec![value], |this| {
            let signed = this.program.target.offset_type();
            let mut draft = Draft::new("small_value", signed);
            let bits = cast(draft.parameter("value", this.any_value()), this.word());
            draft.answer(with_number(convert(bits, signed), ShiftRight, 1))
        })
    }

    /// The index of the class of a value whose declared type is, or was, `declared`.
    pub fn class_of(&mut self, value: Expr, declared: TypeId) -> Expr {
        if admits_immediates(&self.program.types, declared) {
            self.helper(only("class_of"), vec![value], Self::write_class_of)
        } else {
            self.class_of_object(value)
        }
    }

    pub(super) fn class_index(&self, ty: TypeId) -> Expr {
        integer(self.classes.index(ty).into(), TypeId::UINT32)
    }

    fn class_of_object(&mut self, value: Expr) -> Expr {
        self.helper(only("class_of_object"), vec![value], |this| {
            let mut draft = Draft::new("class_of_object", TypeId::UINT32);
            let object = draft.parameter("object", this.any_value());
            let is_nil = binary(object.clone(), Equal, build::zero(&this.program.types, object.ty));
            let shape = this.member(object, Record::Header, "shape");
            draft.answer(Expr::choose(is_nil, this.class_index(TypeId::NIL), shape, TypeId::UINT32, Span::NONE))
        })
    }

    fn write_class_of(&mut self) -> Function {
        let mut draft = Draft::new("class_of", TypeId::UINT32);
        let value = draft.parameter("value", self.any_value());
        let bits = draft.declare("bits", cast(value.clone(), self.word()));
        let mut case =
            |mask, tag, class| draft.push(build::when(has_tag(&bits, mask, tag), vec![build::answer(class)]));
        case(heap::TAG_MASK, 0, self.class_of_object(value));
        case(heap::SMALL_INTEGER_TAG, heap::SMALL_INTEGER_TAG, self.class_index(TypeId::SMALL_INTEGER));
        if self.program.target.pointer_size == 8 {
            case(heap::FLOAT_TAG, heap::FLOAT_TAG, self.class_index(TypeId::FLOAT64));
        }
        let low = with_number(bits, And, (1 << heap::narrow_shift(&self.program.target)) - 1);
        draft.answer(convert(with_number(low, ShiftRight, heap::TAG_BITS.into()), TypeId::UINT32))
    }

    /// Whether a lowered value, whose type was `declared`, is of type `ty` or a subtype.
    pub fn is_kind_of(&mut self, value: Expr, declared: TypeId, ty: TypeId) -> Expr {
        if ty == TypeId::NIL {
            let nil = build::zero(&self.program.types, value.ty);
            return self.identical(value, nil);
        }
        let general = admits_immediates(self.source(), declared);
        self.helper(("is", ty, general.into()), vec![value], |this| {
            let mut draft = Draft::new(format!("is_{}", this.source()[ty].name), TypeId::BOOLEAN);
            let value = draft.parameter("value", this.any_value());
            if ty == TypeId::SMALL_INTEGER {
                let tag = heap::SMALL_INTEGER_TAG;
                return draft.answer(has_tag(&cast(value, this.word()), tag, tag));
            }
            let (class, range) = (this.class_of(value, declared), this.classes.range(ty));
            draft.answer(match range.len() {
                0 | 1 => with_number(class, Equal, range.start.into()),
                count => with_number(with_number(class, Subtract, range.start.into()), Primitive::Less, count as u64),
            })
        })
    }

    pub fn identical(&mut self, left: Expr, right: Expr) -> Expr {
        let ty = match (left.as_constant(), right.as_constant()) {
            (Some(one), Some(other)) => return Expr::boolean(one == other, left.span),
            (_, Some(Constant::Zero)) => left.ty,
            (Some(Constant::Zero), _) => right.ty,
            _ if left.ty == right.ty => left.ty,
            _ => self.any_value(),
        };
        binary(self.coerce(left, ty), Equal, self.coerce(right, ty))
    }
}
