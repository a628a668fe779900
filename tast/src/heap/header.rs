//! Prints the collector's interface as a C header, which is the same for every target.

use super::*;
use crate::{IDENTITY_HASH_BITS, IDENTITY_HASH_MULTIPLIER};

const CONSTANTS: &[(&str, u64)] = &[
    ("TAG_MASK", TAG_MASK),
    ("OBJECT_ALIGNMENT", OBJECT_ALIGNMENT),
    ("SMALLEST_OBJECT", SMALLEST_OBJECT),
    ("LARGEST_YOUNG_OBJECT", LARGEST_YOUNG_OBJECT),
    ("STATE_MARK", STATE_MARK as u64),
    ("STATE_PERMANENT", STATE_PERMANENT as u64),
    ("STATE_LISTED", STATE_LISTED as u64),
    ("STATE_PIN", STATE_PIN as u64),
    ("STATE_PINS", ((1 << STATE_HASH_SHIFT) - STATE_PIN) as u64),
    ("STATE_HASH_SHIFT", STATE_HASH_SHIFT as u64),
    ("HASH_MASK", (1 << IDENTITY_HASH_BITS) - 1),
    ("HASH_MULTIPLIER", IDENTITY_HASH_MULTIPLIER as u64),
    ("SHAPE_ELEMENTS", SHAPE_ELEMENTS as u64),
    ("SHAPE_WEAK", SHAPE_WEAK as u64),
    ("SHAPE_FIXED", SHAPE_FIXED as u64),
    ("SHAPE_STAGED", SHAPE_STAGED as u64),
];

/// The text of [`HEADER_NAME`].
pub fn header() -> String {
    header_with("")
}

/// The same, for a collector that has no libc and lives in one block of memory.
pub fn freestanding_header() -> String {
    header_with("#define SMELT_FREESTANDING 1\n")
}

fn header_with(settings: &str) -> String {
    let mut text = String::from(
        "/* What a Smelt program and its collector agree on. Generated; unstable. */\n\
         #ifndef SMELT_LAYOUT_H\n#define SMELT_LAYOUT_H\n\n#include \"smelt.h\"\n\n",
    );
    text += settings;
    for (name, value) in CONSTANTS {
        text += &format!("#define SMELT_{name} {value}u\n");
    }
    for &(record, doc) in Record::ALL {
        let name = record.name();
        text += &format!("\n{}typedef struct {name} {name};\n", comment(doc));
        if !record.members().is_empty() {
            let members = record.members().iter().map(|&(name, ty)| format!("    {};\n", declaration(ty, name)));
            text += &format!("struct {name} {{\n{}}};\n", members.collect::<String>());
        }
    }
    text += "\n";
    for &(service, doc) in Service::ALL {
        let (parameters, result) = service.signature();
        let parameters: String = parameters.iter().map(|&(name, ty)| format!(", {}", declaration(ty, name))).collect();
        let head = declaration(result, service.name());
        text += &format!("{}SMELT_API {head}(SmeltHeap *heap{parameters});\n", comment(doc));
    }
    text + "\n#endif\n"
}

fn comment(lines: &[&str]) -> String {
    if lines.is_empty() { String::new() } else { format!("/*{} */\n", lines.join("\n  ")) }
}

fn declaration(ty: CType, name: &str) -> String {
    match ty {
        CType::Void => format!("void {name}"),
        CType::Boolean => format!("bool {name}"),
        CType::UInt32 => format!("uint32_t {name}"),
        CType::Size => format!("size_t {name}"),
        CType::Word => format!("uintptr_t {name}"),
        CType::Address => format!("const void *{name}"),
        CType::Pointer(record) => format!("{} *{name}", record.name()),
        CType::ConstPointer(record) => format!("const {} *{name}", record.name()),
    }
}
