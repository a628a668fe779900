//! Reports errors at the user's own line.
//!
//! Invariant: `Stop::Reported` is only ever made here, or for a use of something whose definition already failed.

use super::prelude::*;
use crate::Severity;
use crate::eval::Failure;
use std::rc::Rc;

/// After so many errors, the rest are more likely echoes than news.
const MAX_ERRORS: usize = 100;
const MAX_NOTES: usize = 6;

/// How analysis came to code that the user did not write at that place: a macro call or an instantiation.
pub(super) struct Origin {
    pub span: Span,
    pub what: Name,
    pub outer: Option<Rc<Origin>>,
    pub depth: usize,
}

#[derive(Default)]
pub(super) struct Errors {
    diagnostics: Vec<Diagnostic>,
    seen: FxHashSet<(Span, String)>,
    count: usize,
    /// Nothing more is worth analysing.
    hopeless: bool,
    /// A top-level statement was passed over after an error, so what it would have defined is missing.
    pub skipped_code: bool,
    pub origin: Option<Rc<Origin>>,
    /// Since the outermost one began.
    expansions: usize,
    /// While this is not 0, analysis is only a trial, and reports nothing.
    quiet: usize,
    /// The first error of the running trial.
    withheld: Option<String>,
}

impl Errors {
    pub fn any(&self) -> bool {
        self.count > 0
    }

    pub fn is_hopeless(&self) -> bool {
        self.hopeless
    }

    pub fn is_quiet(&self) -> bool {
        self.quiet > 0
    }

    pub fn give_up(&mut self) {
        self.hopeless = true;
    }

    /// Adds a note to the last diagnostic.
    pub fn annotate(&mut self, span: Span, text: String) {
        self.diagnostics.last_mut().into_iter().for_each(|last| last.notes.push((span, text.clone())));
    }

    /// Lets analysis go on as if there had been no error.
    pub fn forgive(&mut self) {
        *self = Errors { diagnostics: self.take(), ..Errors::default() };
    }

    pub fn take(&mut self) -> Vec<Diagnostic> {
        std::mem::take(&mut self.diagnostics)
    }
}

impl Compiler {
    pub(super) fn fail<T>(&mut self, span: Span, message: impl Into<String>) -> Outcome<T> {
        Err(self.report(Diagnostic::error(span, message)))
    }

    pub(super) fn fail_with_help<T>(
        &mut self,
        span: Span,
        message: impl Into<String>,
        help: impl Into<String>,
    ) -> Outcome<T> {
        Err(self.report(Diagnostic::error(span, message).help(help)))
    }

    /// Reports a name or selector that is missing, with the nearest of those that exist.
    pub(super) fn report_missing(&mut self, diagnostic: Diagnostic, wanted: &str, known: Vec<Name>) -> Stop {
        if (self.errors.skipped_code || self.frames.lost_a_name()) && !self.errors.is_quiet() {
            return Stop::Reported;
        }
        let suggestion = || nearest(wanted, known).map(|nearest| format!("did you mean `{nearest}`?"));
        let help = diagnostic.help.clone().or(habit(wanted).map(String::from)).or_else(suggestion);
        self.report(Diagnostic { help, ..diagnostic })
    }

    pub(super) fn report(&mut self, diagnostic: Diagnostic) -> Stop {
        let diagnostic = self.blame_user(diagnostic);
        let errors = &mut self.errors;
        // An error that ends the build is reported even from a trial.
        if errors.quiet > 0 && !errors.hopeless {
            errors.withheld =
                errors.withheld.take().or((diagnostic.severity == Severity::Error).then_some(diagnostic.message));
        } else if errors.count < MAX_ERRORS && errors.seen.insert((diagnostic.span, diagnostic.message.clone())) {
            errors.count += usize::from(diagnostic.severity == Severity::Error);
            errors.hopeless |= errors.count == MAX_ERRORS;
            errors.diagnostics.push(diagnostic);
        }
        Stop::Reported
    }

    /// Moves an error in expanded code to the innermost place that the user wrote, and notes the way from there.
    fn blame_user(&self, mut diagnostic: Diagnostic) -> Diagnostic {
        let origins: Vec<&Origin> =
            std::iter::successors(self.errors.origin.as_deref(), |origin| origin.outer.as_deref()).collect();
        let Some(outermost) = origins.iter().rfind(|origin| !self.program.sources.is_library(origin.span)) else {
            return diagnostic;
        };
        if outermost.span.contains(diagnostic.span) {
            return diagnostic;
        }
        let written = origins.iter().position(|origin| outermost.span.contains(origin.span)).unwrap_or(0);
        let places = std::iter::once(diagnostic.span).chain(origins.iter().map(|origin| origin.span));
        let mut way: Vec<(Span, String)> =
            places.zip(&origins[..=written]).map(|(span, origin)| (span, format!("in {}", origin.what))).collect();
        way.dedup_by_key(|(span, _)| *span);
        way.retain(|(span, _)| *span != Span::NONE);
        way.truncate(MAX_NOTES);
        diagnostic.span = origins[written].span;
        diagnostic.notes.splice(0..0, way);
        diagnostic
    }

    /// Runs `work` without reporting its errors. If it has any, the inner result is the first one's message.
    pub(super) fn trial<T>(&mut self, work: impl FnOnce(&mut Self) -> Outcome<T>) -> Outcome<Result<T, String>> {
        let (outer, skipped_code) = (self.errors.withheld.take(), self.errors.skipped_code);
        self.errors.quiet += 1;
        let result = work(self);
        self.errors.quiet -= 1;
        self.errors.skipped_code = skipped_code;
        match (result, std::mem::replace(&mut self.errors.withheld, outer)) {
            (Ok(_) | Err(Stop::Reported), Some(message)) if !self.errors.hopeless => Ok(Err(message)),
            (result, _) => result.map(Ok),
        }
    }

    /// A declaration has failed before it had a name, so any name may be missing for that reason alone.
    pub(super) fn lose_a_name(&mut self) {
        self.errors.skipped_code |= self.is_eager();
        self.frames.top_mut().lost_a_name = true;
    }

    /// Reports an error after which nothing more is worth analysing.
    pub(super) fn give_up<T>(&mut self, span: Span, message: impl Into<String>) -> Outcome<T> {
        self.errors.give_up();
        self.fail(span, message)
    }

    /// Runs `work` as part of an expansion or instantiation at `span`.
    pub(super) fn within<T>(
        &mut self,
        span: Span,
        what: String,
        work: impl FnOnce(&mut Self) -> Outcome<T>,
    ) -> Outcome<T> {
        const MAX_DEPTH: usize = 1_000;
        const MAX_EXPANSIONS: usize = 200_000;
        let outer = self.errors.origin.clone();
        let depth = outer.as_ref().map_or(1, |outer| outer.depth + 1);
        if depth > MAX_DEPTH {
            return self.give_up(span, format!("{what} does not end: it is nested {MAX_DEPTH} deep"));
        }
        self.errors.expansions = if depth == 1 { 1 } else { self.errors.expansions + 1 };
        if self.errors.expansions > MAX_EXPANSIONS {
            return self.give_up(span, format!("{what} is one of over {MAX_EXPANSIONS} that a single call has led to"));
        }
        self.with_origin(Some(Rc::new(Origin { span, what: what.into(), outer, depth })), work)
    }

    pub(super) fn with_origin<T>(&mut self, origin: Option<Rc<Origin>>, work: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.errors.origin, origin);
        let result = work(self);
        self.errors.origin = outer;
        result
    }

    /// Turns a failure of the evaluator into a diagnostic. `asked_at` is the code that started the evaluation.
    pub(super) fn settle<T>(&mut self, outcome: Outcome<T>, asked_at: Span) -> Outcome<T> {
        let Err(Stop::Failed(failure)) = outcome else { return outcome };
        let Failure { message, help, mut trace } = *failure;
        trace.retain(|(_, span)| !self.program.sources.is_library(*span));
        trace.dedup();
        let span = trace.first().map_or(asked_at, |(_, span)| *span);
        let mut diagnostic = Diagnostic::error(span, message);
        for pair in trace.windows(2).take(MAX_NOTES) {
            diagnostic = diagnostic.note(pair[1].1, format!("in a call of `{}`", pair[0].0));
        }
        let shown = |span: Span| span == asked_at || self.errors.origin.as_ref().is_some_and(|at| at.span == asked_at);
        if !self.program.sources.is_library(asked_at) && !trace.is_empty() && !trace.iter().any(|(_, at)| shown(*at)) {
            diagnostic = diagnostic.note(asked_at, "while this was evaluated at compile time");
        }
        // A limit that was passed once would be passed again, just as slowly.
        self.errors.hopeless |= help.as_ref().is_some_and(|help| help.contains("--max-"));
        diagnostic.help = help;
        Err(self.report(diagnostic))
    }

    pub(super) fn type_name(&self, ty: TypeId) -> Name {
        self.program.types[ty].name.clone()
    }
}

pub(crate) fn nearest(wanted: &str, known: Vec<Name>) -> Option<Name> {
    let lower = wanted.to_lowercase();
    let distance = |name: &Name| strsim::damerau_levenshtein(&lower, &name.to_lowercase());
    let tolerance = (wanted.len() / 3).clamp(1, 3).min(wanted.len().saturating_sub(1));
    let similar = |name: &Name| {
        name.len().abs_diff(wanted.len()) <= tolerance && !name.starts_with("__") && !name.starts_with("smelt_")
    };
    let ranked = known.into_iter().filter(similar).filter(|name| **name != *wanted).map(|name| (distance(&name), name));
    ranked.filter(|(distance, _)| *distance <= tolerance).min().map(|(_, name)| name)
}

pub(crate) fn count_of(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// What someone who is used to another language probably means by a name or a selector that does not exist.
fn habit(word: &str) -> Option<&'static str> {
    let is_number = |rest: &str, radix| !rest.is_empty() && rest.chars().all(|digit| digit.is_digit(radix));
    Some(match word {
        "-" | "!" | "~" => "there are no prefix operators: send `negated`, `not` or `bitInvert`",
        "^" | "return" => "to leave a function, write `return: value`",
        "//" | "/*" => "a comment starts with `##`",
        "!=" | "<>" => "did you mean `~=`?",
        "if" | "else" => "write `if: condition then: a else: b`",
        "while" | "for" => "write `while: condition do: body`, or `0 until: n do: {:i | body}`",
        "null" | "NULL" | "None" => "did you mean `nil`?",
        "mutable" => "`mutable` comes right after the variable's name",
        "self" | "super" => "it exists only inside a method",
        _ if word.strip_prefix('x').is_some_and(|rest| rest.len() > 1 && is_number(rest, 16)) => {
            "a hexadecimal literal is written `16rFF`"
        }
        _ if word.strip_prefix('e').is_some_and(|rest| is_number(rest, 10)) => "a float needs its point, as in `1.0e3`",
        _ => return None,
    })
}
