//! The clauses `c:`, `header:` and `size:`.

use super::{Declaration, Step};
use crate::analysis::c::Clauses;
use crate::analysis::prelude::*;

impl Compiler {
    /// In `::=> T c: text`, the parser gives `c:` to the type. This gives it back to the declaration.
    pub(super) fn free_c_clauses(&mut self, steps: Vec<Step>) -> Vec<Step> {
        let mut freed = Vec::new();
        for step in steps {
            if let ("=>", &[ty]) = (&*step.name, &step.arguments[..])
                && let NodeKind::Send { receiver, selector, arguments } = self.ast[ty].kind
                && let Some(symbol) = self.ast.symbol(selector)
                && ["c:", "header:"].iter().any(|keyword| self.name(symbol).starts_with(keyword))
            {
                let selector = Binder { symbol, scopes: Scopes::NONE, span: self.ast[selector].span };
                freed.push(Step { arguments: vec![receiver], ..step });
                freed.push(Step { name: self.name(symbol), selector, arguments: self.nodes(arguments) });
            } else {
                freed.push(step);
            }
        }
        freed
    }

    fn read_c_text(&mut self, declaration: &Declaration) -> Outcome<Option<NodeId>> {
        let stray = ["header:", "size:"].into_iter().find_map(|keyword| Some((keyword, declaration.clause(keyword)?)));
        match (declaration.clause("c:"), stray) {
            (None, Some((keyword, node))) => self.fail(self.ast[node].span, format!("`{keyword}` needs a `c:` clause")),
            (text, _) => Ok(text),
        }
    }

    /// The body of a function or a method.
    pub(super) fn read_body(&mut self, declaration: &Declaration, variadic: bool) -> Outcome<Option<NodeId>> {
        let fallback = declaration.clause(":=");
        let Some(text) = self.read_c_text(declaration)? else { return Ok(fallback) };
        let refusal = match declaration.flags {
            flags if flags.any(Flags::MACRO | Flags::TEMPLATE) => "a macro or a template cannot have C text",
            flags if flags.any(Flags::ABSTRACT) => "an abstract method cannot have C text",
            _ if variadic => "a function with C text cannot take `...`",
            _ if declaration.clause("=>").is_none() => {
                "a function with C text needs a result type, which may be `Void`"
            }
            _ => return Ok(Some(self.c_body(Clauses { text, headers: declaration.clause("header:"), fallback }))),
        };
        self.fail(declaration.name.map_or(declaration.span, |name| name.span), refusal)
    }

    pub(super) fn read_c_type(&mut self, ty: TypeId, declaration: &Declaration, env: Env) -> Outcome<()> {
        let Some(text) = self.read_c_text(declaration)? else { return Ok(()) };
        let span = self.ast[text].span;
        match &mut self.program.types[ty].kind {
            TypeKind::Struct(shape) if shape.fields.is_empty() && !shape.packed => shape.incomplete = false,
            _ => return self.fail(span, "a C type cannot be packed or have a supertype"),
        }
        let storage = self.declare_c_type(ty, text, declaration.clause("header:"), declaration.clause("size:"), env)?;
        let name = Binder { symbol: self.intern("bits"), scopes: Scopes::NONE, span };
        self.add_hidden_field(ty, name, storage)?;
        self.classes.info_mut(ty).is_defined = true;
        self.require_complete(ty, span)
    }
}
