//! JSON-RPC on the standard streams.
//!
//! Invariant: every request gets exactly one response, whether it is answered, cancelled or lost to a panic.

use crate::terminal::console::StandardOutput;
use lsp_server::{ErrorCode, Notification, Request};
use serde_json::{Value, json};
use std::io::{self, StdinLock, Write};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, PoisonError, Weak};

pub struct Message {
    pub method: String,
    pub params: Value,
    /// A notification has none.
    pub reply: Option<Reply>,
}

pub struct Connection {
    input: StdinLock<'static>,
    /// The requests that may still be cancelled.
    recent: Vec<Weak<Debt>>,
}

impl Connection {
    pub fn open() -> Connection {
        Connection { input: io::stdin().lock(), recent: Vec::new() }
    }

    /// Deals by itself with cancellations. `None` if the editor has gone.
    ///
    /// What cannot be read is an error, since it may have been an edit, and formatting older text would undo that.
    pub fn receive(&mut self) -> io::Result<Option<Message>> {
        let refuse = |error: &io::Error| Reply::to(Value::Null).refuse(ErrorCode::ParseError, &error.to_string());
        while let Some(message) = lsp_server::Message::read(&mut self.input).inspect_err(refuse)? {
            self.recent.retain(|debt| debt.strong_count() > 0);
            match message {
                lsp_server::Message::Request(Request { id, method, params }) => {
                    let reply = Reply::to(json!(id));
                    self.recent.push(Arc::downgrade(&reply.0));
                    return Ok(Some(Message { method, params, reply: Some(reply) }));
                }
                lsp_server::Message::Notification(Notification { method, params }) => match &*method {
                    "$/cancelRequest" => self.cancel(&params["id"]),
                    _ => return Ok(Some(Message { method, params, reply: None })),
                },
                // The server asks nothing.
                lsp_server::Message::Response(_) => {}
            }
        }
        Ok(None)
    }

    fn cancel(&self, id: &Value) {
        for debt in self.recent.iter().filter_map(Weak::upgrade).filter(|debt| debt.id == *id) {
            debt.refuse(ErrorCode::RequestCanceled, "the editor cancelled this request");
        }
    }
}

/// `is_current` is asked while no other thread can send, so stale news never follows fresh news.
pub fn send_if(mut message: Value, is_current: impl FnOnce() -> bool) {
    static TURN: Mutex<()> = Mutex::new(());
    message["jsonrpc"] = "2.0".into();
    let content = message.to_string();
    let _turn = TURN.lock().unwrap_or_else(PoisonError::into_inner);
    if is_current() {
        // If the editor has gone, the end of its input will say so.
        let _ = write!(StandardOutput, "Content-Length: {}\r\n\r\n{content}", content.len());
        let _ = StandardOutput.flush();
    }
}

/// The duty to answer a request. Only the first answer counts.
#[derive(Clone)]
pub struct Reply(Arc<Debt>);

impl Reply {
    fn to(id: Value) -> Reply {
        Reply(Arc::new(Debt { id, is_settled: AtomicBool::new(false) }))
    }

    pub fn with(&self, result: impl Into<Value>) {
        self.0.settle("result", result.into());
    }

    pub fn refuse(&self, code: ErrorCode, message: &str) {
        self.0.refuse(code, message);
    }

    pub fn is_awaited(&self) -> bool {
        !self.0.is_settled.load(Ordering::Relaxed)
    }
}

struct Debt {
    id: Value,
    is_settled: AtomicBool,
}

impl Debt {
    fn settle(&self, key: &str, outcome: Value) {
        if !self.is_settled.swap(true, Ordering::Relaxed) {
            send_if(json!({"id": self.id, key: outcome}), || true);
        }
    }

    fn refuse(&self, code: ErrorCode, message: &str) {
        self.settle("error", json!({"code": code as i32, "message": message}));
    }
}

impl Drop for Debt {
    fn drop(&mut self) {
        self.refuse(ErrorCode::InternalError, "the server failed while it worked on this request");
    }
}
