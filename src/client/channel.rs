//! A connection to a server together with what it has said: typed messages out, and waiting on its state.

use std::process::Command;
use std::sync::Arc;

use lsp_types::notification::Notification;
use lsp_types::request::Request;
use serde::Serialize;
use serde_json::Value;

use super::handler::ClientHandler;
use super::state::State;
use crate::config::launch::LaunchPlan;
use crate::error::{Code, Result};
use crate::rpc::{Connection, Log, Payload, Pending, ResponseError};
use crate::wait::{Deadline, Poll, Watched};

#[derive(Clone)]
pub struct Channel {
    pub connection: Connection,
    pub state: Arc<Watched<State>>,
}

/// Parameters have only strings for keys, which leaves no way to fail.
pub fn to_json(params: impl Serialize) -> Value {
    serde_json::to_value(params).unwrap_or_default()
}

impl Channel {
    pub fn open(command: Command, launch: &Arc<LaunchPlan>, log: &Log) -> Result<Channel> {
        let state = Arc::<Watched<State>>::default();
        let handler = ClientHandler { launch: launch.clone(), state: state.clone() };
        Ok(Channel {
            connection: Connection::open(command, &log.for_program(launch.name()), handler)?,
            state,
        })
    }

    pub fn notify<N: Notification>(&self, params: N::Params) {
        self.connection.notify(N::METHOD, to_json(params));
    }

    pub fn send<R: Request>(&self, params: R::Params) -> Pending<'_> {
        self.connection.request(R::METHOD, to_json(params))
    }

    /// Fails if the server ends before it replies.
    pub fn receive(
        &self,
        pending: Pending,
        deadline: &Deadline,
        awaited: &str,
    ) -> Result<Result<Payload, ResponseError>> {
        if let Some(response) = pending.wait(deadline, awaited)? {
            return Ok(response);
        }
        let cause = self.state.peek(|state| state.exit.as_ref().map(|exit| exit.error.clone()));
        Err(cause.unwrap_or_else(|| Code::ServerFailed.because("The connection to the server was lost")))
    }

    /// Whether the server replies in time to a request that it cannot know.
    /// If so, it has dealt with all before it.
    pub fn ping(&self, deadline: &Deadline) -> bool {
        // The protocol obliges a server to answer an unknown `$/` request, with an error.
        self.receive(
            self.connection.request("$/ping", Value::Object(Default::default())),
            deadline,
            "a reply",
        )
        .is_ok()
    }

    /// Waits on the server's state, and fails as soon as the server does.
    pub fn wait<R, P: Into<Poll<R>>>(
        &self,
        deadline: &Deadline,
        awaited: &str,
        mut look: impl FnMut(&State) -> P,
    ) -> Result<R> {
        self.state.wait(deadline, awaited, |state| match &state.exit {
            Some(exit) => Poll::Done(Err(exit.error.clone())),
            None => look(state).into().map(Ok),
        })?
    }
}
