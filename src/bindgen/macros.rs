//! Finds the values of macros, by having libclang initialise a variable with each.

use super::Bindings;
use super::types::{identifier, name_of};
use clang::diagnostic::Severity;
use clang::{Entity, EntityKind, EvaluationResult, TranslationUnit, TypeKind};
use std::collections::{HashMap, HashSet};

struct Macro {
    name: String,
    has_parameters: bool,
    tokens: Vec<String>,
}

pub struct Macros {
    all: Vec<Macro>,
    /// The lines before the first probe.
    lines_before: usize,
}

/// The lines of one macro's probe. Each variable has its own, so that an error tells which has failed.
const PROBE: [&str; 5] = [
    "#ifdef NAME",
    "static const __auto_type smelt_value_INDEX = NAME;",
    "static const long long smelt_address_INDEX = (__INTPTR_TYPE__)(NAME);",
    "static const long long smelt_size_INDEX = sizeof(NAME);",
    "#endif",
];

impl Macro {
    /// Anything else could make the parser lose its way in the probes that follow.
    fn may_be_expression(&self) -> bool {
        let count = |wanted: &str| self.tokens.iter().filter(|token| *token == wanted).count();
        !self.has_parameters
            && count("(") == count(")")
            && count("[") == count("]")
            && count("{") + count("}") + count(";") == 0
    }
}

impl Macros {
    pub fn of(chosen: &[Entity], lines_before: usize) -> Macros {
        let read = |entity: &Entity| {
            let tokens = entity.get_range()?.tokenize().iter().skip(1).map(|token| token.get_spelling()).collect();
            Some(Macro { name: name_of(entity)?, has_parameters: entity.is_function_like_macro(), tokens })
        };
        let definitions = chosen.iter().filter(|entity| entity.get_kind() == EntityKind::MacroDefinition);
        let mut seen = HashSet::new();
        // The last definition counts. One with no text, such as an include guard, means nothing outside C.
        let mut all: Vec<Macro> =
            definitions.rev().filter_map(read).filter(|it| seen.insert(it.name.clone())).collect();
        all.retain(|it| !it.tokens.is_empty());
        all.reverse();
        let mut unfit: HashSet<String> =
            all.iter().filter(|it| !it.has_parameters && !it.may_be_expression()).map(|it| it.name.clone()).collect();
        for each in &mut all {
            if each.tokens.iter().any(|token| unfit.contains(token)) && unfit.insert(each.name.clone()) {
                each.tokens.push(";".into());
            }
        }
        Macros { all, lines_before }
    }

    pub fn probes(&self) -> String {
        let probe = |(index, each): (usize, &Macro)| match each.may_be_expression() {
            true => PROBE.join("\n").replace("INDEX", &index.to_string()).replace("NAME", &each.name) + "\n",
            false => "\n".repeat(PROBE.len()),
        };
        self.all.iter().enumerate().map(probe).collect()
    }
}

fn float(value: f64, ty: &str) -> String {
    let text = format!("{value:?}");
    match text.split_once('e') {
        _ if value.is_nan() => format!("{ty} nan"),
        _ if value.is_infinite() => format!("{ty} infinity{}", if value < 0.0 { " negated" } else { "" }),
        Some((digits, exponent)) if !digits.contains('.') => format!("{digits}.0e{exponent}"),
        _ => text,
    }
}

fn string(text: &str) -> String {
    let escapes = [("\\", "\\\\"), ("\"", "\\\""), ("\n", "\\n"), ("\r", "\\r"), ("\t", "\\t")];
    format!("\"{}\"", escapes.iter().fold(text.to_owned(), |text, (plain, escaped)| text.replace(plain, escaped)))
}

fn number(variable: Entity) -> Option<i128> {
    match variable.evaluate()? {
        EvaluationResult::SignedInteger(value) => Some(value.into()),
        EvaluationResult::UnsignedInteger(value) => Some(value.into()),
        _ => None,
    }
}

impl<'tu> Bindings<'tu> {
    pub(super) fn add_macros(&mut self, macros: &Macros, unit: &'tu TranslationUnit) {
        let errors = unit.get_diagnostics().into_iter().filter(|fault| fault.get_severity() >= Severity::Error);
        let faulty: HashSet<u32> = errors.map(|fault| fault.get_location().get_expansion_location().line).collect();
        let variables = unit.get_entity().get_children().into_iter().filter(|it| it.get_kind() == EntityKind::VarDecl);
        let probes: HashMap<String, Entity> = variables.filter_map(|it| Some((name_of(&it)?, it))).collect();
        let mut left = Vec::new();
        for (index, each) in macros.all.iter().enumerate() {
            let probe = |kind: &str, line: usize| {
                let line = (macros.lines_before + index * PROBE.len() + line + 1) as u32;
                probes.get(&format!("smelt_{kind}_{index}")).copied().filter(|_| !faulty.contains(&line))
            };
            let (address, size) = (probe("address", 2).and_then(number), probe("size", 3).and_then(number));
            let value = probe("value", 1).and_then(|value| {
                self.constant(&each.name, value).or_else(|| self.pointer_constant(&each.name, value, address, size))
            });
            match value.or_else(|| self.alias(each)) {
                Some(definition) if !each.has_parameters => self.add_constant(&each.name, &definition),
                _ => left.push(each),
            }
        }
        // A macro may name one that comes after it.
        while let Some((each, definition)) = left.iter().find_map(|each| Some((each, self.alias(each)?))) {
            self.add_constant(&each.name, &definition);
        }
        for each in left {
            match each.has_parameters {
                _ if self.defined.contains(&identifier(&each.name)) => {}
                true => self.omit(&each.name, "this macro has parameters, so it needs a C primitive"),
                false => self.omit(&each.name, "this macro is no constant that Sysmel has"),
            }
        }
    }

    /// The definition of a macro that has none yet, if it is another name for something that has.
    fn alias(&self, each: &Macro) -> Option<String> {
        let [other] = &each.tokens[..] else { return None };
        let other = identifier(other);
        (self.defined.contains(&other) && !self.defined.contains(&identifier(&each.name)))
            .then(|| format!(":= {other}"))
    }

    /// What follows the name in the definition of a number that has this variable's value.
    pub(super) fn constant(&mut self, name: &str, variable: Entity<'tu>) -> Option<String> {
        let ty = variable.get_type()?.get_canonical_type();
        let value = match variable.evaluate()? {
            EvaluationResult::Float(value) => float(value, &self.spell(ty, name).ok()?),
            _ => number(variable)?.to_string(),
        };
        let spelt = self.spell(ty, name).ok()?;
        Some(match ty.get_kind() {
            TypeKind::Bool => format!(":= {}", value != "0"),
            TypeKind::CharS | TypeKind::CharU => format!(":= {value} c8"),
            TypeKind::Enum if self.defined.contains(&spelt) => format!(":= {spelt} value: {value}"),
            _ => format!("=> {spelt} := {value}"),
        })
    }

    /// A string, or a number that is cast to a pointer.
    fn pointer_constant(
        &mut self,
        name: &str,
        variable: Entity<'tu>,
        address: Option<i128>,
        size: Option<i128>,
    ) -> Option<String> {
        let ty = variable.get_type()?.get_canonical_type();
        let is_text = matches!(ty.get_pointee_type()?.get_kind(), TypeKind::CharS | TypeKind::CharU);
        if let Some(EvaluationResult::String(text)) = variable.evaluate() {
            // libclang stops at a NUL inside it.
            let text = text.to_str().ok().filter(|text| is_text && size == Some(text.len() as i128 + 1))?;
            return Some(format!("=> Char8 const pointer := {}", string(text)));
        }
        let (address, spelt) = (address?, self.spell(ty, name).ok()?);
        Some(match address {
            0 => format!("=> {spelt} := nil"),
            _ => format!(":= {address} uptr reinterpretCastTo: {spelt}"),
        })
    }
}
