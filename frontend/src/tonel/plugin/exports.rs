//! The C around a plugin's or a VM's functions, which can be written only once they are pruned and named.

use super::proxy::{BIND, Proxy, guarded};
use crate::slang::trees::pragma;
use crate::tonel::hooks::Occasion;
use crate::tonel::prelude::*;
use std::collections::BTreeSet;

/// Exports that the VM calls itself. They are no primitives, and so have no accessor depth.
const MODULE_FUNCTIONS: [&str; 5] =
    ["getModuleName", "setInterpreter:", "initialiseModule", "shutdownModule", "moduleUnloaded:"];

/// What a VM's headers and support code expect of its interpreter, though no method or variable says so.
const VM_EXPECTS: &str = r#"#ifndef GIV
#define GIV(variable) variable
#endif
char *__interpBuildInfo = "Translated by Smelt";
void initGlobalStructure(void) {}"#;

#[derive(Default)]
pub struct Exports {
    /// The start of the table's name, and the module's name in it. `None` if there is no table.
    table: Option<(Name, Name)>,
    proxy: Option<Proxy>,
    preamble: Option<Name>,
    /// By selector.
    depths: FxHashMap<Name, i64>,
    conditions: FxHashMap<Name, String>,
}

impl Exports {
    /// It changes a plugin's unit, so that translation need know nothing of plugins.
    pub(in crate::tonel) fn prepare(system: &mut System, occasion: &Occasion) -> Outcome<Exports> {
        let class = occasion.class;
        let mut exports = Exports::default();
        if system.send_to_class(class, "preambleCCode", &[])? != Constant::Zero {
            exports.preamble = Some(system.ask_text(class, "preambleCCode")?.replace('\r', "\n").trim().into());
        }
        if system.draft.unit.is_plugin {
            system.make_plugin(occasion)?;
            exports.proxy = Some(system.read_proxy(class)?);
            let has_own_name = system.hook(class, "moduleExportsName")?.is_some();
            let name = system.ask_text(class, if has_own_name { "moduleExportsName" } else { "moduleName" })?;
            exports.table = Some((system.draft.unit.module.clone(), name));
        } else if system.ask(class, "isInterpreterClass", &[])? {
            system.add_header("\"sq.h\"".into(), true, Span::NONE)?;
            system.draft.unit.has_vm_headers = true;
            exports.table = Some(("vm".into(), "".into()));
        } else {
            return Ok(exports);
        }
        let readers = system.readers()?;
        let (ast, unit) = (system.ast(), &system.draft.unit);
        let methods = unit.methods.iter().map(|method| (&*method.selector, method)).collect();
        for method in unit.methods.iter().filter(|method| pragma(ast, method.body, "export:").is_some()) {
            if !MODULE_FUNCTIONS.contains(&&*method.selector) {
                exports.depths.insert(method.selector.clone(), readers.depth(ast, method, &methods));
            }
            let tests = [("option:", ""), ("notOption:", "!")].into_iter().filter_map(|(keyword, sign)| {
                let name = ast.text(pragma(ast, method.body, keyword)?[0])?;
                unit.compile_time_names.contains(name).then(|| format!("{sign}{name}"))
            });
            let tests: Vec<String> = tests.collect();
            exports.conditions.extend((!tests.is_empty()).then(|| (method.selector.clone(), tests.join(" && "))));
        }
        Ok(exports)
    }

    /// What precedes the variables, given the proxy's selectors that are sent and the undeclared functions that are called.
    pub fn opening(&self, sent: &BTreeSet<Name>, called: &BTreeSet<Name>) -> Vec<Name> {
        let declarations = self.table.as_ref().map(|_| match &self.proxy {
            Some(proxy) => proxy.declarations(sent, called.contains(BIND)).into(),
            None => VM_EXPECTS.into(),
        });
        self.preamble.clone().into_iter().chain(declarations).collect()
    }

    /// What follows the functions, given the selector and the C name of each export.
    pub fn closing(&self, exported: &[(Name, Name)]) -> Option<Name> {
        let (prefix, module) = self.table.as_ref()?;
        let mut exported: Vec<_> = exported.iter().collect();
        exported.sort_by_key(|(_, name)| name);
        let (mut rows, mut bytes) = (String::new(), String::new());
        for (selector, name) in exported {
            let (depth, condition) = (self.depths.get(selector), self.conditions.get(selector).map(String::as_str));
            let suffix = depth.map(|&depth| format!("\\000\\{:03o}", depth as u8)).unwrap_or_default();
            rows += &guarded(
                condition,
                format!("    {{(void *)\"{module}\", (void *)\"{name}{suffix}\", (void *){name}}},"),
            );
            rows += "\n";
            if let Some(depth @ 0..) = depth {
                bytes += &guarded(condition, format!("EXPORT(signed char) {name}AccessorDepth = {depth};"));
                bytes += "\n";
            }
        }
        let table = format!("void *{prefix}_exports[][3] = {{\n{rows}    {{NULL, NULL, NULL}}\n}};");
        Some(match self.proxy {
            Some(_) => format!("#ifdef SQUEAK_BUILTIN_PLUGIN\n{table}\n#else\n{bytes}#endif").into(),
            None => table.into(),
        })
    }
}
