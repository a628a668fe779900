//! SmartSyntax: primitives that take their arguments as parameters, and the sends that convert objects.

use super::rewrite::Builder;
use crate::slang::Method;
use crate::slang::trees::{as_send, descendants, variable_name};
use crate::syntax::{Body, NodeKind};
use crate::tonel::prelude::*;

/// Holds a primitive's result while it asks whether it has failed.
const RESULT: &str = "_return_value";

/// How an object of some class becomes a C value.
#[derive(Clone, Copy)]
enum Conversion {
    /// With the proxy's selectors that test an object, convert it and convert back.
    Scalar(&'static str, &'static str, &'static str),
    Unsigned,
    /// To its elements, with the tests that it must pass.
    Pointer(&'static [&'static str]),
    Tested(&'static str),
    KindOf,
    Untested,
}

/// The C type too.
fn conversion(class: &str) -> (Conversion, &'static str) {
    use Conversion::*;
    match class {
        "SmallInteger" => (Scalar("isIntegerObject:", "integerValueOf:", "integerObjectOf:"), "sqInt"),
        "Boolean" => (Scalar("isBooleanObject:", "booleanValueOf:", ""), "sqInt"),
        "Float" => (Scalar("isFloatObject:", "floatValueOf:", "floatObjectOf:"), "double"),
        "Unsigned" => (Unsigned, "usqIntptr_t"),
        "String" | "ByteString" | "Symbol" | "ByteArray" => (Pointer(&["isBytes:"]), "char *"),
        "WordsOrBytes" => (Pointer(&["isWordsOrBytes:"]), "char *"),
        "WordArray" => (Pointer(&["isWords:"]), "unsigned *"),
        "IntegerArray" => (Pointer(&["isWords:"]), "int *"),
        "FloatArray" | "Float32Array" => (Pointer(&["isWordsOrBytes:"]), "float *"),
        "Array" => (Pointer(&["isPointers:", "isIndexable:"]), "sqInt *"),
        "Integer" => (Tested("isKindOfInteger:"), "sqInt"),
        "LargePositiveInteger" => (Tested("isLargePositiveIntegerObject:"), "sqInt"),
        "LargeNegativeInteger" => (Tested("isLargeNegativeIntegerObject:"), "sqInt"),
        "Oop" => (Untested, "sqInt"),
        _ => (KindOf, "sqInt"),
    }
}

/// `[rcvr :=] self primitive: 'name' parameters: #(...) receiver: #T`.
struct Directive {
    statement: NodeId,
    name: Name,
    parameters: Vec<Name>,
    /// The variable, and its class.
    receiver: Option<(Name, Name)>,
}

fn directive(ast: &Ast, method: &Method) -> Result<Option<Directive>, Diagnostic> {
    let found = ast.body(method.body).statements.iter().find_map(|&statement| {
        let (variable, send) = match ast.form(statement) {
            Form::Assign { variable, value } => (variable_name(ast, variable), value),
            _ => (None, statement),
        };
        let (_, selector, arguments) = as_send(ast, send)?;
        let selectors = ["primitive:", "primitive:parameters:", "primitive:parameters:receiver:"];
        selectors.contains(&selector).then_some((statement, variable, arguments))
    });
    let Some((statement, variable, arguments)) = found else { return Ok(None) };
    let word = |&node: &NodeId| {
        let is_word =
            |text: &&str| !text.is_empty() && text.chars().all(|each| each.is_ascii_alphanumeric() || each == '_');
        let error = || Diagnostic::error(ast[node].span, "expected a name, as a literal string or symbol");
        ast.text(node).filter(is_word).map(Name::from).ok_or_else(error)
    };
    let count = method.parameters.len();
    let parameters = match arguments.get(1).map(|&classes| (ast.form(classes), ast[classes].span)) {
        None => vec!["Oop".into(); count],
        Some((Form::Array(classes), _)) if classes.len() == count => {
            classes.iter().map(word).collect::<Result<_, _>>()?
        }
        Some((_, span)) => {
            let message =
                format!("expected a literal array with one class for each parameter, of which there are {count}");
            return Err(Diagnostic::error(span, message));
        }
    };
    let class = arguments.get(2).map_or(Ok("Oop".into()), word)?;
    Ok(Some(Directive {
        statement,
        name: word(&arguments[0])?,
        parameters,
        receiver: variable.map(|it| (it.into(), class)),
    }))
}

impl System {
    /// If the method has a directive, makes it an exported primitive with no parameters.
    pub(super) fn expand_primitive(&mut self, method: &mut Method, selectors: &FxHashSet<Name>) -> bool {
        let directive = match directive(self.ast(), method) {
            Ok(Some(directive)) => directive,
            Ok(None) => return false,
            Err(error) => {
                self.report(error);
                return false;
            }
        };
        let ast = self.ast_mut();
        let span = ast[directive.statement].span;
        let count = method.parameters.len();
        let body = ast.body(method.body);
        let (mut pragmas, mut temporaries) = (body.pragmas.to_vec(), body.temporaries.to_vec());
        let mut statements = body.statements.to_vec();
        statements.retain(|&each| each != directive.statement);
        let names: Vec<Name> =
            method.parameters.iter().map(|&each| ast.symbols.name(ast.variable(each)).clone()).collect();

        let mut build = Builder { ast, span };
        if !statements.last().is_some_and(|&last| matches!(build.ast.form(last), Form::Return(_))) {
            let receiver = build.variable("self");
            statements.push(build.ast.add_return(receiver, Span { start: span.end, ..span }));
        }
        let own = build.ast.add_body(Body { pragmas: &[], temporaries: &[], statements: &statements }, span);
        rewrite_returns(&mut build, own, count);
        build.span = span;

        let parameters: Vec<(Name, Name)> = names.into_iter().zip(directive.parameters).collect();
        let statements =
            [prologue(&mut build, &parameters, directive.receiver.as_ref()), build.ast.body(own).statements.to_vec()];
        let result = (RESULT.into(), "Oop".into());
        for (name, class) in parameters.iter().chain(&directive.receiver).chain([&result]) {
            let declares = |&pragma: &NodeId| {
                let arguments = build.ast.message(pragma).arguments;
                arguments.len() == 2 && build.ast.text(arguments[0]) == Some(name)
            };
            if !pragmas.iter().any(declares) {
                let arguments = [build.string(name), build.string(conversion(class).1)];
                pragmas.push(build.pragma("var:type:", &arguments));
            }
        }
        let yes = build.variable("true");
        pragmas.push(build.pragma("export:", &[yes]));
        for (parameter, (name, _)) in method.parameters.drain(..).zip(&parameters) {
            temporaries.push(build.ast.add_variable(name, build.ast[parameter].span));
        }
        temporaries.push(build.variable(RESULT));
        let body = Body { pragmas: &pragmas, temporaries: &temporaries, statements: &statements.concat() };
        method.body = build.ast.add_body(body, build.ast[method.body].span);
        method.return_type = Some("sqInt".into());
        if directive.name != method.selector && selectors.contains(&directive.name) {
            self.report(Diagnostic::error(span, format!("another method is already named `{}`", directive.name)));
        }
        method.selector = directive.name;
        true
    }
}

/// Tests all the arguments, loads them, and then does the same for the receiver.
fn prologue(build: &mut Builder, parameters: &[(Name, Name)], receiver: Option<&(Name, Name)>) -> Vec<NodeId> {
    let offsets = || parameters.iter().zip((0..parameters.len()).rev());
    let mut statements = Vec::new();
    let tests: Vec<NodeId> = offsets().flat_map(|((_, class), offset)| tests(build, class, offset)).collect();
    if let Some(all_pass) = conjunction(build, tests) {
        let code = build.variable("PrimErrBadArgument");
        let refusal = [build.proxy("primitiveFailFor:", &[code]), leave(build)];
        statements.push(build.branch(all_pass, "ifFalse:", &refusal));
    }
    for ((name, class), offset) in offsets() {
        statements.push(load(build, name, class, offset));
    }
    if let Some((name, class)) = receiver {
        let tests = self::tests(build, class, parameters.len());
        if let Some(passes) = conjunction(build, tests) {
            let refusal = [build.proxy("primitiveFail", &[]), leave(build)];
            statements.push(build.branch(passes, "ifFalse:", &refusal));
        }
        statements.push(load(build, name, class, parameters.len()));
    }
    statements
}

fn conjunction(build: &mut Builder, tests: Vec<NodeId>) -> Option<NodeId> {
    tests.into_iter().reduce(|earlier, test| build.branch(earlier, "and:", &[test]))
}

fn stack_value(build: &mut Builder, offset: usize) -> NodeId {
    let offset = build.integer(offset);
    build.proxy("stackValue:", &[offset])
}

fn tests(build: &mut Builder, class: &str, offset: usize) -> Vec<NodeId> {
    let selectors = match conversion(class).0 {
        Conversion::Scalar(test, ..) | Conversion::Tested(test) => &[test][..],
        Conversion::Unsigned => &["isPositiveMachineIntegerObject:"],
        Conversion::Pointer(tests) => tests,
        Conversion::KindOf => &["is:KindOf:"],
        Conversion::Untested => &[],
    };
    let test = |selector: &&str| {
        let arguments = [stack_value(build, offset), build.string(class)];
        build.proxy(selector, &arguments[..selector.matches(':').count()])
    };
    selectors.iter().map(test).collect()
}

fn load(build: &mut Builder, name: &str, class: &str, offset: usize) -> NodeId {
    let (index, object) = (build.integer(offset), stack_value(build, offset));
    let value = match class {
        "SmallInteger" => build.proxy("stackIntegerValue:", &[index]),
        "Float" => build.proxy("stackFloatValue:", &[index]),
        "Unsigned" => build.proxy("stackPositiveMachineIntegerValue:", &[index]),
        _ => to_value(build, object, class),
    };
    build.tell(name, ":=", &[value])
}

fn leave(build: &mut Builder) -> NodeId {
    let nil = build.variable("nil");
    build.ast.add_return(nil, build.span)
}

fn unless_failed(build: &mut Builder, statements: &[NodeId]) -> NodeId {
    let failed = build.proxy("failed", &[]);
    build.branch(failed, "ifFalse:", statements)
}

/// Puts before each `^` what it does to the stack.
fn rewrite_returns(build: &mut Builder, body: NodeId, arguments: usize) {
    for sequence in descendants(build.ast, body) {
        let NodeKind::Sequence { pragmas, statements } = build.ast[sequence].kind else { continue };
        let returns = build.ast.body(sequence).statements.to_vec();
        let mut rewritten = Vec::new();
        for statement in build.ast.list(statements).to_vec() {
            let is_return = returns.contains(&statement) && matches!(build.ast[statement].kind, NodeKind::Apply { .. });
            let Some(Form::Return(value)) = is_return.then(|| build.ast.form(statement)) else {
                rewritten.push(statement);
                continue;
            };
            build.span = build.ast[statement].span;
            rewritten.extend(answer(build, value, arguments));
            rewritten.push(leave(build));
        }
        build.ast.nodes[sequence].kind = NodeKind::Sequence { pragmas, statements: build.ast.add_list(&rewritten) };
    }
}

fn answer(build: &mut Builder, value: NodeId, arguments: usize) -> Option<NodeId> {
    let push = |build: &mut Builder, result| {
        let count = build.integer(arguments + 1);
        let push = build.proxy("pop:thenPush:", &[count, result]);
        unless_failed(build, &[push])
    };
    match (variable_name(build.ast, value), as_send(build.ast, value)) {
        (Some("nil"), _) => None,
        (Some("self"), _) => (arguments > 0).then(|| {
            let count = build.integer(arguments);
            let pop = build.proxy("pop:", &[count]);
            unless_failed(build, &[pop])
        }),
        (Some(_), _) => Some(push(build, value)),
        (_, Some((_, "primitiveFail" | "primitiveFailFor:", _))) => Some(value),
        _ => {
            let result = build.variable(RESULT);
            let statements = [build.tell(RESULT, ":=", &[value]), push(build, result)];
            Some(unless_failed(build, &statements))
        }
    }
}

fn to_value(build: &mut Builder, object: NodeId, class: &str) -> NodeId {
    match conversion(class) {
        (Conversion::Scalar(_, selector, _), _) => build.proxy(selector, &[object]),
        (Conversion::Unsigned, _) => build.proxy("positive32BitValueOf:", &[object]),
        (Conversion::Pointer(_), ty) => {
            let elements = build.proxy("firstIndexableField:", &[object]);
            build.cast(elements, ty)
        }
        _ => object,
    }
}

fn to_object(build: &mut Builder, value: NodeId, class: &str) -> NodeId {
    match conversion(class).0 {
        Conversion::Scalar(_, _, "") => {
            let (yes, no) = (build.proxy("trueObject", &[]), build.proxy("falseObject", &[]));
            build.choose(value, yes, no)
        }
        Conversion::Scalar(_, _, selector) => build.proxy(selector, &[value]),
        Conversion::Unsigned => build.proxy("positive32BitIntegerFor:", &[value]),
        Conversion::Pointer(_) => {
            let (address, header) = (build.send(value, "asInteger", &[]), build.tell("self", "baseHeaderSize", &[]));
            build.send(address, "-", &[header])
        }
        _ => value,
    }
}

/// `<var: #x as: #Float>` declares the type that the class converts to.
pub fn rewrite_pragma(ast: &mut Ast, node: NodeId) {
    let message = ast.message(node);
    if let ("var:as:", &[name, class]) = (&**ast.symbols.name(message.selector), message.arguments) {
        let ty = conversion(variable_name(ast, class).or(ast.text(class)).unwrap_or_default()).1;
        let mut build = Builder { span: ast[node].span, ast };
        let arguments = [name, build.string(ty)];
        let pragma = build.pragma("var:type:", &arguments);
        ast.nodes[node].kind = ast[pragma].kind;
    }
}

/// The plain Slang for one of SmartSyntax's own sends.
pub fn rewritten(build: &mut Builder, receiver: NodeId, selector: &str, arguments: &[NodeId]) -> Option<NodeId> {
    let class = arguments.first().and_then(|&it| variable_name(build.ast, it).or(build.ast.text(it))).map(Name::from);
    let asks_proxy = match selector {
        "debugCode:" => return Some(build.tell("self", "simulationOnly:", arguments)),
        "asOop:" => return Some(to_object(build, receiver, &class?)),
        "asSmallIntegerObj" => return Some(to_object(build, receiver, "SmallInteger")),
        "asPositiveIntegerObj" => return Some(to_object(build, receiver, "Unsigned")),
        "asBooleanObj" => return Some(to_object(build, receiver, "Boolean")),
        "asFloatObj" => return Some(to_object(build, receiver, "Float")),
        "cPtrAsOop" => return Some(to_object(build, receiver, "ByteArray")),
        "asValue:" => return Some(to_value(build, receiver, &class?)),
        "asCharPtr" => return Some(to_value(build, receiver, "ByteArray")),
        "asIntPtr" => return Some(to_value(build, receiver, "IntegerArray")),
        "field:" => return Some(build.proxy("fetchPointer:ofObject:", &[arguments[0], receiver])),
        "field:put:" => {
            return Some(build.proxy("storePointer:ofObject:withValue:", &[arguments[0], receiver, arguments[1]]));
        }
        "asCInt" => "integerValueOf:",
        "asCUnsigned" => "positive32BitValueOf:",
        "asCBoolean" => "booleanValueOf:",
        "asCDouble" => "floatValueOf:",
        "class" => "fetchClassOf:",
        "size" => "sizeOfSTArrayFromCPrimitive:",
        "stSize" => "stSizeOf:",
        "stAt:" => "stObject:at:",
        "stAt:put:" => "stObject:at:put:",
        "isFloat" => "isFloatObject:",
        "isIntegerOop" => "isIntegerObject:",
        "isIntegerValue" => "isIntegerValue:",
        "isIndexable" => "isIndexable:",
        "isPointers" => "isPointers:",
        "isWords" => "isWords:",
        "isWordsOrBytes" => "isWordsOrBytes:",
        "isKindOf:" => "is:KindOf:",
        "isMemberOf:" => "is:MemberOf:",
        _ => return None,
    };
    Some(build.proxy(asks_proxy, &[&[receiver], arguments].concat()))
}
