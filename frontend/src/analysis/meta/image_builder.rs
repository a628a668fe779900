//! What an `ImageBuilder` asks for: a trace in the middle of a script, and later a file made of it.

use crate::analysis::prelude::*;
use crate::image::Roots;
use crate::{ImageRequest, Saved};
use smelt_tast::{Linkage, Program};

impl Compiler {
    /// Traces what an entry point and some functions reach, and answers a number for the result.
    pub(super) fn build_image(
        &mut self,
        [entry, entities, flags]: [&Constant; 3],
        all_exports: bool,
        at: Span,
    ) -> Outcome<usize> {
        self.analyze_pending()?;
        if self.errors.any() {
            return Err(Stop::Reported);
        }
        let mut roots = if all_exports { self.exports() } else { Roots::default() };
        let flags = self.flags_of_builder(flags, at)?;
        roots.through_c = self.host.builds_through_c(&flags);
        roots.entry = match self.known_function(entry) {
            _ if *entry == Constant::Zero => None,
            Some(function) => {
                let main = self.function_value(function, self.program.functions[function].span);
                Some(self.entry_for(main)?)
            }
            None => return self.fail(at, "an entry point must be a function that captures nothing"),
        };
        let mut exported = Vec::new();
        for entity in self.collection_elements(entities.clone(), at)? {
            // A type or any other object is in the image as far as code reaches it.
            let Some(function) = self.known_function(&entity).filter(|it| !roots.functions.contains(it)) else {
                continue;
            };
            exported.extend(self.needs_export(function, at).then_some(function));
            roots.functions.push(function);
        }
        let program = self.trace_exporting(&roots, &exported)?;
        self.macros.images.push(program);
        Ok(self.macros.images.len() - 1)
    }

    fn flags_of_builder(&mut self, flags: &Constant, at: Span) -> Outcome<Vec<String>> {
        let texts =
            self.collection_elements(flags.clone(), at)?.iter().map(|each| self.as_text(each)).collect::<Option<_>>();
        texts.map_or_else(|| self.fail(at, "an `ImageBuilder`'s flags must be strings"), Ok)
    }

    fn known_function(&self, value: &Constant) -> Option<FunctionId> {
        let function = self.constant_function(&Expr::constant(value.clone(), TypeId::ANY, Span::NONE))?;
        Some(function).filter(|&it| self.program.functions[it].captures.is_empty())
    }

    /// Whether a root is not `externC`, and can be given its own name all the same.
    fn needs_export(&mut self, id: FunctionId, at: Span) -> bool {
        let function = &self.program.functions[id];
        if function.linkage != Linkage::Internal {
            return false;
        }
        let fits = self.foreign_to_c(function).is_none()
            && !self.functions.info[id].is_literal
            && function.owner.is_none()
            && smelt_tast::passes::rename::is_linkable(&function.name);
        if !fits {
            let message = format!("C cannot call `{}`, so the image has no symbol for it", function.name);
            self.report(Diagnostic::warning(at, message).help("give it a name and types that `externC` would accept"));
        }
        fits
    }

    fn trace_exporting(&mut self, roots: &Roots, exported: &[FunctionId]) -> Outcome<Program> {
        let set =
            |this: &mut Self, linkage| exported.iter().for_each(|&it| this.program.functions[it].linkage = linkage);
        set(self, Linkage::Export);
        let traced = self.trace_from(roots);
        set(self, Linkage::Internal);
        traced
    }

    /// `image` is `None` if the builder's target is not the one that this evaluation serves.
    pub(super) fn save_image(
        &mut self,
        image: Option<usize>,
        [path, triple, flags]: [&Constant; 3],
        at: Span,
    ) -> Outcome<()> {
        let (flags, texts) = (&self.flags_of_builder(flags, at)?, [path, triple].map(|each| self.as_text(each)));
        let [Some(path), Some(triple)] = &texts else {
            return self.fail(at, "an `ImageBuilder` needs a path and a target");
        };
        let request =
            ImageRequest { path: path.as_ref(), triple, flags, program: image.map(|it| &self.macros.images[it]) };
        let mut saved = self.host.save_image(&request);
        loop {
            match saved {
                Saved::Pending(finish) => saved = finish(self),
                Saved::Continue => return Ok(()),
                Saved::EndRun => return Err(Stop::Exit(0)),
                Saved::Failed(Some(diagnostic)) => return Err(self.report(Diagnostic { span: at, ..*diagnostic })),
                Saved::Failed(None) => return self.fail(at, format!("`{path}` was not built")),
            }
        }
    }
}
