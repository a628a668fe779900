//! Follows the editor's documents, and hands each request to what can answer it.

use super::analysis::{Analysis, IsWanted, Job};
use super::client::{Client, INLINING};
use super::connection::{self, Reply};
use super::text::{Text, path_of};
use super::workspace::{Workspace, is_tonel};
use crate::cli::Script;
use lsp_server::ErrorCode;
use serde_json::{Value, json};
use smelt_frontend::Compiler;
use smelt_tast::FileId;
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, mpsc};
use std::thread;

type Answered<T = ()> = Result<T, (ErrorCode, String)>;

/// What the thread of a document's analysis is asked to answer.
type Question = (Box<dyn FnOnce(&Job, &mut Analysis) -> Option<Value> + Send>, Reply);

struct Document {
    uri: String,
    version: Value,
    asker: mpsc::Sender<Question>,
    /// Its analysis gives up when this goes.
    _interest: Arc<()>,
}

/// Where a request points.
struct Place {
    path: PathBuf,
    text: Text,
    offset: usize,
}

pub struct Server<'a> {
    script: &'a Script,
    library_folder: &'a Path,
    client: Client,
    workspace: Workspace,
    documents: HashMap<PathBuf, Document>,
}

impl<'a> Server<'a> {
    /// Answers `initialize`.
    pub fn start(script: &'a Script, library_folder: &'a Path, params: &Value, reply: &Reply) -> Server<'a> {
        let (client, mut workspace) = (Client::with(&params["capabilities"]), Workspace::default());
        let folders = params["workspaceFolders"].as_array().into_iter().flatten().map(|folder| &folder["uri"]);
        workspace.roots = folders.chain([&params["rootUri"]]).filter_map(Value::as_str).map(path_of).collect();
        let about = json!({"name": "smelt", "version": env!("CARGO_PKG_VERSION")});
        reply.with(json!({"capabilities": client.offer(), "serverInfo": about}));
        Server { script, library_folder, client, workspace, documents: HashMap::new() }
    }

    pub fn heed(&mut self, method: &str, params: &Value) {
        let (Ok(uri), document) = (uri_in(params), &params["textDocument"]) else { return };
        let path = path_of(uri);
        match (method, self.workspace.open.get(&path)) {
            ("textDocument/didOpen", _) => {
                self.follow(uri, &document["version"], Text::new(document["text"].as_str().unwrap_or_default()));
            }
            ("textDocument/didChange", Some(text)) => {
                let changes = params["contentChanges"].as_array().into_iter().flatten();
                self.follow(uri, &document["version"], changes.fold(text.clone(), Text::changed));
            }
            // The others are analysed again now, and not at each key.
            ("textDocument/didSave", _) => {
                for (other, text) in self.workspace.open.clone().into_iter().filter(|(other, _)| *other != path) {
                    let Some(Document { uri, version, .. }) = self.documents.remove(&other) else { continue };
                    self.follow(&uri, &version, text);
                }
            }
            ("textDocument/didClose", _) => {
                self.workspace.open.remove(&path);
                self.documents.remove(&path);
                connection::send_if(diagnostics(uri, &Value::Null, Vec::new()), || true);
            }
            _ => {}
        }
    }

    /// Starts to analyse a document, in place of any earlier state of it.
    fn follow(&mut self, uri: &str, version: &Value, text: Text) {
        let (path, uri, version) = (path_of(uri), uri.to_owned(), version.clone());
        let (interest, (asker, questions)) = (Arc::new(()), mpsc::channel::<Question>());
        let watched = Arc::downgrade(&interest);
        let job = self.job(&path, text.clone(), Arc::new(move || watched.strong_count() > 0));
        self.workspace.open.insert(path.clone(), text);
        self.documents
            .insert(path, Document { uri: uri.clone(), version: version.clone(), asker, _interest: interest });
        spawn(move || {
            let mut analysis =
                job.analyze(|found| connection::send_if(diagnostics(&uri, &version, found), &*job.is_wanted));
            let is_whole = (job.is_wanted)();
            for (question, reply) in questions.into_iter().filter(|(_, reply)| reply.is_awaited()) {
                if is_whole {
                    reply.with(question(&job, &mut analysis));
                } else {
                    reply.refuse(ErrorCode::ContentModified, "the text changed before it had been analysed");
                }
            }
        });
    }

    fn job(&self, path: &Path, text: Text, is_wanted: IsWanted) -> Job {
        let mut open = self.workspace.open.clone();
        open.insert(path.to_owned(), text);
        Job {
            path: path.to_owned(),
            open,
            roots: self.workspace.roots.clone(),
            script: self.script.clone(),
            client: self.client,
            library_folder: self.library_folder.to_owned(),
            is_wanted,
        }
    }

    pub fn answer(&mut self, method: &str, params: &Value, reply: &Reply) -> Answered {
        let client = self.client;
        match method {
            "workspace/symbol" => {
                reply.with(self.workspace.symbols(params["query"].as_str().unwrap_or_default(), client));
            }
            "textDocument/documentSymbol" => {
                reply.with(self.workspace.document_symbols(&path_of(uri_in(params)?), client));
            }
            "textDocument/formatting" => {
                let (path, text) = self.document(params)?;
                reply.with(if is_tonel(&path) { None } else { formatting(&text) });
            }
            "textDocument/implementation" => {
                let Place { path, offset, .. } = self.place(params, &params["position"])?;
                reply.with(self.workspace.implementors(&path, offset as u32));
            }
            "textDocument/references" => {
                let Place { path, offset, .. } = self.place(params, &params["position"])?;
                let with_declarations = params["context"]["includeDeclaration"] == true;
                reply.with(self.workspace.references(&path, offset as u32, with_declarations));
            }
            "textDocument/hover" => self.ask(self.place(params, &params["position"])?, reply, Job::hover),
            "textDocument/definition" => {
                let place = self.place(params, &params["position"])?;
                // Where analysis finds no one definition, as for a dynamic send, any of that name may be meant.
                let by_name = self.workspace.implementors(&place.path, place.offset as u32);
                self.ask(place, reply, |job, analysis, offset| job.definition(analysis, offset).or(by_name));
            }
            "textDocument/codeAction" if !client.takes_edits_in_actions => reply.with(Value::Null),
            "textDocument/codeAction" => {
                let (place, uri) = (self.place(params, &params["range"]["start"])?, uri_in(params)?.to_owned());
                let version = self.documents.get(&place.path).map(|it| it.version.clone()).unwrap_or_default();
                self.ask(place, reply, move |job, analysis, offset| {
                    let action = job.inlining(analysis, offset).map(|edit| {
                        let edit = client.workspace_edit(&uri, &version, edit);
                        json!({"title": "Replace the macro call with its expansion", "kind": INLINING, "edit": edit})
                    });
                    Some(action.into_iter().collect())
                });
            }
            // The editor narrows the list as the word grows, so the next key must not cut this short.
            "textDocument/completion" => {
                self.work_apart(self.place(params, &params["position"])?, reply, Job::completions);
            }
            _ => return Err((ErrorCode::MethodNotFound, format!("there is no method `{method}`"))),
        }
        Ok(())
    }

    fn document(&self, params: &Value) -> Answered<(PathBuf, Text)> {
        let uri = uri_in(params)?;
        let (path, unknown) = (path_of(uri), || format!("`{uri}` is not open, and cannot be read"));
        let text = self.workspace.text(&path).ok_or_else(|| (ErrorCode::RequestFailed, unknown()))?;
        Ok((path, text))
    }

    fn place(&self, params: &Value, position: &Value) -> Answered<Place> {
        if !(position["line"].is_u64() && position["character"].is_u64()) {
            return Err((ErrorCode::InvalidParams, "this request needs a line and a character".into()));
        }
        self.document(params).map(|(path, text)| Place { path, offset: text.offset(position), text })
    }

    /// A document that is not open is analysed for this one question.
    fn ask(
        &self,
        place: Place,
        reply: &Reply,
        question: impl FnOnce(&Job, &mut Analysis, usize) -> Option<Value> + Send + 'static,
    ) {
        let Some(document) = self.documents.get(&place.path) else {
            return self.work_apart(place, reply, |job, offset| question(job, &mut job.analyze(drop), offset));
        };
        let offset = place.offset;
        drop(document.asker.send((Box::new(move |job, analysis| question(job, analysis, offset)), reply.clone())));
    }

    /// On a thread that goes on until it has the answer, or the editor cancels the request.
    fn work_apart(
        &self,
        place: Place,
        reply: &Reply,
        work: impl FnOnce(&Job, usize) -> Option<Value> + Send + 'static,
    ) {
        let (Place { path, text, offset }, reply, watched) = (place, reply.clone(), reply.clone());
        let job = self.job(&path, text, Arc::new(move || watched.is_awaited()));
        spawn(move || reply.with(work(&job, offset)));
    }
}

fn uri_in(params: &Value) -> Answered<&str> {
    params["textDocument"]["uri"].as_str().ok_or((ErrorCode::InvalidParams, "this request needs a document".into()))
}

/// If no thread can start, the work is dropped, and so its requests fail.
fn spawn(work: impl FnOnce() + Send + 'static) {
    drop(thread::Builder::new().stack_size(Compiler::STACK_SIZE).spawn(work));
}

fn diagnostics(uri: &str, version: &Value, found: Vec<Value>) -> Value {
    let mut params = json!({"uri": uri, "diagnostics": found});
    if !version.is_null() {
        params["version"] = version.clone();
    }
    json!({"method": "textDocument/publishDiagnostics", "params": params})
}

fn formatting(text: &Text) -> Option<Value> {
    let formatted = smelt_frontend::syntax::format(FileId(1), &text.text).ok()?;
    let edit = json!({"range": text.range(&(0..text.text.len() as u32)), "newText": formatted});
    Some((formatted != *text.text).then_some(edit).into_iter().collect())
}
