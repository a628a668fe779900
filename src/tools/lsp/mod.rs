//! `smelt lsp`: the language server's loop.

mod analysis;
mod repair;
mod slang;
mod text;
mod workspace;

use crate::cli::Script;
use crate::terminal::failure::{Failure, Result};
use analysis::{Analysis, Job};
use clap::Args;
use lsp_server::{Connection, ErrorCode, Message, Notification, Request, RequestId, Response};
use serde_json::{Value, json};
use smelt_frontend::Compiler;
use smelt_tast::FileId;
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, mpsc};
use std::thread;
use text::{Text, path_of};
use workspace::{Workspace, is_tonel};

#[derive(Args)]
pub struct Lsp {
    #[command(flatten)]
    pub script: Script,
    /// Some editors pass this, though there is no other way to talk
    #[arg(long, hide = true)]
    stdio: bool,
}

/// What the thread of a document's analysis is asked to do.
type Question = Box<dyn FnOnce(&Job, &mut Analysis) + Send>;

struct Document {
    uri: String,
    version: Value,
    /// Its thread gives up when this goes.
    analysis: Option<(mpsc::Sender<Question>, Arc<()>)>,
}

struct Server<'a> {
    connection: &'a Connection,
    script: &'a Script,
    library_folder: &'a Path,
    workspace: Workspace,
    documents: HashMap<PathBuf, Document>,
}

pub fn run(Lsp { script, .. }: &Lsp) -> Result {
    let (connection, threads) = Connection::stdio();
    let broken = |error: lsp_server::ProtocolError| Failure::new(format!("the editor broke the protocol: {error}"));
    let (id, start) = connection.initialize_start().map_err(broken)?;
    let about = json!({"name": "smelt", "version": env!("CARGO_PKG_VERSION")});
    connection.initialize_finish(id, json!({"capabilities": capabilities(), "serverInfo": about})).map_err(broken)?;
    let library = tempfile::tempdir().map_err(|error| Failure::io("cannot make a temporary folder", error))?;
    let (workspace, documents) = Default::default();
    let mut server = Server { connection: &connection, script, library_folder: library.path(), workspace, documents };
    let folders = start["workspaceFolders"].as_array().into_iter().flatten().map(|folder| &folder["uri"]);
    server.workspace.roots = folders.chain([&start["rootUri"]]).filter_map(Value::as_str).map(path_of).collect();
    for message in &connection.receiver {
        match message {
            // The threads are not joined, since an analysis may still hold the way out.
            Message::Request(request) if connection.handle_shutdown(&request).map_err(broken)? => return Ok(()),
            Message::Request(request) => server.answer(request),
            Message::Notification(notification) if notification.method == "exit" => break,
            Message::Notification(notification) => server.heed(notification),
            Message::Response(_) => {}
        }
    }
    drop(threads);
    Err(Failure::new("the editor left without a `shutdown`"))
}

fn capabilities() -> Value {
    const INCREMENTAL: u8 = 2;
    json!({
        "textDocumentSync": {"openClose": true, "change": INCREMENTAL, "save": true},
        "hoverProvider": true,
        "definitionProvider": true,
        "referencesProvider": true,
        "implementationProvider": true,
        "completionProvider": {},
        "documentSymbolProvider": true,
        "workspaceSymbolProvider": true,
        "documentFormattingProvider": true,
        "codeActionProvider": true,
    })
}

impl Server<'_> {
    /// It can outlive this turn of the loop. If the editor has gone, the loop is about to end.
    fn outlet(&self) -> impl Fn(Message) + Send + 'static {
        let sender = self.connection.sender.clone();
        move |message| drop(sender.send(message))
    }

    fn heed(&mut self, Notification { method, params }: Notification) {
        let document = &params["textDocument"];
        let Some(uri) = document["uri"].as_str() else { return };
        let path = path_of(uri);
        let text = match (&*method, self.workspace.open.get(&path)) {
            ("textDocument/didOpen", _) => Text::new(document["text"].as_str().unwrap_or_default()),
            ("textDocument/didChange", Some(text)) => {
                params["contentChanges"].as_array().into_iter().flatten().fold(text.clone(), changed)
            }
            // The others are analysed again now, and not at each key.
            ("textDocument/didSave", _) => {
                let others: Vec<PathBuf> = self.documents.keys().filter(|other| **other != path).cloned().collect();
                return others.iter().for_each(|other| self.analyze(other));
            }
            ("textDocument/didClose", _) => {
                self.workspace.open.remove(&path);
                self.documents.remove(&path);
                return self.outlet()(diagnostics(uri, &Value::Null, Vec::new()));
            }
            _ => return,
        };
        self.workspace.open.insert(path.clone(), text);
        self.documents
            .insert(path.clone(), Document { uri: uri.into(), version: document["version"].clone(), analysis: None });
        self.analyze(&path);
    }

    fn job(&self, path: &Path, wanted: &Arc<()>) -> Job {
        let Workspace { open, roots, .. } = &self.workspace;
        Job {
            path: path.to_owned(),
            open: open.clone(),
            roots: roots.clone(),
            script: self.script.clone(),
            library_folder: self.library_folder.to_owned(),
            wanted: Arc::downgrade(wanted),
        }
    }

    fn analyze(&mut self, path: &Path) {
        let (wanted, (asker, questions), send) = (Arc::new(()), mpsc::channel::<Question>(), self.outlet());
        let job = self.job(path, &wanted);
        let Some(document) = self.documents.get_mut(path) else { return };
        let (uri, version) = (document.uri.clone(), document.version.clone());
        document.analysis = Some((asker, wanted));
        spawn(move || {
            let mut analysis = job.analyze(|found| {
                if job.wanted.strong_count() > 0 {
                    send(diagnostics(&uri, &version, found));
                }
            });
            questions.into_iter().for_each(|question| question(&job, &mut analysis));
        });
    }

    fn answer(&mut self, Request { id, method, params }: Request) {
        let uri = params["textDocument"]["uri"].as_str().unwrap_or_default().to_owned();
        let (path, reply) = (path_of(&uri), Reply { id: Some(id), send: Box::new(self.outlet()) });
        let text = self.workspace.open.get(&path).cloned();
        let position = if params["position"].is_null() { &params["range"]["start"] } else { &params["position"] };
        let offset = text.as_ref().map_or(0, |text| text.offset(position));
        match &*method {
            "workspace/symbol" => reply.with(Some(self.workspace.symbols(params["query"].as_str().unwrap_or_default()))),
            "textDocument/documentSymbol" => reply.with(Some(self.workspace.document_symbols(&path))),
            "textDocument/implementation" => reply.with(self.workspace.implementors(&path, offset as u32)),
            "textDocument/references" => {
                reply.with(self.workspace.references(&path, offset as u32, params["context"]["includeDeclaration"] == true));
            }
            "textDocument/formatting" => reply.with(text.filter(|_| !is_tonel(&path)).and_then(|text| formatting(&text))),
            "textDocument/hover" => self.ask(&path, move |job, analysis| {
                let mut hover = job.hover(analysis, offset);
                // The call starts with the macro's name, or holds its selector.
                if let Some((_, expansion)) = job.expansion(analysis, offset) {
                    let contents = &mut hover.get_or_insert(json!({"contents": {"kind": "markdown"}}))["contents"]["value"];
                    *contents = format!("{}\n\nThe macro call expands to\n```sysmel\n{expansion}\n```", contents.as_str().unwrap_or_default()).into();
                }
                reply.with(hover);
            }),
            "textDocument/definition" => {
                // Where analysis finds no one definition, as for a dynamic send, any of that name may be meant.
                let by_name = self.workspace.implementors(&path, offset as u32);
                self.ask(&path, move |job, analysis| reply.with(job.definition(analysis, offset).or(by_name)));
            }
            "textDocument/codeAction" => self.ask(&path, move |job, analysis| {
                let action = job.expansion(analysis, offset).map(|(range, text)| {
                    let edit = json!({"changes": {uri: [{"range": range, "newText": text}]}});
                    json!({"title": "Replace the macro call with its expansion", "kind": "refactor.inline", "edit": edit})
                });
                reply.with(Some(action.into_iter().collect()));
            }),
            "textDocument/completion" => {
                if let Some((_, wanted)) = self.documents.get(&path).and_then(|document| document.analysis.as_ref()) {
                    let job = self.job(&path, wanted);
                    spawn(move || reply.with(job.completions(offset)));
                }
            }
            _ => reply.refuse(format!("there is no method `{method}`")),
        }
    }

    fn ask(&self, path: &Path, question: impl FnOnce(&Job, &mut Analysis) + Send + 'static) {
        let asker = self.documents.get(path).and_then(|document| document.analysis.as_ref());
        asker.into_iter().zip([Box::new(question)]).for_each(|((asker, _), question)| drop(asker.send(question)));
    }
}

/// The duty to answer a request. If it is dropped, the answer is that there is nothing.
struct Reply {
    id: Option<RequestId>,
    send: Box<dyn Fn(Message) + Send>,
}

impl Reply {
    fn with(mut self, result: Option<Value>) {
        self.id.take().into_iter().for_each(|id| (self.send)(Response::new_ok(id, &result).into()));
    }

    fn refuse(mut self, message: String) {
        let error = |id| Response::new_err(id, ErrorCode::MethodNotFound as i32, message);
        self.id.take().map(error).into_iter().for_each(|response| (self.send)(response.into()));
    }
}

impl Drop for Reply {
    fn drop(&mut self) {
        self.id.take().into_iter().for_each(|id| (self.send)(Response::new_ok(id, Value::Null).into()));
    }
}

/// If no thread can start, the work is dropped, and so its replies are sent.
fn spawn(work: impl FnOnce() + Send + 'static) {
    drop(thread::Builder::new().stack_size(Compiler::STACK_SIZE).spawn(work));
}

fn changed(text: Text, change: &Value) -> Text {
    let new = change["text"].as_str().unwrap_or_default();
    let Some(range) = change.get("range").filter(|range| !range.is_null()) else { return Text::new(new) };
    let [start, end] = ["start", "end"].map(|key| text.offset(&range[key]));
    Text::new([&text.text[..start], new, &text.text[end.max(start)..]].concat())
}

fn diagnostics(uri: &str, version: &Value, found: Vec<Value>) -> Message {
    let mut params = json!({"uri": uri, "diagnostics": found});
    if !version.is_null() {
        params["version"] = version.clone();
    }
    Notification::new("textDocument/publishDiagnostics".into(), params).into()
}

fn formatting(text: &Text) -> Option<Value> {
    let formatted = smelt_frontend::syntax::format(FileId(1), &text.text).ok()?;
    let edit = json!({"range": text.range(&(0..text.text.len() as u32)), "newText": formatted});
    Some((formatted != *text.text).then_some(edit).into_iter().collect())
}
