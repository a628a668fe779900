//! `smelt repl`.

use super::highlight::{self, SYSMEL_RULES};
use crate::cli::{Code, MessageFormat, Script, Stage};
use crate::commands::dump;
use crate::compile::host::{Access, SystemHost};
use crate::compile::image_builder::Images;
use crate::compile::user_passes::Extensions;
use crate::compile::{inputs, session};
use crate::product::cache;
use crate::terminal::failure::{Failure, Result};
use crate::terminal::{console, report};
use clap::{Args, ValueEnum};
use rustyline::completion::Completer;
use rustyline::error::ReadlineError;
use rustyline::highlight::{CmdKind, Highlighter};
use rustyline::history::FileHistory;
use rustyline::{CompletionType, Config, Context, Editor};
use smelt_frontend::{Compiler, Halt, syntax};
use smelt_tast::Name;
use std::borrow::Cow;
use std::io::{self, IsTerminal};

#[derive(Args)]
pub struct Repl {
    #[command(flatten)]
    pub script: Script,
    #[command(flatten)]
    code: Code,
}

const COMMANDS: [&str; 4] = [":type", ":dump", ":help", ":quit"];
const HELP: &str = "\
CODE              evaluates it; an open bracket or string continues on the next line
:type CODE        shows its type, and does not run it
:dump STAGE CODE  shows it, or the function that it names, as ast, expanded, tast, cast, hir, mir or asm (unstable)
:quit             leaves, as Ctrl-D does; Ctrl-C drops what you are typing
";

struct Conversation<'a> {
    compiler: Compiler,
    code: &'a Code,
    inputs: usize,
}

pub fn run(Repl { script, code }: &Repl) -> Result {
    let host = SystemHost::new(Access::Full, vec!["smelt".into()], Images::new(script));
    let mut compiler = Compiler::new(Box::new(host), script.target.clone(), script.limits());
    session::evaluate(&mut compiler, &inputs::program_files(&script.inputs)?, MessageFormat::Human)?;
    let mut conversation = Conversation { compiler, code, inputs: 0 };

    let config = Config::builder().completion_type(CompletionType::List).build();
    let mut editor: Editor<Helper, FileHistory> = Editor::with_config(config).map_err(terminal_failure)?;
    let is_interactive = io::stdin().is_terminal();
    // Without its history the REPL still works, so a failure to keep that is not reported.
    let history =
        cache::folder().filter(|it| is_interactive && std::fs::create_dir_all(it).is_ok()).map(|it| it.join("history"));
    history.iter().for_each(|path| _ = editor.load_history(path));
    if is_interactive {
        console::print(concat!("Smelt ", env!("CARGO_PKG_VERSION"), ". Type :help for help.\n"))?;
    }
    loop {
        console::flush()?;
        editor.set_helper(is_interactive.then(|| Helper { words: conversation.compiler.vocabulary() }));
        let Some(input) = read_input(&mut editor)? else { return Ok(()) };
        if editor.add_history_entry(&input).is_ok_and(|is_new| is_new) {
            history.iter().for_each(|path| _ = editor.append_history(path));
        }
        match conversation.answer(&input) {
            Ok(None) => {}
            Ok(Some(0)) => return Ok(()),
            Ok(Some(status)) => return Err(Failure::Status(status)),
            Err(failure) => _ = failure.report(MessageFormat::Human),
        }
    }
}

fn terminal_failure(error: ReadlineError) -> Failure {
    Failure::new(format!("cannot read the input: {error}"))
}

fn read_input(editor: &mut Editor<Helper, FileHistory>) -> Result<Option<String>> {
    let (mut input, mut typing) = (String::new(), syntax::Typing::default());
    loop {
        match editor.readline(if input.is_empty() { "> " } else { ". " }) {
            Ok(line) => input += &line,
            Err(ReadlineError::Interrupted) => return Ok(Some(String::new())),
            Err(ReadlineError::Eof) => return Ok(Some(input).filter(|unfinished| !unfinished.is_empty())),
            Err(error) => return Err(terminal_failure(error)),
        }
        if !typing.goes_on(split_command(&input).2) {
            return Ok(Some(input));
        }
        input.push('\n');
    }
}

/// The command, its stage and the code, each of which may be empty.
fn split_command(input: &str) -> (&str, &str, &str) {
    fn first_word(text: &str) -> (&str, &str) {
        text.trim_start().split_once(char::is_whitespace).unwrap_or((text.trim(), ""))
    }
    match first_word(input) {
        (":dump", rest) => (":dump", first_word(rest).0, first_word(rest).1),
        (command, code) if command.starts_with(':') => (command, "", code),
        _ => ("", "", input),
    }
}

impl Conversation<'_> {
    /// Answers the exit status, if it is time to leave.
    fn answer(&mut self, input: &str) -> Result<Option<i32>> {
        self.inputs += 1;
        let name = format!("<input {}>", self.inputs);
        match split_command(input) {
            ("", _, code) => match self.step(|compiler| compiler.converse(&name, code)) {
                Ok(Some((value, ty))) => self.show(&format!("{value} => {ty}\n"))?,
                Err(Halt::Exit(status)) => return Ok(Some(status)),
                Ok(None) | Err(Halt::Error) => {}
            },
            (":type" | ":t", _, code) => {
                let (_, ty) = self.step(|compiler| compiler.function_for(&name, code))?;
                self.show(&format!("{ty}\n"))?;
            }
            (":dump", stage, code) => {
                let unknown = |_| Failure::with_help(format!("there is no stage `{stage}`"), "`:help` lists them");
                let text = self.dump(Stage::from_str(stage, false).map_err(unknown)?, &name, code)?;
                console::print(&format!("{}\n", text.trim_end()))?;
            }
            (":help" | ":h", ..) => console::print(HELP)?,
            (":quit" | ":q", ..) => return Ok(Some(0)),
            (command, ..) => return Err(Failure::with_help(format!("there is no command `{command}`"), "try `:help`")),
        }
        Ok(None)
    }

    fn step<T>(&mut self, work: impl FnOnce(&mut Compiler) -> T) -> T {
        let outcome = work(&mut self.compiler);
        report::show(&self.compiler.take_diagnostics(), &self.compiler.program().sources, MessageFormat::Human);
        outcome
    }

    fn show(&self, text: &str) -> Result {
        let has_colour = console::has_colour(io::stdout());
        console::print(&if has_colour { highlight::for_terminal(&SYSMEL_RULES, text) } else { text.to_owned() })
    }

    fn dump(&mut self, stage: Stage, name: &str, code: &str) -> Result<String> {
        if stage == Stage::Ast {
            return crate::commands::syntax::tree_of(name, code);
        }
        let (function, _) = self.step(|compiler| compiler.function_for(name, code))?;
        match stage {
            Stage::Expanded => Ok(self.compiler.expanded_source()),
            Stage::Tast => Ok(smelt_tast::print::functions(self.compiler.program(), &[function])),
            _ => {
                let backend = dump::backend_of(stage);
                let program = self.step(|it| it.trace_function(function, backend == crate::cli::Backend::C))?;
                let program = session::lower_program(program, self.code, backend, &Extensions::NONE)?;
                dump::lowered(stage, &program, self.code, &Extensions::NONE)
            }
        }
    }
}

struct Helper {
    words: Vec<Name>,
}

impl Completer for Helper {
    type Candidate = String;

    fn complete(&self, line: &str, at: usize, _: &Context) -> rustyline::Result<(usize, Vec<String>)> {
        let start = line[..at].trim_end_matches(|it: char| it.is_alphanumeric() || it == '_' || it == ':').len();
        let typed = &line[start..at];
        let words = self.words.iter().map(|word| &**word).filter(|word| !word.starts_with("__")).chain(COMMANDS);
        // A message's later keywords follow its first argument.
        let first_keyword =
            |word: &str| word.split_inclusive(':').next().filter(|_| word.ends_with(':')).unwrap_or(word).to_owned();
        let mut found: Vec<String> = words.filter(|word| word.starts_with(typed)).map(first_keyword).collect();
        found.sort();
        found.dedup();
        Ok((start, found))
    }
}

impl Highlighter for Helper {
    fn highlight<'l>(&self, line: &'l str, _: usize) -> Cow<'l, str> {
        let code = split_command(line).2;
        match line.strip_suffix(code).filter(|_| console::colour_is_allowed()) {
            Some(command) => format!("{command}{}", highlight::for_terminal(&SYSMEL_RULES, code)).into(),
            None => line.into(),
        }
    }

    fn highlight_char(&self, _: &str, _: usize, kind: CmdKind) -> bool {
        kind != CmdKind::MoveCursor
    }
}

impl rustyline::hint::Hinter for Helper {
    type Hint = String;
}

impl rustyline::validate::Validator for Helper {}

impl rustyline::Helper for Helper {}
