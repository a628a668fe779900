//! Who may call whom.
//!
//! Invariant: every call that can happen at run time is a path of edges. Indirect calls go through a hub for their
//! message, their closure type or C, so the graph is linear in the size of the program.

use crate::{Constant, Expr, ExprKind, FunctionId, Linkage, MessageId, ObjectBody, Program, TypeId, TypeKind};

/// A function, or a hub that stands for several.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Node(pub usize);

/// Numbers the nodes: functions, messages, closure types, function pointers, and last C itself.
#[derive(Clone, Copy)]
pub struct Nodes {
    first_message: usize,
    first_type: usize,
    pointers: usize,
}

impl Nodes {
    pub fn of(program: &Program) -> Nodes {
        let first_message = program.functions.len();
        let first_type = first_message + program.messages.len();
        Nodes { first_message, first_type, pointers: first_type + program.types.table.len() }
    }

    pub fn count(self) -> usize {
        self.pointers + 2
    }

    pub fn function(self, function: FunctionId) -> Node {
        debug_assert!((function.0 as usize) < self.first_message, "the function is newer than the analysis");
        Node(function.0 as usize)
    }

    pub fn as_function(self, node: Node) -> Option<FunctionId> {
        (node.0 < self.first_message).then_some(FunctionId(node.0 as u32))
    }

    pub fn message(self, message: MessageId) -> Node {
        Node(self.first_message + message.0 as usize)
    }

    pub fn closures(self, ty: TypeId) -> Node {
        Node(self.first_type + ty.0 as usize)
    }

    pub fn pointers(self) -> Node {
        Node(self.pointers)
    }

    /// Code that Smelt cannot see, which may call exports and function pointers.
    pub fn foreign(self) -> Node {
        Node(self.pointers + 1)
    }

    /// What this expression itself calls.
    pub fn callee(self, program: &Program, expr: &Expr) -> Option<Node> {
        match &expr.kind {
            ExprKind::Call { function, .. } => Some(self.function(*function)),
            ExprKind::Send { message, .. } => Some(self.message(*message)),
            ExprKind::Apply { callee, .. } => Some(match program.types[callee.ty].kind {
                TypeKind::Function(_) => self.closures(callee.ty),
                _ => self.pointers(),
            }),
            ExprKind::CallUndeclared { .. } | ExprKind::Verbatim { .. } => Some(self.foreign()),
            _ => None,
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Edge {
    pub from: Node,
    pub to: Node,
    /// The caller cannot return normally after this call.
    pub doomed: bool,
    /// The call is in the body of one of the caller's own `Try`s.
    pub caught: bool,
}

pub struct CallGraph {
    pub nodes: Nodes,
    callees: Vec<Vec<Edge>>,
    callers: Vec<Vec<Edge>>,
}

impl CallGraph {
    /// The graph with the edges that no body accounts for. The others are for the caller to add.
    pub(super) fn with_hubs(program: &Program) -> CallGraph {
        let nodes = Nodes::of(program);
        let empty = vec![Vec::new(); nodes.count()];
        let mut graph = CallGraph { nodes, callees: empty.clone(), callers: empty };
        graph.link(nodes.pointers(), nodes.foreign());
        for (id, message) in program.messages.iter() {
            for &(_, function) in &message.cases {
                graph.link(nodes.message(id), nodes.function(function));
            }
        }
        for value in program.globals.rows().iter().filter_map(|global| global.value.as_ref()) {
            graph.note_addresses(value);
        }
        for object in program.objects.rows() {
            if let ObjectBody::Closure { ty, function, .. } = object.body {
                graph.link(nodes.closures(ty), nodes.function(function));
            }
            object.body.each_constant(|value| graph.note_addresses(value));
        }
        for (id, function) in program.functions.iter() {
            match function.linkage {
                Linkage::Export => graph.link(nodes.foreign(), nodes.function(id)),
                Linkage::Import if program.known_effect(&function.name).is_some() => {}
                Linkage::Import => graph.link(nodes.function(id), nodes.foreign()),
                Linkage::Internal | Linkage::Runtime => {}
            }
        }
        graph
    }

    /// Adds the edges from hubs to the functions that this node makes values of.
    pub(super) fn note_function_values(&mut self, expr: &Expr) {
        match &expr.kind {
            ExprKind::Constant(Constant::Integer(_)) => {}
            ExprKind::Constant(value) => self.note_addresses(value),
            ExprKind::Closure { function, .. } => {
                self.link(self.nodes.closures(expr.ty), self.nodes.function(*function))
            }
            _ => {}
        }
    }

    fn note_addresses(&mut self, value: &Constant) {
        value.walk(&mut |part| {
            if let Constant::Function(function) = part {
                self.link(self.nodes.pointers(), self.nodes.function(*function));
                self.link(self.nodes.foreign(), self.nodes.function(*function));
            }
        });
    }

    fn link(&mut self, from: Node, to: Node) {
        self.add(Edge { from, to, doomed: false, caught: false });
    }

    pub(super) fn add(&mut self, edge: Edge) {
        self.callees[edge.from.0].push(edge);
        self.callers[edge.to.0].push(edge);
    }

    pub fn callees(&self, node: Node) -> &[Edge] {
        &self.callees[node.0]
    }

    pub fn callers(&self, node: Node) -> &[Edge] {
        &self.callers[node.0]
    }

    /// Marks `seeds`, and whatever `step` leads to from a marked node.
    pub fn flood<I: Iterator<Item = Node>>(
        &self,
        seeds: impl IntoIterator<Item = Node>,
        step: impl Fn(Node) -> I,
    ) -> Vec<bool> {
        let mut marked = vec![false; self.nodes.count()];
        let mut pending: Vec<Node> = seeds.into_iter().collect();
        while let Some(node) = pending.pop() {
            if !std::mem::replace(&mut marked[node.0], true) {
                pending.extend(step(node));
            }
        }
        marked
    }

    /// Every node, each after its callees but for those that lead back to it.
    pub fn bottom_up(&self) -> Vec<Node> {
        let mut seen = vec![false; self.nodes.count()];
        let mut order = Vec::with_capacity(seen.len());
        let mut path = Vec::new();
        for root in 0..seen.len() {
            if !std::mem::replace(&mut seen[root], true) {
                path.push((Node(root), self.callees[root].iter()));
            }
            while let Some((node, edges)) = path.last_mut() {
                match edges.find(|edge| !std::mem::replace(&mut seen[edge.to.0], true)) {
                    Some(edge) => path.push((edge.to, self.callees(edge.to).iter())),
                    None => {
                        order.push(*node);
                        path.pop();
                    }
                }
            }
        }
        order
    }

    /// Which nodes lie on a cycle: Kosaraju's second sweep.
    pub(super) fn cyclic(&self) -> Vec<bool> {
        let mut component = vec![None; self.nodes.count()];
        for root in self.bottom_up().into_iter().rev() {
            let mut pending = vec![root];
            while let Some(node) = pending.pop() {
                if component[node.0].is_none() {
                    component[node.0] = Some(root);
                    pending.extend(self.callers(node).iter().map(|edge| edge.from));
                }
            }
        }
        let stays_inside = |edge: &Edge| component[edge.from.0] == component[edge.to.0];
        self.callees.iter().map(|edges| edges.iter().any(stays_inside)).collect()
    }
}
