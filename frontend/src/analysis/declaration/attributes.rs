//! The clauses `section:` and `attribute:`, and the flag `interrupt`.
//!
//! Only imports and exports take them, since no pass renames, copies or drops those.

use super::{Declaration, Kind};
use crate::analysis::prelude::*;
use smelt_tast::Attributes;

impl Compiler {
    pub(super) fn read_attributes(&mut self, declaration: &mut Declaration, env: Env) -> Outcome<()> {
        let is_section = |text: &str| text.chars().all(|c| c.is_ascii_alphanumeric() || "._$,-".contains(c));
        let is_attribute = |text: &str| !text.contains(char::is_control) && !text.contains("__attribute");
        let mut read = |keyword, fits: &dyn Fn(&str) -> bool, expected: &str| {
            let Some(node) = declaration.clause(keyword) else { return Ok(None) };
            let value = self.evaluate_boxed(node, env)?;
            match self.as_text(&value).filter(|text| !text.trim().is_empty() && fits(text)) {
                Some(text) => Ok(Some(Name::from(text))),
                None => self.fail(self.ast[node].span, format!("expected {expected}")),
            }
        };
        let attributes = Attributes {
            section: read("section:", &is_section, "a section's name, such as \".noinit\"")?,
            text: read("attribute:", &is_attribute, "what goes inside `__attribute__((...))`, such as \"weak, used\"")?,
            is_interrupt: declaration.flags.any(Flags::INTERRUPT),
        };
        if attributes == Attributes::default() {
            return Ok(());
        }
        let name = declaration.name();
        if !declaration.flags.any(Flags::EXTERN_C) {
            let message = "only what C can name takes `section:`, `attribute:` or `interrupt`";
            return self.fail_with_help(name.span, message, "declare it `externC`");
        }
        if attributes.is_interrupt {
            let result = declaration.ty().map(|ty| self.analyze_type(ty, env)).transpose()?;
            if !declaration.parameters.is_empty() || result != Some(TypeId::VOID) {
                return self.fail(name.span, "an interrupt handler takes nothing, and answers `Void`");
            }
        }
        if declaration.kind == Kind::Function {
            // A copy in a caller would lack them.
            declaration.flags = declaration.flags | Flags::NEVER_INLINE;
        }
        self.program.attributes.insert(self.name(name.symbol), attributes);
        Ok(())
    }
}
