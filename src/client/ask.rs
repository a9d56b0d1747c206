//! Asking a server, so that an answer counts only if the server was ready from the question to the reply.

use std::marker::PhantomData;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use lsp_server::ErrorCode;
use serde::Deserialize;
use serde_json::Value;

use super::capabilities::Feature;
use super::channel::to_json;
use super::lease::Lease;
use super::ready::{Reach, await_ready, ensure_loaded};
use super::wire::Question;
use crate::config::catalogue::Ready;
use crate::error::{Code, Error, Result};
use crate::printing::shorten;
use crate::rpc::{Payload, ResponseError};
use crate::wait::{Poll, lock};
use crate::workspace::words::holds_any;

/// Some servers report progress for every request, so asking until none is seen would never end.
const MAX_REPEATS_FOR_PROGRESS: usize = 2;
/// The pause before a server that says "ask again" is asked again doubles up to this.
const LONGEST_PAUSE: Duration = Duration::from_millis(200);
/// How long a server that has just started gets to register features, if it does not reply to a ping.
const REGISTRATION_TIME: Duration = Duration::from_secs(1);

/// The answer to a request `R`, not yet decoded.
pub struct Reply<R>(Arc<Payload>, PhantomData<R>);

type RawResponse = Result<Arc<Payload>, ResponseError>;

impl<R: Question> Reply<R> {
    fn new(payload: Arc<Payload>) -> Reply<R> {
        Reply(payload, PhantomData)
    }

    pub fn read(&self, lease: &Lease) -> Result<R::Reply<'_>> {
        self.0.decode().map_err(|cause| lease.malformed(cause))
    }
}

/// An error in a manifest, as far as a message needs it.
#[derive(Deserialize)]
struct ManifestProblems {
    diagnostics: Vec<ManifestProblem>,
}

#[derive(Deserialize)]
struct ManifestProblem {
    range: crate::workspace::text::Span,
    severity: Option<u8>,
    message: String,
}

impl Lease<'_> {
    /// The answer is remembered until anything changes.
    /// An error reply fails, unless it only means "nothing here".
    pub fn ask<R: Question>(&self, reach: Reach, params: R::Params) -> Result<Reply<R>> {
        let response = self.try_ask::<R>(reach, params)?;
        self.accept(response)
    }

    /// As `ask`, leaving an error reply to the caller.
    pub fn try_ask<R: Question>(
        &self,
        reach: Reach,
        params: R::Params,
    ) -> Result<Result<Reply<R>, ResponseError>> {
        Ok(self.try_ask_each::<R>(reach, [params])?.swap_remove(0))
    }

    /// As `try_ask`, for many questions at once.
    pub fn try_ask_each<R: Question>(
        &self,
        reach: Reach,
        questions: impl IntoIterator<Item = R::Params>,
    ) -> Result<Vec<Result<Reply<R>, ResponseError>>> {
        let responses = ask_or_recall(self, reach, R::METHOD, questions.into_iter().map(to_json).collect())?;
        Ok(responses.into_iter().map(|response| response.map(Reply::new)).collect())
    }

    /// Asks all at once, and remembers nothing.
    pub fn try_ask_all<R: Question>(
        &self,
        reach: Reach,
        questions: impl IntoIterator<Item = R::Params>,
    ) -> Result<Vec<Result<Reply<R>, ResponseError>>> {
        let questions: Vec<_> = questions.into_iter().map(to_json).collect();
        let responses = ask_until_settled(self, reach, R::METHOD, &questions)?;
        Ok(responses.into_iter().map(|response| response.map(Reply::new)).collect())
    }

    /// For requests that have effects, or whose answers belong to one moment: sent once, and not remembered.
    pub fn request<R: Question>(&self, params: R::Params) -> Result<Reply<R>> {
        let channel = &self.server.channel;
        let awaited = format!("{} to answer {}", self.server.name(), R::METHOD);
        match channel.receive(channel.send::<R>(params), self.deadline, &awaited)? {
            Ok(payload) => Ok(Reply::new(Arc::new(payload))),
            Err(error) => Err(self.refused(R::METHOD, &error)),
        }
    }

    /// Turns an error reply into our own error, or into null if it only means "nothing here".
    pub fn accept<R: Question>(&self, response: Result<Reply<R>, ResponseError>) -> Result<Reply<R>> {
        match response {
            Ok(reply) => Ok(reply),
            Err(error) if holds_any(&error.message, &self.server.spec.nothing_says) => {
                Ok(Reply::new(Arc::default()))
            }
            Err(error) => Err(self.refused(R::METHOD, &error)),
        }
    }

    pub fn refused(&self, method: &str, error: &ResponseError) -> Error {
        let name = self.server.name();
        if error.code == ErrorCode::MethodNotFound as i64 {
            Code::Unsupported.because(format!("{name} does not support {method}"))
        } else if self.has_no_project(error) {
            self.not_loaded(&(error.message.clone() + &self.manifest_errors()))
        } else {
            Code::ServerFailed
                .because(format!("{name} failed to answer {method}: {}", shorten(&error.message, 1000)))
        }
    }

    /// Whether it refused because none of the projects that it has loaded holds the file.
    pub fn has_no_project(&self, error: &ResponseError) -> bool {
        holds_any(&error.message, &self.server.spec.no_project_says)
    }

    /// A line for each error that the server has pushed for one of the project's manifests.
    pub fn manifest_errors(&self) -> String {
        const ERROR: u8 = 1;
        let mut lines = String::new();
        self.state(|state| {
            for (path, push) in state.pushes.iter().filter(|(path, _)| self.server.launch.is_manifest(path)) {
                let problems = push.params.decode::<ManifestProblems>().map(|all| all.diagnostics);
                for problem in
                    problems.iter().flatten().filter(|each| each.severity.unwrap_or(ERROR) == ERROR)
                {
                    let line = u64::from(problem.range.start.line) + 1;
                    lines += &format!("\n{}:{line}: {}", path.display(), problem.message);
                }
            }
        });
        lines
    }

    /// As `offers`, but a server that has just started may still be about to register the feature.
    pub fn will_offer(&self, feature: Feature) -> Result<bool> {
        if !self.offers(feature) && !self.server.has_registered.load(Ordering::Acquire) {
            self.server.channel.ping(&self.deadline.renewed(REGISTRATION_TIME));
            self.wait("finish starting", |state| {
                if state.offers(feature).next().is_some() { Poll::Done(()) } else { state.idle() }
            })?;
            if !self.offers(feature) {
                self.server.has_registered.store(true, Ordering::Release);
            }
        }
        Ok(self.offers(feature))
    }
}

fn ask_or_recall(
    lease: &Lease,
    reach: Reach,
    method: &'static str,
    questions: Vec<Value>,
) -> Result<Vec<RawResponse>> {
    let (era, _) = lease.eras();
    let (mut responses, mut unknown, mut keys) = (Vec::new(), Vec::new(), Vec::new());
    for params in questions {
        let key = format!("{method}{params}");
        let remembered = lock(&lease.server.answers).replies.get(era, &key);
        if remembered.is_none() {
            unknown.push(params);
            keys.push((responses.len(), key));
        }
        responses.push(Ok(remembered.unwrap_or_default()));
    }
    if unknown.is_empty() {
        ensure_loaded(lease)?;
    }
    for ((place, key), response) in keys.into_iter().zip(ask_until_settled(lease, reach, method, &unknown)?) {
        if let Ok(reply) = &response
            && lease.is_predictable()
        {
            lock(&lease.server.answers).replies.keep(era, key, reply, reply.json().len());
        }
        responses[place] = response;
    }
    Ok(responses)
}

/// One response for each question. Those that the server wants asked again are, until the deadline.
fn ask_until_settled(
    lease: &Lease,
    reach: Reach,
    method: &'static str,
    questions: &[Value],
) -> Result<Vec<RawResponse>> {
    let (server, channel) = (lease.server, &lease.server.channel);
    let awaited = format!("{} to answer {method}", server.name());
    let ready = server.readiness_strategy();
    let mut responses: Vec<Option<RawResponse>> = questions.iter().map(|_| None).collect();
    let (mut repeats, mut pause) = (0, Duration::ZERO);
    while responses.iter().any(Option::is_none) {
        let events = await_ready(lease, reach)?;
        let unanswered = questions.iter().zip(&mut responses).filter(|(_, response)| response.is_none());
        let sent: Vec<_> = unanswered
            .map(|(params, response)| (channel.connection.request(method, params.clone()), response))
            .collect();
        let mut excuse = None;
        for (pending, response) in sent {
            match channel.receive(pending, lease.deadline, &awaited)? {
                Err(error) if means_ask_again(&error) => excuse = Some(error.message),
                answer => {
                    *response = Some(answer.map(Arc::new));
                    lease.deadline.note_answer();
                }
            }
        }
        *lock(&server.silence) = None;
        ensure_loaded(lease)?;
        let was_disturbed = lease.state(|state| match ready {
            Ready::Idle | Ready::AfterProgress => {
                state.progress_events != events && repeats < MAX_REPEATS_FOR_PROGRESS
            }
            Ready::Quiescent => !matches!(state.readiness(ready), Poll::Done(())),
            _ => false,
        });
        if was_disturbed {
            repeats += 1;
            responses.fill_with(|| None);
        } else if let Some(excuse) = excuse {
            lease
                .deadline
                .pause(pause, &format!("{awaited}, which it puts off with \"{}\"", shorten(&excuse, 200)))?;
            pause = (pause * 2 + Duration::from_millis(1)).min(LONGEST_PAUSE);
        }
    }
    Ok(responses.into_iter().flatten().collect())
}

fn means_ask_again(error: &ResponseError) -> bool {
    [ErrorCode::ContentModified, ErrorCode::ServerCancelled, ErrorCode::RequestCanceled]
        .iter()
        .any(|code| *code as i64 == error.code)
}
