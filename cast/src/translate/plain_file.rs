//! Puts together the file of a program that means C's own meaning.
//!
//! Invariant: the file has all the program's functions and globals, in the program's order, and defines each macro of
//! Smelt's that it uses.

use super::{Translator, threading};
use crate::Options;
use crate::syntax::{self as c, Declaration, Item, Type};
use rustc_hash::FxHashSet;
use smelt_tast::{CFile, CSymbol, Constant, Expr, ExprKind, FunctionId, GlobalId, Inlining, Linkage, Name, Program};
use smelt_tast::{TypeId, c_identifiers};

const MAYBE_UNUSED: &str = "\
#ifdef __GNUC__
#define SMELT_MAYBE_UNUSED __attribute__((unused))
#else
#define SMELT_MAYBE_UNUSED
#endif";

const NEVER_INLINE: &str = "\
#if !defined(NeverInline) && defined(__GNUC__)
#define NeverInline __attribute__((noinline))
#elif !defined(NeverInline)
#define NeverInline
#endif";

const LET: &str = "\
/* A temporary for a value whose type only the C compiler knows. */
#if defined(__GNUC__) || defined(__TINYC__) || _MSC_VER >= 1939
#define SMELT_LET(name, value) __typeof__((void)0, (value)) name = (value)
#else
#define SMELT_LET(name, value) sqInt name = (sqInt)(value)
#endif";

#[derive(Default)]
pub struct Plain {
    pub uses_let: bool,
    pub uses_threading: bool,
    pub uses_maybe_unused: bool,
    uses_never_inline: bool,
    pub shown_comments: FxHashSet<(u32, u32)>,
}

pub fn plain_file(program: &Program, file: &CFile, options: Options) -> Vec<Vec<Item>> {
    let mut translator = Translator::new(program, Options { stack_guard: false, ..options });
    let is_wanted = |&id: &FunctionId| options.main || Some(id) != program.entry;
    let functions: Vec<(FunctionId, &Expr)> = program
        .functions
        .ids()
        .filter(is_wanted)
        .filter_map(|id| Some((id, program.functions[id].body.as_ref()?)))
        .collect();
    let mut used = FxHashSet::default();
    for &(id, body) in &functions {
        let name = &program.functions[id].name;
        if program.c_symbol(name).is_none_or(|symbol| symbol.condition.is_none()) {
            note_uses(program, body, name, &mut used);
        }
    }

    let (mut prototypes, mut bodies) = (Vec::new(), Vec::new());
    for (id, body) in functions {
        let function = &program.functions[id];
        translator.plain.shown_comments.clear();
        let definition = translator.definition(id, body);
        let mut head = definition.head.clone();
        if function.linkage == Linkage::Internal && !used.contains(&*function.name) {
            translator.plain.uses_maybe_unused = true;
            head.specifiers.insert(0, "SMELT_MAYBE_UNUSED".into());
        }
        let condition = program.c_symbol(&function.name).and_then(|symbol| symbol.condition.as_ref());
        if Some(id) != program.entry {
            prototypes.extend(guarded(condition, Item::Declare(head)));
        }
        bodies.extend(guarded(condition, Item::Function(definition)));
    }
    let globals = program.globals.iter().filter(|(_, global)| global.linkage != Linkage::Import);
    let globals = globals.map(|(id, global)| translator.plain_global(id, used.contains(&*global.name))).collect();
    let names = file.structs.iter().map(|&ty| &program.types[ty].name);
    let typedefs = names.map(|name| Item::Text(format!("typedef struct _{name} {name};"))).collect();
    let (mut records, mut undefined) = (Vec::new(), file.structs.iter().copied().collect());
    file.structs.iter().for_each(|&ty| translator.plain_record(ty, file, &mut undefined, &mut records));

    let Plain { uses_let, uses_threading, uses_maybe_unused, uses_never_inline, .. } = translator.plain;
    let macros = [
        (uses_maybe_unused, MAYBE_UNUSED),
        (uses_never_inline, NEVER_INLINE),
        (uses_let, LET),
        (uses_threading, threading::MACROS),
    ];
    let macros = macros.into_iter().filter(|(is_used, _)| *is_used).map(|(_, text)| Item::Text(text.into())).collect();
    let texts = |texts: &[Name]| texts.iter().map(|text| Item::Text(text.to_string())).collect();
    let declarations = [texts(&file.prologue), macros, typedefs, records, prototypes, texts(&file.before_variables)];
    declarations.into_iter().chain([globals, texts(&file.macros), bodies, texts(&file.after_functions)]).collect()
}

fn guarded(condition: Option<&Name>, item: Item) -> Vec<Item> {
    match condition {
        Some(condition) => vec![Item::Text(format!("#if {condition}")), item, Item::Text("#endif".into())],
        None => vec![item],
    }
}

/// Notes the names that the C compiler is sure to see used in the function `within`, other than its own.
fn note_uses<'a>(program: &'a Program, expr: &'a Expr, within: &str, used: &mut FxHashSet<&'a str>) {
    match &expr.kind {
        ExprKind::Preprocessed { .. } => return,
        ExprKind::Call { function, .. } | ExprKind::Constant(Constant::Function(function)) => {
            used.extend(Some(&*program.functions[*function].name).filter(|name| *name != within));
        }
        ExprKind::Global(global) => _ = used.insert(&program.globals[*global].name),
        ExprKind::Verbatim { text, .. } if !text.contains('#') => {
            used.extend(c_identifiers(text).into_iter().map(|(_, name)| name));
        }
        // A macro may drop its arguments.
        ExprKind::CallUndeclared { .. } => return,
        _ => {}
    }
    expr.each_child(|part| note_uses(program, part, within, used));
}

/// `EXPORT` goes around as much of the result's type as stands before the name.
fn marked_export(ty: Type) -> Type {
    match ty {
        _ if !ty.to_string().contains(['(', '[']) => Type::named(format!("EXPORT({ty})")),
        Type::Qualified(qualifier, inner) => Type::Qualified(qualifier, Box::new(marked_export(*inner))),
        Type::Pointer(to) => marked_export(*to).pointer(),
        Type::Array(element, length) => Type::Array(Box::new(marked_export(*element)), length),
        Type::Function { result, parameters, variadic } => {
            Type::Function { result: Box::new(marked_export(*result)), parameters, variadic }
        }
        Type::Named(_) => ty,
    }
}

impl Translator<'_> {
    pub fn plain_head(&mut self, id: FunctionId, ty: Type) -> Declaration {
        let function = &self.program.functions[id];
        let CSymbol { is_marked_export, wants_inlining, .. } =
            self.program.c_symbol(&function.name).cloned().unwrap_or_default();
        let is_internal = function.linkage == Linkage::Internal;
        self.plain.uses_never_inline |= function.inlining == Inlining::Never;
        let specifiers = [
            ("static", is_internal),
            ("inline", is_internal && wants_inlining == Some(true)),
            ("NeverInline", function.inlining == Inlining::Never),
        ];
        let head = Declaration::new(if is_marked_export { marked_export(ty) } else { ty }, function.name.clone());
        specifiers
            .into_iter()
            .filter(|(_, is_wanted)| *is_wanted)
            .fold(head, |head, (specifier, _)| head.with(specifier))
    }

    fn plain_global(&mut self, id: GlobalId, is_used: bool) -> Item {
        let global = &self.program.globals[id];
        let text = match self.program.c_symbol(&global.name).and_then(|symbol| symbol.definition.as_ref()) {
            Some(definition) => definition.to_string(),
            None if global.linkage == Linkage::Internal => format!("{};", self.global_variable(id, &["static"])),
            None => format!("{};", self.global_variable(id, &[])),
        };
        let needs_excuse = !is_used && text.starts_with("static ");
        self.plain.uses_maybe_unused |= needs_excuse;
        Item::Text(if needs_excuse { format!("SMELT_MAYBE_UNUSED {text}") } else { text })
    }

    /// Defines a struct, after those that it contains.
    fn plain_record(&mut self, ty: TypeId, file: &CFile, undefined: &mut FxHashSet<TypeId>, items: &mut Vec<Item>) {
        let types = &self.program.types;
        if let Some(element) = types.element(ty) {
            return self.plain_record(element, file, undefined, items);
        }
        if !undefined.remove(&ty) {
            return;
        }
        let mut fields = Vec::new();
        for (index, field) in types.fields(ty).iter().enumerate() {
            self.plain_record(field.ty, file, undefined, items);
            let name = match file.widths.get(&(ty, index)) {
                Some(width) => format!("{} : {width}", field.name).into(),
                None => field.name.clone(),
            };
            fields.push(self.variable(&[], &name, field.ty, field.qualifiers));
        }
        if fields.is_empty() {
            fields.push(c::Declaration::new(Type::named("char"), "unused"));
        }
        items.push(Item::Record { head: format!("struct _{}", types[ty].name), fields });
    }
}
