//! Puts the file together.
//!
//! Invariant: everything is declared before it is used, and ahead of its definition only if it must be. The
//! library's functions come first, and then the user's, in the order of their source.

use super::Translator;
use super::symbols::Symbol;
use crate::Options;
use crate::syntax::{self as c, Declaration, Item, Statement, StatementKind, Type};
use crate::verify::verify;
use rustc_hash::{FxHashMap, FxHashSet};
use smelt_tast::hooks::{Hooks, Level, Stopped, Subject};
use smelt_tast::passes::rename;
use smelt_tast::support::{self, Startup};
use smelt_tast::{Alignments, FunctionId, GlobalId, Linkage, Program, Target, TypeId, heap};
use std::collections::{BTreeMap, BTreeSet};

pub struct Unit {
    pub groups: Vec<Vec<Item>>,
    /// The runtime's sources and headers that it needs.
    pub support: BTreeSet<&'static str>,
}

/// A definition, and the symbols that it names.
type Defined<T> = (T, Vec<Symbol>);

#[derive(Default)]
struct Definitions {
    functions: BTreeMap<FunctionId, Defined<c::Function>>,
    globals: BTreeMap<GlobalId, Defined<Declaration>>,
}

fn in_source_order(program: &Program, functions: impl Iterator<Item = FunctionId>) -> Vec<FunctionId> {
    let mut functions: Vec<FunctionId> = functions.collect();
    functions.sort_by_key(|&id| {
        let span = program.functions[id].span;
        (Some(id) == program.entry, !program.sources.is_library(span), span.file, span.start)
    });
    functions
}

/// A function's definition, once the user's passes have seen it.
fn finished(program: &Program, id: FunctionId, mut function: c::Function, hooks: Hooks) -> Result<Item, Stopped> {
    let subject = Subject { name: function.head.name.clone(), span: program.functions[id].span };
    hooks.offer((Level::Cast, crate::TRANSLATE), &subject, &mut function, |before, after| verify(before, after))?;
    Ok(Item::Function(function))
}

pub fn user_functions(program: &Program, line_directives: bool, hooks: Hooks) -> Result<Vec<Item>, Stopped> {
    let mut translator = Translator::new(program, Options { line_directives, stack_guard: false, main: false });
    let is_own =
        |&id: &FunctionId| !program.sources.is_library(program.functions[id].span) && Some(id) != program.entry;
    let own = program.functions.ids().filter(is_own);
    let bodies =
        in_source_order(program, own).into_iter().filter_map(|id| Some((id, program.functions[id].body.as_ref()?)));
    bodies.map(|(id, body)| finished(program, id, translator.definition(id, body), hooks)).collect()
}

pub fn program_file(program: &Program, options: Options, hooks: Hooks) -> Result<Unit, Stopped> {
    let mut translator = Translator::new(program, options);
    let entry = program.entry.filter(|_| options.main);
    let exports = Symbol::all(program).filter(|symbol| symbol.linkage(program) == Linkage::Export);
    entry.map(Symbol::Function).into_iter().chain(exports).for_each(|root| _ = translator.mention(root));
    let Definitions { mut functions, globals } = translator.definitions();

    let named: BTreeSet<Symbol> = translator.symbols.named.iter().copied().collect();
    let with_linkage = |linkage| named.iter().copied().filter(move |symbol| symbol.linkage(program) == linkage);
    let mut runtime: Vec<&str> = with_linkage(Linkage::Runtime).map(|symbol| &**symbol.name(program)).collect();

    let mut externals = Vec::new();
    for symbol in with_linkage(Linkage::Import).chain(with_linkage(Linkage::Export)) {
        if matches!(symbol, Symbol::Function(id) if program.functions[id].template.is_some()) {
            continue;
        }
        if rename::is_predefined_macro(symbol.name(program)) {
            externals.push(Item::Text(format!("#undef {}", symbol.name(program))));
        }
        let mut declaration = translator.external_declaration(symbol);
        // A function's definition inherits them, but some apply only to a variable's definition.
        if matches!(symbol, Symbol::Function(_)) || symbol.linkage(program) == Linkage::Import {
            declaration.specifiers.extend(attributes(program, symbol));
        }
        externals.push(Item::Declare(declaration));
    }

    let order = in_source_order(program, functions.keys().copied());
    let mut needed_early: FxHashSet<Symbol> = globals.values().flat_map(|(_, mentioned)| mentioned).copied().collect();
    needed_early.extend(&translator.constants.mentioned);
    let (mut prototypes, mut bodies) = (Vec::new(), Vec::new());
    for (id, (function, mentioned)) in order.into_iter().filter_map(|id| functions.remove_entry(&id)) {
        if needed_early.contains(&Symbol::Function(id)) && program.functions[id].linkage == Linkage::Internal {
            prototypes.push(Item::Declare(function.head.clone()));
        }
        needed_early.extend(mentioned);
        bodies.push(finished(program, id, function, hooks)?);
    }
    if let Some(entry) = entry {
        bodies.push(Item::Function(translator.main(entry, Startup::of(|name| runtime.contains(&name)))));
        runtime.extend(options.stack_guard.then_some("smelt_guard_stack"));
    }
    let support = support::files(runtime, heap::uses_collector(program), program.freestanding);

    let globals = translator.ordered_globals(globals);
    let records = translator.records();
    let preamble = translator.preamble();
    let Translator { types, helpers, constants, symbols, .. } = translator;
    let declarations = [preamble, types.typedefs, records, helpers.items, externals, symbols.alias_items, prototypes];
    let groups = declarations.into_iter().chain([constants.texts, globals, constants.aggregates, bodies]).collect();
    Ok(Unit { groups, support })
}

fn attributes(program: &Program, symbol: Symbol) -> impl Iterator<Item = String> {
    let attributes = program.attributes.get(symbol.name(program)).cloned().unwrap_or_default();
    let section = attributes.section.as_ref().map(|name| format!("SMELT_SECTION(\"{name}\")"));
    let text = attributes.text.as_ref().map(|text| format!("SMELT_ATTRIBUTES({text})"));
    [attributes.is_interrupt.then(|| "SMELT_INTERRUPT".into()), section, text].into_iter().flatten()
}

impl Translator<'_> {
    /// Translates all that has been named, and all that that names.
    fn definitions(&mut self) -> Definitions {
        let mut definitions = Definitions::default();
        while let Some(symbol) = self.symbols.untranslated.pop() {
            self.symbols.mentioned.clear();
            match symbol {
                _ if matches!(symbol.linkage(self.program), Linkage::Import | Linkage::Runtime) => {}
                Symbol::Function(id) => {
                    let body = self.program.functions[id].body.as_ref().expect("Smelt's own functions have bodies");
                    definitions.functions.insert(id, (self.definition(id, body), self.symbols.mentioned.clone()));
                }
                Symbol::Global(id) => {
                    definitions.globals.insert(id, (self.global_definition(id), self.symbols.mentioned.clone()));
                }
            }
        }
        definitions
    }

    /// Each global follows those that it points at. One in a cycle is declared ahead.
    fn ordered_globals(&mut self, mut globals: BTreeMap<GlobalId, Defined<Declaration>>) -> Vec<Item> {
        let (mut ahead, mut items) = (BTreeSet::new(), Vec::new());
        let mut open: FxHashMap<GlobalId, Defined<Declaration>> = FxHashMap::default();
        let mut path = Vec::new();
        while let Some(id) = path.last().copied().or_else(|| globals.keys().next().copied()) {
            if let Some(definition) = globals.remove(&id) {
                path.extend(path.is_empty().then_some(id));
                open.insert(id, definition);
            }
            match open.get_mut(&id).and_then(|(_, mentioned)| mentioned.pop()) {
                Some(Symbol::Global(other)) if globals.contains_key(&other) => path.push(other),
                Some(Symbol::Global(other)) if other != id && open.contains_key(&other) => _ = ahead.insert(other),
                Some(_) => {}
                None => {
                    path.pop();
                    let definition = open.remove(&id).map(|(definition, _)| definition);
                    items.extend(definition.map(|definition| self.with_linkage(id, definition, ahead.contains(&id))));
                }
            }
        }
        ahead.retain(|&id| self.program.globals[id].linkage == Linkage::Internal);
        let ahead = ahead
            .into_iter()
            .map(|id| Item::Bracketed(self.global_variable(id, &["SMELT_DECLARE_STATIC"]), "SMELT_END_STATIC"));
        ahead.chain(items).collect()
    }

    fn with_linkage(&self, id: GlobalId, mut definition: Declaration, is_declared_ahead: bool) -> Item {
        if self.program.globals[id].linkage == Linkage::Export {
            definition.specifiers.extend(attributes(self.program, Symbol::Global(id)));
            return Item::Declare(definition);
        }
        let at = usize::from(definition.specifiers.first().is_some_and(|first| first == "SMELT_EXTENSION"));
        definition.specifiers.insert(at, if is_declared_ahead { "SMELT_DEFINE_STATIC" } else { "static" }.into());
        if is_declared_ahead { Item::Bracketed(definition, "SMELT_END_STATIC") } else { Item::Declare(definition) }
    }

    fn main(&mut self, entry: FunctionId, startup: Startup) -> c::Function {
        let int = || Type::named("int");
        let (mut parameters, mut body) = (Vec::new(), Vec::new());
        if startup.keeps_arguments {
            let [count, values] = ["argc", "argv"].map(|name| self.fresh_name(name));
            parameters.push(Declaration::new(int(), count.clone()));
            parameters.push(Declaration::new(Type::named("char").pointer().pointer(), values.clone()));
            body.push(StatementKind::Expr(c::Expr::call(
                "smelt_os_start",
                vec![c::Expr::Atom(count), c::Expr::Atom(values)],
            )));
        }
        if self.options.stack_guard {
            body.push(StatementKind::Expr(c::Expr::call("smelt_guard_stack", Vec::new())));
        }
        let run = c::Expr::call(self.program.functions[entry].name.clone(), Vec::new());
        body.push(match self.program.functions[entry].result {
            TypeId::INT32 if startup.flushes => {
                StatementKind::Return(Some(c::Expr::call("smelt_os_finish", vec![run])))
            }
            TypeId::INT32 => StatementKind::Return(Some(run)),
            _ => StatementKind::Expr(run),
        });
        let head = Declaration::new(Type::Function { result: Box::new(int()), parameters, variadic: false }, "main");
        c::Function {
            comment: None,
            line: None,
            head,
            body: body.into_iter().map(|kind| Statement { kind, line: None }).collect(),
        }
    }

    fn preamble(&self) -> Vec<Item> {
        let target = &self.program.target;
        let mut includes = format!("/* Made by Smelt for {}. */\n\n#include \"smelt_program.h\"", target.triple);
        if heap::uses_collector(self.program) {
            includes += &format!("\n#include \"{}\"", heap::HEADER_NAME);
        }
        if crate::templates::are_used(self.program) {
            includes += &format!("\n#include \"{}\"", crate::templates::HEADER_NAME);
        }
        let Target { pointer_size, int_size, long_size, double_size, .. } = target;
        let Alignments { pointer, int16, int32, int64, float, double } = target.alignments;
        let mut assumptions = format!(
            "SMELT_MADE_FOR_SIZES({pointer_size}, {int_size}, {long_size}, {double_size});\n\
             SMELT_MADE_FOR_ALIGNMENTS({pointer}, {int16}, {int32}, {int64}, {float}, {double});"
        );
        if self.program.has_raw_data || self.constants.fill_a_union {
            assumptions += &format!("\nSMELT_MADE_FOR_ORDER({});", if target.big_endian { "BIG" } else { "LITTLE" });
        }
        let attributes = || self.program.attributes.values();
        let needs = [
            ("SMELT_ALIGNED", "SMELT_ALIGNED and SMELT_PACKED", self.types.uses_layout_macros),
            ("SMELT_SECTION", "SMELT_SECTION", attributes().any(|it| it.section.is_some())),
            ("SMELT_ATTRIBUTES", "SMELT_ATTRIBUTES", attributes().any(|it| it.text.is_some())),
            ("SMELT_INTERRUPT", "SMELT_INTERRUPT", attributes().any(|it| it.is_interrupt)),
        ];
        let guards = needs.into_iter().filter(|need| need.2);
        let guards =
            guards.map(|(name, all, _)| format!("#ifndef {name}\n#error \"define {all} for this compiler\"\n#endif"));
        let refusal = self.types.over_aligned_parameter.map(|ty| {
            let reason = format!("tcc cannot pass {} by value, as it is aligned to more than 16 bytes", self.word(ty));
            format!("#ifdef __TINYC__\n#error \"{reason}\"\n#endif")
        });
        [includes, assumptions].into_iter().chain(guards).chain(refusal).map(Item::Text).collect()
    }
}
