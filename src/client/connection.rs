//! The threads around a server's pipes, and the handle through which workers reach them.

use std::io::{BufReader, BufWriter, Write};
use std::process::{ChildStdin, ChildStdout};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use crossbeam_channel::{Receiver, Sender, unbounded};
use lsp_server::Notification;
use serde_json::Value;

use super::correlator::{Correlator, Event, Outcome, Outgoing};
use super::framing::{self, Payload, ResponseError};
use super::process::{Log, Process};
use super::state::State;
use crate::config::launch::LaunchPlan;
use crate::error::{Code, Result};
use crate::wait::{self, Deadline, Poll, Watched};

#[derive(Clone)]
pub struct Connection {
    events: Sender<Event>,
    pub state: Arc<Watched<State>>,
    pub process: Process,
}

/// A request on its way. Dropping it unanswered cancels it.
pub struct Pending<'a> {
    connection: &'a Connection,
    ticket: u64,
    reply: Option<Receiver<Outcome>>,
}

impl Connection {
    pub fn open(launch: &Arc<LaunchPlan>, log: &Log) -> Result<Connection> {
        let ((events, inbox), (outbox, outgoing)) = (unbounded(), unbounded());
        let exits = events.clone();
        let (process, input, output) =
            Process::start(launch, log, move |exit| _ = exits.send(Event::Exited(exit)))?;
        let connection = Connection { events, state: Arc::default(), process };
        let correlator =
            Correlator::new(launch.clone(), connection.state.clone(), outbox, connection.process.id);
        let traffic = |mark: &'static str| {
            let (log, launch) = (log.clone(), launch.clone());
            move |text: &dyn Fn() -> String| log.write(launch.name(), mark, text)
        };
        let (reader, log_sent, log_received) = (connection.clone(), traffic("->"), traffic("<-"));
        let started = wait::spawn("correlator", move || correlator.run(&inbox))
            .and_then(|()| wait::spawn("writer", move || _ = write_all(&outgoing, input, log_sent)))
            .and_then(|()| wait::spawn("reader", move || reader.read_all(output, log_received)));
        started.inspect_err(|_| connection.process.end(Duration::ZERO))?;
        Ok(connection)
    }

    fn read_all(&self, output: ChildStdout, log: impl Fn(&dyn Fn() -> String)) {
        let mut output = BufReader::with_capacity(32 << 10, output);
        while let Some(frame) = framing::read_frame(&mut output).transpose() {
            match frame.inspect(|message| log(&|| message.clone())).and_then(framing::decode) {
                Ok(incoming) => _ = self.events.send(Event::Received(incoming)),
                Err(cause) => return drop(self.events.send(Event::Garbled(cause))),
            }
        }
        // Its output usually closes just before it exits, and the exit code is worth waiting for.
        self.process.end(Duration::from_secs(1));
    }

    pub fn notify(&self, method: &str, params: Value) {
        let _ = self.events.send(Event::Notify(Notification { method: method.to_owned(), params }));
    }

    pub fn request(&self, method: &'static str, params: Value) -> Pending<'_> {
        static TICKETS: AtomicU64 = AtomicU64::new(0);
        let (ticket, (sender, reply)) = (TICKETS.fetch_add(1, Ordering::Relaxed), unbounded());
        let _ = self.events.send(Event::Request { ticket, method, params, reply: sender });
        Pending { connection: self, ticket, reply: Some(reply) }
    }

    /// Waits on the server's state, and fails as soon as the server does.
    pub fn wait<R, P: Into<Poll<R>>>(
        &self,
        deadline: &Deadline,
        awaited: &str,
        mut look: impl FnMut(&State) -> P,
    ) -> Result<R> {
        self.state.wait(deadline, awaited, |state| match (&state.death, look(state).into()) {
            (Some(death), _) => Poll::Done(Err(death.error.clone())),
            (None, Poll::Done(found)) => Poll::Done(Ok(found)),
            (None, Poll::Wait) => Poll::Wait,
            (None, Poll::WaitUntil(time)) => Poll::WaitUntil(time),
        })?
    }
}

impl Pending<'_> {
    pub fn wait(mut self, deadline: &Deadline, awaited: &str) -> Result<Result<Payload, ResponseError>> {
        let outcome = self.reply.as_ref().map_or(Ok(None), |reply| deadline.receive(reply, awaited))?;
        self.reply = None;
        deadline.note_answer();
        // The correlator records the cause before it drops what is pending.
        let cause =
            || self.connection.state.peek(|state| state.death.as_ref().map(|death| death.error.clone()));
        outcome.ok_or_else(|| {
            cause().unwrap_or_else(|| Code::ServerFailed.because("The connection to the server was lost"))
        })
    }
}

impl Drop for Pending<'_> {
    fn drop(&mut self) {
        if self.reply.is_some() {
            let _ = self.connection.events.send(Event::Cancel { ticket: self.ticket });
        }
    }
}

/// The only writer of the pipe, so a server that stops reading blocks nobody else.
fn write_all(
    outgoing: &Receiver<Outgoing>,
    input: ChildStdin,
    log: impl Fn(&dyn Fn() -> String),
) -> std::io::Result<()> {
    let mut input = BufWriter::new(input);
    for item in outgoing {
        match item {
            Outgoing::Message(message) => {
                log(&|| serde_json::to_string(&message).unwrap_or_default());
                message.write(&mut input)?;
            }
            Outgoing::Reply(json) => {
                log(&|| json.clone());
                write!(input, "Content-Length: {}\r\n\r\n{json}", json.len())?;
                input.flush()?;
            }
        }
    }
    Ok(())
}
