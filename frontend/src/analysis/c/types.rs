//! Opaque C types, and how C text sees each of Sysmel's.
//!
//! Invariant: to the program an opaque type is a struct of words, so it has a layout on every back end.

use crate::analysis::prelude::*;
use std::rc::Rc;

pub(super) struct CType {
    spelling: Name,
    pub headers: Vec<(Name, Span)>,
    pub span: Span,
}

impl Compiler {
    /// Notes that C spells a struct as `text`, and answers the type that stores one.
    pub(in crate::analysis) fn declare_c_type(
        &mut self,
        ty: TypeId,
        text: NodeId,
        headers: Option<NodeId>,
        size: Option<NodeId>,
        env: Env,
    ) -> Outcome<TypeId> {
        let (spelling, span) = (self.c_text(text, env)?, self.ast[text].span);
        if spelling.contains(['(', '[', ';', '{', '$', '\n']) {
            return self.fail_with_help(
                span,
                "expected the name of a C type",
                "give it one with `typedef`, in a header",
            );
        }
        let (word, word_size) = (self.program.target.size_type(), u64::from(self.program.target.pointer_size));
        let bytes = match size {
            None => word_size,
            Some(size) => {
                let value = self.evaluate(size, env, None)?;
                match self.constant_integer(&value).and_then(|bytes| u16::try_from(bytes).ok()) {
                    Some(bytes @ 1..) => bytes.into(),
                    _ => return self.fail(self.ast[size].span, "a C type's size must be from 1 to 65535 bytes"),
                }
            }
        };
        let headers = self.c_headers(headers, env)?;
        self.c_forms.types.insert(ty, Rc::new(CType { spelling: spelling.trim().into(), headers, span }));
        Ok(match bytes.div_ceil(word_size) {
            1 => word,
            length => self.program.types.intern(TypeKind::Array { element: word, length }),
        })
    }

    pub(super) fn is_c_type(&self, ty: TypeId) -> bool {
        self.c_forms.types.contains_key(&ty)
    }

    /// The type that a value has in C text, if it can be there. Each opaque struct in it is added to `met`.
    pub(super) fn c_view(&mut self, ty: TypeId, met: &mut Vec<TypeId>) -> Option<TypeId> {
        if let Some(known) = self.c_forms.types.get(&ty) {
            met.push(ty);
            return Some(self.program.types.intern(TypeKind::Opaque(known.spelling.clone())));
        }
        match self.program.types[ty].kind {
            TypeKind::Pointer { to, qualifiers } => {
                let to = self.c_view(to, met).unwrap_or(TypeId::VOID);
                Some(self.program.types.intern(TypeKind::Pointer { to, qualifiers }))
            }
            _ => self.erased(ty),
        }
    }

    /// The type with the same bits that needs no declaration in C, if there is one.
    pub(super) fn erased(&mut self, ty: TypeId) -> Option<TypeId> {
        let kind = match self.program.types[ty].kind.clone() {
            TypeKind::Void | TypeKind::Never => return Some(TypeId::VOID),
            TypeKind::Enum { base, .. } => return Some(base),
            TypeKind::Pointer { to, qualifiers } => {
                TypeKind::Pointer { to: self.erased(to).unwrap_or(TypeId::VOID), qualifiers }
            }
            TypeKind::FunctionPointer(Signature { parameters, result, variadic }) => {
                let parameters = parameters.into_iter().map(|each| self.erased(each)).collect::<Option<_>>()?;
                TypeKind::FunctionPointer(Signature { parameters, result: self.erased(result)?, variadic })
            }
            _ => return self.program.types.scalar(ty).map(|_| ty),
        };
        Some(self.program.types.intern(kind))
    }
}
