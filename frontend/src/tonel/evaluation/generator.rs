//! What class-side hooks ask of the generator: each changes or reads the draft of the unit.

use super::objects::boolean;
use crate::analysis::nearest;
use crate::slang::{Declaration, UnitConstant};
use crate::tonel::prelude::*;

/// How many elements of a table stand on a line.
const ROW: usize = 16;

impl System {
    /// The receiver is the first of `arguments`. The next is nearly always a name.
    pub(super) fn serve_generator(&mut self, service: &str, arguments: &[Constant], at: Span) -> Outcome<Constant> {
        match service {
            "mergedSelectors" => return self.array_of(self.draft.selectors(), |this, each| this.symbol(&each)),
            "cLiteral" => {
                let value = self.value_of(&arguments[1], at)?;
                let unfit = |class| Diagnostic::error(at, format!("an instance of `{class}` has no spelling in C"));
                let text = self.c_literal(&value).map_err(|class| self.report(unfit(class)))?;
                return self.string(&text);
            }
            _ => {}
        }
        let name = self.text(&arguments[1], at)?;
        match service {
            "declareType" => {
                let ty = self.text(&arguments[2], at)?;
                self.declare(name, Declaration::Type(ty), at);
            }
            "declareC" => {
                let text = self.text(&arguments[2], at)?;
                if !text.contains(&*name) {
                    let error = Diagnostic::error(at, format!("this declaration does not name `{name}`"));
                    return Err(self.report(error.help("`var:type:` takes a type alone")));
                }
                self.declare(name, Declaration::C(text), at);
            }
            "addVariable" => drop(self.draft.add_variable(name, at)),
            "removeVariable" => return Ok(boolean(self.draft.remove_variable(&name))),
            "addHeader" | "addHeaderFirst" => self.add_header(name, service == "addHeaderFirst", at)?,
            "removeConstant" => drop(self.draft.removed_constants.insert(name)),
            "addConstant" => {
                let constant = UnitConstant { value: self.value_of(&arguments[2], at)?, span: at, is_in_header: false };
                self.draft.unit.constants.insert(name, constant);
            }
            "functionName" => return self.string(&self.function_name(&name)),
            "translateSelector" => {
                let translation = self.text(&arguments[2], at)?;
                self.draft.unit.selector_translations.insert(name, translation);
            }
            "removeMethod" => drop(self.draft.remove_method(&name)),
            "retainMethod" => drop(self.draft.unit.required_selectors.insert(name)),
            "resolveMethod" => {
                let (class, selector) = (self.class_argument(&arguments[2], at)?, self.text(&arguments[3], at)?);
                self.check_renaming(&name, &selector, at)?;
                self.resolve_statically(class, name, selector);
            }
            "resolveReceiver" => {
                let class = self.class_argument(&arguments[2], at)?;
                self.draft.unit.implicit_receivers.insert(name.clone());
                self.draft.receiver_classes.push((name, class));
            }
            "classOfMethod" => {
                let method = self.draft.method(&name).map(|merged| merged.method);
                return Ok(self.object_or_nil(method.map(|method| self.classes.methods[method].owner)));
            }
            "setReturnType" => {
                let ty = self.text(&arguments[2], at)?;
                self.draft.method(&name).into_iter().for_each(|merged| merged.return_type = Some(ty.clone()));
            }
            "setStatic" => {
                let is_static = self.truth(&arguments[2], at)?;
                self.draft.method(&name).into_iter().for_each(|merged| merged.is_static = Some(is_static));
            }
            other => unreachable!("the library asks for `{other}`"),
        }
        Ok(arguments[0].clone())
    }

    pub(in crate::tonel) fn class_argument(&mut self, object: &Constant, at: Span) -> Outcome<ClassId> {
        self.as_behavior(object).map(|behavior| behavior.class).ok_or_else(|| self.expected("a class", object, at))
    }

    /// An inherited hook may declare a variable that this unit lacks, so only a likely slip gets a warning.
    fn declare(&mut self, name: Name, declaration: Declaration, at: Span) {
        let known = || self.draft.unit.variables.iter().map(|variable| variable.name.clone()).collect();
        if !self.draft.has_seen_variable(&name)
            && name.len() > 2
            && let Some(near) = nearest(&name, known())
        {
            let warning = Diagnostic::warning(at, format!("there is no instance variable `{name}` to declare"));
            self.report(warning.help(format!("did you mean `{near}`?")));
        }
        self.draft.declarations.insert(name, declaration);
    }

    pub(in crate::tonel) fn add_header(&mut self, text: Name, is_first: bool, at: Span) -> Outcome<()> {
        let text = text.trim().replace('\r', "\n");
        // A macro may stand for a header's name.
        let text = if text.starts_with(['"', '<', '#']) {
            text
        } else if text.ends_with("_H") {
            format!("#include {text}")
        } else {
            let help = format!("write `'\"{text}\"'` or `'<{text}>'`");
            return Err(
                self.report(Diagnostic::error(at, "a header's name needs its quotes or angle brackets").help(help))
            );
        };
        let headers = &mut self.draft.unit.headers;
        if !headers.iter().any(|each| **each == text) {
            headers.insert(if is_first { 0 } else { headers.len() }, text.into());
        }
        Ok(())
    }

    /// Before any renaming for a clash.
    pub(in crate::tonel) fn function_name(&self, selector: &str) -> Name {
        self.draft.unit.selector_translations.get(selector).cloned().unwrap_or_else(|| {
            let joined = selector.replace(':', "");
            if selector.contains(':') { joined.trim_end_matches('_') } else { &joined }.into()
        })
    }

    /// The error is the class of an object that C cannot spell.
    fn c_literal(&self, value: &Value) -> Result<String, Name> {
        Ok(match value {
            Value::Nil | Value::Boolean(false) => "0".to_owned(),
            Value::Boolean(true) => "1".to_owned(),
            Value::Integer(value) => match (value.bits(), i64::try_from(value), u64::try_from(value)) {
                (..32, ..) => value.to_string(),
                (32, _, Ok(_)) => format!("{value}U"),
                (_, Ok(i64::MIN), _) => format!("({}LL - 1)", i64::MIN + 1),
                (_, Ok(_), _) => format!("{value}LL"),
                (_, _, Ok(_)) => format!("{value}ULL"),
                _ => return Err("LargeInteger".into()),
            },
            Value::Float(value) if value.is_finite() => format!("{value:?}"),
            Value::Float(_) => return Err("Float".into()),
            Value::Character(code) => code.to_string(),
            Value::String(text) => format!("\"{}\"", text.replace(['\n', '\r'], "\\n")),
            Value::Symbol(selector) => self.function_name(selector).to_string(),
            Value::Array(elements) => {
                let elements = elements.iter().map(|each| self.c_literal(each)).collect::<Result<Vec<_>, _>>()?;
                let rows: Vec<String> = elements.chunks(ROW).map(|row| row.join(", ")).collect();
                match &rows[..] {
                    [only] => format!("{{{only}}}"),
                    _ => format!("{{\n    {}\n}}", rows.join(",\n    ")),
                }
            }
            Value::Other(class) => return Err(class.clone()),
        })
    }
}
