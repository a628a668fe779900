//! HIR as text, for people and golden files.
//!
//! Invariant: blocks, values and slots are numbered in the order of the text, so their ids do not show.

use super::analysis::{Graph, filled};
use super::{Access, Binary, BlockId, Condition, Edge, End, Function, Op, Order, SlotId, Type, Unary, ValueId};
use crate::module::Module;
use smelt_tast::Table;

pub fn print(module: &Module, functions: &[Function]) -> String {
    functions.iter().map(|function| Printer::new(module, function).function()).collect::<Vec<_>>().join("\n")
}

/// A cluster for Graphviz. A branch's first edge is solid, and a cold block is grey.
pub fn graph(module: &Module, function: &Function) -> String {
    let (printer, own) = (Printer::new(module, function), function.symbol.0);
    let quoted = |text: &str| format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\"").replace('\n', "\\l"));
    let mut text = format!("subgraph cluster_{own} {{\n    label={}\n", quoted(&module.symbols[function.symbol].name));
    let node = |block| format!("f{own}_b{}", printer.graph.position(block));
    for &id in &printer.graph.order {
        let block = &function.blocks[id];
        text += &format!(
            "    {} [label={}{}]\n",
            node(id),
            quoted(&printer.block(id)),
            if block.cold { ", color=grey" } else { "" }
        );
        for (index, edge) in block.end.edges().iter().enumerate() {
            let style = if index == 1 && matches!(block.end, End::Branch(..)) { " [style=dashed]" } else { "" };
            text += &format!("    {} -> {}{style}\n", node(id), node(edge.to));
        }
    }
    text + "}\n"
}

struct Printer<'a> {
    module: &'a Module,
    function: &'a Function,
    graph: Graph,
    numbers: Table<ValueId, Option<usize>>,
    slot_numbers: Table<SlotId, Option<usize>>,
    used_slots: Vec<SlotId>,
}

fn list<T>(items: impl IntoIterator<Item = T>, show: impl FnMut(T) -> String) -> String {
    items.into_iter().map(show).collect::<Vec<_>>().join(", ")
}

fn type_name(ty: Type) -> String {
    format!("{ty:?}").to_lowercase()
}

fn with_sign(name: &str, signed: bool) -> String {
    format!("{name}.{}", if signed { 's' } else { 'u' })
}

fn offset_text(offset: i32) -> String {
    if offset == 0 { String::new() } else { format!("{offset:+}") }
}

fn unary_name(unary: Unary) -> String {
    String::from(match unary {
        Unary::Negate => "negate",
        Unary::Not => "not",
        Unary::CountOnes => "count_ones",
        Unary::LeadingZeros => "leading_zeros",
        Unary::TrailingZeros => "trailing_zeros",
        Unary::SwapBytes => "swap_bytes",
        Unary::SquareRoot => "square_root",
        Unary::Extend { bits, signed } => return format!("{}{bits}", with_sign("extend", signed)),
        Unary::Truncate => "truncate",
        Unary::BitCast => "bit_cast",
        Unary::ConvertFloat => "convert_float",
        Unary::ToFloat => "to_float",
        Unary::ToInteger => "to_integer",
    })
}

fn binary_name(binary: Binary) -> String {
    match binary {
        Binary::Add => "add".into(),
        Binary::Subtract => "subtract".into(),
        Binary::Multiply => "multiply".into(),
        Binary::FloatDivide => "divide".into(),
        Binary::Divide { signed } => with_sign("divide", signed),
        Binary::Remainder { signed } => with_sign("remainder", signed),
        Binary::MultiplyHigh { signed } => with_sign("multiply_high", signed),
        Binary::And => "and".into(),
        Binary::Or => "or".into(),
        Binary::Xor => "xor".into(),
        Binary::ShiftLeft => "shift_left".into(),
        Binary::ShiftRight { signed } => with_sign("shift_right", signed),
        Binary::RotateLeft => "rotate_left".into(),
    }
}

fn condition_name(condition: Condition) -> String {
    match condition {
        Condition::Equal => "equal".into(),
        Condition::NotEqual => "not_equal".into(),
        Condition::Less { signed } => with_sign("less", signed),
        Condition::LessOrEqual { signed } => with_sign("less_or_equal", signed),
        Condition::AddOverflows { signed } => with_sign("add_overflows", signed),
        Condition::SubtractOverflows { signed } => with_sign("subtract_overflows", signed),
        Condition::MultiplyOverflows { signed } => with_sign("multiply_overflows", signed),
    }
}

impl<'a> Printer<'a> {
    fn new(module: &'a Module, function: &'a Function) -> Self {
        let graph = Graph::of(function);
        let (mut numbers, mut count) = (filled(function.values.len(), None), 0..);
        let (mut slot_numbers, mut used_slots) = (filled(function.slots.len(), None), Vec::new());
        let mut note_slot = |operand: ValueId| {
            if let Op::Slot(slot) = function.values[operand].op
                && slot_numbers[slot].is_none()
            {
                slot_numbers[slot] = Some(used_slots.len());
                used_slots.push(slot);
            }
        };
        for block in graph.order.iter().map(|&block| &function.blocks[block]) {
            block.parameters.iter().for_each(|&parameter| numbers[parameter] = count.next());
            for value in &block.body {
                function.values[*value].op.each_operand(&mut note_slot);
                results(function, value).iter().for_each(|&result| numbers[result] = count.next());
            }
            block.end.each_operand(&mut note_slot);
        }
        Printer { module, function, graph, numbers, slot_numbers, used_slots }
    }

    fn function(&self) -> String {
        let function = self.function;
        let mut text = format!("function {}", self.module.symbols[function.symbol].name);
        if !function.signature.results.is_empty() {
            text += &format!(" -> {}", list(&function.signature.results, |&(ty, _)| type_name(ty)));
        }
        text += "\n";
        for (number, slot) in self.used_slots.iter().map(|&slot| function.slots[slot]).enumerate() {
            text += &format!("    s{number}: {} bytes, aligned to {}\n", slot.size, slot.alignment);
        }
        for &id in &self.graph.order {
            text += &self.block(id);
        }
        text
    }

    fn block(&self, id: BlockId) -> String {
        let function = self.function;
        let block = &function.blocks[id];
        let cold = if block.cold { " cold" } else { "" };
        let mut text = format!("{}:{cold}\n", self.label(id, self.definitions(&block.parameters)));
        for value in &block.body {
            let results = self.definitions(results(function, value));
            let equals = if results.is_empty() { "" } else { " = " };
            text += &format!("    {results}{equals}{}\n", self.instruction(*value));
        }
        text += &format!("    {}\n", self.end(&block.end));
        text
    }

    fn definitions(&self, values: &[ValueId]) -> String {
        list(values, |&value| format!("{}: {}", self.value(value), type_name(self.function.values[value].ty)))
    }

    fn label(&self, block: BlockId, values: String) -> String {
        let number = self.graph.position(block);
        if values.is_empty() { format!("b{number}") } else { format!("b{number}({values})") }
    }

    fn values(&self, values: &[ValueId]) -> String {
        list(values, |&value| self.value(value))
    }

    fn value(&self, id: ValueId) -> String {
        let value = &self.function.values[id];
        match (&value.op, value.ty) {
            (&Op::Constant(bits), Type::F32) => format!("{:?}", f32::from_bits(bits as u32)),
            (&Op::Constant(bits), Type::F64) => format!("{:?}", f64::from_bits(bits as u64)),
            (Op::Constant(bits), _) => bits.to_string(),
            (&Op::Symbol(symbol, offset), _) => format!("@{}{}", self.module.symbols[symbol].name, offset_text(offset)),
            (&Op::Slot(slot), _) => format!("s{}", self.slot_numbers[slot].unwrap_or_default()),
            _ => self.numbers[id].map_or_else(|| format!("undefined({})", id.0), |number| format!("v{number}")),
        }
    }

    /// What follows an operation's name: its width, any order, and its address.
    fn access(&self, access: &Access) -> String {
        let order = match access.order {
            Order::Plain => "",
            Order::Volatile => " volatile",
            Order::Atomic => " atomic",
        };
        format!("{}{order} [{}{}]", access.bytes * 8, self.value(access.address), offset_text(access.offset))
    }

    fn instruction(&self, id: ValueId) -> String {
        let value = &self.function.values[id];
        match &value.op {
            Op::Supplied | Op::Constant(_) | Op::Symbol(..) | Op::Slot(_) => self.value(id),
            &Op::Unary(unary, operand) => format!("{} {}", unary_name(unary), self.value(operand)),
            &Op::Binary(binary, a, b) => format!("{} {}", binary_name(binary), self.values(&[a, b])),
            &Op::Compare(condition, a, b) => format!("{} {}", condition_name(condition), self.values(&[a, b])),
            &Op::Select(condition, a, b) => format!("select {}", self.values(&[condition, a, b])),
            &Op::ThreadLocal(symbol) => format!("thread_local @{}", self.module.symbols[symbol].name),
            Op::Load(access) if access.bytes < value.ty.bytes() => {
                with_sign("load", access.signed) + &self.access(access)
            }
            Op::Load(access) => format!("load.{}", self.access(access)),
            Op::Store(access, stored) => format!("store.{}, {}", self.access(access), self.value(*stored)),
            &Op::Copy { to, from, size } => format!("copy [{}], [{}], {size}", self.value(to), self.value(from)),
            &Op::Zero { to, size } => format!("zero [{}], {size}", self.value(to)),
            Op::CompareAndSwap(access, old, new) => {
                format!("compare_and_swap.{}, {}", self.access(access), self.values(&[*old, *new]))
            }
            Op::Fence => "fence".into(),
            Op::Call(call) => format!("call {}({})", self.value(call.callee), self.values(&call.arguments)),
        }
    }

    fn edge(&self, edge: &Edge) -> String {
        self.label(edge.to, self.values(&edge.arguments))
    }

    fn end(&self, end: &End) -> String {
        match end {
            End::Jump(edge) => format!("jump {}", self.edge(edge)),
            End::Branch(condition, edges) => {
                format!("branch {}, {}", self.value(*condition), list(edges, |edge| self.edge(edge)))
            }
            End::Switch { value, keys, edges } => {
                let cases = keys.iter().map(|&(key, edge)| format!("{key}: {}", self.edge(&edges[edge as usize])));
                let otherwise = edges.last().map(|edge| format!("else: {}", self.edge(edge)));
                format!("switch {}, {}", self.value(*value), list(cases.chain(otherwise), |case| case))
            }
            End::Return(values) => format!("return {}", self.values(values)).trim_end().into(),
            End::Unreachable => "unreachable".into(),
        }
    }
}

fn results<'a>(function: &'a Function, instruction: &'a ValueId) -> &'a [ValueId] {
    let value = &function.values[*instruction];
    match &value.op {
        Op::Call(call) => &call.results,
        _ if value.ty == Type::Void => &[],
        _ => std::slice::from_ref(instruction),
    }
}
