//! Grows the sets from the roots until nothing changes. A function is looked at again when a set that it read grows.

use super::integers::{self, Operator};
use super::sets::{Hub, Set, Slot};
use crate::passes::optimize::constant_type;
use crate::{
    Constant, Expr, ExprKind, FunctionId, LabelId, Linkage, MessageId, ObjectBody, Primitive, Program, TypeId,
    TypeKind, place_root,
};
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::VecDeque;

/// After so many growths a bound on integers goes up in leaps.
const PATIENCE: u8 = 3;

fn set_of(program: &Program, value: &Constant) -> Set {
    match *value {
        Constant::SmallInteger(number) => Set::small(integers::bits_of_constant(number)),
        _ => constant_type(program, value).map_or(Set::unknown(), Set::only),
    }
}

#[derive(Default)]
struct Holder {
    set: Set,
    /// How often its bound on integers has grown.
    growths: u8,
    /// The slots that have all that this one has.
    followers: Vec<Slot>,
    readers: Vec<FunctionId>,
}

#[derive(Default)]
pub struct Flow {
    slots: FxHashMap<Slot, Holder>,
    links: FxHashSet<(Slot, Slot)>,
    reached: FxHashSet<FunctionId>,
    /// The messages that go to a receiver of unknown type, and the cases that the others take.
    open_messages: FxHashSet<MessageId>,
    taken: FxHashSet<(MessageId, TypeId)>,
    /// The functions that something other than a `Call` or a `Send` can call.
    pub escaping: FxHashSet<FunctionId>,
    pending: VecDeque<FunctionId>,
    queued: FxHashSet<FunctionId>,
}

impl Flow {
    pub fn of(program: &Program) -> Flow {
        let mut flow = Flow::default();
        flow.seed(program);
        while let Some(id) = flow.pending.pop_front() {
            flow.queued.remove(&id);
            let Some(body) = &program.functions[id].body else { continue };
            let result = Walk::new(&mut flow, program, id).eval(body);
            flow.add(Slot::Result(id), &result);
        }
        flow
    }

    pub fn set(&self, slot: Slot) -> Option<&Set> {
        self.slots.get(&slot).map(|holder| &holder.set)
    }

    pub fn reaches(&self, function: FunctionId) -> bool {
        self.reached.contains(&function)
    }

    /// Answers whether there were any.
    pub fn drop_idle_cases(&self, program: &mut Program) -> bool {
        let mut dropped = 0;
        for id in program.messages.ids().filter(|id| !self.open_messages.contains(id)) {
            dropped +=
                program.messages[id].cases.extract_if(.., |&mut (ty, _)| !self.taken.contains(&(id, ty))).count();
        }
        dropped > 0
    }

    fn seed(&mut self, program: &Program) {
        let exports = program.functions.iter().filter(|(_, function)| function.linkage == Linkage::Export);
        for root in exports.map(|(id, _)| id).chain(program.entry).chain(program.check_failed) {
            self.expose(program, root);
        }
        for (id, global) in program.globals.iter() {
            global.value.iter().for_each(|value| self.store(program, Slot::Global(id), global.ty, value));
        }
        program.handlers.into_iter().for_each(|chain| self.add(Slot::Global(chain), &Set::only(TypeId::NIL)));
        for object in program.objects.rows() {
            match &object.body {
                ObjectBody::Instance { class, fields, elements } => {
                    for (index, (value, field)) in fields.iter().zip(program.types.fields(*class)).enumerate() {
                        self.store(program, Slot::field(&program.types, *class, index as u32), field.ty, value);
                    }
                    if let (Some(ty), Constant::Aggregate(values)) = (program.types.element(*class), elements) {
                        values.iter().for_each(|value| self.store(program, Slot::Elements(ty), ty, value));
                    }
                }
                ObjectBody::Closure { ty, function, captures } => {
                    self.join_hub(program, Hub::Closures(*ty), *function, 0);
                    self.escaping.insert(*function);
                    for (&local, value) in program.functions[*function].captures.iter().zip(captures) {
                        let (slot, declared) =
                            (Slot::Local(*function, local), &program.functions[*function].locals[local]);
                        match declared.mutable {
                            true => self.add(slot, &Set::unknown()),
                            false => self.store(program, slot, declared.ty, value),
                        }
                    }
                }
                ObjectBody::Cell { value, .. } => self.expose_addresses(program, value),
            }
        }
    }

    fn store(&mut self, program: &Program, slot: Slot, ty: TypeId, value: &Constant) {
        self.expose_addresses(program, value);
        if program.types.is_managed(ty) {
            self.add(slot, &set_of(program, value));
        }
    }

    fn expose_addresses(&mut self, program: &Program, value: &Constant) {
        value.walk(&mut |part| {
            if let Constant::Function(function) = part {
                self.expose(program, *function);
            }
        });
    }

    /// Anyone may call this function, with anything.
    fn expose(&mut self, program: &Program, function: FunctionId) {
        self.escaping.insert(function);
        self.reach(function);
        for &parameter in &program.functions[function].parameters {
            self.add(Slot::Local(function, parameter), &Set::unknown());
        }
    }

    fn reach(&mut self, function: FunctionId) {
        if self.reached.insert(function) {
            self.queued.insert(function);
            self.pending.push_back(function);
        }
    }

    fn add(&mut self, slot: Slot, set: &Set) {
        if set.is_empty() {
            return;
        }
        // A bound that leaps takes its followers along, since they will not hear of what later fits within it.
        let mut growing = vec![(slot, set.bits)];
        while let Some((slot, bits)) = growing.pop() {
            let holder = self.slots.entry(slot).or_default();
            let is_wider = bits > holder.set.bits;
            holder.growths += u8::from(is_wider);
            if holder.set.absorb(set) || is_wider {
                let bits = bits.max(holder.set.bits);
                holder.set.bits = if holder.growths > PATIENCE { integers::widened(bits) } else { bits };
                growing.extend(holder.followers.iter().map(|&follower| (follower, holder.set.bits)));
                self.pending.extend(holder.readers.drain(..).filter(|&reader| self.queued.insert(reader)));
            }
        }
    }

    fn link(&mut self, from: Slot, to: Slot) {
        if self.links.insert((from, to)) {
            let holder = self.slots.entry(from).or_default();
            holder.followers.push(to);
            let set = holder.set.clone();
            self.add(to, &set);
        }
    }

    /// The hub's calls reach the function, and supply its parameters from `first` on.
    fn join_hub(&mut self, program: &Program, hub: Hub, function: FunctionId, first: usize) {
        self.reach(function);
        self.link(Slot::Result(function), Slot::Answered(hub));
        for (index, &parameter) in program.functions[function].parameters.iter().enumerate().skip(first) {
            self.link(Slot::Passed(hub, index), Slot::Local(function, parameter));
        }
    }
}

/// One look at one function.
pub struct Walk<'a> {
    flow: &'a mut Flow,
    program: &'a Program,
    id: FunctionId,
    left_with: FxHashMap<LabelId, Set>,
    /// The sets of the operands that have been evaluated, and whose node has not.
    operands: Vec<Set>,
    record: Option<Vec<Vec<Set>>>,
}

impl<'a> Walk<'a> {
    fn new(flow: &'a mut Flow, program: &'a Program, id: FunctionId) -> Self {
        Walk { flow, program, id, left_with: FxHashMap::default(), operands: Vec::new(), record: None }
    }

    pub fn asks_type(expr: &Expr) -> bool {
        matches!(
            expr.kind,
            ExprKind::Send { .. }
                | ExprKind::Call { .. }
                | ExprKind::IsKindOf { .. }
                | ExprKind::Narrow(_)
                | ExprKind::Primitive { primitive: Primitive::Identical, .. }
        )
    }

    /// The sets of the operands of each node that `asks_type`, in the order of `Expr::rewrite`.
    pub fn operand_sets(flow: &'a mut Flow, program: &'a Program, id: FunctionId, body: &Expr) -> Vec<Vec<Set>> {
        let mut walk = Walk { record: Some(Vec::new()), ..Walk::new(flow, program, id) };
        walk.eval(body);
        walk.record.unwrap_or_default()
    }

    fn read(&mut self, slot: Slot) -> Set {
        let holder = self.flow.slots.entry(slot).or_default();
        if holder.readers.last() != Some(&self.id) {
            holder.readers.push(self.id);
        }
        holder.set.clone()
    }

    /// Where a managed place is followed. One in a struct or behind a ref is not.
    fn slot(&self, place: &Expr) -> Option<Slot> {
        let types = &self.program.types;
        match &place.kind {
            _ if !types.is_managed(place.ty) => None,
            ExprKind::Local(local) => Some(Slot::Local(self.id, *local)),
            ExprKind::Global(global) => Some(Slot::Global(*global)),
            ExprKind::Field { base, index, .. } if types.is_managed(base.ty) => {
                Some(Slot::field(types, base.ty, *index))
            }
            ExprKind::Element { base, .. } if types.is_managed(base.ty) => Some(Slot::Elements(place.ty)),
            _ => None,
        }
    }

    fn eval(&mut self, expr: &Expr) -> Set {
        let first = self.operands.len();
        expr.each_child(|part| {
            let set = self.eval(part);
            self.operands.push(set);
        });
        let mut operands = std::mem::take(&mut self.operands);
        let set = self.node(expr, &operands[first..]);
        match &mut self.record {
            Some(record) if Self::asks_type(expr) => record.push(operands.drain(first..).collect()),
            _ => operands.truncate(first),
        }
        self.operands = operands;
        let types = &self.program.types;
        if types.is_managed(expr.ty) { set.within(types, expr.ty) } else { Set::default() }
    }

    fn node(&mut self, expr: &Expr, parts: &[Set]) -> Set {
        let (program, id) = (self.program, self.id);
        let mut set = Set::default();
        match &expr.kind {
            ExprKind::Constant(value) => {
                self.flow.expose_addresses(program, value);
                set = set_of(program, value);
            }
            ExprKind::Local(_) | ExprKind::Global(_) | ExprKind::Field { .. } | ExprKind::Element { .. } => {
                set = self.slot(expr).map_or(Set::unknown(), |slot| self.read(slot));
                if matches!(expr.kind, ExprKind::Element { .. }) {
                    set.absorb(&Set::only(TypeId::NIL));
                }
            }
            ExprKind::Let { local, .. } => self.flow.add(Slot::Local(id, *local), &parts[0]),
            ExprKind::Assign { place, .. } => {
                self.slot(place).into_iter().for_each(|slot| self.flow.add(slot, &parts[1]))
            }
            ExprKind::RefOf(place) | ExprKind::AddressOf(place) => {
                let slot = self.slot(place_root(&program.types, place));
                slot.into_iter().for_each(|slot| self.flow.add(slot, &Set::unknown()));
            }
            ExprKind::Block(_) | ExprKind::Cast(_) | ExprKind::Narrow(_) => set = parts.last().cloned().unwrap_or(set),
            ExprKind::Primitive { primitive: Primitive::Clone, .. } => set = parts[0].clone(),
            ExprKind::If { .. } | ExprKind::Switch { .. } | ExprKind::Try { .. } | ExprKind::Preprocessed { .. } => {
                parts.iter().for_each(|arm| _ = set.absorb(arm));
            }
            ExprKind::Escape { label, .. } => {
                set = self.left_with.remove(label).unwrap_or(set);
                set.absorb(&parts[0]);
            }
            ExprKind::Leave { label, .. } => _ = self.left_with.entry(*label).or_default().absorb(&parts[0]),
            ExprKind::Return(_) => self.flow.add(Slot::Result(id), &parts[0]),
            ExprKind::Call { function, .. } => {
                set = self.call(*function, parts.iter());
                set = Operator::of(program, *function)
                    .and_then(|each| each.result(program, &parts[0], &parts[1]))
                    .unwrap_or(set);
            }
            ExprKind::Send { message, .. } => set = self.send(*message, parts),
            ExprKind::Apply { callee, .. } if matches!(program.types[callee.ty].kind, TypeKind::Function(_)) => {
                set = self.through(Hub::Closures(callee.ty), &parts[1..]);
            }
            ExprKind::New { fields, .. } => {
                for (index, field) in program.types.fields(expr.ty).iter().enumerate() {
                    if program.types.is_managed(field.ty) {
                        let nil = Set::only(TypeId::NIL);
                        let value = parts[..fields.len()].get(index).unwrap_or(&nil);
                        self.flow.add(Slot::field(&program.types, expr.ty, index as u32), value);
                    }
                }
                set = Set::only(expr.ty);
            }
            ExprKind::Closure { function, captures } => {
                self.flow.join_hub(program, Hub::Closures(expr.ty), *function, 0);
                self.flow.escaping.insert(*function);
                for (&outer, &inner) in captures.iter().zip(&program.functions[*function].captures) {
                    let slots = (Slot::Local(id, outer), Slot::Local(*function, inner));
                    self.flow.link(slots.0, slots.1);
                    if program.functions[*function].locals[inner].mutable {
                        self.flow.link(slots.1, slots.0);
                    }
                }
                set = Set::only(expr.ty);
            }
            ExprKind::Box(value) => set = Set::only(value.ty),
            ExprKind::Primitive { primitive: Primitive::SmallInteger, arguments } => {
                set = Set::small(integers::bits_of(program, &arguments[0]))
            }
            _ if program.types.is_managed(expr.ty) => set = Set::unknown(),
            _ => {}
        }
        set
    }

    fn call<'s>(&mut self, function: FunctionId, arguments: impl Iterator<Item = &'s Set>) -> Set {
        let callee = &self.program.functions[function];
        self.flow.reach(function);
        for (&parameter, argument) in callee.parameters.iter().zip(arguments) {
            self.flow.add(Slot::Local(function, parameter), argument);
        }
        match self.program.types.is_managed(callee.result) {
            true if callee.linkage == Linkage::Runtime => Set::unknown(),
            true => self.read(Slot::Result(function)),
            false => Set::default(),
        }
    }

    fn through(&mut self, hub: Hub, arguments: &[Set]) -> Set {
        arguments.iter().enumerate().for_each(|(index, argument)| self.flow.add(Slot::Passed(hub, index), argument));
        self.read(Slot::Answered(hub))
    }

    fn send(&mut self, message: MessageId, arguments: &[Set]) -> Set {
        let program = self.program;
        let sent = &program.messages[message];
        if arguments[0].open {
            if self.flow.open_messages.insert(message) {
                for &(ty, function) in &sent.cases {
                    self.flow.join_hub(program, Hub::Message(message), function, 1);
                    self.flow.add(Slot::Local(function, program.functions[function].parameters[0]), &Set::only(ty));
                }
            }
            return self.through(Hub::Message(message), arguments);
        }
        let mut answers = Set::default();
        for (ty, function) in arguments[0].types.iter().filter_map(|&ty| Some((ty, sent.case(ty)?))) {
            self.flow.taken.insert((message, ty));
            let receiver = if ty == TypeId::SMALL_INTEGER { Set::small(arguments[0].bits) } else { Set::only(ty) };
            answers.absorb(&self.call(function, [&receiver].into_iter().chain(&arguments[1..])));
        }
        answers
    }
}
