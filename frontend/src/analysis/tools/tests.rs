//! Finds the user's tests, and makes an entry that runs some of them.

use crate::Halt;
use crate::analysis::methods::{Source, arity};
use crate::analysis::prelude::*;
use std::fmt::Write;

#[derive(Clone)]
pub struct Test {
    /// `Class>>selector`.
    pub name: String,
    pub span: Span,
    class: TypeId,
    selector: Name,
}

impl Compiler {
    /// In the order of their definition, with inherited ones first.
    pub fn tests(&mut self) -> Result<Vec<Test>, Halt> {
        let found = self.find_tests();
        self.conclude(found)
    }

    fn find_tests(&mut self) -> Outcome<Vec<Test>> {
        let mut tests = Vec::new();
        for class in self.program.types.table.ids() {
            if !self.is_library_subtype(class, "TestCase") || self.classes.info(class).is_abstract {
                continue;
            }
            let mut ancestry: Vec<TypeId> = self.program.types.ancestry(class).collect();
            ancestry.reverse();
            let mut selectors: Vec<Symbol> =
                ancestry.iter().flat_map(|&ty| &self.classes.info(ty).selectors).copied().collect();
            let mut seen = FxHashSet::default();
            selectors.retain(|&it| self.name(it).starts_with("test") && arity(&self.name(it)) == 0 && seen.insert(it));
            for selector in selectors {
                let method = self.find_method(class, selector, false)?.map(|method| &self.methods.table[method]);
                if let Some(method) = method.filter(|it| !it.is_library && matches!(it.source, Source::Written { .. }))
                {
                    let (span, selector) = (method.span, self.name(selector));
                    tests.push(Test { name: format!("{}>>{selector}", self.type_name(class)), span, class, selector });
                }
            }
        }
        Ok(tests)
    }

    /// Puts the tests in the place of `main`. Each reports on standard output, in lines that start with `marker`.
    pub fn enter_at_tests(&mut self, tests: &[Test], marker: &str) -> Result<(), Halt> {
        let entry = self.entry_for_tests(tests, marker);
        self.program.entry = Some(self.conclude(entry)?);
        Ok(())
    }

    fn entry_for_tests(&mut self, tests: &[Test], marker: &str) -> Outcome<FunctionId> {
        // The sends are the user's own, so they find a `setUp` that does not say `override`.
        let env = self.environments.file(false);
        let runner = self.standard_function("__runTest")?;
        let runner = self.function_value(runner, Span::NONE);
        self.provide(env, "runTest", Binding::Value(runner));
        let mut text = String::from("{:: Void |\n");
        for (index, Test { class, selector, .. }) in tests.iter().enumerate() {
            self.provide(env, &format!("Case{index}"), Binding::Type(*class));
            let test = format!("{{:: Void | it setUp. it {selector}}} ensure: {{:: Void | it tearDown}}");
            writeln!(text, "runTest(\"{marker}\", {{:: Void | let it := Case{index} new. {test}}}).")
                .expect("a string");
        }
        let file = self.program.sources.add("<tests>".into(), (text + "}").into(), true);
        let root = self.parse_file(file)?;
        let closure = self.evaluate(root, env, None)?;
        let function = self.constant_function(&closure).ok_or(Stop::Reported)?;
        self.analyze_function(function)?;
        self.entry_for(Expr { span: Span::NONE, ..closure })
    }
}
