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

/// Parts of the names of systems whose files or conventions are none that the back end writes.
const UNSUPPORTED: &[&str] = &["apple", "darwin", "macos", "cygwin", "cygnus", "msys", "uefi", "win32"];

impl Machine {
    pub fn of(target: &Target) -> Option<Machine> {
        if !target.is_as_named() || target.pointer_size != 8 {
            return None;
        }
        let processor = match target.processor() {
            "x86_64" => Processor::X64,
            "aarch64" => Processor::Arm64,
            _ => return None,
        };
        let names = |words: &[&str]| words.iter().any(|word| target.triple.contains(word));
        let format = match () {
            _ if names(&["apple-darwin", "apple-macos"]) => Format::MachO,
            _ if names(UNSUPPORTED) => return None,
            _ if names(&["windows", "mingw"]) => Format::Coff,
            _ => Format::Elf,
        };
        ((processor, format) != (Processor::Arm64, Format::Coff)).then_some(Machine { processor, format })
    }
}
