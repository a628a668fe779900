//! Allocation, `mem*` and `str*`.

use super::Foreign;
use crate::eval::address::Gone;
use crate::eval::heap::Role;
use crate::eval::stack::Fault;
use crate::eval::steps;
use crate::eval::word::{Word, block_of, offset_of, reference};
use smelt_tast::TypeId;

impl Foreign<'_> {
    fn allocate(&mut self, size: u64, alignment: u64) -> Result<Word, Fault> {
        // No machine has so much, so C answers null too.
        if size >> (self.program.target.pointer_bits() - 1).min(47) != 0 || !alignment.is_power_of_two() {
            return Ok(0);
        }
        let alignment = u32::try_from(alignment).map_err(|_| Fault::OutOfMemory)?;
        self.machine.make_room(size)?;
        let heap = &mut self.machine.heap;
        let block = heap.allocate(Role::Raw, TypeId::VOID, alignment, size as usize);
        heap.keep(block);
        heap.address_of(reference(block, 0), alignment)
    }

    /// Frees an allocation, and answers what it held.
    fn release(&mut self, address: u64) -> Result<Vec<u8>, Fault> {
        if address == 0 {
            return Ok(Vec::new());
        }
        let heap = &mut self.machine.heap;
        let start = heap.locate(address).filter(|&found| offset_of(found) == 0 && heap.block(found).role == Role::Raw);
        let Some(id) = start.map(block_of) else {
            let again = heap.addresses.block_at(address) == Gone::Freed as u32;
            let what =
                if again { "memory that has already been freed" } else { "a pointer that `malloc` did not give" };
            return Err(Fault::invalid(format!("`{}` of {what}", self.name)));
        };
        heap.revoke(id, Gone::Freed);
        let block = &mut heap.blocks[id as usize];
        (block.role, block.kept) = (Role::Freed, false);
        heap.used = heap.used.saturating_sub(block.bytes.len() as u64);
        Ok(std::mem::take(&mut block.bytes))
    }

    pub(super) fn memory(&mut self) -> Result<Option<Word>, Fault> {
        let found_at = |start: Word, index: Option<usize>| index.map_or(0, |index| start + index as Word);
        let touched = match self.name {
            "malloc" => self.argument(0)?,
            "memcpy" | "memmove" | "memset" | "memcmp" | "memchr" => self.argument(2)?,
            _ => 0,
        };
        self.machine.spend(steps::of_bytes(touched.min(self.machine.limits.memory)));
        let heap = &self.machine.heap;
        Ok(Some(match self.name {
            "malloc" => self.allocate(self.argument(0)?, 1)?,
            "calloc" => self.allocate(self.argument(0)?.saturating_mul(self.argument(1)?), 1)?,
            "aligned_alloc" => self.allocate(self.argument(1)?, self.argument(0)?)?,
            "free" => self.release(self.argument(0)?).map(|_| 0)?,
            "realloc" => {
                let [old, size] = self.arguments()?;
                let new = self.allocate(size, 1)?;
                if new != 0 {
                    let bytes = self.release(old)?;
                    self.machine.heap.write(new, &bytes[..bytes.len().min(size as usize)])?;
                }
                new
            }
            "memcpy" | "memmove" => {
                let [to, from, size] = self.arguments()?;
                if self.name == "memcpy" && to != from && to.abs_diff(from) < size {
                    heap.read(from, size).and(heap.read(to, size))?;
                    return Err(Fault::invalid("`memcpy` of runs that overlap, which needs `memmove`"));
                }
                let bytes = heap.read(from, size)?.to_vec();
                self.machine.heap.write(to, &bytes).map(|()| to)?
            }
            "memset" => {
                let [to, byte, size] = self.arguments()?;
                self.machine.heap.writable(to, size)?.fill(byte as u8);
                to
            }
            "memcmp" => {
                let [left, right, size] = self.arguments()?;
                heap.read(left, size)?.cmp(heap.read(right, size)?) as Word
            }
            "memchr" => {
                let [start, byte, size] = self.arguments()?;
                found_at(start, heap.read(start, size)?.iter().position(|&each| each == byte as u8))
            }
            "strlen" => self.string(0)?.len() as Word,
            "strnlen" => heap.c_string(self.argument(0)?, self.argument(1)?)?.len() as Word,
            "strcmp" => self.string(0)?.cmp(self.string(1)?) as Word,
            "strncmp" => {
                let [left, right, limit] = self.arguments()?;
                heap.c_string(left, limit)?.cmp(heap.c_string(right, limit)?) as Word
            }
            "strchr" | "strrchr" => {
                let [start, byte] = self.arguments()?;
                let mut bytes = heap.read(start, self.string(0)?.len() as u64 + 1)?.iter();
                let matches = |&each: &u8| each == byte as u8;
                found_at(start, if self.name == "strchr" { bytes.position(matches) } else { bytes.rposition(matches) })
            }
            "strstr" => {
                let (text, part) = (self.string(0)?, self.string(1)?);
                found_at(self.argument(0)?, (0..=text.len()).find(|&start| text[start..].starts_with(part)))
            }
            "strcpy" | "strcat" => {
                let (to, bytes) = (self.argument(0)?, [self.string(1)?, &[0]].concat());
                let kept = if self.name == "strcat" { self.string(0)?.len() } else { 0 };
                self.machine.heap.write(to + kept as Word, &bytes).map(|()| to)?
            }
            "strncpy" => {
                let [to, from, size] = self.arguments()?;
                let bytes = heap.c_string(from, size)?.to_vec();
                self.machine.heap.writable(to, size)?.fill(0);
                self.machine.heap.write(to, &bytes).map(|()| to)?
            }
            "strdup" => {
                let bytes = [self.string(0)?, &[0]].concat();
                let copy = self.allocate(bytes.len() as u64, 1)?;
                self.machine.heap.write(copy, &bytes).map(|()| copy)?
            }
            _ => return Ok(None),
        }))
    }
}
