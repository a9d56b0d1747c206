//! A request's turn with a server that is up to date: opening files, waiting for readiness, asking.

use std::cell::RefCell;
use std::path::Path;
use std::sync::Arc;

use lsp_server::ErrorCode;
use serde::Deserialize;
use serde_json::{Value, json};

use super::capabilities::Feature;
use super::documents::Document;
use super::framing::{Payload, ResponseError};
use super::server::Server;
use super::state::State;
use crate::config::catalogue::{ChangeDelivery, Diagnostics, Ready};
use crate::error::{Code, Error, Result, fail};
use crate::fate::Caveat;
use crate::printing::shorten;
use crate::wait::{Deadline, Poll, Turn, lock};
use crate::workspace::text::{Encoding, Text};
use crate::workspace::words::holds_any;

/// How often a server may say "ask again" before that counts as a failure.
const MAX_RETRIES: usize = 50;
/// Some servers report progress for every request, so asking until none is seen would never end.
const MAX_REPEATS_FOR_PROGRESS: usize = 2;

pub struct Lease<'a> {
    pub server: &'a Server,
    pub deadline: &'a Deadline,
    pub(super) encoding: Encoding,
    caveats: RefCell<Vec<Caveat>>,
    /// Documents that must stay open until the lease ends.
    held: RefCell<Vec<Document>>,
    _turn: Turn,
}

/// How much a question depends on.
#[derive(Clone, Copy, PartialEq)]
pub enum Reach {
    /// A file and what it imports.
    File,
    Project,
}

pub type Outcome = Result<Arc<Payload>, ResponseError>;

impl<'a> Lease<'a> {
    pub(super) fn new(
        server: &'a Server,
        deadline: &'a Deadline,
        turn: Turn,
        encoding: Encoding,
    ) -> Lease<'a> {
        Lease {
            server,
            deadline,
            encoding,
            caveats: RefCell::default(),
            held: RefCell::default(),
            _turn: turn,
        }
    }

    pub fn offers(&self, feature: Feature) -> bool {
        self.offer(feature).is_some()
    }

    pub(super) fn offer(&self, feature: Feature) -> Option<Value> {
        self.state(|state| state.offer(feature.method, feature.capability).cloned())
    }

    pub(super) fn state<R>(&self, look: impl FnOnce(&mut State) -> R) -> R {
        self.server.connection.state.peek(look)
    }

    pub(super) fn wait<R, P: Into<Poll<R>>>(&self, to_do: &str, look: impl FnMut(&State) -> P) -> Result<R> {
        self.server.connection.wait(self.deadline, &format!("{} to {to_do}", self.server.name()), look)
    }

    pub(super) fn note(&self, caveat: Caveat) {
        if !self.caveats.borrow().contains(&caveat) {
            self.caveats.borrow_mut().push(caveat);
        }
    }

    /// Why the answers given so far are less than certain.
    pub fn take_caveats(&self) -> Vec<Caveat> {
        self.caveats.take()
    }

    pub fn open(&self, path: &Path) -> Result<Document> {
        let mut documents = lock(&self.server.documents);
        let needs_reparse = self.server.spec.diagnostics == Diagnostics::Reopen
            && documents.open.get(path).is_some_and(|open| open.stale);
        match if needs_reparse { documents.resend(path) } else { documents.get(path) } {
            Some(document) => Ok(document),
            None => Ok(documents.send(path, Arc::new(Text::read(path)?), self.server.workspace.covers(path))),
        }
    }

    /// Opens a file until the lease ends.
    pub(super) fn hold(&self, path: &Path) -> Result<Document> {
        self.open(path).inspect(|document| self.held.borrow_mut().push(document.clone()))
    }

    /// As `hold`, where answers must come from this text even if the server has indexed the file before.
    pub(super) fn hold_and_reread(&self, path: &Path) -> Result<Document> {
        if self.server.spec.changes == ChangeDelivery::Parse {
            lock(&self.server.documents).unparsed.insert(path.to_owned());
        }
        self.hold(path)
    }

    /// The text that the server was given for a file, if it is open.
    pub fn text_of(&self, path: &Path) -> Option<Arc<Text>> {
        lock(&self.server.documents).open.get(path).map(|open| open.document.text.clone())
    }

    pub(super) fn at(&self, document: &Document, offset: usize) -> Value {
        json!({ "textDocument": document.identifier(), "position": document.text.point(offset, self.encoding) })
    }

    /// Waits until the server can answer for the whole project.
    pub fn load_project(&self) -> Result<()> {
        self.await_ready(Reach::Project).map(drop)
    }

    /// Returns the count of progress events so far.
    pub(super) fn await_ready(&self, reach: Reach) -> Result<u64> {
        let ready = match (self.server.readiness_strategy(), reach) {
            // These two announce an index, which a question about one file does not use.
            (Ready::AfterToken(_), Reach::File) => &Ready::Always,
            (Ready::AfterMessage(_), Reach::File) if self.server.spec.diagnostics == Diagnostics::Pull => {
                &Ready::Always
            }
            (ready, _) => ready,
        };
        if self.server.spec.changes == ChangeDelivery::Ask {
            self.ask_about_changed_files()?;
        } else if reach == Reach::Project {
            self.parse_changed_files()?;
        }
        let events = self.wait("load the project", |state| match state.readiness(ready) {
            _ if self.load_failure(state).is_some() => Poll::Done(state.progress_events),
            Poll::Done(()) => Poll::Done(state.progress_events),
            Poll::Wait => Poll::Wait,
            Poll::WaitUntil(time) => Poll::WaitUntil(time),
        })?;
        self.ensure_loaded().map(|()| events)
    }

    fn load_failure(&self, state: &State) -> Option<String> {
        let unhealthy = state.status.as_ref().filter(|status| status.quiescent && status.health == "error");
        // A failed run of the compiler spoils only the diagnostics.
        let said = state.failure.as_ref().filter(|_| self.server.spec.diagnostics != Diagnostics::Flycheck);
        unhealthy
            .map(|status| status.message.clone().unwrap_or_default())
            .or_else(|| said.map(|(message, _)| message.clone()))
    }

    pub(super) fn ensure_loaded(&self) -> Result<()> {
        self.state(|state| self.load_failure(state)).map_or(Ok(()), |cause| Err(self.not_loaded(&cause)))
    }

    pub(super) fn not_loaded(&self, cause: &str) -> Error {
        let (name, root) = (self.server.name(), self.server.launch.root.display());
        Code::ServerFailed
            .because(format!("{name} could not load the project in {root}: {}", shorten(cause.trim(), 2000)))
    }

    /// Asks all at once. An answer counts only if the server was ready from the question to the reply.
    pub(super) fn try_ask_all(
        &self,
        reach: Reach,
        method: &'static str,
        questions: &[Value],
    ) -> Result<Vec<Outcome>> {
        let connection = &self.server.connection;
        let awaited = format!("{} to answer {method}", self.server.name());
        let ready = self.server.readiness_strategy();
        let mut outcomes: Vec<Option<Outcome>> = questions.iter().map(|_| None).collect();
        let mut repeats = 0;
        for _ in 0..MAX_RETRIES {
            let events = self.await_ready(reach)?;
            let unanswered = questions.iter().zip(&mut outcomes).filter(|(_, outcome)| outcome.is_none());
            let sent: Vec<_> = unanswered
                .map(|(params, outcome)| (connection.request(method, params.clone()), outcome))
                .collect();
            for (pending, outcome) in sent {
                *outcome = Some(pending.wait(self.deadline, &awaited)?.map(Arc::new))
                    .filter(|outcome| !outcome.as_ref().is_err_and(means_ask_again));
            }
            self.ensure_loaded()?;
            let disturbed = self.state(|state| match ready {
                Ready::Idle | Ready::AfterProgress => {
                    state.progress_events != events && repeats < MAX_REPEATS_FOR_PROGRESS
                }
                Ready::Quiescent => !matches!(state.readiness(ready), Poll::Done(())),
                _ => false,
            });
            if disturbed {
                repeats += 1;
                outcomes.fill_with(|| None);
            } else if outcomes.iter().all(Option::is_some) {
                return Ok(outcomes.into_iter().flatten().collect());
            }
        }
        fail!(
            ServerFailed,
            "{} kept answering {method} with \"content modified\". Try again when files have stopped changing.",
            self.server.name()
        )
    }

    /// As `try_ask_all` for one question, whose answer is remembered until anything changes.
    pub(super) fn try_ask(&self, reach: Reach, method: &'static str, params: Value) -> Result<Outcome> {
        let key = format!("{}{method}{params}", self.state(|state| state.refreshes));
        let (remembered, era) = {
            let documents = lock(&self.server.documents);
            (documents.replies.get(&key), documents.era)
        };
        if let Some(reply) = remembered {
            return self.ensure_loaded().map(|()| Ok(reply));
        }
        let outcome = self.try_ask_all(reach, method, &[params])?.swap_remove(0);
        let predictable = self.is_predictable();
        let mut documents = lock(&self.server.documents);
        if let (Ok(reply), true) = (&outcome, predictable && documents.era == era) {
            documents.replies.keep(key, reply, reply.json().len());
        }
        Ok(outcome)
    }

    /// Only of a server that says what it depends on can we know that nothing of that has changed.
    pub(super) fn is_predictable(&self) -> bool {
        !self.server.spec.name.is_empty()
            && (!self.server.own_watchers.is_empty() || self.state(|state| state.watchers().next().is_some()))
    }

    pub(super) fn has_caveats(&self) -> bool {
        !self.caveats.borrow().is_empty()
    }

    pub(super) fn ask(&self, reach: Reach, method: &'static str, params: Value) -> Result<Arc<Payload>> {
        match self.try_ask(reach, method, params)? {
            Err(refusal) if holds_any(&refusal.message, &self.server.spec.nothing_says) => Ok(Arc::default()),
            outcome => outcome.map_err(|refusal| self.refused(method, &refusal)),
        }
    }

    /// For requests that have effects, or whose answers belong to one moment: sent once, and not remembered.
    pub(super) fn request(&self, method: &'static str, params: Value) -> Result<Payload> {
        let outcome = self
            .server
            .connection
            .request(method, params)
            .wait(self.deadline, &format!("{} to answer {method}", self.server.name()))?;
        outcome.map_err(|refusal| self.refused(method, &refusal))
    }

    pub(super) fn refused(&self, method: &str, refusal: &ResponseError) -> Error {
        let name = self.server.name();
        match refusal.code == ErrorCode::MethodNotFound as i64 {
            false if self.is_in_no_build(refusal) => {
                self.not_loaded(&(refusal.message.clone() + &self.manifest_errors()))
            }
            true => Code::Unsupported.because(format!("{name} does not support {method}")),
            false => Code::ServerFailed
                .because(format!("{name} failed to answer {method}: {}", shorten(&refusal.message, 1000))),
        }
    }

    pub(super) fn decode<'de, T: Deserialize<'de>>(&self, json: &'de str) -> Result<T> {
        serde_json::from_str(json).map_err(|cause| self.malformed(cause))
    }

    pub(super) fn malformed(&self, cause: impl ToString) -> Error {
        Code::ServerFailed.because(format!(
            "{} sent a malformed answer: {}",
            self.server.name(),
            shorten(&cause.to_string(), 300)
        ))
    }

    /// A list, one item, or null.
    pub(super) fn decode_list<'de, T: Deserialize<'de>>(&self, json: &'de str) -> Result<Vec<T>> {
        if json.starts_with('[') {
            self.decode(json)
        } else {
            self.decode::<Option<T>>(json).map(Vec::from_iter)
        }
    }
}

impl Drop for Lease<'_> {
    fn drop(&mut self) {
        self.server.release();
    }
}

fn means_ask_again(refusal: &ResponseError) -> bool {
    [ErrorCode::ContentModified, ErrorCode::ServerCancelled, ErrorCode::RequestCanceled]
        .iter()
        .any(|code| *code as i64 == refusal.code)
}
