//! The header that declares a program's exports.
//!
//! Invariant: it needs none of Smelt's other files, and is the same for every back end and level of optimisation.

use super::Translator;
use crate::syntax::{Declaration, Item};
use crate::{Options, print};
use rustc_hash::FxBuildHasher;
use smelt_tast::passes::rename;
use smelt_tast::{Function, Global, Linkage, Program, TypeId};
use std::hash::BuildHasher;

/// How every such header starts.
pub const HEADER_MARK: &str = "/* Made by Smelt: the exports of a library. */";

/// What `smelt.h` would make of each macro that a type may need.
const SPELLINGS: [(&str, &str); 5] = [
    ("SMELT_PACKED", "__attribute((packed))"),
    ("SMELT_EXTENSION", "__extension__"),
    ("SMELT_TAIL", "0"),
    ("SMELT_THREAD_LOCAL", "__thread"),
    ("SMELT_ALIGNED(", "SMELT_EXPORT_ALIGNED("),
];

/// `program` is at any stage before lowering. `None` if it exports nothing.
pub fn exports_header(program: &Program) -> Option<String> {
    let exports = exports_of(program);
    if exports.functions.rows().is_empty() && exports.globals.rows().is_empty() {
        return None;
    }
    let mut translator = Translator::new(&exports, Options { line_directives: false, stack_guard: false, main: false });
    translator.punned.clear();
    let globals = exports.globals.ids().map(|id| Item::Declare(translator.global_variable(id, &["extern"])));
    let mut groups = vec![globals.collect()];
    for (id, function) in exports.functions.iter() {
        let head = Item::Declare(Declaration { specifiers: Vec::new(), ..translator.head(id) });
        let comment = function.comment.clone().map(Item::Comment);
        let text: String = comment.into_iter().chain([head]).map(|item| print::print(&[vec![item]])).collect();
        groups.push(vec![Item::Text(text.trim_end().into())]);
    }
    let records = translator.records();
    let types = [std::mem::take(&mut translator.types.typedefs), records];
    groups.splice(0..0, types.map(|items| items.into_iter().map(defined_once).collect()));
    let body = SPELLINGS.iter().fold(print::print(&groups), |text, (name, spelling)| text.replace(name, spelling));
    let alignment = match body.contains("SMELT_EXPORT_ALIGNED") {
        true => "#define SMELT_EXPORT_ALIGNED(bytes) __attribute((aligned(bytes)))\n\n",
        false => "",
    };
    let guard = format!("SMELT_EXPORTS_{}", fingerprint(&body));
    Some(format!(
        "{HEADER_MARK}\n\n#ifndef {guard}\n#define {guard}\n\n#include <stdbool.h>\n#include <stdint.h>\n\n{alignment}\
         #ifdef __cplusplus\nextern \"C\" {{\n#endif\n\n{body}\n#ifdef __cplusplus\n}}\n#endif\n\n#endif\n"
    ))
}

/// A program of the exports' declarations alone, with names that fit C.
fn exports_of(program: &Program) -> Program {
    let mut exports = Program { types: program.types.clone(), ..Program::new(program.target.clone()) };
    let mut functions: Vec<&Function> =
        program.functions.rows().iter().filter(|function| function.linkage == Linkage::Export).collect();
    functions.sort_by_key(|function| (function.span.file, function.span.start));
    for function in functions {
        let mut declared = Function::new(function.name.clone(), function.result, function.span);
        let parameters = function.parameters.iter().map(|&parameter| &function.locals[parameter]);
        for parameter in parameters.filter(|parameter| parameter.ty != TypeId::VOID) {
            declared.add_parameter(parameter.name.clone(), parameter.ty);
        }
        exports.functions.push(Function { linkage: Linkage::Export, comment: function.comment.clone(), ..declared });
    }
    for global in program.globals.rows().iter().filter(|global| global.linkage == Linkage::Export) {
        exports.globals.push(Global { value: None, ..global.clone() });
    }
    rename::run(&mut exports);
    exports
}

/// Two libraries that share a type can then be used in one file.
fn defined_once(item: Item) -> Item {
    if !matches!(item, Item::Record { .. } | Item::Enumerators(_)) {
        return item;
    }
    let text = print::print(&[vec![item]]);
    let guard = format!("SMELT_TYPE_{}", fingerprint(&text));
    Item::Text(format!("#ifndef {guard}\n#define {guard}\n{text}#endif"))
}

fn fingerprint(text: &str) -> String {
    format!("{:016X}", FxBuildHasher.hash_one(text))
}
