use crate::project::Project;
use crate::{common, fixture};
use lsp_server::{Message, Notification, Request};
use serde_json::{Value, json};
use std::io::BufReader;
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
        let project = Project::with(files);
        let mut server = project.command("lsp").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let answers = BufReader::new(server.stdout.take().unwrap());
        let mut editor = Editor { project, server, answers, shown: Default::default(), version: 0 };
        editor.request("initialize", json!({"rootUri": editor.uri(""), "capabilities": {}}));
        editor.notify("initialized", json!({}));
        editor
    }

    fn uri(&self, name: &str) -> String {
        format!("file://{}", self.project.path(name).display()).replace(' ', "%20")
    }

    fn notify(&mut self, method: &str, params: Value) {
        Message::from(Notification::new(method.into(), params)).write(self.server.stdin.as_mut().unwrap()).unwrap();
    }

    fn request(&mut self, method: &str, params: Value) -> Value {
        Message::from(Request::new(1.into(), method.into(), params))
            .write(self.server.stdin.as_mut().unwrap())
            .unwrap();
        loop {
            if let Message::Response(response) = Message::read(&mut self.answers).unwrap().unwrap() {
                return response.response_result.unwrap();
            }
        }
    }

    fn show(&mut self, name: &str, text: &str) {
        (self.shown, self.version) = ((name.into(), text.into()), self.version + 1);
        self.notify(
            "textDocument/didOpen",
            json!({"textDocument": {"uri": self.uri(name), "version": self.version, "text": text}}),
        );
    }

    /// Each as `line:column message`, counted from 0.
    fn diagnostics(&mut self) -> Vec<String> {
        loop {
            if let Message::Notification(Notification { params, .. }) =
                Message::read(&mut self.answers).unwrap().unwrap()
                && params["version"] == self.version
            {
                let describe = |it: &Value| format!("{} {}", start(it), it["message"].as_str().unwrap());
                return params["diagnostics"].as_array().unwrap().iter().map(describe).collect();
            }
        }
    }

    /// Asks at the end of the first occurrence of `before`.
    fn ask(&mut self, method: &str, before: &str) -> Value {
        let text = &self.shown.1[..self.shown.1.find(before).unwrap() + before.len()];
        let position = json!({"line": text.matches('\n').count(), "character": text.rsplit('\n').next().unwrap().encode_utf16().count()});
        let (document, range) = (json!({"uri": self.uri(&self.shown.0)}), json!({"start": position, "end": position}));
        self.request(
            &format!("textDocument/{method}"),
            json!({"textDocument": document, "position": position, "range": range}),
        )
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
    editor.notify("exit", Value::Null);
    assert!(editor.server.wait().unwrap().success());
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
