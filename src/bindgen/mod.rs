//! `smelt bindgen`: Sysmel declarations for what C headers declare, as libclang reads them.
//!
//! Invariant: each declaration in the chosen files is either written with C's own layout and meaning, or listed.

mod declarations;
mod layout;
mod macros;
mod records;
mod types;

use crate::cli::{Bindgen, CFlags, HOST, MessageFormat};
use crate::product::output;
use crate::product::toolchain::{self, Toolchain};
use crate::terminal::failure::{Failure, Result};
use crate::terminal::{console, report};
use clang::diagnostic::Severity;
use clang::source::File;
use clang::{Clang, Entity, EntityKind, Index, TranslationUnit, Unsaved};
use smelt_frontend::Diagnostic;
use smelt_tast::{Sources, Span, Target};
use std::collections::{HashMap, HashSet};
use std::env;
use std::path::Path;

/// The file that includes the headers. It exists only for libclang.
const ROOT: &str = "smelt-bindgen.c";

/// Why something has no form in Sysmel.
type Expressed<T> = std::result::Result<T, String>;

#[derive(Default)]
struct Bindings<'tu> {
    big_endian: bool,
    /// The names of C's functions, variables, typedefs, enumerators and macros, and those that tags have been given.
    taken: HashSet<String>,
    /// The names that the text so far defines.
    defined: HashSet<String>,
    /// The typedefs of the chosen files. Others are replaced by what they stand for.
    own_typedefs: HashSet<String>,
    /// By the first declaration of a struct, union or enum: the typedef that is its only name or repeats its tag.
    typedef_names: HashMap<Entity<'tu>, String>,
    tags: HashMap<Entity<'tu>, types::Tag>,
    /// The structs that have been named, and may await their definitions.
    named_records: Vec<Entity<'tu>>,
    forwards: String,
    types: String,
    values: String,
    omissions: Vec<String>,
}

pub fn run(options: &Bindgen) -> Result {
    options.output.iter().try_for_each(|path| output::refuse_to_overwrite(path, &options.headers))?;
    // The search for the library cannot take such a path.
    if env::var_os("LIBCLANG_PATH").is_some_and(|path| Path::new(&path).file_name().is_none()) {
        return Err(Failure::new("`smelt bindgen` needs libclang, and `$LIBCLANG_PATH` must end in a name"));
    }
    let clang = Clang::new().map_err(|_| {
        let help = "install it (on Debian, `apt install libclang1`), or name its folder in `$LIBCLANG_PATH`";
        Failure::with_help("`smelt bindgen` needs libclang, which was not found", help)
    })?;
    let index = Index::new(&clang, false, false);
    let includes: String = options.headers.iter().map(|header| include(header)).collect::<Result<_>>()?;
    let first = parse(&index, options, &includes)?;
    if first.get_target().pointer_width != usize::from(options.target.pointer_bits()) {
        let message = format!("libclang takes `{}` for a target with pointers of another size", options.target.triple);
        return Err(Failure::with_help(message, "give the description a `name` that is clang's triple for it"));
    }
    refuse_errors(&first)?;
    let macros = macros::Macros::of(&chosen_entities(&first, options.all), options.headers.len());
    let unit = parse(&index, options, &(includes + &macros.probes()))?;

    let mut bindings = Bindings { big_endian: options.target.big_endian, ..Bindings::default() };
    let chosen = chosen_entities(&unit, options.all);
    bindings.survey(&unit.get_entity().get_children(), &chosen);
    bindings.add_declarations(&chosen);
    bindings.add_macros(&macros, &unit);
    bindings.define_named_records();
    let text = bindings.text(options);
    match &options.output {
        Some(path) => output::write(text.as_bytes(), path)?,
        None => console::print(&text)?,
    }
    if !bindings.omissions.is_empty() {
        let message =
            format!("Sysmel cannot express all of this: see the list of {} at the end", bindings.omissions.len());
        report::show(&[Diagnostic::warning(Span::NONE, message)], &Sources::default(), MessageFormat::Human);
    }
    Ok(())
}

/// A name that is no file is sought where C would seek it.
fn include(header: &Path) -> Result<String> {
    match header.to_str().filter(|name| !name.contains(['"', '>', '\n'])) {
        Some(name) if header.is_file() => Ok(format!("#include \"{name}\"\n")),
        Some(name) => Ok(format!("#include <{name}>\n")),
        None => Err(Failure::new(format!("C cannot include a file named `{}`", header.display()))),
    }
}

fn parse<'i>(index: &'i Index, options: &Bindgen, text: &str) -> Result<TranslationUnit<'i>> {
    let triple = toolchain::clang_triple(&options.target);
    let mut arguments =
        vec!["-xc".to_owned(), "-w".to_owned(), "-ferror-limit=0".to_owned(), "-fno-builtin".to_owned()];
    arguments.extend((triple != HOST).then(|| format!("--target={triple}")));
    arguments.extend(options.include_folders.iter().map(|folder| format!("-I{}", folder.display())));
    arguments.extend(compilers_headers(&options.target).map(|folder| format!("-idirafter{folder}")));
    arguments.extend(options.definitions.iter().map(|definition| format!("-D{definition}")));
    let mut parser = index.parser(ROOT);
    parser.arguments(&arguments).unsaved(&[Unsaved::new(ROOT, text)]).detailed_preprocessing_record(true);
    parser.parse().map_err(|error| Failure::new(format!("libclang cannot read C for {triple}: {error}")))
}

/// Where the target's compiler has `<stddef.h>` and its kin. For some targets, libclang does not find its own.
fn compilers_headers(target: &Target) -> Option<String> {
    let toolchain = Toolchain::find(target, &CFlags::default()).ok().filter(|_| &*target.triple != HOST)?;
    let answer = toolchain.command().arg("-print-file-name=include").output().ok()?.stdout;
    Some(String::from_utf8(answer).ok()?.trim().to_owned()).filter(|folder| Path::new(folder).is_absolute())
}

fn refuse_errors(unit: &TranslationUnit) -> Result {
    let faults = unit.get_diagnostics().into_iter().filter(|fault| fault.get_severity() >= Severity::Error);
    let shown = faults.take(20).map(|fault| match fault.get_location().get_presumed_location() {
        (file, ..) if file == ROOT || file.is_empty() => fault.get_text(),
        (file, line, column) => format!("{file}:{line}:{column}: {}", fault.get_text()),
    });
    let errors: Vec<Diagnostic> = shown.map(|message| Diagnostic::error(Span::NONE, message)).collect();
    report::show(&errors, &Sources::default(), MessageFormat::Human);
    if errors.is_empty() { Ok(()) } else { Err(Failure::Status(1)) }
}

fn file_of<'tu>(entity: &Entity<'tu>) -> Option<File<'tu>> {
    entity.get_location()?.get_expansion_location().file
}

/// What stands in the named headers and in those that they include in quotes, or else in `all` headers.
fn chosen_entities<'tu>(unit: &'tu TranslationUnit, all: bool) -> Vec<Entity<'tu>> {
    let (mut entities, root) = (unit.get_entity().get_children(), unit.get_file(ROOT));
    let mut included: HashMap<Option<File>, Vec<File>> = HashMap::new();
    for directive in entities.iter().filter(|entity| entity.get_kind() == EntityKind::InclusionDirective) {
        let tokens = directive.get_range().map(|range| range.tokenize()).unwrap_or_default();
        let is_quoted = tokens.iter().take(3).any(|token| token.get_spelling().starts_with('"'));
        if all || is_quoted || file_of(directive) == root {
            included.entry(file_of(directive)).or_default().extend(directive.get_file());
        }
    }
    let (mut chosen, mut pending) = (HashSet::new(), included.remove(&root).unwrap_or_default());
    while let Some(file) = pending.pop() {
        chosen.insert(file);
        pending.extend(included.remove(&Some(file)).into_iter().flatten());
    }
    entities.retain(|entity| file_of(entity).is_some_and(|file| chosen.contains(&file)));
    entities
}

impl Bindings<'_> {
    fn omit(&mut self, name: &str, reason: &str) {
        self.omissions.push(format!("## {name}: {reason}\n"));
    }

    fn text(&self, options: &Bindgen) -> String {
        let names: Vec<_> = options.headers.iter().filter_map(|header| header.file_name()?.to_str()).collect();
        let title = format!("## Made by `smelt bindgen` from {}, for {}.\n", names.join(", "), options.target.triple);
        let omissions = match self.omissions.concat() {
            list if list.is_empty() => list,
            list => format!("## What Sysmel cannot express:\n{list}"),
        };
        let sections = [&title, &self.forwards, &self.types, &self.values, &omissions];
        sections.into_iter().filter(|section| !section.is_empty()).map(String::as_str).collect::<Vec<_>>().join("\n")
    }
}
