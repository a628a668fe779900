//! The C API of a library.
//!
//! Invariant: only C goes through an export's guard. The program's own calls reach the function inside it.

use crate::Halt;
use crate::analysis::names::frame::after;
use crate::analysis::prelude::*;
use smelt_tast::Linkage;

/// What follows the prefix, the library's function, and the comment for the header.
const API: [(&str, &str, &str); 5] = [
    ("start", "__apiStart", "Starts the library. Call it before any of its own functions."),
    ("stop", "__apiStop", "Runs all finalisers, frees the heap and ends all handles. It may then be started afresh."),
    ("error", "__apiError", "Why the last call failed, or NULL if it did not. The text lasts until the next call."),
    ("retain", "__apiRetain", "Another handle of the same object, or 0 if there is none."),
    ("release", "__apiRelease", "Ends a handle."),
];

impl Compiler {
    /// Guards each export, and adds the API's functions with this prefix. Call it after [`Compiler::finish`].
    pub fn add_api(&mut self, prefix: &str) -> Result<(), Halt> {
        let functions = &self.program.functions;
        let exports: Vec<FunctionId> = functions.ids().filter(|&id| functions[id].linkage == Linkage::Export).collect();
        let added = API.iter().try_for_each(|&(word, name, comment)| self.export_api(prefix, word, name, comment));
        let added = added.and_then(|()| exports.into_iter().try_for_each(|export| self.guard_export(export)));
        self.conclude(added)
    }

    /// A function with no body yet, whose parameters and result are those of `model`.
    fn export_like(&self, model: FunctionId, name: Name, span: Span) -> Function {
        let model = &self.program.functions[model];
        let result = if model.result == TypeId::NEVER { TypeId::VOID } else { model.result };
        let mut export = Function::new(name, result, span);
        for local in model.parameters.iter().map(|&parameter| &model.locals[parameter]) {
            export.add_parameter(local.name.clone(), local.ty);
        }
        Function { linkage: Linkage::Export, comment: model.comment.clone(), ..export }
    }

    fn export_api(&mut self, prefix: &str, word: &str, standard: &str, comment: &str) -> Outcome<()> {
        let name = Name::from(format!("{prefix}_{word}"));
        if let Some(&span) = self.functions.exports.get(&name) {
            let help = "rename it, or give `--api` another name";
            return self.fail_with_help(span, format!("`{name}` is a function of the library's API"), help);
        }
        let inner = self.standard_function(standard)?;
        let export = Function { comment: Some(comment.into()), ..self.export_like(inner, name, Span::NONE) };
        self.generate(export, |this| this.call_library(standard, this.parameter_values(Span::NONE), Span::NONE))?;
        Ok(())
    }

    fn guard_export(&mut self, inner: FunctionId) -> Outcome<()> {
        let Function { ref name, span, result: answered, .. } = self.program.functions[inner];
        let export = self.export_like(inner, name.clone(), span);
        let result = export.result;
        self.program.functions[inner].linkage = Linkage::Internal;
        self.generate(export, |this| {
            let (mut steps, mut run, zero) = (Vec::new(), Vec::new(), this.zero(result, span));
            let frame = this.call_library("__beginCall", Vec::new(), span)?;
            let frame = this.store(frame, false, &mut steps);
            let call = Expr::call(inner, this.parameter_values(span), answered, span);
            let answer = if result == TypeId::VOID {
                run.push(call);
                zero.clone()
            } else {
                this.store(call, false, &mut run)
            };
            run.push(this.call_library("__endCall", Vec::new(), span)?);
            let landing = after(vec![this.call_library("__failCall", vec![frame], span)?], zero.clone());
            let attempt = ExprKind::Try { body: Box::new(after(run, answer)), landing: Box::new(landing) };
            let may_call = this.call_library("__mayCall", Vec::new(), span)?;
            Ok(Expr::choose(may_call, after(steps, Expr::new(attempt, result, span)), zero, result, span))
        })?;
        Ok(())
    }
}
