//! Lays constants out as bytes and pointers.

use super::{LARGEST_REACH, Lowering};
use crate::machine::Format;
use crate::module::{Data, Origin, Pointer, SymbolId, SymbolKind};
use smelt_tast::layout::Layout;
use smelt_tast::{Constant, GlobalId, Linkage, Span, TypeId, fold};

const LARGEST_COFF_ALIGNMENT: u64 = 8192;

impl Data {
    fn write(&mut self, offset: u64, bytes: &[u8]) {
        let end = offset as usize + bytes.len();
        self.bytes.resize(self.bytes.len().max(end), 0);
        self.bytes[offset as usize..end].copy_from_slice(bytes);
    }

    fn point(&mut self, offset: u64, symbol: SymbolId, addend: u64) {
        self.write(offset, &[0; 8]);
        self.pointers.push(Pointer { offset, symbol, addend: addend as i64 });
    }
}

impl Lowering<'_> {
    pub fn define_global(&mut self, id: GlobalId, symbol: SymbolId) {
        let global = &self.program.globals[id];
        let mut layout = self.layout(global.ty, global.span);
        layout.alignment = layout.alignment.max(global.qualifiers.alignment.into());
        if global.linkage == Linkage::Export && self.program.types.element(global.ty).is_some() {
            layout.alignment = layout.alignment.max(self.program.target.array_alignment(layout.size));
        }
        let value = global.value.as_ref().unwrap_or(&Constant::Zero);
        if !(global.thread_local && self.emulates_thread_locals()) {
            let read_only = global.qualifiers.constant && !global.thread_local;
            return self.define(symbol, layout, read_only, (value, global.ty), global.span);
        }
        // libgcc's record: the size, the alignment, room for an index, and what each thread's copy starts as.
        let mut record = self.blank(symbol, Layout { size: 32, alignment: 8 }, false, global.span);
        record.write(0, &layout.size.max(1).to_le_bytes());
        record.write(8, &layout.alignment.to_le_bytes());
        if *value != Constant::Zero {
            record.point(24, self.constant_symbol(value, global.ty, global.span), 0);
        }
        self.module.data.push(record);
    }

    /// Data that holds this value, and that nothing may write.
    pub fn constant_symbol(&mut self, value: &Constant, ty: TypeId, span: Span) -> SymbolId {
        let key = (ty, value.clone());
        if let Some(&known) = self.symbols.constants.get(&key) {
            return known;
        }
        let symbol = self.local_symbol("constant", SymbolKind::Data, Origin::Generated);
        self.symbols.constants.insert(key, symbol);
        let layout = self.layout(ty, span);
        // Zeros take no room in the file unless they are read-only.
        self.define(symbol, layout, *value != Constant::Zero, (value, ty), span);
        symbol
    }

    /// The symbol and the offset that a constant points at, if it is such a pointer.
    pub fn target_of(&mut self, value: &Constant) -> Option<(SymbolId, u64)> {
        match value {
            &Constant::Function(function) => Some((self.function_symbol(function), 0)),
            &Constant::Address(global, offset) => Some((self.global_symbol(global), offset)),
            Constant::CString(text) => {
                let key = (TypeId::VOID, value.clone());
                let symbol = self.symbols.constants.get(&key).copied().unwrap_or_else(|| {
                    let symbol = self.local_symbol("string", SymbolKind::Data, Origin::Generated);
                    let layout = Layout { size: text.len() as u64 + 1, alignment: 1 };
                    self.define(symbol, layout, true, (&Constant::Bytes(text.clone()), TypeId::VOID), Span::NONE);
                    self.symbols.constants.insert(key, symbol);
                    symbol
                });
                Some((symbol, 0))
            }
            _ => None,
        }
    }

    /// The bits of a constant that is no aggregate and points at no symbol.
    pub fn bits_of(&mut self, value: &Constant, ty: TypeId, span: Span) -> u64 {
        if let Constant::Named(name) = value {
            self.refuse(span, &format!("`{name}`, which only a C header defines"));
        }
        let word = fold::word(value).unwrap_or(0);
        self.program.types.scalar(ty).map_or(word, |scalar| fold::to_memory(scalar, word))
    }

    fn blank(&mut self, symbol: SymbolId, layout: Layout, read_only: bool, span: Span) -> Data {
        self.data_size = self.data_size.saturating_add(layout.size);
        if self.data_size > LARGEST_REACH {
            self.refuse(span, "globals that come near 2 GB together");
        }
        if self.module.machine.format == Format::Coff && layout.alignment > LARGEST_COFF_ALIGNMENT {
            self.refuse(span, "a global that is aligned beyond 8192 bytes on Windows");
        }
        let (size, alignment) = (layout.size.max(1), layout.alignment);
        Data { symbol, size, alignment, read_only, bytes: Vec::new(), pointers: Vec::new() }
    }

    fn define(&mut self, symbol: SymbolId, layout: Layout, read_only: bool, value: (&Constant, TypeId), span: Span) {
        let mut data = self.blank(symbol, layout, read_only, span);
        if self.refusal.is_none() {
            self.place(&mut data, 0, value.0, value.1, span);
        }
        self.module.data.push(data);
    }

    fn place(&mut self, data: &mut Data, offset: u64, value: &Constant, ty: TypeId, span: Span) {
        let types = &self.program.types;
        match value {
            Constant::Zero | Constant::Integer(0) | Constant::Float(0) => {}
            Constant::Bytes(bytes) => {
                if let Some(last) = bytes.iter().rposition(|&byte| byte != 0) {
                    data.write(offset, &bytes[..=last]);
                }
            }
            Constant::Member(index, part) => self.place(data, offset, part, types.fields(ty)[*index as usize].ty, span),
            Constant::Aggregate(parts) => match types.element(ty) {
                Some(element) => {
                    let size = self.layout(element, span).size;
                    for (index, part) in parts.iter().enumerate() {
                        self.place(data, offset + index as u64 * size, part, element, span);
                    }
                }
                None => {
                    let record = self.record(ty);
                    for ((part, field), start) in parts.iter().zip(types.fields(ty)).zip(&record.offsets) {
                        self.place(data, offset + start, part, field.ty, span);
                    }
                }
            },
            &Constant::Address(global, _) if self.program.globals[global].thread_local => {
                self.refuse(span, "data that starts out with the address of a thread-local variable");
            }
            _ => match self.target_of(value) {
                Some((symbol, addend)) => data.point(offset, symbol, addend),
                None => {
                    let bits = self.bits_of(value, ty, span);
                    data.write(offset, &bits.to_le_bytes()[..self.shape(ty).bytes.into()]);
                }
            },
        }
    }
}
