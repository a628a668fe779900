//! What the front end of another language uses, to build its own TAST in the open program and run it beside the library.

use super::functions::FunctionInfo;
use super::prelude::*;
use crate::LibraryFile;
use crate::syntax::Ast;
use num_bigint::BigInt;
use smelt_tast::Program;

pub(crate) struct Guest<'a>(&'a mut Compiler);

impl Compiler {
    pub(crate) fn guest(&mut self) -> Guest<'_> {
        Guest(self)
    }

    pub(crate) fn syntax(&self) -> &Ast {
        &self.ast
    }

    pub(crate) fn text_of(&self, value: &Constant) -> Option<String> {
        self.as_text(value)
    }
}

impl<'a> Guest<'a> {
    /// Functions are added by [`Guest::add_function`], and the program's other tables directly.
    pub fn tables(self) -> (&'a mut Ast, &'a mut Program) {
        (&mut self.0.ast, &mut self.0.program)
    }

    pub fn add_function(self, function: Function) -> FunctionId {
        self.0.add_function(function, FunctionInfo::done())
    }

    /// Runs a file that is in no index, as one of the library's.
    pub fn load_library_file(self, file: &LibraryFile) -> Outcome<()> {
        let id = self.0.program.sources.add(file.path.into(), file.text.into(), true);
        let (env, root) = (self.0.environments.file(true), self.0.parse_file(id)?);
        self.0.evaluate(root, env, Some(TypeId::VOID)).map(drop)
    }

    pub fn call_library(self, name: &str, arguments: Vec<Expr>, span: Span) -> Outcome<Expr> {
        let function = self.0.standard_function(name)?;
        Ok(Expr::call(function, arguments, self.0.program.functions[function].result, span))
    }

    pub fn integer(self, value: &BigInt) -> Outcome<Constant> {
        self.0.integer_object(value)
    }

    pub fn integer_of(self, value: &Constant) -> Option<BigInt> {
        self.0.constant_integer(&self.0.exact(value.clone(), Span::NONE))
    }

    pub fn string(self, text: &str) -> Outcome<Constant> {
        self.0.string_object(text)
    }

    pub fn array(self, elements: &[Constant]) -> Outcome<Constant> {
        self.0.array_object(elements)
    }

    pub fn elements(self, array: ObjectId) -> Vec<Constant> {
        self.0.elements(array)
    }

    pub fn report(self, diagnostic: Diagnostic) -> Stop {
        self.0.report(diagnostic)
    }

    /// Reports a failure of the evaluator, with its trace.
    pub fn settle<T>(self, outcome: Outcome<T>, asked_at: Span) -> Outcome<T> {
        self.0.settle(outcome, asked_at)
    }
}
