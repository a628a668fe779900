//! Smalltalk's objects in the evaluator's heap, and the way between them and plain values.
//!
//! Invariant: each class and metaclass that has instances is one TAST class, with a field for each variable.

use crate::tonel::prelude::*;
use smelt_tast::{Class, Field, FunctionId, MessageId, ObjectId, TypeId, TypeKind};
use std::sync::Arc;

/// A constant's arrays are followed this deep, which also ends a cycle.
const MAX_NESTING: usize = 4;
/// And for so many elements in all, since an array that holds another many times is copied each time.
const MAX_ELEMENTS: usize = 1 << 20;

/// The field of an `Association` that holds a class variable.
pub(super) const BINDING_VALUE: u32 = 1;

#[derive(Default)]
pub struct Objects {
    pub(super) messages: FxHashMap<MessageId, (Name, Option<Behavior>)>,
    pub(super) functions: FxHashMap<MethodId, FunctionId>,
    /// For each selector that has been performed, the block that sends it.
    pub(super) senders: FxHashMap<Name, Constant>,
    pub(super) services: Vec<Name>,
    /// The classes whose own `initialize` has started.
    pub(super) loaded: FxHashSet<ClassId>,
    types: FxHashMap<Behavior, TypeId>,
    behavior_of_type: FxHashMap<TypeId, Behavior>,
    objects: FxHashMap<Behavior, ObjectId>,
    behavior_of_object: FxHashMap<ObjectId, Behavior>,
    /// For a class, the owner of each class variable that it sees.
    visible: FxHashMap<ClassId, FxHashMap<Name, ClassId>>,
    bindings: FxHashMap<(ClassId, Name), ObjectId>,
}

pub fn boolean(value: bool) -> Constant {
    Constant::Boxed(TypeId::BOOLEAN, Arc::new(Constant::boolean(value)))
}

impl System {
    pub(super) fn map_standard_types(&mut self) -> Outcome<()> {
        let mut types = vec![
            (TypeId::NIL, "UndefinedObject"),
            (TypeId::TRUE, "True"),
            (TypeId::FALSE, "False"),
            (TypeId::SMALL_INTEGER, "SmallInteger"),
            (TypeId::INTEGER, "Integer"),
            (TypeId::FLOAT64, "Float"),
            (TypeId::CHAR32, "Character"),
            (TypeId::FUNCTION, "BlockClosure"),
        ];
        for name in ["String", "Symbol", "Array", "ByteArray"] {
            types.push((self.standard_class(name)?, name));
        }
        for (ty, name) in types {
            self.objects.behavior_of_type.insert(ty, self.classes.standard(name).instances());
        }
        Ok(())
    }

    pub(super) fn behavior_of_type(&self, ty: TypeId) -> Behavior {
        let known = self.program().types.ancestry(ty).find_map(|ty| self.objects.behavior_of_type.get(&ty));
        known.copied().unwrap_or_else(|| self.classes.standard("Object").instances())
    }

    pub(super) fn type_of(&mut self, behavior: Behavior) -> TypeId {
        if let Some(&known) = self.objects.types.get(&behavior) {
            return known;
        }
        let above = self.classes.above(behavior).map_or(TypeId::OBJECT, |above| self.type_of(above));
        let mut fields = self.program().types.fields(above).to_vec();
        fields.extend(self.classes.variables(behavior).iter().map(|it| Field::new(it.name.clone(), TypeId::ANY)));
        let kind = TypeKind::Class(Class { fields, ..Default::default() });
        let ty = self.compiler.guest().tables().1.types.declare(self.classes.title(behavior), kind, above);
        self.objects.types.insert(behavior, ty);
        self.objects.behavior_of_type.insert(ty, behavior);
        ty
    }

    pub(super) fn instantiate(&mut self, behavior: Behavior) -> ObjectId {
        let ty = self.type_of(behavior);
        let (machine, program, _) = self.parts();
        machine.instantiate(program, ty, 0)
    }

    /// The class or the metaclass as an object.
    pub(in crate::tonel) fn object_of(&mut self, behavior: Behavior) -> Constant {
        if !self.objects.objects.contains_key(&behavior) {
            let its_class =
                if behavior.is_meta { self.classes.standard("Metaclass").instances() } else { behavior.class.meta() };
            let object = self.instantiate(its_class);
            self.objects.objects.insert(behavior, object);
            self.objects.behavior_of_object.insert(object, behavior);
        }
        Constant::Object(self.objects.objects[&behavior])
    }

    pub(in crate::tonel) fn as_behavior(&self, value: &Constant) -> Option<Behavior> {
        let Constant::Object(object) = value else { return None };
        self.objects.behavior_of_object.get(object).copied()
    }

    pub(super) fn behavior_of(&mut self, value: &Constant) -> Behavior {
        let ty = self.parts().0.type_of(value);
        self.behavior_of_type(ty)
    }

    /// The class or pool that declares a class variable, as a class sees it.
    pub(in crate::tonel) fn owner_of_variable(&mut self, class: ClassId, name: &str) -> Option<ClassId> {
        let classes = &mut self.classes;
        let visible = self.objects.visible.entry(class).or_insert_with(|| {
            let farthest_first = classes.variable_scopes(class).into_iter().rev();
            let variables = |scope: ClassId| &classes.table[scope].definition.class_variables;
            farthest_first.flat_map(|scope| variables(scope).iter().map(move |it| (it.name.clone(), scope))).collect()
        });
        visible.get(name).copied()
    }

    /// The `Association` that holds a class variable.
    pub(super) fn binding(&mut self, owner: ClassId, name: &str) -> Outcome<ObjectId> {
        if let Some(&known) = self.objects.bindings.get(&(owner, name.into())) {
            return Ok(known);
        }
        let (key, binding) = (self.symbol(name)?, self.instantiate(self.classes.standard("Association").instances()));
        let (machine, program, _) = self.parts();
        machine.set_field(program, binding, 0, &key);
        self.objects.bindings.insert((owner, name.into()), binding);
        Ok(binding)
    }

    pub(in crate::tonel) fn class_variable(&mut self, owner: ClassId, name: &str) -> Constant {
        let Some(&binding) = self.objects.bindings.get(&(owner, name.into())) else { return Constant::Zero };
        let (machine, program, _) = self.parts();
        machine.field(program, binding, BINDING_VALUE)
    }

    pub(in crate::tonel) fn set_class_variable(&mut self, owner: ClassId, name: &str, value: &Constant) -> Outcome<()> {
        let binding = self.binding(owner, name)?;
        let (machine, program, _) = self.parts();
        machine.set_field(program, binding, BINDING_VALUE, value);
        Ok(())
    }

    pub(in crate::tonel) fn symbol(&mut self, text: &str) -> Outcome<Constant> {
        self.symbol_object(text).map(Constant::Object)
    }

    pub(in crate::tonel) fn string(&mut self, text: &str) -> Outcome<Constant> {
        self.compiler.guest().string(text)
    }

    pub(in crate::tonel) fn array(&mut self, elements: &[Constant]) -> Outcome<Constant> {
        self.compiler.guest().array(elements)
    }

    pub(in crate::tonel) fn object_for(&mut self, value: &Value) -> Outcome<Constant> {
        Ok(match value {
            Value::Nil | Value::Other(_) => Constant::Zero,
            Value::Boolean(truth) => boolean(*truth),
            Value::Integer(value) => self.compiler.guest().integer(value)?,
            Value::Float(value) => Constant::Boxed(TypeId::FLOAT64, Arc::new(Constant::float(*value))),
            Value::Character(code) => Constant::Boxed(TypeId::CHAR32, Arc::new(Constant::Integer((*code).into()))),
            Value::String(text) => self.string(text)?,
            Value::Symbol(text) => self.symbol(text)?,
            Value::Array(elements) => {
                let elements = elements.iter().map(|each| self.object_for(each)).collect::<Outcome<Vec<_>>>()?;
                self.array(&elements)?
            }
        })
    }

    /// What a literal says, or one of the words that a pragma may hold.
    pub(in crate::tonel) fn literal_value(&self, node: NodeId) -> Value {
        let ast = self.ast();
        match ast.form(node) {
            Form::Literal(Literal::Integer(value)) => Value::Integer(value.into()),
            Form::Literal(Literal::LargeInteger(id)) => Value::Integer(ast.large_integers[id].clone()),
            Form::Literal(Literal::Float(value)) => Value::Float(value),
            Form::Literal(Literal::Character(code)) => Value::Character(code),
            Form::Literal(Literal::String(text)) => Value::String(ast.texts[text].clone()),
            Form::Literal(Literal::Symbol(name)) => Value::Symbol(ast.symbols.name(name).clone()),
            Form::Variable(name) => match &**ast.symbols.name(name) {
                "nil" => Value::Nil,
                word @ ("true" | "false") => Value::Boolean(word == "true"),
                word => Value::Symbol(word.into()),
            },
            Form::Array(elements) | Form::Bytes(elements) => {
                Value::Array(elements.iter().map(|&each| self.literal_value(each)).collect())
            }
            _ => Value::Nil,
        }
    }

    pub(in crate::tonel) fn value_of(&mut self, object: &Constant, at: Span) -> Outcome<Value> {
        self.nested_value(object, MAX_NESTING, &mut 0, at)
    }

    fn nested_value(&mut self, object: &Constant, room: usize, copied: &mut usize, at: Span) -> Outcome<Value> {
        let class = self.behavior_of(object);
        let name = self.classes.title(class);
        let is_library = self.classes.table[class.class].is_library;
        Ok(match (object, name.as_str()) {
            (Constant::Zero, _) => Value::Nil,
            (Constant::Boxed(_, inner), _) => match **inner {
                Constant::Float(bits) => Value::Float(f64::from_bits(bits)),
                Constant::Integer(code) if name == "Character" => Value::Character(code as u32),
                _ => Value::Boolean(name == "True"),
            },
            _ if room == 0 || self.as_behavior(object).is_some() => Value::Other(name.into()),
            (_, "SmallInteger" | "Integer") if is_library => {
                self.compiler.guest().integer_of(object).map_or(Value::Nil, Value::Integer)
            }
            (_, "String") if is_library => Value::String(self.text(object, at)?),
            (_, "Symbol") if is_library => Value::Symbol(self.text(object, at)?),
            (_, "Array") if *copied > MAX_ELEMENTS => Value::Other(name.into()),
            (&Constant::Object(array), "Array") if is_library => {
                let elements = self.compiler.guest().elements(array);
                *copied += elements.len();
                Value::Array(
                    elements
                        .iter()
                        .map(|each| self.nested_value(each, room - 1, copied, at))
                        .collect::<Outcome<_>>()?,
                )
            }
            _ => match self.send(object, "asSlangValue", &[], at)? {
                same if same == *object => Value::Other(name.into()),
                plain => self.nested_value(&plain, room - 1, copied, at)?,
            },
        })
    }

    /// Of a string or a symbol.
    pub(in crate::tonel) fn text(&mut self, object: &Constant, at: Span) -> Outcome<Name> {
        self.compiler.text_of(object).map(Name::from).ok_or_else(|| self.expected("a string or a symbol", object, at))
    }

    pub(in crate::tonel) fn truth(&mut self, object: &Constant, at: Span) -> Outcome<bool> {
        [false, true]
            .into_iter()
            .find(|&truth| boolean(truth) == *object)
            .ok_or_else(|| self.expected("true or false", object, at))
    }

    /// Of any collection.
    pub(in crate::tonel) fn elements(&mut self, collection: &Constant, at: Span) -> Outcome<Vec<Constant>> {
        let is_collection = self.send(collection, "isCollection", &[], at)? == boolean(true);
        let array = if is_collection { self.send(collection, "asArray", &[], at)? } else { Constant::Zero };
        match (self.behavior_of(&array).class == self.classes.standard("Array"), array) {
            (true, Constant::Object(array)) => Ok(self.compiler.guest().elements(array)),
            _ => Err(self.expected("a collection", collection, at)),
        }
    }

    pub(in crate::tonel) fn expected(&mut self, wanted: &str, found: &Constant, at: Span) -> Stop {
        let class = self.behavior_of(found);
        let found = match self.as_behavior(found) {
            Some(behavior) => format!("the class `{}`", self.classes.title(behavior)),
            None if *found == Constant::Zero => "nil".to_owned(),
            None => format!("an instance of `{}`", self.classes.title(class)),
        };
        self.report(Diagnostic::error(at, format!("expected {wanted}, but this gives {found}")))
    }
}
