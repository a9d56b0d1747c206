//! The background process itself.
//!
//! It ends when it is told to, when it has been idle, or when its last caller has left and no other can
//! come: its workspace is gone, or its socket was set aside for a successor's.

use std::ffi::OsStr;
use std::io::{self, BufRead, BufReader};
use std::net::Shutdown;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use crossbeam_channel::{Sender, unbounded};

use super::address::lock_folder_of;
use super::hook_checks::HookChecks;
use super::messages::{ARGUMENT, Charge, Hello, Protocol, Question, STOP, STOP_IF_UNUSED, Update};
use crate::error::{Code, Result};
use crate::frontend::dispatch::Dispatcher;
use crate::frontend::lifetime::Owned;
use crate::frontend::lines::{self, Outbox};
use crate::frontend::{mcp, serve};
use crate::platform::process::close_inherited_descriptors;
use crate::platform::removal::wait_for_removal;
use crate::platform::sockets::{self, Listener, Stream};
use crate::session::{Session, idle_limit};
use crate::tools::common::output::Status;
use crate::wait::{self, Deadline};
use crate::workspace::paths;

/// After a failed `accept`. No event tells when descriptors or memory are to be had again.
const ACCEPT_PAUSE: Duration = Duration::from_millis(50);

enum Event {
    Arrived(Stream),
    Left,
    WorkspaceGone,
    /// The connection closes only as the process ends, which tells the caller that all is gone.
    Stop {
        if_unused: bool,
        asker: Stream,
    },
}

struct OwnSocket {
    path: PathBuf,
    identity: Option<u64>,
}

pub fn keep(charge: &OsStr) -> Result<Status> {
    close_inherited_descriptors();
    let failed =
        |cause: io::Error| Code::BadRequest.because(format!("{ARGUMENT} is for lspipe's own use: {cause}"));
    let Charge { setup, socket_identity } =
        serde_json::from_slice(charge.as_encoded_bytes()).map_err(|cause| failed(cause.into()))?;
    let (listener, path) = sockets::take_over().map_err(failed)?;
    let socket = OwnSocket { path, identity: socket_identity };

    let workspace = setup.workspace().to_owned();
    let session = Owned::start(setup, true)?;
    let hooks = Arc::new(HookChecks::default());
    let (events, inbox) = unbounded();
    let arrivals = events.clone();
    wait::spawn("listener", move || accept_forever(&listener, &arrivals))?;
    let removals = events.clone();
    wait::spawn("workspace", move || {
        if wait_for_removal(&workspace).is_ok() {
            let _ = removals.send(Event::WorkspaceGone);
        }
    })?;
    let mut callers = 0_usize;
    let mut has_workspace = true;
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
            Ok(Event::WorkspaceGone) => {
                has_workspace = false;
                // A caller that is still here may have moved on to another checkout.
                session.home.retire(|_| true);
            }
            Ok(Event::Stop { if_unused, asker }) if !if_unused || callers == 1 => {
                std::mem::forget(asker);
                break;
            }
            Err(_) if callers == 0 => break,
            Ok(Event::Stop { .. }) | Err(_) => {}
        }
        if callers == 0 && !(has_workspace && socket.is_at(&socket.path)) {
            break;
        }
    }
    let _ = socket.remove();
    Ok(Status::Done)
}

fn accept_forever(listener: &Listener, arrivals: &Sender<Event>) {
    for outcome in listener.incoming() {
        if let Ok(stream) = outcome {
            let _ = arrivals.send(Event::Arrived(stream));
        } else {
            let _ = Deadline::new(ACCEPT_PAUSE).pause(ACCEPT_PAUSE, "a free descriptor");
        }
    }
}

impl OwnSocket {
    fn is_at(&self, path: &Path) -> bool {
        paths::identity(path) == self.identity
    }

    /// Under whichever name it has by now.
    fn remove(&self) -> io::Result<()> {
        let _lock = lock_folder_of(&self.path)?;
        for entry in self.path.parent().unwrap_or(&self.path).read_dir()? {
            let path = entry?.path();
            if self.is_at(&path) {
                std::fs::remove_file(path)?;
            }
        }
        Ok(())
    }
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
        Protocol::Mcp { follows_roots } => mcp::converse(&dispatcher, &mut input, outbox, follows_roots),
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
