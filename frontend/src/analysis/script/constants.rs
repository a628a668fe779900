//! Moves values between Rust and the evaluator's heap.

use crate::analysis::prelude::*;
use num_bigint::{BigInt, Sign};
use num_traits::ToPrimitive;
use smelt_tast::Global;
use std::sync::Arc;

#[derive(Default)]
pub(in crate::analysis) struct Constants {
    symbols: FxHashMap<Symbol, ObjectId>,
    symbol_of: FxHashMap<ObjectId, Symbol>,
    /// The symbol literals in the user's code.
    pub users_symbols: FxHashSet<Symbol>,
    /// Globals that no name may assign. Those that hold managed values cannot be read-only data as well.
    pub frozen: FxHashSet<smelt_tast::GlobalId>,
}

pub(in crate::analysis) fn boxed(ty: TypeId, value: Constant) -> Constant {
    Constant::Boxed(ty, Arc::new(value))
}

/// A constant of an integer type, or the box of one.
pub(in crate::analysis) fn word(value: &Constant) -> Option<i64> {
    match value {
        Constant::Integer(value) | Constant::SmallInteger(value) => Some(*value),
        Constant::Boxed(_, value) => word(value),
        _ => None,
    }
}

impl Compiler {
    pub(in crate::analysis) fn zero(&self, ty: TypeId, span: Span) -> Expr {
        let value = match self.program.types.scalar(ty) {
            Some(Scalar::Float { .. }) => Constant::float(0.0),
            Some(_) => Constant::Integer(0),
            None => Constant::Zero,
        };
        Expr::constant(value, ty, span)
    }

    pub(in crate::analysis) fn nil(&self, span: Span) -> Expr {
        Expr::constant(Constant::Zero, TypeId::NIL, span)
    }

    pub(in crate::analysis) fn size(&self, value: usize, span: Span) -> Expr {
        Expr::integer(value as i64, self.program.target.size_type(), span)
    }

    /// A managed constant, with the type that it really has.
    pub(in crate::analysis) fn exact(&self, value: Constant, span: Span) -> Expr {
        match value {
            Constant::Boxed(ty, value) => Expr::constant(Arc::unwrap_or_clone(value), ty, span),
            value => {
                let ty = self.machine.type_of(&value);
                let is_integer = self.program.types.is_subtype(ty, TypeId::INTEGER);
                Expr::constant(value, if is_integer { TypeId::INTEGER } else { ty }, span)
            }
        }
    }

    /// Gives a managed constant, other than nil, the type that it really has.
    pub(in crate::analysis) fn sharpen(&self, value: Expr) -> Expr {
        match value.kind {
            ExprKind::Constant(constant) if constant != Constant::Zero && self.program.types.is_managed(value.ty) => {
                self.exact(constant, value.span)
            }
            _ => value,
        }
    }

    pub(in crate::analysis) fn constant_object(&self, value: &Expr) -> Option<ObjectId> {
        match value.as_constant()? {
            Constant::Object(object) => Some(*object),
            _ => None,
        }
    }

    pub(in crate::analysis) fn constant_function(&self, value: &Expr) -> Option<FunctionId> {
        self.machine.function_of(self.constant_object(value)?)
    }

    pub(in crate::analysis) fn integer_object(&mut self, value: &BigInt) -> Outcome<Constant> {
        if let Some(small) = value.to_i64().filter(|small| self.program.target.small_integers().contains(small)) {
            return Ok(Constant::SmallInteger(small));
        }
        let class = self.standard_type("LargeInteger")?;
        let (sign, digits) = value.to_u32_digits();
        let object = self.instantiate(class, digits.len());
        self.machine.set_field(&self.program, object, 0, &Constant::boolean(sign == Sign::Minus));
        for (index, digit) in digits.into_iter().enumerate() {
            self.machine.set_element(&self.program, object, index, &Constant::Integer(digit.into()));
        }
        Ok(Constant::Object(object))
    }

    /// The value of a constant `Integer`, fixed-width integer, character or enum.
    pub(in crate::analysis) fn constant_integer(&mut self, value: &Expr) -> Option<BigInt> {
        match (value.as_constant()?.clone(), self.program.types.scalar(value.ty)) {
            (Constant::Integer(value), Some(Scalar::Integer { signed: false, .. })) => Some((value as u64).into()),
            (Constant::Integer(value), Some(Scalar::Integer { .. })) | (Constant::SmallInteger(value), _) => {
                Some(value.into())
            }
            (Constant::Object(object), _) if value.ty == TypeId::INTEGER => {
                let negative = word(&self.machine.field(&self.program, object, 0)) == Some(1);
                let digits = self.elements(object).iter().filter_map(word).map(|digit| digit as u32).collect();
                Some(BigInt::new(if negative { Sign::Minus } else { Sign::Plus }, digits))
            }
            _ => None,
        }
    }

    pub(in crate::analysis) fn instantiate(&mut self, class: TypeId, length: usize) -> ObjectId {
        self.classes.info_mut(class).sealed = true;
        self.machine.instantiate(&self.program, class, length)
    }

    /// An instance of a library class, with the fields named.
    pub(in crate::analysis) fn standard_object(
        &mut self,
        class: &str,
        fields: &[(&str, Constant)],
    ) -> Outcome<ObjectId> {
        let class = self.standard_type(class)?;
        let object = self.instantiate(class, 0);
        for (name, value) in fields {
            self.set_field(object, name, value);
        }
        Ok(object)
    }

    pub(in crate::analysis) fn field_index(&self, class: TypeId, name: &str) -> u32 {
        let position = self.program.types.fields(class).iter().position(|field| *field.name == *name);
        position.unwrap_or_else(|| panic!("the library's `{}` has a field `{name}`", self.type_name(class))) as u32
    }

    pub(in crate::analysis) fn class_of(&self, object: ObjectId) -> TypeId {
        self.machine.type_of(&Constant::Object(object))
    }

    pub(in crate::analysis) fn field(&mut self, object: ObjectId, name: &str) -> Constant {
        let index = self.field_index(self.class_of(object), name);
        self.machine.field(&self.program, object, index)
    }

    pub(in crate::analysis) fn set_field(&mut self, object: ObjectId, name: &str, value: &Constant) {
        let index = self.field_index(self.class_of(object), name);
        self.machine.set_field(&self.program, object, index, value);
    }

    pub(in crate::analysis) fn elements(&mut self, object: ObjectId) -> Vec<Constant> {
        (0..self.machine.length(object)).map(|index| self.machine.element(&self.program, object, index)).collect()
    }

    /// The elements of any collection.
    pub(in crate::analysis) fn collection_elements(
        &mut self,
        collection: Constant,
        span: Span,
    ) -> Outcome<Vec<Constant>> {
        let class = self.machine.type_of(&collection);
        let array = if self.is_library_subtype(class, "Array") {
            collection
        } else if self.is_library_subtype(class, "Collection") {
            self.perform(collection, "asArray", &[], span)?
        } else {
            return self.fail(span, format!("expected a collection, but this is `{}`", self.type_name(class)));
        };
        match array {
            Constant::Object(array) if self.program.types.element(self.class_of(array)) == Some(TypeId::ANY) => {
                Ok(self.elements(array))
            }
            _ => self.fail(span, "`asArray` did not answer an `Array`"),
        }
    }

    pub(in crate::analysis) fn array_object(&mut self, elements: &[Constant]) -> Outcome<Constant> {
        let class = self.standard_type("Array")?;
        let array = self.instantiate(class, elements.len());
        for (index, element) in elements.iter().enumerate() {
            self.machine.set_element(&self.program, array, index, element);
        }
        Ok(Constant::Object(array))
    }

    fn bytes_object(&mut self, class: &str, text: &str) -> Outcome<ObjectId> {
        let class = self.standard_type(class)?;
        self.classes.info_mut(class).sealed = true;
        Ok(self.machine.instantiate_bytes(&self.program, class, text.as_bytes()))
    }

    pub(in crate::analysis) fn string_object(&mut self, text: &str) -> Outcome<Constant> {
        self.bytes_object("String", text).map(Constant::Object)
    }

    pub(in crate::analysis) fn string(&mut self, text: &str, span: Span) -> Outcome<Expr> {
        let object = self.string_object(text)?;
        Ok(self.exact(object, span))
    }

    pub(in crate::analysis) fn symbol_instance(&mut self, symbol: Symbol) -> Outcome<ObjectId> {
        // Loading the class may itself need this symbol.
        self.standard_type("StringSymbol")?;
        if let Some(&object) = self.constants.symbols.get(&symbol) {
            return Ok(object);
        }
        let object = self.bytes_object("StringSymbol", &self.name(symbol))?;
        self.constants.symbols.insert(symbol, object);
        self.constants.symbol_of.insert(object, symbol);
        Ok(object)
    }

    pub(in crate::analysis) fn symbol_value(&mut self, symbol: Symbol) -> Outcome<Constant> {
        self.symbol_instance(symbol).map(Constant::Object)
    }

    pub(in crate::analysis) fn as_symbol(&self, value: &Constant) -> Option<Symbol> {
        let Constant::Object(object) = value else { return None };
        self.constants.symbol_of.get(object).copied()
    }

    /// The text of a string or a symbol.
    pub(in crate::analysis) fn as_text(&self, value: &Constant) -> Option<String> {
        let &Constant::Object(object) = value else { return None };
        let is_text = self.program.types.element(self.class_of(object)) == Some(TypeId::CHAR8);
        is_text.then(|| String::from_utf8_lossy(self.machine.bytes(object)).into_owned())
    }

    pub(in crate::analysis) fn c_string(&self, text: &str, span: Span) -> Expr {
        Expr::constant(Constant::CString(text.as_bytes().into()), TypeId::C_STRING, span)
    }

    /// A global that starts with a constant's value, as a place.
    pub(in crate::analysis) fn new_global(
        &mut self,
        name: Name,
        value: Expr,
        mutable: bool,
        mut qualifiers: Qualifiers,
    ) -> Expr {
        let (ty, span) = (value.ty, value.span);
        qualifiers.constant = !mutable && !self.program.types.holds_managed(ty);
        let value = value.as_constant().cloned();
        let linkage = Default::default();
        let global =
            self.program.globals.push(Global { name, span, ty, qualifiers, linkage, thread_local: false, value });
        if !mutable {
            self.constants.frozen.insert(global);
        }
        Expr::new(ExprKind::Global(global), ty, span)
    }
}
