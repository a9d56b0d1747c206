//! The one thread that sees all of a server's traffic in order. It never blocks.

use std::collections::HashMap;
use std::sync::Arc;

use crossbeam_channel::{Receiver, Sender};
use lsp_server::{ErrorCode, Message, Notification, ReqQueue, RequestId};
use lsp_types::notification::{Cancel, Notification as _};
use lsp_types::request::{self, Request as _};
use serde::Deserialize;
use serde_json::{Value, json};

use super::framing::{Incoming, Payload, ResponseError};
use super::process::Exit;
use super::reaper::kill_group;
use super::state::{ExitReason, State};
use crate::config::launch::LaunchPlan;
use crate::config::options;
use crate::error::Code;
use crate::wait::Watched;

pub type Outcome = Result<Payload, ResponseError>;

pub enum Event {
    Request {
        ticket: u64,
        method: &'static str,
        params: Value,
        reply: Sender<Outcome>,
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
    launch: Arc<LaunchPlan>,
    state: Arc<Watched<State>>,
    outbox: Sender<Outgoing>,
    process: u32,
    queue: ReqQueue<(), (u64, Sender<Outcome>)>,
    ids: HashMap<u64, RequestId>,
}

#[derive(Deserialize)]
struct Wanted {
    items: Vec<WantedSection>,
}

#[derive(Deserialize)]
struct WantedSection {
    section: Option<String>,
}

impl Correlator {
    pub fn new(
        launch: Arc<LaunchPlan>,
        state: Arc<Watched<State>>,
        outbox: Sender<Outgoing>,
        process: u32,
    ) -> Correlator {
        Correlator { launch, state, outbox, process, queue: ReqQueue::default(), ids: HashMap::new() }
    }

    /// Ends with the server. Dropping the queue and the inbox then wakes every waiting request.
    pub fn run(mut self, inbox: &Receiver<Event>) {
        if let Some(death) = inbox.iter().find_map(|event| self.handle(event)) {
            self.state.update(|state| _ = state.death.get_or_insert(death));
        }
    }

    fn handle(&mut self, event: Event) -> Option<ExitReason> {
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
                let (key, value) = match self.answer(&method, params) {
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
                let last_words = self.state.update(|state| state.take_in(&self.launch, &method, params))?;
                return Some(
                    self.kill(format!(
                        "LSP server process exited behind {}\n{last_words}",
                        self.launch.name()
                    )),
                );
            }
            Event::Received(Incoming::Stray) => {}
            Event::Garbled(cause) => return Some(self.kill(format!("{} {cause}", self.launch.name()))),
            Event::Exited(exit) => {
                // 126 and 127 are how shims and shebang lines say that the real program is missing.
                let missing = matches!(exit.status.and_then(|status| status.code()), Some(126 | 127));
                let stub = self.state.peek(|state| state.offers.is_none())
                    && (missing || self.launch.is_stub_message(&exit.last_words));
                return Some(ExitReason { error: Code::ServerFailed.because(exit), stub });
            }
        }
        None
    }

    fn kill(&self, reason: String) -> ExitReason {
        kill_group(self.process);
        ExitReason { error: Code::ServerFailed.because(reason), stub: false }
    }

    fn send(&self, message: impl Into<Message>) {
        let _ = self.outbox.send(Outgoing::Message(message.into()));
    }

    fn answer(&self, method: &str, params: Payload) -> Option<Value> {
        Some(match method {
            request::WorkspaceConfiguration::METHOD => {
                let settings = self.launch.served_settings();
                let items = params.decode::<Wanted>().map(|wanted| wanted.items).unwrap_or_default();
                items
                    .iter()
                    .map(|item| {
                        options::section(&settings, item.section.as_deref().unwrap_or_default()).cloned()
                    })
                    .collect()
            }
            request::WorkspaceFoldersRequest::METHOD => super::capabilities::folders(&self.launch),
            request::ApplyWorkspaceEdit::METHOD => {
                match self.state.update(|state| state.offered_edits.as_mut().map(|edits| edits.push(params)))
                {
                    Some(()) => json!({ "applied": true }),
                    None => json!({ "applied": false, "failureReason": "nobody asked for this edit" }),
                }
            }
            request::RegisterCapability::METHOD
            | request::UnregisterCapability::METHOD
            | request::WorkDoneProgressCreate::METHOD => {
                self.state.update(|state| state.take_in(&self.launch, method, params));
                Value::Null
            }
            request::ShowDocument::METHOD => json!({ "success": false }),
            request::ShowMessageRequest::METHOD => Value::Null,
            _ if method.ends_with("/refresh") => {
                self.state.peek(|state| state.refreshes += 1);
                Value::Null
            }
            _ => return None,
        })
    }
}
