//! The functions that a plugin reaches through the interpreter's proxy, and the C that declares them.

use super::PROXY;
use crate::slang::trees::pragma;
use crate::slang::{Accessor, Method};
use crate::syntax::Named;
use crate::tonel::prelude::*;
use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;

/// The send by which `setInterpreter:` has the proxy's entries copied.
pub const BIND: &str = "expandDereferenceInterpreterProxyFunctionTable";

/// These are asked of the proxy itself, before anything is copied from it.
pub const VERSIONS: [&str; 2] = ["majorVersion", "minorVersion"];

/// The tests that the proxy has no entry for: a selector, what it sends and its value. Each uses only earlier ones.
const CLASS_TESTS: [(&str, &[&str], &str); 4] = [
    (
        "isLargeNegativeIntegerObject:",
        &["fetchClassOf:", "classLargeNegativeInteger"],
        "fetchClassOf(oop) == classLargeNegativeInteger()",
    ),
    (
        "isLargePositiveIntegerObject:",
        &["fetchClassOf:", "classLargePositiveInteger"],
        "fetchClassOf(oop) == classLargePositiveInteger()",
    ),
    (
        "isLargeIntegerObject:",
        &["isLargeNegativeIntegerObject:", "isLargePositiveIntegerObject:"],
        "isLargePositiveIntegerObject(oop) || isLargeNegativeIntegerObject(oop)",
    ),
    (
        "isKindOfInteger:",
        &["isIntegerObject:", "isLargeIntegerObject:"],
        "isIntegerObject(oop) || isLargeIntegerObject(oop)",
    ),
];

struct Entry {
    name: Name,
    result: String,
    parameters: Vec<String>,
    /// For the preprocessor, if not every proxy has it. Where it is missing, it answers 0.
    condition: Option<String>,
}

impl Entry {
    fn parameter_list(&self) -> String {
        if self.parameters.is_empty() { "void".to_owned() } else { self.parameters.join(", ") }
    }

    /// A VM's header may answer a whole word where the pragma says 32 bits, and then no pointer suits both.
    fn is_narrow(&self) -> bool {
        ["int", "unsigned", "unsigned int"].contains(&self.result.trim()) && self.parameters == ["sqInt"]
    }

    fn external_definition(&self) -> String {
        let Entry { name, result, .. } = self;
        if !self.is_narrow() {
            return format!("static {result}(*{name})({});", self.parameter_list());
        }
        format!("static inline {result}{name}(sqInt oop) {{ return ({}){PROXY}->{name}(oop); }}", result.trim())
    }
}

/// By selector.
#[derive(Default)]
pub struct Proxy(BTreeMap<Name, Entry>);

impl System {
    /// Gives the unit the proxy's methods, but for the memory accessors and those whose selectors it has taken.
    pub(super) fn read_proxy(&mut self, plugin: ClassId) -> Outcome<Proxy> {
        let named = Named { name: "InterpreterProxy".into(), span: self.classes.span(plugin) };
        let class = self.required_class(&named, "whose methods give the types of a plugin's calls")?;
        let taken: FxHashSet<Name> = self.draft.unit.methods.iter().map(|method| method.selector.clone()).collect();
        let mut proxy = Proxy::default();
        for method in self.methods_of(class.instances())? {
            let method = self.plain_method(method, class);
            let is_simulated = pragma(self.ast(), method.body, "doNotGenerate").is_some()
                || Accessor::named(&self.function_name(&method.selector)).is_some();
            if !taken.contains(&method.selector) && !is_simulated {
                proxy.0.insert(method.selector.clone(), self.entry(&method));
                self.draft.unit.foreign_methods.push(method);
            }
        }
        Ok(proxy)
    }

    fn entry(&self, method: &Method) -> Entry {
        let ast = self.ast();
        let declaration = |&parameter: &NodeId| {
            let name = ast.symbols.name(ast.variable(parameter));
            let pragmas = ast.body(method.body).pragmas.iter().map(|&pragma| ast.message(pragma));
            let mut its_own = pragmas.filter(|it| it.arguments.len() == 2 && ast.text(it.arguments[0]) == Some(name));
            let found = its_own.find_map(|it| Some((&**ast.symbols.name(it.selector), ast.text(it.arguments[1])?)));
            found.map_or("sqInt", |(_, text)| text.trim())
        };
        let parameters = method.parameters.iter().map(declaration).map(str::to_owned).collect();
        let result = pragma(ast, method.body, "returnTypeC:").and_then(|arguments| ast.text(arguments[0]));
        let option = pragma(ast, method.body, "option:").map(|arguments| self.literal_value(arguments[0]));
        let condition = match &option {
            Some(Value::Symbol(name) | Value::String(name)) => Some(name.to_string()),
            Some(Value::Array(parts)) if let [_, Value::Integer(major), Value::Integer(minor)] = &parts[..] => {
                Some(format!("VM_PROXY_MAJOR > {major} || (VM_PROXY_MAJOR == {major} && VM_PROXY_MINOR >= {minor})"))
            }
            _ => None,
        };
        Entry {
            name: self.function_name(&method.selector),
            result: format!("{} ", result.unwrap_or("sqInt").trim()).replace("* ", "*"),
            parameters,
            condition,
        }
    }
}

impl Proxy {
    /// Declares what the plugin sends. `binds` says whether it also sends [`BIND`].
    pub fn declarations(&self, sent: &BTreeSet<Name>, binds: bool) -> String {
        let mut used: BTreeSet<&str> = sent.iter().map(|selector| &**selector).collect();
        let mut tests = Vec::new();
        for (selector, sends, value) in CLASS_TESTS.into_iter().rev() {
            if used.remove(selector) {
                used.extend(sends);
                let name = selector.trim_end_matches(':');
                tests.insert(0, format!("\nstatic inline sqInt {name}(sqInt oop) {{ return {value}; }}"));
            }
        }
        used.retain(|selector| !VERSIONS.contains(selector));
        let entries: Vec<&Entry> = used.into_iter().filter_map(|selector| self.0.get(selector)).collect();
        let lines = |line: fn(&Entry) -> Option<String>| {
            let line = |entry: &&Entry| Some(guarded(entry.condition.as_deref(), line(entry)?) + "\n");
            entries.iter().filter_map(line).collect::<String>()
        };
        let mut text = format!(
            "#ifdef SQUEAK_BUILTIN_PLUGIN\n{}#else\nstruct VirtualMachine *{PROXY};\n{}#endif",
            lines(|it| Some(format!("extern {}({})({});", it.result, it.name, it.parameter_list()))),
            lines(|it| Some(it.external_definition())),
        );
        for Entry { name, condition, .. } in &entries {
            if let Some(condition) = condition {
                let _ = write!(text, "\n#if !({condition}) && !defined({name})\n#define {name}(...) 0\n#endif");
            }
        }
        if binds {
            let copies = lines(|it| (!it.is_narrow()).then(|| format!("    {0} = {PROXY}->{0};", it.name)));
            let _ = write!(text, "\n\nstatic void {BIND}(void) {{\n#ifndef SQUEAK_BUILTIN_PLUGIN\n{copies}#endif\n}}");
        }
        if !tests.is_empty() {
            text += "\n";
        }
        text + &tests.concat()
    }
}

pub fn guarded(condition: Option<&str>, line: String) -> String {
    match condition {
        Some(condition) => format!("#if {condition}\n{line}\n#endif"),
        None => line,
    }
}
