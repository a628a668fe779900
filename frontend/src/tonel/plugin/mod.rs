//! What makes a unit a plugin or a VM: the headers, the interpreter's proxy and the table of exports.
//!
//! Invariant: one C file serves built in, with `SQUEAK_BUILTIN_PLUGIN` defined, and as a shared library.

mod depth;
mod exports;
mod proxy;
mod rewrite;
mod smart_syntax;

pub use depth::Readers;
pub use exports::Exports;

use super::hooks::Occasion;
use super::prelude::*;
use crate::slang::Declaration;
use crate::slang::trees::{descendants, variable_name};
use std::collections::BTreeSet;

const PROXY: &str = "interpreterProxy";

/// Of the constants that a plugin sees, those that the VM's `interp.h` defines. So do all that start with `PrimErr`.
const IN_VM_HEADER: [&str; 5] = ["BaseHeaderSize", "BytesPerOop", "BytesPerWord", "PrimNoErr", "ShiftForWord"];

const SYSTEM_HEADERS: [&str; 6] = ["\"config.h\"", "<math.h>", "<stdio.h>", "<stdlib.h>", "<string.h>", "<time.h>"];

const VM_HEADERS: &str = r#"#define EXPORT(type) type
#include "sqConfig.h"
#include "sqVirtualMachine.h"
#include "sqPlatformSpecific.h"
#ifdef SQUEAK_BUILTIN_PLUGIN
# undef EXPORT
# define EXPORT(type) static type
# define MODULE_LINKAGE "(i)"
#else
# define MODULE_LINKAGE "(e)"
#endif
#define true 1
#define false 0
#define null 0
#include "sqMemoryAccess.h""#;

impl System {
    fn ancestor_named(&self, class: ClassId, name: &str) -> Option<ClassId> {
        self.classes.ancestry(class).into_iter().find(|&each| **self.classes.name(each) == *name)
    }

    pub(super) fn plugin_root(&self, class: ClassId) -> Option<ClassId> {
        self.ancestor_named(class, "InterpreterPlugin")
    }

    /// Gives values to the VM's constants that a plugin's own `initialize` may compute with.
    pub(super) fn initialize_for_plugin(&mut self, class: ClassId) -> Outcome<()> {
        const SPUR_HEADER_BYTES: u8 = 8;
        self.preset(class, "BaseHeaderSize", &Value::Integer(SPUR_HEADER_BYTES.into()))?;
        if self.hook(class, "initializePrimitiveErrorCodes")?.is_some() {
            self.send_to_class(class, "initializePrimitiveErrorCodes", &[])?;
        }
        Ok(())
    }

    fn make_plugin(&mut self, occasion: &Occasion) -> Outcome<()> {
        let class = occasion.class;
        let is_smart = self.ancestor_named(class, "SmartSyntaxInterpreterPlugin").is_some();
        self.rewrite_plugin_methods(is_smart);
        self.settle_vm_constants(occasion)?;
        self.find_foreign_structs(class)?;
        if self.ask(class, "hasHeaderFile", &[])? {
            self.add_header(format!("\"{}.h\"", self.draft.unit.module).into(), false, Span::NONE)?;
        }
        let has_version = self.hook(class, "moduleNameAndVersion")?.is_some();
        let title = self.ask_text(class, if has_version { "moduleNameAndVersion" } else { "moduleName" })?;
        let title = title.replace('\\', "\\\\").replace('"', "\\\"");

        let unit = &mut self.draft.unit;
        let (system, own): (Vec<Name>, Vec<Name>) = unit.headers.drain(..).partition(|it| it.contains('<'));
        unit.headers = SYSTEM_HEADERS.map(Name::from).to_vec();
        unit.headers.extend(system.into_iter().filter(|it| !SYSTEM_HEADERS.contains(&&**it)));
        unit.headers.extend([VM_HEADERS.into()].into_iter().chain(own));
        unit.has_vm_headers = true;
        unit.implicit_receivers.insert(PROXY.into());
        for variable in &mut unit.variables {
            variable.declaration = Declaration::C(match &*variable.name {
                PROXY => format!("extern struct VirtualMachine *{PROXY}").into(),
                "moduleName" => format!("const char *moduleName = \"{title} \" MODULE_LINKAGE").into(),
                _ => continue,
            });
        }
        Ok(())
    }

    /// Of the types that its pragmas name, those that a struct class outside the unit or `isStructType:` vouches for.
    fn find_foreign_structs(&mut self, class: ClassId) -> Outcome<()> {
        let ast = self.ast();
        let pragmas = self.draft.unit.methods.iter().flat_map(|method| ast.body(method.body).pragmas);
        let pragmas =
            pragmas.map(|&pragma| ast.message(pragma)).filter(|it| &**ast.symbols.name(it.selector) == "var:type:");
        let types: BTreeSet<Name> =
            pragmas.filter_map(|it| Some(ast.text(it.arguments[1])?.trim_matches([' ', '*']).into())).collect();
        for ty in types {
            let is_struct = match self.classes.class_named(&ty, false) {
                Ok(Some(named)) => self.ask(named, "isStructClass", &[])?,
                _ => false,
            };
            if is_struct || self.ask_any(&[class], "isStructType:", &ty)? {
                self.draft.unit.foreign_structs.insert(ty);
            }
        }
        Ok(())
    }

    /// Leaves to the headers what they define. The VM's class side is run only if another of its constants is needed.
    fn settle_vm_constants(&mut self, occasion: &Occasion) -> Outcome<()> {
        let root = self.plugin_root(occasion.class).expect("this is a plugin");
        let bodies = self.draft.unit.methods.iter().flat_map(|method| descendants(self.ast(), method.body));
        let names: FxHashSet<Name> =
            bodies.filter_map(|node| variable_name(self.ast(), node).map(Name::from)).collect();
        let mut needs_vm = false;
        for name in names {
            let Some(owner) = self.owner_of_variable(root, &name) else { continue };
            let is_unset = self.class_variable(owner, &name) == Constant::Zero;
            let is_chosen_later = is_unset && self.draft.unit.compile_time_names.contains(&name);
            if is_chosen_later || IN_VM_HEADER.contains(&&*name) || name.starts_with("PrimErr") {
                self.draft.removed_constants.insert(name);
            } else {
                needs_vm |= is_unset;
            }
        }
        if needs_vm && self.hook(root, "initializeForPlugins:")?.is_some() {
            let memory = format!("Spur{}BitMemoryManager", self.program().target.pointer_bits());
            let default = [self.symbol("ObjectMemory")?, self.symbol(&memory)?];
            self.send(&occasion.options, "at:ifAbsentPut:", &default, Span::NONE)?;
            self.send_to_class(root, "initializeForPlugins:", std::slice::from_ref(&occasion.options))?;
        }
        Ok(())
    }
}
