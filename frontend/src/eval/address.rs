//! Pointers: integers of the target's width, which a table of pages maps back to blocks.
//!
//! Invariant: addresses depend only on what the program has done. A block gets one when a pointer to it is first
//! made, with a gap on either side. One that is taken back waits long before it is given again, and meanwhile
//! remembers why it went.

use super::heap::{Heap, Role};
use super::stack::Fault;
use super::word::{BlockId, Format, Word, block_of, offset_of, reference};
use smelt_tast::{FunctionId, Target, TypeId};
use std::collections::VecDeque;
use std::sync::Arc;

/// Why an address leads nowhere. Each is the id of an empty block.
#[derive(Clone, Copy)]
pub enum Gone {
    Freed = 1,
    OutOfScope = 2,
    Collected = 3,
}

/// So many pages of each size of region wait before the first is used again.
const QUARANTINE: usize = 1 << 16;

pub struct AddressSpace {
    start: u64,
    end: u64,
    page_bits: u32,
    pages: Vec<BlockId>,
    /// The first pages of regions that have been taken back, by the logarithm of their number of pages.
    returned: [VecDeque<usize>; 32],
}

impl AddressSpace {
    pub const RESERVED_BLOCKS: BlockId = 4;

    pub fn new(target: &Target) -> AddressSpace {
        // Far from the small numbers that programs cast to pointers, and within the 47 bits that fit in a NaN.
        let (start, end, page_bits) = match target.pointer_size {
            8 => (0x5a3c << 32, 1 << 47, 10),
            4 => (0x5a3c << 16, 0xffff << 16, 6),
            _ => (0x2000, 0xff00, 3),
        };
        AddressSpace { start, end, page_bits, pages: Vec::new(), returned: Default::default() }
    }

    #[inline(always)]
    fn page(&self, address: u64) -> usize {
        (address.wrapping_sub(self.start) >> self.page_bits) as usize
    }

    /// The block at or around an address, or 0.
    #[inline(always)]
    pub fn block_at(&self, address: u64) -> BlockId {
        self.pages.get(self.page(address)).copied().unwrap_or(0)
    }

    fn page_count(&self) -> usize {
        self.page(self.end)
    }

    fn assign(&mut self, block: BlockId, size: u64, alignment: u64) -> Option<u64> {
        let gap = 1 << (self.page_bits - 2);
        let alignment = alignment.max(gap);
        let count = (alignment + size + gap).div_ceil(1 << self.page_bits).next_power_of_two() as usize;
        let quarantine = QUARANTINE.min(self.page_count() / 64);
        let waiting = self.returned.get_mut(count.ilog2() as usize)?;
        let first = if waiting.len() > (quarantine / count).max(1) { waiting.pop_front()? } else { self.pages.len() };
        let page_address = |page: usize| self.start + ((page as u64) << self.page_bits);
        if page_address(first + count) > self.end {
            return None;
        }
        let address = (page_address(first) + gap).next_multiple_of(alignment);
        self.pages.resize(self.pages.len().max(first + count), 0);
        self.pages[first..first + count].fill(block);
        Some(address)
    }

    pub fn take_back(&mut self, address: u64, why: Gone) {
        let (page, block) = (self.page(address), self.block_at(address));
        let first = page - self.pages[..page].iter().rev().take_while(|&&each| each == block).count();
        let count = self.pages[first..].iter().take_while(|&&each| each == block).count();
        self.pages[first..first + count].fill(why as BlockId);
        self.returned[count.ilog2() as usize].push_back(first);
    }
}

impl Heap {
    /// A pointer to where a ref leads. `alignment` counts only if the block has no address yet.
    pub fn address_of(&mut self, reference: Word, alignment: u32) -> Result<u64, Fault> {
        let id = block_of(reference);
        if id == 0 || id as usize >= self.blocks.len() || self.block(reference).role == Role::Freed {
            return Err(self.bad_reference(reference));
        }
        let block = &mut self.blocks[id as usize];
        if block.address == 0 {
            let shapes = if block.role == Role::Instance { &self.shapes.instances } else { &self.shapes.variables };
            let alignment = shapes.known(block.ty).map_or(0, |shape| shape.alignment).max(alignment);
            let before = self.addresses.pages.len();
            let assigned = self.addresses.assign(id, block.bytes.len() as u64, alignment.into());
            block.address =
                assigned.ok_or_else(|| Fault::invalid("out of memory: the target has no more addresses"))?;
            // A narrow target runs out of addresses long before the heap is due for a collection.
            let sixteenth = self.addresses.page_count() / 16;
            if self.addresses.pages.len() / sixteenth > before / sixteenth {
                self.threshold = 0;
            }
        }
        Ok(block.address + offset_of(reference) as u64)
    }

    /// Makes every pointer to a block dangle.
    #[inline]
    pub fn revoke(&mut self, block: BlockId, why: Gone) {
        if let Some(block) = self.blocks.get_mut(block as usize).filter(|block| block.address != 0) {
            self.addresses.take_back(std::mem::take(&mut block.address), why);
        }
    }

    /// A ref to where a pointer leads, which may be the very end of its block.
    #[inline(always)]
    pub fn locate(&self, address: u64) -> Option<Word> {
        let id = self.addresses.block_at(address);
        let block = self.blocks.get(id as usize).filter(|block| block.address != 0)?;
        let offset = address.wrapping_sub(block.address);
        (offset <= block.bytes.len() as u64).then_some(reference(id, offset as u32))
    }

    /// The rest of a block, from a pointer on.
    #[inline(always)]
    pub fn bytes_at(&self, address: u64) -> Option<&[u8]> {
        let block = self.blocks.get(self.addresses.block_at(address) as usize)?;
        block.bytes.get(address.wrapping_sub(block.address) as usize..)
    }

    #[inline(always)]
    pub fn writable_bytes_at(&mut self, address: u64) -> Option<&mut [u8]> {
        let block = self.blocks.get_mut(self.addresses.block_at(address) as usize).filter(|block| !block.read_only)?;
        block.bytes.get_mut(address.wrapping_sub(block.address) as usize..)
    }

    pub fn read(&self, address: u64, size: u64) -> Result<&[u8], Fault> {
        let bytes = if size == 0 { Some(&[][..]) } else { self.bytes_at(address) };
        bytes.and_then(|bytes| bytes.get(..size as usize)).ok_or_else(|| self.bad_pointer(address, size))
    }

    pub fn writable(&mut self, address: u64, size: u64) -> Result<&mut [u8], Fault> {
        if size > 0 && self.writable_bytes_at(address).is_none_or(|bytes| (bytes.len() as u64) < size) {
            return Err(self.bad_pointer(address, size));
        }
        Ok(&mut self.writable_bytes_at(address).unwrap_or_default()[..size as usize])
    }

    pub fn write(&mut self, address: u64, bytes: &[u8]) -> Result<(), Fault> {
        self.writable(address, bytes.len() as u64).map(|room| room.copy_from_slice(bytes))
    }

    /// The bytes before the first NUL, and `limit` at most.
    pub fn c_string(&self, address: u64, limit: u64) -> Result<&[u8], Fault> {
        let rest = self.bytes_at(address).unwrap_or_default();
        match rest.iter().take(limit as usize).position(|&byte| byte == 0) {
            Some(length) => Ok(&rest[..length]),
            None => self.read(address, limit.min(rest.len() as u64 + 1)),
        }
    }

    /// Why an access of so many bytes failed.
    #[cold]
    pub fn bad_pointer(&self, address: u64, size: u64) -> Fault {
        const FREED: BlockId = Gone::Freed as BlockId;
        const OUT_OF_SCOPE: BlockId = Gone::OutOfScope as BlockId;
        const COLLECTED: BlockId = Gone::Collected as BlockId;
        Fault::invalid(match self.addresses.block_at(address) {
            0 if address < 4096 => "use of a null pointer".into(),
            0 => format!("use of a pointer that leads nowhere (16r{address:X})"),
            FREED => "use of memory that has been freed".into(),
            OUT_OF_SCOPE => "use of a pointer to a local variable whose scope has ended".into(),
            COLLECTED => "use of a pointer into an object that was not pinned".into(),
            id => {
                let block = &self.blocks[id as usize];
                let offset = address.wrapping_sub(block.address) as i64;
                if offset >= 0 && size.saturating_add(offset as u64) <= block.bytes.len() as u64 {
                    "write to read-only memory".into()
                } else {
                    let bytes = if size == 1 { "byte" } else { "bytes" };
                    format!("access out of bounds: {size} {bytes} at offset {offset} of {}", block.description())
                }
            }
        })
    }

    /// The address of the one read-only copy of this text, or null if there is no room for it.
    pub fn text(&mut self, text: &[u8]) -> u64 {
        if let Some(&address) = self.texts.get(text) {
            return address;
        }
        let address = self.permanent(Role::Text, 0, &[text, &[0]].concat());
        self.texts.insert(Arc::from(text), address);
        address
    }

    pub fn function_address(&mut self, function: FunctionId) -> u64 {
        if let Some(&address) = self.functions.get(&function) {
            return address;
        }
        let address = self.permanent(Role::Function, function.0, &[]);
        self.functions.insert(function, address);
        address
    }

    #[inline]
    pub fn function_at(&self, address: u64) -> Option<FunctionId> {
        let block = self.block(self.locate(address)?);
        (block.role == Role::Function).then_some(FunctionId(block.detail))
    }

    pub fn permanent(&mut self, role: Role, detail: u32, bytes: &[u8]) -> u64 {
        let id = self.allocate(role, TypeId::VOID, detail, bytes.len());
        let block = &mut self.blocks[id as usize];
        block.bytes.copy_from_slice(bytes);
        (block.read_only, block.kept) = (role != Role::Raw, true);
        self.address_of(reference(id, 0), 0).unwrap_or(0)
    }

    /// The offsets in `bytes` at which a pointer into a block seems to lie, with those pointers.
    pub fn pointers_in<'a>(
        &'a self,
        bytes: &'a [u8],
        format: Format,
        step: usize,
    ) -> impl Iterator<Item = (usize, u64)> {
        let words = (0..bytes.len()).step_by(step).filter_map(move |at| Some((at, format.read(&bytes[at..])?)));
        words.filter(|&(_, address)| self.locate(address).is_some())
    }
}
