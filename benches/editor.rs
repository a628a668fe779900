//! How soon the language server reports on an edit.

use crate::{Bench, generated_program, smelt};
use lsp_server::{Message, Notification, Request};
use serde_json::{Value, json};
use std::io::BufReader;
use std::process::Stdio;
use std::time::Instant;

const EDITS: usize = 21;

impl Bench {
    /// The median elapsed time from an edit to its diagnostics.
    pub fn edit_latency(&self) -> String {
        let mut server = smelt().arg("lsp").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let (mut input, mut output) = (server.stdin.take().unwrap(), BufReader::new(server.stdout.take().unwrap()));
        let uri = format!("file://{}/edited.sysmel", self.scratch.path().display());
        let notification = |method: &str, params: Value| Message::from(Notification::new(method.into(), params));
        let opening = json!({"textDocument": {"uri": uri, "version": 0, "text": generated_program(10_000)}});
        let mut exchange = |messages: &[Message]| {
            let started = Instant::now();
            messages.iter().for_each(|message| message.write(&mut input).unwrap());
            (Message::read(&mut output).unwrap().unwrap(), started.elapsed())
        };
        exchange(&[Request::new(1.into(), "initialize".into(), json!({"capabilities": {}})).into()]);
        exchange(&[notification("initialized", json!({})), notification("textDocument/didOpen", opening)]);
        let edit = |version: usize| {
            let start = json!({"line": 0, "character": 0});
            let change = json!({"range": {"start": start, "end": start}, "text": format!("function f{version}() := missing.\n")});
            let params = json!({"textDocument": {"uri": uri, "version": version}, "contentChanges": [change]});
            let (answer, time) = exchange(&[notification("textDocument/didChange", params)]);
            assert!(
                matches!(answer, Message::Notification(it) if it.params["diagnostics"].as_array().unwrap().len() == version)
            );
            time
        };
        let mut times: Vec<_> = (1..=EDITS).map(edit).collect();
        server.kill().and_then(|()| server.wait()).unwrap();
        times.sort();
        format!("{:.0} ms", times[EDITS / 2].as_secs_f64() * 1000.0)
    }
}
