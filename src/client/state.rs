//! What a server has said about itself. Only the correlator adds to it; workers wait on it.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use lsp_types::notification::{self, Notification as _};
use lsp_types::request::{self, Request as _};
use serde::Deserialize;
use serde_json::Value;

use super::capabilities::ServerCapabilities;
use super::framing::Payload;
use super::watchers::Watcher;
use crate::config::catalogue::{Diagnostics, Ready};
use crate::config::launch::LaunchPlan;
use crate::error::Error;
use crate::wait::Poll;
use crate::workspace::paths;
use crate::workspace::words::holds_any;

/// How long a progress token that was created, but has not begun, counts as running.
const CREATED_TOKEN_LIFE: Duration = Duration::from_secs(1);

#[derive(Default)]
pub struct State {
    /// Set when the handshake is done.
    pub offers: Option<Arc<ServerCapabilities>>,
    pub death: Option<ExitReason>,
    /// Its reason for not having loaded the project, and the progress token that gave it.
    pub failure: Option<(String, Option<String>)>,
    pub status: Option<Status>,
    /// Running progress by token; a time if it has not begun yet.
    progress: HashMap<String, Option<Instant>>,
    pub progress_events: u64,
    /// Whether the event that its `Ready` strategy names has happened.
    pub milestone: bool,
    pub last_activity: Option<Instant>,
    pub checks_begun: u64,
    /// How often it has said that it is loading.
    pub reloads: u64,
    /// How often it has said that its earlier answers no longer hold.
    pub refreshes: u64,
    pub registrations: HashMap<String, Registration>,
    /// Watchers whose folders the workspace has yet to follow.
    pub new_watchers: Vec<Arc<Watcher>>,
    pub pushes: HashMap<PathBuf, PublishedDiagnostics>,
    pub push_count: u64,
    /// Collects `workspace/applyEdit` while a writing tool runs a command.
    pub offered_edits: Option<Vec<Payload>>,
}

pub struct ExitReason {
    pub error: Error,
    /// The program was only a stand-in for a server that is not installed.
    pub stub: bool,
}

#[derive(Clone, Deserialize)]
pub struct Status {
    pub quiescent: bool,
    pub health: String,
    pub message: Option<String>,
}

pub struct Registration {
    pub method: String,
    pub options: Value,
    pub watchers: Vec<Arc<Watcher>>,
}

#[derive(Clone)]
pub struct PublishedDiagnostics {
    pub version: Option<i64>,
    /// Its place among all of the server's pushes.
    pub number: u64,
    pub arrived: Instant,
    /// Decoded only when asked for.
    pub params: Arc<Payload>,
}

#[derive(Deserialize)]
struct PushHeader {
    uri: String,
    version: Option<i64>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Report {
    token: Value,
    value: ReportValue,
    message: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct ReportValue {
    kind: String,
    title: Option<String>,
    message: Option<String>,
}

#[derive(Deserialize)]
struct Registrations {
    // The misspelling is the specification's own.
    #[serde(alias = "unregisterations", alias = "unregistrations")]
    registrations: Vec<WireRegistration>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct WireRegistration {
    id: String,
    method: String,
    #[serde(default)]
    register_options: Value,
}

impl State {
    /// Returns the server's message if it means that the server is as good as dead.
    pub fn take_in(&mut self, launch: &LaunchPlan, method: &str, params: Payload) -> Option<String> {
        let known = launch.config.spec;
        if let Ready::AfterMessage(parts) = &known.ready {
            self.milestone = self.milestone
                || (method != notification::PublishDiagnostics::METHOD && holds_any(params.json(), parts));
        }
        match method {
            notification::PublishDiagnostics::METHOD => self.take_push(launch, params),
            notification::Progress::METHOD => {
                let report: Report = params.decode().ok()?;
                let token = token_text(&report.token);
                let text = [report.value.title, report.value.message]
                    .into_iter()
                    .flatten()
                    .collect::<Vec<_>>()
                    .join(": ");
                if holds_any(&text, &known.failure_says) {
                    self.failure = Some((text, Some(token.clone())));
                }
                self.take_progress(&known.ready, token, &report.value.kind);
            }
            request::WorkDoneProgressCreate::METHOD => {
                let now = Instant::now();
                self.progress.retain(|_, expiry| expiry.is_none_or(|expiry| expiry > now));
                self.progress
                    .entry(token_text(&params.decode::<Report>().ok()?.token))
                    .or_insert(Some(now + CREATED_TOKEN_LIFE));
                self.progress_events += 1;
            }
            notification::LogMessage::METHOD | notification::ShowMessage::METHOD => {
                let message = params.decode::<Report>().ok()?.message;
                if holds_any(&message, &known.crash_says) {
                    return Some(message);
                }
                // A failure that a progress token reports also ends with that token; a message never ends.
                if holds_any(&message, &known.failure_says) {
                    self.failure.get_or_insert((message, None));
                }
            }
            "experimental/serverStatus" => {
                self.status = params.decode().ok();
                self.reloads += u64::from(self.status.as_ref().is_some_and(|status| !status.quiescent));
            }
            request::RegisterCapability::METHOD => {
                for WireRegistration { id, method, register_options } in
                    params.decode::<Registrations>().ok()?.registrations
                {
                    let watchers = Watcher::all_in(&register_options, &launch.root);
                    self.new_watchers.extend(watchers.iter().cloned());
                    let options = if watchers.is_empty() { register_options } else { Value::Null };
                    self.registrations
                        .insert(format!("{method} {id}"), Registration { method, options, watchers });
                }
            }
            request::UnregisterCapability::METHOD => {
                for gone in params.decode::<Registrations>().ok()?.registrations {
                    self.registrations.remove(&format!("{} {}", gone.method, gone.id));
                }
            }
            _ => {}
        }
        None
    }

    fn take_progress(&mut self, ready: &Ready, token: String, kind: &str) {
        self.last_activity = Some(Instant::now());
        match kind {
            "begin" => {
                self.progress_events += 1;
                self.checks_begun += u64::from(is_check(&token));
                self.progress.insert(token, None);
            }
            "end" => {
                self.progress_events += 1;
                self.milestone |= *ready == Ready::AfterProgress
                    || matches!(ready, Ready::AfterToken(awaited) if *awaited == token);
                self.progress.remove(&token);
                self.failure.take_if(|(_, reporter)| reporter.as_ref() == Some(&token));
            }
            _ => {}
        }
    }

    fn take_push(&mut self, launch: &LaunchPlan, params: Payload) {
        let Ok(PushHeader { uri, version }) = params.decode() else { return };
        let Some(path) = paths::from_uri(&uri) else { return };
        let pulled = matches!(launch.config.spec.diagnostics, Diagnostics::Pull | Diagnostics::Tsserver);
        if pulled && launch.config.handles(&path) && !launch.is_manifest(&path) {
            return;
        }
        let path = if self.pushes.contains_key(&path) { path } else { paths::real(&path) };
        let outdated = self
            .pushes
            .get(&path)
            .and_then(|last| last.version)
            .zip(version)
            .is_some_and(|(last, new)| new < last);
        if !outdated {
            self.push_count += 1;
            self.last_activity = Some(Instant::now());
            self.pushes.insert(
                path,
                PublishedDiagnostics {
                    version,
                    number: self.push_count,
                    arrived: Instant::now(),
                    params: Arc::new(params),
                },
            );
        }
    }

    pub fn idle(&self) -> Poll<()> {
        match self.progress.values().try_fold(None, |latest, expiry| Some(latest.max(Some((*expiry)?)))) {
            None => Poll::Wait,
            Some(Some(expiry)) if expiry > Instant::now() => Poll::WaitUntil(expiry),
            Some(_) => Poll::Done(()),
        }
    }

    pub fn is_checking(&self) -> bool {
        self.progress.iter().any(|(token, expiry)| expiry.is_none() && is_check(token))
    }

    pub fn readiness(&self, ready: &Ready) -> Poll<()> {
        match ready {
            Ready::Always => Poll::Done(()),
            Ready::Idle => self.idle(),
            Ready::AfterProgress if self.milestone => self.idle(),
            Ready::AfterToken(token) if self.milestone && !self.progress.contains_key(token) => {
                Poll::Done(())
            }
            Ready::AfterMessage(_) if self.milestone => Poll::Done(()),
            Ready::Quiescent if self.status.as_ref().is_some_and(|status| status.quiescent) => Poll::Done(()),
            _ => Poll::Wait,
        }
    }

    /// Editors send saves to a server that gives its kind of synchronisation as a bare number.
    pub fn wants_saves(&self) -> bool {
        self.offer("textDocument/didSave", "/textDocumentSync/save").is_some()
            || self.offer("", "/textDocumentSync").is_some_and(Value::is_number)
    }

    pub fn watchers(&self) -> impl Iterator<Item = &Arc<Watcher>> {
        self.registrations.values().flat_map(|registration| &registration.watchers)
    }

    /// The options with which it offers a method, statically or by registration.
    pub fn offer(&self, method: &str, capability: &str) -> Option<&Value> {
        let stated = self
            .offers
            .as_ref()?
            .capabilities
            .pointer(capability)
            .filter(|value| !matches!(value, Value::Null | Value::Bool(false)));
        stated.or_else(|| {
            self.registrations.values().find(|each| each.method == method).map(|each| &each.options)
        })
    }
}

fn token_text(token: &Value) -> String {
    token.as_str().map_or_else(|| token.to_string(), str::to_owned)
}

fn is_check(token: &str) -> bool {
    token.contains("/flycheck/")
}
