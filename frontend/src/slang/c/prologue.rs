//! The top of the C file: headers, constants, and whatever else it needs to compile alone.
//!
//! Invariant: only what the kept code names is defined, and a standard header is included only if a prototype will not
//! do, since its other names could clash with the unit's.

use super::library::{Accessor, libc_function};
use super::literals::value_text;
use super::tokens::replace_words;
use crate::slang::declare::routines::{Entity, RoutineId};
use crate::slang::{Translator, Value};
use crate::syntax::{Form, Literal, NodeId};
use smelt_tast::passes::rename::{is_predefined_macro, slang, used_types};
use smelt_tast::{Constant, ExprKind, Linkage, Name, TypeKind, c_identifiers};
use std::collections::{BTreeMap, BTreeSet};

const ALWAYS_INCLUDED: [&str; 2] = ["stddef.h", "stdint.h"];
/// What is included when verbatim C names some part of libc that Smelt has no prototype of.
const STANDARD_HEADERS: &[&str] =
    &["ctype.h", "errno.h", "float.h", "limits.h", "math.h", "setjmp.h", "stdio.h", "stdlib.h", "string.h", "time.h"];
const OTHER_HEADERS: &[(&str, &str)] = &[
    ("assert", "assert.h"),
    ("bool", "stdbool.h"),
    ("ssize_t", "sys/types.h"),
    ("FILE", "stdio.h"),
    ("stdin", "stdio.h"),
    ("stdout", "stdio.h"),
    ("stderr", "stdio.h"),
];

const TYPES: &str = "\
typedef intptr_t sqInt;
typedef uintptr_t usqInt;
typedef int64_t sqLong;
typedef uint64_t usqLong;
typedef intptr_t sqIntptr_t;
typedef uintptr_t usqIntptr_t;";

const EXPORT: &str = "\
#if !defined(EXPORT) && defined(_WIN32)
#define EXPORT(type) __declspec(dllexport) type
#elif !defined(EXPORT)
#define EXPORT(type) type
#endif";

/// What the VM's headers would define.
const STAND_INS: &[(&str, &str)] = &[
    ("null", "#define null 0"),
    ("true", "#ifndef true\n#define true 1\n#endif"),
    ("false", "#ifndef false\n#define false 0\n#endif"),
    ("flag", "#define flag(text) (void)0"),
    ("SQABS", "#define SQABS(x) ((x) < 0 ? -(x) : (x))"),
    ("pointerForOop", "#define pointerForOop(oop) ((char *)(oop))"),
    ("oopForPointer", "#define oopForPointer(pointer) ((sqInt)(pointer))"),
    (
        "SQ_SWAP_4_BYTES",
        "SMELT_HELPER unsigned int SQ_SWAP_4_BYTES(unsigned int x) {\n    return x << 24 | (x & 0xff00) << 8 | (x >> 8 & 0xff00) | x >> 24;\n}",
    ),
    (
        "SQ_SWAP_8_BYTES",
        "SMELT_HELPER usqLong SQ_SWAP_8_BYTES(usqLong x) {\n    return (usqLong)SQ_SWAP_4_BYTES((unsigned int)x) << 32 | SQ_SWAP_4_BYTES((unsigned int)(x >> 32));\n}",
    ),
];

/// clang remarks on an unused inline function, and the passes may yet drop the last use of one.
const HELPER: &str = "\
#ifdef __GNUC__
#define SMELT_HELPER static inline __attribute__((unused))
#else
#define SMELT_HELPER static inline
#endif";

const REPLACEABLE: &str = "\
#if defined(__GNUC__) && defined(__ELF__)
__attribute__((weak, visibility(\"hidden\")))
#else
static inline
#endif
";

const ERROR_BODY: &str =
    "(const char *message) {\n    fflush(stdout);\n    fprintf(stderr, \"error: %s\\n\", message);\n    exit(1);\n}";

impl Translator<'_> {
    /// `GIV(x)` is the instance variable `x`.
    pub fn without_giv(&self, text: &str) -> String {
        replace_words(text, |word, rest| {
            let (inside, _) = rest.strip_prefix('(').filter(|_| word == "GIV")?.split_once(')')?;
            let name = self.variables.get(inside.trim()).map_or(inside.trim(), |&id| &self.program.globals[id].name);
            Some((name.to_string(), inside.len() + 2))
        })
    }

    pub fn macro_definition(&self, id: RoutineId) -> Option<String> {
        let facts = &self.routines[id].facts;
        let name = self.routine_name(id);
        let text = match facts.pragmas.macro_text {
            _ if self.simulates => return None,
            Some(text) => {
                let text = self.without_giv(text);
                let lines: Vec<&str> =
                    text.trim_end().lines().map(|line| line.trim_end().trim_end_matches('\\')).collect();
                lines.join(" \\\n")
            }
            None => format!(
                "() {}",
                self.answered_text(self.answered_node(facts.method).filter(|_| facts.pragmas.is_plain_macro)?)?
            ),
        };
        let definition = format!("#define {name}{text}");
        Some(match &self.file.symbols[&name].condition {
            Some(condition) => format!("#if {condition}\n{definition}\n#endif"),
            None => definition,
        })
    }

    fn answered_text(&self, node: NodeId) -> Option<String> {
        value_text(&match self.ast.form(node) {
            Form::Literal(Literal::Integer(number)) => Value::Integer(number.into()),
            Form::Literal(Literal::LargeInteger(number)) => Value::Integer(self.ast.large_integers[number].clone()),
            Form::Literal(Literal::Float(number)) => Value::Float(number),
            Form::Literal(Literal::Character(code)) => Value::Character(code),
            Form::Literal(Literal::String(text)) => Value::String(self.ast.texts[text].clone()),
            Form::Variable(_) => match self.name_of(node) {
                "nil" | "false" | "self" => Value::Nil,
                "true" => Value::Boolean(true),
                name => {
                    return Some(self.variables.get(name).map_or(name, |&id| &self.program.globals[id].name).into());
                }
            },
            _ => return None,
        })
    }

    /// Whether the unit includes a header that may declare what Smelt does not know.
    pub fn has_own_headers(&self) -> bool {
        let standard = STANDARD_HEADERS.iter().chain(&["assert.h", "stdbool.h", "stddef.h", "stdint.h"]);
        let is_standard = |header: &Name| standard.clone().any(|each| header.trim() == format!("<{each}>"));
        self.unit.has_vm_headers || !self.unit.headers.iter().all(is_standard)
    }

    /// The identifiers in the C file that are none of its functions or variables, and the types that the undeclared
    /// functions among them are called with.
    fn outside_words(&self) -> (BTreeSet<Name>, BTreeMap<Name, BTreeSet<String>>) {
        let program = &self.program;
        let mut texts: Vec<&str> = self
            .file
            .macros
            .iter()
            .chain(&self.unit.headers)
            .map(|text| &**text)
            .filter(|text| text.starts_with('#'))
            .collect();
        let mut calls: BTreeMap<Name, BTreeSet<String>> = BTreeMap::new();
        let mut locals: BTreeSet<&str> = BTreeSet::new();
        let symbols = program
            .functions
            .rows()
            .iter()
            .map(|each| &each.name)
            .chain(program.globals.rows().iter().map(|each| &each.name));
        for symbol in symbols.filter_map(|name| self.file.symbols.get(name)) {
            texts.extend(symbol.condition.iter().chain(&symbol.definition).map(|text| &**text));
        }
        for function in program.functions.rows() {
            texts.extend((function.linkage == Linkage::Import).then_some(&*function.name));
            let Some(body) = &function.body else { continue };
            body.walk(&mut |part| match &part.kind {
                ExprKind::Constant(Constant::Named(text)) | ExprKind::Preprocessed { condition: text, .. } => {
                    texts.push(text)
                }
                ExprKind::Verbatim { text, pinned } => {
                    texts.push(text);
                    locals.extend(pinned.iter().map(|&local| &*function.locals[local].name));
                }
                ExprKind::CallUndeclared { name, arguments } => {
                    texts.push(name);
                    let passed = |ty| match self.shape(ty) {
                        _ if self.is_float(ty) => "double".into(),
                        _ if program.types.pointee(ty).is_some() => "const void *".into(),
                        Some(_) => self.spelling(self.word_or_wider(ty, true)),
                        None => self.spelling(ty),
                    };
                    let types: Vec<String> = arguments.iter().map(|argument| passed(argument.ty)).collect();
                    calls.entry(name.clone()).or_default().insert(if types.is_empty() {
                        "void".into()
                    } else {
                        types.join(", ")
                    });
                }
                _ => {}
            });
        }
        let members = self.file.structs.iter().flat_map(|&ty| program.types.fields(ty)).map(|field| field.ty);
        let spelt: Vec<String> = used_types(program)
            .into_iter()
            .chain(members)
            .filter(|&ty| ty > smelt_tast::TypeId::C_STRING && !matches!(self.kind(ty), TypeKind::Struct(_)))
            .map(|ty| self.spelling(ty))
            .collect();
        texts.extend(spelt.iter().map(String::as_str).chain(self.file.key_names.values().map(|text| &**text)));
        let is_own = |word: &str| {
            let is_foreign = |entity| matches!(entity, &Entity::Routine(id) if self.routines[id].facts.is_foreign);
            locals.contains(word) && !calls.contains_key(word)
                || self.entities.get(word).is_some_and(|entity| !is_foreign(entity))
        };
        let words = texts.into_iter().flat_map(c_identifiers).map(|(_, word)| word).filter(|word| !is_own(word));
        (words.map(Name::from).collect(), calls.clone())
    }

    /// Answers the names that are left to the headers.
    pub fn write_prologue(&mut self) -> BTreeSet<Name> {
        let (mut words, calls) = self.outside_words();
        let definitions = self.definitions(&mut words);
        let stand_ins = if self.unit.has_vm_headers { Vec::new() } else { self.stand_ins(&mut words) };
        let (headers, prototypes) = self.standard_declarations(&words);

        let origin = format!(
            "/* Made by Smelt from the Slang class {}, for {}. */",
            self.unit.class, self.program.target.triple
        );
        let include = |header: &Name| match header.trim() {
            text if text.starts_with('#') => text.to_string(),
            text => format!("#include {text}"),
        };
        let own = self.unit.headers.iter().map(include).collect::<Vec<_>>().join("\n");
        let standard = headers.iter().map(|header| format!("#include <{header}>")).collect::<Vec<_>>().join("\n");
        let standard = self.hiding_linked_names(standard, headers.len() > ALWAYS_INCLUDED.len());
        let mut prologue = vec![origin];
        match self.unit.has_vm_headers {
            // The VM's configuration must come first.
            true => prologue.extend([own, standard]),
            false => prologue.extend([standard, TYPES.into(), own, EXPORT.into(), prototypes.join("\n")]),
        }
        prologue.extend(definitions.into_iter().chain(stand_ins));
        let is_missing = |name: &Name| words.contains(name) && !self.has_own_headers() && !slang::is_in_libc(name);
        for (name, parameters) in calls.iter().filter(|(name, _)| is_missing(name)) {
            let parameters = parameters.first().filter(|_| parameters.len() == 1).map_or("", String::as_str);
            prologue.push(format!("#ifndef {name}\nextern sqInt {name}({parameters});\n#endif"));
        }
        let file = self.program.c_file.as_mut().expect("Slang has a C file");
        file.prologue = prologue.into_iter().filter(|text| !text.is_empty()).map(Name::from).collect();
        words
    }

    /// A linked name cannot give way to libc's, so the standard headers declare another in its place. Nor can it to a
    /// macro of the C compiler's.
    fn hiding_linked_names(&self, includes: String, declares_libc: bool) -> String {
        let functions = self.program.functions.rows().iter().map(|each| (&each.name, each.linkage));
        let names = functions.chain(self.program.globals.rows().iter().map(|each| (&each.name, each.linkage)));
        names.filter(|(_, linkage)| *linkage == Linkage::Export).fold(includes, |text, (name, _)| {
            if declares_libc && !self.unit.has_vm_headers && slang::is_in_libc(name) {
                format!("#define {name} libc_{name}\n{text}\n#undef {name}")
            } else if is_predefined_macro(name) {
                format!("{text}\n#undef {name}")
            } else {
                text
            }
        })
    }

    /// The `#define`s of the constants among some words, which it takes out.
    fn definitions(&self, words: &mut BTreeSet<Name>) -> Vec<String> {
        let mut definitions = Vec::new();
        words.retain(|name| {
            let constant = self.unit.constants.get(name);
            let is_in_header = constant
                .map_or(self.unit.has_vm_headers && self.target_macro(name).is_some(), |constant| {
                    constant.is_in_header
                });
            let is_open = constant.is_none() || self.unit.compile_time_names.contains(name);
            // As a value, a name with no default needs one.
            let is_read = self.unit.compile_time_names.contains(name) && self.file.effects.contains_key(name);
            let value = self.macro_value(name).or(is_read.then_some(Value::Nil)).filter(|_| !is_in_header);
            let Some(text) = value.as_ref().and_then(value_text) else { return true };
            definitions.push(match is_open {
                true => format!("#ifndef {name}\n#define {name} {text}\n#endif"),
                false if slang::is_in_libc(name) => format!("#undef {name}\n#define {name} {text}"),
                false => format!("#define {name} {text}"),
            });
            false
        });
        definitions.sort_by_key(|text| text.contains('\n'));
        definitions
    }

    /// What the VM's headers would have given. It takes their names out of `words`, and puts in what they need.
    fn stand_ins(&self, words: &mut BTreeSet<Name>) -> Vec<String> {
        let mut texts = Vec::new();
        if words.contains("SQ_SWAP_8_BYTES") {
            words.insert("SQ_SWAP_4_BYTES".into());
        }
        texts.extend(STAND_INS.iter().filter(|(name, _)| words.remove(*name)).map(|(_, text)| text.to_string()));
        let accessors: Vec<(Name, Accessor)> =
            words.iter().filter_map(|name| Some((name.clone(), Accessor::named(name)?))).collect();
        for (name, accessor) in accessors {
            words.remove(&name);
            words.insert("memcpy".into());
            texts.push(accessor.definition(&name));
        }
        let own_error = (!self.has_own_headers()).then_some(("error", REPLACEABLE));
        for (name, linkage) in [("smelt_error", "SMELT_HELPER ")].into_iter().chain(own_error) {
            if words.remove(name) {
                words.extend(["fprintf", "exit"].map(Name::from));
                texts.push(format!("{linkage}void {name}{ERROR_BODY}"));
            }
        }
        if texts.iter().any(|text| text.starts_with("SMELT_HELPER")) {
            texts.insert(0, HELPER.into());
        }
        texts
    }

    fn standard_declarations(&self, words: &BTreeSet<Name>) -> (BTreeSet<&'static str>, Vec<String>) {
        let (mut headers, mut functions) = (BTreeSet::from(ALWAYS_INCLUDED), Vec::new());
        for word in words {
            match (libc_function(word), OTHER_HEADERS.iter().find(|(name, _)| *name == &**word)) {
                (Some(function), _) if function.header == "stdio.h" || self.has_own_headers() => {
                    _ = headers.insert(function.header)
                }
                (Some(function), _) => functions.push(function),
                // The VM has an `assert` of its own.
                (_, Some((name, header))) => {
                    headers.extend((*name != "assert" || !self.unit.has_vm_headers).then_some(*header))
                }
                _ if slang::is_in_libc(word) && !self.unit.has_vm_headers => headers.extend(STANDARD_HEADERS),
                _ => {}
            }
        }
        let is_included =
            |header: &str| headers.contains(header) || self.unit.headers.iter().any(|own| own.contains(header));
        let prototypes = functions.iter().filter(|function| !is_included(function.header));
        let prototypes = prototypes.map(|function| format!("extern {};", function.prototype)).collect();
        (headers, prototypes)
    }
}
