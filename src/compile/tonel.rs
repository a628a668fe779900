//! Takes Tonel files and package folders to a program.

use crate::cli::{MessageFormat, Script};
use crate::compile::host::{Access, SystemHost, identity};
use crate::compile::image_builder::Images;
use crate::compile::inputs::{self, TONEL};
use crate::terminal::failure::{Failure, Result};
use crate::terminal::report;
use smelt_cast::File;
use smelt_frontend::slang::{self, Purpose, Translation};
use smelt_frontend::syntax::Ast;
use smelt_frontend::tonel::{self, Loaded, Module, Request};
use smelt_frontend::{LibraryFile, Severity};
use smelt_tast::{Name, Program, Sources};
use std::collections::HashSet;
use std::sync::Arc;

/// A class whose class side has run.
pub struct Slang {
    pub ast: Ast,
    pub sources: Sources,
    pub module: Module,
    script: Script,
}

impl Slang {
    pub fn load(script: &Script, class: &str, host: SystemHost, format: MessageFormat) -> Result<Slang> {
        let mut files = Vec::new();
        let mut seen = HashSet::new();
        for input in &script.inputs {
            if inputs::has_extension(input, &[inputs::SYSMEL]) {
                let message = format!("`{}` is Sysmel, and `--class` takes Tonel files and folders", input.display());
                return Err(Failure::new(message));
            }
            for path in inputs::files_under(std::slice::from_ref(input), &[TONEL])? {
                if seen.insert(identity(&path)) {
                    let text = inputs::read_source(&path).map_err(inputs::unreadable(&path))?;
                    files.push((path.to_string_lossy().into(), text.into()));
                }
            }
        }
        let request = request(script, class.into(), files);
        let Loaded { ast, sources, diagnostics, module } =
            tonel::load(Box::new(host), script.target.clone(), script.limits(), &request);
        report::show(&diagnostics, &sources, format);
        module.map(|module| Slang { ast, sources, module, script: script.clone() }).ok_or(Failure::Status(1))
    }

    pub fn has_main(&self) -> bool {
        self.module.unit.methods.iter().any(|method| &*method.selector == "main")
    }

    /// The headers that the class side writes.
    pub fn header_files(&self) -> Vec<File> {
        let files = self.module.header_files.iter();
        files.map(|(name, text)| File { name: name.to_string(), text: text.to_string() }).collect()
    }

    /// `is_for_c` is false for the evaluator and the native back end.
    pub fn translate(&self, is_for_c: bool, format: MessageFormat) -> Result<Program> {
        let purpose = if is_for_c { Purpose::C } else { Purpose::Simulation };
        let Translation { mut program, diagnostics, exports, foreign_used, undeclared_used } =
            slang::translate(&self.ast, self.sources.clone(), &self.module.unit, self.script.target.clone(), purpose);
        report::show(&diagnostics, &self.sources, format);
        if diagnostics.iter().any(|diagnostic| diagnostic.severity == Severity::Error) {
            return Err(Failure::Status(1));
        }
        if let Some(file) = program.c_file.as_mut().filter(|_| is_for_c) {
            file.before_variables.extend(self.module.exports.opening(&foreign_used, &undeclared_used));
            file.after_functions.extend(self.module.exports.closing(&exports));
        }
        Ok(program)
    }

    /// Runs `main` on the evaluator, and answers the exit status.
    pub fn run_main(&self, format: MessageFormat) -> Result<i32> {
        let mut host = SystemHost::new(Access::Full, Vec::new(), Images::new(&self.script));
        slang::evaluate(&mut self.translate(false, format)?, &mut host, self.script.limits())
            .map_err(|error| Failure::shown(&[error], &self.sources, format))
    }
}

pub fn request(script: &Script, class: Name, files: Vec<(Name, Arc<str>)>) -> Request {
    let library = smelt_runtime::SMALLTALK_FILES.iter().map(|file| LibraryFile { path: file.path, text: file.text });
    Request {
        files,
        library: library.collect(),
        class,
        options: script.options.iter().map(|(name, value)| (name.as_str().into(), value.as_str().into())).collect(),
        strict_types: script.strict_types,
    }
}
