//! Keeps some globals in locals while one function runs.
//!
//! Invariant: whenever other code can look at such a global, it is up to date. It is stored before each return and
//! before each call that can reach a use of it, and loaded again after that call.

use crate::effects::Analysis;
use crate::passes::edit::{self, Editor, after, is_jump, read_global};
use crate::{
    Constant, Expr, ExprKind, FunctionId, GlobalId, Local, LocalId, Program, Qualifiers, Span, TypeId, c_identifiers,
    place_root,
};

pub struct Register {
    global: GlobalId,
    /// For each node of the call graph, whether it can reach a use of the global.
    reached_by: Vec<bool>,
}

impl Register {
    pub fn is_reached_by(&self, function: FunctionId) -> bool {
        self.reached_by[function.0 as usize]
    }
}

/// The globals that a function asks for, less those that a pointer may lead to.
pub fn registers(program: &Program, analysis: &Analysis, id: FunctionId) -> Vec<Register> {
    let interpreter = program.c_symbol(&program.functions[id].name).and_then(|symbol| symbol.interpreter.as_ref());
    let is_wanted = |name| interpreter.is_some_and(|interpreter| interpreter.localized.contains(name));
    let graph = &analysis.graph;
    let mut registers = Vec::new();
    for (global, definition) in program.globals.iter().filter(|(_, global)| is_wanted(&global.name)) {
        let is_it = |expr: &Expr| matches!(expr.kind, ExprKind::Global(each) if each == global);
        let (mut users, mut is_aliased) = (vec![graph.nodes.foreign()], is_in_initializer(program, global));
        for (id, body) in program.functions.iter().filter_map(|(id, each)| Some((id, each.body.as_ref()?))) {
            body.walk(&mut |part| match &part.kind {
                ExprKind::AddressOf(place) => is_aliased |= is_it(place_root(&program.types, place)),
                ExprKind::Verbatim { text, .. } => is_aliased |= takes_address(text, &definition.name),
                _ => users.extend(is_it(part).then(|| graph.nodes.function(id))),
            });
        }
        if !is_aliased && definition.qualifiers == Qualifiers::default() && !program.types.is_aggregate(definition.ty) {
            let reached_by = graph.flood(users, |node| graph.callers(node).iter().map(|edge| edge.from));
            registers.push(Register { global, reached_by });
        }
    }
    registers
}

/// Whether some variable starts as the global's address.
fn is_in_initializer(program: &Program, global: GlobalId) -> bool {
    let mut found = false;
    for value in program.globals.rows().iter().filter_map(|each| each.value.as_ref()) {
        value.walk(&mut |part| found |= matches!(*part, Constant::Address(each, _) if each == global));
    }
    let mut definitions = program.c_file.iter().flat_map(|file| file.symbols.values()).flat_map(|it| &it.definition);
    found || definitions.any(|text| takes_address(text, &program.globals[global].name))
}

fn takes_address(text: &str, variable: &str) -> bool {
    let follows_ampersand = |at: usize| text[..at].trim_end_matches([' ', '(']).ends_with('&');
    c_identifiers(text).into_iter().any(|(at, name)| name == variable && follows_ampersand(at))
}

pub fn run(editor: &mut Editor, analysis: &Analysis, registers: &[Register], body: &mut Expr) {
    let mut locals = Vec::new();
    let mut entry = Vec::new();
    for register in registers {
        let global = &editor.program.globals[register.global];
        let local = Local { mutable: true, ..Local::new(format!("local_{}", global.name), global.ty) };
        let local = editor.function_mut().locals.push(local);
        entry.push(Expr::declare(local, read_global(editor.program, register.global, body.span)));
        locals.push((register, local));
    }
    Localizer { editor, analysis, locals }.visit(body);
    *body = after(entry, body.take());
}

struct Localizer<'a, 'b> {
    editor: &'a mut Editor<'b>,
    analysis: &'a Analysis,
    locals: Vec<(&'a Register, LocalId)>,
}

impl Localizer<'_, '_> {
    fn visit(&mut self, expr: &mut Expr) {
        let span = expr.span;
        if let ExprKind::Global(global) = expr.kind
            && let Some(&(_, local)) = self.locals.iter().find(|(register, _)| register.global == global)
        {
            return *expr = self.editor.read(local, span);
        }
        let callee = self.analysis.graph.nodes.callee(self.editor.program, expr);
        let is_reached = |(register, _): &&(&Register, _)| callee.is_some_and(|node| register.reached_by[node.0]);
        let exposed: Vec<(GlobalId, LocalId)> = match expr.kind {
            ExprKind::Return(_) => self.locals.iter().map(|(register, local)| (register.global, *local)).collect(),
            _ => self.locals.iter().filter(is_reached).map(|(register, local)| (register.global, *local)).collect(),
        };
        if exposed.is_empty() {
            return expr.each_child_mut(|part| self.visit(part));
        }
        let mut before = self.operands_first(expr);
        before.extend(exposed.iter().map(|&(global, local)| self.copy(global, local, true, span)));
        if expr.ty != TypeId::NEVER {
            before.push(if expr.ty == TypeId::VOID { expr.take() } else { self.editor.spill(expr) });
            before.extend(exposed.iter().map(|&(global, local)| self.copy(global, local, false, span)));
        }
        *expr = after(before, expr.take());
    }

    /// The statements that must run before the stores, since they may change a register or never get to the call.
    fn operands_first(&mut self, call: &mut Expr) -> Vec<Expr> {
        let is_macro = matches!(call.kind, ExprKind::CallUndeclared { .. });
        let mut operands = Vec::new();
        call.each_child_mut(|operand| operands.push(operand));
        // A macro may assign to its argument, which therefore stays the global.
        let is_plain_variable = |operand: &Expr| is_macro && matches!(operand.kind, ExprKind::Global(_));
        operands.iter_mut().filter(|operand| !is_plain_variable(operand)).for_each(|operand| self.visit(operand));
        let acts = |part: &Expr| matches!(part.kind, ExprKind::Assign { .. }) || is_jump(part);
        let count = operands.iter().rposition(|operand| operand.any(&mut |part| acts(part))).map_or(0, |last| last + 1);
        let mut before = Vec::new();
        for operand in operands.into_iter().take(count).filter(|operand| operand.as_constant().is_none()) {
            if is_plain_variable(operand) {
                self.visit(operand);
            }
            before.push(match operand.ty {
                TypeId::VOID | TypeId::NEVER => {
                    let stand_in = edit::zero(self.editor.types(), operand.ty, operand.span);
                    std::mem::replace(operand, stand_in)
                }
                _ => self.editor.spill(operand),
            });
        }
        before
    }

    fn copy(&self, global: GlobalId, local: LocalId, is_store: bool, span: Span) -> Expr {
        let (global, local) = (read_global(self.editor.program, global, span), self.editor.read(local, span));
        if is_store { Expr::assign(global, local, span) } else { Expr::assign(local, global, span) }
    }
}
