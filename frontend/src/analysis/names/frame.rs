//! The functions that are under analysis, with their locals, captures and loops.

use crate::analysis::prelude::*;
use smelt_tast::{LabelId, Local};

id!(FrameId);

#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::analysis) enum FrameKind {
    /// A top-level statement, or a type or other expression whose value is needed now.
    Script,
    Function,
    /// It may capture the locals of the frame below.
    Closure,
}

pub(in crate::analysis) struct OpenLoop {
    pub label: LabelId,
    pub breaks: bool,
}

pub(in crate::analysis) struct Frame {
    pub id: FrameId,
    pub kind: FrameKind,
    /// Each expression runs as soon as it is analysed. A script turns this off inside a loop.
    pub eager: bool,
    pub function: Function,
    pub loops: Vec<OpenLoop>,
    pub escapes: Vec<crate::analysis::builtin::OpenEscape>,
    /// For each closure that is being expanded as a loop's body, that loop: `return:` only ends the turn.
    pub turns: Vec<LabelId>,
    /// For each of the function's captures, the local in the frame below.
    pub captured: Vec<LocalId>,
    /// The locals that closures have captured.
    pub shared: FxHashSet<LocalId>,
    /// Locals that their name may not assign, though the compiler does.
    pub read_only: FxHashSet<LocalId>,
    /// For each ref that was made here, the locals that it may point into. A captured ref stands for its own.
    pub ref_targets: FxHashMap<LocalId, Vec<LocalId>>,
    /// Variables whose `Let` may not enclose all their uses.
    pub loose: FxHashSet<LocalId>,
    pub lost_a_name: bool,
    /// True until the function ends, if one of its closures holds a ref.
    pub alive: Option<LocalId>,
}

#[derive(Default)]
pub(in crate::analysis) struct Frames {
    stack: Vec<Frame>,
    made: u32,
    /// How deep `analyze` has recursed.
    pub depth: usize,
    /// A link of a chain of sends that is known to be no declaration.
    pub plain_link: Option<NodeId>,
}

impl Frames {
    pub fn top(&self) -> &Frame {
        self.stack.last().expect("analysis runs in a frame")
    }

    pub fn is_empty(&self) -> bool {
        self.stack.is_empty()
    }

    pub fn top_mut(&mut self) -> &mut Frame {
        self.stack.last_mut().expect("analysis runs in a frame")
    }

    pub fn lost_a_name(&self) -> bool {
        self.stack
            .iter()
            .rfind(|frame| frame.lost_a_name || frame.kind != FrameKind::Closure)
            .is_some_and(|at| at.lost_a_name)
    }

    /// Whether code in the top frame can use this frame's locals.
    pub fn reaches(&self, id: FrameId) -> bool {
        self.stack
            .iter()
            .rfind(|frame| frame.id == id || frame.kind != FrameKind::Closure)
            .is_some_and(|at| at.id == id)
    }

    pub fn local_of(&self, owner: FrameId, local: LocalId) -> &Local {
        &self.stack.iter().rfind(|frame| frame.id == owner).expect("the frame is reachable").function.locals[local]
    }

    /// The top frame's view of a local of a frame that it reaches.
    fn capture(&mut self, owner: FrameId, local: LocalId) -> LocalId {
        let first = self.stack.iter().rposition(|frame| frame.id == owner).expect("the frame is reachable");
        (first + 1..self.stack.len()).fold(local, |local, index| self.capture_from_below(index, local))
    }

    fn capture_from_below(&mut self, index: usize, local: LocalId) -> LocalId {
        let [outer, inner] = self.stack.get_disjoint_mut([index - 1, index]).expect("the frames differ");
        if let Some(position) = inner.captured.iter().position(|&each| each == local) {
            return inner.function.captures[position];
        }
        let copy = inner.function.locals.push(outer.function.locals[local].clone());
        outer.shared.insert(local);
        inner.ref_targets.insert(copy, vec![copy]);
        inner.captured.push(local);
        inner.function.captures.push(copy);
        if outer.read_only.contains(&local) {
            inner.read_only.insert(copy);
        }
        // The variables that a ref may lead into are shared too, so that they last as long as the closure.
        for target in outer.ref_targets.get(&local).cloned().unwrap_or_default() {
            self.capture_from_below(index, target);
        }
        copy
    }

    /// The top frame's view of a flag that is true while the function that owns its captured refs runs.
    pub fn capture_alive_flag(&mut self) -> LocalId {
        let index = self.stack.len() - 2;
        let owner = &mut self.stack[index];
        let locals = &mut owner.function.locals;
        let new_flag = || locals.push(Local { mutable: true, ..Local::new("alive", TypeId::BOOLEAN) });
        let (id, flag) = (owner.id, *owner.alive.get_or_insert_with(new_flag));
        self.capture(id, flag)
    }
}

impl Compiler {
    pub(in crate::analysis) fn in_frame<T>(
        &mut self,
        kind: FrameKind,
        function: Function,
        work: impl FnOnce(&mut Self) -> Outcome<T>,
    ) -> Outcome<(T, Frame)> {
        self.frames.made += 1;
        self.frames.stack.push(Frame {
            id: FrameId(self.frames.made),
            kind,
            eager: kind == FrameKind::Script,
            function,
            loops: Vec::new(),
            escapes: Vec::new(),
            turns: Vec::new(),
            captured: Vec::new(),
            shared: FxHashSet::default(),
            read_only: FxHashSet::default(),
            ref_targets: FxHashMap::default(),
            loose: FxHashSet::default(),
            lost_a_name: false,
            alive: None,
        });
        let result = work(self);
        let frame = self.frames.stack.pop().expect("the frame was pushed");
        Ok((result?, frame))
    }

    pub(in crate::analysis) fn is_eager(&self) -> bool {
        self.frames.top().eager
    }

    /// Analyses code that must not run piece by piece, such as a loop.
    pub(in crate::analysis) fn deferring<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        let eager = std::mem::replace(&mut self.frames.top_mut().eager, false);
        let result = work(self);
        self.frames.top_mut().eager = eager;
        result
    }

    pub(in crate::analysis) fn new_local(&mut self, name: impl Into<Name>, ty: TypeId, mutable: bool) -> LocalId {
        self.frames.top_mut().function.locals.push(Local { mutable, ..Local::new(name, ty) })
    }

    pub(in crate::analysis) fn local_binding(&self, local: LocalId) -> Binding {
        let frame = self.frames.top();
        let alias = matches!(self.program.types[frame.function.locals[local].ty].kind, TypeKind::Ref(_));
        Binding::Local { frame: frame.id, local, alias }
    }

    pub(in crate::analysis) fn use_local(
        &mut self,
        frame: FrameId,
        local: LocalId,
        alias: bool,
        name: Binder,
    ) -> Outcome<Expr> {
        if !self.frames.reaches(frame) {
            let message = format!("`{}` is a variable, but this needs a value at compile time", self.name(name.symbol));
            return self.fail(name.span, message);
        }
        let local = self.frames.capture(frame, local);
        let value = Expr::local(local, self.frames.top().function.locals[local].ty, name.span);
        Ok(if alias { self.dereference(value) } else { value })
    }

    /// Evaluates `value` once, at the end of `steps`, and answers an expression that can be used many times.
    pub(in crate::analysis) fn hold(&mut self, value: Expr, steps: &mut Vec<Expr>) -> Expr {
        let repeatable = match value.kind {
            ExprKind::Constant(_) => true,
            ExprKind::Local(local) => !self.frames.top().function.locals[local].mutable,
            _ => false,
        };
        if repeatable { value } else { self.store(value, false, steps) }
    }

    /// Copies `value` to a new local, at the end of `steps`.
    pub(in crate::analysis) fn store(&mut self, value: Expr, mutable: bool, steps: &mut Vec<Expr>) -> Expr {
        let (ty, span) = (value.ty, value.span);
        let local = self.new_local("", ty, mutable);
        steps.push(Expr::declare(local, value));
        Expr::local(local, ty, span)
    }
}

/// `last`, after `steps`.
pub(in crate::analysis) fn after(mut steps: Vec<Expr>, last: Expr) -> Expr {
    if steps.is_empty() {
        return last;
    }
    let span = last.span;
    steps.push(last);
    Expr::block(steps, span)
}
