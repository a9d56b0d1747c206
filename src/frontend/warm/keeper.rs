//! The background process itself.

use std::ffi::OsStr;
use std::io::{self, BufReader};
use std::net::Shutdown;
use std::os::fd::AsFd;
use std::os::unix::net::{UnixListener, UnixStream};
use std::sync::Arc;

use crossbeam_channel::{Sender, unbounded};
use rustix::event::{PollFd, PollFlags, poll};
use rustix::io::retry_on_intr;

use super::address::lock_folder_of;
use super::{Hello, Protocol, STOP, STOP_IF_UNUSED};
use crate::error::{Code, Result};
use crate::frontend::dispatch::Dispatcher;
use crate::frontend::lifetime::Owned;
use crate::frontend::lines::{self, Outbox};
use crate::frontend::{Status, hook, mcp, serve};
use crate::session::{Session, idle_limit};
use crate::wait;

/// The first argument that makes the binary a background process. Its standard input is the listening socket.
pub const ARGUMENT: &str = "__keep";

enum Event {
    Arrived(UnixStream),
    Left,
    /// The connection closes only as the process ends, which tells the caller that all is gone.
    Stop {
        if_unused: bool,
        asker: UnixStream,
    },
}

pub fn keep(setup: &OsStr) -> Result<Status> {
    let failed =
        |cause: io::Error| Code::BadRequest.because(format!("{ARGUMENT} is for lspipe's own use: {cause}"));
    let setup = serde_json::from_slice(setup.as_encoded_bytes()).map_err(|cause| failed(cause.into()))?;
    let listener = UnixListener::from(io::stdin().as_fd().try_clone_to_owned().map_err(failed)?);
    let socket =
        listener.local_addr().map_err(failed)?.as_pathname().map(ToOwned::to_owned).unwrap_or_default();
    // Out of reach of the terminal that started it.
    let _ = rustix::process::setsid();

    let (session, hooks, (events, inbox)) =
        (Owned::start(setup, true)?, Arc::new(hook::Memory::default()), unbounded());
    let arrivals = events.clone();
    wait::spawn("listener", move || {
        listener
            .incoming()
            .map_while(io::Result::ok)
            .for_each(|stream| _ = arrivals.send(Event::Arrived(stream)))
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
                break std::mem::forget(asker);
            }
            Err(_) if callers == 0 => break,
            Ok(Event::Stop { .. }) | Err(_) => {}
        }
    }
    let _ = lock_folder_of(&socket).and_then(|_lock| std::fs::remove_file(&socket));
    Ok(Status::Done)
}

fn attend(
    stream: UnixStream,
    session: &Arc<Session>,
    hooks: &Arc<hook::Memory>,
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
        Protocol::Lines { progress } => serve::converse(&dispatcher, &mut input, outbox, progress),
        Protocol::Mcp => mcp::converse(&dispatcher, &mut input, outbox),
        Protocol::Hook(edit) => hooks.answer(&dispatcher, edit, outbox),
    }
    flushed.wait();
    input.get_ref().shutdown(Shutdown::Both).ok()
}

/// A caller who has only ended its input still wants its answers. One who is gone does not.
fn cancel_on_hang_up(stream: UnixStream, dispatcher: Arc<Dispatcher>) -> Result<()> {
    wait::spawn("hang-up", move || {
        let _ = retry_on_intr(|| poll(&mut [PollFd::new(&stream, PollFlags::HUP)], None));
        dispatcher.abandon();
    })
}
