//! Places the user's passes in the pass tables, and has the front end run them when a table calls.

use crate::cli::MessageFormat;
use crate::terminal::failure::{self, Failure, Result};
use crate::terminal::report;
use serde_json::Value;
use smelt_frontend::{Compiler, Diagnostic, Severity, UserPass};
use smelt_tast::hooks::{Fault, Hooks, Legend, Level, Stopped, Subject, UserPasses};
use smelt_tast::{Span, Target};
use std::cell::{Cell, RefCell};

/// A row of a pass table.
struct Row {
    level: Level,
    name: String,
    /// The index of a user's pass.
    user: Option<usize>,
}

/// All the tables, one after another.
#[derive(Default)]
pub struct Schedule {
    rows: Vec<Row>,
    /// The first pass that changed a function.
    changer: Cell<Option<usize>>,
    has_refused: Cell<bool>,
}

fn built_in(level: Level, target: &Target) -> Vec<&'static str> {
    match level {
        Level::Tast => smelt_tast::passes::names().collect(),
        Level::Cast => vec![smelt_cast::TRANSLATE],
        _ => smelt_native::pipeline::pass_names(level, target),
    }
}

impl Schedule {
    pub fn of(compiler: &Compiler, format: MessageFormat) -> Result<Schedule> {
        let (passes, program) = (compiler.user_passes(), compiler.program());
        let mut schedule = Schedule::default();
        for level in Level::ALL.into_iter().filter(|&level| passes.iter().any(|pass| pass.level == level)) {
            let rows = built_in(level, &program.target).into_iter();
            schedule.rows.extend(rows.map(|name| Row { level, name: name.into(), user: None }));
        }
        let placed = passes.iter().enumerate().map(|(index, pass)| schedule.place(index, pass));
        let errors: Vec<Diagnostic> = placed.flatten().collect();
        report::show(&errors, &program.sources, format);
        if errors.is_empty() { Ok(schedule) } else { Err(Failure::Status(1)) }
    }

    /// Answers what is wrong, if it cannot.
    fn place(&mut self, index: usize, pass: &UserPass) -> Option<Diagnostic> {
        let UserPass { level, name, neighbor, span, .. } = pass;
        let find = |name: &str| self.rows.iter().position(|row| row.level == *level && row.name == name);
        let is_first = |row: usize| row == 0 || self.rows[row - 1].level != *level;
        let position = match find(neighbor) {
            _ if find(name).is_some() => Err(format!("the {} table already has a pass `{name}`", level.name())),
            None => Err(format!("the {} table has no pass `{neighbor}` to place `{name}` by", level.name())),
            Some(row) if pass.comes_before && is_first(row) => {
                Err(format!("`{name}` cannot come before `{neighbor}`, which makes what it would work on"))
            }
            Some(row) if pass.comes_before => Ok(row),
            Some(row) => Ok(row + 1 + self.users_after(row).count()),
        };
        match position {
            Ok(position) => self.rows.insert(position, Row { level: *level, name: name.clone(), user: Some(index) }),
            Err(message) => {
                let names: Vec<&str> =
                    self.rows.iter().filter(|row| row.level == *level).map(|row| &*row.name).collect();
                return Some(Diagnostic::error(*span, message).help(format!("its passes are {}", names.join(", "))));
            }
        }
        None
    }

    fn users_after(&self, row: usize) -> impl Iterator<Item = usize> {
        self.rows[row + 1..].iter().map_while(|row| row.user)
    }

    pub fn has_any(&self, level: Level) -> bool {
        self.rows.iter().any(|row| row.level == level)
    }

    /// The evaluator runs a program as it was before any pass.
    pub fn refuse_changes(&self, compiler: &Compiler, format: MessageFormat) -> Result {
        let Some(UserPass { name, span, .. }) = self.changer.get().map(|pass| &compiler.user_passes()[pass]) else {
            return Ok(());
        };
        let message = format!("the pass `{name}` changes the program, which the evaluator runs before any pass");
        let error = Diagnostic::error(*span, message).help("use `--backend native` or `--backend c`");
        Err(Failure::shown(&[error], &compiler.program().sources, format))
    }

    pub fn run_by<'a>(&'a self, compiler: &'a mut Compiler, format: MessageFormat) -> Extensions<'a> {
        Extensions((!self.rows.is_empty()).then(|| Runner { schedule: self, compiler: RefCell::new(compiler), format }))
    }
}

/// The user's passes, ready to run.
pub struct Extensions<'a>(Option<Runner<'a>>);

impl<'a> Extensions<'a> {
    pub const NONE: Extensions<'a> = Extensions(None);

    /// `smelt check`, which alone has a choice of format, lowers a program only for the user's passes.
    pub fn format(&self) -> MessageFormat {
        self.0.as_ref().map_or(MessageFormat::Human, |runner| runner.format)
    }

    /// Gives `work` the hooks for a pass table. A pass that refuses a function lets the others be reported first.
    pub fn apply<T>(&self, work: impl FnOnce(Hooks) -> Result<T>) -> Result<T> {
        let Some(runner) = &self.0 else { return work(Hooks::NONE) };
        let outcome = work(Hooks(Some(runner)))?;
        if runner.schedule.has_refused.get() { Err(Failure::Status(1)) } else { Ok(outcome) }
    }
}

struct Runner<'a> {
    schedule: &'a Schedule,
    compiler: RefCell<&'a mut Compiler>,
    format: MessageFormat,
}

impl UserPasses for Runner<'_> {
    fn after(&self, level: Level, built_in: &str) -> Vec<usize> {
        let row = self.schedule.rows.iter().position(|row| row.level == level && row.name == built_in);
        row.into_iter().flat_map(|row| self.schedule.users_after(row)).collect()
    }

    fn wants(&self, subject: &Subject) -> bool {
        self.compiler.borrow().is_users_own(subject)
    }

    fn explain(&self, legend: Legend) {
        self.compiler.borrow_mut().explain_to_passes(legend);
    }

    fn run(&self, pass: usize, subject: &Subject, tree: &Value) -> std::result::Result<Option<Value>, Stopped> {
        let mut compiler = self.compiler.borrow_mut();
        let outcome = compiler.run_user_pass(pass, subject, tree);
        let (diagnostics, sources) = (compiler.take_diagnostics(), &compiler.program().sources);
        report::show(&diagnostics, sources, self.format);
        if diagnostics.iter().any(|diagnostic| diagnostic.severity == Severity::Error) {
            self.schedule.has_refused.set(true);
        }
        let changed = Some(outcome.map_err(|_| Stopped)?).filter(|changed| changed != tree);
        if changed.is_some() {
            let UserPass { name, span, .. } = &compiler.user_passes()[pass];
            failure::suspect(format!("the pass `{name}` ({})", sources.position(*span)));
            self.schedule.changer.set(self.schedule.changer.get().or(Some(pass)));
        }
        Ok(changed)
    }

    fn blame(&self, pass: usize, subject: &Subject, fault: &str) -> Stopped {
        let compiler = self.compiler.borrow();
        let UserPass { name, span, .. } = &compiler.user_passes()[pass];
        let error = Diagnostic::error(*span, format!("the pass `{name}` broke `{}`", subject.name));
        let error = error.note(Span::NONE, fault).note(subject.span, "this is the function");
        report::show(&[error], &compiler.program().sources, self.format);
        Stopped
    }
}

impl From<Stopped> for Failure {
    fn from(_: Stopped) -> Failure {
        Failure::Status(1)
    }
}

impl From<Fault> for Failure {
    fn from(fault: Fault) -> Failure {
        match fault {
            Fault::Internal(fault) => Failure::internal(fault),
            Fault::Misfit(misfit) => Failure::with_help(misfit.message, misfit.help),
            Fault::Stopped => Stopped.into(),
        }
    }
}
