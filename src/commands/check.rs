//! `smelt check`.

use crate::cli::{Check, MessageFormat};
use crate::commands::syntax;
use crate::compile::host::Access;
use crate::compile::session::Session;
use crate::terminal::failure::Result;

pub fn run(options: &Check) -> Result {
    let format = options.message_format;
    if options.syntax_only {
        return syntax::parse_only(&options.script.inputs, format, false);
    }
    // Loading reads only the classes that it needs.
    if options.script.class.is_some() {
        syntax::parse_only(&options.script.inputs, format, false)?;
    }
    let access = if format == MessageFormat::Json { Access::Aside } else { Access::ReadOnly };
    Session::load(&options.script, access, &[], format)?.check()
}
