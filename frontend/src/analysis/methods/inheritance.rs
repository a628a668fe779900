//! What a user's method may do to the one that it inherits.

use super::{Method, MethodId, Slot, Source};
use crate::analysis::prelude::*;

/// Whoever defines one of these means to override it, and in the reference `virtual` says so too.
pub(in crate::analysis) const HOOKS: [&str; 6] =
    ["initialize", "printOn:", "=", "hash", "doesNotUnderstand:", "postCopy"];

impl Compiler {
    /// Checks a user's method against the one that it inherits, and answers that one if it overrides it.
    pub(super) fn check_inheritance(&mut self, method: &mut Method) -> Outcome<Option<MethodId>> {
        let Method { selector, owner, flags, span, .. } = *method;
        self.load_methods(owner)?;
        let beside = self.methods.slots.get(&(owner, selector, Slot::Library)).copied();
        let above = self.program.types[owner].supertype.map(|above| self.find_method(above, selector, false));
        let name = self.name(selector);
        let Some(id) = beside.or(above.transpose()?.flatten()) else {
            // In the reference, every class inherits these.
            if flags.any(Flags::OVERRIDE) && !["new:", "basicNew:"].contains(&&*name) {
                let error =
                    Diagnostic::error(span, format!("`{}` inherits no `{name}` to override", self.type_name(owner)));
                let known = self.all_selectors(owner)?;
                self.report_missing(error, &name, known);
            }
            return Ok(None);
        };
        let inherited = self.methods.table[id].clone();
        let overrides = flags.any(Flags::OVERRIDE)
            || (!inherited.is_library && (method.is_virtual() || method.is_accessor()))
            || (method.is_virtual() && HOOKS.contains(&&*name));
        if overrides && inherited.is_virtual() {
            method.flags = flags | Flags::OVERRIDE;
        }
        method.serves_library = overrides && inherited.serves_library;
        let described = format!("`{name}` of `{}`", self.type_name(inherited.owner));
        let by_value = self.program.types.is_aggregate(inherited.owner);
        let error = match () {
            _ if inherited.is_library && overrides => {
                // What the library binds early today, an earlier release or the reference may have let users override.
                let flags = &mut self.methods.table[id].flags;
                *flags = flags.without(Flags::FINAL) | Flags::VIRTUAL;
                return Ok(Some(id));
            }
            _ if inherited.is_library => {
                self.methods.hiding_selectors.insert(selector);
                let is_hook = HOOKS.contains(&&*name) || crate::analysis::meta::Hook::named(&name).is_some();
                if is_hook && !(&*name == "initialize" && self.program.types.is_aggregate(owner)) {
                    let warning = Diagnostic::warning(span, format!("the library will not call this `{name}`"));
                    self.report(warning.help("to replace the inherited method, add `override`"));
                }
                return Ok(None);
            }
            _ if matches!(method.source, Source::Closure(_)) && !flags.any(Flags::OVERRIDE) => return Ok(None),
            _ if inherited.flags.any(Flags::FINAL) => Diagnostic::error(span, format!("{described} is final")),
            _ if flags.any(Flags::OVERRIDE) && !inherited.is_virtual() && !by_value => {
                Diagnostic::error(span, format!("{described} is not virtual, so it cannot be overridden"))
            }
            _ if overrides => return Ok(Some(id).filter(|_| inherited.is_virtual())),
            _ => Diagnostic::error(span, format!("this hides {described}")).help(if inherited.is_virtual() {
                "to replace it, add `override`"
            } else {
                "to replace it, make it `virtual` and this one `override`"
            }),
        };
        self.report(error.note(inherited.span, "the inherited method"));
        Ok(None)
    }

    /// An override may narrow or widen a type, which a virtual send then checks, but not change it for another.
    pub(super) fn check_override(&mut self, function: FunctionId, overridden: MethodId, owner: TypeId) -> Outcome<()> {
        if !matches!(self.methods.table[overridden].source, Source::Written { .. }) {
            return Ok(());
        }
        let inherited = self.instance(overridden, owner)?;
        let [own, inherited] = [function, inherited].map(|each| self.program.functions[each].signature());
        let types = &self.program.types;
        let related =
            |&(a, b): &(TypeId, TypeId)| types.is_subtype(a, b) || types.is_subtype(b, a) || a == TypeId::NEVER;
        let arguments = super::arity(&self.program.functions[function].name);
        let results = Some((own.result, inherited.result)).filter(|_| inherited.result != TypeId::VOID);
        let mut pairs = std::iter::zip(own.parameters.into_iter().rev(), inherited.parameters.into_iter().rev())
            .take(arguments)
            .chain(results);
        if let Some((own, inherited)) = pairs.find(|pair| !related(pair)) {
            let (own, inherited) = (self.type_name(own), self.type_name(inherited));
            let message = format!("this has `{own}` where the method that it overrides has `{inherited}`");
            return self.fail(self.program.functions[function].span, message);
        }
        Ok(())
    }
}
