//! Shows what the class side has left: a line for each part of a unit.

use super::Module;
use crate::slang::{Declaration, Value};

impl Module {
    pub fn summary(&self) -> String {
        let unit = &self.unit;
        let mark = |applies: bool, text: &'static str| if applies { text } else { "" };
        let mut lines = vec![format!("module {}", unit.module)];
        lines.extend(unit.headers.iter().map(|header| format!("header {header}")));
        lines.extend(unit.options.iter().map(|(name, value)| format!("option {name} = {}", literal(value))));
        lines.extend(unit.constants.iter().map(|(name, constant)| {
            format!("constant {name} = {}{}", literal(&constant.value), mark(constant.is_in_header, ", in a header"))
        }));
        for row in &unit.structs {
            lines.push(format!("struct {} of {}{}", row.type_name, row.class, mark(row.is_in_header, ", in a header")));
            let members = row.members.iter();
            lines.extend(members.map(|it| format!("  {} {}{}", it.ty.as_deref().unwrap_or("?"), it.name, it.suffix)));
        }
        for variable in &unit.variables {
            let declaration = match &variable.declaration {
                Declaration::None => format!("sqInt {}", variable.name),
                Declaration::Type(ty) => format!("{ty} {}", variable.name),
                Declaration::C(text) => text.to_string(),
            };
            lines.push(format!("variable {declaration}{}", mark(variable.is_global, ", global")));
        }
        lines.extend(unit.implicit_receivers.iter().map(|name| format!("implicit {name}")));
        lines.extend(unit.selector_translations.iter().map(|(selector, name)| format!("name {selector} as {name}")));
        for method in &unit.methods {
            let is_required = unit.required_selectors.contains(&method.selector);
            lines.push(format!("method {} >> {}{}", method.class, method.selector, mark(is_required, ", required")));
        }
        lines.extend(self.header_files.iter().map(|(name, text)| format!("file {name}\n{}", text.trim_end())));
        lines.join("\n") + "\n"
    }
}

fn literal(value: &Value) -> String {
    match value {
        Value::Nil => "nil".to_owned(),
        Value::Boolean(truth) => truth.to_string(),
        Value::Integer(value) => value.to_string(),
        Value::Float(value) => format!("{value:?}"),
        Value::Character(code) => format!("${}", char::from_u32(*code).unwrap_or(char::REPLACEMENT_CHARACTER)),
        Value::String(text) => format!("'{}'", text.replace('\'', "''")),
        Value::Symbol(text) => format!("#{text}"),
        Value::Array(elements) => format!("#({})", elements.iter().map(literal).collect::<Vec<_>>().join(" ")),
        Value::Other(class) => format!("an instance of {class}"),
    }
}
