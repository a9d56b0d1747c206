//! Answering a server's own requests, and taking in its notifications.

use std::sync::Arc;

use lsp_types::request::{self, Request as _};
use serde::Deserialize;
use serde_json::{Value, json};

use super::capabilities::folders;
use super::state::{ExitReason, State};
use crate::config::launch::LaunchPlan;
use crate::config::options;
use crate::error::Code;
use crate::rpc::{Handler, Loss, Payload};
use crate::wait::Watched;

pub struct ClientHandler {
    pub launch: Arc<LaunchPlan>,
    pub state: Arc<Watched<State>>,
}

#[derive(Deserialize)]
struct ConfigurationParams {
    items: Vec<ConfigurationItem>,
}

#[derive(Deserialize)]
struct ConfigurationItem {
    section: Option<String>,
}

impl ClientHandler {
    fn configuration(&self, params: &Payload) -> Value {
        let settings = self.launch.served_settings();
        let items = params.decode::<ConfigurationParams>().map(|params| params.items).unwrap_or_default();
        let section = |item: &ConfigurationItem| {
            options::section(&settings, item.section.as_deref().unwrap_or_default()).cloned()
        };
        items.iter().map(section).collect()
    }

    fn apply_edit(&self, params: Payload) -> Value {
        self.state.update(|state| match &mut state.offered_edits {
            Some(edits) => {
                edits.push(params);
                json!({ "applied": true })
            }
            None => json!({ "applied": false, "failureReason": "nobody asked for this edit" }),
        })
    }
}

impl Handler for ClientHandler {
    fn request(&self, method: &str, params: Payload) -> Option<Value> {
        Some(match method {
            request::WorkspaceConfiguration::METHOD => self.configuration(&params),
            request::WorkspaceFoldersRequest::METHOD => json!(folders(&self.launch)),
            request::ApplyWorkspaceEdit::METHOD => self.apply_edit(params),
            request::RegisterCapability::METHOD
            | request::UnregisterCapability::METHOD
            | request::WorkDoneProgressCreate::METHOD => {
                self.state.update(|state| state.take_in(&self.launch, method, params));
                Value::Null
            }
            request::ShowDocument::METHOD => json!({ "success": false }),
            request::ShowMessageRequest::METHOD => Value::Null,
            _ if method.ends_with("/refresh") => {
                self.state.update(|state| state.refreshes += 1);
                Value::Null
            }
            _ => return None,
        })
    }

    fn notification(&self, method: &str, params: Payload) -> Result<(), String> {
        match self.state.update(|state| state.take_in(&self.launch, method, params)) {
            Some(last_words) => Err(last_words),
            None => Ok(()),
        }
    }

    fn lost(&self, loss: Loss) {
        let name = self.launch.name();
        let (message, stub) = match loss {
            Loss::Garbled(cause) => (format!("{name} {cause}"), false),
            Loss::GaveUp(words) => (format!("LSP server process exited behind {name}\n{words}"), false),
            Loss::Exited(exit) => {
                // 126 and 127 are how shims and shebang lines say that the real program is missing.
                let missing = matches!(exit.status.and_then(|status| status.code()), Some(126 | 127));
                let never_started = self.state.peek(|state| state.capabilities.is_none());
                (
                    exit.to_string(),
                    never_started && (missing || self.launch.is_stub_message(&exit.last_words)),
                )
            }
        };
        self.state.update(|state| state.end(ExitReason { error: Code::ServerFailed.because(message), stub }));
    }
}
