//! `print`, `printLine` and `printError`. They pick a routine by static type, so numbers and text need no objects.

use crate::analysis::names::frame::after;
use crate::analysis::prelude::*;

enum Piece {
    Text(String),
    Value(Expr),
}

impl Compiler {
    /// Whether an expression's value is one of some string literals.
    pub(in crate::analysis) fn is_literal_text(&self, node: NodeId) -> bool {
        let all = |nodes: &[NodeId]| nodes.iter().all(|&node| self.is_literal_text(node));
        let is = |name: Option<Symbol>, choices: &[&str]| name.is_some_and(|name| choices.contains(&&*self.name(name)));
        match self.ast[node].kind {
            NodeKind::Literal(Literal::String(text)) => !self.ast.texts[text].contains('\0'),
            NodeKind::Scope(body) => self.is_literal_text(body),
            NodeKind::Sequence { statements, .. } => {
                self.ast.list(statements).last().is_some_and(|&last| self.is_literal_text(last))
            }
            NodeKind::Send { selector, arguments, .. } => {
                is(self.ast.symbol(selector), &["ifTrue:ifFalse:", "ifFalse:ifTrue:"]) && all(self.ast.list(arguments))
            }
            NodeKind::Apply { callee, arguments, .. } => match self.ast[callee].kind {
                NodeKind::Identifier(name) => {
                    is(Some(name), &["if:then:else:"]) && arguments.len() == 3 && all(&self.ast.list(arguments)[1..])
                }
                _ => false,
            },
            _ => false,
        }
    }

    pub(super) fn analyze_print(&mut self, call: &Send) -> Outcome<Expr> {
        let mut pieces = Vec::new();
        for &argument in &call.arguments {
            let piece = self.analyze_piece(argument, call.env)?;
            match (pieces.last_mut(), piece) {
                (Some(Piece::Text(text)), Piece::Text(more)) => text.push_str(&more),
                (_, piece) => pieces.push(piece),
            }
        }
        match pieces.last_mut() {
            _ if &*call.name == "print" => {}
            Some(Piece::Text(text)) => text.push('\n'),
            _ => pieces.push(Piece::Text("\n".into())),
        }
        self.deferring(|this| {
            let mut steps = this.evaluate_pieces(&mut pieces);
            let stream = Expr::integer(if &*call.name == "printError" { 2 } else { 1 }, TypeId::INT32, call.span);
            for piece in pieces {
                steps.push(this.print_piece(piece, stream.clone(), call.span)?);
            }
            Ok(after(steps, Expr::void(call.span)))
        })
    }

    fn analyze_piece(&mut self, node: NodeId, env: Env) -> Outcome<Piece> {
        if let NodeKind::Literal(Literal::String(text)) = self.ast[node].kind {
            return Ok(Piece::Text(self.ast.texts[text].to_string()));
        }
        let value = self.analyze(node, env, self.is_literal_text(node).then_some(TypeId::C_STRING))?;
        let value = self.force_if_eager(value)?;
        Ok(match self.constant_integer(&value).filter(|_| value.ty == TypeId::INTEGER) {
            Some(integer) => Piece::Text(integer.to_string()),
            None => Piece::Value(value),
        })
    }

    /// All arguments are evaluated before anything is written. One stays where it is if nobody could tell.
    fn evaluate_pieces(&mut self, pieces: &mut [Piece]) -> Vec<Expr> {
        let is_inert = |value: &Expr| {
            let is_plain = |part: &Expr| match &part.kind {
                ExprKind::Primitive { primitive, .. } => primitive.info().effect == smelt_tast::Effect::Pure,
                ExprKind::Field { checked, .. } | ExprKind::Element { checked, .. } => !checked,
                kind => matches!(kind, ExprKind::Constant(_) | ExprKind::Local(_) | ExprKind::Global(_)),
            };
            !value.any(&mut |part| !is_plain(part))
        };
        // Printing an object can run any code.
        let may_act = |piece: &Piece| matches!(piece, Piece::Value(it) if !is_inert(it) || self.program.types.scalar(it.ty).is_none());
        let values = pieces.iter().filter(|piece| matches!(piece, Piece::Value(_))).count();
        let is_alone = values == 1 && matches!(&pieces[0], Piece::Value(_));
        let mut steps = Vec::new();
        if !is_alone && pieces.iter().any(may_act) {
            for piece in pieces {
                if let Piece::Value(value) = piece {
                    *value = self.hold(value.take(), &mut steps);
                }
            }
        }
        steps
    }

    fn print_piece(&mut self, piece: Piece, stream: Expr, span: Span) -> Outcome<Expr> {
        let value = match piece {
            Piece::Text(text) => {
                return self.call_library(
                    "__printBytes",
                    vec![stream, self.c_string(&text, span), self.size(text.len(), span)],
                    span,
                );
            }
            Piece::Value(value) => value,
        };
        let is_custom = self.prints_its_own_way(value.ty)?;
        let (routine, value) = match self.program.types[value.ty].kind {
            TypeKind::Never => return Ok(value),
            _ if is_custom => ("__printObject", value),
            TypeKind::Boolean => ("__printBoolean", value),
            TypeKind::Integer { signed: true, .. } => ("__printSigned", self.convert(value, TypeId::INT64)),
            TypeKind::Integer { signed: false, .. } => ("__printUnsigned", self.convert(value, TypeId::UINT64)),
            TypeKind::Character { bits: 8 } => ("__printChar8", value),
            TypeKind::Character { .. } => ("__printCharacter", self.convert(value, TypeId::CHAR32)),
            TypeKind::Float { bits: 32 } => ("__printFloat32", self.convert(value, TypeId::FLOAT32)),
            TypeKind::Float { .. } => ("__printFloat64", self.convert(value, TypeId::FLOAT64)),
            TypeKind::Pointer { to: TypeId::CHAR8, .. } if value.ty == TypeId::C_STRING => ("__printCString", value),
            TypeKind::Enum { .. } => return self.send_values(value, "__printTo:", vec![stream]),
            _ => ("__printObject", value),
        };
        self.call_library(routine, vec![stream, value], span)
    }

    /// Whether the user has overridden how a type that is held by value prints.
    fn prints_its_own_way(&mut self, ty: TypeId) -> Outcome<bool> {
        for selector in ["printOn:", "asString"] {
            let selector = self.intern(selector);
            if self.methods.user_selectors.contains(&selector) && self.nearest_is_users(ty, selector)? {
                return Ok(true);
            }
        }
        Ok(false)
    }
}
