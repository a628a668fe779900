//! `Code(F)`: lifts closure literals, and applies what has been lifted.
//!
//! A `Code` holds an ordinary closure, so it captures, is checked and runs exactly as that does. Beside the closure it
//! has its *site*, from which `code_trees` makes a tree on demand, and a second closure that reads its captures.

use crate::analysis::functions::FunctionInfo;
use crate::analysis::functions::calls::Callee;
use crate::analysis::names::frame::{FrameId, FrameKind, after};
use crate::analysis::prelude::*;
use smelt_tast::Case;

/// The field of a `Code(F)` that holds its closure.
pub(super) const FUNCTION_FIELD: &str = "__function";

#[derive(Default)]
pub(in crate::analysis) struct Lifting {
    /// The `F` of each `Code(F)`.
    function_types: FxHashMap<TypeId, TypeId>,
    pub(super) sites: FxHashMap<FunctionId, Site>,
    /// The lifted functions whose bodies are being analysed, outermost first.
    open: Vec<(FrameId, Record)>,
    /// For the function that reads a site's captures, the expression of each.
    pub(super) readers: FxHashMap<FunctionId, Vec<Expr>>,
    /// For each lifted closure, the one that `compile` has made of it.
    pub(super) specialized: FxHashMap<ObjectId, ObjectId>,
    pub(super) is_rebuilding: bool,
}

pub(super) struct Site {
    pub lambda: NodeId,
    pub env: Env,
    pub record: Record,
    pub capture_types: Vec<TypeId>,
}

/// What analysis has found in a lifted body.
#[derive(Default)]
pub(in crate::analysis) struct Record {
    pub(super) types: FxHashMap<NodeId, TypeId>,
    pub(super) constants: FxHashMap<NodeId, Expr>,
    /// The sends that each chain of operators stands for.
    pub nestings: FxHashMap<NodeId, NodeId>,
    pub(super) names: FxHashMap<(Span, Symbol, Scopes), Meaning>,
    /// The variables and fields from outside, each once.
    captures: Vec<(Binder, Binding, Env)>,
}

#[derive(Clone)]
pub(super) enum Meaning {
    /// A constant or a global.
    Value(Expr),
    Capture {
        index: usize,
        is_constant: bool,
    },
}

impl Record {
    pub fn note(&mut self, node: NodeId, value: &Expr) {
        self.types.insert(node, value.ty);
        self.constants.extend(value.as_constant().map(|_| (node, value.clone())));
    }
}

impl Lifting {
    pub fn function_type(&self, code: TypeId) -> Option<TypeId> {
        self.function_types.get(&code).copied()
    }
}

fn is_same_variable(one: &Binding, other: &Binding) -> bool {
    match (one, other) {
        (Binding::Local { frame, local, .. }, Binding::Local { frame: owner, local: it, .. }) => {
            (frame, local) == (owner, it)
        }
        (Binding::Member(one), Binding::Member(other)) => (one.owner, one.name) == (other.owner, other.name),
        _ => false,
    }
}

impl Compiler {
    /// Whether this is the library's `Code` itself.
    pub(in crate::analysis) fn is_code_root(&mut self, ty: TypeId) -> bool {
        &*self.program.types[ty].name == "Code" && self.is_library_subtype(ty, "Code")
    }

    fn code_type(&mut self, function_type: TypeId, span: Span) -> Outcome<TypeId> {
        if !matches!(self.program.types[function_type].kind, TypeKind::Function(_)) {
            let message = format!("`Code` needs a function type, but this is `{}`", self.type_name(function_type));
            return self.fail_with_help(span, message, "write one as in `Code((Int32) => Int32)`");
        }
        let (template, argument) = (self.standard_function("__CodeOf")?, self.type_value(function_type, span));
        let argument = self.embed(argument);
        let class = self.apply_template(template, &[argument], self.environments.compilers_own(), span)?;
        let class = self.require_type(&class)?;
        if self.macros.lifting.function_types.insert(class, function_type).is_none() {
            let (name, metatype) = (format!("Code({})", self.type_name(function_type)), self.metatype(class));
            self.program.types[metatype].name = format!("{name} class").into();
            self.program.types[class].name = name.into();
            self.classes.info_mut(class).sealed = true;
            let index = self.field_index(class, FUNCTION_FIELD);
            if let TypeKind::Class(definition) = &mut self.program.types[class].kind {
                definition.fields[index as usize].settled = true;
            }
        }
        Ok(class)
    }

    /// `Code lift: {...}`.
    pub(in crate::analysis) fn lift_explicitly(&mut self, send: &Send) -> Outcome<Expr> {
        let node = send.arguments[0];
        if !matches!(self.ast[node].kind, NodeKind::Lambda { .. }) {
            let help = "braces make a closure only with a bar, as in `{:x | ...}` or `{| ...}`";
            return self.fail_with_help(self.ast[node].span, "`lift:` needs a closure literal", help);
        }
        let code = self.lift(node, send.env, send.expected.and_then(|ty| self.macros.lifting.function_type(ty)))?;
        self.step(code)
    }

    pub(in crate::analysis) fn lift(&mut self, lambda: NodeId, env: Env, function_type: Expected) -> Outcome<Expr> {
        let (span, function) = (self.ast[lambda].span, self.declare_lambda(lambda, env, function_type)?);
        self.program.functions[function].lifted = true;
        self.macros
            .lifting
            .sites
            .insert(function, Site { lambda, env, record: Record::default(), capture_types: Vec::new() });
        let closure = self.closure_value(function)?;
        let class = self.code_type(closure.ty, span)?;
        let site = self.standard_object("__CodeSite", &[("__number", Constant::Integer(function.0.into()))])?;
        let mut given = vec![("__site", self.exact(Constant::Object(site), span)), (FUNCTION_FIELD, closure)];
        given.extend(self.capture_reader(function)?.map(|reader| ("__captures", reader)));
        let declared = self.program.types.fields(class);
        let mut fields: Vec<Expr> = declared.iter().map(|field| self.zero(field.ty, span)).collect();
        for (name, value) in given {
            fields[self.field_index(class, name) as usize] = value;
        }
        Ok(Expr::new(ExprKind::New { fields, length: None }, class, span))
    }

    /// A closure that answers the present value of each of a lifted function's captures, if that has any.
    fn capture_reader(&mut self, lifted: FunctionId) -> Outcome<Option<Expr>> {
        let captures = self.macros.lifting.sites[&lifted].record.captures.clone();
        if captures.is_empty() {
            return Ok(None);
        }
        let (mut reader, span) = (Function::new("read capture", TypeId::ANY, Span::NONE), Span::NONE);
        let index = Expr::local(reader.add_parameter("index", TypeId::UINT32), TypeId::UINT32, span);
        let ((body, places), frame) = self.in_frame(FrameKind::Closure, reader, |this| {
            let places = captures.into_iter().map(|(name, binding, env)| this.value_of(binding, name, env));
            let places = places.collect::<Outcome<Vec<Expr>>>()?;
            let (nil, mut cases) = (this.zero(TypeId::ANY, span), Vec::new());
            for (key, place) in (0..).zip(&places) {
                let body = this.coerce_built_in(place.clone(), TypeId::ANY)?;
                cases.extend(body.ok().map(|body| Case { keys: vec![key], body }));
            }
            let switch = ExprKind::Switch { value: Box::new(index), cases, otherwise: Box::new(nil) };
            Ok((this.guard_captured_refs(Expr::new(switch, TypeId::ANY, span)), places))
        })?;
        let ty = self.program.types.intern(TypeKind::Function(frame.function.signature()));
        let function = self.add_finished(Function { body: Some(body), ..frame.function });
        let types = places.iter().map(|place| place.ty);
        self.macros.lifting.sites.entry(lifted).and_modify(|site| site.capture_types.extend(types));
        self.macros.lifting.readers.insert(function, places);
        let kind = ExprKind::Closure { function, captures: frame.captured };
        Ok(Some(Expr::new(kind, ty, self.program.functions[lifted].span)))
    }

    pub(super) fn add_finished(&mut self, function: Function) -> FunctionId {
        self.add_function(function, FunctionInfo { is_literal: true, ..FunctionInfo::done() })
    }

    /// `Code(F)`, or the call of a `Code`. Any other callee comes back.
    pub(in crate::analysis) fn apply_code(
        &mut self,
        callee: Expr,
        arguments: &[NodeId],
        env: Env,
        span: Span,
    ) -> Outcome<Result<Expr, Expr>> {
        if self.constant_type(&callee).is_some_and(|ty| self.is_code_root(ty)) {
            let &[argument] = arguments else { return self.fail(span, "`Code` takes one argument, a function type") };
            let class = self.analyze_type(argument, env).and_then(|ty| self.code_type(ty, self.ast[argument].span))?;
            return Ok(Ok(self.type_value(class, span)));
        }
        let Some(function_type) = self.macros.lifting.function_type(callee.ty) else { return Ok(Err(callee)) };
        // A constant is spliced now, since nothing captures it.
        if let Some(closure) = self.constant_object(&callee).and_then(|code| self.closure_of(code)) {
            let closure = if self.is_eager() { closure } else { self.specialize(closure, 0) };
            let closure = Expr::constant(Constant::Object(closure), function_type, callee.span);
            return self.apply(closure, arguments, env, span).map(Ok);
        }
        let signature = self.program.types.signature(function_type).expect("`F` is a function type").clone();
        let called = Callee { name: "this code".into(), signature, model: None, direct: false, is_c: false };
        let mut steps = Vec::new();
        let operands = self.prepare_arguments(&called, vec![callee], 1, arguments, env, span, &mut steps)?;
        // The closure is fetched last, so that no variable holds it while an argument may collect.
        let mut arguments: Vec<Expr> = operands.into_iter().map(|it| self.hold_ref(it, &mut steps)).collect();
        let code = arguments.remove(0);
        let index = self.field_index(code.ty, FUNCTION_FIELD);
        let callee = Box::new(code.wrap(|base| ExprKind::Field { base, index, checked: true }, function_type));
        let call = Expr::new(ExprKind::Apply { callee, arguments, checked: true }, called.signature.result, span);
        self.finish_call(Vec::new(), after(steps, call)).map(Ok)
    }

    /// `None` for a `Code` that `recursive:` has yet to finish.
    pub(super) fn closure_of(&mut self, code: ObjectId) -> Option<ObjectId> {
        if let Constant::Object(closure) = self.field(code, FUNCTION_FIELD) { Some(closure) } else { None }
    }

    /// Analyses the body of the top frame, and keeps what it finds if the function is lifted.
    pub(in crate::analysis) fn recording(
        &mut self,
        function: FunctionId,
        work: impl FnOnce(&mut Self) -> Outcome<Expr>,
    ) -> Outcome<Expr> {
        if !self.program.functions[function].lifted {
            return work(self);
        }
        self.macros.lifting.open.push((self.frames.top().id, Record::default()));
        let body = work(self);
        let Lifting { open, sites, .. } = &mut self.macros.lifting;
        if let Some(((_, record), site)) = open.pop().zip(sites.get_mut(&function)) {
            site.record = record;
        }
        body
    }

    /// Adds to the record of each lifted function that the present code is part of.
    pub(in crate::analysis) fn record(&mut self, mut add: impl FnMut(&mut Record)) {
        for (_, record) in self.macros.lifting.open.iter_mut().filter(|(frame, _)| self.frames.reaches(*frame)) {
            add(record);
        }
    }

    pub(in crate::analysis) fn record_name(&mut self, name: Binder, binding: &Binding, env: Env) {
        for (lifted, record) in self.macros.lifting.open.iter_mut().filter(|(frame, _)| self.frames.reaches(*frame)) {
            let is_constant = match binding {
                Binding::Value(value) => {
                    record.names.insert((name.span, name.symbol, name.scopes), Meaning::Value(value.clone()));
                    continue;
                }
                &Binding::Local { frame, local, alias } if frame < *lifted && self.frames.reaches(frame) => {
                    !alias && !self.frames.local_of(frame, local).mutable
                }
                Binding::Member(_) => false,
                _ => continue,
            };
            let known = record.captures.iter().position(|(_, each, _)| is_same_variable(each, binding));
            let index = known.unwrap_or(record.captures.len());
            record.captures.extend(known.is_none().then(|| (name, binding.clone(), env)));
            record.names.insert((name.span, name.symbol, name.scopes), Meaning::Capture { index, is_constant });
        }
    }
}
