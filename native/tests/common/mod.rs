//! Holds an encoder to an assembler.

use smelt_native::assembly::{self, Assembly, Instruction, Item, Label};
use smelt_native::machine::Machine;
use smelt_native::module::{Module, Origin, Scope, Symbol, SymbolId, SymbolKind};
use smelt_tast::Span;
use std::io::Write as _;
use std::path::Path;
use std::process::Command;

pub const FUNCTION: SymbolId = SymbolId(0);
pub const DATA: SymbolId = SymbolId(1);
pub const THREAD_LOCAL: SymbolId = SymbolId(2);
/// Its name needs quotes.
pub const METHOD: SymbolId = SymbolId(3);
/// The items may use so many labels.
pub const LABELS: u32 = 4096;

pub fn module(machine: Machine) -> Module {
    let symbols = [
        ("function", SymbolKind::Function, Scope::Import),
        ("data", SymbolKind::Data, Scope::Import),
        ("per_thread", SymbolKind::ThreadLocal, Scope::Import),
        ("Point>>x:y: (2)", SymbolKind::Function, Scope::Local),
    ];
    let symbol =
        |(name, kind, scope): (&str, _, _)| Symbol { name: name.into(), kind, scope, origin: Origin::Generated };
    Module { machine, symbols: symbols.into_iter().map(symbol).collect(), data: Vec::new() }
}

/// An assembler, with its arguments, must take the items' text. For ELF it must also give the same bytes, and the same
/// offsets and addends of relocations.
pub fn check<I: Instruction>(machine: Machine, assembler: &[&str], items: Vec<Item<I>>) {
    if let Some(tool) = [assembler[0], "llvm-objcopy", "llvm-readobj"].iter().find(|tool| which::which(tool).is_err()) {
        // The harness would hide what `eprintln!` prints.
        return writeln!(std::io::stderr(), "skipped a check with {tool}, which is not installed")
            .expect("stderr is open");
    }
    let module = module(machine);
    // A line mark before each item tells where its bytes are.
    let mark = |index: usize| Item::Line(Span { start: index as u32, ..Span::NONE });
    let marked = items.iter().enumerate().flat_map(|(index, item)| [mark(index), item.clone()]).collect();
    let mut whole = Assembly { symbol: METHOD, items: marked, labels: LABELS, variables: Vec::new() };
    let code = assembly::encode(&mut whole);
    let text = |assembly: &Assembly<I>| assembly::print(&module, assembly, &mut |_, _| {});

    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("a.s"), format!("\t.text\n{}", text(&whole))).unwrap();
    run(folder.path(), &[assembler, &["a.s", "-o", "a.o"]].concat());
    if machine.format != smelt_native::machine::Format::Elf {
        return;
    }
    run(folder.path(), &["llvm-objcopy", "-O", "binary", "-j", ".text", "a.o", "a.bin"]);
    let theirs = std::fs::read(folder.path().join("a.bin")).unwrap();
    let ends = code.lines.iter().skip(1).map(|&(offset, _)| offset as usize).chain([code.bytes.len()]);
    for (&(start, span), end) in code.lines.iter().zip(ends) {
        let (item, range) = (&whole.items[2 * span.start as usize + 1], start as usize..end);
        // There are many ways to do nothing.
        if !matches!(item, Item::Align { .. }) && theirs.get(range.clone()) != Some(&code.bytes[range.clone()]) {
            let alone = Assembly { items: vec![item.clone(), Item::Label(Label(0))], variables: Vec::new(), ..whole };
            let shown = &theirs[range.start.min(theirs.len())..(end + 4).min(theirs.len())];
            panic!("{}ours:   {:02x?}\ntheirs: {shown:02x?}", text(&alone), &code.bytes[range]);
        }
    }
    assert_eq!(code.bytes.len(), theirs.len());

    let listing = run(folder.path(), &["llvm-readobj", "--relocations", "a.o"]);
    let number = |word: Option<&str>| u64::from_str_radix(word.unwrap().trim_start_matches("0x"), 16).unwrap();
    let rows = listing.lines().map(str::trim).filter(|line| line.starts_with("0x"));
    let mut theirs: Vec<_> = rows.map(|row| (number(row.split(' ').next()), number(row.rsplit(' ').next()))).collect();
    theirs.sort();
    let ours: Vec<_> = code.relocations.iter().map(|each| (u64::from(each.offset), each.addend as u64)).collect();
    assert_eq!(ours, theirs);
}

fn run(folder: &Path, command: &[&str]) -> String {
    let output = Command::new(command[0]).args(&command[1..]).current_dir(folder).output().unwrap();
    let errors = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success() && errors.is_empty(), "{}: {errors:.2000}", command[0]);
    String::from_utf8(output.stdout).unwrap()
}
