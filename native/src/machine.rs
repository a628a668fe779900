//! The processors and systems that the back end knows.

use smelt_tast::Target;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Machine {
    pub processor: Processor,
    pub format: Format,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Processor {
    X64,
    Arm64,
}

/// With the processor, it also decides the calling convention.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Elf,
    Coff,
    MachO,
}

/// Parts of the names of systems whose files, conventions or pointers are not those of 64-bit ELF.
const UNSUPPORTED: &[&str] = &["apple", "darwin", "macos", "cygwin", "msys", "uefi", "x32", "ilp32"];

impl Machine {
    pub fn of(target: &Target) -> Option<Machine> {
        let (processor, system) = target.triple.split_once('-').filter(|_| target.is_as_named())?;
        let processor = match processor {
            "x86_64" => Processor::X64,
            "aarch64" | "arm64" => Processor::Arm64,
            _ => return None,
        };
        let names = |words: &[&str]| words.iter().any(|word| system.contains(word));
        let format = match system {
            _ if names(&["windows", "mingw"]) => Format::Coff,
            _ if names(&["apple-darwin", "apple-macos"]) => Format::MachO,
            _ if names(UNSUPPORTED) => return None,
            _ => Format::Elf,
        };
        ((processor, format) != (Processor::Arm64, Format::Coff)).then_some(Machine { processor, format })
    }
}
