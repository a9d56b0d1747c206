//! The background process itself.

use std::ffi::OsStr;
use std::io::{self, BufRead, BufReader};
use std::net::Shutdown;
use std::sync::Arc;

use crossbeam_channel::{Sender, unbounded};

use super::address::lock_folder_of;
use super::hook_checks::HookChecks;
use super::messages::{ARGUMENT, Hello, Protocol, Question, STOP, STOP_IF_UNUSED, Update};
use crate::error::{Code, Result};
use crate::frontend::dispatch::Dispatcher;
use crate::frontend::lifetime::Owned;
use crate::frontend::lines::{self, Outbox};
use crate::frontend::{mcp, serve};
use crate::platform::sockets::{self, Stream};
use crate::session::{Session, idle_limit};
use crate::tools::common::output::Status;
use crate::wait;

enum Event {
    Arrived(Stream),
    Left,
    /// The connection closes only as the process ends, which tells the caller that all is gone.
    Stop {
        if_unused: bool,
        asker: Stream,
    },
}

pub fn keep(setup: &OsStr) -> Result<Status> {
    let failed =
        |cause: io::Error| Code::BadRequest.because(format!("{ARGUMENT} is for lspipe's own use: {cause}"));
    let setup = serde_json::from_slice(setup.as_encoded_bytes()).map_err(|cause| failed(cause.into()))?;
    let (listener, socket) = sockets::take_over().map_err(failed)?;

    let session = Owned::start(setup, true)?;
    let hooks = Arc::new(HookChecks::default());
    let (events, inbox) = unbounded();
    let arrivals = events.clone();
    wait::spawn("listener", move || {
        for stream in listener.incoming().map_while(io::Result::ok) {
            let _ = arrivals.send(Event::Arrived(stream));
        }
    })?;
    let mut callers = 0_usize;
    loop {
        match inbox.recv_timeout(idle_limit()) {
            Ok(Event::Arrived(stream)) => {
                let (session, hooks, events) = (session.clone(), hooks.clone(), events.clone());
                let attended = wait::spawn("caller", move || {
                    attend(stream, &session, &hooks, &events);
                    let _ = events.send(Event::Left);
                });
                callers += usize::from(attended.is_ok());
            }
            Ok(Event::Left) => callers -= 1,
            Ok(Event::Stop { if_unused, asker }) if !if_unused || callers == 1 => {
                std::mem::forget(asker);
                break;
            }
            Err(_) if callers == 0 => break,
            Ok(Event::Stop { .. }) | Err(_) => {}
        }
    }
    let _ = lock_folder_of(&socket).and_then(|_lock| std::fs::remove_file(&socket));
    Ok(Status::Done)
}

fn attend(
    stream: Stream,
    session: &Arc<Session>,
    hooks: &Arc<HookChecks>,
    events: &Sender<Event>,
) -> Option<()> {
    let mut input = BufReader::new(stream.try_clone().ok()?);
    let first = lines::read(&mut input).next()?.ok()?;
    if [STOP, STOP_IF_UNUSED].contains(&first.as_str()) {
        return events.send(Event::Stop { if_unused: first == STOP_IF_UNUSED, asker: stream }).ok();
    }
    let Hello { protocol, caller, warm_up } = serde_json::from_str(&first).ok()?;
    let dispatcher = Dispatcher::new(session.clone(), caller);
    let (outbox, flushed) = Outbox::start(stream.try_clone().ok()?, || {}).ok()?;
    // A hook's check outlives its caller on purpose.
    if !matches!(protocol, Protocol::Hook(_)) {
        cancel_on_hang_up(stream, dispatcher.clone()).ok()?;
    }
    session.home.reload_config_if_changed();
    outbox.send(&session.home.config().map(|config| config.warnings.clone()).unwrap_or_default());
    if warm_up {
        session.warm_up();
    }
    match protocol {
        Protocol::Lines => serve::converse(&dispatcher, &mut input, outbox),
        Protocol::Shell { progress } => answer_commands(&dispatcher, &mut input, outbox, progress),
        Protocol::Mcp => mcp::converse(&dispatcher, &mut input, outbox),
        Protocol::Hook(event) => {
            outbox.send(&hooks.answer(&dispatcher, event));
            drop(outbox);
        }
    }
    flushed.wait();
    input.get_ref().shutdown(Shutdown::Both).ok()
}

fn answer_commands(dispatcher: &Dispatcher, input: impl BufRead, outbox: Outbox, with_progress: bool) {
    let answer = |line: String| {
        let Question { tool, arguments } = serde_json::from_str(&line)
            .map_err(|cause| Code::Internal.because(format!("Cannot read the command: {cause}")))?;
        let mut request = dispatcher.request(tool, Some(arguments))?;
        if with_progress {
            let outbox = outbox.clone();
            request.progress = Some(Arc::new(move |line| outbox.send(&Update::Progress(line.to_owned()))));
        }
        dispatcher.call(request, |answer| answer.printout())
    };
    for line in lines::read(input) {
        outbox.send(&Update::Done(line.and_then(answer)));
    }
}

/// A caller who has only ended its input still wants its answers. One who is gone does not.
fn cancel_on_hang_up(stream: Stream, dispatcher: Arc<Dispatcher>) -> Result<()> {
    wait::spawn("hang-up", move || {
        sockets::wait_for_hang_up(&stream);
        dispatcher.abandon();
    })
}
