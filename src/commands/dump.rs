//! `smelt dump`.

use crate::cli::{Backend, Code, Dump, MessageFormat, Stage};
use crate::commands::syntax;
use crate::compile::host::Access;
use crate::compile::native;
use crate::compile::session::Session;
use crate::compile::user_passes::Extensions;
use crate::terminal::console;
use crate::terminal::failure::Result;
use crate::tools::pages::explore;
use smelt_native::pipeline::Listing;
use smelt_tast::Program;

pub fn run(Dump { stage, html, dot, script, code }: &Dump) -> Result {
    let load = || Session::load(script, Access::Aside, &[], MessageFormat::Human);
    match stage {
        _ if *html => console::print(&explore::page(&mut load()?, code)?),
        _ if *dot => {
            let mut session = load()?;
            let program = session.lower(code, Backend::Native)?;
            let graphs = native::listing(&session.extensions(), &program, code, Listing::Graph)?;
            console::print(&format!("digraph {{\nnode [shape=box, fontname=monospace]\n{graphs}}}\n"))
        }
        Stage::Ast => syntax::parse_only(&script.inputs, MessageFormat::Human, true),
        Stage::Expanded => console::print(&load()?.expanded_source()),
        Stage::Tast => console::print(&load()?.typed_tree(false)?),
        _ => {
            let mut session = load()?;
            let program = session.lower(code, backend_of(*stage))?;
            console::print(&lowered(*stage, &program, code, &session.extensions())?)
        }
    }
}

pub fn backend_of(stage: Stage) -> Backend {
    if stage == Stage::Cast { Backend::C } else { Backend::Native }
}

/// One of a back end's stages.
pub fn lowered(stage: Stage, program: &Program, code: &Code, extensions: &Extensions) -> Result<String> {
    let list = |listing| native::listing(extensions, program, code, listing);
    match stage {
        Stage::Hir => list(Listing::Hir),
        Stage::Mir => list(Listing::Mir),
        Stage::Asm => list(Listing::Assembly),
        _ => extensions.apply(|hooks| Ok(smelt_cast::dump(program, false, hooks)?)),
    }
}
