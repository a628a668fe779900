//! Writes each declaration at the top level of the chosen files.

use super::types::{enumerators, identifier, is_needed, name_of};
use super::{Bindings, Expressed};
use clang::{Entity, EntityKind, Linkage, TypeKind};
use smelt_tast::passes::rename::is_linkable;
use std::collections::{HashMap, HashSet};

fn is_tag(entity: &Entity) -> bool {
    matches!(entity.get_kind(), EntityKind::StructDecl | EntityKind::UnionDecl | EntityKind::EnumDecl)
}

/// An entity, and the tags inside it, which C also declares at the top level.
fn with_inner_tags(entity: Entity) -> Vec<Entity> {
    let inner = if is_tag(&entity) { entity.get_children() } else { Vec::new() };
    std::iter::once(entity).chain(inner.into_iter().filter(is_tag).flat_map(with_inner_tags)).collect()
}

impl<'tu> Bindings<'tu> {
    /// Learns which names are in use, before any tag is given one.
    pub(super) fn survey(&mut self, all: &[Entity<'tu>], chosen: &[Entity<'tu>]) {
        for typedef in all.iter().filter(|entity| entity.get_kind() == EntityKind::TypedefDecl) {
            let ty = typedef.get_typedef_underlying_type().map(|ty| ty.get_canonical_type());
            if let (Some(tag), Some(name)) = (ty.and_then(|ty| ty.get_declaration()), name_of(typedef))
                && name_of(&tag).is_none_or(|tag| tag == name)
            {
                self.taken.insert(identifier(&name));
                self.typedef_names.entry(tag.get_canonical_entity()).or_insert(name);
            }
        }
        for entity in chosen.iter().copied().flat_map(with_inner_tags) {
            match entity.get_kind() {
                EntityKind::EnumDecl => self.taken.extend(enumerators(entity).map(|(name, _)| name)),
                _ if is_tag(&entity) => {}
                EntityKind::TypedefDecl => {
                    self.own_typedefs.extend(name_of(&entity));
                    self.taken.extend(name_of(&entity).as_deref().map(identifier));
                }
                EntityKind::FunctionDecl | EntityKind::VarDecl | EntityKind::MacroDefinition => {
                    self.taken.extend(name_of(&entity).as_deref().map(identifier));
                }
                _ => {}
            }
        }
    }

    pub(super) fn add_declarations(&mut self, chosen: &[Entity<'tu>]) {
        let entities: Vec<Entity> = chosen.iter().copied().flat_map(with_inner_tags).collect();
        // A later declaration may add a length, or another name for the linker.
        let latest: HashMap<Entity, Entity> = entities.iter().map(|it| (it.get_canonical_entity(), *it)).collect();
        let mut seen = HashSet::new();
        for first in entities.iter().map(Entity::get_canonical_entity).filter(|first| seen.insert(*first)) {
            let (entity, name) = (latest[&first], name_of(&first).unwrap_or_default());
            let added = match entity.get_kind() {
                EntityKind::FunctionDecl => self.add_function(entity, &name),
                EntityKind::VarDecl => self.add_variable(entity, &name),
                EntityKind::TypedefDecl => self.typedef_name(entity).map(drop),
                EntityKind::EnumDecl => self.add_enum(entity),
                _ if is_tag(&entity) && !name.is_empty() => {
                    entity.get_type().map_or(Ok(()), |ty| self.spell(ty, &name).map(drop))
                }
                _ => Ok(()),
            };
            if let Err(reason) = added {
                self.omit(&name, &reason);
            }
            self.define_named_records();
        }
    }

    pub(super) fn add_constant(&mut self, name: &str, definition: &str) {
        if self.defined.insert(identifier(name)) {
            self.values += &format!("public let {} {definition}.\n", identifier(name));
        }
    }

    /// C's enumerators stand alone. Those of an enum with no name are `int`s if they fit.
    fn add_enum(&mut self, declared: Entity<'tu>) -> Expressed<()> {
        let ty = self.spell(declared.get_type().ok_or("it has no type")?.get_canonical_type(), "")?;
        let is_named = self.tags.contains_key(&declared.get_canonical_entity());
        for (name, value) in enumerators(declared.get_definition().unwrap_or(declared)) {
            let definition = match i32::try_from(value) {
                _ if is_named => format!(":= {ty} value: {value}"),
                Ok(_) => format!("=> Int32 := {value}"),
                Err(_) => format!("=> {ty} := {value}"),
            };
            self.add_constant(&name, &definition);
        }
        Ok(())
    }

    /// The name that the linker knows.
    fn symbol(entity: Entity, name: &str) -> Expressed<String> {
        let label = entity.get_children().into_iter().find(|child| child.get_kind() == EntityKind::AsmLabelAttr);
        // Some systems put an underscore before every name, which a label then has too.
        let has_prefix = entity.get_translation_unit().get_target().triple.contains("apple");
        let label = label.and_then(|label| label.get_name());
        let symbol =
            label.as_deref().map_or(name, |label| label.strip_prefix('_').filter(|_| has_prefix).unwrap_or(label));
        match entity.get_linkage() {
            Some(Linkage::External) if is_linkable(symbol) && !is_needed(symbol) => Ok(symbol.into()),
            Some(Linkage::External) => Err(format!("an import cannot be named `{symbol}`")),
            _ => Err("it is static, so only a C primitive can reach it".into()),
        }
    }

    fn add_function(&mut self, function: Entity<'tu>, name: &str) -> Expressed<()> {
        let (symbol, ty) = (Self::symbol(function, name)?, function.get_type().ok_or("it has no type")?);
        let (types, result) = self.signature(ty, name)?;
        // A type that names an earlier parameter would depend on it.
        let all_types = types.join(" ") + " " + &result;
        let mut used: HashSet<String> =
            all_types.split(|c: char| !c.is_ascii_alphanumeric() && c != '_').map(String::from).collect();
        let (declared, mut parameters) = (function.get_arguments().unwrap_or_default(), Vec::new());
        for (position, ty) in types.iter().enumerate() {
            let given = declared.get(position).and_then(name_of).unwrap_or_else(|| format!("argument{}", position + 1));
            let mut parameter = identifier(&given);
            while !used.insert(parameter.clone()) {
                parameter.push('_');
            }
            parameters.push(format!("{parameter}: {ty}"));
        }
        parameters.extend(ty.is_variadic().then(|| "...".to_owned()));
        let import = format!("externC function {symbol}({}) => {result}", parameters.join(", "));
        if symbol != name {
            self.add_constant(name, &format!(":= {{ {import} }}"));
        } else if self.defined.insert(symbol) {
            self.values += &format!("public {import}.\n");
        }
        Ok(())
    }

    fn add_variable(&mut self, variable: Entity<'tu>, name: &str) -> Expressed<()> {
        let ty = variable.get_type().ok_or("it has no type")?;
        let canonical = ty.get_canonical_type();
        if variable.get_linkage() == Some(Linkage::Internal)
            && canonical.is_const_qualified()
            && let Some(definition) = self.constant(name, variable)
        {
            self.add_constant(name, &definition);
            return Ok(());
        }
        if Self::symbol(variable, name)? != name {
            return Err("the linker knows it by another name".into());
        }
        if canonical.get_kind() == TypeKind::Void {
            return Err("a variable cannot be `void`".into());
        }
        let spelt = self.spell_value(ty, name)?;
        let kind = if variable.get_tls_kind().is_some() { "threadLocal" } else { "global" };
        let mutable = if canonical.is_const_qualified() && kind == "global" { "" } else { " mutable" };
        let volatile = if canonical.is_volatile_qualified() { " volatile" } else { "" };
        self.defined.insert(name.into());
        self.values += &format!("public externC {kind} {name}{mutable} => {spelt}{volatile}.\n");
        Ok(())
    }
}
