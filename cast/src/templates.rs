//! Defines the imports that carry C text.
//!
//! Invariant: `program.c` never sees a header that such a text needs, so no name or macro of one can clash with the
//! program's. Those texts go in a file of their own. The others are inline functions.

use crate::File;
use crate::syntax::{Declaration, Type};
use crate::translate::basic_type;
use rustc_hash::{FxHashSet, FxHasher};
use smelt_tast::{Function, Linkage, Name, Piece, Program, Signature, Span, Template, TypeId, TypeKind};
use std::fmt::Write;
use std::hash::{Hash, Hasher};

pub const HEADER_NAME: &str = "program_primitives.h";
pub const SOURCE_NAME: &str = "program_primitives.c";

/// C would guess the types of a function whose header was forgotten.
const STRICTNESS: &str = "#if SMELT_GNU && !defined(__cplusplus)
#pragma GCC diagnostic error \"-Wimplicit-function-declaration\"
#endif
";

pub fn are_used(program: &Program) -> bool {
    program.functions.rows().iter().any(|function| function.template.is_some())
}

/// With `full_paths`, `#line` names a source as the user spelt it.
pub fn files(program: &Program, full_paths: bool) -> Vec<File> {
    let functions = program.functions.rows().iter();
    let mut all: Vec<(&Function, &Template)> = functions.filter_map(|it| Some((it, it.template.as_deref()?))).collect();
    all.sort_by_key(|(function, _)| (function.span.file, function.span.start));
    let (inline, apart): (Vec<_>, Vec<_>) = all.into_iter().partition(|(_, template)| template.headers.is_empty());
    let writer = Writer { program, full_paths, suffix: suffix(program) };

    let mut header = format!("/* Made by Smelt: the program's C primitives. */\n\n{STRICTNESS}");
    let mut files = Vec::new();
    if !apart.is_empty() {
        let mut source = String::from("/* Made by Smelt: the program's C primitives that need headers. */\n\n");
        let mut includes: Vec<&(Name, Span)> = apart.iter().flat_map(|(_, template)| &template.headers).collect();
        includes.sort_by_key(|(_, span)| (span.file, span.start));
        let mut seen = FxHashSet::default();
        for (name, span) in includes.into_iter().filter(|(name, _)| seen.insert(name)) {
            source += &format!("{}#include {name}\n", writer.line(*span));
        }
        source += &format!("#include \"smelt.h\"\n{STRICTNESS}");
        source += &writer.size_checks(&apart);
        for (function, template) in &apart {
            let linked = format!("{}_{}", function.name, writer.suffix);
            let head = writer.head(&linked, &function.signature());
            header += &format!("\nSMELT_API {head};\n#define {} {linked}\n", function.name);
            source += &format!("\nSMELT_API {head};{}", writer.definition(function, template, &head));
        }
        files.push(File { name: SOURCE_NAME.into(), text: source });
    }
    header += &writer.size_checks(&inline);
    for (function, template) in &inline {
        let head = format!("SMELT_INLINE {}", writer.head(&function.name, &function.signature()));
        header += &writer.definition(function, template, &head);
    }
    files.extend(are_used(program).then(|| File { name: HEADER_NAME.into(), text: header }));
    files
}

/// Sets a program's linked names apart from those of another in the same process, which has other exports.
fn suffix(program: &Program) -> String {
    let mut hasher = FxHasher::default();
    let functions = program.functions.rows().iter().map(|function| (function.linkage, &function.name));
    let globals = program.globals.rows().iter().map(|global| (global.linkage, &global.name));
    let exports = functions.chain(globals).filter(|(linkage, _)| *linkage == Linkage::Export);
    exports.for_each(|(_, name)| name.hash(&mut hasher));
    format!("{:08x}", hasher.finish() as u32)
}

struct Writer<'a> {
    program: &'a Program,
    full_paths: bool,
    suffix: String,
}

fn argument(position: usize) -> String {
    format!("smelt_{position}")
}

impl Writer<'_> {
    /// Has the C compiler report what follows at the line where it was written.
    fn line(&self, span: Span) -> String {
        let file = &self.program.sources.files[span.file];
        let path = if self.full_paths { &file.path } else { file.base_name() };
        format!(
            "#line {} {}\n",
            file.line_and_column(span.start).0,
            crate::syntax::Expr::String(path.as_bytes().to_vec())
        )
    }

    fn is_opaque(&self, ty: TypeId) -> bool {
        matches!(self.program.types[ty].kind, TypeKind::Opaque(_))
    }

    fn ty(&self, ty: TypeId) -> Type {
        match &self.program.types[ty].kind {
            // The spelling may end in a `*`, so a qualifier goes after it.
            TypeKind::Pointer { to, qualifiers } => {
                let words = [(qualifiers.constant, "const"), (qualifiers.volatile, "volatile")];
                let words = words.into_iter().filter(|(is_wanted, _)| *is_wanted);
                let qualify = |ty: Type, (_, word)| match self.is_opaque(*to) {
                    true => Type::named(format!("{ty} {word}")),
                    false => ty.qualified(word),
                };
                words.fold(self.ty(*to), qualify).pointer()
            }
            TypeKind::FunctionPointer(signature) => self.function_type(signature, |_| String::new()).pointer(),
            other => basic_type(other),
        }
    }

    fn function_type(&self, signature: &Signature, name: impl Fn(usize) -> String) -> Type {
        let parameters = signature.parameters.iter().enumerate();
        let parameters = parameters.map(|(position, &ty)| Declaration::new(self.ty(ty), name(position))).collect();
        Type::Function { result: Box::new(self.ty(signature.result)), parameters, variadic: signature.variadic }
    }

    fn head(&self, name: &str, signature: &Signature) -> String {
        Declaration::new(self.function_type(signature, argument), name).to_string()
    }

    fn size_checks(&self, templates: &[(&Function, &Template)]) -> String {
        let mut seen = FxHashSet::default();
        let sizes = templates.iter().flat_map(|(_, template)| &template.opaque_sizes);
        let check = |(number, (ty, size, span)): (usize, &(TypeId, u64, Span))| {
            let name = format!("that_the_size_clause_is_large_enough_{number}");
            format!("{}SMELT_ASSERT({name}, sizeof({}) <= {size});\n", self.line(*span), self.ty(*ty))
        };
        sizes.filter(|&size| seen.insert(size)).enumerate().map(check).collect()
    }

    /// The text in a function whose parameters are its holes, and the import that calls that.
    fn definition(&self, function: &Function, template: &Template, head: &str) -> String {
        let (name, crossing) = (&function.name, function.signature());
        let mut out = format!("\n{}", self.line(template.span));
        let (mut holes, mut parameters, mut arguments, mut steps) = (Vec::new(), Vec::new(), Vec::new(), String::new());
        for (position, (hole, ty)) in template.holes.iter().enumerate() {
            let given = argument(position);
            if let Some(body) = self.program.types.signature(*ty).filter(|_| template.loop_body == Some(position)) {
                out += &self.loop_body(name, template, body, crossing.parameters[position]);
                holes.push(format!("{name}_body"));
                steps += &format!("{name}_turn = {given}; ");
                continue;
            }
            let is_plain = hole.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
            holes.push(if is_plain { format!("smelt_hole_{hole}") } else { given.clone() });
            parameters.push(Declaration::new(self.ty(*ty), holes[position].clone()));
            if self.is_opaque(*ty) {
                let copy = format!("{given}_value");
                let declared = Declaration::new(self.ty(*ty), copy.clone());
                steps += &format!("{declared}; smelt_memcpy((void *)&{copy}, {given}, sizeof {copy}); ");
                arguments.push(copy);
            } else {
                arguments.push(self.cast(given, crossing.parameters[position], *ty));
            }
        }
        let unused: String = parameters.iter().map(|parameter| format!(" (void){};", parameter.name)).collect();
        let ty = Type::Function { result: Box::new(self.ty(template.result)), parameters, variadic: false };
        let inner = Declaration::new(ty, format!("{name}_text"));
        let line = self.line(template.span);
        let _ = writeln!(out, "SMELT_INLINE {inner} {{{unused}\n{line}{}\n{line}}}", statements(template, &holes));

        let call = format!("{name}_text({})", arguments.join(", "));
        let end = match template.result {
            TypeId::VOID => format!("{call};"),
            opaque if self.is_opaque(opaque) => {
                let (declared, place) = (Declaration::new(self.ty(opaque), "smelt_result"), argument(holes.len()));
                format!("{declared} = {call}; smelt_memcpy({place}, &smelt_result, sizeof smelt_result);")
            }
            other => format!("return {};", self.cast(call, other, crossing.result)),
        };
        format!("{out}{line}{head} {{ {steps}{end} }}\n")
    }

    fn cast(&self, value: String, from: TypeId, to: TypeId) -> String {
        if from == to { value } else { format!("({}){value}", self.ty(to)) }
    }

    /// The function that a loop's text calls for each turn.
    fn loop_body(&self, name: &str, template: &Template, body: &Signature, callback: TypeId) -> String {
        let crossing = &self.program.types.signature(callback).expect("a loop gets a function's address").parameters;
        let arguments = body.parameters.iter().enumerate().map(|(position, &ty)| match self.is_opaque(ty) {
            true => format!("smelt_{position}_words"),
            false => self.cast(argument(position), ty, crossing[position]),
        });
        // The program reads as many bytes as it keeps for the type, which may be more than C does.
        let copies = body.parameters.iter().enumerate().filter(|(_, ty)| self.is_opaque(**ty)).map(|(position, ty)| {
            let sizes = template.opaque_sizes.iter().filter(|(opaque, ..)| opaque == ty).map(|(_, size, _)| *size);
            let words = sizes.max().unwrap_or(0) / u64::from(self.program.target.pointer_size);
            let given = argument(position);
            format!("uintptr_t {given}_words[{words}] = {{0}}; smelt_memcpy({given}_words, &{given}, sizeof {given}); ")
        });
        format!(
            "static {}; static {} {{ {}return {name}_turn({}); }} ",
            Declaration::new(self.ty(callback), format!("{name}_turn")),
            self.head(&format!("{name}_body"), body),
            copies.collect::<String>(),
            arguments.collect::<Vec<_>>().join(", "),
        )
    }
}

/// A text that ends as a statement does is left as it is. Any other is the function's value.
fn statements(template: &Template, holes: &[String]) -> String {
    let spelt = template.pieces.iter().map(|piece| match piece {
        Piece::Text(text) => &**text,
        Piece::Hole(position) => &holes[*position],
    });
    let text: String = spelt.collect();
    let ends_in_directive = text.lines().last().is_some_and(|line| line.trim_start().starts_with('#'));
    match template.result {
        _ if text.ends_with([';', '}']) || ends_in_directive => text,
        TypeId::VOID => format!("{text};"),
        _ => format!("return {text};"),
    }
}
