//! A function's statements as a graph, and where each traced local is live in it.
//!
//! Nodes are numbered as the statements are written, so each statement is a range of them. A compound statement has
//! a node before its parts, which tests its condition, and one after. A loop tests its condition in its second node.

use crate::passes::data::collecting::Collects;
use crate::passes::data::{Lowering, build};
use crate::{Constant, Expr, ExprKind, Function, Id, LabelId, LocalId, TypeId, place_root};
use rustc_hash::FxHashMap;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Form {
    #[default]
    Simple,
    Block,
    Branch,
    Loop,
    /// A `Break` or a `Continue`.
    Jump,
    Goto,
    Label,
    Return,
}

#[derive(Default)]
pub struct Node {
    pub form: Form,
    /// One past the last node of the statement that starts here.
    pub end: usize,
    /// Whether that statement may go on to the next.
    pub falls: bool,
    pub collects: Collects,
    /// Whether the function may go on after a collection here.
    pub is_point: bool,
    /// The local that gets a whole new value.
    pub sets: Option<LocalId>,
    pub successors: Vec<usize>,
    predecessors: Vec<usize>,
}

/// A local that holds managed values.
#[derive(Clone, Default)]
pub struct Variable {
    reads: Vec<usize>,
    pub writes: Vec<usize>,
    /// Its `Let`, unless it is a parameter.
    pub declared: Option<usize>,
    scope_end: usize,
    /// Pointers lead into it, or into its cell, or a debugger shows it, so it must last as long as its scope.
    pub kept: bool,
}

pub struct Flow {
    pub nodes: Vec<Node>,
    pub variables: Vec<Option<Variable>>,
}

impl Flow {
    pub fn of(lowering: &Lowering, function: &Function, body: &Expr) -> Flow {
        let variable = |local: &crate::Local| {
            let kept = lowering.representation.fixed.contains(&local.ty) || local.watch.is_some();
            lowering.is_traced(local.ty).then(|| Variable { scope_end: usize::MAX, kept, ..Variable::default() })
        };
        let mut builder = Builder {
            lowering,
            lands: function.lands,
            flow: Flow { nodes: Vec::new(), variables: function.locals.rows().iter().map(variable).collect() },
            targets: FxHashMap::default(),
            jumps: Vec::new(),
        };
        builder.statement(body);
        for (from, target) in std::mem::take(&mut builder.jumps) {
            builder.link(from, builder.targets[&target]);
        }
        // A row of the table may outlive its variable, as a stencil's captures do.
        for (local, variable) in function.locals.ids().zip(&mut builder.flow.variables) {
            variable.take_if(|variable| variable.declared.is_none() && !function.parameters.contains(&local));
        }
        builder.flow
    }

    pub fn variables(&self) -> impl Iterator<Item = (LocalId, &Variable)> {
        let all = self.variables.iter().enumerate();
        all.filter_map(|(index, variable)| Some((LocalId::new(index), variable.as_ref()?)))
    }

    pub fn is_entered_from_outside(&self, node: usize, range: &std::ops::Range<usize>) -> bool {
        self.nodes[node].predecessors.iter().any(|before| !range.contains(before))
    }

    /// The first nodes of the statements directly inside one.
    pub fn parts(&self, node: usize) -> impl Iterator<Item = usize> {
        let Node { form, end, .. } = self.nodes[node];
        let first = node + if form == Form::Loop { 2 } else { 1 };
        let within = move |part: usize| (part + 1 < end).then_some(part);
        std::iter::successors(within(first), move |&part| within(self.nodes[part].end))
    }
}

/// Where one variable at a time is live. The work is in proportion to its life, not to the function.
pub struct Liveness<'a> {
    flow: &'a Flow,
    /// The round in which each node was last found to have the variable live before it.
    stamps: Vec<u32>,
    round: u32,
    /// The nodes before which it is live.
    pub nodes: Vec<usize>,
}

impl<'a> Liveness<'a> {
    pub fn new(flow: &'a Flow) -> Self {
        Liveness { flow, stamps: vec![0; flow.nodes.len()], round: 0, nodes: Vec::new() }
    }

    fn scope(&self, variable: &Variable) -> std::ops::Range<usize> {
        variable.declared.map_or(0, |node| node + 1)..variable.scope_end.min(self.flow.nodes.len())
    }

    /// Gives up, and answers false, if the variable is live at more than `limit` nodes.
    pub fn compute(&mut self, local: LocalId, variable: &Variable, limit: usize) -> bool {
        self.round += 1;
        self.nodes.clear();
        if variable.kept && self.scope(variable).len() > limit {
            return false;
        }
        let mut pending = if variable.kept { self.scope(variable).collect() } else { variable.reads.clone() };
        while let Some(node) = pending.pop().filter(|_| self.nodes.len() <= limit) {
            if std::mem::replace(&mut self.stamps[node], self.round) != self.round {
                self.nodes.push(node);
                let before = self.flow.nodes[node].predecessors.iter();
                pending.extend(before.filter(|&&each| self.flow.nodes[each].sets != Some(local)));
            }
        }
        self.nodes.len() <= limit
    }

    pub fn before(&self, node: usize) -> bool {
        self.stamps[node] == self.round
    }

    /// The nodes at which the collector must see the variable.
    pub fn crossings(&self, local: LocalId, variable: &Variable) -> impl Iterator<Item = usize> {
        self.nodes.iter().copied().filter(move |&index| {
            let node = &self.flow.nodes[index];
            if variable.kept {
                // Even a callee that never comes back may follow a pointer to it.
                node.collects != Collects::No && self.scope(variable).contains(&index)
            } else {
                node.is_point && node.sets != Some(local) && node.successors.iter().any(|&next| self.before(next))
            }
        })
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Target {
    Label(LabelId),
    Step(LabelId),
    Exit(LabelId),
}

struct Builder<'a, 'p> {
    lowering: &'a Lowering<'p>,
    lands: bool,
    flow: Flow,
    targets: FxHashMap<Target, usize>,
    jumps: Vec<(usize, Target)>,
}

impl Builder<'_, '_> {
    fn link(&mut self, from: usize, to: usize) {
        self.flow.nodes[from].successors.push(to);
        self.flow.nodes[to].predecessors.push(from);
    }

    /// Joins the end of the statement that starts at `first` to another node.
    fn fall(&mut self, first: usize, to: usize) -> bool {
        let Node { falls, end, .. } = self.flow.nodes[first];
        if falls {
            self.link(end - 1, to);
        }
        falls
    }

    fn variable(&mut self, local: LocalId) -> Option<&mut Variable> {
        self.flow.variables[local.index()].as_mut()
    }

    fn node(&mut self, form: Form, evaluates: Option<&Expr>) -> usize {
        let (index, lowering) = (self.flow.nodes.len(), self.lowering);
        let mut collects = Collects::No;
        if let Some(expr) = evaluates {
            collects = lowering.collecting.anywhere_in(lowering.program, expr);
            expr.walk(&mut |part| match &part.kind {
                ExprKind::Local(local) => self.variable(*local).into_iter().for_each(|each| each.reads.push(index)),
                ExprKind::AddressOf(place) => {
                    if let ExprKind::Local(local) = place_root(&lowering.program.types, place).kind {
                        self.variable(local).into_iter().for_each(|each| each.kept = true);
                    }
                }
                _ => {}
            });
        }
        let is_point = collects.then_resumes(self.lands);
        self.flow.nodes.push(Node { form, end: index + 1, collects, is_point, ..Node::default() });
        index
    }

    fn statement(&mut self, statement: &Expr) -> usize {
        if build::is_compound(statement) {
            return self.compound(statement);
        }
        let jump = |this: &mut Self, form, target| {
            let node = this.node(form, None);
            this.jumps.push((node, target));
            node
        };
        let node = match &statement.kind {
            ExprKind::Break(label) => return jump(self, Form::Jump, Target::Exit(*label)),
            ExprKind::Continue(label) => return jump(self, Form::Jump, Target::Step(*label)),
            ExprKind::Goto(label) => return jump(self, Form::Goto, Target::Label(*label)),
            ExprKind::Return(value) => return self.node(Form::Return, Some(value)),
            ExprKind::Label(label) => {
                self.targets.insert(Target::Label(*label), self.flow.nodes.len());
                self.node(Form::Label, None)
            }
            ExprKind::Let { local, value } => {
                let node = self.set(*local, value);
                self.variable(*local).into_iter().for_each(|each| each.declared = Some(node));
                node
            }
            ExprKind::Assign { place, value } if let ExprKind::Local(local) = place.kind => self.set(local, value),
            _ => self.node(Form::Simple, Some(statement)),
        };
        self.flow.nodes[node].falls = statement.ty != TypeId::NEVER;
        node
    }

    fn set(&mut self, local: LocalId, value: &Expr) -> usize {
        let node = self.node(Form::Simple, Some(value));
        self.flow.nodes[node].sets = Some(local);
        self.variable(local).into_iter().for_each(|each| each.writes.push(node));
        node
    }

    fn compound(&mut self, statement: &Expr) -> usize {
        let (first, falls) = match &statement.kind {
            ExprKind::Block(parts) => self.block(parts),
            ExprKind::If { condition, then, otherwise } => self.branch(Some(condition), [&**then, otherwise]),
            ExprKind::Preprocessed { then, otherwise, .. } => self.branch(None, [&**then, otherwise]),
            ExprKind::Switch { value, cases, otherwise } => {
                self.branch(Some(value), cases.iter().map(|case| &case.body).chain([&**otherwise]))
            }
            ExprKind::Loop(parts) => (self.repeat(parts), statement.ty != TypeId::NEVER),
            _ => unreachable!("no other statement is compound"),
        };
        self.flow.nodes[first].end = self.flow.nodes.len();
        self.flow.nodes[first].falls = falls;
        first
    }

    fn block(&mut self, parts: &[Expr]) -> (usize, bool) {
        let first = self.node(Form::Block, None);
        let starts: Vec<usize> = parts.iter().map(|part| self.statement(part)).collect();
        let exit = self.node(Form::Simple, None);
        self.link(first, first + 1);
        let mut falls = true;
        for (part, start) in parts.iter().zip(starts) {
            falls = self.fall(start, self.flow.nodes[start].end);
            if let ExprKind::Let { local, .. } = part.kind {
                self.variable(local).into_iter().for_each(|each| each.scope_end = exit);
            }
        }
        (first, falls)
    }

    fn branch<'e>(&mut self, condition: Option<&Expr>, arms: impl IntoIterator<Item = &'e Expr>) -> (usize, bool) {
        let first = self.node(Form::Branch, condition);
        let starts: Vec<usize> = arms.into_iter().map(|arm| self.statement(arm)).collect();
        let exit = self.node(Form::Simple, None);
        let mut falls = false;
        for start in starts {
            self.link(first, start);
            falls |= self.fall(start, exit);
        }
        (first, falls)
    }

    fn repeat(&mut self, parts: &crate::Loop) -> usize {
        let first = self.node(Form::Loop, None);
        let test = self.node(Form::Simple, Some(&parts.condition));
        let (body, step) = (self.statement(&parts.body), self.statement(&parts.step));
        let exit = self.node(Form::Simple, None);
        self.link(first, if parts.tests_first { test } else { body });
        self.link(test, body);
        if parts.condition.as_constant() != Some(&Constant::boolean(true)) {
            self.link(test, exit);
        }
        self.fall(body, step);
        self.fall(step, test);
        self.targets.insert(Target::Step(parts.label), step);
        self.targets.insert(Target::Exit(parts.label), exit);
        first
    }
}
