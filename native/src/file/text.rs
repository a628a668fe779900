//! Writes a module as text, from which GNU as and llvm-mc make the same code, data and unwind tables.
//!
//! Of debug information it holds only the lines.

use crate::assembly::{Instruction as _, Mark, Spelling};
use crate::code::{Code, FrameStep, RelocationKind};
use crate::debug::is_shown;
use crate::generate::Generator;
use crate::machine::Format;
use crate::mir::Register;
use crate::module::{Data, Module, Scope, SymbolId, SymbolKind};
use crate::pipeline::Error;
use crate::sections::Section;
use crate::unwind::Frame;
use crate::{Compiled, Options, hir, x64};
use gimli::write::CallFrameInstruction;
use smelt_tast::{Program, Span};
use std::collections::BTreeSet;

/// Adds an indented line.
macro_rules! put {
    ($text:expr, $($format:tt)+) => {
        $text.push_str(&format!("\t{}\n", format_args!($($format)+)))
    };
}

/// `bodies` are the texts of the functions.
pub(crate) fn file(program: &Program, compiled: &Compiled, bodies: &[String], options: &Options) -> String {
    let (module, mut text) = (&compiled.module, String::new());
    let format = module.machine.format;
    for (id, source) in program.sources.files.iter().skip(1).filter(|_| options.debug) {
        put!(text, ".file {} \"{}\"", id.0, escaped(source.path.as_bytes()));
    }
    put!(text, ".text");
    bodies.iter().for_each(|body| text.extend(["\n", body]));
    for section in compiled.sections.used().filter(|&section| section != Section::Text) {
        text.push('\n');
        put!(text, "{}", heading(format, section));
        let members = module.data.iter().filter(|data| compiled.sections[data.symbol].section == section);
        members.for_each(|data| datum(&mut text, module, data, section));
    }
    match format {
        Format::Elf => put!(text, ".section .note.GNU-stack,\"\",@progbits"),
        Format::Coff => import_pointers(&mut text, compiled),
        Format::MachO => thread_descriptors(&mut text, module),
    }
    text
}

/// With no directives, for a reader.
pub(crate) fn bare_function(generator: Generator, function: &hir::Function) -> Result<String, Error> {
    let (body, _) = generator.assembly_text(function, &mut |_, _| {})?;
    Ok(format!("{}:\n{body}", Spelling::of(generator.module, function.symbol)))
}

pub(crate) fn function(
    program: &Program,
    generator: Generator,
    function: &hir::Function,
) -> Result<(String, Code), Error> {
    let Generator { module, options, .. } = generator;
    let (name, format, mut text) = (Spelling::of(module, function.symbol), module.machine.format, String::new());
    let locate = |span: Span, text: &mut String| {
        if options.debug && is_shown(&program.sources, function.span, span) {
            let (line, column) = program.sources.files[span.file].line_and_column(span.start);
            put!(text, ".loc {} {line} {column}", span.file.0);
        }
    };
    put!(text, ".p2align 4");
    label(&mut text, module, function.symbol);
    locate(function.span, &mut text);
    match format {
        Format::Coff => put!(text, ".seh_proc {name}"),
        _ => put!(text, ".cfi_startproc"),
    }
    let mut frame = Frame::new(module.machine.processor);
    let (body, code) = generator.assembly_text(function, &mut |mark, text| match mark {
        Mark::Line(span) => locate(span, text),
        Mark::Frame(step) if format == Format::Coff => windows_step(text, step),
        Mark::Frame(step) => frame.take(step, |rule| frame_rule(text, rule)),
    })?;
    text += &body;
    put!(text, "{}", if format == Format::Coff { ".seh_endproc" } else { ".cfi_endproc" });
    if format == Format::Elf {
        put!(text, ".size {name}, .-{name}");
    }
    Ok((text, code))
}

fn export(text: &mut String, module: &Module, id: SymbolId) {
    if module.symbols[id].scope != Scope::Local {
        put!(text, ".globl {}", Spelling::of(module, id));
    }
}

fn label(text: &mut String, module: &Module, id: SymbolId) {
    let (symbol, name) = (&module.symbols[id], Spelling::of(module, id));
    export(text, module, id);
    match (module.machine.format, symbol.kind) {
        (Format::Elf, kind) => {
            if symbol.scope == Scope::Export {
                // The code uses it directly, which a shared library may do only if nothing can replace it.
                put!(text, ".protected {name}");
            }
            put!(text, ".type {name}, @{}", if kind == SymbolKind::Function { "function" } else { "object" });
        }
        (Format::Coff, SymbolKind::Function) => {
            put!(text, ".def {name}; .scl {}; .type 32; .endef", if symbol.scope == Scope::Local { 3 } else { 2 });
        }
        _ => {}
    }
    *text += &format!("{name}:\n");
}

fn frame_rule(text: &mut String, rule: CallFrameInstruction) {
    match rule {
        CallFrameInstruction::Cfa(register, offset) => put!(text, ".cfi_def_cfa {}, {offset}", register.0),
        CallFrameInstruction::CfaOffset(offset) => put!(text, ".cfi_def_cfa_offset {offset}"),
        CallFrameInstruction::Offset(register, offset) => put!(text, ".cfi_offset {}, {offset}", register.0),
        CallFrameInstruction::Restore(register) => put!(text, ".cfi_restore {}", register.0),
        CallFrameInstruction::RememberState => put!(text, ".cfi_remember_state"),
        CallFrameInstruction::RestoreState => put!(text, ".cfi_restore_state"),
        other => unreachable!("no step gives {other:?}"),
    }
}

fn windows_step(text: &mut String, step: FrameStep) {
    let name = |number, float| x64::instruction::Instruction::register_name(Register::real(number, float));
    match step {
        FrameStep::Push(register) => put!(text, ".seh_pushreg {}", name(register, false)),
        FrameStep::Allocate(size) => put!(text, ".seh_stackalloc {size}"),
        FrameStep::Save { register, offset, .. } => put!(text, ".seh_savexmm {}, {offset}", name(register, true)),
        FrameStep::Enter => put!(text, ".seh_endprologue"),
        FrameStep::Probe(_) | FrameStep::SetFramePointer(_) | FrameStep::Release(_) | FrameStep::Resume => {}
    }
}

fn heading(format: Format, section: Section) -> &'static str {
    match (format, section) {
        (_, Section::Text) => ".text",
        (_, Section::Data) => ".data",
        (Format::MachO, Section::Constants) => ".section __TEXT,__const",
        (Format::MachO, Section::Relocated) => ".section __DATA,__const",
        // Each of their members names its own section.
        (Format::MachO, Section::Zeros | Section::ThreadZeros) => ".data",
        (Format::MachO, Section::ThreadData) => ".section __DATA,__thread_data,thread_local_regular",
        (Format::Coff, Section::Constants | Section::Relocated) => ".section .rdata,\"dr\"",
        (_, Section::Constants) => ".section .rodata",
        (_, Section::Relocated) => ".section .data.rel.ro,\"aw\"",
        (_, Section::Zeros) => ".bss",
        (_, Section::ThreadData) => ".section .tdata,\"awT\",@progbits",
        (_, Section::ThreadZeros) => ".section .tbss,\"awT\",@nobits",
    }
}

fn datum(text: &mut String, module: &Module, data: &Data, section: Section) {
    let (size, alignment) = (data.size.max(1), data.alignment.ilog2());
    if module.machine.format == Format::MachO && section.is_zeros() {
        let name = Spelling::of(module, data.symbol);
        return match first_value(module, data) {
            Some(value) => put!(text, ".tbss {value}, {size}, {alignment}"),
            None => {
                export(text, module, data.symbol);
                put!(text, ".zerofill __DATA,__bss,{name},{size},{alignment}");
            }
        };
    }
    put!(text, ".p2align {alignment}");
    match first_value(module, data) {
        Some(name) => *text += &format!("{name}:\n"),
        None => label(text, module, data.symbol),
    }
    let mut done = 0;
    for pointer in &data.pointers {
        bytes(text, &data.bytes[done..pointer.offset as usize], pointer.offset - done as u64);
        match (Spelling::of(module, pointer.symbol), pointer.addend) {
            (name, 0) => put!(text, ".quad {name}"),
            (name, addend) => put!(text, ".quad {name}{addend:+}"),
        }
        done = pointer.offset as usize + 8;
    }
    bytes(text, &data.bytes[done..], size - done as u64);
    if module.machine.format == Format::Elf {
        put!(text, ".size {}, {}", Spelling::of(module, data.symbol), data.size);
    }
}

/// Zeros follow the bytes, up to `size`.
fn bytes(text: &mut String, bytes: &[u8], size: u64) {
    let length = bytes.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1);
    bytes[..length].chunks(32).for_each(|chunk| put!(text, ".ascii \"{}\"", escaped(chunk)));
    if size > length as u64 {
        put!(text, ".zero {}", size - length as u64);
    }
}

fn escaped(bytes: &[u8]) -> String {
    let is_plain = |byte: u8| matches!(byte, b' '..=b'~') && !b"\"\\".contains(&byte);
    bytes.iter().map(|&byte| if is_plain(byte) { char::from(byte).into() } else { format!("\\{byte:03o}") }).collect()
}

/// In Mach-O a thread-local's own name is that of its descriptor, so its bytes need another.
fn first_value(module: &Module, data: &Data) -> Option<String> {
    let symbol = &module.symbols[data.symbol];
    let is_described = module.machine.format == Format::MachO && symbol.kind == SymbolKind::ThreadLocal;
    is_described.then(|| format!("\"_{}$tlv$init\"", symbol.name))
}

fn thread_descriptors(text: &mut String, module: &Module) {
    for (data, value) in module.data.iter().filter_map(|data| Some((data, first_value(module, data)?))) {
        put!(text, ".section __DATA,__thread_vars,thread_local_variables\n\t.p2align 3");
        label(text, module, data.symbol);
        put!(text, ".quad __tlv_bootstrap, 0, {value}");
    }
}

fn import_pointers(text: &mut String, Compiled { module, functions, .. }: &Compiled) {
    let relocations = functions.iter().flat_map(|code| &code.relocations);
    let through_table = relocations.filter(|relocation| relocation.kind == RelocationKind::X64Table);
    for import in through_table.map(|relocation| relocation.symbol).collect::<BTreeSet<_>>() {
        let name = Spelling::of(module, import);
        put!(text, "{}\n\t.p2align 3\n{}:\n\t.quad {name}", heading(Format::Coff, Section::Constants), name.pointer());
    }
}
