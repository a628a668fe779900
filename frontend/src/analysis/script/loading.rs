//! Loads the user's files, and the library's as they are needed.

use crate::analysis::names::frame::after;
use crate::analysis::prelude::*;
use crate::syntax::parse;
use smelt_tast::{FileId, Linkage, Types};
use std::path::{Path, PathBuf};

#[derive(Default)]
pub(in crate::analysis) struct Files {
    /// The user's files, with their trees.
    pub loaded: Vec<NodeId>,
    /// The environments of the inputs, where a `main` that is not public may be.
    pub inputs: Vec<Env>,
    loading: Vec<PathBuf>,
    standard_files: FxHashSet<&'static str>,
    standard_names: FxHashSet<Symbol>,
}

const MAX_NESTED_LOADS: usize = 200;

impl Compiler {
    pub(in crate::analysis) fn load_input(&mut self, path: &Path) -> Outcome<()> {
        let env = self.environments.file(false);
        self.files.inputs.push(env);
        self.load_user_file(path, env, Span::NONE)
    }

    /// Loads a file whose name is relative to the file that asks, at `span`.
    pub(in crate::analysis) fn load_relative(&mut self, name: &str, span: Span) -> Outcome<()> {
        let path = self.directory_of(span.file).join(name);
        let env = self.environments.file(false);
        self.with_origin(None, |this| this.load_user_file(&path, env, span))
    }

    pub(in crate::analysis) fn load_package(&mut self, name: &str, span: Span) -> Outcome<()> {
        let Some(path) = self.host.find_package(name, &self.directory_of(span.file)) else {
            self.errors.give_up();
            let help = format!(
                "`{name}/package.sysmel` must be beside this file, or in a folder of `--package-path` or `SMELT_PATH`"
            );
            return self.fail_with_help(span, format!("there is no package `{name}`"), help);
        };
        if self.host.has_read(&path) {
            return Ok(());
        }
        // Like `printLine`, this has no one to tell if the output is closed.
        let _unwritable = writeln!(self.host.standard_output(), "Loading package {name}");
        let env = self.environments.file(false);
        self.with_origin(None, |this| this.load_user_file(&path, env, span))?;
        self.analyze_pending()
    }

    pub(in crate::analysis) fn directory_of(&self, file: FileId) -> PathBuf {
        Path::new(&*self.program.sources.files[file].path).parent().unwrap_or(Path::new("")).to_owned()
    }

    fn load_user_file(&mut self, path: &Path, env: Env, asked_at: Span) -> Outcome<()> {
        let loading = &self.files.loading;
        let text = if loading.iter().any(|each| each == path) || loading.len() == MAX_NESTED_LOADS {
            Err(format!("`{}` loads itself", path.display()))
        } else {
            self.host.read_source(path).map_err(|error| format!("cannot read `{}`: {error}", path.display()))
        };
        // With a whole file missing, most later errors would be false.
        let text = text.or_else(|message| self.give_up(asked_at, message))?;
        let file = self.program.sources.add(path.to_string_lossy().into(), text.into(), false);
        self.files.loading.push(path.to_owned());
        let result = self.language_of(path, asked_at).and_then(|language| match language {
            Some(language) => self.run_reader(language, file, env),
            None => self.run_file(file, env),
        });
        self.files.loading.pop();
        result
    }

    fn run_file(&mut self, file: FileId, env: Env) -> Outcome<()> {
        let root = self.parse_file(file).inspect_err(|_| self.errors.give_up())?;
        self.files.loaded.push(root);
        self.evaluate(root, env, Some(TypeId::VOID)).map(drop)
    }

    pub(in crate::analysis) fn parse_file(&mut self, file: FileId) -> Outcome<NodeId> {
        let text = self.program.sources.files[file].text.clone();
        parse(&mut self.ast, file, &text).map_err(|diagnostics| {
            for diagnostic in diagnostics {
                self.report(diagnostic);
            }
            Stop::Reported
        })
    }

    /// Loads the library files that define or extend `name`.
    pub(in crate::analysis) fn load_library(&mut self, name: Symbol, only_definition: bool) -> Outcome<()> {
        if self.files.standard_names.contains(&name) {
            return Ok(());
        }
        let files = self.host.standard_files(&self.name(name));
        for file in files.iter().take(if only_definition { 1 } else { files.len() }) {
            if self.files.standard_files.insert(file.path) {
                let id = self.program.sources.add(file.path.into(), file.text.into(), true);
                let env = self.environments.file(true);
                let loaded = self.with_origin(None, |this| {
                    let root = this.parse_file(id)?;
                    this.evaluate(root, env, Some(TypeId::VOID))
                });
                loaded.inspect_err(|_| self.errors.give_up())?;
            }
        }
        if !only_definition || files.len() <= 1 {
            self.files.standard_names.insert(name);
        }
        Ok(())
    }

    pub(in crate::analysis) fn standard_binding(&mut self, name: Symbol) -> Outcome<Option<Binding>> {
        if !self.environments.standard_publics.contains_key(&name) {
            self.load_library(name, true)?;
        }
        let binding = self.environments.standard_publics.get(&name).map(|(binding, _)| binding.clone());
        binding.map(|binding| self.wake(binding)).transpose()
    }

    fn standard_item(&mut self, name: &str) -> Outcome<Binding> {
        let symbol = self.intern(name);
        match self.standard_binding(symbol)? {
            Some(binding) => Ok(binding),
            None => self.fail(Span::NONE, format!("the standard library lacks `{name}`")),
        }
    }

    pub(in crate::analysis) fn standard_type(&mut self, name: &str) -> Outcome<TypeId> {
        match self.standard_item(name)? {
            Binding::Type(ty) => Ok(ty),
            _ => Err(Stop::Reported),
        }
    }

    /// Whether `ty` descends from a class of the library. It loads nothing: a class that is not loaded has no heirs.
    pub(in crate::analysis) fn is_library_subtype(&mut self, ty: TypeId, name: &str) -> bool {
        let symbol = self.intern(name);
        let class = self.environments.standard_publics.get(&symbol);
        matches!(class, Some(&(Binding::Type(class), _)) if self.program.types.is_subtype(ty, class))
    }

    pub(in crate::analysis) fn standard_function(&mut self, name: &str) -> Outcome<FunctionId> {
        match self.standard_item(name)? {
            Binding::Value(value) => self.constant_function(&value).ok_or(Stop::Reported),
            _ => Err(Stop::Reported),
        }
    }

    pub(in crate::analysis) fn call_library(&mut self, name: &str, arguments: Vec<Expr>, span: Span) -> Outcome<Expr> {
        let function = self.standard_function(name)?;
        let Signature { parameters, result, .. } = self.program.functions[function].signature();
        let arguments = std::iter::zip(arguments, parameters).map(|(argument, ty)| self.coerce(argument, ty));
        Ok(Expr::call(function, arguments.collect::<Outcome<_>>()?, result, span))
    }

    /// Makes the program's entry, if the user has defined `main`.
    pub(in crate::analysis) fn entry(&mut self) -> Outcome<()> {
        let symbol = self.intern("main");
        let name = Binder { symbol, scopes: Scopes::NONE, span: Span::NONE };
        let private = self.files.inputs.iter().rev().find_map(|&env| self.bound_in(env, name));
        let Some((binding, span)) = self.environments.user_publics.get(&symbol).or(private).cloned() else {
            return Ok(());
        };
        let main = match binding {
            Binding::Broken => return Ok(()),
            Binding::Value(main) if self.constant_function(&main).is_some() => Expr { span, ..main },
            _ => return self.fail(span, "`main` must be a function"),
        };
        let function = self.constant_function(&main).expect("checked above");
        // C's own `main` starts the program, and calls this one.
        if self.program.functions[function].linkage == Linkage::Export {
            self.program.functions[function].linkage = Linkage::Internal;
        }
        self.program.entry = Some(self.entry_for(main)?);
        Ok(())
    }

    /// A function that starts a program by calling a constant closure, and answers the exit status.
    pub(in crate::analysis) fn entry_for(&mut self, main: Expr) -> Outcome<FunctionId> {
        let (function, span) = (self.constant_function(&main).expect("a constant closure"), main.span);
        self.generate(Function::new("entry", TypeId::INT32, span), |this| {
            let arguments = this.arguments_of_main(function, span)?;
            let arguments: Vec<NodeId> = arguments.into_iter().map(|argument| this.embed(argument)).collect();
            let env = this.environments.compilers_own();
            let result = this.apply(main, &arguments, env, Span::NONE)?;
            match this.program.types.scalar(result.ty) {
                Some(Scalar::Integer { .. }) => Ok(this.convert(result, TypeId::INT32)),
                _ if [TypeId::ANY, TypeId::INTEGER].contains(&result.ty) => {
                    this.call_library("__exitStatus", vec![result], span)
                }
                _ if [TypeId::VOID, TypeId::NEVER].contains(&result.ty) => {
                    Ok(after(vec![result], Expr::integer(0, TypeId::INT32, span)))
                }
                _ => this.fail(span, "`main` must answer an integer, which is the exit status, or `Void`"),
            }
        })
    }

    fn arguments_of_main(&mut self, main: FunctionId, span: Span) -> Outcome<Vec<Expr>> {
        let is_argv = |types: &Types, ty| types.pointee(ty).and_then(|text| types.pointee(text)) == Some(TypeId::CHAR8);
        match self.program.functions[main].signature().parameters[..] {
            [] => Ok(Vec::new()),
            [only] if self.standard_type("Array").is_ok_and(|array| self.program.types.is_subtype(array, only)) => {
                Ok(vec![self.call_library("__programArguments", Vec::new(), span)?])
            }
            [TypeId::INT32, argv] if is_argv(&self.program.types, argv) => {
                let count = self.call_library("smelt_os_argument_count", Vec::new(), span)?;
                let values = self.call_library("smelt_os_arguments", Vec::new(), span)?;
                Ok(vec![count, self.bit_cast(values, argv)])
            }
            _ => self.fail(span, "`main` takes nothing, an `Array`, or an `Int32` and a `Char8 const pointer pointer`"),
        }
    }
}
