//! Memory: every object, aggregate, variable with a ref to it, and raw allocation is a block of bytes.
//!
//! Invariant: nothing here collects, and no word is trusted. A program can forge any word through a pointer or an
//! unchecked cast, so each access is checked against its block.

use super::address::AddressSpace;
use super::collect::{Holds, Watchers};
use super::shape::Shapes;
use super::stack::Fault;
use super::word::{self, BlockId, Format, Word, block_of, offset_of, reference};
use rustc_hash::FxHashMap;
use smelt_tast::{Check, FunctionId, GlobalId, Program, Target, TypeId, next_identity_hash};
use std::sync::Arc;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// Waits to be used again.
    Vacant,
    Instance,
    /// One word for each capture.
    Closure,
    Boxed,
    /// A local, or the value of an expression of aggregate type.
    Variable,
    Global,
    /// From `malloc`. It lives until it is freed.
    Raw,
    /// Was `Raw`, and stays empty for as long as a ref leads to it.
    Freed,
    /// Ends in a NUL.
    Text,
    /// Empty: it only gives a function an address.
    Function,
    /// Empty: it only gives one of C's `FILE`s an address.
    Stream,
}

pub struct Block {
    pub bytes: Vec<u8>,
    /// 0 until a pointer to it is made.
    pub address: u64,
    pub ty: TypeId,
    /// An instance's length, the id of the function or the global, or the number of the stream.
    pub detail: u32,
    pub identity_hash: u32,
    pub role: Role,
    pub read_only: bool,
    /// It lives for good.
    pub kept: bool,
    pub marked: bool,
}

/// What a block costs beyond its bytes.
pub const BLOCK_OVERHEAD: u64 = size_of::<Block>() as u64 + 16;
pub const FIRST_COLLECTION: u64 = 2 << 20;

pub struct Heap {
    pub blocks: Vec<Block>,
    pub vacant: Vec<BlockId>,
    /// The bytes of all blocks, dead ones included.
    pub used: u64,
    /// Collect before `used` passes this.
    pub threshold: u64,
    pub shapes: Shapes,
    /// What each word of a function's closures is.
    pub captures: FxHashMap<FunctionId, Vec<Holds>>,
    pub addresses: AddressSpace,
    pub watchers: Watchers,
    pub globals: FxHashMap<GlobalId, BlockId>,
    pub texts: FxHashMap<Arc<[u8]>, u64>,
    pub functions: FxHashMap<FunctionId, u64>,
    pub last_identity_hash: u32,
}

impl Heap {
    pub fn new(target: &Target) -> Heap {
        let mut heap = Heap {
            blocks: Vec::new(),
            vacant: Vec::new(),
            used: 0,
            threshold: 0,
            shapes: Shapes::default(),
            captures: FxHashMap::default(),
            addresses: AddressSpace::new(target),
            watchers: Watchers::default(),
            globals: FxHashMap::default(),
            texts: FxHashMap::default(),
            functions: FxHashMap::default(),
            last_identity_hash: 1,
        };
        // nil, and the blocks that stand at addresses which have been taken back.
        for _ in 0..AddressSpace::RESERVED_BLOCKS {
            let block = heap.allocate(Role::Vacant, TypeId::NIL, 0, 0);
            heap.keep(block);
        }
        heap
    }

    #[inline]
    pub fn has_room(&self, size: u64) -> bool {
        self.used.saturating_add(size) <= self.threshold
    }

    /// A block of zeros.
    #[inline]
    pub fn allocate(&mut self, role: Role, ty: TypeId, detail: u32, size: usize) -> BlockId {
        self.used += size as u64 + BLOCK_OVERHEAD;
        let Some(id) = self.vacant.pop() else {
            let (bytes, address, identity_hash) = (vec![0; size], 0, 0);
            let (read_only, kept, marked) = (false, false, false);
            self.blocks.push(Block { bytes, address, ty, detail, identity_hash, role, read_only, kept, marked });
            return self.blocks.len() as BlockId - 1;
        };
        let block = &mut self.blocks[id as usize];
        (block.role, block.ty, block.detail, block.identity_hash) = (role, ty, detail, 0);
        if size <= block.bytes.capacity() {
            block.bytes.resize(size, 0);
        } else {
            block.bytes = vec![0; size];
        }
        id
    }

    pub fn allocate_variable(&mut self, program: &Program, role: Role, ty: TypeId) -> Word {
        let size = self.shapes.variable(program, ty).size;
        reference(self.allocate(role, ty, 0, size as usize), 0)
    }

    pub fn keep(&mut self, block: BlockId) {
        if let Some(block) = self.blocks.get_mut(block as usize) {
            block.kept = true;
        }
    }

    /// The block that a ref or an object leads to, or else nil's.
    #[inline]
    pub fn block(&self, reference: Word) -> &Block {
        self.blocks.get(block_of(reference) as usize).unwrap_or_else(|| &self.blocks[0])
    }

    #[inline]
    pub fn type_of(&self, value: Word) -> TypeId {
        word::immediate_type(value).unwrap_or_else(|| self.block(value).ty)
    }

    /// The rest of a block, from so far past a ref.
    #[inline(always)]
    pub fn bytes(&self, reference: Word, offset: usize) -> Option<&[u8]> {
        self.blocks.get(block_of(reference) as usize)?.bytes.get(offset_of(reference) + offset..)
    }

    #[inline(always)]
    pub fn bytes_mut(&mut self, reference: Word, offset: usize) -> Option<&mut [u8]> {
        self.blocks.get_mut(block_of(reference) as usize)?.bytes.get_mut(offset_of(reference) + offset..)
    }

    #[inline(always)]
    pub fn load(&self, reference: Word, offset: usize, format: Format) -> Option<Word> {
        format.read(self.bytes(reference, offset)?)
    }

    #[inline(always)]
    pub fn store(&mut self, reference: Word, offset: usize, format: Format, word: Word) -> Option<()> {
        format.write(self.bytes_mut(reference, offset)?, word)
    }

    /// The runs may overlap. The error is the ref that has too few bytes.
    pub fn copy(&mut self, to: Word, from: Word, size: usize) -> Result<(), Word> {
        for end in [from, to] {
            self.bytes(end, size).ok_or(end)?;
        }
        let (source, start) = (offset_of(from)..offset_of(from) + size, offset_of(to));
        match self.blocks.get_disjoint_mut([block_of(to) as usize, block_of(from) as usize]) {
            Ok([to, from]) => to.bytes[start..start + size].copy_from_slice(&from.bytes[source]),
            Err(_) => self.blocks[block_of(to) as usize].bytes.copy_within(source, start),
        }
        Ok(())
    }

    /// Why an access through this ref or object failed.
    #[cold]
    pub fn bad_reference(&self, reference: Word) -> Fault {
        let block = self.block(reference);
        match block.role {
            _ if block_of(reference) == 0 => Fault::Check(Check::Nil, Check::NIL_MESSAGE.into()),
            Role::Freed => Fault::invalid("use of memory that has been freed"),
            _ => Fault::invalid(format!("access out of bounds of {}", block.description())),
        }
    }

    #[inline]
    pub fn boxed(&mut self, ty: TypeId, format: Format, word: Word) -> Word {
        word::immediate(ty, format, word).unwrap_or_else(|| {
            let value = reference(self.allocate(Role::Boxed, ty, 0, format.size()), 0);
            self.store(value, 0, format, word);
            value
        })
    }

    #[inline]
    pub fn unboxed(&self, format: Format, value: Word) -> Option<Word> {
        if value & 7 == 0 { self.load(value, 0, format) } else { Some(word::immediate_value(format, value)) }
    }

    pub fn identity_hash(&mut self, value: Word) -> u32 {
        let Some(block) = word::object(value).and_then(|id| self.blocks.get_mut(id as usize)) else { return 0 };
        if block.identity_hash == 0 {
            self.last_identity_hash = next_identity_hash(self.last_identity_hash);
            block.identity_hash = self.last_identity_hash;
        }
        block.identity_hash
    }

    pub fn shallow_copy(&mut self, value: Word) -> Word {
        if word::object(value).is_none() {
            return value;
        }
        let Block { role, ty, detail, ref bytes, .. } = *self.block(value);
        let size = bytes.len();
        let copy = reference(self.allocate(role, ty, detail, size), 0);
        self.copy(copy, value, size).map_or(word::NIL, |()| copy)
    }

    /// The error is the object that lacks some.
    pub fn copy_elements(&mut self, [to, to_start, from, from_start, count]: [Word; 5]) -> Result<(), Word> {
        let (first, size) = self.elements(to, to_start, count).ok_or(to)?;
        self.copy(first, self.elements(from, from_start, count).ok_or(from)?.0, size)
    }

    /// A ref to the first of a run of an object's elements, and the run's size, if the object has them all.
    pub fn elements(&self, object: Word, start: u64, count: u64) -> Option<(Word, usize)> {
        let block = self.block(object);
        let shape = self.shapes.instances.known(block.ty)?;
        (start.checked_add(count)? <= block.detail.into())
            .then(|| (object + shape.size_with(start), count as usize * shape.stride() as usize))
    }
}

impl Block {
    pub fn description(&self) -> String {
        let what = match self.role {
            Role::Instance | Role::Closure | Role::Boxed => "an object",
            Role::Variable => "a local variable",
            Role::Global => "a global variable",
            Role::Text => "a string literal",
            Role::Function => return "a function".into(),
            Role::Stream => return "a `FILE`".into(),
            Role::Raw | Role::Freed | Role::Vacant => "an allocation",
        };
        format!("{what} of {} byte{}", self.bytes.len(), if self.bytes.len() == 1 { "" } else { "s" })
    }
}
