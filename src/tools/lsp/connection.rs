//! JSON-RPC on the standard streams.
//!
//! Invariant: every request gets exactly one response, whether it is answered, cancelled or lost to a panic.

use crate::terminal::console::StandardOutput;
use regex::{Captures, Regex};
use serde_json::{Value, json};
use std::io::{self, BufRead, ErrorKind, Read, StdinLock, Write};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, PoisonError, Weak};

/// With the protocol's numbers.
#[derive(Clone, Copy)]
pub enum ErrorCode {
    ParseError = -32700,
    InvalidRequest = -32600,
    MethodNotFound = -32601,
    InvalidParams = -32602,
    InternalError = -32603,
    ServerNotInitialized = -32002,
    RequestCancelled = -32800,
    ContentModified = -32801,
    RequestFailed = -32803,
}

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

    /// Deals by itself with cancellations and with what is no message. `None` if the editor has gone.
    pub fn receive(&mut self) -> io::Result<Option<Message>> {
        while let Some(content) = self.read_content()? {
            let mut message = match decode(&content) {
                Ok(message) => message,
                Err(error) => {
                    Reply::to(Value::Null).refuse(ErrorCode::ParseError, &error.to_string());
                    continue;
                }
            };
            let params = message.get_mut("params").map(Value::take).unwrap_or_default();
            let reply = message.get("id").cloned().map(Reply::to);
            self.recent.retain(|debt| debt.strong_count() > 0);
            match message["method"].as_str() {
                Some("$/cancelRequest") if reply.is_none() => self.cancel(&params["id"]),
                Some(method) => {
                    self.recent.extend(reply.iter().map(|reply| Arc::downgrade(&reply.0)));
                    return Ok(Some(Message { method: method.to_owned(), params, reply }));
                }
                // The server asks nothing, so not even a response is in order.
                None => reply
                    .unwrap_or_else(|| Reply::to(Value::Null))
                    .refuse(ErrorCode::InvalidRequest, "this message names no method"),
            }
        }
        Ok(None)
    }

    fn read_content(&mut self) -> io::Result<Option<Vec<u8>>> {
        let mut length = None;
        for line in self.input.by_ref().lines() {
            match line?.split_once(':') {
                Some((name, value)) if name.eq_ignore_ascii_case("Content-Length") => {
                    length = value.trim().parse().ok()
                }
                Some(_) => {}
                None => {
                    let missing = || io::Error::new(ErrorKind::InvalidData, "a message has no `Content-Length`");
                    let (length, mut content) = (length.ok_or_else(missing)?, Vec::new());
                    self.input.by_ref().take(length).read_to_end(&mut content)?;
                    return Ok(Some(content));
                }
            }
        }
        Ok(None)
    }

    fn cancel(&self, id: &Value) {
        for debt in self.recent.iter().filter_map(Weak::upgrade).filter(|debt| debt.id == *id) {
            debt.refuse(ErrorCode::RequestCancelled, "the editor cancelled this request");
        }
    }
}

/// A buffer may hold a stray byte, or half of a surrogate pair. U+FFFD takes its place, and one column as it did.
fn decode(content: &[u8]) -> serde_json::Result<Value> {
    let text = String::from_utf8_lossy(content);
    serde_json::from_str(&text).or_else(|_| {
        let escapes = Regex::new(r"(?i)\\\\|\\ud[89ab]..\\ud[c-f]..|(\\ud[89a-f]..)").expect("it is a valid pattern");
        let whole = |escape: &Captures| if escape.get(1).is_some() { "\u{fffd}" } else { &escape[0] }.to_owned();
        serde_json::from_str(&escapes.replace_all(&text, whole))
    })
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
