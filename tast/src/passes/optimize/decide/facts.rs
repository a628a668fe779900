//! What is known of values at one point of a function.
//!
//! Invariant: two expressions with one `Value` are equal wherever both have been evaluated, and integers are equal as
//! numbers, whatever their types. Each fact is logged, so that leaving a branch takes back what it taught.

use crate::{Constant, GlobalId, Primitive, Scalar, Table, TypeId, Types, id};
use rustc_hash::FxHashMap;

id!(Value);

/// How a value was computed.
#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Key {
    Unknown,
    Integer(i128),
    Managed(Constant),
    /// Of integers. The other orderings are negations of this.
    Less(Value, Value),
    /// Of integers.
    Equal(Value, Value),
    Not(Value),
    Both(Value, Value),
    KindOf(Value, TypeId),
    Operation(Primitive, TypeId, Value, Option<Value>),
    /// An object, an index, and the state of all fields.
    Field(Value, u32, Value),
    Global(GlobalId, Value),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Range {
    pub low: i128,
    pub high: i128,
}

impl Range {
    pub const ALL: Range = Range { low: i64::MIN as i128, high: u64::MAX as i128 };

    pub fn new(low: i128, high: i128) -> Range {
        Range { low, high }
    }

    pub fn only(value: i128) -> Range {
        Range::new(value, value)
    }

    /// All that an integer, character, enum or Boolean of this type can be.
    pub fn of(types: &Types, ty: TypeId) -> Option<Range> {
        match types.scalar(ty)? {
            Scalar::Boolean => Some(Range::new(0, 1)),
            Scalar::Integer { bits, signed: true } => Some(Range::new(-(1 << (bits - 1)), (1 << (bits - 1)) - 1)),
            Scalar::Integer { bits, signed: false } => Some(Range::new(0, (1 << bits) - 1)),
            Scalar::Float { .. } => None,
        }
    }

    pub fn contains(self, inner: Range) -> bool {
        self.low <= inner.low && inner.high <= self.high
    }

    pub fn hull(self, other: Range) -> Range {
        Range::new(self.low.min(other.low), self.high.max(other.high))
    }

    pub fn single(self) -> Option<i128> {
        (self.low == self.high).then_some(self.low)
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Known {
    pub range: Range,
    /// A managed value is nil or a kind of this.
    pub kind: TypeId,
}

enum Change {
    Known(Value, Known),
    Slot(usize, Value),
}

pub struct Facts {
    keys: Table<Value, Key>,
    known: Table<Value, Known>,
    values: FxHashMap<Key, Value>,
    /// The present value of each local, and the present state of each kind of memory.
    slots: Vec<Value>,
    log: Vec<Change>,
    /// Each slot that was ever written, in order.
    journal: Vec<usize>,
}

#[derive(Clone, Copy)]
pub struct Mark {
    log: usize,
    journal: usize,
}

impl Facts {
    pub fn new(slots: usize) -> Facts {
        // Growing costs more than room that is never used.
        let room = 8 * slots + 128;
        let (keys, known) = (Table::with_capacity(room), Table::with_capacity(room));
        let values = FxHashMap::with_capacity_and_hasher(room / 2, Default::default());
        let mut facts =
            Facts { keys, known, values, slots: Vec::new(), log: Vec::with_capacity(room), journal: Vec::new() };
        facts.slots = (0..slots).map(|_| facts.fresh()).collect();
        facts
    }

    pub fn fresh(&mut self) -> Value {
        self.keys.push(Key::Unknown);
        self.known.push(Known { range: Range::ALL, kind: TypeId::UNTYPED })
    }

    pub fn value(&mut self, key: Key) -> Value {
        if let Some(&value) = self.values.get(&key) {
            return value;
        }
        let value = self.fresh();
        if let Key::Integer(number) = key {
            self.known[value].range = Range::only(number);
        }
        self.keys[value] = key.clone();
        self.values.insert(key, value);
        value
    }

    pub fn key(&self, value: Value) -> &Key {
        &self.keys[value]
    }

    pub fn range(&self, value: Value) -> Range {
        self.known[value].range
    }

    pub fn kind(&self, value: Value) -> TypeId {
        self.known[value].kind
    }

    fn update(&mut self, value: Value, known: Known) {
        if self.known[value] != known {
            self.log.push(Change::Known(value, std::mem::replace(&mut self.known[value], known)));
        }
    }

    /// A contradiction means that the code is dead, and is ignored.
    pub fn narrow(&mut self, value: Value, to: Range) {
        let known = self.known[value];
        let range = Range::new(known.range.low.max(to.low), known.range.high.min(to.high));
        if range.low <= range.high {
            self.update(value, Known { range, ..known });
        }
    }

    pub fn narrow_kind(&mut self, types: &Types, value: Value, kind: TypeId) {
        if kind != self.kind(value) && types.is_subtype(kind, self.kind(value)) {
            self.update(value, Known { kind, ..self.known[value] });
        }
    }

    pub fn is_nil(&mut self, value: Value) -> Value {
        self.value(Key::KindOf(value, TypeId::NIL))
    }

    /// Whether this Boolean is known to be true or false here.
    pub fn truth(&mut self, types: &Types, value: Value) -> Option<bool> {
        if let Some(known) = self.range(value).single() {
            return Some(known != 0);
        }
        match self.keys[value] {
            Key::Not(inner) => self.truth(types, inner).map(|truth| !truth),
            Key::Less(left, right) => {
                let (one, other) = (self.range(left), self.range(right));
                let converse = self.value(Key::Less(right, left));
                let never = left == right || one.low >= other.high || self.range(converse) == Range::only(1);
                if never { Some(false) } else { (one.high < other.low).then_some(true) }
            }
            Key::Equal(left, right) => {
                let (one, other) = (self.range(left), self.range(right));
                let always = left == right || one == other && one.single().is_some();
                if always { Some(true) } else { (one.high < other.low || other.high < one.low).then_some(false) }
            }
            Key::KindOf(object, asked) => {
                let (kind, is_nil) = (self.kind(object), self.is_nil(object));
                let of_nil = types.is_subtype(TypeId::NIL, asked);
                let of_others = match types.is_subtype(kind, asked) {
                    true => Some(true),
                    false => (asked == TypeId::NIL || !types.is_subtype(asked, kind)).then_some(false),
                };
                match self.range(is_nil).single() {
                    _ if kind == TypeId::NIL => Some(of_nil),
                    Some(0) => of_others,
                    Some(_) => Some(of_nil),
                    None => of_others.filter(|&truth| truth == of_nil),
                }
            }
            _ => None,
        }
    }

    pub fn assume(&mut self, types: &Types, value: Value, truth: bool) {
        // Each link of a chain of `&&` assumes all those before it.
        const DEEPEST: u32 = 32;
        self.assume_within(types, value, truth, DEEPEST)
    }

    fn assume_within(&mut self, types: &Types, value: Value, truth: bool, depth: u32) {
        let known = Range::only(truth.into());
        if self.range(value) == known {
            return;
        }
        self.narrow(value, known);
        let Some(depth) = depth.checked_sub(1) else { return };
        match (&self.keys[value], truth) {
            (&Key::Not(inner), _) => self.assume_within(types, inner, !truth, depth),
            (&Key::Both(first, second), true) => {
                self.assume_within(types, first, true, depth);
                self.assume_within(types, second, true, depth);
            }
            (&Key::Less(left, right), true) => self.order(left, right, 1),
            (&Key::Less(left, right), false) => self.order(right, left, 0),
            (&Key::Equal(left, right), true) => {
                self.order(left, right, 0);
                self.order(right, left, 0);
            }
            (&Key::Equal(left, right), false) => {
                let Range { low, high } = self.range(left);
                if let Some(not) = self.range(right).single() {
                    self.narrow(left, Range::new(low + i128::from(low == not), high - i128::from(high == not)));
                }
            }
            (&Key::KindOf(object, kind), _) => {
                if truth {
                    self.narrow_kind(types, object, kind);
                }
                if truth != types.is_subtype(TypeId::NIL, kind) {
                    let is_nil = self.is_nil(object);
                    self.narrow(is_nil, Range::only(0));
                }
            }
            _ => {}
        }
    }

    /// Takes it that `lesser + gap <= greater`.
    fn order(&mut self, lesser: Value, greater: Value, gap: i128) {
        self.narrow(lesser, Range::new(i128::MIN, self.range(greater).high - gap));
        self.narrow(greater, Range::new(self.range(lesser).low + gap, i128::MAX));
    }

    pub fn slot(&self, slot: usize) -> Value {
        self.slots[slot]
    }

    /// Gives a variable its first value, which nothing outside its scope will ask for.
    pub fn declare(&mut self, slot: usize, value: Value) {
        self.slots[slot] = value;
    }

    pub fn write(&mut self, slot: usize, value: Value) {
        self.journal.push(slot);
        self.set(slot, value);
    }

    fn set(&mut self, slot: usize, value: Value) {
        self.log.push(Change::Slot(slot, std::mem::replace(&mut self.slots[slot], value)));
    }

    pub fn mark(&self) -> Mark {
        Mark { log: self.log.len(), journal: self.journal.len() }
    }

    /// Goes back to `mark`, to take another path from there.
    pub fn undo(&mut self, mark: Mark) {
        for change in self.log.drain(mark.log..).rev() {
            match change {
                Change::Known(value, known) => self.known[value] = known,
                Change::Slot(slot, value) => self.slots[slot] = value,
            }
        }
    }

    /// Goes to where the paths from `mark` meet.
    pub fn join(&mut self, mark: Mark) {
        self.undo(mark);
        let mut written = self.journal.split_off(mark.journal);
        written.sort_unstable();
        written.dedup();
        for slot in written {
            let unknown = self.fresh();
            self.write(slot, unknown);
        }
    }
}
