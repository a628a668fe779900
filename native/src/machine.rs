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

impl Machine {
    pub fn of(target: &Target) -> Option<Machine> {
        let (processor, system) = target.triple.split_once('-').filter(|_| target.is_as_named())?;
        let processor = match processor {
            "x86_64" => Processor::X64,
            "aarch64" | "arm64" => Processor::Arm64,
            _ => return None,
        };
        let format = match system {
            _ if system.contains("windows") || system.contains("mingw") => Format::Coff,
            _ if system.contains("apple") => Format::MachO,
            _ => Format::Elf,
        };
        ((processor, format) != (Processor::Arm64, Format::Coff)).then_some(Machine { processor, format })
    }
}
