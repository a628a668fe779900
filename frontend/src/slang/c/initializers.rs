//! Reads the initialiser of a variable, which a simulation needs as data.
//!
//! Invariant: the answer is what C would make of the text, or else `None`.

use super::constants::Reader;
use super::tokens::Tokens;
use crate::slang::Translator;
use crate::slang::declare::routines::Entity;
use smelt_tast::{Constant, Linkage, TypeId, TypeKind, fold};

/// An array that is not all zeros is held element by element.
const MOST_ELEMENTS: u64 = 1 << 24;

/// The length that an initialiser gives an array that has none.
pub fn initializer_length(text: &str) -> Option<u64> {
    if text.starts_with('"') {
        return Some(Tokens::new(text).strings().len() as u64 + 1);
    }
    let mut tokens = Tokens::new(text.strip_prefix('{')?.strip_suffix('}')?);
    let parts =
        std::iter::from_fn(|| Some(tokens.until(",")).filter(|part| !part.is_empty()).inspect(|_| _ = tokens.take()));
    Some(parts.count() as u64)
}

impl Translator<'_> {
    pub fn evaluate_initializer(&mut self, text: &str, ty: TypeId) -> Option<Constant> {
        self.read_constant(text, false, |reader| reader.initializer(ty))
    }
}

impl Reader<'_, '_, '_> {
    fn initializer(&mut self, ty: TypeId) -> Option<Constant> {
        match *self.translator.kind(ty) {
            TypeKind::Array { element, length } if self.tokens.peek().starts_with('"') => {
                let mut bytes = self.tokens.strings();
                let fits =
                    self.translator.shape(element)?.0 == 8 && (bytes.len() as u64..=MOST_ELEMENTS).contains(&length);
                fits.then(|| {
                    bytes.resize(length as usize, 0);
                    Constant::Bytes(bytes.into())
                })
            }
            TypeKind::Array { element, length } => self.list(std::iter::repeat_n(element, length as usize)),
            TypeKind::Struct(_) if !self.translator.has_bit_fields(ty) => {
                let fields: Vec<TypeId> =
                    self.translator.program.types.fields(ty).iter().map(|field| field.ty).collect();
                self.list(fields.into_iter())
            }
            _ => match self.translator.scalar(ty) {
                Some(scalar) => Some(fold::constant(scalar, self.expression()?.converted(scalar)?)),
                None if self.translator.is_pointer(ty) => self.address(),
                None => None,
            },
        }
    }

    /// The parts that it leaves out are zeros.
    fn list(&mut self, mut types: impl ExactSizeIterator<Item = TypeId>) -> Option<Constant> {
        self.tokens.expect("{")?;
        let (mut parts, mut is_zero) = (Vec::new(), true);
        while !self.tokens.eat("}") {
            let ty = types.next()?;
            let zero = self.translator.zero_constant(ty);
            // A last 0 may stand for a whole struct or array.
            let part =
                if self.tokens.ahead(1) == "}" && self.tokens.eat("0") { zero.clone() } else { self.initializer(ty)? };
            is_zero &= part == zero;
            parts.push(part);
            if self.tokens.peek() != "}" {
                self.tokens.expect(",")?;
            }
        }
        if is_zero {
            return Some(Constant::Zero);
        }
        (types.len() as u64 <= MOST_ELEMENTS).then(|| {
            parts.extend(types.map(|ty| self.translator.zero_constant(ty)));
            Constant::Aggregate(parts.into())
        })
    }

    fn address(&mut self) -> Option<Constant> {
        let start = self.tokens.position;
        while self.translator.starts_type(self.tokens.ahead(1)) && self.tokens.eat("(") {
            self.type_name()?;
        }
        if self.tokens.peek().starts_with('"') {
            return Some(Constant::CString(self.tokens.strings().into()));
        }
        let is_taken = self.tokens.eat("&");
        let Translator { entities, routines, program, .. } = &*self.translator;
        match entities.get(self.tokens.take()) {
            Some(&Entity::Routine(id)) => {
                let function = routines[id].function;
                (program.functions[function].linkage != Linkage::Import).then_some(Constant::Function(function))
            }
            Some(&Entity::Global(id)) => (is_taken || program.types.element(program.globals[id].ty).is_some())
                .then_some(Constant::Address(id, 0)),
            None => {
                self.tokens.position = start;
                let address = self.expression()?.integer()?;
                Some(self.translator.pointer_constant(address))
            }
        }
    }
}
