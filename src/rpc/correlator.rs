//! The one thread that sees all of a server's traffic in order. It never blocks.

use std::collections::HashMap;

use crossbeam_channel::{Receiver, Sender};
use lsp_server::{ErrorCode, Message, Notification, ReqQueue, RequestId};
use lsp_types::notification::{Cancel, Notification as _};
use serde_json::{Value, json};

use super::framing::{Incoming, Payload, ResponseError};
use super::process::Exit;
use crate::platform::process::kill_group;

pub type Response = Result<Payload, ResponseError>;

/// Gives meaning to what a server sends unasked. It runs on the correlator's thread, and must not block.
pub trait Handler: Send + 'static {
    /// The result to reply with, or `None` for a method that we do not know.
    fn request(&self, method: &str, params: Payload) -> Option<Value>;

    /// Fails with the server's own words if they mean that it is as good as dead.
    fn notification(&self, method: &str, params: Payload) -> Result<(), String>;

    /// Called once, before the requests that are pending are woken.
    fn lost(&self, loss: Loss);
}

/// How a connection ended.
pub enum Loss {
    Exited(Exit),
    /// What the server did wrong. It was killed for it.
    Garbled(String),
    /// What `Handler::notification` failed with. The server was killed.
    GaveUp(String),
}

pub enum Event {
    Request {
        ticket: u64,
        method: &'static str,
        params: Value,
        reply: Sender<Response>,
    },
    Notify(Notification),
    Cancel {
        ticket: u64,
    },
    Received(Incoming),
    /// What follows in the stream cannot be trusted.
    Garbled(String),
    Exited(Exit),
}

pub enum Outgoing {
    Message(Message),
    /// Written by hand, since `lsp_server` cannot hold every id that a server may use.
    Reply(String),
}

pub struct Correlator {
    handler: Box<dyn Handler>,
    outbox: Sender<Outgoing>,
    process: u32,
    queue: ReqQueue<(), (u64, Sender<Response>)>,
    ids: HashMap<u64, RequestId>,
}

impl Correlator {
    pub fn new(handler: Box<dyn Handler>, outbox: Sender<Outgoing>, process: u32) -> Correlator {
        Correlator { handler, outbox, process, queue: ReqQueue::default(), ids: HashMap::new() }
    }

    /// Ends with the server. Dropping the queue and the inbox then wakes every waiting request.
    pub fn run(mut self, inbox: &Receiver<Event>) {
        if let Some(loss) = inbox.iter().find_map(|event| self.handle(event)) {
            if !matches!(loss, Loss::Exited(_)) {
                kill_group(self.process);
            }
            self.handler.lost(loss);
        }
    }

    fn handle(&mut self, event: Event) -> Option<Loss> {
        match event {
            Event::Request { ticket, method, params, reply } => {
                let mut request = self.queue.outgoing.register(method.to_owned(), (), (ticket, reply));
                request.params = params;
                self.ids.insert(ticket, request.id.clone());
                self.send(request);
            }
            Event::Notify(notification) => self.send(notification),
            Event::Cancel { ticket } => {
                let id = self.ids.remove(&ticket)?;
                self.queue.outgoing.complete(id.clone());
                self.send(Notification::new(Cancel::METHOD.to_owned(), json!({ "id": id })));
            }
            Event::Received(Incoming::Reply { id, outcome }) => {
                let (ticket, reply) = self.queue.outgoing.complete(id.into())?;
                self.ids.remove(&ticket);
                let _ = reply.send(outcome);
            }
            Event::Received(Incoming::Request { id, method, params }) => {
                let (key, value) = match self.handler.request(&method, params) {
                    Some(result) => ("result", result),
                    None => (
                        "error",
                        json!({ "code": ErrorCode::MethodNotFound as i32, "message": "not supported" }),
                    ),
                };
                let _ = self
                    .outbox
                    .send(Outgoing::Reply(format!(r#"{{"jsonrpc":"2.0","id":{id},"{key}":{value}}}"#)));
            }
            Event::Received(Incoming::Notification { method, params }) => {
                return self.handler.notification(&method, params).err().map(Loss::GaveUp);
            }
            Event::Received(Incoming::Stray) => {}
            Event::Garbled(cause) => return Some(Loss::Garbled(cause)),
            Event::Exited(exit) => return Some(Loss::Exited(exit)),
        }
        None
    }

    fn send(&self, message: impl Into<Message>) {
        let _ = self.outbox.send(Outgoing::Message(message.into()));
    }
}
