//! From allocated MIR to assembly. Constants and jump tables follow the code.

use super::placement::{Placed, place};
use super::{BlockId, End, Frame, Function, InstructionSet, JumpTable, Op};
use crate::Options;
use crate::assembly::{Assembly, Item, Label};
use crate::code::FrameStep;
use crate::module::Module;
use rustc_hash::FxHashMap;
use smelt_tast::Span;

pub fn emit<P: InstructionSet>(
    module: &Module,
    mut function: Function<P>,
    frame: Frame,
    options: &Options,
) -> Assembly<P::Instruction> {
    let order = place(&mut function, options.optimize);
    let variables = std::mem::take(&mut function.variables).into_iter();
    let variables = variables.filter(|(_, slot)| function.slots[*slot].is_some()).map(|(variable, slot)| {
        let offset = frame.offset(super::Place::Slot(slot)) + variable.offset as i32 - frame.size as i32;
        (variable, offset)
    });
    let count = function.blocks.rows().iter().map(|block| block.body.len() + 3).sum::<usize>();
    let (labels, items) = (function.blocks.len() as u32, Vec::with_capacity(count + 16));
    let assembly = Assembly { symbol: function.symbol, items, labels, variables: variables.collect() };
    let (constants, tables, data) = Default::default();
    let mut emitter = Emitter { module, options, frame: &frame, assembly, constants, tables, data, span: Span::NONE };
    emitter.function(&function, &order);
    emitter.finish()
}

pub struct Emitter<'a, P: InstructionSet> {
    pub module: &'a Module,
    pub options: &'a Options,
    pub frame: &'a Frame,
    assembly: Assembly<P::Instruction>,
    constants: FxHashMap<(u128, u8), Label>,
    tables: FxHashMap<BlockId, Label>,
    /// Each piece with its alignment.
    data: Vec<(u8, Vec<Item<P::Instruction>>)>,
    span: Span,
}

/// What a processor's expansion may ask.
impl<P: InstructionSet> Emitter<'_, P> {
    pub fn emit(&mut self, instruction: P::Instruction) {
        self.assembly.items.push(Item::Instruction(instruction));
    }

    /// It follows the instruction that took the step.
    pub fn step(&mut self, step: FrameStep) {
        self.assembly.items.push(Item::Frame(step));
    }

    pub fn new_label(&mut self) -> Label {
        self.assembly.labels += 1;
        Label(self.assembly.labels - 1)
    }

    pub fn bind(&mut self, label: Label) {
        self.assembly.items.push(Item::Label(label));
    }

    /// Where these 4, 8 or 16 bytes lie, aligned to their size.
    pub fn constant(&mut self, bits: u128, bytes: u8) -> Label {
        if let Some(&label) = self.constants.get(&(bits, bytes)) {
            return label;
        }
        let label = self.new_label();
        let words = (0..bytes / 4).map(|index| Item::Word((bits >> (32 * index)) as u32));
        self.data.push((bytes, std::iter::once(Item::Label(label)).chain(words).collect()));
        self.constants.insert((bits, bytes), label);
        label
    }
}

impl<P: InstructionSet> Emitter<'_, P> {
    fn function(&mut self, function: &Function<P>, order: &[Placed]) {
        self.line(function.span);
        P::prologue(self);
        for (position, &Placed { block: id, is_copy, starts_loop }) in order.iter().enumerate() {
            let block = &function.blocks[id];
            if starts_loop {
                self.assembly.items.push(Item::Align { bytes: 16, limit: 10 });
            }
            if block.cold && !function.blocks[order[position - 1].block].cold {
                self.assembly.items.push(Item::Cold);
            }
            if !is_copy {
                self.bind(Label(id.0));
            }
            for (op, span) in &block.body {
                self.line(*span);
                match op {
                    Op::Machine(op) => P::expand(self, op),
                    Op::Receive(_) => {}
                    Op::Call(call) => P::call(self, call.callee),
                    Op::Copy { to, from, .. } => P::copy(self, *to, *from),
                }
            }
            self.end(id, &block.end, block.end_span, order.get(position + 1).map(|next| next.block));
        }
    }

    fn end(&mut self, id: BlockId, end: &End<P>, span: Span, next: Option<BlockId>) {
        if matches!(end, End::Jump(to, _) if Some(*to) == next) {
            return;
        }
        self.line(span);
        match *end {
            End::Jump(to, _) => P::jump(self, Label(to.0)),
            End::Branch(ref test, [yes, no]) if Some(yes) == next => P::branch(self, test, false, Label(no.0)),
            End::Branch(ref test, [yes, no]) => {
                P::branch(self, test, true, Label(yes.0));
                if Some(no) != next {
                    P::jump(self, Label(no.0));
                }
            }
            End::Table(ref table) => {
                let from = self.table(id, table);
                P::jump_through(self, from, table.index, table.temporaries);
            }
            End::Return(_) => P::epilogue(self),
            // It also keeps the return address of a last call inside the function, for unwinders.
            End::Unreachable => self.emit(<P::Instruction as crate::assembly::Instruction>::trap()),
        }
    }

    /// The copies of a block share it.
    fn table(&mut self, block: BlockId, table: &JumpTable) -> Label {
        if let Some(&label) = self.tables.get(&block) {
            return label;
        }
        let from = self.new_label();
        let entry = |&index: &u32| Item::Distance { from, to: Label(table.targets[index as usize].0) };
        self.data.push((4, std::iter::once(Item::Label(from)).chain(table.entries.iter().map(entry)).collect()));
        self.tables.insert(block, from);
        from
    }

    fn line(&mut self, span: Span) {
        if self.options.debug && span != Span::NONE && span != self.span {
            self.span = span;
            if let Some(Item::Line(_)) = self.assembly.items.last() {
                self.assembly.items.pop();
            }
            self.assembly.items.push(Item::Line(span));
        }
    }

    fn finish(mut self) -> Assembly<P::Instruction> {
        self.data.sort_by_key(|&(alignment, _)| std::cmp::Reverse(alignment));
        if let Some(&(bytes, _)) = self.data.first() {
            self.assembly.items.push(Item::Align { bytes, limit: bytes - 1 });
        }
        self.assembly.items.extend(self.data.into_iter().flat_map(|(_, items)| items));
        self.assembly
    }
}
