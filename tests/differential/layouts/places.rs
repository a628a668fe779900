//! Paths into the values that are in scope.

use super::Writer;
use super::shapes::{Field, Kind, Shape};

#[derive(Clone)]
pub struct Place {
    /// A term that reads it.
    pub text: String,
    /// What starts a store into it.
    pub store: String,
    pub shape: Shape,
    /// Whether a `ref` can stand for it.
    pub has_address: bool,
    pub is_packed: bool,
    /// Whether its address is a plain pointer. It is not if it is volatile or may lie in the heap.
    pub is_raw: bool,
}

impl Place {
    pub fn variable(name: &str, shape: Shape) -> Place {
        let (text, store) = (name.into(), format!("{name} :="));
        Place { text, store, shape, has_address: true, is_packed: false, is_raw: true }
    }

    /// One that the program reaches through a `ref` or an object.
    pub fn indirect(name: &str, shape: Shape) -> Place {
        Place { is_raw: false, ..Place::variable(name, shape) }
    }

    /// A statement that shows its value.
    pub fn printed(&self) -> String {
        format!("printLine({})", self.shape.digest(&self.text))
    }

    fn field(&self, Field { name, shape, is_volatile, .. }: &Field, owner: Kind) -> Place {
        let (text, store) = (format!("({} {name})", self.text), format!("{} {name}:", self.text));
        let is_packed = owner == Kind::Packed || self.is_packed;
        // The accessor of a scalar answers its value.
        let has_address = !is_packed && !shape.is_scalar();
        Place { text, store, shape: shape.clone(), has_address, is_packed, is_raw: self.is_raw && !is_volatile }
    }
}

impl Writer<'_> {
    /// Every place within `place`, itself too. Each index is spelt `@`.
    fn parts_of(&self, place: Place, found: &mut Vec<Place>) {
        match &place.shape {
            Shape::Array(element, length) => {
                let text = format!("{}[@ % {length}]", place.text);
                let (store, shape) = (format!("{text} :="), (**element).clone());
                self.parts_of(Place { text, store, shape, has_address: !place.is_packed, ..place }, found);
            }
            Shape::Record(index) => {
                let record = &self.records.all[*index];
                for field in &record.fields {
                    self.parts_of(place.field(field, record.kind), found);
                }
            }
            _ => {}
        }
        found.push(place);
    }

    /// One that a plain pointer can lead to.
    pub fn raw_place(&mut self, depth: usize, shape: Option<&Shape>) -> Option<Place> {
        let place = self.place(depth, |it| it.has_address && it.is_raw && shape.is_none_or(|of| it.shape == *of))?;
        (!self.records.holds_objects(&place.shape)).then_some(place)
    }

    /// One of two records, as the ref that a call answers.
    pub fn answered_place(&mut self) -> Option<Place> {
        let first = self.place(1, |it| it.has_address && matches!(it.shape, Shape::Record(_)))?;
        let second = self.place(1, |it| it.has_address && it.shape == first.shape)?;
        let Shape::Record(index) = first.shape else { return None };
        Some(Place::indirect(
            &format!("either{index}({}, {}, {})", first.text, second.text, self.number(1)),
            first.shape,
        ))
    }

    pub fn place(&mut self, depth: usize, fits: impl Fn(&Place) -> bool) -> Option<Place> {
        // The latest variables come up most, so that one statement meets another's effects.
        let recent = if self.choices.one_in(2) { self.roots.len().saturating_sub(3) } else { 0 };
        let mut found = Vec::new();
        self.roots[recent..].iter().for_each(|root| self.parts_of(root.clone(), &mut found));
        found.retain(fits);
        let mut place = (!found.is_empty()).then(|| self.choices.pick(&found))?;
        while place.text.contains('@') {
            let index = if self.choices.one_in(2) { self.number(depth) } else { self.choices.below(9).to_string() };
            (place.text, place.store) = (place.text.replacen('@', &index, 1), place.store.replacen('@', &index, 1));
        }
        Some(place)
    }
}
