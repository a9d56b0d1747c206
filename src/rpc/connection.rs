//! The threads around a server's pipes, and the handle through which workers reach them.

use std::io::{BufReader, BufWriter, Write};
use std::process::{ChildStdin, ChildStdout, Command};
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use crossbeam_channel::{Receiver, Sender, unbounded};
use lsp_server::Notification;
use serde_json::Value;

use super::correlator::{Correlator, Event, Handler, Outgoing, Response};
use super::framing;
use super::log::Log;
use super::process::Process;
use crate::error::Result;
use crate::wait::{self, Deadline};

#[derive(Clone)]
pub struct Connection {
    events: Sender<Event>,
    pub process: Process,
}

/// A request on its way. Dropping it unanswered cancels it.
pub struct Pending<'a> {
    connection: &'a Connection,
    ticket: u64,
    reply: Option<Receiver<Response>>,
}

impl Connection {
    pub fn open(command: Command, log: &Log, handler: impl Handler) -> Result<Connection> {
        let (events, inbox) = unbounded();
        let (outbox, outgoing) = unbounded();
        let exits = events.clone();
        let (process, input, output) = Process::start(command, log, move |exit| {
            let _ = exits.send(Event::Exited(exit));
        })?;
        let connection = Connection { events, process };
        let correlator = Correlator::new(Box::new(handler), outbox, connection.process.id);
        let (reader, sent_log, received_log) = (connection.clone(), log.clone(), log.clone());
        let started = wait::spawn("correlator", move || correlator.run(&inbox))
            .and_then(|()| wait::spawn("writer", move || drop(write_all(&outgoing, input, &sent_log))))
            .and_then(|()| wait::spawn("reader", move || reader.read_all(output, &received_log)));
        started.inspect_err(|_| connection.process.end(Duration::ZERO))?;
        Ok(connection)
    }

    fn read_all(&self, output: ChildStdout, log: &Log) {
        let mut output = BufReader::with_capacity(32 << 10, output);
        while let Some(frame) = framing::read_frame(&mut output).transpose() {
            match frame.inspect(|message| log.write("<-", || message)).and_then(framing::decode) {
                Ok(incoming) => drop(self.events.send(Event::Received(incoming))),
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
}

impl Pending<'_> {
    /// `None` if the connection was lost, which the handler has then been told.
    pub fn wait(mut self, deadline: &Deadline, awaited: &str) -> Result<Option<Response>> {
        let Some(reply) = &self.reply else { return Ok(None) };
        let response = deadline.receive(reply, awaited)?;
        self.reply = None;
        Ok(response)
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
fn write_all(outgoing: &Receiver<Outgoing>, input: ChildStdin, log: &Log) -> std::io::Result<()> {
    let mut input = BufWriter::new(input);
    for item in outgoing {
        match item {
            Outgoing::Message(message) => {
                log.write("->", || serde_json::to_string(&message).unwrap_or_default());
                message.write(&mut input)?;
            }
            Outgoing::Reply(json) => {
                log.write("->", || &json);
                write!(input, "Content-Length: {}\r\n\r\n{json}", json.len())?;
                input.flush()?;
            }
        }
    }
    Ok(())
}
