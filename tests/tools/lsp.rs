use crate::project::Project;
use crate::{common, fixture};
use lsp_server::{ErrorCode, Message, Notification, Request};
use serde_json::{Value, json};
use std::io::{BufRead, BufReader, Read, Write};
use std::process::{Child, ChildStdout, Command, Stdio};

struct Editor {
    project: Project,
    server: Child,
    answers: BufReader<ChildStdout>,
    /// The name and text of the document that was last shown.
    shown: (String, String),
    version: i32,
}

impl Editor {
    fn start(files: &[(&str, &str)]) -> Editor {
        let kinds = json!({"valueSet": Vec::from_iter(1..=26)});
        let document = json!({
            "hover": {"contentFormat": ["markdown", "plaintext"]},
            "publishDiagnostics": {"relatedInformation": true},
            "documentSymbol": {"hierarchicalDocumentSymbolSupport": true, "symbolKind": kinds},
            "codeAction": {"codeActionLiteralSupport": {"codeActionKind": {"valueSet": ["refactor"]}}},
        });
        let workspace = json!({"symbol": {"symbolKind": kinds}, "workspaceEdit": {"documentChanges": true}});
        let mut editor = Editor::launch(files);
        editor.initialize(json!({"textDocument": document, "workspace": workspace}));
        editor
    }

    fn launch(files: &[(&str, &str)]) -> Editor {
        let project = Project::with(files);
        let mut server = project
            .command("lsp --stdio --clientProcessId=1")
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let answers = BufReader::new(server.stdout.take().unwrap());
        Editor { project, server, answers, shown: Default::default(), version: 0 }
    }

    /// Answers the server's capabilities.
    fn initialize(&mut self, capabilities: Value) -> Value {
        let answer = self.request("initialize", json!({"rootUri": self.uri(""), "capabilities": capabilities}));
        self.notify("initialized", json!({}));
        answer["capabilities"].clone()
    }

    fn uri(&self, name: &str) -> String {
        format!("file://{}", self.project.path(name).display()).replace(' ', "%20")
    }

    fn notify(&mut self, method: &str, params: Value) {
        Message::from(Notification::new(method.into(), params)).write(self.server.stdin.as_mut().unwrap()).unwrap();
    }

    fn send_bytes(&mut self, content: &[u8]) {
        let header = format!("Content-Length: {}\r\n\r\n", content.len());
        self.server.stdin.as_mut().unwrap().write_all(&[header.as_bytes(), content].concat()).unwrap();
    }

    fn post(&mut self, method: &str, params: Value) {
        let request = Message::from(Request::new(1.into(), method.into(), params));
        request.write(self.server.stdin.as_mut().unwrap()).unwrap();
    }

    /// Its result, or the code of its error.
    fn response(&mut self) -> Result<Value, i32> {
        loop {
            if let Message::Response(response) = Message::read(&mut self.answers).unwrap().unwrap() {
                return response.response_result.map_err(|error| error.code);
            }
        }
    }

    fn request(&mut self, method: &str, params: Value) -> Value {
        self.post(method, params);
        self.response().unwrap()
    }

    #[track_caller]
    fn is_refused(&mut self, method: &str, params: Value, code: ErrorCode) {
        self.post(method, params);
        assert_eq!(self.response(), Err(code as i32));
    }

    fn exit(&mut self) -> Option<i32> {
        self.notify("exit", Value::Null);
        self.server.wait().unwrap().code()
    }

    fn show(&mut self, name: &str, text: &str) {
        (self.shown, self.version) = ((name.into(), text.into()), self.version + 1);
        self.notify(
            "textDocument/didOpen",
            json!({"textDocument": {"uri": self.uri(name), "version": self.version, "text": text}}),
        );
    }

    fn published(&mut self) -> Value {
        loop {
            if let Message::Notification(Notification { params, .. }) =
                Message::read(&mut self.answers).unwrap().unwrap()
                && params["version"] == self.version
            {
                return params["diagnostics"].clone();
            }
        }
    }

    /// Each as `line:column message`, counted from 0.
    fn diagnostics(&mut self) -> Vec<String> {
        let describe = |it: &Value| format!("{} {}", start(it), it["message"].as_str().unwrap());
        self.published().as_array().unwrap().iter().map(describe).collect()
    }

    /// The end of the first occurrence of `before`.
    fn place(&self, before: &str) -> Value {
        let text = &self.shown.1[..self.shown.1.find(before).unwrap() + before.len()];
        let position = json!({"line": text.matches('\n').count(), "character": text.rsplit('\n').next().unwrap().encode_utf16().count()});
        let (document, range) = (json!({"uri": self.uri(&self.shown.0)}), json!({"start": position, "end": position}));
        json!({"textDocument": document, "position": position, "range": range})
    }

    fn ask(&mut self, method: &str, before: &str) -> Value {
        self.request(&format!("textDocument/{method}"), self.place(before))
    }

    #[track_caller]
    fn hover_has(&mut self, before: &str, part: &str) {
        let hover = self.ask("hover", before);
        assert!(hover["contents"]["value"].as_str().is_some_and(|text| text.contains(part)), "no `{part}` in {hover}");
    }

    /// Each as `name line:column`.
    fn places(&mut self, method: &str, before: &str) -> Vec<String> {
        let found = self.ask(method, before);
        let all = found.as_array().cloned().unwrap_or_else(|| vec![found]);
        all.iter()
            .map(|it| format!("{} {}", it["uri"].as_str().unwrap().rsplit('/').next().unwrap(), start(it)))
            .collect()
    }

    fn completions(&mut self, before: &str) -> Vec<String> {
        labels(&self.ask("completion", before), "label")
    }
}

impl Drop for Editor {
    fn drop(&mut self) {
        self.server.kill().and_then(|()| self.server.wait()).unwrap();
    }
}

fn start(located: &Value) -> String {
    format!("{}:{}", located["range"]["start"]["line"], located["range"]["start"]["character"])
}

fn labels(list: &Value, key: &str) -> Vec<String> {
    list.as_array().unwrap().iter().map(|item| item[key].as_str().unwrap().to_owned()).collect()
}

const SHAPES: &str = "public class Square definition: {
    public field side => Int32.
    ## Of the whole.
    method area => Int32 := side * side.
    method grow: (by: Int32) times: (n: Int32) ::=> Void := side := side + (by * n).
}.
public class Dot definition: { method area => Int32 := 0 }.
";
const MAIN: &str = "loadSourceNamed: \"my shapes.sysmel\".
macro function twice(e) := ``{ `,e. `,e }.
public function main() => Int32 := {
    let square := Square new.
    twice(square grow: 1 times: 2).
    printLine(\"😀\", square area, \"a\" size).
    square area
}.
";

#[test]
fn it_answers_from_the_analysed_project() {
    let mut editor = Editor::start(&[("main.sysmel", ""), ("my shapes.sysmel", SHAPES)]);
    editor.show("main.sysmel", MAIN);
    assert_eq!(editor.diagnostics(), [""; 0]);
    editor.hover_has("let squ", "square => Square");
    editor.hover_has("\", squ", "square => Square");
    editor.hover_has("\", square ar", "Square>>area => Int32\n```\nOf the whole.");
    editor.hover_has("1 tim", "Square>>grow: (by: Int32) times: (n: Int32) ::=> Void");
    editor.hover_has("function ma", "function main() => Int32");
    editor.hover_has("    twi", "square grow: 1 times: 2.\n    square grow: 1 times: 2");
    assert_eq!(editor.places("definition", "\", squ"), ["main.sysmel 3:8"]);
    assert_eq!(editor.places("definition", ":= Squ"), ["my%20shapes.sysmel 0:13"]);
    assert_eq!(editor.places("definition", "\", square ar"), ["my%20shapes.sysmel 3:11"]);
    assert!(editor.places("definition", "\"a\" si")[0].contains(".sysmel"));
    assert_eq!(
        editor.places("implementation", "\", square ar"),
        ["my%20shapes.sysmel 3:11", "my%20shapes.sysmel 6:38"]
    );
    assert_eq!(editor.places("references", "\", square ar"), ["main.sysmel 5:27", "main.sysmel 6:11"]);
    assert_eq!(
        labels(&editor.request("workspace/symbol", json!({"query": "AREA"})), "containerName"),
        ["Square", "Dot"]
    );
    assert_eq!(editor.ask("codeAction", "    twi").as_array().unwrap().len(), 1);

    editor.show("my shapes.sysmel", &SHAPES.replace("side * side", "side  *  sdie"));
    assert_eq!(editor.diagnostics(), ["3:37 `sdie` is not defined\ndid you mean `side`?"]);
    let symbols = editor.ask("documentSymbol", "");
    assert_eq!(labels(&symbols[0]["children"], "name"), ["side", "area", "grow:times:"]);
    assert_eq!(editor.ask("formatting", "")[0]["newText"], SHAPES.replace("side * side", "side * sdie"));
}

#[test]
fn it_helps_in_a_file_that_is_half_typed() {
    let mut editor = Editor::start(&[]);
    let text = format!(
        "{SHAPES}function f(box: Square, n: Int32) := {{\n    1 + ) .\n    printLine(box gr\n    let z := n \n    bo\n}}."
    );
    editor.show("unsaved.sysmel", &text);
    assert!(editor.diagnostics()[0].contains("is never closed"));
    editor.hover_has(":= si", "side => Int32");
    let selectors = editor.completions("(box gr");
    assert!(
        ["grow:times:", "side:", "printString"].iter().all(|it| selectors.contains(&it.to_string())),
        "{selectors:?}"
    );
    editor.show("unsaved.sysmel", &text.replace("    printLine(box gr\n", ""));
    let selectors = editor.completions("z := n ");
    assert!(selectors.contains(&"asFloat64".into()) && !selectors.contains(&"area".into()), "{selectors:?}");
    editor.show("unsaved.sysmel", "function f(box: Int32) := {\n    bo");
    assert!(editor.completions("    bo").contains(&"box".into()));
}

#[test]
fn a_runaway_macro_hangs_nothing_and_code_writes_nothing() {
    let mut editor = Editor::start(&[]);
    editor.show("a.sysmel", "macro function m() := { while: true do: {}. nil }. m().");
    assert_eq!(labels(&editor.ask("documentSymbol", ""), "name"), ["m"]);
    editor.show("a.sysmel", "printLine(1). File write: 1 to: \"made\".");
    assert!(editor.diagnostics()[0].contains("change no file"));
    assert_eq!(editor.project.list(""), [""; 0]);
    assert_eq!(editor.request("shutdown", Value::Null), Value::Null);
    assert_eq!(editor.exit(), Some(0));
}

#[test]
fn each_stage_of_its_life_has_its_errors() {
    let mut editor = Editor::launch(&[]);
    editor.is_refused("shutdown", Value::Null, ErrorCode::ServerNotInitialized);
    editor.initialize(json!({}));
    editor.is_refused("initialize", json!({"capabilities": {}}), ErrorCode::InvalidRequest);
    editor.notify("$/unknown", json!({}));
    for method in ["$/unknown", "textDocument/prepareRename"] {
        editor.is_refused(method, json!({}), ErrorCode::MethodNotFound);
    }
    let document = json!({"textDocument": {"uri": editor.uri("absent.sysmel")}});
    editor.is_refused("textDocument/hover", document.clone(), ErrorCode::InvalidParams);
    editor.is_refused("textDocument/formatting", document.clone(), ErrorCode::RequestFailed);
    assert_eq!(editor.request("shutdown", Value::Null), Value::Null);
    editor.notify("textDocument/didClose", document);
    editor.is_refused("workspace/symbol", json!({"query": ""}), ErrorCode::InvalidRequest);
    assert_eq!(editor.exit(), Some(0));
    assert_eq!([Editor::launch(&[]).exit(), Editor::start(&[]).exit()], [Some(1); 2]);
}

#[test]
fn what_is_not_json_or_not_unicode_ends_it_with_a_parse_error() {
    for content in [&b"{"[..], b"[]", b"{\"method\": \"\xe9\"}", br#"{"method": "\ud83d"}"#] {
        let mut editor = Editor::start(&[]);
        editor.send_bytes(content);
        let header: Vec<String> = editor.answers.by_ref().lines().take(2).map(Result::unwrap).collect();
        let length = header[0].strip_prefix("Content-Length: ").unwrap().parse().unwrap();
        let answer: Value = serde_json::from_reader(editor.answers.by_ref().take(length)).unwrap();
        assert_eq!(answer.get("id"), Some(&Value::Null));
        assert_eq!(answer["error"]["code"], ErrorCode::ParseError as i32);
        assert_eq!(editor.server.wait().unwrap().code(), Some(1));
    }
}

#[test]
#[cfg(unix)]
fn an_analysis_that_is_stuck_holds_up_neither_a_cancellation_nor_the_exit() {
    let mut editor = Editor::start(&[]);
    editor.project.shell("mkfifo pipe").prints("");
    editor.show("a.sysmel", "File read: \"pipe\". 1 ne");
    for method in ["textDocument/hover", "textDocument/completion"] {
        editor.post(method, editor.place("1 ne"));
        editor.notify("$/cancelRequest", json!({"id": 1}));
        assert_eq!(editor.response(), Err(ErrorCode::RequestCanceled as i32));
    }
    assert_eq!(editor.request("shutdown", Value::Null), Value::Null);
    assert_eq!(editor.exit(), Some(0));
}

#[test]
fn an_editor_gets_only_what_it_can_take() {
    let text = "## A pair.\nstruct Pair definition: { field a => Int32. field a => Int32 }.\nPair.";
    let (mut able, mut plain) = (Editor::start(&[]), Editor::launch(&[]));
    assert_eq!(plain.initialize(json!({}))["codeActionProvider"], false);
    able.show("a.sysmel", text);
    plain.show("a.sysmel", text);

    assert_eq!(start(&able.published()[0]["relatedInformation"][0]["location"]), "1:32");
    let error = &plain.published()[0];
    assert_eq!(error["message"], "`Pair` already has a field `a`\na.sysmel:2:33: the first");
    assert_eq!(error.get("relatedInformation"), None);

    for editor in [&mut able, &mut plain] {
        editor.show("a.sysmel", &text.replacen("field a", "field b", 1));
    }
    assert_eq!(able.ask("hover", "\nPai")["contents"]["kind"], "markdown");
    let contents = &plain.ask("hover", "\nPai")["contents"];
    assert!(contents["kind"] == "plaintext" && contents["value"].as_str().unwrap().starts_with("Pair"), "{contents}");

    let (nested, flat) = (able.ask("documentSymbol", ""), plain.ask("documentSymbol", ""));
    assert_eq!(labels(&nested[0]["children"], "name"), ["b", "a"]);
    assert_eq!(labels(&flat, "containerName"), ["", "Pair", "Pair"]);
    let [first, second] = [&mut able, &mut plain].map(|it| it.request("workspace/symbol", json!({"query": "Pair"})));
    assert_eq!([nested, flat, first, second].map(|symbols| symbols[0]["kind"].clone()), [23, 5, 23, 5]);
}

#[test]
fn no_symbol_has_a_blank_name() {
    let mut editor = Editor::start(&[]);
    editor.show("A.class.st", "Class { #name : 'A', #instVars : [ ' ', 'b' ] }");
    assert_eq!(labels(&editor.ask("documentSymbol", "")[0]["children"], "name"), ["(no name)", "b"]);
}

#[test]
fn an_expansion_groups_as_its_call_did() {
    let text = "macro function double(e) := ``(`,e + `,e).\nprintLine(10 * double(3), double(4)).";
    let (mut versioned, mut plain) = (Editor::start(&[]), Editor::launch(&[]));
    plain.initialize(json!({"textDocument": {"codeAction": {"codeActionLiteralSupport": {}}}}));
    versioned.show("a.sysmel", text);
    plain.show("a.sysmel", text);
    let change = &versioned.ask("codeAction", "* dou")[0]["edit"]["documentChanges"][0];
    assert_eq!((&change["textDocument"]["version"], &change["edits"][0]["newText"]), (&json!(1), &json!("(3 + 3)")));
    assert_eq!(plain.ask("codeAction", ", dou")[0]["edit"]["changes"][plain.uri("a.sysmel")][0]["newText"], "4 + 4");
    plain.show("a.sysmel", "macro function object() := ASTLiteralNode for: OrderedCollection new. object().");
    plain.hover_has(". obj", "a value of type OrderedCollection");
    assert_eq!(plain.ask("codeAction", ". obj"), json!([]));
}

#[test]
#[cfg(unix)]
fn a_file_of_the_library_has_no_errors() {
    let mut editor = Editor::start(&[]);
    editor.show("a.sysmel", "OrderedCollection new.");
    let place = editor.ask("definition", "Ord");
    let path = place["uri"].as_str().unwrap().strip_prefix("file://").unwrap();
    editor.show(path, &std::fs::read_to_string(path).unwrap());
    assert_eq!(editor.diagnostics(), [""; 0]);
}

#[test]
fn a_file_whose_loading_failed_does_not_look_sound() {
    let mut editor = Editor::start(&[("broken.sysmel", "f(1.")]);
    editor.show("a.sysmel", "loadSourceNamed: \"broken.sysmel\". nope.");
    let error = &editor.published()[0];
    assert!(error["message"].as_str().is_some_and(|text| text.contains("never closed")), "{error}");
    assert_eq!(error["relatedInformation"][0]["location"]["uri"], editor.uri("broken.sysmel"));
}

#[test]
#[cfg(unix)]
fn it_answers_about_a_file_that_is_not_open_beside_a_broken_link() {
    let mut editor = Editor::start(&[("main.sysmel", MAIN), ("my shapes.sysmel", SHAPES)]);
    editor.project.shell("ln -s absent gone.sysmel").prints("");
    editor.shown = ("main.sysmel".into(), MAIN.into());
    editor.hover_has("\", squ", "square => Square");
    assert_eq!(editor.places("implementation", "\", square ar").len(), 2);
}

const MACHINE: &str = "Class { #name : 'Machine', #superclass : 'Object', #instVars : [ 'total' ] }

{ #category : 'run' }
Machine >> add: amount [
	\"Keeps a sum.\"
	<var: #amount type: #int>
	total := total + amount
]

{ #category : 'run' }
Machine >> run [
	<api>
	| step |
	<var: #step type: #short>
	step := 2.
	self add: step.
	^ total
]
";

#[test]
fn it_serves_slang() {
    let mut editor = Editor::start(&[("Package/Machine.class.st", MACHINE)]);
    editor.show("Package/Machine.class.st", MACHINE);
    assert_eq!(editor.diagnostics(), [""; 0]);
    editor.hover_has("add: st", "short step");
    editor.hover_has("self ad", "(int amount)\n```\nKeeps a sum.");
    assert_eq!(editor.places("definition", "self ad"), ["Machine.class.st 3:11"]);
    assert_eq!(editor.places("references", "Machine >> ad"), ["Machine.class.st 15:6"]);
    assert_eq!(labels(&editor.ask("documentSymbol", "")[0]["children"], "name"), ["total", "add:", "run"]);
    editor.show("Package/Machine.class.st", &MACHINE.replace("^ total", "self ru"));
    assert_eq!(editor.completions("self ru"), ["add:", "run"]);
    editor.show("Package/Machine.class.st", &MACHINE.replace("var: #step", "var: #stop"));
    assert!(editor.diagnostics()[0].starts_with("13:"));
}

#[test]
fn neovim_gets_along_with_it() {
    if !common::is_installed("nvim") {
        return;
    }
    let project = Project::with(&[("main.sysmel", MAIN), ("my shapes.sysmel", SHAPES)]);
    let mut neovim = Command::new("nvim");
    neovim
        .args(["--headless", "--clean", "-n", "main.sysmel", "-c"])
        .arg(format!("luafile {}", fixture("neovim.lua").display()));
    neovim
        .current_dir(project.path(""))
        .env("SMELT", env!("CARGO_BIN_EXE_smelt"))
        .env("XDG_CACHE_HOME", project.path(""));
    let outcome = common::run(neovim.env("XDG_STATE_HOME", project.path("")), b"");
    assert_eq!(
        outcome.stdout, "6: `Square` does not understand `aera`\nmended\nsquare => Square\n",
        "{}",
        outcome.stderr
    );
}
