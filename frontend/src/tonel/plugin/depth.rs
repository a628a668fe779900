//! Accessor depths: how far the VM follows forwarding pointers before it tries a failed primitive again.
//!
//! Each value has a length: that of the longest chain of a stack read and object reads that gives it, or 0. A method
//! is walked once in the order of its text, so a loop that follows a list counts one link. Too deep is only slower.

use crate::slang::Method;
use crate::slang::trees::pragma;
use crate::syntax::Symbol;
use crate::tonel::prelude::*;

/// The byte that holds a depth is signed.
const MAX_LENGTH: i64 = i8::MAX as i64 + 1;

/// The selectors that read the stack, and those that read an object.
pub struct Readers {
    stack: FxHashSet<Name>,
    object: FxHashSet<Name>,
}

impl System {
    pub(super) fn readers(&mut self) -> Outcome<Readers> {
        let mut stack = self.selectors_in("StackInterpreter", "stack access")?;
        if stack.is_empty() {
            stack = self.selectors_in("InterpreterProxy", "stack access")?;
        }
        let mut object = self.selectors_in("InterpreterProxy", "object access")?;
        if !self.draft.unit.is_plugin {
            object.extend(self.selectors_in("SpurMemoryManager", "object access")?);
        }
        Ok(Readers { stack, object })
    }

    fn selectors_in(&mut self, class: &str, category: &str) -> Outcome<FxHashSet<Name>> {
        let Ok(Some(class)) = self.classes.class_named(class, false) else { return Ok(FxHashSet::default()) };
        let methods = self.methods_of(class.instances())?.into_iter().map(|method| &self.classes.methods[method]);
        Ok(methods.filter(|it| *it.source.category == *category).map(|it| it.selector.clone()).collect())
    }

    /// A VM's own primitive is measured without the methods that it calls, which are the whole VM.
    pub(in crate::tonel) fn depth_of_vm_primitive(&mut self, class: ClassId, selector: &str) -> Outcome<i64> {
        let merged = self.draft.method(selector).map(|merged| merged.method);
        let class = self.draft.class.unwrap_or(class);
        let Some(method) = merged.or(self.lookup(class.instances(), selector)?) else { return Ok(-1) };
        if self.draft.readers.is_none() {
            self.draft.readers = Some(self.readers()?);
        }
        let readers = self.draft.readers.as_ref().expect("set above");
        Ok(readers.depth(self.ast(), &self.plain_method(method, class), &FxHashMap::default()))
    }
}

impl Readers {
    /// `methods` are those into which sends are followed.
    pub fn depth(&self, ast: &Ast, method: &Method, methods: &FxHashMap<&str, &Method>) -> i64 {
        if let Some(Form::Literal(Literal::Integer(depth))) =
            pragma(ast, method.body, "accessorDepth:").map(|it| ast.form(it[0]))
        {
            return depth.clamp(-1, MAX_LENGTH - 1);
        }
        let mut walk = Walk {
            readers: self,
            ast,
            methods,
            longest: 0,
            globals: Default::default(),
            calls: Default::default(),
            running: Default::default(),
        };
        walk.method(method, vec![1; method.parameters.len()]);
        walk.longest - 1
    }
}

struct Walk<'a> {
    readers: &'a Readers,
    ast: &'a Ast,
    methods: &'a FxHashMap<&'a str, &'a Method>,
    longest: i64,
    globals: FxHashMap<Symbol, i64>,
    /// For a method's body, the lengths of the arguments that it has been walked with, and that of its result.
    calls: FxHashMap<NodeId, (Vec<i64>, i64)>,
    running: FxHashSet<NodeId>,
}

#[derive(Default)]
struct Frame {
    locals: FxHashMap<Symbol, i64>,
    result: i64,
}

impl Walk<'_> {
    /// A method is walked again only for a longer argument, so the work is bounded.
    fn method(&mut self, method: &Method, mut arguments: Vec<i64>) -> i64 {
        if let Some((known, result)) = self.calls.get(&method.body) {
            std::iter::zip(&mut arguments, known).for_each(|(new, &old)| *new = old.max(*new));
            if arguments == *known {
                return *result;
            }
        }
        if !self.running.insert(method.body) {
            return 0;
        }
        let names = method.parameters.iter().map(|&parameter| self.ast.variable(parameter));
        let mut frame = Frame { locals: names.zip(arguments.iter().copied()).collect(), result: 0 };
        self.body(method.body, &mut frame, false);
        self.running.remove(&method.body);
        self.calls.insert(method.body, (arguments, frame.result));
        frame.result
    }

    fn body(&mut self, sequence: NodeId, frame: &mut Frame, is_used: bool) -> i64 {
        let body = self.ast.body(sequence);
        frame.locals.extend(body.temporaries.iter().map(|&each| (self.ast.variable(each), 0)));
        let statements = body.statements.iter().enumerate();
        statements.fold(0, |_, (index, &each)| self.length(each, frame, is_used && index + 1 == body.statements.len()))
    }

    fn length(&mut self, node: NodeId, frame: &mut Frame, is_used: bool) -> i64 {
        match self.ast.form(node) {
            Form::Literal(_) | Form::Bytes(_) => 0,
            Form::Variable(name) => frame.locals.get(&name).or(self.globals.get(&name)).copied().unwrap_or(0),
            Form::Assign { variable, value } => {
                let (name, length) = (self.ast.variable(variable), self.length(value, frame, true));
                let held = frame.locals.get_mut(&name).unwrap_or_else(|| self.globals.entry(name).or_default());
                *held = length.max(*held);
                length
            }
            Form::Return(value) => {
                frame.result = frame.result.max(self.length(value, frame, true));
                0
            }
            Form::Block { body, .. } => self.body(body, frame, is_used),
            Form::Array(parts) => parts.iter().map(|&each| self.length(each, frame, is_used)).max().unwrap_or(0),
            Form::Send { receiver, .. } => {
                let receiver = self.length(receiver, frame, true);
                self.send(receiver, node, frame, is_used)
            }
            Form::Cascade { receiver, messages } => {
                let receiver = self.length(receiver, frame, true);
                messages.iter().fold(0, |_, &message| self.send(receiver, message, frame, is_used))
            }
        }
    }

    fn send(&mut self, receiver: i64, node: NodeId, frame: &mut Frame, is_used: bool) -> i64 {
        let message = self.ast.message(node);
        let selector = &**self.ast.symbols.name(message.selector);
        let is_block = |node| matches!(self.ast.form(node), Form::Block { .. });
        let uses: Vec<bool> = message.arguments.iter().map(|&each| is_used || !is_block(each)).collect();
        let translated = match selector {
            "simulationOnly:" => 0,
            "cCode:inSmalltalk:" => 1,
            _ => uses.len(),
        };
        let arguments = std::iter::zip(message.arguments, uses).take(translated);
        let arguments: Vec<i64> = arguments.map(|(&each, is_used)| self.length(each, frame, is_used)).collect();
        let longest = arguments.iter().copied().max().unwrap_or(0);
        let length = match self.methods.get(selector) {
            // A send that only changes the stack is in the same category.
            _ if self.readers.stack.contains(selector) => i64::from(is_used && !selector.starts_with("methodReturn")),
            _ if self.readers.object.contains(selector) && longest > 0 => (longest + 1).min(MAX_LENGTH),
            Some(method) if method.parameters.len() == arguments.len() => self.method(method, arguments),
            // A value passes through a conditional or a cast.
            _ if ["if", "cCo", "caseOf:", "cppIf:", "value", "->"].iter().any(|start| selector.starts_with(start)) => {
                longest.max(receiver)
            }
            _ => 0,
        };
        self.longest = self.longest.max(length);
        length
    }
}
