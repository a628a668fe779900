//! `smelt lsp`: the language server's life, from `initialize` to `exit`.

mod analysis;
mod client;
mod connection;
mod repair;
mod server;
mod slang;
mod text;
mod workspace;

use crate::cli::Script;
use crate::product::output;
use crate::terminal::failure::{Failure, Result};
use clap::Args;
use connection::{Connection, Message};
use lsp_server::ErrorCode;
use serde_json::Value;
use server::Server;

#[derive(Args)]
pub struct Lsp {
    #[command(flatten)]
    pub script: Script,
    /// Some editors pass this, though there is no other way to talk
    #[arg(long, hide = true)]
    stdio: bool,
    /// The protocol asks an editor to pass this, though the end of the input says as well that it has gone
    #[arg(long = "clientProcessId", hide = true)]
    client_process_id: Option<u32>,
}

enum Life<'a> {
    Unborn,
    Serving(Server<'a>),
    ShutDown,
}

pub fn run(Lsp { script, .. }: &Lsp) -> Result {
    let (library, mut connection, mut life) = (output::temporary_folder()?, Connection::open(), Life::Unborn);
    let broken = |error| Failure::io("cannot understand the editor", error);
    while let Some(Message { method, params, reply }) = connection.receive().map_err(broken)? {
        match (&mut life, &*method, reply) {
            (_, "exit", None) => break,
            (Life::Serving(server), _, None) => server.heed(&method, &params),
            (_, _, None) => {}
            (Life::Unborn, "initialize", Some(reply)) => {
                life = Life::Serving(Server::start(script, library.path(), &params, &reply));
            }
            (Life::Unborn, _, Some(reply)) => reply.refuse(ErrorCode::ServerNotInitialized, "`initialize` comes first"),
            (Life::Serving(_), "initialize", Some(reply)) => {
                reply.refuse(ErrorCode::InvalidRequest, "`initialize` comes only once");
            }
            (Life::Serving(_), "shutdown", Some(reply)) => {
                life = Life::ShutDown;
                reply.with(Value::Null);
            }
            (Life::Serving(server), _, Some(reply)) => {
                server.answer(&method, &params, &reply).unwrap_or_else(|(code, message)| reply.refuse(code, &message));
            }
            (Life::ShutDown, _, Some(reply)) => reply.refuse(ErrorCode::InvalidRequest, "the server has shut down"),
        }
    }
    if matches!(life, Life::ShutDown) { Ok(()) } else { Err(Failure::new("the editor left without a `shutdown`")) }
}
