//! What a server has said about itself.
//! Its messages are taken in here, in order, and workers wait on the result.

use std::collections::{BTreeMap, HashMap};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use lsp_types::notification::{self, Notification as _};
use lsp_types::request::{self, Request as _};
use serde::Deserialize;
use serde_json::Value;

use super::capabilities::{Feature, ServerCapabilities};
use super::watchers::Watcher;
use super::wire;
use crate::config::catalogue::{Diagnostics, Ready};
use crate::config::launch::LaunchPlan;
use crate::error::Error;
use crate::rpc::Payload;
use crate::wait::Poll;
use crate::workspace::paths;
use crate::workspace::words::holds_any;

/// How long a progress token that was created, but has not begun, counts as running.
const CREATED_TOKEN_LIFE: Duration = Duration::from_secs(1);

#[derive(Default)]
pub struct State {
    /// Set when the handshake is done.
    pub capabilities: Option<Arc<ServerCapabilities>>,
    pub exit: Option<ExitReason>,
    pub failure: Option<LoadFailure>,
    pub status: Option<Status>,
    /// Running progress by token; a time if it has not begun yet.
    progress: HashMap<String, Option<Instant>>,
    pub progress_events: u64,
    /// Whether the event that its `Ready` strategy names has happened.
    pub milestone: bool,
    pub last_activity: Option<Instant>,
    /// How often it has said that its earlier answers no longer hold.
    pub refreshes: u64,
    /// By method and id.
    registrations: BTreeMap<String, Registration>,
    /// Watchers whose folders the workspace has yet to follow.
    pub new_watchers: Vec<Arc<Watcher>>,
    pub pushes: HashMap<PathBuf, PublishedDiagnostics>,
    pub push_count: u64,
    /// Collects `workspace/applyEdit` while a writing tool runs a command.
    pub offered_edits: Option<Vec<Payload>>,
}

/// Its reason for not having loaded the project.
pub struct LoadFailure {
    pub message: String,
    /// The progress that gave the reason, and with whose end it lapses. A mere message never lapses.
    token: Option<String>,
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
        let spec = launch.config.spec;
        if let Ready::AfterMessage(parts) = &spec.ready {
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
                if holds_any(&text, &spec.failure_says) {
                    self.failure = Some(LoadFailure { message: text, token: Some(token.clone()) });
                }
                self.take_progress(&spec.ready, token, &report.value.kind);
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
                if holds_any(&message, &spec.crash_says) {
                    return Some(message);
                }
                if holds_any(&message, &spec.failure_says) {
                    // The frames of a stack trace would bury the cause.
                    let message = message.split("\n\tat ").next().unwrap_or_default().to_owned();
                    self.failure.get_or_insert(LoadFailure { message, token: None });
                }
            }
            "experimental/serverStatus" => self.status = params.decode().ok(),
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
                self.progress.insert(token, None);
            }
            "end" => {
                self.progress_events += 1;
                self.milestone |= *ready == Ready::AfterProgress
                    || matches!(ready, Ready::AfterToken(awaited) if *awaited == token);
                self.progress.remove(&token);
                self.failure.take_if(|failure| failure.token.as_ref() == Some(&token));
            }
            _ => {}
        }
    }

    fn take_push(&mut self, launch: &LaunchPlan, params: Payload) {
        let Ok(PushHeader { uri, version }) = params.decode() else { return };
        let Some(path) = paths::from_uri(&uri).and_then(wire::file_meant) else { return };
        let pulled = launch.config.spec.diagnostics == Diagnostics::Pull;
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

    /// Done when no progress is running.
    pub fn idle(&self) -> Poll<()> {
        if self.progress.values().any(Option::is_none) {
            return Poll::Wait;
        }
        match self.progress.values().flatten().max() {
            Some(expiry) if *expiry > Instant::now() => Poll::WaitUntil(*expiry),
            _ => Poll::Done(()),
        }
    }

    /// The first reason stands.
    pub fn end(&mut self, reason: ExitReason) {
        self.exit.get_or_insert(reason);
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
        self.offers(Feature::SAVES).next().is_some()
            || self.stated("/textDocumentSync").is_some_and(Value::is_number)
    }

    pub fn watchers(&self) -> impl Iterator<Item = &Arc<Watcher>> {
        self.registrations.values().flat_map(|registration| &registration.watchers)
    }

    /// The options of each offer of a feature: the one in the handshake, and each registration.
    pub fn offers(&self, feature: Feature) -> impl Iterator<Item = &Value> {
        let registered = self.registrations.values().filter(move |each| each.method == feature.method);
        self.stated(feature.capability).into_iter().chain(registered.map(|each| &each.options))
    }

    fn stated(&self, capability: &str) -> Option<&Value> {
        let value = self.capabilities.as_ref()?.capabilities.pointer(capability)?;
        if matches!(value, Value::Null | Value::Bool(false)) { None } else { Some(value) }
    }
}

fn token_text(token: &Value) -> String {
    token.as_str().map_or_else(|| token.to_string(), str::to_owned)
}
